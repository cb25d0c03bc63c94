/* Building a dictionary of strings. Codes follow the order of first sight. */
#pragma once

#include "base/buffer.h"
#include "kernel/dictionary.h"

typedef struct {     /* Starts zeroed. */
    col_buf bytes;   /* The entries, end to end. */
    col_buf offsets; /* uint32_t: count + 1 of them. */
    col_buf slots;   /* The memory of the buckets. */
    col_buf recent;  /* While there are few entries: the short ones, by their bytes. */
    uint32_t count;
    col_bucket *buckets;
    size_t bucket_count;
    const col_dictionary_kernels *kernels;
} col_dictionary;

enum { DICTIONARY_MOST_BYTES = INT32_MAX };

/* Finds or adds each string, which must have slack after it; the entries must stay within
 * DICTIONARY_MOST_BYTES. Appends the hash_bytes of each new entry to `new_hashes`. */
COL_NODISCARD bool dictionary_encode(col_dictionary *dictionary, const col_str *strings,
                                     size_t count, uint32_t *codes, col_buf *new_hashes);
/* Sizes the buckets for so many entries in all, which spares growing them step by step. */
COL_NODISCARD bool dictionary_expect(col_dictionary *dictionary, size_t entries);
void dictionary_clear(col_dictionary *dictionary); /* Keeps the memory. */
void dictionary_free(col_dictionary *dictionary);

static inline col_str dictionary_entry(const col_dictionary *dictionary, uint32_t code) {
    const uint32_t *offsets = BUF_ITEMS(&dictionary->offsets, uint32_t) + code;
    return (col_str){(const char *)dictionary->bytes.data + offsets[0], offsets[1] - offsets[0]};
}
