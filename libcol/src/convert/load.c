#include "convert/load.h"

#include "convert/files.h"
#include "expr/expr.h"
#include "sort/regroup.h"
#include "sort/sort.h"

/* As far as can be told before the input is open. */
static bool will_sort(const col_load *load) {
    const col_reader *existing = txn_existing(load->txn);
    for (size_t i = 0; i < load->partition_spec_count; i++)
        if (!load->partition_specs[i].value) return true;
    return load->sort_term_count ||
           (!load->partition_spec_count && existing && existing->constant_count);
}

col_status load_begin(col_load *load, const char *path, const col_write_options *options,
                      col_error *err) {
    const col_write_options *o = &load->options;
    if (!path || !*path) return col_fail(err, COL_EINVAL, "the output has no path");
    COL_TRY_ALLOC(load->path = arena_strdup(&load->arena, path), err);
    COL_TRY(load_read_options(load, options, err));
    col_txn_request request = {path,       o->mode,   load->partition_spec_count > 0,
                               o->threads, o->cancel, o->listener};
    COL_TRY(txn_begin(&request, &load->txn, err));
    load_budget(load, will_sort(load), 0);
    return COL_OK;
}

bool load_keeps_splits(const col_load *load) {
    return !load->where && !load->items && !will_sort(load);
}

static col_status check_selected_names(const col_type *schema, col_error *err) {
    for (uint32_t i = 0; i < schema->child_count; i++) {
        col_str name = str_from(schema->children[i].name);
        for (uint32_t j = 0; j < i; j++)
            if (names_match(name, str_from(schema->children[j].name)))
                return col_fail(err, COL_EINVAL,
                                "--select: two columns are named \"%s\"; rename one with AS",
                                name.ptr);
    }
    return COL_OK;
}

/* Otherwise the layout, which knows only the files' columns, would call the name unknown. */
static col_status check_blooms(col_load *load, const col_target *target, col_error *err) {
    col_name_item *items;
    size_t count;
    if (!target->partition_count || !load->options.bloom || !*load->options.bloom) return COL_OK;
    COL_TRY(name_list_parse(&load->arena, load->options.bloom, ':', &items, &count, err));
    for (size_t i = 0; i < count; i++) {
        col_str name = str_from(items[i].name);
        if (type_field(target->schema, name) && !type_field(target->file_schema, name))
            return col_fail(err, COL_EINVAL,
                            "\"%s\" is a partition column, which prunes without a filter",
                            name.ptr);
    }
    return COL_OK;
}

static col_status apply_expressions(const col_load *load, col_source **source, col_error *err) {
    if (!load->where && !load->items) return COL_OK;
    col_source *input = *source;
    *source = NULL;
    const char *options = load->where ? "--where or --select" : "--select";
    COL_TRY_WITHIN(expr_source(input, load->where, load->items, load->item_count, source, err), err,
                   "%s", load->items ? options : "--where");
    return load->items ? check_selected_names((*source)->schema, err) : COL_OK;
}

/* The partition's number comes first, if there is one. */
static col_status plan_sort_keys(col_load *load, const col_target *target,
                                 col_sort_request *request, col_error *err) {
    const col_type *stored = target->file_schema;
    col_sort_key *keys;
    ARENA_NEW(keys, &load->arena, load->sort_term_count + 1, err);
    request->keys = keys;
    request->grouped = target->dynamic_count > 0;
    if (request->grouped) keys[request->key_count++].column = stored->child_count;
    for (size_t i = 0; i < load->sort_term_count; i++) {
        col_sort_term term = load->sort_terms[i];
        const col_type *column;
        COL_TRY(type_find(target->schema, term.name, &column, err));
        if (column->parent != target->schema || !type_is_flat(column))
            return col_fail(err, COL_EINVAL,
                            "\"%s\" is nested; derive a plain column with --select", term.name);
        column = type_field(stored, str_from(column->name));
        if (!column) continue; /* A partition column, which has one value in each file. */
        keys[request->key_count++] = (col_sort_key){(uint32_t)(column - stored->children),
                                                    term.descending, !term.descending};
    }
    return COL_OK;
}

static col_status describe_schema(const col_type *schema, char **out, col_error *err) {
    col_buf text = {0};
    schema_print(schema, &text);
    buf_push(&text, '\0');
    free(*out);
    *out = (char *)text.data;
    return buf_status(&text, err);
}

