/* A run is first parsed, which proves that its bytes are there, and then either dropped or
 * expanded. Arithmetic wraps, as the reference writers' does. */
#include "encoding/int_runs.h"

typedef struct {
    enum { RAMP, PACKED, PATCHED, STEPS, VARINTS } shape;
    size_t count;
    uint64_t base, step;
    unsigned width, patch_width, entry_width, patch_count;
    const uint8_t *packed;
} run;

void ints_open(col_int_decoder *d, col_stream *stream, const col_integer_kernels *kernels,
               bool is_signed, bool version2) {
    d->stream = stream;
    d->kernels = kernels;
    d->is_signed = is_signed;
    d->version2 = version2;
    d->skip = d->used = d->held = 0;
}

col_status ints_seek(col_int_decoder *d, col_positions *positions, col_error *err) {
    d->used = d->held = 0;
    COL_TRY(stream_seek(d->stream, positions, err));
    return positions_take(positions, &d->skip, err);
}

void ints_skip(col_int_decoder *d, uint64_t count) {
    size_t here = COL_MIN(count, d->held - d->used);
    d->used += here;
    d->skip += count - here;
}

static col_status read_varint(col_stream *stream, bool is_signed, uint64_t *out, col_error *err) {
    col_u128 value;
    COL_TRY(stream_varint(stream, 64, &value, err));
    *out = is_signed ? (uint64_t)unzigzag((uint64_t)value) : (uint64_t)value;
    return COL_OK;
}

static col_status read_big_endian(col_stream *stream, unsigned size, uint64_t *out,
                                  col_error *err) {
    const uint8_t *bytes;
    COL_TRY(stream_take(stream, size, &bytes, err));
    *out = __builtin_bswap64(load_u64(bytes)) >> (64 - 8 * size);
    return COL_OK;
}

static size_t packed_bytes(size_t count, unsigned width) {
    return (count * width + 7) / 8;
}

static col_status parse_patched(col_stream *stream, run *r, col_error *err) {
    const uint8_t *header;
    COL_TRY(stream_take(stream, 2, &header, err));
    unsigned base_bytes = (header[0] >> 5) + 1U, gap_width = (header[1] >> 5) + 1U;
    r->shape = PATCHED;
    r->patch_width = width_from_code(header[0] & 31);
    r->patch_count = header[1] & 31;
    if (r->patch_width + gap_width > 64 || r->patch_count == 0)
        return stream_fail(stream, "a run has an impossible list of patches", err);
    r->entry_width = width_from_code(width_code(r->patch_width + gap_width));

    COL_TRY(read_big_endian(stream, base_bytes, &r->base, err));
    uint64_t sign = (uint64_t)1 << (8 * base_bytes - 1);
    if (r->base & sign) r->base = -(r->base ^ sign);
    size_t size = packed_bytes(r->count, r->width) + packed_bytes(r->patch_count, r->entry_width);
    return stream_take(stream, size, &r->packed, err);
}

static col_status parse_version2(col_int_decoder *d, unsigned first, run *r, col_error *err) {
    unsigned kind = first >> 6, code = first >> 1 & 31;
    if (kind == RUN_SHORT_REPEAT) {
        r->count = (first & 7) + 3;
        COL_TRY(read_big_endian(d->stream, (first >> 3) + 1, &r->base, err));
        if (d->is_signed) r->base = (uint64_t)unzigzag(r->base);
        return COL_OK;
    }
    const uint8_t *second;
    COL_TRY(stream_take(d->stream, 1, &second, err));
    r->count = ((first & 1) << 8 | *second) + 1;
    r->width = width_from_code(code);
    if (kind == RUN_PATCHED_BASE) return parse_patched(d->stream, r, err);
    if (kind == RUN_DIRECT) {
        r->shape = PACKED;
        return stream_take(d->stream, packed_bytes(r->count, r->width), &r->packed, err);
    }
    COL_TRY(read_varint(d->stream, d->is_signed, &r->base, err));
    COL_TRY(read_varint(d->stream, true, &r->step, err));
    if (code == 0) return COL_OK;
    if (r->count < 2) return stream_fail(d->stream, "a run of steps is too short", err);
    r->shape = STEPS;
    return stream_take(d->stream, packed_bytes(r->count - 2, r->width), &r->packed, err);
}

static col_status parse_run(col_int_decoder *d, run *r, col_error *err) {
    const uint8_t *byte;
    *r = (run){.shape = RAMP};
    COL_TRY(stream_take(d->stream, 1, &byte, err));
    if (d->version2) return parse_version2(d, *byte, r, err);
    if (*byte >= 0x80) {
        *r = (run){.shape = VARINTS, .count = 256U - *byte};
        return COL_OK;
    }
    r->count = *byte + 3U;
    COL_TRY(stream_take(d->stream, 1, &byte, err));
    r->step = (uint64_t)(int64_t)(int8_t)*byte;
    return read_varint(d->stream, d->is_signed, &r->base, err);
}

