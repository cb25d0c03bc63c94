/* Several inputs, compressed ones, limits, and guesses that only a large input overturns. */
#include <stdio.h>

#include "loaded.h"
#include "text/block.h"

static const load_settings defaults = {.threads = 2};

static const struct several_case {
    const char *name, *texts[3];
    const char *schema, *rows; /* With no schema, `rows` is part of the error. */
    const char *notice;
} several[] = {
    {"by name, each in its dialect",
     {"a,b\n1,x\n", "B\tA\r\n\"y\t2.5", "a;b\n"},
     "a:double,b:string",
     "1.0|x\n2.5|\"y\n",
     ""},
    {"a column that one lacks",
     {"a,b\n1,2\n", "c,a\nx,3\n"},
     "a:bigint,b:bigint,c:string",
     "1|2|~\n3|~|x\n",
     "1: has no column \"b\""},
    {"a later part with no header",
     {"a,b\n1,2\n", "3,4\n"},
     "a:bigint,b:bigint",
     "1|2\n3|4\n",
     "by position"},
    {"no headers", {"1,x\n", "2,y\n"}, "_col0:bigint,_col1:string", "1|x\n2|y\n", "_col0"},
    {"no name in common", {"a,b\n1,2\n", "c,d\n3,4\n"}, NULL, "1: it shares no column name", NULL},
    {"no header and another width", {"1,2\n", "3,4,5\n"}, NULL, "no header and 3 columns", NULL},
    {"an error names its input", {"a,b\n1,2\n", "a,b\n1,2\n3,4\n5\n"}, NULL, "1: line 4:", NULL},
};

static void check_several(void **state) {
    const struct several_case *t = *state;
    const char *paths[3];
    size_t count = 0;
    for (; count < 3 && t->texts[count]; count++) {
        paths[count] = scratch_path((char[]){(char)('0' + count), '\0'});
        write_file(paths[count], t->texts[count], strlen(t->texts[count]));
    }
    for (uint64_t split_bytes = 0; split_bytes <= 1; split_bytes++) {
        loaded l = load_files(paths, count, &(load_settings){.split_bytes = split_bytes});
        if (t->schema) {
            assert_loaded(&l, t->schema, t->rows);
            assert_contains(buf_cstr(&l.notices), t->notice);
            if (!split_bytes) assert_int_equal(BUF_COUNT(&l.split_ends, size_t), 1);
        } else {
            assert_int_equal(l.status, COL_EDATA);
            assert_contains(l.error.message, t->rows);
        }
        loaded_free(&l);
    }
}

static void assert_refused(loaded l, col_status status, const char *part) {
    assert_contains(l.error.message, part);
    assert_int_equal(l.status, status);
    loaded_free(&l);
}

static void joined_and_damaged_archives(void **state) {
    (void)state;
    for (int is_gzip = 0; is_gzip <= 1; is_gzip++) {
        col_buf (*pack)(const void *, size_t) = is_gzip ? gzip_bytes : zstd_bytes;
        col_buf both = pack("a,b\n1,", 6), second = pack("2\n3,4\n", 6);
        buf_append(&both, second.data, second.size);
        loaded l = load_bytes(both.data, both.size, &defaults);
        assert_loaded(&l, "a:bigint,b:bigint", "1|2\n3|4\n");
        assert_refused(load_pipe(both.data, both.size - 1, &defaults), COL_ECORRUPT, "cut short");
        buf_puts(&both, "5,6\n7,8\n");
        assert_refused(load_bytes(both.data, both.size, &defaults), COL_ECORRUPT, "data");
        loaded_free(&l);
        buf_free(&both);
        buf_free(&second);
    }
}

static void utf16(void **state) {
    (void)state;
    static const char text[] = "\xff\xfe"
                               "a\0\t\0b\0\n\0"
                               "1\0\t\0\x29\x59\n";
    loaded l = load_bytes(text, sizeof text, &(load_settings){.options.encoding = "UTF-16"});
    assert_loaded(&l, "a:bigint,b:string", "1|天\n");
    loaded_free(&l);
    assert_refused(load_bytes(text, sizeof text, &defaults), COL_EDATA, "--encoding");
    assert_refused(load_bytes(text + 2, sizeof text - 2, &defaults), COL_EDATA, "--encoding");
}

static void files_that_cannot_be_used(void **state) {
    (void)state;
    const char *missing = scratch_path("missing"), *path = scratch_path("both");
    assert_refused(load_files(&missing, 1, &defaults), COL_EIO, "missing: cannot open");
    write_file(path, "a\n1\n", 4);
    assert_refused(load_files(&path, 1, &(load_settings){.options.rejects = path}), COL_EINVAL,
                   "would overwrite an input");
}

