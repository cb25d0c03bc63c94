/* Random files, random predicates: the rows are the same with pushdown, without it, and in the
 * model, on each CPU target. COL_TEST_PREDICATES raises the count and COL_TEST_SEED
 * picks others. */
#include <fcntl.h>
#include <float.h>
#include <unistd.h>

#include "pushdown/model.h"
#include "write/writer.h"

enum { PREDICATES_PER_FILE = 100, MOST_ROWS = 300, MOST_NODES = 32 };

static const char *const TYPES[] = {"boolean",
                                    "tinyint",
                                    "smallint",
                                    "int",
                                    "bigint",
                                    "float",
                                    "double",
                                    "double",
                                    "decimal(10,2)",
                                    "decimal(18,0)",
                                    "decimal(38,10)",
                                    "date",
                                    "timestamp",
                                    "timestamp with local time zone",
                                    "string",
                                    "string",
                                    "string",
                                    "char(4)",
                                    "varchar(6)",
                                    "binary",
                                    "struct<x:int,y:struct<s:string,d:double>>"};

typedef struct {
    col_arena arena;
    uint64_t seed;
    size_t rows;
    col_vector nodes[MOST_NODES]; /* In the model's order. */
    size_t node_count;
} maker;

static uint64_t below(maker *m, uint64_t bound) {
    return random_below(&m->seed, bound);
}
#define ANY_OF(m, array) (array)[below(m, COL_COUNT(array))]

static col_i128 random_integer(maker *m, col_i128 min, col_i128 max) {
    col_i128 edges[] = {min, min + 1, max, max - 1, COL_MIN(max, ((col_i128)1 << 53) + 1)};
    if (!below(m, 5)) return ANY_OF(m, edges);
    if (below(m, 2)) return (col_i128)below(m, 21) - 10;
    return (col_i128)(((col_u128)random_next(&m->seed) << 63 ^ random_next(&m->seed)) >>
                      below(m, 120)) %
           max * (below(m, 2) ? 1 : -1);
}

static double random_real(maker *m) {
    static const double edges[] = {0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY, FLT_MAX, 5e-324, 0.1};
    return below(m, 3) ? ((double)below(m, 2001) - 1000) / 8 : ANY_OF(m, edges);
}

static col_i128 random_timestamp(maker *m) {
    static const int64_t starts[] = {0,          -86400,    -2208988800, -62135596790, 253402300700,
                                     1420070400, 757382400, -12219292800};
    static const uint32_t fractions[] = {0,       0,       1,         999,      999999,
                                         1000000, 1000001, 500000000, 999999999};
    int64_t seconds = ANY_OF(m, starts);
    seconds += (int64_t)below(m, 7) - 3;
    col_i128 timestamp = timestamp_make(seconds, ANY_OF(m, fractions));
    return timestamp_is_storable(timestamp) ? timestamp : 0;
}

static col_str random_string(maker *m, const col_type *type) {
    static const char *const pieces[] = {"a",  "a", "b", "z",  " ",  "\t", "%",          "_",
                                         "\\", "'", "é", "天", "～", "😀",  "\U0010ffff", "\x7f"};
    static const char *const numbers[] = {"7",    "07", "12", "-3",  "1.5",
                                          " 12 ", "0",  "-0", "+8.", "100"};
    col_buf text = {0};
    if (!type->max_length && !below(m, 12)) /* Around the length at which bounds get cut. */
        for (size_t size = 1020 + below(m, 8); text.size < size;)
            buf_puts(&text, size % 2 ? "x" : "😀");
    if (!text.size && !below(m, 3)) {
        buf_puts(&text, ANY_OF(m, numbers));
    } else {
        for (size_t count = below(m, 5); count--;) buf_puts(&text, ANY_OF(m, pieces));
    }
    if (type->kind == KIND_BINARY && !below(m, 3)) buf_push(&text, below(m, 2) ? 0 : 0xff);
    while (type->kind == KIND_CHAR && text.size && text.data[text.size - 1] == ' ') text.size--;
    col_str kept = {arena_copy(&m->arena, text.data, text.size), text.size};
    buf_free(&text);
    return kept;
}

