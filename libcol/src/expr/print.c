/* Printing a bound expression, by turning it back into syntax. */
#include "expr/number_key.h"
#include "expr/tree.h"

enum { MOST_SHOWN = 20 }; /* Values of a list, or operands of an AND or OR. */

typedef struct {
    col_arena arena;
    bool failed;
} col_unbinder;

/* Out of memory, these note it and give a stand-in, so that trees can be written as
 * nested calls. */
static const col_syntax stand_in = {.kind = SYNTAX_LITERAL};

static const col_syntax *unbind(col_unbinder *u, const col_expr *expr);

static const col_syntax *node(col_unbinder *u, col_syntax model, const col_syntax *const *operands,
                              size_t count) {
    model.operand_count = count;
    model.operands = (void *)arena_copy(&u->arena, operands, count * sizeof *operands);
    const col_syntax *made =
        model.operands ? (void *)arena_copy(&u->arena, &model, sizeof model) : NULL;
    u->failed |= !made;
    return made ? made : &stand_in;
}

static const col_syntax *pair(col_unbinder *u, col_syntax_kind kind, col_comparison comparison,
                              const col_syntax *left, const col_syntax *right) {
    return node(u, (col_syntax){.kind = kind, .comparison = comparison},
                (const col_syntax *[]){left, right}, 2);
}

static const col_syntax *negate_if(col_unbinder *u, bool negated, const col_syntax *syntax) {
    return negated ? node(u, (col_syntax){.kind = SYNTAX_NOT}, &syntax, 1) : syntax;
}

/* Takes over the buffer. */
static const col_syntax *text_literal(col_unbinder *u, col_scalar_kind kind, col_buf *text) {
    col_scalar literal = {.kind = kind, .size = text->size};
    literal.bytes = arena_take(&u->arena, text);
    u->failed |= !literal.bytes;
    return literal.bytes
               ? node(u, (col_syntax){.kind = SYNTAX_LITERAL, .literal = literal}, NULL, 0)
               : &stand_in;
}

static const col_syntax *ellipsis(col_unbinder *u, size_t left_out) {
    col_buf text = {0};
    buf_printf(&text, "... %zu more", left_out);
    return text_literal(u, COL_DECIMAL, &text); /* Which is printed as it is. */
}

static const col_syntax *constant(col_unbinder *u, const col_type *type, const col_value *value) {
    col_syntax model = {.kind = SYNTAX_LITERAL};
    u->failed |= value_to_scalar(&u->arena, type, value, &model.literal, NULL) != COL_OK;
    return u->failed ? &stand_in : node(u, model, NULL, 0);
}

/* ---- Sets ---- */

static const col_syntax *edge_value(col_unbinder *u, const col_expr *operand,
                                    const col_edge *edge) {
    if (operand->kind != EXPR_NUMBER_KEY) return constant(u, operand->type, &edge->value);
    col_buf text = {0};
    number_key_print(edge->value.str, &text);
    return text_literal(u, COL_DECIMAL, &text);
}

static bool is_prefix_range(const col_edge *low, const col_edge *high) {
    col_str from = low->value.str, to = high->value.str;
    return !low->after && !high->after && from.len && from.len == to.len &&
           memcmp(from.ptr, to.ptr, from.len - 1) == 0 &&
           (uint8_t)from.ptr[from.len - 1] + 1 == (uint8_t)to.ptr[from.len - 1];
}

static const col_syntax *prefix_pattern(col_unbinder *u, col_str prefix) {
    col_buf text = {0};
    for (size_t i = 0; i < prefix.len; i++) {
        if (pattern_is_special(prefix.ptr[i])) buf_push(&text, '\\');
        buf_push(&text, (uint8_t)prefix.ptr[i]);
    }
    buf_push(&text, '%');
    return text_literal(u, COL_STRING, &text);
}

