/* Each kind of commit, killed at every step and made to fail at every step. A step is a system call
 * that changes the disk; mk/table.mk routes those through the wrappers below. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixture.h"

typedef enum { KILL, FAIL_ONCE, FILL_DISK } fault;

static struct {
    fault kind;
    long at; /* The step to strike at, counted from 1; 0 for none. */
    long steps;
    bool no_rename_flags; /* As on NFS. */
} plan;

/* A full disk fails every later step that needs room; removing things still works. */
static bool strikes(bool needs_room) {
    if (!plan.at || ++plan.steps < plan.at) return false;
    if (plan.kind == KILL) raise(SIGKILL);
    errno = plan.kind == FILL_DISK ? ENOSPC : EIO;
    return plan.kind == FILL_DISK ? needs_room : plan.steps == plan.at;
}

static bool declines_flags(void) {
    errno = EINVAL;
    return plan.no_rename_flags;
}

WRAP(int, -1, mkdir, strikes(true), (const char *path, mode_t mode), (path, mode))
WRAP(int, -1, open, (flags & O_CREAT) && strikes(true), (const char *path, int flags, mode_t mode),
     (path, flags, mode))
WRAP(ssize_t, -1, write, strikes(true), (int fd, const void *bytes, size_t size), (fd, bytes, size))
WRAP(int, -1, rename, strikes(true), (const char *from, const char *to), (from, to))
WRAP(int, -1, link, strikes(true), (const char *from, const char *to), (from, to))
WRAP(int, -1, unlink, strikes(false), (const char *path), (path))
WRAP(int, -1, rmdir, strikes(false), (const char *path), (path))
WRAP(int, -1, renameat2, declines_flags() || strikes(false),
     (int at, const char *from, int to_at, const char *to, unsigned flags),
     (at, from, to_at, to, flags))

/* A killed process loses nothing that it had not synced, so the disk need not be waited for. */
int __wrap_fsync(int fd);
int __wrap_syncfs(int fd);
int __wrap_fsync(int fd) {
    (void)fd;
    return strikes(true) ? -1 : 0;
}
int __wrap_syncfs(int fd) {
    return __wrap_fsync(fd);
}

#define SCHEMA "n:int,a:string,b:int"
#define OLD "1,x,1;2,x,2;3,y,1"

static const struct commit_case {
    const char *name;
    col_write_mode mode;
    const char *partition_by;
    const char *before; /* NULL: there is no output yet. */
    const char *rows, *after;
    bool uses_intent;
    bool bystander; /* A hidden file that is not ours lies in the table. */
    bool no_rename_flags;
} cases[] = {
    {"create a file", COL_CREATE, .rows = "4,z,1", "4,z,1"},
    {"create a file on NFS", COL_CREATE, .rows = "4,z,1", "4,z,1", .no_rename_flags = true},
    {"overwrite a file", COL_OVERWRITE, .before = OLD, "4,z,1", "4,z,1"},
    {"create a table", COL_CREATE, "a,b", .rows = OLD, OLD},
    {"append to no table", COL_APPEND, "a,b", .rows = OLD, OLD},
    {"append a file", COL_APPEND, "a,b", OLD, "4,y,1", .after = OLD ";4,y,1"},
    {"append a folder", COL_APPEND, "a,b", OLD, "4,z,1;5,z,2", .after = OLD ";4,z,1;5,z,2"},
    {"append across partitions", COL_APPEND, "a,b", OLD, "4,x,1;5,y,2;6,z,1",
     "1,x,1;4,x,1;2,x,2;3,y,1;5,y,2;6,z,1", .uses_intent = true},
    {"overwrite a table", COL_OVERWRITE, "a,b", OLD, "4,x,1;5,z,1", .after = "4,x,1;5,z,1"},
    {"overwrite around a bystander", COL_OVERWRITE, "a,b", OLD, "4,x,1;5,z,1", "4,x,1;5,z,1",
     .uses_intent = true, .bystander = true},
    {"overwrite a table on NFS", COL_OVERWRITE, "a,b", OLD, "4,x,1;5,z,1", "4,x,1;5,z,1",
     .uses_intent = true, .no_rename_flags = true},
    {"overwrite with no rows", COL_OVERWRITE, "a,b", OLD, "", "", .uses_intent = true,
     .bystander = true},
    {"replace a partition", COL_REPLACE_PARTITIONS, "a,b", OLD, "4,x,2",
     .after = "1,x,1;4,x,2;3,y,1"},
    {"replace several partitions", COL_REPLACE_PARTITIONS, "a,b", OLD, "4,x,1;5,y,1;6,z,1",
     "4,x,1;2,x,2;5,y,1;6,z,1", .uses_intent = true},
};

static const char *prepare(const struct commit_case *t) {
    const char *path = fresh_path();
    if (t->before)
        assert_ok(store(path, COL_CREATE, (content){SCHEMA, t->partition_by, t->before}, &err));
    if (t->bystander) put_text(text("%s/.notes", path), "keep me");
    return path;
}

