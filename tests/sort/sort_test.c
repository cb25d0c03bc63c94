/* The sort against qsort with value_compare, in memory, on disk and with limits. */
#include "sort/sort.h"

#include "support/rows.h"
#include "support/test.h"

enum { FLAT_COLUMNS = 6, KB = 1024 };
#define ALL UINT64_MAX
static const char schema_text[] =
    "b:boolean,i:bigint,d:double,s:string,t:timestamp,s2:binary,"
    "l:array<struct<x:int,y:array<string>>>,m:map<string,double>,u:uniontype<int,string>";

typedef struct {
    col_arena arena;
    col_type *schema;
    col_batch batch;
    col_sort_key keys[3];
    col_sort_request request;
} sample;

static void sample_init(sample *s, size_t rows, uint64_t seed) {
    *s = (sample){.request = {s->keys, 1 + random_below(&seed, 3), ALL, ALL, .threads = 1}};
    assert_ok(schema_parse(&s->arena, schema_text, &s->schema, &err));
    col_vector all = random_vector(&s->arena, s->schema, rows, &seed);
    s->batch = (col_batch){rows, s->schema->child_count, all.children};
    for (size_t k = 0; k < COL_COUNT(s->keys); k++) {
        uint64_t bits = random_next(&seed);
        s->keys[k] = (col_sort_key){(uint32_t)(bits >> 2) % FLAT_COLUMNS, bits & 1, bits & 2};
    }
}

static int compare_rows(const void *left, const void *right, void *context) {
    const sample *s = context;
    size_t rows[] = {*(const size_t *)left, *(const size_t *)right};
    for (const col_sort_key *key = s->keys; key < s->keys + s->request.key_count; key++) {
        const col_vector *column = &s->batch.columns[key->column];
        col_datum a = vector_get(column, rows[0]), b = vector_get(column, rows[1]);
        if (a.is_null != b.is_null) return a.is_null == key->nulls_first ? -1 : 1;
        int order = a.is_null ? 0 : value_compare(column->type->form, &a.value, &b.value);
        if (order) return key->descending ? -order : order;
    }
    return rows[0] < rows[1] ? -1 : 1;
}

static col_buf model_sort(sample *s) {
    col_buf order = {0}, text = {0};
    assert_non_null(buf_reserve(&order, 1));
    for (size_t i = 0; i < s->batch.rows; i++) buf_append(&order, &i, sizeof i);
    qsort_r(order.data, s->batch.rows, sizeof(size_t), compare_rows, s);
    for (size_t i = 0; i < COL_MIN(s->batch.rows, s->request.limit); i++)
        describe_row(&s->batch, BUF_ITEMS(&order, size_t)[i], &text);
    buf_free(&order);
    return text;
}

static drained real_sort(sample *s, size_t split_rows) {
    col_source *sorted, *input = source_of_batch(&s->arena, s->schema, &s->batch, split_rows, 700);
    assert_ok(sort_source(input, &s->request, &sorted, &err));
    return drain_source(sorted, s->request.threads);
}

static const struct sort_case {
    const char *name;
    size_t rounds, rows, split_rows;
    uint64_t limit, memory_kb;
    unsigned threads;
} cases[] = {
    {"no rows", 1, 0, 10, ALL, 0, 2},
    {"a few rows", 40, 20, 7, ALL, 0, 2},
    {"in memory", 30, 3000, 3000, ALL, 0, 1},
    {"in memory, on several threads", 20, 3000, 100, ALL, 0, 4},
    {"several full runs in memory", 1, 40000, 9000, ALL, 0, 1},
    {"a few runs on disk", 12, 4000, 900, ALL, 1024, 2},
    {"runs merged in several passes", 4, 20000, 1500, ALL, 128, 2},
    {"one split over many runs", 4, 6000, 6000, ALL, 64, 3},
    {"a limit of nothing", 1, 100, 10, 0, 0, 2},
    {"a limit of one", 20, 3000, 3000, 1, 0, 1},
    {"a small limit", 20, 6000, 500, 50, 0, 3},
    {"a limit too large for memory", 6, 9000, 500, 400, 200, 2},
    {"a limit above the rows", 3, 500, 100, 501, 0, 2},
};

static void check_against_model(void **state) {
    const struct sort_case *t = *state;
    for (uint64_t seed = 0; seed < t->rounds; seed++) {
        sample s;
        sample_init(&s, t->rows, seed + t->rows);
        s.request.limit = t->limit;
        if (t->memory_kb) s.request.memory_limit = t->memory_kb * KB;
        s.request.split_bytes = (uint64_t)50 * KB;
        s.request.threads = t->threads;
        col_buf wanted = model_sort(&s);
        drained got = real_sort(&s, t->split_rows);
        if (!str_equal(buf_str(&got.text), buf_str(&wanted))) fail_msg("seed %" PRIu64, seed);
        drained_free(&got);
        buf_free(&wanted);
        arena_free(&s.arena);
    }
}

