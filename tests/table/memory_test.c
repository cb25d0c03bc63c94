/* Each allocation of a commit, an opening and an ANALYZE fails in turn. Leaks show under ASan. */
#include <stdio.h>

#include "fixture.h"
#include "table/ddl.h"
#include "table/statistics.h"

static long countdown; /* The allocation that brings it to 0 fails. */

static bool strikes(void) {
    return countdown > 0 && --countdown == 0;
}

WRAP(void *, NULL, malloc, strikes(), (size_t size), (size))
WRAP(void *, NULL, calloc, strikes(), (size_t count, size_t size), (count, size))
WRAP(void *, NULL, realloc, strikes(), (void *old, size_t size), (old, size))
WRAP(void *, NULL, arena_alloc, strikes(), (void *a, size_t count, size_t size), (a, count, size))
WRAP(void *, NULL, arena_zalloc, strikes(), (void *a, size_t count, size_t size), (a, count, size))
WRAP(char *, NULL, arena_copy, strikes(), (void *a, const void *at, size_t size), (a, at, size))
WRAP(char *, NULL, arena_strdup, strikes(), (void *a, const char *chars), (a, chars))

#define ROWS(rows) ((content){"n:int,k:string", "k", rows})

static const struct commit_case {
    const char *name;
    col_write_mode mode;
    bool onto_itself;
    const char *after; /* Another writer appends "5,d" before each commit. */
} commits[] = {
    {"append", COL_APPEND, false, "1,a;3,a;2,b;4,c;5,d"},
    {"overwrite", COL_OVERWRITE, false, "3,a;4,c"},
    {"rewrite", COL_OVERWRITE, true, "3,a;4,c;5,d"},
    {"replace partitions", COL_REPLACE_PARTITIONS, true, "3,a;2,b;4,c;5,d"},
};

/* Returns whether the fault struck. */
static bool commit_with_fault(const struct commit_case *t, long fault) {
    const char *path = fresh_path();
    assert_ok(store(path, COL_CREATE, ROWS("1,a;2,b"), &err));
    col_reader *source = t->onto_itself ? open_reader(path, NULL) : NULL;
    col_txn *txn;
    countdown = fault;
    col_status status = begin(path, t->mode, true, &txn, NULL);
    long left = countdown;
    countdown = 0;
    assert_ok(store(path, COL_APPEND, ROWS("5,d"), &err));
    if (status == COL_OK) {
        assert_ok(stage(txn, ROWS("3,a;4,c"), &err));
        countdown = left;
        status = txn_commit(txn, source, NULL);
        txn_close(txn);
        left = countdown;
        countdown = 0;
    }
    col_reader_close(source);
    if (status != COL_OK) assert_int_equal(status, COL_ENOMEM);
    assert_string_equal(rows_of(path), status == COL_OK ? t->after : "1,a;2,b;5,d");
    assert_null(strstr(tree_of(text("%s/..", path)), ".col-stage"));
    return left == 0;
}

static void check_commit(void **state) {
    long fault = 1;
    while (commit_with_fault(*state, fault)) fault++;
    assert_true(fault > 20);
    print_message("%ld allocations\n", fault - 1);
}

static col_status describe(col_reader *reader, col_buf *out, col_error *err) {
    col_analyze_summary summary;
    col_column_stats column;
    col_table_stats table;
    COL_TRY(table_analyze(reader, &(col_analyze_request){.threads = 1}, &summary, err));
    COL_TRY(col_reader_column_stats(reader, "s", &column, err));
    COL_TRY(col_reader_stats(reader, &table, err));
    assert_int_equal(column.distinct, 8);
    assert_int_equal(table.rows, 101);
    return table_print_ddl(reader, out, err);
}

static void reads_and_analyzes(void **state) {
    (void)state;
    col_filter *filter;
    assert_ok(col_filter_parse("k <> 3", &filter, &err));
    col_read_options options = COL_READ_OPTIONS_INIT;
    options.partition_filter = filter;
    const char *path = fresh_directory();
    put_orc(text("%s/k=2/f", path), "n:bigint,s:string", "1,y");
    put_orc(text("%s/k=3/f", path), "n:bigint,s:string", "1,z");
    long fault = 0;
    for (bool struck = true; struck;) {
        remove(text("%s/k=1/f", path));
        copy_file("testdata/tables/low.orc", text("%s/k=1/f", path));
        col_reader *reader;
        col_buf ddl = {0};
        countdown = ++fault;
        col_status status = col_reader_open(path, &options, &reader, NULL);
        /* Short of memory, a filter may rule nothing out. */
        if (status == COL_OK && reader->files_left_out) status = describe(reader, &ddl, NULL);
        col_reader_close(reader);
        struck = countdown == 0;
        countdown = 0;
        if (status != COL_OK) assert_int_equal(status, COL_ENOMEM);
        assert_true(struck || strstr(buf_cstr(&ddl), "`k` bigint"));
        buf_free(&ddl);
    }
    col_filter_free(filter);
    print_message("%ld allocations\n", fault - 1);
}

int main(void) {
    prefer_memory_to_disk();
    struct CMUnitTest tests[1 + COL_COUNT(commits)] = {cmocka_unit_test(reads_and_analyzes)};
    size_t count = 1;
    ADD_CASES(tests, &count, commits, check_commit);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
