/* Reads the values of flat Arrow arrays into the slots of vectors. */
#include "base/limits.h"
#include "batch/arrow_import.h"
#include "kernel/arrow.h"
#include "type/calendar.h"
#include "type/utf8.h"

enum { MILLIS_PER_DAY = SECONDS_PER_DAY * 1000 };

/* ---- Values of a fixed width ---- */

COL_INLINE void widen(const char *restrict raw, size_t count, unsigned width, bool is_signed,
                      int64_t *restrict out) {
    uint64_t keep = is_signed ? UINT64_MAX : low_bits((size_t)width * 8);
    for (size_t i = 0; i < count; i++)
        out[i] = (int64_t)((uint64_t)arrow_integer(raw, width, (int64_t)i) & keep);
}

static void read_integers(const col_arrow_field *field, const char *raw, size_t count, void *out) {
    bool is_signed = field->shape == SHAPE_SIGNED;
    if (field->width == 1)
        widen(raw, count, 1, is_signed, out);
    else if (field->width == 2)
        widen(raw, count, 2, is_signed, out);
    else if (field->width == 4)
        widen(raw, count, 4, is_signed, out);
    else if (field->type->form == FORM_I64)
        memcpy(out, raw, count * sizeof(int64_t));
    else
        for (size_t i = 0; i < count; i++) ((col_i128 *)out)[i] = load_u64(raw + i * 8);
}

static double from_half(int64_t bits) {
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    double magnitude = exponent == 31 ? (fraction != 0 ? NAN : INFINITY)
                       : exponent     ? ldexp(fraction + 1024, exponent - 25)
                                      : ldexp(fraction, -24);
    return bits < 0 ? -magnitude : magnitude;
}

static void read_reals(unsigned width, const char *raw, size_t count, double *restrict out) {
    if (width == 8) memcpy(out, raw, count * sizeof *out);
    for (size_t i = 0; width == 4 && i < count; i++) {
        float value;
        memcpy(&value, raw + i * sizeof value, sizeof value);
        out[i] = value;
    }
    for (size_t i = 0; width == 2 && i < count; i++)
        out[i] = from_half(arrow_integer(raw, 2, (int64_t)i));
}

COL_INLINE void split_ticks(const char *raw, size_t count, int64_t per_second,
                            col_i128 *restrict out) {
    for (size_t i = 0; i < count; i++) {
        int64_t ticks = (int64_t)load_u64(raw + i * 8);
        int64_t seconds = floor_div(ticks, per_second);
        uint64_t fraction = (uint64_t)ticks - (uint64_t)seconds * (uint64_t)per_second;
        out[i] =
            timestamp_make(seconds, (uint32_t)fraction * (uint32_t)(NANOS_PER_SECOND / per_second));
    }
}

static void read_timestamps(int64_t per_second, const char *raw, size_t count, col_i128 *out) {
    if (per_second == 1)
        split_ticks(raw, count, 1, out); /* A constant divisor in each loop. */
    else if (per_second == 1000)
        split_ticks(raw, count, 1000, out);
    else if (per_second == 1000000)
        split_ticks(raw, count, 1000000, out);
    else
        split_ticks(raw, count, NANOS_PER_SECOND, out);
}

static col_status read_date64(const char *raw, const col_vector *vector, int64_t *out,
                              col_error *err) {
    const col_kind_info *date = &kind_table[KIND_DATE];
    for (size_t i = 0; i < vector->length; i++) {
        int64_t millis = (int64_t)load_u64(raw + i * 8);
        out[i] = millis / MILLIS_PER_DAY;
        if ((millis % MILLIS_PER_DAY || out[i] < date->min || out[i] > date->max) &&
            vector_is_valid(vector, i))
            return col_fail(err, COL_EDATA,
                            "the date64 value %" PRId64 " is not a whole day that a date can hold; "
                            "cast the column to a timestamp",
                            millis);
    }
    return COL_OK;
}

/* The usual case, in a loop without branches. False if a slot, perhaps a null's, is too long. */
static bool narrow_decimals(const char *restrict raw, size_t count, uint64_t largest,
                            int64_t *restrict out) {
    uint64_t outside = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t low = load_u64(raw + i * 16), high = load_u64(raw + i * 16 + 8);
        outside |= (high + (low >> 63)) | (low + largest > 2 * largest);
        out[i] = (int64_t)low;
    }
    return !outside;
}

