/* Evaluation on batches: dictionaries, long lists, kernels, and the source that applies it all. */
#include "expr/like.h"
#include "expr/sql.h"
#include "support/rows.h"
#include "type/calendar.h"

static const col_expr *bind_sql(col_scope *scope, const char *sql) {
    const col_expr *expr;
    assert_ok(expr_bind(&test_arena, parse_sql(sql), scope, &expr, &err));
    return expr;
}

static void *allocate(size_t count, size_t size) {
    return arena_zalloc(&test_arena, count, size);
}

/* The words lie back to back, as a file's do. */
static col_vector words_vector(const col_type *type, const char *const *words, size_t count) {
    col_buf all = {0};
    for (size_t i = 0; i < count; i++) buf_puts(&all, words[i]);
    const char *bytes = keep_text(&all);
    col_str *slots = allocate(count, sizeof *slots);
    for (size_t i = 0; i < count; bytes += slots[i++].len)
        slots[i] = (col_str){bytes, strlen(words[i])};
    return (col_vector){.type = type, .length = count, .values = slots};
}

static const char *column_text(col_evaluator *evaluator, const col_expr *expr,
                               const col_vector *column) {
    col_vector result;
    col_error error;
    if (expr_evaluate(evaluator, &test_arena, expr, &(col_batch){column->length, 1, column},
                      &result, &error) != COL_OK)
        return arena_strdup(&test_arena, error.message);
    col_buf text = {0};
    for (size_t row = 0; row < result.length; row++)
        buf_printf(&text, "%s,", datum_text(&result, row));
    return keep_text(&text);
}

static void dictionaries_change_no_result(void **state) {
    (void)state;
    static const char *const words[] = {"12", "7", "012", "-3", "0", "天气", "", "Ab", "xab"};
    static const char *const sqls[] = {"s = '12'",
                                       "s > 5",
                                       "s LIKE '%b%'",
                                       "upper(s)",
                                       "length(s) + 1",
                                       "coalesce(s, 'none')",
                                       "s IS NULL OR s < '1'",
                                       "CAST(s AS int)",
                                       "CAST(s AS binary)",
                                       "CASE WHEN s > 0 THEN 84 / CAST(s AS int) END",
                                       "CASE WHEN s <> '7' THEN substr(s, 2) END"};
    uint64_t seed = 1;
    col_evaluator *evaluator = evaluator_new();
    for (size_t i = 0; i < COL_COUNT(sqls); i++) {
        col_scope scope = scope_of("s:string");
        const col_expr *expr = bind_sql(&scope, sqls[i]);
        col_vector entries = {0};
        for (uint64_t round = 0; round < 120; round++) {
            if (round % 4 == 0) {
                const char *chosen[200];
                size_t count = 1 + random_below(&seed, round % 8 ? 5 : COL_COUNT(chosen));
                for (size_t e = 0; e < count; e++)
                    chosen[e] = words[random_below(&seed, e < 3 ? 5 : COL_COUNT(words))];
                entries = words_vector(scope.columns[0], chosen, count);
                entries.dictionary_id = round % 3 ? round : 0;
            }
            size_t rows = 1 + random_below(&seed, round % 5 ? 8 : 64);
            uint32_t *codes = allocate(rows, sizeof *codes);
            for (size_t row = 0; row < rows; row++)
                codes[row] = (uint32_t)random_below(&seed, round % 2 ? entries.length
                                                                     : COL_MIN(entries.length, 3));
            uint64_t validity = random_next(&seed);
            col_vector coded = {.type = entries.type,
                                .length = rows,
                                .values = codes,
                                .dictionary = &entries,
                                .validity = round % 7 < 3 ? &validity : NULL},
                       plain;
            assert_ok(vector_flatten(&test_arena, &coded, &plain, &err));
            assert_string_equal(column_text(evaluator, expr, &coded),
                                column_text(evaluator, expr, &plain));
        }
    }
    evaluator_free(evaluator);
}

