/* The groups that each thread found, and how they become one set.
 *
 * Nothing is copied or sorted. A thread's groups are numbered as they appeared, so each split adds
 * a run of them. Of equal groups, the one in the earliest run takes in the others. Reading the runs
 * in order then gives each group once, in the order of its first row, on any number of threads. */
#pragma once

#include "query/accumulator.h"
#include "query/grouper.h"

typedef struct { /* One thread's groups. Starts zeroed. */
    col_grouper grouper;
    col_buf runs;
    col_accumulator *accumulators;
    size_t accumulator_count;
    uint8_t *absorbed; /* By group: an earlier one took it in. NULL if none was. */
} col_partial;

typedef struct {
    size_t split;
    uint32_t partial; /* Set by partials_merge. */
    uint32_t first, end;
} col_group_run;

/* Sets groups[row], and gives new groups their states. Splits must come in order. */
COL_NODISCARD col_status partial_find(col_partial *partial, col_arena *scratch, size_t split,
                                      const col_batch *keys, uint32_t *groups, col_error *err);
static inline uint32_t partial_count(const col_partial *partial) {
    return partial->grouper.table.keys.count;
}
uint64_t partial_bytes(const col_partial *partial);
void partial_free(col_partial *partial);

/* Merges equal groups, on all threads. Appends every run to `runs`, in order. */
COL_NODISCARD col_status partials_merge(col_partial *const *partials, size_t count,
                                        unsigned threads, const col_cancel *cancel, col_buf *runs,
                                        col_error *err);

/* Lists the groups of first <= group < end that were not absorbed, and returns their count. */
size_t partial_survivors(const col_partial *partial, uint32_t first, uint32_t end,
                         uint32_t *groups);
