/* Limits that several folders enforce. docs/limits.md lists them all. */
#pragma once

#include <stdint.h>

enum {
    LIMIT_COLUMNS = 100000, /* Type nodes in a schema. */
    LIMIT_TYPE_DEPTH = 64,
    LIMIT_UNION_TYPES = 128,        /* As in Arrow. */
    LIMIT_CELL_BYTES = 1 << 30,     /* One string or binary value. */
    LIMIT_METADATA_BYTES = 1 << 30, /* A footer or an index, decompressed. */
    LIMIT_THREADS = 256,
};
#define LIMIT_STRIPE_ROWS ((uint64_t)UINT32_MAX)
#define DEFAULT_READ_MEMORY ((uint64_t)4 << 30)
