/* Writing Arrow data through col_writer and col_write_stream. */
#include "convert/outputs.h"

static const char *orc_of(const char *text_path) {
    const char *path = fresh_path("in.orc");
    assert_ok(load_file(text_path, path, (col_write_options){0}, &err));
    return path;
}

static struct ArrowArrayStream stream_of(const char *orc, uint32_t batch_rows) {
    col_reader *reader;
    struct ArrowArrayStream stream;
    col_scan_options options = COL_SCAN_OPTIONS_INIT;
    options.batch_rows = batch_rows;
    options.threads = 1;
    assert_ok(col_reader_open(orc, NULL, &reader, &err));
    assert_ok(col_reader_scan(reader, &options, &stream, &err));
    col_reader_close(reader);
    return stream;
}

static col_status open_writer(const char *orc, const char *path, col_write_options options,
                              col_writer **out, col_error *err) {
    struct ArrowArrayStream stream = stream_of(orc, 1);
    struct ArrowSchema schema;
    assert_int_equal(stream.get_schema(&stream, &schema), 0);
    options.struct_size = sizeof options;
    col_status status = col_writer_open(path, &schema, &options, out, err);
    schema.release(&schema);
    stream.release(&stream);
    return status;
}

static col_status write_all(col_writer *writer, const char *orc, uint32_t batch_rows,
                            col_error *err) {
    struct ArrowArrayStream stream = stream_of(orc, batch_rows);
    col_status status = COL_OK;
    for (struct ArrowArray batch;
         status == COL_OK && stream.get_next(&stream, &batch) == 0 && batch.release;) {
        status = col_writer_write(writer, &batch, err);
        assert_null(batch.release);
    }
    stream.release(&stream);
    return status;
}

static void batches_and_streams_give_the_same_file(void **state) {
    (void)state;
    const char *orc = orc_of(numbered_file(20000, 7)), *pushed = fresh_path("out"),
               *pulled = fresh_path("out");
    col_write_options options = COL_WRITE_OPTIONS_INIT;
    options.stripe_size = 64 << 10;
    col_writer *writer;
    col_write_summary summary;
    assert_ok(open_writer(orc, pushed, options, &writer, &err));
    assert_ok(write_all(writer, orc, 333, &err));
    assert_null(strstr(files_beside(pushed), " out "));
    assert_ok(col_writer_finish(writer, &summary, &err));
    assert_int_equal(summary.rows, 20000);
    assert_true(summary.stripes > 5);
    free(summary.schema);
    assert_fails(col_writer_finish(writer, NULL, &err), COL_EINVAL, "already called");
    assert_fails(write_all(writer, orc, 333, &err), COL_EINVAL, "already called");
    col_writer_close(writer);

    struct ArrowArrayStream stream = stream_of(orc, 5000);
    assert_ok(col_write_stream(&stream, pulled, &options, NULL, &err));
    col_buf a = bytes_of(pushed), b = bytes_of(pulled);
    assert_true(str_equal(buf_str(&a), buf_str(&b)));
    buf_free(&a);
    buf_free(&b);
    char *wanted = strdup(rows_of(orc));
    assert_string_equal(rows_of(pushed), wanted);
    free(wanted);
}

static void an_unfinished_writer_leaves_nothing(void **state) {
    (void)state;
    static const col_write_options ways[] = {
        {.stripe_size = 4096}, {.partition_by = "key"}, {.where = "key > 1"}};
    const char *orc = orc_of(numbered_file(3000, 7));
    for (size_t i = 0; i < COL_COUNT(ways); i++) {
        const char *path = fresh_path("out");
        col_writer *writer;
        assert_ok(open_writer(orc, path, ways[i], &writer, &err));
        assert_ok(write_all(writer, orc, 100, &err));
        col_writer_close(writer);
        assert_string_equal(files_beside(path), "");
    }
}

static void wrong_options_fail_at_once(void **state) {
    (void)state;
    const char *orc = orc_of(text_file("a\n1\n"));
    col_writer *writer;
    assert_fails(
        open_writer(orc, fresh_path("out"), (col_write_options){.bloom = "b"}, &writer, &err),
        COL_EINVAL, "--bloom");
    assert_null(writer);
    assert_fails(open_writer(orc, orc, (col_write_options){0}, &writer, &err), COL_EEXIST,
                 "exists");
    struct ArrowArrayStream stream = stream_of(orc, 1);
    assert_fails(col_write_stream(&stream, orc, NULL, NULL, &err), COL_EEXIST, "exists");
    assert_null(stream.release);
}

