/* Decoding strings, direct or through a dictionary. Their bytes land in blobs, which Arrow's string
 * views can then share. */
#include "scan/column.h"

enum { ROUND = 2048 };

static col_str unpadded(const col_column_reader *r, col_str s) {
    while (r->stored->kind == KIND_CHAR && s.len && s.ptr[s.len - 1] == ' ') s.len--;
    return s;
}

static void strip_padding(const col_column_reader *r, col_str *strings, size_t count) {
    for (size_t i = 0; r->stored->kind == KIND_CHAR && i < count; i++)
        strings[i] = unpadded(r, strings[i]);
}

static col_status renew_blob(col_read_context *c, const col_stream *source, uint64_t size,
                             col_blob **blob, col_error *err) {
    if (size > stream_size_bound(source))
        return stream_fail(source, "the strings are longer than their stream", err);
    COL_TRY(context_afford(c, size, err));
    COL_TRY_ALLOC(blob_renew(blob, size), err);
    return COL_OK;
}

col_status strings_read(col_read_context *c, col_column_reader *r, col_str *out, size_t count,
                        col_error *err) {
    int64_t *lengths = (int64_t *)(void *)out + count; /* Read before they are overwritten. */
    uint64_t total;
    COL_TRY(lengths_read(r, lengths, count, &total, err));
    COL_TRY(renew_blob(c, &r->data_stream, total, &r->blob, err));
    c->batch_memory += total;
    COL_TRY(stream_read(&r->data_stream, r->blob->bytes, total, err));
    c->slots->cut_strings(r->blob->bytes, lengths, count, out);
    strip_padding(r, out, count);
    return COL_OK;
}

col_status codes_read(col_read_context *c, col_column_reader *r, uint32_t *out, size_t count,
                      col_error *err) {
    int64_t wide[ROUND + RUN_SLACK];
    for (size_t n; count; out += n, count -= n) {
        n = COL_MIN(count, ROUND);
        COL_TRY(ints_read(r->data, wide, n, err));
        if (!c->kernels->narrow(wide, n, r->info->dictionary_size, out))
            return stream_fail(&r->data_stream, "a code lies outside its dictionary", err);
    }
    return COL_OK;
}

/* ---- Dictionaries ---- */

void stored_dictionary_free(col_stored_dictionary *d) {
    stream_free(&d->stream);
    blob_release(d->blob);
    buf_free(&d->offsets);
    buf_free(&d->strings);
}

static col_status read_offsets(col_read_context *c, col_column_reader *r, col_error *err) {
    col_buf *offsets = &r->dictionary.offsets;
    size_t count = r->info->dictionary_size;
    uint64_t end = 0, sum;
    COL_TRY(context_afford(c, count * (sizeof end + sizeof(col_str)), err));
    c->stripe_memory += count * (sizeof end + sizeof(col_str));
    r->extra_stream.ahead = c->reader.io.read_ahead;
    offsets->size = 0;
    buf_append(offsets, &end, sizeof end);
    /* Grown as the lengths come, so that a false count costs no memory. */
    for (size_t n; count; count -= n) {
        n = COL_MIN(count, ROUND);
        int64_t *lengths = buf_extend(offsets, n * sizeof end);
        COL_TRY_ALLOC(lengths, err);
        COL_TRY(lengths_read(r, lengths, n, &sum, err));
#pragma GCC unroll 4
        for (size_t i = 0; i < n; i++) lengths[i] = (int64_t)(end += (uint64_t)lengths[i]);
    }
    return buf_status(offsets, err);
}

static uint64_t dictionary_bytes(const col_column_reader *r) {
    return BUF_ITEMS(&r->dictionary.offsets, uint64_t)[r->info->dictionary_size];
}

static col_str entry_at(const col_stored_dictionary *d, uint32_t code) {
    const uint64_t *offsets = BUF_ITEMS(&d->offsets, uint64_t) + code;
    return (col_str){d->blob->bytes + offsets[0], offsets[1] - offsets[0]};
}

