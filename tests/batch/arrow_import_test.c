/* Arrays laid out by hand from the Arrow specification, and the rows that they must give. */
#include "batch/arrow.h"
#include "support/test.h"

enum { MOST = 4 };

typedef struct {
    const void *bytes;
    size_t size;
} span;

typedef struct node { /* A field and its array. */
    const char *format;
    int64_t length, offset;
    span buffers[MOST];
    int64_t buffer_count;
    const struct node *children[MOST], *dictionary;
    const char *metadata;
} node;

#define OF(type, ...)                                                                              \
    { (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}) }
#define TEXT(text)                                                                                 \
    { text, sizeof(text) - 1 }
#define BITS(...) OF(uint8_t, __VA_ARGS__)
#define NONE                                                                                       \
    { NULL, 0 }
#define NODE(...)                                                                                  \
    &(const node) {                                                                                \
        __VA_ARGS__, .metadata = NULL                                                              \
    }
#define INTS(count, ...) NODE("i", count, 0, {NONE, OF(int32_t, __VA_ARGS__)}, 2)
#define ABC NODE("u", 3, 0, {BITS(5), OF(int32_t, 0, 1, 3, 6), TEXT("abbccc")}, 3)
#define ONE(format, type, ...) NODE(format, 1, 0, {NONE, OF(type, __VA_ARGS__)}, 2)
#define CHAR_2 "\1\0\0\0\13\0\0\0libcol.type\7\0\0\0char(2)"

