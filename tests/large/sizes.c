/* Sizes past 32 bits. These take minutes and gigabytes, so only `make test-large` runs them. */
#include <sys/stat.h>
#include <unistd.h>

#include "support/load.h"
#include "support/test.h"

/* Yields one batch again and again, a split at a time. */
typedef struct {
    col_source source;
    col_batch batch;
    size_t left;
} repeater;

typedef struct {
    repeater *source;
    bool pending;
} lane;

static col_status open_lane(col_source *source, void **out, col_error *err) {
    COL_TRY_ALLOC(*out = calloc(1, sizeof(lane)), err);
    ((lane *)*out)->source = (repeater *)source;
    return COL_OK;
}

static col_status claim(void *opened, bool *claimed, col_error *err) {
    (void)err;
    lane *l = opened;
    l->source->left -= l->pending = *claimed = l->source->left > 0;
    return COL_OK;
}

static col_status next(void *opened, col_batch *out, col_error *err) {
    (void)err;
    lane *l = opened;
    *out = l->pending ? l->source->batch : (col_batch){0};
    l->pending = false;
    return COL_OK;
}

static void keep(col_source *source) {
    (void)source;
}

static const char *write_repeats(const char *type, const void *values, size_t rows, size_t times,
                                 const col_write_options *options) {
    col_arena arena = {0};
    col_type *schema;
    const char *path = scratch_path("large.orc");
    assert_ok(schema_parse(&arena, type, &schema, &err));
    col_vector column = {schema->children, rows, .values = values};
    repeater source = {
        {schema, times, open_lane, claim, next, free, keep}, {rows, 1, &column}, times};
    unlink(path);
    assert_ok(convert_source(&source.source, path, options, NULL, &err));
    arena_free(&arena);
    return path;
}

static void assert_answer(const char *select, const char *path, const char *where, uint64_t want) {
    col_buf sql = {0}, text = {0};
    col_output output = output_to_buffer(&text);
    buf_printf(&sql, "SELECT %s AS n FROM '%s' WHERE %s", select, path, where);
    assert_ok(col_query_print(buf_cstr(&sql), NULL, &output, &err));
    assert_int_equal(strtoull(buf_cstr(&text) + strlen("n\n"), NULL, 10), want);
    buf_free(&sql);
    buf_free(&text);
}

static void more_rows_than_32_bits_count(void **state) {
    (void)state;
    enum { ROWS = 1 << 20, TIMES = 4200 };
    static uint8_t flags[ROWS + COL_SLACK];
    memset(flags + 1, 1, ROWS - 1);
    const char *path = write_repeats("a:boolean", flags, ROWS, TIMES, NULL);
    assert_answer("count(*)", path, "true", (uint64_t)ROWS * TIMES);
    assert_answer("count(*)", path, "a", (uint64_t)(ROWS - 1) * TIMES);
    assert_answer("sum(CAST(a AS int))", path, "true", (uint64_t)(ROWS - 1) * TIMES);
}

static void a_file_and_a_string_column_past_4_gb(void **state) {
    (void)state;
    enum { ROWS = 1000, LENGTH = 10000, TIMES = 440 };
    static char bytes[LENGTH + ROWS + COL_SLACK];
    static col_str strings[ROWS + COL_SLACK];
    uint64_t seed = 1;
    for (size_t i = 0; i < LENGTH + ROWS; i++) bytes[i] = (char)('a' + random_below(&seed, 26));
    for (size_t i = 0; i < ROWS; i++) strings[i] = (col_str){bytes + i, LENGTH - (i == 7)};
    col_write_options options = {sizeof options, .compression = "none", .stripe_size = 5 << 20};
    const char *path = write_repeats("s:string", strings, ROWS, TIMES, &options);
    struct stat info;
    assert_int_equal(stat(path, &info), 0);
    assert_true(info.st_size > (off_t)1 << 32);
    assert_answer("sum(length(s))", path, "true", ((uint64_t)ROWS * LENGTH - 1) * TIMES);
    assert_answer("count(*)", path, "length(s) < 10000", TIMES);
}

/* Arrow's utf8 has 32-bit offsets, and a dictionary can expand past them within one batch. */
static void a_batch_of_strings_past_2_gb(void **state) {
    (void)state;
    enum { ROWS = 2100, LENGTH = 1 << 20 };
    static char bytes[LENGTH + COL_SLACK];
    static col_str strings[ROWS + COL_SLACK];
    for (size_t i = 0; i < ROWS; i++) strings[i] = (col_str){bytes, LENGTH};
    col_write_options options = {sizeof options, .stripe_size = 1 << 30,
                                 .memory_limit = (uint64_t)16 << 30};
    col_reader *reader;
    struct ArrowArrayStream stream;
    assert_ok(col_reader_open(write_repeats("s:string", strings, ROWS, 1, &options), NULL, &reader,
                              &err));
    assert_ok(col_reader_scan(reader, NULL, &stream, &err));
    uint64_t total = 0;
    for (struct ArrowArray batch; stream.get_next(&stream, &batch) == 0 && batch.release;
         batch.release(&batch)) {
        const int32_t *offsets = batch.children[0]->buffers[1];
        total += (uint64_t)(offsets[batch.length] - offsets[0]);
    }
    assert_int_equal(total, (uint64_t)ROWS * LENGTH);
    stream.release(&stream);
    col_reader_close(reader);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(more_rows_than_32_bits_count),
        cmocka_unit_test(a_file_and_a_string_column_past_4_gb),
        cmocka_unit_test(a_batch_of_strings_past_2_gb),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
