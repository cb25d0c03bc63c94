#include "table/listing.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/threads.h"
#include "table/intent.h"
#include "table/names.h"
#include "table/partition.h"

enum { MOST_LOCKS = 16 }; /* Kept after listing, each of them an open descriptor. */

typedef struct {
    col_listing *listing;
    const char *base;
    col_buf patterns; /* Of a glob: one for each level below the base. */
    col_buf removals; /* Names that pending commits remove; sorted. */
} walker;

typedef struct {
    const char *path, *name; /* As in col_entry. */
    size_t depth;
    bool staged; /* Within a pending commit. */
} place;

static col_status walk_folder(walker *w, const place *folder, col_error *err);

bool path_is_glob(const char *path) {
    return strpbrk(path, "*?[") != NULL;
}

/* What Hive and Spark pass over. */
static bool is_hidden(const char *name, bool is_folder) {
    if (name[0] == '.' || (name[0] == '_' && !(is_folder && strchr(name, '=')))) return true;
    return !is_folder && (has_suffix(name, "._COPYING_") || has_suffix(name, FLUSH_SUFFIX));
}

/* Hidden files that mean nothing once the data files are gone. */
static bool is_companion(const char *name) {
    return has_prefix(name, SIDE_PREFIX) || strcmp(name, "_SUCCESS") == 0 ||
           (name[0] == '.' && has_suffix(name, ".crc")) || has_suffix(name, FLUSH_SUFFIX);
}

static bool is_acid_folder(const char *name) {
    static const char *const prefixes[] = {"base_", "delta_", "delete_delta_"};
    for (size_t i = 0; i < COL_COUNT(prefixes); i++) {
        if (!has_prefix(name, prefixes[i])) continue;
        const char *rest = name + strlen(prefixes[i]);
        return strspn(rest, "0123456789") > 0 && rest[strspn(rest, "0123456789_v")] == '\0';
    }
    return false;
}

static bool has_flush_sibling(const col_child *siblings, const char *name) {
    for (; siblings; siblings = siblings->next)
        if (has_prefix(siblings->name, name) &&
            strcmp(siblings->name + strlen(name), FLUSH_SUFFIX) == 0)
            return true;
    return false;
}

static col_status add_file(walker *w, const place *file, const struct stat *info, bool unfinished,
                           col_error *err) {
    if (!S_ISREG(info->st_mode))
        return col_fail_corrupt(err, "%s: not an ORC file, nor any regular file", file->path);
    double modified = (double)info->st_mtim.tv_sec + (double)info->st_mtim.tv_nsec / 1e9;
    col_entry entry = {ENTRY_DATA, unfinished, file->path, w->base, file->name, modified};
    if (has_prefix(path_name(file->name), SCHEMA_PREFIX)) entry.kind = ENTRY_SCHEMA;
    if (info->st_size == 0) entry.kind = ENTRY_EMPTY;
    buf_append(&w->listing->entries, &entry, sizeof entry);
    return buf_status(&w->listing->entries, err);
}

static col_status enter_folder(walker *w, const place *folder, col_error *err) {
    const char *name = path_name(folder->name);
    if (is_acid_folder(name))
        return col_fail(err, COL_EUNSUPPORTED, "%s: " ACID_REASON, folder->path);
    if (folder->depth > LIMIT_TABLE_DEPTH)
        return col_fail(err, COL_ELIMIT, "folders lie more than %d deep at %s", LIMIT_TABLE_DEPTH,
                        folder->path);
    if (is_partition_name(str_from(name))) return walk_folder(w, folder, err);

    /* It may be a table in its own right, with a lock of its own. */
    w->listing->plain_folder = folder->path;
    struct stat info;
    col_lock lock = {0};
    if (lstat(folder->path, &info) == 0 && !S_ISLNK(info.st_mode)) /* A link may lead back up. */
        COL_TRY(lock_take(&lock, folder->path, LOCK_SH, NULL, err));
    col_status status = walk_folder(w, folder, err);
    lock_release(&lock);
    return status;
}

