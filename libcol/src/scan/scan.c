/* Opening a scan: binding its columns and filter, and planning it. */
#include "scan/plan.h"

/* A whole row group of the usual size: a chunk then decompresses straight into its batch. */
enum { DEFAULT_BATCH_ROWS = 10240, MOST_BATCH_ROWS = 1 << 24 };

static col_status name_column(col_arena *arena, const col_type *column, col_type *out,
                              col_error *err) {
    COL_TRY(type_copy(arena, column, out, err));
    if (!column->parent->parent) return COL_OK;
    col_buf path = {0};
    type_print_path(column, &path);
    out->name = arena_take(arena, &path);
    return out->name ? COL_OK : col_fail_memory(err);
}

static col_status bind_columns(col_scan *scan, const col_scan_request *request, col_error *err) {
    col_type *schema;
    uint32_t *slots;
    ARENA_ARRAY(schema, &scan->arena, 1, err);
    *schema = type_make(KIND_STRUCT);
    schema->child_count = (uint32_t)request->column_count;
    ARENA_ARRAY(schema->children, &scan->arena, request->column_count, err);
    ARENA_ARRAY(slots, &scan->arena, request->column_count, err);
    for (size_t i = 0; i < request->column_count; i++) {
        COL_TRY(scope_slot(&scan->arena, &scan->scope, request->columns[i], &slots[i], err));
        COL_TRY(name_column(&scan->arena, request->columns[i], &schema->children[i], err));
    }
    scan->schema = schema;
    scan->output_slots = slots;
    return type_link(schema, err);
}

static col_status check_column(const col_file *file, const col_type *stored, const col_type *wanted,
                               col_error *err) {
    if (stored != wanted && !type_reads_as(stored, wanted))
        return col_fail(err, COL_EUNSUPPORTED, "its type conflicts with that in the other files");
    /* The streams in the clear hold a masked copy, which must not pass for the values. */
    if (file->encrypted && memchr(file->encrypted + stored->id, true, stored->node_count))
        return col_fail(err, COL_EUNSUPPORTED,
                        "it is encrypted, and libcol has no keys; select the other columns");
    return COL_OK;
}

static col_status check_file(const col_scan *scan, size_t index, col_error *err) {
    const col_file *file = scan->reader->files[index].file;
    for (size_t i = 0; i < scan->scope.count; i++) {
        const col_type *wanted = scan->scope.columns[i],
                       *stored = reader_stored_column(file, wanted);
        if (!stored || reader_constant(scan->reader, index, wanted)) continue;
        col_status status = check_column(file, stored, wanted, err);
        if (status == COL_OK) continue;
        column_fail_within(stored, status, err);
        return col_fail_within(err, status, "%s", file->path);
    }
    return COL_OK;
}

static col_status bind_and_plan(col_scan *scan, const col_scan_request *request, col_error *err) {
    if (request->filter)
        COL_TRY(filter_bind(&scan->arena, request->filter, &scan->scope, &scan->conditions,
                            &scan->condition_count, err));
    scan->filter_slot_count = scan->scope.count;
    COL_TRY(bind_columns(scan, request, err));
    for (size_t i = 0; i < scan->reader->file_count; i++) COL_TRY(check_file(scan, i, err));
    COL_TRY(plan_prune(scan, request, err));
    return plan_splits(scan, err);
}

col_status scan_open(col_reader *reader, const col_scan_request *request, col_scan **out,
                     col_error *err) {
    col_scan *scan = *out = calloc(1, sizeof *scan);
    COL_TRY_ALLOC(scan, err);
    atomic_init(&scan->references, 1);
    scan->reader = reader_retain(reader);
    scan->scope.schema = reader->schema;
    scan->batch_rows =
        request->batch_rows ? COL_MIN(request->batch_rows, MOST_BATCH_ROWS) : DEFAULT_BATCH_ROWS;
    scan->no_pushdown = request->no_pushdown;
    scan->seek_every_group = request->seek_every_group;
    scan->cancel = request->cancel;
    col_status status = bind_and_plan(scan, request, err);
    if (status != COL_OK) {
        col_scan_close(scan);
        *out = NULL;
    }
    return status;
}

void col_scan_close(col_scan *scan) {
    if (!scan || atomic_fetch_sub(&scan->references, 1) > 1) return;
    col_reader_close(scan->reader);
    arena_free(&scan->arena);
    free(scan);
}

size_t col_scan_split_count(const col_scan *scan) {
    return scan->plan.split_count;
}

void col_scan_counters(const col_scan *scan, col_counters *out) {
    col_scan *live = (col_scan *)scan; /* C11 cannot load from a const atomic. */
    *out = scan->plan.counters;
    out->bytes_read += atomic_load(&live->bytes_read);
    out->rows_returned = atomic_load(&live->rows_returned);
    out->row_groups_wasted = atomic_load(&live->row_groups_wasted);
}
