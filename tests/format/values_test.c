/* Values in the forms that other writers give them. Each case is assembled into an uncompressed
 * file whose root is its one column, with run-length encoding version 1. */
#include "format/internal.h"
#include "scan/scan.h"
#include "support/test.h"
#include "text/export.h"

#define TIME(unix_seconds) ((unix_seconds)-INT64_C(1420070400))
enum { MOST_VALUES = 3 };

static const struct value_case {
    const char *name;
    col_kind kind;
    size_t count;
    int64_t data[MOST_VALUES], secondary[MOST_VALUES];
    const char *text; /* The rows, or part of the error. */
    const char *zone;
    uint32_t writer, precision, scale;
    col_status status;
} cases[] = {
    {"dropped zeros",
     KIND_TIMESTAMP,
     3,
     {0, 0, 0},
     {0x0a, 0x0c, 1 << 3},
     "2015-01-01 00:00:00.000001\n2015-01-01 00:00:00.0001\n2015-01-01 00:00:00.000000001\n"},
    {"Java before 1970",
     KIND_TIMESTAMP,
     2,
     {TIME(-1), TIME(-2)},
     {5 << 3 | 7, 999999 << 3},
     "1969-12-31 23:59:58.5\n1969-12-31 23:59:58.000999999\n"},
    {"pyarrow's negative nanoseconds",
     KIND_TIMESTAMP,
     2,
     {TIME(-1), TIME(0)},
     {-5 * 8 + 7, -5 * 8 + 7},
     "1969-12-31 23:59:58.5\n1969-12-31 23:59:59.5\n",
     .writer = WRITER_CPP},
    {"daylight saving",
     KIND_TIMESTAMP,
     2,
     {0, INT64_C(181) * 86400},
     {0},
     "2015-01-01 00:00:00\n2015-07-01 01:00:00\n",
     "America/Los_Angeles"},
    {"a Java short id",
     KIND_TIMESTAMP,
     1,
     {INT64_C(181) * 86400},
     {0},
     "2015-07-01 01:00:00\n",
     "PST"},
    {"Java before 1900",
     KIND_TIMESTAMP,
     1,
     {TIME(INT64_C(-3786825600))},
     {0},
     "1850-01-01 00:00:00\n",
     "Asia/Shanghai"},
    {"C++ before 1900",
     KIND_TIMESTAMP,
     1,
     {TIME(INT64_C(-3786825600))},
     {0},
     "1850-01-01 00:05:43\n",
     "Asia/Shanghai",
     WRITER_CPP},
    {"an unknown zone",
     KIND_TIMESTAMP,
     1,
     {0},
     {0},
     "Mars/Olympus",
     "Mars/Olympus",
     .status = COL_EUNSUPPORTED},
    {"too many nanoseconds",
     KIND_TIMESTAMP,
     1,
     {0},
     {10 << 3 | 7},
     "nanoseconds",
     .status = COL_ECORRUPT},
    {"Java's default calendar", KIND_DATE, 2, {-354280, 0}, {0}, "1000-01-01\n1970-01-01\n"},
    {"C++'s only calendar", KIND_DATE, 1, {-354285}, {0}, "1000-01-01\n", .writer = WRITER_CPP},
    {"a hybrid timestamp",
     KIND_TIMESTAMP,
     1,
     {TIME(INT64_C(-354280) * 86400 + 60)},
     {0},
     "1000-01-01 00:01:00\n"},
    {"a scale for each value",
     KIND_DECIMAL,
     3,
     {125, -7, 12349},
     {1, -2, 4},
     "12.50\n-700.00\n1.23\n",
     .precision = 9,
     .scale = 2},
    {"Hive 0.11 decimals", KIND_DECIMAL, 1, {125}, {1}, "12.5000000000\n"},
    {"a decimal past its precision",
     KIND_DECIMAL,
     1,
     {1000},
     {0},
     "more digits",
     .precision = 3,
     .status = COL_ECORRUPT},
    {"cuDF's unsigned smallint", KIND_SMALLINT, 2, {62463, 5}, {0}, "-3073\n5\n"},
    {"a smallint past its range",
     KIND_SMALLINT,
     1,
     {65536},
     {0},
     "outside the range",
     .status = COL_ECORRUPT},
};

static void put_values(const int64_t *values, size_t count, bool as_run, bool is_signed,
                       Pb__Stream *stream, col_buf *out) {
    size_t start = out->size;
    if (as_run) buf_push(out, (uint8_t)-count);
    for (size_t i = 0; i < count; i++) {
        uint8_t bytes[10];
        uint8_t *end = put_varint(bytes, is_signed ? zigzag(values[i]) : (uint64_t)values[i]);
        buf_append(out, bytes, (size_t)(end - bytes));
    }
    PROTO_SET(*stream, length, out->size - start);
}

static size_t put_message(const void *message, col_buf *out) {
    size_t start = out->size;
    assert_ok(proto_append(message, out, &err));
    return out->size - start;
}

