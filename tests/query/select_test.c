/* SELECT, from its text to its rows. Each is run with and without pushdown and threads. */
#include "fixture.h"

static const struct select_case {
    const char *name, *sql, *rows;
} select_cases[] = {
    {"columns and aliases", "SELECT empno n, sal * 2 AS `twice` FROM 'emp.orc' LIMIT 2",
     "n\ttwice\n101\t2600.00\n102\t4901.00\n"},
    {"no FROM", "select 1 + 2 as x;", "x\n3\n"},
    {"LIMIT 0", "SELECT job FROM 'emp.orc' LIMIT 0", "job\n"},
    {"a constant for each row", "SELECT 7 AS c FROM 'emp.orc' WHERE deptno = 10", "c\n7\n7\n7\n"},
    {"every aggregate",
     "SELECT count(*) a, count(1) b, count(comm) c, count(DISTINCT job) d, sum(sal) e, avg(sal) f, "
     "avg(comm + 1) g, min(job) h, max(hiredate) i, approx_count_distinct(deptno) j FROM 'emp.orc' "
     "WHERE empno <> 109",
     "a\tb\tc\td\te\tf\tg\th\ti\tj\n"
     "9\t9\t2\t5\t19325.75\t2147.305556\t851.0\tanalyst\t2021-12-06\t3\n"},
    {"aggregates of no rows",
     "SELECT count(*) a, sum(sal) b, min(job) c, count(DISTINCT job) d FROM 'emp.orc' WHERE sal < "
     "0",
     "a\tb\tc\td\n0\t\\N\t\\N\t0\n"},
    {"groups of no rows", "SELECT job, count(*) n FROM 'emp.orc' WHERE sal < 0 GROUP BY job",
     "job\tn\n"},
    {"count of NULL", "SELECT count(NULL) n FROM 'emp.orc'", "n\n0\n"},
    {"sum of distinct values",
     "SELECT sum(DISTINCT deptno) s, avg(DISTINCT deptno) a FROM 'emp.orc'", "s\ta\n60\t20.0\n"},
    {"sum of text", "SELECT sum(code) s FROM 'log.orc'", "s\n490000.0\n"},
    {"groups in the order of their first rows",
     "SELECT deptno, year(hiredate), sum(sal) FROM 'emp.orc' GROUP BY deptno, year(hiredate)",
     "deptno\tyear(hiredate)\tsum(sal)\n10\t2019\t3750.50\n20\t2020\t5975.00\n20\t2019\t800.00\n"
     "30\t2020\t2850.25\n10\t2021\t5000.00\n30\t2021\t1500.00\n\\N\t2021\t950.00\n"},
    {"GROUP BY an alias", "SELECT year(hiredate) y, count(*) n FROM 'emp.orc' GROUP BY Y",
     "y\tn\n2019\t3\n2020\t4\n2021\t3\n"},
    {"ordinals", "SELECT count(*) n, job FROM 'emp.orc' GROUP BY 2 ORDER BY 1 DESC, 2 LIMIT 3",
     "n\tjob\n3\tclerk\n3\tsales\n2\tmanager\n"},
    {"a column hides an alias in GROUP BY",
     "SELECT deptno % 20 AS deptno FROM 'emp.orc' WHERE deptno > 0 GROUP BY deptno",
     "deptno\n10\n0\n10\n"},
    {"an alias hides a column in HAVING",
     "SELECT job, sum(sal) sal FROM 'emp.orc' GROUP BY job HAVING sal > 4500 AND min(sal) > 2500",
     "job\tsal\ndirector\t5000.00\n"},
    {"an alias hides a column in ORDER BY",
     "SELECT -empno empno FROM 'emp.orc' ORDER BY empno LIMIT 1", "empno\n-110\n"},
    {"an alias hides a column within an expression of ORDER BY",
     "SELECT -empno empno FROM 'emp.orc' ORDER BY empno + 0 LIMIT 1", "empno\n-110\n"},
    {"a column hides an alias in an aggregate of ORDER BY",
     "SELECT -sum(sal) sal FROM 'emp.orc' GROUP BY job ORDER BY sum(sal) LIMIT 1",
     "sal\n-3000.00\n"},
    {"types do not depend on the partitions that remain",
     "SELECT a FROM 'ev' WHERE p = 1 AND CAST(f AS string) = '0.10000000149011612'", "a\n1\n"},
    {"a table's alias leaves the same partitions", "SELECT e.* FROM 'ev' e WHERE e.p = 1",
     "a\tf\tp\n1\t0.10000000149011612\t1\n"},
    {"a null guard in a scan",
     "SELECT count(*) n FROM 'emp.orc' WHERE comm <> 0 AND 1 / (empno - 101) > 0", "n\n2\n"},
    {"a null guard in text",
     "SELECT count(*) n FROM 'emp.csv' WHERE comm <> 0 AND 1 / (empno - 101) > 0", "n\n2\n"},
    {"a guard that comes second in HAVING",
     "SELECT empno FROM 'emp.orc' GROUP BY 1 HAVING 1 / (empno - 101) > 0 AND max(comm) <> 0",
     "empno\n105\n106\n"},
    {"a date is not noon",
     "SELECT empno FROM 'emp.orc' WHERE hiredate IN ('2019-03-04 12:00:00', '2019-06-17 00:00')",
     "empno\n102\n"},
    {"a date is before its noon", "SELECT empno FROM 'emp.orc' WHERE '2019-03-04 12:00' > hiredate",
     "empno\n101\n"},
    {"computed text keeps its time beside a date",
     "SELECT empno FROM 'emp.orc' WHERE hiredate < CASE WHEN empno > 0 THEN '2019-03-04 12:00' END",
     "empno\n101\n"},
    {"an alias in WHERE", "SELECT deptno + 1 d FROM 'staff' WHERE d = 21 LIMIT 1", "d\n21\n"},
    {"a table's alias", "SELECT e.job FROM 'staff' e WHERE e.deptno = 10 ORDER BY e.sal LIMIT 1",
     "job\nclerk\n"},
    {"HAVING without GROUP BY", "SELECT count(*) n FROM 'emp.orc' HAVING max(sal) < 10", "n\n"},
    {"expressions of aggregates", "SELECT max(sal) - min(sal) spread FROM 'emp.orc'",
     "spread\n4200.00\n"},
    {"ORDER BY what is not selected",
     "SELECT job FROM 'emp.orc' GROUP BY job ORDER BY sum(sal) DESC LIMIT 2",
     "job\nmanager\ndirector\n"},
    {"nulls first when ascending", "SELECT DISTINCT deptno FROM 'emp.orc' ORDER BY deptno",
     "deptno\n\\N\n10\n20\n30\n"},
    {"nulls last when descending", "SELECT DISTINCT deptno FROM 'staff' ORDER BY deptno DESC",
     "deptno\n30\n20\n10\n\\N\n"},
    {"NULLS LAST", "SELECT comm FROM 'emp.orc' ORDER BY comm NULLS LAST LIMIT 2", "comm\n0\n300\n"},
    {"DISTINCT of groups", "SELECT DISTINCT count(*) n FROM 'emp.orc' GROUP BY job",
     "n\n3\n2\n1\n"},
    {"ties keep their order", "SELECT id FROM 'log.orc' ORDER BY bucket DESC LIMIT 3",
     "id\n49\n99\n149\n"},
    {"many groups", "SELECT user, count(*) n FROM 'log.orc' GROUP BY user HAVING n > 1",
     "user\tn\n"},
    {"many distinct values",
     "SELECT note, count(DISTINCT user) u, count(DISTINCT code) c FROM 'log.orc' GROUP BY note",
     "note\tu\tc\n\\N\t10000\t50\nlate\t10000\t50\n"},
    {"a text file", "SELECT job, sum(comm) c FROM 'emp.csv' WHERE comm > 0 GROUP BY job ORDER BY 1",
     "job\tc\nsales\t1700\n"},
    {"a glob of text files", "SELECT count(*) n FROM 'e*.csv'", "n\n10\n"},
    {"a glob of ORC files", "SELECT count(*) n FROM 'staff/*=[12]0/*'", "n\n6\n"},
    {"bounds of a partition",
     "SELECT count(comm) n, min(sal) lo, max(job) hi, max(comm) c FROM 'staff' WHERE deptno = 20",
     "n\tlo\thi\tc\n0\t800.00\tmanager\t\\N\n"},
    {"bounds of no partition", "SELECT count(*) n, min(sal) lo FROM 'staff' WHERE deptno = 99",
     "n\tlo\n0\t\\N\n"},
    {"a sum that overflows only on the way",
     "SELECT sum(CASE WHEN empno < 106 THEN 9000000000000000000 ELSE -9000000000000000000 END) s "
     "FROM 'emp.orc'",
     "s\n0\n"},
    {"an average whose sum needs more than 128 bits",
     "SELECT avg(CAST('-9999999999999999999999999999999999' AS decimal(34,0))) a FROM 'log.orc'",
     "a\n-9999999999999999999999999999999999.0000\n"},
};