static void a_background_failure_reaches_the_caller(void **state) {
    (void)state;
    const char *orc = orc_of(numbered_file(5000, 7)), *path = fresh_path("out");
    col_writer *writer;
    col_write_options options = {
        .partition_by = "id", .max_partitions = 10, .stripe_size = 4096, .threads = 2};
    assert_ok(open_writer(orc, path, options, &writer, &err));
    assert_fails(write_all(writer, orc, 10, &err), COL_ELIMIT, "column \"id\"");
    assert_fails(col_writer_finish(writer, NULL, &err), COL_ELIMIT, "column \"id\"");
    col_writer_close(writer);
    assert_string_equal(files_beside(path), "");
}

/* Batches cannot be asked for again, so it is the staged rows that are made to fit. */
static void a_writer_can_lose_the_race_to_create(void **state) {
    (void)state;
    static const struct {
        const char *winner, *rows;
        col_status status;
    } races[] = {{"k,a\nx,1.5\n", "k,a\nx,1.5\ny,2.0\n", COL_OK},
                 {"k,a\nx,one\n", "k,a\nx,one\n", COL_EDATA}};
    const char *orc = orc_of(text_file("a,k\n2,y\n"));
    for (size_t i = 0; i < COL_COUNT(races); i++) {
        const char *table = fresh_path("t");
        col_writer *writer;
        col_write_summary summary;
        col_write_options options = {.mode = COL_APPEND, .partition_by = "k"};
        assert_ok(open_writer(orc, table, options, &writer, &err));
        assert_ok(write_all(writer, orc, 1, &err));
        assert_ok(load_file(text_file(races[i].winner), table, options, &err));
        assert_int_equal(col_writer_finish(writer, &summary, NULL), races[i].status);
        assert_int_equal(summary.rows, races[i].status == COL_OK);
        free(summary.schema);
        col_writer_close(writer);
        assert_string_equal(rows_of(table), races[i].rows);
    }
}

static void no_rows_spare_a_table_created_meanwhile(void **state) {
    (void)state;
    static const col_write_mode modes[] = {COL_REPLACE_PARTITIONS, COL_APPEND};
    const char *rows = text_file("a\n1\n"), *orc = orc_of(rows);
    for (size_t i = 0; i < COL_COUNT(modes); i++) {
        const char *table = fresh_path("t");
        col_writer *writer;
        assert_ok(open_writer(orc, table, (col_write_options){.mode = modes[i]}, &writer, &err));
        assert_ok(load_file(rows, table, (col_write_options){.mode = COL_APPEND}, &err));
        assert_ok(col_writer_finish(writer, NULL, &err));
        col_writer_close(writer);
        assert_string_equal(rows_of(table), "a\n1\n");
        assert_string_equal(files_below(table), "* ");
    }
}

static void no_rows_must_fit_a_table_replaced_meanwhile(void **state) {
    (void)state;
    const char *orc = orc_of(text_file("a\n1\n")), *table = fresh_path("t");
    const col_write_options append = {.mode = COL_APPEND}, overwrite = {.mode = COL_OVERWRITE};
    col_writer *writer;
    assert_ok(load_file(orc, table, append, &err));
    assert_ok(open_writer(orc, table, append, &writer, &err));
    assert_ok(load_file(text_file("b\n2\n"), table, overwrite, &err));
    assert_fails(col_writer_finish(writer, NULL, &err), COL_EDATA, "no column \"a\"");
    col_writer_close(writer);
    assert_string_equal(rows_of(table), "b\n2\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batches_and_streams_give_the_same_file),
        cmocka_unit_test(an_unfinished_writer_leaves_nothing),
        cmocka_unit_test(wrong_options_fail_at_once),
        cmocka_unit_test(a_background_failure_reaches_the_caller),
        cmocka_unit_test(a_writer_can_lose_the_race_to_create),
        cmocka_unit_test(no_rows_spare_a_table_created_meanwhile),
        cmocka_unit_test(no_rows_must_fit_a_table_replaced_meanwhile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
