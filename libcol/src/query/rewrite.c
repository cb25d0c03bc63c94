#include "query/rewrite.h"

static col_status copy_operands(col_arena *arena, const col_syntax *node, const col_syntax ***out,
                                col_error *err) {
    ARENA_ARRAY(*out, arena, node->operand_count, err);
    for (size_t i = 0; i < node->operand_count; i++) (*out)[i] = node->operands[i];
    return COL_OK;
}

col_status substitute_syntax(col_arena *arena, const col_type *schema, const col_syntax *old,
                             const col_syntax *with, const col_syntax **tree, col_error *err) {
    const col_syntax *node = *tree, **operands;
    if (syntax_equal(schema, node, old)) *tree = with;
    if (*tree == with || !node->operand_count) return COL_OK;
    COL_TRY(copy_operands(arena, node, &operands, err));
    for (size_t i = 0; i < node->operand_count; i++)
        COL_TRY(substitute_syntax(arena, schema, old, with, &operands[i], err));
    return syntax_make(arena, node, operands, node->operand_count, tree, err);
}

static bool tests_column(const col_quoting *q, const col_syntax *node) {
    if (node->kind < SYNTAX_COMPARE || node->kind > SYNTAX_IN) return false;
    size_t sides = node->kind == SYNTAX_COMPARE ? 2 : 1;
    for (size_t i = 0; i < sides; i++) {
        const col_type *column;
        if (node->operands[i]->kind == SYNTAX_COLUMN &&
            syntax_find_column(node->operands[i], q->schema, &column, NULL) == COL_OK &&
            column == q->column)
            return true;
    }
    return false;
}

static col_status quote_operand(col_quoting *q, bool in_range, const col_syntax **operand,
                                col_error *err) {
    if ((*operand)->kind != SYNTAX_LITERAL) return COL_OK;
    col_buf text = {0};
    syntax_print(*operand, &text);
    const char *digits = arena_take(q->arena, &text);
    COL_TRY_ALLOC(digits, err);
    size_t length = strlen(digits), size = COL_MAX(length, q->width);
    if (strspn(digits, "0123456789") != length) return COL_OK;

    char *padded;
    ARENA_ARRAY(padded, q->arena, size + 1, err);
    memset(padded, '0', size - length);
    memcpy(padded + size - length, digits, length + 1);
    q->quoted = true;
    q->has_range |= in_range;
    q->changes_order |= in_range && size != q->width;
    col_syntax string = {SYNTAX_LITERAL, .literal = {COL_STRING, .bytes = padded, size}};
    return syntax_make(q->arena, &string, NULL, 0, operand, err);
}

static col_status quote_tests(col_quoting *q, const col_syntax **tree, col_error *err) {
    const col_syntax *node = *tree, **operands;
    if (!node->operand_count) return COL_OK;
    bool is_test = tests_column(q, node);
    bool in_range =
        node->kind == SYNTAX_BETWEEN || (node->kind == SYNTAX_COMPARE && node->comparison > COL_NE);
    COL_TRY(copy_operands(q->arena, node, &operands, err));
    for (size_t i = 0; i < node->operand_count; i++)
        COL_TRY(is_test ? quote_operand(q, in_range, &operands[i], err)
                        : quote_tests(q, &operands[i], err));
    return syntax_make(q->arena, node, operands, node->operand_count, tree, err);
}

static col_status quote_junction(col_quoting *q, const col_syntax **tree, col_error *err) {
    const col_syntax *node = *tree, **operands;
    size_t count = 0;
    ARENA_ARRAY(operands, q->arena, 2 * node->operand_count, err);
    for (size_t i = 0; i < node->operand_count; i++) {
        const col_syntax *part = node->operands[i];
        COL_TRY(quote_numbers(q, &part, err));
        bool pair_joins_chain = part->kind == node->kind && node->operands[i]->kind != node->kind;
        if (pair_joins_chain) operands[count++] = part->operands[0];
        operands[count++] = pair_joins_chain ? part->operands[1] : part;
    }
    return syntax_make(q->arena, node, operands, count, tree, err);
}

/* Text that is no number passes `h >= '22'` and `h <> '22'`, so such a test keeps its original. */
col_status quote_numbers(col_quoting *q, const col_syntax **tree, col_error *err) {
    const col_syntax *node = *tree;
    if (node->kind == SYNTAX_AND || node->kind == SYNTAX_OR) return quote_junction(q, tree, err);
    COL_TRY(quote_tests(q, tree, err));
    bool equates =
        node->kind == SYNTAX_IN || (node->kind == SYNTAX_COMPARE && node->comparison == COL_EQ);
    if ((equates && tests_column(q, node)) || syntax_equal(q->schema, node, *tree)) return COL_OK;
    return syntax_make(q->arena, &(col_syntax){.kind = SYNTAX_AND},
                       (const col_syntax *[]){node, *tree}, 2, tree, err);
}
