/* One thread's share of a sort: it gathers rows, and makes a run of them when its memory
 * is full. */
#pragma once

#include "sort/run.h"

typedef struct { /* Start with the first three fields set, and the spill's directory. */
    const col_type *schema;
    const col_sort_request *request;
    uint64_t budget; /* Bytes. */

    col_spill spill;
    col_buf runs;    /* col_run */
    col_buf entries; /* col_entry: the rows not yet in a run. */
    col_buf spare;
    col_buf blocks; /* col_buf: those rows' bytes. Kept for the next run, to spare page faults. */
    size_t block;   /* The one being filled. */
    uint64_t held, value_bytes; /* In memory now; and of all the rows, without their keys. */
    col_arena scratch;

    /* With a limit, once that many rows are in hand: the first key of the last of them. */
    bool has_bar;
    col_datum bar;
    col_arena bar_arena;
} col_sorter;

/* Splits must come in ascending order. */
COL_NODISCARD col_status sorter_add(col_sorter *sorter, size_t split, const col_batch *batch,
                                    col_error *err);
/* Makes a last run, in memory, of what is left. */
COL_NODISCARD col_status sorter_finish(col_sorter *sorter, col_error *err);
void sorter_free(col_sorter *sorter);

/* Lists the rows whose first key comes before the bar, or also equals it. */
size_t rows_under_bar(const col_vector *vector, const col_sort_key *key, const col_datum *bar,
                      bool or_equal, uint32_t *rows);
