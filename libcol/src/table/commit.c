/* Committing: under the table's lock, take the cheapest step that makes the whole change
 * at once. */
#include <errno.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "table/change.h"
#include "table/intent.h"
#include "table/names.h"
#include "table/publish.h"
#include "table/record.h"
#include "table/table.h"
#include "table/transaction_state.h"

typedef struct {
    col_txn *txn;
    col_arena *arena;
    col_lock lock, heir_lock;
    col_listing listing; /* The table as it stands. */
    col_change change;
    col_buf moves, scratch;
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

/* Whether a folder holds nothing but files that go, so that it can be exchanged whole. */
static bool is_spent(const committer *c, const char *folder, const char *path) {
    for (size_t i = 0; i < listing_count(&c->listing); i++) {
        const char *name = listing_entries(&c->listing)[i].name;
        if ((path_below(name, folder) != NULL) != paths_contain(&c->change.removals, name))
            return false;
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
        txn->request.mode == COL_REPLACE_PARTITIONS && PATH_COUNT(&c->change.folders) == 1;
    const char *folder = one_partition ? PATHS(&c->change.folders)[0] : "";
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
    /* Checked now, since there is no way back afterwards. */
    for (size_t i = 0; i < PATH_COUNT(&c->change.removals); i++) {
        const char *path = path_join(c->arena, txn->target, PATHS(&c->change.removals)[i]);
        const char *folder = path ? path_parent(c->arena, path) : NULL;
        COL_TRY_ALLOC(folder, err);
        if (access(folder, W_OK | X_OK) != 0)
            return col_fail_errno(err, errno, "cannot remove %s", path);
    }
    c->scratch.size = 0;
    intent_encode(&c->change.removals, &c->scratch);
    COL_TRY(record_store(record, &c->scratch, err));
    COL_TRY(path_sync(record, err));
    COL_TRY(path_sync(txn->stage.path, err));
    COL_TRY(publish(c->arena, txn->stage.path, pending, PUBLISH_NEW, err));

    col_error trouble;
    if (intent_finish(txn->target, txn->request.threads, &trouble) != COL_OK)
        listener_notice(txn->request.listener,
                        "%s is committed, but other engines will not see all of it until the next "
                        "write: %s",
                        txn->request.path, trouble.message);
    return COL_OK;
}

static col_status commit_into_table(committer *c, const col_reader *source, col_error *err) {
    col_txn *txn = c->txn;
    if (txn->request.mode == COL_CREATE) return txn_fail_exists(txn, err);
    COL_TRY(change_plan(&c->change, txn, &c->listing, source, err));
    bool only_schema = c->change.folders.size == 0 && c->change.removals.size == 0;
    if (only_schema && listing_has_schema(&c->listing)) return COL_OK;

    if (c->change.removals.size) {
        col_status status = commit_by_exchange(c, err);
        if (status != COL_EUNSUPPORTED) return status;
    }
    COL_TRY(moves_plan(c->arena, txn->data, txn->target, &c->moves, err));
    if (c->change.removals.size || PATH_COUNT(&c->moves) != 1) return commit_by_intent(c, err);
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
    change_free(&c.change);
    buf_free(&c.moves);
    buf_free(&c.scratch);
    if (status == COL_OK) return COL_OK;
    if (err) *err = failure;
    return col_fail_within(err, status, "%s", txn->request.path);
}
