/* Counting and timing the batches that pass between two steps, for EXPLAIN ANALYZE. */
#pragma once

#include "batch/pipeline.h"

typedef struct { /* Times are in nanoseconds, and summed over threads. */
    atomic_uint_fast64_t rows, bytes;
    atomic_uint_fast64_t making;    /* In the source, and all that it reads from. */
    atomic_uint_fast64_t consuming; /* In whatever takes its batches. */
    atomic_uint_fast64_t ended;     /* When the last thread left it, by meter_clock. */
} col_meter;

uint64_t meter_clock(void);
/* Replaces *source by one that owns it and reports to the meter. Both live as long as the arena. */
COL_NODISCARD col_status meter_attach(col_arena *arena, col_meter *meter, col_source **source,
                                      col_error *err);
