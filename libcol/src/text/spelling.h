/* The ways that people write numbers, dates and times. Nothing here needs slack after the text. */
#pragma once

#include "kernel/digits.h"
#include "type/letters.h"
#include "type/value.h"

static inline col_str trim_spaces(col_str text) {
    while (text.len && text.ptr[text.len - 1] == ' ') text.len--;
    while (text.len && text.ptr[0] == ' ') text.ptr++, text.len--;
    return text;
}

/* ---- Numbers ---- */

typedef struct {
    char point;
    const char *group; /* Between thousands. NULL: the other of . and , or a space or apostrophe. */
} col_marks;

enum { NUMERAL_MAX = 128 };

typedef struct {
    char plain[NUMERAL_MAX + 1]; /* As type/number.h reads it: no grouping, and "." as the point. */
    size_t length;
    uint64_t digits; /* The first 19 significant ones, less trailing zeros. */
    int exponent;    /* The magnitude is digits * 10^exponent, if `significant` is at most 19. */
    unsigned significant;
    unsigned whole_digits, scale; /* Before and after the point, once the exponent has moved it. */
    bool negative;
    bool padded; /* With a leading zero or plus sign. */
    bool has_point, has_exponent, has_signed_exponent;
    bool grouped;
    bool doubtful; /* Grouped as a telephone number or an IP address might be. */
    bool not_finite;
} col_numeral;

COL_NODISCARD bool numeral_scan(col_str text, col_marks marks, col_numeral *out);
COL_NODISCARD bool numeral_to_i64(const col_numeral *numeral, int64_t *out);
/* False unless the nearest value prints back as the same number. `kind` is float or double. */
COL_NODISCARD bool numeral_to_real(const col_numeral *numeral, col_kind kind, double *out);

/* ---- Dates and times ---- */

enum { DAY_FIRST, MONTH_FIRST };

typedef struct {
    int64_t days[2]; /* Read as DAY_FIRST and as MONTH_FIRST. */
    bool is_real[2];
    bool needs_order; /* Like 01/02/2024. Otherwise both readings are the same. */
    bool has_time, has_zone;
    int64_t seconds; /* From the date's midnight, less the zone's offset. */
    uint32_t nanos;
    col_date_shape shape; /* For reading others like it; with no mark if a kernel cannot. */
} col_moment;

/* Tries `format` (as for --date-format; may be NULL), then the spellings that need none. */
COL_NODISCARD bool moment_scan(col_str text, const char *format, col_moment *out);
col_i128 moment_timestamp(const col_moment *moment, int order);
COL_NODISCARD col_status moment_check_format(const char *format, col_error *err);
