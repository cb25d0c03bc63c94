/* The grammar of expressions, by precedence climbing. docs/expressions.md describes
 * the language. */
#include "base/limits.h"
#include "expr/syntax.h"
#include "type/calendar.h"
#include "type/letters.h"
#include "type/number.h"
#include "type/utf8.h"

typedef struct {
    col_arena *arena;
    col_lexer *lexer;
    col_error *err;
    unsigned nesting;
} col_parser;

static col_status parse_above(col_parser *p, col_precedence floor, const col_syntax **out);

static col_status list_add(col_parser *p, col_syntax_list *list, const col_syntax *item) {
    if (list->count == LIMIT_EXPR_NODES) return syntax_fail_size(p->err);
    LIST_APPEND(p->arena, list->items, list->count, item, p->err);
    return COL_OK;
}

static col_status parse_into(col_parser *p, col_precedence floor, col_syntax_list *list) {
    const col_syntax *item;
    COL_TRY(parse_above(p, floor, &item));
    return list_add(p, list, item);
}

static col_status make(col_parser *p, col_syntax_kind kind, const col_syntax *const *operands,
                       size_t count, const col_syntax **out) {
    return syntax_make(p->arena, &(col_syntax){.kind = kind}, operands, count, out, p->err);
}

static col_status make_literal(col_parser *p, col_scalar literal, const col_syntax **out) {
    col_syntax model = {.kind = SYNTAX_LITERAL, .literal = literal};
    return syntax_make(p->arena, &model, NULL, 0, out, p->err);
}

static col_status make_compare(col_parser *p, const col_syntax *left, col_comparison comparison,
                               const col_syntax *right, const col_syntax **out) {
    col_syntax model = {.kind = SYNTAX_COMPARE, .comparison = comparison};
    return syntax_make(p->arena, &model, (const col_syntax *[]){left, right}, 2, out, p->err);
}

/* ---- Literals ---- */

/* With an exponent it is a double; with a point, or past 64 bits, a decimal. */
static col_status parse_number(col_parser *p, bool negative, const col_syntax **out) {
    col_str digits = p->lexer->token.text;
    char *signed_digits = arena_alloc(p->arena, digits.len + 2, 1);
    COL_TRY_ALLOC(signed_digits, p->err);
    signed_digits[0] = '-';
    memcpy(signed_digits + 1, digits.ptr, digits.len);
    signed_digits[digits.len + 1] = 0;
    col_str text = {signed_digits + !negative, digits.len + negative};

    col_scalar literal = {.kind = COL_DECIMAL, .bytes = text.ptr, .size = text.len};
    col_value value;
    if (strpbrk(text.ptr, "eE")) {
        if (!parse_double(text, &value.f64))
            return lexer_fail(p->lexer, p->err, "the number is too large for a double");
        literal = (col_scalar){.kind = COL_REAL, .real = value.f64};
    } else if (parse_i64(text, &value.i64)) {
        literal = (col_scalar){.kind = COL_INTEGER, .integer = value.i64};
    }
    lexer_advance(p->lexer);
    return make_literal(p, literal, out);
}

/* The quoted part of DATE '2024-01-31' or TIMESTAMP '2024-01-31 12:00:00'. */
static col_status parse_time(col_parser *p, col_kind kind, const col_syntax **out) {
    col_lexer place = *p->lexer;
    const char *text;
    col_value value;
    COL_TRY(lexer_string(p->lexer, p->arena, &text, p->err));
    if (kind == KIND_DATE ? !parse_date(str_from(text), &value.i64)
                          : !parse_timestamp(str_from(text), &value.i128))
        return lexer_fail(&place, p->err, "expected a real %s such as '2024-01-31%s'",
                          kind_table[kind].name, kind == KIND_DATE ? "" : " 12:00:00");
    col_type type = type_make(kind);
    col_scalar literal;
    COL_TRY(value_to_scalar(p->arena, &type, &value, &literal, p->err));
    return make_literal(p, literal, out);
}

