/* Exported arrays against the Arrow specification, and streams through export and import. */
#include <errno.h>

#include "batch/arrow_export.h"
#include "support/rows.h"
#include "support/test.h"

static col_arena arena;

static int reset_arena(void **state) {
    (void)state;
    arena_free(&arena);
    return 0;
}

static const col_type *schema_of(const char *text) {
    col_type *schema;
    assert_ok(schema_parse(&arena, text, &schema, &err));
    return schema;
}

static struct ArrowArrayStream stream_of(const col_type *schema, const col_batch *batch,
                                         size_t batch_rows, col_stream_options options) {
    struct ArrowArrayStream stream;
    options.limit = options.limit ? options.limit : UINT64_MAX;
    col_source *source = source_of_batch(&arena, schema, batch, 3 * batch_rows, batch_rows);
    assert_ok(arrow_export_stream(source, &options, &stream, &err));
    return stream;
}

/* ---- Layouts ---- */

#define SLOTS(type, ...)                                                                           \
    (const type[8]) {                                                                              \
        __VA_ARGS__                                                                                \
    }
#define BYTES(type, ...) (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__})
#define AT(seconds, nanos) ((col_i128)(seconds) * ((col_i128)1 << 64) + (nanos))
static const char letters[26 + COL_SLACK] = "abcdefghijklmnopqrstuvwxyz";

static const struct layout_case { /* Two rows. */
    const char *name, *format;
    col_arrow_style style;
    const void *slots, *want; /* The second buffer; NULL if the export must fail. */
    size_t size;
} layout_cases[] = {
    {"a:boolean", "b", {0}, SLOTS(uint8_t, 0, 1, 1), BYTES(uint8_t, 2)},
    {"a:tinyint", "c", {0}, SLOTS(int64_t, -128, 127), BYTES(int8_t, -128, 127)},
    {"a:smallint", "s", {0}, SLOTS(int64_t, -300, 300), BYTES(int16_t, -300, 300)},
    {"a:date", "tdD", {0}, SLOTS(int64_t, -719162, 1), BYTES(int32_t, -719162, 1)},
    {"a:float", "f", {0}, SLOTS(double, -0.0, 1.5), BYTES(float, -0.0F, 1.5F)},
    {"a:decimal(9,2)", "d:9,2", {0}, SLOTS(int64_t, -5, 5), BYTES(int64_t, -5, -1, 5, 0)},
    {"narrow:decimal(18,2)",
     "d:18,2,64",
     {.decimal64 = true},
     SLOTS(int64_t, -5, 5),
     BYTES(int64_t, -5, 5)},
    {"wide:decimal(19,2)",
     "d:19,2",
     {.decimal64 = true},
     SLOTS(col_i128, -5, 5),
     BYTES(int64_t, -5, -1, 5, 0)},
    {"floored:timestamp",
     "tsm:",
     {.layout.time_unit = COL_MILLISECONDS},
     SLOTS(col_i128, AT(-2, 500999999), AT(1, 0)),
     BYTES(int64_t, -1500, 1000)},
    {"ends:timestamp",
     "tsn:",
     {0},
     SLOTS(col_i128, AT(-9223372037, 145224192), AT(9223372036, 854775807)),
     BYTES(int64_t, INT64_MIN, INT64_MAX)},
    {"early:timestamp", "tsn:", {0}, SLOTS(col_i128, AT(-9223372037, 145224191)), NULL, 0},
    {"late:timestamp", "tsn:", {0}, SLOTS(col_i128, AT(9223372036, 854775808)), NULL, 0},
    {"a:timestamp with local time zone",
     "tss:UTC",
     {.layout.time_unit = COL_SECONDS},
     SLOTS(col_i128, AT(INT64_MIN, 0), AT(1, 5)),
     BYTES(int64_t, INT64_MIN, 1)},
    {"a:binary", "z", {0}, SLOTS(col_str, {letters, 2}, {letters, 5}), BYTES(int32_t, 0, 2, 7)},
    {"a:string",
     "vu",
     {.layout.string_views = 1},
     SLOTS(col_str, {letters, 5}, {letters + 1, 13}),
     "\5\0\0\0abcde\0\0\0\0\0\0\0\15\0\0\0bcde\0\0\0\0\5\0\0\0",
     32},
};

