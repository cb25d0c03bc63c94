#include "index/sketch.h"

#include "index/tally.h"
#include "support/test.h"

static void add_range(col_sketch *sketch, int64_t first, size_t count) {
    int64_t values[500];
    for (size_t n; count; count -= n) {
        n = COL_MIN(count, COL_COUNT(values));
        for (size_t i = 0; i < n; i++) values[i] = first++;
        assert_true(sketch_values(sketch, FORM_I64, values, n));
    }
}

static void small_counts_are_exact(void **state) {
    (void)state;
    col_sketch sketch = {0};
    for (size_t count = 0; count <= 1024; count++) {
        add_range(&sketch, 0, count);
        assert_int_equal(sketch_estimate(&sketch), count);
    }
    sketch_free(&sketch);
}

static void large_counts_are_within_two_percent_19_times_in_20(void **state) {
    (void)state;
    size_t misses = 0, trials = 0;
    col_sketch sketch = {0};
    for (size_t count = 1100; count < 300000; count += count / 30, trials++) {
        sketch_clear(&sketch);
        add_range(&sketch, (int64_t)trials << 32, count);
        double error = fabs((double)sketch_estimate(&sketch) / (double)count - 1);
        assert_true(error < 0.04);
        misses += error > 0.02;
    }
    assert_true(misses * 20 <= trials);
    sketch_free(&sketch);
}

static void merging_gives_the_sketch_of_the_union(void **state) {
    (void)state;
    static const size_t sizes[] = {0, 10, 900, 5000};
    for (size_t i = 0; i < COL_COUNT(sizes) * COL_COUNT(sizes); i++) {
        size_t left = sizes[i / COL_COUNT(sizes)], right = sizes[i % COL_COUNT(sizes)];
        col_sketch whole = {0}, a = {0}, b = {0};
        col_buf want = {0}, got = {0};
        add_range(&a, 0, left);
        add_range(&b, 500, right);
        add_range(&whole, 500, right);
        add_range(&whole, 0, left);
        sketch_encode(&whole, &want);
        sketch_encode(&b, &got);
        assert_ok(sketch_merge_encoded(&a, buf_str(&got), &err));
        assert_true(sketch_merge(&b, &a));
        got.size = 0;
        sketch_encode(&b, &got);
        assert_true(str_equal(buf_str(&got), buf_str(&want)));
        sketch_free(&whole), sketch_free(&a), sketch_free(&b);
        buf_free(&want), buf_free(&got);
    }
}

static void damaged_sketches_are_refused(void **state) {
    (void)state;
    static char registers[1 + (1 << 14)] = {1, 36};
    col_sketch sketch = {0};
    assert_fails(sketch_merge_encoded(&sketch, (col_str){"", 0}, &err), COL_ECORRUPT, "empty");
    assert_fails(sketch_merge_encoded(&sketch, (col_str){"\0abc", 4}, &err), COL_ECORRUPT, "size");
    assert_fails(sketch_merge_encoded(&sketch, (col_str){registers, sizeof registers}, &err),
                 COL_ECORRUPT, "register");
}

/* Files hold these hashes. The first is XXH3's published value for empty input. */
static void equal_values_hash_alike(void **state) {
    (void)state;
    assert_int_equal(value_hash(FORM_STR, &(col_value){.str = {"", 0}}), 0x2d06800538d394c2);
    assert_int_equal(value_hash(FORM_F64, &(col_value){.f64 = -0.0}),
                     value_hash(FORM_STR, &(col_value){.str = {"\0\0\0\0\0\0\0", 8}}));
    assert_int_equal(value_hash(FORM_F64, &(col_value){.i64 = -1}),
                     value_hash(FORM_I64, &(col_value){.i64 = 0x7ff8000000000000}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_counts_are_exact),
        cmocka_unit_test(large_counts_are_within_two_percent_19_times_in_20),
        cmocka_unit_test(merging_gives_the_sketch_of_the_union),
        cmocka_unit_test(damaged_sketches_are_refused),
        cmocka_unit_test(equal_values_hash_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
