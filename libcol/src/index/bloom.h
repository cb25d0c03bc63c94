/* ORC's own bloom filters, one for each row group, with the hashes that ORC Java defines. */
#pragma once

#include "type/value.h"

typedef struct {
    const uint8_t *bits;
    size_t size; /* In bytes: a multiple of 8, and not 0. */
    uint32_t hash_count;
} col_bloom;

enum { BLOOM_MOST_HASHES = 64, BLOOM_VALUE_HASHES = 2 };

uint64_t bloom_hash_integer(int64_t value);
uint64_t bloom_hash_bytes(col_str bytes, size_t padding); /* As if followed by that many spaces. */

/* The hashes that a value equal to this one may be stored under, and how many there are: two for
 * the zeros of a double and for a short char, with its padding and without; otherwise one. */
size_t bloom_hash_value(const col_type *type, const col_value *value,
                        uint64_t hashes[BLOOM_VALUE_HASHES]);

/* The size and hash count for so many distinct hashes; `bits` is left NULL. */
col_bloom bloom_plan(size_t distinct, double fpp);
void bloom_add(const col_bloom *shape, uint8_t *bits, uint64_t hash);
bool bloom_test(const col_bloom *bloom, uint64_t hash);
double bloom_fill(const col_bloom *bloom); /* The share of bits that are set. */
