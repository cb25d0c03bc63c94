/* Building one stripe: rows are dealt out to row groups and columns. */
#include "write/stripe.h"

#include "base/limits.h"

enum {
    UNINDEXED_GROUP = 10000, /* Without an index, groups still pace the checks on dictionaries. */
    LARGEST_SLICE = 8192, /* Rows of a column that stay in the cache from one pass to the next. */
};

col_chunker layout_chunker(const col_layout *layout) {
    return (col_chunker){
        {layout->codec, layout->level, NULL}, checksum_kernels(cpu_best()), layout->block_size};
}

static col_status init_columns(col_stripe_context *context, const col_type *type, col_cpu cpu,
                               col_error *err) {
    COL_TRY(column_writer_init(&context->columns[type->id], type, context->layout->fpp[type->id],
                               cpu, err));
    for (uint32_t i = 0; i < type->child_count; i++)
        COL_TRY(init_columns(context, &type->children[i], cpu, err));
    return COL_OK;
}

static col_status init_builder(col_stripe_builder *builder, const col_layout *layout,
                               col_error *err) {
    COL_TRY_ALLOC(builder, err);
    col_stripe_context *context = &builder->context;
    context->layout = layout;
    context->chunker = layout_chunker(layout);
    context->columns = calloc(layout->schema->node_count, sizeof *context->columns);
    COL_TRY_ALLOC(context->columns, err);
    return init_columns(context, layout->schema, cpu_best(), err);
}

col_status stripe_builder_new(const col_layout *layout, col_stripe_builder **out, col_error *err) {
    *out = calloc(1, sizeof **out);
    col_status status = init_builder(*out, layout, err);
    if (status != COL_OK) {
        stripe_builder_free(*out);
        *out = NULL;
    }
    return status;
}

static size_t column_count(const col_stripe_builder *builder) {
    return builder->context.layout->schema->node_count;
}

static void area_free(col_stripe_area *area) {
    buf_free(&area->bytes);
    buf_free(&area->streams);
    buf_free(&area->chunks);
}

void stripe_builder_free(col_stripe_builder *builder) {
    if (!builder) return;
    col_stripe_context *context = &builder->context;
    for (size_t i = 0; context->columns && i < column_count(builder); i++)
        column_writer_free(&context->columns[i]);
    free(context->columns);
    arena_free(&context->scratch);
    arena_free(&context->stripe);
    buf_free(&context->plain);
    compressor_free(&context->chunker.compressor);
    area_free(&context->index);
    area_free(&context->data);
    buf_free(&builder->encoded_stats);
    free(builder);
}

void stripe_builder_reset(col_stripe_builder *builder) {
    col_stripe_context *context = &builder->context;
    for (size_t i = 0; i < column_count(builder); i++) column_writer_reset(&context->columns[i]);
    arena_reset(&context->stripe);
    col_stripe_area *areas[] = {&context->index, &context->data};
    for (size_t i = 0; i < COL_COUNT(areas); i++)
        areas[i]->bytes.size = areas[i]->streams.size = areas[i]->chunks.size = 0;
    builder->rows = builder->encoded_stats.size = 0;
}

uint64_t stripe_builder_rows(const col_stripe_builder *builder) {
    return builder->rows;
}

static col_status end_group(col_stripe_builder *builder, col_error *err) {
    for (size_t i = 0; i < column_count(builder); i++)
        COL_TRY(column_end_group(&builder->context, &builder->context.columns[i], err));
    builder->group_rows = 0;
    return COL_OK;
}

col_status stripe_builder_add(col_stripe_builder *builder, const col_batch *batch, col_error *err) {
    col_stripe_context *context = &builder->context;
    const col_layout *layout = context->layout;
    uint64_t stride = layout->stride ? layout->stride : UNINDEXED_GROUP;
    assert(batch->column_count == layout->schema->child_count);
    if (batch->rows > LIMIT_STRIPE_ROWS - builder->rows)
        return col_fail(err, COL_ELIMIT, "a stripe has more than %" PRIu64 " rows",
                        LIMIT_STRIPE_ROWS);

    for (size_t at = 0, n; at < batch->rows; at += n) {
        n = COL_MIN(COL_MIN(batch->rows - at, stride - builder->group_rows), LARGEST_SLICE);
        for (size_t i = 0; builder->group_rows == 0 && i < column_count(builder); i++)
            column_start_group(&context->columns[i]);
        col_batch slice = *batch;
        arena_reset(&context->scratch);
        if (n < batch->rows) COL_TRY(batch_slice(&context->scratch, batch, at, n, &slice, err));
        col_vector root = {.type = layout->schema, .length = n, .children = slice.columns};
        COL_TRY(column_add(context, context->columns, &root, NULL, err));
        builder->rows += n;
        builder->group_rows += n;
        if (builder->group_rows == stride) COL_TRY(end_group(builder, err));
    }
    return COL_OK;
}

static col_status put_footer(col_stripe_builder *builder, const col_stripe_column *encodings,
                             col_error *err) {
    col_stripe_context *context = &builder->context;
    col_buf *out = &context->data.bytes;
    builder->data_size = out->size;
    context->plain.size = 0;
    COL_TRY(stripe_footer_encode(&context->index, &context->data, encodings, column_count(builder),
                                 &context->scratch, &context->plain, err));
    COL_TRY(chunker_write(&context->chunker, buf_str(&context->plain), out, err));
    builder->footer_checksum = context->chunker.checksums->of(out->data + builder->data_size,
                                                              out->size - builder->data_size);
    return COL_OK;
}

col_status stripe_builder_seal(col_stripe_builder *builder, col_error *err) {
    col_stripe_context *context = &builder->context;
    size_t count = column_count(builder);
    if (builder->rows == 0) return COL_OK;
    if (builder->group_rows) COL_TRY(end_group(builder, err));

    col_stripe_column *encodings;
    col_str *stats;
    arena_reset(&context->scratch);
    ARENA_ARRAY(encodings, &context->scratch, count, err);
    ARENA_ARRAY(stats, &context->scratch, count, err);
    for (size_t i = 0; i < count; i++) {
        col_column_writer *w = &context->columns[i];
        COL_TRY(column_seal(context, w, &encodings[i], err));
        COL_TRY(stats_encode(w->type, &w->index.stripe.stats, &context->scratch, &stats[i], err));
    }
    /* After the last stream, where other readers never look. */
    for (size_t i = 0; i < count; i++) {
        col_column_index *index = &context->columns[i].index;
        COL_TRY_ALLOC(index->fpp == 0 || column_index_put_filter(index, &context->data.bytes), err);
    }
    COL_TRY(stripe_stats_encode(stats, count, &context->scratch, &builder->encoded_stats, err));
    return put_footer(builder, encodings, err);
}
