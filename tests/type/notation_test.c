/* Types, values and UTF-8 as text. */
#include "support/test.h"
#include "type/utf8.h"
#include "type/value.h"

static const struct schema_case {
    const char *name, *printed, *error;
} schema_cases[] = {
    {"a:string,b:bigint", .printed = "a:string,b:bigint"},
    {" a INTEGER , b Long, c:bool,d:real", .printed = "a:int,b:bigint,c:boolean,d:float"},
    {"a:numeric( 5 , 2 ),b:decimal,c:byte,d:short",
     .printed = "a:decimal(5,2),b:decimal(10,0),c:tinyint,d:smallint"},
    {"t:TIMESTAMP  WITH LOCAL TIME ZONE,u:timestamp",
     .printed = "t:timestamp with local time zone,u:timestamp"},
    {"a:array<struct<x:char(3),`b``, c`:map<varchar(9),uniontype<int,date>>>>",
     .printed = "a:array<struct<x:char(3),`b``, c`:map<varchar(9),uniontype<int,date>>>>"},
    {"struct<a:binary,e:struct<>>", .printed = "a:binary,e:struct<>"},
    {"unit price (eur) :double,名前:varchar,struct:int",
     .printed = "`unit price (eur)`:double,名前:string,struct:int"},
    {"", .error = "expected a name at the end"},
    {"a:int,", .error = "expected a name at the end"},
    {"a", .error = "\"a\": expected a type"},
    {"a:intt", .error = "unknown type \"intt\""},
    {"a:int b:int", .error = "expected \",\" at \"b:int\""},
    {"a:int,a:int", .error = "\"a\" is given twice"},
    {"a:decimal(39,0)", .error = "from 1 to 38, not 39"},
    {"a:decimal(3,4)", .error = "from 0 to 3, not 4"},
    {"a:char", .error = "expected a length"},
    {"a:map<int>", .error = "two types"},
    {"a:array<int", .error = "\">\" at the end"},
    {"`a:int", .error = "ends with"},
};

static void check_schema(void **state) {
    const struct schema_case *t = *state;
    col_arena arena = {0};
    col_buf text = {0};
    col_type *schema, *again;
    if (t->error) {
        assert_fails(schema_parse(&arena, t->name, &schema, &err), COL_EINVAL, t->error);
    } else {
        assert_ok(schema_parse(&arena, t->name, &schema, &err));
        schema_print(schema, &text);
        assert_string_equal(buf_cstr(&text), t->printed);
        assert_ok(schema_parse(&arena, t->printed, &again, &err));
        assert_true(type_equal(schema, again));
    }
    buf_free(&text);
    arena_free(&arena);
}

static void refuses_types_past_the_limits(void **state) {
    (void)state;
    col_arena arena = {0};
    col_buf text = {0};
    for (int i = 0; i < 100000; i++) buf_puts(&text, "array<");
    col_type *type;
    assert_fails(type_parse(&arena, buf_cstr(&text), &type, &err), COL_ELIMIT, "nest");
    for (int types = 128; types <= 129; types++) {
        text.size = 0;
        buf_puts(&text, "uniontype<int");
        for (int i = 1; i < types; i++) buf_puts(&text, ",int");
        buf_push(&text, '>');
        assert_int_equal(type_parse(&arena, buf_cstr(&text), &type, NULL),
                         types == 128 ? COL_OK : COL_ELIMIT);
    }
    buf_free(&text);
    arena_free(&arena);
}

static const struct value_case {
    const char *name, *type, *printed; /* NULL: refused. */
} value_cases[] = {
    {"TRUE", "boolean", "true"},
    {"yes", "boolean", NULL},
    {"-128", "tinyint", "-128"},
    {"128", "tinyint", NULL},
    {"+007", "int", "7"},
    {"9223372036854775808", "bigint", NULL},
    {"-9223372036854775809", "bigint", NULL},
    {"18446744073709551617", "bigint", NULL},
    {"1.0", "int", NULL},
    {"0.1", "float", "0.1"},
    {"3.4028235e38", "float", "3.4028235e+38"},
    {"1e39", "float", NULL},
    {"-inf", "double", "-Infinity"},
    {"-.5", "decimal(4,2)", "-0.50"},
    {"0.125", "decimal(4,2)", NULL},
    {"12345678901234567890.5", "decimal(30,3)", "12345678901234567890.500"},
    {"2024-02-29", "date", "2024-02-29"},
    {"1900-02-29", "date", NULL},
    {"24-02-01", "date", NULL},
    {"-0001-12-31", "date", "-0001-12-31"},
    {"+10000-01-01", "date", "10000-01-01"},
    {"9999999-01-01", "date", NULL},
    {"0001-01-01", "timestamp", "0001-01-01 00:00:00"},
    {"1969-12-31T23:59:58.2500000000Z", "timestamp", "1969-12-31 23:59:58.25"},
    {"2024-01-01 01:30+02:00", "timestamptz", "2023-12-31 23:30:00"},
    {"2024-01-01 01:30:00.000000001 -0130", "timestamp", "2024-01-01 03:00:00.000000001"},
    {"292277026596-12-04 15:30:07", "timestamp", "292277026596-12-04 15:30:07"},
    {"-292277022657-01-27 08:29:52", "timestamp", "-292277022657-01-27 08:29:52"},
    {"292277026596-12-04 15:30:08", "timestamp", NULL},
    {"2024-01-01 00:00:00.0000000001", "timestamp", NULL},
    {"2024-01-01 24:00:00", "timestamp", NULL},
    {"2024-01-01 00:00:00 ", "timestamp", NULL},
    {"né   ", "char(2)", "né"},
    {"née", "varchar(2)", NULL},
    {"a\xff", "binary", "61ff"},
};

static void check_value(void **state) {
    const struct value_case *t = *state;
    col_arena arena = {0};
    col_buf text = {0};
    col_type *type;
    col_value value;
    assert_ok(type_parse(&arena, t->type, &type, &err));
    assert_int_equal(value_parse(type, str_from(t->name), &value), t->printed != NULL);
    if (t->printed) {
        value_print(type, &value, &text);
        assert_string_equal(buf_cstr(&text), t->printed);
    }
    buf_free(&text);
    arena_free(&arena);
}

static void utf8_is_strict(void **state) {
    (void)state;
    for (uint32_t code = 0; code <= 0x110000; code++) {
        char bytes[4];
        uint32_t back;
        size_t length = utf8_encode(code, bytes);
        bool valid = code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
        assert_int_equal(utf8_decode(bytes, length, &back), valid ? length : 0);
        if (valid) assert_int_equal(back, code);
    }
    assert_int_equal(utf8_valid_prefix(str_from("0123456789é\xc0\xaf")), 12);
    assert_int_equal(utf8_valid_prefix(str_from("a\xe2\x82")), 1);
    col_str mixed = str_from("a北京😀é and more");
    assert_int_equal(utf8_count(mixed), 14);
    assert_int_equal(utf8_offset(mixed, 0), 0);
    assert_int_equal(utf8_offset(mixed, 4), 11);
    assert_int_equal(utf8_offset(mixed, 15), mixed.len);
}

int main(void) {
    struct CMUnitTest tests[2 + COL_COUNT(schema_cases) + COL_COUNT(value_cases)] = {
        cmocka_unit_test(refuses_types_past_the_limits), cmocka_unit_test(utf8_is_strict)};
    size_t count = 2;
    ADD_CASES(tests, &count, schema_cases, check_schema);
    ADD_CASES(tests, &count, value_cases, check_value);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
