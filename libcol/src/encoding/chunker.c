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

static col_status write_chunk(col_chunker *chunker, col_chunking *s, const uint8_t *plain,
                              size_t size, col_error *err) {
    col_buf *out = s->out;
    col_codec codec = chunker->compressor.codec;
    if (codec == CODEC_NONE) {
        buf_append(out, plain, size);
        return buf_status(out, err);
    }
    uint8_t *chunk = buf_reserve(out, CHUNK_HEADER + compress_bound(size));
    COL_TRY_ALLOC(chunk, err);
    size_t packed = size;
    if (s->resting) {
        s->resting--;
    } else {
        COL_TRY(
            compress_block(&chunker->compressor, plain, size, chunk + CHUNK_HEADER, &packed, err));
        size_t saving = size - COL_MIN(packed, size), least = least_saving(codec, s->content, size);
        if (saving <= least) {
            s->resting = rest_after(s->content, saving, least);
            packed = size;
        }
    }
    if (packed == size) memcpy(chunk + CHUNK_HEADER, plain, size);
    uint32_t header = (uint32_t)packed << 1 | (packed == size);
    memcpy(chunk, &header, CHUNK_HEADER);
    out->size += CHUNK_HEADER + packed;
    return COL_OK;
}

static size_t next_chunk_size(const col_chunking *s, size_t longest, size_t left) {
    size_t size = COL_MIN(left, longest);
    for (size_t i = s->marks_placed; i < s->mark_count; i++) {
        uint64_t distance = s->marks[i].offset - s->plain_size;
        if (distance >= size) break;
        if (distance >= COL_MAX(SMALLEST_CUT, longest / 8)) return distance;
    }
    return size;
}

static void place_marks(col_chunking *s, size_t size, bool is_last, bool compressed) {
    for (uint64_t end = s->plain_size + size; s->marks_placed < s->mark_count; s->marks_placed++) {
        col_mark *mark = &s->marks[s->marks_placed];
        if (mark->offset >= end && !is_last) break;
        /* Java and Trino fail on a position at the very end, which trailing groups without values
         * would get. Nothing is read from there, so any place close by will do. */
        if (mark->offset == end) mark->offset = compressed ? s->plain_size : end - 1;
        if (!compressed) continue;
        mark->within = (uint32_t)(mark->offset - s->plain_size);
        mark->offset = s->stored_size;
    }
}

col_status chunker_feed(col_chunker *chunker, col_chunking *s, col_str plain, bool ends,
                        col_error *err) {
    /* A lookup wants entries from all over a large dictionary, and pays a chunk for each. */
    bool is_scattered =
        s->content == CONTENT_DICTIONARY && plain.len / chunker->block_size >= LARGE_DICTIONARY;
    size_t longest = chunker->block_size / (is_scattered ? 4 : 1);
    for (size_t done = 0, size; plain.len - done > (ends ? 0 : longest); done += size) {
        size = next_chunk_size(s, longest, plain.len - done);
        size_t start = s->out->size;
        COL_TRY(write_chunk(chunker, s, (const uint8_t *)plain.ptr + done, size, err));
        col_chunk chunk = {(uint32_t)(s->out->size - start), (uint32_t)size, 0};
        if (s->table) {
            chunk.checksum = chunker->checksums->of(s->out->data + start, chunk.stored_size);
            buf_append(s->table, &chunk, sizeof chunk);
        }
        place_marks(s, size, done + size == plain.len, chunker->compressor.codec != CODEC_NONE);
        s->plain_size += size;
        s->stored_size += chunk.stored_size;
    }
    return s->table ? buf_status(s->table, err) : COL_OK;
}
