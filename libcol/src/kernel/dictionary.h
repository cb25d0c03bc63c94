/* Looking strings up in a dictionary's hash table, and adding those that are new. */
#pragma once

#include "kernel/cpu.h"

enum { BUCKET_SLOTS = 8, DICTIONARY_ROUND = 128 };

/* One cache line. Slots fill from the first, and a full bucket overflows into the next. */
typedef struct {
    _Alignas(64) uint32_t tags[BUCKET_SLOTS]; /* 31 bits of hash under a set bit; 0 when empty. */
    uint32_t codes[BUCKET_SLOTS];
} col_bucket;

typedef struct { /* With room for a round in which every string is new. */
    col_bucket *buckets;
    size_t bucket_mask;
    char *bytes;
    uint32_t *offsets; /* count + 1 of them. */
    uint32_t count;
    uint64_t *new_hashes; /* Moves on as entries are added. */
} col_string_table;

typedef struct {
    /* At most DICTIONARY_ROUND strings. */
    void (*encode)(col_string_table *table, const col_str *strings, size_t count, uint32_t *codes);
    /* Adds the slots of some buckets to an empty table with more of them. */
    void (*rehash)(const col_bucket *from, size_t from_count, col_bucket *to, size_t to_count);
} col_dictionary_kernels;

KERNEL_FAMILY(dictionary_kernels)
