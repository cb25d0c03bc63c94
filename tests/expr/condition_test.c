/* Conditions: their normal form, what binding refuses, and what indexes say about them. */
#include "expr/sql.h"

static const char SCHEMA[] =
    "n:int,t:tinyint,big:bigint,price:decimal(10,2),f:float,x:double,s:string,c:char(5),b:boolean,"
    "d:date,ts:timestamp,st:struct<v:int>,tags:array<string>";

typedef struct {
    col_scope scope;
    const col_condition *conditions;
    size_t count;
} bound;

static col_status try_bind(const char *sql, bound *out, col_error *error) {
    col_filter filter = filter_wrap(parse_sql(sql));
    out->scope = scope_of(SCHEMA);
    return filter_bind(&test_arena, &filter, &out->scope, &out->conditions, &out->count, error);
}

static const char *conditions_text(const bound *filter) {
    col_buf text = {0};
    for (size_t i = 0; i < filter->count; i++)
        buf_printf(&text, "%s%s", i ? "; " : "", expr_text(filter->conditions[i].expr));
    return keep_text(&text);
}

typedef struct {
    const char *name, *want;
} text_case;

static const text_case form_cases[] = {
    {"n >= 1 AND s = 'a' AND 5 >= n", "n BETWEEN 1 AND 5; s = 'a'"},
    {"n = 3 OR n = 1 OR n IN (2, 1)", "n IN (1, 2, 3)"},
    {"NOT (n = 3 OR s LIKE '%a' OR st IS NULL)", "n <> 3; s NOT LIKE '%a'; st IS NOT NULL"},
    {"n < 1 OR n > 5", "n NOT BETWEEN 1 AND 5"},
    {"n < 1 OR n = 5 OR n > 7 AND n < 9", "n < 1 OR n = 5 OR n > 7 AND n < 9"},
    {"n > 5 AND n < 3", "n IN ()"},
    {"n NOT IN (1, NULL)", "n <> 1; NULL"},
    {"n > -0.5 AND n < 15.5", "n > -1 AND n <= 15"},
    {"price = 0.051", "price IN ()"},
    {"price IN (100, '0.5', 1e-1)", "price IN (0.10, 0.50, 100.00)"},
    {"big < 99999999999999999999", "big NOT IN ()"},
    {"big = 9007199254740992e0", "big BETWEEN 9007199254740992 AND 9007199254740993"},
    {"CAST(t AS bigint) = 1 + 2", "t = 3"},
    {"f = 0.5", "f = 0.5e0"},
    {"c = 'ab  '", "c = 'ab'"},
    {"NOT b", "b <> TRUE"},
    {"s LIKE 'a\\_b%%'", "s LIKE 'a\\_b%'"},
    {"s LIKE 'a\\_b'", "s = 'a_b'"},
    {"s >= 12 AND s <= 1400.0", "s BETWEEN 12 AND 1400"},
    {"s IN (-0.05, 0, 1e50)", "s IN (-0.05, 0, 1e50)"},
    {"year(d) = 1994", "d >= DATE '1994-01-01' AND d < DATE '1995-01-01'"},
    {"year(ts) > 1993.5", "ts >= TIMESTAMP '1994-01-01 00:00:00'"},
    {"CAST(ts AS date) <= '1969-12-30'", "ts < TIMESTAMP '1969-12-31 00:00:00'"},
    {"d >= TIMESTAMP '2024-01-01 00:00:01'", "d > DATE '2024-01-01'"},
    {"n / t > 1 AND t <> 0", "t <> 0; CAST(n AS double) / CAST(t AS double) > 1.0e0"},
    {"length(s) > 1 AND length(s) < 4", "length(s) > 1 AND length(s) < 4"},
    {"1 < 2 OR n = 1", ""},
    {"n = 1 AND 1 > 2", "FALSE"},
};

static void has_its_normal_form(void **state) {
    const text_case *c = *state;
    bound filter;
    assert_ok(try_bind(c->name, &filter, &err));
    assert_string_equal(conditions_text(&filter), c->want);
}

static const text_case refused_cases[] = {
    {"prise > 1", "\"price\""},
    {"n + 1", "WHERE needs a condition, not a value of type int"},
    {"b AND s", "needs a condition"},
    {"d = 20240101", "cannot compare date with int"},
    {"tags = 'a'", "cannot compare array with string"},
    {"d = '2024-13-01'", "'2024-13-01' is not a valid date"},
    {"n = 'abc'", "'abc' is not a valid number"},
    {"ts * 2 > 1", "cannot compute timestamp * int"},
    {"CAST(d AS int) = 1", "cannot cast date to int"},
    {"sum(n) > 1", "aggregate sum() is not allowed"},
    {"lenght(s) > 1", "there is no function lenght(); there are abs,"},
    {"substr(s) = ''", "takes 2 or 3 arguments"},
    {"year(n) = 1", "year() needs a date or a timestamp, not int"},
    {"round(x, n) = 1", "constant number of places"},
    {"coalesce(d, n) IS NULL", "cannot yield both date and int"},
    {"s LIKE 'C:\\dir%'", "a backslash must be followed"},
    {"n = 1234567890123456789012345678901234567890", "at most 38"},
};

