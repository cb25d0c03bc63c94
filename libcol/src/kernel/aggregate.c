#include "kernel/aggregate.h"

#include "base/bytes.h"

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

static void mark_changes(const void *restrict slots, size_t width, size_t count,
                         uint8_t *restrict changes) {
    const char *at = slots;
    if (width == 1)
        for (size_t i = 1; i < count; i++) changes[i] |= at[i] != at[i - 1];
    else if (width == 4)
        for (size_t i = 1; i < count; i++)
            changes[i] |= load_u32(at + 4 * i) != load_u32(at + 4 * i - 4);
    else if (width == 8)
        for (size_t i = 1; i < count; i++)
            changes[i] |= load_u64(at + 8 * i) != load_u64(at + 8 * i - 8);
    else
        for (size_t i = 1; i < count; i++)
            changes[i] |= ((load_u64(at + 16 * i) ^ load_u64(at + 16 * i - 16)) |
                           (load_u64(at + 16 * i + 8) ^ load_u64(at + 16 * i - 8))) != 0;
}

static void repeat(const uint32_t *restrict values, const uint32_t *restrict starts, size_t count,
                   uint32_t *restrict out) {
    for (size_t i = 0; i < count; i++)
        for (size_t row = starts[i]; row < starts[i + 1]; row++) out[row] = values[i];
}

KERNEL_TABLE(aggregate_kernels) = {sum,     bounds,       add_offsets, add_codes,
                                   look_up, mark_changes, repeat};
