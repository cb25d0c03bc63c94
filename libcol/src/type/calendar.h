/* Days and dates. Everything in memory is proleptic Gregorian. */
#pragma once

#include "base/base.h"

enum { SECONDS_PER_DAY = 86400, NANOS_PER_SECOND = 1000000000 };
enum { GREGORIAN_START_DAY = -141427 }; /* 1582-10-15; the hybrid calendar is Julian before it. */

typedef struct {
    int64_t year;
    unsigned month, day; /* From 1. */
} col_date;

static inline int64_t floor_div(int64_t n, int64_t by) { /* by > 0 */
    return n / by - (n % by < 0);
}

/* Exact for every day that 64 bits of seconds can name. */
int64_t days_from_date(col_date date);
col_date date_from_days(int64_t days);
bool date_is_real(col_date date);

/* Between day numbers of the hybrid Julian/Gregorian calendar and ours, keeping the written year,
 * month and day as ORC Java does. Neither ever decreases as its argument grows. */
int64_t days_from_hybrid(int64_t hybrid_days);
int64_t days_to_hybrid(int64_t days);

/* "2024-01-31" and "2024-01-31 12:00:00.25", with a sign or more digits if the year needs them.
 * They need room, and return the end, as the printers of number.h do. */
char *print_date(char *out, int64_t days);
char *print_timestamp(char *out, col_i128 timestamp);

COL_NODISCARD bool parse_date(col_str text, int64_t *days);
/* A date, then perhaps " " or "T", HH:MM[:SS[.digits]], and "Z", " UTC" or an offset, which is
 * taken off. Digits finer than nanoseconds must be zeros. */
COL_NODISCARD bool parse_timestamp(col_str text, col_i128 *out);
/* A sign and H, HH, HHMM, H:MM, HH:MM or HH:MM:SS, as seconds ahead of UTC. */
COL_NODISCARD bool parse_utc_offset(col_str text, int32_t *out);
