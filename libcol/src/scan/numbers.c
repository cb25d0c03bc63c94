/* Decoding booleans, integers, dates and floating-point numbers. */
#include "scan/column.h"
#include "type/calendar.h"

enum { ROUND = 2048 };

static col_status read_booleans(col_column_reader *r, uint8_t *out, size_t count, col_error *err) {
    uint64_t bits[ROUND / 64 + 1];
    for (size_t n; count; out += n, count -= n) {
        n = COL_MIN(count, ROUND);
        COL_TRY(bits_read(&r->bytes, bits, n, err));
        for (size_t i = 0; i < n; i += 8) {
            /* Each byte keeps its own bit, which the sum moves up. */
            uint64_t copies =
                (bits[i / 64] >> i % 64 & 0xff) * 0x0101010101010101 & 0x8040201008040201;
            store_u64(out + i, (copies + 0x7f7f7f7f7f7f7f7f) >> 7 & 0x0101010101010101);
        }
    }
    return COL_OK;
}

static col_status read_tinyints(col_column_reader *r, int64_t *out, size_t count, col_error *err) {
    uint8_t bytes[ROUND];
    for (size_t n; count; out += n, count -= n) {
        n = COL_MIN(count, ROUND);
        COL_TRY(bytes_read(&r->bytes, bytes, n, err));
        for (size_t i = 0; i < n; i++) out[i] = (bytes[i] ^ 0x80) - 0x80;
    }
    return COL_OK;
}

static col_status read_floats(col_column_reader *r, double *out, size_t count, col_error *err) {
    float floats[ROUND];
    for (size_t n; count; out += n, count -= n) {
        n = COL_MIN(count, ROUND);
        COL_TRY(stream_read(&r->data_stream, floats, n * sizeof *floats, err));
        for (size_t i = 0; i < n; i++) out[i] = floats[i];
    }
    return COL_OK;
}

static col_status read_integers(col_read_context *c, col_column_reader *r, int64_t *out,
                                size_t count, col_error *err) {
    const col_kind_info *kind = &kind_table[r->stored->kind];
    COL_TRY(ints_read(r->data, out, count, err));
    if (r->stored->kind == KIND_BIGINT) return COL_OK;
    bool hybrid = r->stored->kind == KIND_DATE && c->stripe.file->hybrid_calendar;
    if (c->kernels->all_within(out, count, hybrid ? GREGORIAN_START_DAY : kind->min, kind->max))
        return COL_OK;
    /* Early cuDF stored negative numbers as their unsigned bits; its statistics show as much. */
    int64_t span = kind->max - kind->min + 1;
    for (size_t i = 0; i < count; i++) {
        if (out[i] > kind->max && out[i] < span) out[i] -= span;
        if (hybrid && out[i] >= kind->min && out[i] < GREGORIAN_START_DAY)
            out[i] = days_from_hybrid(out[i]);
    }
    if (c->kernels->all_within(out, count, kind->min, kind->max)) return COL_OK;
    return stream_fail(&r->data_stream, "a value lies outside the range of its type", err);
}

col_status numbers_read(col_read_context *c, col_column_reader *r, void *out, size_t count,
                        col_error *err) {
    switch (r->stored->kind) {
    case KIND_BOOLEAN: return read_booleans(r, out, count, err);
    case KIND_TINYINT: return read_tinyints(r, out, count, err);
    case KIND_FLOAT: return read_floats(r, out, count, err);
    case KIND_DOUBLE: return stream_read(&r->data_stream, out, count * sizeof(double), err);
    case KIND_DECIMAL: return decimals_read(c, r, out, count, err);
    case KIND_TIMESTAMP:
    case KIND_INSTANT: return timestamps_read(c, r, out, count, err);
    default: return read_integers(c, r, out, count, err);
    }
}
