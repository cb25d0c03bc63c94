/* Sort keys. All but strings are numbers. A string is
 *
 *   TAG_NUMBER | its bytes, with 0 and 1 written as 1 1 and 1 2 | 0
 *
 * with all after the tag flipped for a descending order. */
#include "expr/forms.h"
#include "sort/number.h"
#include "sort/row.h"

/* An integer in the order of double_compare. */
static int64_t double_rank(double value) {
    if (isnan(value)) return INT64_MAX;
    double magnitude = fabs(value);
    int64_t bits = (int64_t)load_u64(&magnitude);
    return value < 0 ? -bits : bits;
}

static size_t count_escapes(col_str text) {
    const uint64_t ones = UINT64_MAX / 255;
    uint64_t small = 0;
    for (size_t i = 0; i < text.len; i += 8) {
        uint64_t word = load_u64(text.ptr + i) | ~low_bits(8 * (text.len - i));
        small |= (word - 2 * ones) & ~word;
    }
    if (!(small & ones << 7)) return 0;
    size_t escapes = 0;
    for (size_t i = 0; i < text.len; i++) escapes += (uint8_t)text.ptr[i] < 2;
    return escapes;
}

static uint8_t *put_string(uint8_t *at, col_str text, uint64_t flip) {
    *at++ = TAG_NUMBER;
    if (count_escapes(text)) {
        for (size_t i = 0; i < text.len; i++) {
            uint64_t byte = (uint8_t)text.ptr[i];
            if (byte < 2) *at++ = (uint8_t)(1 ^ flip);
            *at++ = (uint8_t)((byte + (byte < 2)) ^ flip);
        }
    } else {
        for (size_t i = 0; i < text.len; i += 8) store_u64(at + i, load_u64(text.ptr + i) ^ flip);
        at += text.len;
    }
    *at = (uint8_t)flip;
    return at + 1;
}

/* The number that stands for a value of one of the narrow forms. */
COL_INLINE int64_t rank_at(const col_vector *vector, col_form form, size_t row) {
    if (form == FORM_BOOL) return ((const uint8_t *)vector->values)[row];
    if (form == FORM_F64) return double_rank(((const double *)vector->values)[row]);
    return ((const int64_t *)vector->values)[row];
}

COL_INLINE void measure_form(col_vector vector, col_form form, col_span span, uint64_t *sizes) {
    for (size_t i = 0, row = span.first; i < span.count; i++, row++) {
        if (!vector_is_valid(&vector, row)) {
            sizes[i]++;
        } else if (form == FORM_STR) {
            col_str text = vector_string(&vector, row);
            sizes[i] += text.len + count_escapes(text) + 2;
        } else if (form == FORM_I128) {
            col_i128 value = ((const col_i128 *)vector.values)[row];
            sizes[i] += signed_size((int64_t)(value >> 64)) + unsigned_size((uint64_t)value);
        } else {
            sizes[i] += signed_size(rank_at(&vector, form, row));
        }
    }
}

COL_INLINE void write_form(col_vector vector, col_form form, col_sort_key key, col_span span,
                           uint8_t **at) {
    uint64_t flip = key.descending ? UINT64_MAX : 0;
    for (size_t i = 0, row = span.first; i < span.count; i++, row++) {
        if (!vector_is_valid(&vector, row)) {
            *at[i]++ = key.nulls_first ? TAG_NULL_FIRST : TAG_NULL_LAST;
        } else if (form == FORM_STR) {
            at[i] = put_string(at[i], vector_string(&vector, row), flip);
        } else if (form == FORM_I128) {
            col_i128 value = ((const col_i128 *)vector.values)[row];
            uint8_t *low = put_signed(at[i], (int64_t)(value >> 64), flip);
            at[i] = put_unsigned(low, (uint64_t)value, flip);
        } else {
            at[i] = put_signed(at[i], rank_at(&vector, form, row), flip);
        }
    }
}

void key_measure(const col_vector *vector, col_span span, uint64_t *sizes) {
#define MEASURE(form) measure_form(*vector, form, span, sizes)
    FOR_FLAT_FORM(vector->type->form, MEASURE)
}

void key_write(const col_vector *vector, const col_sort_key *key, col_span span, uint8_t **at) {
#define WRITE(form) write_form(*vector, form, *key, span, at)
    FOR_FLAT_FORM(vector->type->form, WRITE)
}
