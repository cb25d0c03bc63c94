/* Building, copying, comparing and printing syntax trees. */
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

/* ---- Printing ---- */

static void print_value(const char *before, col_kind kind, col_value value, const char *after,
                        col_buf *out) {
    col_type type = type_make(kind);
    buf_puts(out, before);
    value_print(&type, &value, out);
    buf_puts(out, after);
}

static void print_real(double real, col_buf *out) {
    if (!isfinite(real)) {
        print_value("CAST('", KIND_DOUBLE, (col_value){.f64 = real}, "' AS double)", out);
        return;
    }
    size_t start = out->size;
    print_value("", KIND_DOUBLE, (col_value){.f64 = real}, "", out);
    const char *text = buf_cstr(out);
    if (!out->failed && !strpbrk(text + start, "eE")) buf_puts(out, "e0"); /* Else a decimal. */
}

static void print_literal(const col_scalar *literal, col_buf *out) {
    col_value value = {.str = {literal->bytes, literal->size}};
    switch (literal->kind) {
    case COL_NULL: buf_puts(out, "NULL"); break;
    case COL_BOOLEAN: buf_puts(out, literal->integer ? "TRUE" : "FALSE"); break;
    case COL_INTEGER: buf_printf(out, "%" PRId64, literal->integer); break;
    case COL_REAL: print_real(literal->real, out); break;
    case COL_DECIMAL: buf_append(out, literal->bytes, literal->size); break;
    case COL_STRING: sql_print_string(value.str, out); break;
    case COL_BINARY: print_value("X'", KIND_BINARY, value, "'", out); break;
    case COL_DATE:
        print_value("DATE '", KIND_DATE, (col_value){.i64 = literal->integer}, "'", out);
        break;
    case COL_TIMESTAMP:
        value.i128 = timestamp_make(literal->integer, literal->nanos);
        print_value("TIMESTAMP '", KIND_TIMESTAMP, value, "'", out);
        break;
    }
}

/* A NOT that is written inside its test, as in "x NOT IN (1, 2)". */
static bool is_negated_test(const col_syntax *syntax) {
    return syntax->kind == SYNTAX_NOT && syntax->operands[0]->kind >= SYNTAX_BETWEEN &&
           syntax->operands[0]->kind <= SYNTAX_IS_NULL;
}

static col_precedence precedence_of(const col_syntax *syntax) {
    if (is_negated_test(syntax)) return PRECEDENCE_TEST;
    const col_operator *entry = &operator_table[syntax->kind];
    return entry->symbol ? entry->precedence : PRECEDENCE_ATOM;
}

static void print_operand(const char *before, const col_syntax *syntax, col_precedence floor,
                          col_buf *out) {
    bool enclosed = precedence_of(syntax) < floor;
    buf_puts(out, before);
    if (enclosed) buf_push(out, '(');
    syntax_print(syntax, out);
    if (enclosed) buf_push(out, ')');
}

static void print_list(const col_syntax *syntax, size_t first, col_buf *out) {
    for (size_t i = first; i < syntax->operand_count; i++)
        print_operand(i > first ? ", " : "", syntax->operands[i], PRECEDENCE_OR, out);
    buf_push(out, ')');
}

static void print_test(const col_syntax *test, bool negated, col_buf *out) {
    print_operand("", test->operands[0], PRECEDENCE_SUM, out);
    if (test->kind == SYNTAX_IS_NULL) {
        buf_puts(out, negated ? " IS NOT NULL" : " IS NULL");
        return;
    }
    buf_printf(out, " %s%s ", negated ? "NOT " : "",
               test->kind == SYNTAX_COMPARE ? comparison_symbols[test->comparison]
                                            : operator_table[test->kind].symbol);
    if (test->kind == SYNTAX_IN) {
        buf_push(out, '(');
        print_list(test, 1, out);
        return;
    }
    print_operand("", test->operands[1], PRECEDENCE_SUM, out);
    if (test->kind == SYNTAX_BETWEEN)
        print_operand(" AND ", test->operands[2], PRECEDENCE_SUM, out);
}

static void print_case(const col_syntax *syntax, col_buf *out) {
    const col_syntax *otherwise = syntax->operands[syntax->operand_count - 1];
    buf_puts(out, "CASE");
    for (size_t i = 0; i + 1 < syntax->operand_count; i++)
        print_operand(i % 2 ? " THEN " : " WHEN ", syntax->operands[i], PRECEDENCE_OR, out);
    if (otherwise->kind != SYNTAX_LITERAL || otherwise->literal.kind != COL_NULL)
        print_operand(" ELSE ", otherwise, PRECEDENCE_OR, out);
    buf_puts(out, " END");
}

static void print_infix(const col_syntax *syntax, col_buf *out) {
    const col_operator *infix = &operator_table[syntax->kind];
    bool chains = syntax->kind == SYNTAX_AND || syntax->kind == SYNTAX_OR;
    for (size_t i = 0; i < syntax->operand_count; i++) {
        if (i) buf_printf(out, " %s ", infix->symbol);
        print_operand("", syntax->operands[i], infix->precedence + (i || chains), out);
    }
}

void syntax_print(const col_syntax *syntax, col_buf *out) {
    switch (syntax->kind) {
    case SYNTAX_COLUMN:
        if (!syntax->path_count) buf_puts(out, syntax->name);
        for (size_t i = 0; i < syntax->path_count; i++) {
            if (i) buf_push(out, '.');
            sql_print_name(syntax->path[i], out);
        }
        break;
    case SYNTAX_LITERAL: print_literal(&syntax->literal, out); break;
    case SYNTAX_CALL:
        buf_printf(out, "%s(%s%s", syntax->name, syntax->distinct ? "DISTINCT " : "",
                   syntax->operand_count ? "" : "*");
        print_list(syntax, 0, out);
        break;
    case SYNTAX_CAST:
        print_operand("CAST(", syntax->operands[0], PRECEDENCE_OR, out);
        buf_puts(out, " AS ");
        type_print(syntax->type, out);
        buf_push(out, ')');
        break;
    case SYNTAX_CASE: print_case(syntax, out); break;
    case SYNTAX_NEGATE: /* A literal goes in brackets: "--1" would start a comment. */
        print_operand("-", syntax->operands[0],
                      PRECEDENCE_ATOM + (syntax->operands[0]->kind == SYNTAX_LITERAL), out);
        break;
    case SYNTAX_NOT:
        if (is_negated_test(syntax))
            print_test(syntax->operands[0], true, out);
        else
            print_operand("NOT ", syntax->operands[0], PRECEDENCE_ATOM, out);
        break;
    default:
        if (precedence_of(syntax) == PRECEDENCE_TEST)
            print_test(syntax, false, out);
        else
            print_infix(syntax, out);
    }
}
