/* Testing the eight bytes of a word at once. A match sets the top bit of its byte. The lowest one
 * set is always a true match; those above it may not be. */
#pragma once

#include <stdint.h>

#define BYTE_ONES UINT64_C(0x0101010101010101)
#define BYTE_TOPS UINT64_C(0x8080808080808080)

static inline uint64_t bytes_below(uint64_t word, char bound) { /* An ASCII bound. */
    return (word - BYTE_ONES * (uint8_t)bound) & ~word & BYTE_TOPS;
}

static inline uint64_t bytes_equal(uint64_t word, char byte) {
    return bytes_below(word ^ BYTE_ONES * (uint8_t)byte, 1);
}
