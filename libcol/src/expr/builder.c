/* The public filter: parsed from text, or built as a tree. */
#include "expr/syntax.h"
#include "type/calendar.h"

void col_filter_free(col_filter *filter) {
    if (!filter) return;
    arena_free(&filter->arena);
    free(filter);
}

col_status col_filter_parse(const char *sql, col_filter **out, col_error *err) {
    *out = NULL;
    if (!sql) return col_fail(err, COL_EINVAL, "the filter's text is NULL");
    col_filter *filter = calloc(1, sizeof *filter);
    COL_TRY_ALLOC(filter, err);
    col_lexer lexer = lexer_start(str_from(sql));
    col_status status = syntax_parse(&filter->arena, &lexer, &filter->root, err);
    if (status == COL_OK) status = lexer_expect_end(&lexer, err);
    if (status == COL_OK)
        *out = filter;
    else
        col_filter_free(filter);
    return status;
}

/* Ends a builder. NULL means only a lack of memory; any other fault is kept for binding. */
static col_filter *settle(col_filter *filter, col_status status, const col_error *err) {
    if (status == COL_OK) return filter;
    if (status != COL_ENOMEM) {
        filter->fault_status = status;
        filter->fault = arena_strdup(&filter->arena, err->message);
        if (filter->fault) return filter;
    }
    col_filter_free(filter);
    return NULL;
}

/* Takes only the fields that the scalar's kind uses, since the caller need not set the others. */
static col_status make_literal(col_arena *arena, const col_scalar *value, const col_syntax **out,
                               col_error *err) {
    col_syntax model = {
        .kind = SYNTAX_LITERAL, .depth = 1, .nodes = 1, .literal.kind = value->kind};
    col_scalar *literal = &model.literal;
    switch (value->kind) {
    case COL_NULL: break;
    case COL_BOOLEAN: literal->integer = value->integer != 0; break;
    case COL_INTEGER:
    case COL_DATE: literal->integer = value->integer; break;
    case COL_REAL: literal->real = value->real; break;
    case COL_TIMESTAMP:
        literal->integer = value->integer;
        literal->nanos = value->nanos;
        if (value->nanos < NANOS_PER_SECOND) break;
        return col_fail(err, COL_EINVAL, "a timestamp's nanos must be below 1,000,000,000");
    case COL_DECIMAL:
    case COL_STRING:
    case COL_BINARY:
        literal->size = value->size;
        literal->bytes = value->size ? value->bytes : "";
        if (literal->bytes) break;
        return col_fail(err, COL_EINVAL, "a value's bytes are NULL");
    default: return col_fail(err, COL_EINVAL, "a value has the unknown kind %u", value->kind);
    }
    return syntax_copy(arena, &model, out, err);
}

static col_status make_test(col_filter *filter, const col_syntax *model, const char *column,
                            const col_scalar *values, size_t count, col_error *err) {
    if (!column || (count && !values))
        return col_fail(err, COL_EINVAL, "a filter's column or value is NULL");
    if (model->comparison > COL_GE) return col_fail(err, COL_EINVAL, "unknown comparison");
    if (count >= LIMIT_EXPR_NODES) return syntax_fail_size(err);
    col_arena *arena = &filter->arena;
    const col_syntax **operands;
    ARENA_ARRAY(operands, arena, count + 1, err);
    col_syntax reference = {.kind = SYNTAX_COLUMN, .depth = 1, .nodes = 1, .name = column};
    COL_TRY(syntax_copy(arena, &reference, &operands[0], err));
    for (size_t i = 0; i < count; i++)
        COL_TRY(make_literal(arena, &values[i], &operands[i + 1], err));
    return syntax_make(arena, model, operands, count + 1, &filter->root, err);
}

static col_filter *new_test(col_syntax model, const char *column, const col_scalar *values,
                            size_t count) {
    col_filter *filter = calloc(1, sizeof *filter);
    if (!filter) return NULL;
    col_error err;
    return settle(filter, make_test(filter, &model, column, values, count, &err), &err);
}

col_filter *col_filter_compare(const char *column, col_comparison op, const col_scalar *value) {
    return new_test((col_syntax){.kind = SYNTAX_COMPARE, .comparison = op}, column, value, 1);
}

