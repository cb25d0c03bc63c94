#include "expr/sql.h"

static const struct print_case {
    const char *name, *printed;
} print_cases[] = {
    {"a+b*c", "a + b * c"},
    {"(a+b)*c", "(a + b) * c"},
    {"a-(b-c)-d", "a - (b - c) - d"},
    {"a or b and not c", "a OR b AND NOT c"},
    {"(a or b) and not (c = 1)", "(a OR b) AND NOT (c = 1)"},
    {"not a = 1 and b", "NOT (a = 1) AND b"},
    {"a != 1 or a == 2", "a <> 1 OR a = 2"},
    {"a not between 1 and 2 and b", "a NOT BETWEEN 1 AND 2 AND b"},
    {"a is not null is null", "(a IS NOT NULL) IS NULL"},
    {"a not in (1,'it''s',null)", "a NOT IN (1, 'it''s', NULL)"},
    {"- - 1 - -a", "-(-1) - -a"},
    {"-9223372036854775808 + 9223372036854775808", "-9223372036854775808 + 9223372036854775808"},
    {"1.50 + .5 + 15E-1", "1.50 + .5 + 1.5e0"},
    {"`a b`.\"c\"\"d\" + \"from\" + `e` + 用户 + 2024_sales",
     "\"a b\".\"c\"\"d\" + \"from\" + e + 用户 + 2024_sales"},
    {"COUNT(*) + Count(1) + count(distinct a)", "count(*) + count(1) + count(DISTINCT a)"},
    {"case a when 1 then 2 end", "CASE WHEN a = 1 THEN 2 END"},
    {"cast(a as INTEGER) + cast(a as Decimal(5)) + cast(a as numeric)",
     "CAST(a AS int) + CAST(a AS decimal(5,0)) + CAST(a AS decimal(10,0))"},
    {"date > date '2024-01-31'", "date > DATE '2024-01-31'"},
    {"timestamp '2024-01-31T12:00:00.250'", "TIMESTAMP '2024-01-31 12:00:00.25'"},
    {"x = x'00Ff'", "x = X'00ff'"},
    {"a like 'x!%\\!!' escape '!'", "a LIKE 'x\\%\\\\!'"},
    {"a /* b */ + -- c\n d", "a + d"},
};

static void prints_what_parses_back(void **state) {
    const struct print_case *c = *state;
    const col_syntax *syntax = parse_sql(c->name);
    assert_string_equal(syntax_text(syntax), c->printed);
    assert_true(syntax_equal(NULL, syntax, parse_sql(c->printed)));
}

static const struct error_case {
    const char *name, *message;
} error_cases[] = {
    {"a = ", "line 1, column 4: expected an expression\n  a = \n     ^"},
    {"a = 1 AND\n  名 >< 2", "line 2, column 6: expected an expression\n    名 >< 2\n        ^"},
    {"a = 'open", "column 5: this quote is never closed"},
    {"a /* open", "column 3: this comment is never closed"},
    {"(a", "expected \")\""},
    {"a b", "unexpected \"b\""},
    {"a NOT 1", "expected BETWEEN, IN or LIKE"},
    {"a IS 1", "expected NULL"},
    {"a IN ()", "expected an expression"},
    {"a IN (SELECT 1)", "subqueries are not supported"},
    {"order > 1", "is written \"order\""},
    {"DATE '2023-02-29'", "column 6: expected a real date"},
    {"CAST(a AS wibble)", "column 11"},
    {"CAST(a AS decimal(39,0))", "column 11"},
    {"d + INTERVAL '1' DAY", "there are no intervals"},
    {"1e999", "too large"},
    {"X'123'", "pairs of hex digits"},
    {"CASE WHEN a THEN 1", "expected END"},
};

static void shows_the_error(void **state) {
    const struct error_case *c = *state;
    col_filter *filter;
    assert_fails(col_filter_parse(c->name, &filter, &err), COL_EINVAL, c->message);
    assert_null(filter);
}

static const char *repeat(const char *before, size_t count, const char *middle, const char *after) {
    col_buf text = {0};
    for (size_t i = 0; i < count; i++) buf_puts(&text, before);
    buf_puts(&text, middle);
    for (size_t i = 0; i < count; i++) buf_puts(&text, after);
    return keep_text(&text);
}

static void refuses_past_its_limits(void **state) {
    (void)state;
    col_filter *filter;
    assert_int_equal(parse_sql(repeat("", LIMIT_EXPR_DEPTH - 1, "a", "+1"))->depth,
                     LIMIT_EXPR_DEPTH);
    assert_int_equal(parse_sql(repeat("", 5000, "a", " OR a"))->depth, 2);
    const char *deep[] = {repeat("", LIMIT_EXPR_DEPTH, "a", "+1"), repeat("(", 100000, "a", ")"),
                          repeat("NOT ", 100000, "a", ""), repeat("- ", 100000, "a", "")};
    for (size_t i = 0; i < COL_COUNT(deep); i++)
        assert_fails(col_filter_parse(deep[i], &filter, &err), COL_ELIMIT, "nested more than");
    /* Short, but each level would double the work. */
    assert_fails(col_filter_parse(repeat("(", 60, "a", " BETWEEN b AND c)"), &filter, &err),
                 COL_ELIMIT, "terms");
    assert_fails(col_filter_parse(repeat("CASE ", 60, "a", " WHEN 1 THEN 1 WHEN 2 THEN 2 END"),
                                  &filter, &err),
                 COL_ELIMIT, "terms");
}