static void assemble(const struct value_case *t, col_buf *out) {
    Pb__Stream data = PB__STREAM__INIT, secondary = PB__STREAM__INIT;
    Pb__Encoding encoding = PB__ENCODING__INIT;
    Pb__StripeFooter stripe_footer = PB__STRIPE_FOOTER__INIT;
    Pb__Stripe stripe = PB__STRIPE__INIT;
    Pb__Type type = PB__TYPE__INIT;
    Pb__Footer footer = PB__FOOTER__INIT;
    Pb__Postscript postscript = PB__POSTSCRIPT__INIT; /* As Hive 0.11's, with no magic. */

    buf_puts(out, "ORC");
    PROTO_SET(data, kind, STREAM_DATA);
    PROTO_SET(secondary, kind, STREAM_SECONDARY);
    put_values(t->data, t->count, t->kind != KIND_DECIMAL, true, &data, out);
    put_values(t->secondary, t->count, true, t->kind == KIND_DECIMAL, &secondary, out);
    stripe_footer.n_streams = 2;
    stripe_footer.streams = (Pb__Stream *[]){&data, &secondary};
    stripe_footer.n_columns = 1;
    stripe_footer.columns = (Pb__Encoding *[]){&encoding};
    if (t->zone) PROTO_SET(stripe_footer, writer_zone, str_to_proto(str_from(t->zone)));
    PROTO_SET(stripe, offset, MAGIC_SIZE);
    PROTO_SET(stripe, rows, t->count);
    PROTO_SET(stripe, data_length, out->size - MAGIC_SIZE);
    PROTO_SET(stripe, footer_length, put_message(&stripe_footer, out));

    PROTO_SET(type, kind, t->kind);
    PROTO_SET(type, precision, t->precision);
    PROTO_SET(type, scale, t->scale);
    footer.n_stripes = footer.n_types = 1;
    footer.stripes = (Pb__Stripe *[]){&stripe};
    footer.types = (Pb__Type *[]){&type};
    PROTO_SET(footer, writer, t->writer);
    PROTO_SET(postscript, footer_length, put_message(&footer, out));
    buf_push(out, (uint8_t)put_message(&postscript, out));
}

static void check_values(void **state) {
    const struct value_case *t = *state;
    const char *path = scratch_path("values.orc");
    col_buf bytes = {0}, text = {0};
    assemble(t, &bytes);
    write_file(path, bytes.data, bytes.size);

    col_reader *reader;
    col_scan *scan;
    col_source *source;
    col_output output = output_to_buffer(&text);
    col_export_options options = {COL_FORMAT_TSV, 0, UINT64_MAX, 1, NULL};
    assert_ok(col_reader_open(path, NULL, &reader, &err));
    assert_ok(col_scan_open(reader, NULL, &scan, &err));
    assert_ok(scan_source(scan, 0, 1, &source, &err));
    if (t->status == COL_OK) {
        assert_ok(export_text(source, &options, &output, &err));
        assert_memory_equal(buf_cstr(&text), "_col0\n", 6);
        assert_string_equal(buf_cstr(&text) + 6, t->text);
    } else {
        assert_fails(export_text(source, &options, &output, &err), t->status, t->text);
    }
    source_destroy(source);
    col_scan_close(scan);
    col_reader_close(reader);
    buf_free(&bytes);
    buf_free(&text);
}

/* testdata/odd/README.md says how each came about. */
static const struct odd_case {
    const char *name, *sql, *answer;
    uint64_t memory_limit;
} odd_files[] = {
    {"null rows", "SELECT * FROM 'testdata/odd/null_root.orc'", "x\n\\N\ntrue\ntrue\ntrue\n"},
    {"unrounded float bounds", "SELECT count(*) AS n FROM 'testdata/odd/floats.orc' WHERE x < 0.7",
     "n\n1\n"},
    {"long lists in little memory",
     "SELECT count(l) AS n FROM 'testdata/odd/long_lists.orc' WHERE l IS NOT NULL", "n\n2000\n",
     16 << 20},
    {"repeated field names", "SELECT * FROM 'testdata/odd/repeated_names'"},
};

static void check_odd_file(void **state) {
    const struct odd_case *t = *state;
    col_buf text = {0};
    col_output output = output_to_buffer(&text);
    col_query_options options = {sizeof options, 1, t->memory_limit,
                                 .no_pushdown = t->memory_limit > 0};
    if (t->answer) {
        assert_ok(col_query_print(t->sql, &options, &output, &err));
        assert_string_equal(buf_cstr(&text), t->answer);
    } else {
        col_error err;
        assert_int_not_equal(col_query_print(t->sql, &options, &output, &err), COL_OK);
        assert_non_null(strstr(err.message, "conflict"));
    }
    buf_free(&text);
}

int main(void) {
    struct CMUnitTest tests[COL_COUNT(cases) + COL_COUNT(odd_files)];
    size_t count = 0;
    ADD_CASES(tests, &count, odd_files, check_odd_file);
    ADD_CASES(tests, &count, cases, check_values);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
