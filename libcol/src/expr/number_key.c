#include "expr/number_key.h"

#include "type/letters.h"
#include "type/number.h"

enum { KEY_MINUS_INFINITY = 1, KEY_NEGATIVE, KEY_ZERO, KEY_POSITIVE, KEY_INFINITY, KEY_NAN };
enum { DIGITS_OFFSET = 5, LONGEST_PLAIN = 40 };
static const uint32_t EXPONENT_BIAS = (uint32_t)1 << 31;

size_t number_key(col_str text, char *key) {
    bool negative = take_minus(&text);
    col_number_parts parts;
    if (!number_parts_parse(text, &parts)) return 0;
    /* An exponent too large to hold is still far beyond any number that a column has. */
    int64_t exponent =
        COL_MAX(COL_MIN(parts.exponent + (int64_t)parts.count, INT32_MAX), INT32_MIN);
    size_t size = DIGITS_OFFSET + parts.count;
    key[0] = size == DIGITS_OFFSET ? KEY_ZERO : negative ? KEY_NEGATIVE : KEY_POSITIVE;
    if (key[0] == KEY_ZERO) return 1;

    uint32_t biased = __builtin_bswap32((uint32_t)exponent + EXPONENT_BIAS);
    memcpy(key + 1, &biased, sizeof biased);
    memcpy(key + DIGITS_OFFSET, parts.whole.ptr, parts.whole.len);
    memcpy(key + DIGITS_OFFSET + parts.whole.len, parts.fraction.ptr, parts.fraction.len);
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
