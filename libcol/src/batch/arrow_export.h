/* Turns batches into Arrow arrays. Private to batch/arrow*. */
#pragma once

#include "batch/arrow.h"
#include "batch/arrow_memory.h"
#include "kernel/arrow.h"
#include "kernel/slots.h"

typedef struct { /* One for each thread. */
    const col_type *schema;
    col_arrow_style style;
    const col_arrow_kernels *kernels;
    const col_slot_kernels *slots;
    bool (*surely_utf8)(const char *text, size_t size);
    uint32_t max_offset; /* The most bytes of strings, or items of lists, in one array. */
    col_carver carver;
    col_arena scratch;
    col_buf dictionaries; /* What is kept about each string column's dictionary. */
} col_arrow_exporter;

col_arrow_exporter exporter_make(const col_type *schema, col_arrow_style style,
                                 col_slab_pool *pool);
void exporter_free(col_arrow_exporter *exporter);
/* Queues the batch as one struct array, or as several if its offsets would pass max_offset. */
COL_NODISCARD col_status exporter_add(col_arrow_exporter *exporter, const col_batch *batch,
                                      col_parcel_queue *queue, col_error *err);
/* Drops all but the first rows of an exported array. */
void arrow_truncate(struct ArrowArray *array, const col_type *type, int64_t rows);