static void is_refused(void **state) {
    const text_case *c = *state;
    bound filter;
    assert_fails(try_bind(c->name, &filter, &err), COL_EINVAL, c->want);
}

/* ---- Verdicts. Every column of a case has the same statistics. ---- */

enum { NO_NULLS = 1, NO_VALUES = 2, BLOOM_SAYS_NO = 4 };

static const struct verdict_case {
    const char *name, *min, *max;
    unsigned facts;
    col_verdict want;
    const char *asked; /* Of the bloom filter. */
} verdict_cases[] = {
    {"n > 5", "1", "5", 0, MATCH_NONE, ""},
    {"n >= 5", "1", "5", 0, MATCH_SOME, ""},
    {"n <= 5", "1", "5", 0, MATCH_SOME, ""},
    {"n < 6", "1", "5", NO_NULLS, MATCH_ALL, ""},
    {"n < 7", NULL, NULL, NO_NULLS, MATCH_SOME, ""},
    {"n <> 1", NULL, NULL, NO_VALUES, MATCH_NONE, ""},
    {"st IS NULL", NULL, NULL, NO_VALUES, MATCH_ALL, ""},
    {"tags IS NULL", NULL, NULL, NO_NULLS, MATCH_NONE, ""},
    {"n IN (0, 1, 3, 5, 6)", "1", "5", BLOOM_SAYS_NO, MATCH_NONE, "1 3 5 "},
    {"n IN (0, 3, 6)", "1", "5", 0, MATCH_SOME, "3 "},
    {"n IN (0, 6)", "1", "5", 0, MATCH_NONE, ""},
    {"n IN (7, 8)", NULL, NULL, BLOOM_SAYS_NO, MATCH_NONE, "7 8 "},
    {"n <> 3", "1", "5", BLOOM_SAYS_NO, MATCH_SOME, ""},
    {"n < 9 OR n IS NULL", "1", "5", NO_NULLS, MATCH_ALL, ""},
    {"n > 9 OR t > 9", "1", "5", 0, MATCH_NONE, ""},
    {"n IN (9, NULL)", "1", "5", 0, MATCH_NONE, ""},
    {"x > 1e300", "1", "NaN", 0, MATCH_SOME, ""},
    {"x = 0", "-0.0", "-0.0", NO_NULLS, MATCH_ALL, ""},
    {"CAST(x AS string) = '-0.0'", "0.0", "0.0", NO_NULLS, MATCH_SOME, ""},
    {"s LIKE 'ab%'", "ab", "abz", NO_NULLS, MATCH_ALL, ""},
    {"s LIKE 'ab%c'", "ab", "abz", NO_NULLS, MATCH_SOME, ""},
    {"s LIKE 'ab%d'", "ac", "b", 0, MATCH_NONE, ""},
    {"s NOT LIKE 'ab%d'", "ac", "b", NO_NULLS, MATCH_ALL, ""},
    {"s >= 12", "09", "09", 0, MATCH_NONE, ""},
    {"s >= 13", "09", "10", 0, MATCH_SOME, ""},
    {"upper(s) LIKE '%B'", "ab", "ab", NO_NULLS, MATCH_ALL, ""},
    {"coalesce(n, 7) = 7", "1", "1", 0, MATCH_SOME, ""},
    {"coalesce(n, 7) = 8", "1", "1", 0, MATCH_NONE, ""},
    {"n * 100 + t = 202", "2", "2", NO_NULLS, MATCH_ALL, ""},
    {"coalesce(n, 0) < coalesce(t, 0)", "2", "2", 0, MATCH_SOME, ""},
    {"1 / n > 5", "0", "0", NO_NULLS, MATCH_SOME, ""},
    {"year(d) = 1994", "1994-01-01", "1994-12-31", NO_NULLS, MATCH_ALL, ""},
};

typedef struct {
    const col_scope *scope;
    bool answer;
    col_buf asked;
} fake_bloom;

static bool ask_fake(void *context, uint32_t slot, const col_value *values, size_t count) {
    fake_bloom *bloom = context;
    for (size_t i = 0; i < count; i++) {
        value_print(bloom->scope->columns[slot], &values[i], &bloom->asked);
        buf_push(&bloom->asked, ' ');
    }
    return bloom->answer;
}

static col_stats stats_between(const col_type *type, const char *min, const char *max) {
    col_stats stats = {.has_bounds = min != NULL};
    if (min)
        assert_true(value_parse(type, str_from(min), &stats.min) &&
                    value_parse(type, str_from(max), &stats.max));
    return stats;
}

