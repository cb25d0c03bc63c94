#include "encoding/chunker.h"

enum {
    SMALLEST_CUT = 8192, /* Smaller chunks compress badly and cost more calls than they save. */
    /* Chunks stored untried after one that did not pay: by a little, and by far. */
    SHORT_REST = 3,
    LONG_REST = 31,
    LARGE_DICTIONARY = 32, /* In blocks. */
};

/* Every read pays for decompression, so it has to be earned. Snappy is at its slowest, both ways,
 * on just the data that it barely shrinks; the strong codecs are chosen for size. */
static size_t least_saving(col_codec codec, col_content content, size_t size) {
    if (codec == CODEC_SNAPPY) return size / (content == CONTENT_NUMBERS ? 3 : 4);
    return size / (codec == CODEC_LZ4 ? 8 : 32);
}

/* Text keeps its nature along a stream, and costs the most to try. */
static unsigned rest_after(col_content content, size_t saving, size_t least) {
    return content != CONTENT_NUMBERS && saving < least - least / 8 ? LONG_REST : SHORT_REST;
}

static col_status write_chunk(col_chunker *chunker, col_content content, const uint8_t *plain,
                              size_t size, unsigned *resting, col_buf *out, col_error *err) {
    col_codec codec = chunker->compressor.codec;
    if (codec == CODEC_NONE) {
        buf_append(out, plain, size);
        return buf_status(out, err);
    }
    uint8_t *chunk = buf_reserve(out, CHUNK_HEADER + compress_bound(size));
    COL_TRY_ALLOC(chunk, err);
    size_t packed = size;
    if (*resting) {
        --*resting;
    } else {
        COL_TRY(
            compress_block(&chunker->compressor, plain, size, chunk + CHUNK_HEADER, &packed, err));
        size_t saving = size - COL_MIN(packed, size), least = least_saving(codec, content, size);
        if (saving <= least) {
            *resting = rest_after(content, saving, least);
            packed = size;
        }
    }
    if (packed == size) memcpy(chunk + CHUNK_HEADER, plain, size);
    uint32_t header = (uint32_t)packed << 1 | (packed == size);
    memcpy(chunk, &header, CHUNK_HEADER);
    out->size += CHUNK_HEADER + packed;
    return COL_OK;
}

static size_t chunk_end(size_t longest, size_t start, size_t size, const col_mark *marks,
                        size_t first_mark, size_t mark_count) {
    size_t end = COL_MIN(size, start + longest);
    for (size_t i = first_mark; i < mark_count && marks[i].offset < end; i++)
        if (marks[i].offset >= start + COL_MAX(SMALLEST_CUT, longest / 8)) return marks[i].offset;
    return end;
}

col_status chunker_write(col_chunker *chunker, col_content content, col_str plain, col_mark *marks,
                         size_t mark_count, col_buf *out, col_buf *table, col_error *err) {
    bool compressed = chunker->compressor.codec != CODEC_NONE;
    size_t stream_start = out->size, placed = 0;
    /* A lookup wants entries from all over a large dictionary, and pays a chunk for each. */
    bool is_scattered =
        content == CONTENT_DICTIONARY && plain.len / chunker->block_size >= LARGE_DICTIONARY;
    size_t longest = chunker->block_size / (is_scattered ? 4 : 1);
    unsigned resting = 0;
    for (size_t start = 0, end; start < plain.len; start = end) {
        end = chunk_end(longest, start, plain.len, marks, placed, mark_count);
        size_t stored_at = out->size;
        COL_TRY(write_chunk(chunker, content, (const uint8_t *)plain.ptr + start, end - start,
                            &resting, out, err));
        if (table) {
            col_chunk chunk = {(uint32_t)(out->size - stored_at), (uint32_t)(end - start), 0};
            chunk.checksum = chunker->checksums->of(out->data + stored_at, chunk.stored_size);
            buf_append(table, &chunk, sizeof chunk);
        }
        for (; placed < mark_count && (marks[placed].offset < end || end == plain.len); placed++) {
            col_mark *mark = &marks[placed];
            /* Java and Trino fail on a position at the very end, which trailing groups without
             * values would get. Nothing is read from there, so any place close by will do. */
            if (mark->offset == plain.len) mark->offset = compressed ? start : end - 1;
            if (!compressed) continue;
            mark->within = (uint32_t)(mark->offset - start);
            mark->offset = stored_at - stream_start;
        }
    }
    return table ? buf_status(table, err) : COL_OK;
}
