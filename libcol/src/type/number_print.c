#include <stdio.h>

#include "base/bytes.h"
#include "type/letters.h"
#include "type/number.h"

/* ---- Integers and decimals ---- */

enum { U64_DIGITS = 19 }; /* That a word always holds. */
static const uint64_t ZEROS = 0x3030303030303030, TEN_TO_8 = 100000000;

/* Spreads a number below 10^8 over the bytes of a word, the first digit lowest. Each step halves
 * the lanes, dividing them all at once by a multiplication. */
COL_INLINE uint64_t eight_digits(uint32_t value) {
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
    return tens | (twos - tens * 10) << 8;
}

/* The last 1 to 8 digits of eight_digits' result. */
static char *put_digits(char *out, uint64_t digits, unsigned count) {
    store_u64(out, (digits | ZEROS) >> (64 - 8 * count));
    return out + count;
}

char *print_padded(char *out, uint64_t value, unsigned digits) {
    if (digits > 8) out = print_padded(out, value / TEN_TO_8, digits - 8);
    return digits ? put_digits(out, eight_digits((uint32_t)(value % TEN_TO_8)), COL_MIN(digits, 8))
                  : out;
}

char *print_u64(char *out, uint64_t value) {
    if (value >= TEN_TO_8)
        return put_digits(print_u64(out, value / TEN_TO_8),
                          eight_digits((uint32_t)(value % TEN_TO_8)), 8);
    uint64_t digits = eight_digits((uint32_t)value);
    return put_digits(out, digits, 8 - (unsigned)__builtin_ctzll(digits | (uint64_t)1 << 56) / 8);
}

