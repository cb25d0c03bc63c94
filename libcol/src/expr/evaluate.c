/* The walk over a bound expression: constants, columns, CASE, and readying operands. */
#include "expr/evaluate.h"

#include "expr/cast.h"

uint64_t *mask_new(const col_frame *frame) {
    return arena_zalloc(frame->arena, bitmap_words(frame->rows), sizeof(uint64_t));
}

uint64_t *mask_all(const col_frame *frame) {
    uint64_t *mask = mask_new(frame);
    for (size_t row = 0; mask && row < frame->rows; row += 64)
        mask[row / 64] = low_bits(frame->rows - row);
    return mask;
}

uint64_t *mask_copy(const col_frame *frame, const uint64_t *mask) {
    return (void *)arena_copy(frame->arena, mask, bitmap_words(frame->rows) * sizeof *mask);
}

bool mask_is_empty(const col_frame *frame, const uint64_t *mask) {
    for (size_t w = 0; w < bitmap_words(frame->rows); w++)
        if (mask[w]) return false;
    return true;
}

void mask_drop_nulls(const col_frame *frame, uint64_t *mask, const col_operand *operand) {
    const uint64_t *validity = operand->vector.validity;
    for (size_t w = 0; validity && w < bitmap_words(frame->rows); w++)
        mask[w] &= operand->repeats ? -(validity[0] & 1) : validity[w];
}

col_status truth_new(const col_frame *frame, col_truth *out) {
    COL_TRY_ALLOC(out->yes = mask_new(frame), frame->err);
    COL_TRY_ALLOC(out->no = mask_new(frame), frame->err);
    return COL_OK;
}

/* Slots that are safe to read, whichever of them get filled in. */
static col_status slots_new(const col_frame *frame, col_form form, void **out) {
    COL_TRY_ALLOC(*out = arena_alloc(frame->arena, frame->rows, form_width(form)), frame->err);
    if (form == FORM_BOOL) memset(*out, 0, frame->rows);
    for (size_t i = 0; form == FORM_STR && i < frame->rows; i++)
        ((col_str *)*out)[i] = (col_str){empty_string, 0};
    return COL_OK;
}

/* Sets *out to a vector of the slots, which are null outside `valid`. */
static void finish_vector(const col_frame *frame, const col_type *type, void *slots,
                          const uint64_t *valid, col_operand *out) {
    size_t width = form_width(type->form);
    bool any_null = false;
    for (size_t first = 0; first < frame->rows; first += 64) {
        uint64_t nulls = ~valid[first / 64] & low_bits(frame->rows - first);
        any_null |= nulls != 0;
        for (; nulls && width > 1 && type->form != FORM_STR; nulls &= nulls - 1)
            slot_store(slots, type->form, first + (size_t)__builtin_ctzll(nulls),
                       &(col_value){.i128 = 0});
    }
    *out = (col_operand){.vector = {.type = type,
                                    .length = frame->rows,
                                    .values = slots,
                                    .validity = any_null ? valid : NULL}};
}

static col_status spread(const col_frame *frame, col_operand *operand) {
    if (!operand->repeats) return COL_OK;
    col_datum datum = vector_get(&operand->vector, 0);
    operand->repeats = false;
    return vector_constant(frame->arena, operand->vector.type, &datum, frame->rows,
                           &operand->vector, frame->err);
}

/* ---- Operations ---- */

col_status call_prepare(const col_frame *frame, const col_expr *expr, const uint64_t *active,
                        col_call *out) {
    *out = (col_call){.frame = frame, .expr = expr, .rows = frame->rows};
    COL_TRY_ALLOC(out->live = mask_copy(frame, active), frame->err);
    bool all_repeat = true;
    for (size_t i = 0; i < expr->operand_count; i++) {
        col_operand operand;
        COL_TRY(evaluate_value(frame, expr->operands[i], out->live, &operand));
        mask_drop_nulls(frame, out->live, &operand);
        all_repeat &= operand.repeats;
        if (all_repeat && i + 1 == expr->operand_count) COL_TRY(spread(frame, &operand));
        COL_TRY(vector_flatten(frame->arena, &operand.vector, &operand.vector, frame->err));
        out->in[i] = (col_series){operand.vector.values, operand.repeats};
    }
    return COL_OK;
}

/* Puts the operation in front of the message about its data. */
static col_status blame(const col_expr *expr, col_error *err) {
    if (!err) return COL_EDATA;
    col_buf text = {0};
    expr_print(expr, &text);
    col_str shown = buf_str(&text);
    if (!text.failed) error_prefix(err, "%.*s", STR_QUOTE(shown));
    buf_free(&text);
    return COL_EDATA;
}

