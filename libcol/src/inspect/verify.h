/* Checking files against themselves: checksums, a full decode, and every index against the data. */
#pragma once

#include "scan/scan.h"

#define NO_STRIPE SIZE_MAX

typedef enum { FAULT_DAMAGE, FAULT_STATISTICS, FAULT_BLOOM, FAULT_SKETCH } col_fault_kind;
const char *fault_kind_name(col_fault_kind kind);

typedef struct {
    const char *path;
    size_t file, stripe;
    const char *column; /* NULL if the fault is in no one column. */
    uint32_t column_id;
    col_fault_kind kind;
    const char *message; /* Names all of the above. */
} col_fault;

typedef struct {    /* Starts zeroed. */
    col_buf faults; /* In the order of files, stripes and columns. */
    col_arena arena;
    uint64_t rows, bare_stripes, encrypted_columns;
} col_verification;

/* Checks the top-level columns in which any node is `chosen`, by its id in the reader's schema.
 * Faults are collected: only what stops the checking is a failure. */
COL_NODISCARD col_status verify_reader(const col_reader *reader, const bool *chosen,
                                       unsigned threads, const col_cancel *cancel,
                                       col_verification *out, col_error *err);
/* Records the damage that *err describes, for a path that could not even be opened. */
COL_NODISCARD col_status verification_add_unopened(col_verification *v, const char *path,
                                                   col_error *err);
void verification_free(col_verification *v);

/* Below a list or a union, the rows do not say how many values there could have been. */
static inline bool has_slot_per_row(const col_type *node) {
    while ((node = node->parent))
        if (node->kind != KIND_STRUCT) return false;
    return true;
}

col_split split_of_groups(const col_reader *reader, uint32_t file, uint32_t stripe, size_t first,
                          size_t count);
/* A scan that uses no statistics, and whose splits are the given ones, which it borrows. */
COL_NODISCARD col_status scan_open_splits(col_reader *reader, col_scan_request request,
                                          const col_split *splits, size_t split_count,
                                          col_scan **out, col_error *err);
/* Decodes some of a scan's splits in this thread. Either callback may be NULL. */
typedef struct {
    col_status (*batch)(void *context, const col_batch *batch, col_error *err);
    col_status (*split_end)(void *context, col_error *err);
    void *context;
} col_decode_listener;
COL_NODISCARD col_status decode_splits(col_scan *scan, size_t first, size_t count,
                                       col_decode_listener listener, col_error *err);
