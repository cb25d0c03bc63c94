/* read_orc, a DuckDB table function. DuckDB's threads each take the scan's next split. */
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "access.h"
#include "vectors.h"

typedef struct { /* One call of read_orc in a statement, which may be run many times. */
    col_filter *filter;
    col_reader *reader;
    col_scan_options options;
    struct ArrowSchema schema;
} binding;

typedef struct { /* One run of it. */
    col_scan *scan;
    struct ArrowSchema schema;
    atomic_size_t next_split;
} run;

typedef struct { /* One thread of that run. */
    struct ArrowArrayStream stream;
    struct ArrowArray batch;
    size_t rows_done;
} worker;

/* Describes a failure, and is false. */
#define fail(err, ...)                                                                             \
    ((void)snprintf((err)->message, sizeof(err)->message, "read_orc: " __VA_ARGS__), false)

/* ---- Binding ---- */

/* Takes the value. The caller frees the text with duckdb_free; NULL if it is absent or NULL. */
static char *take_text(duckdb_value value) {
    char *text = value && !duckdb_is_null_value(value) ? duckdb_get_varchar(value) : NULL;
    duckdb_destroy_value(&value);
    return text;
}

static bool option_is(duckdb_bind_info info, const char *name, const char *wanted) {
    char *text = take_text(duckdb_bind_get_named_parameter(info, name));
    bool matches = text && strcmp(text, wanted) == 0;
    duckdb_free(text);
    return matches;
}

static bool open_reader(duckdb_bind_info info, binding *b, const char *path, const char *filter,
                        col_error *err) {
    if (!path) return fail(err, "the path is NULL");
    int errnum = access_check(info, path);
    if (errnum)
        return fail(err, "%.900s: %s", path,
                    errnum == EPERM ? "DuckDB's settings forbid reading it" : "out of memory");
    if (filter && col_filter_parse(filter, &b->filter, err) != COL_OK) return false;
    col_read_options options = COL_READ_OPTIONS_INIT;
    options.may_read = access_check;
    options.context = info;
    b->options.filter = options.partition_filter = b->filter;
    return col_reader_open(path, &options, &b->reader, err) == COL_OK &&
           col_reader_schema(b->reader, &b->options.layout, &b->schema, err) == COL_OK;
}

static bool add_columns(duckdb_bind_info info, const struct ArrowSchema *schema, col_error *err) {
    if (!schema->n_children) return fail(err, "there are no columns");
    for (int64_t i = 0; i < schema->n_children; i++) {
        const struct ArrowSchema *field = schema->children[i];
        duckdb_logical_type type = logical_type_of(field);
        if (!type)
            return fail(err, "column %.200s: DuckDB has no struct without fields", field->name);
        duckdb_bind_add_result_column(info, field->name, type);
        duckdb_destroy_logical_type(&type);
    }
    return true;
}

/* Plans a scan of no columns, which also finds the mistakes in the filter. */
static bool estimate_rows(duckdb_bind_info info, const binding *b, col_error *err) {
    const char *none = NULL;
    col_scan_options options = b->options;
    options.columns = &none;
    col_scan *scan;
    if (col_scan_open(b->reader, &options, &scan, err) != COL_OK) return false;
    col_counters counters;
    col_scan_counters(scan, &counters);
    col_scan_close(scan);
    if (!option_is(info, "estimate", "false"))
        duckdb_bind_set_cardinality(info, counters.rows_estimated, false);
    return true;
}

static void free_binding(void *data) {
    binding *b = data;
    if (b->schema.release) b->schema.release(&b->schema);
    col_reader_close(b->reader);
    col_filter_free(b->filter);
    free(b);
}

static void bind(duckdb_bind_info info) {
    binding *b = calloc(1, sizeof *b);
    if (!b) {
        duckdb_bind_set_error(info, "out of memory");
        return;
    }
    duckdb_bind_set_bind_data(info, b, free_binding);
    b->options = (col_scan_options)COL_SCAN_OPTIONS_INIT;
    b->options.layout.string_views = 1;
    b->options.decimal64 = 1;
    b->options.check_utf8 = 1; /* DuckDB trusts its strings. */
    b->options.layout.time_unit =
        option_is(info, "nanoseconds", "true") ? COL_NANOSECONDS : COL_MICROSECONDS;
    char *path = take_text(duckdb_bind_get_parameter(info, 0));
    char *filter = take_text(duckdb_bind_get_named_parameter(info, "filter"));
    col_error err;
    if (!open_reader(info, b, path, filter, &err) || !add_columns(info, &b->schema, &err) ||
        !estimate_rows(info, b, &err))
        duckdb_bind_set_error(info, err.message);
    duckdb_free(path);
    duckdb_free(filter);
}

/* ---- Starting a run ---- */

static void free_run(void *data) {
    run *r = data;
    if (r->schema.release) r->schema.release(&r->schema);
    col_scan_close(r->scan);
    free(r);
}

static bool open_scan(duckdb_init_info info, run *r, col_error *err) {
    const binding *b = duckdb_init_get_bind_data(info);
    col_scan_options options = b->options;
    options.column_count = duckdb_init_get_column_count(info);
    const char **names = calloc(options.column_count + 1, sizeof *names);
    if (!names) return fail(err, "out of memory");
    for (idx_t i = 0; i < options.column_count; i++)
        names[i] = b->schema.children[duckdb_init_get_column_index(info, i)]->name;
    options.columns = names;
    col_status status = col_scan_open(b->reader, &options, &r->scan, err);
    free(names);
    return status == COL_OK && col_scan_schema(r->scan, &r->schema, err) == COL_OK;
}

