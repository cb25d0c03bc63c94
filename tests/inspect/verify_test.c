/* Verification and salvage, on damaged and untruthful files. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "inspect/audit.h"
#include "inspect/fixture.h"
#include "support/load.h"
#include "support/rows.h"

/* From pyarrow, so without checksums; uncompressed. id counts from 0, in row groups of 1,000. */
static const char *const FOREIGN = "testdata/pushdown/tinyint_bloom.orc";
static const col_inspect_options VERIFY = {
    .sections = COL_VERIFY, .format = COL_REPORT_JSON, .threads = 2};
static const col_inspect_options STRIPES = {.sections = COL_SHOW_STRIPES,
                                            .format = COL_REPORT_JSON};

static void random_files_are_truthful(void **state) {
    (void)state;
    col_arena arena = {0};
    col_type *schema;
    assert_ok(schema_parse(
        &arena,
        "a:boolean,b:bigint,c:double,d:string,e:binary,f:array<string>,g:map<string,array<double>>",
        &schema, &err));
    for (uint64_t round = 0, seed = 1; round < 6; round++) {
        col_vector columns[7];
        for (size_t i = 0; i < COL_COUNT(columns); i++)
            columns[i] = random_vector(&arena, &schema->children[i], 900, &seed);
        col_batch batch = {900, COL_COUNT(columns), columns};
        col_write_options options = COL_WRITE_OPTIONS_INIT;
        options.mode = COL_OVERWRITE;
        options.stride = round ? 70 : 0;
        options.no_index = round == 0;
        options.bloom = round ? "b,c,d,e" : NULL;
        options.stripe_size = 50000;
        const char *path = scratch_path("random.orc");
        assert_ok(convert_source(source_of_batch(&arena, schema, &batch, 300, 100), path, &options,
                                 NULL, &err));
        col_buf json = report_on(path, VERIFY, COL_OK);
        assert_true(number_in(&json, "\"verify\"", "rows") == 900);
        buf_free(&json);
    }
    arena_free(&arena);
}

static void catches_a_bloom_filter_that_omits_values(void **state) {
    (void)state;
    col_buf json = report_on(FOREIGN, VERIFY, COL_ECORRUPT);
    assert_has(&json, "\"stripe\":0,\"column\":\"t\",\"kind\":\"bloom\"");
    assert_has(&json, "\"fault_count\": 1\n");
    buf_free(&json);
}

static void catches_bounds_that_omit_values(void **state) {
    (void)state;
    col_buf file = read_file(FOREIGN);
    uint8_t *found = memmem(file.data, file.size, "\x10\x9e\x1f", 3); /* Field 2, maximum: 1999. */
    assert_non_null(found);
    found[1] -= 2;
    const char *path = scratch_path("untruthful.orc");
    write_file(path, file.data, file.size);
    col_inspect_options options = VERIFY;
    options.columns = "id";
    col_buf json = report_on(path, options, COL_ECORRUPT);
    assert_has(&json, "row group 1: the statistics give the maximum as 1998, but it is 1999");
    assert_has(&json, "\"fault_count\": 1\n");
    buf_free(&json);
    buf_free(&file);
}

static const struct claim_case {
    const char *name; /* Part of the explanation. */
    col_stats claimed;
    bool truthful;
} claim_cases[] = {
    {"nothing known", {0}, true},
    {"wider bounds", {.has_bounds = true, .min.i64 = 0, .max.i64 = 9}, true},
    {"minimum as 0, but it is 1",
     {.has_bounds = true, .exact = true, .min.i64 = 0, .max.i64 = 3},
     false},
    {"minimum as 2", {.has_bounds = true, .min.i64 = 2, .max.i64 = 3}, false},
    {"number of values as 3", {.has_count = true, .count = 3}, false},
    {"sum as 5, but it is 4", {.has_sum = true, .sum.i128 = 5}, false},
    {"no nulls", {.no_nulls = true}, false},
};

/* The rows are 1, 3 and null. */
static void check_claim(void **state) {
    const struct claim_case *t = *state;
    col_type root = type_make(KIND_STRUCT), column = type_make(KIND_INT);
    column.parent = &root;
    col_stats actual = {.has_count = true,
                        .has_bounds = true,
                        .has_sum = true,
                        .count = 2,
                        .min.i64 = 1,
                        .max.i64 = 3,
                        .sum.i128 = 4};
    col_buf why = {0};
    assert_int_equal(stats_are_untrue(&column, &t->claimed, &actual, &why), !t->truthful);
    if (!t->truthful) assert_has(&why, t->name);
    buf_free(&why);
}

