/* Column vectors and batches: how rows travel between every source and every sink.
 *
 * A vector is a view. It owns nothing; its memory belongs to whoever produced it, usually in an
 * arena that is reset for the next batch. Consumers never write to it. */
#pragma once

#include "base/bytes.h"
#include "type/value.h"

typedef struct col_vector {
    const col_type *type;
    size_t length;
    /* A set bit marks a value; NULL when there are no nulls. Bits past `length` mean nothing. */
    const uint64_t *validity;
    /* A slot per row, in the type's form. A null's slot is safe to read: any number, some string,
     * a code in range. A list has length + 1 uint32_t offsets into its children, from 0 to their
     * length, and a null list is empty. */
    const void *values;
    /* Strings only. When set, `values` are uint32_t codes into this plain vector, which has no
     * nulls and at least one entry. Entries need not be distinct, sorted or used. */
    const struct col_vector *dictionary;
    /* On a dictionary: names its contents among all that one source yields, so work done on the
     * entries can be kept from batch to batch. 0 promises nothing. */
    uint64_t dictionary_id;
    /* On plain strings, optionally: holds the bytes of them all, so an export can share them. */
    col_blob *blob;
    /* One per child of the type. Those of a struct or union are as long as it is, and are null
     * where it is null or has another tag. */
    const struct col_vector *children;
} col_vector;

typedef struct {
    size_t rows;
    size_t column_count; /* May be 0: the batch then only counts rows, and may count any number. */
    const col_vector *columns;
} col_batch;

/* "", followed by COL_SLACK readable bytes as every string in a vector must be. */
extern const char empty_string[COL_SLACK + 1];

static inline bool vector_is_valid(const col_vector *vector, size_t row) {
    return !vector->validity || bitmap_get(vector->validity, row);
}

static inline col_str vector_string(const col_vector *vector, size_t row) {
    if (!vector->dictionary) return ((const col_str *)vector->values)[row];
    return ((const col_str *)vector->dictionary->values)[((const uint32_t *)vector->values)[row]];
}

static inline COL_NODISCARD col_status check_element_count(uint64_t elements, col_error *err) {
    if (elements <= INT32_MAX) return COL_OK;
    return col_fail(err, COL_ELIMIT, "the lists of one batch have over %d elements", INT32_MAX);
}

/* to[i] = from[rows[i]], for slots of any form. */
void slots_gather(const void *from, size_t width, const uint32_t *rows, size_t count, void *to);

col_datum vector_get(const col_vector *vector, size_t row); /* Of a flat type. */

/* In these, new memory comes from the arena, `out` may be the input, and the result borrows from
 * the input, except for vector_concat's. */

/* The given rows, in the given order; they may repeat. */
COL_NODISCARD col_status vector_take(col_arena *arena, const col_vector *vector,
                                     const uint32_t *rows, size_t count, col_vector *out,
                                     col_error *err);
COL_NODISCARD col_status vector_slice(col_arena *arena, const col_vector *vector, size_t first,
                                      size_t count, col_vector *out, col_error *err);
/* Replaces dictionary codes by their strings. Any other vector is passed on as it is. */
COL_NODISCARD col_status vector_flatten(col_arena *arena, const col_vector *vector, col_vector *out,
                                        col_error *err);
/* A bitmap of the rows of a union that have the tag. */
COL_NODISCARD col_status vector_tagged(col_arena *arena, const col_vector *vector, uint32_t tag,
                                       const uint64_t **out, col_error *err);
/* The slots of the rows that are not null, side by side. */
COL_NODISCARD col_status vector_present(col_arena *arena, const col_vector *vector,
                                        const void **values, size_t *count, col_error *err);
/* `count` copies of a flat value, or nulls of any type. */
COL_NODISCARD col_status vector_constant(col_arena *arena, const col_type *type,
                                         const col_datum *datum, size_t count, col_vector *out,
                                         col_error *err);
/* A deep copy of one or more vectors of a type, end to end, with no dictionaries left in it. */
COL_NODISCARD col_status vector_concat(col_arena *arena, const col_vector *parts, size_t part_count,
                                       col_vector *out, col_error *err);
/* The size of the data as plain values: 8 bytes for a number, a string's length and 4, and so on.
 * It depends on the rows alone, not on how they are held or batched. */
uint64_t vector_bytes(const col_vector *vector);

COL_NODISCARD col_status batch_take(col_arena *arena, const col_batch *batch, const uint32_t *rows,
                                    size_t count, col_batch *out, col_error *err);
COL_NODISCARD col_status batch_slice(col_arena *arena, const col_batch *batch, size_t first,
                                     size_t count, col_batch *out, col_error *err);
uint64_t batch_bytes(const col_batch *batch);
