/* Taking, slicing and joining vectors of random types, against a row-by-row comparison. */
#include "support/storable.h"

static void rows_keep_their_values(void **state) {
    (void)state;
    for (uint64_t round = 0; round < 300; round++) {
        uint64_t seed = round;
        col_arena arena = {0};
        col_buf text = {0};
        col_type *schema;
        buf_puts(&text, "a:");
        random_type(&seed, 3, &text);
        assert_ok(schema_parse(&arena, buf_cstr(&text), &schema, &err));
        size_t length = 1 + random_below(&seed, 300), cut = random_below(&seed, length + 1);
        col_vector whole = storable_vector(&seed, &arena, schema->children, length, NULL);

        uint32_t rows[100];
        for (size_t i = 0; i < COL_COUNT(rows); i++)
            rows[i] = (uint32_t)random_below(&seed, length);
        col_vector taken, parts[3], joined;
        assert_ok(vector_take(&arena, &whole, rows, COL_COUNT(rows), &taken, &err));
        for (size_t i = 0; i < COL_COUNT(rows); i++)
            assert_true(same_value(&taken, i, &whole, rows[i]));

        assert_ok(vector_slice(&arena, &whole, 0, cut, &parts[0], &err));
        assert_ok(vector_slice(&arena, &whole, cut, length - cut, &parts[1], &err));
        assert_ok(
            vector_constant(&arena, whole.type, &(col_datum){.is_null = true}, 1, &parts[2], &err));
        assert_ok(vector_concat(&arena, parts, COL_COUNT(parts), &joined, &err));
        for (size_t i = 0; i < length; i++) assert_true(same_value(&joined, i, &whole, i));
        assert_false(vector_is_valid(&joined, length));
        assert_int_equal(vector_bytes(&parts[0]) + vector_bytes(&parts[1]), vector_bytes(&whole));
        buf_free(&text);
        arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_keep_their_values)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
