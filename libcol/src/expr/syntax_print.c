/* Syntax trees as SQL, with no more brackets than they need. */
#include "expr/syntax.h"
#include "type/value.h"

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
