/* Committing: under the table's lock, decide which files go, check that those that stay still fit
 * the new ones, and take the cheapest step that does it all at once. */
#include "table/commit.h"

#include <errno.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "table/intent.h"
#include "table/names.h"
#include "table/publish.h"
#include "table/record.h"
#include "table/table.h"

typedef struct {
    col_txn *txn;
    col_arena *arena;
    col_lock lock, heir_lock;
    col_listing listing; /* The table as it stands. */
    /* Sorted lists of paths below the table. */
    col_buf folders; /* That receive files. */
    col_buf read;    /* Files that the new rows came from. */
    col_buf removals, moves;
    size_t kept; /* Data files that stay. */
    col_buf scratch;
} committer;

static col_status sync_stage(committer *c, col_error *err) {
    const col_txn *txn = c->txn;
    COL_TRY(paths_add(&c->scratch, txn->data, err));
    for (size_t i = 0; i < PATH_COUNT(&txn->files); i++)
        for (const char *path = PATHS(&txn->files)[i]; strcmp(path, txn->data) != 0;) {
            COL_TRY(paths_add(&c->scratch, path, err));
            COL_TRY_ALLOC(path = path_parent(c->arena, path), err);
        }
    paths_sort(&c->scratch);
    return paths_sync(&c->scratch, err);
}

static col_entry staged_entry(const col_txn *txn, size_t i) {
    const char *path = PATHS(&txn->files)[i];
    bool is_schema = has_prefix(path_name(path), SCHEMA_PREFIX);
    return (col_entry){.kind = is_schema ? ENTRY_SCHEMA : ENTRY_DATA,
                       .path = path,
                       .base = txn->target,
                       .name = path_below(path, txn->data)};
}

static const char *folder_path(committer *c, const col_entry *entry) {
    col_str folder = entry_folder(entry);
    return arena_copy(c->arena, folder.ptr, folder.len);
}

static col_status list_staged_folders(committer *c, col_error *err) {
    for (size_t i = 0; i < PATH_COUNT(&c->txn->files); i++) {
        col_entry entry = staged_entry(c->txn, i);
        if (entry.kind == ENTRY_DATA) COL_TRY(paths_add(&c->folders, folder_path(c, &entry), err));
    }
    paths_sort(&c->folders);
    return COL_OK;
}

static col_status note_if_ours(committer *c, const char *resolved, col_error *err) {
    COL_TRY_ALLOC(resolved, err);
    const char *name = path_below(resolved, c->txn->target);
    return name ? paths_add(&c->read, name, err) : COL_OK;
}

static col_status list_files_read(committer *c, const col_reader *source, col_error *err) {
    const col_table *table = source->table;
    if (table) {
        for (size_t i = 0; i < listing_count(&table->listing); i++) {
            const col_entry *entry = &listing_entries(&table->listing)[i];
            COL_TRY(note_if_ours(c, path_join(c->arena, entry->base, entry->name), err));
        }
    } else if (source->file_count && source->files[0].file->identity.inode) {
        const char *resolved;
        COL_TRY(path_resolve(c->arena, source->files[0].file->path, &resolved, err));
        COL_TRY(note_if_ours(c, resolved, err));
    }
    paths_sort(&c->read);
    return COL_OK;
}

/* Whether a file is in a partition that receives files, or in a plain folder below one. */
static col_status is_in_touched_partition(committer *c, const col_entry *entry, bool *out,
                                          col_error *err) {
    char *folder = (char *)folder_path(c, entry);
    COL_TRY_ALLOC(folder, err);
    while (!(*out = paths_contain(&c->folders, folder)) && *folder) {
        char *slash = strrchr(folder, '/');
        *(slash ? slash : folder) = '\0';
    }
    return COL_OK;
}

static col_status choose_removals(committer *c, col_error *err) {
    col_write_mode mode = c->txn->request.mode;
    size_t still_there = 0;
    for (size_t i = 0; i < listing_count(&c->listing); i++) {
        const col_entry *entry = &listing_entries(&c->listing)[i];
        bool goes = mode == COL_OVERWRITE, was_read = paths_contain(&c->read, entry->name);
        if (mode == COL_REPLACE_PARTITIONS) COL_TRY(is_in_touched_partition(c, entry, &goes, err));
        if (c->read.size && !was_read) goes = false;
        if (goes) COL_TRY(paths_add(&c->removals, entry->name, err));
        c->kept += !goes && entry->kind == ENTRY_DATA;
        still_there += was_read;
    }
    paths_sort(&c->removals);
    if (still_there < PATH_COUNT(&c->read))
        return col_fail(err, COL_EEXIST,
                        "another writer replaced files while they were being rewritten; nothing "
                        "was changed, so run this again");
    return COL_OK;
}

/* Whether the table holds only files that txn_existing saw. */
static bool is_unchanged(const committer *c) {
    if (!c->txn->existing) return false;
    const col_listing *then = &((const col_table *)c->txn->existing->table)->listing;
    if (listing_count(then) != listing_count(&c->listing)) return false;
    for (size_t i = 0; i < listing_count(then); i++)
        if (strcmp(listing_entries(then)[i].name, listing_entries(&c->listing)[i].name) != 0)
            return false;
    return true;
}

