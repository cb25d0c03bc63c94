/* The bounds of strings, against the C library's order. */
#include "index/tally.h"
#include "support/test.h"

enum { STRINGS = 40, LONGEST = 24 };

/* The strings are the starts of rows of three kinds of byte, so they share long prefixes, and what
 * follows a string in memory is as likely to mislead as can be. */
static void bounds_are_the_least_and_the_greatest(void **state) {
    (void)state;
    const col_type type = type_make(KIND_STRING);
    static char rows[STRINGS][LONGEST + COL_SLACK];
    for (uint64_t round = 0; round < 3000; round++) {
        uint64_t seed = round;
        size_t shared = random_below(&seed, LONGEST), count = 1 + random_below(&seed, STRINGS);
        col_str strings[STRINGS], min = {0}, max = {0};
        size_t longest = 0;
        for (size_t i = 0; i < count; i++) {
            for (size_t k = 0; k < LONGEST; k++)
                rows[i][k] = "\0a\xff"[k < shared ? round % 3 : random_below(&seed, 3)];
            strings[i] = (col_str){rows[i], random_below(&seed, LONGEST + 1)};
            if (i == 0 || str_compare(strings[i], min) < 0) min = strings[i];
            if (i == 0 || str_compare(strings[i], max) > 0) max = strings[i];
            longest = COL_MAX(longest, strings[i].len);
        }
        col_tally tally;
        tally_init(&tally, &type, cpu_best());
        size_t first = random_below(&seed, count + 1);
        assert_true(tally_values(&tally, strings, first));
        assert_true(tally_values(&tally, strings + first, count - first));
        assert_true(str_equal(tally.stats.min.str, min));
        assert_true(str_equal(tally.stats.max.str, max));
        assert_int_equal(tally.stats.max_length, longest);
        tally_free(&tally);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(bounds_are_the_least_and_the_greatest)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
