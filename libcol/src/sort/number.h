/* Numbers whose bytes compare as the numbers do. Every key and value in a row starts with one.
 *
 *   tag | 1 to 8 bytes, the most significant first
 *
 * The tag is 0x80 plus the count of bytes. A negative number is its complement, with every bit
 * flipped; flipping also reverses the order. Both null tags have the size of a number of no bytes.
 */
#pragma once

#include "base/bytes.h"

enum { TAG_NULL_FIRST = 0x0f, TAG_NUMBER = 0x80, TAG_NULL_LAST = 0xf0 };

static inline uint64_t sign_mask(int64_t value) {
    return (uint64_t)(value >> 63);
}

static inline size_t unsigned_size(uint64_t magnitude) {
    return magnitude < 256 ? 2 : (size_t)(79 - __builtin_clzll(magnitude)) / 8;
}

static inline size_t signed_size(int64_t value) {
    return unsigned_size((uint64_t)value ^ sign_mask(value));
}

/* `flip` is all zeros or all ones. Writes up to 9 bytes, whatever the size; returns the number's
 * end. */
static inline uint8_t *put_unsigned(uint8_t *at, uint64_t magnitude, uint64_t flip) {
    if (magnitude < 256) { /* As most lengths and counts are; and finding the top bit is slow. */
        at[0] = (uint8_t)((TAG_NUMBER + 1) ^ flip);
        at[1] = (uint8_t)(magnitude ^ flip);
        return at + 2;
    }
    size_t count = unsigned_size(magnitude) - 1;
    at[0] = (uint8_t)((TAG_NUMBER + count) ^ flip);
    store_u64(at + 1, __builtin_bswap64((magnitude ^ flip) << (64 - 8 * count)));
    return at + 1 + count;
}

static inline uint8_t *put_signed(uint8_t *at, int64_t value, uint64_t flip) {
    return put_unsigned(at, (uint64_t)value ^ sign_mask(value), sign_mask(value) ^ flip);
}

static inline size_t number_size(uint8_t tag) {
    return 1 + ((tag ^ ~sign_mask((int8_t)tag)) & 0x0f);
}

/* Reads a number of either kind that was written without a flip, and moves *at past it. */
static inline uint64_t take_number(const uint8_t **at) {
    const uint8_t *tag = *at;
    uint64_t negative = ~sign_mask((int8_t)*tag);
    size_t size = number_size(*tag);
    *at += size;
    uint64_t magnitude = __builtin_bswap64(load_u64(tag + 1)) ^ negative;
    return (magnitude >> (72 - 8 * size)) ^ negative;
}
