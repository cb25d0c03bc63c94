/* Reading directories and globs: which files count, their schema, and pruning. */
#include "table/open.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

#include "fixture.h"

typedef struct {
    const char *name;
    const char *schema; /* NULL: `rows` is the file's text. */
    const char *rows;
} file;

static const struct directory_case {
    const char *name;
    file files[6];
    const char *glob;
    const char *schema, *rows; /* With no schema, `rows` is part of the error. */
} directories[] = {
    {"types names as text is typed",
     {{"i=10/z=007/d=2024-01-02/f", "n:int", "1"}, {"i=9/z=12/d=2024-01-01/f", "n:int", "2"}},
     .schema = "n:int,i:bigint,z:string,d:date",
     "2,9,12,2024-01-01;1,10,007,2024-01-02"},
    {"the default partition is null",
     {{"k=__HIVE_DEFAULT_PARTITION__/f", "n:int", "1"}, {"k=a+b%2Fc/f", "n:int", "2"}},
     .schema = "n:int,k:string",
     "2,a+b/c;1,NULL"},
    {"skips what is hidden or empty",
     {{"_k=a/000000_0", "n:int", "1"},
      {"_SUCCESS", NULL, "x"},
      {"_temporary/0/f", "n:int", "2"},
      {"_k=a/.000000_0.crc", NULL, "x"},
      {"_k=a/f._COPYING_", NULL, "x"},
      {"empty", NULL, ""}},
     .schema = "n:int,_k:string",
     "1,a"},
    {"reads plain folders below a partition",
     {{"k=a/HIVE_UNION_SUBDIR_1/f", "n:int", "1"}, {"k=a/HIVE_UNION_SUBDIR_2/f", "n:int", "2"}},
     .schema = "n:int,k:string",
     "1,a;2,a"},
    {"the folder overrules a stored column",
     {{"k=2/f", "k:smallint,n:int", "1,5"}},
     .schema = "k:smallint,n:int",
     "2,5"},
    {"added columns",
     {{"a", "n:int", "1"}, {"b", "s:string,N:int", "x,2"}},
     .schema = "n:int,s:string",
     "1,NULL;2,x"},
    {"widened types",
     {{"a", "i:int,f:float,d:decimal(5,2),s:char(2)", "1,0.5,123.45,ab"},
      {"b", "i:bigint,f:double,d:decimal(18,0),s:string", "5000000000,0.1,7,abc"}},
     .schema = "i:bigint,f:double,d:decimal(20,2),s:string",
     "1,0.5,123.45,ab;5000000000,0.1,7.00,abc"},
    {"a glob of files",
     {{"a.orc", "n:int", "1"}, {"b.txt", NULL, "x"}, {"c.orc", "n:int", "2"}},
     "*.orc",
     "n:int",
     "1;2"},
    {"a glob of partitions",
     {{"k=a1/f", "n:int", "1"}, {"k=a2/f", "n:int", "2"}, {"k=b/f", NULL, "x"}},
     "k=a?",
     "n:int,k:string",
     "1,a1;2,a2"},
    {"a name that only looks like a glob",
     {{"[a]", "n:int", "1"}, {"a", "n:int", "2"}},
     "[a]",
     "n:int",
     "1"},
    {"a glob that matches nothing", {{"a", "n:int", "1"}}, "b*", .rows = "no file matches"},
    {"no files", {{"_SUCCESS", NULL, ""}}, .rows = "holds no ORC files"},
    {"conflicting types",
     {{"a", "n:int", "1"}, {"b", "n:string", "x"}},
     .rows = "/b: column n is string here, but int"},
    {"placeholder names",
     {{"a", "n:int", "1"}, {"b", "_col0:int", "2"}},
     .rows = "/b: its columns"},
    {"a stray file", {{"a", "n:int", "1"}, {"notes.txt", NULL, "some words"}}, .rows = "notes.txt"},
    {"a stray file above the partitions",
     {{"k=1/a", "n:int", "1"}, {"README", NULL, "some words"}},
     .rows = "README: not an ORC file"},
    {"different partition columns",
     {{"j=1/a", "n:int", "1"}, {"k=1/b", "n:int", "2"}},
     .rows = "k=1/b are not partitioned by the same"},
    {"a column named twice", {{"k=1/k=2/a", "n:int", "1"}}, .rows = "two of its folders"},
    {"ACID folders",
     {{"k=1/delta_0000001_0000001_0000/bucket_00000", "n:int", "1"}},
     .rows = "ACID"},
    {"ACID columns",
     {{"bucket_00000",
       "operation:int,originalTransaction:bigint,bucket:int,rowid:bigint,"
       "currentTransaction:bigint,row:int",
       "0,1,0,0,1,5"}},
     .rows = "ACID"},
};