/* The quoted part of X'00ff'. */
static col_status parse_binary(col_parser *p, const col_syntax **out) {
    col_str quoted = p->lexer->token.text;
    size_t size = (quoted.len - 1) / 2;
    char *bytes;
    ARENA_NEW(bytes, p->arena, size + 1, p->err);
    for (size_t i = 0; i < size; i++) {
        int high = hex_digit(quoted.ptr[2 * i + 1]), low = hex_digit(quoted.ptr[2 * i + 2]);
        if (high < 0 || low < 0)
            return lexer_fail(p->lexer, p->err, "expected pairs of hex digits");
        bytes[i] = (char)(high << 4 | low);
    }
    lexer_advance(p->lexer);
    return make_literal(p, (col_scalar){.kind = COL_BINARY, .bytes = bytes, .size = size}, out);
}

/* ---- Atoms ---- */

static const struct {
    const char *words, *notation;
} type_synonyms[] = {
    {"INTEGER", "int"},
    {"LONG", "bigint"},
    {"SHORT", "smallint"},
    {"BYTE", "tinyint"},
    {"REAL", "float"},
    {"DOUBLE PRECISION", "double"},
    {"BOOL", "boolean"},
    {"TEXT", "string"},
    {"NUMERIC", "decimal"},
    {"TIMESTAMP_NTZ", "timestamp"},
    {"TIMESTAMP WITH LOCAL TIME ZONE", "timestamp with local time zone"},
};

static col_status parse_type(col_parser *p, const col_type **out) {
    col_lexer *lexer = p->lexer, place = *lexer;
    if (lexer->token.kind != TOKEN_WORD) return lexer_fail(lexer, p->err, "expected a type");
    const char *name = NULL;
    for (size_t i = 0; i < COL_COUNT(type_synonyms) && !name; i++)
        if (lexer_accept(lexer, type_synonyms[i].words)) name = type_synonyms[i].notation;
    if (!name) COL_TRY(lexer_name(lexer, p->arena, &name, p->err));

    if (lexer_accept(lexer, "(")) {
        uint64_t size, scale = 0;
        COL_TRY(lexer_count(lexer, &size, p->err));
        bool scaled = lexer_accept(lexer, ",");
        if (scaled) COL_TRY(lexer_count(lexer, &scale, p->err));
        COL_TRY(lexer_expect(lexer, ")", p->err));
        if (scaled || ascii_equal_fold(str_from(name), "decimal"))
            name = arena_printf(p->arena, "%s(%" PRIu64 ",%" PRIu64 ")", name, size, scale);
        else
            name = arena_printf(p->arena, "%s(%" PRIu64 ")", name, size);
        COL_TRY_ALLOC(name, p->err);
    } else if (ascii_equal_fold(str_from(name), "decimal")) {
        name = "decimal(10,0)";
    } else if (ascii_equal_fold(str_from(name), "varchar")) {
        name = "string";
    }

    col_type *type;
    col_error cause;
    col_status status = type_parse(p->arena, name, &type, &cause);
    if (status == COL_ENOMEM) return col_fail_memory(p->err);
    if (status != COL_OK) return lexer_fail(&place, p->err, "%.300s", cause.message);
    *out = type;
    return COL_OK;
}

static col_status parse_cast(col_parser *p, const col_syntax **out) {
    col_syntax model = {.kind = SYNTAX_CAST};
    const col_syntax *operand;
    COL_TRY(parse_above(p, PRECEDENCE_OR, &operand));
    COL_TRY(lexer_expect(p->lexer, "AS", p->err));
    COL_TRY(parse_type(p, &model.type));
    COL_TRY(lexer_expect(p->lexer, ")", p->err));
    return syntax_make(p->arena, &model, &operand, 1, out, p->err);
}