col_filter *col_filter_in(const char *column, const col_scalar *values, size_t count) {
    return new_test((col_syntax){.kind = SYNTAX_IN}, column, values, count);
}

col_filter *col_filter_like(const char *column, const char *pattern) {
    col_scalar value = {
        .kind = COL_STRING, .bytes = pattern, .size = pattern ? strlen(pattern) : 0};
    return new_test((col_syntax){.kind = SYNTAX_LIKE}, column, pattern ? &value : NULL, 1);
}

col_filter *col_filter_is_null(const char *column) {
    return new_test((col_syntax){.kind = SYNTAX_IS_NULL}, column, NULL, 0);
}

col_filter *col_filter_not(col_filter *operand) {
    if (!operand || operand->fault) return operand;
    col_error err;
    col_status status = syntax_make(&operand->arena, &(col_syntax){.kind = SYNTAX_NOT},
                                    &operand->root, 1, &operand->root, &err);
    return settle(operand, status, &err);
}

/* Makes the root a chain of the given kind, with room for `extra` more operands at either end.
 * Room doubles, so that a chain built link by link, from either end, takes linear time. */
static col_status open_chain(col_filter *filter, col_syntax_kind kind, size_t extra,
                             col_error *err) {
    const col_syntax *root = filter->root;
    col_syntax *chain = filter->chain;
    if (root == chain && root->kind == kind && (size_t)(chain->operands - filter->room) >= extra &&
        (size_t)(filter->room_end - chain->operands) >= chain->operand_count + extra)
        return COL_OK;

    if (root->kind != kind)
        COL_TRY(syntax_make(&filter->arena, &(col_syntax){.kind = kind}, &root, 1, &root, err));
    size_t margin = root->operand_count + extra, size = root->operand_count + 2 * margin;
    ARENA_ARRAY(filter->room, &filter->arena, size, err);
    ARENA_ARRAY(chain, &filter->arena, 1, err);
    *chain = *root;
    chain->hash = 0;
    chain->operands = filter->room + margin;
    for (size_t i = 0; i < root->operand_count; i++) chain->operands[i] = root->operands[i];
    filter->room_end = filter->room + size;
    filter->root = filter->chain = chain;
    return COL_OK;
}

static col_status extend_chain(col_filter *filter, col_syntax_kind kind, const col_syntax *other,
                               bool in_front, col_error *err) {
    size_t count = other->kind == kind ? other->operand_count : 1;
    const col_syntax *const *links = other->kind == kind ? other->operands : &other;
    COL_TRY(open_chain(filter, kind, count, err));
    col_syntax *chain = filter->chain;
    if (in_front) chain->operands -= count;
    const col_syntax **place = chain->operands + (in_front ? 0 : chain->operand_count);
    chain->operand_count += count;
    for (size_t i = 0; i < count; i++) {
        COL_TRY(syntax_copy(&filter->arena, links[i], &place[i], err));
        chain->depth = COL_MAX(chain->depth, links[i]->depth + 1);
        chain->nodes += links[i]->nodes;
    }
    if (chain->depth > LIMIT_EXPR_DEPTH) return syntax_fail_depth(err);
    return chain->nodes > LIMIT_EXPR_NODES ? syntax_fail_size(err) : COL_OK;
}

/* The smaller tree is copied into the larger one's arena. */
static col_filter *join(col_syntax_kind kind, col_filter *left, col_filter *right) {
    if (!left || !right) {
        col_filter_free(left ? left : right);
        return NULL;
    }
    bool keep_right = !left->fault && (right->fault || right->root->nodes > left->root->nodes);
    col_filter *kept = keep_right ? right : left, *other = keep_right ? left : right;
    col_error err;
    col_status status =
        kept->fault ? COL_OK : extend_chain(kept, kind, other->root, keep_right, &err);
    col_filter_free(other);
    return settle(kept, status, &err);
}

col_filter *col_filter_and(col_filter *left, col_filter *right) {
    return join(SYNTAX_AND, left, right);
}

col_filter *col_filter_or(col_filter *left, col_filter *right) {
    return join(SYNTAX_OR, left, right);
}
