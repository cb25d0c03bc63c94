#include "convert/files.h"

typedef struct {
    const col_partition_value *partition;
    bool is_open;
    int fd;
    col_file_writer *writer;
} output_file;

typedef struct {
    col_sink sink; /* For dynamic partitions. */
    col_load *load;
    const col_layout *layout;
    const col_partitions *partitions;
    bool report_progress, is_placeholder;
    uint64_t rows_committed;
    output_file current; /* That of the last stripe committed. */
    atomic_uint_fast64_t files, rows, stripes, bytes;
} output;

/* ---- Files ---- */

static col_status start_writer(output *o, output_file *file, col_error *err) {
    file->is_open = true;
    return file_writer_new(o->layout, file->fd, file->partition,
                           o->partitions->target->partition_count, &file->writer, err);
}

static col_status open_file(output *o, const col_partition_value *partition, output_file *file,
                            col_error *err) {
    const col_load *load = o->load;
    if (++o->files > load->options.max_files)
        return col_fail(err, COL_ELIMIT,
                        "%s: more than %" PRIu64 " files; raise --max-files or --file-size",
                        load->path, load->options.max_files);
    file->partition = partition;
    COL_TRY(txn_create_file(load->txn, partition, o->partitions->target->partition_count, &file->fd,
                            err));
    return start_writer(o, file, err);
}

static col_status append_stripe(const output *o, output_file *file, col_stripe_builder *builder,
                                col_error *err) {
    COL_TRY_WITHIN(file_writer_append(file->writer, builder, err), err, "%s", o->load->path);
    return COL_OK;
}

static col_status finish_file(output *o, output_file *file, col_error *err) {
    COL_TRY_WITHIN(file_writer_finish(file->writer, err), err, "%s", o->load->path);
    col_file_totals totals = file_writer_totals(file->writer);
    o->rows += totals.rows;
    o->stripes += totals.stripes;
    o->bytes += totals.bytes;
    return COL_OK;
}

/* Finishes the file unless `status` is a failure, and closes it either way. */
static col_status close_file(output *o, output_file *file, col_status status, col_error *err) {
    if (!file->is_open) return status;
    if (status == COL_OK) status = finish_file(o, file, err);
    file_writer_free(file->writer);
    col_status closed = txn_close_file(o->load->txn, file->fd, status == COL_OK ? err : NULL);
    *file = (output_file){0};
    return status == COL_OK ? closed : status;
}

static void report_rows(output *o, uint64_t rows) {
    const col_listener *listener = o->load->options.listener;
    o->rows_committed += rows;
    if (o->report_progress && listener && listener->progress)
        listener->progress(listener->context, o->rows_committed, 0, 0);
}

/* One call at a time, in the order of the rows. */
static col_status commit_stripe(output *o, const col_partition_value *partition,
                                col_stripe_builder *builder, col_error *err) {
    output_file *file = &o->current;
    if (file->is_open && (file->partition != partition ||
                          (txn_is_table(o->load->txn) &&
                           file_writer_totals(file->writer).bytes >= o->load->options.file_size)))
        COL_TRY(close_file(o, file, COL_OK, err));
    if (!file->is_open) COL_TRY(open_file(o, partition, file, err));
    return append_stripe(o, file, builder, err);
}

/* With no rows, the output must still say what its columns are. */
static col_status open_empty_file(output *o, col_error *err) {
    const col_target *target = o->partitions->target;
    col_txn *txn = o->load->txn;
    bool empties_partition = o->load->options.mode == COL_REPLACE_PARTITIONS &&
                             target->partition_count && !target->dynamic_count;
    o->is_placeholder = !empties_partition;
    if (o->is_placeholder) txn_mark_placeholder(txn);
    if (!target->dynamic_count) return open_file(o, target->partition, &o->current, err);
    col_partition_value *nulls;
    ARENA_ARRAY(nulls, &o->load->arena, target->partition_count, err);
    for (size_t i = 0; i < target->partition_count; i++) {
        nulls[i] = target->partition[i];
        nulls[i].datum = (col_datum){.is_null = true};
    }
    o->current.partition = nulls;
    COL_TRY(txn_create_schema_file(txn, &o->current.fd, err));
    return start_writer(o, &o->current, err);
}

