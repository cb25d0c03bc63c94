/* Gathering exact statistics, and sketches, from values as they go by. */
#pragma once

#include "batch/vector.h"
#include "index/sketch.h"
#include "index/stats.h"
#include "kernel/integers.h"

typedef struct {
    const col_type *type;
    const col_integer_kernels *kernels;
    col_stats stats; /* Its strings belong to the tally. */
    col_buf min_text, max_text;
} col_tally;

void tally_init(col_tally *tally, const col_type *type, col_cpu cpu);
void tally_reset(col_tally *tally);
void tally_free(col_tally *tally);

/* Those that return bool return false when out of memory. */

/* Slots of a flat type, none of them null. */
COL_NODISCARD bool tally_values(col_tally *tally, const void *values, size_t count);
/* Counts values without looking at them; `sum` is as in col_stats. For strings, tally_bounds must
 * then see each distinct one, and for other flat types there must be none. */
void tally_count(col_tally *tally, uint64_t count, uint64_t sum);
COL_NODISCARD bool tally_bounds(col_tally *tally, const col_str *strings, size_t count);
COL_NODISCARD bool tally_merge(col_tally *tally, const col_stats *other);

/* Any vector, nulls and all; of a nested one, only the top level. sketch may be NULL. */
COL_NODISCARD col_status tally_vector(col_tally *tally, col_sketch *sketch,
                                      const col_vector *vector, col_arena *scratch, col_error *err);
COL_NODISCARD bool sketch_values(col_sketch *sketch, col_form form, const void *values,
                                 size_t count);
