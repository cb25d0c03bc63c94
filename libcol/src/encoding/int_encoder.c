/* Two vector passes measure a block, and the smallest form is written. The reference writers decide
 * value by value, which is several times slower and rarely smaller. */
#include "encoding/int_runs.h"

enum { SHORTEST_REPEAT = 3, LARGEST_BLOCK = LONGEST_RUN * 12 + 64 };

static uint64_t stored_form(const col_int_encoder *e, int64_t value) {
    return e->is_signed ? zigzag(value) : (uint64_t)value;
}

static size_t packed_size(size_t count, unsigned code) {
    return (count * width_from_code(code) + 7) / 8;
}

static uint8_t *put_header(uint8_t *out, unsigned kind, unsigned code, size_t count) {
    out[0] = (uint8_t)(kind << 6 | code << 1 | (count - 1) >> 8);
    out[1] = (uint8_t)(count - 1);
    return out + 2;
}

static uint8_t *put_big_endian(uint8_t *out, uint64_t value, unsigned bytes) {
    store_u64(out, __builtin_bswap64(value << (64 - 8 * bytes)));
    return out + bytes;
}

static uint8_t *put_packed(const col_int_encoder *e, uint8_t *out, uint64_t *values, size_t count,
                           unsigned code) {
    e->kernels->pack(values, count, width_from_code(code), out);
    return out + packed_size(count, code);
}

static uint8_t *put_ramp(const col_int_encoder *e, uint8_t *out, int64_t first, int64_t step,
                         size_t count) {
    uint64_t stored = stored_form(e, first);
    if (step == 0 && count <= LONGEST_SHORT_REPEAT) {
        unsigned bytes = (bit_width(stored | 1) + 7) / 8;
        *out++ = (uint8_t)((bytes - 1) << 3 | (count - SHORTEST_REPEAT));
        return put_big_endian(out, stored, bytes);
    }
    return put_varint(put_varint(put_header(out, RUN_DELTA, 0, count), stored), zigzag(step));
}

static uint8_t *put_direct(const col_int_encoder *e, uint8_t *out, const int64_t *values,
                           size_t count, unsigned code) {
    uint64_t stored[LONGEST_RUN + RUN_SLACK];
    if (count == 0) return out;
    if (e->is_signed)
        e->kernels->zigzag(values, count, stored);
    else
        memcpy(stored, values, count * sizeof *values);
    return put_packed(e, put_header(out, RUN_DIRECT, code, count), stored, count, code);
}

/* A patched run used for its base alone. The list may not be empty, so it holds one idle patch. */
static uint8_t *put_rebased(const col_int_encoder *e, uint8_t *out, const int64_t *values,
                            size_t count, int64_t base, unsigned code) {
    uint64_t stored[LONGEST_RUN + RUN_SLACK], magnitude = (uint64_t)llabs(base);
    unsigned base_bytes = bit_width(magnitude) / 8 + 1;
    out = put_header(out, RUN_PATCHED_BASE, code, count);
    *out++ = (uint8_t)((base_bytes - 1) << 5);
    *out++ = 1;
    out = put_big_endian(out, magnitude | (uint64_t)(base < 0) << (8 * base_bytes - 1), base_bytes);
    e->kernels->rebase(values, count, base, stored);
    out = put_packed(e, out, stored, count, code);
    *out++ = 0;
    return out;
}

static uint8_t *put_repeat(const col_int_encoder *e, uint8_t *out, const int64_t *values,
                           size_t count) {
    if (count >= SHORTEST_REPEAT) return put_ramp(e, out, *values, 0, count);
    return put_direct(e, out, values, count, width_code(bit_width(stored_form(e, *values))));
}

static uint8_t *put_deltas(const col_int_encoder *e, uint8_t *out, const int64_t *values,
                           size_t count, bool falling, unsigned code) {
    /* The first step gives the direction, so it may not be zero. */
    size_t flat = 0;
    while (values[flat + 1] == values[0]) flat++;
    out = put_repeat(e, out, values, flat);
    values += flat;
    count -= flat;
    if (count == 2) return put_repeat(e, put_repeat(e, out, values, 1), values + 1, 1);

    uint64_t steps[LONGEST_RUN + RUN_SLACK];
    e->kernels->differences(values + 1, count - 1, falling, steps);
    out = put_varint(put_header(out, RUN_DELTA, code, count), stored_form(e, values[0]));
    out = put_varint(out, zigzag(values[1] - values[0]));
    return put_packed(e, out, steps, count - 2, code);
}

