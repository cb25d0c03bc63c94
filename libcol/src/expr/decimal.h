/* Exact arithmetic on decimals of any two scales, through 256 bits where 128 are too few. */
#pragma once

#include "type/number.h"

typedef struct {
    col_i128 unscaled;
    unsigned scale;
} col_decimal;

int decimal_compare(col_decimal a, col_decimal b);

/* Each gives the result in the type's scale, with halves rounded away from zero, or returns false
 * if it does not fit the type's precision. A divisor is not zero. */
COL_NODISCARD bool decimal_add(col_decimal a, col_decimal b, const col_type *type, col_i128 *out);
COL_NODISCARD bool decimal_multiply(col_decimal a, col_decimal b, const col_type *type,
                                    col_i128 *out);
COL_NODISCARD bool decimal_divide(col_decimal a, col_decimal b, const col_type *type,
                                  col_i128 *out);
COL_NODISCARD bool decimal_remainder(col_decimal a, col_decimal b, const col_type *type,
                                     col_i128 *out);
