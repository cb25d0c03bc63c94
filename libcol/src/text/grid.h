/* Aligned tables that fit a terminal.
 *
 *   name   rows
 *   -----  -----
 *   北京   1,200
 *
 * Too wide a table first has its longest left-aligned cells cut with "…". If that is not enough it
 * is printed in several panels, a few columns each. Right-aligned cells are never cut. */
#pragma once

#include "base/buffer.h"

typedef enum { ALIGN_LEFT, ALIGN_RIGHT } col_align;

typedef struct {        /* Starts zeroed, but for the first three fields. */
    size_t width;       /* Terminal columns; 0 for any number. */
    size_t indent;      /* Spaces before each line. */
    size_t key_columns; /* Leading columns that every panel repeats. */
    col_buf columns, cells, text, scratch;
    bool started;
} col_grid;

/* Declare every column, then add the cells row by row. Titles and cells are copied and escaped. */
void grid_column(col_grid *grid, const char *title, col_align align);
void grid_cell(col_grid *grid, col_str text);
void grid_cellf(col_grid *grid, const char *format, ...) COL_PRINTF(2);

/* Appends the rows added since the last call, and forgets them, so a long table can be printed a
 * page at a time. The titles are repeated when a column has to grow. If the grid ran out of memory,
 * `out` is marked as failed. */
void grid_print(col_grid *grid, col_buf *out);
void grid_free(col_grid *grid);
