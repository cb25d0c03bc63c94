/* The public calls that turn readers and scans into Arrow. */
#include "base/threads.h"
#include "batch/arrow.h"
#include "scan/scan.h"

col_status col_reader_open_input(const col_input *input, const col_read_options *theirs,
                                 col_reader **out, col_error *err) {
    *out = NULL;
    col_read_options options;
    col_status status = options_copy(&options, sizeof options, theirs, err);
    if (status != COL_OK) {
        if (input->close) input->close(input->context);
        return status;
    }
    col_file *file;
    COL_TRY_WITHIN(file_open_input(input, options.memory_limit, &file, err), err, "%s",
                   input->name ? input->name : "input");
    return reader_from_file(file, out, err);
}

col_status col_reader_schema(const col_reader *reader, const col_arrow_layout *layout,
                             struct ArrowSchema *out, col_error *err) {
    col_arrow_style style = {0};
    if (layout) style.layout = *layout;
    return arrow_export_schema(reader->schema, style, out, err);
}

static col_status open_with_columns(col_reader *reader, const col_scan_options *options,
                                    col_arena *scratch, col_scan **out, col_error *err) {
    const col_type *schema = reader->schema, **columns;
    size_t count = options->columns ? options->column_count : schema->child_count;
    COL_TRY_ALLOC(columns = arena_alloc(scratch, count, sizeof(const col_type *)), err);
    for (size_t i = 0; i < count; i++) {
        if (options->columns)
            COL_TRY_WITHIN(type_find(schema, options->columns[i], &columns[i], err), err, "%s",
                           reader->path);
        else
            columns[i] = &schema->children[i];
    }
    col_scan_request request = {.columns = columns,
                                .column_count = count,
                                .filter = options->filter,
                                .no_pushdown = options->no_pushdown,
                                .batch_rows = options->batch_rows,
                                .threads = options->threads,
                                .cancel = options->cancel};
    return scan_open(reader, &request, out, err);
}

col_status col_scan_open(col_reader *reader, const col_scan_options *theirs, col_scan **out,
                         col_error *err) {
    *out = NULL;
    col_scan_options options;
    COL_TRY(options_copy(&options, sizeof options, theirs, err));
    options.threads = threads_resolve(options.threads);
    col_arena scratch = {0};
    col_status status = open_with_columns(reader, &options, &scratch, out, err);
    arena_free(&scratch);
    options.columns = NULL; /* These stay the caller's. */
    options.filter = NULL;
    if (status == COL_OK) (*out)->options = options;
    return status;
}

static col_arrow_style style_of(const col_scan *scan) {
    return (col_arrow_style){scan->options.layout, scan->options.decimal64 != 0,
                             scan->options.check_utf8 != 0};
}

col_status col_scan_schema(const col_scan *scan, struct ArrowSchema *out, col_error *err) {
    return arrow_export_schema(scan->schema, style_of(scan), out, err);
}

static col_status stream_splits(col_scan *scan, size_t first, size_t count, unsigned threads,
                                struct ArrowArrayStream *out, col_error *err) {
    col_source *source;
    out->release = NULL;
    COL_TRY(scan_source(scan, first, count, &source, err));
    uint64_t limit = scan->options.limit ? scan->options.limit : UINT64_MAX;
    col_stream_options options = {style_of(scan), threads, limit, scan->cancel};
    return arrow_export_stream(source, &options, out, err);
}

col_status col_scan_stream(col_scan *scan, struct ArrowArrayStream *out, col_error *err) {
    return stream_splits(scan, 0, scan->plan.split_count, scan->options.threads, out, err);
}

col_status col_scan_splits(col_scan *scan, size_t first, size_t count, struct ArrowArrayStream *out,
                           col_error *err) {
    return stream_splits(scan, first, count, 1, out, err);
}

col_status col_reader_scan(col_reader *reader, const col_scan_options *options,
                           struct ArrowArrayStream *out, col_error *err) {
    col_scan *scan;
    out->release = NULL;
    COL_TRY(col_scan_open(reader, options, &scan, err));
    col_status status = col_scan_stream(scan, out, err);
    col_scan_close(scan);
    return status;
}
