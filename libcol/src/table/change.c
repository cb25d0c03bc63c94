#include "table/change.h"

#include "table/guard.h"
#include "table/names.h"
#include "table/partition.h"
#include "table/table.h"

typedef struct {
    col_change *change;
    col_txn *txn;
    col_arena *arena;
    const col_listing *table;
    /* Sorted lists of paths below the table. */
    col_buf read;            /* Files that the new rows came from, */
    col_buf read_partitions; /* and their partitions. */
    col_buf original;        /* Files that were there when the transaction began. */
    size_t kept;             /* Data files that stay. */
    col_buf scratch;
} planner;

static const col_listing *listing_of(const col_reader *reader) {
    return &((const col_table *)reader->table)->listing;
}

static col_entry staged_entry(const col_txn *txn, size_t i) {
    const char *path = PATHS(&txn->files)[i];
    bool is_schema = has_prefix(path_name(path), SCHEMA_PREFIX);
    return (col_entry){.kind = is_schema ? ENTRY_SCHEMA : ENTRY_DATA,
                       .path = path,
                       .base = txn->target,
                       .name = path_below(path, txn->data)};
}

static col_status list_staged_folders(planner *p, col_error *err) {
    col_buf *folders = &p->change->folders;
    for (size_t i = 0; i < PATH_COUNT(&p->txn->files); i++) {
        col_entry entry = staged_entry(p->txn, i);
        col_str folder = entry_folder(&entry);
        if (entry.kind == ENTRY_DATA)
            COL_TRY(paths_add(folders, arena_copy(p->arena, folder.ptr, folder.len), err));
    }
    paths_sort(folders);
    return COL_OK;
}

/* The folders of a file's partition as we would name them: other writers have "New%20York" or
 * "1.50" for our "New York" and "1.5". "?" if it is in no partition that we could write. */
static col_status partition_of_file(planner *p, const char *name, const char **out,
                                    col_error *err) {
    col_partition_value *values = p->txn->keys;
    col_partition_key *keys;
    size_t count;
    *out = "?";
    COL_TRY(
        partition_parse(p->arena, entry_folder(&(col_entry){.name = name}), &keys, &count, err));
    if (count != p->txn->key_count) return COL_OK;
    for (size_t k = 0; k < count; k++) {
        col_datum *datum = &values[k].datum;
        datum->is_null = keys[k].text.len == 0;
        if (!datum->is_null && !value_parse(&values[k].type, keys[k].text, &datum->value))
            return COL_OK;
    }
    p->scratch.size = 0;
    col_status status = partition_path(values, count, &p->scratch, err);
    if (status != COL_OK) return status == COL_ELIMIT ? COL_OK : status;
    COL_TRY_ALLOC(*out = arena_copy(p->arena, buf_str(&p->scratch).ptr, p->scratch.size), err);
    return COL_OK;
}

static col_status note_read(planner *p, const char *resolved, col_error *err) {
    COL_TRY_ALLOC(resolved, err);
    const char *partition, *name = path_below(resolved, p->txn->target);
    if (!name) return COL_OK;
    COL_TRY(partition_of_file(p, name, &partition, err));
    COL_TRY(paths_add(&p->read_partitions, partition, err));
    return paths_add(&p->read, name, err);
}

/* A link that lies in the table is one of its files, wherever it leads. */
static col_status note_file_read(planner *p, const char *path, col_error *err) {
    const char *folder = path_parent(p->arena, path);
    COL_TRY_ALLOC(folder, err);
    COL_TRY(path_resolve(p->arena, folder, &folder, err));
    if (path_below(folder, p->txn->target))
        return note_read(p, path_join(p->arena, folder, path_name(path)), err);
    COL_TRY(path_resolve(p->arena, path, &path, err));
    return note_read(p, path, err);
}

static col_status list_files_read(planner *p, const col_reader *source, col_error *err) {
    if (source->table) {
        for (size_t i = 0; i < listing_count(listing_of(source)); i++) {
            const col_entry *entry = &listing_entries(listing_of(source))[i];
            COL_TRY(note_read(p, path_join(p->arena, entry->base, entry->name), err));
        }
    } else if (source->file_count && source->files[0].file->identity.inode) {
        COL_TRY(note_file_read(p, source->files[0].file->path, err));
    }
    const col_reader *existing = p->txn->existing;
    for (size_t i = 0; existing && i < listing_count(listing_of(existing)); i++)
        COL_TRY(paths_add(&p->original, listing_entries(listing_of(existing))[i].name, err));
    paths_sort(&p->read);
    paths_sort(&p->read_partitions);
    paths_sort(&p->original);
    return COL_OK;
}

