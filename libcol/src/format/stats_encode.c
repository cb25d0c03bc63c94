/* From exact statistics to ones that every reader prunes by correctly. See spec/profile.md. */
#include "format/encode.h"
#include "format/internal.h"
#include "type/calendar.h"
#include "type/number.h"
#include "type/utf8.h"

enum { LONGEST_BOUND = 1024, NANOS_PER_MILLI = 1000000 };

/* Java prunes in UTF-16 order, where U+E000 to U+FFFF come after all higher code points. */
static bool sorts_late_in_java(uint32_t code) {
    return code >= 0xe000 && code <= 0xffff;
}

static bool sorts_early_in_java(uint32_t code) {
    return code > 0xffff;
}

/* How much of a bound can stay: it must be valid and short, and have no character at which Java
 * could order it wrongly against some literal. */
static size_t safe_length(col_str bound, bool (*is_risky)(uint32_t)) {
    size_t at = 0;
    for (size_t length; at < bound.len; at += length) {
        uint32_t code;
        length = utf8_decode(bound.ptr + at, bound.len - at, &code);
        if (!length || at + length > LONGEST_BOUND || is_risky(code)) break;
    }
    return at;
}

/* A string above all that start with the first `length` bytes of max; ptr is NULL if there is none.
 * `room` holds length + 4 bytes. */
static col_str bound_above(col_str max, size_t length, char *room) {
    while (length) {
        size_t start = length - 1;
        uint32_t code;
        while (utf8_is_continuation(max.ptr[start])) start--;
        utf8_decode(max.ptr + start, length - start, &code);
        if (code != 0xd7ff && code != 0xffff) {
            memcpy(room, max.ptr, start);
            return (col_str){room, start + utf8_encode(code + 1, room + start)};
        }
        length = start;
    }
    return (col_str){0};
}

/* Clears *message if there is no safe maximum: Java takes a message without bounds to mean that
 * there are no values, and a missing one to mean that anything may be there. */
static col_status encode_strings(const col_type *type, const col_stats *stats, col_arena *arena,
                                 Pb__StringBounds **message, col_error *err) {
    Pb__StringBounds *out = *message;
    PROTO_SET(*out, total_length, (int64_t)stats->sum.i128);
    if (!stats->has_bounds) return COL_OK;
    col_str min = stats->min.str, max = stats->max.str;
    if (type->kind == KIND_CHAR) { /* Bounds for the values with their padding and without. */
        min = char_stem(min);
        max = char_stem(max);
        char *raised = arena_copy(arena, max.ptr, max.len);
        COL_TRY_ALLOC(max.ptr = raised, err);
        raised[max.len++] = ' ' + 1;
    }
    min.len = safe_length(min, sorts_late_in_java);
    size_t safe = safe_length(max, sorts_early_in_java);
    if (safe < max.len) {
        char *room;
        ARENA_ARRAY(room, arena, safe + 4, err);
        max = bound_above(max, safe, room);
    }
    PROTO_SET(*out, minimum, str_to_proto(min));
    PROTO_SET(*out, maximum, str_to_proto(max));
    if (!max.ptr) *message = NULL;
    return COL_OK;
}

static void encode_doubles(const col_stats *stats, Pb__DoubleBounds *out) {
    PROTO_SET(*out, sum, stats->sum.f64); /* A NaN here is what stops readers from pruning. */
    if (!stats->has_bounds) return;
    double min = stats->min.f64, max = stats->max.f64;
    /* Java holds -0.0 to be less than 0.0. */
    PROTO_SET(*out, minimum, isnan(min) ? (double)-INFINITY : min == 0 ? -0.0 : min);
    PROTO_SET(*out, maximum, isnan(max) ? (double)INFINITY : max + 0.0);
}

static int64_t millis_of(col_i128 timestamp) {
    return timestamp_seconds(timestamp) * 1000 + timestamp_nanos(timestamp) / NANOS_PER_MILLI;
}

static void encode_timestamps(const col_stats *stats, Pb__TimestampBounds *out) {
    if (!stats->has_bounds) return;
    col_i128 min = stats->min.i128, max = stats->max.i128;
    /* Spark cuts a literal to milliseconds before it prunes, so `<` needs one to spare. */
    int64_t early = millis_of(min) - 1;
    /* C++ splits a negative bound wrongly unless it is a whole second. */
    if (early < 0) min = timestamp_make(floor_div(early, 1000), 0);
    if (max < 0 && timestamp_nanos(max)) max = timestamp_make(timestamp_seconds(max) + 1, 0);
    PROTO_SET(*out, minimum_utc, early < 0 ? millis_of(min) : early);
    PROTO_SET(*out, maximum_utc, millis_of(max));
    PROTO_SET(*out, minimum_nanos, (int32_t)(timestamp_nanos(min) % NANOS_PER_MILLI + 1));
    PROTO_SET(*out, maximum_nanos, (int32_t)(timestamp_nanos(max) % NANOS_PER_MILLI + 1));
}

