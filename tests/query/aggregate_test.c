/* Grouping, against a model that searches a list of groups for each row. */
#include "query/aggregate.h"
#include "query/float_sum.h"
#include "support/test.h"

#include <float.h>
#include <sched.h>

enum { KEYS = 2, COLUMNS = 3, AGGREGATES = 6, MOST_BATCHES = 24, DICTIONARY = 40 };

/* ---- A source of prepared batches, two to a split ---- */

typedef struct {
    col_source source;
    col_batch batches[MOST_BATCHES];
    size_t count, next;
} prepared;

typedef struct {
    prepared *source;
    size_t next, end;
} prepared_lane;

static col_status prepared_open(col_source *source, void **lane, col_error *err) {
    prepared_lane *own = *lane = calloc(1, sizeof *own);
    COL_TRY_ALLOC(own, err);
    own->source = (prepared *)source;
    return COL_OK;
}

static col_status prepared_claim(void *lane, bool *claimed, col_error *err) {
    (void)err;
    prepared_lane *own = lane;
    own->next = own->source->next;
    own->end = own->source->next = COL_MIN(own->next + 2, own->source->count);
    *claimed = own->next < own->end;
    return COL_OK;
}

static col_status prepared_next(void *lane, col_batch *out, col_error *err) {
    (void)err;
    prepared_lane *own = lane;
    sched_yield(); /* So that every thread gets some splits. */
    *out = own->next < own->end ? own->source->batches[own->next++] : (col_batch){0};
    return COL_OK;
}

static void prepared_destroy(col_source *source) {
    (void)source;
}

/* ---- Random rows ---- */

typedef struct {
    col_arena arena;
    uint64_t seed;
    col_type types[COLUMNS];
    uint64_t range; /* Of the keys. */
    uint64_t run;   /* How many neighbours are equal, on average. */
    prepared input;
} trial;

static void *allocate(trial *t, size_t count, size_t size) {
    void *memory = arena_zalloc(&t->arena, count, size);
    if (!memory) abort();
    return memory;
}

static col_value random_value(trial *t, col_form form, int64_t drift) {
    static const double odd_doubles[] = {0.0, -0.0, NAN, -NAN, INFINITY};
    static const char letters[COL_SLACK * 2] = "\xff\xff"
                                               "aaaaaaaaaabaaaaaaaaabbbbbbbbbbbbbb";
    int64_t n = (int64_t)random_below(&t->seed, t->range);
    switch (form) {
    case FORM_BOOL: return (col_value){.boolean = n & 1};
    case FORM_I128: return (col_value){.i128 = (col_i128)(n % 3) << 64 | n / 3};
    case FORM_F64: return (col_value){.f64 = n < 5 ? odd_doubles[n] : (double)n / 8};
    case FORM_STR: return (col_value){.str = {letters + n / 19 % 12, (size_t)(n % 19)}};
    default: return (col_value){.i64 = drift + n - 3};
    }
}

static col_vector random_plain(trial *t, const col_type *type, size_t rows) {
    static const int64_t drifts[] = {0, 0, 0, 0, 0, 7, -40, INT64_MIN + 3, INT64_MAX - 500};
    int64_t drift = type == &t->types[KEYS] ? 0 : drifts[random_below(&t->seed, COL_COUNT(drifts))];
    size_t width = form_width(type->form);
    char *values = allocate(t, rows, width);
    for (size_t i = 0; i < rows; i++) {
        col_value value = random_value(t, type->form, drift);
        memcpy(values + i * width, &value, width);
    }
    return (col_vector){type, rows, .values = values};
}

/* Strings are mostly codes, into a dictionary that lasts a few batches and repeats entries. */
static col_vector random_column(trial *t, size_t column, size_t rows, col_vector **dictionary) {
    col_vector vector = random_plain(t, &t->types[column], rows);
    if (vector.type->form == FORM_STR && random_below(&t->seed, 6)) {
        if (!*dictionary || !random_below(&t->seed, 3)) {
            *dictionary = allocate(t, 1, sizeof **dictionary);
            **dictionary = random_plain(t, vector.type, 1 + random_below(&t->seed, DICTIONARY));
            (*dictionary)->dictionary_id = random_below(&t->seed, 8) ? random_next(&t->seed) : 0;
        }
        uint32_t *codes = allocate(t, rows, sizeof *codes);
        for (size_t i = 0; i < rows; i++)
            codes[i] = (uint32_t)random_below(&t->seed, (*dictionary)->length);
        vector.values = codes;
        vector.dictionary = *dictionary;
    }
    size_t width = vector.dictionary ? sizeof(uint32_t) : form_width(vector.type->form);
    char *slots = (char *)vector.values;
    for (size_t i = 1; i < rows; i++)
        if (random_below(&t->seed, t->run))
            memcpy(slots + i * width, slots + (i - 1) * width, width);
    if (!random_below(&t->seed, 4)) {
        uint64_t *validity = allocate(t, bitmap_words(rows), sizeof *validity), valid = 0;
        for (size_t i = 0; i < rows; i++) {
            if (!random_below(&t->seed, t->run)) valid = random_below(&t->seed, 2);
            if (valid) bitmap_set(validity, i);
        }
        vector.validity = validity;
    }
    return vector;
}

