#include "table/transaction.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "table/guard.h"
#include "table/intent.h"
#include "table/names.h"
#include "table/partition.h"
#include "table/table.h"
#include "table/transaction_state.h"

static bool adds_to_table(const col_txn *txn) {
    return txn->request.mode == COL_APPEND || txn->request.mode == COL_REPLACE_PARTITIONS;
}

col_status txn_fail_exists(const col_txn *txn, col_error *err) {
    if (adds_to_table(txn))
        return col_fail(err, COL_EEXIST,
                        "is a single file, and only a table, which is a directory, can be added "
                        "to; move the file into a directory, and name that");
    return col_fail(err, COL_EEXIST, "already exists; use --overwrite to replace it%s",
                    txn->is_table ? ", or --append or --replace-partitions to add to it" : "");
}

col_status txn_lock_table(col_txn *txn, col_lock *lock, col_listing *listing, bool *exists,
                          col_error *err) {
    const char *guard = table_lock_path(&txn->arena, txn->target);
    COL_TRY_ALLOC(guard, err);
    struct stat info;
    *exists = false;
    if (stat(guard, &info) == 0 && !S_ISDIR(info.st_mode)) return COL_OK;
    COL_TRY(lock_take(lock, guard, LOCK_EX, txn->request.cancel, err));
    *exists = lock->held && stat(txn->target, &info) == 0 && S_ISDIR(info.st_mode);
    while (*exists) {
        listing->threads = txn->request.threads;
        COL_TRY(listing_add_locked(listing, txn->target, err));
        if (listing->pending.size == 0) break;
        COL_TRY_WITHIN(intent_finish(PATHS(&listing->pending)[0], txn->request.threads, err), err,
                       "cannot finish an interrupted commit");
        listing_free(listing);
        *exists = stat(txn->target, &info) == 0; /* The commit may have emptied a partition. */
    }
    return COL_OK;
}

static col_status create_stage(col_txn *txn, const char *directory, bool shared, col_error *err) {
    COL_TRY(stage_create(&txn->stage, &txn->arena, directory, shared ? 0777 : 0700, err));
    COL_TRY_ALLOC(txn->data = path_join(&txn->arena, txn->stage.path, STAGE_DATA), err);
    if (txn->is_table && mkdir(txn->data, 0777) != 0)
        return col_fail_errno(err, errno, "cannot write in %s", directory);
    return COL_OK;
}

static col_status begin_table(col_txn *txn, col_lock *lock, col_listing *listing, col_error *err) {
    bool exists;
    COL_TRY(txn_lock_table(txn, lock, listing, &exists, err));
    if (exists && txn->request.mode == COL_OVERWRITE) COL_TRY(guard_directory(txn, listing, err));
    if (exists) stages_sweep(txn->target, txn->request.threads);
    if (adds_to_table(txn) && listing_has_schema(listing)) {
        col_read_options options = {.threads = txn->request.threads};
        COL_TRY(table_open_listing(listing, txn->request.path, &options, &txn->existing, err));
    }
    /* The table's readers must be able to enter a stage that may become its pending commit. */
    bool replaces_file = !exists && access(txn->target, F_OK) == 0;
    return create_stage(txn, exists ? txn->target : txn->parent, !replaces_file, err);
}

static col_status begin(col_txn *txn, col_error *err) {
    col_txn_request *request = &txn->request;
    COL_TRY_ALLOC(request->path = arena_strdup(&txn->arena, request->path), err);
    struct stat info;
    bool exists = stat(request->path, &info) == 0, is_directory = exists && S_ISDIR(info.st_mode);
    if (exists && !is_directory && !S_ISREG(info.st_mode))
        return col_fail(err, COL_EINVAL, "the output must be a regular file or a directory");
    txn->is_table = is_directory || request->partitioned || adds_to_table(txn) ||
                    has_suffix(request->path, "/");
    if (exists && (request->mode == COL_CREATE || (adds_to_table(txn) && !is_directory)))
        return txn_fail_exists(txn, err);

    COL_TRY(path_resolve(&txn->arena, request->path, &txn->target, err));
    COL_TRY_ALLOC(txn->parent = path_parent(&txn->arena, txn->target), err);
    if (!exists && lstat(txn->target, &info) == 0 && S_ISLNK(info.st_mode))
        return col_fail(err, COL_EEXIST, "is a link that leads nowhere");
    stages_sweep(txn->parent, request->threads);
    if (!txn->is_table) return create_stage(txn, txn->parent, false, err);

    COL_TRY(unique_name(&txn->arena, "", &txn->token, err));
    col_lock lock = {0};
    col_listing listing = {0};
    col_status status = begin_table(txn, &lock, &listing, err);
    listing_free(&listing);
    lock_release(&lock);
    return status;
}

col_status txn_begin(const col_txn_request *request, col_txn **out, col_error *err) {
    *out = NULL;
    col_txn *txn = malloc(sizeof *txn);
    COL_TRY_ALLOC(txn, err);
    *txn = (col_txn){.request = *request, .mutex = PTHREAD_MUTEX_INITIALIZER};
    col_status status = begin(txn, err);
    if (status != COL_OK) {
        txn_close(txn);
        return col_fail_within(err, status, "%s", request->path);
    }
    *out = txn;
    return COL_OK;
}