static void check_layout(void **state) {
    const struct layout_case *t = *state;
    const col_type *schema = schema_of(t->name);
    col_vector column = {schema->children, 2, .values = t->slots};
    struct ArrowArrayStream stream =
        stream_of(schema, &(col_batch){2, 1, &column}, 2, (col_stream_options){.style = t->style});
    struct ArrowSchema described;
    assert_int_equal(stream.get_schema(&stream, &described), 0);
    assert_string_equal(described.children[0]->format, t->format);
    described.release(&described);
    struct ArrowArray array;
    assert_int_equal(stream.get_next(&stream, &array), t->want ? 0 : EINVAL);
    if (t->want) {
        assert_memory_equal(array.children[0]->buffers[1], t->want, t->size);
        array.release(&array);
    } else {
        assert_non_null(strstr(stream.get_last_error(&stream), "coarser time unit"));
    }
    stream.release(&stream);
    arena_free(&arena);
}

/* ---- Round trips ---- */

/* Brings random slots within their type, and makes children null wherever `parent` is clear. */
static void make_legal(col_vector *vector, const uint64_t *parent, bool never_null) {
    const col_type *type = vector->type;
    size_t length = vector->length;
    uint64_t *validity = arena_zalloc(&arena, bitmap_words(length), sizeof *validity);
    void *slots = (void *)vector->values;
    for (size_t i = 0; i < length; i++) {
        if (parent && !bitmap_get(parent, i)) continue;
        if (never_null || vector_is_valid(vector, i)) bitmap_set(validity, i);
        if (type->form == FORM_I64 && type->kind != KIND_BIGINT) ((int64_t *)slots)[i] %= 128;
        if (type->kind == KIND_FLOAT) ((double *)slots)[i] = (float)((double *)slots)[i];
        if (type->form == FORM_I128) {
            col_i128 *slot = (col_i128 *)slots + i;
            *slot = timestamp_make(timestamp_seconds(*slot) % INT32_MAX,
                                   timestamp_nanos(*slot) % 1000000000);
        }
    }
    vector->validity = validity;
    for (uint32_t c = 0; c < type->child_count; c++) {
        uint64_t *mask = arena_zalloc(&arena, bitmap_words(length), sizeof *mask);
        for (size_t i = 0; i < length; i++)
            if (bitmap_get(validity, i) && (type->form != FORM_UNION || ((uint8_t *)slots)[i] == c))
                bitmap_set(mask, i);
        make_legal((col_vector *)&vector->children[c], type->form == FORM_LIST ? NULL : mask,
                   type->form == FORM_UNION || (type->kind == KIND_MAP && c == 0));
    }
}

static col_batch random_rows(const col_type *schema, size_t rows, uint64_t seed) {
    col_vector root = random_vector(&arena, schema, rows, &seed);
    make_legal(&root, NULL, true);
    return (col_batch){rows, schema->child_count, root.children};
}

static drained round_trip(const col_type *schema, const col_batch *batch, size_t batch_rows,
                          col_stream_options options) {
    struct ArrowArrayStream stream = stream_of(schema, batch, batch_rows, options);
    col_source *source;
    assert_ok(arrow_import_stream(&stream, 20000, &source, &err));
    assert_true(type_equal(source->schema, schema));
    return drain_source(source, options.threads);
}

static void assert_rows(const col_buf *text, const col_batch *batch, size_t rows) {
    col_buf want = {0};
    for (size_t row = 0; row < rows; row++) describe_row(batch, row, &want);
    assert_true(str_equal(buf_str(text), buf_str(&want)));
    buf_free(&want);
}

static const char every_type[] =
    "b:boolean,t:tinyint,s:smallint,i:int,l:bigint,f:float,d:double,x:string,y:binary,ts:timestamp,"
    "z:timestamp with local time zone,day:date,m:decimal(9,2),w:decimal(38,5),v:varchar(400),"
    "c:char(400),st:struct<a:int,b:struct<c:string>>,u:uniontype<int,string,struct<a:double>>,"
    "ls:array<array<string>>,mp:map<string,struct<a:date>>";

