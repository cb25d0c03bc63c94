#include "encoding/stream.h"

enum { PLAIN_STEP = 1 << 16 }; /* Bytes taken at a time from a stream that has no chunks. */

static const uint8_t no_bytes[COL_SLACK];

static void empty_window(col_stream *s) {
    s->window = (col_cursor){no_bytes, no_bytes};
    s->last_chunk = NULL;
}

void stream_open(col_stream *s, col_stream_io *io, const col_region *region) {
    *s = (col_stream){.io = io, .stored = s->stored, .plain = s->plain};
    if (region) s->region = *region;
    s->stored.bytes.size = 0;
    empty_window(s);
}

void stream_free(col_stream *s) {
    buf_free(&s->stored.bytes);
    buf_free(&s->plain);
}

static col_status fail_here(const col_stream *s, uint64_t offset, col_status status,
                            col_error *err) {
    error_prefix(err, "byte %" PRIu64, s->region.offset + offset);
    if (err) err->offset = (int64_t)(s->region.offset + offset);
    return status;
}

col_status stream_fail(const col_stream *s, const char *cause, col_error *err) {
    return fail_here(s, s->last_offset, col_fail_corrupt(err, "%s", cause), err);
}

/* ---- Stored bytes ---- */

/* How many bytes from `offset` on are there, and where. */
static size_t fetched_from(const col_fetched *fetched, uint64_t offset, const uint8_t **out) {
    if (offset < fetched->offset || offset - fetched->offset >= fetched->bytes.size) return 0;
    *out = fetched->bytes.data + (offset - fetched->offset);
    return fetched->bytes.size - (offset - fetched->offset);
}

/* Where a read for `size` bytes at next_offset ends. */
static uint64_t read_end(col_stream *s, size_t size) {
    uint64_t end = COL_MIN(s->region.size, s->next_offset + size + s->ahead);
    s->ahead = COL_MIN(s->ahead * 2 + size, s->io->read_ahead);
    if (!s->region.chunks) return end;
    uint64_t whole = s->next_offset + size;
    const col_chunk *next = s->region.chunks + s->next_chunk + 1;
    while (whole < end && whole + next->stored_size <= end) whole += next++->stored_size;
    return whole;
}

/* The `size` stored bytes at next_offset. */
static col_status fetch(col_stream *s, size_t size, const uint8_t **out, col_error *err) {
    if (size > s->region.size - s->next_offset)
        return col_fail_corrupt(err, "a chunk runs past the end of its stream");
    uint64_t offset = s->region.offset + s->next_offset;
    if (fetched_from(&s->io->joined, offset, out) >= size) return COL_OK;
    size_t kept = fetched_from(&s->stored, offset, out);
    if (kept >= size) return COL_OK;

    col_buf *bytes = &s->stored.bytes;
    if (kept) memmove(bytes->data, *out, kept);
    bytes->size = kept;
    s->stored.offset = offset;
    size_t more = read_end(s, size) - s->next_offset - kept;
    uint8_t *room = buf_reserve(bytes, more);
    COL_TRY_ALLOC(room, err);
    COL_TRY(s->io->read(s->io->context, offset + kept, room, more, err));
    bytes->size += more;
    *out = bytes->data;
    return COL_OK;
}

/* ---- Chunks ---- */

typedef struct {
    const uint8_t *body;
    size_t size;
    size_t plain_bound; /* Exact unless the chunk is compressed and has no record. */
    bool compressed;
} stored_chunk;

static size_t header_size(const col_stream *s) {
    return s->io->codec == CODEC_NONE ? 0 : CHUNK_HEADER;
}

static col_status chunk_stored_size(col_stream *s, size_t *size, col_error *err) {
    const uint8_t *header;
    if (s->region.chunks) {
        *size = s->region.chunks[s->next_chunk].stored_size;
    } else if (!header_size(s)) {
        *size = COL_MIN(s->region.size - s->next_offset, PLAIN_STEP);
    } else {
        COL_TRY(fetch(s, CHUNK_HEADER, &header, err));
        *size = CHUNK_HEADER + (load_u32(header) >> 1 & 0x7fffff);
    }
    return COL_OK;
}

