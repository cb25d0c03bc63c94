/* UTF-8, strictly: no overlong forms, no surrogates, nothing above U+10FFFF. No slack is needed. */
#pragma once

#include "base/base.h"

static inline bool utf8_is_continuation(char byte) {
    return ((uint8_t)byte & 0xc0) == 0x80;
}

/* Decodes the code point at the start of `size` > 0 bytes. Returns its length, or 0 if invalid. */
static inline size_t utf8_decode(const char *text, size_t size, uint32_t *out) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t code = (uint8_t)text[0];
    *out = code;
    if (code < 0x80) return 1;
    size_t length = code < 0xe0 ? 2 : code < 0xf0 ? 3 : 4;
    if (code < 0xc0 || code > 0xf4 || length > size) return 0;
    code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if (!utf8_is_continuation(text[i])) return 0;
        code = code << 6 | ((uint8_t)text[i] & 0x3f);
    }
    if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return 0;
    *out = code;
    return length;
}

size_t utf8_encode(uint32_t code, char out[4]); /* Returns the length. */
size_t utf8_valid_prefix(col_str text);         /* In bytes: text.len if it is all valid. */

static inline bool utf8_is_valid(col_str text) {
    return utf8_valid_prefix(text) == text.len;
}

/* These two take any bytes: every one that is not a continuation byte starts a code point. */
size_t utf8_count(col_str text);
size_t utf8_offset(col_str text, size_t count); /* Bytes in the first `count`; at most text.len. */

/* Case in ASCII alone, for keywords and names, since tolower and strcasecmp follow the locale. */
static inline char ascii_lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}
bool ascii_equal_fold(col_str text, const char *word);
