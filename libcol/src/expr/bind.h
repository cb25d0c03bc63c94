/* Binding, as the files of this folder see it. Each `bind_` function takes operands that are bound
 * already, checks their types, and gives the simplest node that means the same. */
#pragma once

#include "expr/cast.h"
#include "expr/tree.h"

typedef struct {
    col_arena *arena;
    col_error *err;
    const col_type *schema;
    col_scope *scope; /* NULL when binding to computed columns. */
    const col_computed *computed;
    size_t computed_count;
    const col_select_item *aliases; /* Stand in for names that the schema lacks. */
    size_t alias_count;
    col_type *plain_types; /* By kind. */
} col_binder;

/* Set the other fields first. */
COL_NODISCARD col_status binder_start(col_binder *b);
COL_NODISCARD col_status bind_syntax(col_binder *b, const col_syntax *syntax, const col_expr **out);
/* As filter_bind. With `complete`, as filter_bind_partly. */
COL_NODISCARD col_status bind_filter(col_binder *b, const col_syntax *root,
                                     const col_condition **conditions, size_t *count,
                                     bool *complete);

/* A node like `model` over the operands, or the constant that it comes to. */
COL_NODISCARD col_status bind_node(col_binder *b, col_expr model, const col_expr *const *operands,
                                   size_t count, const col_expr **out);
COL_NODISCARD col_status bind_constant(col_binder *b, const col_type *type, col_datum datum,
                                       const col_expr **out);
COL_NODISCARD col_status bind_literal(col_binder *b, const col_scalar *literal,
                                      const col_expr **out);
COL_NODISCARD col_status bind_decimal_type(col_binder *b, unsigned precision, unsigned scale,
                                           const col_type **out);

/* These two replace *expr. Coercion is a cast that the user did not write: quoted text that is no
 * value of the type is then an error at once. */
COL_NODISCARD col_status bind_cast(col_binder *b, const col_type *to, const col_expr **expr);
COL_NODISCARD col_status bind_coerce(col_binder *b, const col_type *to, const col_expr **expr);
/* The type that holds values of both, or NULL if there is none. */
COL_NODISCARD col_status bind_common_type(col_binder *b, const col_type *first,
                                          const col_type *second, const col_type **out);

/* These may replace the operands in the array. */
COL_NODISCARD col_status bind_arithmetic(col_binder *b, col_expr_kind kind,
                                         const col_expr **operands, const col_expr **out);
COL_NODISCARD col_status bind_function(col_binder *b, col_expr_kind kind, const col_expr **operands,
                                       size_t count, const col_expr **out);
COL_NODISCARD col_status bind_function_name(col_binder *b, const col_syntax *call,
                                            col_expr_kind *out);
COL_NODISCARD col_status bind_choice(col_binder *b, col_expr_kind kind, const col_expr **operands,
                                     size_t count, const col_expr **out);

COL_NODISCARD col_status bind_compare(col_binder *b, const col_expr *left,
                                      col_comparison comparison, const col_expr *right,
                                      const col_expr **out);
COL_NODISCARD col_status bind_within(col_binder *b, const col_expr *operand, col_ranges set,
                                     const col_expr **out);
COL_NODISCARD col_status bind_like(col_binder *b, const col_expr **operands, const col_expr **out);
/* Checks that *expr is boolean, and makes it a condition or a constant. */
COL_NODISCARD col_status bind_as_condition(col_binder *b, const char *clause,
                                           const col_expr **expr);
/* Their operands are conditions or constants. */
COL_NODISCARD col_status bind_not(col_binder *b, const col_expr *operand, const col_expr **out);
COL_NODISCARD col_status bind_junction(col_binder *b, col_expr_kind kind,
                                       const col_expr *const *operands, size_t count,
                                       const col_expr **out);

/* Moves a set of an operation's results back to the values of its operand that give them, where
 * that can be done exactly: for year(), and for casts that keep the order. */
COL_NODISCARD col_status ranges_pull_back(col_arena *arena, const col_expr **operation,
                                          col_ranges *set, col_error *err);
col_edge_place edge_rescale(const col_type *from, const col_type *to,
                            col_edge *edge); /* Exact numbers. */

static inline const col_type *plain_type(const col_binder *b, col_kind kind) {
    return &b->plain_types[kind];
}

static inline bool expr_is_null(const col_expr *expr) {
    return expr->kind == EXPR_CONSTANT && expr->datum.is_null;
}
