#include "table/intent.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/threads.h"
#include "table/names.h"
#include "table/record.h"
#include "table/stage.h"

#define INTENT_MAGIC "COLI"

void intent_encode(const col_buf *removals, col_buf *out) {
    record_begin(out, INTENT_MAGIC);
    for (size_t i = 0; i < PATH_COUNT(removals); i++)
        record_put_string(out, str_from(PATHS(removals)[i]));
    record_end(out);
}

/* Whether a path stays below the table, and out of its hidden folders. */
static bool is_table_file(const char *path) {
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1)
        if (*path == '.' || *path == '/') return false;
    return *path && (*path != '.' || has_prefix(path, SCHEMA_PREFIX));
}

col_status intent_decode(col_arena *arena, col_str record, col_buf *removals, col_error *err) {
    col_cursor fields;
    COL_TRY(record_fields(record, INTENT_MAGIC, &fields, err));
    while (cursor_left(&fields)) {
        col_str text;
        if (!record_take_string(&fields, &text))
            return col_fail_corrupt(err, "damaged: a path is cut short");
        const char *path = arena_copy(arena, text.ptr, text.len);
        COL_TRY_ALLOC(path, err);
        if (strlen(path) != text.len || !is_table_file(path))
            return col_fail_corrupt(err, "damaged: '%s' is not a file of the table", path);
        COL_TRY(paths_add(removals, path, err));
    }
    return COL_OK;
}

col_status intent_load(col_arena *arena, const char *table, col_buf *removals, col_error *err) {
    const char *path = path_join(arena, table, PENDING_NAME "/" STAGE_INTENT);
    COL_TRY_ALLOC(path, err);
    col_str record;
    COL_TRY(record_load(arena, path, &record, err));
    if (!record.ptr)
        return col_fail_corrupt(err, "%s is missing, so an interrupted commit cannot be followed",
                                path);
    COL_TRY_WITHIN(intent_decode(arena, record, removals, err), err, "%s", path);
    return COL_OK;
}

typedef struct {
    col_arena *arena;
    const char *staged, *table;
    dev_t device;
    col_buf *moves;
} move_planner;

static col_status plan_folder(const move_planner *p, const char *folder, unsigned depth,
                              col_error *err) {
    const char *from = path_join(p->arena, p->staged, folder);
    const char *to = path_join(p->arena, p->table, folder);
    COL_TRY_ALLOC(from && to, err);
    if (depth > LIMIT_TABLE_DEPTH) return col_fail(err, COL_ELIMIT, "%s lies too deep", from);
    if (access(to, W_OK | X_OK) != 0) return col_fail_errno(err, errno, "cannot write in %s", to);
    const col_child *child;
    COL_TRY(directory_read(p->arena, from, &child, err));
    for (; child; child = child->next) {
        const char *name = path_join(p->arena, folder, child->name);
        const char *target = path_join(p->arena, to, child->name);
        COL_TRY_ALLOC(name && target, err);
        struct stat info;
        if (lstat(target, &info) != 0) {
            if (errno != ENOENT) return col_fail_errno(err, errno, "cannot write %s", target);
            COL_TRY(paths_add(p->moves, name, err));
        } else if (child->type != DT_DIR || stat(target, &info) != 0 || !S_ISDIR(info.st_mode)) {
            return col_fail(err, COL_EEXIST, "%s is in the way", target);
        } else if (info.st_dev != p->device) {
            return col_fail(err, COL_EUNSUPPORTED, "%s is on another file system", target);
        } else {
            COL_TRY(plan_folder(p, name, depth + 1, err));
        }
    }
    return COL_OK;
}

col_status moves_plan(col_arena *arena, const char *staged, const char *table, col_buf *moves,
                      col_error *err) {
    struct stat info;
    if (stat(staged, &info) != 0) return col_fail_errno(err, errno, "cannot find %s", staged);
    move_planner planner = {arena, staged, table, info.st_dev, moves};
    return plan_folder(&planner, "", 0, err);
}

typedef struct {
    col_arena arena;
    const char *table;
    uint32_t threads;
    col_buf removals, moves;
    col_buf changed; /* Folders to sync. */
} finisher;

