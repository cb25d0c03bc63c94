/* Single values of flat types: order, hash, and conversion to and from text. */
#pragma once

#include <math.h>

#include "type/type.h"

/* Laid out as one slot of a vector, so its address serves as an array of one. */
typedef union {
    uint8_t boolean;
    int64_t i64;
    col_i128 i128;
    double f64;
    col_str str;
} col_value;

typedef struct {
    col_value value;
    bool is_null;
} col_datum;

/* Seconds (floored) above nanoseconds: ordered as integers, and taken apart without dividing. */
static inline col_i128 timestamp_make(int64_t seconds, uint32_t nanos) {
    return (col_i128)((col_u128)(uint64_t)seconds << 64 | nanos);
}
static inline int64_t timestamp_seconds(col_i128 timestamp) {
    return (int64_t)(timestamp >> 64);
}
static inline uint32_t timestamp_nanos(col_i128 timestamp) {
    return (uint32_t)timestamp;
}
/* ORC cannot hold -0.999 s up to just below 0: every reader would return it a second late. */
static inline bool timestamp_is_storable(col_i128 timestamp) {
    return timestamp_seconds(timestamp) != -1 || timestamp_nanos(timestamp) < 1000000;
}

extern const col_i128 powers_of_ten[DECIMAL_MAX_DIGITS + 1];

/* SQL's order: NaN equals NaN and follows everything, -0.0 equals 0.0, strings compare as bytes. */
static inline int double_compare(double a, double b) {
    if (a < b) return -1;
    return a > b ? 1 : (isnan(a) != 0) - (isnan(b) != 0);
}
int value_compare(col_form form, const col_value *a, const col_value *b);

/* XXH3 of the value's bytes, with one zero and one NaN, so that equal values hash alike. Files
 * store these hashes (spec/additions.md): they can never change. */
uint64_t value_hash(col_form form, const col_value *value);
void values_hash(col_form form, const void *values, size_t count, uint64_t *hashes);

/* The canonical text: "true", "-12.50", the shortest digits that read back to the same float or
 * double ("NaN", "Infinity"), "2024-01-31", "2024-01-31 12:00:00.25", a string as it is, binary as
 * hex. Any year prints. */
void value_print(const col_type *type, const col_value *value, col_buf *out);
/* Reads what value_print writes, and ISO 8601's "T", "Z" and offsets. False if the text is not
 * such a value or the type cannot hold it unrounded (floats and doubles take the nearest). A
 * string or binary value points at the text itself. Needs no slack after the text. */
COL_NODISCARD bool value_parse(const col_type *type, col_str text, col_value *out);

/* For the public API. Strings are borrowed; a decimal's digits go into the arena. */
COL_NODISCARD col_status value_to_scalar(col_arena *arena, const col_type *type,
                                         const col_value *value, col_scalar *out, col_error *err);
