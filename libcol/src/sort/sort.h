/* Putting a source's rows in order, on all cores and within a memory limit. */
#pragma once

#include "batch/pipeline.h"

typedef struct {
    uint32_t column; /* A position in the schema, of a flat type; compared as value_compare does. */
    bool descending;
    bool nulls_first; /* Whatever the direction. SQL's default is !descending. */
} col_sort_key;

/* Negative if `a` goes first. Strings must have slack after them. */
int sort_key_compare(col_form form, const col_sort_key *key, const col_datum *a,
                     const col_datum *b);

typedef struct {
    const col_sort_key *keys;
    size_t key_count;      /* At least 1. */
    uint64_t limit;        /* Only the first rows are wanted; UINT64_MAX for all. */
    uint64_t memory_limit; /* Past this, sorted runs go to disk. */
    uint64_t split_bytes;  /* Plain values in each split of the result. 0 for a small default. */
    const char *scratch_directory; /* May be NULL. */
    unsigned threads;              /* Resolved. */
    const col_cancel *cancel;
    /* The first key is an ascending integer that numbers groups of rows. A split then holds one
     * group, and a group's splits do not depend on its number. */
    bool grouped;
} col_sort_request;

/* Drains the input, and gives a source of the same rows in order; equal rows keep their order.
 * It takes the input, even on failure, and destroys it before returning: the result has its own
 * copy of the schema. Splits depend on the rows and split_bytes alone. */
COL_NODISCARD col_status sort_source(col_source *input, const col_sort_request *request,
                                     col_source **out, col_error *err);