static col_status visit(walker *w, const place *folder, const col_child *child, bool unfinished,
                        col_error *err) {
    col_listing *listing = w->listing;
    size_t levels = PATH_COUNT(&w->patterns);
    if (folder->depth < levels && fnmatch(PATHS(&w->patterns)[folder->depth], child->name, 0) != 0)
        return COL_OK;
    place at = {path_join(&listing->arena, folder->path, child->name),
                path_join(&listing->arena, folder->name, child->name), folder->depth + 1,
                folder->staged};
    COL_TRY_ALLOC(at.path && at.name, err);

    bool hidden = is_hidden(child->name, child->type == DT_DIR || child->type == DT_LNK) &&
                  !(child->type == DT_REG && has_prefix(child->name, SCHEMA_PREFIX));
    if (hidden ? child->type != DT_REG || !is_companion(child->name) : child->type == DT_LNK)
        COL_TRY(paths_add(&listing->extras, at.name, err));
    if (hidden || paths_contain(&w->removals, at.name)) return COL_OK;

    struct stat info = {.st_mode = S_IFDIR};
    if (child->type != DT_DIR && stat(at.path, &info) != 0)
        return col_fail_errno(err, errno, "%s", at.path);
    if (S_ISDIR(info.st_mode)) return enter_folder(w, &at, err);
    return at.depth < levels ? COL_OK : add_file(w, &at, &info, unfinished, err);
}

/* Takes in the commit that is pending in `table`, of which `folder` is the part named `within`. */
static col_status follow_pending(walker *w, const char *table, const char *within,
                                 const place *folder, col_error *err) {
    col_arena *arena = &w->listing->arena;
    COL_TRY(paths_add(&w->listing->pending, table, err));
    size_t kept = PATH_COUNT(&w->removals);
    COL_TRY(intent_load(arena, table, &w->removals, err));
    for (size_t i = kept; i < PATH_COUNT(&w->removals); i++) {
        const char *name = path_below(PATHS(&w->removals)[i], within);
        if (name)
            COL_TRY_ALLOC(PATHS(&w->removals)[kept++] = path_join(arena, folder->name, name), err);
    }
    w->removals.size = kept * sizeof(const char *);
    paths_sort(&w->removals);

    place staged = *folder;
    staged.staged = true;
    staged.path = arena_printf(arena, "%s/" PENDING_NAME "/" STAGE_DATA "/%s", table, within);
    COL_TRY_ALLOC(staged.path, err);
    if (access(staged.path, F_OK) != 0 && errno == ENOENT) return COL_OK;
    return walk_folder(w, &staged, err);
}

/* A folder's children, dealt out to threads that each fill a listing of their own. */
typedef struct {
    const walker *parent;
    const place *folder;
    const col_child *children;
    bool any_unfinished;
    size_t hand_count;
    col_listing *hands;
} deal;

static col_status visit_hand(const deal *d, size_t hand, walker *w, col_error *err) {
    size_t i = 0;
    for (const col_child *child = d->children; child; child = child->next)
        if (i++ % d->hand_count == hand)
            COL_TRY(visit(w, d->folder, child,
                          d->any_unfinished && has_flush_sibling(d->children, child->name), err));
    return COL_OK;
}

static col_status list_hand(void *context, size_t hand, col_error *err) {
    const deal *d = context;
    walker w = {&d->hands[hand], d->parent->base, .patterns = d->parent->patterns};
    w.listing->threads = 1;
    buf_append(&w.removals, d->parent->removals.data, d->parent->removals.size);
    col_status status = buf_status(&w.removals, err);
    if (status == COL_OK) status = visit_hand(d, hand, &w, err);
    buf_free(&w.removals);
    return status;
}

