/* Finds the group of each row: a key table, with two shortcuts in front of it.
 *
 * Dictionary codes, booleans and integers of a narrow range are the digits of a small number, the
 * row's cell. An array remembers each cell's group, so only the first row of a cell is hashed.
 * Of other keys, a run of equal ones is hashed once. */
#pragma once

#include "kernel/aggregate.h"
#include "query/key_table.h"

typedef struct {   /* What one key column gives to a cell. */
    uint64_t base; /* The integer that is digit 0, or the id of the dictionary. */
    unsigned bits;
    bool nullable; /* One more bit marks a null. */
} col_digit;

typedef struct { /* Starts zeroed. */
    col_key_table table;
    col_cpu cpu;
    const col_aggregate_kernels *kernels;
    col_digit *digits;
    col_buf cells;   /* A group number for each. Empty while cells are not in use. */
    uint64_t credit; /* Cells that may be cleared; rows earn it, so clearing never dominates. */
} col_grouper;

/* Every call passes columns of the same flat types. */
COL_NODISCARD col_status grouper_find(col_grouper *grouper, col_arena *scratch,
                                      const col_batch *keys, uint32_t *groups, col_error *err);
void grouper_freeze(col_grouper *grouper); /* Frees what only grouper_find needs. */
uint64_t grouper_bytes(const col_grouper *grouper);
void grouper_free(col_grouper *grouper);
