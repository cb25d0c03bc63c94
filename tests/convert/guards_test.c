/* Loads that would lose data without a word, and the advice that comes with a refusal. */
#include "convert/outputs.h"

#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "convert/load.h"

typedef struct {
    const char *input; /* Lines of text, or a pattern, which is expanded as a shell would. */
    const char *output;
    col_write_options write;
    col_text_options text;
} step;

#define BY(columns)                                                                                \
    { .mode = COL_APPEND, .partition_by = (columns) }
#define APPEND                                                                                     \
    { .mode = COL_APPEND }
#define OVERWRITE                                                                                  \
    { .mode = COL_OVERWRITE }
#define REPLACE                                                                                    \
    { .mode = COL_REPLACE_PARTITIONS }
static const char one[] = "a,k\n1,x\n", two[] = "a,k\n1,x\n2,y\n", deep[] = "a,k,j\n1,x,p\n2,x,q\n";
static const char numbers[] = "a,k\n1,5\n", misfit[] = "a,k\n2,six\n";
static const char dated[] = "a,k,dt\n1,x,2024-01-01\n";

/* The steps run in a folder of their own. Only the last may fail. */
static const struct guard_case {
    const char *name;
    step steps[5];
    col_status status;
    const char *message;
    const char *rows, *files; /* Of "t" afterwards; either may be NULL. */
} cases[] = {
    {"a rewrite from the only partition",
     {{one, "t", BY("k")}, {"t/*", "t", OVERWRITE}},
     COL_EINVAL,
     "name the table itself",
     one},
    {"a rewrite from the only outer partition",
     {{deep, "t", BY("k,j")}, {"t/*/*/*.orc", "t", OVERWRITE}},
     COL_EINVAL,
     "\"k\" would be lost",
     deep},
    {"a rewrite that trades a lost key for another",
     {{deep, "t", BY("k")}, {"t/*/*.orc", "t", {.mode = COL_OVERWRITE, .partition_by = "j"}}},
     COL_EINVAL,
     "\"k\" would be lost",
     deep},
    {"a rewrite that gives the key back",
     {{one, "t", BY("k")}, {"t/*", "t", {.mode = COL_OVERWRITE, .partition_by = "k=x"}}},
     .rows = one,
     .files = "k=x/* "},
    {"a rewrite from files keeps the partitions",
     {{two, "t", BY("k")}, {"t/*/*.orc", "t", OVERWRITE}},
     .rows = two,
     .files = "k=x/* k=y/* "},

    {"a column that the folder would hide",
     {{one, "t", BY("k")}, {two, "t/k=c", APPEND}},
     COL_EINVAL,
     "sets the column \"k\"",
     one,
     "k=x/* "},
    {"a column that an outer folder would hide from one file",
     {{deep, "t", BY("k,j")}, {two, "t/k=x/j=p/new.orc"}},
     COL_EINVAL,
     "sets the column \"k\"",
     deep},
    {"a partition's folder as the output",
     {{one, "t", BY("k")}, {"a\n2\n", "t/k=y", APPEND}},
     .rows = two},

    {"no rows replace nothing",
     {{one, "t", APPEND}, {"a,k\n", "t", REPLACE}},
     .rows = one,
     .files = "* "},

    {"overwriting a folder of unrelated files",
     {{one, "a.orc"}, {"id\n1\n", "b.orc"}, {one, ".", OVERWRITE}},
     COL_EEXIST,
     "b.orc has other columns"},
    {"overwriting a folder that holds one other file",
     {{"a,k,more\n1,x,2\n", "a.orc"}, {one, ".", OVERWRITE}},
     COL_EEXIST,
     "a.orc has other columns"},
    {"replacing a folder of unrelated files",
     {{one, "a.orc"}, {"id\n1\n", "b.orc"}, {one, ".", REPLACE}},
     COL_EEXIST,
     "a.orc has other columns"},
    {"overwriting a partition's folder that holds another file",
     {{one, "k=x", .write = {.mode = COL_APPEND, .select = "a"}},
      {"id\n1\n", "k=x/b.orc"},
      {"a\n2\n", "k=x", OVERWRITE}},
     COL_EEXIST,
     "b.orc has other columns"},
    {"overwriting a name that only starts as Spark's do",
     {{"id\n1\n", "part-numbers.orc"}, {one, ".", OVERWRITE}},
     COL_EEXIST,
     "part-numbers.orc has other columns"},
    {"overwriting Hive's files with other columns",
     {{one, "t", APPEND},
      {"a\n1\n", "t/000000_0"},
      {"id\n1\n", "t/000000_0_copy_1"},
      {two, "t", OVERWRITE}},
     .rows = two,
     .files = "* "},
    {"replacing a folder of tables",
     {{one, "t", APPEND}, {one, "backup", APPEND}, {two, ".", REPLACE}},
     COL_EEXIST,
     "not a partition's folder",
     one},
    {"overwriting files with the same columns",
     {{one, "t", APPEND},
      {"K,a\nx,1\n", "t/more.orc"},
      {two, "t", {.mode = COL_OVERWRITE, .partition_by = "k"}}},
     .rows = two,
     .files = "k=x/* k=y/* "},
    {"rewriting files that differ",
     {{one, "t", APPEND}, {"id\n2\n", "t/z.orc"}, {"t", "t", OVERWRITE}},
     .rows = "a,k,id\n1,x,\\N\n\\N,\\N,2\n",
     .files = "* "},

    {"rejects as the output by another name",
     {{one, "t", .text = {.rejects = "./t"}}},
     COL_EINVAL,
     "other than the output"},
    {"rejects inside the table",
     {{one, "t", BY("k")}, {one, "t", APPEND, {.rejects = "t/k=x/r.csv"}}},
     COL_EINVAL,
     "outside its table",
     one,
     "k=x/* "},
    {"rejects inside the table above",
     {{one, "t", BY("k")}, {"a\n2\n", "t/k=y", APPEND, {.rejects = "t/r.csv"}}},
     COL_EINVAL,
     "outside its table",
     one,
     "k=x/* "},
    {"rejects of an earlier load",
     {{numbers, "t", APPEND, {.rejects = "r"}},
      {misfit, "t", APPEND, {.rejects = "r"}},
      {numbers, "t", APPEND, {.rejects = "r"}}},
     COL_EEXIST,
     "--rejects r: already exists",
     numbers},
    {"rejects that are overwritten",
     {{numbers, "t", APPEND},
      {misfit, "t", APPEND, {.rejects = "r"}},
      {one, "t", OVERWRITE, {.rejects = "r"}}},
     .rows = one},

    {"text of the wrong type under a select list",
     {{one, "t", APPEND}, {"a,k\n2,1.10\n", "t", {.mode = COL_APPEND, .select = "a, k"}}},
     COL_EDATA,
     "--type 'k=string'",
     one},
    {"a second day without a header",
     {{"1,5\n", "t", BY("dt=2024-01-01")}, {"2,6\n", "t", BY("dt=2024-01-02")}},
     .rows = "_col0,_col1,dt\n1,5,2024-01-01\n2,6,2024-01-02\n"},
    {"a second day that has the static column",
     {{one, "t", BY("dt=2024-01-01")}, {dated, "t", BY("dt=2024-01-02")}},
     COL_EINVAL,
     "of its own",
     dated},
    {"a static value spelled otherwise",
     {{one, "t", BY("month=12")}, {one, "t", BY("month=01")}},
     COL_EDATA,
     "write month=1,"},
    {"an input without the partition column",
     {{deep, "t", BY("k,j")}, {"a,j\n2,p\n", "t", APPEND}},
     COL_EINVAL,
     "lacks the column \"k\"; give its value with --partition-by k=VALUE,j",
     deep},
};

