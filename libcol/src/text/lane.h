/* One thread's share of a pass over the text. */
#pragma once

#include "text/load.h"

typedef struct {
    col_evidence evidence; /* All that was known when the piece began, but only its own counts. */
    uint32_t cited;        /* Facts for which an earlier cell is known. */
    bool is_sparse;        /* Mostly null, lately. */
} col_lane_column;

typedef struct {
    col_text *text;
    col_piece *piece; /* The one being read; NULL when the split has ended. */
    col_text_input *input;
    col_window range, *window;
    uint64_t offset;

    /* Of the piece so far. `lines` lie before the block. */
    uint64_t lines, lines_skipped, rows, rows_rejected, lines_rejected;
    col_quote_tally tally;
    col_lane_column *columns;

    /* The block's good rows. Cell f of row r starts after marks[r * stride + f]. */
    col_block block;
    const uint32_t *marks;
    size_t stride, row_count;
    col_buf kept_marks;  /* Holds them when other records lie between. */
    col_buf bad_records; /* Of col_str. */
    uint64_t *misfits;   /* Rows with a value that does not fit; NULL if there are none. */
    size_t first_misfit_row, first_misfit_column;
    col_arena arena;
    col_vector *vectors;
} col_lane;

/* Each returns the status that the lane should fail with. */
col_status lane_fail_at(col_lane *lane, col_status status, const char *at, col_error *err);
col_status lane_guessed_wrong(col_lane *lane, col_error *err);
col_status lane_spelled_wrong(col_lane *lane, col_error *err);
/* Remembers a cell as the first to show some facts, unless an earlier one is known. */
COL_NODISCARD col_status lane_cite(col_lane *lane, size_t column, size_t row, uint32_t facts,
                                   col_str cell, col_error *err);

/* Finds the block's rows, and sets aside or refuses its other records. */
COL_NODISCARD col_status rows_find(col_lane *lane, col_error *err);
COL_NODISCARD col_status rows_drop_misfits(col_lane *lane, col_error *err);
COL_NODISCARD col_status rows_keep_rejects(col_lane *lane, col_error *err);

/* Converts a column of the rows, or with a NULL `out` only gathers evidence. A value that does not
 * fit a declared type is marked in lane->misfits. */
COL_NODISCARD col_status cells_convert(col_lane *lane, size_t column, col_vector *out,
                                       col_error *err);
