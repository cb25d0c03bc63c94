#include "expr/cast.h"

#include <stdio.h>

#include "expr/tree.h"
#include "type/calendar.h"
#include "type/letters.h"
#include "type/number.h"
#include "type/utf8.h"

enum { NANOS_DIGITS = 9 };

const col_type null_type = {.kind = KIND_STRING, .form = FORM_STR, .node_count = 1};

const char *type_name(const col_type *type, char out[TYPE_NAME_SIZE]) {
    const char *name = kind_table[type->kind].name;
    if (type->kind == KIND_DECIMAL)
        snprintf(out, TYPE_NAME_SIZE, "%s(%u,%u)", name, type->precision, type->scale);
    else if (type->max_length)
        snprintf(out, TYPE_NAME_SIZE, "%s(%" PRIu32 ")", name, type->max_length);
    else
        return name;
    return out;
}

unsigned type_whole_digits(const col_type *type) {
    static const uint8_t digits[] = {
        [KIND_TINYINT] = 3, [KIND_SMALLINT] = 5, [KIND_INT] = 10, [KIND_BIGINT] = 20};
    return type_is_integer(type) ? digits[type->kind] : (unsigned)(type->precision - type->scale);
}

bool integer_fits(const col_type *type, col_i128 integer) {
    if (type->kind == KIND_DECIMAL) return decimal_fits(integer, type->precision);
    return integer >= kind_table[type->kind].min && integer <= kind_table[type->kind].max;
}

col_str text_trim(col_str text) {
    take_while(&text, sql_is_space);
    while (text.len && sql_is_space(text.ptr[text.len - 1])) text.len--;
    return text;
}

col_str text_unpad(col_str text) {
    while (text.len && text.ptr[text.len - 1] == ' ') text.len--;
    return text;
}

/* ---- Which casts there are ---- */

bool cast_exists(const col_type *from, const col_type *to) {
    if (!type_is_flat(from) || !type_is_flat(to)) return false;
    if (from->kind == to->kind || type_is_text(from) || type_is_text(to)) return true;
    if (type_is_number(from)) return to->kind != KIND_DATE && to->kind != KIND_BINARY;
    if (type_is_number(to)) return from->kind != KIND_DATE && from->kind != KIND_BINARY;
    return type_is_time(from) && type_is_time(to);
}

bool cast_can_fail(const col_type *from, const col_type *to) {
    if (to->kind == KIND_STRING) return from->kind == KIND_BINARY;
    if (from->form == FORM_STR) return to->kind != KIND_BINARY;
    if (to->form == FORM_F64 || to->form == FORM_BOOL) return false;
    if (type_is_timestamp(to)) return !type_is_time(from);
    if (type_is_integer(from) && type_is_integer(to)) return to->kind < from->kind;
    if (!type_is_exact(from) || to->kind != KIND_DECIMAL) return true;
    return type_whole_digits(to) < type_whole_digits(from) + (to->scale < from->scale);
}

bool cast_keeps_slots(const col_type *from, const col_type *to) {
    return from->form == to->form && from->scale == to->scale && to->kind != KIND_FLOAT &&
           type_is_time(from) == type_is_time(to) && !cast_can_fail(from, to);
}

/* ---- Casting one value ---- */

static bool text_to_boolean(col_str text, uint8_t *out) {
    static const char *const words[] = {"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"};
    for (size_t i = 0; i < COL_COUNT(words); i++) {
        *out = i % 2;
        if (ascii_equal_fold(text, words[i])) return true;
    }
    return false;
}

static bool timestamp_to_date(col_i128 timestamp, const col_type *to, col_value *out) {
    out->i64 = floor_div(timestamp_seconds(timestamp), SECONDS_PER_DAY);
    return integer_fits(to, out->i64);
}

static bool from_text(col_str text, const col_type *to, col_value *out) {
    col_i128 wide;
    if (to->kind == KIND_BOOLEAN) return text_to_boolean(text, &out->boolean);
    if (value_parse(to, text, out)) return true;
    if (to->kind == KIND_DATE)
        return parse_timestamp(text, &wide) && timestamp_to_date(wide, to, out);
    if (to->kind != KIND_DECIMAL ||
        !parse_decimal(text, to->precision, to->scale, ROUND_HALF_UP, &wide))
        return false;
    *out = integer_value(to->form, wide);
    return true;
}

