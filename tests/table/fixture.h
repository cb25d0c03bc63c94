/* Small tables, written and read as text: "1,a;2,NULL" is two rows of two columns. */
#pragma once

#include "support/test.h"
#include "table/transaction.h"

typedef struct {
    const char *schema;
    const char *partition_by; /* Names, with commas between; may be NULL. */
    const char *rows;         /* Neighbours in the same partition share a file. */
} content;

/* These make no assertions, so that they can run in a child or a thread, and under faults. */
col_status begin(const char *path, col_write_mode mode, bool partitioned, col_txn **out,
                 col_error *err);
col_status stage(col_txn *txn, content what, col_error *err);
col_status store(const char *path, col_write_mode mode, content what, col_error *err);
col_status print_rows(col_reader *reader, const col_filter *filter, col_buf *out, col_error *err);
col_status load_rows(const char *path, col_buf *out, col_error *err);

/* Strings that these return last until the program exits. */
const char *text(const char *format, ...) COL_PRINTF(1);
const char *fresh_directory(void);
const char *fresh_path(void); /* Does not exist, and is alone in its directory. */
const char *rows_of(const char *path);
const char *schema_of(const col_reader *reader);
/* Sorted paths below a directory, with spaces between; our data files' names are shown as "*". */
const char *tree_of(const char *directory);
const char *only_match(const char *pattern);

col_reader *open_reader(const char *path, const char *partition_filter);
void copy_file(const char *from, const char *to); /* Makes the folders above `to`. */
void put_text(const char *path, const char *contents);
/* Writes one ORC file that knows of no partitions, as another writer's would not. */
void put_orc(const char *path, const char *schema, const char *rows);

/* For a test in which thousands of folders come and go. Call it first. */
void prefer_memory_to_disk(void);
