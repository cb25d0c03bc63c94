#include "inspect/fixture.h"
#include "inspect/report.h"
#include "text/display.h"

enum { ALL_SECTIONS = COL_SHOW_STRIPES | COL_SHOW_INDEX | COL_SHOW_BLOOM | COL_VERIFY };
enum { GROUPS = SAMPLE_ROWS / SAMPLE_STRIDE };

static const char *sample;

static int write_fixture(void **state) {
    (void)state;
    sample = write_sample("sample.orc", NULL);
    return 0;
}

static col_buf json_on(const char *path, col_inspect_options options) {
    options.format = COL_REPORT_JSON;
    return report_on(path, options, COL_OK);
}

static void summarises_columns(void **state) {
    (void)state;
    col_buf json = json_on(sample, (col_inspect_options){0}), file = read_file(sample);
    assert_has(&json, "{\"column\":\"id\",\"type\":\"bigint\",\"values\":400,\"nulls\":0,"
                      "\"distinct\":400,\"min\":0,\"max\":399,\"exact\":true,\"sum\":79800,");
    assert_true(number_in(&json, "\"column\":\"id\"", "lookup_share") == 1.0 / GROUPS);
    assert_true(number_in(&json, "\"column\":\"spread\"", "lookup_share") == 1);
    assert_true(number_in(&json, "\"reports\"", "bytes") == (double)file.size);
    assert_true(number_in(&json, "\"part\":\"other\"", "bytes") == (double)strlen("ORC"));
    buf_free(&json);
    buf_free(&file);
}

static void lists_the_indexes_of_chosen_columns(void **state) {
    (void)state;
    col_buf json = json_on(
        sample, (col_inspect_options){.sections = ALL_SECTIONS, .columns = "ID, </script><b>"});
    assert_int_equal(count_in(&json, "\"column\":\"spread\""), 0);
    assert_int_equal(count_in(&json, "\"positions\""), 2 * GROUPS);
    assert_int_equal(count_in(&json, "\"bits\""), GROUPS);
    assert_has(&json, "\"group\":1,\"values\":25,\"may_have_nulls\":false,\"min\":25,\"max\":49,");
    double fill = number_in(&json, "\"bits\"", "fill"),
           hashes = number_in(&json, "\"bits\"", "hashes");
    assert_true(fill > 0 && number_in(&json, "\"bits\"", "fpp") == pow(fill, hashes));
    buf_free(&json);
}

static const struct verdict_case {
    const char *name;
    col_inspect_options options;
    size_t some, all;
    const char *cause;
} verdict_cases[] = {
    {"a range", {.where = "id BETWEEN 30 AND 99"}, 1, 2, "\"cause\":\"min/max\""},
    {"no nulls", {.where = "id IS NULL"}, 0, 0, "\"cause\":\"nulls\""},
    {"a value that is there", {.probe = "</script><b>=u420"}, 1, 0, "\"cause\":\"bloom\""},
    {"a value that is not", {.probe = "</script><b>=u42=1"}, 0, 0, "\"cause\":\"bloom\""},
};

static void check_verdicts(void **state) {
    const struct verdict_case *t = *state;
    col_buf json = json_on(sample, t->options);
    assert_int_equal(count_in(&json, "\"verdict\":\"some\""), t->some);
    assert_int_equal(count_in(&json, "\"verdict\":\"all\""), t->all);
    assert_int_equal(count_in(&json, "\"verdict\":\"none\""), GROUPS - t->some - t->all);
    assert_has(&json, t->cause);
    buf_free(&json);
}

static void reports_on_a_table(void **state) {
    (void)state;
    const char *table = write_sample("table", "spread");
    col_buf json =
        json_on(table, (col_inspect_options){.sections = ALL_SECTIONS, .where = "spread = 3"});
    assert_has(&json, "\"partition_count\": 25,");
    assert_has(&json, "\"fault_count\": 0");
    assert_has(&json, "\"name\":\"spread=3/");
    assert_int_equal(count_in(&json, "\"verdict\":\"all\""), 1);
    assert_int_equal(count_in(&json, "\"cause\":\"partition\""), 24);
    assert_true(number_in(&json, "\"column\":\"spread\"", "lookup_share") == 1.0 / 25);
    buf_free(&json);
}

