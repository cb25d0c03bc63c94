/* Whole jobs through the public API, with the Nth allocation or system call failing, for every N.
 * mk/robust.mk routes those through the wrappers below. Leaks show under ASan. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/storable.h"

typedef enum { NO_FAULT, MEMORY, SYSTEM, HICCUPS } fault;
static fault armed;
static atomic_long countdown; /* The call that brings it to 0 fails. */

static bool strikes(fault kind) {
    if (armed != kind || atomic_fetch_sub(&countdown, 1) != 1) return false;
    errno = kind == MEMORY ? ENOMEM : EIO;
    return true;
}

/* Every other transfer is interrupted by a signal, and the rest are short. */
static bool interrupted(size_t *size) {
    if (armed != HICCUPS) return strikes(SYSTEM);
    errno = EINTR;
    *size = COL_MIN(*size, 7);
    return atomic_fetch_sub(&countdown, 1) % 2;
}

WRAP(void *, NULL, malloc, strikes(MEMORY), (size_t size), (size))
WRAP(void *, NULL, calloc, strikes(MEMORY), (size_t count, size_t size), (count, size))
WRAP(void *, NULL, realloc, strikes(MEMORY), (void *old, size_t size), (old, size))
WRAP(void *, NULL, aligned_alloc, strikes(MEMORY), (size_t to, size_t size), (to, size))
WRAP(char *, NULL, strdup, strikes(MEMORY), (const char *text), (text))
WRAP(void *, NULL, arena_alloc, strikes(MEMORY), (void *a, size_t n, size_t size), (a, n, size))
WRAP(void *, NULL, arena_zalloc, strikes(MEMORY), (void *a, size_t n, size_t size), (a, n, size))
WRAP(char *, NULL, arena_copy, strikes(MEMORY), (void *a, const void *at, size_t n), (a, at, n))
WRAP(char *, NULL, arena_strdup, strikes(MEMORY), (void *a, const char *text), (a, text))
WRAP(ssize_t, -1, read, interrupted(&size), (int fd, void *to, size_t size), (fd, to, size))
WRAP(ssize_t, -1, pread, interrupted(&size), (int fd, void *to, size_t size, off_t at),
     (fd, to, size, at))
WRAP(ssize_t, -1, write, interrupted(&size), (int fd, const void *from, size_t size),
     (fd, from, size))
WRAP(int, -1, open, strikes(SYSTEM), (const char *path, int flags, mode_t mode),
     (path, flags, mode))
WRAP(int, -1, rename, strikes(SYSTEM), (const char *from, const char *to), (from, to))
WRAP(int, -1, renameat2, strikes(SYSTEM),
     (int a, const char *from, int b, const char *to, unsigned flags), (a, from, b, to, flags))
WRAP(int, EAGAIN, pthread_create, strikes(SYSTEM),
     (pthread_t * thread, const pthread_attr_t *how, void *(*run)(void *), void *argument),
     (thread, how, run, argument))

/* Nothing here outlives a crash, so the disk need not be waited for. */
int __wrap_fsync(int fd);
int __wrap_fsync(int fd) {
    (void)fd;
    return strikes(SYSTEM) ? -1 : 0;
}
int __wrap_syncfs(int fd) __attribute__((alias("__wrap_fsync")));

static const char *text_path, *orc_path, *folder, *output;

/* ---- Jobs. They print into a fixed buffer, so that the test itself allocates nothing. ---- */

static struct {
    char text[1 << 16];
    size_t size;
} printed;

static int keep_printed(void *context, const void *bytes, size_t size) {
    (void)context;
    if (size > sizeof printed.text - printed.size) return ENOSPC;
    memcpy(printed.text + printed.size, bytes, size);
    printed.size += size;
    return 0;
}
static const col_output printer = {keep_printed, NULL};

static col_status query(const char *format, const char *path, col_error *err) {
    char sql[1024];
    snprintf(sql, sizeof sql, format, path);
    return col_query_print(sql, NULL, &printer, err);
}

static col_status load_file(col_error *err) {
    col_write_options options = {sizeof options,      COL_OVERWRITE,   .stride = 20,
                                 .stripe_size = 1500, .bloom = "user", .threads = 2};
    return col_convert(&text_path, 1, output, NULL, &options, NULL, err);
}

static col_status load_table(col_error *err) {
    col_write_options options = {sizeof options,        COL_APPEND,         "zstd",
                                 .threads = 1,          .where = "id < 60", .sort_by = "user:desc",
                                 .partition_by = "kind"};
    return col_convert(&text_path, 1, output, NULL, &options, NULL, err);
}

static col_status copy_through_arrow(col_error *err) {
    col_reader *reader;
    struct ArrowArrayStream stream;
    COL_TRY(col_reader_open(orc_path, NULL, &reader, err));
    col_status status = col_reader_scan(reader, NULL, &stream, err);
    col_reader_close(reader);
    COL_TRY(status);
    return col_write_stream(
        &stream, output, &(col_write_options){sizeof(col_write_options), COL_OVERWRITE}, NULL, err);
}

static col_status look_up(col_error *err) {
    return query(
        "SELECT * FROM '%s' WHERE id IN (3, 47) AND (s LIKE '%%a%%' OR d + 1 <> 0 OR id > 0)",
        orc_path, err);
}