static col_status evaluate_operation(const col_frame *frame, const col_expr *expr,
                                     const uint64_t *active, col_operand *out) {
    col_call call;
    COL_TRY(call_prepare(frame, expr, active, &call));
    COL_TRY(slots_new(frame, expr->type->form, &call.out));
    bool is_arithmetic =
        expr->kind <= EXPR_NEGATE || expr->kind == EXPR_ABS || expr->kind == EXPR_ROUND;
    col_status status = is_arithmetic ? call_arithmetic(&call) : call_function(&call);
    if (status != COL_OK) return status == COL_EDATA ? blame(expr, frame->err) : status;
    finish_vector(frame, expr->type, call.out, call.live, out);
    return COL_OK;
}

static col_status relabel(const col_frame *frame, const col_type *type, col_vector *vector) {
    vector->type = type;
    if (!vector->dictionary) return COL_OK;
    col_vector *entries;
    ARENA_ARRAY(entries, frame->arena, 1, frame->err);
    *entries = *vector->dictionary;
    entries->type = type;
    vector->dictionary = entries;
    return COL_OK;
}

/* ---- CASE and COALESCE ---- */

typedef struct {
    void *slots;
    uint64_t *valid;
    uint64_t *undecided;
} col_choice_state;

static col_status take_branch(const col_frame *frame, const col_expr *branch, const uint64_t *rows,
                              const col_choice_state *state) {
    if (mask_is_empty(frame, rows)) return COL_OK;
    col_operand operand;
    COL_TRY(evaluate_value(frame, branch, rows, &operand));
    COL_TRY(vector_flatten(frame->arena, &operand.vector, &operand.vector, frame->err));
    uint64_t *present = mask_copy(frame, rows);
    COL_TRY_ALLOC(present, frame->err);
    mask_drop_nulls(frame, present, &operand);

    col_form form = branch->type->form;
    size_t step = operand.repeats ? 0 : form_width(form);
    for (size_t w = 0; w < bitmap_words(frame->rows); w++) {
        state->valid[w] |= present[w];
        for (uint64_t rest = present[w]; rest; rest &= rest - 1) {
            size_t row = w * 64 + (size_t)__builtin_ctzll(rest);
            col_value value;
            memcpy(&value, (const char *)operand.vector.values + row * step, sizeof value);
            slot_store(state->slots, form, row, &value);
        }
    }
    return COL_OK;
}

static col_status evaluate_choice(const col_frame *frame, const col_expr *expr,
                                  const uint64_t *active, col_operand *out) {
    col_choice_state state = {.valid = mask_new(frame), .undecided = mask_copy(frame, active)};
    COL_TRY_ALLOC(state.valid && state.undecided, frame->err);
    COL_TRY(slots_new(frame, expr->type->form, &state.slots));
    col_truth when;
    COL_TRY(truth_new(frame, &when));

    for (size_t i = 0; i < expr->operand_count && !mask_is_empty(frame, state.undecided); i++) {
        bool guarded = expr->kind == EXPR_CASE && i + 1 < expr->operand_count;
        /* Strings may borrow from their branch's memory; anything else is copied out of it. */
        col_frame inner = frame_scratch(frame);
        if (guarded) COL_TRY(evaluate_truth(&inner, expr->operands[i++], state.undecided, when));
        COL_TRY(take_branch(expr->type->form == FORM_STR ? frame : &inner, expr->operands[i],
                            guarded ? when.yes : state.undecided, &state));
        for (size_t w = 0; w < bitmap_words(frame->rows); w++)
            state.undecided[w] &= ~(guarded ? when.yes : state.valid)[w];
    }
    finish_vector(frame, expr->type, state.slots, state.valid, out);
    return COL_OK;
}

/* ---- Between conditions and boolean vectors ---- */

static col_status evaluate_boolean(const col_frame *frame, const col_expr *expr,
                                   const uint64_t *active, col_operand *out) {
    col_truth truth;
    uint8_t *bytes;
    COL_TRY(truth_new(frame, &truth));
    COL_TRY(evaluate_test(frame, expr, active, truth));
    ARENA_ARRAY(bytes, frame->arena, 64 * bitmap_words(frame->rows), frame->err);
    for (size_t row = 0; row < frame->rows; row += 8) {
        uint64_t copies = (truth.yes[row / 64] >> row % 64 & 0xff) * 0x0101010101010101;
        uint64_t own_bits = copies & 0x8040201008040201; /* Byte i keeps bit i. */
        store_u64(bytes + row, (own_bits + 0x7f7f7f7f7f7f7f7f) >> 7 & 0x0101010101010101);
    }
    for (size_t w = 0; w < bitmap_words(frame->rows); w++) truth.no[w] |= truth.yes[w];
    finish_vector(frame, expr->type, bytes, truth.no, out);
    return COL_OK;
}

