#include "fixture.h"

#include <dirent.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "scan/scan.h"
#include "table/directory.h"
#include "table/names.h"
#include "write/writer.h"

enum { MOST_COLUMNS = 8 };

static col_arena kept;

const char *text(const char *format, ...) {
    char line[1 << 14];
    va_list args;
    va_start(args, format);
    int length = vsnprintf(line, sizeof line, format, args);
    va_end(args);
    assert_in_range(length, 0, sizeof line - 1);
    return arena_strdup(&kept, line);
}

static const char *keep(col_buf *buf) {
    const char *copy = arena_strdup(&kept, buf_cstr(buf));
    buf_free(buf);
    return copy;
}

typedef struct {
    col_arena arena;
    col_txn *txn;
    col_type *schema, stored;
    col_partition_value partition[MOST_COLUMNS];
    size_t partition_count;
    bool is_key[MOST_COLUMNS];
    col_layout layout;
    col_stripe_builder *builder;
} stager;

static col_status plan_columns(stager *s, content what, col_error *err) {
    COL_TRY(schema_parse(&s->arena, what.schema, &s->schema, err));
    char *names = what.partition_by ? arena_strdup(&s->arena, what.partition_by) : NULL;
    for (const char *name; (name = strsep(&names, ","));) {
        const col_type *column;
        COL_TRY(type_find(s->schema, name, &column, err));
        uint32_t position = (uint32_t)(column - s->schema->children);
        s->partition[s->partition_count++] =
            (col_partition_value){*column, position, {.is_null = true}};
        s->is_key[position] = true;
    }
    s->stored = type_make(KIND_STRUCT);
    ARENA_NEW(s->stored.children, &s->arena, MOST_COLUMNS, err);
    for (uint32_t i = 0; i < s->schema->child_count; i++)
        if (!s->is_key[i])
            COL_TRY(type_copy(&s->arena, &s->schema->children[i],
                              &s->stored.children[s->stored.child_count++], err));
    COL_TRY(type_link(&s->stored, err));
    col_write_options options = COL_WRITE_OPTIONS_INIT;
    COL_TRY(layout_init(&s->layout, &s->arena, &s->stored, &options, err));
    return stripe_builder_new(&s->layout, &s->builder, err);
}

static col_status write_staged_file(stager *s, col_error *err) {
    int fd;
    bool only_schema = s->partition_count && stripe_builder_rows(s->builder) == 0;
    COL_TRY(only_schema ? txn_create_schema_file(s->txn, &fd, err)
                        : txn_create_file(s->txn, s->partition, s->partition_count, &fd, err));
    col_file_writer *writer = NULL;
    col_status status =
        file_writer_new(&s->layout, fd, s->partition, s->partition_count, &writer, err);
    if (status == COL_OK) status = stripe_builder_seal(s->builder, err);
    if (status == COL_OK) status = file_writer_append(writer, s->builder, err);
    if (status == COL_OK) status = file_writer_finish(writer, err);
    file_writer_free(writer);
    col_status closed = txn_close_file(s->txn, fd, status == COL_OK ? err : NULL);
    return status == COL_OK ? closed : status;
}

static bool same_datum(const col_type *type, const col_datum *a, const col_datum *b) {
    if (a->is_null || b->is_null) return a->is_null == b->is_null;
    return value_compare(type->form, &a->value, &b->value) == 0;
}

static col_status add_row(stager *s, char *row, col_error *err) {
    col_datum cells[MOST_COLUMNS] = {0};
    col_vector vectors[MOST_COLUMNS];
    col_batch batch = {.rows = 1, .columns = vectors};
    for (uint32_t i = 0; i < s->schema->child_count; i++) {
        const char *cell = strsep(&row, ",");
        if (!cell) return col_fail(err, COL_EINVAL, "the test's row is too short");
        cells[i].is_null = strcmp(cell, "NULL") == 0;
        if (!cells[i].is_null &&
            !value_parse(&s->schema->children[i], str_from(cell), &cells[i].value))
            return col_fail(err, COL_EINVAL, "the test's cell '%s' does not fit", cell);
        if (s->is_key[i]) continue;
        size_t slot = batch.column_count++;
        COL_TRY(vector_constant(&s->arena, &s->stored.children[slot], &cells[i], 1, &vectors[slot],
                                err));
    }
    bool same = true;
    for (col_partition_value *p = s->partition; p < s->partition + s->partition_count; p++)
        same &= same_datum(&p->type, &p->datum, &cells[p->position]);
    if (!same && stripe_builder_rows(s->builder)) COL_TRY(write_staged_file(s, err));
    for (size_t k = 0; k < s->partition_count; k++)
        s->partition[k].datum = cells[s->partition[k].position];
    return stripe_builder_add(s->builder, &batch, err);
}

static col_status stage_rows(stager *s, content what, col_error *err) {
    COL_TRY(plan_columns(s, what, err));
    char *rows = *what.rows ? arena_strdup(&s->arena, what.rows) : NULL;
    for (char *row; (row = strsep(&rows, ";"));) COL_TRY(add_row(s, row, err));
    return write_staged_file(s, err);
}

col_status stage(col_txn *txn, content what, col_error *err) {
    stager s = {.txn = txn};
    col_status status = stage_rows(&s, what, err);
    stripe_builder_free(s.builder);
    arena_free(&s.arena);
    return status;
}