/* "CASE x WHEN 1" is read as "CASE WHEN x = 1", and a missing ELSE as "ELSE NULL". */
static col_status parse_case(col_parser *p, const col_syntax **out) {
    const col_syntax *subject = NULL, *part;
    col_syntax_list parts = {0};
    if (!lexer_at(p->lexer, "WHEN")) COL_TRY(parse_above(p, PRECEDENCE_OR, &subject));
    do {
        COL_TRY(lexer_expect(p->lexer, "WHEN", p->err));
        COL_TRY(parse_above(p, PRECEDENCE_OR, &part));
        if (subject) COL_TRY(make_compare(p, subject, COL_EQ, part, &part));
        COL_TRY(list_add(p, &parts, part));
        COL_TRY(lexer_expect(p->lexer, "THEN", p->err));
        COL_TRY(parse_into(p, PRECEDENCE_OR, &parts));
    } while (lexer_at(p->lexer, "WHEN"));
    if (lexer_accept(p->lexer, "ELSE"))
        COL_TRY(parse_above(p, PRECEDENCE_OR, &part));
    else
        COL_TRY(make_literal(p, (col_scalar){.kind = COL_NULL}, &part));
    COL_TRY(list_add(p, &parts, part));
    COL_TRY(lexer_expect(p->lexer, "END", p->err));
    return make(p, SYNTAX_CASE, parts.items, parts.count, out);
}

/* "a, b, c)" */
static col_status parse_list(col_parser *p, col_syntax_list *list) {
    do COL_TRY(parse_into(p, PRECEDENCE_OR, list));
    while (lexer_accept(p->lexer, ","));
    return lexer_expect(p->lexer, ")", p->err);
}

static col_status parse_call(col_parser *p, const char *name, const col_syntax **out) {
    char *lower = arena_strdup(p->arena, name);
    COL_TRY_ALLOC(lower, p->err);
    for (char *at = lower; *at; at++) *at = ascii_lower(*at);

    col_syntax model = {.kind = SYNTAX_CALL, .name = lower};
    col_syntax_list arguments = {0};
    if (strcmp(lower, "count") != 0 || !lexer_accept(p->lexer, "* )")) {
        model.distinct = lexer_accept(p->lexer, "DISTINCT");
        COL_TRY(parse_list(p, &arguments));
    }
    return syntax_make(p->arena, &model, arguments.items, arguments.count, out, p->err);
}

static col_status parse_column(col_parser *p, const char *first, const col_syntax **out) {
    const char *parts[LIMIT_TYPE_DEPTH] = {first};
    col_syntax model = {.kind = SYNTAX_COLUMN, .name = first, .path_count = 1};
    while (lexer_accept(p->lexer, ".")) {
        if (model.path_count == COL_COUNT(parts))
            return lexer_fail(p->lexer, p->err, "the name has too many parts");
        COL_TRY(lexer_name(p->lexer, p->arena, &parts[model.path_count], p->err));
        model.name = arena_printf(p->arena, "%s.%s", model.name, parts[model.path_count++]);
        COL_TRY_ALLOC(model.name, p->err);
    }
    ARENA_ARRAY(model.path, p->arena, model.path_count, p->err);
    for (size_t i = 0; i < model.path_count; i++) model.path[i] = parts[i];
    return syntax_make(p->arena, &model, NULL, 0, out, p->err);
}

/* A column, a call, or a literal that a word introduces. */
static col_status parse_named(col_parser *p, const col_syntax **out) {
    col_token word = p->lexer->token;
    const char *name;
    COL_TRY(lexer_name(p->lexer, p->arena, &name, p->err));
    if (p->lexer->token.kind == TOKEN_STRING) {
        if (ascii_equal_fold(word.text, "DATE")) return parse_time(p, KIND_DATE, out);
        if (ascii_equal_fold(word.text, "TIMESTAMP")) return parse_time(p, KIND_TIMESTAMP, out);
        if (ascii_equal_fold(word.text, "X")) return parse_binary(p, out);
        if (ascii_equal_fold(word.text, "INTERVAL"))
            return lexer_fail(
                p->lexer, p->err,
                "there are no intervals; add a number of days to a date, or write the date out");
    }
    if (word.kind == TOKEN_WORD && lexer_accept(p->lexer, "(")) return parse_call(p, name, out);
    return parse_column(p, name, out);
}

