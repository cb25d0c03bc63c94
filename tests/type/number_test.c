/* Expected text is Python's repr; the random cases are checked against the C library. */
#include <float.h>
#include <stdio.h>

#include "base/bytes.h"
#include "support/test.h"
#include "type/number.h"

enum { ROUNDS = 60000 };

static const struct double_case {
    const char *name;
    double value;
} double_cases[] = {
    {"0.0", 0.0},
    {"-0.0", -0.0},
    {"1.0", 1},
    {"0.1", 0.1},
    {"0.30000000000000004", 0.1 + 0.2},
    {"-1200.0", -1200},
    {"0.0001", 1e-4},
    {"2.5e-05", 2.5e-5},
    {"1000000000000000.0", 1e15},
    {"1e+16", 1e16},
    {"1e+23", 1e23},
    {"9007199254740992.0", 0x1p53},
    {"5e-324", 0x1p-1074},
    {"5.684341886080802e-14", 0x1p-44},
    {"7.120236347223045e-307", 0x1p-1017},
    {"1.7976931348623157e+308", DBL_MAX},
    {"2.2250738585072014e-308", DBL_MIN},
    {"Infinity", INFINITY},
    {"-Infinity", -INFINITY},
    {"NaN", NAN},
};

static void check_double(void **state) {
    const struct double_case *t = *state;
    char text[NUMBER_TEXT_MAX];
    *print_double(text, t->value) = '\0';
    assert_string_equal(text, t->name);
    double back;
    assert_true(parse_double(str_from(text), &back));
    assert_memory_equal(&back, &t->value, sizeof back);
}

static double read_with_libc(const char *text, bool single) {
    return single ? strtof(text, NULL) : strtod(text, NULL);
}

static int significant_digits(const char *text) {
    int count = 0, zeros = 0;
    for (; *text && *text != 'e'; text++) {
        if (*text == '0') zeros++;
        if (*text < '1' || *text > '9') continue;
        count += count ? zeros + 1 : 1;
        zeros = 0;
    }
    return count;
}

static void assert_shortest(double value, bool single) {
    if (!isfinite(value) || value == 0) return;
    char ours[NUMBER_TEXT_MAX], theirs[NUMBER_TEXT_MAX];
    *(single ? print_float(ours, (float)value) : print_double(ours, value)) = '\0';
    if (read_with_libc(ours, single) != value) fail_msg("%a printed as %s", value, ours);
    int count = significant_digits(ours);
    (void)snprintf(theirs, sizeof theirs, "%.*e", count - 1, value);
    if (read_with_libc(theirs, single) == value && strtold(theirs, NULL) != strtold(ours, NULL))
        fail_msg("%s is nearer than %s", theirs, ours);
    (void)snprintf(theirs, sizeof theirs, "%.*e", COL_MAX(count - 2, 0), value);
    if (count > 1 && read_with_libc(theirs, single) == value)
        fail_msg("%s is shorter than %s", theirs, ours);
}

static void prints_the_shortest_and_nearest(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int exponent = -1074; exponent < 1024; exponent++) {
        assert_shortest(ldexp(1, exponent), false);
        assert_shortest(ldexpf(1, exponent), true);
    }
    for (int i = 0; i < ROUNDS; i++) {
        int exponent =
            i % 16 ? (int)random_below(&seed, 130) - 125 : (int)random_below(&seed, 2100) - 1130;
        double value = ldexp((double)(random_next(&seed) >> 11), exponent);
        assert_shortest(value, false);
        assert_shortest((float)value, true);
        assert_shortest((double)random_below(&seed, 10000000) / 100, false);
    }
}

static void assert_parses_as_libc(const char *text) {
    double wide, wanted = strtod(text, NULL);
    float single, wanted_single = strtof(text, NULL);
    if (parse_double(str_from(text), &wide) != !isinf(wanted) || wide != wanted)
        fail_msg("double %s gave %a", text, wide);
    if (parse_float(str_from(text), &single) != !isinf(wanted_single) || single != wanted_single)
        fail_msg("float %s gave %a", text, single);
}

static void parses_to_the_nearest(void **state) {
    (void)state;
    uint64_t seed = 2;
    char text[1200];
    for (int i = 0; i < ROUNDS; i++) {
        uint64_t digits = random_next(&seed) >> random_below(&seed, 64);
        int exponent =
            i % 8 ? (int)random_below(&seed, 64) - 32 : (int)random_below(&seed, 700) - 360;
        (void)snprintf(text, sizeof text, "%" PRIu64 "e%d", digits, exponent);
        assert_parses_as_libc(text);
        assert_true(double_from_digits(digits, exponent) == strtod(text, NULL));
        (void)snprintf(text, sizeof text, "-%" PRIu64 ".%03" PRIu64, digits % 100000, digits);
        assert_parses_as_libc(text);
    }
    /* A tie, and a tie broken by the thousandth digit. */
    for (int last = 0; last <= 1; last++) {
        (void)snprintf(text, sizeof text, "9007199254740993.%01000d", last);
        assert_parses_as_libc(text);
    }
    static const char *const odd[] = {"9007199254740993",
                                      "16777217",
                                      "1e-99999999999999999999999",
                                      "1e99999999999999999999999",
                                      "0e999999",
                                      ".5",
                                      "5.",
                                      "+1E+000000000000000000000002"};
    for (size_t i = 0; i < COL_COUNT(odd); i++) assert_parses_as_libc(odd[i]);
}

