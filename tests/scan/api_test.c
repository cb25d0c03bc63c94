/* The reading half of col.h, on a table of 40,000 rows: id counts up, and user is "u" and a number
 * that is scattered but unique. */
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "support/test.h"

enum { ROWS = 40000, STRIDE = 1000 };
static const char *path;

static int write_table(void **state) {
    (void)state;
    col_buf text = {0};
    buf_puts(&text, "id\tuser\tnote\n");
    for (int i = 0; i < ROWS; i++)
        buf_printf(&text, "%d\tu%d\t%s\n", i, i * 7919 % ROWS, i < STRIDE ? "\\N" : "x");
    const char *input = scratch_path("in.tsv");
    write_file(input, text.data, text.size);
    buf_free(&text);
    col_write_options options = COL_WRITE_OPTIONS_INIT;
    options.stride = STRIDE;
    options.stripe_size = 150000;
    options.bloom = "user:0.0001";
    path = scratch_path("table.orc");
    return col_convert(&input, 1, path, NULL, &options, NULL, NULL) != COL_OK;
}

typedef struct {
    int64_t rows, id_sum, largest_batch;
    int failure;
} tally;

/* The first column, if there is one, must be id. Releases the stream. */
static tally drain(struct ArrowArrayStream *stream) {
    tally t = {0};
    for (struct ArrowArray batch;
         !(t.failure = stream->get_next(stream, &batch)) && batch.release;) {
        t.rows += batch.length;
        t.largest_batch = COL_MAX(t.largest_batch, batch.length);
        for (int64_t i = 0; batch.n_children && i < batch.length; i++)
            t.id_sum +=
                ((const int64_t *)batch.children[0]->buffers[1])[batch.children[0]->offset + i];
        batch.release(&batch);
    }
    stream->release(stream);
    return t;
}

static tally scan_with(col_reader *reader, const col_scan_options *options,
                       col_counters *counters) {
    col_scan *scan;
    struct ArrowArrayStream stream;
    assert_ok(col_scan_open(reader, options, &scan, &err));
    assert_ok(col_scan_stream(scan, &stream, &err));
    tally t = drain(&stream);
    if (counters) col_scan_counters(scan, counters);
    col_scan_close(scan);
    return t;
}

static col_reader *open_table(void) {
    col_reader *reader;
    assert_ok(col_reader_open(path, NULL, &reader, &err));
    return reader;
}

static const struct pruning_case {
    const char *name;
    int64_t rows, id_sum;
    size_t cause; /* The counter that must show it. */
} prunings[] = {
    {"id BETWEEN 30500 AND 30509", 10, 305045, offsetof(col_pruning, by_min_max)},
    {"user = 'u15838'", 1, 2, offsetof(col_pruning, by_bloom)},
    {"note IS NULL", STRIDE, STRIDE *(STRIDE - 1) / 2, offsetof(col_pruning, by_nulls)},
};

static void check_pruning(void **state) {
    const struct pruning_case *t = *state;
    col_reader *reader = open_table();
    col_filter *filter;
    assert_ok(col_filter_parse(t->name, &filter, &err));
    col_scan_options options = COL_SCAN_OPTIONS_INIT;
    options.filter = filter;
    col_counters with, without;
    tally pruned = scan_with(reader, &options, &with);
    options.no_pushdown = 1;
    tally plain = scan_with(reader, &options, &without);
    assert_int_equal(pruned.rows, t->rows);
    assert_int_equal(pruned.id_sum, t->id_sum);
    assert_int_equal(plain.id_sum, t->id_sum);

    assert_int_equal(*(uint64_t *)((char *)&with.stripes + t->cause), with.stripes.total - 1);
    assert_int_equal(*(uint64_t *)((char *)&with.row_groups + t->cause), with.row_groups.total - 1);
    assert_int_equal(with.rows_planned, STRIDE);
    assert_int_equal(with.rows_returned, t->rows);
    assert_int_equal(with.row_groups_wasted, 0);
    assert_int_equal(without.rows_planned, ROWS);
    assert_int_equal(without.row_groups_wasted, without.row_groups.total - 1);
    col_filter_free(filter);
    col_reader_close(reader);
}

static void counting_proven_rows_reads_nothing(void **state) {
    (void)state;
    col_reader *reader = open_table();
    col_scan_options options = COL_SCAN_OPTIONS_INIT;
    col_filter *filter = col_filter_compare("ID", COL_GE, &(col_scalar){.kind = COL_INTEGER});
    options.filter = filter;
    options.columns = (const char *[]){NULL};
    col_counters counters;
    assert_int_equal(scan_with(reader, &options, &counters).rows, ROWS);
    assert_int_equal(counters.bytes_read, 0);
    col_filter_free(filter);
    col_reader_close(reader);
}

static void a_limit_and_a_batch_size_hold(void **state) {
    (void)state;
    col_reader *reader = open_table();
    col_scan_options options = COL_SCAN_OPTIONS_INIT;
    options.limit = 1001;
    options.batch_rows = 300;
    tally t = scan_with(reader, &options, NULL);
    assert_int_equal(t.id_sum, 1000 * 1001 / 2);
    assert_int_equal(t.largest_batch, 300);
    col_reader_close(reader);
}

typedef struct {
    col_scan *scan;
    size_t split;
    tally result;
} split_job;

static void *run_split(void *argument) {
    split_job *job = argument;
    struct ArrowArrayStream stream;
    if (col_scan_splits(job->scan, job->split, 1, &stream, NULL) == COL_OK)
        job->result = drain(&stream);
    return NULL;
}