static void check_directory(void **state) {
    const struct directory_case *t = *state;
    const char *path = fresh_directory();
    for (const file *f = t->files; f < t->files + COL_COUNT(t->files) && f->name; f++) {
        if (f->schema)
            put_orc(text("%s/%s", path, f->name), f->schema, f->rows);
        else
            put_text(text("%s/%s", path, f->name), f->rows);
    }
    if (t->glob) path = text("%s/%s", path, t->glob);
    col_reader *reader;
    col_error err;
    col_status status = col_reader_open(path, NULL, &reader, &err);
    if (t->schema ? status != COL_OK : status == COL_OK || !strstr(err.message, t->rows))
        fail_msg("status %d: %s", status, status ? err.message : "");
    if (!t->schema) return;
    assert_string_equal(schema_of(reader), t->schema);
    assert_string_equal(rows_of(path), t->rows);
    col_reader_close(reader);
}

#define TYPED "z:string,n:int,d:decimal(4,2),t:timestamp"
#define TYPED_ROWS "1,1,1.50,2024-01-01 12:30:00.5;,2,NULL,NULL;NULL,3,NULL,NULL"

static void our_partitions_come_back_as_written(void **state) {
    (void)state;
    const char *path = fresh_path();
    assert_ok(store(path, COL_CREATE, (content){TYPED, "d,z,t", TYPED_ROWS}, &err));
    col_reader *reader = open_reader(path, NULL),
               *part = open_reader(text("%s/d=1.50", path), NULL);
    assert_string_equal(schema_of(reader), TYPED);
    assert_string_equal(rows_of(path), TYPED_ROWS);
    assert_string_equal(schema_of(part), "z:string,n:int,t:timestamp");
    col_reader_close(reader);
    col_reader_close(part);
}

static void a_moved_file_takes_its_new_folders_value(void **state) {
    (void)state;
    const char *path = fresh_path();
    assert_ok(store(path, COL_CREATE, (content){"k:int,n:int", "k", "1,10"}, &err));
    const char *original = only_match(text("%s/k=1/*", path));
    copy_file(original, text("%s/k=2/copy", path));
    copy_file(original, text("%s/k=__HIVE_DEFAULT_PARTITION__/copy", path));
    assert_string_equal(rows_of(path), "1,10;2,10;NULL,10");
    copy_file(original, text("%s/k=two/copy", path));
    col_buf rows = {0};
    assert_fails(load_rows(path, &rows, &err), COL_EDATA, "k=two/copy: its folder gives 'two'");
}

static const struct pruning_case {
    const char *name, *filter;
    const char *spoiled; /* Partitions whose files must not be opened. */
    size_t left_out;
    const char *rows;
} prunings[] = {
    {"equality", "k = '2'", "1", 4, "2,2"},
    {"text that looks like numbers", "k > '10'", "1", 4, "2,2"},
    {"with a stored column", "k = '2' AND n > 0", "10", 4, "2,2"},
    {"within a disjunction", "(k = '2' AND n = 2) OR k = '10'", "", 3, "10,10;2,2"},
    {"a function", "length(k) = 2", "2", 4, "10,10"},
    {"empty text", "k = ''", "1", 3, "3,"},
    {"null", "k IS NULL", "1", 3, "4,NULL"},
    {"nothing", "k = 'x'", "2", 5, ""},
    {"no partition column", "n = 1", "", 0, "1,1"},
};

static void check_pruning(void **state) {
    const struct pruning_case *t = *state;
    const char *path = fresh_path();
    assert_ok(
        store(path, COL_CREATE, (content){"n:int,k:string", "k", "1,1;2,2;10,10;3,;4,NULL"}, &err));
    if (*t->spoiled) put_text(only_match(text("%s/k=%s/*", path, t->spoiled)), "not ORC");
    col_reader *reader = open_reader(path, t->filter);
    assert_int_equal(reader->files_left_out, t->left_out);
    assert_string_equal(schema_of(reader), "n:int,k:string");
    col_filter *filter;
    col_buf rows = {0};
    assert_ok(col_filter_parse(t->filter, &filter, &err));
    assert_ok(print_rows(reader, filter, &rows, &err));
    assert_string_equal(buf_cstr(&rows), t->rows);
    buf_free(&rows);
    col_filter_free(filter);
    col_reader_close(reader);
}