static void check_select(void **state) {
    const struct select_case *c = *state;
    for (uint32_t variant = 0; variant < 4; variant++) {
        col_query_options options = COL_QUERY_OPTIONS_INIT;
        options.no_pushdown = variant & 1;
        options.threads = variant & 2 ? 3 : 1;
        const char *rows;
        assert_ok(try_query(c->sql, &options, &rows, &err));
        assert_string_equal(rows, c->rows);
    }
}

static const struct refusal_case {
    const char *name, *sql;
    col_status status;
    const char *message;
} refusal_cases[] = {
    {"a join", "SELECT * FROM 'a' x LEFT JOIN 'b' y ON x.k = y.k", COL_EUNSUPPORTED, "connectors"},
    {"a join by comma", "SELECT * FROM 'a', 'b'", COL_EUNSUPPORTED, "joins"},
    {"a subquery in FROM", "SELECT * FROM (SELECT 1)", COL_EUNSUPPORTED, "connectors"},
    {"a subquery in WHERE", "SELECT 1 FROM 'a' WHERE x IN (select 1)", COL_EUNSUPPORTED,
     "subqueries"},
    {"WITH", "WITH t AS (SELECT 1) SELECT * FROM t", COL_EUNSUPPORTED, "subqueries"},
    {"UNION", "SELECT 1 UNION ALL SELECT 2", COL_EUNSUPPORTED, "UNION"},
    {"an unknown statement", "DROP TABLE 'a'", COL_EINVAL, "expected SELECT"},
    {"a bare path", "SELECT * FROM emp.orc", COL_EINVAL, "in quotes"},
    {"a syntax error's place", "SELECT job\nFROM 'emp.orc' GROUP job", COL_EINVAL, "line 2"},
    {"two statements", "SELECT 1; SELECT 2", COL_EINVAL, "^"},
    {"a misspelt column", "SELECT hiredat FROM 'emp.orc'", COL_EINVAL, "hiredate"},
    {"a star of no table", "SELECT x.* FROM 'emp.orc' e", COL_EINVAL, "x.*: only a table's alias"},
    {"a missing file", "SELECT * FROM 'none.orc'", COL_EIO, "none.orc"},
    {"a star without FROM", "SELECT *", COL_EINVAL, "FROM"},
    {"a column that is no key", "SELECT job, count(*) FROM 'emp.orc'", COL_EINVAL, "GROUP BY"},
    {"an aggregate in WHERE", "SELECT 1 FROM 'emp.orc' WHERE sum(sal) > 1", COL_EINVAL, "HAVING"},
    {"an aggregate as a key", "SELECT count(*) FROM 'emp.orc' GROUP BY 1", COL_EINVAL, "aggregate"},
    {"nested aggregates", "SELECT max(sum(sal)) FROM 'emp.orc'", COL_EINVAL, "another"},
    {"two arguments", "SELECT sum(sal, comm) FROM 'emp.orc'", COL_EINVAL, "one argument"},
    {"a sum of dates", "SELECT sum(hiredate) FROM 'emp.orc'", COL_EINVAL, "needs numbers"},
    {"an ordinal out of range", "SELECT job FROM 'emp.orc' ORDER BY 2", COL_EINVAL, "from 1 to 1"},
    {"an ambiguous alias", "SELECT job x, sal x FROM 'emp.orc' ORDER BY x", COL_EINVAL, "two"},
    {"DISTINCT with a hidden order", "SELECT DISTINCT job FROM 'emp.orc' ORDER BY sal", COL_EINVAL,
     "DISTINCT"},
    {"an integer sum's overflow", "SELECT sum(1000000000000000000) FROM 'emp.orc'", COL_EDATA,
     "overflows"},
    {"a decimal sum that wraps 128 bits",
     "SELECT sum(CAST('34028236692093846346337460743176821146' AS decimal(38,0))) FROM 'emp.orc'",
     COL_EDATA, "overflows"},
};

