/* From what a writer recorded to what is certain. Each reader of bounds returns whether it found
 * usable ones, after widening them past that writer's known faults. */
#include "format/internal.h"
#include "type/calendar.h"
#include "type/number.h"

enum { NANOS_PER_MILLI = 1000000 };

static void set_sum(col_stats *stats, bool present, col_i128 sum) {
    stats->has_sum = present;
    stats->sum.i128 = sum;
}

static bool read_booleans(const Pb__BooleanCounts *counts, col_stats *out) {
    if (!counts || counts->n_trues == 0 || counts->trues[0] > out->count) return false;
    set_sum(out, true, counts->trues[0]);
    out->min.boolean = counts->trues[0] == out->count;
    out->max.boolean = counts->trues[0] > 0;
    return out->exact = true;
}

static bool read_integers(const Pb__IntegerBounds *bounds, const col_type *type, col_stats *out) {
    if (!bounds) return false;
    set_sum(out, bounds->has_sum, bounds->sum);
    out->min.i64 = bounds->minimum;
    out->max.i64 = bounds->maximum;
    out->exact = true;
    return bounds->has_minimum && bounds->has_maximum &&
           bounds->minimum >= kind_table[type->kind].min &&
           bounds->maximum <= kind_table[type->kind].max;
}

static bool read_dates(const Pb__DateBounds *bounds, const col_file *file, col_stats *out) {
    if (!bounds) return false;
    out->min.i64 = file->hybrid_calendar ? days_from_hybrid(bounds->minimum) : bounds->minimum;
    out->max.i64 = file->hybrid_calendar ? days_from_hybrid(bounds->maximum) : bounds->maximum;
    out->exact = true;
    return bounds->has_minimum && bounds->has_maximum && out->min.i64 >= INT32_MIN;
}

/* Writers compare plainly, so a NaN either sticks in the bounds or never shows in them. Only the
 * sum gives it away. */
static bool read_doubles(const Pb__DoubleBounds *bounds, const col_file *file, const col_type *type,
                         col_stats *out) {
    if (!bounds || !bounds->has_sum) return false;
    out->has_sum = true;
    out->sum.f64 = bounds->sum;
    out->min.f64 = bounds->minimum;
    out->max.f64 = isnan(bounds->sum) ? (double)NAN : bounds->maximum;
    if (type->kind == KIND_FLOAT) { /* C++ takes its bounds before it rounds the values. */
        out->min.f64 = (float)out->min.f64;
        out->max.f64 = (float)out->max.f64;
    }
    return bounds->has_minimum && bounds->has_maximum && !isnan(bounds->minimum) &&
           (file->has_additions || !isnan(bounds->sum));
}

/* Rounded as the values are when they have more digits than the column. */
static bool read_decimal(ProtobufCBinaryData text, const col_type *type, col_value *out) {
    if (!parse_decimal(str_from_proto(text), type->precision, type->scale, ROUND_TO_ZERO,
                       &out->i128))
        return false;
    if (type->form == FORM_I64) out->i64 = (int64_t)out->i128;
    return true;
}

static bool read_decimals(const Pb__DecimalBounds *bounds, const col_type *type, col_stats *out) {
    if (!bounds) return false;
    out->has_sum = parse_decimal(str_from_proto(bounds->sum), DECIMAL_MAX_DIGITS, type->scale,
                                 ROUND_NEVER, &out->sum.i128);
    out->exact = true;
    return read_decimal(bounds->minimum, type, &out->min) &&
           read_decimal(bounds->maximum, type, &out->max);
}

/* C++ stops comparing at a NUL, and Java turns invalid bytes into U+FFFD. */
static bool is_suspect(col_str bound) {
    return memchr(bound.ptr, '\0', bound.len) || memmem(bound.ptr, bound.len, "\xef\xbf\xbd", 3);
}

static bool read_strings(const Pb__StringBounds *bounds, const col_file *file, const col_type *type,
                         col_stats *out) {
    if (!bounds) return false;
    set_sum(out, bounds->has_total_length, bounds->total_length);
    out->min.str = str_from_proto(bounds->has_minimum ? bounds->minimum : bounds->lower_bound);
    out->max.str = str_from_proto(bounds->has_maximum ? bounds->maximum : bounds->upper_bound);
    if (!file->has_additions && (is_suspect(out->min.str) || is_suspect(out->max.str)))
        return false;
    if (type->kind == KIND_CHAR) out->min.str = char_stem(out->min.str);
    return (bounds->has_minimum || bounds->has_lower_bound) &&
           (bounds->has_maximum || bounds->has_upper_bound);
}

static col_i128 timestamp_from_millis(int64_t millis, int64_t margin, uint32_t nanos) {
    int64_t seconds = floor_div(millis, 1000), rest = (millis % 1000 + 1000) % 1000;
    return timestamp_make(seconds + margin, (uint32_t)rest * NANOS_PER_MILLI + nanos);
}

static uint32_t read_nanos(int32_t stored, uint32_t otherwise) {
    return stored >= 1 && stored <= NANOS_PER_MILLI ? (uint32_t)stored - 1 : otherwise;
}

