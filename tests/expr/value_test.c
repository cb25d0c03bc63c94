/* What expressions come to. Each runs twice: folded as a constant, and on vectors, where every
 * CAST(literal AS type) in it has become a column. */
#include "expr/sql.h"

enum { ROWS = 70, MOST_COLUMNS = 8 };

typedef struct {
    const char *name, *type, *text; /* The type is "error" for COL_EDATA. */
} value_case;

/* What Spark has no word for, or where libcol differs from it on purpose. */
static const value_case own_cases[] = {
    {"CAST('4945535469948957' AS string) = 4945535469948956", "boolean", "false"},
    {"CAST('0123456789012345678901234567890123456789012' AS string) > 1e41", "boolean", "true"},
    {"CAST(' +012.500 ' AS string) = 12.5", "boolean", "true"},
    {"CAST('1e-1' AS string) = CAST(0.1 AS double)", "boolean", "true"},
    {"CAST('-0.0' AS string) = CAST(0 AS int)", "boolean", "true"},
    {"CAST('-1.25' AS string) < -1.2", "boolean", "true"},
    {"CAST('9' AS string) BETWEEN 0.09 AND 10", "boolean", "true"},
    {"CAST('1e99999999999999' AS string) < CAST('Infinity' AS double)", "boolean", "true"},
    {"CAST('12abc' AS string) <> 12", "boolean", "NULL"},
    {"CAST('' AS string) IN (0, 1)", "boolean", "NULL"},
    {"CAST(9007199254740993 AS bigint) > '9007199254740992.5'", "boolean", "true"},
    {"CAST('ab' AS char(5)) = 'ab   '", "boolean", "true"},
    {"CAST('ab ' AS char(5)) = CAST('ab  ' AS string)", "boolean", "true"},
    {"CAST('ab' AS varchar(5)) = 'ab '", "boolean", "false"},
    {"CAST(CAST('天气预报' AS string) AS varchar(3))", "error", ""},
    {"CAST(CAST(X'ff' AS binary) AS string)", "error", ""},
    {"CAST('2024-03-01' AS date) - CAST('2024-02-01' AS date)", "int", "29"},
    {"CAST('2024-03-01' AS date) + 2147483647", "error", ""},
    {"CAST(99999999999999999999999999999999999999 AS decimal(38,0)) % "
     "0.00000000000000000000000000000000000017",
     "decimal(38,38)", "0.00000000000000000000000000000000000004"},
    /* At the edges of the ways for 64 bits. The values are those of Python's decimal module. */
    {"CAST(-9223372036854775808 AS bigint) / CAST(-0.7 AS decimal(1,1))", "decimal(27,6)",
     "13176245766935394011.428571"},
    {"CAST(CAST(-127.99 AS decimal(5,2)) AS tinyint)", "tinyint", "-127"},
    {"CAST(CAST(-128.99 AS decimal(5,2)) AS tinyint)", "tinyint", "-128"},
    {"CAST(CAST(128.00 AS decimal(5,2)) AS tinyint)", "error", ""},
    {"CAST(CAST(-99.95 AS decimal(4,2)) AS decimal(3,1))", "error", ""},
    {"round(CAST(-0.5 AS decimal(18,18)))", "decimal(1,0)", "-1"},
    {"abs(CAST(-9223372036854775808 AS decimal(19,0)))", "decimal(19,0)", "9223372036854775808"},
    {"CAST(CAST('1969-12-31 23:59:58.5' AS timestamp) AS date)", "date", "1969-12-31"},
    {"CAST(CAST(185542587187200 AS timestamp) AS date)", "error", ""}, /* Day 2^31. */
    {"CAST('1.5' AS string) + 1", "double", "2.5"},
    {"year(CAST('1970-01-01' AS date) + 2147483647)", "int", "5881580"},
    {"CAST('2024-01-01 00:00:00.000000001' AS timestamp) > DATE '2024-01-01'", "boolean", "true"},
    {"substr(CAST('abc' AS string), -9223372036854775808, 9223372036854775807)", "string", "ab"},
};

typedef struct {
    col_computed computed[MOST_COLUMNS];
    col_vector vectors[MOST_COLUMNS];
    size_t count;
} lifted;

static void lift_casts(const col_syntax *syntax, lifted *columns) {
    for (size_t i = 0; i < syntax->operand_count; i++) lift_casts(syntax->operands[i], columns);
    if (syntax->kind != SYNTAX_CAST || syntax->operands[0]->kind != SYNTAX_LITERAL) return;
    const col_expr *constant;
    col_datum datum;
    assert_ok(expr_bind_computed(&test_arena, syntax, NULL, NULL, 0, &constant, &err));
    assert_true(expr_is_constant(constant, &datum) && columns->count < MOST_COLUMNS);
    columns->computed[columns->count] = (col_computed){syntax, expr_type(constant)};
    assert_ok(vector_constant(&test_arena, expr_type(constant), &datum, ROWS,
                              &columns->vectors[columns->count++], &err));
}

static bool gives(const value_case *c, const col_syntax *syntax, const lifted *columns) {
    const col_expr *expr;
    assert_ok(expr_bind_computed(&test_arena, syntax, NULL, columns->computed, columns->count,
                                 &expr, &err));
    col_evaluator *evaluator = evaluator_new();
    col_vector result;
    col_status status =
        expr_evaluate(evaluator, &test_arena, expr,
                      &(col_batch){ROWS, columns->count, columns->vectors}, &result, NULL);
    const char *type = status == COL_EDATA ? "error" : "failure", *text = "";
    if (status == COL_OK) {
        col_buf printed = {0};
        type_print(expr_type(expr), &printed);
        type = keep_text(&printed);
        text = datum_text(&result, 0);
        assert_string_equal(datum_text(&result, ROWS - 1), text);
    }
    evaluator_free(evaluator);
    if (strcmp(type, c->type) == 0 && strcmp(text, c->text) == 0) return true;
    print_error("%s, with %zu columns: %s \"%s\"; wanted %s \"%s\"\n", c->name, columns->count,
                type, text, c->type, c->text);
    return false;
}

static bool holds(const value_case *c) {
    const col_syntax *syntax = parse_sql(c->name);
    lifted none = {0}, columns = {0};
    lift_casts(syntax, &columns);
    return gives(c, syntax, &none) && gives(c, syntax, &columns);
}

static void check_own(void **state) {
    assert_true(holds(*state));
}

static void agrees_with_spark(void **state) {
    (void)state;
    col_buf file = read_file("testdata/expressions/spark.tsv");
    char *rest = (char *)keep_text(&file);
    size_t count = 0, wrong = 0;
    for (; *rest; count++) {
        value_case c;
        c.name = strsep(&rest, "\t");
        c.type = strsep(&rest, "\t");
        c.text = strsep(&rest, "\n");
        wrong += !holds(&c);
    }
    assert_true(count > 150);
    assert_int_equal(wrong, 0);
}

int main(void) {
    struct CMUnitTest tests[COL_COUNT(own_cases) + 1] = {cmocka_unit_test(agrees_with_spark)};
    size_t count = 1;
    ADD_CASES(tests, &count, own_cases, check_own);
    return cmocka_run_group_tests(tests, NULL, free_test_arena);
}
