/* What a thread keeps between batches: scratch memory, and results for the entries
 * of dictionaries. */
#include "base/hash.h"
#include "expr/evaluate.h"
#include "kernel/aggregate.h"

enum {
    SCRATCH_LEVELS = 8,
    MEMO_COUNT = 64,
    /* A dictionary is evaluated whole once a row has been seen for every this many entries. Until
     * then rows are evaluated, so that a lookup does not pay for entries that it never meets. */
    ENTRIES_PER_ROW = 16
};

typedef enum { MEMO_WAITING, MEMO_READY, MEMO_FAILED } col_memo_state;

typedef struct { /* One expression's results for the latest dictionary of its column. */
    const col_expr *expr;
    uint64_t dictionary_id, rows_seen;
    col_memo_state state;
    bool keeps_nulls; /* A null row gives null. */
    col_vector results;
    col_arena arena;
    col_buf
        window; /* For a column of integers: consecutive ones, which stand in for a dictionary. */
} col_memo;

struct col_evaluator {
    col_cpu cpu;
    col_arena scratch[SCRATCH_LEVELS];
    col_memo *memos; /* MEMO_COUNT of them, once a dictionary has been met. */
    size_t memo_count;
};

col_evaluator *evaluator_new(void) {
    col_evaluator *evaluator = calloc(1, sizeof *evaluator);
    if (evaluator) evaluator->cpu = cpu_best();
    return evaluator;
}

void evaluator_free(col_evaluator *evaluator) {
    if (!evaluator) return;
    for (size_t i = 0; i < SCRATCH_LEVELS; i++) arena_free(&evaluator->scratch[i]);
    for (size_t i = 0; i < evaluator->memo_count; i++) {
        arena_free(&evaluator->memos[i].arena);
        buf_free(&evaluator->memos[i].window);
    }
    free(evaluator->memos);
    free(evaluator);
}

col_frame frame_start(col_evaluator *evaluator, col_arena *arena, const col_batch *batch,
                      col_error *err) {
    return (col_frame){.evaluator = evaluator,
                       .kernels = compute_kernels(evaluator ? evaluator->cpu : CPU_BASELINE),
                       .arena = arena,
                       .columns = batch->columns,
                       .rows = batch->rows,
                       .err = err};
}

col_frame frame_scratch(const col_frame *frame) {
    col_frame inner = *frame;
    if (!frame->evaluator || frame->level == SCRATCH_LEVELS) return inner;
    inner.arena = &frame->evaluator->scratch[inner.level++];
    arena_reset(inner.arena);
    return inner;
}

/* ---- Dictionaries ---- */

/* Leaves *out NULL when every memo is taken. */
static col_status find_memo(const col_frame *frame, const col_expr *expr, col_memo **out) {
    col_evaluator *evaluator = frame->evaluator;
    if (!evaluator->memos)
        COL_TRY_ALLOC(evaluator->memos = calloc(MEMO_COUNT, sizeof(col_memo)), frame->err);
    size_t i = 0;
    while (i < evaluator->memo_count && evaluator->memos[i].expr != expr) i++;
    *out = i < MEMO_COUNT ? &evaluator->memos[i] : NULL;
    if (*out && i == evaluator->memo_count)
        evaluator->memos[evaluator->memo_count++] = (col_memo){.expr = expr};
    return COL_OK;
}

static col_status evaluate_on(const col_frame *outer, const col_expr *expr,
                              const col_vector *column, col_vector *out) {
    col_frame frame = *outer;
    frame.columns = column;
    frame.one_column = true;
    frame.rows = column->length;
    frame.err = NULL;
    const uint64_t *all = mask_all(&frame);
    return all ? evaluate_vector(&frame, expr, all, out) : COL_ENOMEM;
}

/* An entry that fails may be one that no active row uses, so the rows are left to find out. */
static col_status fill_memo(const col_frame *frame, const col_vector *column, col_memo *memo) {
    col_vector null, of_null;
    COL_TRY(vector_constant(frame->arena, column->type, &(col_datum){.is_null = true}, 1, &null,
                            frame->err));
    col_status status = evaluate_on(frame, memo->expr, &null, &of_null);
    if (status == COL_OK)
        status = evaluate_on(frame, memo->expr, column->dictionary, &memo->results);
    memo->state = status == COL_OK ? MEMO_READY : MEMO_FAILED;
    memo->keeps_nulls = status == COL_OK && !vector_is_valid(&of_null, 0);
    return status == COL_ENOMEM ? col_fail_memory(frame->err) : COL_OK;
}

