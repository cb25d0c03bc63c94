#include "expr/sql.h"

col_arena test_arena;

int free_test_arena(void **state) {
    (void)state;
    arena_free(&test_arena);
    return 0;
}

const col_syntax *parse_sql(const char *sql) {
    col_lexer lexer = lexer_start(str_from(sql));
    const col_syntax *syntax;
    assert_ok(syntax_parse(&test_arena, &lexer, &syntax, &err));
    assert_ok(lexer_expect_end(&lexer, &err));
    return syntax;
}

col_scope scope_of(const char *schema) {
    col_type *parsed;
    assert_ok(schema_parse(&test_arena, schema, &parsed, &err));
    return (col_scope){.schema = parsed};
}

const char *keep_text(col_buf *text) {
    const char *kept = arena_strdup(&test_arena, buf_cstr(text));
    buf_free(text);
    return kept;
}

const char *syntax_text(const col_syntax *syntax) {
    col_buf text = {0};
    syntax_print(syntax, &text);
    return keep_text(&text);
}

const char *expr_text(const col_expr *expr) {
    col_buf text = {0};
    expr_print(expr, &text);
    return keep_text(&text);
}

const char *datum_text(const col_vector *vector, size_t row) {
    col_datum datum = vector_get(vector, row);
    col_buf text = {0};
    if (datum.is_null) return "NULL";
    value_print(vector->type, &datum.value, &text);
    return keep_text(&text);
}