static void compares_columns_by_what_they_name(void **state) {
    (void)state;
    const col_type *schema = scope_of("day:date,x:int,X:int").schema;
    assert_true(syntax_equal(schema, parse_sql("YEAR(Day)"), parse_sql("year(`day`)")));
    assert_false(syntax_equal(schema, parse_sql("x"), parse_sql("X")));
    assert_false(syntax_equal(schema, parse_sql("count(x)"), parse_sql("count(DISTINCT x)")));
    assert_false(syntax_equal(schema, parse_sql("x + 1"), parse_sql("x + 1.0")));
    assert_true(syntax_has_aggregate(parse_sql("1 + round(AVG(x))")));
    assert_false(syntax_has_aggregate(parse_sql("1 + round(x)")));
}

static void names_a_select_list(void **state) {
    (void)state;
    col_lexer lexer = lexer_start(str_from("A, st.X, a+1, a b, a AS \"c d\", * FROM"));
    col_select_item *items;
    size_t count;
    assert_ok(select_list_parse(&test_arena, &lexer, &items, &count, &err));
    assert_true(lexer_at(&lexer, "FROM"));
    assert_ok(select_list_expand(&test_arena, scope_of("a:int,st:struct<x:int>").schema, &items,
                                 &count, &err));
    const char *names[] = {"a", "st.x", "a + 1", "b", "c d", "a", "st"};
    assert_int_equal(count, COL_COUNT(names));
    for (size_t i = 0; i < COL_COUNT(names); i++) assert_string_equal(items[i].alias, names[i]);
}

static col_filter *equals(const char *column, int64_t value) {
    return col_filter_compare(column, COL_EQ, &(col_scalar){.kind = COL_INTEGER, .integer = value});
}

static void builds_what_it_would_parse(void **state) {
    (void)state;
    col_scalar values[] = {{.kind = COL_DECIMAL, .bytes = "-1.5x", .size = 4}, {.kind = COL_NULL}};
    col_filter *filter = col_filter_and(
        equals("a", 1), col_filter_and(col_filter_or(col_filter_like("s", "x%"),
                                                     col_filter_not(col_filter_is_null("st.x"))),
                                       col_filter_in("d", values, 2)));
    assert_string_equal(syntax_text(filter->root),
                        "a = 1 AND (s LIKE 'x%' OR st.x IS NOT NULL) AND d IN (-1.5, NULL)");
    assert_null(col_filter_or(filter, NULL));
    assert_null(col_filter_not(NULL));
}

static void builds_long_chains_from_either_end(void **state) {
    (void)state;
    enum { HALF = 20000 };
    col_filter *filter = equals("a", 0);
    for (int64_t i = 1; i <= HALF; i++)
        filter = col_filter_or(equals("a", -i), col_filter_or(filter, equals("a", i)));
    assert_int_equal(filter->root->operand_count, 2 * HALF + 1);
    for (int64_t i = -HALF; i <= HALF; i++)
        assert_int_equal(filter->root->operands[i + HALF]->operands[1]->literal.integer, i);
    col_filter_free(filter);
}

static void assert_refused(col_filter *filter, col_status status, const char *message) {
    col_scope scope = scope_of("a:int");
    const col_condition *conditions;
    size_t count;
    assert_fails(filter_bind(&test_arena, filter, &scope, &conditions, &count, &err), status,
                 message);
    col_filter_free(filter);
}

static void reports_a_builders_fault_when_bound(void **state) {
    (void)state;
    col_filter *deep = equals("a", 1);
    for (int i = 0; i < 1000; i++) deep = col_filter_not(col_filter_and(deep, equals("a", 2)));
    assert_refused(deep, COL_ELIMIT, "nested more than");
    assert_refused(col_filter_and(equals("a", 1), col_filter_is_null(NULL)), COL_EINVAL, "is NULL");
    assert_refused(col_filter_compare("a", COL_EQ,
                                      &(col_scalar){.kind = COL_DECIMAL, .bytes = "1x", .size = 2}),
                   COL_EINVAL, "1x is not a decimal");
}

int main(void) {
    const struct CMUnitTest others[] = {cmocka_unit_test(refuses_past_its_limits),
                                        cmocka_unit_test(compares_columns_by_what_they_name),
                                        cmocka_unit_test(names_a_select_list),
                                        cmocka_unit_test(builds_what_it_would_parse),
                                        cmocka_unit_test(builds_long_chains_from_either_end),
                                        cmocka_unit_test(reports_a_builders_fault_when_bound)};
    struct CMUnitTest tests[COL_COUNT(print_cases) + COL_COUNT(error_cases)];
    size_t count = 0;
    ADD_CASES(tests, &count, print_cases, prints_what_parses_back);
    ADD_CASES(tests, &count, error_cases, shows_the_error);
    return cmocka_run_group_tests(tests, NULL, free_test_arena) +
           cmocka_run_group_tests(others, NULL, free_test_arena);
}