static col_status unlink_with_companions(col_arena *arena, const char *path, col_error *err) {
    COL_TRY_ALLOC(path, err);
    if (unlink(path) != 0 && errno != ENOENT)
        return col_fail_errno(err, errno, "cannot remove %s", path);
    const char *name = path_name(path);
    const char *companions[] = {side_file_path(arena, path),
                                arena_printf(arena, "%.*s.%s.crc", (int)(name - path), path, name),
                                arena_printf(arena, "%s" FLUSH_SUFFIX, path)};
    for (size_t i = 0; i < COL_COUNT(companions); i++)
        if (companions[i]) unlink(companions[i]);
    return COL_OK;
}

static col_status remove_file(void *context, size_t index, col_error *err) {
    const finisher *f = context;
    col_arena arena = {0};
    const char *path = path_join(&arena, f->table, PATHS(&f->removals)[index]);
    col_status status = unlink_with_companions(&arena, path, err);
    arena_free(&arena);
    return status;
}

static col_status note_change(finisher *f, const char *name, col_error *err) {
    const char *path = path_join(&f->arena, f->table, name);
    return paths_add(&f->changed, path ? path_parent(&f->arena, path) : NULL, err);
}

static col_status move_in(finisher *f, const char *staged, const char *name, col_error *err) {
    const char *from = path_join(&f->arena, staged, name);
    const char *to = path_join(&f->arena, f->table, name);
    COL_TRY_ALLOC(from && to, err);
    if (rename(from, to) != 0) return col_fail_errno(err, errno, "cannot put %s in place", to);
    return note_change(f, name, err);
}

static col_status remove_emptied_folders(void *context, size_t index, col_error *err) {
    const finisher *f = context;
    const char *name = PATHS(&f->removals)[index];
    char path[PATH_MAX];
    (void)err;
    for (size_t length = strlen(name); length-- > 0;) {
        if (name[length] != '/') continue;
        int size = snprintf(path, sizeof path, "%s/%.*s", f->table, (int)length, name);
        if (size >= PATH_MAX || (rmdir(path) != 0 && errno != ENOENT)) break;
    }
    return COL_OK;
}

static col_status finish(finisher *f, col_error *err) {
    const char *pending = path_join(&f->arena, f->table, PENDING_NAME);
    const char *staged = path_join(&f->arena, f->table, PENDING_NAME "/" STAGE_DATA);
    COL_TRY_ALLOC(pending && staged, err);
    COL_TRY(intent_load(&f->arena, f->table, &f->removals, err));
    COL_TRY(moves_plan(&f->arena, staged, f->table, &f->moves, err));

    /* Removals come first: they make room on a full disk, and other engines never see a
     * row twice. */
    size_t count = PATH_COUNT(&f->removals);
    unsigned threads = threads_to_remove(f->threads, count);
    COL_TRY(threads_for(threads, count, remove_file, f, err));
    for (size_t i = 0; i < count; i++) COL_TRY(note_change(f, PATHS(&f->removals)[i], err));
    for (size_t i = 0; i < PATH_COUNT(&f->moves); i++)
        COL_TRY(move_in(f, staged, PATHS(&f->moves)[i], err));
    paths_sort(&f->changed);
    COL_TRY(paths_sync(&f->changed, err));
    COL_TRY(threads_for(threads, count, remove_emptied_folders, f, err));

    /* One rename retires the record; what remains is a stage like any other that was left. */
    const char *name, *spent;
    COL_TRY(unique_name(&f->arena, STAGE_PREFIX, &name, err));
    COL_TRY_ALLOC(spent = path_join(&f->arena, f->table, name), err);
    if (rename(pending, spent) != 0) return col_fail_errno(err, errno, "cannot remove %s", pending);
    directory_remove(spent, f->threads);
    return COL_OK;
}

col_status intent_finish(const char *table, uint32_t threads, col_error *err) {
    finisher f = {.table = table, .threads = threads};
    col_status status = finish(&f, err);
    buf_free(&f.removals);
    buf_free(&f.moves);
    buf_free(&f.changed);
    arena_free(&f.arena);
    return status;
}