static void check_refusal(void **state) {
    const struct refusal_case *c = *state;
    const char *rows;
    assert_fails(try_query(c->sql, NULL, &rows, &err), c->status, c->message);
}

static void groups_past_the_memory_limit_are_an_error(void **state) {
    (void)state;
    col_query_options options = COL_QUERY_OPTIONS_INIT;
    options.memory_limit = 1 << 20;
    const char *rows;
    col_error plain;
    assert_int_equal(try_query("SELECT user, id, min(code), sum(id) FROM 'log.orc' GROUP BY 1, 2",
                               &options, &rows, &plain),
                     COL_ELIMIT);
    assert_contains(plain.message, "--memory");
    assert_null(strstr(plain.message, "approx"));
    assert_fails(try_query("SELECT user, id, count(DISTINCT code) FROM 'log.orc' GROUP BY 1, 2",
                           &options, &rows, &err),
                 COL_ELIMIT, "approx_count_distinct");
    assert_ok(try_query("SELECT code, sum(id) FROM 'log.orc' GROUP BY 1", &options, &rows, &err));
}

static void only_near_names_are_suggested(void **state) {
    (void)state;
    const char *rows;
    col_error err;
    assert_int_equal(try_query("SELECT country FROM 'emp.orc'", NULL, &rows, &err), COL_EINVAL);
    assert_string_equal(err.message, "unknown column \"country\"");
}