static void a_flipped_bit_is_a_fault_in_a_whole_report(void **state) {
    (void)state;
    col_buf file = read_file(write_sample("whole.orc", NULL));
    const char *path = scratch_path("flipped.orc");
    /* Past the "ORC" at the start, which is never read, and short of the postscript. */
    for (size_t at = 3; at < file.size - 256; at += 23) {
        file.data[at] ^= 4;
        write_file(path, file.data, file.size);
        file.data[at] ^= 4;
        col_inspect_options options = VERIFY;
        options.sections |= COL_SHOW_STRIPES | COL_SHOW_INDEX | COL_SHOW_BLOOM;
        options.probe = "</script><b>=u420";
        col_buf json = report_on(path, options, COL_ECORRUPT);
        assert_has(&json, "\"kind\":\"damage\"");
        assert_has(&json, "\n  ]\n}\n");
        buf_free(&json);
    }
    buf_free(&file);
}

static void damage_stream(const char *path, int stripe, const char *column, const char *kind) {
    char row[128];
    snprintf(row, sizeof row, "\"stripe\":%d,\"column\":\"%s\",\"stream\":\"%s\"", stripe, column,
             kind);
    col_buf json = report_on(path, STRIPES, COL_OK), file = read_file(path);
    file.data[(size_t)number_in(&json, row, "offset")] ^= 1;
    write_file(path, file.data, file.size);
    buf_free(&file);
    buf_free(&json);
}

static void collect_notice(void *context, const char *message) {
    buf_printf(context, "%s\n", message);
}

static void names_the_damage_and_salvages_the_rest(void **state) {
    (void)state;
    const char *path = write_sample("damaged.orc", NULL), *saved = scratch_path("saved.orc");
    col_buf json = report_on(path, STRIPES, COL_OK);
    double first = number_in(&json, "\"stripe\":1,", "first_row"),
           rows = number_in(&json, "\"stripe\":1,", "rows");
    buf_free(&json);
    damage_stream(path, 1, "spread", "DATA");
    damage_stream(path, 2, "id", "ROW_INDEX"); /* Which costs no rows. */

    json = report_on(path, VERIFY, COL_ECORRUPT);
    assert_has(&json, "\"stripe\":1,\"column\":\"spread\",\"kind\":\"damage\"");
    assert_has(&json, "\"stripe\":2,\"column\":\"id\",\"kind\":\"damage\"");
    assert_has(&json, "\"fault_count\": 2\n");
    buf_free(&json);

    col_buf notices = {0};
    col_write_options options = COL_WRITE_OPTIONS_INIT;
    options.listener = &(col_listener){.notice = collect_notice, .context = &notices};
    col_write_summary summary;
    assert_ok(col_salvage(path, saved, &options, &summary, &err));
    assert_true((double)summary.rows_rejected == rows &&
                (double)summary.rows == SAMPLE_ROWS - rows);
    char lost[64];
    snprintf(lost, sizeof lost, "rows %.0f to %.0f ", first + 1, first + rows);
    assert_has(&notices, lost);
    json = report_on(saved, VERIFY, COL_OK);
    assert_true(number_in(&json, "\"column\":\"id\"", "\"sum") ==
                79800 - rows * (2 * first + rows - 1) / 2);

    assert_int_equal(truncate(path, 3000), 0);
    assert_fails(col_salvage(path, scratch_path("never.orc"), NULL, NULL, &err), COL_ECORRUPT,
                 "without the tail");
    free(summary.schema);
    buf_free(&notices);
    buf_free(&json);
}

static void salvage_in_place_keeps_the_rest_of_a_table(void **state) {
    (void)state;
    const char *folder = scratch_path("mended"), *table = write_sample("parts", "spread");
    assert_int_equal(mkdir(folder, 0700), 0);
    write_sample("mended/part-0.orc", NULL);
    const char *damaged = write_sample("mended/part-1.orc", NULL);
    damage_stream(damaged, 1, "spread", "DATA");
    col_write_options options = {sizeof options, .mode = COL_OVERWRITE};
    col_write_summary summary;
    assert_ok(col_salvage(damaged, folder, &options, &summary, &err));
    col_buf json = report_on(folder, VERIFY, COL_OK);
    assert_true(number_in(&json, "reports", "\"rows") ==
                2 * SAMPLE_ROWS - (double)summary.rows_rejected);
    free(summary.schema);
    assert_ok(col_salvage(table, table, &options, &summary, &err));
    assert_int_equal(summary.partitions, 25);
    free(summary.schema);
    buf_free(&json);
}

int main(void) {
    struct CMUnitTest tests[6 + COL_COUNT(claim_cases)] = {
        cmocka_unit_test(random_files_are_truthful),
        cmocka_unit_test(catches_a_bloom_filter_that_omits_values),
        cmocka_unit_test(catches_bounds_that_omit_values),
        cmocka_unit_test(a_flipped_bit_is_a_fault_in_a_whole_report),
        cmocka_unit_test(salvage_in_place_keeps_the_rest_of_a_table),
        cmocka_unit_test(names_the_damage_and_salvages_the_rest)};
    size_t count = 6;
    ADD_CASES(tests, &count, claim_cases, check_claim);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