static void splits_run_in_the_callers_threads_after_the_reader_is_closed(void **state) {
    (void)state;
    col_reader *reader = open_table();
    col_scan *scan;
    assert_ok(col_scan_open(reader, NULL, &scan, &err));
    col_reader_close(reader);
    pthread_t threads[8];
    split_job jobs[COL_COUNT(threads)];
    size_t count = col_scan_split_count(scan);
    assert_in_range(count, 2, COL_COUNT(threads));
    for (size_t i = 0; i < count; i++) {
        jobs[i] = (split_job){scan, i, {0}};
        assert_int_equal(pthread_create(&threads[i], NULL, run_split, &jobs[i]), 0);
    }
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        sum += jobs[i].result.id_sum;
    }
    assert_int_equal(sum, (int64_t)ROWS * (ROWS - 1) / 2);
    struct ArrowArrayStream stream;
    assert_fails(col_scan_splits(scan, count, 1, &stream, &err), COL_EINVAL, "splits");
    col_scan_close(scan);
}

typedef struct {
    col_buf bytes;
    atomic_int failure, closes;
} memory_file;

static int read_memory(void *context, uint64_t offset, void *buffer, size_t size) {
    memory_file *file = context;
    memcpy(buffer, file->bytes.data + offset, size);
    return file->failure;
}

static void close_memory(void *context) {
    ((memory_file *)context)->closes++;
}

static void a_callback_serves_as_a_file(void **state) {
    (void)state;
    memory_file file = {read_file(path), 0, 0};
    col_input input = {read_memory, close_memory, &file, file.bytes.size, "bucket/key"};
    col_reader *reader;
    assert_ok(col_reader_open_input(&input, NULL, &reader, &err));
    assert_int_equal(scan_with(reader, NULL, NULL).rows, ROWS);
    file.failure = ETIMEDOUT;
    assert_int_equal(scan_with(reader, NULL, NULL).failure, EIO);
    col_reader_close(reader);
    assert_fails(col_reader_open_input(&input, NULL, &reader, &err), COL_EIO,
                 "bucket/key: cannot read");
    assert_int_equal(file.closes, 2);
    buf_free(&file.bytes);
}

static void a_scan_can_be_canceled(void **state) {
    (void)state;
    col_reader *reader = open_table();
    col_cancel *cancel = col_cancel_new();
    col_scan_options options = COL_SCAN_OPTIONS_INIT;
    options.cancel = cancel;
    options.threads = 1;
    struct ArrowArrayStream stream;
    assert_ok(col_reader_scan(reader, &options, &stream, &err));
    col_cancel_request(cancel);
    assert_int_equal(drain(&stream).failure, ECANCELED);
    col_cancel_reset(cancel);
    assert_int_equal(scan_with(reader, &options, NULL).rows, ROWS);
    col_cancel_free(cancel);
    col_reader_close(reader);
}

static void a_memory_limit_shrinks_batches_or_refuses(void **state) {
    (void)state;
    col_reader *reader;
    col_read_options options = COL_READ_OPTIONS_INIT;
    options.memory_limit = 100;
    assert_fails(col_reader_open(path, &options, &reader, &err), COL_ELIMIT, "limit of 100 bytes");
    options.memory_limit = 100000;
    assert_ok(col_reader_open(path, &options, &reader, &err));
    tally t = scan_with(reader, NULL, NULL);
    assert_int_equal(t.rows, ROWS);
    assert_in_range(t.largest_batch, 1, STRIDE);
    col_reader_close(reader);
}

static void options_of_other_versions_are_told_apart(void **state) {
    (void)state;
    struct {
        col_read_options known;
        uint64_t later;
    } options = {{.struct_size = sizeof options}, 0};
    col_reader *reader;
    assert_ok(col_reader_open(path, &options.known, &reader, &err));
    col_reader_close(reader);
    options.later = 1;
    assert_fails(col_reader_open(path, &options.known, &reader, &err), COL_EINVAL, "newer");
    options.known.struct_size = 0;
    assert_fails(col_reader_open(path, &options.known, &reader, &err), COL_EINVAL, "INIT");
}

static void a_file_cut_while_open_is_an_error(void **state) {
    (void)state;
    col_buf bytes = read_file(path);
    const char *copy = scratch_path("cut.orc");
    write_file(copy, bytes.data, bytes.size);
    col_reader *reader;
    assert_ok(col_reader_open(copy, NULL, &reader, &err));
    assert_int_equal(truncate(copy, (off_t)bytes.size / 2), 0);
    assert_int_not_equal(scan_with(reader, NULL, NULL).failure, 0);
    col_reader_close(reader);
    assert_fails(col_reader_open(copy, NULL, &reader, &err), COL_ECORRUPT, "tail");
    buf_free(&bytes);
}

int main(void) {
    struct CMUnitTest tests[8 + COL_COUNT(prunings)] = {
        cmocka_unit_test(counting_proven_rows_reads_nothing),
        cmocka_unit_test(a_limit_and_a_batch_size_hold),
        cmocka_unit_test(splits_run_in_the_callers_threads_after_the_reader_is_closed),
        cmocka_unit_test(a_callback_serves_as_a_file),
        cmocka_unit_test(a_scan_can_be_canceled),
        cmocka_unit_test(a_memory_limit_shrinks_batches_or_refuses),
        cmocka_unit_test(options_of_other_versions_are_told_apart),
        cmocka_unit_test(a_file_cut_while_open_is_an_error),
    };
    size_t count = 8;
    ADD_CASES(tests, &count, prunings, check_pruning);
    return cmocka_run_group_tests(tests, write_table, NULL);
}
