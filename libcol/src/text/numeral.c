/* Numbers as people write them. */
#include "text/spelling.h"

#include <float.h>
#include <stdio.h>

#include "base/bytes.h"
#include "type/number.h"
#include "type/utf8.h"

enum { KEPT_DIGITS = 19, LARGEST_EXPONENT = 9999 };

typedef struct {
    const char *at, *end;
    col_numeral *out;
    unsigned zeros; /* Since the last other digit. */
} scanner;

static bool take(scanner *s, char c) {
    if (s->at == s->end || *s->at != c) return false;
    s->at++;
    return true;
}

static void emit(scanner *s, char c) {
    s->out->plain[s->out->length++] = c;
}

static unsigned take_digits(scanner *s) {
    col_numeral *n = s->out;
    const char *at = s->at, *end = s->end;
    char *plain = n->plain + n->length;
    uint64_t digits = n->digits;
    unsigned significant = n->significant, zeros = s->zeros;
    for (; at < end && is_ascii_digit(*at); at++) {
        *plain++ = *at;
        zeros++;
        if (*at == '0') continue;
        if (significant == 0) zeros = 1;
        significant += zeros;
        if (significant <= KEPT_DIGITS)
            digits = digits * (uint64_t)powers_of_ten[zeros] + (uint64_t)(*at - '0');
        zeros = 0;
    }
    unsigned count = (unsigned)(at - s->at);
    n->digits = digits;
    n->significant = significant;
    n->length += count;
    s->zeros = zeros;
    s->at = at;
    return count;
}

static bool take_text(scanner *s, const char *text) {
    size_t length = strlen(text);
    if (!length || (size_t)(s->end - s->at) < length || memcmp(s->at, text, length) != 0)
        return false;
    s->at += length;
    return true;
}

static const char *take_group_mark(scanner *s, col_marks marks) {
    static const char *const spaces[] = {" ", "'", "\u00a0", "\u202f", "\u2019"};
    if (s->at == s->end || *s->at == marks.point) return NULL;
    const char *usual = marks.group ? marks.group : marks.point == '.' ? "," : ".";
    if (take_text(s, usual)) return usual;
    for (size_t i = 0; !marks.group && i < COL_COUNT(spaces); i++)
        if ((s->out->doubtful = take_text(s, spaces[i]))) return spaces[i];
    return NULL;
}

static bool take_whole(scanner *s, col_marks marks, unsigned *count) {
    bool zero_first = s->at < s->end && *s->at == '0';
    *count = take_digits(s);
    s->out->padded |= zero_first && *count > 1;
    const char *mark = *count && *count <= 3 && !zero_first ? take_group_mark(s, marks) : NULL;
    s->out->grouped = mark;
    if (!mark) return true;
    do {
        if (take_digits(s) != 3) return false;
        *count += 3;
    } while (take_text(s, mark));
    s->out->doubtful |= !marks.group && *mark == '.' && *count > 9; /* 192.168.100.200 */
    return true;
}

static bool take_exponent(scanner *s, int *exponent) {
    *exponent = 0;
    s->out->has_exponent = take(s, 'e') || take(s, 'E');
    if (!s->out->has_exponent) return true;
    bool negative = take(s, '-');
    s->out->has_signed_exponent = negative || take(s, '+');
    emit(s, 'e');
    if (negative) emit(s, '-');
    const char *first = s->at;
    for (; s->at < s->end && is_ascii_digit(*s->at); s->at++) {
        emit(s, *s->at);
        *exponent = COL_MIN(*exponent * 10 + (*s->at - '0'), LARGEST_EXPONENT);
    }
    if (negative) *exponent = -*exponent;
    return s->at > first;
}

static bool take_not_finite(scanner *s) {
    col_str word = {s->at, (size_t)(s->end - s->at)};
    s->out->not_finite = ascii_equal_fold(word, "nan") || ascii_equal_fold(word, "inf") ||
                         ascii_equal_fold(word, "infinity");
    s->out->padded = false;
    while (s->out->not_finite && s->at < s->end) emit(s, *s->at++);
    return s->out->not_finite;
}

