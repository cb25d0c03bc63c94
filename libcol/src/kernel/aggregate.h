/* Loops for grouping and aggregating. */
#pragma once

#include "kernel/cpu.h"

typedef struct {
    col_i128 (*sum)(const int64_t *values, size_t count); /* count < 2^31 */
    /* Widens *min and *max to hold the values. */
    void (*bounds)(const int64_t *values, size_t count, int64_t *min, int64_t *max);
    /* Adds (value - base) << shift to each cell. Returns the differences, ORed together. */
    uint64_t (*add_offsets)(const int64_t *values, size_t count, uint64_t base, unsigned shift,
                            uint32_t *cells);
    void (*add_codes)(const uint32_t *codes, size_t count, unsigned shift, uint32_t *cells);
    /* Sets out[i] to table[cells[i]]. Returns them all, ORed together. */
    uint32_t (*look_up)(const uint32_t *table, const uint32_t *cells, size_t count, uint32_t *out);
    /* Sets changes[i] to 1 where slot i, of 1, 4, 8 or 16 bytes, is not as the one before it. */
    void (*mark_changes)(const void *slots, size_t width, size_t count, uint8_t *changes);
    /* Fills out with values[i] from starts[i] up to starts[i + 1]. */
    void (*repeat)(const uint32_t *values, const uint32_t *starts, size_t count, uint32_t *out);
} col_aggregate_kernels;

KERNEL_FAMILY(aggregate_kernels)
