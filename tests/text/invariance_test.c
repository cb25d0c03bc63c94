/* Random tables load to the same rows, notices and errors whatever the split size, the thread
 * count, the CPU target and the way the bytes come; and to the same splits but for the first. */
#include <stdio.h>

#include "loaded.h"

enum { MOST_COLUMNS = 6 };

typedef enum { INTEGERS, DECIMALS, COMMAS, REALS, DATES, SLASHES, TIMES, FLAGS, WORDS, KINDS } kind;

static void write_words(uint64_t *seed, col_buf *out) {
    static const char *const parts[] = {
        "a", "word", " ",  "天气", "😀",  "\"", ",",
        ";", "\t",   "\n", "\r\n", "\\", "1",  "a rather longer run of plain text"};
    buf_push(out, 'w');
    for (uint64_t n = random_below(seed, 6); n--;)
        buf_puts(out, parts[random_below(seed, COL_COUNT(parts))]);
}

static void write_value(kind k, unsigned digits, uint64_t *seed, col_buf *out) {
    uint64_t number = random_below(seed, (uint64_t)powers_of_ten[1 + random_below(seed, digits)]);
    const char *sign = number && random_below(seed, 4) == 0 ? "-" : "";
    unsigned year = 1900 + (unsigned)random_below(seed, 200),
             month = 1 + (unsigned)random_below(seed, 12);
    unsigned day = 1 + (unsigned)random_below(seed, 28), small = (unsigned)random_below(seed, 1000);
    switch (k) {
    case INTEGERS: buf_printf(out, "%s%" PRIu64, sign, number); break;
    case DECIMALS: buf_printf(out, "%s%" PRIu64 ".%03u", sign, number, small); break;
    case COMMAS: buf_printf(out, "%s%" PRIu64 ",%02u", sign, number, small % 100); break;
    case REALS: buf_printf(out, "%.*g", (int)digits, (double)number / (small + 1)); break;
    case DATES: buf_printf(out, "%u-%02u-%02u", year, month, day); break;
    case SLASHES:
        buf_printf(out, digits % 2 ? "%u/%u/%u" : "%02u/%02u/%u", month, small ? day % 12 + 1 : day,
                   year);
        break;
    case TIMES:
        buf_printf(out, "%u-%02u-%02u 01:02:%02u.%u", year, month, day, small % 60, small);
        break;
    case FLAGS: buf_puts(out, small % 2 ? "true" : "FALSE"); break;
    default: write_words(seed, out);
    }
}

static void write_cell(col_str cell, char separator, bool always_quoted, col_buf *out) {
    bool quoted = always_quoted;
    for (size_t i = 0; i < cell.len; i++)
        quoted |= cell.ptr[i] == separator || strchr("\"\r\n", cell.ptr[i]);
    if (quoted) buf_push(out, '"');
    for (size_t i = 0; i < cell.len; i++) {
        if (cell.ptr[i] == '"') buf_push(out, '"');
        buf_push(out, (uint8_t)cell.ptr[i]);
    }
    if (quoted) buf_push(out, '"');
}

typedef struct {
    col_buf text;
    col_buf as_strings; /* The rows, were every column text. */
    char schema[16 * MOST_COLUMNS];
    bool is_ragged;
} table;

static table random_table(uint64_t *seed) {
    static const char *const oddities[] = {"",    "NA", "007", "2.5",   "n/a",
                                           "1e5", "x",  " 4 ", "1,250", "NaN"};
    table t = {0};
    size_t width = 2 + random_below(seed, MOST_COLUMNS - 1);
    size_t rows = random_below(seed, 16) ? 2 + random_below(seed, 400) : 9000;
    char separator = "\t,;|"[random_below(seed, 4)];
    bool always_quoted = random_below(seed, 5) == 0;
    uint64_t crlf_share = random_below(seed, 3), odd_rate = rows * (1 + random_below(seed, 3));
    kind kinds[MOST_COLUMNS];
    unsigned digits[MOST_COLUMNS];
    bool is_sparse[MOST_COLUMNS];
    for (size_t c = 0; c < width; c++) {
        kinds[c] = (kind)COL_MIN(random_below(seed, KINDS + 2), WORDS);
        is_sparse[c] = c && random_below(seed, 4) == 0;
        digits[c] = 1 + (unsigned)random_below(seed, 18);
        buf_printf(&t.text, "c%zu%c", c, c + 1 < width ? separator : '\n');
        sprintf(t.schema + strlen(t.schema), "%sc%zu:string", c ? "," : "", c);
    }
    col_buf cell = {0};
    for (size_t r = 0; r < rows; r++) {
        for (size_t c = 0; c < width; c++) {
            cell.size = 0;
            if (c && random_below(seed, odd_rate) == 0)
                buf_puts(&cell, oddities[random_below(seed, COL_COUNT(oddities))]);
            else if (!is_sparse[c] || random_below(seed, 8) == 0)
                write_value(kinds[c], digits[c], seed, &cell);
            if (c) buf_push(&t.text, (uint8_t)separator);
            write_cell(buf_str(&cell), separator, always_quoted, &t.text);
            buf_append(&t.as_strings, cell.data, cell.size);
            buf_push(&t.as_strings, c + 1 < width ? '|' : '\n');
        }
        if (r > 50 && random_below(seed, 8 * rows) == 0) {
            buf_printf(&t.text, "%cextra", separator);
            t.is_ragged = true;
        }
        buf_puts(&t.text, random_below(seed, 2) < crlf_share ? "\r\n" : "\n");
        if (random_below(seed, odd_rate) == 0) buf_push(&t.text, '\n');
    }
    buf_free(&cell);
    return t;
}