static const struct import_case {
    const char *name;
    const node *column;
    const char *want; /* The type and the rows, or part of the message. */
    col_status status;
} cases[] = {
    {"bits from an offset", NODE("b", 3, 7, {BITS(128, 2), BITS(128, 1)}, 2),
     "boolean true null false", COL_OK},
    {"int8", NODE("c", 2, 1, {NONE, OF(int8_t, 9, -128, 127)}, 2), "tinyint -128 127", COL_OK},
    {"uint8", ONE("C", uint8_t, 255), "smallint 255", COL_OK},
    {"uint16", ONE("S", uint16_t, 65535), "int 65535", COL_OK},
    {"uint32", ONE("I", uint32_t, UINT32_MAX), "bigint 4294967295", COL_OK},
    {"uint64", ONE("L", uint64_t, UINT64_MAX), "decimal(20,0) 18446744073709551615", COL_OK},
    {"half floats", NODE("e", 4, 0, {NONE, OF(uint16_t, 0x3e00, 0xc100, 0x7c00, 0x7e00)}, 2),
     "float 1.5 -2.5 Infinity NaN", COL_OK},
    {"date64", ONE("tdm", int64_t, -86400000), "date 1969-12-31", COL_OK},
    {"date64 with a time", ONE("tdm", int64_t, 5), "column c: the date64 value 5", COL_EDATA},
    {"seconds", ONE("tss:", int64_t, 253402300799), "timestamp 9999-12-31 23:59:59", COL_OK},
    {"milliseconds", ONE("tsm:", int64_t, -1500), "timestamp 1969-12-31 23:59:58.5", COL_OK},
    {"the first nanosecond", ONE("tsn:", int64_t, INT64_MIN),
     "timestamp 1677-09-21 00:12:43.145224192", COL_OK},
    {"decimal32", ONE("d:5,2,32", int32_t, -1250), "decimal(5,2) -12.50", COL_OK},
    {"decimal256", ONE("d:50,1,256", int64_t, -7, -1, -1, -1), "decimal(38,1) -0.7", COL_OK},
    {"decimal256 too long", ONE("d:50,1,256", int64_t, 1, 0, 1, 0), "too many digits", COL_EDATA},
    {"negative scale", ONE("d:2,-3,64", int64_t, 12), "decimal(5,0) 12000", COL_OK},
    {"past its precision", ONE("d:2,0", int64_t, 100, 0), "for decimal(2,0)", COL_EDATA},
    {"past 64 bits", ONE("d:2,0", int64_t, 1, 1), "for decimal(2,0)", COL_EDATA},
    {"junk in a null decimal", NODE("d:2,0", 2, 0, {BITS(2), OF(int64_t, 1, 1, -99, -1)}, 2),
     "decimal(2,0) null -99", COL_OK},
    {"strings", ABC, "string a null ccc", COL_OK},
    {"large strings", NODE("U", 1, 1, {NONE, OF(int64_t, 0, 1, 3), TEXT("abc")}, 3), "string bc",
     COL_OK},
    {"no bytes at all", NODE("u", 1, 0, {NONE, OF(int32_t, 0, 0), NONE}, 3), "string ", COL_OK},
    {"offsets that fall", NODE("u", 2, 0, {NONE, OF(int32_t, 0, 9, 3), TEXT("abc")}, 3),
     "outside its buffer", COL_EINVAL},
    {"views",
     NODE("vu", 2, 0,
          {NONE, TEXT("\2\0\0\0hi\0\0\0\0\0\0\0\0\0\0\15\0\0\0bcde\0\0\0\0\1\0\0\0"),
           TEXT("abcdefghijklmn"), OF(int64_t, 14)},
          4),
     "string hi bcdefghijklmn", COL_OK},
    {"a view of no buffer",
     NODE("vu", 1, 0, {NONE, OF(int32_t, 13, 0, 1, 0), TEXT("a"), OF(int64_t, 1)}, 4), "not there",
     COL_EINVAL},
    {"fixed binary", NODE("w:2", 1, 1, {NONE, TEXT("abcd")}, 2), "binary 6364", COL_OK},
    {"char",
     &(const node){"u", 2, 0, {NONE, OF(int32_t, 0, 3, 7), TEXT("a  éé")}, 3, .metadata = CHAR_2},
     "char(2) a éé", COL_OK},
    {"char too long",
     &(const node){"u", 1, 0, {NONE, OF(int32_t, 0, 3), TEXT("abc")}, 3, .metadata = CHAR_2},
     "\"abc\" is too long for char(2)", COL_EDATA},
    {"nulls", NODE("n", 2, 0, {NONE}, 0), "string null null", COL_OK},
    {"dictionary", NODE("c", 4, 0, {BITS(7), OF(int8_t, 2, 1, 0, 99)}, 2, .dictionary = ABC),
     "string ccc null a null", COL_OK},
    {"empty dictionary",
     NODE("L", 1, 0, {BITS(0), OF(int64_t, 7)}, 2, .dictionary = NODE("g", 0, 0, {NONE}, 2)),
     "double null", COL_OK},
    {"code out of range", NODE("c", 1, 0, {NONE, OF(int8_t, 3)}, 2, .dictionary = ABC),
     "code is out of range", COL_EINVAL},
    {"runs", NODE("+r", 3, 1, {NONE}, 0, {INTS(3, 2, 3, 9), ABC}), "string a null ccc", COL_OK},
    {"a null list with items",
     NODE("+l", 3, 0, {BITS(5), OF(int32_t, 1, 2, 3, 5)}, 2, {INTS(5, 0, 1, 2, 3, 4)}),
     "array<int> [1] null [3 4]", COL_OK},
    {"list past its items", NODE("+L", 1, 0, {NONE, OF(int64_t, 0, 2)}, 2, {INTS(1, 0)}),
     "outside its items", COL_EINVAL},
    {"list views", NODE("+vl", 2, 0, {NONE, OF(int32_t, 2, 0), OF(int32_t, 1, 3)}, 3, {ABC}),
     "array<string> [ccc] [a null ccc]", COL_OK},
    {"fixed lists", NODE("+w:2", 2, 1, {BITS(4)}, 1, {INTS(6, 0, 1, 2, 3, 4, 5)}),
     "array<int> null [4 5]", COL_OK},
    {"map",
     NODE("+m", 1, 0, {NONE, OF(int32_t, 0, 2)}, 2,
          {NODE("+s", 2, 1, {NONE}, 1, {INTS(3, 7, 8, 9), ABC})}),
     "map<int,string> [8 null 9 ccc]", COL_OK},
    {"struct", NODE("+s", 2, 1, {BITS(2)}, 1, {INTS(3, 7, 8, 9)}), "struct<c:int> [8] null",
     COL_OK},
    {"short child", NODE("+s", 2, 0, {NONE}, 1, {INTS(1, 7)}), "shorter than its parent",
     COL_EINVAL},
    {"sparse union", NODE("+us:5,2", 2, 1, {OF(int8_t, 5, 2, 2)}, 1, {INTS(3, 7, 8, 9), ABC}),
     "uniontype<int,string> null [null ccc]", COL_OK},
    {"dense union",
     NODE("+ud:0,1", 2, 0, {OF(int8_t, 1, 0), OF(int32_t, 2, 0)}, 2, {INTS(1, 7), ABC}),
     "uniontype<int,string> [null ccc] [7 null]", COL_OK},
    {"unknown type id", NODE("+us:0", 1, 0, {OF(int8_t, -1)}, 1, {INTS(1, 7)}), "type id",
     COL_EINVAL},
    {"time of day", ONE("ttu", int64_t, 1), "column c: ORC has no type for times of day",
     COL_EUNSUPPORTED},
    {"broken format", ONE("d:x", int64_t, 1), "column c: malformed", COL_EINVAL},
};

/* Buffers get allocations of their own, so that a sanitizer sees any read past their ends. */
typedef struct {
    col_arena arena;
    col_buf allocations;
    struct ArrowSchema schema;
    struct ArrowArray array;
} fixture;

static void release_schema(struct ArrowSchema *schema) {
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array) {
    array->release = NULL;
}

