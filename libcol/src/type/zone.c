/* A zone is a list of changes of offset, and a yearly rule (a POSIX TZ string) for the time after.
 *
 *   TZif: header | 32-bit data | from version 2: header | 64-bit data | "\n" rule "\n"
 *   data: times | their type numbers | types (offset, 2 more bytes) | tables that we do not need */
#include "type/zone.h"

#include "base/bytes.h"
#include "type/calendar.h"
#include "type/letters.h"

enum { HEADER_SIZE = 44, TYPE_SIZE = 6, OFFSET_MAX = 26 * 3600 };

typedef struct { /* A day of each year, and a time on the clock in force until then. */
    char form;   /* 'M': month, week and weekday. 'J': day from 1, never 29 February. 0: from 0. */
    int64_t month, week, day;
    int32_t time;
} col_zone_switch;

struct col_zone {
    size_t count;
    int64_t *times;   /* Ascending. */
    int32_t *offsets; /* Before each of the times, and after the last. */
    bool has_summer;  /* Then the rule below takes the place of the last offset. */
    int32_t standard, summer;
    col_zone_switch start, end;
};

/* ---- The yearly rule, such as "PST8PDT,M3.2.0,M11.1.0" ---- */

static bool is_quoted_letter(char c) {
    return c != '>';
}

static bool take_abbreviation(col_str *text) {
    if (!take_char(text, '<')) return take_while(text, is_ascii_letter).len;
    take_while(text, is_quoted_letter);
    return take_char(text, '>');
}

static bool take_clock(col_str *text, int64_t most_hours, int32_t *out) {
    bool negative = take_minus(text);
    int64_t hours, minutes = 0, seconds = 0;
    if (!take_number(text, 1, 3, &hours) || hours > most_hours) return false;
    if (take_char(text, ':') && !take_number(text, 1, 2, &minutes)) return false;
    if (take_char(text, ':') && !take_number(text, 1, 2, &seconds)) return false;
    *out = (int32_t)((hours * 3600 + minutes * 60 + seconds) * (negative ? -1 : 1));
    return true;
}

static bool take_offset(col_str *text, int32_t *out) {
    if (!take_clock(text, 24, out)) return false;
    *out = -*out; /* POSIX counts westward. */
    return true;
}

static bool take_between(col_str *text, int64_t least, int64_t most, int64_t *out) {
    return take_number(text, 1, 3, out) && *out >= least && *out <= most;
}

static bool take_switch(col_str *text, col_zone_switch *out) {
    if (!take_char(text, ',')) return false;
    if (take_char(text, 'M')) {
        out->form = 'M';
        if (!take_between(text, 1, 12, &out->month) || !take_char(text, '.') ||
            !take_between(text, 1, 5, &out->week) || !take_char(text, '.') ||
            !take_between(text, 0, 6, &out->day))
            return false;
    } else {
        if (take_char(text, 'J')) out->form = 'J';
        if (!take_between(text, out->form == 'J', 365, &out->day)) return false;
    }
    out->time = 2 * 3600;
    return !take_char(text, '/') || take_clock(text, 167, &out->time);
}

static bool parse_rule(col_str text, col_zone *zone) {
    if (!take_char(&text, '\n')) return false;
    if (take_char(&text, '\n')) return true;
    if (!take_abbreviation(&text) || !take_offset(&text, &zone->standard)) return false;
    zone->offsets[zone->count] = zone->standard;
    if (take_char(&text, '\n')) return true;
    zone->has_summer = true;
    zone->summer = zone->standard + 3600;
    if (!take_abbreviation(&text)) return false;
    if (text.len && *text.ptr != ',' && !take_offset(&text, &zone->summer)) return false;
    return take_switch(&text, &zone->start) && take_switch(&text, &zone->end) &&
           take_char(&text, '\n');
}

static int64_t switch_day(const col_zone_switch *rule, int64_t year) {
    if (rule->form == 'J' && rule->day >= 60)
        return days_from_date((col_date){year, 3, 1}) + rule->day - 60;
    if (rule->form != 'M')
        return days_from_date((col_date){year, 1, 1}) + rule->day - (rule->form == 'J');
    int64_t first = days_from_date((col_date){year, (unsigned)rule->month, 1});
    int64_t wait = ((rule->day - first - 4) % 7 + 7) % 7; /* Day 0 was a Thursday. */
    int64_t day = wait + 7 * (rule->week - 1);
    bool real = date_is_real((col_date){year, (unsigned)rule->month, (unsigned)day + 1});
    return first + (real ? day : day - 7); /* Week 5 is the last, even if that is the fourth. */
}