static void rows_and_splits_do_not_depend_on_the_batches(void **state) {
    (void)state;
    enum { ROWS = 700 };
    static const size_t batch_rows[] = {ROWS, 1, 7, 64, 129};
    const col_type *schema = schema_of(every_type);
    for (uint64_t seed = 0; seed < 4; seed++) {
        col_batch batch = random_rows(schema, ROWS, seed);
        drained first = round_trip(schema, &batch, ROWS, (col_stream_options){.threads = 1});
        assert_true(BUF_COUNT(&first.split_ends, size_t) > 5);
        for (unsigned i = 0; i < COL_COUNT(batch_rows); i++) {
            col_stream_options options = {.style.layout.string_views = (i + seed) % 2,
                                          .threads = 1 + i % 3};
            drained got = round_trip(schema, &batch, batch_rows[i], options);
            assert_rows(&got.text, &batch, ROWS);
            assert_true(str_equal(buf_str(&got.split_ends), buf_str(&first.split_ends)));
            drained_free(&got);
        }
        drained_free(&first);
    }
}

static void a_limit_cuts_a_batch(void **state) {
    (void)state;
    const col_type *schema = schema_of(every_type);
    col_batch batch = random_rows(schema, 500, 1);
    for (unsigned threads = 1; threads <= 3; threads++) {
        drained got =
            round_trip(schema, &batch, 20, (col_stream_options){.threads = threads, .limit = 133});
        assert_rows(&got.text, &batch, 133);
        drained_free(&got);
    }
}

/* ---- Lifetimes and failures ---- */

static col_batch counting_rows(const col_type *schema, size_t rows) {
    col_i128 *seconds = arena_alloc(&arena, rows, sizeof *seconds);
    col_vector *column = arena_alloc(&arena, 1, sizeof *column);
    if (!seconds || !column) abort();
    for (size_t i = 0; i < rows; i++) seconds[i] = timestamp_make((int64_t)i, 0);
    *column = (col_vector){schema->children, rows, .values = seconds};
    return (col_batch){rows, 1, column};
}

/* There are more rows than the queue holds, so the threads are still waiting when it
 * is released. */
static void children_outlive_their_batch_and_stream(void **state) {
    (void)state;
    enum { BATCH = 4000, KEPT = 30 };
    const col_type *schema = schema_of("t:timestamp");
    col_batch batch = counting_rows(schema, 1500000);
    for (unsigned threads = 1; threads <= 3; threads += 2) {
        col_stream_options options = {.style.layout.time_unit = COL_SECONDS, .threads = threads};
        struct ArrowArrayStream stream = stream_of(schema, &batch, BATCH, options);
        struct ArrowArray array, kept[KEPT];
        for (size_t i = 0; i < (size_t)2 * KEPT; i++) {
            assert_int_equal(stream.get_next(&stream, &array), 0);
            if (i % 2) {
                kept[i / 2] = *array.children[0];
                array.children[0]->release = NULL;
            }
            array.release(&array);
        }
        stream.release(&stream);
        for (size_t i = KEPT; i-- > 0; kept[i].release(&kept[i]))
            for (size_t row = 0; row < BATCH; row++)
                assert_int_equal(((const int64_t *)kept[i].buffers[1])[row],
                                 (2 * i + 1) * BATCH + row);
    }
}

static void rows_before_a_failure_arrive(void **state) {
    (void)state;
    const col_type *schema = schema_of("t:timestamp");
    col_batch batch = counting_rows(schema, 1000);
    ((col_i128 *)batch.columns->values)[555] = timestamp_make(253402300799, 0);
    for (unsigned threads = 1; threads <= 4; threads++) {
        struct ArrowArrayStream stream =
            stream_of(schema, &batch, 10, (col_stream_options){.threads = threads});
        struct ArrowArray array;
        int64_t rows = 0;
        for (; stream.get_next(&stream, &array) == 0; array.release(&array)) rows += array.length;
        assert_int_equal(rows, 550);
        assert_int_equal(stream.get_next(&stream, &array), EINVAL);
        assert_non_null(
            strstr(stream.get_last_error(&stream), "column t: a timestamp in the year 9999"));
        stream.release(&stream);
    }
}

static void a_stream_can_be_canceled(void **state) {
    (void)state;
    const col_type *schema = schema_of("t:timestamp");
    col_batch batch = counting_rows(schema, 1000);
    col_cancel *cancel = col_cancel_new();
    struct ArrowArrayStream stream =
        stream_of(schema, &batch, 10, (col_stream_options){.threads = 2, .cancel = cancel});
    struct ArrowArray array;
    assert_int_equal(stream.get_next(&stream, &array), 0);
    array.release(&array);
    col_cancel_request(cancel);
    assert_int_equal(stream.get_next(&stream, &array), ECANCELED);
    stream.release(&stream);
    col_cancel_free(cancel);
}

