/* Works on signs and magnitudes. 256 bits hold 10^77: the product of two decimals, or the sum of
 * two after either is brought to the other's scale. */
#include "expr/decimal.h"

typedef struct {
    col_u128 high, low;
} col_u256;

static col_u128 magnitude(col_i128 value) {
    return value < 0 ? -(col_u128)value : (col_u128)value;
}

static col_u256 wide_add(col_u256 a, col_u256 b) {
    col_u128 low = a.low + b.low;
    return (col_u256){a.high + b.high + (low < a.low), low};
}

static col_u256 wide_subtract(col_u256 a, col_u256 b) {
    return (col_u256){a.high - b.high - (a.low < b.low), a.low - b.low};
}

static bool wide_less(col_u256 a, col_u256 b) {
    return a.high != b.high ? a.high < b.high : a.low < b.low;
}

COL_INLINE col_u256 wide_product(col_u128 a, col_u128 b) {
    col_u128 a0 = (uint64_t)a, a1 = a >> 64, b0 = (uint64_t)b, b1 = b >> 64;
    col_u256 product = {a1 * b1, a0 * b0};
    if (!(a1 | b1)) return product;
    product = wide_add(product, (col_u256){a0 * b1 >> 64, a0 * b1 << 64});
    return wide_add(product, (col_u256){a1 * b0 >> 64, a1 * b0 << 64});
}

/* Divides in place and returns the remainder. The divisor is at most 2^127. */
static col_u128 long_divide(col_u256 *n, col_u128 divisor) {
    col_u128 rest = n->high % divisor;
    n->high /= divisor;
    for (int bit = 0; bit < 128; bit++) { /* The dividend shifts out as the quotient shifts in. */
        rest = rest << 1 | n->low >> 127;
        bool fits = rest >= divisor;
        if (fits) rest -= divisor;
        n->low = n->low << 1 | fits;
    }
    return rest;
}

COL_INLINE col_u128 wide_divide(col_u256 *n, col_u128 divisor) {
    if (n->high) return long_divide(n, divisor);
    col_u128 dividend = n->low;
    n->low =
        (dividend | divisor) >> 64 ? dividend / divisor : (uint64_t)dividend / (uint64_t)divisor;
    return dividend - n->low * divisor;
}

COL_INLINE col_u256 rounded_quotient(col_u256 n, col_u128 divisor) {
    col_u128 rest = wide_divide(&n, divisor);
    return wide_add(n, (col_u256){0, rest >= divisor - rest});
}

COL_INLINE col_u256 at_scale(col_decimal value, unsigned scale) {
    return wide_product(magnitude(value.unscaled), (col_u128)powers_of_ten[scale - value.scale]);
}

COL_INLINE bool finish(col_u256 value, bool negative, unsigned scale, const col_type *type,
                       col_i128 *out) {
    unsigned excess = scale - type->scale;
    if (excess > DECIMAL_MAX_DIGITS) {
        wide_divide(&value, (col_u128)powers_of_ten[excess - DECIMAL_MAX_DIGITS]);
        excess = DECIMAL_MAX_DIGITS;
    }
    if (excess) value = rounded_quotient(value, (col_u128)powers_of_ten[excess]);
    if (value.high || value.low >= (col_u128)powers_of_ten[type->precision]) return false;
    *out = negative ? -(col_i128)value.low : (col_i128)value.low;
    return true;
}

int decimal_compare(col_decimal a, col_decimal b) {
    if ((a.unscaled < 0) != (b.unscaled < 0)) return a.unscaled < 0 ? -1 : 1;
    unsigned scale = COL_MAX(a.scale, b.scale);
    col_u256 x = at_scale(a, scale), y = at_scale(b, scale);
    int order = wide_less(y, x) - wide_less(x, y);
    return a.unscaled < 0 ? -order : order;
}

bool decimal_add(col_decimal a, col_decimal b, const col_type *type, col_i128 *out) {
    unsigned scale = COL_MAX(a.scale, b.scale);
    col_u256 x = at_scale(a, scale), y = at_scale(b, scale);
    bool negative = a.unscaled < 0;
    if (negative == (b.unscaled < 0)) return finish(wide_add(x, y), negative, scale, type, out);
    if (wide_less(x, y)) return finish(wide_subtract(y, x), !negative, scale, type, out);
    return finish(wide_subtract(x, y), negative, scale, type, out);
}

bool decimal_multiply(col_decimal a, col_decimal b, const col_type *type, col_i128 *out) {
    return finish(wide_product(magnitude(a.unscaled), magnitude(b.unscaled)),
                  (a.unscaled < 0) != (b.unscaled < 0), a.scale + b.scale, type, out);
}

bool decimal_divide(col_decimal a, col_decimal b, const col_type *type, col_i128 *out) {
    /* Spark's result types never make this negative. */
    unsigned shift = type->scale + b.scale - a.scale, first = COL_MIN(shift, DECIMAL_MAX_DIGITS);
    col_u256 dividend = wide_product(magnitude(a.unscaled), (col_u128)powers_of_ten[shift - first]);
    if (dividend.high) return false; /* The quotient would have over 38 digits. */
    dividend = wide_product(dividend.low, (col_u128)powers_of_ten[first]);
    return finish(rounded_quotient(dividend, magnitude(b.unscaled)),
                  (a.unscaled < 0) != (b.unscaled < 0), type->scale, type, out);
}

bool decimal_remainder(col_decimal a, col_decimal b, const col_type *type, col_i128 *out) {
    unsigned scale = COL_MAX(a.scale, b.scale);
    col_u256 x = at_scale(a, scale), y = at_scale(b, scale);
    /* One of the two was not scaled up, so a divisor no larger than the dividend is narrow. */
    if (!wide_less(x, y)) x = (col_u256){0, wide_divide(&x, y.low)};
    return finish(x, a.unscaled < 0, scale, type, out);
}
