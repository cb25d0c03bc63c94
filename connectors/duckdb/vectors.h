/* Arrow arrays, as libcol makes them with string views and decimal64, into DuckDB's vectors. */
#pragma once

#include <col.h>
#include <duckdb_extension.h>

DUCKDB_EXTENSION_EXTERN

/* The caller destroys it. NULL if DuckDB has no such type, or memory ran out. */
duckdb_logical_type logical_type_of(const struct ArrowSchema *field);

typedef struct { /* Starts zeroed. */
    char *bytes;
    size_t capacity;
} string_scratch;

/* Copies `count` rows, starting at `first`, to the start of a vector that has room for them.
 * Returns NULL, or what went wrong. */
const char *fill_vector(duckdb_vector vector, const struct ArrowSchema *field,
                        const struct ArrowArray *array, size_t first, size_t count,
                        string_scratch *scratch);
