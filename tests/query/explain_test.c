/* What EXPLAIN says. tests/interop/test_queries.py follows its advice on larger tables. */
#include "fixture.h"
#include "query/remedy.h"

#define GROUPED "SELECT deptno, year(hiredate), sum(sal) FROM 'emp.orc' GROUP BY 1, 2"
#define COUNT_WHERE "EXPLAIN ANALYZE SELECT sum(id) FROM 'log.orc' WHERE "

static const struct explain_case {
    const char *name, *sql, *parts[4], *absent;
} explain_cases[] = {
    {"stages",
     "EXPLAIN " GROUPED,
     {"Stage 2 (merge) depends on stage 1", "Stage 3 (fetch) depends on stage 2",
      "keys: deptno, year(hiredate)", "sum(sal) decimal(17,2)"},
     "actual"},
    {"estimates from sketches",
     "EXPLAIN FORMAT JSON SELECT code FROM 'log.orc' GROUP BY code",
     {"\"estimated_rows\":20000", "\"estimated_rows\":50,", "\"columns\":\"COMPLETE\""},
     "ANALYZE"},
    {"actual rows", "EXPLAIN ANALYZE " GROUPED, {"actual: 10 rows", "actual: 7 rows"}, NULL},
    {"top N",
     "EXPLAIN SELECT job FROM 'emp.orc' ORDER BY sal DESC LIMIT 2",
     {"Top N (partial)", "keys: sal DESC NULLS LAST", "estimated: 2 rows"},
     NULL},
    {"text", "EXPLAIN SELECT job FROM 'emp.csv'", {"Column stats: NONE", "colconvert"}, "FUNNEL"},
    {"partitions",
     "EXPLAIN FORMAT JSON SELECT job FROM 'staff' WHERE deptno = 10",
     {"\"partitions\":{\"total\":4,\"by_partition\":3,",
      "\"files\":{\"total\":4,\"by_partition\":3,"},
     "colconvert"},
    {"a range that prunes",
     COUNT_WHERE "id BETWEEN 150 AND 160",
     {"Row groups left: 1 of"},
     "why no more"},
    {"nulls that prune", COUNT_WHERE "note IS NULL", {"holds for every row"}, "fix:"},
    {"no bloom filter",
     COUNT_WHERE "user = 'U10001'",
     {"user has no bloom filter",
      "\n      colconvert log.orc -o log-indexed.orc --bloom user --stride 100\n"},
     NULL},
    {"overlapping ranges",
     COUNT_WHERE "bucket < 3",
     {"ranges of bucket overlap", "--sort-by bucket"},
     "--bloom"},
    {"a value in every group", COUNT_WHERE "bucket = 3", {"--sort-by bucket"}, "--bloom"},
    {"most rows match", COUNT_WHERE "bucket > 3", {"no layout would"}, "fix:"},
    {"a function",
     COUNT_WHERE "lower(user) = 'u10001'",
     {"hides the column", "--select '*, lower(user) AS lower_user' --sort-by lower_user",
      "WHERE lower_user = 'u10001'"},
     NULL},
    {"text compared with a number",
     COUNT_WHERE "code = 17",
     {"a number is compared", "--sort-by code"},
     NULL},
    {"numbers that would sort otherwise as text", COUNT_WHERE "code < 5", {"comes before"}, "'5'"},
    {"numbers in text of one length",
     "EXPLAIN SELECT 1 FROM 'codes.orc' WHERE code >= 7 AND code <= 120",
     {"Quote the numbers", "WHERE code >= 7 AND code >= '007' AND code <= 120 AND code <= '120'"},
     "colconvert"},
    {"quotes alone for equality",
     "EXPLAIN SELECT 1 FROM 'codes.orc' WHERE code = 7",
     {"WHERE code = '007'"},
     "AND"},
    {"quotes under NOT",
     "EXPLAIN SELECT 1 FROM 'codes.orc' WHERE NOT code < 900",
     {"NOT (code < 900) AND NOT (code < '900')"},
     NULL},
    {"arithmetic that every row meets",
     COUNT_WHERE "id / (bucket + 1) > 19000",
     {"--select"},
     NULL},
    {"arithmetic behind a guard",
     COUNT_WHERE "bucket <> 0 AND id / bucket = 7",
     {"several columns"},
     "--select"},
    {"a line feed in a literal", COUNT_WHERE "user LIKE '%\n\x1b'", {"\\n\\x1b", "$'"}, "\x1b"},
};

static void check_explain(void **state) {
    const struct explain_case *c = *state;
    const char *plan = query_text(c->sql);
    for (size_t i = 0; i < COL_COUNT(c->parts) && c->parts[i]; i++)
        assert_contains(plan, c->parts[i]);
    if (c->absent && strstr(plan, c->absent)) fail_msg("\"%s\" in:\n%s", c->absent, plan);
}

/* A damaged stream of data fails the query, and so shows whether it was read. */
static void explain_reads_no_data(void **state) {
    (void)state;
    col_write_options options = COL_WRITE_OPTIONS_INIT;
    options.compression = "none";
    load_text("s\na\nmarker\nz\n", "s:string", "damaged.orc", &options);
    col_buf file = read_file("damaged.orc");
    char *marker = memmem(file.data, file.size, "marker", 6);
    assert_non_null(marker);
    *marker ^= 1;
    write_file("damaged.orc", file.data, file.size);
    buf_free(&file);
    const char *plan;
    assert_ok(try_query("EXPLAIN SELECT s FROM 'damaged.orc' WHERE s > 'b'", NULL, &plan, &err));
    assert_fails(try_query("EXPLAIN ANALYZE SELECT s FROM 'damaged.orc'", NULL, &plan, &err),
                 COL_ECORRUPT, "damaged.orc");
}

static void the_types_of_a_text_under_a_megabyte_are_exact(void **state) {
    (void)state;
    col_buf text = {0};
    buf_puts(&text, "a,b\n");
    for (int row = 0; row < 50000; row++) buf_printf(&text, "%d,padding\n", row);
    buf_puts(&text, "abc,x\n");
    write_file("late.csv", text.data, text.size);
    buf_free(&text);
    assert_contains(query_text("EXPLAIN SELECT * FROM 'late.csv' WHERE a = 'abc'"), "a string");
}

static void a_shell_reads_quoted_words_back(void **state) {
    (void)state;
    static const char *const words[] = {"plain.orc", "",     "a b",    "it's",        "$(id) `id`",
                                        "*",         "北京", "a\\b\"", "a\n'\x1b\\7", "\xff"};
    for (size_t i = 0; i < COL_COUNT(words); i++) {
        col_buf script = {0};
        buf_puts(&script, "printf %s ");
        shell_print_word(str_from(words[i]), &script);
        write_file("word.sh", script.data, script.size);
        buf_free(&script);
        const char *printed;
        assert_int_equal(run_shell("bash word.sh", &printed), 0);
        assert_string_equal(printed, words[i]);
    }
}

int main(void) {
    struct CMUnitTest tests[3 + COL_COUNT(explain_cases)] = {
        cmocka_unit_test(explain_reads_no_data),
        cmocka_unit_test(the_types_of_a_text_under_a_megabyte_are_exact),
        cmocka_unit_test(a_shell_reads_quoted_words_back)};
    size_t count = 3;
    ADD_CASES(tests, &count, explain_cases, check_explain);
    return cmocka_run_group_tests(tests, fixture_setup, NULL);
}