bool txn_is_table(const col_txn *txn) {
    return txn->is_table;
}

const col_reader *txn_existing(const col_txn *txn) {
    return txn->existing;
}

const char *txn_target(const col_txn *txn) {
    return txn->target;
}

col_status txn_rewrites(col_txn *txn, const col_reader *source, bool *rewrites, col_error *err) {
    const col_table *table = txn->is_table ? source->table : NULL;
    *rewrites = false;
    for (size_t i = 0; table && i < listing_count(&table->listing) && !*rewrites; i++) {
        const col_entry *entry = &listing_entries(&table->listing)[i];
        const char *path = path_join(&txn->arena, entry->base, entry->name);
        COL_TRY_ALLOC(path, err);
        *rewrites = path_below(path, txn->target) != NULL;
    }
    return COL_OK;
}

const char *txn_scratch_directory(const col_txn *txn) {
    return txn->stage.path;
}

const char *txn_outdated(const col_txn *txn) {
    return txn->outdated ? txn->data : NULL;
}

/* Called with the mutex held. */
static col_status enter_file(col_txn *txn, const col_partition_value *partition, size_t count,
                             const char *folders, const char *prefix, char **path, col_error *err) {
    if (txn->files.size == 0) {
        ARENA_NEW(txn->keys, &txn->arena, count, err);
        for (size_t k = 0; k < count; k++)
            COL_TRY(type_copy(&txn->arena, &partition[k].type, &txn->keys[k].type, err));
        txn->key_count = count;
    }
    *path = arena_printf(&txn->arena, "%s/%s%s%s%s-%07zu.orc", txn->data, folders, count ? "/" : "",
                         prefix, txn->token, PATH_COUNT(&txn->files));
    return paths_add(&txn->files, *path, err);
}

/* Makes the folder that ends at `end` in the path, and any that are missing above it. */
static bool make_folders(char *path, char *end) {
    *end = '\0';
    bool made = mkdir(path, 0777) == 0 || errno == EEXIST;
    char *above = strrchr(path, '/');
    if (!made && errno == ENOENT && strchr(above, '='))
        made = make_folders(path, above) && (mkdir(path, 0777) == 0 || errno == EEXIST);
    *end = '/';
    return made;
}

static col_status create_file(const char *path, int *fd, col_error *err) {
    *fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return *fd >= 0 ? COL_OK : col_fail_errno(err, errno, "cannot create a file");
}

static col_status create_in_table(col_txn *txn, const col_partition_value *partition, size_t count,
                                  const char *prefix, int *fd, col_error *err) {
    if (count > LIMIT_TABLE_DEPTH)
        return col_fail(err, COL_ELIMIT, "more than %d partition columns", LIMIT_TABLE_DEPTH);
    col_buf folders = {0};
    char *path = NULL;
    col_status status = partition_path(partition, count, &folders, err);
    const char *text = buf_cstr(&folders);
    if (status == COL_OK) status = buf_status(&folders, err);
    pthread_mutex_lock(&txn->mutex);
    if (status == COL_OK) status = enter_file(txn, partition, count, text, prefix, &path, err);
    pthread_mutex_unlock(&txn->mutex);
    if (status == COL_OK && count && !make_folders(path, strrchr(path, '/')))
        status = col_fail_errno(err, errno, "cannot create the folder %.200s", text);
    buf_free(&folders);
    return status == COL_OK ? create_file(path, fd, err) : status;
}

col_status txn_create_file(col_txn *txn, const col_partition_value *partition,
                           size_t partition_count, int *fd, col_error *err) {
    COL_TRY_WITHIN(txn->is_table
                       ? create_in_table(txn, partition, partition_count, DATA_PREFIX, fd, err)
                       : create_file(txn->data, fd, err),
                   err, "%s", txn->request.path);
    return COL_OK;
}

col_status txn_create_schema_file(col_txn *txn, int *fd, col_error *err) {
    COL_TRY_WITHIN(create_in_table(txn, NULL, 0, SCHEMA_PREFIX, fd, err), err, "%s",
                   txn->request.path);
    return COL_OK;
}

void txn_mark_placeholder(col_txn *txn) {
    txn->is_placeholder = true;
}

col_status txn_close_file(col_txn *txn, int fd, col_error *err) {
    if (close(fd) == 0 || errno == EINTR) return COL_OK;
    return col_fail_errno(err, errno, "%s: cannot write", txn->request.path);
}

col_status txn_reset(col_txn *txn, col_error *err) {
    txn->files.size = 0;
    txn->is_placeholder = false;
    directory_remove(txn->data, txn->request.threads);
    if (txn->is_table && mkdir(txn->data, 0777) != 0)
        return col_fail_errno(err, errno, "%s: cannot start again", txn->request.path);
    return COL_OK;
}

void txn_close(col_txn *txn) {
    if (!txn) return;
    stage_discard(&txn->stage, txn->request.threads);
    col_reader_close(txn->existing);
    pthread_mutex_destroy(&txn->mutex);
    buf_free(&txn->files);
    arena_free(&txn->arena);
    free(txn);
}