/* *source is always the caller's to destroy. */
static col_status write_rows(col_load *load, col_partitions *partitions, col_source **source,
                             bool stripe_sized, col_error *err) {
    const col_write_options *o = &load->options;
    const col_target *target = partitions->target;
    load_budget(load, will_sort(load), target->schema->node_count - 1);
    col_layout layout;
    col_sort_request sort = {.limit = UINT64_MAX,
                             .memory_limit = load->sort_memory,
                             .split_bytes = o->stripe_size,
                             .scratch_directory = txn_scratch_directory(load->txn),
                             .threads = o->threads,
                             .cancel = o->cancel};
    COL_TRY_WITHIN(check_blooms(load, target, err), err, "--bloom");
    COL_TRY(layout_init(&layout, &load->arena, target->file_schema, o, err));
    COL_TRY_WITHIN(plan_sort_keys(load, target, &sort, err), err, "--sort-by");
    COL_TRY(describe_schema(target->schema, &load->summary.schema, err));
    if (target->dynamic_count) COL_TRY(partitions_source(partitions, source, err));
    if (sort.key_count)
        COL_TRY(sort_source(*source, &sort, source, err));
    else if (!stripe_sized || !load_keeps_splits(load))
        COL_TRY(regroup_source(source, o->stripe_size, o->threads, o->cancel, err));
    return files_write(load, &layout, partitions, *source, sort.key_count || !load->input_is_text,
                       err);
}

col_status load_stage(col_load *load, col_source *source, bool stripe_sized, col_error *err) {
    col_target target = {0};
    col_partitions partitions;
    partitions_init(&partitions, &target, &load->options);
    col_status status = load->summary.schema ? txn_reset(load->txn, err) : COL_OK;
    if (status == COL_OK) status = apply_expressions(load, &source, err);
    if (status == COL_OK) status = target_plan(load, &source, &target, err);
    if (status == COL_OK) status = write_rows(load, &partitions, &source, stripe_sized, err);
    source_destroy(source);
    partitions_free(&partitions);
    return status;
}

/* One attempt to add the staged rows of an outdated load to the table as it now is. */
static col_status load_staged_rows(col_load *again, const col_load *first, col_error *err) {
    col_write_options options = first->options;
    options.select = options.where = options.sort_by = NULL; /* The staged rows are past those. */
    options.strict_partitions = false;
    COL_TRY(load_begin(again, first->path, &options, err));
    for (size_t i = 0; i < again->partition_spec_count; i++) again->partition_specs[i].value = NULL;
    const char *staged = txn_outdated(first->txn);
    return load_orc(again, &staged, 1, err);
}

col_status load_commit_once_read(col_load *load, const col_reader *origin, col_error *err) {
    col_status status = txn_commit(load->txn, origin, err);
    /* The staged rows say which partitions to replace, and so cannot ask for one to be emptied. */
    if (load->options.mode == COL_REPLACE_PARTITIONS && load->summary.partitions &&
        !load->summary.rows)
        return status;
    for (bool outdated = status != COL_OK && txn_outdated(load->txn); outdated;) {
        col_load again = {0};
        status = load_staged_rows(&again, load, err);
        outdated = status != COL_OK && again.txn && txn_outdated(again.txn);
        again.summary.input_bytes = load->summary.input_bytes;
        again.summary.rows_rejected = load->summary.rows_rejected;
        again.summary.lines_skipped = load->summary.lines_skipped;
        if (status == COL_OK) free(load->summary.schema);
        load_end(&again, status, status == COL_OK ? &load->summary : NULL);
    }
    return status;
}

static void mention_absent_columns(const col_load *load) {
    if (load->absent_count == 1)
        listener_notice(load->options.listener,
                        "%s: the input has no column \"%s\", so it is null in the new rows",
                        load->path, load->absent_column);
    if (load->absent_count > 1)
        listener_notice(load->options.listener,
                        "%s: the input lacks \"%s\" and %zu more of the table's columns, so they "
                        "are null in the new rows",
                        load->path, load->absent_column, load->absent_count - 1);
}

col_status load_end(col_load *load, col_status status, col_write_summary *summary) {
    if (status == COL_OK) mention_absent_columns(load);
    if (status != COL_OK || !summary) free(load->summary.schema);
    if (summary) *summary = status == COL_OK ? load->summary : (col_write_summary){0};
    txn_close(load->txn);
    arena_free(&load->arena);
    *load = (col_load){0};
    return status;
}
