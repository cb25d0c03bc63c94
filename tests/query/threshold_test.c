/* ORDER BY with LIMIT gives the same rows whether or not a threshold narrows its scan. */
#include "fixture.h"

enum { ROWS = 6000, MOST_SPELLINGS = 6 };

static const struct key_case {
    const char *name; /* The key's type. */
    const char *spellings[MOST_SPELLINGS];
} cases[] = {
    {"boolean", {"false", "true"}},
    {"tinyint", {"-128", "0", "127"}},
    {"bigint", {"-9223372036854775808", "-1", "4294967296", "9223372036854775807"}},
    {"float", {"-Infinity", "-0.1", "-0.0", "0.0", "0.1", "NaN"}},
    {"double", {"-1e300", "-0.0", "0.0", "0.1", "Infinity", "NaN"}},
    {"decimal(38,38)", {"-0.99999999999999999999999999999999999999", "0", "0.1"}},
    {"decimal(9,2)", {"-0.01", "0", "9999999.99"}},
    {"date", {"0001-01-01", "1970-01-01", "9999-12-31"}},
    {"timestamp",
     {"1900-01-01 00:00:00.5", "2024-01-01 00:00:00", "2024-01-01 00:00:00.000000001"}},
    {"timestamp with local time zone", {"1900-01-01 00:00:00", "2024-01-01 00:00:00.25"}},
    {"string", {"10", "9", "9 ", "it's", "天气"}},
    {"char(3)", {"a", "a\x01", "ab"}},
    {"binary", {"00", "0000", "ff"}},
};

/* `up` ascends through the spellings; `any` has them in no order, the first and last only rarely.
 */
static void write_table(const struct key_case *c, uint64_t null_share) {
    size_t count = 0;
    while (count < MOST_SPELLINGS && c->spellings[count]) count++;
    uint64_t seed = count;
    col_buf csv = {0}, schema = {0};
    buf_puts(&csv, "id,up,any\n");
    for (size_t id = 0; id < ROWS; id++) {
        size_t any = random_below(&seed, 200) ? count / 2 : random_below(&seed, count);
        bool is_null = random_below(&seed, ROWS) < null_share;
        buf_printf(&csv, "%zu,%s,%s\n", id, c->spellings[id * count / ROWS],
                   is_null ? "\\N" : c->spellings[any]);
    }
    buf_printf(&schema, "id:int,up:%s,any:%s", c->name, c->name);
    col_write_options options = COL_WRITE_OPTIONS_INIT;
    options.stride = 100;
    options.stripe_size = csv.size / 8;
    options.mode = COL_OVERWRITE;
    load_text(buf_cstr(&csv), buf_cstr(&schema), "keys.orc", &options);
    buf_free(&csv);
    buf_free(&schema);
}

static void assert_same_without_pushdown(const char *sql) {
    col_query_options options = COL_QUERY_OPTIONS_INIT;
    options.no_pushdown = true;
    col_buf narrowed = {0};
    const char *whole;
    buf_puts(&narrowed, query_text(sql));
    assert_ok(try_query(sql, &options, &whole, &err));
    if (strcmp(buf_cstr(&narrowed), whole) != 0) fail_msg("%s", sql);
    buf_free(&narrowed);
}

static void check_key(void **state) {
    static const char *const clauses[] = {"ORDER BY up", "ORDER BY any", "ORDER BY up DESC, any",
                                          "WHERE id > 70 AND id NOT IN (5998, 100) ORDER BY any"};
    static const char *const orders[] = {"", "DESC", "NULLS LAST, id DESC",
                                         "DESC NULLS FIRST, up, -id"};
    static const uint64_t null_shares[] = {4, ROWS - 4};
    for (size_t n = 0; n < COL_COUNT(null_shares); n++) {
        write_table(*state, null_shares[n]);
        for (size_t i = 0; i < COL_COUNT(clauses) * COL_COUNT(orders) * 2; i++) {
            col_buf sql = {0};
            buf_printf(&sql, "SELECT id FROM 'keys.orc' %s %s LIMIT %d",
                       clauses[i / 2 / COL_COUNT(orders)], orders[i / 2 % COL_COUNT(orders)],
                       i % 2 ? 20 : 1);
            assert_same_without_pushdown(buf_cstr(&sql));
            buf_free(&sql);
        }
    }
    assert_contains(query_text("EXPLAIN ANALYZE SELECT id FROM 'keys.orc' ORDER BY any LIMIT 9"),
                    "any IS NULL");
}

static void the_latest_rows_cost_one_row_group(void **state) {
    (void)state;
    const char *plan =
        query_text("EXPLAIN ANALYZE SELECT * FROM 'log.orc' ORDER BY id DESC LIMIT 3");
    assert_contains(plan, "id >= 19997");
    assert_contains(plan, "Row groups left: 1 of");
}

static void an_error_in_any_row_is_still_raised(void **state) {
    (void)state;
    const char *rows;
    assert_fails(
        try_query("SELECT 1 / (id - 9000) FROM 'log.orc' ORDER BY id LIMIT 1", NULL, &rows, &err),
        COL_EDATA, "division by zero");
    assert_fails(try_query("SELECT id FROM 'log.orc' WHERE 1 / (id - 9000) < 5 ORDER BY id LIMIT 1",
                           NULL, &rows, &err),
                 COL_EDATA, "division by zero");
}

int main(void) {
    struct CMUnitTest tests[2 + COL_COUNT(cases)] = {
        cmocka_unit_test(the_latest_rows_cost_one_row_group),
        cmocka_unit_test(an_error_in_any_row_is_still_raised)};
    size_t count = 2;
    ADD_CASES(tests, &count, cases, check_key);
    return cmocka_run_group_tests(tests, fixture_setup, NULL);
}
