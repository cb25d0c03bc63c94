/* Aggregate functions: their types, and one thread's running state of one function for each group.
 *
 * No result depends on the order of the rows, or on how they were shared among accumulators. */
#pragma once

#include "batch/vector.h"
#include "kernel/aggregate.h"

typedef enum {
    AGGREGATE_COUNT,
    AGGREGATE_SUM,
    AGGREGATE_AVG,
    AGGREGATE_MIN,
    AGGREGATE_MAX,
    AGGREGATE_APPROX_COUNT_DISTINCT,
} col_aggregate_function;

typedef struct {
    col_aggregate_function function;
    bool distinct;
    const col_type *input_type; /* NULL for count(*). */
    uint32_t input;             /* The column of the batches that it reads. */
    col_type type;              /* Of the result. Its name is used in messages. */
} col_aggregate;

/* Sets the type, as Spark has it, from the other fields. Fails if the input's does not suit. */
COL_NODISCARD col_status aggregate_resolve(col_aggregate *aggregate, const char *name,
                                           col_error *err);

typedef struct {
    const col_aggregate *aggregate;
    const struct col_method *method;
    const col_aggregate_kernels *kernels;
    col_buf states;
    col_arena strings;     /* The extremes so far. */
    uint64_t sketch_bytes; /* Held by the states. */
    col_buf offered;       /* By dictionary code: the last group to see it, plus one. */
    uint64_t dictionary_id;
} col_accumulator;

col_accumulator accumulator_make(const col_aggregate *aggregate,
                                 const col_aggregate_kernels *kernels);
COL_NODISCARD bool accumulator_expect(col_accumulator *accumulator, size_t groups);
/* Gives each group below `count` a state, if it has none yet. */
COL_NODISCARD col_status accumulator_extend(col_accumulator *accumulator, size_t count,
                                            col_error *err);
/* Adds row i to groups[i], or every row to group 0 if `groups` is NULL. count(*) has no input. */
COL_NODISCARD col_status accumulator_add(col_accumulator *accumulator, col_arena *scratch,
                                         const col_vector *input, const uint32_t *groups,
                                         size_t rows, col_error *err);
/* Adds group from[i] of `other`, which must outlive `into`, to its group to[i]. Several threads
 * may merge at once, each its own groups. */
COL_NODISCARD col_status accumulator_merge(col_accumulator *into, const uint32_t *to,
                                           const col_accumulator *other, const uint32_t *from,
                                           size_t count, col_error *err);
/* The results of some groups. They borrow from the accumulators. An overflow is COL_EDATA. */
COL_NODISCARD col_status accumulator_finish(const col_accumulator *accumulator, col_arena *arena,
                                            const uint32_t *groups, size_t count, col_vector *out,
                                            col_error *err);
uint64_t accumulator_bytes(const col_accumulator *accumulator);
void accumulator_free(col_accumulator *accumulator);