static void gets_its_verdict(void **state) {
    const struct verdict_case *c = *state;
    bound filter;
    assert_ok(try_bind(c->name, &filter, &err));
    assert_int_equal(filter.count, 1);
    col_stats stats[2];
    for (size_t i = 0; i < filter.scope.count; i++) {
        stats[i] = stats_between(filter.scope.columns[i], c->min, c->max);
        stats[i].no_nulls = c->facts & NO_NULLS;
        stats[i].no_values = c->facts & NO_VALUES;
    }
    fake_bloom bloom = {&filter.scope, !(c->facts & BLOOM_SAYS_NO), {0}};
    col_verdict verdict = expr_verdict(filter.conditions[0].expr,
                                       &(col_evidence){stats, ask_fake, &bloom}, &test_arena);
    assert_string_equal(keep_text(&bloom.asked), c->asked);
    assert_int_equal(verdict, c->want);
}

static const struct share_case {
    const char *name, *min, *max;
    uint64_t distinct;
    double want;
} share_cases[] = {
    {"n BETWEEN 11 AND 20", "1", "100", 0, 0.1}, {"n NOT IN (1, 50, 200)", "1", "100", 10, 0.8},
    {"x > 75", "0", "100", 1000000, 0.25},       {"s BETWEEN '12' AND '14'", "00", "23", 24, 0.125},
    {"s = 'q'", "a", "z", 1000, 0.001},          {"n > 100", "1", "100", 0, 0},
};

static void is_estimated(void **state) {
    const struct share_case *c = *state;
    bound filter;
    assert_ok(try_bind(c->name, &filter, &err));
    col_stats stats = stats_between(filter.scope.columns[0], c->min, c->max);
    assert_true(fabs(expr_selectivity(filter.conditions[0].expr, &stats, &c->distinct, 1000) -
                     c->want) <= c->want / 100);
}

static const struct shape_case {
    const char *name;
    col_shape shape;
    const char *reason;
} shape_cases[] = {
    {"s IN ('a', 'b')", SHAPE_POINTS, NULL},
    {"s <> 'a'", SHAPE_RANGES, NULL},
    {"year(d) = 1994", SHAPE_RANGES, NULL},
    {"st.v IS NULL", SHAPE_NULLS, NULL},
    {"s = 4945535469948956", SHAPE_TEXT_AS_NUMBER, "a number is compared with the text column s"},
    {"s LIKE '%a'", SHAPE_PATTERN, "the pattern has no fixed prefix to look for in s"},
    {"lower(s) = 'a'", SHAPE_FUNCTION, "lower() hides the column s"},
    {"1 + st.v > 2", SHAPE_FUNCTION, "arithmetic hides the column st.v"},
    {"n < t", SHAPE_SEVERAL_COLUMNS, "it combines several columns, and an index knows only one"},
};

static void is_diagnosed(void **state) {
    const struct shape_case *c = *state;
    bound filter;
    const col_diagnosis *found;
    size_t count;
    assert_ok(try_bind(c->name, &filter, &err));
    assert_ok(expr_diagnose(&test_arena, filter.conditions[0].expr, &found, &count, &err));
    assert_int_equal(count, 1);
    assert_int_equal(found->shape, c->shape);
    assert_string_equal(found->reason ? found->reason : "", c->reason ? c->reason : "");
}

static void binds_what_it_can(void **state) {
    (void)state;
    col_filter filter = filter_wrap(parse_sql("(s = 'a' OR other = 1) AND n = 1 AND d = 5"));
    bound part = {.scope = scope_of(SCHEMA)};
    bool complete;
    assert_ok(filter_bind_partly(&test_arena, &filter, &part.scope, &part.conditions, &part.count,
                                 &complete, &err));
    assert_false(complete);
    assert_string_equal(conditions_text(&part), "n = 1");
    assert_int_equal(part.scope.count, 1);
}

static void lists_every_slot_of_a_wide_condition(void **state) {
    (void)state;
    bound filter;
    assert_ok(try_bind("n + t + big + price + f + x + n > st.v", &filter, &err));
    assert_int_equal(filter.conditions[0].slot_count, 7);
    for (size_t i = 0; i < 7; i++) assert_int_equal(filter.conditions[0].slots[i], i);
}

int main(void) {
    struct CMUnitTest tests[2 + COL_COUNT(form_cases) + COL_COUNT(refused_cases) +
                            COL_COUNT(verdict_cases) + COL_COUNT(share_cases) +
                            COL_COUNT(shape_cases)] = {
        cmocka_unit_test(binds_what_it_can),
        cmocka_unit_test(lists_every_slot_of_a_wide_condition)};
    size_t count = 2;
    ADD_CASES(tests, &count, form_cases, has_its_normal_form);
    ADD_CASES(tests, &count, refused_cases, is_refused);
    ADD_CASES(tests, &count, verdict_cases, gets_its_verdict);
    ADD_CASES(tests, &count, share_cases, is_estimated);
    ADD_CASES(tests, &count, shape_cases, is_diagnosed);
    return cmocka_run_group_tests(tests, NULL, free_test_arena);
}
