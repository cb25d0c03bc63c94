/* Escaping, widths, aligned tables and the JSON writer. */
#include "support/test.h"
#include "text/display.h"
#include "text/grid.h"
#include "text/json.h"

static void assert_text(col_buf *got, const char *want) {
    assert_string_equal(buf_cstr(got), want);
    buf_free(got);
}

static const struct text_case {
    const char *name, *text, *shown, *json;
    size_t width;
} text_cases[] = {
    {"plain", "plain \\ \"words\"", "plain \\ \"words\"", "\"plain \\\\ \\\"words\\\"\"", 15},
    {"CJK and emoji", "北京ｘ😀한", "北京ｘ😀한", "\"北京ｘ😀한\"", 10},
    {"combining mark", "e\xcc\x81", "e\xcc\x81", "\"e\xcc\x81\"", 1},
    {"controls", "\t\n\x1b[2J\x7f", "\\t\\n\\x1b[2J\\x7f", "\"\\t\\n\\u001b[2J\x7f\"", 15},
    {"C1 and line separator", "\xc2\x9b\xe2\x80\xa8", "\\u009b\\u2028", "\"\xc2\x9b\xe2\x80\xa8\"",
     12},
    {"not UTF-8", "12345678\xff\xe5\x8c", "12345678\\xff\\xe5\\x8c",
     "\"12345678\\udcff\\udce5\\udc8c\"", 20},
};

static void check_text(void **state) {
    const struct text_case *t = *state;
    col_buf out = {0};
    display_escape(str_from(t->text), &out);
    assert_int_equal(display_width(buf_str(&out)), t->width);
    assert_text(&out, t->shown);
    json_quote(str_from(t->text), &out);
    assert_text(&out, t->json);
}

static void printable_text_keeps_its_lines(void **state) {
    (void)state;
    col_buf out = {0};
    col_output output = output_to_buffer(&out);
    assert_ok(col_write_printable("a\r\n\nb\a", &output, &err));
    assert_text(&out, "a\\r\n\nb\\x07");
    display_paragraph(str_from("one two three 北京北京北京"), 1, 3, 12, &out);
    assert_text(&out, " one two\n   three 北\n   京北京北\n   京\n");
}

static void figures_are_short(void **state) {
    (void)state;
    assert_string_equal(col_label_count(1724264).text, "1,724,264");
    assert_string_equal(col_label_bytes(999).text, "999 B");
    assert_string_equal(col_label_bytes(999999).text, "1.0 MB");
    assert_string_equal(col_label_bytes(UINT64_MAX).text, "18.4 EB");
    assert_string_equal(display_percent(0.125).text, "12.5%");
    assert_string_equal(display_percent(0.000312).text, "0.031%");
    assert_string_equal(display_percent(1).text, "100%");
}

static const struct grid_case {
    const char *name;
    size_t width;
    const char *want;
} grid_cases[] = {
    {"any width", 0,
     "id  name                             rows\n"
     "--  --------------------------  ---------\n"
     " 1  北京                        1,724,264\n"
     " 2  abcdefghijklmnopqrstuvwxyz          7\n"},
    {"cuts text", 36,
     "id  name                        rows\n"
     "--  ---------------------  ---------\n"
     " 1  北京                   1,724,264\n"
     " 2  abcdefghijklmnopqrst…          7\n"},
    {"panels", 18,
     "id  name\n--  ------\n 1  北京\n 2  abcde…\n\n"
     "id       rows\n--  ---------\n 1  1,724,264\n 2          7\n"},
};

static void check_grid(void **state) {
    const struct grid_case *t = *state;
    static const char *const cells[] = {"1", "北京", "1,724,264", "2", "abcdefghijklmnopqrstuvwxyz",
                                        "7"};
    col_grid grid = {.width = t->width, .key_columns = 1};
    grid_column(&grid, "id", ALIGN_RIGHT);
    grid_column(&grid, "name", ALIGN_LEFT);
    grid_column(&grid, "rows", ALIGN_RIGHT);
    for (size_t i = 0; i < COL_COUNT(cells); i++) grid_cellf(&grid, "%s", cells[i]);
    col_buf out = {0};
    grid_print(&grid, &out);
    assert_text(&out, t->want);
    grid_free(&grid);
}

static void titles_return_when_a_column_grows(void **state) {
    (void)state;
    col_grid grid = {0};
    col_buf out = {0};
    grid_column(&grid, "n", ALIGN_RIGHT);
    for (int n = 8; n <= 11; n++) {
        grid_cellf(&grid, "%d", n);
        grid_print(&grid, &out);
    }
    assert_text(&out, "n\n-\n8\n9\n\n n\n--\n10\n11\n");
    grid_free(&grid);
}

static void json_nests_and_indents(void **state) {
    (void)state;
    col_buf out = {0};
    col_json json = {.out = &out, .indent_depth = 1};
    json_object(&json, NULL);
    json_array(&json, "a");
    json_i64(&json, NULL, -1);
    json_double(&json, NULL, NAN);
    json_bool(&json, NULL, true);
    json_array_end(&json);
    json_text(&json, "b\"", NULL);
    json_object_end(&json);
    assert_text(&out, "{\n  \"a\": [-1,null,true],\n  \"b\\\"\": null\n}");
}

int main(void) {
    struct CMUnitTest tests[4 + COL_COUNT(text_cases) + COL_COUNT(grid_cases)] = {
        cmocka_unit_test(printable_text_keeps_its_lines), cmocka_unit_test(figures_are_short),
        cmocka_unit_test(titles_return_when_a_column_grows),
        cmocka_unit_test(json_nests_and_indents)};
    size_t count = 4;
    ADD_CASES(tests, &count, text_cases, check_text);
    ADD_CASES(tests, &count, grid_cases, check_grid);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
