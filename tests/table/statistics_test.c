/* Table statistics, ANALYZE and DDL. testdata/tables/make.py says what the foreign files hold. */
#include "table/statistics.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fixture.h"
#include "table/ddl.h"

#define LOW "testdata/tables/low.orc"
#define HIGH "testdata/tables/high.orc"
#define ROWS(rows) ((content){"n:int,s:string,b:boolean,k:string,h:int", "k,h", rows})
#define SAMPLE                                                                                     \
    "1,aa,true,x,1;2,b,true,x,1;2,NULL,false,x,2;9,cccc,NULL,y,1;4,b,true,,1;5,b,true,NULL,1"

static const char *show_bound(const col_scalar *bound) {
    if (bound->kind == COL_NULL) return "?";
    if (bound->kind == COL_REAL) return text("%g", bound->real);
    return bound->bytes ? text("'%.*s'", (int)bound->size, bound->bytes)
                        : text("%" PRId64, bound->integer);
}

/* "min..max nulls distinct", through the public API. */
static const char *column_of(const char *path, const char *column) {
    col_reader *reader = open_reader(path, NULL);
    col_column_stats s;
    assert_ok(col_reader_column_stats(reader, column, &s, &err));
    const char *shown = text("%s..%s nulls %" PRId64 " distinct %" PRId64, show_bound(&s.min),
                             show_bound(&s.max), s.nulls, s.distinct);
    if (s.total_length >= 0)
        shown = text("%s bytes %" PRId64 " longest %" PRId64, shown, s.total_length, s.max_length);
    if (s.trues >= 0) shown = text("%s trues %" PRId64, shown, s.trues);
    col_reader_close(reader);
    return shown;
}

static col_table_stats totals_of(const char *path) {
    col_reader *reader = open_reader(path, NULL);
    col_table_stats stats;
    assert_ok(col_reader_stats(reader, &stats, &err));
    col_reader_close(reader);
    return stats;
}

static col_column_summary rough_summary(const char *path, const char *name) {
    col_reader *reader = open_reader(path, NULL);
    col_arena arena = {0};
    const col_type *column;
    col_column_summary summary;
    assert_ok(type_find(reader->schema, name, &column, &err));
    assert_ok(table_column_stats(reader, NULL, column, DISTINCT_ROUGH, &arena, &summary, &err));
    arena_free(&arena);
    col_reader_close(reader);
    return summary;
}

static uint64_t analyze(const char *path, const char *name) {
    col_reader *reader = open_reader(path, NULL);
    const col_type *column;
    col_analyze_request request = {.threads = 2};
    if (name) {
        assert_ok(type_find(reader->schema, name, &column, &err));
        request = (col_analyze_request){NULL, &column, 1, .threads = 1};
    }
    col_analyze_summary summary;
    assert_ok(table_analyze(reader, &request, &summary, &err));
    assert_int_equal(summary.files_read + summary.files_current, reader->file_count);
    col_reader_close(reader);
    return summary.files_read;
}

static const char *sample(void) {
    const char *path = fresh_path();
    assert_ok(store(path, COL_CREATE, ROWS(SAMPLE), &err));
    return path;
}

static void a_load_leaves_complete_statistics(void **state) {
    (void)state;
    const char *path = sample();
    col_table_stats totals = totals_of(path);
    assert_int_equal(totals.partitions, 4);
    assert_int_equal(totals.files, 5);
    assert_int_equal(totals.rows, 6);
    assert_int_equal(totals.raw_bytes, 6 * 4 + 9 + 5 + 4 + 6 * 4);
    assert_string_equal(column_of(path, "n"), "1..9 nulls 0 distinct 5");
    assert_string_equal(column_of(path, "s"), "'aa'..'cccc' nulls 1 distinct 3 bytes 9 longest 4");
    assert_string_equal(column_of(path, "b"), "0..1 nulls 1 distinct 2 trues 4");
    assert_string_equal(column_of(path, "k"), "''..'y' nulls 1 distinct 3 bytes 4 longest 1");
    assert_int_equal(rough_summary(path, "s").state, STATS_COMPLETE);
    assert_int_equal(rough_summary(path, "h").distinct, 2);
    assert_int_equal(analyze(path, NULL), 0);
}

static void follows_changes_made_behind_its_back(void **state) {
    (void)state;
    const char *path = sample(), *added = text("%s/k=z/h=7/added", path);
    put_orc(added, "n:int,s:string,b:boolean", "-3,zz,false;20,b,false");
    assert_int_equal(totals_of(path).rows, 8);
    assert_int_equal(totals_of(path).partitions, 5);
    assert_string_equal(column_of(path, "n"), "-3..20 nulls 0 distinct 7");
    assert_string_equal(column_of(path, "h"), "1..7 nulls 0 distinct 3");

    copy_file(only_match(text("%s/k=y/h=1/*", path)), added);
    assert_int_equal(totals_of(path).rows, 7);
    assert_string_equal(column_of(path, "n"), "1..9 nulls 0 distinct 5");

    assert_int_equal(unlink(added) | unlink(only_match(text("%s/k=y/h=1/*", path))), 0);
    assert_int_equal(totals_of(path).rows, 5);
    assert_int_equal(totals_of(path).partitions, 3);
    assert_string_equal(column_of(path, "s"), "'aa'..'b' nulls 1 distinct 2 bytes 5 longest 2");
}

