#include "type/utf8.h"

#include "base/bytes.h"

size_t utf8_encode(uint32_t code, char out[4]) {
    static const uint8_t lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, code >>= 6) out[i] = (char)(0x80 | (code & 0x3f));
    out[0] = (char)(lead[length] | code);
    return length;
}

static const uint64_t HIGH_BITS = 0x8080808080808080;

size_t utf8_valid_prefix(col_str text) {
    size_t at = 0;
    while (at < text.len) {
        size_t length = 8;
        uint32_t code;
        if (text.len - at < 8 || load_u64(text.ptr + at) & HIGH_BITS)
            length = utf8_decode(text.ptr + at, text.len - at, &code);
        if (!length) break;
        at += length;
    }
    return at;
}

size_t utf8_count(col_str text) {
    size_t count = text.len, at = 0;
    for (; text.len - at >= 8; at += 8) {
        uint64_t word = load_u64(text.ptr + at);
        uint64_t continuations = (word & ~(word << 1) & HIGH_BITS) >> 7;
        count -= continuations * (HIGH_BITS >> 7) >> 56; /* Sums the bytes into the top one. */
    }
    for (; at < text.len; at++) count -= utf8_is_continuation(text.ptr[at]);
    return count;
}

size_t utf8_offset(col_str text, size_t count) {
    if (count >= text.len) return text.len;
    size_t at = 0;
    while (at < text.len && (utf8_is_continuation(text.ptr[at]) || count-- > 0)) at++;
    return at;
}

bool ascii_equal_fold(col_str text, const char *word) {
    for (size_t i = 0; i < text.len; i++)
        if (!word[i] || ascii_lower(text.ptr[i]) != ascii_lower(word[i])) return false;
    return !word[text.len];
}
