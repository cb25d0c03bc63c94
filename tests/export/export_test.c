#include <errno.h>
#include <sched.h>

#include "support/rows.h"
#include "support/test.h"
#include "text/export.h"

static col_type *schema_of(col_arena *arena, const char *text) {
    col_type *schema;
    assert_ok(schema_parse(arena, text, &schema, &err));
    return schema;
}

static col_buf export_of(col_source *source, col_format format, uint64_t limit, unsigned threads) {
    col_buf out = {0};
    col_output output = output_to_buffer(&out);
    col_export_options options = {.format = format, .limit = limit, .threads = threads};
    assert_ok(export_text(source, &options, &output, &err));
    source_destroy(source);
    return out;
}

static void assert_export(col_arena *arena, const col_type *schema, const col_batch *batch,
                          col_format format, const char *want) {
    col_buf got = export_of(source_of_batch(arena, schema, batch, 10, 10), format, UINT64_MAX, 1);
    assert_string_equal(buf_cstr(&got), want);
    buf_free(&got);
}

static const struct cell_case {
    const char *name, *type, *value; /* No value: null. */
    const char *tsv, *csv, *json;
} cell_cases[] = {
    {"null", "string", NULL, "\\N", "\\N", "null"},
    {"empty", "string", "", "\"\"", "\"\"", "\"\""},
    {"looks null", "string", "\\N", "\"\\N\"", "\"\\N\"", "\"\\\\N\""},
    {"backslash", "string", "\\No", "\\No", "\\No", "\"\\\\No\""},
    {"comma", "string", "12345678,", "12345678,", "\"12345678,\"", "\"12345678,\""},
    {"tab", "string", "a\tb", "\"a\tb\"", "a\tb", "\"a\\tb\""},
    {"quotes", "string", "\"a\"b", "\"\"\"a\"\"b\"", "\"\"\"a\"\"b\"", "\"\\\"a\\\"b\""},
    {"carriage return", "string", "a\r", "\"a\r\"", "\"a\r\"", "\"a\\r\""},
    {"binary", "binary", "\xff,", "ff2c", "ff2c", "\"ff2c\""},
    {"empty binary", "binary", "", "\"\"", "\"\"", "\"\""},
    {"boolean", "boolean", "true", "true", "true", "true"},
    {"decimal", "decimal(30,2)", "-.5", "-0.50", "-0.50", "-0.50"},
    {"float", "float", "0.1", "0.1", "0.1", "0.1"},
    {"NaN", "double", "nan", "NaN", "NaN", "\"NaN\""},
    {"date", "date", "0001-01-01", "0001-01-01", "0001-01-01", "\"0001-01-01\""},
};

static void check_cell(void **state) {
    const struct cell_case *t = *state;
    col_arena arena = {0};
    col_type *schema = schema_of(&arena, arena_printf(&arena, "`a,b`:%s", t->type));
    col_datum datum = {.is_null = !t->value};
    if (t->value)
        assert_true(
            value_parse(schema->children, str_from(arena_strdup(&arena, t->value)), &datum.value));
    col_vector vector;
    assert_ok(vector_constant(&arena, schema->children, &datum, 1, &vector, &err));
    col_batch batch = {1, 1, &vector};
    assert_export(&arena, schema, &batch, COL_FORMAT_TSV,
                  arena_printf(&arena, "a,b\n%s\n", t->tsv));
    assert_export(&arena, schema, &batch, COL_FORMAT_CSV,
                  arena_printf(&arena, "\"a,b\"\n%s\n", t->csv));
    assert_export(&arena, schema, &batch, COL_FORMAT_JSONL,
                  arena_printf(&arena, "{\"a,b\":%s}\n", t->json));
    arena_free(&arena);
}