bool numeral_scan(col_str text, col_marks marks, col_numeral *n) {
    if (text.len == 0 || text.len > NUMERAL_MAX) return false;
    memset(&n->length, 0, sizeof *n - offsetof(col_numeral, length));
    scanner s = {text.ptr, text.ptr + text.len, n, 0};
    n->negative = take(&s, '-') || take_text(&s, "\u2212");
    if (n->negative) emit(&s, '-');
    n->padded = !n->negative && take(&s, '+');
    if (s.at < s.end && (ascii_lower(*s.at) == 'n' || ascii_lower(*s.at) == 'i'))
        return take_not_finite(&s);

    unsigned whole, fraction = 0;
    if (!take_whole(&s, marks, &whole)) return false;
    n->has_point = take(&s, marks.point);
    if (n->has_point) {
        emit(&s, '.');
        fraction = take_digits(&s);
    }
    int exponent;
    if (!(n->has_point ? fraction : whole) || !take_exponent(&s, &exponent) || s.at != s.end)
        return false;
    n->exponent = n->significant ? exponent + (int)s.zeros - (int)fraction : 0;
    n->whole_digits = (unsigned)COL_MAX((int)n->significant + n->exponent, 0);
    n->scale = (unsigned)COL_MAX((int)fraction - exponent, 0);
    return true;
}

bool numeral_to_i64(const col_numeral *n, int64_t *out) {
    if (n->not_finite || n->exponent < 0 || n->whole_digits > KEPT_DIGITS) return false;
    uint64_t magnitude = n->digits * (uint64_t)powers_of_ten[n->exponent];
    *out = (int64_t)(n->negative ? -magnitude : magnitude);
    return magnitude <= (uint64_t)INT64_MAX + n->negative;
}

/* A quick test that `value`, the nearest double to digits / 10^scale, prints back. False proves
 * nothing. */
static bool surely_prints_back(double value, uint64_t digits, unsigned scale) {
    /* value * 10^scale is mantissa * 5^scale / 2^shift, which must round to the digits. */
    uint64_t bits = load_u64(&value), mantissa = (bits & low_bits(52)) | (uint64_t)1 << 52;
    int shift = 1075 - (int)(bits >> 52) - (int)scale;
    if (scale > 31 || shift < 1 || shift > 120) return false;
    col_u128 product = mantissa * (col_u128)(powers_of_ten[scale] >> scale);
    col_u128 exact = (col_u128)digits << shift;
    return (product > exact ? product - exact : exact - product) >> (shift - 1) == 0;
}

/* Whether printed text has the numeral's significant digits, whatever the locale's point is. */
static bool has_same_digits(const char *text, const char *end, const col_numeral *n) {
    const char *own = n->plain + strcspn(n->plain, "123456789");
    while (text < end && (*text < '1' || *text > '9')) text++;
    unsigned matched = 0;
    for (; text < end && *text != 'e'; text++) {
        if (!is_ascii_digit(*text)) continue;
        if (matched < n->significant && *own == '.') own++;
        if (*text != (matched++ < n->significant ? *own++ : '0')) return false;
    }
    return matched >= n->significant;
}

static bool prints_back(double value, const col_numeral *n, bool is_float) {
    char text[NUMERAL_MAX + NUMBER_TEXT_MAX];
    char *end = is_float ? print_float(text, (float)value) : print_double(text, value);
    if (has_same_digits(text, end, n)) return true;
    int length = snprintf(text, sizeof text, "%.*e", (int)n->significant - 1, value);
    return length > 0 && has_same_digits(text, text + length, n);
}

bool numeral_to_real(const col_numeral *n, col_kind kind, double *out) {
    if (n->not_finite) return parse_double((col_str){n->plain, n->length}, out);
    bool is_float = kind == KIND_FLOAT;
    if (n->significant > DBL_DECIMAL_DIG) return false;
    double value = is_float ? float_from_digits(n->digits, n->exponent)
                            : double_from_digits(n->digits, n->exponent);
    *out = n->negative ? -value : value;
    if (n->significant == 0) return true;
    if (value == 0 || isinf(value)) return false;
    if (n->significant <= (is_float ? FLT_DIG : DBL_DIG) && value >= (is_float ? FLT_MIN : DBL_MIN))
        return true;
    if (!is_float && n->exponent <= 0 &&
        surely_prints_back(value, n->digits, (unsigned)-n->exponent))
        return true;
    return prints_back(value, n, is_float);
}