static void finds_a_filters_column_in_pruned_files(void **state) {
    (void)state;
    const char *path = fresh_directory();
    put_orc(text("%s/k=1/f", path), "n:int", "1");
    put_orc(text("%s/k=2/f", path), "n:int,added:int", "2,2");
    col_reader *reader = open_reader(path, "k = 1 AND added IS NULL");
    assert_string_equal(schema_of(reader), "n:int,added:int,k:bigint");
    assert_int_equal(reader->file_count, 1);
    assert_int_equal(table_partitions_left_out(reader), 1);
    col_reader_close(reader);
}

static void a_filter_keeps_the_newest_files_types(void **state) {
    (void)state;
    static const struct {
        const char *newest, *rows, *schema;
    } tables[] = {{"n:bigint,added:int", "2,2", "n:bigint,added:int,k:bigint"},
                  {"added:int,n:date", "2,2024-01-01", "n:int,k:bigint"}};
    for (size_t i = 0; i < COL_COUNT(tables); i++) {
        const char *path = fresh_directory();
        put_orc(text("%s/k=2/f", path), tables[i].newest, tables[i].rows);
        for (int k = 1; k <= 3; k += 2) {
            put_orc(text("%s/k=%d/f", path, k), "n:int", "1");
            assert_int_equal(utime(text("%s/k=%d/f", path, k), &(struct utimbuf){1, 1}), 0);
        }
        col_reader *reader = open_reader(path, "k = 1");
        assert_string_equal(schema_of(reader), tables[i].schema);
        assert_int_equal(reader->file_count, 1);
        col_reader_close(reader);
    }
}

static void stops_at_the_flushed_length(void **state) {
    (void)state;
    const char *directory = fresh_directory(), *path = text("%s/f", directory);
    put_orc(path, "n:int", "1");
    col_buf bytes = read_file(path);
    uint64_t lengths[] = {__builtin_bswap64(3), __builtin_bswap64(bytes.size), 0};
    buf_puts(&bytes, "half of the next stripe");
    write_file(path, bytes.data, bytes.size);
    write_file(text("%s_flush_length", path), lengths, sizeof lengths - 3);
    assert_string_equal(rows_of(directory), "1");
    assert_string_equal(rows_of(path), "1");
    buf_free(&bytes);
}

static int refuse_path(void *refused, const char *path) {
    return strcmp(refused, path) == 0 ? EACCES : 0;
}

static void the_caller_can_refuse_a_file(void **state) {
    (void)state;
    const char *path = fresh_directory(), *secret = text("%s/k=2/f", path);
    put_orc(text("%s/k=1/f", path), "n:int", "1");
    put_text(secret, "not opened, so not found to be text");
    col_read_options options = {sizeof options, .may_read = refuse_path, .context = (void *)secret};
    col_reader *reader;
    assert_fails(col_reader_open(path, &options, &reader, &err), COL_EIO,
                 "k=2/f: Permission denied");
    assert_ok(col_reader_open(text("%s/k=1", path), &options, &reader, &err));
    col_reader_close(reader);
}

static void joins_paths_in_order(void **state) {
    (void)state;
    const char *directory = fresh_directory();
    const char *paths[] = {text("%s/z", directory), text("%s/d", directory)};
    put_orc(paths[0], "n:int", "1");
    put_orc(text("%s/f", paths[1]), "n:bigint", "2");
    col_reader *reader;
    col_buf rows = {0};
    assert_ok(table_open(paths, 2, NULL, &reader, &err));
    assert_ok(print_rows(reader, NULL, &rows, &err));
    assert_string_equal(buf_cstr(&rows), "1;2");
    buf_free(&rows);
    col_reader_close(reader);
}

static void an_expanded_glob_keeps_its_partition_columns(void **state) {
    (void)state;
    const char *path = fresh_path();
    assert_ok(store(path, COL_CREATE, (content){"j:int,k:int,n:int", "j,k", "1,1,7;1,2,8"}, &err));
    const char *paths[] = {only_match(text("%s/j=1/k=1/*", path)), text("%s/j=1/k=2", path)};
    col_reader *reader;
    col_buf rows = {0};
    assert_ok(table_open(paths, 2, NULL, &reader, &err));
    assert_ok(print_rows(reader, NULL, &rows, &err));
    assert_string_equal(buf_cstr(&rows), "1,7;2,8");
    buf_free(&rows);
    col_reader_close(reader);
}