static col_status aggregate(col_error *err) {
    return query("SELECT kind, count(DISTINCT user), avg(price), max(upper(user)) AS m FROM '%s' "
                 "GROUP BY kind HAVING count(*) > 1 ORDER BY m, kind LIMIT 5",
                 text_path, err);
}

static col_status explain(col_error *err) {
    return query("EXPLAIN SELECT max(s) FROM '%s' WHERE id > 7", orc_path, err);
}

static col_status inspect(col_error *err) {
    col_inspect_options options = {sizeof options, COL_SHOW_STRIPES | COL_SHOW_BLOOM | COL_VERIFY,
                                   "id,s", "id = 5", .threads = 1};
    return col_inspect(&orc_path, 1, &options, &printer, err);
}

static const struct job_case {
    const char *name;
    col_status (*run)(col_error *err);
    bool writes;
} jobs[] = {
    {"load a file", load_file, true},
    {"append to a table", load_table, true},
    {"copy through Arrow", copy_through_arrow, true},
    {"look rows up", look_up},
    {"aggregate text", aggregate},
    {"explain", explain},
    {"inspect and verify", inspect},
};

/* ---- The sweep ---- */

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
    (void)info, (void)kind;
    return walk->level ? remove(path) : 0;
}

static size_t count_entries(const char *path) {
    size_t count = 0;
    DIR *directory = opendir(path);
    while (readdir(directory)) count++;
    closedir(directory);
    return count - 2;
}

/* Leaves an older output in place: that of the job itself, less most of its rows. */
static void prepare(const struct job_case *t) {
    if (!t->writes) return;
    assert_int_equal(nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
    col_write_options options = {sizeof options, .threads = 1, .where = "id < 2",
                                 .partition_by = t->run == load_table ? "kind" : NULL};
    assert_ok(col_convert(&text_path, 1, output, NULL, &options, NULL, &err));
}

/* What a user sees afterwards: the rows of the output, or what was printed. */
static col_buf outcome(const struct job_case *t) {
    col_buf text = {0};
    if (t->writes) {
        printed.size = 0;
        assert_ok(query("SELECT * FROM '%s' ORDER BY id", output, &err));
    }
    buf_append(&text, printed.text, printed.size);
    return text;
}

static col_status run_armed(const struct job_case *t, fault kind, long at, col_error *err) {
    printed.size = 0;
    countdown = at;
    armed = kind;
    col_status status = t->run(err);
    armed = NO_FAULT;
    return status;
}

/* Returns whether the fault struck. */
static bool try_fault(const struct job_case *t, fault kind, long at, const col_buf *before,
                      const col_buf *after, bool *changed) {
    col_error err = {0};
    if (*changed) prepare(t);
    size_t descriptors = count_entries("/proc/self/fd");
    col_status status = run_armed(t, kind, at, &err);
    assert_int_equal(count_entries("/proc/self/fd"), descriptors);
    *changed = status == COL_OK;
    bool explained = strstr(err.message, kind == MEMORY ? "memory" : "Input/output error") ||
                     strstr(err.message, "thread");
    if (status != COL_OK && (kind == HICCUPS || !explained))
        fail_msg("fault %ld: %s", at, err.message);

    col_buf got = outcome(t);
    if ((t->writes || status == COL_OK) &&
        !str_equal(buf_str(&got), buf_str(*changed ? after : before)))
        fail_msg("fault %ld of kind %d, status %d, left:\n%s", at, kind, status, buf_cstr(&got));
    if (t->writes && status != COL_OK) assert_int_equal(count_entries(folder), 1);
    buf_free(&got);
    return countdown <= 0;
}

static void check_job(void **state) {
    const struct job_case *t = *state;
    prepare(t);
    col_buf before = outcome(t);
    assert_ok(run_armed(t, NO_FAULT, 0, &err));
    col_buf after = outcome(t);
    assert_false(t->writes && str_equal(buf_str(&before), buf_str(&after)));

    bool changed = true;
    long allocations = 0, calls = 0;
    while (try_fault(t, MEMORY, allocations + 1, &before, &after, &changed)) allocations++;
    while (try_fault(t, SYSTEM, calls + 1, &before, &after, &changed)) calls++;
    assert_true(try_fault(t, HICCUPS, 0, &before, &after, &changed));
    print_message("%ld allocations, %ld system calls\n", allocations, calls);
    assert_true(allocations > 20 && calls > 1);
    buf_free(&before);
    buf_free(&after);
}

static int write_inputs(void **state) {
    (void)state;
    col_buf text = {0};
    buf_puts(&text, "id,user,kind,price\n");
    for (int i = 0; i < 120; i++)
        buf_printf(&text, "%d,\"u,%d\",k%d,%d.%d\n", i, i * 7 % 31, i % 2, i, i % 10);
    write_file(text_path = scratch_path("in.csv"), text.data, text.size);
    buf_free(&text);
    col_write_options options = {sizeof options, .stride = 20, .stripe_size = 2500, .bloom = "id"};
    write_random_file(orc_path = scratch_path("in.orc"),
                      "id:bigint,s:varchar(5),d:decimal(9,2),m:array<struct<a:date,b:float>>", 60,
                      &options, 1);
    output = scratch_path("out/result");
    return mkdir(folder = scratch_path("out"), 0700);
}

int main(void) {
    struct CMUnitTest tests[COL_COUNT(jobs)];
    size_t count = 0;
    ADD_CASES(tests, &count, jobs, check_job);
    return cmocka_run_group_tests(tests, write_inputs, NULL);
}