static col_value random_value(maker *m, const col_type *type) {
    static const int64_t days[] = {0, -719162, 2932895, -141427, 8766, 19782};
    if (type->form == FORM_BOOL) return (col_value){.boolean = (uint8_t)below(m, 2)};
    if (type->form == FORM_STR) return (col_value){.str = random_string(m, type)};
    if (type->form == FORM_F64)
        return (col_value){.f64 =
                               type->kind == KIND_FLOAT ? (float)random_real(m) : random_real(m)};
    if (type_is_timestamp(type)) return (col_value){.i128 = random_timestamp(m)};
    if (type->kind == KIND_DATE) {
        int64_t start = ANY_OF(m, days);
        return (col_value){.i64 = start + (int64_t)below(m, 25) - 12};
    }
    col_i128 max =
        type->precision ? powers_of_ten[type->precision] - 1 : kind_table[type->kind].max;
    col_i128 integer = random_integer(m, type->precision ? -max : -max - 1, max);
    return type->form == FORM_I64 ? (col_value){.i64 = (int64_t)integer}
                                  : (col_value){.i128 = integer};
}

static int compare_values(const void *a, const void *b, void *form) {
    return value_compare(*(col_form *)form, a, b);
}

/* In runs, and often in order, so that row groups have narrow bounds or a single value. */
static void *random_slots(maker *m, const col_type *type) {
    col_value *values = arena_alloc(&m->arena, m->rows, sizeof *values);
    size_t run = (size_t)1 << below(m, 7), width = form_width(type->form);
    for (size_t row = 0; row < m->rows; row++)
        values[row] = row && below(m, run) ? values[row - 1] : random_value(m, type);
    col_form form = type->form;
    if (below(m, 2)) qsort_r(values, m->rows, sizeof *values, compare_values, &form);
    char *slots = arena_alloc(&m->arena, m->rows, width);
    for (size_t row = 0; row < m->rows; row++) memcpy(slots + row * width, &values[row], width);
    return slots;
}

static const uint64_t *random_validity(maker *m, const uint64_t *parent) {
    if (below(m, 2)) return parent;
    uint64_t *validity = arena_zalloc(&m->arena, bitmap_words(m->rows), sizeof *validity);
    size_t run = (size_t)1 << below(m, 8);
    bool present = below(m, 3);
    for (size_t row = 0; row < m->rows; row++) {
        if (!below(m, run)) present = below(m, 3);
        if (present && (!parent || bitmap_get(parent, row))) bitmap_set(validity, row);
    }
    return validity;
}

static col_vector *random_fields(maker *m, const col_type *parent, const uint64_t *validity) {
    col_vector *fields = arena_alloc(&m->arena, parent->child_count, sizeof *fields);
    for (uint32_t i = 0; i < parent->child_count; i++) {
        const col_type *type = &parent->children[i];
        col_vector *field = &m->nodes[m->node_count++];
        *field = (col_vector){.type = type, .length = m->rows};
        if (type->id == 1) {
            int64_t *ids = arena_alloc(&m->arena, m->rows, sizeof *ids);
            for (size_t row = 0; row < m->rows; row++) ids[row] = (int64_t)row;
            field->values = ids;
        } else {
            field->validity = random_validity(m, validity);
            if (type->kind == KIND_STRUCT)
                field->children = random_fields(m, type, field->validity);
            else
                field->values = random_slots(m, type);
        }
        fields[i] = *field;
    }
    return fields;
}

static const col_type *random_schema(maker *m) {
    const char *text = "id:bigint";
    for (size_t i = 0, count = 2 + below(m, 4); i < count; i++)
        text = arena_printf(&m->arena, "%s,c%zu:%s", text, i, ANY_OF(m, TYPES));
    col_type *schema;
    assert_ok(schema_parse(&m->arena, text, &schema, &err));
    return schema;
}

