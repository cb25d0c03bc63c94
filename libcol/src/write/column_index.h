/* All that is learned about a column's values as a stripe is written: statistics for each row group
 * and the stripe, bloom filters, and the sketch. */
#pragma once

#include "index/bloom.h"
#include "index/tally.h"

typedef struct {  /* Integers that lie close together are ticked off, and each hashed only once. */
    col_buf seen; /* Indexed by the value's low bits. */
    int64_t min, max;
    bool in_use;
} col_tick_list;

typedef struct {
    col_tally group, stripe;
    col_buf group_stats; /* A col_str of encoded statistics for each finished group. */
    col_sketch sketch;
    col_tick_list ticks;

    double fpp, page_load; /* 0 without bloom filters. */
    col_buf group_hashes;  /* ORC's hashes of this group's values. */
    col_buf stripe_hashes; /* value_hash of the stripe's values. */
    col_buf blooms;        /* A col_bloom for each finished group. */
    col_buf scratch;
    uint64_t filter_offset; /* Set by column_index_put_filter, within its `out`. */
    uint32_t filter_pages;
} col_column_index;

void column_index_init(col_column_index *index, const col_type *type, double fpp, col_cpu cpu);
void column_index_reset(col_column_index *index);
void column_index_free(col_column_index *index);

/* Those that return bool return false when out of memory. */
COL_NODISCARD bool column_index_add(col_column_index *index, const void *values, size_t count);
/* With a dictionary the work is done per entry instead: once for each that a row group uses, and
 * once for each value_hash in the stripe. The caller counts the values with tally_count. */
COL_NODISCARD bool column_index_add_entries(col_column_index *index, const col_str *entries,
                                            size_t count);
COL_NODISCARD bool column_index_add_hashes(col_column_index *index, const uint64_t *hashes,
                                           size_t count);

/* What it keeps for the group goes into the arena. */
COL_NODISCARD col_status column_index_end_group(col_column_index *index, col_arena *arena,
                                                col_error *err);
COL_NODISCARD bool column_index_end_stripe(col_column_index *index);
COL_NODISCARD bool column_index_put_filter(col_column_index *index, col_buf *out);
