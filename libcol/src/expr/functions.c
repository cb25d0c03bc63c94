/* Casts, and the functions of text and of time, on vectors. */
#include <errno.h>
#include <locale.h>
#include <wctype.h>

#include "expr/cast.h"
#include "expr/evaluate.h"
#include "expr/number_key.h"
#include "type/calendar.h"
#include "type/number.h"
#include "type/utf8.h"

enum { SECONDS_PER_HOUR = 3600 };

/* ---- Casts ---- */

/* Returns whether they all are days that a date can hold. */
static bool days_of_timestamps(const col_call *call, int64_t *days) {
    const col_i128 *timestamps = call->in[0].values;
    bool fit = true;
    for (size_t row = 0, rows = call->rows; row < rows; row++) {
        int64_t day = days[row] = floor_div(timestamp_seconds(timestamps[row]), SECONDS_PER_DAY);
        fit &= day == (int32_t)day;
    }
    return fit;
}

/* The widening casts that arithmetic inserts. False if the rows must go one by one after all. */
static bool try_widening(const col_call *call) {
    const col_type *from = call_type(call, 0), *to = call->expr->type;
    const int64_t *in = call->in[0].values;
    if (!type_is_exact(from) || from->form != FORM_I64) return false;
    if (to->kind == KIND_DOUBLE) {
        /* Within 2^53 both operands are exact, so the quotient is rounded once. */
        uint64_t large = 0;
        for (size_t row = 0; row < call->rows; row++) {
            large |= ((uint64_t)in[row] + ((uint64_t)1 << 53)) >> 54;
            ((double *)call->out)[row] = (double)in[row];
        }
        if (from->scale)
            call->frame->kernels->doubles(ARITHMETIC_DIVIDE, (col_series){call->out, false},
                                          (col_series){&exact_powers_of_ten[from->scale], true},
                                          call->rows, call->out);
        return !from->scale || !large;
    }
    int shift = to->scale - from->scale;
    if (to->kind != KIND_DECIMAL || shift < 0 || shift > DECIMAL_I64_DIGITS ||
        cast_can_fail(from, to))
        return false;
    int64_t factor = (int64_t)powers_of_ten[shift];
    col_series factors = {&factor, true};
    if (to->form == FORM_I64)
        return call->frame->kernels->integers(ARITHMETIC_MULTIPLY, call->in[0], factors, call->rows,
                                              INT64_MAX, call->out);
    call->frame->kernels->wide_integers(ARITHMETIC_MULTIPLY, call->in[0], factors, call->rows,
                                        call->out);
    return true;
}

/* Room for a string per live row: `growth` times the row's own length, and `extra` more. */
static char *string_room(const col_call *call, size_t growth, size_t extra) {
    size_t size = call->rows * extra;
    if (call_type(call, 0)->form != FORM_STR) return arena_alloc(call->frame->arena, size, 1);
    EACH_ROW(row, call->live, call->rows) {
        size += growth * ((const col_str *)call->in[0].values)[row].len;
    }
    return arena_alloc(call->frame->arena, size, 1);
}

static col_status print_values(const col_call *call) {
    const col_type *from = call_type(call, 0);
    char *room = string_room(call, 0, NUMBER_TEXT_MAX);
    COL_TRY_ALLOC(room, call->frame->err);
    col_str text = {room, 0};
    col_i128 previous = 0;
    bool in_runs = type_is_time(from); /* As in a log; and times are slow to print. */
    EACH_ROW(row, call->live, call->rows) {
        col_value in = call_input(call, 0, row);
        if (!in_runs || !text.len || value_integer(from->form, &in) != previous) {
            text = (col_str){room, (size_t)(print_value(room, from, &in) - room)};
            room += text.len;
            if (in_runs) previous = value_integer(from->form, &in);
        }
        ((col_str *)call->out)[row] = text;
    }
    return COL_OK;
}

