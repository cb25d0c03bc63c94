/* What a scan needs of the expression engine: a filter bound to columns, taken apart at its ANDs,
 * tested on indexes and evaluated on batches. */
#pragma once

#include "batch/vector.h"
#include "index/stats.h"

typedef struct col_expr col_expr; /* Bound to a scope. Immutable, so threads may share it. */

/* The columns that some expressions read. A column's place in the list is its slot, which is also
 * its place in the batches that they are evaluated on. Start with only `schema` set. */
typedef struct {
    const col_type *schema;
    const col_type **columns; /* Nodes of the schema: columns, or fields within structs. */
    size_t count;
} col_scope;

/* Finds the column's slot, adding it if it is new. */
COL_NODISCARD col_status scope_slot(col_arena *arena, col_scope *scope, const col_type *column,
                                    uint32_t *slot, col_error *err);

typedef struct { /* One operand of the filter's top-level AND. */
    const col_expr *expr;
    const uint32_t *slots; /* Those it reads, each once. */
    size_t slot_count;
    bool can_fail;
} col_condition;

/* A row matches if every condition is true. The result lives in the arena and does not borrow from
 * the filter. Those that can raise an error come last. Evaluate one of these only on the rows that
 * passed all before it, so that "b <> 0 AND a / b > 1" works. */
COL_NODISCARD col_status filter_bind(col_arena *arena, const col_filter *filter, col_scope *scope,
                                     const col_condition **conditions, size_t *count,
                                     col_error *err);

/* As filter_bind, but leaves out each condition that does not bind (an unknown column, a wrong
 * type), and says whether all did. Fails only for memory. */
COL_NODISCARD col_status filter_bind_partly(col_arena *arena, const col_filter *filter,
                                            col_scope *scope, const col_condition **conditions,
                                            size_t *count, bool *complete, col_error *err);

typedef enum { MATCH_SOME, MATCH_NONE, MATCH_ALL } col_verdict; /* SOME: cannot tell. */

typedef struct {            /* What the indexes say about some rows. */
    const col_stats *stats; /* By slot. */
    /* NULL, or asks bloom filters: false proves that no row of the slot equals any of the values,
     * which are in the column's own type. Asked only about values that the bounds allow. */
    bool (*may_contain)(void *context, uint32_t slot, const col_value *values, size_t count);
    void *context;
} col_evidence;

/* Whether the expression is true for none or all of the rows. Never wrong and never fails: in any
 * doubt it says MATCH_SOME. The caller may reset the scratch arena afterwards. */
col_verdict expr_verdict(const col_expr *expr, const col_evidence *evidence, col_arena *scratch);

/* The share of rows, from 0 to 1, expected to satisfy the expression. Both arrays are by slot, and
 * a distinct count of 0 is unknown. */
double expr_selectivity(const col_expr *expr, const col_stats *stats, const uint64_t *distinct,
                        uint64_t rows);

/* One thread's state for evaluating expressions on the batches of one source: its kernels, and
 * results per dictionary entry that it keeps between batches. */
typedef struct col_evaluator col_evaluator;
col_evaluator *evaluator_new(void); /* NULL when out of memory. */
void evaluator_free(col_evaluator *evaluator);

/* Lists the rows for which the expression is true, ascending. `rows` has room for batch->rows + 16.
 * Only the batch's slots that the expression reads need be filled in. */
COL_NODISCARD col_status expr_select(col_evaluator *evaluator, col_arena *arena,
                                     const col_expr *expr, const col_batch *batch, uint32_t *rows,
                                     size_t *count, col_error *err);
