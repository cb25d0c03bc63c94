/* The distinct rows of some flat columns, numbered in the order they first appeared. Null equals
 * null here, as GROUP BY has it.
 *
 * Each row is packed into a string, so that equal rows are equal bytes and a dictionary can number
 * them, whatever the columns are. */
#pragma once

#include "batch/vector.h"
#include "encoding/dictionary.h"

typedef struct { /* Starts zeroed. */
    col_dictionary keys;
    col_buf hashes; /* A uint64_t for each key. */
} col_key_table;

typedef struct { /* A guess. Growing step by step would copy, and fault in, twice the memory. */
    size_t count, bytes;
} col_expected_keys;
COL_NODISCARD bool key_table_expect(col_key_table *table, col_expected_keys expected);

/* Sets numbers[row] for each row of the batch, adding the keys that are new. Every call passes
 * columns of the same types. */
COL_NODISCARD col_status key_table_find(col_key_table *table, col_arena *scratch,
                                        const col_batch *keys, uint32_t *numbers, col_error *err);
/* Fills in columns that have only their types with some keys. Strings borrow from the table. */
COL_NODISCARD col_status key_table_read(const col_key_table *table, col_arena *arena,
                                        const uint32_t *numbers, size_t count, col_vector *columns,
                                        size_t column_count, col_error *err);
void key_table_freeze(col_key_table *table); /* Frees what only key_table_find needs. */
uint64_t key_table_bytes(const col_key_table *table);
void key_table_free(col_key_table *table);
