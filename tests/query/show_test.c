/* Statements about tables, and answers from statistics. */
#include "fixture.h"

#include <unistd.h>

static const struct show_case {
    const char *name, *sql, *part;
} show_cases[] = {
    {"partitions", "SHOW PARTITIONS 'staff'", "deptno=10\ndeptno=20\ndeptno=30\n"},
    {"some partitions", "show partitions 'staff' partition (deptno = 20)",
     "partition\ndeptno=20\n"},
    {"the null partition", "SHOW PARTITIONS 'staff' PARTITION (deptno = NULL)",
     "partition\ndeptno=__HIVE_DEFAULT_PARTITION__\n"},
    {"a partition's figures", "SHOW TABLE STATS 'staff'", "\ndeptno=30\t1\t1\t3\t"},
    {"a table's figures", "SHOW TABLE STATS 'staff' PARTITION (deptno)", "\nTotal\t4\t4\t10\t"},
    {"a string column", "SHOW COLUMN STATS 'staff'",
     "\njob\tstring\tanalyst\tsales\t0\t5\t5.9\t8\t\\N\t\\N\t\\N\n"},
    {"a column with nulls", "SHOW COLUMN STATS 'emp.orc'", "\ncomm\tint\t0\t1400\t7\t3\t\\N\t"},
    {"a column of nulls", "SHOW COLUMN STATS 'staff' PARTITION (deptno = '10')",
     "\ncomm\tint\t\\N\t\\N\t3\t0\t\\N\t\\N\t\\N\t\\N\t\\N\n"},
    {"columns", "DESC 'staff'", "\ndeptno\tint\tpartition column\n"},
    {"the columns of text", "DESCRIBE 'emp.csv'", "\nhiredate\tdate\t\"\"\n"},
    {"one column", "DESCRIBE 'emp.orc' SAL", "comment\nsal\tdecimal(7,2)\t\"\"\n"},
    {"a table in detail", "DESCRIBE EXTENDED 'staff'", "\nnumRows\t10\t"},
    {"a partition in detail", "DESCRIBE FORMATTED 'staff' PARTITION (deptno = 10)",
     "staff/deptno=10\t"},
    {"a column in detail", "DESCRIBE FORMATTED 'staff' PARTITION (deptno = 30) sal",
     "\nmin\t1250.25\nmax\t1600.00\nnum_nulls\t0\ndistinct_count\t3\n"},
    {"our files need no ANALYZE", "ANALYZE TABLE 'staff' COMPUTE STATISTICS FOR COLUMNS job, sal",
     "\n0\t4\t0\n"},
    {"ANALYZE of a partition", "ANALYZE TABLE 'staff' PARTITION (deptno=10) COMPUTE STATISTICS",
     "\n0\t1\t0\n"},
    {"COMPUTE STATS", "COMPUTE STATS 'emp.orc'", "\n0\t1\t0\n"},
    {"DDL", "SHOW CREATE TABLE 'staff'", "PARTITIONED BY"},
};

static void check_show(void **state) {
    const struct show_case *c = *state;
    assert_contains(query_text(c->sql), c->part);
}

static void mistakes_are_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"SHOW PARTITIONS 'emp.orc'", "not partitioned"},
        {"SHOW TABLES", "expected PARTITIONS"},
        {"SHOW TABLE STATS 'emp.csv'", "colconvert"},
        {"SHOW PARTITIONS 'staff' PARTITION (job = 'clerk')", "job"},
        {"DESCRIBE 'staff' jab", "job"},
        {"DESCRIBE 'staff' sal + 1", "name of a column"},
        {"ANALYZE TABLE 'staff'", "COMPUTE STATISTICS"}};
    const char *rows;
    for (size_t i = 0; i < COL_COUNT(cases); i++)
        assert_fails(try_query(cases[i][0], NULL, &rows, &err), COL_EINVAL, cases[i][1]);
}

static void only_whole_files_are_answered_from_statistics(void **state) {
    (void)state;
    static const struct {
        const char *sql;
        bool answered;
    } cases[] = {
        {"EXPLAIN SELECT count(*), count(comm), min(job), max(sal) + 1 FROM 'emp.orc'", true},
        {"EXPLAIN SELECT count(1), max(deptno) FROM 'staff' WHERE deptno > 10", true},
        {"EXPLAIN SELECT count(*) FROM 'staff' WHERE sal > 1400", false},
        {"EXPLAIN SELECT min(sal + 1) FROM 'emp.orc'", false},
        {"EXPLAIN SELECT count(DISTINCT job) FROM 'emp.orc'", false},
        {"EXPLAIN SELECT count(*) FROM 'emp.orc' GROUP BY job", false}};
    for (size_t i = 0; i < COL_COUNT(cases); i++)
        assert_int_equal(!!strstr(query_text(cases[i].sql), "From Statistics"), cases[i].answered);

    col_query_options options = COL_QUERY_OPTIONS_INIT;
    options.no_pushdown = 1;
    const char *plan;
    assert_ok(try_query(cases[0].sql, &options, &plan, &err));
    assert_null(strstr(plan, "From Statistics"));
}

static void answers_follow_the_files(void **state) {
    (void)state;
    static const char sql[] = "SELECT count(*) n, max(x) x FROM 'live'";
    col_write_options append = COL_WRITE_OPTIONS_INIT;
    append.mode = COL_APPEND;
    load_text("x\n1\n2\n", "x:int", "live", &append);
    assert_string_equal(query_text(sql), "n\tx\n2\t2\n");
    load_text("x\n9\n", "x:int", "live/added.orc", NULL);
    assert_string_equal(query_text(sql), "n\tx\n3\t9\n");
    assert_int_equal(unlink("live/added.orc"), 0);
    assert_string_equal(query_text(sql), "n\tx\n2\t2\n");
}

int main(void) {
    struct CMUnitTest tests[3 + COL_COUNT(show_cases)] = {
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(only_whole_files_are_answered_from_statistics),
        cmocka_unit_test(answers_follow_the_files)};
    size_t count = 3;
    ADD_CASES(tests, &count, show_cases, check_show);
    return cmocka_run_group_tests(tests, fixture_setup, NULL);
}
