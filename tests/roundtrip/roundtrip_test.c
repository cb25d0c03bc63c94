/* Random tables of every type go into files with random options and come back the same, whole or
 * through filters that make the reader seek and skip. COL_ROUNDS sets how many. */
#include <fcntl.h>
#include <unistd.h>

#include "scan/scan.h"
#include "support/storable.h"
#include "write/writer.h"

typedef struct {
    uint64_t seed;
    col_arena arena;
    col_type *schema;
    col_batch rows; /* Column 0 numbers them. */
    col_write_options options;
    size_t stripe_rows;
} table;

static void make_table(table *t) {
    static const char *const codecs[] = {"none", "snappy", "zlib", "zstd", "lz4"};
    static const uint32_t strides[] = {7, 100, 1000, 1001, 10000};
    col_buf text = {0};
    buf_puts(&text, "id:bigint,pick:int");
    for (size_t i = 1 + random_below(&t->seed, 4); i; i--) {
        buf_printf(&text, ",c%zu:", i);
        random_type(&t->seed, 3, &text);
    }
    assert_ok(schema_parse(&t->arena, buf_cstr(&text), &t->schema, &err));
    buf_free(&text);

    size_t count = random_below(&t->seed, random_below(&t->seed, 8) ? 2500 : 25000);
    col_vector *columns =
        (col_vector *)storable_vector(&t->seed, &t->arena, t->schema, count, NULL).children;
    int64_t *numbers = arena_alloc(&t->arena, 2 * count, sizeof *numbers);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = (int64_t)i;
        numbers[count + i] = (int64_t)random_below(&t->seed, 1000);
    }
    for (size_t i = 0; i < 2; i++)
        columns[i] =
            (col_vector){.type = columns[i].type, .length = count, .values = numbers + i * count};
    t->rows = (col_batch){count, t->schema->child_count, columns};
    t->stripe_rows = 1 + count / (1 + random_below(&t->seed, 3));
    t->options.compression = codecs[random_below(&t->seed, COL_COUNT(codecs))];
    t->options.stride = strides[random_below(&t->seed, COL_COUNT(strides))];
    t->options.no_index = random_below(&t->seed, 6) == 0;
    if (!t->options.no_index && type_is_flat(&t->schema->children[2]))
        t->options.bloom = t->schema->children[2].name;
}

static void write_table(table *t, const char *path) {
    col_layout layout;
    col_stripe_builder *builder;
    col_file_writer *writer;
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    assert_ok(layout_init(&layout, &t->arena, t->schema, &t->options, &err));
    assert_ok(stripe_builder_new(&layout, &builder, &err));
    assert_ok(file_writer_new(&layout, fd, NULL, 0, &writer, &err));
    for (size_t at = 0, end; at < t->rows.rows;) {
        end = COL_MIN(t->rows.rows, at + t->stripe_rows);
        for (size_t n; at < end; at += n) {
            col_batch slice;
            n = 1 + random_below(&t->seed, end - at);
            assert_ok(batch_slice(&t->arena, &t->rows, at, n, &slice, &err));
            assert_ok(stripe_builder_add(builder, &slice, &err));
        }
        assert_ok(stripe_builder_seal(builder, &err));
        assert_ok(file_writer_append(writer, builder, &err));
    }
    assert_ok(file_writer_finish(writer, &err));
    file_writer_free(writer);
    stripe_builder_free(builder);
    assert_int_equal(close(fd), 0);
}

typedef struct {
    col_sink sink;
    const table *table;
    const col_vector **sources; /* For each column of the scan. */
    size_t first, end, picks;   /* Rows from first to end, where pick < picks. */
    size_t next;
} checker;

static void skip_unwanted(checker *c) {
    const int64_t *pick = c->table->rows.columns[1].values;
    while (c->next < c->end && (c->next < c->first || (size_t)pick[c->next] >= c->picks)) c->next++;
}

static col_status open_checker(col_sink *sink, void **lane, col_error *err) {
    (void)err;
    *lane = sink;
    return COL_OK;
}

static col_status check_batch(void *lane, size_t split, const col_batch *batch, col_error *err) {
    checker *c = lane;
    for (size_t row = 0; row < batch->rows; row++, c->next++) {
        skip_unwanted(c);
        if (c->next == c->end)
            return col_fail(err, COL_EDATA, "split %zu has a row too many", split);
        for (size_t i = 0; i < batch->column_count; i++)
            if (!same_value(c->sources[i], c->next, &batch->columns[i], row))
                return col_fail(err, COL_EDATA, "row %zu differs in column %zu", c->next, i);
    }
    return COL_OK;
}

