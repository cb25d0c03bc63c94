/* One thread's share of a sort. It gathers as many rows as the cache holds, sorts them there, and
 * copies them out as a run. When its memory is full, it merges those runs into one on disk. So
 * nothing but the cache is ever visited at random. */
#pragma once

#include "sort/spill.h"

typedef struct { /* Start with the first three fields set. */
    const col_type *schema;
    const col_sort_request *request;
    uint64_t budget; /* Bytes. */

    col_buf staged;         /* The rows not yet in a run, */
    col_buf entries, spare; /* and their col_entry. */
    col_arena scratch;

    col_buf runs;   /* col_run: those on disk, and then those in memory. */
    size_t spilled; /* How many are on disk. */
    col_spill spill;
    col_buf blocks; /* col_buf: one for each run in memory. Reused, to spare page faults. */
    uint64_t held_rows, held_bytes; /* In those runs. */
    uint64_t value_bytes;           /* Of all the rows, without their keys. */

    /* With a limit, once that many rows are in hand: the first key of the last of them. */
    bool has_bar;
    col_datum bar;
    col_arena bar_arena;
} col_sorter;

/* Splits must come in ascending order. */
COL_NODISCARD col_status sorter_add(col_sorter *sorter, size_t split, const col_batch *batch,
                                    col_error *err);
/* Leaves all the rows in runs, and those few enough to merge at once. */
COL_NODISCARD col_status sorter_finish(col_sorter *sorter, col_error *err);
void sorter_free(col_sorter *sorter);

/* Lists the rows that, by their first key, may yet come within the limit. There is a bar. */
size_t rows_under_bar(const col_sorter *sorter, const col_vector *keys, uint32_t *rows);
