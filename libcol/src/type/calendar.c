/* Both calendars are counted in years that begin on 1 March, which puts the leap day last. */
#include "type/calendar.h"

enum {
    DAYS_PER_4_YEARS = 1461,
    DAYS_PER_400_YEARS = 146097,
    GREGORIAN_YEAR_0 = -719468, /* The day number of 0000-03-01 in each calendar. */
    JULIAN_YEAR_0 = -719470,
};

static int64_t march_year(col_date date) {
    return date.year - (date.month <= 2);
}

/* From March, month lengths repeat every five months, which hold 153 days. */
static int64_t day_of_march_year(col_date date) {
    return (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1;
}

/* The date some days into a series of years of which every fourth has a leap day. */
static col_date date_after(int64_t first_year, uint32_t days) {
    uint32_t quarters = 4 * days + 3;
    uint32_t day_of_year = quarters % DAYS_PER_4_YEARS / 4;
    uint32_t month = (5 * day_of_year + 2) / 153;
    return (col_date){first_year + quarters / DAYS_PER_4_YEARS + (month >= 10),
                      month < 10 ? month + 3 : month - 9, day_of_year - (153 * month + 2) / 5 + 1};
}

static int64_t days_before_julian_year(int64_t year) {
    return year * 365 + floor_div(year, 4);
}

int64_t days_from_date(col_date date) {
    int64_t year = march_year(date);
    return GREGORIAN_YEAR_0 + days_before_julian_year(year) - floor_div(year, 100) +
           floor_div(year, 400) + day_of_march_year(date);
}

col_date date_from_days(int64_t days) {
    /* Split first, so that no day number in a damaged file can overflow. */
    int64_t eras = days / DAYS_PER_400_YEARS;
    uint32_t quarters = 4 * (uint32_t)(days % DAYS_PER_400_YEARS - GREGORIAN_YEAR_0) + 3;
    int64_t centuries = eras * 4 + quarters / DAYS_PER_400_YEARS;
    return date_after(centuries * 100, quarters % DAYS_PER_400_YEARS / 4);
}

bool date_is_real(col_date date) {
    static const uint8_t lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (date.month < 1 || date.month > 12 || date.day < 1) return false;
    if (date.month == 2 && date.day == 29)
        return date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0);
    return date.day <= lengths[date.month - 1];
}

/* No timestamp reaches back this far, and further back the arithmetic could overflow. */
static const int64_t EARLIEST_REBASED_DAY = INT64_MIN / 1024;

/* A Julian leap day that our calendar lacks becomes 1 March. */
int64_t days_from_hybrid(int64_t hybrid_days) {
    if (hybrid_days >= GREGORIAN_START_DAY) return hybrid_days;
    int64_t days = COL_MAX(hybrid_days, EARLIEST_REBASED_DAY) - JULIAN_YEAR_0;
    int64_t cycles = floor_div(days, DAYS_PER_4_YEARS);
    return days_from_date(date_after(cycles * 4, (uint32_t)(days - cycles * DAYS_PER_4_YEARS)));
}

/* The ten days that the hybrid calendar skips become 1582-10-15. */
int64_t days_to_hybrid(int64_t days) {
    if (days >= GREGORIAN_START_DAY) return days;
    col_date date = date_from_days(COL_MAX(days, EARLIEST_REBASED_DAY));
    int64_t julian =
        JULIAN_YEAR_0 + days_before_julian_year(march_year(date)) + day_of_march_year(date);
    return COL_MIN(julian, GREGORIAN_START_DAY);
}
