/* Saying which indexes can serve a condition, and why not. This mirrors what verdict.c can use. */
#include "expr/tree.h"

static const col_expr *first_column(const col_expr *expr) {
    if (expr->kind == EXPR_COLUMN) return expr;
    size_t i = 0;
    while (!expr->operands[i]->slot_count) i++;
    return first_column(expr->operands[i]);
}

static col_shape shape_of(const col_expr *test) {
    if (test->slot_count != 1) return test->slot_count ? SHAPE_SEVERAL_COLUMNS : SHAPE_CONSTANT;
    if (!test->ranges && test->kind != EXPR_IS_NULL) return SHAPE_FUNCTION;
    const col_expr *operand = test->operands[0];
    if (operand->kind == EXPR_NUMBER_KEY && operand->operands[0]->kind == EXPR_COLUMN)
        return SHAPE_TEXT_AS_NUMBER;
    if (operand->kind != EXPR_COLUMN) return SHAPE_FUNCTION;
    if (test->kind == EXPR_IS_NULL) return SHAPE_NULLS;
    if (test->kind == EXPR_LIKE && (test->negated || !test->pattern->prefix.len))
        return SHAPE_PATTERN;
    return test->ranges->points && !test->ranges->starts_inside ? SHAPE_POINTS : SHAPE_RANGES;
}

/* Names the outermost thing that stands between a test and its column. */
static void print_obstacle(const col_expr *test, col_buf *out) {
    const col_expr *expr = test->ranges || test->kind == EXPR_IS_NULL ? test->operands[0] : test;
    while (expr->kind == EXPR_NUMBER_KEY || expr->kind == EXPR_UNPAD) expr = expr->operands[0];
    if (function_name(expr->kind))
        buf_printf(out, "%s()", function_name(expr->kind));
    else if (expr->kind == EXPR_CAST)
        buf_printf(out, "the cast to %s", kind_table[expr->type->kind].name);
    else if (expr->kind == EXPR_CASE)
        buf_puts(out, "CASE");
    else
        buf_puts(out, expr->kind >= EXPR_ADD && expr->kind <= EXPR_NEGATE ? "arithmetic"
                                                                          : "the expression");
}

static void print_reason(const col_expr *test, col_shape shape, col_buf *out) {
    if (shape == SHAPE_CONSTANT || shape == SHAPE_SEVERAL_COLUMNS) {
        buf_puts(out, shape == SHAPE_CONSTANT
                          ? "it reads no column"
                          : "it combines several columns, and an index knows only one");
        return;
    }
    if (shape == SHAPE_FUNCTION) {
        print_obstacle(test, out);
        buf_puts(out, " hides the column ");
    } else if (shape == SHAPE_PATTERN) {
        buf_puts(out, test->negated ? "NOT LIKE leaves no range of values to look for in "
                                    : "the pattern has no fixed prefix to look for in ");
    } else {
        buf_puts(out, "a number is compared with the text column ");
    }
    expr_print(first_column(test), out);
}

static size_t count_tests(const col_expr *expr) {
    size_t count = !expr_is_junction(expr);
    for (size_t i = 0; expr_is_junction(expr) && i < expr->operand_count; i++)
        count += count_tests(expr->operands[i]);
    return count;
}

static col_status diagnose_tests(col_arena *arena, const col_expr *expr, col_diagnosis **next,
                                 col_error *err) {
    if (expr_is_junction(expr)) {
        for (size_t i = 0; i < expr->operand_count; i++)
            COL_TRY(diagnose_tests(arena, expr->operands[i], next, err));
        return COL_OK;
    }
    col_diagnosis *diagnosis = (*next)++;
    *diagnosis = (col_diagnosis){.shape = shape_of(expr), .slot = expr->slots[0]};
    if (diagnosis->shape < SHAPE_TEXT_AS_NUMBER) return COL_OK;
    col_buf text = {0};
    print_reason(expr, diagnosis->shape, &text);
    COL_TRY_ALLOC(diagnosis->reason = arena_take(arena, &text), err);
    return COL_OK;
}

col_status expr_diagnose(col_arena *arena, const col_expr *condition, const col_diagnosis **out,
                         size_t *count, col_error *err) {
    col_diagnosis *next;
    *count = count_tests(condition);
    ARENA_ARRAY(next, arena, *count, err);
    *out = next;
    return diagnose_tests(arena, condition, &next, err);
}
