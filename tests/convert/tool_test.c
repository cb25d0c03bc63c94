/* colconvert as users run it. */
#include "convert/outputs.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_ARGUMENTS = 16 };

typedef struct {
    pid_t pid;
    int input; /* The writing end of its standard input. */
    const char *messages;
} process;

/* In the arguments, "IN" and "OUT" stand for the two paths. `limit` is set to `most`, unless 0. */
static process start(const char *const *arguments, const char *in, const char *out, int limit,
                     rlim_t most) {
    const char *argv[MOST_ARGUMENTS + 2] = {BIN_DIR "/colconvert"};
    for (size_t i = 0; i < MOST_ARGUMENTS && arguments[i]; i++) {
        argv[i + 1] = strcmp(arguments[i], "IN") == 0 ? in : arguments[i];
        if (strcmp(arguments[i], "OUT") == 0) argv[i + 1] = out;
    }
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    process p = {.input = ends[1], .messages = fresh_path("messages")};
    p.pid = fork();
    if (p.pid == 0) {
        int messages = creat(p.messages, 0600);
        if (messages < 0 || dup2(ends[0], STDIN_FILENO) < 0 || dup2(messages, STDOUT_FILENO) < 0 ||
            dup2(messages, STDERR_FILENO) < 0 ||
            (most && setrlimit((unsigned)limit, &(struct rlimit){most, most}) != 0) ||
            signal(SIGINT, SIG_DFL) == SIG_ERR || signal(SIGHUP, SIG_DFL) == SIG_ERR)
            _exit(127);
        execv(argv[0], (char *const *)argv);
        _exit(127);
    }
    close(ends[0]);
    return p;
}

/* The exit status, or minus the signal. With an empty `message`, nothing may have been printed. */
static void expect_end(process p, int wanted, const char *message) {
    int status;
    assert_int_equal(waitpid(p.pid, &status, 0), p.pid);
    col_buf printed = read_file(p.messages);
    int got = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
    if (got != wanted || (*message ? !strstr(buf_cstr(&printed), message) : printed.size > 0))
        fail_msg("ended with %d, and printed: %s", got, buf_cstr(&printed));
    buf_free(&printed);
    if (p.input >= 0) close(p.input);
}

static void feed(process p, const char *path) {
    col_buf text = read_file(path);
    assert_int_equal(write(p.input, text.data, text.size), text.size);
    buf_free(&text);
}

static const char sales[] = "id,price\n1,2.50\n\n2,-\n";

static const struct tool_case {
    const char *name, *arguments[MOST_ARGUMENTS];
    int status;
    const char *message, *rows;
} cases[] = {
    {"the summary", {"IN", "-o", "OUT"}, 0, "wrote 2 rows", "id,price\n1,2.50\n2,-\n"},
    {"the summary's schema",
     {"IN", "-o", "OUT", "--null", "-", "--null", "?"},
     0,
     "schema: id:bigint,price:decimal(18,2)",
     "id,price\n1,2.50\n2,\\N\n"},
    {"skipped lines", {"IN", "-o", "OUT"}, 0, "skipped: 1 line\n", "id,price\n1,2.50\n2,-\n"},
    {"quiet",
     {"-q", "IN", "--output", "OUT", "--type", "id=string", "--sort-by", "id:desc", "--memory",
      "1.5GiB"},
     0,
     "",
     "id,price\n2,-\n1,2.50\n"},
    {"standard input",
     {"-", "-o", "OUT", "--skip", "1", "--no-header", "--compression", "zstd", "--level", "9"},
     0,
     "_col1:string",
     "_col0,_col1\n1,2.50\n2,-\n"},
    {"a bad row", {"IN", "-o", "OUT", "--type", "price=double"}, 1, "line 4", NULL},
    {"the input as the output", {"IN", "-o", "IN", "--overwrite"}, 2, "its own input", NULL},
    {"the rejects as the output", {"IN", "-o", "OUT", "--rejects", "OUT"}, 2, "other than", NULL},
    {"a missing input", {"no such file", "-o", "OUT"}, 1, "no such file: cannot open", NULL},
    {"a message cannot drive the terminal", {"\033[2J", "-o", "OUT"}, 1, "colconvert: \\", NULL},
    {"help", {"--help"}, 0, "Examples:", NULL},
    {"version", {"--version"}, 0, "colconvert (libcol) " COL_VERSION, NULL},
    {"no input", {"-o", "OUT"}, 2, "name an INPUT", NULL},
    {"no output", {"IN"}, 2, "-o OUTPUT", NULL},
    {"an unknown option",
     {"IN", "-o", "OUT", "--fast"},
     2,
     "option --fast\nTry 'colconvert --help'",
     NULL},
    {"an unknown letter", {"IN", "--quiet", "-zq"}, 2, "unknown option -z", NULL},
    {"a missing value", {"IN", "-o"}, 2, "-o needs a value", NULL},
    {"an unwanted value", {"IN", "--append=yes"}, 2, "--append takes no value", NULL},
    {"two modes", {"IN", "-o", "OUT", "--append", "--overwrite"}, 2, "only one of", NULL},
    {"two conditions", {"IN", "--where", "id > 1", "--where", "id < 5"}, 2, "only once", NULL},
    {"a bad size", {"IN", "-o", "OUT", "--memory", "12 lots"}, 2, "takes a size", NULL},
    {"a bad count", {"IN", "-o", "OUT", "--threads", "-1"}, 2, "whole number", NULL},
    {"a bad probability", {"IN", "-o", "OUT", "--fpp", "1"}, 2, "between 0 and 1", NULL},
    {"a bad codec", {"IN", "-o", "OUT", "--compression", "rar"}, 2, "rar", NULL},
    {"a level that the codec lacks", {"IN", "-o", "OUT", "--level", "3"}, 2, "no levels", NULL},
    {"an unknown type", {"IN", "-o", "OUT", "--type", "id=word"}, 2, "unknown type", NULL},
};

