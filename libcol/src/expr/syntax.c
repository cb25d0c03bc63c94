/* Building, copying and comparing syntax trees. */
#include "expr/syntax.h"

#include "base/hash.h"
#include "type/utf8.h"
#include "type/value.h"

const col_operator operator_table[SYNTAX_OR + 1] = {
    [SYNTAX_NEGATE] = {"-", PRECEDENCE_SIGN},    [SYNTAX_ADD] = {"+", PRECEDENCE_SUM},
    [SYNTAX_SUBTRACT] = {"-", PRECEDENCE_SUM},   [SYNTAX_MULTIPLY] = {"*", PRECEDENCE_PRODUCT},
    [SYNTAX_DIVIDE] = {"/", PRECEDENCE_PRODUCT}, [SYNTAX_REMAINDER] = {"%", PRECEDENCE_PRODUCT},
    [SYNTAX_COMPARE] = {"=", PRECEDENCE_TEST},   [SYNTAX_BETWEEN] = {"BETWEEN", PRECEDENCE_TEST},
    [SYNTAX_IN] = {"IN", PRECEDENCE_TEST},       [SYNTAX_LIKE] = {"LIKE", PRECEDENCE_TEST},
    [SYNTAX_IS_NULL] = {"IS", PRECEDENCE_TEST},  [SYNTAX_NOT] = {"NOT", PRECEDENCE_NOT},
    [SYNTAX_AND] = {"AND", PRECEDENCE_AND},      [SYNTAX_OR] = {"OR", PRECEDENCE_OR},
};

const char *const comparison_symbols[COL_GE + 1] = {"=", "<>", "<", "<=", ">", ">="};

const char *const aggregate_names[] = {
    "approx_count_distinct", "avg", "count", "max", "min", "sum"};

static uint64_t mix(uint64_t hash, uint64_t more) {
    return (hash ^ hash >> 29 ^ more) * 0x9e3779b97f4a7c15;
}

static uint64_t hash_node(const col_syntax *node) {
    const col_scalar *literal = &node->literal;
    uint64_t hash = mix(node->kind, node->comparison);
    for (const char *at = node->name; at && *at; at++) hash = mix(hash, (uint8_t)ascii_lower(*at));
    hash = mix(hash, (uint64_t)literal->integer);
    if (literal->kind == COL_REAL)
        hash = mix(hash, value_hash(FORM_F64, &(col_value){.f64 = literal->real}));
    if (literal->size) hash = mix(hash, hash_bytes(literal->bytes, literal->size));
    for (size_t i = 0; i < node->operand_count; i++) {
        if (!node->operands[i]->hash) return 0;
        hash = mix(hash, node->operands[i]->hash);
    }
    return hash | 1;
}

col_status syntax_make(col_arena *arena, const col_syntax *model, const col_syntax *const *operands,
                       size_t count, const col_syntax **out, col_error *err) {
    uint32_t depth = 0;
    uint64_t nodes = 1;
    for (size_t i = 0; i < count; i++) {
        depth = COL_MAX(depth, operands[i]->depth);
        nodes += operands[i]->nodes;
    }
    /* These test their first operand against each of the others, though literals that are
     * compared in the same type share one test. */
    if (model->kind == SYNTAX_BETWEEN || model->kind == SYNTAX_IN)
        for (size_t i = 2; i < count; i++)
            if (operands[i]->kind != SYNTAX_LITERAL || i < KIND_COUNT) nodes += operands[0]->nodes;
    if (depth >= LIMIT_EXPR_DEPTH) return syntax_fail_depth(err);
    if (nodes > LIMIT_EXPR_NODES) return syntax_fail_size(err);

    col_syntax *node;
    ARENA_ARRAY(node, arena, 1, err);
    *node = *model;
    node->depth = depth + 1;
    node->nodes = (uint32_t)nodes;
    node->operands = NULL;
    node->operand_count = count;
    if (count) ARENA_ARRAY(node->operands, arena, count, err);
    for (size_t i = 0; i < count; i++) node->operands[i] = operands[i];
    node->hash = hash_node(node);
    *out = node;
    return COL_OK;
}

col_status syntax_column(col_arena *arena, const char *name, const col_syntax **out,
                         col_error *err) {
    col_syntax model = {.kind = SYNTAX_COLUMN,
                        .depth = 1,
                        .nodes = 1,
                        .name = name,
                        .path = &name,
                        .path_count = 1};
    return syntax_copy(arena, &model, out, err);
}