static const struct selection_case {
    const char *name;
    col_partition_term terms[2];
    const char *partitions; /* Each with its rows; or part of the error. */
} selections[] = {
    {"every partition",
     {{.column = "k"}},
     "k=x/h=1:2 k=x/h=2:1 k=y/h=1:1 k=__HIVE_DEFAULT_PARTITION__/h=1:2 "},
    {"the inner column alone", {{"H", true, .text = {"02", 2}}}, "k=x/h=2:1 "},
    {"both columns", {{"k", true, .text = {"x", 1}}, {"h", true, .text = {"1", 1}}}, "k=x/h=1:2 "},
    {"null", {{"k", true, .is_null = true}}, "k=__HIVE_DEFAULT_PARTITION__/h=1:1 "},
    {"the default partition by name",
     {{"k", true, .text = {"__HIVE_DEFAULT_PARTITION__", 26}}},
     "k=__HIVE_DEFAULT_PARTITION__/h=1:2 "},
    {"no such partition", {{"k", true, .text = {"q", 1}}}, "none has k=q"},
    {"a stored column", {{.column = "n"}}, "is not partitioned by n"},
    {"a value of another type", {{"h", true, .text = {"x", 1}}}, "'x' is not a value of h"},
};

static void check_selection(void **state) {
    const struct selection_case *t = *state;
    col_reader *reader = open_reader(sample(), NULL);
    col_arena arena = {0};
    col_file_set set;
    size_t term_count = t->terms[1].column ? 2 : 1, count = 0;
    if (strchr(t->partitions, ':')) {
        col_partition *partitions;
        assert_ok(table_select(reader, t->terms, term_count, &arena, &set, &err));
        assert_ok(table_partitions(reader, &set, &arena, &partitions, &count, &err));
        const char *shown = "";
        for (size_t i = 0; i < count; i++) {
            col_table_stats stats;
            assert_ok(table_stats(reader, &partitions[i].files, &stats, &err));
            assert_int_equal(access(partitions[i].location, F_OK), 0);
            shown = text("%s%s:%" PRId64 " ", shown, partitions[i].name, stats.rows);
        }
        assert_string_equal(shown, t->partitions);
    } else {
        assert_fails(table_select(reader, t->terms, term_count, &arena, &set, &err), COL_EINVAL,
                     t->partitions);
    }
    arena_free(&arena);
    col_reader_close(reader);
}

static const char *foreign_table(void) {
    const char *path = fresh_directory();
    copy_file(LOW, text("%s/k=1/f", path));
    copy_file(HIGH, text("%s/k=2/f", path));
    return path;
}

static void analyze_reads_only_what_is_lacking(void **state) {
    (void)state;
    const char *path = foreign_table();
    assert_string_equal(column_of(path, "n"), "0..149 nulls 0 distinct -1");
    assert_int_equal(rough_summary(path, "n").state, STATS_PARTIAL);
    assert_int_equal(analyze(path, "n"), 2);
    assert_int_equal(analyze(path, "n"), 0);
    assert_string_equal(column_of(path, "n"), "0..149 nulls 0 distinct 150");
    assert_int_equal(rough_summary(path, "n").state, STATS_COMPLETE);
    assert_int_equal(rough_summary(path, "s").distinct, -1);

    assert_int_equal(analyze(path, NULL), 2);
    assert_string_equal(column_of(path, "n"), "0..149 nulls 0 distinct 150");
    assert_string_equal(column_of(path, "s"),
                        "''..'xxxxxx' nulls 20 distinct 7 bytes 536 longest 6");
    assert_string_equal(column_of(path, "b"), "0..1 nulls 0 distinct 2 trues 50");
    assert_string_equal(column_of(path, "st.f"), "0..74.5 nulls 0 distinct 150");
    assert_int_equal(rough_summary(path, "s").distinct, 7);

    put_orc(text("%s/k=3/f", path), "n:int", "149;150"); /* Our sketches merge with those. */
    copy_file(LOW, text("%s/k=4/f", path));
    assert_int_equal(analyze(path, NULL), 1);
    assert_string_equal(column_of(path, "n"), "0..150 nulls 0 distinct 151");
}

/* The figures are pyarrow's. */
static void analyze_reads_dictionaries(void **state) {
    (void)state;
    const char *path = fresh_path();
    copy_file("testdata/pushdown/null_groups.orc", path);
    assert_int_equal(analyze(path, "s"), 1);
    assert_string_equal(column_of(path, "s"),
                        "''..'k6' nulls 3000 distinct 8 bytes 5000 longest 2");
}