/* Messages differ in the name of the input, which ends before the first ": ". */
static void assert_same_messages(const char *a, const char *b) {
    while (*a && *b) {
        a = strstr(a, ": ");
        b = strstr(b, ": ");
        size_t length = strcspn(a, "\n");
        if (strncmp(a, b, length + 1) != 0) fail_msg("%s\nagainst\n%s", a, b);
        a += length + (a[length] != '\0');
        b += length + (b[length] != '\0');
    }
    assert_string_equal(a, b);
}

static void assert_same(loaded *wanted, loaded *got) {
    if (wanted->status != COL_OK) {
        assert_int_equal(got->status, wanted->status);
        assert_same_messages(got->error.message, wanted->error.message);
        return;
    }
    assert_loaded(got, buf_cstr(&wanted->schema), buf_cstr(&wanted->rows));
    assert_same_messages(buf_cstr(&got->notices), buf_cstr(&wanted->notices));
    assert_int_equal(got->summary.lines_skipped, wanted->summary.lines_skipped);
    assert_int_equal(got->summary.rows_rejected, wanted->summary.rows_rejected);
}

static void check_table(uint64_t seed) {
    table t = random_table(&seed);
    load_settings settings = {.options = {.schema = t.schema, .quote = COL_YES}};
    loaded plain = load_bytes(t.text.data, t.text.size, &settings);
    if (t.is_ragged)
        assert_int_equal(plain.status, COL_EDATA);
    else
        assert_loaded(&plain, t.schema, buf_cstr(&t.as_strings));
    loaded_free(&plain);

    settings = (load_settings){0};
    if (t.is_ragged && seed % 2) settings.options.rejects = scratch_path("rejects");
    loaded wanted = load_bytes(t.text.data, t.text.size, &settings), first = {0};
    settings.split_bytes = 1 + random_below(&seed, t.text.size / 2) / (1 + random_below(&seed, 20));
    col_buf packed = (seed % 2 ? gzip_bytes : zstd_bytes)(t.text.data, t.text.size);
    for (int way = 0; way < 3; way++) {
        settings.threads = 1 + (unsigned)random_below(&seed, 4);
        settings.settles_first = random_below(&seed, 4) == 0;
        setenv("COL_CPU", (const char *[]){"baseline", "avx2", "avx512"}[random_below(&seed, 3)],
               1);
        const col_buf *bytes = way == 2 ? &packed : &t.text;
        loaded got = (way == 1 ? load_pipe : load_bytes)(bytes->data, bytes->size, &settings);
        assert_same(&wanted, &got);
        if (way == 0) first = got;
        if (got.status == COL_OK)
            assert_true(str_equal(buf_str(&got.split_ends), buf_str(&first.split_ends)));
        if (way != 0) loaded_free(&got);
    }
    loaded_free(&first);
    loaded_free(&wanted);
    buf_free(&packed);
    buf_free(&t.text);
    buf_free(&t.as_strings);
}

static void random_tables(void **state) {
    (void)state;
    const char *count = getenv("COL_TEXT_TABLES");
    for (uint64_t seed = 1; seed <= (count ? strtoull(count, NULL, 10) : 150); seed++) {
        if (count) print_message("seed %" PRIu64 "\n", seed);
        check_table(seed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_tables)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
