/* Limits that several folders enforce. docs/limits.md lists them all. */
#pragma once

#include <stdint.h>

enum {
    LIMIT_COLUMNS = 100000, /* Type nodes in a schema. */
    LIMIT_TYPE_DEPTH = 64,
    LIMIT_CELL_BYTES = 1 << 30, /* One string or binary value. */
    LIMIT_THREADS = 256,
};
#define DEFAULT_READ_MEMORY ((uint64_t)4 << 30)
