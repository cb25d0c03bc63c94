/* Statistics as other writers leave them, and ours as other readers need them. */
#include "format/encode.h"
#include "format/internal.h"
#include "support/test.h"

#define MESSAGE(Type, name, ...)                                                                   \
    (&(Pb__##Type){PROTOBUF_C_MESSAGE_INIT(&pb__##name##__descriptor), __VA_ARGS__})
#define RANGE(low, high) .has_minimum = 1, .minimum = (low), .has_maximum = 1, .maximum = (high)
#define BYTES(literal)                                                                             \
    { sizeof(literal) - 1, (uint8_t *)(literal) }
#define INTEGERS(low, high) .integers = MESSAGE(IntegerBounds, integer_bounds, RANGE(low, high))
#define DATES(low, high) .dates = MESSAGE(DateBounds, date_bounds, RANGE(low, high))
#define DOUBLES(...) .doubles = MESSAGE(DoubleBounds, double_bounds, __VA_ARGS__)
#define STRINGS(...) .strings = MESSAGE(StringBounds, string_bounds, __VA_ARGS__)
#define TEXTS(low, high)                                                                           \
    .has_minimum = 1, .minimum = BYTES(low), .has_maximum = 1, .maximum = BYTES(high)
#define DECIMALS(low, high) .decimals = MESSAGE(DecimalBounds, decimal_bounds, TEXTS(low, high))
#define MILLIS(low, high)                                                                          \
    .timestamps = MESSAGE(TimestampBounds, timestamp_bounds, .has_minimum_utc = 1,                 \
                          .minimum_utc = (low), .has_maximum_utc = 1, .maximum_utc = (high))
#define COUNTED(count, ...)                                                                        \
    MESSAGE(Statistics, statistics, .has_value_count = 1, .value_count = count, __VA_ARGS__)
#define FULL(...) COUNTED(10, .has_any_null = 1, __VA_ARGS__)

#define JAVA(version)                                                                              \
    { .writer = WRITER_JAVA, .writer_version = (version), .software_version = "" }
#define CPP(software)                                                                              \
    { .writer = WRITER_CPP, .writer_version = 6, .software_version = (software) }
#define HYBRID                                                                                     \
    { .writer_version = 9, .software_version = "", .hybrid_calendar = true }

/* Each is about ten rows of the last node of the schema. */
static const struct reading_case {
    const char *name, *schema;
    col_file file;
    const Pb__Statistics *stored;
    const char *known;
} readings[] = {
    {"integers", "a:int", JAVA(9), FULL(INTEGERS(-1, 5)), "no nulls, exactly -1 to 5"},
    {"no null flag", "a:int", JAVA(9), COUNTED(4, INTEGERS(1, 5)), "exactly 1 to 5"},
    {"no bounds", "a:int", JAVA(9), FULL(.any_null = 0), "no nulls, "},
    {"all null", "a:int", JAVA(9), COUNTED(0, .has_any_null = 1, .any_null = 1), "no values, "},
    {"zeroed by compaction", "a:int", JAVA(9), COUNTED(0, .has_any_null = 1), ""},
    {"more values than rows", "a:int", JAVA(9), COUNTED(11, INTEGERS(1, 5)), ""},
    {"bounds upside down", "a:int", JAVA(9), FULL(INTEGERS(5, 1)), "no nulls, "},
    {"a field under null structs", "a:struct<b:int>", JAVA(9),
     COUNTED(4, .has_any_null = 1, INTEGERS(1, 5)), "exactly 1 to 5"},
    {"the first Hive's maxima", "a:int", JAVA(0), FULL(INTEGERS(1, 5)), "no nulls, "},
    {"old C++ tinyint", "a:tinyint", CPP("1.9.0"), FULL(INTEGERS(1, 5)), "no nulls, "},
    {"new C++ tinyint", "a:tinyint", CPP("2.3.1"), FULL(INTEGERS(1, 5)),
     "no nulls, exactly 1 to 5"},
    {"doubles", "a:double", JAVA(9), FULL(DOUBLES(RANGE(1, 2), .has_sum = 1, .sum = 15)),
     "no nulls, 1.0 to 2.0"},
    {"C++ floats", "a:float", CPP("2.3.1"), FULL(DOUBLES(RANGE(0.5, 1e300), .has_sum = 1)),
     "no nulls, 0.5 to Infinity"},
    {"a hidden NaN", "a:double", JAVA(9), FULL(DOUBLES(RANGE(1, 2), .has_sum = 1, .sum = NAN)),
     "no nulls, "},
    {"doubles with no sum", "a:double", JAVA(9), FULL(DOUBLES(RANGE(1, 2))), "no nulls, "},
    {"decimals as numbers", "a:decimal(9,2)", JAVA(9), FULL(DECIMALS("9", "10.5")),
     "no nulls, exactly 9.00 to 10.50"},
    {"Java 6 short decimals", "a:decimal(9,2)", JAVA(6), FULL(DECIMALS("9", "10.5")), "no nulls, "},
    {"C++ 6 short decimals", "a:decimal(9,0)", CPP(""), FULL(DECIMALS("9", "10")),
     "no nulls, exactly 9 to 10"},
    {"strings", "a:string", JAVA(9), FULL(STRINGS(TEXTS("a", "b"))), "no nulls, a to b"},
    {"cut strings", "a:string", JAVA(9),
     FULL(STRINGS(.has_lower_bound = 1, .lower_bound = BYTES("a"), .has_upper_bound = 1,
                  .upper_bound = BYTES("c"))),
     "no nulls, a to c"},
    {"a NUL in a bound", "a:string", CPP("2.3.1"), FULL(STRINGS(TEXTS("a", "b\0c"))), "no nulls, "},
    {"a replaced byte in a bound", "a:string", JAVA(9), FULL(STRINGS(TEXTS("a", "b\xef\xbf\xbd"))),
     "no nulls, "},
    {"padded char", "a:char(4)", JAVA(9), FULL(STRINGS(TEXTS("a\t  ", "b   "))),
     "no nulls, a to b   "},
    {"binary has no bounds", "a:binary", JAVA(9), FULL(STRINGS(TEXTS("a", "b"))), "no nulls, "},
    {"hybrid dates", "a:date", HYBRID, FULL(DATES(-354280, 0)),
     "no nulls, exactly 1000-01-01 to 1970-01-01"},
    {"milliseconds", "a:timestamp", JAVA(9), FULL(MILLIS(86400500, 86400500)),
     "no nulls, 1970-01-02 00:00:00.5 to 1970-01-02 00:00:00.500999999"},
    {"before 1970", "a:timestamp", JAVA(9), FULL(MILLIS(-1500, -500)),
     "no nulls, 1969-12-31 23:59:57.5 to 1970-01-01 00:00:00.500999999"},
    {"timestamps in an unknown zone", "a:timestamp", JAVA(5), FULL(MILLIS(0, 1)), "no nulls, "},
};

static const col_type *last_node(col_arena *arena, const char *schema_text) {
    col_type *node;
    assert_ok(schema_parse(arena, schema_text, &node, &err));
    while (node->child_count) node = node->children;
    return node;
}

static void assert_known(col_file file, const col_type *column, col_str encoded, const char *want) {
    col_arena arena = {0};
    col_buf text = {0};
    col_stats stats;
    file.memory_limit = 1 << 20;
    assert_ok(stats_decode(&file, column, encoded, LEVEL_STRIPE_OR_FILE, 10, &arena, &stats, &err));
    buf_printf(&text, "%s%s%s", stats.no_nulls ? "no nulls, " : "",
               stats.no_values ? "no values, " : "", stats.exact ? "exactly " : "");
    if (stats.has_bounds) {
        value_print(column, &stats.min, &text);
        buf_puts(&text, " to ");
        value_print(column, &stats.max, &text);
    }
    assert_string_equal(buf_cstr(&text), want);
    buf_free(&text);
    arena_free(&arena);
}

static void check_reading(void **state) {
    const struct reading_case *t = *state;
    col_arena arena = {0};
    col_buf encoded = {0};
    assert_ok(proto_append(t->stored, &encoded, &err));
    assert_known(t->file, last_node(&arena, t->schema), buf_str(&encoded), t->known);
    buf_free(&encoded);
    arena_free(&arena);
}

static const struct writing_case {
    const char *name, *schema, *min, *max;
    const char *written;
} writings[] = {
    {"zeros get both signs", "a:double", "0.0", "-0.0", "-0.0 to 0.0"},
    {"plain strings stay", "a:string", "ab", "天气", "ab to 天气"},
    {"one value, against a literal that Java misplaces", "a:string", "aＡ😀", "aＡ😀", "a to aＢ"},
    {"a minimum that Java sorts late", "a:string", "aＡ", "b", "a to b"},
    {"a maximum that Java sorts early", "a:string", "a", "b😀", "a to c"},
    {"no maximum holds in both orders", "a:string", "a", "😀", ""},
    {"char with and without padding", "a:char(4)", "ab", "c d", "ab to c!"},
    {"whole seconds before 1970", "a:timestamp", "1969-12-31 23:59:50.5", "1969-12-31 23:59:58.5",
     "1969-12-31 23:59:50 to 1969-12-31 23:59:59"},
    {"the first millisecond of 1970", "a:timestamp", "1970-01-01 00:00:00.000001",
     "1970-01-01 00:00:01", "1969-12-31 23:59:59 to 1970-01-01 00:00:01"},
    {"nanoseconds after 1970", "a:timestamp", "2024-01-01 00:00:00.000000001",
     "2024-01-01 00:00:00.001000002",
     "2024-01-01 00:00:00.000000001 to 2024-01-01 00:00:00.001000002"},
};

static void assert_written(const col_type *column, col_stats stats, const char *want) {
    col_arena arena = {0};
    col_str encoded;
    stats.has_bounds = stats.has_sum = true;
    stats.count = 5;
    assert_ok(stats_encode(column, &stats, &arena, &encoded, &err));
    assert_known((col_file){.writer = WRITER_LIBCOL, .has_additions = true}, column, encoded, want);
    arena_free(&arena);
}

static void check_writing(void **state) {
    const struct writing_case *t = *state;
    col_arena arena = {0};
    const col_type *column = last_node(&arena, t->schema);
    col_stats stats = {0};
    assert_true(value_parse(column, str_from(t->min), &stats.min));
    assert_true(value_parse(column, str_from(t->max), &stats.max));
    assert_written(column, stats, t->written);
    arena_free(&arena);
}

static void long_bounds_are_cut_outwards(void **state) {
    (void)state;
    col_arena arena = {0};
    char text[2000];
    memset(text, 'x', sizeof text);
    col_value value = {.str = {text, sizeof text}};
    assert_written(last_node(&arena, "a:string"), (col_stats){.min = value, .max = value},
                   arena_printf(&arena, "%.1024s to %.1023sy", text, text));
    arena_free(&arena);
}

static const struct bloom_case {
    const char *name, *schema;
    col_file file;
    uint32_t encoding;
    col_stream_kind stream;
    bool trusted;
} blooms[] = {
    {"Java's filters", "a:tinyint", JAVA(9), 1, STREAM_BLOOM, true},
    {"old streams", "a:string", JAVA(2), 0, STREAM_OLD_BLOOM, false},
    {"a later encoding", "a:int", JAVA(9), 2, STREAM_BLOOM, false},
    {"local timestamps", "a:timestamp", JAVA(9), 0, STREAM_BLOOM, false},
    {"Java 5 timestamps", "a:timestamp", JAVA(5), 1, STREAM_BLOOM, false},
    {"C++ with no version", "a:int", CPP(""), 1, STREAM_BLOOM, false},
    {"C++ 1.6.11", "a:int", CPP("1.6.11-SNAPSHOT"), 1, STREAM_BLOOM, false},
    {"C++ 1.6.12", "a:int", CPP("1.6.12"), 1, STREAM_BLOOM, true},
    {"C++ 1.6.12 binary", "a:binary", CPP("1.6.12"), 1, STREAM_BLOOM, false},
    {"C++ 1.7.0", "a:int", CPP("1.7.0"), 1, STREAM_BLOOM, false},
    {"C++ 1.7.1", "a:binary", CPP("1.7.1"), 1, STREAM_BLOOM, true},
    {"C++ tinyint", "a:tinyint", CPP("2.3.1"), 1, STREAM_BLOOM, false},
    {"C++ boolean", "a:boolean", CPP("2.3.1"), 1, STREAM_BLOOM, false},
    {"C++ float", "a:float", CPP("2.3.1"), 1, STREAM_BLOOM, false},
    {"C++ 1.6.14 decimal", "a:decimal(9,2)", CPP("1.6.14"), 1, STREAM_BLOOM, false},
    {"C++ char", "a:char(3)", CPP("2.3.1"), 1, STREAM_BLOOM, false},
};

static void check_bloom(void **state) {
    const struct bloom_case *t = *state;
    col_arena arena = {0};
    col_region region = {0};
    col_stripe_column columns[2] = {[1] = {.bloom_encoding = t->encoding}};
    columns[1].streams[t->stream] = &region;
    col_stripe stripe = {.file = &t->file, .columns = columns};
    assert_int_equal(stripe_distrusts_blooms(&stripe, last_node(&arena, t->schema)) == NULL,
                     t->trusted);
    arena_free(&arena);
}

static void an_empty_filter_is_not_asked_what_writers_hash_differently(void **state) {
    (void)state;
    col_bloom empty = {(const uint8_t[8]){0}, 8, 1};
    col_file file = HYBRID;
    col_type real = type_make(KIND_DOUBLE), date = type_make(KIND_DATE),
             time = type_make(KIND_TIMESTAMP);
    assert_false(bloom_may_contain(&file, &real, &empty, &(col_value){.f64 = 1}));
    assert_true(bloom_may_contain(&file, &real, &empty, &(col_value){.f64 = NAN}));
    assert_false(bloom_may_contain(&file, &date, &empty, &(col_value){.i64 = 0}));
    assert_true(bloom_may_contain(&file, &date, &empty, &(col_value){.i64 = -200000}));
    assert_false(
        bloom_may_contain(&file, &time, &empty, &(col_value){.i128 = timestamp_make(1 << 30, 0)}));
    assert_true(
        bloom_may_contain(&file, &time, &empty, &(col_value){.i128 = timestamp_make(-2, 5)}));
}

int main(void) {
    struct CMUnitTest tests[2 + COL_COUNT(readings) + COL_COUNT(writings) + COL_COUNT(blooms)] = {
        cmocka_unit_test(long_bounds_are_cut_outwards),
        cmocka_unit_test(an_empty_filter_is_not_asked_what_writers_hash_differently),
    };
    size_t count = 2;
    ADD_CASES(tests, &count, readings, check_reading);
    ADD_CASES(tests, &count, writings, check_writing);
    ADD_CASES(tests, &count, blooms, check_bloom);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
