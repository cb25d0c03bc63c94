#include "inspect/fixture.h"

#include <fcntl.h>
#include <unistd.h>

#include "support/load.h"
#include "support/rows.h"
#include "write/writer.h"

static col_status append_stripe(void *writer, col_stripe_builder *builder, col_error *err) {
    return file_writer_append(writer, builder, err);
}

static void write_splits_as_stripes(col_arena *arena, col_source *source, const char *path,
                                    const col_write_options *options) {
    col_layout layout;
    col_file_writer *writer;
    col_stripe_sink sink;
    int fd = creat(path, 0600);
    assert_ok(layout_init(&layout, arena, source->schema, options, &err));
    assert_ok(file_writer_new(&layout, fd, NULL, 0, &writer, &err));
    stripe_sink_init(&sink, &layout, append_stripe, writer);
    assert_ok(pipeline_run(source, &sink.sink, 1, NULL, &err));
    assert_ok(file_writer_finish(writer, &err));
    file_writer_free(writer);
    source_destroy(source);
    close(fd);
}

const char *write_sample(const char *name, const char *partition_by) {
    col_arena arena = {0};
    col_type *schema;
    assert_ok(schema_parse(&arena, "id:bigint,spread:int,`</script><b>`:string", &schema, &err));
    static int64_t ids[SAMPLE_ROWS], spread[SAMPLE_ROWS];
    static col_str users[SAMPLE_ROWS];
    for (int i = 0; i < SAMPLE_ROWS; i++) {
        ids[i] = i;
        spread[i] = i * 7 % SAMPLE_STRIDE;
        users[i] = str_from(arena_printf(&arena, "u%d", i * 37 % SAMPLE_ROWS * 2));
    }
    const void *values[] = {ids, spread, users};
    col_vector columns[COL_COUNT(values)];
    for (size_t i = 0; i < COL_COUNT(values); i++)
        columns[i] = (col_vector){&schema->children[i], SAMPLE_ROWS, .values = values[i]};
    col_batch batch = {SAMPLE_ROWS, COL_COUNT(columns), columns};

    col_write_options options = COL_WRITE_OPTIONS_INIT;
    options.compression = "none";
    options.stride = SAMPLE_STRIDE;

    options.bloom = "`</script><b>`:0.0001";
    options.partition_by = partition_by;
    const char *path = scratch_path(name);
    col_source *source = source_of_batch(&arena, schema, &batch, 100, 100);
    if (partition_by)
        assert_ok(convert_source(source, path, &options, NULL, &err));
    else
        write_splits_as_stripes(&arena, source, path, &options);
    arena_free(&arena);
    return path;
}

col_buf report_on(const char *path, col_inspect_options options, col_status expected) {
    col_buf text = {0};
    col_output output = output_to_buffer(&text);
    col_error err = {0};
    options.struct_size = sizeof options;
    col_status status = col_inspect(&path, 1, &options, &output, &err);
    if (status != expected) fail_msg("status %d: %s", status, err.message);
    return text;
}

size_t count_in(col_buf *text, const char *part) {
    size_t count = 0;
    for (const char *at = buf_cstr(text); (at = strstr(at, part)); at++) count++;
    return count;
}

double number_in(col_buf *json, const char *after, const char *key) {
    const char *at = strstr(buf_cstr(json), after);
    at = at ? strstr(at, key) : NULL;
    if (at) return strtod(at + strlen(key) + strlen("\":"), NULL);
    fail_msg("no %s after %s", key, after);
    return 0;
}