static bool absorb(col_listing *listing, col_listing *hand) {
    buf_append(&listing->arenas, &hand->arena, sizeof hand->arena);
    if (listing->arenas.failed) return false;
    hand->arena = (col_arena){0};
    buf_append(&listing->entries, hand->entries.data, hand->entries.size);
    buf_append(&listing->pending, hand->pending.data, hand->pending.size);
    buf_append(&listing->extras, hand->extras.data, hand->extras.size);
    if (hand->plain_folder) listing->plain_folder = hand->plain_folder;
    return !listing->entries.failed && !listing->pending.failed && !listing->extras.failed;
}

static col_status walk_folder(walker *w, const place *folder, col_error *err) {
    const char *path = *folder->path ? folder->path : ".";
    deal d = {.parent = w, .folder = folder};
    COL_TRY(directory_read(&w->listing->arena, path, &d.children, err));
    size_t count = 0;
    for (const col_child *child = d.children; child; child = child->next, count++) {
        d.any_unfinished |= has_suffix(child->name, FLUSH_SUFFIX);
        if (!folder->staged && strcmp(child->name, PENDING_NAME) == 0)
            COL_TRY(follow_pending(w, path, "", folder, err));
    }
    d.hand_count = threads_worth(w->listing->threads, count);
    if (d.hand_count == 1) return visit_hand(&d, 0, w, err);

    ARENA_NEW(d.hands, &w->listing->arena, d.hand_count, err);
    col_status status = threads_for((unsigned)d.hand_count, d.hand_count, list_hand, &d, err);
    for (size_t i = 0; i < d.hand_count; i++) {
        if (status == COL_OK && !absorb(w->listing, &d.hands[i])) status = col_fail_memory(err);
        listing_free(&d.hands[i]);
    }
    return status;
}

static col_status walk_base(walker *w, const char *path, col_error *err) {
    col_arena *arena = &w->listing->arena;
    place base = {.path = path, .name = ""};
    /* A partition's folder is subject to the commits of the table above it. */
    for (const char *above = w->base; is_partition_name(str_from(path_name(above)));) {
        COL_TRY_ALLOC(above = path_parent(arena, above), err);
        const char *pending = path_join(arena, above, PENDING_NAME);
        COL_TRY_ALLOC(pending, err);
        if (access(pending, F_OK) == 0)
            COL_TRY(follow_pending(w, above, path_below(w->base, above), &base, err));
    }
    return walk_folder(w, &base, err);
}

static int compare_entries(const void *left, const void *right) {
    const col_entry *a = left, *b = right;
    int order = str_compare(entry_folder(a), entry_folder(b));
    return order ? order : strcmp(a->name, b->name);
}

/* Splits the patterns in place. */
static col_status walk(col_listing *listing, const char *path, const char *base, char *patterns,
                       col_error *err) {
    walker w = {.listing = listing, .base = base};
    size_t first = listing_count(listing);
    col_status status = COL_OK;
    for (const char *pattern; status == COL_OK && (pattern = strsep(&patterns, "/"));)
        if (*pattern) status = paths_add(&w.patterns, pattern, err);
    if (status == COL_OK) status = walk_base(&w, path, err);
    buf_free(&w.patterns);
    buf_free(&w.removals);
    if (listing_count(listing) > first)
        qsort(listing_entries(listing) + first, listing_count(listing) - first, sizeof(col_entry),
              compare_entries);
    return status;
}

static col_status lock_and_walk(col_listing *listing, const char *directory, char *patterns,
                                col_error *err) {
    const char *base, *guard;
    COL_TRY(path_resolve(&listing->arena, *directory ? directory : ".", &base, err));
    COL_TRY_ALLOC(guard = table_lock_path(&listing->arena, base), err);
    if (BUF_COUNT(&listing->locks, col_lock) == MOST_LOCKS) listing_unlock(listing);
    col_lock *lock = buf_extend(&listing->locks, sizeof *lock);
    COL_TRY_ALLOC(lock, err);
    *lock = (col_lock){0};
    COL_TRY(lock_take(lock, guard, LOCK_SH, NULL, err));
    return walk(listing, directory, base, patterns, err);
}