static col_status parse_atom(col_parser *p, const col_syntax **out) {
    col_lexer *lexer = p->lexer;
    col_scalar literal = {.kind = COL_NULL};
    if (lexer->token.kind == TOKEN_NUMBER) return parse_number(p, false, out);
    if (lexer->token.kind == TOKEN_STRING) {
        literal.kind = COL_STRING;
        COL_TRY(lexer_string(lexer, p->arena, &literal.bytes, p->err));
        literal.size = strlen(literal.bytes);
        return make_literal(p, literal, out);
    }
    if (lexer_accept(lexer, "NULL")) return make_literal(p, literal, out);
    literal.integer = lexer_accept(lexer, "TRUE");
    literal.kind = COL_BOOLEAN;
    if (literal.integer || lexer_accept(lexer, "FALSE")) return make_literal(p, literal, out);
    if (lexer_accept(lexer, "(")) {
        COL_TRY(parse_above(p, PRECEDENCE_OR, out));
        return lexer_expect(lexer, ")", p->err);
    }
    if (lexer_accept(lexer, "CAST (")) return parse_cast(p, out);
    if (lexer_accept(lexer, "CASE")) return parse_case(p, out);
    if (lexer_at_name(lexer)) return parse_named(p, out);
    if (lexer_at(lexer, "SELECT"))
        return lexer_fail(lexer, p->err,
                          "subqueries are not supported; use the DuckDB or Python connector");
    if (lexer->token.kind != TOKEN_WORD) return lexer_fail(lexer, p->err, "expected an expression");
    return lexer_fail(lexer, p->err,
                      "expected an expression (a column of this name is written \"%.*s\")",
                      STR_QUOTE(lexer->token.text));
}

/* ---- Operators ---- */

static col_status parse_prefixed(col_parser *p, const col_syntax **out) {
    if (lexer_accept(p->lexer, "NOT")) {
        COL_TRY(parse_above(p, PRECEDENCE_NOT, out));
        return make(p, SYNTAX_NOT, out, 1, out);
    }
    if (lexer_accept(p->lexer, "+")) return parse_above(p, PRECEDENCE_SIGN, out);
    if (!lexer_accept(p->lexer, "-")) return parse_atom(p, out);
    if (p->lexer->token.kind == TOKEN_NUMBER) return parse_number(p, true, out);
    COL_TRY(parse_above(p, PRECEDENCE_SIGN, out));
    return make(p, SYNTAX_NEGATE, out, 1, out);
}

/* Rewrites the pattern before "ESCAPE 'c'" to use the usual escape, the backslash. */
static col_status parse_escape(col_parser *p, const col_syntax **pattern) {
    col_lexer place = *p->lexer;
    const char *escape;
    COL_TRY(lexer_string(p->lexer, p->arena, &escape, p->err));
    col_scalar text = (*pattern)->literal;
    if (strlen(escape) != 1 || (*pattern)->kind != SYNTAX_LITERAL || text.kind != COL_STRING)
        return lexer_fail(&place, p->err,
                          "ESCAPE takes one ASCII character, after a quoted pattern");
    char *bytes;
    size_t size = 0;
    ARENA_NEW(bytes, p->arena, 2 * text.size + 1, p->err);
    for (size_t i = 0; i < text.size; i++) {
        bool escapes = text.bytes[i] == *escape && i + 1 < text.size;
        i += escapes;
        if (strchr(escapes ? "%_\\" : "\\", text.bytes[i])) bytes[size++] = '\\';
        bytes[size++] = text.bytes[i];
    }
    return make_literal(p, (col_scalar){.kind = COL_STRING, .bytes = bytes, .size = size}, pattern);
}

static col_status parse_test_operands(col_parser *p, col_syntax_kind *kind, col_syntax_list *list) {
    col_lexer *lexer = p->lexer;
    if (lexer_accept(lexer, "BETWEEN")) {
        *kind = SYNTAX_BETWEEN;
        COL_TRY(parse_into(p, PRECEDENCE_SUM, list));
        COL_TRY(lexer_expect(lexer, "AND", p->err));
        return parse_into(p, PRECEDENCE_SUM, list);
    }
    if (lexer_accept(lexer, "IN")) {
        *kind = SYNTAX_IN;
        COL_TRY(lexer_expect(lexer, "(", p->err));
        return parse_list(p, list);
    }
    if (!lexer_accept(lexer, "LIKE"))
        return lexer_fail(lexer, p->err, "expected BETWEEN, IN or LIKE");
    *kind = SYNTAX_LIKE;
    COL_TRY(parse_into(p, PRECEDENCE_SUM, list));
    return lexer_accept(lexer, "ESCAPE") ? parse_escape(p, &list->items[1]) : COL_OK;
}