/* Opens the table's files, all or only those that stay, and the first new one, or either. */
typedef enum { VIEW_KEPT = 1, VIEW_REMOVED = 2, VIEW_STAGED = 4 } view;

static col_status open_view(const committer *c, unsigned parts, col_reader **out, col_error *err) {
    col_listing listing = {0};
    col_status status = COL_OK;
    for (size_t i = 0; i < listing_count(&c->listing) && status == COL_OK; i++) {
        const col_entry *entry = &listing_entries(&c->listing)[i];
        if (parts & (paths_contain(&c->removals, entry->name) ? VIEW_REMOVED : VIEW_KEPT))
            status = listing_add_entry(&listing, entry, err);
    }
    if (status == COL_OK && parts & VIEW_STAGED) {
        col_entry staged = staged_entry(c->txn, 0);
        status = listing_add_entry(&listing, &staged, err);
    }
    col_read_options options = {.threads = c->txn->request.threads};
    if (status == COL_OK) status = table_open_listing(&listing, c->txn->target, &options, out, err);
    listing_free(&listing);
    return status;
}

static bool same_shape(const col_reader *a, const col_reader *b) {
    return type_equal(a->schema, b->schema) && a->constant_count == b->constant_count &&
           memcmp(a->constant_columns, b->constant_columns,
                  a->constant_count * sizeof *a->constant_columns) == 0;
}

/* New files must have the schema that the table has now, as if the writers had taken turns. */
static col_status check_added_files_fit(committer *c, col_error *err) {
    col_txn *txn = c->txn;
    if (!listing_has_schema(&c->listing) || is_unchanged(c)) return COL_OK;
    col_reader *table = NULL, *staged = NULL;
    col_status status = open_view(c, VIEW_KEPT | VIEW_REMOVED, &table, err);
    if (status == COL_OK && !(txn->existing && same_shape(table, txn->existing))) {
        status = open_view(c, VIEW_STAGED, &staged, err);
        txn->outdated = status == COL_OK && !same_shape(table, staged);
    }
    col_reader_close(table);
    col_reader_close(staged);
    if (!txn->outdated) return status;
    return col_fail(err, COL_EEXIST,
                    "another writer gave the table a different schema or partitioning meanwhile");
}

static col_status check_kept_files_fit(const committer *c, col_error *err) {
    col_reader *merged = NULL;
    col_status status = c->kept ? open_view(c, VIEW_KEPT | VIEW_STAGED, &merged, err) : COL_OK;
    col_reader_close(merged);
    if (status != COL_EDATA) return status;
    return col_fail_within(err, status, "the rewritten files do not fit those that were not read");
}

/* Whether a folder holds nothing but files that go, so that it can be exchanged whole. */
static bool is_spent(const committer *c, const char *folder, const char *path) {
    for (size_t i = 0; i < listing_count(&c->listing); i++) {
        const char *name = listing_entries(&c->listing)[i].name;
        if ((path_below(name, folder) != NULL) != paths_contain(&c->removals, name)) return false;
    }
    for (size_t i = 0; i < PATH_COUNT(&c->listing.extras); i++) {
        const char *name = PATHS(&c->listing.extras)[i];
        if (strcmp(name, path_name(c->txn->stage.path)) == 0) continue;
        if (path_below(name, folder) || path_below(folder, name)) return false;
    }
    char current[PATH_MAX]; /* A shell that stands in the folder would be left in a deleted one. */
    return !getcwd(current, sizeof current) || !path_below(current, path);
}

/* COL_EUNSUPPORTED if the commit takes more than an exchange of the table or of one partition. */
static col_status commit_by_exchange(committer *c, col_error *err) {
    col_txn *txn = c->txn;
    bool one_partition =
        txn->request.mode == COL_REPLACE_PARTITIONS && PATH_COUNT(&c->folders) == 1;
    const char *folder = one_partition ? PATHS(&c->folders)[0] : "";
    const char *old = path_join(c->arena, txn->target, folder);
    const char *heir = path_join(c->arena, txn->data, folder);
    COL_TRY_ALLOC(old && heir, err);
    if (!is_spent(c, folder, old) || !inherit_access(heir, old)) return COL_EUNSUPPORTED;
    if (!*folder) {
        if (!stage_move(&txn->stage, c->arena, txn->parent)) return COL_EUNSUPPORTED;
        COL_TRY_ALLOC(heir = txn->data = path_join(c->arena, txn->stage.path, STAGE_DATA), err);
        COL_TRY(lock_take(&c->heir_lock, heir, LOCK_EX, NULL, err));
    }
    return publish(c->arena, heir, old, PUBLISH_EXCHANGE, err);
}

