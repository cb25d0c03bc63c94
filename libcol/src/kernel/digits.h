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
    unsigned scale;        /* For `fixed`, the digits after the point; for `real`, the most. */
    unsigned whole_digits; /* The most before the point. For `fixed`, at most 18 - scale. */
    int64_t least, most;   /* For `fixed`: bounds on the unscaled magnitude. */
} col_number_shape;

typedef struct {
    uint64_t *digits; /* Without the point. */
    int64_t *scales;  /* Digits after the point; complemented if the number is negative. */
} col_reals;

typedef struct {
    void (*fixed)(col_cells cells, col_number_shape shape, int64_t *unscaled, uint64_t *read);
    void (*real)(col_cells cells, col_number_shape shape, col_reals out, uint64_t *read);
    void (*date)(col_cells cells, int64_t *days, uint64_t *read); /* 2024-01-31 */
    /* A date, a space or T, 12:00:00, up to nine fraction digits, and a Z if `zoned`. Writes the
     * nanoseconds, then the seconds. */
    void (*timestamp)(col_cells cells, bool zoned, uint64_t *pairs, uint64_t *read);
} col_digits_kernels;
KERNEL_FAMILY(digits_kernels)