/* The stretch of values that have `rank` edges below them. */
static const col_syntax *stretch(col_unbinder *u, const col_expr *test, const col_syntax *subject,
                                 size_t rank) {
    const col_ranges *set = test->ranges;
    const col_expr *operand = test->operands[0];
    const col_edge *low = rank ? &set->edges[rank - 1] : NULL;
    const col_edge *high = rank < set->edge_count ? &set->edges[rank] : NULL;
    const col_syntax *from = low ? edge_value(u, operand, low) : NULL,
                     *to = high ? edge_value(u, operand, high) : NULL;
    if (low && high && value_compare(set->form, &low->value, &high->value) == 0)
        return pair(u, SYNTAX_COMPARE, COL_EQ, subject, from);
    if (low && high && !low->after && high->after)
        return node(u, (col_syntax){.kind = SYNTAX_BETWEEN},
                    (const col_syntax *[]){subject, from, to}, 3);
    if (low && high && type_is_text(operand->type) && is_prefix_range(low, high))
        return pair(u, SYNTAX_LIKE, COL_EQ, subject, prefix_pattern(u, low->value.str));
    if (low) from = pair(u, SYNTAX_COMPARE, low->after ? COL_GT : COL_GE, subject, from);
    if (high) to = pair(u, SYNTAX_COMPARE, high->after ? COL_LE : COL_LT, subject, to);
    return low && high ? pair(u, SYNTAX_AND, COL_EQ, from, to) : low ? from : to;
}

static const col_syntax *unbind_within(col_unbinder *u, const col_expr *test) {
    const col_ranges *set = test->ranges;
    const col_syntax *subject = unbind(u, test->operands[0]), *parts[MOST_SHOWN + 2] = {subject};
    bool listed = set->points || !set->edge_count;
    /* With both ends inside, it is shorter to say what is left out. */
    bool negated = set->starts_inside && set->edge_count % 2 == 0;
    size_t first = !set->starts_inside || negated, total = (set->edge_count + 2 - first) / 2,
           shown = 0;
    for (; shown < COL_MIN(total, MOST_SHOWN); shown++)
        parts[shown + 1] = listed ? edge_value(u, test->operands[0], &set->edges[2 * shown])
                                  : stretch(u, test, subject, first + 2 * shown);
    if (shown < total) parts[++shown] = ellipsis(u, total - MOST_SHOWN);

    if (listed && total == 1)
        return pair(u, SYNTAX_COMPARE, negated ? COL_NE : COL_EQ, subject, parts[1]);
    if (listed)
        return negate_if(u, negated, node(u, (col_syntax){.kind = SYNTAX_IN}, parts, shown + 1));
    return negate_if(u, negated,
                     total == 1 ? parts[1]
                                : node(u, (col_syntax){.kind = SYNTAX_OR}, parts + 1, shown));
}

/* ---- The walk ---- */

static col_syntax_kind syntax_kind_of(col_expr_kind kind) {
    switch (kind) {
    case EXPR_CASE: return SYNTAX_CASE;
    case EXPR_CAST: return SYNTAX_CAST;
    case EXPR_NEGATE: return SYNTAX_NEGATE;
    case EXPR_COMPARE: return SYNTAX_COMPARE;
    case EXPR_LIKE: return SYNTAX_LIKE;
    case EXPR_IS_NULL: return SYNTAX_IS_NULL;
    case EXPR_AND: return SYNTAX_AND;
    case EXPR_OR: return SYNTAX_OR;
    default:
        return function_name(kind) ? SYNTAX_CALL
                                   : (col_syntax_kind)(SYNTAX_ADD + (kind - EXPR_ADD));
    }
}

static const col_syntax *unbind(col_unbinder *u, const col_expr *expr) {
    switch (expr->kind) {
    case EXPR_CONSTANT:
        return expr->datum.is_null ? &stand_in : constant(u, expr->type, &expr->datum.value);
    case EXPR_COLUMN: return expr->source;
    case EXPR_WITHIN: return unbind_within(u, expr);
    case EXPR_NUMBER_KEY: /* These two are implied by the types that are compared. */
    case EXPR_UNPAD: return unbind(u, expr->operands[0]);
    default: break;
    }
    size_t count =
        expr_is_junction(expr) ? COL_MIN(expr->operand_count, MOST_SHOWN) : expr->operand_count;
    const col_syntax **operands = arena_alloc(&u->arena, count + 1, sizeof *operands);
    u->failed |= !operands;
    if (!operands) return &stand_in;
    for (size_t i = 0; i < count; i++) operands[i] = unbind(u, expr->operands[i]);
    if (count < expr->operand_count)
        operands[count++] = ellipsis(u, expr->operand_count - MOST_SHOWN);
    col_syntax model = {.kind = syntax_kind_of(expr->kind),
                        .name = function_name(expr->kind),
                        .comparison = expr->comparison,
                        .type = expr->type};
    return negate_if(u, expr->negated, node(u, model, operands, count));
}

void expr_print(const col_expr *expr, col_buf *out) {
    col_unbinder u = {0};
    const col_syntax *syntax = unbind(&u, expr);
    if (u.failed)
        out->failed = true;
    else
        syntax_print(syntax, out);
    arena_free(&u.arena);
}