static void nested_values_are_json(void **state) {
    (void)state;
    col_arena arena = {0};
    col_type *schema = schema_of(&arena, "m:map<int,uniontype<int,struct<x:int>>>");
    const col_type *map = schema->children, *either = &map->children[1];
    const int64_t numbers[] = {1, 2};
    const uint64_t first = 1, second = 2;
    col_vector field = {either->children[1].children, 2, &second, .values = numbers};
    col_vector variants[] = {{&either->children[0], 2, &first, .values = numbers},
                             {&either->children[1], 2, &second, .children = &field}};
    col_vector pairs[] = {{&map->children[0], 2, .values = numbers},
                          {either, 2, .values = (uint8_t[]){0, 1}, .children = variants}};
    col_vector maps = {map, 3, &(uint64_t){5}, .values = (uint32_t[]){0, 0, 0, 2},
                       .children = pairs};
    col_batch batch = {3, 1, &maps};
    assert_export(&arena, schema, &batch, COL_FORMAT_JSONL,
                  "{\"m\":[]}\n{\"m\":null}\n{\"m\":[{\"key\":1,\"value\":{\"tag\":0,\"value\":1}},"
                  "{\"key\":2,\"value\":{\"tag\":1,\"value\":{\"x\":2}}}]}\n");
    batch.rows = 2;
    assert_export(&arena, schema, &batch, COL_FORMAT_CSV, "m\n[]\n\\N\n");
    assert_export(&arena, schema, &batch, COL_FORMAT_TABLE, "m\n----\n[]\nNULL\n(2 rows)\n");
    arena_free(&arena);
}

static void threads_and_limits_change_no_byte(void **state) {
    (void)state;
    col_arena arena = {0};
    col_type *schema =
        schema_of(&arena, "s:string,d:double,t:timestamp,l:array<struct<a:string,b:binary>>");
    uint64_t seed = 1;
    col_vector columns[4];
    for (size_t i = 0; i < COL_COUNT(columns); i++)
        columns[i] = random_vector(&arena, &schema->children[i], 2500, &seed);
    for (unsigned round = 0; round < 24; round++) {
        col_batch all = {2500, COL_COUNT(columns), columns}, head = all;
        head.rows = round < 4 ? 0 : random_below(&seed, all.rows);
        col_buf want =
            export_of(source_of_batch(&arena, schema, &head, 2500, 2500), round % 4, UINT64_MAX, 1);
        col_buf got =
            export_of(source_of_batch(&arena, schema, &all, 170, 60), round % 4, head.rows, 3);
        assert_true(str_equal(buf_str(&got), buf_str(&want)));
        buf_free(&want);
        buf_free(&got);
    }
    arena_free(&arena);
}

/* Neighbours decide which way a cell is printed, so each comes among every other kind. */
static void cells_do_not_depend_on_their_neighbours(void **state) {
    (void)state;
    enum { ROWS = 2000, STRING_CASES = 8, LONG_TEXT = 9000 };
    col_arena arena = {0};
    col_type *schema = schema_of(&arena, "t:timestamp,s:string,l:string");
    col_i128 *times = arena_zalloc(&arena, ROWS, sizeof *times);
    col_str *strings = arena_alloc(&arena, ROWS, sizeof *strings),
            *longs = arena_alloc(&arena, ROWS, sizeof *longs);
    uint64_t *valid = arena_zalloc(&arena, bitmap_words(ROWS), sizeof *valid), seed = 1;
    const char *filler = memset(arena_alloc(&arena, LONG_TEXT, 1), 'x', LONG_TEXT);
    col_buf want = {0};
    buf_puts(&want, "t,s,l\n");
    for (size_t row = 0; row < ROWS; row++) {
        const struct cell_case *cell =
            &cell_cases[random_below(&seed, 2 + row * (STRING_CASES - 1) / ROWS)];
        if (cell->value) bitmap_set(valid, row);
        strings[row] = str_from(arena_strdup(&arena, cell->value ? cell->value : ","));
        longs[row] = (col_str){filler, 1 + random_below(&seed, row / 300 % 2 ? LONG_TEXT : 100)};
        const char *time = arena_printf(&arena, "2024-01-01 00:00:%02zu", row / 3 % 60);
        col_value value;
        assert_true(value_parse(schema->children, str_from(time), &value));
        times[row] = value.i128;
        buf_printf(&want, "%s,%s,%.*s\n", cell->value ? time : "\\N", cell->csv,
                   (int)longs[row].len, filler);
    }
    col_vector columns[] = {{&schema->children[0], ROWS, valid, .values = times},
                            {&schema->children[1], ROWS, valid, .values = strings},
                            {&schema->children[2], ROWS, .values = longs}};
    col_batch batch = {ROWS, COL_COUNT(columns), columns};
    col_buf got = export_of(source_of_batch(&arena, schema, &batch, ROWS, ROWS), COL_FORMAT_CSV,
                            UINT64_MAX, 1);
    assert_true(str_equal(buf_str(&got), buf_str(&want)));
    buf_free(&want);
    buf_free(&got);
    arena_free(&arena);
}

