/* A sum of doubles that does not depend on the order of its terms, and so not on threads.
 *
 * Exponents fall into fixed bins of 32. Each bin adds its terms exactly, as integers, and the top
 * three bins met so far are kept. What is dropped is under 2^-64 of the largest term, and is the
 * same whenever that term arrives. */
#pragma once

#include "base/bytes.h"

enum { FLOAT_SUM_BINS = 3, FLOAT_SUM_NOT_FINITE = 0x7ff };

typedef struct {                   /* Starts zeroed. Holds 2^42 terms. */
    col_i128 bins[FLOAT_SUM_BINS]; /* The highest first. */
    double not_finite;             /* The sum of the infinities and NaNs. */
    uint32_t top;                  /* The number of bins[0]. */
} col_float_sum;

void float_sum_raise(col_float_sum *sum, uint32_t top);
void float_sum_merge(col_float_sum *into, const col_float_sum *other);
double float_sum_total(const col_float_sum *sum); /* Rounded once. */

COL_INLINE void float_sum_add(col_float_sum *sum, double term) {
    uint64_t bits = load_u64(&term);
    uint32_t exponent = bits >> 52 & 0x7ff;
    if (COL_UNLIKELY(exponent == FLOAT_SUM_NOT_FINITE)) {
        sum->not_finite += term;
        return;
    }
    uint32_t normal = exponent != 0;
    int64_t sign = (int64_t)bits >> 63;
    int64_t digits = ((int64_t)((bits & low_bits(52)) | (uint64_t)normal << 52) ^ sign) - sign;
    exponent -= normal; /* Now term = digits * 2^(exponent - 1074). */
    if (COL_UNLIKELY(exponent / 32 > sum->top)) float_sum_raise(sum, exponent / 32);
    uint32_t bin = sum->top - exponent / 32;
    int64_t weight = (int64_t)(bin < FLOAT_SUM_BINS) << exponent % 32; /* Zeros must not branch. */
    sum->bins[COL_MIN(bin, FLOAT_SUM_BINS - 1)] += (col_i128)digits * weight;
}
