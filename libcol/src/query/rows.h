/* A small result of flat values, put together cell by cell and then served as a source. */
#pragma once

#include "batch/pipeline.h"

typedef struct { /* Start with the first two fields set. A failure is reported by rows_source. */
    col_arena *arena;
    const col_type *schema;
    col_buf cells; /* col_datum, row after row. */
} col_rows;

void rows_add(col_rows *rows, col_datum datum);       /* Copies a string. */
void rows_add_text(col_rows *rows, const char *text); /* Null if NULL. */
void rows_add_count(col_rows *rows, int64_t count);   /* Null if negative. */

/* Frees the cells, even on failure. The source lives in the arena, and borrows the schema. With no
 * columns it has one row. */
COL_NODISCARD col_status rows_source(col_rows *rows, col_source **out, col_error *err);