/* Two splits of long rows, of which the first waits until the second has ended. */
enum { LONG_ROWS = 40, LONG_BYTES = 1 << 20 };
typedef struct {
    col_source source;
    size_t claimed;
    atomic_bool second_done;
    char *text;
} late_source;

typedef struct {
    late_source *late;
    size_t split, row;
    col_str value;
    col_vector vector;
} late_lane;

static col_status late_open(col_source *source, void **lane, col_error *err) {
    COL_TRY_ALLOC(*lane = calloc(1, sizeof(late_lane)), err);
    ((late_lane *)*lane)->late = (late_source *)source;
    return COL_OK;
}

static col_status late_claim(void *context, bool *claimed, col_error *err) {
    late_lane *lane = context;
    (void)err;
    lane->split = lane->late->claimed++;
    lane->row = 0;
    *claimed = lane->split < 2;
    return COL_OK;
}

static col_status late_next(void *context, col_batch *out, col_error *err) {
    late_lane *lane = context;
    (void)err;
    while (lane->split == 0 && !lane->late->second_done) sched_yield();
    lane->value = (col_str){lane->late->text, lane->split ? LONG_BYTES + lane->row : 1};
    lane->vector = (col_vector){lane->late->source.schema->children, 1, .values = &lane->value};
    *out = (col_batch){lane->row++ < LONG_ROWS, 1, &lane->vector};
    if (!out->rows) lane->late->second_done = true;
    return COL_OK;
}

static void late_destroy(col_source *source) {
    free(((late_source *)source)->text);
}

static void a_waiting_split_keeps_its_order(void **state) {
    (void)state;
    col_arena arena = {0};
    late_source late = {.source = {schema_of(&arena, "s:string"), 2, late_open, late_claim,
                                   late_next, free, late_destroy}};
    late.text = malloc(2 * LONG_BYTES);
    assert_non_null(late.text);
    memset(late.text, 'x', 2 * LONG_BYTES);
    col_buf got = export_of(&late.source, COL_FORMAT_TSV, 2 * LONG_ROWS - 1, 2);
    const char *line = buf_cstr(&got);
    for (size_t row = 0; row < 2 * LONG_ROWS; row++) {
        size_t length = strcspn(line, "\n");
        assert_int_equal(length, row <= LONG_ROWS ? 1 : LONG_BYTES + row - LONG_ROWS - 1);
        line += length + 1;
    }
    assert_string_equal(line, "");
    buf_free(&got);
    arena_free(&arena);
}

static int full_disk(void *context, const void *bytes, size_t size) {
    (void)context, (void)bytes, (void)size;
    return ENOSPC;
}

static void a_failed_write_is_an_error(void **state) {
    (void)state;
    col_arena arena = {0};
    col_type *schema = schema_of(&arena, "n:int");
    col_vector column = random_vector(&arena, schema->children, 100, &(uint64_t){1});
    col_batch batch = {100, 1, &column};
    for (col_format format = 0; format <= COL_FORMAT_TABLE; format++) {
        col_export_options options = {.format = format, .limit = 50, .threads = 2};
        col_source *source = source_of_batch(&arena, schema, &batch, 10, 10);
        assert_fails(export_text(source, &options, &(col_output){.write = full_disk}, &err),
                     COL_EIO, "space");
        source_destroy(source);
    }
    arena_free(&arena);
}

int main(void) {
    struct CMUnitTest tests[5 + COL_COUNT(cell_cases)] = {
        cmocka_unit_test(nested_values_are_json),
        cmocka_unit_test(threads_and_limits_change_no_byte),
        cmocka_unit_test(cells_do_not_depend_on_their_neighbours),
        cmocka_unit_test(a_waiting_split_keeps_its_order),
        cmocka_unit_test(a_failed_write_is_an_error)};
    size_t count = 5;
    ADD_CASES(tests, &count, cell_cases, check_cell);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
