/* Dates and times as people write them. Every spelling, ours or the user's, is a format. */
#include "text/spelling.h"

#include "type/calendar.h"
#include "type/utf8.h"

typedef struct {
    const char *at, *end;
    unsigned year, month, day, hour, minute, second, nanos;
    int offset;
    size_t zone_length;
    bool has_time, has_zone, has_half, afternoon;
} scanner;

static bool take(scanner *s, char c) {
    if (s->at == s->end || *s->at != c) return false;
    s->at++;
    return true;
}

static bool take_word(scanner *s, const char *lower, size_t length) {
    if ((size_t)(s->end - s->at) < length) return false;
    for (size_t i = 0; i < length; i++)
        if (ascii_lower(s->at[i]) != lower[i]) return false;
    s->at += length;
    return true;
}

static bool take_digits(scanner *s, int least_digits, int most_digits, unsigned *out) {
    int count = 0;
    for (*out = 0; count < most_digits && s->at < s->end && is_ascii_digit(*s->at); count++)
        *out = *out * 10 + (unsigned)(*s->at++ - '0');
    return count >= least_digits;
}

static bool take_month_name(scanner *s) {
    static const char *const names[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
    for (s->month = 1; s->month <= 12; s->month++) {
        const char *name = names[s->month - 1];
        if (!take_word(s, name, 3)) continue;
        take_word(s, name + 3, strlen(name + 3));
        return true;
    }
    return false;
}

static bool take_fraction(scanner *s) {
    const char *first = s->at;
    if (!take_digits(s, 1, 9, &s->nanos)) return false;
    s->nanos *= (unsigned)powers_of_ten[9 - (s->at - first)];
    return true;
}

static bool take_half_of_day(scanner *s) {
    s->afternoon = take_word(s, "pm", 2);
    return s->has_half = s->afternoon || take_word(s, "am", 2);
}

static bool take_zone(scanner *s) {
    s->has_zone = true;
    s->zone_length = (size_t)(s->end - s->at);
    if (take(s, 'Z') || take_word(s, "utc", 3)) return true;
    bool west = take(s, '-');
    unsigned hours, minutes = 0;
    if (!(west || take(s, '+')) || !take_digits(s, 2, 2, &hours)) return false;
    bool has_minutes = take(s, ':') || (s->at < s->end && is_ascii_digit(*s->at));
    if (has_minutes && !take_digits(s, 2, 2, &minutes)) return false;
    s->offset = (int)(hours * 3600 + minutes * 60) * (west ? -1 : 1);
    return hours <= 18 && minutes < 60;
}

static bool take_field(scanner *s, char letter, int least_digits) {
    switch (letter) {
    case 'Y': return take_digits(s, 4, 4, &s->year);
    case 'y':
        if (!take_digits(s, 2, 2, &s->year)) return false;
        s->year += s->year < 69 ? 2000 : 1900; /* As POSIX has it. */
        return true;
    case 'm': return take_digits(s, least_digits, 2, &s->month);
    case 'b':
    case 'B': return take_month_name(s);
    case 'd': return take_digits(s, least_digits, 2, &s->day);
    case 'H':
    case 'I': return s->has_time = take_digits(s, least_digits, 2, &s->hour);
    case 'M': return take_digits(s, 2, 2, &s->minute);
    case 'S': return take_digits(s, 2, 2, &s->second);
    case 'f': return take_fraction(s);
    case 'p': return take_half_of_day(s);
    case 'z': return take_zone(s);
    default: return take(s, letter);
    }
}

static bool take_format(scanner *s, const char *format) {
    for (const char *f = format; *f; f++) {
        if (*f != '%') {
            if (!take(s, *f)) return false;
            continue;
        }
        /* Fields that touch need all their digits, or 2024111 would be two dates. */
        bool touches = f[2] == '%' || (f - format >= 2 && f[-2] == '%');
        if (!take_field(s, *++f, touches ? 2 : 1)) return false;
    }
    return true;
}

static bool take_time(scanner *s) {
    if (!(take(s, ' ') || take(s, 'T')) || !take_format(s, "%H:%M")) return false;
    if (take(s, ':') &&
        (!take_field(s, 'S', 2) || ((take(s, '.') || take(s, ',')) && !take_fraction(s))))
        return false;
    const char *after_clock = s->at;
    take(s, ' ');
    if (!take_half_of_day(s)) s->at = after_clock;
    if (s->at == s->end) return true;
    take(s, ' ');
    return take_zone(s);
}

static col_date_shape shape_of(const char *format, const scanner *s) {
    col_date_shape shape = {.zone_length = (unsigned char)COL_MIN(s->zone_length, 7)};
    if (shape.zone_length && shape.zone_length != 3 && shape.zone_length != 6)
        shape.zone_length = 1;
    if (strlen(format) != 8 || format[0] != '%' || format[3] != '%' || format[6] != '%' ||
        format[2] != format[5] || !strchr("-/.", format[2]))
        return shape;
    const char fields[] = {format[1], format[4], format[7], '\0'};
    if (strcmp(fields, "Ymd") != 0 && strcmp(fields, "dmY") != 0 && strcmp(fields, "mdY") != 0)
        return shape;
    shape.order = format[1];
    shape.mark = format[2];
    return shape;
}

static bool scan_as(col_str text, const char *format, bool needs_order, col_moment *out) {
    scanner s = {.at = text.ptr, .end = text.ptr + text.len};
    if (!take_format(&s, format) || (s.at < s.end && !s.has_time && !take_time(&s))) return false;
    if (s.at < s.end || s.year == 0 || s.hour > 23 || s.minute > 59 || s.second > 59) return false;
    if (s.has_half) {
        if (s.hour < 1 || s.hour > 12) return false;
        s.hour = s.hour % 12 + (s.afternoon ? 12 : 0);
    }
    *out = (col_moment){.needs_order = needs_order,
                        .has_time = s.has_time,
                        .has_zone = s.has_zone,
                        .seconds = (int64_t)(s.hour * 3600 + s.minute * 60 + s.second) - s.offset,
                        .nanos = s.nanos,
                        .shape = shape_of(format, &s)};
    for (int order = DAY_FIRST; order <= MONTH_FIRST; order++) {
        bool swap = needs_order && order == MONTH_FIRST;
        col_date date = {s.year, swap ? s.day : s.month, swap ? s.month : s.day};
        out->is_real[order] = date_is_real(date);
        if (out->is_real[order]) out->days[order] = days_from_date(date);
    }
    return out->is_real[DAY_FIRST] || out->is_real[MONTH_FIRST];
}

/* Whether one of our spellings might read day and month in another order than the user's does. */
static bool rivals(const char *ours, const char *users) {
    return ours[1] == 'Y' ? strncmp(ours, users, 3) == 0 : !strstr(ours, "%b");
}

bool moment_scan(col_str text, const char *format, col_moment *out) {
    static const struct {
        const char *format;
        char mark; /* The first character that is no digit; 0 for a letter. */
        bool needs_order;
    } spellings[] = {
        {"%Y-%m-%d", '-', false}, {"%Y/%m/%d", '/', false}, {"%d.%m.%Y", '.', false},
        {"%Y.%m.%d", '.', false}, {"%d %b %Y", ' ', false}, {"%d-%b-%Y", '-', false},
        {"%b %d, %Y", 0, false},  {"%b %d %Y", 0, false},   {"%d/%m/%Y", '/', true},
        {"%d-%m-%Y", '-', true},
    };
    if (format && scan_as(text, format, false, out)) return true;
    if (text.len < sizeof "1/1/2024" - 1) return false;
    size_t digits = 0;
    while (digits < 4 && is_ascii_digit(text.ptr[digits])) digits++;
    for (size_t i = 0; i < COL_COUNT(spellings); i++) {
        bool needs_order = spellings[i].needs_order;
        if (spellings[i].mark != (digits ? text.ptr[digits] : 0)) continue;
        if (format && rivals(spellings[i].format, format)) continue;
        if (scan_as(text, spellings[i].format, needs_order, out)) return true;
    }
    return false;
}

col_i128 moment_timestamp(const col_moment *moment, int order) {
    return timestamp_make(moment->days[order] * SECONDS_PER_DAY + moment->seconds, moment->nanos);
}

col_status moment_check_format(const char *format, col_error *err) {
    bool has[128] = {0};
    for (const char *f = format; (f = strchr(f, '%')); f += 2) {
        if (!f[1] || !strchr("YymbBdHIMSfpz%", f[1]))
            return col_fail(err, COL_EINVAL,
                            "--date-format: unknown field \"%.2s\"; the fields are %%Y %%y %%m %%b "
                            "%%B %%d %%H %%I %%M %%S %%f %%p %%z",
                            f);
        has[(int)f[1]] = true;
    }
    bool has_date = (has['Y'] || has['y']) && (has['m'] || has['b'] || has['B']) && has['d'];
    bool has_hour = has['H'] || has['I'];
    if (!has_date || (has['I'] && !has['p']) || (!has_hour && (has['M'] || has['S'] || has['z'])))
        return col_fail(err, COL_EINVAL,
                        "--date-format needs a year, a month and a day, and a time needs %%H, or "
                        "%%I and %%p; for example '%%d/%%m/%%Y %%H:%%M'");
    return COL_OK;
}