static col_status compute_cast(const col_call *call) {
    if (try_widening(call)) return COL_OK;
    const col_type *from = call_type(call, 0), *to = call->expr->type;
    bool done =
        type_is_timestamp(from) && to->kind == KIND_DATE && days_of_timestamps(call, call->out);
    if (type_is_exact(from) && type_is_exact(to)) COL_TRY(call_narrow_arithmetic(call, &done));
    if (done) return COL_OK;
    if (from->form != FORM_STR && to->kind == KIND_STRING) return print_values(call);
    EACH_ROW(row, call->live, call->rows) {
        col_value in = call_input(call, 0, row), out = {0};
        COL_TRY(cast_value(call->frame->arena, from, &in, to, &out, call->frame->err));
        slot_store(call->out, to->form, row, &out);
    }
    return COL_OK;
}

static col_status compute_number_keys(const col_call *call) {
    const col_type *type = call_type(call, 0);
    char *room =
        string_room(call, 1, NUMBER_KEY_EXTRA + (type->form == FORM_STR ? 0 : NUMBER_TEXT_MAX));
    COL_TRY_ALLOC(room, call->frame->err);
    EACH_ROW(row, call->live, call->rows) {
        col_value value = call_input(call, 0, row);
        char digits[NUMBER_TEXT_MAX];
        size_t size;
        if (type->form == FORM_STR)
            size = number_key(text_trim(value.str), room);
        else if (type->form == FORM_F64 && !isfinite(value.f64))
            size = number_key_of_special(value.f64, room);
        else
            size = number_key(
                (col_str){digits, (size_t)(print_value(digits, type, &value) - digits)}, room);
        if (!size) bitmap_clear(call->live, row);
        ((col_str *)call->out)[row] = (col_str){room, size};
        room += size;
    }
    return COL_OK;
}

/* ---- Time ---- */

static void compute_hours(const col_call *call) {
    const col_i128 *timestamps = call->in[0].values;
    for (size_t row = 0; row < call->rows; row++) {
        int64_t seconds = timestamp_seconds(timestamps[row]) % SECONDS_PER_DAY;
        ((int64_t *)call->out)[row] =
            (seconds < 0 ? seconds + SECONDS_PER_DAY : seconds) / SECONDS_PER_HOUR;
    }
}

static col_status compute_date_part(const col_call *call) {
    const int64_t *days = call->in[0].values;
    if (call_type(call, 0)->kind != KIND_DATE) {
        int64_t *whole_days;
        ARENA_ARRAY(whole_days, call->frame->arena, call->rows, call->frame->err);
        days_of_timestamps(call, whole_days);
        days = whole_days;
    }
    col_date_part part = (col_date_part)(call->expr->kind - EXPR_YEAR);
    int64_t *out = call->out;
    if (call->frame->kernels->date_part(part, days, call->rows, out)) return COL_OK;
    for (size_t row = 0; row < call->rows; row++) {
        col_date date = date_from_days(days[row]);
        out[row] = part == DATE_YEAR ? date.year : part == DATE_MONTH ? date.month : date.day;
    }
    return COL_OK;
}

/* ---- Text ---- */

/* Whether the first `size` bytes are ASCII. Reads whole words, into the slack. */
static bool starts_ascii(col_str text, size_t size) {
    uint64_t bytes = 0;
    size = COL_MIN(size, text.len);
    for (; size >= 8; size -= 8, text.ptr += 8) bytes |= load_u64(text.ptr);
    return !((bytes | (load_u64(text.ptr) & low_bits(8 * size))) & 0x8080808080808080);
}

static size_t character_count(col_str text, bool bytewise) {
    return bytewise || starts_ascii(text, text.len) ? text.len : utf8_count(text);
}

static size_t character_offset(col_str text, size_t count, bool bytewise) {
    return bytewise || starts_ascii(text, count + 1) ? COL_MIN(count, text.len)
                                                     : utf8_offset(text, count);
}

