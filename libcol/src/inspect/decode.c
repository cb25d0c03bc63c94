/* Decoding chosen parts of a file through the same scan that queries use. */
#include "inspect/verify.h"
#include "scan/plan.h"

col_split split_of_groups(const col_reader *reader, uint32_t file, uint32_t stripe, size_t first,
                          size_t count) {
    const col_file *stored = reader->files[file].file;
    return (col_split){file, stripe, first, count,
                       .rows = file_group_start(stored, stripe, first + count) -
                               file_group_start(stored, stripe, first)};
}

col_status scan_open_splits(col_reader *reader, col_scan_request request, const col_split *splits,
                            size_t split_count, col_scan **out, col_error *err) {
    request.no_pushdown = true;
    request.threads = 1;
    *out = NULL;
    COL_TRY(scan_open(reader, &request, out, err));
    (*out)->plan.splits = splits;
    (*out)->plan.split_count = split_count;
    return COL_OK;
}

typedef struct { /* With one thread there is one lane: the sink itself. */
    col_sink sink;
    col_decode_listener listener;
} col_decode_sink;

static col_status decode_open(col_sink *sink, void **lane, col_error *err) {
    (void)err;
    *lane = &((col_decode_sink *)sink)->listener;
    return COL_OK;
}

static col_status decode_consume(void *lane, size_t split, const col_batch *batch, col_error *err) {
    const col_decode_listener *listener = lane;
    (void)split;
    return listener->batch ? listener->batch(listener->context, batch, err) : COL_OK;
}

static col_status decode_seal(void *lane, col_error *err) {
    const col_decode_listener *listener = lane;
    return listener->split_end ? listener->split_end(listener->context, err) : COL_OK;
}

col_status decode_splits(col_scan *scan, size_t first, size_t count, col_decode_listener listener,
                         col_error *err) {
    col_decode_sink sink = {{.open = decode_open, .consume = decode_consume, .seal = decode_seal},
                            listener};
    col_source *source;
    COL_TRY(scan_source(scan, first, count, &source, err));
    col_status status = pipeline_run(source, &sink.sink, 1, scan->cancel, err);
    source_destroy(source);
    return status;
}
