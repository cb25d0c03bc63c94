/* The one rename that makes a commit visible. */
#pragma once

#include "table/directory.h"

typedef enum { PUBLISH_NEW, PUBLISH_EXCHANGE } col_publish_mode;

/* Renames, then syncs the directory of `to`; if that fails, the rename is undone. COL_EEXIST means
 * that `to` exists (PUBLISH_NEW), and COL_EUNSUPPORTED that these two cannot be exchanged. After an
 * exchange, `from` may name what `to` was. */
COL_NODISCARD col_status publish(col_arena *arena, const char *from, const char *to,
                                 col_publish_mode mode, col_error *err);

/* Gives `heir` the permissions and, where allowed, the owners of `old`. Returns whether the same
 * people can now use both. */
bool inherit_access(const char *heir, const char *old);