static ProtobufCBinaryData decimal_text(const col_type *type, col_i128 unscaled, char *room) {
    size_t length = (size_t)(print_decimal(room, unscaled, type->scale) - room);
    return str_to_proto((col_str){room, length});
}

static void encode_decimals(const col_type *type, const col_stats *stats,
                            char room[3][NUMBER_TEXT_MAX], Pb__DecimalBounds *out) {
    bool narrow = type->form == FORM_I64;
    if (stats->has_sum && decimal_fits(stats->sum.i128, DECIMAL_MAX_DIGITS))
        PROTO_SET(*out, sum, decimal_text(type, stats->sum.i128, room[0]));
    if (!stats->has_bounds) return;
    PROTO_SET(*out, minimum,
              decimal_text(type, narrow ? stats->min.i64 : stats->min.i128, room[1]));
    PROTO_SET(*out, maximum,
              decimal_text(type, narrow ? stats->max.i64 : stats->max.i128, room[2]));
}

static void encode_integers(const col_stats *stats, Pb__IntegerBounds *out) {
    if (stats->has_sum && stats->sum.i128 == (int64_t)stats->sum.i128)
        PROTO_SET(*out, sum, (int64_t)stats->sum.i128);
    if (!stats->has_bounds) return;
    PROTO_SET(*out, minimum, stats->min.i64);
    PROTO_SET(*out, maximum, stats->max.i64);
}

static void encode_dates(const col_stats *stats, Pb__DateBounds *out) {
    if (!stats->has_bounds) return;
    PROTO_SET(*out, minimum, (int32_t)stats->min.i64);
    PROTO_SET(*out, maximum, (int32_t)stats->max.i64);
}

col_status stats_encode(const col_type *type, const col_stats *stats, col_arena *arena,
                        col_str *out, col_error *err) {
    Pb__Statistics proto = PB__STATISTICS__INIT;
    Pb__IntegerBounds integers = PB__INTEGER_BOUNDS__INIT;
    Pb__DoubleBounds doubles = PB__DOUBLE_BOUNDS__INIT;
    Pb__StringBounds strings = PB__STRING_BOUNDS__INIT;
    Pb__BooleanCounts booleans = PB__BOOLEAN_COUNTS__INIT;
    Pb__DecimalBounds decimals = PB__DECIMAL_BOUNDS__INIT;
    Pb__DateBounds dates = PB__DATE_BOUNDS__INIT;
    Pb__BinaryLength binaries = PB__BINARY_LENGTH__INIT;
    Pb__TimestampBounds timestamps = PB__TIMESTAMP_BOUNDS__INIT;
    Pb__CollectionCounts collections = PB__COLLECTION_COUNTS__INIT;
    char texts[3][NUMBER_TEXT_MAX];
    uint64_t sum = (uint64_t)stats->sum.i128;

    PROTO_SET(proto, value_count, stats->count);
    PROTO_SET(proto, any_null, !stats->no_nulls);
    if (type->kind == KIND_DECIMAL) {
        encode_decimals(type, stats, texts, proto.decimals = &decimals);
    } else if (type->kind == KIND_DATE) {
        encode_dates(stats, proto.dates = &dates);
    } else if (type_is_integer(type)) {
        encode_integers(stats, proto.integers = &integers);
    } else if (type->form == FORM_F64) {
        encode_doubles(stats, proto.doubles = &doubles);
    } else if (type_is_timestamp(type)) {
        encode_timestamps(stats, proto.timestamps = &timestamps);
    } else if (type_is_text(type)) {
        proto.strings = &strings;
        COL_TRY(encode_strings(type, stats, arena, &proto.strings, err));
    } else if (type->kind == KIND_BINARY) {
        PROTO_SET(binaries, total_length, (int64_t)sum);
        proto.binaries = &binaries;
    } else if (type->kind == KIND_BOOLEAN) {
        booleans.n_trues = 1;
        booleans.trues = &sum;
        proto.booleans = &booleans;
    } else if (type->form == FORM_LIST) {
        PROTO_SET(collections, total_children, sum);
        proto.collections = &collections;
    }

    uint8_t *bytes;
    ARENA_ARRAY(bytes, arena, pb__statistics__get_packed_size(&proto), err);
    *out = (col_str){(const char *)bytes, pb__statistics__pack(&proto, bytes)};
    return COL_OK;
}