static void check_tool(void **state) {
    const struct tool_case *t = *state;
    const char *in = text_file(sales), *out = fresh_path("out");
    process p = start(t->arguments, in, out, 0, 0);
    if (strcmp(t->arguments[0], "-") == 0) feed(p, in);
    close(p.input);
    p.input = -1;
    expect_end(p, t->status, t->message);
    assert_string_equal(files_beside(out), t->rows ? "out " : "");
    if (t->rows) assert_string_equal(rows_of(out), t->rows);
}

static void rejected_rows_are_counted_and_kept(void **state) {
    (void)state;
    const char *out = fresh_path("out"), *rejects = fresh_path("rejects");
    const char *arguments[] = {"IN",           "-o",        "OUT",   "--type",
                               "price=double", "--rejects", rejects, NULL};
    expect_end(start(arguments, text_file(sales), out, 0, 0), 0, "rejected: 1 row");
    col_buf rejected = read_file(rejects);
    assert_non_null(strstr(buf_cstr(&rejected), "2,-\n"));
    buf_free(&rejected);
    const char *quiet[] = {"IN",        "-qo",   "OUT",         "--type=price=double",
                           "--rejects", rejects, "--overwrite", NULL};
    expect_end(start(quiet, text_file(sales), out, 0, 0), 0, "colconvert: rejected: 1 row");
}

static const char *old_output(void) {
    const char *out = fresh_path("out");
    assert_ok(load_file(text_file("old\n1\n"), out, (col_write_options){0}, &err));
    return out;
}

static void expect_old_output(const char *out) {
    assert_string_equal(rows_of(out), "old\n1\n");
    assert_string_equal(files_beside(out), "out ");
}

static void a_failure_leaves_the_old_output(void **state) {
    (void)state;
    const char *out = old_output(), *in = numbered_file(50000, 1000);
    expect_end(start((const char *[]){"IN", "-o", "OUT", NULL}, in, out, 0, 0), 1, "--overwrite");
    expect_old_output(out);
    const char *overwrite[] = {"IN", "-o", "OUT", "--overwrite", NULL};
    expect_end(start(overwrite, in, out, RLIMIT_FSIZE, 10000), 1, "File too large");
    expect_old_output(out);
}

/* The pipe stays open, so the signal has to end a wait for more input. */
static void a_signal_leaves_the_old_output(void **state) {
    (void)state;
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    static const char *const extras[] = {"--bloom=id", "--sort-by=key", "--where=id>5"};
    const char *in = numbered_file(400000, 10);
    for (size_t i = 0; i < COL_COUNT(signals); i++) {
        const char *out = old_output();
        const char *arguments[] = {
            "-",           "-o", "OUT",     "--overwrite", "--stripe-size=64K",
            "--threads=4", "-q", extras[i], NULL};
        process p = start(arguments, in, out, 0, 0);
        feed(p, in); /* More than a pipe holds, so the load has begun when this returns. */
        assert_int_equal(kill(p.pid, signals[i]), 0);
        expect_end(p, -signals[i], "");
        expect_old_output(out);
    }
}

static void many_partitions_need_few_descriptors(void **state) {
    (void)state;
    const char *out = fresh_path("out");
    const char *arguments[] = {"IN",          "-o",          "OUT", "--partition-by=key",
                               "--threads=2", "--memory=1M", NULL};
    expect_end(start(arguments, numbered_file(50000, 200), out, RLIMIT_NOFILE, 32), 0,
               "(200 partitions, 200 files");
    assert_int_equal(files_of(out), 200);
}

int main(void) {
    struct CMUnitTest tests[4 + COL_COUNT(cases)] = {
        cmocka_unit_test(rejected_rows_are_counted_and_kept),
        cmocka_unit_test(a_failure_leaves_the_old_output),
        cmocka_unit_test(a_signal_leaves_the_old_output),
        cmocka_unit_test(many_partitions_need_few_descriptors),
    };
    size_t count = 4;
    ADD_CASES(tests, &count, cases, check_tool);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
