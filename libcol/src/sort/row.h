/* A row as one run of bytes, so that moving it is one copy.
 *
 *   header | key | values
 *
 * Keys compare with memcmp, and none is the start of another. Rows are written a column at a time
 * through an array of cursors, and a store may run up to ROW_OVERRUN bytes past its cursor. */
#pragma once

#include "sort/sort.h"

typedef const uint8_t *col_row;

typedef struct {
    uint32_t size, key_size; /* The size is that of the whole row. */
} col_row_header;
enum { ROW_HEADER = sizeof(col_row_header), ROW_OVERRUN = 16 };

static inline col_row_header row_header(col_row row) {
    col_row_header header;
    memcpy(&header, row, sizeof header);
    return header;
}

/* Eight bytes of the key from `depth` on, padded with zeros. The key is at least `depth` long. */
static inline uint64_t row_key_word(col_row row, size_t depth) {
    size_t left = row_header(row).key_size - depth;
    return __builtin_bswap64(load_u64(row + ROW_HEADER + depth) & low_bits(8 * left));
}

/* Where two keys that agree up to `depth` first differ. For equal keys: their end, or beyond. */
static inline size_t row_keys_part(col_row a, col_row b, size_t depth) {
    for (size_t size = row_header(a).key_size; depth < size; depth += 8) {
        uint64_t differing = load_u64(a + ROW_HEADER + depth) ^ load_u64(b + ROW_HEADER + depth);
        if (differing) return depth + (size_t)__builtin_ctzll(differing) / 8;
    }
    return depth;
}

static inline void row_append(col_buf *rows, col_row row) {
    buf_append(rows, row, row_header(row).size);
}

enum { ROW_LOOKAHEAD = 16 }; /* Loops over scattered rows ask for the one this far ahead. */

COL_INLINE void row_prefetch(col_row row) {
    __builtin_prefetch(row);
    __builtin_prefetch(row + 64);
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
COL_NODISCARD col_status rows_read(col_arena *arena, const col_type *schema, const col_row *rows,
                                   size_t count, col_batch *out, col_error *err);

typedef struct {
    uint64_t prefix; /* The key's first 8 bytes, until sorting changes it. */
    col_row row;
} col_entry;

/* A stable sort by key. `spare` has room for as many entries, which number under 2^32. */
void entries_sort(col_entry *entries, col_entry *spare, size_t count);
