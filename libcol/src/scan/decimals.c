/* Decoding decimals. Each value is a varint of any length with a scale of its own, since Java drops
 * trailing zeros. Most files keep to the column's scale, and that case touches no scales at all. */
#include "scan/column.h"
#include "type/number.h"

enum { ROUND = 1024, SHORT_VARINT_DIGITS = 17 };

static col_status out_of_range(const col_column_reader *r, col_error *err) {
    return stream_fail(&r->data_stream, "a decimal has more digits than its type allows", err);
}

static col_status read_long_varint(col_column_reader *r, col_i128 *out, col_error *err) {
    col_u128 value;
    COL_TRY(stream_varint(&r->data_stream, 128, &value, err));
    *out = (col_i128)(value >> 1 ^ -(value & 1));
    return COL_OK;
}

/* Reads what the kernel can: it stops at a long varint and at the end of the window. */
static size_t read_short_varints(col_column_reader *r, int64_t *out, size_t count) {
    col_cursor *window = &r->data_stream.window;
    return r->data->kernels->varints_read(&window->pos, window->end, count, out);
}

/* Only the short varints are left unchecked. */
static col_status read_narrow(col_column_reader *r, int64_t *out, size_t count, col_error *err) {
    for (size_t i = 0; (i += read_short_varints(r, out + i, count - i)) < count; i++) {
        col_i128 value;
        COL_TRY(read_long_varint(r, &value, err));
        out[i] = (int64_t)value;
        if (!decimal_fits(value, r->type->precision)) return out_of_range(r, err);
    }
    return COL_OK;
}

static col_status store(const col_column_reader *r, col_i128 value, int64_t scale, void *out,
                        size_t i, col_error *err) {
    const col_type *type = r->type;
    bool fits = scale == type->scale
                    ? decimal_fits(value, type->precision)
                    : scale > INT32_MIN && decimal_rescale(value, type->scale - scale,
                                                           type->precision, ROUND_TO_ZERO, &value);
    if (!fits) return out_of_range(r, err);
    if (type->form == FORM_I64)
        ((int64_t *)out)[i] = (int64_t)value;
    else
        ((col_i128 *)out)[i] = value;
    return COL_OK;
}

static col_status read_any(col_column_reader *r, const int64_t *scales, void *out, size_t count,
                           col_error *err) {
    int64_t quick[ROUND + RUN_SLACK];
    for (size_t i = 0; i < count; i++) {
        size_t n = read_short_varints(r, quick, count - i);
        for (size_t k = 0; k < n; k++, i++) COL_TRY(store(r, quick[k], scales[i], out, i, err));
        if (i == count) break;
        col_i128 value;
        COL_TRY(read_long_varint(r, &value, err));
        COL_TRY(store(r, value, scales[i], out, i, err));
    }
    return COL_OK;
}

static col_status check_precision(const col_column_reader *r, const int64_t *values, size_t count,
                                  col_error *err) {
    int64_t most = (int64_t)powers_of_ten[r->type->precision] - 1;
    return r->data->kernels->all_within(values, count, -most, most) ? COL_OK : out_of_range(r, err);
}

/* Narrow values that have the wanted scale. */
static col_status read_unscaled(col_column_reader *r, int64_t *out, size_t count, col_error *err) {
    COL_TRY(read_narrow(r, out, count, err));
    return r->type->precision < SHORT_VARINT_DIGITS ? check_precision(r, out, count, err) : COL_OK;
}

/* At most ROUND values, each with its scale. */
static col_status read_scaled(col_column_reader *r, const int64_t *scales, void *slots,
                              size_t count, col_error *err) {
    int64_t wanted = r->type->scale, *out = slots;
    if (r->type->form != FORM_I64 ||
        !r->data->kernels->all_within(scales, count, wanted - DECIMAL_I64_DIGITS, wanted))
        return read_any(r, scales, slots, count, err);
    COL_TRY(read_narrow(r, out, count, err));
    bool overflow = false;
    for (size_t i = 0; i < count; i++)
        overflow |=
            __builtin_mul_overflow(out[i], (int64_t)powers_of_ten[wanted - scales[i]], &out[i]);
    return overflow ? out_of_range(r, err) : check_precision(r, out, count, err);
}

static col_status read_as_integers(col_column_reader *r, void *out, size_t count, col_error *err) {
    int64_t values[ROUND + RUN_SLACK];
    for (size_t at = 0, n; at < count; at += n) {
        n = COL_MIN(count - at, ROUND);
        COL_TRY(ints_read(r->data, values, n, err));
        for (size_t i = 0; i < n; i++)
            COL_TRY(store(r, values[i], r->stored->scale, out, at + i, err));
    }
    return COL_OK;
}

/* How many of the next values are narrow and have the wanted scale; their scales are consumed. */
static col_status match_scales(col_column_reader *r, size_t count, size_t *matched,
                               col_error *err) {
    *matched = 0;
    return r->type->form == FORM_I64 ? ints_match(r->extra, r->type->scale, count, matched, err)
                                     : COL_OK;
}

col_status decimals_read(col_read_context *c, col_column_reader *r, void *out, size_t count,
                         col_error *err) {
    if (decimals_are_integers(c->stripe.file, r->stored))
        return read_as_integers(r, out, count, err);
    size_t at;
    COL_TRY(match_scales(r, count, &at, err));
    if (at) COL_TRY(read_unscaled(r, out, at, err));
    int64_t scales[ROUND + RUN_SLACK];
    for (size_t n; at < count; at += n) {
        n = COL_MIN(count - at, ROUND);
        COL_TRY(ints_read(r->extra, scales, n, err));
        COL_TRY(read_scaled(r, scales, (char *)out + at * form_width(r->type->form), n, err));
    }
    return COL_OK;
}

col_status decimals_skip(col_column_reader *r, uint64_t count, col_error *err) {
    col_cursor *window = &r->data_stream.window;
    while ((count -= r->data->kernels->varints_skip(&window->pos, window->end, count))) {
        col_i128 value;
        COL_TRY(read_long_varint(r, &value, err));
        count--;
    }
    return COL_OK;
}

col_status decimals_pick(col_read_context *c, col_column_reader *r, const uint32_t *rows,
                         size_t count, void *out, col_error *err) {
    size_t matched, next = 0, i = 0;
    COL_TRY(match_scales(r, rows[count - 1] + 1 - rows[0], &matched, err));
    for (; i < count && rows[i] - rows[0] < matched; next = rows[i++] - rows[0] + 1) {
        COL_TRY(decimals_skip(r, rows[i] - rows[0] - next, err));
        COL_TRY(read_unscaled(r, (int64_t *)out + i, 1, err));
    }
    for (; i < count; next = matched = rows[i++] - rows[0] + 1) {
        COL_TRY(decimals_skip(r, rows[i] - rows[0] - next, err));
        ints_skip(r->extra, rows[i] - rows[0] - matched);
        COL_TRY(decimals_read(c, r, (char *)out + i * form_width(r->type->form), 1, err));
    }
    return COL_OK;
}
