/* A mergeable count of distinct values: the set of their hashes while that is small, and so exact;
 * a HyperLogLog of 2^14 registers (0.8% standard error) after that. See spec/additions.md. */
#pragma once

#include "base/buffer.h"

typedef struct {   /* Starts zeroed. */
    col_buf table; /* Hashes under open addressing, or the registers. */
    uint32_t hash_count;
    bool dense;
} col_sketch;

/* The hashes are value_hash's. These two return false when out of memory. */
COL_NODISCARD bool sketch_add(col_sketch *sketch, const uint64_t *hashes, size_t count);
COL_NODISCARD bool sketch_merge(col_sketch *into, const col_sketch *other);
uint64_t sketch_estimate(const col_sketch *sketch);
void sketch_clear(col_sketch *sketch); /* Keeps the memory. */
void sketch_free(col_sketch *sketch);

/* The bytes depend only on the set of values added. */
void sketch_encode(const col_sketch *sketch, col_buf *out);
COL_NODISCARD col_status sketch_merge_encoded(col_sketch *into, col_str encoded, col_error *err);
