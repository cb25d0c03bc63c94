/* What is exported as TSV or CSV loads back to the same values under the same schema. */
#include "loaded.h"
#include "support/rows.h"
#include "support/storable.h"
#include "text/export.h"

static const char *const types[] = {
    "boolean",        "tinyint", "smallint",     "int",           "bigint",
    "float",          "double",  "decimal(3,3)", "decimal(18,0)", "decimal(18,4)",
    "decimal(38,20)", "date",    "string",       "string",        "string",
    "timestamp",      "binary",  "char(9)",      "varchar(9)",    "timestamp with local time zone"};
static const char *const names[] = {"a",      "`b,c`", "`d;\te`", "`\"f\"`",
                                    "`2024`", "` g `", "A",       "`h\ni`"};

static col_vector awkward_strings(uint64_t *seed, col_arena *arena, const col_type *type,
                                  size_t count) {
    static const char *const parts[] = {"",   "",   " ",   ",",  ";", "\t", "\"",
                                        "\n", "\r", "\\N", "NA", "x", "1",  "\ufeff"};
    col_str *values = arena_alloc(arena, count, sizeof *values);
    assert_non_null(values);
    for (size_t r = 0; r < count; r++) {
        const char *first = parts[random_below(seed, COL_COUNT(parts))];
        values[r] = str_from(
            arena_printf(arena, "%s%s", first, parts[random_below(seed, COL_COUNT(parts))]));
    }
    return (col_vector){type, count, .values = values};
}

static void check_reload(uint64_t seed) {
    col_arena arena = {0};
    col_buf notation = {0}, text = {0};
    size_t width = 1 + random_below(&seed, 4), first_name = random_below(&seed, COL_COUNT(names));
    for (size_t c = 0; c < width; c++)
        buf_printf(&notation, "%s%s:%s", c ? "," : "", names[(first_name + c) % COL_COUNT(names)],
                   types[random_below(&seed, COL_COUNT(types))]);
    col_type *schema;
    assert_ok(schema_parse(&arena, buf_cstr(&notation), &schema, &err));
    col_vector columns[4];
    col_batch batch = {random_below(&seed, 200), width, columns};
    for (size_t c = 0; c < width; c++) {
        const col_type *type = &schema->children[c];
        columns[c] = type->kind == KIND_STRING
                         ? awkward_strings(&seed, &arena, type, batch.rows)
                         : storable_vector(&seed, &arena, type, batch.rows, NULL);
    }

    col_export_options format = {seed % 2 ? COL_FORMAT_TSV : COL_FORMAT_CSV, .limit = UINT64_MAX,
                                 .threads = 1};
    col_output output = output_to_buffer(&text);
    assert_ok(
        export_text(source_of_batch(&arena, schema, &batch, 100, 100), &format, &output, &err));

    load_settings settings = {
        .options = {.schema = buf_cstr(&notation), .header = COL_YES, .quote = COL_YES}};
    loaded l = load_bytes(text.data, text.size, &settings);
    col_buf wanted = {0};
    print_batch(&batch, &wanted);
    if (l.status != COL_OK) print_message("%s\n", buf_cstr(&notation));
    assert_loaded(&l, NULL, NULL);
    if (!str_equal(buf_str(&l.rows), buf_str(&wanted)))
        fail_msg("%s\n%s", buf_cstr(&notation), buf_cstr(&text));
    loaded_free(&l);
    buf_free(&wanted);
    buf_free(&text);
    buf_free(&notation);
    arena_free(&arena);
}

static void random_tables(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 1000; seed++) check_reload(seed);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_tables)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
