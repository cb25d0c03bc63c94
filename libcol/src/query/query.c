/* The public calls: a statement's result as an Arrow stream or as text. */
#include "query/query.h"

#include "base/limits.h"
#include "base/threads.h"
#include "batch/arrow.h"
#include "query/rows.h"
#include "table/ddl.h"
#include "text/export.h"

typedef struct { /* The result as a source that owns the query. */
    col_source source;
    col_query query;
    col_buf document; /* The result of EXPLAIN or SHOW CREATE TABLE, which is text. */
} result;

static void result_destroy(col_source *source) {
    result *r = (result *)source;
    query_close_input(&r->query);
    arena_free(&r->query.arena);
    buf_free(&r->document);
    free(r);
}

static bool gives_document(const col_statement *statement) {
    return statement->kind == STATEMENT_EXPLAIN || statement->kind == STATEMENT_SHOW_CREATE_TABLE;
}

static col_status show_create_table(col_query *query, col_buf *out, col_error *err) {
    COL_TRY(query_open_table(query, err));
    COL_TRY(table_print_ddl(query->reader, out, err));
    return buf_status(out, err);
}

static col_status execute(result *r, const char *sql, const col_query_options *options,
                          col_error *err) {
    col_query *query = &r->query;
    COL_TRY(options_copy(&query->options, sizeof query->options, options, err));
    if (!sql) return col_fail(err, COL_EINVAL, "the statement is NULL");
    if (query->options.format > COL_FORMAT_TABLE)
        return col_fail(err, COL_EINVAL, "format %" PRIu32 " is unknown", query->options.format);
    query->options.threads = threads_resolve(query->options.threads);
    if (!query->options.memory_limit) query->options.memory_limit = DEFAULT_READ_MEMORY;
    query->select.limit = NO_LIMIT;
    COL_TRY(statement_parse(&query->arena, str_from(sql), &query->statement, err));
    switch (query->statement.kind) {
    case STATEMENT_SELECT: COL_TRY(query_plan(query, err)); return query_start(query, err);
    case STATEMENT_EXPLAIN: return query_explain(query, &r->document, err);
    case STATEMENT_SHOW_CREATE_TABLE: return show_create_table(query, &r->document, err);
    default: return query_show(query, err);
    }
}

/* ---- As a stream ---- */

static col_status result_open(col_source *source, void **lane, col_error *err) {
    col_source *rows = ((result *)source)->query.source;
    return rows->open(rows, lane, err);
}

static col_status document_as_row(result *r, col_error *err) {
    col_query *query = &r->query;
    col_type *schema;
    query_close_input(query);
    query->step_count = 0;
    query->select.limit = NO_LIMIT;
    bool is_plan = query->statement.kind == STATEMENT_EXPLAIN;
    COL_TRY(schema_parse(&query->arena, is_plan ? "plan:string" : "createtab_stmt:string", &schema,
                         err));
    col_rows rows = {&query->arena, .schema = schema};
    rows_add(&rows, (col_datum){.value.str = buf_str(&r->document)});
    return rows_source(&rows, &query->source, err);
}

col_status col_query_stream(const char *sql, const col_query_options *options,
                            struct ArrowArrayStream *out, col_error *err) {
    *out = (struct ArrowArrayStream){0};
    result *r = calloc(1, sizeof *r);
    COL_TRY_ALLOC(r, err);
    col_query *query = &r->query;
    col_status status = execute(r, sql, options, err);
    if (status == COL_OK && gives_document(&query->statement)) status = document_as_row(r, err);
    if (status != COL_OK) {
        result_destroy(&r->source);
        return status;
    }
    r->source = *query->source; /* Its lanes serve as they are. */
    r->source.open = result_open;
    r->source.destroy = result_destroy;
    col_stream_options stream = {
        {.layout = query->options.layout, .check_utf8 = query->options.check_utf8 != 0},
        query_fetch_threads(query),
        query->select.limit,
        query->options.cancel};
    return arrow_export_stream(&r->source, &stream, out, err);
}

/* ---- As text ---- */

static col_status require_distinct_names(col_query *query, col_error *err) {
    const col_type *schema = query->source->schema;
    const char **names;
    ARENA_ARRAY(names, &query->arena, schema->child_count, err);
    for (size_t i = 0; i < schema->child_count; i++) names[i] = schema->children[i].name;
    sort_names(names, schema->child_count);
    for (size_t i = 1; i < schema->child_count; i++)
        if (strcmp(names[i - 1], names[i]) == 0)
            return col_fail(err, COL_EINVAL,
                            "two columns are named \"%s\", but a JSON object holds a key only "
                            "once; rename one with AS",
                            names[i]);
    return COL_OK;
}

static col_status print_result(result *r, const col_output *output, col_error *err) {
    col_query *query = &r->query;
    const col_query_options *options = &query->options;
    if (query->statement.kind == STATEMENT_SHOW_CREATE_TABLE &&
        options->format == COL_FORMAT_TABLE) {
        const char *text = buf_cstr(&r->document);
        COL_TRY(buf_status(&r->document, err));
        return col_write_printable(text, output, err);
    }
    if (gives_document(&query->statement))
        return output_write(output, r->document.data, r->document.size, err);
    col_export_options export = {options->format, options->width, query->select.limit,
                                 query_fetch_threads(query), options->cancel};
    if (options->format == COL_FORMAT_JSONL) COL_TRY(require_distinct_names(query, err));
    return export_text(query->source, &export, output, err);
}

col_status col_query_print(const char *sql, const col_query_options *options,
                           const col_output *output, col_error *err) {
    result *r = calloc(1, sizeof *r);
    COL_TRY_ALLOC(r, err);
    col_status status = execute(r, sql, options, err);
    if (status == COL_OK) status = print_result(r, output, err);
    result_destroy(&r->source);
    return status;
}