static col_status commit_by_intent(committer *c, col_error *err) {
    col_txn *txn = c->txn;
    const char *record = path_join(c->arena, txn->stage.path, STAGE_INTENT);
    const char *pending = path_join(c->arena, txn->target, PENDING_NAME);
    COL_TRY_ALLOC(record && pending, err);
    for (size_t i = 0; i < PATH_COUNT(&c->removals); i++) { /* There is no way back afterwards. */
        const char *path = path_join(c->arena, txn->target, PATHS(&c->removals)[i]);
        const char *folder = path ? path_parent(c->arena, path) : NULL;
        COL_TRY_ALLOC(folder, err);
        if (access(folder, W_OK | X_OK) != 0)
            return col_fail_errno(err, errno, "cannot remove %s", path);
    }
    c->scratch.size = 0;
    intent_encode(&c->removals, &c->scratch);
    COL_TRY(record_store(record, &c->scratch, err));
    COL_TRY(path_sync(record, err));
    COL_TRY(path_sync(txn->stage.path, err));
    COL_TRY(publish(c->arena, txn->stage.path, pending, PUBLISH_NEW, err));

    col_error trouble;
    if (intent_finish(txn->target, &trouble) != COL_OK)
        listener_notice(txn->request.listener,
                        "%s is committed, but other engines will not see all of it until the next "
                        "write: %s",
                        txn->request.path, trouble.message);
    return COL_OK;
}

static col_status commit_into_table(committer *c, const col_reader *source, col_error *err) {
    col_txn *txn = c->txn;
    col_write_mode mode = txn->request.mode;
    if (mode == COL_CREATE) return txn_fail_exists(txn, err);
    if (mode == COL_OVERWRITE) COL_TRY(listing_must_be_table(&c->listing, err));
    if (mode != COL_APPEND && source) COL_TRY(list_files_read(c, source, err));
    COL_TRY(list_staged_folders(c, err));
    COL_TRY(choose_removals(c, err));
    if (txn->files.size)
        COL_TRY(mode == COL_OVERWRITE ? check_kept_files_fit(c, err)
                                      : check_added_files_fit(c, err));
    bool only_schema = c->folders.size == 0 && c->removals.size == 0;
    if (only_schema && listing_has_schema(&c->listing)) return COL_OK;

    if (c->removals.size) {
        col_status status = commit_by_exchange(c, err);
        if (status != COL_EUNSUPPORTED) return status;
    }
    COL_TRY(moves_plan(c->arena, txn->data, txn->target, &c->moves, err));
    if (c->removals.size || PATH_COUNT(&c->moves) != 1) return commit_by_intent(c, err);
    const char *from = path_join(c->arena, txn->data, PATHS(&c->moves)[0]);
    const char *to = path_join(c->arena, txn->target, PATHS(&c->moves)[0]);
    COL_TRY_ALLOC(from && to, err);
    return publish(c->arena, from, to, PUBLISH_NEW, err);
}

/* Puts the staged file or tree where there is nothing, or a file. COL_EEXIST if there is more. */
static col_status commit_whole(committer *c, col_error *err) {
    const col_txn *txn = c->txn;
    struct stat info;
    if (txn->is_table) COL_TRY(lock_take(&c->heir_lock, txn->data, LOCK_EX, NULL, err));
    col_status status = publish(c->arena, txn->data, txn->target, PUBLISH_NEW, err);
    if (status != COL_EEXIST) return status;
    lock_release(&c->heir_lock);
    if (txn->request.mode != COL_OVERWRITE || lstat(txn->target, &info) != 0 ||
        !S_ISREG(info.st_mode))
        return txn_fail_exists(txn, err);
    (void)inherit_access(txn->data, txn->target); /* At worst, fewer people can read it. */
    return publish(c->arena, txn->data, txn->target, PUBLISH_EXCHANGE, err);
}

static col_status commit(committer *c, const col_reader *source, col_error *err) {
    col_txn *txn = c->txn;
    COL_TRY(txn->is_table ? sync_stage(c, err) : path_sync(txn->data, err));
    COL_TRY(cancel_check(txn->request.cancel, err));
    if (!txn->is_table) return commit_whole(c, err);

    bool exists;
    COL_TRY(txn_lock_table(txn, &c->lock, &c->listing, &exists, err));
    if (!exists) {
        col_status status = commit_whole(c, err);
        if (status != COL_EEXIST) return status;
        lock_release(&c->lock); /* Another writer has just created the table. */
        COL_TRY(txn_lock_table(txn, &c->lock, &c->listing, &exists, err));
        if (!exists) return status;
    }
    return commit_into_table(c, source, err);
}

col_status txn_commit(col_txn *txn, const col_reader *source, col_error *err) {
    committer c = {.txn = txn, .arena = &txn->arena};
    col_error failure; /* Steps that are only tried must not write to the caller's. */
    col_status status = commit(&c, source, &failure);
    lock_release(&c.heir_lock);
    lock_release(&c.lock);
    listing_free(&c.listing);
    col_buf *lists[] = {&c.folders, &c.read, &c.removals, &c.moves, &c.scratch};
    for (size_t i = 0; i < COL_COUNT(lists); i++) buf_free(lists[i]);
    if (status == COL_OK) return COL_OK;
    if (err) *err = failure;
    return col_fail_within(err, status, "%s", txn->request.path);
}