static void large_batches_are_split(void **state) {
    (void)state;
    const col_type *schema = schema_of("s:string");
    col_str strings[8] = {{letters, 26}, {letters, 20}, {letters, 1}, {letters, 2}, {letters, 3}};
    col_vector column = {schema->children, 5, .values = strings};
    col_slab_pool pool = slab_pool_make(1);
    col_arrow_exporter exporter = exporter_make(schema, (col_arrow_style){0}, &pool);
    col_parcel_queue queue = {0};
    exporter.max_offset = 26;
    assert_ok(exporter_add(&exporter, &(col_batch){5, 1, &column}, &queue, &err));
    static const int64_t lengths[] = {1, 1, 3};
    for (size_t i = 0; i < COL_COUNT(lengths); i++) {
        struct ArrowArray array = parcels_pop(&queue)->array;
        assert_int_equal(array.length, lengths[i]);
        array.release(&array);
    }
    exporter.max_offset = 25;
    assert_fails(exporter_add(&exporter, &(col_batch){5, 1, &column}, &queue, &err), COL_ELIMIT,
                 "column s: one row");
    assert_null(queue.first);
    exporter_free(&exporter);
    slab_pool_free(&pool);
}

static void views_share_a_blob_and_keep_it(void **state) {
    (void)state;
    const col_type *schema = schema_of("plain:string,coded:string");
    col_blob *blob = NULL;
    if (!blob_renew(&blob, sizeof letters)) abort();
    const char *bytes = memcpy(blob->bytes, letters, sizeof letters);
    col_str strings[8] = {{bytes + 1, 14}, {bytes + 3, 20}};
    uint32_t codes[16] = {1, 1};
    col_vector columns[2] = {
        {schema->children, 2, .values = strings, .dictionary_id = 1, .blob = blob},
        {schema->children + 1, 2, .values = codes, .dictionary = columns}};
    struct ArrowArrayStream stream =
        stream_of(schema, &(col_batch){2, 2, columns}, 2,
                  (col_stream_options){.style.layout.string_views = 1});
    struct ArrowArray array;
    assert_int_equal(stream.get_next(&stream, &array), 0);
    stream.release(&stream);
    blob_release(blob);
    for (size_t i = 0; i < 2; i++) {
        const void **buffers = array.children[i]->buffers;
        assert_ptr_equal(buffers[2], bytes);
        assert_int_equal(*(const int64_t *)buffers[3], 23);
        assert_memory_equal((const char *)buffers[2] + ((const col_view *)buffers[1])[1].offset,
                            letters + 3, 20);
    }
    array.release(&array);
}

static void a_few_views_do_not_keep_a_large_blob(void **state) {
    (void)state;
    const col_type *schema = schema_of("s:string");
    col_blob *blob = NULL;
    if (!blob_renew(&blob, 1 << 16)) abort();
    col_str strings[8] = {{memcpy(blob->bytes, letters, sizeof letters), 20}};
    col_vector column = {schema->children, 1, .values = strings, .blob = blob};
    struct ArrowArrayStream stream =
        stream_of(schema, &(col_batch){1, 1, &column}, 1,
                  (col_stream_options){.style.layout.string_views = 1});
    struct ArrowArray array;
    assert_int_equal(stream.get_next(&stream, &array), 0);
    stream.release(&stream);
    assert_int_equal(atomic_load(&blob->references), 1);
    blob_release(blob);
    const void **buffers = array.children[0]->buffers;
    assert_memory_equal((const char *)buffers[2] + ((const col_view *)buffers[1])->offset, letters,
                        20);
    array.release(&array);
}

static void every_cpu_makes_the_same_views(void **state) {
    (void)state;
    enum { ROWS = 201 };
    uint64_t seed = 1, validity[4];
    col_str strings[ROWS];
    for (size_t i = 0; i < ROWS; i++) strings[i] = (col_str){letters + i % 7, i % 20};
    for (size_t i = 0; i < COL_COUNT(validity); i++) validity[i] = random_next(&seed);
    for (size_t nulls = 0; nulls < 2; nulls++) {
        col_string_rows rows = {strings, NULL, nulls ? validity : NULL, ROWS};
        col_view want[ROWS], got[ROWS];
        assert_int_equal(arrow_kernels(cpu_best())->make_views(&rows, letters, NULL, got),
                         arrow_kernels(CPU_BASELINE)->make_views(&rows, letters, NULL, want));
        assert_memory_equal(got, want, sizeof want);
    }
}