static col_status run(step s, col_error *err) {
    glob_t found;
    const char *input = strchr(s.input, '\n') ? text_file(s.input) : s.input;
    assert_int_equal(glob(input, 0, NULL, &found), 0);
    s.write.struct_size = sizeof s.write;
    s.text.struct_size = sizeof s.text;
    col_status status = col_convert((const char *const *)found.gl_pathv, found.gl_pathc, s.output,
                                    &s.text, &s.write, NULL, err);
    globfree(&found);
    return status;
}

static int enter_fresh_folder(void **state) {
    (void)state;
    return chdir(fresh_path(""));
}

static void check_guard(void **state) {
    const struct guard_case *t = *state;
    assert_int_equal(enter_fresh_folder(NULL), 0);
    const step *s = t->steps;
    for (; s[1].input; s++) assert_ok(run(*s, &err));
    assert_fails(run(*s, &err), t->status, t->message ? t->message : "");
    if (t->rows) assert_string_equal(rows_of("t"), t->rows);
    if (t->files) assert_string_equal(files_below("t"), t->files);
}

/* Files that are loaded straight into their folders record no type for them. */
static void names_that_are_equal_as_numbers_stay_apart(void **state) {
    (void)state;
    assert_int_equal(mkdir("t", 0700), 0);
    assert_ok(run((step){"a\n1\n", "t/k=1.1", APPEND}, &err));
    assert_ok(run((step){"a\n2\n", "t/k=1.10", APPEND}, &err));
    assert_ok(run((step){"a\n3\n", "t/k=1.10", APPEND}, &err));
    assert_string_equal(schema_of("t"), "a:bigint,k:string");
    assert_ok(run((step){"a,k\n4,1.1\n", "t", REPLACE}, &err));
    assert_string_equal(rows_of("t"), "a,k\n4,1.1\n2,1.10\n3,1.10\n");
}

