/* Pushdown on other writers' files: Spark's answers for testdata/pushdown, and random predicates on
 * those files and on any under $COL_CORPUS. */
#include <glob.h>

#include "pushdown/model.h"

enum { MOST_MODEL_ROWS = 60000 };

/* The value of a field in one line of cases.json, whose strings have no escapes. */
static const char *json_field(col_arena *arena, const char *line, const char *name) {
    const char *key = arena_printf(arena, "\"%s\": ", name), *at = strstr(line, key);
    assert_non_null(at);
    at += strlen(key);
    return *at == '"' ? arena_copy(arena, at + 1, strcspn(at + 1, "\"")) : at;
}

typedef struct {
    int64_t count, sum;
} totals;

static totals sum_ids(const char *path, const col_filter *filter, bool pushdown) {
    col_read_options reading = COL_READ_OPTIONS_INIT;
    reading.partition_filter = pushdown ? filter : NULL;
    col_scan_options options = COL_SCAN_OPTIONS_INIT;
    options.columns = (const char *[]){"id"};
    options.column_count = 1;
    options.filter = filter;
    options.no_pushdown = !pushdown;
    col_reader *reader;
    struct ArrowArrayStream stream;
    assert_ok(col_reader_open(path, &reading, &reader, &err));
    assert_ok(col_reader_scan(reader, &options, &stream, &err));
    col_reader_close(reader);

    struct ArrowSchema schema;
    assert_int_equal(stream.get_schema(&stream, &schema), 0);
    bool wide = strcmp(schema.children[0]->format, "l") == 0;
    schema.release(&schema);
    totals found = {0};
    for (struct ArrowArray batch;; batch.release(&batch)) {
        if (stream.get_next(&stream, &batch)) fail_msg("%s", stream.get_last_error(&stream));
        if (!batch.release) break;
        const struct ArrowArray *ids = batch.children[0];
        found.count += ids->length;
        for (int64_t i = ids->offset; i < ids->offset + ids->length; i++)
            found.sum += wide ? ((const int64_t *)ids->buffers[1])[i]
                              : ((const int32_t *)ids->buffers[1])[i];
    }
    stream.release(&stream);
    return found;
}

static void gives_sparks_answers(void **state) {
    (void)state;
    col_arena arena = {0};
    col_buf file = read_file("testdata/pushdown/cases.json");
    size_t cases = 0, wrong = 0;
    for (char *rest = (char *)buf_cstr(&file), *line; (line = strsep(&rest, "\n"));) {
        if (*line != '{') continue;
        const char *path =
            arena_printf(&arena, "testdata/pushdown/%s", json_field(&arena, line, "path"));
        const char *where = json_field(&arena, line, "where");
        totals want = {strtoll(json_field(&arena, line, "count"), NULL, 10),
                       strtoll(json_field(&arena, line, "sum_id"), NULL, 10)};
        col_filter *filter;
        assert_ok(col_filter_parse(where, &filter, &err));
        for (int pushdown = 0; pushdown < 2; pushdown++) {
            totals got = sum_ids(path, filter, pushdown);
            if (got.count == want.count && got.sum == want.sum) continue;
            print_error("%s, pushdown %d: %" PRId64 " rows, not %" PRId64 ", for %.200s\n", path,
                        pushdown, got.count, want.count, where);
            wrong++;
        }
        col_filter_free(filter);
        cases++;
    }
    buf_free(&file);
    arena_free(&arena);
    assert_int_equal(cases, 100);
    assert_int_equal(wrong, 0);
}

/* False if the file cannot be read whole, or is empty or too large for the model. */
static bool check_path(const char *path, size_t predicates, tally *sums) {
    col_reader *reader;
    col_table_stats stats;
    if (col_reader_open(path, NULL, &reader, NULL) != COL_OK) return false;
    assert_ok(col_reader_stats(reader, &stats, &err));
    model rows = {0};
    if (stats.rows > 0 && stats.rows <= MOST_MODEL_ROWS)
        model_start(&rows, reader->schema, (size_t)stats.rows);
    bool loaded = rows.column_count && model_load(&rows, reader, NULL) == COL_OK && rows.rows;
    uint64_t seed = rows.rows;
    if (loaded) check_predicates(&rows, reader, predicates, &seed, sums);
    arena_free(&rows.arena);
    col_reader_close(reader);
    return loaded;
}

static void pushdown_changes_no_row_of_the_fixtures(void **state) {
    (void)state;
    glob_t found;
    tally sums = {0};
    assert_int_equal(glob("testdata/pushdown/{*.orc,partitioned}", GLOB_BRACE, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        assert_true(check_path(found.gl_pathv[i], predicate_count(600) / found.gl_pathc, &sums));
    globfree(&found);
    tally_print(&sums);
    assert_true(sums.by_min_max && sums.by_nulls && sums.by_bloom);
}

static void pushdown_changes_no_row_of_the_corpus(void **state) {
    (void)state;
    const char *corpus = getenv("COL_CORPUS");
    if (!corpus) skip();
    col_buf pattern = {0};
    buf_printf(&pattern, "%s/{*,*/*,*/*/*}.orc", corpus);
    glob_t found;
    tally sums = {0};
    size_t checked = 0;
    assert_int_equal(glob(buf_cstr(&pattern), GLOB_BRACE, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        checked += check_path(found.gl_pathv[i], predicate_count(1000) / found.gl_pathc + 1, &sums);
    print_message("%zu of %zu files\n", checked, found.gl_pathc);
    tally_print(&sums);
    assert_true(checked > found.gl_pathc / 2);
    globfree(&found);
    buf_free(&pattern);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(gives_sparks_answers),
                                       cmocka_unit_test(pushdown_changes_no_row_of_the_fixtures),
                                       cmocka_unit_test(pushdown_changes_no_row_of_the_corpus)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
