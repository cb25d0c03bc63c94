/* Batches to TSV, CSV, JSON Lines or an aligned table. */
#pragma once

#include "batch/pipeline.h"

typedef struct {
    col_format format;
    uint64_t width;   /* Terminal columns that a table should fit; 0 for any number. */
    uint64_t limit;   /* Rows; UINT64_MAX for all. */
    unsigned threads; /* Resolved. */
    const col_cancel *cancel;
} col_export_options;

/* Drains the source, formatting on all threads and writing in order. */
COL_NODISCARD col_status export_text(col_source *source, const col_export_options *options,
                                     const col_output *output, col_error *err);