static void conflicting_files_are_not_overwritten(void **state) {
    (void)state;
    static const char damaged[] = "ORC\0\0\0\0\0\0\0\0\0\0\0\0";
    const step overwrite = {one, "t", OVERWRITE};
    assert_int_equal(mkdir("t", 0700), 0);
    assert_ok(run((step){"id\nc1\n", "t/customers.orc"}, &err));
    assert_ok(run((step){"id\n1\n", "t/orders.orc"}, &err));
    assert_fails(run(overwrite, &err), COL_EEXIST, "not one table");
    write_file("t/broken.orc", damaged, sizeof damaged);
    assert_fails(run(overwrite, &err), COL_EEXIST, "not one table");
    assert_int_equal(unlink("t/orders.orc"), 0);
    assert_fails(run(overwrite, &err), COL_EEXIST, "broken.orc");
    assert_int_equal(rename("t/broken.orc", "t/part-0") | rename("t/customers.orc", "t/part-1"), 0);
    assert_ok(run(overwrite, &err));
    assert_string_equal(rows_of("t"), one);
}

static void rewriting_a_linked_file_keeps_the_others(void **state) {
    (void)state;
    assert_ok(run((step){one, "t", APPEND}, &err));
    assert_ok(run((step){"a,k\n2,y\n", "elsewhere.orc"}, &err));
    assert_int_equal(symlink("../elsewhere.orc", "t/x.orc"), 0);
    assert_ok(run((step){"t/x.orc", "t", OVERWRITE}, &err));
    assert_string_equal(rows_of("t"), two);
    assert_string_equal(files_below("t"), "* * ");
    assert_string_equal(rows_of("elsewhere.orc"), "a,k\n2,y\n");
}

static void threads_fit_the_memory(void **state) {
    (void)state;
    static const struct {
        col_write_options options;
        bool sorts;
        size_t columns;
        uint32_t least, most; /* Threads, of 64 cores. */
    } loads[] = {{{0}, true, 2000, 64, 64},
                 {{.memory_limit = 512 << 20, .stripe_size = 8 << 20}, false, 6, 12, 16},
                 {{.memory_limit = 512 << 20, .stripe_size = 8 << 20}, true, 6, 6, 8},
                 {{.memory_limit = 512 << 20, .stripe_size = 8 << 20}, false, 2000, 2, 4},
                 {{.memory_limit = 128 << 20, .stripe_size = 1 << 30}, false, 6, 1, 1}};
    for (size_t i = 0; i < COL_COUNT(loads); i++) {
        col_load load = {0};
        col_write_options options = loads[i].options;
        options.struct_size = sizeof options;
        assert_ok(load_read_options(&load, &options, &err));
        load.options.threads = 64;
        load_budget(&load, loads[i].sorts, loads[i].columns);
        assert_in_range(load.options.threads, loads[i].least, loads[i].most);
        load_end(&load, COL_OK, NULL);
    }
}

int main(void) {
    struct CMUnitTest tests[4 + COL_COUNT(cases)] = {
        cmocka_unit_test_setup(names_that_are_equal_as_numbers_stay_apart, enter_fresh_folder),
        cmocka_unit_test_setup(conflicting_files_are_not_overwritten, enter_fresh_folder),
        cmocka_unit_test_setup(rewriting_a_linked_file_keeps_the_others, enter_fresh_folder),
        cmocka_unit_test(threads_fit_the_memory),
    };
    size_t count = 4;
    ADD_CASES(tests, &count, cases, check_guard);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
