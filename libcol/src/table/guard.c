#include "table/guard.h"

#include "base/limits.h"
#include "table/names.h"
#include "table/partition.h"
#include "table/table.h"
#include "type/letters.h"

static const char more_than_a_table[] = "will not replace a directory that holds more than a table";

static col_status fail_plain_folder(col_str folder, col_error *err) {
    return col_fail(err, COL_EEXIST, "%s: %.*s is not a partition's folder", more_than_a_table,
                    (int)folder.len, folder.ptr);
}

/* As against a failure of the system, which says nothing about the file. */
static bool is_files_fault(col_status status) {
    return status != COL_OK && status != COL_ENOMEM && status != COL_EIO;
}

/* Opens the listed files as one table, if only to see that they are one. */
static col_status try_opening(const col_txn *txn, const col_listing *listing, bool only_intact,
                              col_error *err) {
    col_buf chosen = {0};
    for (size_t i = 0; i < listing_count(listing); i++) {
        const col_entry *entry = &listing_entries(listing)[i];
        col_file *file = NULL;
        col_status status =
            only_intact ? entry_open(entry, DEFAULT_READ_MEMORY, false, &file, err) : COL_OK;
        file_close(file);
        if (status == COL_OK) {
            buf_append(&chosen, entry, sizeof *entry);
        } else if (!is_files_fault(status)) {
            buf_free(&chosen);
            return status;
        }
    }
    col_reader *reader;
    col_status status =
        table_open_entries(&chosen, txn->request.path, txn->request.threads, &reader, err);
    col_reader_close(reader);
    return status;
}

static col_status check_all_are_orc(const col_listing *listing, col_error *err) {
    for (size_t i = 0; i < listing_count(listing); i++) {
        const col_entry *entry = &listing_entries(listing)[i];
        col_status status = entry->kind == ENTRY_DATA ? file_must_be_orc(entry->path, err) : COL_OK;
        if (status == COL_ECORRUPT)
            return col_fail_within(err, COL_EEXIST, "%s", more_than_a_table);
        COL_TRY(status);
    }
    return COL_OK;
}

col_status guard_directory(const col_txn *txn, const col_listing *listing, col_error *err) {
    if (listing->plain_folder) return fail_plain_folder(str_from(listing->plain_folder), err);
    col_error failure;
    col_status status = try_opening(txn, listing, false, &failure);
    if (is_files_fault(status)) {
        COL_TRY(check_all_are_orc(listing, err));
        if (status != COL_EDATA) status = try_opening(txn, listing, true, &failure);
    }
    if (status == COL_OK) return COL_OK;
    if (err) *err = failure;
    if (status != COL_EDATA) return status;
    return col_fail_within(err, COL_EEXIST,
                           "will not replace a directory whose files are not one table");
}

static bool same_names(const col_type *a, const col_type *b) {
    if (a->child_count != b->child_count) return false;
    for (uint32_t i = 0; i < a->child_count; i++)
        if (!type_field(b, str_from(a->children[i].name))) return false;
    return true;
}

/* Ours, Spark's and Arrow's; or Hive's, such as 000001_0_copy_2. */
static bool has_engines_name(const char *name) {
    if (has_prefix(name, "part-")) return has_prefix(name, DATA_PREFIX) || is_ascii_digit(name[5]);
    return strspn(name, "0123456789") == 6 && name[6] == '_' && is_ascii_digit(name[7]);
}

static col_status guard_folder(const col_txn *txn, col_str folder, col_error *err) {
    bool belongs = is_partition_name(folder) || has_prefix(folder.ptr, "HIVE_UNION_SUBDIR_") ||
                   is_partition_name(str_from(path_name(txn->target)));
    return belongs ? COL_OK : fail_plain_folder(folder, err);
}

col_status guard_file(const col_txn *txn, const col_entry *entry, const col_type *schema,
                      col_error *err) {
    col_str top = {entry->name, strcspn(entry->name, "/")};
    if (entry->kind != ENTRY_DATA) return COL_OK;
    if (entry->name[top.len] == '/') return guard_folder(txn, top, err);
    if (has_engines_name(entry->name)) return COL_OK;

    col_file *file = NULL;
    col_status status = entry_open(entry, DEFAULT_READ_MEMORY, false, &file, err);
    bool belongs =
        status == COL_OK && (!file->schema->child_count || same_names(file->schema, schema));
    file_close(file);
    if (belongs || (status != COL_OK && !is_files_fault(status))) return status;
    return col_fail(err, COL_EEXIST,
                    "%s %s, so it may be no part of this table; remove it first, or to write one "
                    "more file, name that as the output",
                    entry->name,
                    status == COL_OK ? "has other columns than the new rows" : "cannot be read");
}