col_status begin(const char *path, col_write_mode mode, bool partitioned, col_txn **out,
                 col_error *err) {
    return txn_begin(&(col_txn_request){path, mode, partitioned, .threads = 2}, out, err);
}

col_status store(const char *path, col_write_mode mode, content what, col_error *err) {
    col_txn *txn;
    COL_TRY(begin(path, mode, what.partition_by != NULL, &txn, err));
    col_status status = stage(txn, what, err);
    if (status == COL_OK) status = txn_commit(txn, NULL, err);
    txn_close(txn);
    return status;
}

typedef struct {
    col_sink sink;
    col_buf *out;
} printer;

static col_status open_printer(col_sink *sink, void **lane, col_error *err) {
    (void)err;
    *lane = ((printer *)sink)->out;
    return COL_OK;
}

static col_status print_batch(void *lane, size_t split, const col_batch *batch, col_error *err) {
    (void)split;
    col_buf *out = lane;
    for (size_t row = 0; row < batch->rows; row++)
        for (size_t i = 0; i < batch->column_count; i++) {
            if (out->size || i) buf_push(out, i ? ',' : ';');
            col_datum cell = vector_get(&batch->columns[i], row);
            if (cell.is_null)
                buf_puts(out, "NULL");
            else
                value_print(batch->columns[i].type, &cell.value, out);
        }
    return buf_status(out, err);
}

col_status print_rows(col_reader *reader, const col_filter *filter, col_buf *out, col_error *err) {
    const col_type *columns[MOST_COLUMNS];
    col_scan_request request = {columns, reader->schema->child_count, filter, .threads = 1};
    for (size_t i = 0; i < request.column_count; i++) columns[i] = &reader->schema->children[i];
    col_scan *scan;
    col_source *source = NULL;
    printer p = {{.open = open_printer, .consume = print_batch}, out};
    COL_TRY(scan_open(reader, &request, &scan, err));
    col_status status = scan_source(scan, 0, scan->plan.split_count, &source, err);
    if (status == COL_OK) status = pipeline_run(source, &p.sink, 1, NULL, err);
    source_destroy(source);
    col_scan_close(scan);
    return status;
}

col_status load_rows(const char *path, col_buf *out, col_error *err) {
    col_reader *reader;
    out->size = 0;
    COL_TRY(col_reader_open(path, NULL, &reader, err));
    col_status status = print_rows(reader, NULL, out, err);
    col_reader_close(reader);
    return status;
}

const char *rows_of(const char *path) {
    col_buf rows = {0};
    assert_ok(load_rows(path, &rows, &err));
    return keep(&rows);
}

const char *schema_of(const col_reader *reader) {
    col_buf schema = {0};
    schema_print(reader->schema, &schema);
    return keep(&schema);
}

const char *fresh_directory(void) {
    static unsigned count;
    const char *path = scratch_path(text("%u", count++));
    assert_int_equal(mkdir(path, 0777), 0);
    return path;
}

const char *fresh_path(void) {
    return text("%s/t", fresh_directory());
}

static void list_tree(const char *directory, const char *below, col_buf *paths) {
    const col_child *child;
    assert_ok(directory_read(&kept, path_join(&kept, directory, below), &child, &err));
    if (!child && *below) assert_ok(paths_add(paths, text("%s/", below), &err));
    for (; child; child = child->next) {
        const char *name = has_prefix(child->name, DATA_PREFIX) ? "*" : child->name;
        const char *path = path_join(&kept, below, name);
        if (child->type == DT_DIR)
            list_tree(directory, path, paths);
        else
            assert_ok(paths_add(paths, path, &err));
    }
}

const char *tree_of(const char *directory) {
    col_buf paths = {0}, tree = {0};
    list_tree(directory, "", &paths);
    paths_sort(&paths);
    for (size_t i = 0; i < PATH_COUNT(&paths); i++)
        buf_printf(&tree, "%s%s", i ? " " : "", PATHS(&paths)[i]);
    buf_free(&paths);
    return keep(&tree);
}

const char *only_match(const char *pattern) {
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    const char *path = text("%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

col_reader *open_reader(const char *path, const char *partition_filter) {
    col_filter *filter = NULL;
    if (partition_filter) assert_ok(col_filter_parse(partition_filter, &filter, &err));
    col_read_options options = COL_READ_OPTIONS_INIT;
    options.partition_filter = filter;
    col_reader *reader;
    assert_ok(col_reader_open(path, &options, &reader, &err));
    col_filter_free(filter);
    return reader;
}

static void make_folders_above(const char *path) {
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
        mkdir(text("%.*s", (int)(slash - path), path), 0777);
}

void copy_file(const char *from, const char *to) {
    col_buf bytes = read_file(from);
    make_folders_above(to);
    write_file(to, bytes.data, bytes.size);
    buf_free(&bytes);
}

void put_text(const char *path, const char *contents) {
    make_folders_above(path);
    write_file(path, contents, strlen(contents));
}

void put_orc(const char *path, const char *schema, const char *rows) {
    make_folders_above(path);
    assert_ok(store(path, COL_OVERWRITE, (content){schema, NULL, rows}, &err));
}

void prefer_memory_to_disk(void) {
    if (access("/dev/shm", W_OK) == 0) setenv("TMPDIR", "/dev/shm", 0);
}