static void keep_notice(void *notices, const char *message) {
    buf_printf(notices, "%s\n", message);
}

static void a_stream_with_a_limit_gives_the_notices_about_text(void **state) {
    (void)state;
    static const char csv[] = "n,m\n1,1\n2,2\n3,3\nfour,4\n5,5\nTotal,15\n";
    write_file("odd.csv", csv, strlen(csv));
    col_buf notices = {0};
    col_query_options options = COL_QUERY_OPTIONS_INIT;
    options.listener = &(col_listener){keep_notice, .context = &notices};
    struct ArrowArrayStream stream;
    assert_ok(col_query_stream("SELECT * FROM 'odd.csv' LIMIT 1", &options, &stream, &err));
    stream.release(&stream);
    assert_contains(buf_cstr(&notices), "looks like totals");
    buf_free(&notices);
}

static void too_many_keys_are_refused(void **state) {
    (void)state;
    col_buf sql = {0};
    buf_puts(&sql, "SELECT 1 FROM 'emp.orc' GROUP BY job");
    for (int i = 0; i < 10000; i++) buf_puts(&sql, ", job");
    const char *rows;
    assert_fails(try_query(buf_cstr(&sql), NULL, &rows, &err), COL_ELIMIT, "10000");
    buf_free(&sql);
}

static void a_cancelled_query_stops(void **state) {
    (void)state;
    col_query_options options = COL_QUERY_OPTIONS_INIT;
    col_cancel *cancel = col_cancel_new();
    col_cancel_request(cancel);
    options.cancel = cancel;
    const char *rows;
    assert_fails(try_query("SELECT sum(id) FROM 'log.orc'", &options, &rows, &err), COL_ECANCELED,
                 "canceled");
    col_cancel_free(cancel);
}

static void a_stream_outlives_its_statement_and_its_batches_outlive_it(void **state) {
    (void)state;
    struct ArrowArrayStream stream;
    struct ArrowArray batch, end;
    char sql[] = "SELECT bucket, sum(id) FROM 'log.orc' GROUP BY 1 LIMIT 2";
    assert_ok(col_query_stream(sql, NULL, &stream, &err));
    memset(sql, 0, sizeof sql);
    assert_int_equal(stream.get_next(&stream, &batch), 0);
    assert_int_equal(stream.get_next(&stream, &end), 0);
    assert_null(end.release);
    stream.release(&stream);
    assert_int_equal(batch.length, 2);
    const int64_t *sums = batch.children[1]->buffers[1];
    assert_int_equal(sums[0], 3990000);
    assert_int_equal(sums[1], 3990400);
    batch.release(&batch);
}

static void statements_end_at_semicolons_outside_quotes_and_comments(void **state) {
    (void)state;
    static const struct {
        const char *text;
        size_t length;
    } cases[] = {{"a;b;", 2},      {"';';", 4},      {"`;`\";\";", 7}, {"-- ;\n;", 6},
                 {"/* ; */;", 8},  {"a", 0},         {"'a;", 0},       {"/* ;", 0},
                 {"'it''s;';", 9}, {"\x01\xff;", 3}, {"", 0}};
    for (size_t i = 0; i < COL_COUNT(cases); i++)
        assert_int_equal(col_statement_length(cases[i].text, strlen(cases[i].text)),
                         cases[i].length);
    assert_true(col_statement_is_empty(" ; -- a\n/* b */;"));
    assert_false(col_statement_is_empty("; a"));
}

int main(void) {
    struct CMUnitTest tests[7 + COL_COUNT(select_cases) + COL_COUNT(refusal_cases)] = {
        cmocka_unit_test(groups_past_the_memory_limit_are_an_error),
        cmocka_unit_test(only_near_names_are_suggested),
        cmocka_unit_test(a_stream_with_a_limit_gives_the_notices_about_text),
        cmocka_unit_test(too_many_keys_are_refused),
        cmocka_unit_test(a_cancelled_query_stops),
        cmocka_unit_test(a_stream_outlives_its_statement_and_its_batches_outlive_it),
        cmocka_unit_test(statements_end_at_semicolons_outside_quotes_and_comments)};
    size_t count = 7;
    ADD_CASES(tests, &count, select_cases, check_select);
    ADD_CASES(tests, &count, refusal_cases, check_refusal);
    return cmocka_run_group_tests(tests, fixture_setup, NULL);
}
