/* Rare cases go to strtod, written without a decimal mark so that the locale has no say. */
#include "base/bytes.h"
#include "type/letters.h"
#include "type/number.h"
#include "type/utf8.h"

const double exact_powers_of_ten[23] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                        1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                        1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* ---- From digits ---- */

/* Finishes the digits from `text` to `end` with an exponent, and converts them. */
static double convert_text(const char *text, char *end, int64_t exponent, bool single) {
    *end++ = 'e';
    *print_i64(end, exponent) = '\0';
    return single ? strtof(text, NULL) : strtod(text, NULL);
}

static double power_of_two(int exponent) { /* In the normal range. */
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* 10^n is 5^n * 2^n, and up to n = 27 the fives fit a word. So one 128-bit product or quotient
 * gives some 62 exact bits. The lowest also records whether anything was cut off, which is all that
 * the conversion of that word needs in order to round correctly. */
static double real_from_digits(uint64_t digits, int64_t exponent, bool single) {
    if (!digits) return 0;
    if (exponent < -27 || exponent > 27) {
        char text[2 * NUMBER_TEXT_MAX];
        return convert_text(text, print_u64(text, digits), exponent, single);
    }
    uint64_t fives = (uint64_t)(powers_of_ten[llabs(exponent)] >> llabs(exponent)), word;
    int twos = (int)exponent;
    if (exponent >= 0) {
        col_u128 product = (col_u128)digits * fives;
        unsigned excess = bit_width((uint64_t)(product >> 63));
        word = (uint64_t)(product >> excess) | (((uint64_t)product & low_bits(excess)) != 0);
        twos += (int)excess;
    } else {
        unsigned shift = 62 + bit_width(fives) - bit_width(digits);
        col_u128 dividend = (col_u128)digits << shift;
        word = (uint64_t)(dividend / fives);
        word |= (col_u128)word * fives != dividend;
        twos -= (int)shift;
    }
    return (single ? (float)(int64_t)word : (double)(int64_t)word) * power_of_two(twos);
}

double double_from_digits_slowly(uint64_t digits, int exponent) {
    return real_from_digits(digits, exponent, false);
}

float float_from_digits(uint64_t digits, int exponent) {
    if (digits >> 24 || exponent < -10 || exponent > 10)
        return (float)real_from_digits(digits, exponent, true);
    float power = (float)exact_powers_of_ten[abs(exponent)];
    return exponent < 0 ? (float)(int32_t)digits / power : (float)(int32_t)digits * power;
}

static double real_from_decimal(col_i128 unscaled, unsigned scale, bool single) {
    if (unscaled < -INT64_MAX || unscaled > INT64_MAX) {
        char text[2 * NUMBER_TEXT_MAX];
        return convert_text(text, print_decimal(text, unscaled, 0), -(int64_t)scale, single);
    }
    uint64_t digits = (uint64_t)llabs((int64_t)unscaled);
    double magnitude =
        single ? float_from_digits(digits, -(int)scale) : double_from_digits(digits, -(int)scale);
    return unscaled < 0 ? -magnitude : magnitude;
}

double decimal_to_double(col_i128 unscaled, unsigned scale) {
    return real_from_decimal(unscaled, scale, false);
}

float decimal_to_float(col_i128 unscaled, unsigned scale) {
    return (float)real_from_decimal(unscaled, scale, true);
}

/* ---- From text ---- */

bool parse_i64(col_str text, int64_t *out) {
    bool negative = take_minus(&text);
    uint64_t magnitude = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (!is_ascii_digit(text.ptr[i]) || magnitude > INT64_MAX / 10) return false;
        magnitude = magnitude * 10 + (uint64_t)(text.ptr[i] - '0');
    }
    *out = (int64_t)(negative ? -magnitude : magnitude);
    return text.len && magnitude <= (uint64_t)INT64_MAX + negative;
}

static bool is_zero(char c) {
    return c == '0';
}

bool number_parts_parse(col_str text, col_number_parts *out) {
    col_number_parts n = {.whole = take_while(&text, is_ascii_digit)};
    n.fraction = take_char(&text, '.') ? take_while(&text, is_ascii_digit) : take_bytes(&text, 0);
    if (!n.whole.len && !n.fraction.len) return false;
    if (take_char(&text, 'e') || take_char(&text, 'E')) {
        bool negative = take_minus(&text);
        size_t zeros = take_while(&text, is_zero).len;
        if (!take_number(&text, !zeros, 18, &n.exponent)) return false;
        take_while(&text, is_ascii_digit); /* 18 digits are out of every range already. */
        if (negative) n.exponent = -n.exponent;
    }
    n.exponent -= (int64_t)n.fraction.len;
    take_while(&n.whole, is_zero);
    if (!n.whole.len) take_while(&n.fraction, is_zero);
    n.count = n.whole.len + n.fraction.len;
    *out = n;
    return !text.len;
}

static unsigned parts_digit(const col_number_parts *n, size_t i) {
    return (unsigned)((i < n->whole.len ? n->whole.ptr[i] : n->fraction.ptr[i - n->whole.len]) -
                      '0');
}