static bool holds_orc(const char *path) {
    bool holds;
    assert_ok(path_holds_orc(path, &holds, &err));
    return holds;
}

static void tells_orc_from_text(void **state) {
    (void)state;
    const char *directory = fresh_directory();
    const char *orc = text("%s/a.bin", directory), *csv = text("%s/b.csv", directory);
    const char *cut = text("%s/cut", directory), *fifo = text("%s/fifo", directory);
    put_orc(orc, "n:int", "1");
    put_text(csv, "ORCID,kind\n1,ORC\n");
    copy_file(orc, cut);
    assert_int_equal(truncate(cut, 40) | mkfifo(fifo, 0600), 0);
    int fd = open(fifo, O_RDWR);
    assert_int_equal(write(fd, "ORC", 3), 3);

    assert_true(holds_orc(orc) && holds_orc(cut) && holds_orc(directory));
    assert_true(holds_orc(text("%s/*.bin", directory)));
    assert_false(holds_orc(csv) || holds_orc(text("%s/*.csv", directory)));
    assert_false(holds_orc(fifo) || holds_orc("-"));
    assert_fails(path_holds_orc("no such file", &(bool){0}, &err), COL_EIO, "cannot open");
    col_buf bytes = read_file(orc);
    bytes.data[0] = 'x';
    write_file(cut, bytes.data, bytes.size);
    buf_free(&bytes);
    assert_true(holds_orc(cut));
    put_text(text("%s/none.orc", directory), "");
    put_text(csv, "");
    assert_true(holds_orc(text("%s/none.orc", directory)) && !holds_orc(csv));
    char unread[4];
    assert_int_equal(read(fd, unread, sizeof unread), 3);
    close(fd);
    col_buf rows = {0};
    assert_fails(load_rows(text("%s/f*", directory), &rows, &err), COL_ECORRUPT,
                 "fifo: not an ORC");
}

static void refuses_a_loop_of_links(void **state) {
    (void)state;
    const char *directory = fresh_directory();
    put_orc(text("%s/f", directory), "n:int", "1");
    assert_int_equal(symlink(".", text("%s/again", directory)), 0);
    col_buf rows = {0};
    assert_fails(load_rows(directory, &rows, &err), COL_EIO, "again/again");
}

static void needs_few_descriptors(void **state) {
    (void)state;
    enum { FILES = 300 };
    const char *path = fresh_path();
    col_buf rows = {0};
    for (int i = 0; i < FILES; i++) buf_printf(&rows, "%s%d,%d", i ? ";" : "", -i, i);
    struct rlimit usual, low;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    low = (struct rlimit){64, usual.rlim_max};
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &low), 0);
    assert_ok(store(path, COL_CREATE, (content){"n:int,k:int", "k", buf_cstr(&rows)}, &err));
    assert_string_equal(rows_of(path), buf_cstr(&rows));
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);

    /* Files that were not kept open cannot be read once they are replaced. */
    col_reader *reader = open_reader(path, NULL);
    assert_ok(store(path, COL_OVERWRITE, (content){"n:int,k:int", "k", "7,0"}, &err));
    assert_fails(print_rows(reader, NULL, &rows, &err), COL_EIO, "k=0/");
    col_reader_close(reader);
    assert_string_equal(tree_of(text("%s/..", path)), "t/k=0/*");
    buf_free(&rows);
}

int main(void) {
    enum { SINGLES = 9 };
    struct CMUnitTest tests[SINGLES + COL_COUNT(directories) + COL_COUNT(prunings)] = {
        cmocka_unit_test(our_partitions_come_back_as_written),
        cmocka_unit_test(a_moved_file_takes_its_new_folders_value),
        cmocka_unit_test(finds_a_filters_column_in_pruned_files),
        cmocka_unit_test(a_filter_keeps_the_newest_files_types),
        cmocka_unit_test(stops_at_the_flushed_length),
        cmocka_unit_test(the_caller_can_refuse_a_file),
        cmocka_unit_test(joins_paths_in_order),
        cmocka_unit_test(an_expanded_glob_keeps_its_partition_columns),
        cmocka_unit_test(tells_orc_from_text),
        cmocka_unit_test(refuses_a_loop_of_links),
        cmocka_unit_test(needs_few_descriptors),
    };
    size_t count = SINGLES;
    ADD_CASES(tests, &count, directories, check_directory);
    ADD_CASES(tests, &count, prunings, check_pruning);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
