/* Integer run-length encoding: version 2 both ways, and version 1 for reading.
 *
 *   short repeat  00 bytes:3 count:3                                      value
 *   direct        01 width:5 count:9                                      values
 *   patched base  10 width:5 count:9 base bytes:3 patch:5 gap:3 patches:5 base, values, patches
 *   delta         11 width:5 count:9                                      first, step, steps
 */
#pragma once

#include "encoding/stream.h"
#include "kernel/integers.h"

enum { RUN_SHORT_REPEAT, RUN_DIRECT, RUN_PATCHED_BASE, RUN_DELTA };
enum { LONGEST_RUN = 512, LONGEST_SHORT_REPEAT = 10, RUN_SLACK = COL_SLACK / sizeof(int64_t) };

static inline unsigned width_from_code(unsigned code) {
    static const uint8_t wide[] = {26, 28, 30, 32, 40, 48, 56, 64};
    return code < 24 ? code + 1 : wide[code - 24];
}

/* The code of the narrowest legal width that holds so many bits. */
static inline unsigned width_code(unsigned bits) {
    if (bits <= 24) return bits ? bits - 1 : 0;
    return bits <= 32 ? 24 + (bits - 25) / 2 : 28 + (bits - 33) / 8;
}

/* Encodes blocks of LONGEST_RUN values, choosing one encoding for each block. */
typedef struct {
    const col_integer_kernels *kernels;
    bool is_signed;
    size_t pending_count;
    int64_t pending[LONGEST_RUN];
} col_int_encoder;

/* Failure to grow `out` is left in its `failed`. */
void ints_encode(col_int_encoder *encoder, const int64_t *values, size_t count, col_buf *out);
void ints_encode_repeat(col_int_encoder *encoder, int64_t value, size_t count, col_buf *out);
void ints_flush(col_int_encoder *encoder, col_buf *out); /* Ends the run, as for a row group. */

typedef struct {
    col_stream *stream;
    const col_integer_kernels *kernels;
    bool is_signed, version2;
    uint64_t skip;     /* Values to drop before the next are read. */
    size_t used, held; /* Of `run`. */
    int64_t run[LONGEST_RUN + RUN_SLACK];
} col_int_decoder;

void ints_open(col_int_decoder *decoder, col_stream *stream, const col_integer_kernels *kernels,
               bool is_signed, bool version2);
COL_NODISCARD col_status ints_seek(col_int_decoder *decoder, col_positions *positions,
                                   col_error *err);
void ints_skip(col_int_decoder *decoder, uint64_t count);
/* `out` has room for count + RUN_SLACK. */
COL_NODISCARD col_status ints_read(col_int_decoder *decoder, int64_t *out, size_t count,
                                   col_error *err);
/* Consumes the next values for as long as they are runs of `value`, without expanding them. Sets
 * *matched to how many that was, at most `count`; it may stop early. */
COL_NODISCARD col_status ints_match(col_int_decoder *decoder, int64_t value, size_t count,
                                    size_t *matched, col_error *err);
