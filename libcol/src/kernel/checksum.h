/* XXH3 over long inputs, where wider vectors make it about twice as fast. */
#pragma once

#include "kernel/cpu.h"

typedef struct col_checksum_kernels {
    uint64_t (*of)(const void *bytes, size_t size);
} col_checksum_kernels;

KERNEL_FAMILY(checksum_kernels)