/* A rewrite removes only what it read, unless it fills a partition from other ones. */
static col_status file_goes(planner *p, const char *name, bool *goes, col_error *err) {
    *goes = p->read.size == 0 || paths_contain(&p->read, name);
    if (p->txn->request.mode == COL_OVERWRITE) return COL_OK;
    const char *partition;
    COL_TRY(partition_of_file(p, name, &partition, err));
    *goes |= paths_contain(&p->original, name) && !paths_contain(&p->read_partitions, partition);
    *goes &= paths_contain(&p->change->folders, partition);
    return COL_OK;
}

/* What a linked folder holds may belong to another table as well. */
static col_status check_not_behind_link(const planner *p, const char *name, col_error *err) {
    for (size_t i = 0; i < PATH_COUNT(&p->table->extras); i++) {
        const char *link = PATHS(&p->table->extras)[i], *rest = path_below(name, link);
        if (rest && *rest)
            return col_fail(err, COL_EEXIST,
                            "will not remove files through the link %s; remove the link first",
                            link);
    }
    return COL_OK;
}

static bool is_staged_key(const col_txn *txn, const char *column) {
    for (size_t k = 0; k < txn->key_count; k++)
        if (names_match(str_from(txn->keys[k].type.name), str_from(column))) return true;
    return false;
}

/* A partition that is read by itself lacks the columns of the folders above it. Their values are
 * nowhere else, and would go with the folders. */
static col_status check_keys_were_read(const planner *p, const col_reader *source, col_error *err) {
    for (size_t i = 0; i < PATH_COUNT(&p->read); i++) {
        col_str folder = entry_folder(&(col_entry){.name = PATHS(&p->read)[i]});
        col_partition_key *keys;
        size_t count;
        COL_TRY(partition_parse(p->arena, folder, &keys, &count, err));
        for (size_t k = 0; k < count; k++)
            if (!type_field(source->schema, str_from(keys[k].column)) &&
                !is_staged_key(p->txn, keys[k].column))
                return col_fail(err, COL_EINVAL,
                                "the column \"%s\" would be lost, since the input names only what "
                                "is inside its folder; name the table itself as the input, or "
                                "the partition's folder as the output",
                                keys[k].column);
    }
    return COL_OK;
}

static col_status choose_removals(planner *p, col_error *err) {
    col_buf *removals = &p->change->removals;
    bool goes;
    for (size_t i = 0; i < listing_count(p->table); i++) {
        const col_entry *entry = &listing_entries(p->table)[i];
        COL_TRY(file_goes(p, entry->name, &goes, err));
        if (goes) COL_TRY(check_not_behind_link(p, entry->name, err));
        if (goes) COL_TRY(paths_add(removals, entry->name, err));
        p->kept += !goes && entry->kind == ENTRY_DATA;
    }
    paths_sort(removals);
    for (size_t i = 0; i < PATH_COUNT(&p->read); i++) {
        COL_TRY(file_goes(p, PATHS(&p->read)[i], &goes, err));
        if (goes && !paths_contain(removals, PATHS(&p->read)[i]))
            return col_fail(err, COL_EEXIST,
                            "another writer replaced files while they were being rewritten; "
                            "nothing was changed, so run this again");
    }
    return COL_OK;
}

/* Whether the table holds only files that txn_existing saw. */
static bool is_unchanged(const planner *p) {
    if (!p->txn->existing) return false;
    const col_listing *then = listing_of(p->txn->existing);
    if (listing_count(then) != listing_count(p->table)) return false;
    for (size_t i = 0; i < listing_count(then); i++)
        if (strcmp(listing_entries(then)[i].name, listing_entries(p->table)[i].name) != 0)
            return false;
    return true;
}

/* Parts of the table to open. The first new file stands for them all. */
typedef enum { VIEW_KEPT = 1, VIEW_REMOVED = 2, VIEW_STAGED = 4 } view;

