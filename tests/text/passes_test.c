/* How many times an input is read when its last row overturns a guess, by the kernel's count. */
#include <stdio.h>

#include "loaded.h"

enum { ROWS = 16000, PADDING = 1000 }; /* So that samples add up to well under one pass. */

static const struct pass_case {
    const char *name, *row, *last, *schema, *type;
    uint64_t passes;
} cases[] = {
    {"nothing overturned", "1", "2", NULL, NULL, 1},
    {"nothing declared overturned", "1.5", "2", "a:double,b:string", NULL, 1},
    {"a guessed type", "1", "2.5", NULL, NULL, 2},
    {"a guessed type beside a declared one", "1", "2.5", NULL, "b=string", 2},
    {"a declared mark", "1.250", "2,5", "a:double,b:string", NULL, 2},
    {"a declared order", "01/02/2024", "13/02/2024", "a:date,b:string", NULL, 2},
    {"a declared order beside a guessed type", "01/02/2024", "13/02/2024", NULL, "a=date", 2},
    {"a declared mark beside a guessed type", "1.250", "2,5", NULL, "a=double", 3},
};

static uint64_t bytes_read(void) {
    FILE *file = fopen("/proc/self/io", "re");
    char line[64] = "";
    bool is_counted = file && fgets(line, sizeof line, file);
    if (file) fclose(file);
    if (!is_counted) skip();
    return strtoull(line + strlen("rchar:"), NULL, 10);
}

static void check_passes(void **state) {
    const struct pass_case *t = *state;
    uint64_t before = bytes_read();
    col_buf text = {0};
    buf_puts(&text, "a\tb\n");
    for (int r = 0; r < ROWS; r++) buf_printf(&text, "%s\t%*s\n", t->row, PADDING, "x");
    buf_printf(&text, "%s\tx\n", t->last);
    load_settings settings = {
        .options = {.schema = t->schema, .types = &t->type, .type_count = t->type != NULL},
        .split_bytes = 1 << 20};
    loaded l = load_bytes(text.data, text.size, &settings);
    assert_loaded(&l, NULL, NULL);
    assert_int_equal((bytes_read() - before) / text.size, t->passes);
    loaded_free(&l);
    buf_free(&text);
}

int main(void) {
    struct CMUnitTest tests[COL_COUNT(cases)];
    size_t count = 0;
    ADD_CASES(tests, &count, cases, check_passes);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
