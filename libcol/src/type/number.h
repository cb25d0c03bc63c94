/* Numbers to and from text: correctly rounded, and the same in every locale. */
#pragma once

#include "type/value.h"

/* ---- Printing. Each needs NUMBER_TEXT_MAX bytes, adds no NUL, and returns the end. ---- */

enum { NUMBER_TEXT_MAX = 64 };

char *print_u64(char *out, uint64_t value);
char *print_i64(char *out, int64_t value);
char *print_padded(char *out, uint64_t value, unsigned digits); /* Its last digits, zeros first. */
char *print_decimal(char *out, col_i128 unscaled, unsigned scale); /* "-0.50" */
/* The fewest digits that read back to the same value: "0.1", "12.0", "1e+16", "2.5e-05", "NaN",
 * "-Infinity". */
char *print_double(char *out, double value);
char *print_float(char *out, float value);

/* ---- Building values from digits that the caller has scanned ---- */

extern const double exact_powers_of_ten[23];
double double_from_digits_slowly(uint64_t digits, int exponent);

/* The nearest to digits * 10^exponent, which may be infinity or zero. */
static inline double double_from_digits(uint64_t digits, int exponent) {
    if (COL_UNLIKELY(digits >> 53 || exponent < -22 || exponent > 22))
        return double_from_digits_slowly(digits, exponent);
    /* Both operands are exact, so the result is rounded once. */
    double exact = (double)(int64_t)digits;
    return exponent < 0 ? exact / exact_powers_of_ten[-exponent]
                        : exact * exact_powers_of_ten[exponent];
}
float float_from_digits(uint64_t digits, int exponent);

/* ---- Parsing. The whole text must be the number: no spaces. None needs slack after it. ---- */

COL_NODISCARD bool parse_i64(col_str text, int64_t *out); /* [+-]digits */
/* [+-]digits[.digits][e[+-]digits] with any number of digits, or "NaN", "Inf" or "Infinity" in any
 * case. Finite text beyond the largest value is refused; text below the smallest gives zero. */
COL_NODISCARD bool parse_double(col_str text, double *out);
COL_NODISCARD bool parse_float(col_str text, float *out);

/* Its magnitude is the integer that both runs of digits spell, times 10^exponent. */
typedef struct {
    col_str whole, fraction; /* With no zeros at the start of the first that has digits. */
    size_t count;
    int64_t exponent;
} col_number_parts;

/* Takes apart parse_double's finite notation, without its sign. */
COL_NODISCARD bool number_parts_parse(col_str text, col_number_parts *out);

/* ---- Decimals. Precisions and scales are at most DECIMAL_MAX_DIGITS. ---- */

typedef enum {
    ROUND_NEVER,   /* Fail rather than drop a digit other than 0. */
    ROUND_HALF_UP, /* Halves go away from zero, as in Spark's CAST and round(). */
    ROUND_TO_ZERO,
    ROUND_FLOOR,
    ROUND_CEILING,
} col_rounding;

static inline bool decimal_fits(col_i128 unscaled, unsigned precision) {
    return unscaled < powers_of_ten[precision] && unscaled > -powers_of_ten[precision];
}

/* Takes the finite notation of parse_double. False also if the result does not fit `precision`. */
COL_NODISCARD bool parse_decimal(col_str text, unsigned precision, unsigned scale,
                                 col_rounding rounding, col_i128 *out);
/* Multiplies by 10^shift, for any shift. False if the result does not fit `precision`. */
COL_NODISCARD bool decimal_rescale(col_i128 unscaled, int64_t shift, unsigned precision,
                                   col_rounding rounding, col_i128 *out);
double decimal_to_double(col_i128 unscaled, unsigned scale); /* The nearest. */
float decimal_to_float(col_i128 unscaled, unsigned scale);

/* value_print's text for a flat type that is not held as a string, under the rules for printing. */
char *print_value(char *out, const col_type *type, const col_value *value);
