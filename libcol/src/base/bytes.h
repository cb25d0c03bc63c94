/* Words, varints and bitmaps in memory. Parsers read untrusted bytes only through a cursor. */
#pragma once

#include "base/base.h"

#define EACH_BYTE(byte) (0x0101010101010101U * (uint8_t)(byte))

static inline uint32_t load_u32(const void *at) {
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static inline uint64_t load_u64(const void *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static inline void store_u64(void *at, uint64_t word) {
    memcpy(at, &word, sizeof word);
}

/* Copies a string by whole blocks. Both sides must have COL_SLACK bytes after it. */
static inline void str_copy_loose(void *to, col_str from) {
    if (from.len <= COL_SLACK)
        memcpy(to, from.ptr, COL_SLACK);
    else
        memcpy(to, from.ptr, from.len);
}

/* 24 bytes, of which the first `count` are all ones and the rest zero. */
static inline const uint8_t *leading_mask(size_t count) {
    static const uint64_t words[6] = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
    return (const uint8_t *)words + 24 - count;
}

static inline unsigned bit_width(uint64_t value) {
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static inline uint64_t low_bits(size_t count) { /* count is 0 to 64 */
    return count < 64 ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
}

static inline uint64_t zigzag(int64_t value) {
    return ((uint64_t)value << 1) ^ (uint64_t)(value >> 63);
}

static inline int64_t unzigzag(uint64_t value) {
    return (int64_t)((value >> 1) ^ -(value & 1));
}

static inline uint8_t *put_varint(uint8_t *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7) *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

typedef struct { /* A failed read leaves pos unchanged. */
    const uint8_t *pos, *end;
} col_cursor;

static inline size_t cursor_left(const col_cursor *c) {
    return (size_t)(c->end - c->pos);
}

static inline COL_NODISCARD bool cursor_take(col_cursor *c, uint64_t n, const uint8_t **out) {
    if (n > cursor_left(c)) return false; /* Compare lengths: pos + n could wrap. */
    *out = c->pos;
    c->pos += n;
    return true;
}

/* Bitmaps are in Arrow's order: bit i is bit i % 64 of word i / 64. */
static inline size_t bitmap_words(size_t bits) {
    return (bits + 63) / 64;
}

static inline bool bitmap_get(const uint64_t *bitmap, size_t i) {
    return bitmap[i / 64] >> (i % 64) & 1;
}

static inline void bitmap_set(uint64_t *bitmap, size_t i) {
    bitmap[i / 64] |= (uint64_t)1 << (i % 64);
}

static inline void bitmap_clear(uint64_t *bitmap, size_t i) {
    bitmap[i / 64] &= ~((uint64_t)1 << (i % 64));
}

/* The 1 to 64 bits that start at `first`. */
static inline uint64_t bitmap_extract(const uint64_t *bitmap, size_t first, size_t bits) {
    uint64_t word = bitmap[first / 64] >> first % 64;
    if (first % 64 + bits > 64) word |= bitmap[first / 64 + 1] << (64 - first % 64);
    return word & low_bits(bits);
}

/* Ones among the first `bits`. Whatever follows them in the last word is ignored. */
static inline size_t bitmap_count(const uint64_t *bitmap, size_t bits) {
    size_t ones = 0;
    for (size_t i = 0; i < bits; i += 64)
        ones += (size_t)__builtin_popcountll(bitmap[i / 64] & low_bits(bits - i));
    return ones;
}