static void make_input(trial *t) {
    static const col_kind kinds[] = {KIND_BIGINT,  KIND_BIGINT, KIND_STRING,   KIND_STRING,
                                     KIND_BOOLEAN, KIND_DOUBLE, KIND_TIMESTAMP};
    for (size_t c = 0; c < KEYS; c++)
        t->types[c] = type_make(kinds[random_below(&t->seed, COL_COUNT(kinds))]);
    t->types[KEYS] = type_make(KIND_BIGINT);
    t->range = (uint64_t)3 << random_below(&t->seed, 4);
    t->run = random_below(&t->seed, 3) ? 1 : 10;
    col_vector *dictionaries[COLUMNS] = {0};
    t->input.count = random_below(&t->seed, MOST_BATCHES);
    for (size_t b = 0; b < t->input.count; b++) {
        size_t rows = 1 + random_below(&t->seed, 200);
        col_vector *columns = allocate(t, COLUMNS, sizeof *columns);
        for (size_t c = 0; c < COLUMNS; c++)
            columns[c] = random_column(t, c, rows, &dictionaries[c]);
        t->input.batches[b] = (col_batch){rows, COLUMNS, columns};
    }
    t->input.source = (col_source){NULL,          SIZE_MAX, prepared_open,   prepared_claim,
                                   prepared_next, free,     prepared_destroy};
}

/* ---- The model ---- */

typedef struct {
    col_datum keys[KEYS];
    int64_t rows, count, sum;
    uint64_t seen;      /* A bit for each value of the last column. */
    col_datum min, max; /* Of the second column. */
} model_group;

static bool same(const col_type *type, col_datum a, col_datum b) {
    if (a.is_null || b.is_null) return a.is_null == b.is_null;
    return value_compare(type->form, &a.value, &b.value) == 0;
}

static void model_add(const trial *t, size_t key_count, const col_batch *batch, size_t row,
                      col_buf *groups) {
    model_group fresh = {.min.is_null = true, .max.is_null = true}, *g = NULL;
    for (size_t k = 0; k < key_count; k++) fresh.keys[k] = vector_get(&batch->columns[k], row);
    for (size_t i = 0; !g; i++) {
        if (i == BUF_COUNT(groups, model_group)) buf_append(groups, &fresh, sizeof fresh);
        g = &BUF_ITEMS(groups, model_group)[i];
        for (size_t k = 0; g && k < key_count; k++)
            if (!same(&t->types[k], g->keys[k], fresh.keys[k])) g = NULL;
    }
    g->rows++;
    col_datum number = vector_get(&batch->columns[KEYS], row);
    if (!number.is_null) {
        g->count++;
        g->sum += number.value.i64;
        g->seen |= (uint64_t)1 << (number.value.i64 + 3);
    }
    col_datum any = vector_get(&batch->columns[1], row);
    if (any.is_null) return;
    col_form form = t->types[1].form;
    if (g->min.is_null || value_compare(form, &any.value, &g->min.value) < 0) g->min = any;
    if (g->max.is_null || value_compare(form, &any.value, &g->max.value) > 0) g->max = any;
}

static void check_row(const col_batch *batch, size_t row, size_t key_count, const model_group *g) {
    const col_datum results[AGGREGATES] = {{.value.i64 = g->rows},
                                           {.value.i64 = g->count},
                                           {{.i64 = g->sum}, !g->count},
                                           g->min,
                                           g->max,
                                           {.value.i64 = __builtin_popcountll(g->seen)}};
    for (size_t c = 0; c < batch->column_count; c++)
        assert_true(same(batch->columns[c].type, vector_get(&batch->columns[c], row),
                         c < key_count ? g->keys[c] : results[c - key_count]));
}

static void check_result(col_source *result, size_t key_count, const col_buf *groups) {
    void *lane;
    size_t seen = 0;
    assert_ok(result->open(result, &lane, &err));
    for (bool claimed;;) {
        assert_ok(result->claim(lane, &claimed, &err));
        if (!claimed) break;
        for (col_batch batch = {.rows = 1}; batch.rows;) {
            assert_ok(result->next(lane, &batch, &err));
            assert_true(seen + batch.rows <= BUF_COUNT(groups, model_group));
            for (size_t row = 0; row < batch.rows; row++)
                check_row(&batch, row, key_count, &BUF_ITEMS(groups, model_group)[seen++]);
        }
    }
    assert_int_equal(seen, BUF_COUNT(groups, model_group));
    result->close(lane);
}

