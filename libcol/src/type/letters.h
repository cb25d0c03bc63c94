/* Stepping through short text. Each `take` drops what it matched from the front of *text. */
#pragma once

#include "base/base.h"

static inline bool is_ascii_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool is_ascii_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline int hex_digit(char c) { /* -1 if it is none. */
    if (is_ascii_digit(c)) return c - '0';
    int letter = (c | 0x20) - 'a';
    return letter >= 0 && letter < 6 ? letter + 10 : -1;
}

static inline col_str take_bytes(col_str *text, size_t count) {
    col_str taken = {text->ptr, count};
    *text = (col_str){text->ptr + count, text->len - count};
    return taken;
}

static inline bool take_char(col_str *text, char c) {
    if (!text->len || text->ptr[0] != c) return false;
    take_bytes(text, 1);
    return true;
}

static inline bool take_minus(col_str *text) { /* Takes either sign. */
    return !take_char(text, '+') && take_char(text, '-');
}

static inline col_str take_while(col_str *text, bool (*matches)(char)) {
    size_t count = 0;
    while (count < text->len && matches(text->ptr[count])) count++;
    return take_bytes(text, count);
}

/* Up to `most` digits, which is at most 18. False if there are fewer than `least`. */
static inline bool take_number(col_str *text, size_t least, size_t most, int64_t *out) {
    size_t count = 0;
    for (*out = 0; count < most && count < text->len && is_ascii_digit(text->ptr[count]); count++)
        *out = *out * 10 + (text->ptr[count] - '0');
    take_bytes(text, count);
    return count >= least;
}