static col_status open_view(const planner *p, unsigned parts, col_reader **out, col_error *err) {
    col_buf entries = {0};
    for (size_t i = 0; i < listing_count(p->table); i++) {
        const col_entry *entry = &listing_entries(p->table)[i];
        if (parts & (paths_contain(&p->change->removals, entry->name) ? VIEW_REMOVED : VIEW_KEPT))
            buf_append(&entries, entry, sizeof *entry);
    }
    col_entry staged = staged_entry(p->txn, 0);
    if (parts & VIEW_STAGED) buf_append(&entries, &staged, sizeof staged);
    return table_open_entries(&entries, p->txn->target, p->txn->request.threads, out, err);
}

static bool same_shape(const col_reader *a, const col_reader *b) {
    return type_equal(a->schema, b->schema) && a->constant_count == b->constant_count &&
           memcmp(a->constant_columns, b->constant_columns,
                  a->constant_count * sizeof *a->constant_columns) == 0;
}

/* New files must have the schema that the table has now, as if the writers had taken turns. */
static col_status check_added_files_fit(planner *p, col_error *err) {
    col_txn *txn = p->txn;
    if (!listing_has_schema(p->table) || is_unchanged(p)) return COL_OK;
    col_reader *table = NULL, *staged = NULL;
    col_status status = open_view(p, VIEW_KEPT | VIEW_REMOVED, &table, err);
    if (status == COL_OK && !(txn->existing && same_shape(table, txn->existing))) {
        status = open_view(p, VIEW_STAGED, &staged, err);
        txn->outdated = status == COL_OK && !same_shape(table, staged);
    }
    col_reader_close(table);
    col_reader_close(staged);
    if (!txn->outdated) return status;
    return col_fail(err, COL_EEXIST,
                    "another writer gave the table a different schema or partitioning meanwhile");
}

static col_status check_kept_files_fit(const planner *p, col_error *err) {
    col_reader *merged = NULL;
    col_status status = p->kept ? open_view(p, VIEW_KEPT | VIEW_STAGED, &merged, err) : COL_OK;
    col_reader_close(merged);
    if (status != COL_EDATA) return status;
    return col_fail_within(err, status, "the rewritten files do not fit those that were not read");
}

/* The rows of a file that was read live on in the new ones. */
static col_status check_removals_belong(const planner *p, col_error *err) {
    if (p->change->removals.size == 0) return COL_OK;
    col_reader *staged = NULL;
    col_status status = open_view(p, VIEW_STAGED, &staged, err);
    for (size_t i = 0; i < listing_count(p->table) && status == COL_OK; i++) {
        const col_entry *entry = &listing_entries(p->table)[i];
        if (paths_contain(&p->change->removals, entry->name) &&
            !paths_contain(&p->read, entry->name))
            status = guard_file(p->txn, entry, staged->schema, err);
    }
    col_reader_close(staged);
    return status;
}

static col_status plan(planner *p, const col_reader *source, col_error *err) {
    const col_txn *txn = p->txn;
    col_write_mode mode = txn->request.mode;
    if (mode == COL_OVERWRITE) COL_TRY(guard_directory(txn, p->table, err));
    if (mode == COL_OVERWRITE || !txn->is_placeholder || !listing_has_schema(p->table))
        COL_TRY(list_staged_folders(p, err));
    if (mode != COL_APPEND) {
        if (source) COL_TRY(list_files_read(p, source, err));
        if (source && mode == COL_OVERWRITE) COL_TRY(check_keys_were_read(p, source, err));
        COL_TRY(choose_removals(p, err));
    }
    COL_TRY(mode == COL_OVERWRITE ? check_kept_files_fit(p, err) : check_added_files_fit(p, err));
    COL_TRY(check_removals_belong(p, err));
    if (mode == COL_OVERWRITE && p->kept)
        listener_notice(txn->request.listener, "%s keeps %zu of its files, which were not read",
                        txn->request.path, p->kept);
    return COL_OK;
}

col_status change_plan(col_change *change, col_txn *txn, const col_listing *table,
                       const col_reader *source, col_error *err) {
    planner p = {.change = change, .txn = txn, .arena = &txn->arena, .table = table};
    col_status status = plan(&p, source, err);
    buf_free(&p.read);
    buf_free(&p.read_partitions);
    buf_free(&p.original);
    buf_free(&p.scratch);
    return status;
}

void change_free(col_change *change) {
    buf_free(&change->folders);
    buf_free(&change->removals);
}