static void text_fits_the_terminal(void **state) {
    (void)state;
    for (uint64_t width = 60; width <= 120; width += 20) {
        col_inspect_options options = {.sections = ALL_SECTIONS,
                                       .where = "id > 9 AND `</script><b>` <> '\x1b[2J北京'",
                                       .width = width};
        col_buf text = report_on(sample, options, COL_OK);
        assert_int_equal(count_in(&text, "\x1b"), 0);
        assert_has(&text, "\\x1b[2J北京");
        for (const char *line = buf_cstr(&text); *line; line += strcspn(line, "\n") + 1)
            assert_in_range(display_width((col_str){line, strcspn(line, "\n")}), 0, width);
        buf_free(&text);
    }
}

static void data_stays_text_in_a_page(void **state) {
    (void)state;
    col_inspect_options options = {
        .sections = ALL_SECTIONS, .probe = "</script><b>=\"><img>", .format = COL_REPORT_HTML};
    col_buf html = report_on(sample, options, COL_OK);
    assert_int_equal(count_in(&html, "</script>"), 1);
    assert_int_equal(count_in(&html, "<img"), 0);
    assert_int_equal(count_in(&html, "://"), 0);
    assert_has(&html, "&#60;/script&#62;&#60;b&#62;");
    assert_int_equal(count_in(&html, "<canvas"), 5); /* Three columns, a bloom filter, a probe. */
    buf_free(&html);
}

static void refuses_bad_requests(void **state) {
    (void)state;
    static const struct {
        col_inspect_options options;
        const char *error;
    } bad[] = {
        {{.columns = "id,sprad"}, "did you mean \"spread\""},
        {{.where = "idd = 1"}, "did you mean \"id\""},
        {{.probe = "id"}, "COLUMN=VALUE"},
        {{.probe = "id=x"}, "cannot hold \"x\""},
        {{.format = 9}, "unknown report format"},
    };
    for (size_t i = 0; i < COL_COUNT(bad); i++) {
        col_buf text = {0};
        col_output output = output_to_buffer(&text);
        col_inspect_options options = bad[i].options;
        options.struct_size = sizeof options;
        assert_fails(col_inspect(&sample, 1, &options, &output, &err), COL_EINVAL, bad[i].error);
        assert_int_equal(text.size, 0);
    }
}

static const struct overlap_case {
    const char *name;
    int64_t bounds[4][2];
    double share;
} overlap_cases[] = {
    {"apart", {{0, 1}, {2, 3}, {4, 5}, {6, 7}}, 0.25},
    {"sorted with shared ends", {{0, 2}, {2, 4}, {4, 6}, {6, 8}}, 0.25},
    {"two values", {{1, 1}, {1, 1}, {2, 2}, {2, 2}}, 0.5},
    {"random with outliers", {{0, 9}, {1, 1000000}, {0, 8}, {-1000000, 9}}, 1},
    {"one group spans all", {{0, 1}, {2, 3}, {4, 5}, {0, 5}}, 0.5},
};

static void check_overlap(void **state) {
    const struct overlap_case *t = *state;
    col_group_range ranges[4];
    for (size_t i = 0; i < COL_COUNT(ranges); i++)
        ranges[i] = (col_group_range){
            {.i64 = t->bounds[i][0]}, {.i64 = t->bounds[i][1]}, RANGE_BOUNDED, .weight = 10};
    double share;
    assert_ok(ranges_lookup_share(FORM_I64, ranges, COL_COUNT(ranges), &share, &err));
    assert_true(share == t->share);
}

int main(void) {
    struct CMUnitTest tests[6 + COL_COUNT(verdict_cases) + COL_COUNT(overlap_cases)] = {
        cmocka_unit_test(summarises_columns),
        cmocka_unit_test(lists_the_indexes_of_chosen_columns),
        cmocka_unit_test(reports_on_a_table),
        cmocka_unit_test(text_fits_the_terminal),
        cmocka_unit_test(data_stays_text_in_a_page),
        cmocka_unit_test(refuses_bad_requests)};
    size_t count = 6;
    ADD_CASES(tests, &count, verdict_cases, check_verdicts);
    ADD_CASES(tests, &count, overlap_cases, check_overlap);
    return cmocka_run_group_tests(tests, write_fixture, NULL);
}
