/* Rows as lines of text. docs/export.md has the rules.
 *
 * For COL_FORMAT_TABLE a line holds escaped cells, each ended by a tab, to be aligned later. */
#pragma once

#include "batch/vector.h"

typedef struct col_json_key col_json_key;

typedef struct { /* Immutable once made, so threads may share it. */
    col_format format;
    const col_type *schema;
    const col_json_key *keys;
} col_row_format;

typedef struct { /* One thread's. Starts zeroed. */
    col_buf text, bounds;
    size_t slice_rows; /* After long cells cut a slice short: how many to try next. Or 0. */
} col_row_scratch;

COL_NODISCARD col_status row_format_init(col_row_format *rows, col_arena *arena,
                                         const col_type *schema, col_format format, col_error *err);
void row_format_header(const col_row_format *rows, col_buf *out); /* Of TSV and CSV. */
/* Appends the rows from `first`, until `end` or until the buffer holds `enough` bytes. Returns how
 * many: at least one. */
size_t row_format_print(const col_row_format *rows, const col_batch *batch, size_t first,
                        size_t end, size_t enough, col_row_scratch *scratch, col_buf *out);
void row_scratch_free(col_row_scratch *scratch);
/* The bytes in the first `count` rows of such text. */
size_t row_format_prefix(const col_row_format *rows, col_str text, uint64_t count);
