/* The state of a transaction, shared by its staging (transaction.c) and its commit (commit.c). */
#pragma once

#include <pthread.h>

#include "table/listing.h"
#include "table/stage.h"
#include "table/transaction.h"

struct col_txn {
    col_arena arena;
    col_txn_request request;
    const char *target, *parent; /* Resolved. */
    bool is_table;
    col_reader *existing;
    col_stage stage;
    const char *data;  /* The staged file or tree. */
    const char *token; /* Makes the names of our files unique. */
    bool is_placeholder, outdated;

    pthread_mutex_t mutex;     /* Guards the arena and what follows while files are created. */
    col_buf files;             /* Of a table, below `data`. */
    col_partition_value *keys; /* Only their types. */
    size_t key_count;
};

/* Takes the table's lock, finishes pending commits, and lists it. *exists says whether there is a
 * directory to list; there may be a lock all the same, that of a table above. */
COL_NODISCARD col_status txn_lock_table(col_txn *txn, col_lock *lock, col_listing *listing,
                                        bool *exists, col_error *err);
COL_NODISCARD col_status txn_fail_exists(const col_txn *txn, col_error *err);
