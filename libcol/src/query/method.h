/* How one kind of aggregate keeps its state. Private to accumulators. */
#pragma once

#include "query/accumulator.h"

typedef struct col_method {
    size_t state_size; /* A state starts zeroed. */
    /* The input has no nulls. `groups` may be NULL, as for accumulator_add. */
    bool (*add)(col_accumulator *accumulator, const col_vector *input, const uint32_t *groups,
                size_t rows);
    bool (*merge)(const col_aggregate *aggregate, void *into, const void *other);
    bool (*finish)(const col_aggregate *aggregate, const void *state, col_datum *out);
} col_method; /* add and merge fail for want of memory, and finish on an overflow. */

extern const col_method exact_sum_method, float_sum_method, extreme_method;

COL_INLINE size_t group_of(const uint32_t *groups, size_t row) {
    return groups ? groups[row] : 0;
}