char *print_i64(char *out, int64_t value) {
    *out = '-';
    return print_u64(out + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static char *print_u128(char *out, col_u128 value) { /* At most 2^127. */
    if (value <= UINT64_MAX) return print_u64(out, (uint64_t)value);
    col_u128 unit = (col_u128)powers_of_ten[U64_DIGITS];
    return print_padded(print_u64(out, (uint64_t)(value / unit)), (uint64_t)(value % unit),
                        U64_DIGITS);
}

/* Puts a point before the last `scale` of the digits from `start` to `end`, with zeros
 * as needed. */
static char *insert_point(char *start, char *end, size_t scale) {
    size_t count = (size_t)(end - start);
    if (count > scale) {
        for (char *at = end; at > end - scale; at--) *at = at[-1];
        *(end - scale) = '.';
        return end + 1;
    }
    size_t lead = 2 + scale - count;
    memmove(start + lead, start, count);
    memset(start, '0', lead);
    start[1] = '.';
    return end + lead;
}

char *print_decimal(char *out, col_i128 unscaled, unsigned scale) {
    if (unscaled < 0) *out++ = '-';
    char *end = print_u128(out, unscaled < 0 ? -(col_u128)unscaled : (col_u128)unscaled);
    return scale ? insert_point(out, end, scale) : end;
}

/* ---- Floats and doubles ---- */

typedef struct { /* digits * 10^exponent */
    uint64_t digits;
    int exponent;
} col_digits;

typedef struct { /* mantissa * 2^exponent */
    uint64_t mantissa;
    int exponent;
    bool narrow_below; /* A power of two, whose lower neighbour is half as far as its upper. */
} col_binary;

static col_binary binary_from_bits(uint64_t bits, unsigned fraction_bits, int bias) {
    uint64_t fraction = bits & low_bits(fraction_bits);
    int biased = (int)(bits >> fraction_bits);
    return (col_binary){fraction | (uint64_t)(biased != 0) << fraction_bits,
                        COL_MAX(biased, 1) - bias - (int)fraction_bits, !fraction && biased > 1};
}

/* Scales the interval of numbers that round to the value by a power of ten that makes it between 1
 * and 10 wide. If it then holds a multiple of ten, that is the shortest; otherwise the integer
 * nearest the value is. False if 128 bits cannot do this exactly: for a double, outside about
 * 1e-15 to 1e16. */
static bool shortest_exactly(col_binary value, col_digits *out) {
    /* Negated floor(log10(width)), from log10(2) and log10(3/4) in units of 2^-20. */
    int power = -((value.exponent * 315653 - (value.narrow_below ? 131008 : 0)) >> 20);
    if (value.exponent > 0 || power > 31) return false;
    col_u128 fives = (col_u128)powers_of_ten[power] >> power;
    unsigned shift = (unsigned)(2 - value.exponent - power); /* We work in quarters of a step. */
    col_u128 one = (col_u128)1 << shift, middle = fives * (value.mantissa * 4);
    unsigned open = value.mantissa & 1; /* Ties round to even, so odd values lose both ends. */
    uint64_t low = (uint64_t)((middle - (fives << !value.narrow_below) + open + one - 1) >> shift);
    uint64_t high = (uint64_t)((middle + fives * 2 - open) >> shift);

    uint64_t digits = high - high % 10;
    if (digits < low) {
        digits = (uint64_t)((middle + one / 2 - 1 + (middle >> shift & 1)) >> shift);
        digits = COL_MAX(digits, low);
    }
    *out = (col_digits){digits, -power};
    return true;
}

static col_digits rounded_digits(double value, int count) {
    char text[64];
    (void)snprintf(text, sizeof text, "%.*e", count - 1, value);
    col_digits rounded = {0};
    const char *at = text;
    for (; *at != 'e'; at++) /* Passes over the locale's decimal mark. */
        if (is_ascii_digit(*at)) rounded.digits = rounded.digits * 10 + (uint64_t)(*at - '0');
    rounded.exponent = (int)strtol(at + 1, NULL, 10) - (count - 1);
    return rounded;
}

static bool reads_back(col_digits d, double value, bool single) {
    return value == (single ? float_from_digits(d.digits, d.exponent)
                            : double_from_digits(d.digits, d.exponent));
}

static col_digits shortest_by_trial(double value, bool single) {
    /* A normal number that needs fewer than 6 or 15 digits gives them, and then zeros. */
    bool normal = single ? isnormal((float)value) : isnormal(value);
    for (int count = !normal ? 1 : single ? 6 : 15;; count++) {
        col_digits nearest = rounded_digits(value, count);
        if (count == 17 || reads_back(nearest, value, single)) return nearest;
        nearest.digits++; /* Above a power of two there is more room than below. */
        if (reads_back(nearest, value, single)) return nearest;
    }
}

COL_INLINE void strip_zeros(col_digits *d, uint64_t unit, int zeros) {
    for (; d->digits % unit == 0; d->digits /= unit) d->exponent += zeros;
}

static char *put_text(char *out, const char *text) {
    return mempcpy(out, text, strlen(text));
}

static char *print_digits(char *out, col_digits d) {
    strip_zeros(&d, 10000, 4);
    strip_zeros(&d, 10, 1);
    char *end = print_u64(out, d.digits);
    int count = (int)(end - out), magnitude = d.exponent + count - 1;
    if (magnitude < -4 || magnitude >= 16) {
        if (count > 1) end = insert_point(out, end, (size_t)count - 1);
        end = put_text(end, magnitude < 0 ? "e-" : "e+");
        return print_padded(end, (uint64_t)abs(magnitude), abs(magnitude) < 100 ? 2 : 3);
    }
    if (d.exponent < 0) return insert_point(out, end, (size_t)-d.exponent);
    return put_text(print_padded(end, 0, (unsigned)d.exponent), ".0");
}

static char *print_real(char *out, double value, col_binary magnitude, bool single) {
    if (isnan(value)) return put_text(out, "NaN");
    if (signbit(value)) *out++ = '-';
    if (isinf(value)) return put_text(out, "Infinity");
    if (value == 0) return put_text(out, "0.0");
    col_digits digits;
    if (!shortest_exactly(magnitude, &digits)) digits = shortest_by_trial(fabs(value), single);
    return print_digits(out, digits);
}

char *print_double(char *out, double value) {
    return print_real(out, value, binary_from_bits(load_u64(&value) & INT64_MAX, 52, 1023), false);
}

char *print_float(char *out, float value) {
    return print_real(out, value, binary_from_bits(load_u32(&value) & INT32_MAX, 23, 127), true);
}
