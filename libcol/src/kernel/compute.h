/* Loops for the expression engine. Bitmaps are in Arrow's order; a kernel writes whole words, with
 * zeros after the last row. Input is followed by COL_SLACK readable bytes. */
#pragma once

#include "kernel/cpu.h"

typedef enum {
    ARITHMETIC_ADD,
    ARITHMETIC_SUBTRACT,
    ARITHMETIC_MULTIPLY,
    ARITHMETIC_DIVIDE
} col_arithmetic;
typedef enum { DATE_YEAR, DATE_MONTH, DATE_DAY } col_date_part;

typedef struct { /* An operand: a value per row, or one that stands for them all. */
    const void *values;
    bool repeats;
} col_series;

typedef struct {
    /* These add, to those already set, the bits of the rows with low <= value <= high. */
    void (*mark_range)(const int64_t *values, size_t count, int64_t low, int64_t high,
                       uint64_t *bits);
    void (*mark_wide_range)(const col_i128 *values, size_t count, col_i128 low, col_i128 high,
                            uint64_t *bits);
    void (*less)(const int64_t *a, const int64_t *b, size_t count, uint64_t *bits);
    /* Integers in the order that SQL gives doubles: the zeros are equal, and NaN comes last. */
    void (*order_keys)(const double *values, size_t count, int64_t *keys);

    void (*bytes_to_bits)(const uint8_t *bytes, size_t count,
                          uint64_t *bits); /* Bytes are 0 or 1. */
    /* Lists the set bits and returns their number. `rows` has room for 8 more than that. */
    size_t (*list_bits)(const uint64_t *bits, size_t words, uint32_t *rows);

    /* At most one operand repeats. `integers` does not divide, and returns false if any result lies
     * outside -max - 1 to max. */
    bool (*integers)(col_arithmetic op, col_series a, col_series b, size_t count, int64_t max,
                     int64_t *out);
    void (*doubles)(col_arithmetic op, col_series a, col_series b, size_t count, double *out);
    /* From int64_t operands, and without division. */
    void (*wide_integers)(col_arithmetic op, col_series a, col_series b, size_t count,
                          col_i128 *out);
    bool (*narrow)(const col_i128 *values, size_t count, int64_t *out); /* False unless all fit. */

    /* From days since 1970. False, with nothing of use in `out`, past a
     * million years either way.
     */
    bool (*date_part)(col_date_part part, const int64_t *days, size_t count, int64_t *out);

    /* The first place of a needle that is not empty, or NULL. */
    const char *(*find)(col_str text, col_str needle);
} col_compute_kernels;

KERNEL_FAMILY(compute_kernels)