static void check_scan(table *t, col_reader *reader, bool whole) {
    size_t rows = t->rows.rows, count = t->rows.column_count;
    checker c = {{open_checker, check_batch, NULL, NULL, NULL, false}, t, NULL, 0, rows, 1000, 0};
    const col_type **columns = arena_alloc(&t->arena, count, sizeof(void *));
    c.sources = arena_alloc(&t->arena, count, sizeof(void *));
    for (size_t i = 0; i < count; i++) {
        columns[i] = &reader->schema->children[i];
        c.sources[i] = &t->rows.columns[i];
        while (!whole && columns[i]->kind == KIND_STRUCT && random_below(&t->seed, 2)) {
            size_t field = random_below(&t->seed, columns[i]->child_count);
            columns[i] = &columns[i]->children[field];
            c.sources[i] = &c.sources[i]->children[field];
        }
    }
    col_filter *filter = NULL;
    if (!whole) {
        c.first = random_below(&t->seed, rows + 1);
        c.end = c.first + random_below(&t->seed, rows - c.first + 1);
        c.picks = (size_t)1 << random_below(&t->seed, 11);
        char *sql = arena_printf(&t->arena, "id >= %zu AND id < %zu AND pick < %zu", c.first, c.end,
                                 c.picks);
        assert_ok(col_filter_parse(sql, &filter, &err));
    }
    col_scan_request request = {columns, count, filter, .threads = 1};
    request.no_pushdown = random_below(&t->seed, 4) == 0;
    request.seek_every_group = random_below(&t->seed, 4) == 0;
    request.batch_rows = (uint32_t)(random_below(&t->seed, 2) * random_below(&t->seed, 700));
    col_scan *scan;
    col_source *source;
    assert_ok(scan_open(reader, &request, &scan, &err));
    assert_ok(scan_source(scan, 0, scan->plan.split_count, &source, &err));
    assert_ok(pipeline_run(source, &c.sink, 1, NULL, &err));
    skip_unwanted(&c);
    assert_int_equal(c.next, c.end);
    source_destroy(source);
    col_scan_close(scan);
    col_filter_free(filter);
}

static void check_statistics(table *t, const col_reader *reader) {
    for (size_t i = 0; i < t->rows.column_count; i++) {
        const col_vector *column = &t->rows.columns[i];
        col_stats got, want = stats_empty();
        if (!type_is_flat(column->type)) continue;
        for (size_t row = 0; row < column->length; row++) {
            col_datum datum = vector_get(column, row);
            col_stats one = stats_constant(column->type, &datum, 1);
            stats_merge(column->type, &want, &one);
        }
        assert_ok(
            reader_file_stats(reader, 0, &reader->schema->children[i], &t->arena, &got, &err));
        assert_int_equal(got.count, want.count);
        assert_int_equal(got.no_nulls, want.no_nulls);
        assert_int_equal(got.exact, want.exact);
        assert_int_equal(got.max_length, want.max_length);
        if (!want.exact) continue;
        assert_int_equal(value_compare(column->type->form, &got.min, &want.min), 0);
        assert_int_equal(value_compare(column->type->form, &got.max, &want.max), 0);
    }
}

static void random_tables_come_back_the_same(void **state) {
    (void)state;
    static const char *const cpus[] = {"baseline", "avx2", "avx512"};
    const char *rounds = getenv("COL_ROUNDS"), *path = scratch_path("a"),
               *again = scratch_path("b");
    for (uint64_t round = 0; round < (rounds ? strtoull(rounds, NULL, 10) : 150); round++) {
        table t = {.seed = round};
        make_table(&t);
        setenv("COL_CPU", cpus[round % 3], 1);
        write_table(&t, path);
        /* Other batches on another CPU target must give the same bytes. */
        setenv("COL_CPU", cpus[(round + 1) % 3], 1);
        write_table(&t, again);
        col_buf first = read_file(path), second = read_file(again);
        if (!str_equal(buf_str(&first), buf_str(&second)))
            fail_msg("round %" PRIu64 ": the files differ", round);
        buf_free(&first);
        buf_free(&second);

        col_reader *reader;
        col_file *file;
        assert_ok(file_open(path, 0, round % 2, &file, &err));
        assert_ok(reader_from_file(file, &reader, &err));
        assert_true(type_equal(reader->schema, t.schema));
        check_statistics(&t, reader);
        for (int scan = 0; scan < 6; scan++) check_scan(&t, reader, scan == 0);
        col_reader_close(reader);
        arena_free(&t.arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_tables_come_back_the_same)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
