/* Loading from ORC files and tables, reading only the columns and row groups that are needed. */
#include "convert/load.h"

#include "scan/scan.h"
#include "table/open.h"

/* A name that is not a column is left for the binder to report. */
static void mark_columns(const col_syntax *syntax, const col_type *schema, bool *needed) {
    const col_type *column;
    if (syntax->kind == SYNTAX_COLUMN &&
        syntax_find_column(syntax, schema, &column, NULL) == COL_OK) {
        while (column->parent != schema) column = column->parent;
        needed[column - schema->children] = true;
    }
    for (size_t i = 0; i < syntax->operand_count; i++)
        mark_columns(syntax->operands[i], schema, needed);
}

static bool names_only_columns(const col_syntax *syntax, const col_type *schema) {
    const col_type *column;
    if (syntax->kind == SYNTAX_COLUMN)
        return syntax_find_column(syntax, schema, &column, NULL) == COL_OK;
    for (size_t i = 0; i < syntax->operand_count; i++)
        if (!names_only_columns(syntax->operands[i], schema)) return false;
    return true;
}

static col_status choose_columns(col_load *load, const col_type *schema, col_scan_request *request,
                                 col_error *err) {
    bool *needed, all = !load->items || load->where;
    const col_type **columns;
    ARENA_NEW(needed, &load->arena, schema->child_count, err);
    ARENA_NEW(columns, &load->arena, schema->child_count, err);
    for (size_t i = 0; i < load->item_count && !all; i++) {
        const col_syntax *item = load->items[i].syntax;
        all = !item || !names_only_columns(item, schema); /* So that a typo gets a suggestion. */
        if (!all) mark_columns(item, schema, needed);
    }
    for (uint32_t i = 0; i < schema->child_count; i++)
        if (all || needed[i]) columns[request->column_count++] = &schema->children[i];
    request->columns = columns;
    return COL_OK;
}

/* A table that is rewritten onto itself keeps its partitions, unless the options say otherwise. */
static col_status keep_partitioning(col_load *load, const col_reader *reader, col_error *err) {
    if (load->options.partition_by || txn_existing(load->txn)) return COL_OK;
    bool rewrites;
    COL_TRY(txn_rewrites(load->txn, reader, &rewrites, err));
    if (!rewrites) return COL_OK;
    ARENA_NEW(load->partition_specs, &load->arena, reader->constant_count, err);
    load->partition_spec_count = reader->constant_count;
    for (size_t i = 0; i < reader->constant_count; i++)
        load->partition_specs[i].name = reader->schema->children[reader->constant_columns[i]].name;
    return COL_OK;
}

col_status load_stage_from(col_load *load, const col_reader *reader, col_source *source,
                           col_error *err) {
    for (size_t i = 0; i < reader->file_count; i++)
        load->summary.input_bytes += reader->files[i].file->size;
    col_status status = keep_partitioning(load, reader, err);
    if (status == COL_OK) return load_stage(load, source, false, err);
    source_destroy(source);
    return status;
}

static col_status load_reader(col_load *load, col_reader *reader, col_error *err) {
    col_scan_request request = {.threads = load->options.threads, .cancel = load->options.cancel};
    col_filter filter = filter_wrap(load->where);
    /* A condition on an alias has to wait for the select list. */
    if (load->where && names_only_columns(load->where, reader->schema)) {
        request.filter = &filter;
        load->where = NULL;
    }
    COL_TRY(choose_columns(load, reader->schema, &request, err));
    col_scan *scan;
    col_source *source;
    COL_TRY(scan_open(reader, &request, &scan, err));
    col_status status = scan_source(scan, 0, scan->plan.split_count, &source, err);
    col_scan_close(scan);
    COL_TRY(status);
    COL_TRY(load_stage_from(load, reader, source, err));
    return txn_commit(load->txn, reader, err);
}

col_status load_orc(col_load *load, const char *const *paths, size_t path_count, col_error *err) {
    /* No partition filter: the output's columns must not depend on which files match, and a table
     * that is rewritten must lose the files that the filter rules out. The scan skips them. */
    col_read_options options = COL_READ_OPTIONS_INIT;
    options.threads = load->options.threads;
    col_reader *reader;
    COL_TRY(table_open(paths, path_count, &options, &reader, err));
    col_status status = load_reader(load, reader, err);
    col_reader_close(reader);
    return status;
}
