/* Vectors to and from the Arrow C data interface. docs/types.md has the mapping of types. */
#pragma once

#include "batch/pipeline.h"

typedef struct { /* The public layout cannot grow, so the rest is beside it. */
    col_arrow_layout layout;
    bool decimal64, check_utf8; /* As in col_scan_options. */
} col_arrow_style;

/* The caller releases *out. */
COL_NODISCARD col_status arrow_export_schema(const col_type *schema, col_arrow_style style,
                                             struct ArrowSchema *out, col_error *err);

typedef struct {
    col_arrow_style style;
    unsigned threads; /* Resolved. With 1, batches are made in the thread that asks for them. */
    uint64_t limit;   /* Rows; UINT64_MAX for all. */
    const col_cancel *cancel;
} col_stream_options;

/* A stream of the source's rows, in order. It takes the source, even on failure. */
COL_NODISCARD col_status arrow_export_stream(col_source *source, const col_stream_options *options,
                                             struct ArrowArrayStream *out, col_error *err);

/* A source of the stream's rows, in splits of about `split_bytes` of plain values whatever the
 * size of its batches. It takes the stream, even on failure. */
COL_NODISCARD col_status arrow_import_stream(struct ArrowArrayStream *stream, uint64_t split_bytes,
                                             col_source **out, col_error *err);

/* ---- Shared by both directions ---- */

/* The key of the field metadata that names a type which Arrow lacks, such as "char(5)". */
#define ARROW_TYPE_KEY "libcol.type"
enum { ARROW_UNION_TAGS = 128 };

static inline int64_t ticks_per_second(col_time_unit unit) {
    static const int64_t ticks[] = {1000000000, 1000000, 1000, 1};
    return ticks[unit];
}
#define ARROW_UNIT_LETTERS "nums" /* As format strings spell each col_time_unit. */
