/* Every output, a single file or a table, is staged in a hidden folder and appears all at once.
 * spec/tables.md has the protocol. Messages name the output. */
#pragma once

#include "scan/reader.h"

typedef struct col_txn col_txn;

typedef struct {
    const char *path; /* Copied. */
    col_write_mode mode;
    bool partitioned;
    unsigned threads;             /* Resolved. */
    const col_cancel *cancel;     /* Kept; may be NULL. */
    const col_listener *listener; /* Kept; may be NULL. */
} col_txn_request;

/* Refuses at once an output that the mode does not allow. Begin before opening ORC inputs: this
 * finishes an interrupted commit, which moves the table's files. */
COL_NODISCARD col_status txn_begin(const col_txn_request *request, col_txn **out, col_error *err);

/* A table is written if the output is partitioned, is a directory, ends in '/', or is added to.
 * Otherwise create exactly one file. */
bool txn_is_table(const col_txn *txn);
/* With COL_APPEND or COL_REPLACE_PARTITIONS, the table as it stood, if it had a schema; otherwise
 * NULL. New files must have its schema, and its constant columns as their partitions. */
const col_reader *txn_existing(const col_txn *txn);
const char *txn_target(const col_txn *txn); /* The output's path, absolute and free of links. */
/* Whether the output is a table, and the reader lists some of its files. */
COL_NODISCARD col_status txn_rewrites(col_txn *txn, const col_reader *source, bool *rewrites,
                                      col_error *err);
/* For spills: on the output's file system, and removed with the transaction. */
const char *txn_scratch_directory(const col_txn *txn);

/* Creates an empty file in the partition with these values, outermost folder first. Files of one
 * partition are read in the order of their creation. Threads may call this at once. The caller
 * closes *fd with txn_close_file before committing. */
COL_NODISCARD col_status txn_create_file(col_txn *txn, const col_partition_value *partition,
                                         size_t partition_count, int *fd, col_error *err);
/* A partitioned table with no rows has no folder to hold a file, and would lose its schema. Write
 * to this hidden file an ORC file with no rows, and with null for each partition value. */
COL_NODISCARD col_status txn_create_schema_file(col_txn *txn, int *fd, col_error *err);
/* Says that the one file is there only to give a new table its schema. If the table turns out to
 * have one, adding to it checks that the file fits, and changes nothing. */
void txn_mark_placeholder(col_txn *txn);
/* Closes the descriptor even on failure. The commit does the syncing. */
COL_NODISCARD col_status txn_close_file(col_txn *txn, int fd, col_error *err);
/* Removes the files created so far, to start again. None may be open. */
COL_NODISCARD col_status txn_reset(col_txn *txn, col_error *err);

/* Syncs and publishes the files, of which there must be one at least. On failure the output is as
 * it was. `source` is the reader that the rows came from, or NULL: if it lists files of this same
 * table, no others are removed. */
COL_NODISCARD col_status txn_commit(col_txn *txn, const col_reader *source, col_error *err);

/* After a failed commit: NULL, unless the cause was that another writer had meanwhile given the
 * table a different schema or partitioning. Begin a new transaction then, and load the input
 * again. If that cannot be read twice, the path returned here is a table of the staged rows. */
const char *txn_outdated(const col_txn *txn);

/* Discards whatever was not committed. Does nothing when given NULL. */
void txn_close(col_txn *txn);
