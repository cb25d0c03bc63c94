/* Files that released versions wrote must read the same for ever. testdata/golden/make.py made them
 * and their expected rows. */
#include <ctype.h>

#include "format/file.h"
#include "support/test.h"

#define FOLDER "testdata/golden/version-1/"

static const struct golden_case {
    const char *name;
    bool has_blooms;
} files[] = {{"none.orc", true}, {"snappy.orc", true}, {"zlib.orc", true}, {"zstd.orc", true},
             {"lz4.orc", true},  {"no-index.orc"},     {"table"}};

static col_buf query(const char *format, const char *path) {
    col_buf sql = {0}, text = {0};
    col_output output = output_to_buffer(&text);
    col_query_options options = {sizeof options, .format = COL_FORMAT_JSONL};
    buf_printf(&sql, format, path);
    assert_ok(col_query_print(buf_cstr(&sql), &options, &output, &err));
    buf_free(&sql);
    return text;
}

static void assert_answer(const char *format, const char *path, const char *want) {
    col_buf got = query(format, path);
    assert_string_equal(buf_cstr(&got), want);
    buf_free(&got);
}

static void assert_all_rows(const char *path) {
    col_buf want = read_file(FOLDER "rows.jsonl");
    assert_answer("SELECT * FROM '%s' ORDER BY id", path, buf_cstr(&want));
    buf_free(&want);
}

static col_column_stats column_stats(const char *path, const char *column) {
    col_reader *reader;
    col_column_stats stats;
    assert_ok(col_reader_open(path, NULL, &reader, &err));
    assert_ok(col_reader_column_stats(reader, column, &stats, &err));
    col_reader_close(reader);
    return stats;
}

static void check_file(void **state) {
    const struct golden_case *t = *state;
    col_buf name = {0}, report = {0};
    buf_printf(&name, FOLDER "%s", t->name);
    const char *path = buf_cstr(&name);
    assert_all_rows(path);
    assert_int_equal(column_stats(path, "word").distinct, 5);
    assert_int_equal(column_stats(path, "word").max_length, strlen("天气预报"));
    assert_answer("SELECT id FROM '%s' WHERE price = 641.00 AND padded = '' AND id = 100", path,
                  "{\"id\":100}\n");

    /* Verifying tests every checksum, bound and bloom filter against the data. */
    col_output output = output_to_buffer(&report);
    col_inspect_options options = {sizeof options, COL_VERIFY};
    assert_ok(col_inspect(&path, 1, &options, &output, &err));

    col_reader *reader;
    col_scan *scan;
    col_counters counters;
    col_filter *filter =
        col_filter_compare("word", COL_EQ, &(col_scalar){COL_STRING, .bytes = "mug", .size = 3});
    assert_ok(col_reader_open(path, NULL, &reader, &err));
    assert_ok(col_scan_open(reader, &(col_scan_options){sizeof(col_scan_options), .filter = filter},
                            &scan, &err));
    col_scan_counters(scan, &counters);
    assert_int_equal(counters.stripes.by_bloom, t->has_blooms ? counters.stripes.total : 0);
    col_scan_close(scan);
    col_reader_close(reader);
    col_filter_free(filter);
    buf_free(&name);
    buf_free(&report);
}

static void a_sketch_of_registers_reads(void **state) {
    (void)state;
    assert_in_range(column_stats(FOLDER "counts.orc", "n").distinct, 1960, 2040);
}

static void additions_of_a_later_version_are_skipped(void **state) {
    (void)state;
    col_buf bytes = read_file(FOLDER "none.orc");
    size_t raised = 0;
    for (uint8_t *at = bytes.data;
         (at = memmem(at, (size_t)(bytes.data + bytes.size - at), "\x8a\xe6\x03", 3));) {
        for (at += 3; *at++ & 0x80;) continue; /* The field's length, and then its version. */
        assert_int_equal(*at, 1);
        at[0] = 2;
        at[1] ^= 0xff; /* What follows is no longer ours to understand. */
        raised++;
    }
    const char *path = scratch_path("later.orc");
    write_file(path, bytes.data, bytes.size);
    col_file *file;
    assert_ok(file_open(path, 0, false, &file, &err));
    assert_int_equal(raised, file->stripe_count + 2);
    assert_false(file->has_additions);
    assert_all_rows(path);
    assert_int_equal(column_stats(path, "word").distinct, -1);
    file_close(file);
    buf_free(&bytes);
}

/* A line of the dump is an offset and up to 16 bytes; what it leaves out is zero. */
static void the_example_in_the_specification_reads(void **state) {
    (void)state;
    col_buf page = read_file("spec/example.md");
    uint8_t bytes[1024] = {0};
    size_t size = 0;
    char *rest = (char *)buf_cstr(&page), *end;
    for (char *line; (line = strsep(&rest, "\n"));) {
        size_t at = strtoul(line, &end, 16);
        if (end != line + 3 || strncmp(end, "  ", 2) != 0) continue;
        for (line += 4; line[0] == ' ' && isxdigit(line[1]); line += 3, size = at)
            bytes[at++] = (uint8_t)strtoul(line, NULL, 16);
    }
    const char *path = scratch_path("city.orc");
    write_file(path, bytes, size);
    assert_answer("SELECT count(*) AS n FROM '%s' WHERE city = 'Oslo'", path, "{\"n\":2}\n");
    assert_int_equal(column_stats(path, "city").distinct, 2);
    buf_free(&page);
}

int main(void) {
    struct CMUnitTest tests[3 + COL_COUNT(files)] = {
        cmocka_unit_test(the_example_in_the_specification_reads),
        cmocka_unit_test(a_sketch_of_registers_reads),
        cmocka_unit_test(additions_of_a_later_version_are_skipped),
    };
    size_t count = 3;
    ADD_CASES(tests, &count, files, check_file);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