/* ---- Without dynamic partitions ---- */

static col_status commit_plain(void *context, col_stripe_builder *builder, col_error *err) {
    output *o = context;
    uint64_t rows = stripe_builder_rows(builder);
    /* Appending writes nothing then, but empties the builder. */
    if (!rows) return o->current.is_open ? append_stripe(o, &o->current, builder, err) : COL_OK;
    report_rows(o, rows);
    return commit_stripe(o, o->partitions->target->partition, builder, err);
}

/* ---- With them ---- */

typedef struct {
    output *output;
    col_stripe_builder *builder;
    const col_found_partition *partition;
    uint64_t rows;
} partition_lane;

static col_status open_lane(col_sink *sink, void **out, col_error *err) {
    partition_lane *lane = *out = calloc(1, sizeof *lane);
    COL_TRY_ALLOC(lane, err);
    lane->output = (output *)sink;
    return stripe_builder_new(lane->output->layout, &lane->builder, err);
}

static col_status consume_rows(void *context, size_t split, const col_batch *batch,
                               col_error *err) {
    (void)split;
    partition_lane *lane = context;
    col_batch stored = {batch->rows, batch->column_count - 1, batch->columns};
    const int64_t *numbers = batch->columns[stored.column_count].values;
    lane->partition = BUF_ITEMS(&lane->output->partitions->found, col_found_partition) + numbers[0];
    return stripe_builder_add(lane->builder, &stored, err);
}

/* A partition of one stripe needs no place in the order: threads write those side by side. But null
 * and empty text share a folder, whose files are read in the order of their creation. */
static bool needs_order(const partition_lane *lane) {
    const col_partition_value *values = lane->partition->values;
    for (size_t i = 0; i < lane->output->partitions->target->partition_count; i++)
        if (values[i].datum.is_null ||
            (values[i].type.form == FORM_STR && !values[i].datum.value.str.len))
            return true;
    return lane->rows < lane->partition->rows;
}

static col_status seal_stripe(void *context, col_error *err) {
    partition_lane *lane = context;
    lane->rows = stripe_builder_rows(lane->builder);
    COL_TRY(stripe_builder_seal(lane->builder, err));
    if (needs_order(lane)) return COL_OK;
    output_file file = {0};
    col_status status = open_file(lane->output, lane->partition->values, &file, err);
    if (status == COL_OK) status = append_stripe(lane->output, &file, lane->builder, err);
    return close_file(lane->output, &file, status, err);
}

static col_status commit_partitioned(void *context, col_error *err) {
    partition_lane *lane = context;
    report_rows(lane->output, lane->rows);
    if (!needs_order(lane)) return COL_OK;
    return commit_stripe(lane->output, lane->partition->values, lane->builder, err);
}

static void close_lane(void *context) {
    partition_lane *lane = context;
    stripe_builder_free(lane->builder);
    free(lane);
}

col_status files_write(col_load *load, const col_layout *layout, const col_partitions *partitions,
                       col_source *source, bool report_progress, col_error *err) {
    output o = {{open_lane, consume_rows, seal_stripe, commit_partitioned, close_lane, false},
                load,
                layout,
                partitions,
                .report_progress = report_progress};
    col_stripe_sink plain;
    stripe_sink_init(&plain, layout, commit_plain, &o);
    const col_target *target = partitions->target;
    col_status status = pipeline_run(source, target->dynamic_count ? &o.sink : &plain.sink,
                                     load->options.threads, load->options.cancel, err);
    if (status == COL_OK && !o.files) status = open_empty_file(&o, err);
    COL_TRY(close_file(&o, &o.current, status, err));

    if (o.is_placeholder && txn_existing(load->txn)) o.files = o.bytes = 0;
    col_write_summary *summary = &load->summary;
    summary->rows = o.rows;
    summary->stripes = o.stripes;
    summary->files = o.files;
    summary->output_bytes = o.bytes;
    summary->partitions = target->dynamic_count ? BUF_COUNT(&partitions->found, col_found_partition)
                                                : target->partition_count && o.files;
    return COL_OK;
}