static void run_trial(uint64_t seed) {
    trial t = {.seed = seed};
    make_input(&t);
    size_t key_count = random_below(&t.seed, KEYS + 1);
    col_aggregate aggregates[AGGREGATES] = {{.function = AGGREGATE_COUNT},
                                            {AGGREGATE_COUNT, false, &t.types[KEYS], .input = KEYS},
                                            {AGGREGATE_SUM, false, &t.types[KEYS], .input = KEYS},
                                            {AGGREGATE_MIN, false, &t.types[1], .input = 1},
                                            {AGGREGATE_MAX, false, &t.types[1], .input = 1},
                                            {AGGREGATE_COUNT, true, &t.types[KEYS], .input = KEYS}};
    col_type fields[KEYS + AGGREGATES], schema = type_make(KIND_STRUCT);
    memcpy(fields, t.types, sizeof t.types);
    for (size_t i = 0; i < AGGREGATES; i++) {
        assert_ok(aggregate_resolve(&aggregates[i], "f", &err));
        fields[key_count + i] = aggregates[i].type;
    }
    schema.children = fields;
    schema.child_count = (uint32_t)key_count + AGGREGATES;

    col_buf groups = {0};
    if (!key_count)
        buf_append(&groups, &(model_group){.min.is_null = true, .max.is_null = true},
                   sizeof(model_group));
    for (size_t b = 0; b < t.input.count; b++)
        for (size_t row = 0; row < t.input.batches[b].rows; row++)
            model_add(&t, key_count, &t.input.batches[b], row, &groups);
    for (unsigned threads = 1; threads <= 4; threads += 3) {
        col_aggregation request = {key_count, aggregates, AGGREGATES,
                                   &schema,   UINT64_MAX, .threads = threads};
        col_source *result;
        t.input.next = 0;
        assert_ok(aggregate_source(&t.input.source, &request, &result, &err));
        check_result(result, key_count, &groups);
        source_destroy(result);
    }
    buf_free(&groups);
    arena_free(&t.arena);
}

static void groups_come_in_the_order_of_their_first_rows(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 200; seed++) run_trial(seed);
}

/* ---- Sums of doubles. The totals are those of Python's math.fsum. ---- */

static const struct sum_case {
    const char *name;
    double terms[10], total;
} sum_cases[] = {
    {"ten tenths", {.1, .1, .1, .1, .1, .1, .1, .1, .1, .1}, 1.0},
    {"cancellation", {1e16, 1, -1e16, 0.5}, 1.5},
    {"a tie that a small term breaks", {0x1p53, 1, 0x1p-10}, 0x1p53 + 2},
    {"a negative tie that a small term breaks", {-0x1p53, -1, -0x1p-10}, -0x1p53 - 2},
    {"a tie to even", {0x1p53, 1}, 0x1p53},
    {"subnormals", {0x1p-1074, 0x1p-1074, DBL_MIN}, DBL_MIN + 0x1p-1073},
    {"no overflow on the way", {DBL_MAX, DBL_MAX, -DBL_MAX}, DBL_MAX},
    {"overflow", {DBL_MAX, DBL_MAX}, INFINITY},
    {"an infinity", {1, -INFINITY}, -INFINITY},
    {"both infinities", {INFINITY, -INFINITY}, NAN},
    {"a small negative rest", {1, -1, -0x1p-40}, -0x1p-40},
};

static double sum_in_two_parts(const double *terms, size_t count, size_t start, size_t cut) {
    col_float_sum parts[2] = {0};
    for (size_t i = 0; i < count; i++) float_sum_add(&parts[i < cut], terms[(start + i) % count]);
    float_sum_merge(&parts[0], &parts[1]);
    return float_sum_total(&parts[0]);
}

static void check_sum(void **state) {
    const struct sum_case *c = *state;
    for (size_t start = 0; start < COL_COUNT(c->terms); start++) {
        double total = sum_in_two_parts(c->terms, COL_COUNT(c->terms), start, start / 2);
        if (double_compare(total, c->total)) fail_msg("%a, not %a", total, c->total);
    }
}

static void sums_of_any_magnitudes_ignore_order(void **state) {
    (void)state;
    for (uint64_t trial_seed = 0; trial_seed < 2000; trial_seed++) {
        uint64_t seed = trial_seed;
        double terms[16];
        for (size_t i = 0; i < 16; i++)
            terms[i] = i % 4 == 3 ? -terms[i - 3]
                                  : ldexp((double)(int64_t)random_next(&seed),
                                          (int)random_below(&seed, 300) - 150);
        double first = sum_in_two_parts(terms, 16, 0, 0);
        for (size_t start = 1; start < 16; start++)
            assert_true(first == sum_in_two_parts(terms, 16, start, random_below(&seed, 16)));
    }
}

int main(void) {
    struct CMUnitTest tests[2 + COL_COUNT(sum_cases)] = {
        cmocka_unit_test(groups_come_in_the_order_of_their_first_rows),
        cmocka_unit_test(sums_of_any_magnitudes_ignore_order)};
    size_t count = 2;
    ADD_CASES(tests, &count, sum_cases, check_sum);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
