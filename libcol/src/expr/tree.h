/* Bound expressions, as the files of this folder see them.
 *
 * Binding makes every conversion an explicit cast, and leaves conditions in a normal form: NOT is
 * pushed down to the tests, and all the tests of one operand against constants are
 * one EXPR_WITHIN. */
#pragma once

#include "expr/expr.h"
#include "expr/like.h"
#include "expr/ranges.h"

typedef enum {
    EXPR_CONSTANT, /* datum */
    EXPR_COLUMN,   /* slots[0], source */
    EXPR_CASE,     /* when, then, ..., else */
    EXPR_COALESCE,

    /* Operations: null wherever an operand is. */
    EXPR_ADD, /* These four are in col_arithmetic's order. */
    EXPR_SUBTRACT,
    EXPR_MULTIPLY,
    EXPR_DIVIDE,
    EXPR_REMAINDER,
    EXPR_NEGATE,
    EXPR_CAST,
    EXPR_NUMBER_KEY, /* See number_key.h. Null for text that is no number. */
    EXPR_UNPAD,      /* Drops trailing spaces, for comparing with char(n). */
    EXPR_ABS,
    EXPR_ROUND,
    EXPR_YEAR, /* These three are in col_date_part's order. */
    EXPR_MONTH,
    EXPR_DAY,
    EXPR_HOUR,
    EXPR_LENGTH,
    EXPR_SUBSTR,
    EXPR_LOWER,
    EXPR_UPPER,

    /* Conditions. */
    EXPR_WITHIN,  /* ranges */
    EXPR_COMPARE, /* comparison, of two operands that are not constants */
    EXPR_LIKE,    /* negated; with a constant pattern, also pattern and the ranges of its prefix */
    EXPR_IS_NULL, /* negated */
    EXPR_AND,
    EXPR_OR,
} col_expr_kind;

enum { TRACKED_SLOTS = 5 };

struct col_expr {
    col_expr_kind kind;
    bool can_fail; /* Here or below, for some row. */
    bool prints;   /* Here or below, a cast makes text of a number or a time, which is slow. */
    bool negated;
    bool is_literal;    /* An integer that was written out, and not folded. */
    uint8_t slot_count; /* Slots read here or below; TRACKED_SLOTS + 1 stands for any more. */
    uint32_t slots[TRACKED_SLOTS];
    col_comparison comparison;
    const col_type *type;
    const col_expr **operands;
    size_t operand_count;
    const col_syntax *source; /* For printing. */
    const col_ranges *ranges;
    const col_pattern *pattern;
    col_datum datum;
};

static inline bool expr_is_condition(const col_expr *expr) {
    return expr->kind >= EXPR_WITHIN;
}

static inline bool expr_is_junction(const col_expr *expr) {
    return expr->kind == EXPR_AND || expr->kind == EXPR_OR;
}

/* The type of a bare NULL, known by its address. It converts to any other. */
extern const col_type null_type;

const char *function_name(col_expr_kind kind); /* NULL unless it is written as a call. */

static inline bool type_is_exact(const col_type *type) {
    return type_is_integer(type) || type->kind == KIND_DECIMAL;
}

static inline bool type_is_number(const col_type *type) {
    return type_is_exact(type) || type->form == FORM_F64;
}

static inline bool type_is_time(const col_type *type) {
    return type->kind == KIND_DATE || type_is_timestamp(type);
}

/* A value of any form that is held as an integer. */
static inline col_i128 value_integer(col_form form, const col_value *value) {
    return form == FORM_I128 ? value->i128 : form == FORM_I64 ? value->i64 : value->boolean;
}

static inline col_value integer_value(col_form form, col_i128 integer) {
    return form == FORM_I128 ? (col_value){.i128 = integer} : (col_value){.i64 = (int64_t)integer};
}
