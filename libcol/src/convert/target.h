/* The table that a load writes: its columns, and where each comes from. */
#pragma once

#include "convert/load.h"

#define STATIC_PARTITION UINT32_MAX

typedef struct {
    const col_type *schema;      /* Of the table. */
    const col_type *file_schema; /* The same without its partition columns. */
    const uint32_t *file_inputs; /* For each of those, its position in the source. */

    /* Outermost first. A static partition has its value here; a dynamic one has null. */
    const col_partition_value *partition;
    const uint32_t *partition_inputs; /* Positions in the source, or STATIC_PARTITION. */
    size_t partition_count, dynamic_count;
} col_target;

/* Works out the target for a source. When the table exists, *source is replaced by one with the
 * table's columns and types. Borrows nothing from the source. */
COL_NODISCARD col_status target_plan(col_load *load, col_source **source, col_target *out,
                                     col_error *err);

/* The columns of a table that an input may have: all but the load's static partitions. */
COL_NODISCARD col_status target_expected_columns(col_load *load, const col_reader *table,
                                                 const col_type **out, col_error *err);

/* Replaces *source by one with the wanted schema. Values are converted only where none can be
 * rounded; absent columns and fields are null. */
COL_NODISCARD col_status conform_source(col_load *load, const col_type *wanted, col_source **source,
                                        col_error *err);