static void splits_ignore_threads_and_memory(void **state) {
    (void)state;
    sample s;
    sample_init(&s, 5000, 1);
    s.request.split_bytes = (uint64_t)20 * KB;
    drained first = real_sort(&s, 5000);
    s.request.threads = 3;
    s.request.memory_limit = (uint64_t)300 * KB;
    drained second = real_sort(&s, 123);
    assert_true(BUF_COUNT(&first.split_ends, size_t) > 10);
    assert_true(str_equal(buf_str(&first.split_ends), buf_str(&second.split_ends)));
    drained_free(&first);
    drained_free(&second);
    arena_free(&s.arena);
}

static void a_split_holds_one_group(void **state) {
    (void)state;
    static const int64_t groups[] = {256, 0, 1, 256, 0, 257, 70000, 0},
                         within[] = {3, 2, 1, 0, 9, 8, 7, 6};
    enum { LINE = 21 }; /* Two numbers as describe_row shows them. */
    static const size_t ends[] = {3 * (size_t)LINE, 4 * (size_t)LINE, 6 * (size_t)LINE,
                                  7 * (size_t)LINE, 8 * (size_t)LINE};
    sample s = {.keys = {{.column = 0}, {.column = 1}},
                .request = {s.keys, 2, ALL, ALL, .threads = 2, .grouped = true}};
    assert_ok(schema_parse(&s.arena, "g:bigint,x:bigint", &s.schema, &err));
    col_vector columns[] = {{&s.schema->children[0], 8, .values = groups},
                            {&s.schema->children[1], 8, .values = within}};
    s.batch = (col_batch){8, 2, columns};
    drained got = real_sort(&s, 3);
    assert_int_equal(got.split_ends.size, sizeof ends);
    assert_memory_equal(got.split_ends.data, ends, sizeof ends);
    drained_free(&got);
    arena_free(&s.arena);
}

static void rows_larger_than_a_page(void **state) {
    (void)state;
    enum { ROWS = 600, LONGEST = 40 * KB };
    static char text[LONGEST + ROWS + COL_SLACK];
    static col_str strings[ROWS];
    uint64_t seed = 5;
    memset(text, 'x', sizeof text);
    text[LONGEST / 2] = 'y';
    for (size_t i = 0; i < ROWS; i++)
        strings[i] = (col_str){text + random_below(&seed, ROWS), random_below(&seed, LONGEST)};
    sample s = {.request = {s.keys, 1, ALL, (uint64_t)64 * KB, .threads = 1}};
    assert_ok(schema_parse(&s.arena, "s:string", &s.schema, &err));
    s.batch = (col_batch){ROWS, 1, &(col_vector){s.schema->children, ROWS, .values = strings}};
    col_buf wanted = model_sort(&s);
    drained got = real_sort(&s, 100);
    assert_true(str_equal(buf_str(&got.text), buf_str(&wanted)));
    drained_free(&got);
    buf_free(&wanted);
    arena_free(&s.arena);
}

static void failures_are_reported(void **state) {
    (void)state;
    sample s;
    sample_init(&s, 2000, 2);
    col_source *sorted;
    s.request.memory_limit = 1;
    s.request.scratch_directory = scratch_path("missing");
    assert_fails(sort_source(source_of_batch(&s.arena, s.schema, &s.batch, 99, 99), &s.request,
                             &sorted, &err),
                 COL_EIO, "cannot create a scratch file");
    assert_null(sorted);
    col_cancel *cancel = col_cancel_new();
    col_cancel_request(cancel);
    s.request.cancel = cancel;
    assert_fails(sort_source(source_of_batch(&s.arena, s.schema, &s.batch, 99, 99), &s.request,
                             &sorted, &err),
                 COL_ECANCELED, "canceled");
    col_cancel_free(cancel);
    arena_free(&s.arena);
}

int main(void) {
    struct CMUnitTest tests[4 + COL_COUNT(cases)] = {
        cmocka_unit_test(splits_ignore_threads_and_memory),
        cmocka_unit_test(a_split_holds_one_group),
        cmocka_unit_test(rows_larger_than_a_page),
        cmocka_unit_test(failures_are_reported),
    };
    size_t count = 4;
    ADD_CASES(tests, &count, cases, check_against_model);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