/* Positions count from 1, or back from the end when negative; 0 is taken as 1. */
static col_str substring(col_str text, int64_t position, int64_t length, bool bytewise) {
    int64_t start = position > 0 ? position - 1 : 0;
    if (position < 0) start = position + (int64_t)character_count(text, bytewise);
    length = COL_MAX(length, 0) + COL_MIN(start, 0);
    size_t skipped = character_offset(text, (size_t)COL_MAX(start, 0), bytewise);
    text = (col_str){text.ptr + skipped, text.len - skipped};
    if ((size_t)COL_MAX(length, 0) < text.len)
        text.len = character_offset(text, (size_t)COL_MAX(length, 0), bytewise);
    return text;
}

static void compute_substrings(const col_call *call) {
    bool bytewise = call_type(call, 0)->kind == KIND_BINARY, to_end = call->expr->operand_count < 3;
    EACH_ROW(row, call->live, call->rows) {
        ((col_str *)call->out)[row] =
            substring(call_input(call, 0, row).str, call_input(call, 1, row).i64,
                      to_end ? INT64_MAX : call_input(call, 2, row).i64, bytewise);
    }
}

/* Maps characters one to one, and passes on bytes that are not UTF-8. At most doubles the size. */
static size_t change_case(col_str text, bool upper, locale_t unicode, char *out) {
    size_t size = 0;
    for (size_t i = 0; i < text.len;) {
        uint32_t code;
        size_t length = utf8_decode(text.ptr + i, text.len - i, &code);
        if (length)
            size += utf8_encode(upper ? towupper_l(code, unicode) : towlower_l(code, unicode),
                                out + size);
        else
            out[size++] = text.ptr[i];
        i += COL_MAX(length, 1);
    }
    return size;
}

static size_t change_ascii_case(col_str text, bool upper, char *out) {
    const uint64_t ones = 0x0101010101010101, first = upper ? 'a' : 'A';
    for (size_t i = 0; i < text.len;
         i += 8) { /* A sum carries into its byte's top bit from a letter on. */
        uint64_t word = load_u64(text.ptr + i), bytes = word & 0x7f * ones;
        uint64_t letters = (bytes + (0x80 - first) * ones) & ~(bytes + (0x80 - first - 26) * ones);
        store_u64(out + i, word ^ (letters & 0x80 * ones) >> 2);
    }
    return text.len;
}

static col_status compute_case(const col_call *call) {
    const col_str *in = call->in[0].values;
    char *room = string_room(call, 2, sizeof(uint64_t));
    COL_TRY_ALLOC(room, call->frame->err);
    bool upper = call->expr->kind == EXPR_UPPER;
    locale_t unicode = NULL; /* The C library's tables, whatever the process's locale is. */
    EACH_ROW(row, call->live, call->rows) {
        bool ascii = starts_ascii(in[row], in[row].len);
        if (!ascii && !unicode && !(unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)))
            return errno == ENOMEM ? col_fail_memory(call->frame->err)
                                   : col_fail(call->frame->err, COL_EUNSUPPORTED,
                                              "lower and upper need the system's C.UTF-8 locale "
                                              "for text beyond ASCII");
        size_t size = ascii ? change_ascii_case(in[row], upper, room)
                            : change_case(in[row], upper, unicode, room);
        ((col_str *)call->out)[row] = (col_str){room, size};
        room += size;
    }
    if (unicode) freelocale(unicode);
    return COL_OK;
}

col_status call_function(const col_call *call) {
    const col_str *strings = call->in[0].values;
    switch (call->expr->kind) {
    case EXPR_CAST: return compute_cast(call);
    case EXPR_NUMBER_KEY: return compute_number_keys(call);
    case EXPR_LOWER:
    case EXPR_UPPER: return compute_case(call);
    case EXPR_SUBSTR: compute_substrings(call); break;
    case EXPR_HOUR: compute_hours(call); break;
    case EXPR_UNPAD:
        for (size_t row = 0; row < call->rows; row++)
            ((col_str *)call->out)[row] = text_unpad(strings[row]);
        break;
    case EXPR_LENGTH:
        EACH_ROW(row, call->live, call->rows) {
            ((int64_t *)call->out)[row] =
                (int64_t)character_count(strings[row], call_type(call, 0)->kind == KIND_BINARY);
        }
        break;
    default: return compute_date_part(call);
    }
    return COL_OK;
}
