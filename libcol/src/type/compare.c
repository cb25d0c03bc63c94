/* The order and the hash of values. */
#include "base/hash.h"
#include "type/value.h"

#define THREE_FROM(p) (p), 10 * (p), 100 * (p)
#define NINE_FROM(p) THREE_FROM(p), THREE_FROM(1000 * (p)), THREE_FROM(1000000 * (p))
#define E9 ((col_i128)1000000000)
#define E18 ((col_i128)1000000000000000000)
const col_i128 powers_of_ten[DECIMAL_MAX_DIGITS + 1] = {NINE_FROM((col_i128)1), NINE_FROM(E9),
                                                        NINE_FROM(E18), NINE_FROM((E18) * (E9)),
                                                        THREE_FROM((E18) * (E18))};

int value_compare(col_form form, const col_value *a, const col_value *b) {
    switch (form) {
    case FORM_BOOL: return a->boolean - b->boolean;
    case FORM_I64: return (a->i64 > b->i64) - (a->i64 < b->i64);
    case FORM_I128: return (a->i128 > b->i128) - (a->i128 < b->i128);
    case FORM_F64: return double_compare(a->f64, b->f64);
    default: return str_compare(a->str, b->str);
    }
}

/* Inlined with a constant width, for which XXH3 is a handful of instructions. */
COL_INLINE void hash_slots(const void *values, size_t width, size_t count, uint64_t *hashes) {
    for (size_t i = 0; i < count; i++)
        hashes[i] = hash_bytes((const char *)values + i * width, width);
}

__attribute__((flatten)) void values_hash(col_form form, const void *values, size_t count,
                                          uint64_t *hashes) {
    const double *doubles = values;
    const col_str *strings = values;
    switch (form) {
    case FORM_BOOL: hash_slots(values, 1, count, hashes); break;
    case FORM_I64: hash_slots(values, 8, count, hashes); break;
    case FORM_I128: hash_slots(values, 16, count, hashes); break;
    case FORM_F64:
        for (size_t i = 0; i < count; i++) {
            double canonical = isnan(doubles[i]) ? (double)NAN : doubles[i] + 0.0;
            hashes[i] = hash_bytes(&canonical, sizeof canonical);
        }
        break;
    default:
        for (size_t i = 0; i < count; i++) hashes[i] = hash_bytes(strings[i].ptr, strings[i].len);
    }
}

uint64_t value_hash(col_form form, const col_value *value) {
    uint64_t hash = 0;
    values_hash(form, value, 1, &hash);
    return hash;
}
