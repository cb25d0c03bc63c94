/* Values to and from their canonical text, and into the public API's scalars. */
#include "type/calendar.h"
#include "type/number.h"
#include "type/utf8.h"

char *print_value(char *out, const col_type *type, const col_value *value) {
    switch (type->kind) {
    case KIND_BOOLEAN: return stpcpy(out, value->boolean ? "true" : "false");
    case KIND_FLOAT: return print_float(out, (float)value->f64);
    case KIND_DOUBLE: return print_double(out, value->f64);
    case KIND_DATE: return print_date(out, value->i64);
    case KIND_TIMESTAMP:
    case KIND_INSTANT: return print_timestamp(out, value->i128);
    case KIND_DECIMAL:
        return print_decimal(out, type->form == FORM_I64 ? value->i64 : value->i128, type->scale);
    default: assert(type_is_integer(type)); return print_i64(out, value->i64);
    }
}

static void print_hex(col_str bytes, col_buf *out) {
    char *text = buf_extend(out, 2 * bytes.len);
    for (size_t i = 0; text && i < bytes.len; i++) {
        text[2 * i] = "0123456789abcdef"[(uint8_t)bytes.ptr[i] >> 4];
        text[2 * i + 1] = "0123456789abcdef"[bytes.ptr[i] & 15];
    }
}

void value_print(const col_type *type, const col_value *value, col_buf *out) {
    if (type->kind == KIND_BINARY) {
        print_hex(value->str, out);
    } else if (type->form == FORM_STR) {
        buf_append(out, value->str.ptr, value->str.len);
    } else {
        char *room = buf_reserve(out, NUMBER_TEXT_MAX);
        if (room) out->size += (size_t)(print_value(room, type, value) - room);
    }
}

static bool within_kind(col_kind kind, int64_t value) {
    return value >= kind_table[kind].min && value <= kind_table[kind].max;
}

static bool parse_decimal_value(const col_type *type, col_str text, col_value *out) {
    col_i128 unscaled;
    if (!parse_decimal(text, type->precision, type->scale, ROUND_NEVER, &unscaled)) return false;
    if (type->form == FORM_I64)
        out->i64 = (int64_t)unscaled;
    else
        out->i128 = unscaled;
    return true;
}

static bool parse_string_value(const col_type *type, col_str text, col_value *out) {
    while (type->kind == KIND_CHAR && text.len && text.ptr[text.len - 1] == ' ') text.len--;
    out->str = text;
    bool limited = type->kind == KIND_CHAR || type->kind == KIND_VARCHAR;
    return !limited || text.len <= type->max_length || utf8_count(text) <= type->max_length;
}

bool value_parse(const col_type *type, col_str text, col_value *out) {
    if (type->form == FORM_STR) return parse_string_value(type, text, out);
    if (type_is_integer(type))
        return parse_i64(text, &out->i64) && within_kind(type->kind, out->i64);
    switch (type->kind) {
    case KIND_BOOLEAN:
        out->boolean = ascii_equal_fold(text, "true");
        return out->boolean || ascii_equal_fold(text, "false");
    case KIND_FLOAT: {
        float single;
        bool parsed = parse_float(text, &single);
        out->f64 = single;
        return parsed;
    }
    case KIND_DOUBLE: return parse_double(text, &out->f64);
    case KIND_DATE: return parse_date(text, &out->i64) && within_kind(KIND_DATE, out->i64);
    case KIND_TIMESTAMP:
    case KIND_INSTANT: return parse_timestamp(text, &out->i128);
    case KIND_DECIMAL: return parse_decimal_value(type, text, out);
    default: return false;
    }
}

col_status value_to_scalar(col_arena *arena, const col_type *type, const col_value *value,
                           col_scalar *out, col_error *err) {
    assert(type_is_flat(type));
    if (type->kind == KIND_DECIMAL) {
        char digits[NUMBER_TEXT_MAX];
        size_t size = (size_t)(print_value(digits, type, value) - digits);
        *out = (col_scalar){COL_DECIMAL, .bytes = arena_copy(arena, digits, size), .size = size};
        COL_TRY_ALLOC(out->bytes, err);
    } else if (type->form == FORM_STR) {
        *out = (col_scalar){type_is_text(type) ? COL_STRING : COL_BINARY, .bytes = value->str.ptr,
                            .size = value->str.len};
    } else if (type_is_timestamp(type)) {
        *out = (col_scalar){COL_TIMESTAMP, .integer = timestamp_seconds(value->i128),
                            .nanos = timestamp_nanos(value->i128)};
    } else if (type->form == FORM_F64) {
        *out = (col_scalar){COL_REAL, .real = value->f64};
    } else if (type->form == FORM_BOOL) {
        *out = (col_scalar){COL_BOOLEAN, .integer = value->boolean};
    } else {
        *out =
            (col_scalar){type->kind == KIND_DATE ? COL_DATE : COL_INTEGER, .integer = value->i64};
    }
    return COL_OK;
}
