#include "expr/number_key.h"

#include <math.h>

#include "type/letters.h"

enum { KEY_MINUS_INFINITY = 1, KEY_NEGATIVE, KEY_ZERO, KEY_POSITIVE, KEY_INFINITY, KEY_NAN };
enum { DIGITS_OFFSET = 5, LARGEST_EXPONENT = 1000000000, LONGEST_PLAIN = 40 };
static const uint32_t EXPONENT_BIAS = (uint32_t)1 << 31;

static bool is_zero(char c) {
    return c == '0';
}

/* An exponent too large to hold is still far beyond any number that a column has. */
static bool take_exponent(col_str *text, int64_t *out) {
    *out = 0;
    if (!take_char(text, 'e') && !take_char(text, 'E')) return true;
    bool negative = take_minus(text);
    col_str digits = take_while(text, is_ascii_digit);
    for (size_t i = 0; i < digits.len; i++)
        *out = COL_MIN(*out * 10 + (digits.ptr[i] - '0'), LARGEST_EXPONENT);
    if (negative) *out = -*out;
    return digits.len > 0;
}

size_t number_key(col_str text, char *key) {
    bool negative = take_minus(&text);
    col_str whole = take_while(&text, is_ascii_digit), fraction = {text.ptr, 0};
    if (take_char(&text, '.')) fraction = take_while(&text, is_ascii_digit);
    int64_t exponent;
    if (whole.len + fraction.len == 0 || !take_exponent(&text, &exponent) || text.len) return 0;

    take_while(&whole, is_zero);
    exponent += whole.len ? (int64_t)whole.len : -(int64_t)take_while(&fraction, is_zero).len;
    size_t size = DIGITS_OFFSET + whole.len + fraction.len;
    key[0] = size == DIGITS_OFFSET ? KEY_ZERO : negative ? KEY_NEGATIVE : KEY_POSITIVE;
    if (key[0] == KEY_ZERO) return 1;

    uint32_t biased = __builtin_bswap32((uint32_t)exponent + EXPONENT_BIAS);
    memcpy(key + 1, &biased, sizeof biased);
    memcpy(key + DIGITS_OFFSET, whole.ptr, whole.len);
    memcpy(key + DIGITS_OFFSET + whole.len, fraction.ptr, fraction.len);
    while (key[size - 1] == '0') size--;
    if (!negative) return size;
    key[size++] = 0;
    for (size_t i = 1; i < size; i++) key[i] = (char)~key[i];
    return size;
}

size_t number_key_of_special(double value, char *key) {
    key[0] = isnan(value) ? KEY_NAN : value > 0 ? KEY_INFINITY : KEY_MINUS_INFINITY;
    return 1;
}

void number_key_print(col_str key, col_buf *out) {
    static const char *const starts[] = {"", "-Infinity", "-", "0", "", "Infinity", "NaN"};
    buf_puts(out, starts[(uint8_t)key.ptr[0]]);
    if (key.len == 1) return;

    bool negative = key.ptr[0] == KEY_NEGATIVE;
    uint32_t biased, inversion = negative ? UINT32_MAX : 0;
    memcpy(&biased, key.ptr + 1, sizeof biased);
    int64_t exponent = (int64_t)__builtin_bswap32(biased ^ inversion) - EXPONENT_BIAS;
    int64_t digits = (int64_t)key.len - DIGITS_OFFSET - negative;
    int64_t point = llabs(exponent) <= LONGEST_PLAIN ? exponent : 1; /* Digits before the point. */
    for (int64_t i = COL_MIN(point - 1, 0); i < COL_MAX(digits, point); i++) {
        if (i == point) buf_push(out, '.');
        buf_push(out, i >= 0 && i < digits
                          ? (uint8_t)((uint8_t)key.ptr[DIGITS_OFFSET + i] ^ inversion)
                          : '0');
    }
    if (point != exponent) buf_printf(out, "e%" PRId64, exponent - point);
}
