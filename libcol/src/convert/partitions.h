/* Dynamic partitions. Each gets a number when its first row is met; a stable sort on that number
 * then brings its rows together, so one file is open at a time however many there are. */
#pragma once

#include <pthread.h>

#include "convert/target.h"

typedef struct {
    col_partition_value *values; /* As many as the target has, the static ones too. */
    uint64_t rows;
} col_found_partition;

typedef struct {
    const col_target *target;
    const col_write_options *options;
    const col_type *schema; /* Of the numbered rows. */
    pthread_mutex_t lock;
    col_arena arena;
    col_buf found; /* col_found_partition, by number. */
    struct col_partition_slot *slots;
    size_t slot_count;
} col_partitions;

void partitions_init(col_partitions *partitions, const col_target *target,
                     const col_write_options *options);
void partitions_free(col_partitions *partitions);

/* Replaces *source by one with the columns of the target's files, and then each row's partition
 * number. It fails as soon as there are more partitions than the options allow. */
COL_NODISCARD col_status partitions_source(col_partitions *partitions, col_source **source,
                                           col_error *err);
