/* Seeded schemas and vectors of every type, rich in edge values. */
#pragma once

#include "batch/vector.h"
#include "support/test.h"

/* Appends a type in Hive's notation, nested at most `depth` deep. */
void random_type(uint64_t *seed, unsigned depth, col_buf *out);
/* `parent` marks the rows that may hold a value; NULL means all. */
col_vector random_vector(uint64_t *seed, col_arena *arena, const col_type *type, size_t length,
                         const uint64_t *parent);
/* Bit for bit, through any nesting. */
bool same_value(const col_vector *a, size_t a_row, const col_vector *b, size_t b_row);