col_status syntax_copy(col_arena *arena, const col_syntax *syntax, const col_syntax **out,
                       col_error *err) {
    col_syntax *copy;
    ARENA_ARRAY(copy, arena, 1, err);
    *copy = *syntax;
    if (syntax->name) COL_TRY_ALLOC(copy->name = arena_strdup(arena, syntax->name), err);
    if (syntax->path_count) ARENA_ARRAY(copy->path, arena, syntax->path_count, err);
    for (size_t i = 0; i < syntax->path_count; i++)
        COL_TRY_ALLOC(copy->path[i] = arena_strdup(arena, syntax->path[i]), err);
    if (syntax->literal.bytes) {
        copy->literal.bytes = arena_copy(arena, syntax->literal.bytes, syntax->literal.size);
        COL_TRY_ALLOC(copy->literal.bytes, err);
    }
    if (syntax->type) {
        col_type *type;
        ARENA_ARRAY(type, arena, 1, err);
        COL_TRY(type_copy(arena, syntax->type, type, err));
        copy->type = type;
    }
    if (syntax->operand_count) ARENA_ARRAY(copy->operands, arena, syntax->operand_count, err);
    for (size_t i = 0; i < syntax->operand_count; i++)
        COL_TRY(syntax_copy(arena, syntax->operands[i], &copy->operands[i], err));
    copy->hash = hash_node(copy);
    *out = copy;
    return COL_OK;
}

col_status syntax_find_column(const col_syntax *column, const col_type *schema,
                              const col_type **out, col_error *err) {
    if (column->position && column->position <= schema->child_count) {
        *out = &schema->children[column->position - 1];
        return COL_OK;
    }
    /* By parts first, so that a.b and "a.b" can name different columns. */
    const col_type *node = column->path_count ? schema : NULL;
    for (size_t i = 0; i < column->path_count && node; i++)
        node = node->kind == KIND_STRUCT ? type_field(node, str_from(column->path[i])) : NULL;
    *out = node;
    return node ? COL_OK : type_find(schema, column->name, out, err);
}

bool syntax_is_aggregate(const col_syntax *syntax) {
    for (size_t i = 0; i < AGGREGATE_NAME_COUNT && syntax->kind == SYNTAX_CALL; i++)
        if (strcmp(syntax->name, aggregate_names[i]) == 0) return true;
    return false;
}

bool syntax_has_aggregate(const col_syntax *syntax) {
    for (size_t i = 0; i < syntax->operand_count; i++)
        if (syntax_has_aggregate(syntax->operands[i])) return true;
    return syntax_is_aggregate(syntax);
}

static bool literals_equal(const col_scalar *a, const col_scalar *b) {
    return a->kind == b->kind && a->integer == b->integer && a->nanos == b->nanos &&
           double_compare(a->real, b->real) == 0 && !signbit(a->real) == !signbit(b->real) &&
           str_equal((col_str){a->bytes, a->size}, (col_str){b->bytes, b->size});
}

static bool columns_equal(const col_type *schema, const col_syntax *a, const col_syntax *b) {
    const col_type *first, *second;
    if (!names_match(str_from(a->name), str_from(b->name))) return false;
    return !schema || syntax_find_column(a, schema, &first, NULL) != COL_OK ||
           syntax_find_column(b, schema, &second, NULL) != COL_OK || first == second;
}

bool syntax_equal(const col_type *schema, const col_syntax *a, const col_syntax *b) {
    if (a == b) return true;
    if (a->hash != b->hash && a->hash && b->hash) return false;
    if (a->kind != b->kind || a->operand_count != b->operand_count || a->depth != b->depth ||
        a->distinct != b->distinct || a->comparison != b->comparison)
        return false;
    if (a->kind == SYNTAX_COLUMN) return columns_equal(schema, a, b);
    if (a->kind == SYNTAX_LITERAL) return literals_equal(&a->literal, &b->literal);
    if (a->kind == SYNTAX_CALL && strcmp(a->name, b->name) != 0) return false;
    if (a->kind == SYNTAX_CAST && !type_equal(a->type, b->type)) return false;
    for (size_t i = 0; i < a->operand_count; i++)
        if (!syntax_equal(schema, a->operands[i], b->operands[i])) return false;
    return true;
}
