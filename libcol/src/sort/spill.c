#include "sort/spill.h"

#include <unistd.h>

#include "base/io.h"

enum {
    WRITE_BYTES = 128 << 10, /* Stays in the cache between gathering and writing. */
    SMALLEST_PAGE = 16 << 10,
    LARGEST_PAGE = 256 << 10,
};

size_t spill_page_bytes(const col_sort_request *request) {
    return COL_MAX(COL_MIN(request->memory_limit / 512, LARGEST_PAGE), SMALLEST_PAGE);
}

static col_status write_merge(col_spill *spill, const col_sort_request *request, col_merge *merge,
                              col_slice *slice, col_buf *bytes, col_error *err) {
    for (col_cut cut = {request->limit, .bytes = WRITE_BYTES};;) {
        COL_TRY(cancel_check(request->cancel, err));
        COL_TRY(merge_take(merge, cut, slice, err));
        size_t count = BUF_COUNT(&slice->rows, col_row);
        if (!count) return COL_OK;
        cut.rows -= count;
        bytes->size = 0;
        for (size_t i = 0; i < count; i++) row_append(bytes, BUF_ITEMS(&slice->rows, col_row)[i]);
        COL_TRY(buf_status(bytes, err));
        COL_TRY_WITHIN(io_write(spill->fd, bytes->data, bytes->size, err), err,
                       "the sort's scratch file");
        spill->size += bytes->size;
    }
}

col_status spill_runs(col_spill *spill, const col_sort_request *request, const col_run *runs,
                      size_t count, col_run *out, col_error *err) {
    if (!spill->is_open) COL_TRY(io_open_scratch(request->scratch_directory, &spill->fd, err));
    spill->is_open = true;
    uint64_t start = spill->size;
    col_merge *merge;
    col_slice slice = {0};
    col_buf bytes = {0};
    col_status status = merge_open(runs, count, spill_page_bytes(request), &merge, err);
    if (status == COL_OK) status = write_merge(spill, request, merge, &slice, &bytes, err);
    buf_free(&bytes);
    slice_free(&slice);
    merge_close(merge);
    *out = (col_run){NULL, spill->fd, start, spill->size};
    return status;
}

void spill_close(col_spill *spill) {
    if (spill->is_open) close(spill->fd);
}
