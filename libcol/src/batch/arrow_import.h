/* Reads Arrow arrays as vectors. Private to batch/arrow*. */
#pragma once

#include "batch/arrow.h"

typedef enum {
    SHAPE_NULL,
    SHAPE_BITS,
    SHAPE_SIGNED, /* Integers, and dates in days. */
    SHAPE_UNSIGNED,
    SHAPE_REAL,
    SHAPE_DECIMAL,   /* `number`: zeros to append, for a negative scale. */
    SHAPE_DATE64,    /* Milliseconds. */
    SHAPE_TIMESTAMP, /* `number`: ticks in a second. */
    SHAPE_STRING,
    SHAPE_STRING_VIEW,
    SHAPE_FIXED_STRING, /* `number`: bytes in each. */
    SHAPE_LIST,         /* And maps, whose one child is a struct of key and value. */
    SHAPE_LIST_VIEW,
    SHAPE_FIXED_LIST, /* `number`: items in each. */
    SHAPE_STRUCT,
    SHAPE_SPARSE_UNION,
    SHAPE_DENSE_UNION,
    SHAPE_DICTIONARY, /* Its children are the codes and the values; */
    SHAPE_RUNS,       /* these are the ends of the runs and the values. */
} col_arrow_shape;

/* How the arrays of one Arrow field are laid out, and the type that they become. */
typedef struct col_arrow_field {
    col_arrow_shape shape;
    unsigned width; /* Bytes in a value, or in an offset. */
    int64_t number;
    const uint8_t *tags; /* Of a union: for each of 256 type ids, a child, or else UINT8_MAX. */
    const col_type *type;
    struct col_arrow_field *children;
    uint32_t child_count;
} col_arrow_field;

/* Describes a schema, which must be a struct. out->type is linked; nothing is borrowed. */
COL_NODISCARD col_status arrow_parse_schema(col_arena *arena, const struct ArrowSchema *schema,
                                            col_arrow_field *out, col_error *err);
/* Checks that a tree of arrays has the buffers, children and lengths that the field calls for. */
COL_NODISCARD col_status arrow_check_array(const col_arrow_field *field,
                                           const struct ArrowArray *array, col_error *err);

/* Rows of an array, counted from its offset. */
typedef struct {
    size_t count;
    int64_t first;
    const int64_t *index; /* When set, it names each row and `first` is unused. */
    const uint64_t *mask; /* When set, a row whose bit is clear is null, and its index is 0. */
} col_arrow_rows;

/* The array must have passed arrow_check_array. The result borrows from it and from the arena. */
COL_NODISCARD col_status arrow_import_vector(col_arena *arena, const col_arrow_field *field,
                                             const struct ArrowArray *array, col_arrow_rows rows,
                                             col_vector *out, col_error *err);
/* The same for flat shapes, given an `out` whose type, length and validity are already set. */
COL_NODISCARD col_status arrow_import_values(col_arena *arena, const col_arrow_field *field,
                                             const struct ArrowArray *array, col_arrow_rows rows,
                                             col_vector *out, col_error *err);

#define arrow_fail_malformed(err, what) col_fail(err, COL_EINVAL, "malformed Arrow array: " what)

static inline int64_t arrow_row(col_arrow_rows rows, size_t i) {
    return rows.index ? rows.index[i] : rows.first + (int64_t)i;
}

static inline bool arrow_has_nulls(const struct ArrowArray *array) {
    return array->null_count != 0 && array->buffers[0];
}

static inline bool arrow_bit(const void *bits, int64_t i) {
    return ((const uint8_t *)bits)[i >> 3] >> (i & 7) & 1;
}

/* Element i of an array of signed integers, which Arrow does not promise to align. */
COL_INLINE int64_t arrow_integer(const void *buffer, unsigned width, int64_t i) {
    const char *at = (const char *)buffer + i * width;
    int16_t narrow;
    switch (width) {
    case 1: return *(const int8_t *)at;
    case 2: memcpy(&narrow, at, sizeof narrow); return narrow;
    case 4: return (int32_t)load_u32(at);
    default: return (int64_t)load_u64(at);
    }
}