col_status evaluate_truth(const col_frame *frame, const col_expr *expr, const uint64_t *active,
                          col_truth out) {
    col_operand operand = {0};
    bool done;
    COL_TRY(evaluate_by_dictionary(frame, expr, &operand.vector, &done));
    if (!done && expr_is_condition(expr)) return evaluate_test(frame, expr, active, out);
    if (!done) COL_TRY(evaluate_rows(frame, expr, active, &operand));

    size_t size = bitmap_words(frame->rows) * sizeof *active;
    const uint8_t *bytes = operand.vector.values;
    if (operand.repeats)
        memset(out.yes, bytes[0] ? 0xff : 0, size);
    else
        frame->kernels->bytes_to_bits(bytes, frame->rows, out.yes);
    memcpy(out.no, active, size);
    mask_drop_nulls(frame, out.no, &operand);
    for (size_t w = 0; w < bitmap_words(frame->rows); w++) {
        out.yes[w] &= out.no[w];
        out.no[w] &= ~out.yes[w];
    }
    return COL_OK;
}

/* ---- The walk ---- */

col_status evaluate_rows(const col_frame *frame, const col_expr *expr, const uint64_t *active,
                         col_operand *out) {
    static const uint64_t no_rows = 0;
    if (expr->kind == EXPR_CONSTANT) {
        *out = (col_operand){.repeats = true,
                             .vector = {.type = expr->type,
                                        .length = 1,
                                        .values = &expr->datum.value,
                                        .validity = expr->datum.is_null ? &no_rows : NULL}};
        return COL_OK;
    }
    if (expr->kind == EXPR_COLUMN) {
        *out = (col_operand){.vector = frame->columns[frame->one_column ? 0 : expr->slots[0]]};
        return COL_OK;
    }
    if (expr->kind == EXPR_CAST && cast_keeps_slots(expr->operands[0]->type, expr->type)) {
        COL_TRY(evaluate_value(frame, expr->operands[0], active, out));
        return relabel(frame, expr->type, &out->vector);
    }
    if (expr->kind == EXPR_CASE || expr->kind == EXPR_COALESCE)
        return evaluate_choice(frame, expr, active, out);
    if (expr_is_condition(expr)) return evaluate_boolean(frame, expr, active, out);
    return evaluate_operation(frame, expr, active, out);
}

col_status evaluate_value(const col_frame *frame, const col_expr *expr, const uint64_t *active,
                          col_operand *out) {
    bool done;
    out->repeats = false;
    COL_TRY(evaluate_by_dictionary(frame, expr, &out->vector, &done));
    return done ? COL_OK : evaluate_rows(frame, expr, active, out);
}

col_status evaluate_vector(const col_frame *frame, const col_expr *expr, const uint64_t *active,
                           col_vector *out) {
    col_operand operand;
    COL_TRY(evaluate_value(frame, expr, active, &operand));
    COL_TRY(spread(frame, &operand));
    *out = operand.vector;
    return COL_OK;
}

col_status expr_evaluate(col_evaluator *evaluator, col_arena *arena, const col_expr *expr,
                         const col_batch *batch, col_vector *out, col_error *err) {
    if (!batch->rows)
        return vector_constant(arena, expr->type, &(col_datum){.is_null = true}, 0, out, err);
    if (expr->kind == EXPR_COLUMN) {
        *out = batch->columns[expr->slots[0]];
        return COL_OK;
    }
    col_frame frame = frame_start(evaluator, arena, batch, err);
    const uint64_t *all = mask_all(&frame);
    COL_TRY_ALLOC(all, err);
    return evaluate_vector(&frame, expr, all, out);
}

/* Keeps the rows for which the condition is true. Unlike an AND that yields a value, this is done
 * with a row once an operand is null for it. The operands go in the order that
 * filter_bind gives. */
static col_status narrow(const col_frame *frame, const col_expr *expr, uint64_t *rows) {
    if (expr->kind == EXPR_AND) {
        for (int can_fail = 0; can_fail < 2; can_fail++)
            for (size_t i = 0; i < expr->operand_count; i++)
                if (expr->operands[i]->can_fail == can_fail && !mask_is_empty(frame, rows))
                    COL_TRY(narrow(frame, expr->operands[i], rows));
        return COL_OK;
    }
    col_frame inner = frame_scratch(frame);
    col_truth truth;
    COL_TRY(truth_new(&inner, &truth));
    COL_TRY(evaluate_truth(&inner, expr, rows, truth));
    memcpy(rows, truth.yes, bitmap_words(frame->rows) * sizeof *rows);
    return COL_OK;
}

col_status expr_select(col_evaluator *evaluator, col_arena *arena, const col_expr *expr,
                       const col_batch *batch, uint32_t *rows, size_t *count, col_error *err) {
    *count = 0;
    if (!batch->rows) return COL_OK;
    col_frame outer = frame_start(evaluator, arena, batch, err), frame = frame_scratch(&outer);
    uint64_t *kept = mask_all(&frame);
    COL_TRY_ALLOC(kept, err);
    COL_TRY(narrow(&frame, expr, kept));
    *count = frame.kernels->list_bits(kept, bitmap_words(batch->rows), rows);
    return COL_OK;
}
