#include "sort/regroup.h"

#include "support/rows.h"
#include "support/test.h"

enum { ROWS = 6000, SPLIT_BYTES = 40000 };

static col_arena arena;
static col_type *schema;
static col_batch batch;

static int make_rows(void **state) {
    (void)state;
    uint64_t seed = 9;
    assert_ok(schema_parse(&arena, "i:bigint,s:string,l:array<int>", &schema, &err));
    batch = (col_batch){ROWS, 3, random_vector(&arena, schema, ROWS, &seed).children};
    return 0;
}

static int free_rows(void **state) {
    (void)state;
    arena_free(&arena);
    return 0;
}

static const struct regroup_case {
    const char *name;
    size_t split_rows, batch_rows;
    size_t fewest,
        most; /* Splits. The rows hold about 420,000 bytes, and small batches add more. */
} cases[] = {
    {"joins small splits", 100, 100, 9, 14},
    {"joins single rows", 1, 1, 70, 100},
    {"cuts a large split", ROWS, 200, 9, 14},
    {"cuts a large batch", ROWS, ROWS, 9, 14},
};

static drained regrouped(const struct regroup_case *t, unsigned threads) {
    col_source *source = source_of_batch(&arena, schema, &batch, t->split_rows, t->batch_rows);
    assert_ok(regroup_source(&source, SPLIT_BYTES, threads, NULL, &err));
    return drain_source(source, threads);
}

static void check_regroup(void **state) {
    const struct regroup_case *t = *state;
    drained wanted = drain_source(source_of_batch(&arena, schema, &batch, ROWS, ROWS), 1);
    drained alone = regrouped(t, 1);
    assert_in_range(BUF_COUNT(&alone.split_ends, size_t), t->fewest, t->most);
    for (unsigned threads = 1; threads <= 6; threads++) {
        drained got = regrouped(t, threads);
        assert_true(str_equal(buf_str(&got.text), buf_str(&wanted.text)));
        assert_true(str_equal(buf_str(&got.split_ends), buf_str(&alone.split_ends)));
        drained_free(&got);
    }
    drained_free(&alone);
    drained_free(&wanted);
}

/* ---- Failures: none may leave a thread waiting for a turn that never comes ---- */

static col_status (*real_next)(void *lane, col_batch *out, col_error *err);

static col_status fail_late_rows(void *lane, col_batch *out, col_error *err) {
    COL_TRY(real_next(lane, out, err));
    ptrdiff_t row =
        (const int64_t *)out->columns[0].values - (const int64_t *)batch.columns[0].values;
    return row < ROWS / 2 ? COL_OK : col_fail(err, COL_EDATA, "bad row %td.", row);
}

static col_status open_nothing(col_sink *sink, void **lane, col_error *err) {
    (void)err;
    *lane = sink;
    return COL_OK;
}

static col_status refuse_split_eight(void *lane, size_t split, const col_batch *rows,
                                     col_error *err) {
    (void)lane, (void)rows;
    return split < 8 ? COL_OK : col_fail(err, COL_EIO, "split %zu.", split);
}

static void the_earliest_failure_is_reported(void **state) {
    (void)state;
    for (unsigned round = 0; round < 60; round++) {
        bool input_fails = round % 2;
        unsigned threads = 1 + round % 5;
        col_source *source = source_of_batch(&arena, schema, &batch, 100, 100);
        real_next = source->next;
        if (input_fails) source->next = fail_late_rows;
        col_sink sink = {.open = open_nothing, .consume = refuse_split_eight};
        assert_ok(regroup_source(&source, SPLIT_BYTES, threads, NULL, &err));
        assert_fails(pipeline_run(source, &sink, threads, NULL, &err),
                     input_fails ? COL_EDATA : COL_EIO, input_fails ? "bad row 3000." : "split 8.");
        source_destroy(source);
    }
}

int main(void) {
    struct CMUnitTest tests[1 + COL_COUNT(cases)] = {
        cmocka_unit_test(the_earliest_failure_is_reported)};
    size_t count = 1;
    ADD_CASES(tests, &count, cases, check_regroup);
    return cmocka_run_group_tests(tests, make_rows, free_rows);
}