static void repeat(col_buf *buf, const char *text, size_t count) {
    while (count--) buf_puts(buf, text);
}

static void limits(void **state) {
    (void)state;
    col_buf text = {0};
    repeat(&text, "a,", 100000);
    assert_refused(load_bytes(text.data, text.size, &defaults), COL_ELIMIT, "100001 columns");
    text.size = 0;
    buf_puts(&text, "a,b\n1,2\n3,");
    char *cell = buf_extend(&text, LIMIT_ROW_BYTES);
    assert_non_null(cell);
    memset(cell, 'x', LIMIT_ROW_BYTES);
    assert_refused(load_bytes(text.data, text.size, &defaults), COL_ELIMIT,
                   "line 3: the row is longer than the limit of 64 MiB");
    buf_free(&text);
}

/* The guess is made from 30,000 rows that come before `last`. */
static const struct late_case {
    const char *name, *header, *row, *last;
    const char *schema, *ending; /* With no schema, `ending` is part of the error. */
} late[] = {
    {"a late fraction", "a,b\n", "1,x\n", "2.5,y\n", "a:double,b:string", "1.0|x\n2.5|y\n"},
    {"a late first value", "a,b\n", "1,\n", "2,3\n", "a:bigint,b:bigint", "1|~\n2|3\n"},
    {"a late unnamed cell", "a,\n", "1,\n", "2,NA\n", "a:bigint,_col1:string", "1|\n2|NA\n"},
    {"a late doubled quote", "a\tb\n", "1\t\"7\"\n", "2\t\"\"\"\"\n", "a:bigint,b:string",
     "1|7\n2|\"\n"},
    {"a late line break", "a\tb\n", "\"7\"\tx\n", "2\t\"y\nz\"\n", "a:bigint,b:string",
     "7|x\n2|y\nz\n"},
    {"a late broken quote", "a\tb\n", "1\t\"\"\"\"\n", "2\t\"y\n", "a:bigint,b:string",
     "1|\"\"\"\"\n2|\"y\n"},
    {"a late short row", "a\tb\n", "1\t\"x\n", "2\n3\t4\n", NULL, "line 30002: \"2\" has 1 cell"},
    {"a late bad byte", "a,b\n", "1,\"x\ny\"\n", "2,\xff\n", NULL, "line 60002: byte 0xFF"},
    {"a late unclosed quote", "a,b\n", "1,x\n", "2,\"y\n3,z\n", NULL, "line 30002: a quote opens"},
};

static void check_late(void **state) {
    const struct late_case *t = *state;
    col_buf text = {0};
    buf_puts(&text, t->header);
    repeat(&text, t->row, 30000);
    buf_puts(&text, t->last);
    load_settings settings = {.split_bytes = 9000, .threads = 3};
    for (int way = 0; way < 3; way++) {
        settings.settles_first = way == 2;
        loaded l = (way ? load_bytes : load_pipe)(text.data, text.size, &settings);
        if (t->schema) {
            assert_loaded(&l, t->schema, NULL);
            assert_string_equal(buf_cstr(&l.rows) + l.rows.size - strlen(t->ending), t->ending);
            assert_int_equal(l.passes, settings.settles_first ? 1 : 2);
        } else {
            assert_contains(l.error.message, t->ending);
        }
        loaded_free(&l);
    }
    buf_free(&text);
}

/* Lines within this cell read as rows, so a jump into it is fooled. */
static void a_cell_that_holds_a_table(void **state) {
    (void)state;
    col_buf text = {0}, rows = {0};
    buf_puts(&text, "a,b\n");
    repeat(&text, "1,x\n", 300000);
    buf_puts(&text, "2,\"");
    repeat(&text, "y,3\n", 50000);
    buf_puts(&text, "\"\n4,z\n");
    repeat(&rows, "1|x\n", 300000);
    buf_puts(&rows, "2|");
    repeat(&rows, "y,3\n", 50000);
    buf_puts(&rows, "\n4|z\n");
    for (int way = 0; way < 4; way++) {
        load_settings settings = {.split_bytes = 50000, .threads = 3, .settles_first = way & 1};
        if (way & 2) settings.options.schema = "a:bigint,b:string";
        loaded l = load_bytes(text.data, text.size, &settings);
        assert_loaded(&l, "a:bigint,b:string", buf_cstr(&rows));
        assert_null(strstr(buf_cstr(&l.notices), "stays text"));
        loaded_free(&l);
    }
    buf_free(&text);
    buf_free(&rows);
}