static col_status parse_chunk(col_stream *s, stored_chunk *out, col_error *err) {
    const col_chunk *record = s->region.chunks ? &s->region.chunks[s->next_chunk] : NULL;
    const uint8_t *bytes = no_bytes;
    size_t size, header = header_size(s);
    COL_TRY(chunk_stored_size(s, &size, err));
    COL_TRY(fetch(s, size, &bytes, err));
    if (record && s->io->checksums->of(bytes, size) != record->checksum)
        return col_fail_corrupt(err, "a chunk does not match its checksum");
    if (size < header) return col_fail_corrupt(err, "a chunk is shorter than its header");

    *out = (stored_chunk){bytes + header, size - header, size - header, header && !(*bytes & 1)};
    if (out->compressed)
        out->plain_bound = COL_MIN(decompress_bound(s->io->codec, out->size), s->io->block_size);
    if (record &&
        (out->compressed ? record->plain_size > out->plain_bound : record->plain_size != out->size))
        return col_fail_corrupt(err, "a chunk does not have its recorded size");
    if (record) out->plain_bound = record->plain_size;
    s->next_offset += size;
    s->next_chunk++;
    return COL_OK;
}

/* The window must not point at stored bytes, which this may replace. */
static col_status next_chunk(col_stream *s, stored_chunk *out, col_error *err) {
    s->last_offset = s->next_offset;
    s->last_chunk = NULL;
    col_status status = parse_chunk(s, out, err);
    return status == COL_ECORRUPT ? fail_here(s, s->last_offset, status, err) : status;
}

static col_status expand_chunk(col_stream *s, const stored_chunk *chunk, uint8_t *out, size_t *size,
                               col_error *err) {
    *size = chunk->size;
    if (!chunk->compressed || chunk->size == 0) {
        memcpy(out, chunk->body, chunk->size);
        return COL_OK;
    }
    col_status status = decompress_block(&s->io->decompressor, s->io->codec, chunk->body,
                                         chunk->size, out, chunk->plain_bound, size, err);
    if (status != COL_OK) return fail_here(s, s->last_offset, status, err);
    if (s->region.chunks && *size != chunk->plain_bound)
        return stream_fail(s, "a chunk does not have its recorded size", err);
    return COL_OK;
}

/* Passes over whole chunks without reading them, where their sizes are known. */
static void skip_chunks(col_stream *s) {
    if (s->skip > s->ahead) s->ahead = 0;
    if (!s->region.chunks && !header_size(s)) {
        uint64_t step = COL_MIN(s->skip, s->region.size - s->next_offset);
        s->next_offset += step;
        s->skip -= step;
    }
    while (s->region.chunks && s->next_chunk < s->region.chunk_count) {
        const col_chunk *chunk = &s->region.chunks[s->next_chunk];
        if (s->skip < chunk->plain_size) break;
        s->skip -= chunk->plain_size;
        s->next_offset += chunk->stored_size;
        s->next_chunk++;
    }
}

/* ---- The window ---- */

/* Moves what is left of the window to the front of `plain`, where a chunk can follow it. */
static col_status keep_window(col_stream *s, col_error *err) {
    size_t left = cursor_left(&s->window);
    s->plain.size = 0;
    if (left) { /* If the bytes are in `plain` already, it has room and does not move. */
        COL_TRY_ALLOC(left <= s->plain.capacity || buf_reserve(&s->plain, left), err);
        if (s->window.pos != s->plain.data) memmove(s->plain.data, s->window.pos, left);
        s->plain.size = left;
    }
    empty_window(s);
    return COL_OK;
}

static col_status append_to_window(col_stream *s, const stored_chunk *chunk, col_error *err) {
    size_t size = chunk->size;
    if (!chunk->compressed && s->plain.size == 0) {
        s->window.pos = s->last_chunk = chunk->body;
    } else {
        uint8_t *room = buf_reserve(&s->plain, chunk->plain_bound);
        COL_TRY_ALLOC(room, err);
        COL_TRY(expand_chunk(s, chunk, room, &size, err));
        s->window.pos = s->plain.data;
        s->last_chunk = room;
    }
    s->window.end = s->last_chunk + size;
    return COL_OK;
}

void stream_skip(col_stream *s, uint64_t size) {
    size_t here = COL_MIN(size, cursor_left(&s->window));
    s->window.pos += here;
    if (__builtin_add_overflow(s->skip, size - here, &s->skip)) s->skip = UINT64_MAX;
}

