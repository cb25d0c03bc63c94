/* Jumbles of the bytes that matter to the reader. Whatever it makes of one, it must make the same
 * of it in splits of a row, which take the other paths at every turn. */
#include "loaded.h"

static void jumble(uint64_t *seed, col_buf *out) {
    static const char *const cells[] = {
        "1",    "-20",   "007",        "2.50",       "1.250",      "1,250",     "12,5", "1e5",
        "NA",   "\\N",   "",           " ",          "x",          "é",         "true", "\"q\"",
        "\"\"", "\"7\"", "\"a\"\"b\"", "2024-02-29", "13/01/2024", "01/02/2024"};
    static const char *const noise[] = {"\"", "\n", "\r", "\r\n", ",",
                                        "\t", ";",  " ",  "\xe5", "\n\n"};
    char separator = ",\t;"[random_below(seed, 3)];
    uint64_t width = 1 + random_below(seed, 3), calm = 4 + random_below(seed, 60);
    uint64_t favourite = random_below(seed, COL_COUNT(cells)), variety = 1 + random_below(seed, 8);
    for (uint64_t i = 0, count = width * random_below(seed, 12); i < count; i++) {
        if (random_below(seed, calm) == 0)
            buf_puts(out, noise[random_below(seed, COL_COUNT(noise))]);
        if (i < width && calm % 4)
            buf_push(out, (uint8_t)('a' + i));
        else
            buf_puts(out, cells[(favourite + i % width * 5 + random_below(seed, variety)) %
                                COL_COUNT(cells)]);
        if (i + 1 < count || calm % 3) buf_push(out, (uint8_t)((i + 1) % width ? separator : '\n'));
    }
}

static void check_jumble(uint64_t seed) {
    static const char *const types[] = {"a=int", "a=decimal(5,2)", "b=date", "b=double",
                                        "a=varchar(1)"};
    col_buf text = {0};
    jumble(&seed, &text);
    load_settings settings = {.options = {.types = &types[random_below(&seed, COL_COUNT(types))],
                                          .type_count = random_below(&seed, 4) == 0,
                                          .rejects = random_below(&seed, 3) ? NULL : "/dev/null"}};
    const char *bytes = buf_cstr(&text);
    loaded whole = load_bytes(bytes, text.size, &settings);
    settings.split_bytes = 1 + random_below(&seed, 12);
    settings.settles_first = random_below(&seed, 3) == 0;
    loaded parts = (seed % 2 ? load_bytes : load_pipe)(bytes, text.size, &settings);
    bool same = whole.status == parts.status;
    if (same && whole.status == COL_OK)
        same = str_equal(buf_str(&whole.schema), buf_str(&parts.schema)) &&
               str_equal(buf_str(&whole.rows), buf_str(&parts.rows)) &&
               whole.summary.rows_rejected == parts.summary.rows_rejected &&
               whole.summary.lines_skipped == parts.summary.lines_skipped;
    else if (same)
        same = whole.error.line == parts.error.line;
    if (!same)
        fail_msg("<%s> %s%s\n%s\n%s%s\nagainst\n%s\n%s%s", bytes,
                 settings.options.type_count ? *settings.options.types : "",
                 settings.options.rejects ? " with rejects" : "", buf_cstr(&whole.schema),
                 buf_cstr(&whole.rows), whole.error.message, buf_cstr(&parts.schema),
                 buf_cstr(&parts.rows), parts.error.message);
    loaded_free(&whole);
    loaded_free(&parts);
    buf_free(&text);
}

static void jumbles(void **state) {
    (void)state;
    const char *count = getenv("COL_TEXT_TABLES");
    for (uint64_t seed = 1; seed <= (count ? strtoull(count, NULL, 10) : 1500); seed++)
        check_jumble(seed);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(jumbles)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