static col_status add_glob(col_listing *listing, const char *glob, col_error *err) {
    size_t fixed = strcspn(glob, "*?["), before = listing_count(listing);
    while (fixed > 0 && glob[fixed - 1] != '/') fixed--;
    const char *directory = arena_copy(&listing->arena, glob, fixed);
    char *patterns = arena_strdup(&listing->arena, glob + fixed);
    COL_TRY_ALLOC(directory && patterns, err);
    COL_TRY(lock_and_walk(listing, directory, patterns, err));
    if (listing_count(listing) == before)
        return col_fail(err, COL_EIO, "%s: no file matches", glob);
    return COL_OK;
}

static col_status add_named_file(col_listing *listing, const char *path, const struct stat *info,
                                 col_error *err) {
    const char *parent = path_parent(&listing->arena, path);
    const char *sibling = arena_printf(&listing->arena, "%s" FLUSH_SUFFIX, path);
    COL_TRY_ALLOC(parent && sibling, err);
    walker w = {.listing = listing};
    COL_TRY(path_resolve(&listing->arena, parent, &w.base, err));
    place file = {.path = path, .name = path_name(path)};
    return add_file(&w, &file, info, access(sibling, F_OK) == 0, err);
}

col_status listing_add(col_listing *listing, const char *path, col_error *err) {
    COL_TRY_ALLOC(path = arena_strdup(&listing->arena, path), err);
    struct stat info;
    if (stat(path, &info) != 0) {
        if (errno == ENOENT && path_is_glob(path)) return add_glob(listing, path, err);
        return col_fail_errno(err, errno, "%s: cannot open", path);
    }
    if (S_ISDIR(info.st_mode)) return lock_and_walk(listing, path, NULL, err);
    return add_named_file(listing, path, &info, err);
}

col_status listing_add_locked(col_listing *listing, const char *directory, col_error *err) {
    COL_TRY_ALLOC(directory = arena_strdup(&listing->arena, directory), err);
    return walk(listing, directory, directory, NULL, err);
}

col_status listing_share_base(col_listing *listing, col_error *err) {
    col_entry *first = listing_entries(listing), *end = first + listing_count(listing);
    const char *shared = first->base, *table = table_lock_path(&listing->arena, shared);
    COL_TRY_ALLOC(table, err);
    for (const col_entry *entry = first + 1; entry < end; entry++) {
        if (entry->base == entry[-1].base) continue;
        const char *its_table = table_lock_path(&listing->arena, entry->base);
        COL_TRY_ALLOC(its_table, err);
        if (strcmp(its_table, table) != 0) return COL_OK;
        while (!path_below(entry->base, shared))
            COL_TRY_ALLOC(shared = path_parent(&listing->arena, shared), err);
    }
    for (col_entry *entry = first; entry < end; entry++) {
        const char *between = path_below(entry->base, shared);
        if (!*between) continue;
        COL_TRY_ALLOC(entry->name = path_join(&listing->arena, between, entry->name), err);
        entry->base = shared;
    }
    return COL_OK;
}

void listing_unlock(col_listing *listing) {
    for (size_t i = 0; i < BUF_COUNT(&listing->locks, col_lock); i++)
        lock_release(&BUF_ITEMS(&listing->locks, col_lock)[i]);
    listing->locks.size = 0;
}

void listing_free(col_listing *listing) {
    listing_unlock(listing);
    buf_free(&listing->locks);
    buf_free(&listing->entries);
    buf_free(&listing->pending);
    buf_free(&listing->extras);
    for (size_t i = 0; i < BUF_COUNT(&listing->arenas, col_arena); i++)
        arena_free(&BUF_ITEMS(&listing->arenas, col_arena)[i]);
    buf_free(&listing->arenas);
    arena_free(&listing->arena);
    *listing = (col_listing){0};
}
