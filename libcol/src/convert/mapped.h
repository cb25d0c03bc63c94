/* A source that passes each batch of another through a function. */
#pragma once

#include "batch/pipeline.h"

/* Changes the columns of *batch, but not its rows. The arena is reset for each batch. Threads call
 * it at once. */
typedef col_status (*col_batch_map)(void *context, col_arena *arena, col_batch *batch,
                                    col_error *err);

/* Replaces *source by one with the given schema, which lives in the arena and owns the old one. */
COL_NODISCARD col_status mapped_source(col_arena *arena, const col_type *schema, col_batch_map map,
                                       void *context, col_source **source, col_error *err);
