/* Byte run-length encoding, and bits on top of it.
 *
 * A control byte below 128 repeats the next byte 3 to 130 times; any other is minus the count of
 * the literal bytes that follow. Bits fill each byte from the top. */
#pragma once

#include "encoding/stream.h"

/* Encode a whole stream, starting a run at each mark. A mark's offset comes in counting bytes or
 * bits, and goes out as the place of its run. Failure to grow `out` is left in its `failed`. */
void bytes_encode(const uint8_t *bytes, size_t count, col_mark *marks, size_t mark_count,
                  col_buf *out);
/* Scrambles the bitmap, whose bits past `count` must be zero. */
void bits_encode(uint64_t *bitmap, size_t count, col_mark *marks, size_t mark_count, col_buf *out);

typedef struct {
    col_stream *stream;
    uint64_t skip; /* Bytes to drop before the next are read. */
    size_t left;   /* In the present run. */
    bool repeats;
    uint8_t value;
    /* For bits: those of the last byte that are not used yet, and those to drop from the next. */
    uint8_t spare, spare_count, skip_bits;
} col_byte_decoder;

COL_NODISCARD col_status bytes_seek(col_byte_decoder *decoder, col_positions *positions,
                                    col_error *err);
COL_NODISCARD col_status bytes_read(col_byte_decoder *decoder, uint8_t *out, size_t count,
                                    col_error *err);

COL_NODISCARD col_status bits_seek(col_byte_decoder *decoder, col_positions *positions,
                                   col_error *err);
/* Fills a bitmap in Arrow's order, which has room for bitmap_words(count) + 1 words. */
COL_NODISCARD col_status bits_read(col_byte_decoder *decoder, uint64_t *bitmap, size_t count,
                                   col_error *err);
