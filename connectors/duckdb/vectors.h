/* Arrow arrays, as libcol makes them with string views and decimal64, into DuckDB's vectors. */
#pragma once

#include <col.h>
#include <duckdb_extension.h>

DUCKDB_EXTENSION_EXTERN

/* The caller destroys it. NULL if DuckDB has no such type, or memory ran out. */
duckdb_logical_type logical_type_of(const struct ArrowSchema *field);

/* Puts `count` rows, starting at `first`, at the start of a vector that has room for them. Strings
 * are borrowed, so the array must last until DuckDB asks for its next chunk. False if memory ran
 * out. */
bool fill_vector(duckdb_vector vector, const struct ArrowSchema *field,
                 const struct ArrowArray *array, size_t first, size_t count);
