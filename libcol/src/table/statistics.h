/* Statistics of a table, a partition or a column, merged on request from those of the files, so
 * that they cannot go stale. Any reader will do, that of a single file too. Results live in the
 * arena or the reader. */
#pragma once

#include "scan/reader.h"

typedef struct {         /* Some of a reader's files. Wherever one is taken, NULL means them all. */
    const size_t *files; /* Ascending. */
    size_t count;
} col_file_set;

typedef struct { /* One item of PARTITION (dt = '2024-01-01', hour). */
    const char *column;
    bool has_value; /* Without one, any value matches. */
    bool is_null;
    col_str text; /* Read as a value of the column's type. */
} col_partition_term;

/* The files of the partitions that match all the terms. A column that does not partition the
 * table, or terms that match no partition, are COL_EINVAL. */
COL_NODISCARD col_status table_select(const col_reader *reader, const col_partition_term *terms,
                                      size_t term_count, col_arena *arena, col_file_set *out,
                                      col_error *err);

typedef struct {
    const char *name;     /* As Hive shows it: "dt=2024-01-01/hour=3"; "" if not partitioned. */
    const char *location; /* The folder of its first file. */
    col_file_set files;   /* The first one's constants are the partition's values. */
} col_partition;

/* In the order of their values. A reader without partition columns gives one, of all its files. */
COL_NODISCARD col_status table_partitions(const col_reader *reader, const col_file_set *set,
                                          col_arena *arena, col_partition **out, size_t *count,
                                          col_error *err);

/* `partitions` is 0 without partition columns. raw_bytes counts each value that is not null at its
 * type's width or its length. */
COL_NODISCARD col_status table_stats(const col_reader *reader, const col_file_set *set,
                                     col_table_stats *out, col_error *err);

/* Whether all, some or none of the files give all of a column's statistics. */
typedef enum { STATS_NONE, STATS_PARTIAL, STATS_COMPLETE } col_stats_state;
const char *stats_state_name(col_stats_state state); /* "COMPLETE" */

typedef enum {
    DISTINCT_MERGED, /* Reads and merges the sketches. */
    DISTINCT_ROUGH /* Reads none of ours. Of several files, gives a guess fit only for planning. */
} col_distinct_effort;

typedef struct {
    uint64_t rows;
    /* Nulls are rows - count, trues are sum.i128, and the average length is sum.i128 / count. */
    col_stats stats;
    int64_t distinct;  /* Of values that are not null; -1 if unknown. */
    int64_t raw_bytes; /* As in table_stats; 0 for a nested column, -1 if unknown. */
    col_stats_state state;
} col_column_summary;

/* `column` is a node of the reader's schema. Includes what ANALYZE stored. */
COL_NODISCARD col_status table_column_stats(const col_reader *reader, const col_file_set *set,
                                            const col_type *column, col_distinct_effort effort,
                                            col_arena *arena, col_column_summary *out,
                                            col_error *err);

typedef struct {
    const col_file_set *set;
    const col_type *const *columns; /* Nodes of the reader's schema. NULL: all its columns. */
    size_t column_count;
    unsigned threads; /* Resolved. */
    const col_cancel *cancel;
} col_analyze_request;

typedef struct {
    uint64_t files_read, files_current; /* The latter lacked nothing. */
    uint64_t rows_read;
} col_analyze_summary;

/* Reads the columns whose statistics a file lacks, and stores those in a side file. */
COL_NODISCARD col_status table_analyze(col_reader *reader, const col_analyze_request *request,
                                       col_analyze_summary *out, col_error *err);
