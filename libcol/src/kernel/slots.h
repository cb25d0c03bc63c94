/* Putting decoded values into the slots of a vector. */
#pragma once

#include "kernel/cpu.h"

typedef struct {
    size_t (*count_ones)(const uint64_t *bitmap, size_t bits); /* Baseline x86 has no POPCNT. */
    /* Moves the first values out to the rows whose bit is set, and fills the others with `null`.
     * `width` is 1, 4, 8 or 16. */
    void (*spread)(void *slots, size_t width, const void *null, size_t value_count,
                   const uint64_t *validity, size_t rows);
    /* Cuts bytes into strings. The lengths may be the second half of `out`. */
    void (*cut_strings)(const char *bytes, const int64_t *lengths, size_t count, col_str *out);
} col_slot_kernels;

KERNEL_FAMILY(slot_kernels)
