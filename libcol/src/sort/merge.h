/* Merging runs: rows in order and end to end, in memory or in a scratch file. */
#pragma once

#include "sort/row.h"

typedef struct {
    col_row rows; /* NULL for a run in a file. */
    int fd;
    uint64_t offset, end; /* Within those rows, or that file. */
} col_run;

typedef struct {   /* Neighbouring rows of a merge. Starts zeroed. */
    col_buf rows;  /* col_row */
    col_buf pages; /* col_blob *: what was read from files to hold those rows. */
} col_slice;
void slice_free(col_slice *slice);

typedef struct { /* Where a slice ends: at whichever comes first. */
    uint64_t rows, bytes;
    bool grouped; /* As in col_sort_request. */
} col_cut;

/* Borrows what the runs refer to. Of equal rows, that of the earlier run comes first. Files are
 * read `page_bytes` at a time. */
typedef struct col_merge col_merge;
COL_NODISCARD col_status merge_open(const col_run *runs, size_t count, size_t page_bytes,
                                    col_merge **out, col_error *err);
/* Replaces the slice by the next rows; there are none at the end. */
COL_NODISCARD col_status merge_take(col_merge *merge, col_cut cut, col_slice *slice,
                                    col_error *err);
void merge_close(col_merge *merge);
