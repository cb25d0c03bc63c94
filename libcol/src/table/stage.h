/* A hidden folder that one writer fills. It is locked for as long as the writer lives, so one that
 * is not locked was left by a crash. */
#pragma once

#include <sys/types.h>

#include "table/directory.h"

typedef struct { /* Starts zeroed. */
    const char *path;
    col_lock lock;
} col_stage;

/* A name that no other writer picks, and that sorts after those picked earlier. */
COL_NODISCARD col_status unique_name(col_arena *arena, const char *prefix, const char **out,
                                     col_error *err);

COL_NODISCARD col_status stage_create(col_stage *stage, col_arena *arena, const char *directory,
                                      mode_t mode, col_error *err);
/* Moves it into another directory; false, and nothing changed, if the system refuses. */
bool stage_move(col_stage *stage, col_arena *arena, const char *directory);
void stage_discard(col_stage *stage, uint32_t threads);
/* Removes this user's unlocked stages from a directory, as far as it can. */
void stages_sweep(const char *directory, uint32_t threads);
