/* A scan, and its plan: the plain value that says which rows are read, and why the rest are not.
 * Scans run it, and EXPLAIN and coldump print it, so what is explained is what runs. */
#pragma once

#include "batch/pipeline.h"
#include "expr/filter.h"
#include "scan/reader.h"

typedef enum { CAUSE_NONE, CAUSE_PARTITION, CAUSE_MIN_MAX, CAUSE_NULLS, CAUSE_BLOOM } col_cause;

typedef struct { /* About a file, a stripe or a row group. */
    col_verdict verdict;
    col_cause cause;    /* With MATCH_NONE: the evidence that ruled the rows out, */
    uint32_t condition; /* and the condition that it contradicted. */
    uint64_t proven;    /* Bit i: condition i holds for every row, and need not be evaluated. */
} col_ruling;

typedef struct {
    col_ruling ruling;
    size_t group_count;       /* A stripe with no row index is one group. */
    const col_ruling *groups; /* NULL when they all share the stripe's ruling. */
} col_stripe_plan;

typedef struct {
    col_ruling ruling;
    col_stripe_plan *stripes; /* NULL when the file is ruled out. */
} col_file_plan;

typedef struct { /* Neighbouring row groups of one stripe; some may be ruled out. */
    uint32_t file, stripe;
    uint64_t first_group, group_count;
    uint64_t rows, rows_proven; /* In its surviving groups, and in those where all rows match. */
} col_split;

typedef struct {
    const col_file_plan *files; /* One for each file of the reader. */
    const col_split *splits;
    size_t split_count;
    col_counters counters; /* As they stand before any data is read. */
} col_plan;

typedef struct {
    /* Nodes of the reader's schema: columns, or fields within structs. They may repeat. */
    const col_type *const *columns;
    size_t column_count;
    const col_filter *filter; /* May be NULL. */
    bool no_pushdown;
    bool seek_every_group; /* Puts the positions in the row index to the test. */
    uint32_t batch_rows;   /* 0 for a size that suits the cache. */
    unsigned threads;      /* Resolved; for planning. */
    const col_cancel *cancel;
} col_scan_request;

struct col_scan { /* Immutable once planned, but for the tallies. */
    atomic_size_t references;
    col_arena arena;
    col_reader *reader;
    const col_type *schema;       /* Of the batches. A field is named by its dotted path. */
    const uint32_t *output_slots; /* For each of their columns. */
    col_scope scope;
    const col_condition *conditions;
    size_t condition_count;
    size_t filter_slot_count; /* The conditions read only the first so many slots. */
    bool no_pushdown, seek_every_group;
    col_plan plan;
    uint32_t batch_rows;
    const col_cancel *cancel;
    col_scan_options options; /* Of a scan opened through the public API. */

    atomic_uint_fast64_t bytes_read, rows_returned, row_groups_wasted, dictionaries_loaded;
};

/* Binds and plans. The scan keeps the reader alive; col_scan_close releases it, and
 * col_scan_counters reports on it. */
COL_NODISCARD col_status scan_open(col_reader *reader, const col_scan_request *request,
                                   col_scan **out, col_error *err);
/* The matching rows of some of the plan's splits. The source keeps the scan alive. Its errors name
 * the file, stripe and column. */
COL_NODISCARD col_status scan_source(col_scan *scan, size_t first_split, size_t split_count,
                                     col_source **out, col_error *err);

static inline const col_ruling *stripe_plan_group(const col_stripe_plan *stripe, size_t group) {
    return stripe->groups ? &stripe->groups[group] : &stripe->ruling;
}
