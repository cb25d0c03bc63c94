/* What EXPLAIN reports, as a plain value that is printed as text or as JSON. docs/explain.md
 * describes each part. Everything lives in the query's arena. */
#pragma once

#include "query/query.h"

#define UNKNOWN_AMOUNT NAN

typedef struct {
    const char **items;
    size_t count;
} col_texts;

typedef struct {
    double rows, bytes;
} col_amount;

static inline col_amount amount_at_most(col_amount amount, double rows) {
    return amount.rows > rows ? (col_amount){rows, amount.bytes / amount.rows * rows} : amount;
}

typedef struct {
    const char *name;
    col_texts values;
} col_property;

typedef struct {
    const char *name;
    size_t stage; /* From 1. */
    col_property properties[3];
    size_t property_count;
    const col_type *output;
    col_amount estimated, actual;
    double milliseconds; /* Summed over threads. */
} col_plan_operator;

typedef struct { /* Depends on the stage before it. */
    const char *name;
    unsigned threads;
    double milliseconds;
} col_stage;

enum { LEVEL_PARTITIONS, LEVEL_FILES, LEVEL_STRIPES, LEVEL_ROW_GROUPS, LEVEL_BYTES, LEVEL_COUNT };

typedef struct {
    col_pruning levels[LEVEL_COUNT];
    uint64_t all_groups, all_rows; /* Of the files that were opened. */
    col_counters counters;
} col_funnel;

typedef struct {
    const char *command; /* NULL if the files can stay as they are. */
    const char *output;  /* The path that the command writes. */
    const char *where;   /* NULL if the WHERE clause can stay as it is. */
    const char *effect;
    uint64_t groups; /* Expected to be read afterwards. */
} col_fix;

typedef struct {
    const char *text;
    uint64_t groups_removed; /* With those of the files and stripes that it removed. */
    uint64_t groups_proven;  /* Left, and known to match in every row. */
    col_texts reasons;       /* Why it removed no more. */
    col_fix *fix;            /* Or NULL. */
} col_condition_report;

typedef struct {
    bool analyzed;
    col_stage stages[MOST_STEPS];
    size_t stage_count;
    col_plan_operator operators[2 * MOST_STEPS];
    size_t operator_count;
    double planning_milliseconds, total_milliseconds;

    col_stats_state basic_statistics, column_statistics;
    col_texts warnings;
    col_column_summary *columns; /* By slot of the scan. */

    bool has_funnel;
    col_funnel funnel;
    col_condition_report *conditions;
    size_t condition_count;
} col_explanation;

/* estimate.c. Fills in the statistics and warnings, and an estimate for each step. */
COL_NODISCARD col_status explain_estimates(col_query *query, col_explanation *out,
                                           col_amount *by_step, col_error *err);
/* The share of the table's rows that one of the scan's conditions is expected to keep. */
COL_NODISCARD col_status estimate_share(col_query *query, const col_explanation *explanation,
                                        const col_expr *condition, double *out, col_error *err);

/* funnel.c. Fills in the funnel, and what each condition removed. */
COL_NODISCARD col_status explain_funnel(col_query *query, col_explanation *out, col_error *err);
static inline uint64_t pruning_left(const col_pruning *p) {
    return p->total - p->by_partition - p->by_min_max - p->by_nulls - p->by_bloom;
}

/* advice.c. Gives each condition its reasons and its fix. */
COL_NODISCARD col_status explain_advice(col_query *query, col_explanation *out, col_error *err);

/* explain_text.c and explain_json.c. `width` is the terminal's, or 0. */
void explanation_print_text(const col_explanation *explanation, size_t width, col_buf *out);
void explanation_print_json(const col_explanation *explanation, col_buf *out);

/* Adds a text, which is NULL if making it ran out of memory. */
COL_NODISCARD col_status texts_add(col_arena *arena, col_texts *texts, const char *text,
                                   col_error *err);
const char *expr_text(col_arena *arena, const col_expr *expr); /* NULL when out of memory. */
