#include "kernel/aggregate.h"

/* In halves of values made unsigned, which fit the 64-bit lanes that vectors have. */
static col_i128 sum(const int64_t *values, size_t count) {
    uint64_t low = 0, high = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t biased = (uint64_t)values[i] ^ (uint64_t)1 << 63;
        low += biased & UINT32_MAX;
        high += biased >> 32;
    }
    return ((col_i128)high << 32) + low - ((col_i128)count << 63);
}

static void bounds(const int64_t *values, size_t count, int64_t *min, int64_t *max) {
    int64_t least = *min, most = *max;
    for (size_t i = 0; i < count; i++) {
        least = COL_MIN(least, values[i]);
        most = COL_MAX(most, values[i]);
    }
    *min = least;
    *max = most;
}

static uint64_t add_offsets(const int64_t *restrict values, size_t count, uint64_t base,
                            unsigned shift, uint32_t *restrict cells) {
    uint64_t all = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = (uint64_t)values[i] - base;
        all |= offset;
        cells[i] += (uint32_t)offset << shift;
    }
    return all;
}

static void add_codes(const uint32_t *restrict codes, size_t count, unsigned shift,
                      uint32_t *restrict cells) {
    for (size_t i = 0; i < count; i++) cells[i] += codes[i] << shift;
}

static uint32_t look_up(const uint32_t *restrict table, const uint32_t *restrict cells,
                        size_t count, uint32_t *restrict out) {
    uint32_t all = 0;
    for (size_t i = 0; i < count; i++) all |= out[i] = table[cells[i]];
    return all;
}

KERNEL_TABLE(aggregate_kernels) = {sum, bounds, add_offsets, add_codes, look_up};
