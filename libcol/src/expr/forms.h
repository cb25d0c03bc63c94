/* Loops over vectors that are written once and compiled for each form. */
#pragma once

#include "batch/vector.h"

/* The first eight bytes, padded with zeros, as a number in the order of the strings. */
COL_INLINE uint64_t str_head(col_str text) {
    return __builtin_bswap64(load_u64(text.ptr) & low_bits(8 * text.len));
}

/* As value_compare. Strings must have slack after them. */
COL_INLINE int compare_as(col_form form, col_value a, col_value b) {
    switch (form) {
    case FORM_BOOL: return a.boolean - b.boolean;
    case FORM_I64: return (a.i64 > b.i64) - (a.i64 < b.i64);
    case FORM_I128: return (a.i128 > b.i128) - (a.i128 < b.i128);
    case FORM_F64: return double_compare(a.f64, b.f64);
    default: break;
    }
    uint64_t left = str_head(a.str), right = str_head(b.str);
    if (left == right && COL_MIN(a.str.len, b.str.len) > 8) return str_compare(a.str, b.str);
    int by_length = (a.str.len > b.str.len) - (a.str.len < b.str.len);
    return 2 * ((left > right) - (left < right)) + by_length;
}

COL_INLINE col_value value_at(const col_vector *vector, col_form form, size_t row) {
    const void *values = vector->values;
    switch (form) {
    case FORM_BOOL: return (col_value){.boolean = ((const uint8_t *)values)[row]};
    case FORM_I64: return (col_value){.i64 = ((const int64_t *)values)[row]};
    case FORM_I128: return (col_value){.i128 = ((const col_i128 *)values)[row]};
    case FORM_F64: return (col_value){.f64 = ((const double *)values)[row]};
    default: return (col_value){.str = vector_string(vector, row)};
    }
}

/* Runs CALL(form) with a flat form as a constant, so that each gets a loop of its own. */
#define FOR_FLAT_FORM(form, CALL)                                                                  \
    switch (form) {                                                                                \
    case FORM_BOOL: CALL(FORM_BOOL); break;                                                        \
    case FORM_I64: CALL(FORM_I64); break;                                                          \
    case FORM_I128: CALL(FORM_I128); break;                                                        \
    case FORM_F64: CALL(FORM_F64); break;                                                          \
    default: CALL(FORM_STR);                                                                       \
    }
