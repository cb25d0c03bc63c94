/* Folder names, against what Hive's and Spark's escaping gives. */
#include "table/partition.h"

#include "support/test.h"

static const struct name_case {
    const char *name, *column, *value, *folder;
} names[] = {
    {"plain", "dt", "2024-01-01", "dt=2024-01-01"},
    {"a slash stays inside", "k", "../../etc", "k=..%2F..%2Fetc"},
    {"all that Hive escapes", "k", "\"#%'*/:=?[\\]^{\x7f\x01\n",
     "k=%22%23%25%27%2A%2F%3A%3D%3F%5B%5C%5D%5E%7B%7F%01%0A"},
    {"what Hive leaves", "k", "a b+c}城市", "k=a b+c}城市"},
    {"an escape as a value", "k", "a%2Fb", "k=a%252Fb"},
    {"empty", "k", "", "k=__HIVE_DEFAULT_PARTITION__"},
    {"the default's own name", "k", "__HIVE_DEFAULT_PARTITION__", "k=%5F_HIVE_DEFAULT_PARTITION__"},
    {"a column that would be hidden", ".a=b", "1", "%2Ea%3Db=1"},
};

static col_partition_value string_value(const char *column, col_str text) {
    col_partition_value value = {.type = type_make(KIND_STRING), .datum.value.str = text};
    value.type.name = column;
    return value;
}

static void check_name(void **state) {
    const struct name_case *t = *state;
    col_partition_value value = string_value(t->column, str_from(t->value));
    col_buf path = {0};
    assert_ok(partition_path(&value, 1, &path, &err));
    assert_string_equal(buf_cstr(&path), t->folder);

    col_arena arena = {0};
    col_partition_key *keys;
    size_t count;
    assert_ok(partition_parse(&arena, str_from(t->folder), &keys, &count, &err));
    assert_int_equal(count, 1);
    assert_string_equal(keys[0].column, t->column);
    assert_string_equal(keys[0].text.ptr, t->value);
    arena_free(&arena);
    buf_free(&path);
}

static void reads_loose_names(void **state) {
    (void)state;
    col_arena arena = {0};
    col_partition_key *keys;
    size_t count;
    assert_ok(
        partition_parse(&arena, str_from("a=100%/plain/=x/b=%2f%zz=%4"), &keys, &count, &err));
    assert_int_equal(count, 2);
    assert_string_equal(keys[0].text.ptr, "100%");
    assert_string_equal(keys[1].text.ptr, "/%zz=%4");
    assert_fails(partition_parse(&arena, str_from("a%00=1"), &keys, &count, &err), COL_EUNSUPPORTED,
                 "NUL");
    arena_free(&arena);
}

static void refuses_long_names(void **state) {
    (void)state;
    char slashes[85];
    memset(slashes, '/', sizeof slashes);
    col_partition_value value = string_value("ab", (col_str){slashes, 84}); /* 3 + 84 * 3 = 255 */
    col_buf path = {0};
    assert_ok(partition_path(&value, 1, &path, &err));
    value.datum.value.str.len++;
    assert_fails(partition_path(&value, 1, &path, &err), COL_ELIMIT, "column ab");
    buf_free(&path);
}

static void any_bytes_come_back(void **state) {
    (void)state;
    uint64_t seed = 5;
    col_arena arena = {0};
    col_buf path = {0};
    for (int round = 0; round < 2000; round++) {
        char bytes[2][16];
        col_partition_value values[2];
        for (size_t k = 0; k < 2; k++) {
            for (size_t i = 0; i < sizeof bytes[k]; i++) bytes[k][i] = (char)random_next(&seed);
            values[k] = string_value("k", (col_str){bytes[k], random_below(&seed, 17)});
        }
        col_partition_key *keys;
        size_t count;
        path.size = 0;
        assert_ok(partition_path(values, 2, &path, &err));
        assert_int_equal(strlen(buf_cstr(&path)), path.size);
        assert_ok(partition_parse(&arena, buf_str(&path), &keys, &count, &err));
        assert_int_equal(count, 2);
        for (size_t k = 0; k < 2; k++)
            assert_true(str_equal(keys[k].text, values[k].datum.value.str));
        arena_reset(&arena);
    }
    arena_free(&arena);
    buf_free(&path);
}

int main(void) {
    struct CMUnitTest tests[COL_COUNT(names) + 3] = {cmocka_unit_test(reads_loose_names),
                                                     cmocka_unit_test(refuses_long_names),
                                                     cmocka_unit_test(any_bytes_come_back)};
    size_t count = 3;
    ADD_CASES(tests, &count, names, check_name);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