static col_u128 parts_head(const col_number_parts *n, size_t count) {
    col_u128 head = 0;
    for (size_t i = 0; i < count; i++) head = head * 10 + parts_digit(n, i);
    return head;
}

static bool parts_has_tail(const col_number_parts *n, size_t from) {
    for (size_t i = from; i < n->count; i++)
        if (parts_digit(n, i)) return true;
    return false;
}

static double parts_to_real(const col_number_parts *n, bool single) {
    if (n->count <= 19) {
        uint64_t digits = (uint64_t)parts_head(n, n->count);
        int exponent = (int)COL_MAX(COL_MIN(n->exponent, 1000), -1000);
        return single ? float_from_digits(digits, exponent) : double_from_digits(digits, exponent);
    }
    /* No tie between doubles has this many digits, so one more can stand for all the rest. */
    enum { DECIDING_DIGITS = 800 };
    char text[DECIDING_DIGITS + 2 * NUMBER_TEXT_MAX];
    size_t kept = COL_MIN(n->count, DECIDING_DIGITS);
    for (size_t i = 0; i < kept; i++) text[i] = (char)('0' + parts_digit(n, i));
    text[kept] = parts_has_tail(n, kept) ? '1' : '0';
    return convert_text(text, text + kept + 1, n->exponent + (int64_t)(n->count - kept) - 1,
                        single);
}

static bool parse_real(col_str text, bool single, double *out) {
    bool negative = take_minus(&text);
    col_number_parts parts;
    if (number_parts_parse(text, &parts)) {
        double magnitude = parts_to_real(&parts, single);
        *out = negative ? -magnitude : magnitude;
        return !isinf(magnitude);
    }
    bool infinite = ascii_equal_fold(text, "inf") || ascii_equal_fold(text, "infinity");
    *out = !infinite ? NAN : negative ? -INFINITY : INFINITY;
    return infinite || ascii_equal_fold(text, "nan");
}

bool parse_double(col_str text, double *out) {
    return parse_real(text, false, out);
}

bool parse_float(col_str text, float *out) {
    double widened;
    bool parsed = parse_real(text, true, &widened);
    *out = (float)widened;
    return parsed;
}

/* ---- Decimals ---- */

typedef enum { LOST_NOTHING, LOST_UNDER_HALF, LOST_HALF_OR_MORE } col_loss;

static bool decimal_round(col_u128 kept, bool negative, col_loss loss, unsigned precision,
                          col_rounding rounding, col_i128 *out) {
    if (loss != LOST_NOTHING) {
        if (rounding == ROUND_NEVER) return false;
        kept += rounding == ROUND_HALF_UP ? loss == LOST_HALF_OR_MORE
                                          : rounding == (negative ? ROUND_FLOOR : ROUND_CEILING);
    }
    *out = (col_i128)(negative ? -kept : kept);
    return decimal_fits(*out, precision);
}

bool decimal_rescale(col_i128 unscaled, int64_t shift, unsigned precision, col_rounding rounding,
                     col_i128 *out) {
    if (shift >= 0) {
        unsigned zeros = (unsigned)COL_MIN(shift, (int64_t)precision);
        if (!decimal_fits(unscaled, precision - zeros)) return false;
        *out = unscaled * powers_of_ten[zeros];
        return true;
    }
    col_u128 magnitude = unscaled < 0 ? -(col_u128)unscaled : (col_u128)unscaled, kept = 0;
    col_loss loss = magnitude ? LOST_UNDER_HALF : LOST_NOTHING;
    if (shift >= -DECIMAL_MAX_DIGITS) {
        col_u128 unit = (col_u128)powers_of_ten[-shift];
        kept = magnitude / unit;
        col_u128 rest = magnitude - kept * unit;
        loss = !rest ? LOST_NOTHING : rest < unit / 2 ? LOST_UNDER_HALF : LOST_HALF_OR_MORE;
    }
    return decimal_round(kept, unscaled < 0, loss, precision, rounding, out);
}

bool parse_decimal(col_str text, unsigned precision, unsigned scale, col_rounding rounding,
                   col_i128 *out) {
    bool negative = take_minus(&text);
    col_number_parts n;
    if (!number_parts_parse(text, &n)) return false;
    int64_t shift = n.count ? n.exponent + scale : 0;
    int64_t digits = (int64_t)n.count + shift; /* Of the unscaled value. */
    if (digits > (int64_t)precision) return false;
    size_t kept = (size_t)COL_MIN(COL_MAX(digits, 0), (int64_t)n.count);
    col_loss loss = parts_has_tail(&n, kept) ? LOST_UNDER_HALF : LOST_NOTHING;
    if (loss && digits >= 0 && parts_digit(&n, kept) >= 5) loss = LOST_HALF_OR_MORE;
    col_u128 magnitude = parts_head(&n, kept) * (col_u128)powers_of_ten[COL_MAX(shift, 0)];
    return decimal_round(magnitude, negative, loss, precision, rounding, out);
}
