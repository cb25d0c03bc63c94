/* One column of a block, on its way to a vector. */
#pragma once

#include "text/lane.h"

typedef struct {
    col_lane *lane;
    size_t index;
    const col_text_column *column;
    col_evidence *evidence;
    col_cells cells;
    size_t first_row; /* Of the cells, among the lane's rows. */
    bool wants_values, may_end_in_return;
} col_cells_job;

static inline bool is_null_cell(const col_value_rules *rules, col_cell cell) {
    return !cell.quoted && ((cell.text.len == 2 && memcmp(cell.text.ptr, "\\N", 2) == 0) ||
                            (rules->null_count && rules_spell_null(rules, cell.text)));
}

COL_INLINE col_cell cell_at(const col_cells_job *j, size_t row) {
    return block_cell(&j->lane->block, j->cells.marks + row * j->cells.stride);
}

/* Fails instead if the column's type is a guess. */
COL_NODISCARD col_status cells_mark_misfit(const col_cells_job *j, size_t row, col_error *err);
COL_NODISCARD col_status cells_to_strings(const col_cells_job *j, col_vector *out, col_error *err);
