/* The end of a stripe, for one column: its streams are compressed into the data area, and only then
 * are the positions known that its row index holds. */
#include "encoding/byte_runs.h"
#include "write/column.h"

enum { MOST_POSITIONS = 4 + 3 + 3, DRAIN_BLOCKS = 3 };

/* Readies a stream's chunking for what the stream holds now. */
static col_status aim(const col_column_writer *w, col_out_stream *stream, col_error *err) {
    COL_TRY(buf_status(&stream->bytes, err));
    COL_TRY(buf_status(&stream->marks, err));
    bool is_direct = w->type->form == FORM_STR && stream->coding == CODING_RAW;
    stream->chunking.content = is_direct ? CONTENT_STRINGS : CONTENT_NUMBERS;
    stream->chunking.marks = BUF_ITEMS(&stream->marks, col_mark);
    stream->chunking.mark_count = BUF_COUNT(&stream->marks, col_mark);
    return COL_OK;
}

col_status column_drain(col_stripe_context *context, col_column_writer *w, col_error *err) {
    col_out_stream *stream = &w->data;
    col_chunking *chunking = &stream->chunking;
    if (stream->bytes.size < (size_t)DRAIN_BLOCKS * context->chunker.block_size) return COL_OK;
    COL_TRY(aim(w, stream, err));
    chunking->out = &stream->stored;
    chunking->table = &stream->chunks;
    uint64_t before = chunking->plain_size;
    COL_TRY(chunker_feed(&context->chunker, chunking, buf_str(&stream->bytes), false, err));
    size_t taken = chunking->plain_size - before;
    memmove(stream->bytes.data, stream->bytes.data + taken, stream->bytes.size -= taken);
    return COL_OK;
}

/* Ends a stream with `plain`, and lists it in the area. */
static col_status put_stream(col_stripe_context *context, col_stripe_area *area,
                             const col_column_writer *w, col_stream_kind kind, const col_buf *plain,
                             col_chunking chunking, col_error *err) {
    COL_TRY(buf_status(plain, err));
    chunking.out = &area->bytes;
    chunking.table = &area->chunks;
    COL_TRY(chunker_feed(&context->chunker, &chunking, buf_str(plain), true, err));
    col_stream_entry entry = {kind, w->type->id, chunking.stored_size};
    buf_append(&area->streams, &entry, sizeof entry);
    return buf_status(&area->streams, err);
}

static col_status put_data(col_stripe_context *context, const col_column_writer *w,
                           col_out_stream *stream, col_error *err) {
    if (stream->coding == CODING_NONE) return COL_OK;
    COL_TRY(aim(w, stream, err));
    col_mark *marks = stream->chunking.marks;
    size_t mark_count = stream->chunking.mark_count;
    col_buf *plain = &context->plain;
    plain->size = 0;
    if (stream->coding == CODING_BITS)
        bits_encode(BUF_ITEMS(&stream->bytes, uint64_t), stream->bit_count, marks, mark_count,
                    plain);
    else if (stream->coding == CODING_BYTES)
        bytes_encode(stream->bytes.data, stream->bytes.size, marks, mark_count, plain);
    else
        plain = &stream->bytes;
    buf_append(&context->data.bytes, stream->stored.data, stream->stored.size);
    buf_append(&context->data.chunks, stream->chunks.data, stream->chunks.size);
    COL_TRY(buf_status(&context->data.bytes, err));
    return put_stream(context, &context->data, w, stream->kind, plain, stream->chunking, err);
}

static uint64_t *put_position(const col_out_stream *stream, size_t group, bool compressed,
                              uint64_t *out) {
    if (stream->marks.size == 0) return out;
    const col_mark *mark = &BUF_ITEMS(&stream->marks, col_mark)[group];
    *out++ = mark->offset;
    if (compressed) *out++ = mark->within;
    if (stream->coding != CODING_RAW) *out++ = 0; /* Every group starts a run. */
    if (stream->coding == CODING_BITS) *out++ = mark->bit;
    return out;
}

static col_status put_row_index(col_stripe_context *context, const col_column_writer *w,
                                col_error *err) {
    bool compressed = context->layout->codec != CODEC_NONE;
    size_t count = BUF_COUNT(&w->index.group_stats, col_str);
    col_index_entry *entries;
    uint64_t *next;
    ARENA_ARRAY(entries, &context->scratch, count, err);
    ARENA_ARRAY(next, &context->scratch, count * MOST_POSITIONS, err);
    for (size_t group = 0; group < count; group++) {
        const uint64_t *first = next;
        if (w->has_nulls) next = put_position(&w->present, group, compressed, next);
        next = put_position(&w->data, group, compressed, next);
        next = put_position(&w->extra, group, compressed, next);
        entries[group] =
            (col_index_entry){{first, next}, BUF_ITEMS(&w->index.group_stats, col_str)[group]};
    }
    context->plain.size = 0;
    COL_TRY(row_index_encode(entries, count, &context->scratch, &context->plain, err));
    return put_stream(context, &context->index, w, STREAM_ROW_INDEX, &context->plain,
                      (col_chunking){0}, err);
}

static col_status put_blooms(col_stripe_context *context, const col_column_writer *w,
                             col_error *err) {
    const col_buf *blooms = &w->index.blooms;
    context->plain.size = 0;
    COL_TRY(blooms_encode(BUF_ITEMS(blooms, col_bloom), BUF_COUNT(blooms, col_bloom),
                          &context->scratch, &context->plain, err));
    return put_stream(context, &context->index, w, STREAM_BLOOM, &context->plain, (col_chunking){0},
                      err);
}

col_status column_seal(col_stripe_context *context, col_column_writer *w,
                       col_stripe_column *encoding, col_error *err) {
    col_dictionary_state *dictionary = &w->dictionary;
    if (dictionary->active) COL_TRY(strings_seal(w, err));
    COL_TRY_ALLOC(column_index_end_stripe(&w->index), err);

    *encoding = (col_stripe_column){.bloom_encoding = w->index.fpp > 0};
    if (w->data.integers || w->extra.integers) encoding->encoding = ENCODING_DIRECT_V2;
    if (w->has_nulls) COL_TRY(put_data(context, w, &w->present, err));
    COL_TRY(put_data(context, w, &w->data, err));
    COL_TRY(put_data(context, w, &w->extra, err));
    if (dictionary->active) {
        encoding->encoding = ENCODING_DICTIONARY_V2;
        encoding->dictionary_size = dictionary->entries.count;
        COL_TRY(put_stream(context, &context->data, w, STREAM_DICTIONARY_DATA,
                           &dictionary->entries.bytes,
                           (col_chunking){.content = CONTENT_DICTIONARY}, err));
    }
    if (context->layout->stride) COL_TRY(put_row_index(context, w, err));
    return w->index.fpp > 0 ? put_blooms(context, w, err) : COL_OK;
}
