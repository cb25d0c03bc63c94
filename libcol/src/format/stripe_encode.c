/* Serialising a stripe's indexes, footer and statistics. */
#include "format/encode.h"
#include "format/internal.h"

col_status row_index_encode(const col_index_entry *entries, size_t count, col_arena *arena,
                            col_buf *out, col_error *err) {
    Pb__RowIndex index = PB__ROW_INDEX__INIT;
    PROTO_NEW_ITEMS(index, entries, count, &pb__row_index_entry__descriptor, arena, err);
    for (size_t i = 0; i < count; i++) {
        Pb__RowIndexEntry *entry = index.entries[i];
        entry->positions = (uint64_t *)entries[i].positions.next;
        entry->n_positions = (size_t)(entries[i].positions.end - entries[i].positions.next);
        PROTO_SET(*entry, statistics, str_to_proto(entries[i].encoded_stats));
    }
    return proto_append(&index, out, err);
}

col_status blooms_encode(const col_bloom *blooms, size_t count, col_arena *arena, col_buf *out,
                         col_error *err) {
    Pb__BloomIndex index = PB__BLOOM_INDEX__INIT;
    PROTO_NEW_ITEMS(index, filters, count, &pb__bloom_filter__descriptor, arena, err);
    for (size_t i = 0; i < count; i++) {
        col_str bits = {(const char *)blooms[i].bits, blooms[i].size};
        PROTO_SET(*index.filters[i], hash_count, blooms[i].hash_count);
        PROTO_SET(*index.filters[i], bits, str_to_proto(bits));
    }
    return proto_append(&index, out, err);
}

/* Adds an area's streams to the list, and its chunks to the table that follows *chunks. */
static void list_area(const col_stripe_area *area, Pb__Stream ***streams, uint8_t **chunks) {
    for (size_t i = 0; i < BUF_COUNT(&area->streams, col_stream_entry); i++) {
        const col_stream_entry *entry = &BUF_ITEMS(&area->streams, col_stream_entry)[i];
        Pb__Stream *stream = *(*streams)++;
        PROTO_SET(*stream, kind, entry->kind);
        PROTO_SET(*stream, column, entry->column);
        PROTO_SET(*stream, length, entry->size);
    }
    if (area->chunks.size) *chunks = mempcpy(*chunks, area->chunks.data, area->chunks.size);
}

col_status stripe_footer_encode(const col_stripe_area *index, const col_stripe_area *data,
                                const col_stripe_column *columns, size_t column_count,
                                col_arena *arena, col_buf *out, col_error *err) {
    Pb__StripeFooter footer = PB__STRIPE_FOOTER__INIT;
    size_t stream_count = (index->streams.size + data->streams.size) / sizeof(col_stream_entry);
    PROTO_NEW_ITEMS(footer, streams, stream_count, &pb__stream__descriptor, arena, err);
    ProtobufCBinaryData addition = {1 + index->chunks.size + data->chunks.size, NULL};
    ARENA_ARRAY(addition.data, arena, addition.len, err);
    addition.data[0] = ADDITIONS_VERSION;
    Pb__Stream **streams = footer.streams;
    uint8_t *chunks = addition.data + 1;
    list_area(index, &streams, &chunks);
    list_area(data, &streams, &chunks);
    PROTO_SET(footer, addition, addition);

    PROTO_NEW_ITEMS(footer, columns, column_count, &pb__encoding__descriptor, arena, err);
    for (size_t i = 0; i < column_count; i++) {
        Pb__Encoding *encoding = footer.columns[i];
        PROTO_SET(*encoding, kind, columns[i].encoding);
        encoding->has_dictionary_size =
            (encoding->dictionary_size = columns[i].dictionary_size) > 0;
        encoding->has_bloom_encoding = (encoding->bloom_encoding = columns[i].bloom_encoding) > 0;
    }
    PROTO_SET(footer, writer_zone, str_to_proto(str_from("UTC")));
    return proto_append(&footer, out, err);
}

col_status stripe_stats_encode(const col_str *columns, size_t column_count, col_arena *arena,
                               col_buf *out, col_error *err) {
    Pb__Metadata metadata = PB__METADATA__INIT;
    PROTO_NEW_ITEMS(metadata, stripes, 1, &pb__stripe_statistics__descriptor, arena, err);
    Pb__StripeStatistics *stripe = metadata.stripes[0];
    ARENA_ARRAY(stripe->columns, arena, stripe->n_columns = column_count, err);
    for (size_t i = 0; i < column_count; i++) stripe->columns[i] = str_to_proto(columns[i]);
    return proto_append(&metadata, out, err);
}