/* Beyond the sample, and beyond what a pipe keeps in memory. */
static void a_late_proof_for_a_declared_date(void **state) {
    (void)state;
    col_buf text = {0};
    repeat(&text, "01/02/2024,some text to make the rows longer and so fewer\n", 40000);
    buf_puts(&text, "01/13/2024,x\n");
    loaded l =
        load_pipe(text.data, text.size, &(load_settings){.options.schema = "a:date,b:string"});
    assert_loaded(&l, NULL, NULL);
    assert_memory_equal(l.rows.data, "2024-01-02|", 11);
    loaded_free(&l);
    buf_free(&text);
}

/* Column a has a declared type. More than a sample of `row` lies between `first` and `last`. */
static const struct spelling_case {
    const char *name, *type, *first, *row, *last;
    const char *start; /* Of the rows that load. */
    uint64_t rejected;
} spellings[] = {
    {"a late proof of order", "date", "2024-01-02", "", "31/01/2024", "2024-01-02|", 0},
    {"a late disproof of order", "date", "01/02/2024\t1\n01/31/2024", "2024-03-04", "13/02/2024",
     "2024-03-04|", 3},
    {"an order among dates and times", "timestamp", "01/02/2024 10:00", "2024-03-04", "13/02/2024",
     "2024-02-01 10:00:00|", 0},
    {"a late decimal comma", "double", "1.250", "7", "12,5", "1250.0|", 0},
    {"a late decimal point", "decimal(9,2)", "1,250", "7", "12.50", "1250.00|", 0},
    {"a late conflict of marks", "decimal(9,2)", "12,50", "7", "12.50", "7.00|", 1},
    {"a late point, then a comma", "decimal(9,2)", "1", "7", "3.50\t1\n2,50", "1.00|", 1},
    {"no proof at all", "int", "1,250", "7", "8", "7|", 1},
};

static void check_spelling(void **state) {
    const struct spelling_case *t = *state;
    enum { ROWS = 1500, PADDING = 1000 };
    col_buf text = {0};
    buf_printf(&text, "a\tb\n%s\t1\n", t->first);
    for (int r = 0; r < ROWS; r++) buf_printf(&text, "%s\t%*d\n", t->row, PADDING, 1);
    buf_printf(&text, "%s\t1\n", t->last);
    char type[32], schema[40];
    snprintf(type, sizeof type, "a=%s", t->type);
    snprintf(schema, sizeof schema, "a:%s,b:bigint", t->type);
    const char *types[] = {type};
    for (int way = 0; way < 16; way++) {
        load_settings settings = {.options = {.header = COL_YES, .quote = COL_NO},
                                  .split_bytes = 200000,
                                  .threads = 2,
                                  .settles_first = way & 1};
        settings.options.schema = way & 2 ? schema : NULL;
        settings.options.types = types;
        settings.options.type_count = !settings.options.schema;
        settings.options.rejects = way & 4 ? scratch_path("rejects") : NULL;
        loaded l = (way & 8 ? load_pipe : load_bytes)(text.data, text.size, &settings);
        if (t->rejected && !settings.options.rejects) {
            assert_contains(l.error.message, "does not fit");
        } else {
            assert_loaded(&l, schema, NULL);
            assert_memory_equal(l.rows.data, t->start, strlen(t->start));
            assert_int_equal(l.summary.rows_rejected, t->rejected);
        }
        loaded_free(&l);
    }
    buf_free(&text);
}

static void a_rejected_row_of_several_lines(void **state) {
    (void)state;
    static const char text[] = "a,b\n1,\"x\n2,y\n3,\"z\"\n4,w\n";
    loaded l = load_bytes(text, strlen(text),
                          &(load_settings){.options.rejects = scratch_path("rejects")});
    assert_loaded(&l, NULL, "4|w\n");
    assert_contains(buf_cstr(&l.notices), "holds 3 lines for 1 rejected row,");
    loaded_free(&l);
}

int main(void) {
    struct CMUnitTest tests[7 + COL_COUNT(several) + COL_COUNT(late) + COL_COUNT(spellings)] = {
        cmocka_unit_test(a_rejected_row_of_several_lines),
        cmocka_unit_test(joined_and_damaged_archives),
        cmocka_unit_test(utf16),
        cmocka_unit_test(files_that_cannot_be_used),
        cmocka_unit_test(limits),
        cmocka_unit_test(a_cell_that_holds_a_table),
        cmocka_unit_test(a_late_proof_for_a_declared_date),
    };
    size_t count = 7;
    ADD_CASES(tests, &count, spellings, check_spelling);
    ADD_CASES(tests, &count, several, check_several);
    ADD_CASES(tests, &count, late, check_late);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