static col_write_options random_options(maker *m, const model *rows) {
    static const char *const codecs[] = {"none", "snappy", "zlib", "zstd", "lz4"};
    col_write_options options = COL_WRITE_OPTIONS_INIT;
    options.compression = ANY_OF(m, codecs);
    options.stride = (uint32_t)(3 + below(m, 70));
    options.no_index = !below(m, 15);
    options.fpp = below(m, 2) ? 0.01 : 0.2;
    for (size_t i = 0; i < rows->column_count && !options.no_index; i++) {
        if (!type_is_flat(rows->columns[i].type) || rows->columns[i].type->form == FORM_BOOL ||
            !below(m, 3))
            continue;
        options.bloom = options.bloom
                            ? arena_printf(&m->arena, "%s,%s", options.bloom, rows->columns[i].sql)
                            : rows->columns[i].sql;
    }
    return options;
}

static void write_stripes(maker *m, const char *path, const col_layout *layout,
                          const col_batch *batch) {
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    col_file_writer *writer;
    col_stripe_builder *builder;
    assert_ok(file_writer_new(layout, fd, NULL, 0, &writer, &err));
    assert_ok(stripe_builder_new(layout, &builder, &err));
    for (size_t first = 0, count; first < batch->rows; first += count) {
        count = 1 + below(m, MOST_ROWS);
        count = COL_MIN(count, batch->rows - first);
        col_batch part;
        assert_ok(batch_slice(&m->arena, batch, first, count, &part, &err));
        assert_ok(stripe_builder_add(builder, &part, &err));
        assert_ok(stripe_builder_seal(builder, &err));
        assert_ok(file_writer_append(writer, builder, &err));
    }
    assert_ok(file_writer_finish(writer, &err));
    stripe_builder_free(builder);
    file_writer_free(writer);
    assert_int_equal(close(fd), 0);
}

static void check_file(uint64_t seed, tally *sums) {
    maker m = {.seed = seed};
    m.rows = 1 + below(&m, MOST_ROWS);
    const col_type *schema = random_schema(&m);
    col_batch batch = {m.rows, schema->child_count, random_fields(&m, schema, NULL)};
    model rows;
    model_start(&rows, schema, m.rows);
    model_add(&rows, m.nodes, m.rows);

    col_layout layout;
    col_write_options options = random_options(&m, &rows);
    assert_ok(layout_init(&layout, &m.arena, schema, &options, &err));
    const char *path = scratch_path(arena_printf(&m.arena, "seed-%" PRIu64 ".orc", seed));
    write_stripes(&m, path, &layout, &batch);

    col_reader *reader;
    assert_ok(col_reader_open(path, NULL, &reader, &err));
    for (size_t i = 0; i < rows.column_count; i++)
        assert_ok(type_find(reader->schema, rows.columns[i].sql, &rows.columns[i].type, &err));
    check_predicates(&rows, reader, PREDICATES_PER_FILE, &m.seed, sums);
    col_reader_close(reader);
    assert_int_equal(unlink(path), 0);
    arena_free(&rows.arena);
    arena_free(&m.arena);
}

static void pushdown_changes_no_row(void **state) {
    (void)state;
    static const char *const targets[] = {"baseline", "avx2", "avx512"};
    const char *chosen = getenv("COL_TEST_SEED");
    uint64_t seed = chosen ? strtoull(chosen, NULL, 10) : 0;
    tally sums = {0};
    for (size_t count = predicate_count(6000); sums.predicates < count; seed++) {
        assert_int_equal(setenv("COL_CPU", targets[seed % COL_COUNT(targets)], 1), 0);
        check_file(seed, &sums);
    }
    tally_print(&sums);
    assert_true(sums.by_min_max && sums.by_nulls && sums.by_bloom &&
                sums.with_rows > sums.predicates / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(pushdown_changes_no_row)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