static col_status read_decimals(const col_arrow_field *field, const char *raw,
                                const col_vector *vector, void *out, col_error *err) {
    const col_type *type = field->type;
    col_i128 bound = powers_of_ten[type->precision - field->number];
    if (field->width == 16 && type->form == FORM_I64 && !field->number &&
        narrow_decimals(raw, vector->length, (uint64_t)bound - 1, out))
        return COL_OK;
    for (size_t i = 0; i < vector->length; i++, raw += field->width) {
        col_i128 value, high = 0;
        if (field->width < sizeof value)
            value = arrow_integer(raw, field->width, 0);
        else
            memcpy(&value, raw, sizeof value);
        if (field->width > sizeof value) {
            memcpy(&high, raw + sizeof value, sizeof high);
            high ^= value >> 127;
        }
        if (high || value >= bound || value <= -bound) {
            if (vector_is_valid(vector, i))
                return col_fail(err, COL_EDATA, "a value has too many digits for decimal(%d,%d)",
                                type->precision, type->scale);
            value = 0;
        }
        if (field->number) value *= powers_of_ten[field->number];
        if (type->form == FORM_I64)
            ((int64_t *)out)[i] = (int64_t)value;
        else
            ((col_i128 *)out)[i] = value;
    }
    return COL_OK;
}

/* Whether the array's own memory will do: the same layout, aligned, and with slack after it. */
static bool can_borrow(const col_arrow_field *field, const struct ArrowArray *array,
                       col_arrow_rows rows, const char *raw) {
    return (field->shape == SHAPE_SIGNED || field->shape == SHAPE_REAL) && field->width == 8 &&
           (uintptr_t)raw % 8 == 0 &&
           (rows.index || rows.first + (int64_t)rows.count + COL_SLACK / 8 <= array->length);
}

static col_status import_fixed(col_arena *arena, const col_arrow_field *field,
                               const struct ArrowArray *array, col_arrow_rows rows, col_vector *out,
                               col_error *err) {
    size_t width = field->width;
    const char *raw = (const char *)array->buffers[1] + (size_t)array->offset * width;
    if (rows.index) {
        char *gathered = arena_alloc(arena, rows.count, width);
        COL_TRY_ALLOC(gathered, err);
        for (size_t i = 0; i < rows.count; i++)
            memcpy(gathered + i * width, raw + (size_t)rows.index[i] * width, width);
        raw = gathered;
    } else {
        raw += (size_t)rows.first * width;
    }
    out->values = raw;
    if (can_borrow(field, array, rows, raw)) return COL_OK;

    void *slots = arena_alloc(arena, rows.count, form_width(field->type->form));
    COL_TRY_ALLOC(out->values = slots, err);
    switch (field->shape) {
    case SHAPE_DECIMAL: return read_decimals(field, raw, out, slots, err);
    case SHAPE_DATE64: return read_date64(raw, out, slots, err);
    case SHAPE_TIMESTAMP: read_timestamps(field->number, raw, rows.count, slots); break;
    case SHAPE_REAL: read_reals(field->width, raw, rows.count, slots); break;
    default: read_integers(field, raw, rows.count, slots);
    }
    return COL_OK;
}

static col_status import_bits(col_arena *arena, const struct ArrowArray *array, col_arrow_rows rows,
                              col_vector *out, col_error *err) {
    uint8_t *slots;
    ARENA_ARRAY(slots, arena, rows.count, err);
    for (size_t i = 0; i < rows.count; i++)
        slots[i] = arrow_bit(array->buffers[1], array->offset + arrow_row(rows, i));
    out->values = slots;
    return COL_OK;
}

/* ---- Strings ---- */

/* Bytes `start` to `end` of a buffer of `size`: in place, unless the buffer ends before the slack
 * that they need. */
COL_INLINE col_status place_string(col_arena *arena, const char *buffer, uint64_t size,
                                   uint64_t start, uint64_t end, col_str *out, col_error *err) {
    if (COL_UNLIKELY(start > end || end > size))
        return arrow_fail_malformed(err, "a string lies outside its buffer");
    size_t length = end - start;
    if (COL_UNLIKELY(length > LIMIT_CELL_BYTES))
        return col_fail(err, COL_ELIMIT, "a value has %zu bytes, and the limit is %d", length,
                        LIMIT_CELL_BYTES);
    const char *bytes = !COL_UNLIKELY(size - end < COL_SLACK) ? buffer + start
                        : length ? arena_copy(arena, buffer + start, length)
                                 : empty_string;
    COL_TRY_ALLOC(bytes, err);
    *out = (col_str){bytes, length};
    return COL_OK;
}

/* For a range of rows, in a loop without branches. False if any string needs a closer look. */
COL_INLINE bool point_at_strings(const char *restrict offsets, unsigned width, const char *buffer,
                                 uint64_t size, size_t count, col_str *restrict out) {
    uint64_t start = (uint64_t)arrow_integer(offsets, width, 0);
    uint64_t end = (uint64_t)arrow_integer(offsets, width, (int64_t)count);
    if (start > end || end > size || size - end < COL_SLACK) return false;
    uint64_t lengths = 0;
    for (size_t i = 0; i < count; i++, start = end) {
        end = (uint64_t)arrow_integer(offsets, width, (int64_t)i + 1);
        out[i] = (col_str){buffer + start, end - start};
        lengths |= end - start;
    }
    return lengths < LIMIT_CELL_BYTES;
}

