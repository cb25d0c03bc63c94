/* Changes to a WHERE clause that EXPLAIN suggests. Each points *tree at a changed copy. */
#pragma once

#include "expr/syntax.h"

/* Replaces every part that equals `old`. */
COL_NODISCARD col_status substitute_syntax(col_arena *arena, const col_type *schema,
                                           const col_syntax *old, const col_syntax *with,
                                           const col_syntax **tree, col_error *err);

typedef struct {
    col_arena *arena;
    const col_type *schema, *column;
    size_t width; /* Of every value of the column; 0 if they differ. */

    bool quoted, has_range; /* Some test was changed; one of them is not for equality. */
    bool changes_order;     /* Such a test may now keep other rows, since lengths differ. */
} col_quoting;

/* Turns the whole numbers that a text column is compared with into strings of its width. The
 * result matches no row that the original does not. */
COL_NODISCARD col_status quote_numbers(col_quoting *quoting, const col_syntax **tree,
                                       col_error *err);
