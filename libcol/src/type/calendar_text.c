/* Dates and timestamps in the notation of SQL and ISO 8601. */
#include "type/calendar.h"
#include "type/letters.h"
#include "type/number.h"
#include "type/utf8.h"

enum { YEAR_DIGITS_MAX = 12, NANO_DIGITS = 9 };

static char *print_pair(char *out, uint64_t two_digits) {
    out[0] = (char)('0' + two_digits / 10);
    out[1] = (char)('0' + two_digits % 10);
    return out + 2;
}

static char *print_field(char *out, char separator, uint64_t two_digits) {
    *out = separator;
    return print_pair(out + 1, two_digits);
}

char *print_date(char *out, int64_t days) {
    col_date date = date_from_days(days);
    if (date.year < 0) *out++ = '-';
    uint64_t year = (uint64_t)llabs(date.year);
    out = year < 10000 ? print_pair(out, year / 100) : print_u64(out, year / 100);
    out = print_pair(out, year % 100);
    return print_field(print_field(out, '-', date.month), '-', date.day);
}

char *print_timestamp(char *out, col_i128 timestamp) {
    int64_t days = floor_div(timestamp_seconds(timestamp), SECONDS_PER_DAY);
    uint64_t seconds = (uint64_t)timestamp_seconds(timestamp) - (uint64_t)days * SECONDS_PER_DAY;
    out = print_field(print_date(out, days), ' ', seconds / 3600);
    out = print_field(print_field(out, ':', seconds / 60 % 60), ':', seconds % 60);
    if (!timestamp_nanos(timestamp)) return out;
    *out++ = '.';
    out = print_padded(out, timestamp_nanos(timestamp), NANO_DIGITS);
    while (out[-1] == '0') out--;
    return out;
}

static bool take_date(col_str *text, int64_t *days) {
    bool negative = take_minus(text);
    int64_t year, month, day;
    if (!take_number(text, 4, YEAR_DIGITS_MAX, &year) || !take_char(text, '-') ||
        !take_number(text, 2, 2, &month) || !take_char(text, '-') || !take_number(text, 2, 2, &day))
        return false;
    col_date date = {negative ? -year : year, (unsigned)month, (unsigned)day};
    if (!date_is_real(date)) return false;
    *days = days_from_date(date);
    return true;
}

bool parse_date(col_str text, int64_t *days) {
    return take_date(&text, days) && !text.len;
}

static bool take_sixtieths(col_str *text, int64_t *out) {
    return take_number(text, 2, 2, out) && *out < 60;
}

bool parse_utc_offset(col_str text, int32_t *out) {
    bool negative = take_char(&text, '-');
    if (!negative && !take_char(&text, '+')) return false;
    int64_t hours, minutes = 0, seconds = 0;
    if (!take_number(&text, 1, 2, &hours) || hours > 23) return false;
    if ((take_char(&text, ':') || text.len) && !take_sixtieths(&text, &minutes)) return false;
    if (take_char(&text, ':') && !take_sixtieths(&text, &seconds)) return false;
    *out = (int32_t)((hours * 3600 + minutes * 60 + seconds) * (negative ? -1 : 1));
    return !text.len;
}

static bool take_nanos(col_str *text, int64_t *nanos) {
    size_t before = text->len;
    if (!take_number(text, 1, NANO_DIGITS, nanos)) return false;
    *nanos *= (int64_t)powers_of_ten[NANO_DIGITS - (before - text->len)];
    while (take_char(text, '0')) continue;
    return true;
}

/* The seconds are those since midnight UTC, so an offset can put them outside the day. */
static bool parse_time(col_str text, int64_t *seconds, int64_t *nanos) {
    int64_t hour, minute, second = 0;
    if (!take_char(&text, ' ') && !take_char(&text, 'T')) return false;
    if (!take_number(&text, 2, 2, &hour) || hour > 23 || !take_char(&text, ':') ||
        !take_sixtieths(&text, &minute))
        return false;
    if (take_char(&text, ':')) {
        if (!take_sixtieths(&text, &second)) return false;
        if (take_char(&text, '.') && !take_nanos(&text, nanos)) return false;
    }
    int32_t offset = 0;
    if (text.len) {
        take_char(&text, ' ');
        bool utc = ascii_equal_fold(text, "Z") || ascii_equal_fold(text, "UTC");
        if (!utc && !parse_utc_offset(text, &offset)) return false;
    }
    *seconds = hour * 3600 + minute * 60 + second - offset;
    return true;
}

bool parse_timestamp(col_str text, col_i128 *out) {
    int64_t days, seconds = 0, nanos = 0;
    if (!take_date(&text, &days) || (text.len && !parse_time(text, &seconds, &nanos))) return false;
    col_i128 total = (col_i128)days * SECONDS_PER_DAY + seconds;
    *out = timestamp_make((int64_t)total, (uint32_t)nanos);
    return total >= INT64_MIN && total <= INT64_MAX;
}
