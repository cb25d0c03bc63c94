#include "query/float_sum.h"

#include <math.h>

void float_sum_raise(col_float_sum *sum, uint32_t top) {
    uint32_t by = top - sum->top;
    for (uint32_t bin = FLOAT_SUM_BINS; bin--;)
        sum->bins[bin] = bin >= by ? sum->bins[bin - by] : 0;
    sum->top = top;
}

void float_sum_merge(col_float_sum *into, const col_float_sum *other) {
    if (other->top > into->top) float_sum_raise(into, other->top);
    uint32_t below = into->top - other->top;
    for (uint32_t bin = below; bin < FLOAT_SUM_BINS; bin++)
        into->bins[bin] += other->bins[bin - below];
    into->not_finite += other->not_finite;
}

double float_sum_total(const col_float_sum *sum) {
    if (!isfinite(sum->not_finite)) return isnan(sum->not_finite) ? NAN : sum->not_finite;
    /* Carry upwards, to get the total as high * 2^64 + low. */
    col_i128 middle = sum->bins[1] + (sum->bins[2] >> 32);
    col_i128 high = sum->bins[0] + (middle >> 32);
    uint64_t low = (uint64_t)middle << 32 | (uint32_t)sum->bins[2];
    int exponent = (int)sum->top * 32 - 1074;
    for (; low && high >> 90 == high >> 127; low <<= 32, exponent -= 32)
        high = high * ((col_i128)1 << 32) + (low >> 32);
    return ldexp((double)(high | (low != 0)), exponent); /* The last bit stands for the rest. */
}
