/* Stringing sealed stripes together into a file. */
#include "base/io.h"
#include "write/flusher.h"
#include "write/stripe.h"

enum { SMALL_WRITE = 1 << 16 }; /* Less is held back, so a small file takes one system call. */

typedef struct {
    col_tally tally;
    col_sketch sketch;
    col_buf filter_offsets, filter_pages;
} column_totals;

struct col_file_writer {
    const col_layout *layout;
    int fd;
    const col_partition_value *partition;
    size_t partition_count;

    col_file_totals totals;
    uint64_t written; /* Bytes given to the system. */
    col_flusher flusher;
    col_buf held;
    col_buf stripes, footer_checksums, stripe_stats;
    column_totals columns[];
};

static void init_totals(col_file_writer *w, const col_type *type) {
    tally_init(&w->columns[type->id].tally, type, CPU_BASELINE); /* It only ever merges. */
    for (uint32_t i = 0; i < type->child_count; i++) init_totals(w, &type->children[i]);
}

col_status file_writer_new(const col_layout *layout, int fd, const col_partition_value *partition,
                           size_t partition_count, col_file_writer **out, col_error *err) {
    col_file_writer *w = *out =
        calloc(1, sizeof *w + layout->schema->node_count * sizeof *w->columns);
    COL_TRY_ALLOC(w, err);
    w->layout = layout;
    w->fd = w->flusher.fd = fd;
    w->partition = partition;
    w->partition_count = partition_count;
    init_totals(w, layout->schema);
    buf_puts(&w->held, "ORC"); /* A failure shows at the first write. */
    w->totals.bytes = w->held.size;
    return COL_OK;
}

void file_writer_free(col_file_writer *w) {
    if (!w) return;
    flusher_finish(&w->flusher, NULL);
    for (size_t i = 0; i < w->layout->schema->node_count; i++) {
        tally_free(&w->columns[i].tally);
        sketch_free(&w->columns[i].sketch);
        buf_free(&w->columns[i].filter_offsets);
        buf_free(&w->columns[i].filter_pages);
    }
    buf_free(&w->held);
    buf_free(&w->stripes);
    buf_free(&w->footer_checksums);
    buf_free(&w->stripe_stats);
    free(w);
}

col_file_totals file_writer_totals(const col_file_writer *w) {
    return w->totals;
}

static col_status write_out(col_file_writer *w, const col_buf *bytes, col_error *err) {
    COL_TRY(buf_status(bytes, err));
    COL_TRY(io_write(w->fd, bytes->data, bytes->size, err));
    w->written += bytes->size;
    return COL_OK;
}

static col_status put(col_file_writer *w, const col_buf *bytes, col_error *err) {
    w->totals.bytes += bytes->size;
    if (w->held.size + bytes->size <= SMALL_WRITE) {
        buf_append(&w->held, bytes->data, bytes->size);
        return buf_status(&w->held, err);
    }
    COL_TRY(write_out(w, &w->held, err));
    w->held.size = 0;
    COL_TRY(write_out(w, bytes, err));
    flusher_advance(&w->flusher, w->written);
    return COL_OK;
}

/* The first stripe, which is often the only one, hands its sketch over. */
static bool take_sketch(col_sketch *file, col_sketch *stripe) {
    if (file->table.size) return sketch_merge(file, stripe);
    col_sketch empty = *file;
    *file = *stripe;
    *stripe = empty;
    return true;
}

static bool merge_column(column_totals *totals, col_column_index *index, uint64_t data_start) {
    if (index->fpp > 0) {
        uint64_t offset = data_start + index->filter_offset;
        buf_append(&totals->filter_offsets, &offset, sizeof offset);
        buf_append(&totals->filter_pages, &index->filter_pages, sizeof index->filter_pages);
    }
    return tally_merge(&totals->tally, &index->stripe.stats) &&
           take_sketch(&totals->sketch, &index->sketch) && !totals->filter_offsets.failed &&
           !totals->filter_pages.failed;
}

col_status file_writer_append(col_file_writer *w, col_stripe_builder *builder, col_error *err) {
    if (builder->rows == 0) return COL_OK;
    const col_stripe_context *stripe = &builder->context;
    col_stripe_info info = {w->totals.bytes,    stripe->index.bytes.size,
                            builder->data_size, stripe->data.bytes.size - builder->data_size,
                            builder->rows,      w->totals.rows};
    buf_append(&w->stripes, &info, sizeof info);
    buf_append(&w->footer_checksums, &builder->footer_checksum, sizeof builder->footer_checksum);
    buf_append(&w->stripe_stats, builder->encoded_stats.data, builder->encoded_stats.size);
    COL_TRY_ALLOC(!w->stripes.failed && !w->footer_checksums.failed && !w->stripe_stats.failed,
                  err);
    for (size_t i = 0; i < w->layout->schema->node_count; i++)
        COL_TRY_ALLOC(merge_column(&w->columns[i], &stripe->columns[i].index, info.index_size),
                      err);

    COL_TRY(put(w, &stripe->index.bytes, err));
    COL_TRY(put(w, &stripe->data.bytes, err));
    w->totals.rows += builder->rows;
    w->totals.stripes++;
    stripe_builder_reset(builder);
    return COL_OK;
}

static col_status put_tail(col_file_writer *w, col_chunker *chunker, col_arena *arena,
                           col_error *err) {
    col_column_summary *columns;
    ARENA_ARRAY(columns, arena, w->layout->schema->node_count, err);
    for (size_t i = 0; i < w->layout->schema->node_count; i++) {
        column_totals *totals = &w->columns[i];
        columns[i] = (col_column_summary){&totals->tally.stats,
                                          type_is_flat(totals->tally.type) ? &totals->sketch : NULL,
                                          BUF_ITEMS(&totals->filter_offsets, uint64_t),
                                          BUF_ITEMS(&totals->filter_pages, uint32_t)};
    }
    col_tail tail = {.schema = w->layout->schema,
                     .stride = w->layout->stride,
                     .offset = w->totals.bytes,
                     .stripes = BUF_ITEMS(&w->stripes, col_stripe_info),
                     .stripe_footer_checksums = BUF_ITEMS(&w->footer_checksums, uint64_t),
                     .stripe_count = w->totals.stripes,
                     .stripe_stats = buf_str(&w->stripe_stats),
                     .columns = columns,
                     .partition = w->partition,
                     .partition_count = w->partition_count};
    COL_TRY(tail_encode(&tail, chunker, arena, &w->held, err));
    COL_TRY(write_out(w, &w->held, err));
    w->totals.bytes = w->written;
    return flusher_finish(&w->flusher, err);
}

col_status file_writer_finish(col_file_writer *w, col_error *err) {
    col_arena arena = {0};
    col_chunker chunker = layout_chunker(w->layout);
    col_status status = put_tail(w, &chunker, &arena, err);
    compressor_free(&chunker.compressor);
    arena_free(&arena);
    return status;
}
