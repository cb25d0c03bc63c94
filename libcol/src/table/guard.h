/* Telling a table from a directory that merely holds ORC files, before any of it is removed. A
 * refusal is COL_EEXIST. */
#pragma once

#include "table/transaction_state.h"

/* Refuses to replace a directory that holds anything but one table, however damaged. */
COL_NODISCARD col_status guard_directory(const col_txn *txn, const col_listing *listing,
                                         col_error *err);
/* Refuses to remove a file unless its place, its name or its columns show that it belongs to the
 * table that the new rows, with this schema, are for. */
COL_NODISCARD col_status guard_file(const col_txn *txn, const col_entry *entry,
                                    const col_type *schema, col_error *err);
