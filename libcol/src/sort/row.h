/* A row as one run of bytes, so that moving it costs one cache miss and spilling it one copy.
 *
 *   header | key | values
 *
 * Keys compare with memcmp, and none is the start of another. Rows are written a column at a time
 * through an array of cursors. A store may run up to a header's length past its cursor: later
 * columns overwrite that, and headers are written last. */
#pragma once

#include "sort/sort.h"

typedef struct {
    uint32_t size, key_size; /* The size is that of the whole row. */
    uint64_t split;          /* Of the input: orders equal keys from different runs. */
} col_row_header;
enum { ROW_HEADER = sizeof(col_row_header) };

typedef struct {
    uint64_t prefix; /* The key's first 8 bytes, which settle most comparisons. */
    const uint8_t *row;
} col_entry;

static inline col_row_header row_header(const uint8_t *row) {
    col_row_header header;
    memcpy(&header, row, sizeof header);
    return header;
}

/* Eight bytes of the key from `depth` on, padded with zeros. The key is at least `depth` long. */
static inline uint64_t row_key_word(const uint8_t *row, size_t depth) {
    size_t left = row_header(row).key_size - depth;
    return __builtin_bswap64(load_u64(row + ROW_HEADER + depth) & low_bits(8 * left));
}

/* Compares two keys that agree in their first `depth` bytes, counting the padding. */
static inline int row_compare_keys(const uint8_t *a, const uint8_t *b, size_t depth) {
    for (size_t size = row_header(a).key_size; depth < size; depth += 8) {
        uint64_t left = row_key_word(a, depth), right = row_key_word(b, depth);
        if (left != right) return left < right ? -1 : 1;
    }
    return 0;
}

/* Rows are far apart once sorted: loops over entries ask for the one this far ahead. */
enum { ROW_LOOKAHEAD = 16 };

static inline void row_prefetch(const uint8_t *row) { /* Most rows touch three cache lines. */
    __builtin_prefetch(row);
    __builtin_prefetch(row + 64);
    __builtin_prefetch(row + 128);
}

typedef struct { /* Some neighbouring rows of a vector. */
    size_t first, count;
} col_span;

/* A `measure` adds each row's bytes to sizes[i], and the `write` puts them at at[i]. */
void key_measure(const col_vector *vector, col_span span, uint64_t *sizes);
void key_write(const col_vector *vector, const col_sort_key *key, col_span span, uint8_t **at);
COL_NODISCARD col_status values_measure(col_arena *scratch, const col_vector *vector, col_span span,
                                        uint64_t *sizes, col_error *err);
COL_NODISCARD col_status values_write(col_arena *scratch, const col_vector *vector, col_span span,
                                      uint8_t **at, col_error *err);

/* The batch lives in the arena, and its strings in the rows. */
COL_NODISCARD col_status rows_read(col_arena *arena, const col_type *schema,
                                   const col_entry *entries, size_t count, col_batch *out,
                                   col_error *err);

/* A stable sort by key. `spare` has room for as many entries, which number under 2^32. */
void entries_sort(col_entry *entries, col_entry *spare, size_t count);