static col_status update_memo(const col_frame *frame, const col_vector *column, col_memo *memo) {
    if (memo->dictionary_id != column->dictionary->dictionary_id) {
        arena_reset(&memo->arena);
        *memo = (col_memo){.expr = memo->expr,
                           .dictionary_id = column->dictionary->dictionary_id,
                           .arena = memo->arena,
                           .window = memo->window};
    }
    memo->rows_seen += frame->rows;
    if (memo->state != MEMO_WAITING ||
        memo->rows_seen * ENTRIES_PER_ROW < column->dictionary->length)
        return COL_OK;

    col_frame inner = frame_scratch(frame);
    COL_TRY(fill_memo(&inner, column, memo));
    if (memo->state != MEMO_READY) return COL_OK;
    memo->state = MEMO_FAILED; /* Until the results are out of the scratch memory. */
    COL_TRY(vector_concat(&memo->arena, &memo->results, 1, &memo->results, frame->err));
    uint64_t identity[] = {memo->dictionary_id, (uintptr_t)memo->expr};
    memo->results.dictionary_id = hash_bytes(identity, sizeof identity);
    memo->state = MEMO_READY;
    return COL_OK;
}

static col_status look_up(const col_frame *frame, const col_vector *results,
                          const col_vector *column, col_vector *out) {
    if (results->type->form == FORM_STR && !results->validity) {
        col_vector *entries;
        ARENA_ARRAY(entries, frame->arena, 1, frame->err);
        *entries = *results;
        *out = (col_vector){.type = results->type,
                            .length = frame->rows,
                            .validity = column->validity,
                            .values = column->values,
                            .dictionary = entries};
        return COL_OK;
    }
    COL_TRY(vector_take(frame->arena, results, column->values, frame->rows, out, frame->err));
    if (!column->validity) return COL_OK;
    uint64_t *valid = mask_copy(frame, column->validity);
    COL_TRY_ALLOC(valid, frame->err);
    mask_drop_nulls(frame, valid, &(col_operand){.vector = *out});
    out->validity = valid;
    return COL_OK;
}

/* Gives integers a dictionary, the memo's window, if they span far fewer values than there are
 * rows, as dates do. Otherwise leaves them as they are. */
static col_status encode_integers(const col_frame *frame, col_memo *memo, col_vector *column) {
    const col_aggregate_kernels *kernels = aggregate_kernels(frame->evaluator->cpu);
    const int64_t *old = BUF_ITEMS(&memo->window, int64_t);
    size_t count = BUF_COUNT(&memo->window, int64_t), most = frame->rows / 2;
    int64_t low = INT64_MAX, high = INT64_MIN;
    kernels->bounds(column->values, frame->rows, &low, &high);
    if (!count || low < old[0] || high > old[count - 1]) {
        if ((uint64_t)high - (uint64_t)low >= most) return COL_OK;
        if (count &&
            (uint64_t)COL_MAX(high, old[count - 1]) - (uint64_t)COL_MIN(low, old[0]) < most)
            kernels->bounds(old, count, &low, &high);
        count = (size_t)(high - low) + 1;
        int64_t *window = buf_reset(&memo->window, count * sizeof *window);
        COL_TRY_ALLOC(window, frame->err);
        for (size_t i = 0; i < count; i++) window[i] = low + (int64_t)i;
    }
    uint64_t identity[] = {load_u64(memo->window.data), count};
    col_vector *entries;
    uint32_t *codes;
    ARENA_ARRAY(entries, frame->arena, 1, frame->err);
    ARENA_NEW(codes, frame->arena, frame->rows, frame->err);
    *entries = (col_vector){column->type, count, .values = memo->window.data,
                            .dictionary_id = hash_bytes(identity, sizeof identity)};
    kernels->add_offsets(column->values, frame->rows, identity[0], 0, codes);
    column->values = codes;
    column->dictionary = entries;
    return COL_OK;
}

col_status evaluate_by_dictionary(const col_frame *frame, const col_expr *expr, col_vector *out,
                                  bool *done) {
    *done = false;
    if (expr->slot_count != 1 || expr->kind == EXPR_COLUMN || expr->kind == EXPR_IS_NULL ||
        frame->one_column)
        return COL_OK;
    col_vector column = frame->columns[expr->slots[0]];
    col_memo passing = {.expr = expr}, *memo = NULL;
    bool lasts = column.dictionary ? column.dictionary->dictionary_id != 0
                                   : expr->prints && column.type->form == FORM_I64;
    if (frame->evaluator && lasts) COL_TRY(find_memo(frame, expr, &memo));
    if (memo && !column.dictionary) COL_TRY(encode_integers(frame, memo, &column));
    if (!column.dictionary) return COL_OK;

    if (memo) {
        COL_TRY(update_memo(frame, &column, memo));
    } else {
        memo = &passing;
        if (column.dictionary->length <= frame->rows) COL_TRY(fill_memo(frame, &column, memo));
        passing.results.dictionary_id = 0;
    }
    *done = memo->state == MEMO_READY && (memo->keeps_nulls || !column.validity);
    return *done ? look_up(frame, &memo->results, &column, out) : COL_OK;
}
