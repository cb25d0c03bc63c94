/* Calendars and zones, against the C library and known dates. */
#include <time.h>

#include "support/test.h"
#include "type/calendar.h"
#include "type/zone.h"

static void dates_match_gmtime(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 200000; i++) {
        int64_t days = (int64_t)random_next(&seed) >> (26 + random_below(&seed, 30));
        time_t instant = days * SECONDS_PER_DAY;
        struct tm tm;
        assert_non_null(gmtime_r(&instant, &tm));
        col_date date = date_from_days(days);
        assert_int_equal(date.year, tm.tm_year + 1900LL);
        assert_int_equal(date.month, tm.tm_mon + 1);
        assert_int_equal(date.day, tm.tm_mday);
        assert_true(date_is_real(date));
        assert_int_equal(days_from_date(date), days);
    }
}

static void hybrid_days_keep_their_written_date(void **state) {
    (void)state;
    /* Julian 0001-01-01 is Julian day 1721424, and 1970-01-01 is 2440588. */
    assert_int_equal(days_from_hybrid(1721424 - 2440588), days_from_date((col_date){1, 1, 1}));
    assert_int_equal(days_from_hybrid(GREGORIAN_START_DAY - 1),
                     days_from_date((col_date){1582, 10, 4}));
    assert_int_equal(days_from_hybrid(days_from_date((col_date){1000, 1, 1})),
                     days_from_date((col_date){999, 12, 27}));
    for (int64_t days = -900000; days < GREGORIAN_START_DAY + 5; days++) {
        assert_true(days_from_hybrid(days) <= days_from_hybrid(days + 1));
        assert_true(days_to_hybrid(days) <= days_to_hybrid(days + 1));
        bool skipped = days >= GREGORIAN_START_DAY - 10 && days < GREGORIAN_START_DAY;
        assert_int_equal(days_from_hybrid(days_to_hybrid(days)),
                         skipped ? GREGORIAN_START_DAY : days);
    }
    assert_true(days_from_hybrid(INT64_MIN) < 0 && days_to_hybrid(INT64_MIN) < 0);
}

static const struct zone_case {
    const char *name, *tz; /* As a file names it, and as the C library does. */
} zone_cases[] = {
    {"America/Los_Angeles", "America/Los_Angeles"},
    {"Australia/Lord_Howe", "Australia/Lord_Howe"},
    {"Europe/Dublin", "Europe/Dublin"},
    {"America/Nuuk", "America/Nuuk"},
    {"Asia/Jerusalem", "Asia/Jerusalem"},
    {"Africa/Casablanca", "Africa/Casablanca"},
    {"America/Santiago", "America/Santiago"},
    {"CTT", "Asia/Shanghai"},
    {"US/Pacific", "America/Los_Angeles"},
    {"GMT+08:00", "XXX-8"},
    {"GMT-3:30", "XXX3:30"},
    {"Etc/GMT+8", "XXX8"},
    {"EST", "XXX5"},
    {"Etc/UTC", "UTC0"},
};

static long offset_from_libc(int64_t instant) {
    struct tm tm;
    assert_non_null(localtime_r(&(time_t){instant}, &tm));
    return tm.tm_gmtoff;
}

/* Walks every span from 1800 to 2200. */
static void check_zone(void **state) {
    const struct zone_case *t = *state;
    col_arena arena = {0};
    const col_zone *zone;
    assert_ok(zone_load(&arena, str_from(t->name), &zone, &err));
    assert_int_equal(setenv("TZ", t->tz, 1), 0);
    tzset();
    const int64_t first = -5364662400, last = 7258118400;
    for (int64_t at = first; at < last;) {
        col_zone_span span = zone_span(zone, at);
        assert_true(at == first ? span.from <= at : span.from == at);
        int64_t end = COL_MIN(span.last, last);
        assert_int_equal(span.offset, offset_from_libc(at));
        assert_int_equal(span.offset, offset_from_libc(at + (end - at) / 2));
        assert_int_equal(span.offset, offset_from_libc(end));
        at = end + 1;
    }
    assert_true(zone_span(zone, INT64_MIN).from == INT64_MIN);
    assert_true(zone_span(zone, INT64_MAX).last == INT64_MAX);
    arena_free(&arena);
}

static void refuses_names_that_are_no_zone(void **state) {
    (void)state;
    static const char *const names[] = {"Mars/Olympus", "../zoneinfo/UTC", "Etc/../UTC", "/UTC",
                                        "localtime",    "right/UTC",       "GMT+24"};
    col_arena arena = {0};
    const col_zone *zone;
    for (size_t i = 0; i < COL_COUNT(names); i++)
        assert_fails(zone_load(&arena, str_from(names[i]), &zone, &err), COL_EUNSUPPORTED,
                     "unknown time zone");
    arena_free(&arena);
}

static col_buf tzif_with_rule(const char *rule) {
    uint8_t block[44 + 6] = {'T', 'Z', 'i', 'f', '3', [39] = 1};
    col_buf file = {0};
    buf_append(&file, block, sizeof block);
    buf_append(&file, block, sizeof block);
    buf_printf(&file, "\n%s\n", rule);
    return file;
}

static const struct rule_case {
    const char *name;
    col_date noon;
    int32_t offset;
} rule_cases[] = {
    {"AAA0BBB,J60,J300", {2024, 2, 29}, 0},  {"AAA0BBB,J60,J301", {2024, 3, 1}, 3600},
    {"AAA0BBB,59,300", {2024, 2, 29}, 3600}, {"EST5EDT,0/0,J365/25", {2025, 1, 1}, -4 * 3600},
    {"<+0545>-5:45", {1900, 1, 1}, 20700},
};

static void check_rule(void **state) {
    const struct rule_case *t = *state;
    col_arena arena = {0};
    col_buf file = tzif_with_rule(t->name);
    const col_zone *zone;
    assert_ok(zone_parse(&arena, buf_str(&file), &zone, &err));
    assert_int_equal(zone_span(zone, days_from_date(t->noon) * SECONDS_PER_DAY + 43200).offset,
                     t->offset);
    while (file.size--)
        assert_fails(zone_parse(&arena, buf_str(&file), &zone, &err), COL_ECORRUPT, "TZif");
    buf_free(&file);
    arena_free(&arena);
}

int main(void) {
    struct CMUnitTest tests[3 + COL_COUNT(zone_cases) + COL_COUNT(rule_cases)] = {
        cmocka_unit_test(dates_match_gmtime), cmocka_unit_test(hybrid_days_keep_their_written_date),
        cmocka_unit_test(refuses_names_that_are_no_zone)};
    size_t count = 3;
    ADD_CASES(tests, &count, zone_cases, check_zone);
    ADD_CASES(tests, &count, rule_cases, check_rule);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
