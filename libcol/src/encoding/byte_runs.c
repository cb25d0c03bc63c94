#include "encoding/byte_runs.h"

enum { SHORTEST_REPEAT = 3, LONGEST_REPEAT = 130, LONGEST_LITERALS = 128 };

static void put_literals(const uint8_t *bytes, size_t count, col_buf *out) {
    for (size_t step; count; bytes += step, count -= step) {
        step = COL_MIN(count, LONGEST_LITERALS);
        buf_push(out, (uint8_t)-step);
        buf_append(out, bytes, step);
    }
}

static void put_runs(const uint8_t *bytes, size_t count, col_buf *out) {
    size_t written = 0;
    for (size_t start = 0; start + SHORTEST_REPEAT <= count;) {
        if ((bytes[start] ^ bytes[start + 1]) | (bytes[start] ^ bytes[start + 2])) {
            start++;
            continue;
        }
        size_t end = start + SHORTEST_REPEAT, limit = COL_MIN(count, start + LONGEST_REPEAT);
        while (end < limit && bytes[end] == bytes[start]) end++;
        put_literals(bytes + written, start - written, out);
        buf_append(out, (uint8_t[]){(uint8_t)(end - start - SHORTEST_REPEAT), bytes[start]}, 2);
        start = written = end;
    }
    put_literals(bytes + written, count - written, out);
}

void bytes_encode(const uint8_t *bytes, size_t count, col_mark *marks, size_t mark_count,
                  col_buf *out) {
    for (size_t i = 0, start = 0; i <= mark_count; i++) {
        size_t end = i < mark_count ? marks[i].offset : count;
        if (end > start) put_runs(bytes + start, end - start, out);
        if (i < mark_count) marks[i].offset = out->size;
        start = end;
    }
}

static inline uint64_t reverse_each_byte(uint64_t word) {
    word = (word & 0x0f0f0f0f0f0f0f0f) << 4 | (word >> 4 & 0x0f0f0f0f0f0f0f0f);
    word = (word & 0x3333333333333333) << 2 | (word >> 2 & 0x3333333333333333);
    return (word & 0x5555555555555555) << 1 | (word >> 1 & 0x5555555555555555);
}

void bits_encode(uint64_t *bitmap, size_t count, col_mark *marks, size_t mark_count, col_buf *out) {
    for (size_t i = 0; i < bitmap_words(count); i++) bitmap[i] = reverse_each_byte(bitmap[i]);
    /* Groups share a byte rather than pad it: a reader that never seeks would see the padding. */
    for (size_t i = 0; i < mark_count; i++)
        marks[i] = (col_mark){.offset = marks[i].offset / 8, .bit = marks[i].offset % 8};
    bytes_encode((const uint8_t *)bitmap, div_ceil(count, 8), marks, mark_count, out);
}

col_status bytes_seek(col_byte_decoder *d, col_positions *positions, col_error *err) {
    *d = (col_byte_decoder){.stream = d->stream};
    COL_TRY(stream_seek(d->stream, positions, err));
    return positions_take(positions, &d->skip, err);
}

static col_status start_run(col_byte_decoder *d, col_error *err) {
    const uint8_t *byte;
    COL_TRY(stream_take(d->stream, 1, &byte, err));
    d->repeats = *byte < 0x80;
    d->left = d->repeats ? *byte + (size_t)SHORTEST_REPEAT : 256U - *byte;
    if (!d->repeats) return COL_OK;
    COL_TRY(stream_take(d->stream, 1, &byte, err));
    d->value = *byte;
    return COL_OK;
}

col_status bytes_read(col_byte_decoder *d, uint8_t *out, size_t count, col_error *err) {
    while (count) {
        if (d->left == 0) COL_TRY(start_run(d, err));
        size_t step = COL_MIN(d->left, d->skip ? d->skip : count);
        const uint8_t *literals;
        bool repeats = d->repeats;
        if (!repeats) COL_TRY(stream_take(d->stream, step, &literals, err));
        d->left -= step;
        if (d->skip) {
            d->skip -= step;
            continue;
        }
        if (repeats)
            memset(out, d->value, step);
        else
            memcpy(out, literals, step);
        out += step;
        count -= step;
    }
    return COL_OK;
}

col_status bits_seek(col_byte_decoder *d, col_positions *positions, col_error *err) {
    uint64_t bit;
    COL_TRY(bytes_seek(d, positions, err));
    COL_TRY(positions_take(positions, &bit, err));
    if (bit > 8) return col_fail_corrupt(err, "the row index points past the end of a byte");
    d->skip += bit / 8;
    d->skip_bits = bit % 8;
    return COL_OK;
}

col_status bits_read(col_byte_decoder *d, uint64_t *bitmap, size_t count, col_error *err) {
    if (count == 0) return COL_OK;
    if (d->skip_bits) {
        uint8_t byte;
        COL_TRY(bytes_read(d, &byte, 1, err));
        d->spare = (uint8_t)(reverse_each_byte(byte) >> d->skip_bits);
        d->spare_count = 8 - d->skip_bits;
        d->skip_bits = 0;
    }
    size_t bytes = count > d->spare_count ? div_ceil(count - d->spare_count, 8) : 0;
    size_t total = bytes * 8 + d->spare_count, words = bitmap_words(total);
    bitmap[words - 1] = bitmap[bytes / 8] = 0;
    COL_TRY(bytes_read(d, (uint8_t *)bitmap, bytes, err));
    uint64_t carry = d->spare;
    for (size_t i = 0; i < words; i++) {
        uint64_t word = reverse_each_byte(bitmap[i]);
        bitmap[i] = word << d->spare_count | carry;
        carry = word >> 1 >> (63 - d->spare_count);
    }
    d->spare_count = (uint8_t)(total - count);
    d->spare = d->spare_count ? (uint8_t)bitmap_extract(bitmap, count, d->spare_count) : 0;
    return COL_OK;
}