col_status stream_fill(col_stream *s, size_t size, col_error *err) {
    while (cursor_left(&s->window) < size) {
        if (s->skip) {
            empty_window(s);
            skip_chunks(s);
        }
        if (s->next_offset == s->region.size) break;
        stored_chunk chunk;
        COL_TRY(keep_window(s, err));
        COL_TRY(next_chunk(s, &chunk, err));
        COL_TRY(append_to_window(s, &chunk, err));
        uint64_t skip = s->skip;
        s->skip = 0;
        stream_skip(s, skip);
    }
    return COL_OK;
}

/* With the window empty: whether the next byte is the first of a chunk. */
static bool is_at_chunk(col_stream *s) {
    if (s->skip) {
        empty_window(s);
        skip_chunks(s);
    }
    return !s->skip && s->next_offset < s->region.size;
}

col_status stream_read(col_stream *s, void *out, size_t size, col_error *err) {
    for (uint8_t *to = out, *end = to + size; to < end;) {
        size_t step = COL_MIN(cursor_left(&s->window), (size_t)(end - to));
        if (step) {
            memcpy(to, s->window.pos, step);
            s->window.pos += step;
        } else if (!is_at_chunk(s)) {
            COL_TRY(stream_need(s, 1, err));
        } else {
            stored_chunk chunk;
            COL_TRY(keep_window(s, err));
            COL_TRY(next_chunk(s, &chunk, err));
            if (chunk.plain_bound <= (size_t)(end - to))
                COL_TRY(expand_chunk(s, &chunk, to, &step, err));
            else
                COL_TRY(append_to_window(s, &chunk, err));
        }
        to += step;
    }
    return COL_OK;
}

col_status stream_preload(col_stream *s, const uint8_t **out, col_error *err) {
    *out = no_bytes;
    return fetch(s, s->region.size, out, err);
}

col_status stream_read_all(col_stream *s, uint64_t limit, col_str *out, col_error *err) {
    COL_TRY(stream_fill(s, COL_MIN(limit, SIZE_MAX - 1) + 1, err));
    *out = (col_str){(const char *)s->window.pos, cursor_left(&s->window)};
    if (out->len <= limit) return COL_OK;
    return col_fail(err, COL_ELIMIT, "it is larger than the limit of %" PRIu64 " bytes", limit);
}

uint64_t stream_size_bound(const col_stream *s) {
    if (!s->region.chunks) return decompress_bound(s->io->codec, s->region.size);
    uint64_t size = 0;
    for (size_t i = 0; i < s->region.chunk_count; i++) size += s->region.chunks[i].plain_size;
    return size;
}

col_status stream_varint(col_stream *s, unsigned bits, col_u128 *out, col_error *err) {
    *out = 0;
    for (unsigned shift = 0; shift < bits; shift += 7) {
        const uint8_t *byte;
        COL_TRY(stream_take(s, 1, &byte, err));
        if (bits - shift < 7 && *byte >> (bits - shift)) break;
        *out |= (col_u128)(*byte & 0x7f) << shift;
        if (*byte < 0x80) return COL_OK;
    }
    return stream_fail(s, "a number is too long", err);
}

/* ---- Seeking ---- */

col_status positions_take(col_positions *positions, uint64_t *out, col_error *err) {
    if (positions->next == positions->end)
        return col_fail_corrupt(err, "an entry of the row index has too few positions");
    *out = *positions->next++;
    return COL_OK;
}

col_status stream_seek(col_stream *s, col_positions *positions, col_error *err) {
    uint64_t offset = 0, within;
    if (header_size(s)) COL_TRY(positions_take(positions, &offset, err));
    COL_TRY(positions_take(positions, &within, err));
    if (!header_size(s) && s->last_chunk && within >= s->last_offset) {
        offset = s->last_offset;
        within -= offset;
    }
    s->skip = 0;
    if (s->last_chunk && offset == s->last_offset) {
        s->window.pos = s->last_chunk;
        stream_skip(s, within);
        return COL_OK;
    }
    empty_window(s);
    s->ahead = 0;
    s->skip = within;
    s->next_offset = s->region.chunks ? 0 : offset;
    for (s->next_chunk = 0; s->next_offset < offset && s->next_chunk < s->region.chunk_count;)
        s->next_offset += s->region.chunks[s->next_chunk++].stored_size;
    if (s->next_offset == offset && offset <= s->region.size) return COL_OK;
    s->next_offset = s->region.size;
    return col_fail_corrupt(err, "the row index points to no chunk of its stream");
}
