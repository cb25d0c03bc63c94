/* Evaluation, as the files of this folder see it.
 *
 * Every node works on whole vectors, under a mask of the rows that are active: those that a CASE
 * has sent this way, or that an AND has not yet ruled out. A kernel may compute the other rows too,
 * but only an active row can raise an error, and only its result means anything. */
#pragma once

#include "expr/tree.h"

typedef struct {
    col_evaluator *evaluator; /* May be NULL: nothing is then kept or reused. */
    const col_compute_kernels *kernels;
    col_arena *arena;
    const col_vector *columns; /* By slot; or, */
    bool one_column;           /* with this set, the one vector that every slot means. */
    size_t rows;               /* At least 1. */
    unsigned level;            /* How many of the evaluator's scratch arenas are in use. */
    col_error *err;
} col_frame;

typedef struct { /* A result. A constant is a vector of one slot that repeats. */
    col_vector vector;
    bool repeats;
} col_operand;

typedef struct { /* The active rows for which a condition is true, and false. The rest are null. */
    uint64_t *yes, *no;
} col_truth;

/* Masks have no bit set after the last row. These return NULL when out of memory. */
uint64_t *mask_new(const col_frame *frame); /* With no rows. */
uint64_t *mask_all(const col_frame *frame);
uint64_t *mask_copy(const col_frame *frame, const uint64_t *mask);
bool mask_is_empty(const col_frame *frame, const uint64_t *mask);
void mask_drop_nulls(const col_frame *frame, uint64_t *mask, const col_operand *operand);
COL_NODISCARD col_status truth_new(const col_frame *frame, col_truth *out);

#define EACH_ROW(row, mask, count)                                                                 \
    for (size_t row = 0; row < (count); row++) /* NOLINT(bugprone-macro-parentheses): a name */    \
        if (bitmap_get(mask, row))

COL_NODISCARD col_status evaluate_value(const col_frame *frame, const col_expr *expr,
                                        const uint64_t *active, col_operand *out);
COL_NODISCARD col_status evaluate_truth(const col_frame *frame, const col_expr *expr,
                                        const uint64_t *active, col_truth out);
/* A vector with a slot for every row. */
COL_NODISCARD col_status evaluate_vector(const col_frame *frame, const col_expr *expr,
                                         const uint64_t *active, col_vector *out);
/* For a condition, without first trying its column's dictionary. */
COL_NODISCARD col_status evaluate_test(const col_frame *frame, const col_expr *expr,
                                       const uint64_t *active, col_truth out);
/* For any node, likewise. */
COL_NODISCARD col_status evaluate_rows(const col_frame *frame, const col_expr *expr,
                                       const uint64_t *active, col_operand *out);

/* Answers from the results for each entry of the dictionary, if the expression reads only one
 * column, that has a dictionary or is easily given one, and it pays. Otherwise leaves *done false.
 */
COL_NODISCARD col_status evaluate_by_dictionary(const col_frame *frame, const col_expr *expr,
                                                col_vector *out, bool *done);
/* The frame, with an empty arena that lasts until the next call with the same frame. */
col_frame frame_scratch(const col_frame *frame);
col_frame frame_start(col_evaluator *evaluator, col_arena *arena, const col_batch *batch,
                      col_error *err);

/* ---- Operations and tests, on operands that are ready ---- */

typedef struct {
    const col_frame *frame;
    const col_expr *expr;
    size_t rows;
    col_series in[3]; /* Without dictionaries. Not all of them repeat. */
    uint64_t *live;   /* Active rows with no null operand. Clearing one makes its result null. */
    void *out;        /* An operation's slots. Strings start out empty. */
} col_call;

COL_NODISCARD col_status call_prepare(const col_frame *frame, const col_expr *expr,
                                      const uint64_t *active, col_call *out);
COL_NODISCARD col_status call_arithmetic(const col_call *call); /* With abs and round. */
/* An exact number as 64-bit integers. Clears *fits unless its values are such. */
COL_NODISCARD col_status call_narrow_operand(const col_call *call, size_t operand, col_series *out,
                                             bool *fits);
/* The quick way for exact numbers, casts between them included. It may not get the job done. */
COL_NODISCARD col_status call_narrow_arithmetic(const col_call *call, bool *done);
COL_NODISCARD col_status call_function(const col_call *call); /* The other operations. */

static inline const col_type *call_type(const col_call *call, size_t operand) {
    return call->expr->operands[operand]->type;
}

COL_INLINE col_value call_input(const col_call *call, size_t operand, size_t row) {
    const col_series *in = &call->in[operand];
    size_t width = form_width(call_type(call, operand)->form);
    const char *slot = (const char *)in->values + (in->repeats ? 0 : row * width);
    col_value value;
    memcpy(&value, slot, sizeof value); /* What follows a narrower slot is readable. */
    return value;
}

COL_INLINE void slot_store(void *slots, col_form form, size_t row, const col_value *value) {
    if (form == FORM_BOOL)
        ((uint8_t *)slots)[row] = value->boolean;
    else if (form_width(form) == sizeof value->i64)
        memcpy((int64_t *)slots + row, value, sizeof value->i64);
    else
        memcpy((col_value *)slots + row, value, sizeof *value);
}
