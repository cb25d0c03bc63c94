/* What FROM names: an ORC file, a table or a glob of them, or text files. */
#include <glob.h>
#include <unistd.h>

#include "query/query.h"
#include "table/open.h"

enum { TEXT_SPLIT_BYTES = 4 << 20 };

static col_status keep_paths(col_arena *arena, const glob_t *found, col_text_request *request,
                             col_error *err) {
    const char **paths;
    ARENA_ARRAY(paths, arena, found->gl_pathc, err);
    for (size_t i = 0; i < found->gl_pathc; i++)
        COL_TRY_ALLOC(paths[i] = arena_strdup(arena, found->gl_pathv[i]), err);
    sort_names(paths, found->gl_pathc); /* glob's own order follows the locale. */
    request->paths = paths;
    request->path_count = found->gl_pathc;
    return COL_OK;
}

static col_status list_text_files(col_query *query, col_text_request *request, col_error *err) {
    request->paths = &query->statement.path;
    request->path_count = 1;
    if (access(query->statement.path, F_OK) == 0) return COL_OK;
    glob_t found = {0};
    col_status status = COL_OK;
    int result = glob(query->statement.path, GLOB_NOSORT, NULL, &found);
    if (result == GLOB_NOSPACE) status = col_fail_memory(err);
    if (result == 0) status = keep_paths(&query->arena, &found, request, err);
    globfree(&found);
    return status;
}

/* Advice about reading text names options, which only colconvert has. */
static const char *whose_options(const char *message) {
    return strstr(message, " --") ? " (options of colconvert)" : "";
}

static void pass_notice_on(void *context, const char *message) {
    const col_query *query = context;
    listener_notice(query->options.listener, "%s%s", message, whose_options(message));
}

/* Settling reads all the text, so its notices are known before any row is asked for. */
static col_status survey_text(col_query *query, const col_text_request *request, col_error *err) {
    COL_TRY(text_open(request, &query->text, err));
    if (query->statement.kind == STATEMENT_EXPLAIN && !query->statement.analyze) return COL_OK;
    COL_TRY(text_settle(query->text, err));
    return text_finish(query->text, NULL, err);
}

static col_status open_text(col_query *query, col_error *err) {
    static const col_text_options guess_all = COL_TEXT_OPTIONS_INIT;
    col_listener *listener;
    ARENA_NEW(listener, &query->arena, 1, err);
    *listener = (col_listener){pass_notice_on, .context = query};
    col_text_request request = {.options = &guess_all,
                                .split_bytes = TEXT_SPLIT_BYTES,
                                .threads = query->options.threads,
                                .cancel = query->options.cancel,
                                .listener = listener};
    COL_TRY(list_text_files(query, &request, err));
    col_status status = survey_text(query, &request, err);
    if (status != COL_OK && err)
        strncat(err->message, whose_options(err->message),
                sizeof err->message - strlen(err->message) - 1);
    COL_TRY(status);
    COL_TRY(text_source(query->text, &query->source, err));

    col_type *schema; /* A copy, since a sort destroys its input early. */
    ARENA_NEW(schema, &query->arena, 1, err);
    COL_TRY(type_copy(&query->arena, query->source->schema, schema, err));
    query->schema = schema;
    return type_link(schema, err);
}

static col_status open_orc(col_query *query, const col_syntax *where, col_error *err) {
    col_filter filter = filter_wrap(where);
    col_read_options options = COL_READ_OPTIONS_INIT;
    options.threads = query->options.threads;
    options.memory_limit = query->options.memory_limit;
    options.partition_filter = where ? &filter : NULL;
    COL_TRY(table_open(&query->statement.path, 1, &options, &query->reader, err));
    query->schema = query->reader->schema;
    return COL_OK;
}

col_status query_open_input(col_query *query, const col_syntax *filter, col_error *err) {
    static const col_type no_columns = {KIND_STRUCT, FORM_STRUCT, .node_count = 1};
    query->schema = &no_columns;
    if (!query->statement.path) return COL_OK;
    bool holds_orc;
    COL_TRY(path_holds_orc(query->statement.path, &holds_orc, err));
    return holds_orc ? open_orc(query, filter, err) : open_text(query, err);
}

col_status query_open_table(col_query *query, col_error *err) {
    const char *path = query->statement.path;
    bool holds_orc;
    COL_TRY(path_holds_orc(path, &holds_orc, err));
    if (!holds_orc)
        return col_fail(err, COL_EINVAL,
                        "%s: this statement needs ORC files; load text with colconvert first",
                        path);
    return open_orc(query, NULL, err);
}

void query_close_input(col_query *query) {
    source_destroy(query->source);
    col_scan_close(query->scan);
    col_reader_close(query->reader);
    if (query->text) text_close(query->text);
    query->source = NULL;
    query->scan = NULL;
    query->reader = NULL;
    query->text = NULL;
}