static void a_side_file_holds_for_one_file_only(void **state) {
    (void)state;
    const char *path = foreign_table(), *file = text("%s/k=2/f", path);
    assert_int_equal(analyze(path, NULL), 2);
    copy_file(LOW, file);
    assert_string_equal(column_of(path, "n"), "0..99 nulls 0 distinct -1");
    assert_int_equal(analyze(path, NULL), 1);
    assert_string_equal(column_of(path, "n"), "0..99 nulls 0 distinct 100");

    /* Rewritten in place with its size and time kept, as by cp -p. */
    struct stat before, after;
    assert_int_equal(stat(file, &before), 0);
    do {
        copy_file(LOW, file);
        struct timespec times[] = {before.st_atim, before.st_mtim};
        assert_int_equal(utimensat(AT_FDCWD, file, times, 0) | stat(file, &after), 0);
    } while (after.st_ctim.tv_nsec == before.st_ctim.tv_nsec);
    assert_string_equal(column_of(path, "n"), "0..99 nulls 0 distinct -1");
}

static void a_damaged_side_file_is_made_again(void **state) {
    (void)state;
    const char *file = fresh_path();
    copy_file(LOW, file);
    assert_int_equal(chmod(file, 0600), 0);
    assert_int_equal(analyze(file, "b"), 1);
    const char *side = only_match(text("%.*s.col-stats-*", (int)strlen(file) - 1, file));
    struct stat info;
    assert_int_equal(stat(side, &info), 0);
    assert_int_equal(info.st_mode & 0777, 0600);

    col_buf bytes = read_file(side);
    for (size_t i = 0; i < 2 * bytes.size; i++) {
        bool flip = i < bytes.size;
        if (flip) bytes.data[i] ^= 0x10;
        assert_int_equal(unlink(side), 0);
        write_file(side, bytes.data, flip ? bytes.size : i - bytes.size);
        if (flip) bytes.data[i] ^= 0x10;
        assert_string_equal(column_of(file, "b"), "0..1 nulls 0 distinct -1 trues 25");
    }
    assert_int_equal(analyze(file, "b"), 1);
    assert_string_equal(column_of(file, "b"), "0..1 nulls 0 distinct 2 trues 25");
    buf_free(&bytes);
}

static void rescaled_decimals_are_not_counted_twice(void **state) {
    (void)state;
    const char *path = fresh_directory();
    put_orc(text("%s/a", path), "d:decimal(3,1)", "1.5;2.5");
    put_orc(text("%s/b", path), "d:decimal(4,2)", "1.50;0.15");
    assert_string_equal(column_of(path, "d"), "'0.15'..'2.50' nulls 0 distinct -1");
    assert_int_equal(analyze(path, NULL), 1);
    assert_string_equal(column_of(path, "d"), "'0.15'..'2.50' nulls 0 distinct 3");
}

static const char *ddl_of(const char *path) {
    col_reader *reader = open_reader(path, NULL);
    col_buf ddl = {0};
    col_error err;
    col_status status = table_print_ddl(reader, &ddl, &err);
    const char *result = text("%s", status == COL_OK ? buf_cstr(&ddl) : err.message);
    buf_free(&ddl);
    col_reader_close(reader);
    return result;
}

static void ddl_quotes_names_and_paths(void **state) {
    (void)state;
    char *directory = realpath(fresh_directory(), NULL);
    const char *path = text("%s/it's; ${x}", directory), *file = text("%s/one.orc", directory);
    assert_ok(store(path, COL_CREATE, (content){"k:date,`a``b`:char(300)", "k", "NULL,x"}, &err));
    assert_string_equal(ddl_of(path),
                        text("CREATE EXTERNAL TABLE `it_s____x_` (\n  `a``b` string)\n"
                             "PARTITIONED BY (\n  `k` date)\nSTORED AS ORC\n"
                             "LOCATION 'file://%s/it\\047s\\073 \\044{x}';\n"
                             "MSCK REPAIR TABLE `it_s____x_`;\n",
                             directory));
    copy_file(LOW, file);
    assert_string_equal(ddl_of(file),
                        text("CREATE TABLE `one` (\n  `n` int,\n  `s` string,\n  `b` boolean,\n"
                             "  `st` struct<`f`:double>)\nSTORED AS ORC;\n"
                             "LOAD DATA LOCAL INPATH 'file://%s' INTO TABLE `one`;\n",
                             file));
    assert_non_null(strstr(ddl_of(text("%s/*.orc", directory)), "name a directory"));
    put_orc(file, "`${env:HOME}`:int", "1");
    assert_non_null(strstr(ddl_of(file), "cannot be written in Hive's SQL"));
    free(directory);
}

int main(void) {
    enum { SINGLES = 7 };
    struct CMUnitTest tests[SINGLES + COL_COUNT(selections)] = {
        cmocka_unit_test(a_load_leaves_complete_statistics),
        cmocka_unit_test(follows_changes_made_behind_its_back),
        cmocka_unit_test(analyze_reads_only_what_is_lacking),
        cmocka_unit_test(analyze_reads_dictionaries),
        cmocka_unit_test(a_side_file_holds_for_one_file_only),
        cmocka_unit_test(a_damaged_side_file_is_made_again),
        cmocka_unit_test(rescaled_decimals_are_not_counted_twice),
        cmocka_unit_test(ddl_quotes_names_and_paths),
    };
    size_t count = SINGLES;
    ADD_CASES(tests, &count, selections, check_selection);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