/* As a timestamp, a number counts the seconds since 1970. */
static bool from_exact(col_i128 unscaled, unsigned scale, const col_type *to, col_value *out) {
    if (to->form == FORM_BOOL) {
        out->boolean = unscaled != 0;
    } else if (to->form == FORM_F64) {
        out->f64 = to->kind == KIND_FLOAT ? decimal_to_float(unscaled, scale)
                                          : decimal_to_double(unscaled, scale);
    } else if (type_is_timestamp(to)) {
        if (!decimal_rescale(unscaled, NANOS_DIGITS - (int64_t)scale,
                             DECIMAL_I64_DIGITS + NANOS_DIGITS, ROUND_FLOOR, &unscaled))
            return false;
        col_i128 seconds = unscaled / NANOS_PER_SECOND - (unscaled % NANOS_PER_SECOND < 0);
        out->i128 =
            timestamp_make((int64_t)seconds, (uint32_t)(unscaled - seconds * NANOS_PER_SECOND));
    } else {
        col_rounding rounding = to->kind == KIND_DECIMAL ? ROUND_HALF_UP : ROUND_TO_ZERO;
        if (!decimal_rescale(unscaled, (int64_t)to->scale - scale, DECIMAL_MAX_DIGITS, rounding,
                             &unscaled))
            return false;
        *out = integer_value(to->form, unscaled);
        return integer_fits(to, unscaled);
    }
    return true;
}

static bool from_real(double real, const col_type *to, col_value *out) {
    if (to->form == FORM_BOOL) {
        out->boolean = real != 0;
        return true;
    }
    if (to->form == FORM_F64) {
        out->f64 = to->kind == KIND_FLOAT ? (float)real : real;
        return true;
    }
    if (type_is_integer(to)) {
        if (!(real >= -0x1p63 && real < 0x1p63)) return false;
        out->i64 = (int64_t)real;
        return integer_fits(to, out->i64);
    }
    /* Through the shortest digits, so that 0.1 stays 0.1 at any scale. */
    char digits[NUMBER_TEXT_MAX];
    col_str text = {digits, (size_t)(print_double(digits, real) - digits)};
    unsigned scale = to->kind == KIND_DECIMAL ? to->scale : NANOS_DIGITS;
    col_i128 unscaled;
    return parse_decimal(text, DECIMAL_MAX_DIGITS, scale, ROUND_HALF_UP, &unscaled) &&
           from_exact(unscaled, scale, to, out);
}

static bool from_timestamp(col_i128 timestamp, const col_type *to, col_value *out) {
    if (to->kind == KIND_DATE) return timestamp_to_date(timestamp, to, out);
    col_i128 seconds = timestamp_seconds(timestamp);
    if (type_is_integer(to)) return from_exact(seconds, 0, to, out);
    return from_exact(seconds * NANOS_PER_SECOND + timestamp_nanos(timestamp), NANOS_DIGITS, to,
                      out);
}

bool cast_to_fixed(const col_type *from, const col_value *value, const col_type *to,
                   col_value *out) {
    if (from->form == FORM_STR) return from_text(text_trim(value->str), to, out);
    if (from->form == FORM_F64) return from_real(value->f64, to, out);
    if (!type_is_time(from))
        return from_exact(value_integer(from->form, value), from->scale, to, out);
    if (from->form == to->form && type_is_time(to)) {
        *out = *value;
        return true;
    }
    if (from->kind != KIND_DATE) return from_timestamp(value->i128, to, out);
    int64_t seconds;
    if (__builtin_mul_overflow(value->i64, SECONDS_PER_DAY, &seconds)) return false;
    out->i128 = timestamp_make(seconds, 0);
    return true;
}

static bool to_string(const col_type *from, col_str text, const col_type *to, col_value *out) {
    out->str = to->kind == KIND_CHAR ? text_unpad(text) : text;
    if (from->kind == KIND_BINARY && to->kind != KIND_BINARY && !utf8_is_valid(text)) return false;
    return !to->max_length || utf8_count(out->str) <= to->max_length;
}

col_status cast_value(col_arena *arena, const col_type *from, const col_value *value,
                      const col_type *to, col_value *out, col_error *err) {
    if (to->form != FORM_STR && cast_to_fixed(from, value, to, out)) return COL_OK;
    char digits[NUMBER_TEXT_MAX];
    col_str text = value->str;
    if (from->form != FORM_STR)
        text = (col_str){digits, (size_t)(print_value(digits, from, value) - digits)};
    if (to->form == FORM_STR && to_string(from, text, to, out)) {
        if (from->form != FORM_STR)
            COL_TRY_ALLOC(out->str.ptr = arena_copy(arena, digits, text.len), err);
        return COL_OK;
    }
    if (from->kind == KIND_BINARY && !utf8_is_valid(text))
        return col_fail(err, COL_EDATA, "cannot cast bytes that are not UTF-8 to %s",
                        TYPE_NAME(to));
    const char *quote = type_is_number(from) ? "" : "'";
    return col_fail(err, COL_EDATA, "cannot cast %s%.*s%s to %s", quote, STR_QUOTE(text), quote,
                    TYPE_NAME(to));
}