/* Seconds by which another writer's bound may miss the value that is read. */
static int64_t timestamp_margin(const col_file *file, int64_t millis) {
    int64_t days = floor_div(millis, (int64_t)1000 * SECONDS_PER_DAY);
    if (file->hybrid_calendar && days <= GREGORIAN_START_DAY)
        return (llabs(days_from_hybrid(days) - days) + 2) * SECONDS_PER_DAY;
    return days <= 0 ? 1 : 0; /* Rounding towards zero, and the second that ORC cannot hold. */
}

static bool read_timestamps(const Pb__TimestampBounds *bounds, const col_file *file,
                            col_stats *out) {
    if (!bounds) return false;
    int64_t min = bounds->minimum_utc, max = bounds->maximum_utc;
    if (file->has_additions) {
        min += min >= 0 && min < INT64_MAX; /* We write it a millisecond early. */
        out->min.i128 = timestamp_from_millis(min, 0, read_nanos(bounds->minimum_nanos, 0));
        out->max.i128 =
            timestamp_from_millis(max, 0, read_nanos(bounds->maximum_nanos, NANOS_PER_MILLI - 1));
    } else {
        out->min.i128 = timestamp_from_millis(min, -timestamp_margin(file, min), 0);
        out->max.i128 =
            timestamp_from_millis(max, timestamp_margin(file, max), NANOS_PER_MILLI - 1);
    }
    return bounds->has_minimum_utc && bounds->has_maximum_utc;
}

static bool read_bounds(const Pb__Statistics *proto, const col_file *file, const col_type *type,
                        col_stats *out) {
    if (type->kind == KIND_DECIMAL) return read_decimals(proto->decimals, type, out);
    if (type->kind == KIND_DATE) return read_dates(proto->dates, file, out);
    if (type->kind == KIND_BINARY && proto->binaries)
        set_sum(out, proto->binaries->has_total_length, proto->binaries->total_length);
    if (type->form == FORM_LIST && proto->collections)
        set_sum(out, proto->collections->has_total_children, proto->collections->total_children);
    switch (type->form) {
    case FORM_BOOL: return read_booleans(proto->booleans, out);
    case FORM_I64: return read_integers(proto->integers, type, out);
    case FORM_I128: return read_timestamps(proto->timestamps, file, out);
    case FORM_F64: return read_doubles(proto->doubles, file, type, out);
    default: return type_is_text(type) && read_strings(proto->strings, file, type, out);
    }
}

/* False if the counts contradict each other, and so discredit the whole entry. */
static bool read_counts(const Pb__Statistics *proto, const col_type *column, uint64_t rows,
                        col_stats *out) {
    bool one_per_row = true; /* Not so within a list, a map or a union. */
    for (const col_type *above = column->parent; above; above = above->parent)
        one_per_row &= above->kind == KIND_STRUCT;
    bool denies_nulls = proto->has_any_null && !proto->any_null;
    bool top_level = column->parent && !column->parent->parent;
    if (!proto->has_value_count || (one_per_row && proto->value_count > rows)) return false;
    /* A Hive compaction bug leaves zeroed entries behind. */
    if (proto->value_count == 0 && !proto->any_null && one_per_row && rows) return false;
    if (top_level && denies_nulls && proto->value_count < rows) return false;

    out->has_count = true;
    out->count = proto->value_count;
    out->no_values = out->count == 0;
    /* The flag leaves out the nulls of the structs above; the count does not. */
    out->no_nulls = one_per_row ? out->count == rows && !proto->any_null : denies_nulls;
    return true;
}

col_status stats_decode(const col_file *file, const col_type *column, col_str encoded,
                        col_stats_level level, uint64_t rows, col_arena *arena, col_stats *out,
                        col_error *err) {
    *out = (col_stats){0};
    if (file->encrypted && file->encrypted[column->id]) return COL_OK;
    Pb__Statistics *proto;
    COL_TRY(proto_unpack(arena, &pb__statistics__descriptor, encoded, file->memory_limit,
                         "an entry of statistics", &proto, err));
    if (!read_counts(proto, column, rows, out)) return COL_OK;
    if (out->no_values) {
        bool no_nulls = out->no_nulls;
        *out = stats_empty();
        out->no_nulls = no_nulls;
        return COL_OK;
    }
    /* The first Hive writers merged the maxima of row groups wrongly. */
    bool badly_merged =
        level == LEVEL_STRIPE_OR_FILE && file->writer == WRITER_JAVA && file->writer_version == 0;
    out->has_bounds = read_bounds(proto, file, column, out) && !badly_merged &&
                      !file_distrusts_bounds(file, column) &&
                      value_compare(column->form, &out->min, &out->max) <= 0;
    out->exact &= out->has_bounds;
    /* Files in the wild have wrong sums of all three. */
    if (column->form == FORM_LIST || column->form == FORM_F64 || column->kind == KIND_DECIMAL)
        out->has_sum &= file->has_additions;
    return COL_OK;
}
