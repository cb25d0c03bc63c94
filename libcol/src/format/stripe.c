/* Reading a stripe's footer: where each stream lies, and the checksums of its chunks. */
#include "format/internal.h"

const char *stream_kind_name(col_stream_kind kind) {
    static const char *const names[STREAM_KIND_COUNT] = {
        "PRESENT",   "DATA",      "LENGTH",       "DICTIONARY_DATA",  "DICTIONARY_COUNT",
        "SECONDARY", "ROW_INDEX", "BLOOM_FILTER", "BLOOM_FILTER_UTF8"};
    return names[kind];
}

const char *encoding_name(col_encoding encoding) {
    static const char *const names[ENCODING_COUNT] = {"DIRECT", "DICTIONARY", "DIRECT_V2",
                                                      "DICTIONARY_V2"};
    return names[encoding];
}

col_status stripe_fail_within(size_t stripe, const col_type *column, col_status status,
                              col_error *err) {
    if (column && column->parent) column_fail_within(column, status, err);
    return col_fail_within(err, status, "stripe %zu", stripe);
}

typedef struct {
    const col_chunk *next, *end;
} chunk_table;

static col_status load_chunk_table(col_str bytes, col_arena *arena, chunk_table *out,
                                   col_error *err) {
    if (bytes.len % sizeof(col_chunk)) return col_fail_corrupt(err, "the chunk table is cut short");
    out->next = (const void *)arena_copy(arena, bytes.ptr, bytes.len); /* To align it. */
    COL_TRY_ALLOC(out->next, err);
    out->end = out->next + bytes.len / sizeof(col_chunk);
    return COL_OK;
}

static col_status take_chunks(chunk_table *table, col_region *region, col_error *err) {
    uint64_t size = 0;
    region->chunks = table->next;
    while (size < region->size && table->next < table->end && table->next->stored_size)
        size += table->next++->stored_size;
    region->chunk_count = (size_t)(table->next - region->chunks);
    return size == region->size ? COL_OK
                                : col_fail_corrupt(err, "the chunk table does not fit the streams");
}

static col_status place_streams(const Pb__StripeFooter *footer, const col_stripe *stripe,
                                chunk_table *table, col_arena *arena, col_stripe_column *columns,
                                col_error *err) {
    const col_file *file = stripe->file;
    uint64_t offset = stripe->info->offset;
    uint64_t left = stripe->info->index_size + stripe->info->data_size;
    col_region *regions;
    ARENA_ARRAY(regions, arena, footer->n_streams, err);
    for (size_t i = 0; i < footer->n_streams; i++) {
        const Pb__Stream *stream = footer->streams[i];
        if (stream->length > left) return col_fail_corrupt(err, "a stream runs past its stripe");
        regions[i] = (col_region){offset, stream->length, NULL, 0};
        offset += stream->length;
        left -= stream->length;
        if (stripe->has_checksums) COL_TRY(take_chunks(table, &regions[i], err));
        if (stream->kind >= STREAM_KIND_COUNT) continue; /* Encrypted data, for one. */
        uint64_t id = (uint64_t)stream->column + file->root_wrapped;
        if (id >= file->schema->node_count)
            return col_fail_corrupt(err, "a stream belongs to no column");
        columns[id].streams[stream->kind] = &regions[i];
    }
    return COL_OK;
}

static col_status read_encodings(const Pb__StripeFooter *footer, const col_file *file,
                                 col_stripe_column *columns, col_error *err) {
    for (uint32_t id = file->root_wrapped, i = 0; id < file->schema->node_count; id++, i++) {
        if (i >= footer->n_columns) return col_fail_corrupt(err, "a column has no encoding");
        const Pb__Encoding *encoding = footer->columns[i];
        if (encoding->kind == UINT32_MAX) continue; /* cuDF's way of saying DIRECT, for a struct. */
        if (encoding->kind >= ENCODING_COUNT)
            return col_fail(err, COL_EUNSUPPORTED, "unknown encoding %u", encoding->kind);
        columns[id].encoding = encoding->kind;
        columns[id].dictionary_size = encoding->dictionary_size;
        columns[id].bloom_encoding = encoding->bloom_encoding;
    }
    return COL_OK;
}

static col_status load(col_file_reader *reader, col_arena *arena, col_stripe *stripe,
                       col_error *err) {
    const col_file *file = stripe->file;
    const col_stripe_info *info = stripe->info;
    const Pb__FooterAddition *tail = file->state->addition;
    col_region region = {info->offset + info->index_size + info->data_size, info->footer_size, NULL,
                         0};
    Pb__StripeFooter *footer;
    COL_TRY(read_message(reader, &region,
                         tail ? &tail->stripe_footer_checksums[stripe->index] : NULL,
                         &pb__stripe_footer__descriptor, "its footer", arena, &footer, err));
    stripe->zone = str_from_proto(footer->writer_zone);

    /* The table travels with the stripe, so it survives Hive's concatenation of files. */
    col_str addition = addition_body(footer->addition);
    chunk_table table = {0};
    stripe->has_checksums = addition.ptr != NULL;
    if (addition.ptr)
        COL_TRY(load_chunk_table(addition, arena, &table, err));
    else if (tail)
        return col_fail_corrupt(err, "its checksums are missing");

    col_stripe_column *columns;
    ARENA_NEW(columns, arena, file->schema->node_count, err);
    stripe->columns = columns;
    COL_TRY(read_encodings(footer, file, columns, err));
    return place_streams(footer, stripe, &table, arena, columns, err);
}

col_status stripe_load(col_file_reader *reader, size_t index, col_arena *arena, col_stripe *out,
                       col_error *err) {
    const col_file *file = reader->file;
    *out = (col_stripe){.file = file, .index = index, .info = &file->stripes[index]};
    out->group_count = file_group_count(file, index);
    col_status status = load(reader, arena, out, err);
    return status == COL_OK ? COL_OK : stripe_fail_within(index, NULL, status, err);
}

col_status region_verify(col_file_reader *reader, const col_region *region, col_error *err) {
    col_stream *stream = &reader->metadata;
    stream_open(stream, &reader->io, region);
    do {
        stream->window.pos = stream->window.end;
        COL_TRY(stream_fill(stream, 1, err));
    } while (cursor_left(&stream->window));
    return COL_OK;
}
