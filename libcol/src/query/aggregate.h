/* GROUP BY, DISTINCT and aggregates over a source, on all cores. */
#pragma once

#include "batch/pipeline.h"
#include "query/accumulator.h"
#include "query/key_table.h"

typedef struct {
    size_t key_count; /* The keys are the first columns of the input, and are flat. */
    const col_aggregate *aggregates; /* Resolved. They must outlive the result. */
    size_t aggregate_count;
    const col_type *schema; /* Of the result, the keys and then the aggregates; kept likewise. */
    uint64_t memory_limit;  /* Needing more is COL_ELIMIT. */
    unsigned threads;       /* Resolved. */
    const col_cancel *cancel;
    /* NULL, or what one thread is likely to find: the groups, and then each aggregate's distinct
     * values. Zeros where that is not known. */
    const col_expected_keys *expected;
} col_aggregation;

/* Drains the input, and gives a row for each group, in the order of the groups' first rows. With no
 * keys there is always one group. It takes the input, even on failure. */
COL_NODISCARD col_status aggregate_source(col_source *input, const col_aggregation *request,
                                          col_source **out, col_error *err);
uint64_t aggregate_partial_groups(const col_source *result); /* Of all threads, before merging. */
