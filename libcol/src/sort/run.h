/* Runs: rows in order, in memory or in a scratch file, and the merge of several. */
#pragma once

#include "sort/row.h"

typedef struct { /* In memory if it has entries; otherwise rows end to end in a file. */
    const col_entry *entries;
    size_t count;
    int fd;
    uint64_t offset, end;
} col_run;

typedef struct { /* A scratch file, created when first written. Starts with only `directory` set. */
    const char *directory;
    bool is_open;
    int fd;
    uint64_t size;
    col_buf staging;
} col_spill;

/* Appends rows to the file, and to *run, which is zeroed or else the file's last run. */
COL_NODISCARD col_status spill_write(col_spill *spill, const col_entry *entries, size_t count,
                                     col_run *run, col_error *err);
void spill_close(col_spill *spill);

typedef struct { /* Neighbouring rows of a merge. Starts zeroed. */
    col_buf entries;
    col_buf pages; /* col_blob *: what was read from files to hold those rows. */
} col_slice;
void slice_free(col_slice *slice);

typedef struct { /* Where a slice ends: at whichever comes first. */
    uint64_t rows, bytes;
    bool grouped; /* As in col_sort_request. */
} col_cut;

/* Borrows what the runs refer to. Files are read `page_bytes` at a time. */
typedef struct col_merge col_merge;
COL_NODISCARD col_status merge_open(const col_run *runs, size_t count, size_t page_bytes,
                                    col_merge **out, col_error *err);
/* Replaces the slice by the next rows; there are none at the end. */
COL_NODISCARD col_status merge_take(col_merge *merge, col_cut cut, col_slice *slice,
                                    col_error *err);
void merge_close(col_merge *merge);
