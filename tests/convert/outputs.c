#include "convert/outputs.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>

#include "scan/scan.h"
#include "text/export.h"

static col_buf answer;

const char *fresh_path(const char *name) {
    static unsigned count;
    char relative[256];
    int length = snprintf(relative, sizeof relative, "%u", count++);
    assert_int_equal(mkdir(scratch_path(relative), 0700), 0);
    assert_true(snprintf(relative + length, sizeof relative - (size_t)length, "/%s", name) > 0);
    return scratch_path(relative);
}

const char *text_file(const char *text) {
    const char *path = fresh_path("in.csv");
    write_file(path, text, strlen(text));
    return path;
}

const char *numbered_file(size_t rows, size_t keys) {
    col_buf text = {0};
    uint64_t seed = rows;
    buf_puts(&text, "id,key,name\n");
    for (size_t i = 0; i < rows; i++)
        buf_printf(&text, "%zu,%" PRIu64 ",name %" PRIu64 "\n", i, random_below(&seed, keys),
                   i * 7919 % 1000);
    const char *path = text_file(buf_cstr(&text));
    buf_free(&text);
    return path;
}

static col_reader *open_reader(const char *path) {
    col_reader *reader;
    assert_ok(col_reader_open(path, NULL, &reader, &err));
    answer.size = 0;
    return reader;
}

const char *rows_of(const char *path) {
    col_reader *reader = open_reader(path);
    col_arena arena = {0};
    size_t count = reader->schema->child_count;
    const col_type **columns =
        (const col_type **)arena_alloc(&arena, count, sizeof(const col_type *));
    for (size_t i = 0; i < count; i++) columns[i] = &reader->schema->children[i];
    col_scan *scan;
    col_source *source;
    col_output output = output_to_buffer(&answer);
    col_scan_request request = {columns, count, .threads = 1};
    col_export_options options = {COL_FORMAT_CSV, .limit = UINT64_MAX, .threads = 1};
    assert_ok(scan_open(reader, &request, &scan, &err));
    assert_ok(scan_source(scan, 0, scan->plan.split_count, &source, &err));
    assert_ok(export_text(source, &options, &output, &err));
    source_destroy(source);
    col_scan_close(scan);
    col_reader_close(reader);
    arena_free(&arena);
    return buf_cstr(&answer);
}

const char *schema_of(const char *path) {
    col_reader *reader = open_reader(path);
    schema_print(reader->schema, &answer);
    col_reader_close(reader);
    return buf_cstr(&answer);
}

static void list_files(col_arena *arena, const char *folder, const char *prefix) {
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    assert_true(count >= 0);
    for (int i = 0; i < count; free(entries[i++])) {
        const char *name = entries[i]->d_name, *path = arena_printf(arena, "%s/%s", folder, name);
        struct stat info;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || stat(path, &info) != 0) continue;
        if (S_ISDIR(info.st_mode) && name[0] != '.')
            list_files(arena, path, arena_printf(arena, "%s%s/", prefix, name));
        else
            buf_printf(&answer, "%s%s ", prefix, strncmp(name, "part-", 5) == 0 ? "*" : name);
    }
    free((void *)entries);
}

const char *files_below(const char *folder) {
    col_arena arena = {0};
    answer.size = 0;
    list_files(&arena, folder, "");
    arena_free(&arena);
    return buf_cstr(&answer);
}

const char *files_beside(const char *path) {
    char *folder = strndup(path, (size_t)(strrchr(path, '/') - path));
    const char *files = files_below(folder);
    free(folder);
    return files;
}

size_t stripes_of(const char *path) {
    col_reader *reader = open_reader(path);
    size_t stripes = 0;
    for (size_t i = 0; i < reader->file_count; i++) stripes += reader->files[i].file->stripe_count;
    col_reader_close(reader);
    return stripes;
}

size_t files_of(const char *path) {
    col_reader *reader = open_reader(path);
    size_t files = reader->file_count;
    col_reader_close(reader);
    return files;
}

col_buf bytes_of(const char *path) {
    col_reader *reader = open_reader(path);
    col_buf all = {0};
    for (size_t i = 0; i < reader->file_count; i++) {
        col_buf own = read_file(reader->files[i].file->path);
        buf_append(&all, own.data, own.size);
        buf_free(&own);
    }
    col_reader_close(reader);
    return all;
}

col_status load_file(const char *input, const char *output, col_write_options options,
                     col_error *err) {
    options.struct_size = sizeof options;
    return col_convert(&input, 1, output, NULL, &options, NULL, err);
}
