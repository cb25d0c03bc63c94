/* The scratch file that takes the runs for which there is no memory. */
#pragma once

#include "sort/merge.h"

typedef struct { /* Starts zeroed, and is created when first written. */
    bool is_open;
    int fd;
    uint64_t size;
} col_spill;

/* Merges some runs into one at the end of the file, leaving out rows past the request's limit.
 * `out` may be one of the runs. */
COL_NODISCARD col_status spill_runs(col_spill *spill, const col_sort_request *request,
                                    const col_run *runs, size_t count, col_run *out,
                                    col_error *err);
void spill_close(col_spill *spill);

size_t spill_page_bytes(const col_sort_request *request); /* To read of a run at a time. */
