/* Taking a filter apart at its ANDs. */
#include "expr/bind.h"

/* Binds each operand of the top-level AND; with `complete`, passing over those that fail. */
static col_status bind_parts(col_binder *b, const col_syntax *syntax, col_buf *parts,
                             bool *complete) {
    if (syntax->kind == SYNTAX_AND) {
        for (size_t i = 0; i < syntax->operand_count; i++)
            COL_TRY(bind_parts(b, syntax->operands[i], parts, complete));
        return COL_OK;
    }
    size_t slots_before = b->scope->count;
    const col_expr *part;
    col_status status = bind_syntax(b, syntax, &part);
    if (status == COL_OK) status = bind_as_condition(b, "WHERE", &part);
    if (status == COL_OK) {
        buf_append(parts, &part, sizeof part);
        return buf_status(parts, b->err);
    }
    if (!complete || status == COL_ENOMEM) return status;
    b->scope->count = slots_before;
    *complete = false;
    return COL_OK;
}

static void list_slots(const col_expr *expr, bool *seen, uint32_t *slots, size_t *count) {
    if (expr->kind == EXPR_COLUMN && !seen[expr->slots[0]]) {
        seen[expr->slots[0]] = true;
        slots[(*count)++] = expr->slots[0];
    }
    for (size_t i = 0; i < expr->operand_count; i++)
        list_slots(expr->operands[i], seen, slots, count);
}

static col_status describe(col_binder *b, const col_expr *expr, col_condition *out) {
    *out = (col_condition){expr, expr->slots, expr->slot_count, expr->can_fail};
    if (expr->slot_count <= TRACKED_SLOTS) return COL_OK;
    bool *seen;
    uint32_t *slots;
    ARENA_NEW(seen, b->arena, b->scope->count, b->err);
    ARENA_ARRAY(slots, b->arena, b->scope->count, b->err);
    out->slots = slots;
    out->slot_count = 0;
    list_slots(expr, seen, slots, &out->slot_count);
    return COL_OK;
}

col_status bind_filter(col_binder *b, const col_syntax *root, const col_condition **conditions,
                       size_t *count, bool *complete) {
    col_buf bound = {0};
    const col_expr *whole = NULL;
    col_status status = bind_parts(b, root, &bound, complete);
    if (status == COL_OK)
        status = bind_junction(b, EXPR_AND, BUF_ITEMS(&bound, const col_expr *),
                               BUF_COUNT(&bound, const col_expr *), &whole);
    buf_free(&bound);
    COL_TRY(status);

    const col_expr *const *parts = whole->kind == EXPR_AND ? whole->operands : &whole;
    *count = whole->kind == EXPR_AND ? whole->operand_count : 1;
    if (whole->kind == EXPR_CONSTANT && whole->datum.value.boolean) *count = 0;
    col_condition *next;
    ARENA_ARRAY(next, b->arena, *count, b->err);
    *conditions = next;
    for (int can_fail = 0; can_fail < 2; can_fail++)
        for (size_t i = 0; i < *count; i++)
            if (parts[i]->can_fail == can_fail) COL_TRY(describe(b, parts[i], next++));
    return COL_OK;
}

col_status filter_bind_partly(col_arena *arena, const col_filter *filter, col_scope *scope,
                              const col_condition **conditions, size_t *count, bool *complete,
                              col_error *err) {
    *conditions = NULL;
    *count = 0;
    if (complete) *complete = !filter->fault;
    if (filter->fault)
        return complete ? COL_OK : col_fail(err, filter->fault_status, "%s", filter->fault);
    col_binder b = {.arena = arena, .err = err, .schema = scope->schema, .scope = scope};
    COL_TRY(binder_start(&b));
    return bind_filter(&b, filter->root, conditions, count, complete);
}

col_status filter_bind(col_arena *arena, const col_filter *filter, col_scope *scope,
                       const col_condition **conditions, size_t *count, col_error *err) {
    return filter_bind_partly(arena, filter, scope, conditions, count, NULL, err);
}