/* Narrows a span to the switches on either side of the instant. */
static void apply_rule(const col_zone *zone, int64_t instant, col_zone_span *span) {
    int64_t year = date_from_days(floor_div(instant, SECONDS_PER_DAY)).year;
    col_i128 latest = (col_i128)INT64_MIN * 2;
    for (int64_t y = year - 2; y <= year + 2; y++) { /* A switch can stray into the next year. */
        for (int ends = 0; ends <= 1; ends++) {
            const col_zone_switch *rule = ends ? &zone->end : &zone->start;
            col_i128 at = (col_i128)switch_day(rule, y) * SECONDS_PER_DAY + rule->time -
                          (ends ? zone->summer : zone->standard);
            if (at > instant) {
                span->last = (int64_t)COL_MIN(at - 1, span->last);
            } else if (at >= latest) { /* On a tie the later year wins: summer all year round. */
                latest = at;
                span->offset = ends ? zone->standard : zone->summer;
            }
        }
    }
    span->from = (int64_t)COL_MAX(latest, span->from);
}

col_zone_span zone_span(const col_zone *zone, int64_t instant) {
    if (!zone) return (col_zone_span){INT64_MIN, INT64_MAX, 0};
    size_t passed = 0;
    for (size_t end = zone->count; passed < end;) {
        size_t middle = passed + (end - passed) / 2;
        if (zone->times[middle] <= instant)
            passed = middle + 1;
        else
            end = middle;
    }
    col_zone_span span = {passed ? zone->times[passed - 1] : INT64_MIN,
                          passed < zone->count ? zone->times[passed] - 1 : INT64_MAX,
                          zone->offsets[passed]};
    if (passed == zone->count && zone->has_summer) apply_rule(zone, instant, &span);
    return span;
}

/* ---- TZif ---- */

typedef struct {
    bool has_successor; /* The version is 2 or later. */
    uint64_t time_count, type_count;
    const uint8_t *times, *type_numbers, *types;
} col_tzif_block;

static uint64_t big_u32(const uint8_t *at) {
    return __builtin_bswap32(load_u32(at));
}

static bool take_block(col_cursor *c, uint64_t time_size, col_tzif_block *out) {
    const uint8_t *header, *unused;
    if (!cursor_take(c, HEADER_SIZE, &header) || memcmp(header, "TZif", 4) != 0) return false;
    *out = (col_tzif_block){.has_successor = header[4] != 0,
                            .time_count = big_u32(header + 32),
                            .type_count = big_u32(header + 36)};
    uint64_t other_tables = big_u32(header + 20) + big_u32(header + 24) +
                            big_u32(header + 28) * (time_size + 4) + big_u32(header + 40);
    return out->type_count && cursor_take(c, out->time_count * time_size, &out->times) &&
           cursor_take(c, out->time_count, &out->type_numbers) &&
           cursor_take(c, out->type_count * TYPE_SIZE, &out->types) &&
           cursor_take(c, other_tables, &unused);
}

static bool read_changes(const col_tzif_block *block, bool wide, col_zone *zone) {
    for (size_t i = 0; i <= zone->count; i++) {
        size_t type = i ? block->type_numbers[i - 1] : 0;
        if (type >= block->type_count) return false;
        zone->offsets[i] = (int32_t)big_u32(block->types + type * TYPE_SIZE);
        if (zone->offsets[i] < -OFFSET_MAX || zone->offsets[i] > OFFSET_MAX) return false;
    }
    for (size_t i = 0; i < zone->count; i++) {
        zone->times[i] = wide ? (int64_t)__builtin_bswap64(load_u64(block->times + 8 * i))
                              : (int32_t)big_u32(block->times + 4 * i);
        if (i && zone->times[i] <= zone->times[i - 1]) return false;
    }
    return true;
}

static col_status zone_new(col_arena *arena, size_t count, col_zone **out, col_error *err) {
    ARENA_NEW(*out, arena, 1, err);
    (*out)->count = count;
    ARENA_ARRAY((*out)->times, arena, count, err);
    ARENA_ARRAY((*out)->offsets, arena, count + 1, err);
    return COL_OK;
}

col_status zone_fixed(col_arena *arena, int32_t offset, const col_zone **out, col_error *err) {
    col_zone *zone = NULL;
    if (offset) {
        COL_TRY(zone_new(arena, 0, &zone, err));
        zone->offsets[0] = offset;
    }
    *out = zone;
    return COL_OK;
}

col_status zone_parse(col_arena *arena, col_str tzif, const col_zone **out, col_error *err) {
    col_cursor c = {(const uint8_t *)tzif.ptr, (const uint8_t *)tzif.ptr + tzif.len};
    col_tzif_block block;
    if (!take_block(&c, 4, &block)) return col_fail_corrupt(err, "not a whole TZif file");
    bool wide = block.has_successor;
    if (wide && !take_block(&c, 8, &block)) return col_fail_corrupt(err, "not a whole TZif file");
    col_zone *zone;
    COL_TRY(zone_new(arena, block.time_count, &zone, err));
    if (!read_changes(&block, wide, zone))
        return col_fail_corrupt(err, "the TZif file's changes of offset are malformed");
    if (wide && !parse_rule((col_str){(const char *)c.pos, cursor_left(&c)}, zone))
        return col_fail_corrupt(err, "the TZif file's yearly rule is malformed");
    *out = zone;
    return COL_OK;
}
