/* Putting the buffers of Arrow arrays into a parcel. Private to batch/arrow*. */
#pragma once

#include "batch/arrow_export.h"

typedef struct { /* The making of one parcel. */
    col_arrow_exporter *exporter;
    col_parcel *parcel;
    size_t arrays, string_columns; /* So far. */
} col_packing;

static inline void *allocate(col_packing *p, size_t size) {
    return parcel_alloc(&p->exporter->carver, p->parcel, size);
}

static inline void add_buffer(struct ArrowArray *array, const void *buffer) {
    array->buffers[array->n_buffers++] = buffer;
}

static inline void *new_buffer(col_packing *p, struct ArrowArray *array, size_t size) {
    void *buffer = allocate(p, size);
    add_buffer(array, buffer);
    return buffer;
}

static inline col_status copy_buffer(col_packing *p, struct ArrowArray *array, const void *bytes,
                                     size_t size, col_error *err) {
    void *buffer = new_buffer(p, array, size);
    COL_TRY_ALLOC(buffer, err);
    if (size) memcpy(buffer, bytes, size);
    return COL_OK;
}

static inline size_t count_nulls(const col_packing *p, const col_vector *vector) {
    if (!vector->validity) return 0;
    return vector->length - p->exporter->slots->count_ones(vector->validity, vector->length);
}

/* exporter_add answers this by halving the batch, so the message is seen only for a single row. */
static inline col_status fail_too_large(col_error *err) {
    return col_fail(err, COL_ELIMIT, "one row holds more than an Arrow array's 2 GiB");
}

/* Adds the buffers that follow the validity. */
COL_NODISCARD col_status export_strings(col_packing *p, const col_vector *vector,
                                        struct ArrowArray *out, col_error *err);
void export_strings_free(col_arrow_exporter *exporter);