static void build(fixture *f, const node *n, struct ArrowSchema *schema, struct ArrowArray *array) {
    struct {
        struct ArrowSchema schemas[MOST], *schema_pointers[MOST];
        struct ArrowArray arrays[MOST], *array_pointers[MOST];
        const void *buffers[MOST];
    } *m = arena_zalloc(&f->arena, 1, sizeof *m);
    if (!m) abort();
    *schema = (struct ArrowSchema){n->format, "c", n->metadata, .children = m->schema_pointers,
                                   .release = release_schema};
    *array =
        (struct ArrowArray){n->length, -1,         n->offset,         n->buffer_count,
                            0,         m->buffers, m->array_pointers, .release = release_array};
    for (size_t i = 0; i < MOST; i++) {
        if (n->children[i]) {
            build(f, n->children[i], schema->children[i] = &m->schemas[i],
                  array->children[i] = &m->arrays[i]);
            array->n_children = ++schema->n_children;
        }
        if (!n->buffers[i].bytes) continue;
        void *copy = malloc(n->buffers[i].size);
        if (!copy) abort();
        m->buffers[i] = memcpy(copy, n->buffers[i].bytes, n->buffers[i].size);
        buf_append(&f->allocations, &copy, sizeof copy);
    }
    if (n->dictionary)
        build(f, n->dictionary, schema->dictionary = m->schemas, array->dictionary = m->arrays);
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    *out = ((fixture *)stream->private_data)->schema;
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    fixture *f = stream->private_data;
    *out = f->array;
    f->array.release = NULL;
    return 0;
}

static void release_stream(struct ArrowArrayStream *stream) {
    stream->release = NULL;
}

/* Also checks what every vector promises its consumers. */
static void show(const col_vector *vector, size_t row, col_buf *out) {
    const col_type *type = vector->type;
    size_t first = row, end = row + 1;
    if (type->form == FORM_LIST) {
        first = ((const uint32_t *)vector->values)[row];
        end = ((const uint32_t *)vector->values)[row + 1];
    } else if (type->form == FORM_STR) {
        col_str string = vector_string(vector, row);
        (void)*(const volatile char *)(string.ptr + string.len + COL_SLACK - 1);
    }
    if (!vector_is_valid(vector, row)) {
        if (type->form == FORM_LIST) assert_int_equal(first, end);
        for (uint32_t c = 0; type->form != FORM_LIST && c < type->child_count; c++)
            assert_false(vector_is_valid(&vector->children[c], row));
        buf_puts(out, "null");
    } else if (type_is_flat(type)) {
        col_datum datum = vector_get(vector, row);
        value_print(type, &datum.value, out);
    } else {
        buf_push(out, '[');
        for (size_t i = first; i < end; i++)
            for (uint32_t c = 0; c < type->child_count; c++) {
                if (c || i > first) buf_push(out, ' ');
                show(&vector->children[c], i, out);
            }
        buf_push(out, ']');
    }
}

static col_status show_rows(col_source *source, void **lane, col_buf *out, col_error *err) {
    bool claimed;
    col_batch batch;
    type_print(source->schema->children, out);
    COL_TRY(source->open(source, lane, err));
    COL_TRY(source->claim(*lane, &claimed, err));
    COL_TRY(source->next(*lane, &batch, err));
    for (size_t row = 0; row < batch.rows; row++) {
        buf_push(out, ' ');
        show(batch.columns, row, out);
    }
    return COL_OK;
}

static void check_import(void **state) {
    const struct import_case *t = *state;
    fixture f = {0};
    build(&f, NODE("+s", t->column->length, 0, {NONE}, 1, {t->column}), &f.schema, &f.array);
    struct ArrowArrayStream stream = {get_schema, get_next, NULL, release_stream, &f};
    col_source *source;
    void *lane = NULL;
    col_buf text = {0};
    col_error err = {0};
    col_status status = arrow_import_stream(&stream, 1 << 20, &source, &err);
    assert_null(stream.release);
    if (status == COL_OK) status = show_rows(source, &lane, &text, &err);
    if (status != t->status || (status != COL_OK && !strstr(err.message, t->want)))
        fail_msg("status %d: %s", status, err.message);
    if (status == COL_OK) assert_string_equal(buf_cstr(&text), t->want);

    if (lane) source->close(lane);
    source_destroy(source);
    for (size_t i = 0; i < BUF_COUNT(&f.allocations, void *); i++)
        free(BUF_ITEMS(&f.allocations, void *)[i]);
    buf_free(&f.allocations);
    buf_free(&text);
    arena_free(&f.arena);
}

static void refuses_a_schema_that_contains_itself(void **state) {
    (void)state;
    fixture f = {0};
    struct ArrowSchema *self = &f.schema;
    f.schema = (struct ArrowSchema){"+s", "c", .n_children = 1, .children = &self};
    struct ArrowArrayStream stream = {get_schema, get_next, NULL, release_stream, &f};
    col_source *source;
    assert_fails(arrow_import_stream(&stream, 1, &source, &err), COL_ELIMIT, "nested 64 deep");
}

int main(void) {
    struct CMUnitTest tests[COL_COUNT(cases) + 1] = {
        cmocka_unit_test(refuses_a_schema_that_contains_itself)};
    size_t count = 1;
    ADD_CASES(tests, &count, cases, check_import);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