/* IS [NOT] NULL, and [NOT] BETWEEN, IN and LIKE. */
static col_status parse_test(col_parser *p, const col_syntax **left) {
    col_syntax_kind kind = SYNTAX_IS_NULL;
    col_syntax_list operands = {0};
    COL_TRY(list_add(p, &operands, *left));
    bool is = lexer_accept(p->lexer, "IS"), negated = lexer_accept(p->lexer, "NOT");
    COL_TRY(is ? lexer_expect(p->lexer, "NULL", p->err) : parse_test_operands(p, &kind, &operands));
    COL_TRY(make(p, kind, operands.items, operands.count, left));
    return negated ? make(p, SYNTAX_NOT, left, 1, left) : COL_OK;
}

static bool at_test(const col_lexer *lexer) {
    return lexer_at(lexer, "IS") || lexer_at(lexer, "NOT") || lexer_at(lexer, "BETWEEN") ||
           lexer_at(lexer, "IN") || lexer_at(lexer, "LIKE");
}

static bool accept_comparison(col_lexer *lexer, col_comparison *out) {
    for (*out = COL_EQ; *out <= COL_GE; ++*out)
        if (lexer_accept(lexer, comparison_symbols[*out])) return true;
    *out = lexer_at(lexer, "==") ? COL_EQ : COL_NE;
    return lexer_accept(lexer, "==") || lexer_accept(lexer, "!=");
}

static bool accept_infix(col_lexer *lexer, col_precedence floor, col_syntax_kind *out) {
    static const col_syntax_kind kinds[] = {SYNTAX_OR,       SYNTAX_AND,      SYNTAX_ADD,
                                            SYNTAX_SUBTRACT, SYNTAX_MULTIPLY, SYNTAX_DIVIDE,
                                            SYNTAX_REMAINDER};
    for (size_t i = 0; i < COL_COUNT(kinds); i++) {
        *out = kinds[i];
        const col_operator *infix = &operator_table[*out];
        if (infix->precedence >= floor && lexer_accept(lexer, infix->symbol)) return true;
    }
    return false;
}

static col_status parse_infix(col_parser *p, col_syntax_kind kind, const col_syntax **left) {
    const col_operator *infix = &operator_table[kind];
    bool chains = kind == SYNTAX_AND || kind == SYNTAX_OR;
    col_syntax_list operands = {0};
    COL_TRY(list_add(p, &operands, *left));
    do COL_TRY(parse_into(p, infix->precedence + 1, &operands));
    while (chains && lexer_accept(p->lexer, infix->symbol));
    return make(p, kind, operands.items, operands.count, left);
}

/* An expression whose operators all hold at least as tightly as `floor`. */
static col_status parse_above(col_parser *p, col_precedence floor, const col_syntax **out) {
    if (++p->nesting > LIMIT_EXPR_DEPTH) return syntax_fail_depth(p->err);
    COL_TRY(parse_prefixed(p, out));
    for (;;) {
        col_syntax_kind kind;
        col_comparison comparison;
        const col_syntax *right;
        if (accept_infix(p->lexer, floor, &kind)) {
            COL_TRY(parse_infix(p, kind, out));
        } else if (floor <= PRECEDENCE_TEST && accept_comparison(p->lexer, &comparison)) {
            COL_TRY(parse_above(p, PRECEDENCE_SUM, &right));
            COL_TRY(make_compare(p, *out, comparison, right, out));
        } else if (floor <= PRECEDENCE_TEST && at_test(p->lexer)) {
            COL_TRY(parse_test(p, out));
        } else {
            p->nesting--;
            return COL_OK;
        }
    }
}

col_status syntax_parse(col_arena *arena, col_lexer *lexer, const col_syntax **out,
                        col_error *err) {
    return parse_above(&(col_parser){arena, lexer, err, 0}, PRECEDENCE_OR, out);
}