static col_status open_dictionary(col_read_context *c, col_column_reader *r, col_error *err) {
    col_stored_dictionary *d = &r->dictionary;
    COL_TRY(read_offsets(c, r, err));
    stream_open(&d->stream, &c->reader.io, r->info->streams[STREAM_DICTIONARY_DATA]);
    COL_TRY(renew_blob(c, &d->stream, dictionary_bytes(r), &d->blob, err));
    c->stripe_memory += dictionary_bytes(r);

    const col_region *region = &d->stream.region;
    ARENA_NEW(d->chunk_starts, &c->stripe_arena, region->chunk_count + 1, err);
    ARENA_NEW(d->chunk_is_read, &c->stripe_arena, region->chunk_count, err);
    for (size_t i = 0; i < region->chunk_count; i++)
        d->chunk_starts[i + 1] = d->chunk_starts[i] + region->chunks[i].plain_size;
    if (region->chunks && d->chunk_starts[region->chunk_count] != dictionary_bytes(r))
        return stream_fail(&d->stream, "a dictionary is not as long as its entries", err);
    d->state = DICTIONARY_PARTLY_READ;
    return COL_OK;
}

/* Reads those of the wanted chunks that are not there yet; NULL wants them all. */
static col_status read_chunks(col_read_context *c, col_column_reader *r, const bool *wanted,
                              col_error *err) {
    col_stored_dictionary *d = &r->dictionary;
    col_region region = d->stream.region;
    stream_open(&d->stream, &c->reader.io, &region);
    if (!wanted) d->stream.ahead = c->reader.io.read_ahead;
    if (!region.chunks) return stream_read(&d->stream, d->blob->bytes, dictionary_bytes(r), err);
    for (size_t i = 0; i < region.chunk_count; i++) {
        size_t size = region.chunks[i].plain_size;
        if (d->chunk_is_read[i] || (wanted && !wanted[i])) {
            stream_skip(&d->stream, size);
            continue;
        }
        COL_TRY(stream_read(&d->stream, d->blob->bytes + d->chunk_starts[i], size, err));
        d->chunk_is_read[i] = true;
    }
    return COL_OK;
}

static col_status read_whole(col_read_context *c, col_column_reader *r, col_error *err) {
    col_stored_dictionary *d = &r->dictionary;
    uint32_t count = r->info->dictionary_size;
    COL_TRY(read_chunks(c, r, NULL, err));
    col_str *strings = buf_reset(&d->strings, COL_MAX(count, 1) * sizeof *strings);
    COL_TRY_ALLOC(strings, err);
    strings[0] = (col_str){d->blob->bytes, 0}; /* Nulls have code 0, even with no entries. */
    for (uint32_t code = 0; code < count; code++) strings[code] = entry_at(d, code);
    strip_padding(r, strings, count);
    d->vector = (col_vector){.type = r->type,
                             .length = COL_MAX(count, 1),
                             .values = strings,
                             .dictionary_id = atomic_fetch_add(c->dictionaries_loaded, 1) + 1,
                             .blob = d->blob};
    d->state = DICTIONARY_READ;
    return COL_OK;
}

static size_t chunk_holding(const col_stored_dictionary *d, uint64_t offset) {
    size_t low = 0;
    for (size_t span = d->stream.region.chunk_count, half; span > 1; span -= half) {
        half = span / 2;
        low += d->chunk_starts[low + half] <= offset ? half : 0;
    }
    return low;
}

/* A lookup wants a few entries of a large dictionary, and our chunk table tells where they are. */
static col_status read_some(col_read_context *c, col_column_reader *r, col_vector *vector,
                            col_error *err) {
    col_stored_dictionary *d = &r->dictionary;
    const uint32_t *codes = vector->values;
    size_t chunk_count = d->stream.region.chunk_count;
    col_str *strings;
    bool *wanted;
    COL_TRY(context_slots(c, vector->length, sizeof *strings, &strings, err));
    ARENA_NEW(wanted, &c->batch_arena, chunk_count, err);
    for (size_t i = 0; i < vector->length; i++) {
        strings[i] = entry_at(d, codes[i]);
        uint64_t start = (uint64_t)(strings[i].ptr - d->blob->bytes), end = start + strings[i].len;
        for (size_t k = chunk_holding(d, start); k < chunk_count && d->chunk_starts[k] < end; k++)
            wanted[k] = true;
    }
    COL_TRY(read_chunks(c, r, wanted, err));
    strip_padding(r, strings, vector->length);
    vector->values = strings;
    vector->dictionary = NULL;
    vector->blob = d->blob;
    return COL_OK;
}

col_status dictionary_attach(col_read_context *c, col_column_reader *r, col_vector *vector,
                             col_error *err) {
    col_stored_dictionary *d = &r->dictionary;
    if (d->state == DICTIONARY_READ) return COL_OK;
    if (d->state == DICTIONARY_UNREAD) COL_TRY(open_dictionary(c, r, err));
    bool few = d->stream.region.chunk_count > 2 && c->rows_expected < r->info->dictionary_size / 2;
    return few ? read_some(c, r, vector, err) : read_whole(c, r, err);
}
