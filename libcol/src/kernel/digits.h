/* Reading the usual spellings of numbers, dates and times, a column of cells at a time.
 *
 * Each kernel sets bit r of `read` if it took cell r. It leaves every other cell, good or bad, to
 * the caller, with any value in its slot. Outputs need room for `count` rounded up to 64. */
#pragma once

#include "kernel/cpu.h"

enum { CELLS_OVERRUN = 3 };

/* Cell r lies between the bytes at marks[r * stride] and marks[r * stride + 1]; UINT32_MAX stands
 * for the byte before the text. CELLS_OVERRUN more rows of marks must point into the text, and
 * COL_SLACK bytes on both sides of it must be readable. */
typedef struct {
    const char *text;
    const uint32_t *marks;
    size_t stride, count;
} col_cells;

typedef struct { /* -?digits[.digits], with no leading zero. */
    char point;
    unsigned scale;        /* Digits after the point. */
    unsigned whole_digits; /* The most before it; at most 18 - scale. */
    int64_t least, most;   /* Bounds on the unscaled magnitude. */
} col_fixed_shape;

typedef struct { /* The same with any scale, and perhaps an exponent such as e-05. */
    char point;
    bool exponents;
    unsigned most_scale; /* Digits after the point, once the exponent has moved it. */
    double beyond;       /* Every magnitude is less. */
} col_real_shape;

typedef struct {
    char order; /* The field that comes first: 2024-01-31 is 'Y', 31.01.2024 'd', 01/31/2024 'm'. */
    char mark;  /* Between the fields. */
    unsigned char zone_length; /* After a time: 0, or that of Z, +08 or +08:00. */
} col_date_shape;

typedef struct {
    void (*fixed)(col_cells cells, col_fixed_shape shape, int64_t *unscaled, uint64_t *read);
    /* Takes only numbers that the nearest double prints back. */
    void (*real)(col_cells cells, col_real_shape shape, double *values, uint64_t *read);
    void (*date)(col_cells cells, col_date_shape shape, int64_t *days, uint64_t *read);
    /* A date, a space or T, 12:00:00, up to nine fraction digits, and the zone. Writes the
     * nanoseconds, then the seconds. */
    void (*timestamp)(col_cells cells, col_date_shape shape, uint64_t *pairs, uint64_t *read);
} col_digits_kernels;
KERNEL_FAMILY(digits_kernels)
