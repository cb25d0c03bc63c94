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
