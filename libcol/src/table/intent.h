/* A commit that takes more than one rename. Its stage, with a record of the files to remove, is
 * renamed to PENDING_NAME; from then on readers see the new table, and any writer can finish. */
#pragma once

#include "table/directory.h"

/* Removals are lists of paths relative to the table. */
void intent_encode(const col_buf *removals, col_buf *out);
COL_NODISCARD col_status intent_decode(col_arena *arena, col_str record, col_buf *removals,
                                       col_error *err);
/* Adds those of the commit that is pending in a table. */
COL_NODISCARD col_status intent_load(col_arena *arena, const char *table, col_buf *removals,
                                     col_error *err);

/* Lists the fewest renames that bring all in `staged` into `table`, as paths relative to both.
 * Fails if one of them could not be done. */
COL_NODISCARD col_status moves_plan(col_arena *arena, const char *staged, const char *table,
                                    col_buf *moves, col_error *err);

/* Carries out the pending commit, from wherever it had got to. Needs the table's lock. */
COL_NODISCARD col_status intent_finish(const char *table, uint32_t threads, col_error *err);
