/* Every file in testdata/text, loaded with no options, against cases.json. */
#include <stdio.h>

#include "loaded.h"

/* Just enough JSON for that file: the next scalar or bracket, with commas and colons
 * passed over. */
typedef struct {
    const char *at;
    col_buf token;
    bool is_string;
} json_reader;

static const char *next_token(json_reader *j) {
    j->at += strspn(j->at, " \n,:");
    j->token.size = 0;
    j->is_string = *j->at == '"';
    if (!j->is_string) {
        size_t length = COL_MAX(strcspn(j->at, " \n,[]{}"), *j->at != '\0');
        buf_append(&j->token, j->at, length);
        j->at += length;
        return buf_cstr(&j->token);
    }
    for (j->at++; *j->at != '"'; j->at++) {
        static const char letters[] = "nrt\"\\", meanings[] = "\n\r\t\"\\";
        const char *escape = *j->at == '\\' ? strchr(letters, *++j->at) : NULL;
        buf_push(&j->token, (uint8_t)(escape ? meanings[escape - letters] : *j->at));
    }
    j->at++;
    return buf_cstr(&j->token);
}

static bool next_is(json_reader *j, const char *bracket) {
    return strcmp(next_token(j), bracket) == 0 && !j->is_string;
}

static void check_type(const col_type *got, const char *wanted_text, col_arena *arena) {
    col_type *wanted;
    assert_ok(type_parse(arena, wanted_text, &wanted, &err));
    assert_int_equal(got->kind, wanted->kind);
    assert_int_equal(got->scale, wanted->scale);
    assert_true(got->precision >= wanted->precision);
}

static void check_rows(json_reader *j, const col_type *schema, loaded *l) {
    col_buf rows = {0};
    while (next_is(j, "[")) {
        for (uint32_t c = 0; !next_is(j, "]"); c++) {
            col_value value;
            if (!j->is_string && strcmp(buf_cstr(&j->token), "null") == 0) {
                buf_push(&rows, '~');
            } else {
                assert_true(value_parse(&schema->children[c], buf_str(&j->token), &value));
                value_print(&schema->children[c], &value, &rows);
            }
            buf_push(&rows, c + 1 < schema->child_count ? '|' : '\n');
        }
    }
    assert_loaded(l, NULL, buf_cstr(&rows));
    buf_free(&rows);
}

static void check_list(json_reader *j, const char *key, loaded *l) {
    if (strcmp(key, "error_mentions") == 0) {
        assert_int_equal(l->status, COL_EDATA);
        while (!next_is(j, "]")) assert_contains(l->error.message, buf_cstr(&j->token));
        return;
    }
    assert_loaded(l, NULL, NULL);
    col_arena arena = {0};
    col_type *schema;
    assert_ok(schema_parse(&arena, buf_cstr(&l->schema), &schema, &err));
    if (strcmp(key, "rows") == 0) {
        check_rows(j, schema, l);
    } else {
        for (uint32_t c = 0; c < schema->child_count; c++) {
            if (strcmp(key, "types") == 0)
                check_type(&schema->children[c], next_token(j), &arena);
            else
                assert_string_equal(schema->children[c].name, next_token(j));
        }
        assert_true(next_is(j, "]"));
    }
    arena_free(&arena);
}

static void check_cases(void **state) {
    col_buf json = read_file("testdata/text/cases.json");
    json_reader j = {.at = buf_cstr(&json)};
    size_t count = 0;
    assert_true(next_is(&j, "["));
    for (; next_is(&j, "{"); count++) {
        assert_string_equal(next_token(&j), "file");
        char path[200], key[20];
        snprintf(path, sizeof path, "testdata/text/%s", next_token(&j));
        loaded l = load_files(&(const char *){path}, 1, *state);
        while (!next_is(&j, "}")) {
            snprintf(key, sizeof key, "%s", buf_cstr(&j.token));
            if (next_is(&j, "[")) check_list(&j, key, &l);
        }
        loaded_free(&l);
    }
    assert_int_equal(count, 31);
    buf_free(&j.token);
    buf_free(&json);
}

int main(void) {
    load_settings whole = {0}, in_pieces = {.split_bytes = 20, .threads = 2};
    const struct CMUnitTest tests[] = {
        {"each file in one split", check_cases, .initial_state = &whole},
        {"each file in tiny splits", check_cases, .initial_state = &in_pieces},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
