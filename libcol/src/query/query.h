/* One statement on its way from text to rows: parsed, given its input, planned as a chain of
 * steps, and started. EXPLAIN prints the same steps that would run. */
#pragma once

#include "expr/expr.h"
#include "query/aggregate.h"
#include "query/meter.h"
#include "query/statement.h"
#include "scan/scan.h"
#include "sort/sort.h"
#include "text/input.h"

typedef enum {
    STEP_SCAN,       /* ORC files, with the WHERE clause. */
    STEP_TEXT,       /* TSV or CSV. */
    STEP_ONE_ROW,    /* No FROM. */
    STEP_STATISTICS, /* Aggregates that statistics answer. */
    STEP_FILTER,
    STEP_SELECT,
    STEP_GROUP, /* This and STEP_SORT take all their input before they give a row. */
    STEP_SORT,
} col_step_kind;

typedef struct {
    col_step_kind kind;
    const col_type *schema;         /* Of its rows. */
    const col_syntax *const *means; /* By column: what it is in terms of the input's. Or NULL. */
    const col_expr *condition;      /* STEP_FILTER */
    const col_expr *const *columns; /* STEP_SELECT */
    const col_datum *values;        /* STEP_STATISTICS */
    col_aggregation aggregation;    /* STEP_GROUP */
    col_sort_request sort;          /* STEP_SORT */

    /* Under EXPLAIN ANALYZE. */
    col_meter meter;
    uint64_t ready;        /* When it had taken all its input, and could give rows. */
    uint64_t partial_rows; /* STEP_GROUP: of all threads, before merging. */
} col_step;

enum { MOST_STEPS = 10, THRESHOLD_KEYS = 3 };

typedef struct {
    col_arena arena;
    col_query_options options; /* With threads and memory_limit resolved. */
    col_statement statement;

    /* The input: a reader, text, or neither. */
    const col_type *schema;
    col_reader *reader;
    col_text *text;

    col_select select; /* Resolved. */
    col_scan *scan;
    const col_type
        *threshold_columns[THRESHOLD_KEYS]; /* Those it filters on for the sake of LIMIT. */
    col_step steps[MOST_STEPS];
    size_t step_count;

    col_source *source; /* Of the last step that was started. */
} col_query;

/* input.c. Opens the statement's path, leaving out partitions that the filter, if any,
 * rules out. */
COL_NODISCARD col_status query_open_input(col_query *query, const col_syntax *filter,
                                          col_error *err);
COL_NODISCARD col_status query_open_table(col_query *query, col_error *err); /* Refuses text. */
void query_close_input(col_query *query);

/* plan.c. Opens the input and fills in the steps. */
COL_NODISCARD col_status query_plan(col_query *query, col_error *err);
COL_NODISCARD col_status query_open_scan(const col_query *query, const col_type *const *columns,
                                         size_t count, const col_syntax *where, col_scan **out,
                                         col_error *err);

/* threshold.c. For ORDER BY with LIMIT, may replace the scan by one that leaves out rows which
 * cannot be in the result. It reads data to find out which. */
COL_NODISCARD col_status query_apply_threshold(col_query *query, col_error *err);

/* shortcut.c. Sets *values if exact statistics give the aggregation of the query's scan.
 * `arguments` has the column that each aggregate reads, or NULL if that is not a bare column. */
COL_NODISCARD col_status statistics_answer(col_query *query, const col_aggregation *aggregation,
                                           const col_type *const *arguments,
                                           const col_datum **values, col_error *err);

/* sizing.c. Sets the `expected` of a STEP_GROUP whose threads are set, if sketches tell. */
COL_NODISCARD col_status expect_groups(col_query *query, col_step *step, col_error *err);

/* run.c. Leaves the result in query->source, but for its LIMIT. Grouping and sorting
 * happen here. */
COL_NODISCARD col_status query_start(col_query *query, col_error *err);
unsigned query_threads(const col_query *query);       /* As many as its input is worth. */
unsigned query_fetch_threads(const col_query *query); /* For draining that source. */

/* explain.c. Plans the query, runs it for EXPLAIN ANALYZE, and appends the report. */
COL_NODISCARD col_status query_explain(col_query *query, col_buf *out, col_error *err);

/* show.c. SHOW, DESCRIBE and ANALYZE, but for SHOW CREATE TABLE; the result is query->source. */
COL_NODISCARD col_status query_show(col_query *query, col_error *err);

/* names.c */
void sort_names(const char **names, size_t count); /* By their bytes, whatever the locale. */
void print_column_name(const col_type *column, col_buf *out); /* As SQL: st."a b" */
/* Appends the statement that gathers what some columns' statistics lack. */
void print_analyze_statement(const char *path, const col_type *const *columns, size_t count,
                             col_buf *out);
