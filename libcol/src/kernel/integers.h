/* Loops over 64-bit integers for the encoders and decoders. Input bytes are followed by COL_SLACK
 * readable bytes, and output arrays by COL_SLACK writable ones. */
#pragma once

#include "kernel/cpu.h"

typedef struct {
    int64_t min, max;
    uint64_t sum; /* Wrapped. */
} col_extent;

typedef struct {              /* Of the differences between neighbours, wrapped. */
    uint64_t rising, falling; /* The OR of the differences, and of their negations. */
    size_t changes;           /* How many are not zero. */
    bool constant;
} col_steps;

typedef struct {
    col_extent (*extent)(const int64_t *values, size_t count); /* count >= 1 */
    col_steps (*steps)(const int64_t *values, size_t count);   /* count >= 2 */

    /* What the three kinds of packed run store. `differences` makes count - 1; `rebase` may work in
     * place. */
    void (*zigzag)(const int64_t *values, size_t count, uint64_t *out);
    void (*rebase)(const int64_t *values, size_t count, int64_t base, uint64_t *out);
    void (*differences)(const int64_t *values, size_t count, bool falling, uint64_t *out);

    /* Big-endian bit packing, at a width that ORC allows. `pack` zeroes the 7 values after its
     * input. `unpack` adds the base to each value, or else undoes zigzag. */
    void (*pack)(uint64_t *values, size_t count, unsigned width, uint8_t *out);
    void (*unpack)(const uint8_t *in, size_t count, unsigned width, uint64_t base, bool zigzagged,
                   int64_t *out);
    void (*ramp)(uint64_t first, uint64_t step, size_t count, int64_t *out);

    /* Zigzag varints. `varints_write` returns the end of its output. The others handle up to
     * `count` values that end before `end`, move *in past them and return how many they were;
     * `varints_read` also stops at a value longer than 8 bytes. */
    uint8_t *(*varints_write)(const int64_t *values, size_t count, uint8_t *out);
    size_t (*varints_read)(const uint8_t **in, const uint8_t *end, size_t count, int64_t *out);
    size_t (*varints_skip)(const uint8_t **in, const uint8_t *end, size_t count);

    /* Sums up to 2^32 lengths; false if any is negative or above INT32_MAX. */
    bool (*sum_lengths)(const int64_t *lengths, size_t count, uint64_t *sum);
    void (*interleave)(const int64_t *even, const int64_t *odd, size_t count, int64_t *out);
    /* False if any value is negative or at least `limit`, which is at most 2^32. */
    bool (*narrow)(const int64_t *values, size_t count, uint64_t limit, uint32_t *out);
    /* Whether min <= value <= max throughout, for a range narrower than 2^63. */
    bool (*all_within)(const int64_t *values, size_t count, int64_t min, int64_t max);
} col_integer_kernels;

KERNEL_FAMILY(integer_kernels)