static void start_run(duckdb_init_info info) {
    col_error err = {.message = "out of memory"};
    run *r = calloc(1, sizeof *r);
    if (r) duckdb_init_set_init_data(info, r, free_run);
    if (!r || !open_scan(info, r, &err))
        duckdb_init_set_error(info, err.message);
    else if (col_scan_split_count(r->scan))
        duckdb_init_set_max_threads(info, col_scan_split_count(r->scan));
}

static void free_worker(void *data) {
    worker *w = data;
    if (w->batch.release) w->batch.release(&w->batch);
    if (w->stream.release) w->stream.release(&w->stream);
    free(w);
}

static void start_worker(duckdb_init_info info) {
    worker *w = calloc(1, sizeof *w);
    if (w)
        duckdb_init_set_init_data(info, w, free_worker);
    else
        duckdb_init_set_error(info, "out of memory");
}

/* ---- Reading ---- */

/* Leaves the worker with a batch that has rows left, or with none at the end of the scan. */
static bool find_rows(run *r, worker *w, col_error *err) {
    while (!w->batch.release || w->rows_done == (size_t)w->batch.length) {
        if (w->batch.release) w->batch.release(&w->batch);
        w->rows_done = 0;
        if (!w->stream.release) {
            size_t split = atomic_fetch_add(&r->next_split, 1);
            if (split >= col_scan_split_count(r->scan)) break;
            if (col_scan_splits(r->scan, split, 1, &w->stream, err) != COL_OK) return false;
        }
        if (w->stream.get_next(&w->stream, &w->batch) != 0)
            return fail(err, "%.1000s", w->stream.get_last_error(&w->stream));
        if (!w->batch.release) w->stream.release(&w->stream);
    }
    return true;
}

static bool fill_chunk(run *r, worker *w, duckdb_data_chunk chunk, col_error *err) {
    if (!find_rows(r, w, err)) return false;
    size_t count = w->batch.release ? (size_t)w->batch.length - w->rows_done : 0;
    if (count > duckdb_vector_size()) count = duckdb_vector_size();
    for (int64_t i = 0; count && i < r->schema.n_children; i++)
        if (!fill_vector(duckdb_data_chunk_get_vector(chunk, (idx_t)i), r->schema.children[i],
                         w->batch.children[i], w->rows_done, count))
            return fail(err, "out of memory");
    w->rows_done += count;
    duckdb_data_chunk_set_size(chunk, count);
    return true;
}

static void read_chunk(duckdb_function_info info, duckdb_data_chunk chunk) {
    col_error err;
    if (!fill_chunk(duckdb_function_get_init_data(info), duckdb_function_get_local_init_data(info),
                    chunk, &err))
        duckdb_function_set_error(info, err.message);
}

/* ---- Registration ---- */

static void replace_table(duckdb_replacement_scan_info info, const char *name, void *data) {
    (void)data;
    const char *suffix = strrchr(name, '.');
    if (!suffix || strcasecmp(suffix, ".orc") != 0) return;
    duckdb_value path = duckdb_create_varchar(name);
    duckdb_replacement_scan_set_function_name(info, "read_orc");
    duckdb_replacement_scan_add_parameter(info, path);
    duckdb_destroy_value(&path);
}

bool libcol_init_c_api(duckdb_extension_info info, struct duckdb_extension_access *access);
DUCKDB_EXTENSION_ENTRYPOINT(duckdb_connection connection, duckdb_extension_info info,
                            struct duckdb_extension_access *access) {
    if (!access_start(access->get_api(info, DUCKDB_EXTENSION_API_VERSION_STRING))) {
        access->set_error(info, "libcol needs DuckDB 1.5 or later");
        return false;
    }
    duckdb_logical_type text = duckdb_create_logical_type(DUCKDB_TYPE_VARCHAR);
    duckdb_logical_type flag = duckdb_create_logical_type(DUCKDB_TYPE_BOOLEAN);
    duckdb_table_function function = duckdb_create_table_function();
    duckdb_table_function_set_name(function, "read_orc");
    duckdb_table_function_add_parameter(function, text);
    duckdb_table_function_add_named_parameter(function, "filter", text);
    duckdb_table_function_add_named_parameter(function, "nanoseconds", flag);
    duckdb_table_function_add_named_parameter(function, "estimate", flag);
    duckdb_table_function_supports_projection_pushdown(function, true);
    duckdb_table_function_set_bind(function, bind);
    duckdb_table_function_set_init(function, start_run);
    duckdb_table_function_set_local_init(function, start_worker);
    duckdb_table_function_set_function(function, read_chunk);
    bool registered = duckdb_register_table_function(connection, function) == DuckDBSuccess;
    duckdb_destroy_table_function(&function);
    duckdb_destroy_logical_type(&text);
    duckdb_destroy_logical_type(&flag);
    if (registered)
        duckdb_add_replacement_scan(*access->get_database(info), replace_table, NULL, NULL);
    else
        access->set_error(info, "cannot register read_orc");
    return registered;
}