/* Without an evaluator, no window is kept and each row is printed. */
static void windows_of_integers_change_no_result(void **state) {
    (void)state;
    static const char *const sqls[] = {"CAST(n AS string)", "CAST(n AS string) LIKE '%1%'",
                                       "coalesce(CAST(n AS string), 'none')",
                                       "CAST(100 % n AS string)"};
    static const int64_t starts[] = {1, 1, 5, 20, -4, 500, INT64_MIN, INT64_MAX - 40};
    uint64_t seed = 3;
    col_evaluator *evaluator = evaluator_new();
    for (size_t i = 0; i < COL_COUNT(sqls); i++) {
        col_scope scope = scope_of("n:bigint");
        const col_expr *expr = bind_sql(&scope, sqls[i]);
        for (int round = 0; round < 200; round++) {
            size_t rows = 1 + random_below(&seed, 64);
            int64_t start = starts[random_below(&seed, COL_COUNT(starts))],
                    *values = allocate(rows, sizeof *values);
            uint64_t span = 1 + random_below(&seed, round % 2 ? 8 : 41),
                     validity = random_next(&seed);
            for (size_t row = 0; row < rows; row++)
                values[row] = start + (int64_t)random_below(&seed, span);
            col_vector column = {scope.columns[0], rows, round % 3 ? NULL : &validity,
                                 .values = values};
            assert_string_equal(column_text(evaluator, expr, &column),
                                column_text(NULL, expr, &column));
        }
    }
    evaluator_free(evaluator);
}

static void errors_name_the_operation_and_the_value(void **state) {
    (void)state;
    col_scope scope = scope_of("s:string");
    const col_expr *expr = bind_sql(&scope, "CAST(s AS tinyint) * CAST(s AS tinyint)");
    col_vector bad = words_vector(scope.columns[0], (const char *[]){"1", "x"}, 2),
               large = words_vector(scope.columns[0], (const char *[]){"12"}, 1);
    assert_string_equal(column_text(NULL, expr, &bad),
                        "CAST(s AS tinyint): cannot cast 'x' to tinyint");
    assert_non_null(strstr(column_text(NULL, expr, &large), "overflows tinyint"));
}

static void selects_by_a_hundred_thousand_values(void **state) {
    (void)state;
    enum { VALUES = 100000, ROWS = 3000 };
    col_buf sql = {0};
    for (size_t i = 0; i < VALUES; i++)
        buf_printf(&sql, "%s%zu", i ? "," : "n IN (", i * 7919 % VALUES * 3);
    buf_puts(&sql, ")");
    col_scope scope = scope_of("n:bigint");
    const col_expr *expr = bind_sql(&scope, keep_text(&sql));
    assert_non_null(strstr(expr_text(expr), "54, 57, ... 99980 more)"));

    int64_t *values = allocate(ROWS, sizeof *values);
    for (int64_t row = 0; row < ROWS; row++) values[row] = row * 200;
    uint32_t rows[ROWS + 16];
    size_t count;
    col_vector column = {.type = scope.columns[0], .length = ROWS, .values = values};
    assert_ok(
        expr_select(NULL, &test_arena, expr, &(col_batch){ROWS, 1, &column}, rows, &count, &err));
    assert_int_equal(count, 500);
    for (size_t i = 0; i < count; i++) assert_int_equal(rows[i], 3 * i);
}

static void date_kernels_match_the_calendar(void **state) {
    (void)state;
    enum { COUNT = 150000 }; /* A whole cycle of 400 years, and then days far apart. */
    int64_t *days = allocate(COUNT, sizeof *days), *parts = allocate(COUNT, sizeof *parts);
    for (int64_t i = 0; i < COUNT; i++) days[i] = i < 147000 ? i - 73000 : (i - 148500) * 250007;
    for (col_cpu cpu = CPU_BASELINE; cpu <= cpu_best(); cpu++) {
        for (col_date_part part = DATE_YEAR; part <= DATE_DAY; part++) {
            assert_true(compute_kernels(cpu)->date_part(part, days, COUNT, parts));
            for (size_t i = 0; i < COUNT; i++) {
                col_date date = date_from_days(days[i]);
                assert_int_equal(parts[i], ((int64_t[]){date.year, date.month, date.day})[part]);
            }
        }
        for (size_t i = 0; i + 5 <= COUNT;
             i += 5) { /* Short runs, which may lie within 1901 to 2099. */
            assert_true(compute_kernels(cpu)->date_part(DATE_YEAR, days + i, 5, parts));
            for (size_t j = 0; j < 5; j++)
                assert_int_equal(parts[j], date_from_days(days[i + j]).year);
        }
        assert_false(compute_kernels(cpu)->date_part(DATE_YEAR, &(int64_t){INT32_MIN}, 1, parts));
    }
}

