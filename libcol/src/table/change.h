/* What a commit does to a table that exists: which files go, and whether the rest fit the new. */
#pragma once

#include "table/transaction_state.h"

typedef struct {     /* Sorted lists of paths below the table. Starts zeroed. */
    col_buf folders; /* That receive files. */
    col_buf removals;
} col_change;

/* `table` was listed under the lock that the caller holds. `source` is as in txn_commit. */
COL_NODISCARD col_status change_plan(col_change *change, col_txn *txn, const col_listing *table,
                                     const col_reader *source, col_error *err);
void change_free(col_change *change);
