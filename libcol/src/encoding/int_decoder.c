/* A run is first parsed, which proves that its bytes are there, and then either dropped or
 * expanded. Arithmetic wraps, as the reference writers' does. */
#include "encoding/int_runs.h"

typedef struct {
    enum { REPEAT, RAMP, PACKED, PATCHED, STEPS, VARINTS } shape;
    size_t count;
    uint64_t base, step;
    unsigned width, patch_width, entry_width, patch_count;
    const uint8_t *packed; /* Where the header ends. */
    size_t packed_size;
    const char *fault;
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

/* ---- Headers. They are shorter than COL_SLACK, so they are parsed without looking for the end of
 * the window, and parsed again if they turn out to cross it. ---- */

COL_INLINE uint64_t take_varint(run *r, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint64_t byte = *r->packed++;
        value |= (byte & 0x7f) << shift;
        if (shift == 63 && byte > 1) r->fault = "a number is too long";
        if (shift == 63 || byte < 0x80) return is_signed ? (uint64_t)unzigzag(value) : value;
    }
}

COL_INLINE uint64_t take_big_endian(run *r, unsigned size) {
    r->packed += size;
    return __builtin_bswap64(load_u64(r->packed - size)) >> (64 - 8 * size);
}

static size_t packed_bytes(size_t count, unsigned width) {
    return (count * width + 7) / 8;
}

COL_INLINE void parse_patched(run *r) {
    unsigned base_bytes = (r->packed[0] >> 5) + 1U, gap_width = (r->packed[1] >> 5) + 1U;
    r->shape = PATCHED;
    r->patch_width = width_from_code(r->packed[0] & 31);
    r->patch_count = r->packed[1] & 31;
    r->packed += 2;
    if (r->patch_width + gap_width > 64 || r->patch_count == 0) {
        r->fault = "a run has an impossible list of patches";
        return;
    }
    r->entry_width = width_from_code(width_code(r->patch_width + gap_width));
    r->base = take_big_endian(r, base_bytes);
    uint64_t sign = (uint64_t)1 << (8 * base_bytes - 1);
    if (r->base & sign) r->base = -(r->base ^ sign);
    r->packed_size =
        packed_bytes(r->count, r->width) + packed_bytes(r->patch_count, r->entry_width);
}

COL_INLINE void parse_delta(run *r, bool is_signed, bool has_steps) {
    r->shape = has_steps ? STEPS : RAMP;
    r->base = take_varint(r, is_signed);
    r->step = take_varint(r, true);
    if (has_steps && r->count < 2)
        r->fault = "a run of steps is too short";
    else if (has_steps)
        r->packed_size = packed_bytes(r->count - 2, r->width);
}

COL_INLINE void parse_version2(run *r, bool is_signed) {
    unsigned first = *r->packed++, kind = first >> 6, code = first >> 1 & 31;
    if (kind == RUN_SHORT_REPEAT) {
        r->shape = REPEAT;
        r->count = (first & 7) + 3;
        r->base = take_big_endian(r, (first >> 3) + 1);
        if (is_signed) r->base = (uint64_t)unzigzag(r->base);
        return;
    }
    r->count = ((first & 1) << 8 | *r->packed++) + 1;
    r->width = width_from_code(code);
    if (kind == RUN_DIRECT) {
        r->shape = PACKED;
        r->packed_size = packed_bytes(r->count, r->width);
    } else if (kind == RUN_DELTA) {
        parse_delta(r, is_signed, code != 0);
    } else {
        parse_patched(r);
    }
}

COL_INLINE void parse_version1(run *r, bool is_signed) {
    unsigned first = *r->packed++;
    r->shape = first < 0x80 ? RAMP : VARINTS;
    r->count = first < 0x80 ? first + 3 : 256 - first;
    if (r->shape == VARINTS) return;
    r->step = (uint64_t)(int64_t)(int8_t)*r->packed++;
    r->base = take_varint(r, is_signed);
}

COL_INLINE col_status parse_run(col_int_decoder *d, run *r, col_error *err) {
    for (col_cursor *window = &d->stream->window;;) {
        *r = (run){.packed = window->pos};
        if (d->version2)
            parse_version2(r, d->is_signed);
        else
            parse_version1(r, d->is_signed);
        if ((size_t)(r->packed - window->pos) + r->packed_size <= cursor_left(window)) {
            window->pos = r->packed + r->packed_size;
            return COL_UNLIKELY(r->fault) ? stream_fail(d->stream, r->fault, err) : COL_OK;
        }
        COL_TRY(stream_need(d->stream, cursor_left(window) + 1, err));
    }
}

/* ---- Values ---- */

COL_INLINE col_status apply_patches(col_int_decoder *d, const run *r, int64_t *out,
                                    col_error *err) {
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

COL_INLINE void sum_steps(const col_int_decoder *d, const run *r, int64_t *out) {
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
        if (i == count) break;
        col_u128 value;
        COL_TRY(stream_varint(d->stream, 64, &value, err));
        out[i] = d->is_signed ? unzigzag((uint64_t)value) : (int64_t)value;
    }
    return COL_OK;
}

COL_INLINE col_status expand_run(col_int_decoder *d, const run *r, int64_t *out, col_error *err) {
    switch (r->shape) {
    case REPEAT: /* The longest there is, which fits the slack after the shortest. */
#pragma GCC unroll 10
        for (size_t i = 0; i < LONGEST_SHORT_REPEAT; i++) out[i] = (int64_t)r->base;
        break;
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
static col_status hold_run(col_int_decoder *d, run r, col_error *err) {
    size_t dropped = COL_MIN(d->skip, r.count);
    d->skip -= dropped;
    d->used = dropped;
    d->held = r.count;
    /* A list of varints has no length in bytes: only reading it gets past it. */
    return dropped < r.count || r.shape == VARINTS ? expand_run(d, &r, d->run, err) : COL_OK;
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
        COL_TRY(step ? expand_run(d, &r, out, err) : hold_run(d, r, err));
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
        bool repeats = r.shape <= RAMP && r.step == 0 && r.base == (uint64_t)value;
        if (repeats && d->skip == 0 && r.count <= count - *matched)
            *matched += r.count;
        else
            COL_TRY(hold_run(d, r, err));
    }
    return COL_OK;
}