static char *random_word(uint64_t *seed, size_t length) {
    char *word = allocate(length + 1, 1);
    for (size_t i = 0; i < length; i++) word[i] = random_below(seed, 4) ? 'a' : 'b';
    return word;
}

static void a_search_never_joins_neighbours(void **state) {
    (void)state;
    enum { ROWS = 1100 };
    uint64_t seed = 2;
    for (int round = 0; round < 60; round++) {
        const char *words[ROWS], *needle = random_word(&seed, 1 + random_below(&seed, 12));
        for (size_t row = 0; row < ROWS; row++)
            words[row] = random_word(&seed, random_below(&seed, row % 9 ? 9 : 300));
        col_pattern pattern;
        assert_ok(pattern_compile(
            &test_arena, str_from(arena_printf(&test_arena, "%%%s%%", needle)), &pattern, &err));
        for (col_cpu cpu = CPU_BASELINE; cpu <= cpu_best(); cpu++) {
            uint64_t live[ROWS / 64 + 1], bits[ROWS / 64 + 1] = {0};
            memset(live, 0xff, sizeof live);
            pattern_mark(compute_kernels(cpu), &pattern, words_vector(NULL, words, ROWS).values,
                         ROWS, live, bits);
            for (size_t row = 0; row < ROWS; row++)
                assert_int_equal(bitmap_get(bits, row), strstr(words[row], needle) != NULL);
        }
    }
}

static col_source *numbers_source(const col_type *schema, size_t first, size_t step, size_t rows) {
    int64_t *values = allocate(rows, sizeof *values);
    for (size_t row = 0; row < rows; row++) values[row] = (int64_t)(first + row * step);
    col_vector *vectors = allocate(2, sizeof *vectors);
    const col_type *column = &schema->children[0],
                   *leaf = column->child_count ? column->children : column;
    vectors[0] = vectors[1] = (col_vector){.type = leaf, .length = rows, .values = values};
    if (column != leaf)
        vectors[0] = (col_vector){.type = column, .length = rows, .children = &vectors[1]};
    col_batch *batch = allocate(1, sizeof *batch);
    *batch = (col_batch){rows, 1, vectors};
    return source_of_batch(&test_arena, schema, batch, 100, 7);
}

static void a_source_is_filtered_then_projected(void **state) {
    (void)state;
    const col_type *input = scope_of("st:struct<n:int>").schema,
                   *output = scope_of("next:int").schema;
    col_select_item item = {parse_sql("st.n + 1"), "next"};
    col_source *source;
    assert_ok(expr_source(numbers_source(input, 0, 1, 1000),
                          parse_sql("1 / st.n > 0 AND st.n <> 0 AND next % 20 = 1"), &item, 1,
                          &source, &err));
    assert_true(type_equal(source->schema, output));
    drained got = drain_source(source, 2),
            want = drain_source(numbers_source(output, 21, 20, 49), 1);
    assert_string_equal(buf_cstr(&got.text), buf_cstr(&want.text));
    drained_free(&got);
    drained_free(&want);
    assert_fails(
        expr_source(numbers_source(input, 0, 1, 10), parse_sql("nope"), NULL, 0, &source, &err),
        COL_EINVAL, "nope");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(dictionaries_change_no_result),
                                       cmocka_unit_test(windows_of_integers_change_no_result),
                                       cmocka_unit_test(errors_name_the_operation_and_the_value),
                                       cmocka_unit_test(selects_by_a_hundred_thousand_values),
                                       cmocka_unit_test(date_kernels_match_the_calendar),
                                       cmocka_unit_test(a_search_never_joins_neighbours),
                                       cmocka_unit_test(a_source_is_filtered_then_projected)};
    return cmocka_run_group_tests(tests, NULL, free_test_arena);
}
