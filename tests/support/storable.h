/* Seeded schemas and vectors of every type, rich in edge values, and all of them fit for a file. */
#pragma once

#include "batch/vector.h"
#include "support/test.h"

/* Appends a type in Hive's notation, nested at most `depth` deep. */
void random_type(uint64_t *seed, unsigned depth, col_buf *out);
/* `parent` marks the rows that may hold a value; NULL means all. */
col_vector storable_vector(uint64_t *seed, col_arena *arena, const col_type *type, size_t length,
                           const uint64_t *parent);
/* Bit for bit, through any nesting. */
bool same_value(const col_vector *a, size_t a_row, const col_vector *b, size_t b_row);

/* Writes a file of random rows. Its first column must be a bigint, and numbers them from 0. */
void write_random_file(const char *path, const char *schema, size_t rows,
                       const col_write_options *options, uint64_t seed);
