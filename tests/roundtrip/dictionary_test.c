/* A dictionary that outgrows the cache is indexed and cut into chunks in ways of its own. */
#include <stdio.h>

#include "format/stripe.h"
#include "support/test.h"

enum { ROWS = 90000, STRIDE = 10000, WORDS = 1 << 20, WIDTH = 60 };

static uint32_t words[ROWS];

static col_str spell(uint32_t word, char *out) { /* They sort as their numbers do. */
    return (col_str){out, (size_t)snprintf(out, WIDTH + 1, "%07u%0*u", word, WIDTH - 7, word)};
}

static const char *load_words(void) {
    col_buf text = {0};
    uint64_t seed = 1;
    char spelled[WIDTH + 1];
    for (size_t i = 0; i < ROWS; i++) {
        words[i] = i % 2 ? words[random_below(&seed, i)] : (uint32_t)random_below(&seed, WORDS);
        buf_printf(&text, "%zu\t%s\n", i, spell(words[i], spelled).ptr);
    }
    const char *input = scratch_path("words.tsv"), *output = scratch_path("words.orc");
    write_file(input, text.data, text.size);
    buf_free(&text);
    col_text_options reading = {sizeof reading, .schema = "id:bigint,word:string"};
    col_write_options writing = {sizeof writing, .stripe_size = 1 << 30};
    assert_ok(col_convert(&input, 1, output, &reading, &writing, NULL, &err));
    return output;
}

static void check_group(const col_stats *stats, const uint32_t *group) {
    uint32_t min = WORDS, max = 0;
    char spelled[WIDTH + 1];
    for (size_t i = 0; i < STRIDE; i++) {
        min = COL_MIN(min, group[i]);
        max = COL_MAX(max, group[i]);
    }
    assert_true(str_equal(stats->min.str, spell(min, spelled)));
    assert_true(str_equal(stats->max.str, spell(max, spelled)));
}

static void every_row_group_has_its_own_bounds(void **state) {
    (void)state;
    col_file *file;
    col_file_reader reader = {0};
    col_arena arena = {0};
    col_stripe stripe;
    const col_index_entry *entries;
    assert_ok(file_open(load_words(), 0, false, &file, &err));
    const col_type *column = &file->schema->children[1];
    assert_ok(file_reader_attach(&reader, file, &err));
    assert_ok(stripe_load(&reader, 0, &arena, &stripe, &err));
    assert_ok(row_index_load(&reader, &stripe, column, &arena, &entries, &err));
    const col_region *dictionary = stripe.columns[column->id].streams[STREAM_DICTIONARY_DATA];
    assert_non_null(dictionary);
    assert_int_equal(dictionary->chunks[0].plain_size, 16 << 10); /* As spec/profile.md says. */
    for (size_t group = 0; group < ROWS / STRIDE; group++) {
        col_stats stats;
        assert_ok(row_group_stats(&stripe, column, entries, group, &arena, &stats, &err));
        check_group(&stats, words + group * STRIDE);
    }
    arena_free(&arena);
    file_reader_free(&reader);
    file_close(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_row_group_has_its_own_bounds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