static uint8_t *put_repeats(const col_int_encoder *e, uint8_t *out, const int64_t *values,
                            size_t count, unsigned direct_code) {
    size_t written = 0;
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start + 1; end < count && values[end] == values[start];) end++;
        if (end - start < SHORTEST_REPEAT) continue;
        out = put_direct(e, out, values + written, start - written, direct_code);
        out = put_ramp(e, out, values[start], 0, end - start);
        written = end;
    }
    return put_direct(e, out, values + written, count - written, direct_code);
}

static uint8_t *put_block(const col_int_encoder *e, uint8_t *out, const int64_t *values,
                          size_t count) {
    col_steps steps = {0};
    if (count >= 2) steps = e->kernels->steps(values, count);
    if (steps.changes == 0) return put_repeat(e, out, values, count);

    col_extent extent = e->kernels->extent(values, count);
    unsigned direct_bits = bit_width(stored_form(e, extent.min) | stored_form(e, extent.max));
    unsigned direct_code = width_code(direct_bits);
    int64_t range;
    if (count < SHORTEST_REPEAT || __builtin_sub_overflow(extent.max, extent.min, &range))
        return put_direct(e, out, values, count, direct_code);
    if (steps.constant) return put_ramp(e, out, values[0], values[1] - values[0], count);

    /* Steps that go the wrong way wrap, and so rule their direction out by their width. */
    uint64_t step_bits = COL_MIN(steps.rising, steps.falling);
    unsigned delta_code = width_code(bit_width(step_bits | 2));
    unsigned rebased_code = width_code(bit_width((uint64_t)range));
    bool base_fits = extent.min > -((int64_t)1 << 55) && extent.min < (int64_t)1 << 55;
    size_t value_size = direct_bits / 7 + 1;

    size_t direct = packed_size(count, direct_code);
    size_t rebased = base_fits ? packed_size(count, rebased_code) + value_size + 3 : SIZE_MAX;
    size_t deltas = step_bits >> 63 ? SIZE_MAX : packed_size(count, delta_code) + 2 * value_size;
    size_t repeats = (steps.changes + 1) * (value_size + 3);
    size_t best = COL_MIN(COL_MIN(direct, rebased), COL_MIN(deltas, repeats));
    if (best == direct) return put_direct(e, out, values, count, direct_code);
    if (best == repeats) return put_repeats(e, out, values, count, direct_code);
    if (best == rebased) return put_rebased(e, out, values, count, extent.min, rebased_code);
    return put_deltas(e, out, values, count, steps.falling < steps.rising, delta_code);
}

static void append_block(const col_int_encoder *e, const int64_t *values, size_t count,
                         col_buf *out) {
    uint8_t *room = buf_reserve(out, LARGEST_BLOCK);
    if (room) out->size += (size_t)(put_block(e, room, values, count) - room);
}

void ints_flush(col_int_encoder *e, col_buf *out) {
    if (e->pending_count) append_block(e, e->pending, e->pending_count, out);
    e->pending_count = 0;
}

void ints_encode(col_int_encoder *e, const int64_t *values, size_t count, col_buf *out) {
    for (size_t step; count; values += step, count -= step) {
        step = COL_MIN(count, LONGEST_RUN - e->pending_count);
        if (step == LONGEST_RUN) {
            append_block(e, values, step, out);
            continue;
        }
        memcpy(e->pending + e->pending_count, values, step * sizeof *values);
        e->pending_count += step;
        if (e->pending_count == LONGEST_RUN) ints_flush(e, out);
    }
}

void ints_encode_repeat(col_int_encoder *e, int64_t value, size_t count, col_buf *out) {
    for (size_t step; count; count -= step) {
        step = COL_MIN(count, LONGEST_RUN - e->pending_count);
        if (step == LONGEST_RUN) {
            uint8_t *room = buf_reserve(out, LARGEST_BLOCK);
            if (room) out->size += (size_t)(put_ramp(e, room, value, 0, step) - room);
            continue;
        }
        e->kernels->ramp((uint64_t)value, 0, step, e->pending + e->pending_count);
        e->pending_count += step;
        if (e->pending_count == LONGEST_RUN) ints_flush(e, out);
    }
}