static bool passes_as_utf8(const col_type *schema, col_vector column, bool views) {
    col_stream_options options = {.style = {.layout.string_views = views, .check_utf8 = true}};
    struct ArrowArrayStream stream =
        stream_of(schema, &(col_batch){column.length, 1, &column}, column.length, options);
    struct ArrowArray array;
    bool passed = stream.get_next(&stream, &array) == 0;
    if (passed)
        array.release(&array);
    else
        assert_non_null(strstr(stream.get_last_error(&stream), "s: a string is not valid UTF-8"));
    stream.release(&stream);
    return passed;
}

static void only_the_strings_returned_must_be_utf8(void **state) {
    (void)state;
    static const char text[80 + COL_SLACK] = /* A character of two bytes at 70, and no other. */
        "0123456789012345678901234567890123456789012345678901234567890123456789\xc3\xa9z\xff";
    static const struct {
        size_t cut, end; /* Of two strings that lie end to end. */
        bool first_is_valid, both_are;
    } cases[] = {{70, 73, true, true},  {72, 72, true, true},  {71, 73, false, false},
                 {70, 71, true, false}, {72, 74, true, false}, {0, 74, true, false}};
    const col_type *schema = schema_of("s:string"), *binary = schema_of("s:binary");
    static const uint64_t first_only[2] = {1};
    static const uint32_t both[16] = {0, 1}, first_twice[16] = {0, 0};
    for (size_t i = 0; i < 2 * COL_COUNT(cases); i++) {
        size_t cut = cases[i / 2].cut;
        bool views = i % 2, first = cases[i / 2].first_is_valid, all = cases[i / 2].both_are;
        col_str strings[8] = {{text, cut}, {text + cut, cases[i / 2].end - cut}};
        col_vector plain = {schema->children, 2, .values = strings, .dictionary_id = 1};
        col_vector coded = {schema->children, 2, .values = both, .dictionary = &plain};
        assert_int_equal(passes_as_utf8(schema, plain, views), all);
        assert_int_equal(passes_as_utf8(schema, coded, views), all);
        coded.values = first_twice;
        assert_int_equal(passes_as_utf8(schema, coded, views), first);
        plain.validity = first_only;
        assert_int_equal(passes_as_utf8(schema, plain, views), first);
        plain.type = binary->children;
        assert_true(passes_as_utf8(binary, plain, views));
    }
}

static void a_null_map_key_is_refused(void **state) {
    (void)state;
    const col_type *schema = schema_of("m:map<int,int>");
    col_batch batch = random_rows(schema, 20, 1);
    static const uint64_t none[2];
    ((col_vector *)batch.columns->children)->validity = none;
    struct ArrowArrayStream stream = stream_of(schema, &batch, 20, (col_stream_options){0});
    col_source *source;
    void *lane;
    bool claimed;
    assert_ok(arrow_import_stream(&stream, 1, &source, &err));
    assert_ok(source->open(source, &lane, &err));
    assert_fails(source->claim(lane, &claimed, &err), COL_EIO, "column m: a map has a null key");
    source->close(lane);
    source_destroy(source);
}

#define TEST(function) cmocka_unit_test_teardown(function, reset_arena)
int main(void) {
    struct CMUnitTest tests[11 + COL_COUNT(layout_cases)] = {
        TEST(rows_and_splits_do_not_depend_on_the_batches),
        TEST(a_limit_cuts_a_batch),
        TEST(children_outlive_their_batch_and_stream),
        TEST(rows_before_a_failure_arrive),
        TEST(a_stream_can_be_canceled),
        TEST(large_batches_are_split),
        TEST(views_share_a_blob_and_keep_it),
        TEST(a_few_views_do_not_keep_a_large_blob),
        TEST(every_cpu_makes_the_same_views),
        TEST(only_the_strings_returned_must_be_utf8),
        TEST(a_null_map_key_is_refused),
    };
    size_t count = 11;
    ADD_CASES(tests, &count, layout_cases, check_layout);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