static void refuses_what_is_no_number(void **state) {
    (void)state;
    static const char *const bad[] = {"",   "-",   ".",    "e5",  "1e",    "1e+",  " 1",
                                      "1 ", "1,5", "0x10", "--1", "1.2.3", "nano", "in"};
    for (size_t i = 0; i < COL_COUNT(bad); i++) {
        col_value value;
        assert_false(parse_double(str_from(bad[i]), &value.f64));
        assert_false(parse_i64(str_from(bad[i]), &value.i64));
        assert_false(parse_decimal(str_from(bad[i]), 38, 2, ROUND_HALF_UP, &value.i128));
    }
}

static void integers_match_printf(void **state) {
    (void)state;
    uint64_t seed = 3;
    for (int i = 0; i < ROUNDS; i++) {
        int64_t value = i ? (int64_t)random_next(&seed) >> random_below(&seed, 64) : INT64_MIN,
                back;
        char ours[NUMBER_TEXT_MAX], theirs[NUMBER_TEXT_MAX];
        *print_i64(ours, value) = '\0';
        (void)snprintf(theirs, sizeof theirs, "%" PRId64, value);
        assert_string_equal(ours, theirs);
        assert_true(parse_i64(str_from(ours), &back));
        assert_int_equal(back, value);
    }
}

static const struct rounding_case {
    const char *name;
    unsigned precision, scale;
    const char *want[5]; /* By col_rounding; NULL where refused. */
} rounding_cases[] = {
    {"12.500", 4, 2, {"12.50", "12.50", "12.50", "12.50", "12.50"}},
    {"1.005", 4, 2, {NULL, "1.01", "1.00", "1.00", "1.01"}},
    {"-1.005", 4, 2, {NULL, "-1.01", "-1.00", "-1.01", "-1.00"}},
    {"-0.0049", 4, 2, {NULL, "0.00", "0.00", "-0.01", "0.00"}},
    {"0.0005", 4, 2, {NULL, "0.00", "0.00", "0.00", "0.01"}},
    {"99.995", 4, 2, {NULL, NULL, "99.99", "99.99", NULL}},
    {"100", 4, 2, {NULL, NULL, NULL, NULL, NULL}},
    {"1.5e1", 2, 0, {"15", "15", "15", "15", "15"}},
    {"0e50", 2, 2, {"0.00", "0.00", "0.00", "0.00", "0.00"}},
    {"0.99999999999999999999999999999999999999", 38, 0, {NULL, "1", "0", "0", "1"}},
};

static void assert_decimal(bool fits, col_i128 unscaled, unsigned scale, const char *want) {
    assert_int_equal(fits, want != NULL);
    if (!want) return;
    char text[NUMBER_TEXT_MAX];
    *print_decimal(text, unscaled, scale) = '\0';
    assert_string_equal(text, want);
    assert_true(decimal_to_double(unscaled, scale) == strtod(want, NULL));
    assert_true(decimal_to_float(unscaled, scale) == strtof(want, NULL));
}

static void check_rounding(void **state) {
    const struct rounding_case *t = *state;
    const char *point = strchr(t->name, '.');
    unsigned written = point ? (unsigned)strlen(point + 1) : 0;
    col_i128 exact, got = 0;
    assert_true(parse_decimal(str_from(t->name), 38, written, ROUND_NEVER, &exact));
    for (col_rounding r = ROUND_NEVER; r <= ROUND_CEILING; r++) {
        bool fits = parse_decimal(str_from(t->name), t->precision, t->scale, r, &got);
        assert_decimal(fits, got, t->scale, t->want[r]);
        fits = decimal_rescale(exact, (int64_t)t->scale - written, t->precision, r, &got);
        assert_decimal(fits, got, t->scale, t->want[r]);
    }
}

static void prints_the_widest_decimals(void **state) {
    (void)state;
    assert_decimal(true, 1 - powers_of_ten[38], 38, "-0.99999999999999999999999999999999999999");
    assert_decimal(true, powers_of_ten[37] + 7, 3, "10000000000000000000000000000000000.007");
    assert_decimal(true, (col_i128)((col_u128)1 << 127), 0,
                   "-170141183460469231731687303715884105728");
}

int main(void) {
    struct CMUnitTest tests[5 + COL_COUNT(double_cases) + COL_COUNT(rounding_cases)] = {
        cmocka_unit_test(prints_the_shortest_and_nearest), cmocka_unit_test(parses_to_the_nearest),
        cmocka_unit_test(refuses_what_is_no_number), cmocka_unit_test(integers_match_printf),
        cmocka_unit_test(prints_the_widest_decimals)};
    size_t count = 5;
    ADD_CASES(tests, &count, double_cases, check_double);
    ADD_CASES(tests, &count, rounding_cases, check_rounding);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