static col_status apply_patches(col_int_decoder *d, const run *r, int64_t *out, col_error *err) {
    int64_t entries[31 + RUN_SLACK];
    d->kernels->unpack(r->packed + packed_bytes(r->count, r->width), r->patch_count, r->entry_width,
                       0, false, entries);
    uint64_t at = 0;
    for (unsigned i = 0; i < r->patch_count; i++) {
        uint64_t patch = (uint64_t)entries[i] & low_bits(r->patch_width);
        at += (uint64_t)entries[i] >> r->patch_width;
        if (at >= r->count) return stream_fail(d->stream, "a patch lies outside its run", err);
        if (r->width < 64) out[at] = (int64_t)((uint64_t)out[at] + (patch << r->width));
    }
    return COL_OK;
}

static void sum_steps(const col_int_decoder *d, const run *r, int64_t *out) {
    uint64_t value = r->base + r->step;
    size_t count = r->count;
    out[0] = (int64_t)r->base;
    out[1] = (int64_t)value;
    d->kernels->unpack(r->packed, count - 2, r->width, 0, false, out + 2);
    if ((int64_t)r->step < 0)
        for (size_t i = 2; i < count; i++) out[i] = (int64_t)(value -= (uint64_t)out[i]);
    else
#pragma GCC unroll 4
        for (size_t i = 2; i < count; i++) out[i] = (int64_t)(value += (uint64_t)out[i]);
}

static col_status read_varints(col_int_decoder *d, size_t count, int64_t *out, col_error *err) {
    col_cursor *window = &d->stream->window;
    for (size_t i = 0; i < count; i++) {
        size_t quick = d->kernels->varints_read(&window->pos, window->end, count - i, out + i);
        if (d->is_signed)
            i += quick;
        else
            for (size_t end = i + quick; i < end; i++) out[i] = (int64_t)zigzag(out[i]);
        if (i < count) COL_TRY(read_varint(d->stream, d->is_signed, (uint64_t *)&out[i], err));
    }
    return COL_OK;
}

static col_status expand_run(col_int_decoder *d, const run *r, int64_t *out, col_error *err) {
    switch (r->shape) {
    case RAMP: d->kernels->ramp(r->base, r->step, r->count, out); break;
    case PACKED: d->kernels->unpack(r->packed, r->count, r->width, 0, d->is_signed, out); break;
    case PATCHED:
        d->kernels->unpack(r->packed, r->count, r->width, r->base, false, out);
        return apply_patches(d, r, out, err);
    case STEPS: sum_steps(d, r, out); break;
    case VARINTS: return read_varints(d, r->count, out, err);
    }
    return COL_OK;
}

/* Keeps a run that is not wanted whole, less the values that are to be skipped. */
static col_status hold_run(col_int_decoder *d, const run *r, col_error *err) {
    size_t dropped = COL_MIN(d->skip, r->count);
    d->skip -= dropped;
    d->used = dropped;
    d->held = r->count;
    /* A list of varints has no length in bytes: only reading it gets past it. */
    return dropped < r->count || r->shape == VARINTS ? expand_run(d, r, d->run, err) : COL_OK;
}

col_status ints_read(col_int_decoder *d, int64_t *out, size_t count, col_error *err) {
    for (size_t step; count; out += step, count -= step) {
        step = COL_MIN(count, d->held - d->used);
        if (step) {
            memcpy(out, d->run + d->used, step * sizeof *out);
            d->used += step;
            continue;
        }
        run r;
        COL_TRY(parse_run(d, &r, err));
        if (d->skip == 0 && r.count <= count) step = r.count;
        COL_TRY(step ? expand_run(d, &r, out, err) : hold_run(d, &r, err));
    }
    return COL_OK;
}

col_status ints_match(col_int_decoder *d, int64_t value, size_t count, size_t *matched,
                      col_error *err) {
    for (*matched = 0; *matched < count;) {
        if (d->used < d->held) {
            size_t step = COL_MIN(count - *matched, d->held - d->used);
            if (!d->kernels->all_within(d->run + d->used, step, value, value)) break;
            d->used += step;
            *matched += step;
            continue;
        }
        run r;
        COL_TRY(parse_run(d, &r, err));
        bool repeats = r.shape == RAMP && r.step == 0 && r.base == (uint64_t)value;
        if (repeats && d->skip == 0 && r.count <= count - *matched)
            *matched += r.count;
        else
            COL_TRY(hold_run(d, &r, err));
    }
    return COL_OK;
}
