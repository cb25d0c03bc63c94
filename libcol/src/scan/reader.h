/* What a col_reader is: open files under one schema, each with the values of its constant columns.
 *
 * A file's columns are matched to the schema's by name. One that it lacks reads as null; one of a
 * narrower type is widened (see type_reads_as). */
#pragma once

#include <pthread.h>

#include "format/file.h"

typedef struct {
    col_file *file;
    const col_datum *constants; /* One for each of the reader's constant columns. */
} col_reader_file;

struct col_reader {
    atomic_size_t references;
    col_arena arena;
    pthread_mutex_t arena_lock;       /* Guards the arena once the reader is shared. */
    const char *path;                 /* As the user gave it. */
    const col_type *schema;           /* Linked. */
    const uint32_t *constant_columns; /* Positions in the schema, in the order of the folders. */
    size_t constant_count;
    col_reader_file *files; /* Closed with the reader; a NULL file is passed over then. */
    size_t file_count;
    size_t files_left_out; /* By the partition filter, unopened. */

    /* What the layer that listed the files keeps with them. */
    void *table;
    void (*table_free)(void *table);
};

/* An empty reader for the caller to fill in, from its arena; NULL when out of memory. */
col_reader *reader_new(const char *path);
/* A reader of one file. It takes the file, even on failure. */
COL_NODISCARD col_status reader_from_file(col_file *file, col_reader **out, col_error *err);
col_reader *reader_retain(col_reader *reader); /* col_reader_close releases. */

/* Whether every value of a stored type is also one of the wanted type: a narrower integer, a float
 * as a double, a decimal with no more digits on either side, char or varchar as longer text, and
 * containers of such, where a struct may lack fields. */
bool type_reads_as(const col_type *stored, const col_type *wanted);

/* The node of a file's schema that holds a node of the reader's; NULL if it has none. */
const col_type *reader_stored_column(const col_file *file, const col_type *column);
/* The value of a constant column in a file; NULL if the column is not constant. */
const col_datum *reader_constant(const col_reader *reader, size_t file, const col_type *column);
/* Statistics of a stored column, in the type that it is read as. */
void stats_widen(col_stats *stats, const col_type *stored, const col_type *wanted);
/* File statistics in the reader's type, for stored, constant and missing columns alike. */
COL_NODISCARD col_status reader_file_stats(const col_reader *reader, size_t file,
                                           const col_type *column, col_arena *arena, col_stats *out,
                                           col_error *err);