static col_status run(const struct commit_case *t, const char *path, fault kind, long at) {
    plan = (__typeof__(plan)){kind, at, 0, t->no_rename_flags};
    col_status status = store(path, t->mode, (content){SCHEMA, t->partition_by, t->rows}, NULL);
    plan.at = 0;
    plan.no_rename_flags = false;
    return status;
}

/* Fails unless the output is the old one or the new one. */
static bool is_new(const struct commit_case *t, const char *path, long step) {
    if (!t->before && access(path, F_OK) != 0) return false;
    const char *rows = rows_of(path);
    if (strcmp(rows, t->after) == 0) return true;
    if (!t->before || strcmp(rows, t->before) != 0) fail_msg("step %ld left %s", step, rows);
    return false;
}

static bool is_pending(const char *path) {
    return access(text("%s/.col-commit", path), F_OK) == 0;
}

static void assert_no_temporaries(const char *path) {
    const char *tree = tree_of(text("%.*s", (int)(strrchr(path, '/') - path), path));
    if (strstr(tree, ".col-stage") || strstr(tree, ".col-commit")) fail_msg("left: %s", tree);
}

/* The next writer tidies up, whatever it goes on to do, and changes no row. */
static void recover(const struct commit_case *t, const char *path, bool was_new, long step) {
    col_txn *txn;
    assert_ok(begin(path, COL_OVERWRITE, t->partition_by != NULL, &txn, &err));
    txn_close(txn);
    assert_int_equal(is_new(t, path, step), was_new);
    assert_no_temporaries(path);
    if (t->bystander) assert_int_equal(access(text("%s/.notes", path), F_OK), 0);
}

/* One partition's folder, read by itself, shows the same commit as the whole table. */
static void assert_folder_agrees(const char *path) {
    col_filter *filter;
    col_buf want = {0};
    col_reader *table = open_reader(path, NULL);
    assert_ok(col_filter_parse("a = 'x'", &filter, &err));
    assert_ok(print_rows(table, filter, &want, &err));
    if (want.size) assert_string_equal(rows_of(text("%s/[a]=x/*/*.orc", path)), buf_cstr(&want));
    col_buf folder = {0};
    if (want.size) assert_ok(load_rows(text("%s/a=x", path), &folder, &err));
    for (size_t i = 0, j = 0; i < want.size; i++, j++) {
        if (want.data[i] == 'x') i += 2; /* The folder's own column is not shown. */
        assert_true(j < folder.size && want.data[i] == folder.data[j]);
    }
    buf_free(&folder);
    buf_free(&want);
    col_filter_free(filter);
    col_reader_close(table);
}

static long kill_at_every_step(const struct commit_case *t) {
    bool committed = false, saw_intent = false;
    for (long step = 1;; step++) {
        const char *path = prepare(t);
        pid_t child = fork();
        if (child == 0) _exit((int)run(t, path, KILL, step));
        int status;
        assert_int_equal(waitpid(child, &status, 0), child);
        bool now_new = is_new(t, path, step);
        assert_true(now_new || !committed); /* There is one point of no return. */
        assert_true(step > 1 || !now_new);
        committed = now_new;
        if (is_pending(path)) {
            saw_intent = true;
            assert_folder_agrees(path);
        }
        if (WIFEXITED(status)) {
            assert_int_equal(WEXITSTATUS(status), COL_OK);
            assert_true(now_new);
            assert_no_temporaries(path);
            assert_int_equal(saw_intent, t->uses_intent);
            return step - 1;
        }
        assert_int_equal(WTERMSIG(status), SIGKILL);
        recover(t, path, now_new, step);
    }
}

static void fail_at_every_step(const struct commit_case *t, fault kind, long steps) {
    long failures = 0;
    for (long step = 1; step <= steps; step++) {
        const char *path = prepare(t);
        col_status status = run(t, path, kind, step);
        bool now_new = is_new(t, path, step);
        /* A full disk may refuse the rename that would undo a commit, which the message
         * then says. */
        if (status == COL_OK || kind == FAIL_ONCE) assert_int_equal(now_new, status == COL_OK);
        if (!now_new) assert_no_temporaries(path);
        failures += status != COL_OK;
        recover(t, path, now_new, step);
    }
    assert_in_range(failures, 4, steps);
}

static void check_commit(void **state) {
    const struct commit_case *t = *state;
    long steps = kill_at_every_step(t);
    fail_at_every_step(t, FAIL_ONCE, steps);
    fail_at_every_step(t, FILL_DISK, steps);
    print_message("%ld steps\n", steps);
}

int main(void) {
    prefer_memory_to_disk();
    struct CMUnitTest tests[COL_COUNT(cases)];
    size_t count = 0;
    ADD_CASES(tests, &count, cases, check_commit);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
