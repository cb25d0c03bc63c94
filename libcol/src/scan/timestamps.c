/* Decoding timestamps: seconds from the start of 2015 in the writer's zone, and nanoseconds. */
#include "scan/column.h"
#include "type/calendar.h"

enum { ROUND = 1024 };
#define START_OF_1900 INT64_C(-2208988800)
#define JANUARY_2037 INT64_C(2115590400)
#define JULY_2037 INT64_C(2131228800)

static col_status load_zone(col_writer_zone *z, col_str name, col_error *err) {
    if (z->name.ptr && str_equal(z->name, name)) return COL_OK;
    arena_reset(&z->arena);
    z->name.ptr = NULL;
    z->zone = NULL;
    if (name.len) COL_TRY(zone_load(&z->arena, name, &z->zone, err));
    int64_t guess = TIMESTAMP_EPOCH - zone_span(z->zone, TIMESTAMP_EPOCH).offset;
    z->epoch = TIMESTAMP_EPOCH - zone_span(z->zone, guess).offset;
    z->standard_offset =
        COL_MIN(zone_span(z->zone, JANUARY_2037).offset, zone_span(z->zone, JULY_2037).offset);
    z->name = (col_str){arena_copy(&z->arena, name.ptr, name.len), name.len};
    return z->name.ptr ? COL_OK : col_fail_memory(err);
}

/* Java's zones know no history before 1900, and use today's standard offset there. */
static col_zone_span writer_span(const col_writer_zone *z, bool java, int64_t instant) {
    if (java && instant < START_OF_1900)
        return (col_zone_span){INT64_MIN, START_OF_1900 - 1, z->standard_offset};
    col_zone_span span = zone_span(z->zone, instant);
    if (java) span.from = COL_MAX(span.from, START_OF_1900);
    return span;
}

/* The low three bits count the zeros that were dropped. pyarrow stores negative amounts. */
static bool split_nanos(int64_t *seconds, int64_t *nanos, size_t count) {
    static const uint64_t factors[] = {1, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    bool valid = true;
    for (size_t i = 0; i < count; i++) {
        int64_t value = (int64_t)((uint64_t)(nanos[i] >> 3) * factors[nanos[i] & 7]);
        /* Before 1970, Java's rounding stores a second too many. */
        seconds[i] -= value < 0 || (seconds[i] < 0 && value >= 1000000);
        nanos[i] = value < 0 ? value + NANOS_PER_SECOND : value;
        valid &= (uint64_t)nanos[i] < NANOS_PER_SECOND;
    }
    return valid;
}

static void to_wall_clock(const col_read_context *c, int64_t *seconds, size_t count) {
    col_zone_span span = {1, 0, 0};
    for (size_t i = 0; i < count; i++) {
        if (seconds[i] < span.from || seconds[i] > span.last)
            span = writer_span(&c->zone, c->stripe.file->writer == WRITER_JAVA, seconds[i]);
        seconds[i] += span.offset;
    }
}

static void from_hybrid(int64_t *seconds, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (seconds[i] >= (int64_t)GREGORIAN_START_DAY * SECONDS_PER_DAY) continue;
        int64_t day = floor_div(seconds[i], SECONDS_PER_DAY);
        seconds[i] += (days_from_hybrid(day) - day) * SECONDS_PER_DAY;
    }
}

static col_status read_round(col_read_context *c, col_column_reader *r, col_i128 *out, size_t count,
                             col_error *err) {
    bool zoned = r->stored->kind == KIND_TIMESTAMP && c->zone.zone;
    int64_t seconds[ROUND + RUN_SLACK], nanos[ROUND + RUN_SLACK];
    int64_t epoch = zoned ? c->zone.epoch : TIMESTAMP_EPOCH;
    size_t whole;
    COL_TRY(ints_read(r->data, seconds, count, err));
    if (!c->kernels->all_within(seconds, count, -2 * TIMESTAMP_LIMIT, 2 * TIMESTAMP_LIMIT))
        return stream_fail(&r->data_stream, "a timestamp is impossibly far from today", err);
    c->kernels->rebase(seconds, count, -epoch, (uint64_t *)seconds);

    COL_TRY(ints_match(r->extra, 0, count, &whole, err));
    memset(nanos, 0, whole * sizeof *nanos);
    COL_TRY(ints_read(r->extra, nanos + whole, count - whole, err));
    if (!split_nanos(seconds + whole, nanos + whole, count - whole))
        return stream_fail(&r->extra_stream, "a timestamp has over a second of nanoseconds", err);

    if (zoned) to_wall_clock(c, seconds, count);
    if (c->stripe.file->hybrid_calendar) from_hybrid(seconds, count);
    c->kernels->interleave(nanos, seconds, count, (int64_t *)(void *)out);
    return COL_OK;
}

col_status timestamps_read(col_read_context *c, col_column_reader *r, col_i128 *out, size_t count,
                           col_error *err) {
    if (r->stored->kind == KIND_TIMESTAMP) COL_TRY(load_zone(&c->zone, c->stripe.zone, err));
    for (size_t at = 0; at < count; at += ROUND)
        COL_TRY(read_round(c, r, out + at, COL_MIN(count - at, ROUND), err));
    return COL_OK;
}
