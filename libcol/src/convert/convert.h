/* The load pipeline: source -> where, select -> sort -> partition -> stripes -> commit. */
#pragma once

#include "batch/pipeline.h"

/* Writes the source's rows to a file or table as the options say, and commits them. It takes the
 * source, even on failure. Its splits may be of any size. options and summary are as the caller of
 * a public function gave them, so either may be NULL; on success every field of the summary is
 * set, with input_bytes, rows_rejected and lines_skipped left at 0 for the caller. */
COL_NODISCARD col_status convert_source(col_source *source, const char *path,
                                        const col_write_options *options,
                                        col_write_summary *summary, col_error *err);
