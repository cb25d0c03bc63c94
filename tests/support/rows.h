/* Random rows, and their way into a source and out of one. */
#pragma once

#include "batch/pipeline.h"

/* Values are rich in ties and in edges. */
col_vector random_vector(col_arena *arena, const col_type *type, size_t count, uint64_t *seed);
/* Appends text that differs whenever the values do. */
void describe_value(const col_vector *vector, size_t row, col_buf *out);

/* Yields the batch in splits and batches of these sizes. It lives in the arena. */
col_source *source_of_batch(col_arena *arena, const col_type *schema, const col_batch *batch,
                            size_t split_rows, size_t batch_rows);

typedef struct {
    col_buf text;       /* A line for each row. */
    col_buf split_ends; /* size_t: the size of the text after each split. */
} drained;
drained drain_source(col_source *source, unsigned threads); /* Destroys the source. */
void describe_row(const col_batch *batch, size_t row, col_buf *out);
void drained_free(drained *d);
