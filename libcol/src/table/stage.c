#include "table/stage.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "table/names.h"

col_status unique_name(col_arena *arena, const char *prefix, const char **out, col_error *err) {
    struct timespec now;
    uint32_t noise;
    if (clock_gettime(CLOCK_REALTIME, &now) != 0 || getentropy(&noise, sizeof noise) != 0)
        return col_fail_errno(err, errno, "cannot choose a unique name");
    *out = arena_printf(arena, "%s%010lld%06ld-%08" PRIx32, prefix, (long long)now.tv_sec,
                        now.tv_nsec / 1000, noise);
    COL_TRY_ALLOC(*out, err);
    return COL_OK;
}

col_status stage_create(col_stage *stage, col_arena *arena, const char *directory, mode_t mode,
                        col_error *err) {
    while (!stage->lock.held) { /* Another writer may sweep it away before it is locked. */
        const char *name, *path;
        COL_TRY(unique_name(arena, STAGE_PREFIX, &name, err));
        COL_TRY_ALLOC(path = path_join(arena, directory, name), err);
        if (mkdir(path, mode) != 0)
            return col_fail_errno(err, errno, "cannot write in %s", directory);
        stage->path = path;
        COL_TRY(lock_take(&stage->lock, path, LOCK_EX, NULL, err));
    }
    return COL_OK;
}

bool stage_move(col_stage *stage, col_arena *arena, const char *directory) {
    const char *path = path_join(arena, directory, path_name(stage->path));
    if (!path || rename(stage->path, path) != 0) return false;
    stage->path = path;
    return true;
}

void stage_discard(col_stage *stage, uint32_t threads) {
    if (stage->path) directory_remove(stage->path, threads);
    stage->path = NULL;
    lock_release(&stage->lock);
}

void stages_sweep(const char *directory, uint32_t threads) {
    col_arena arena = {0};
    const col_child *child;
    if (directory_read(&arena, directory, &child, NULL) != COL_OK) child = NULL;
    for (; child; child = child->next) {
        if (child->type != DT_DIR || !has_prefix(child->name, STAGE_PREFIX)) continue;
        col_stage left = {.path = path_join(&arena, directory, child->name)};
        struct stat info;
        if (left.path && lstat(left.path, &info) == 0 && info.st_uid == geteuid() &&
            lock_take(&left.lock, left.path, LOCK_EX | LOCK_NB, NULL, NULL) == COL_OK &&
            left.lock.held)
            stage_discard(&left, threads);
    }
    arena_free(&arena);
}
