/* Cutting a stream into chunks: compressing them, and noting each one's checksum.
 *
 * With a codec, a chunk is a 3-byte little-endian header, (length << 1) | stored as it is, and then
 * its bytes. Without one there are no headers, and the chunks exist only in our table of them. */
#pragma once

#include "base/buffer.h"
#include "encoding/codec.h"
#include "kernel/checksum.h"

enum { CHUNK_HEADER = 3 };

typedef struct {          /* As the table is stored. */
    uint32_t stored_size; /* With the header. */
    uint32_t plain_size;
    uint64_t checksum; /* Of the stored bytes. */
} col_chunk;

/* Where a row group starts in a stream: at first an offset in the plain bytes. With a codec,
 * chunker_feed makes that the stored offset of a chunk, and a place within it. */
typedef struct {
    uint64_t offset;
    uint32_t within;
    uint32_t bit; /* In a stream of bits. */
} col_mark;

typedef struct {
    col_compressor compressor;
    const col_checksum_kernels *checksums;
    uint32_t block_size;
} col_chunker;

typedef enum { CONTENT_NUMBERS, CONTENT_STRINGS, CONTENT_DICTIONARY } col_content;

typedef struct { /* One stream on its way into chunks. The counts start at zero. */
    col_content content;
    col_mark *marks;
    size_t mark_count;
    col_buf *out;
    col_buf *table;                   /* For its col_chunk records. May be NULL. */
    uint64_t plain_size, stored_size; /* Of the chunks so far, */
    size_t marks_placed;              /* and the marks that lie in them. */
    unsigned resting;
} col_chunking;

/* Appends the chunks of `plain`, which is the stream from plain_size on. Unless the stream ends
 * there, up to a block is left over, so that the chunks do not depend on how it was handed in.
 * Chunks end at marks where that wastes little: a row group then decompresses nothing else. */
COL_NODISCARD col_status chunker_feed(col_chunker *chunker, col_chunking *stream, col_str plain,
                                      bool ends, col_error *err);

/* A whole message, with no marks or table. */
static inline COL_NODISCARD col_status chunker_write(col_chunker *chunker, col_str plain,
                                                     col_buf *out, col_error *err) {
    return chunker_feed(chunker, &(col_chunking){.out = out}, plain, true, err);
}
