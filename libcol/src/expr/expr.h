/* Expressions that yield values: binding them to columns, evaluating them on batches, and applying
 * them to a source. filter.h has what is particular to conditions. */
#pragma once

#include "batch/pipeline.h"
#include "expr/filter.h"
#include "expr/syntax.h"

/* Resolves names and types, folds constants, and adds the columns read to the scope. An aggregate
 * is an error. The result lives in the arena, and borrows the schema but not the syntax. */
COL_NODISCARD col_status expr_bind(col_arena *arena, const col_syntax *syntax, col_scope *scope,
                                   const col_expr **out, col_error *err);

typedef struct { /* A column that an earlier step computed: a group key or an aggregate. */
    const col_syntax *syntax;
    const col_type *type; /* Borrowed. */
} col_computed;

/* Binds to batches whose slot i holds computed[i]: any part of the syntax equal to one of them
 * reads that slot. Any other column of the schema is an error that asks for it in GROUP BY. */
COL_NODISCARD col_status expr_bind_computed(col_arena *arena, const col_syntax *syntax,
                                            const col_type *schema, const col_computed *computed,
                                            size_t count, const col_expr **out, col_error *err);

/* For a bare column, the schema's node. A bare NULL is a string. */
const col_type *expr_type(const col_expr *expr);
/* Fails unless the expression can serve expr_select. `clause` is for the message: "HAVING". */
COL_NODISCARD col_status expr_check_condition(const col_expr *expr, const char *clause,
                                              col_error *err);
bool expr_can_fail(const col_expr *expr);                      /* For some row. */
bool expr_is_slot(const col_expr *expr, uint32_t *slot);       /* A bare column. */
bool expr_is_constant(const col_expr *expr, col_datum *datum); /* Of expr_type. */
/* Appends the expression as it will run, for plans: folded, and with ranges merged. A very long
 * list of values is cut short. */
void expr_print(const col_expr *expr, col_buf *out);

/* A value per row of the batch. The result lives in the arena, and may borrow from the batch, the
 * expression, and (until it meets another batch) the evaluator. Strings may come back as dictionary
 * codes. An overflow, a division by zero or a failed cast is COL_EDATA. */
COL_NODISCARD col_status expr_evaluate(col_evaluator *evaluator, col_arena *arena,
                                       const col_expr *expr, const col_batch *batch,
                                       col_vector *out, col_error *err);

/* The rows of `input` that satisfy `where`, as the select list computes them, in the same splits.
 * `where` may be NULL, and so may `items`, for all the columns. Names refer to the input's columns;
 * in `where`, one that the input lacks may be an alias of the list. The result borrows neither
 * tree. It owns `input`, which is destroyed at once on failure. */
COL_NODISCARD col_status expr_source(col_source *input, const col_syntax *where,
                                     const col_select_item *items, size_t item_count,
                                     col_source **out, col_error *err);

/* As expr_source, for expressions whose slot i is the input's column i. `where` may be NULL, and so
 * may `columns`, to pass on the input's. It borrows them and `schema`, which describes
 * the result. */
COL_NODISCARD col_status expr_bound_source(col_source *input, const col_expr *where,
                                           const col_expr *const *columns, const col_type *schema,
                                           col_source **out, col_error *err);

/* ---- Why a condition does or does not prune ---- */

/* From the best case to the worst. */
typedef enum {
    SHAPE_POINTS, /* Equality with listed values: min/max and bloom filters serve it. */
    SHAPE_NULLS,  /* IS [NOT] NULL: null counts serve it. */
    SHAPE_RANGES, /* Min/max serve it, if the groups' ranges do not overlap. */
    /* The rest prune only groups that hold one value. */
    SHAPE_TEXT_AS_NUMBER,  /* Text compared with a number. */
    SHAPE_PATTERN,         /* LIKE with no fixed prefix. */
    SHAPE_FUNCTION,        /* A function, a cast or arithmetic hides the column. */
    SHAPE_SEVERAL_COLUMNS, /* Columns compared or computed with each other. */
    SHAPE_CONSTANT,        /* Reads no column. */
} col_shape;

typedef struct {
    col_shape shape;
    uint32_t slot;      /* The column concerned; the first, if there are several. */
    const char *reason; /* From SHAPE_TEXT_AS_NUMBER on: "lower() hides the column url". */
} col_diagnosis;

/* One diagnosis for each test that the condition joins with AND, OR and NOT; at least one. */
COL_NODISCARD col_status expr_diagnose(col_arena *arena, const col_expr *condition,
                                       const col_diagnosis **out, size_t *count, col_error *err);