COL_INLINE col_status read_strings(col_arena *arena, const struct ArrowArray *array, unsigned width,
                                   col_arrow_rows rows, const col_vector *vector, col_str *out,
                                   col_error *err) {
    const char *offsets = (const char *)array->buffers[1] + array->offset * width;
    const char *buffer = array->buffers[2];
    uint64_t size = buffer ? (uint64_t)COL_MAX(arrow_integer(offsets, width, array->length), 0) : 0;
    if (!rows.index &&
        point_at_strings(offsets + rows.first * width, width, buffer, size, rows.count, out))
        return COL_OK;
    for (size_t i = 0; i < rows.count; i++) {
        int64_t row = arrow_row(rows, i);
        out[i] = (col_str){empty_string, 0};
        if (vector_is_valid(vector, i))
            COL_TRY(place_string(arena, buffer, size, (uint64_t)arrow_integer(offsets, width, row),
                                 (uint64_t)arrow_integer(offsets, width, row + 1), &out[i], err));
    }
    return COL_OK;
}

static col_status read_fixed_strings(col_arena *arena, const struct ArrowArray *array,
                                     uint64_t width, col_arrow_rows rows, col_str *out,
                                     col_error *err) {
    uint64_t size = (uint64_t)(array->offset + array->length) * width;
    for (size_t i = 0; i < rows.count; i++) {
        uint64_t start = (uint64_t)(array->offset + arrow_row(rows, i)) * width;
        COL_TRY(place_string(arena, array->buffers[1], size, start, start + width, &out[i], err));
    }
    return COL_OK;
}

/* After the validity and the views come the data buffers, and then an array of their sizes. */
static col_status read_views(col_arena *arena, const struct ArrowArray *array, col_arrow_rows rows,
                             const col_vector *vector, col_str *out, col_error *err) {
    const char *views = array->buffers[1];
    const void *sizes = array->buffers[array->n_buffers - 1];
    uint64_t views_size = (uint64_t)(array->offset + array->length) * sizeof(col_view);
    for (size_t i = 0; i < rows.count; i++) {
        out[i] = (col_str){empty_string, 0};
        if (!vector_is_valid(vector, i)) continue;
        uint64_t start = (uint64_t)(array->offset + arrow_row(rows, i)) * sizeof(col_view);
        col_view view;
        memcpy(&view, views + start, sizeof view);
        const char *buffer = views;
        uint64_t size = views_size;
        start += offsetof(col_view, prefix);
        if (view.length > VIEW_INLINE) {
            if (view.buffer >= array->n_buffers - 3 || !sizes)
                return arrow_fail_malformed(err, "a view names a buffer that is not there");
            buffer = array->buffers[2 + view.buffer];
            size = load_u64((const char *)sizes + view.buffer * sizeof size);
            start = view.offset;
        }
        COL_TRY(place_string(arena, buffer, size, start, start + view.length, &out[i], err));
    }
    return COL_OK;
}

/* Takes the padding off char values, and refuses those longer than their type allows. */
static col_status fit_lengths(const col_vector *vector, col_str *strings, col_error *err) {
    const col_type *type = vector->type;
    for (size_t i = 0; i < vector->length; i++) {
        col_str *string = &strings[i];
        if (type->kind == KIND_CHAR)
            while (string->len && string->ptr[string->len - 1] == ' ') string->len--;
        if (string->len <= type->max_length || !vector_is_valid(vector, i)) continue;
        if (utf8_count(*string) > type->max_length)
            return col_fail(err, COL_EDATA, "\"%.*s\" is too long for %s(%" PRIu32 ")",
                            STR_QUOTE(*string), kind_table[type->kind].name, type->max_length);
    }
    return COL_OK;
}

static col_status import_strings(col_arena *arena, const col_arrow_field *field,
                                 const struct ArrowArray *array, col_arrow_rows rows,
                                 col_vector *out, col_error *err) {
    col_str *strings;
    ARENA_ARRAY(strings, arena, rows.count, err);
    out->values = strings;
    if (field->shape == SHAPE_STRING_VIEW)
        COL_TRY(read_views(arena, array, rows, out, strings, err));
    else if (field->shape == SHAPE_FIXED_STRING)
        COL_TRY(read_fixed_strings(arena, array, (uint64_t)field->number, rows, strings, err));
    else if (field->width == 4)
        COL_TRY(read_strings(arena, array, 4, rows, out, strings, err));
    else
        COL_TRY(read_strings(arena, array, 8, rows, out, strings, err));
    bool bounded = field->type->kind == KIND_CHAR || field->type->kind == KIND_VARCHAR;
    return bounded ? fit_lengths(out, strings, err) : COL_OK;
}

col_status arrow_import_values(col_arena *arena, const col_arrow_field *field,
                               const struct ArrowArray *array, col_arrow_rows rows, col_vector *out,
                               col_error *err) {
    if (field->shape == SHAPE_BITS) return import_bits(arena, array, rows, out, err);
    if (field->type->form == FORM_STR) return import_strings(arena, field, array, rows, out, err);
    return import_fixed(arena, field, array, rows, out, err);
}
