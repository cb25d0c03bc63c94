/* Reading one stream: its chunks are fetched, verified and decompressed only as they are reached.
 *
 * A decoder sees a window of plain bytes. stream_need makes the window long enough for one run, so
 * decoders never meet a chunk boundary. */
#pragma once

#include "base/bytes.h"
#include "encoding/chunker.h"

typedef struct { /* A stream's place in the file. */
    uint64_t offset, size;
    const col_chunk *chunks; /* They add up to `size`. NULL when there are no checksums. */
    size_t chunk_count;
} col_region;

typedef struct { /* Stored bytes in memory, and where in the file they came from. */
    col_buf bytes;
    uint64_t offset;
} col_fetched;

typedef struct { /* What the streams of one thread share. */
    col_status (*read)(void *context, uint64_t offset, void *buffer, size_t size, col_error *err);
    void *context;
    col_codec codec;
    uint32_t block_size;
    size_t read_ahead;
    const col_checksum_kernels *checksums;
    col_decompressor decompressor;
    col_fetched joined; /* One read that serves several neighbouring streams. */
} col_stream_io;

typedef struct {       /* Starts zeroed, and keeps its buffers from one stream_open to the next. */
    col_cursor window; /* Followed by COL_SLACK readable bytes. */
    col_stream_io *io;
    col_region region;
    /* Bytes to fetch beyond those needed. It starts from nothing after a seek, and grows while the
     * stream is read in order. Set it to io->read_ahead when all of the stream is wanted. */
    size_t ahead;

    uint64_t next_offset; /* Of the first chunk that is not in the window yet. */
    size_t next_chunk;
    uint64_t skip;             /* Plain bytes to drop before the window. */
    uint64_t last_offset;      /* Of the last chunk in the window, */
    const uint8_t *last_chunk; /* and its plain bytes, or NULL if they are gone. */
    col_fetched stored;
    col_buf plain;
} col_stream;

void stream_open(col_stream *stream, col_stream_io *io, const col_region *region);
void stream_free(col_stream *stream);

/* Positions come from the row index: a stream takes one number, or two when it is compressed. */
typedef struct {
    const uint64_t *next, *end;
} col_positions;

COL_NODISCARD col_status positions_take(col_positions *positions, uint64_t *out, col_error *err);
COL_NODISCARD col_status stream_seek(col_stream *stream, col_positions *positions, col_error *err);
void stream_skip(col_stream *stream, uint64_t size);

/* Extends the window to `size` bytes, or to the end of the stream. Its bytes may move. */
COL_NODISCARD col_status stream_fill(col_stream *stream, size_t size, col_error *err);
/* Describes damage at the stream's present place, and returns COL_ECORRUPT. */
col_status stream_fail(const col_stream *stream, const char *cause, col_error *err);

static inline COL_NODISCARD col_status stream_need(col_stream *stream, size_t size,
                                                   col_error *err) {
    if (cursor_left(&stream->window) >= size) return COL_OK;
    COL_TRY(stream_fill(stream, size, err));
    if (cursor_left(&stream->window) >= size) return COL_OK;
    stream_fail(stream, "the stream ends before its values do", err);
    return COL_ECORRUPT;
}

/* Consumes `size` bytes, which stay valid until the next call. */
static inline COL_NODISCARD col_status stream_take(col_stream *stream, size_t size,
                                                   const uint8_t **out, col_error *err) {
    COL_TRY(stream_need(stream, size, err));
    *out = stream->window.pos;
    stream->window.pos += size;
    return COL_OK;
}

COL_NODISCARD col_status stream_varint(col_stream *stream, unsigned bits, col_u128 *out,
                                       col_error *err);
/* Copies bytes out. Whole chunks are decompressed straight into `out`. */
COL_NODISCARD col_status stream_read(col_stream *stream, void *out, size_t size, col_error *err);
/* The plain size if the chunk table gives it, and otherwise the most that it can be. */
uint64_t stream_size_bound(const col_stream *stream);
/* Fetches all the stored bytes of a stream that was just opened, for the caller to verify. */
COL_NODISCARD col_status stream_preload(col_stream *stream, const uint8_t **out, col_error *err);
/* The whole stream at once, valid until the next call. More than `limit` bytes is COL_ELIMIT. */
COL_NODISCARD col_status stream_read_all(col_stream *stream, uint64_t limit, col_str *out,
                                         col_error *err);
