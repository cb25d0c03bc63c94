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
 * chunker_write makes that the stored offset of a chunk, and a place within it. */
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

/* Appends the stream to `out`, and its col_chunk records to `table` unless that is NULL. Chunks end
 * at marks where that wastes little, so that reading a row group decompresses nothing else. */
COL_NODISCARD col_status chunker_write(col_chunker *chunker, col_content content, col_str plain,
                                       col_mark *marks, size_t mark_count, col_buf *out,
                                       col_buf *table, col_error *err);
