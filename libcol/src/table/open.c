/* From a listing to a reader.
 *
 * Pruning needs the partition columns' types, which are in the files that it is meant to spare. So
 * the types are first guessed from the names, one surviving file is opened to correct them, and the
 * folders are judged again whenever more is learnt. */
#include "table/open.h"

#include <sys/stat.h>

#include "base/limits.h"
#include "base/threads.h"
#include "table/keys.h"
#include "table/merge.h"
#include "table/names.h"
#include "table/table.h"

/* A table this small keeps its files open, and so can be read on while it is replaced. */
enum { MOST_FILES_KEPT_OPEN = 16 };

typedef struct {
    const col_read_options *options;
    col_reader *reader;
    col_table *table;
    const col_entry *entries;
    size_t entry_count;
    col_partitioning partitioning;
    col_type stored;  /* The columns of the files opened so far. */
    col_file **files; /* By entry; NULL unless open. */
    size_t *chosen;   /* The entries to be opened next. */
    size_t chosen_count;
    bool filter_binds;
} opener;

static uint64_t memory_limit(const col_read_options *options) {
    return options->memory_limit ? options->memory_limit : DEFAULT_READ_MEMORY;
}

static col_status open_chosen_file(void *context, size_t index, col_error *err) {
    opener *o = context;
    size_t i = o->chosen[index];
    return entry_open(&o->entries[i], memory_limit(o->options),
                      o->entry_count <= MOST_FILES_KEPT_OPEN, &o->files[i], err);
}

static col_status learn_columns(opener *o, const col_file *file, col_error *err) {
    const col_type *schema = file->schema;
    if (schema_is_acid(schema)) return col_fail(err, COL_EUNSUPPORTED, ACID_REASON);
    if (o->stored.child_count && schema->child_count &&
        schema_is_positional(&o->stored) != schema_is_positional(schema))
        return col_fail(err, COL_EDATA,
                        "its columns cannot be matched with those of the table's other files, as "
                        "one side has only the placeholder names _col0, _col1 and so on");
    COL_TRY(type_widen(&o->reader->arena, &o->stored, schema, err));
    if (o->stored.child_count > LIMIT_COLUMNS)
        return col_fail(err, COL_ELIMIT, "the table has more than %d columns", LIMIT_COLUMNS);
    return COL_OK;
}

static col_status learn_from(opener *o, const col_file *file, col_error *err) {
    COL_TRY(learn_columns(o, file, err));
    return partitioning_declare(&o->partitioning, file, err);
}

/* Takes in the chosen files, now open, and judges the folders anew. */
static col_status review(opener *o, col_error *err) {
    for (size_t c = 0; c < o->chosen_count; c++) {
        size_t i = o->chosen[c];
        COL_TRY_WITHIN(learn_from(o, o->files[i], err), err, "%s", o->entries[i].path);
    }
    col_reader *reader = o->reader;
    col_partitioning *p = &o->partitioning;
    COL_TRY(partitioning_parse(p, err));
    COL_TRY(partitioning_schema(p, &o->stored, &reader->schema, &reader->constant_columns, err));
    reader->constant_count = p->key_count;
    return partitioning_prune(p, reader->schema, reader->constant_columns,
                              o->options->partition_filter, &o->filter_binds, err);
}

/* As a file to learn the types from: ours are best, since only those record them, and then those
 * that are wanted. A table with no data has at most its schema file. */
enum { BEST_MERIT = 4 };
static int merit(const opener *o, size_t i) {
    const col_folder *folder = o->partitioning.folder_of[i];
    if (!folder) return o->entries[i].kind == ENTRY_SCHEMA && o->partitioning.folder_count == 0;
    return 1 + folder->wanted + 2 * has_prefix(path_name(o->entries[i].name), DATA_PREFIX);
}

/* A damaged file is passed over, as it may yet turn out to be unwanted. */
static col_status open_sample(opener *o, col_error *err) {
    col_status status = COL_OK;
    col_error failure;
    o->chosen_count = 1;
    for (int wanted = BEST_MERIT; wanted > 0; wanted--)
        for (size_t i = 0; i < o->entry_count; i++) {
            if (merit(o, i) != wanted || (status != COL_OK && status != COL_ECORRUPT)) continue;
            o->chosen[0] = i;
            status = open_chosen_file(o, 0, &failure);
            if (status == COL_OK) return review(o, err);
        }
    if (status != COL_OK && err) *err = failure;
    return status;
}

/* Columns are added and widened as time goes on, so the newest file speaks for those left out. As
 * its rows are not wanted, it is passed over if it is damaged or conflicts with the others. */
static col_status consult_newest(opener *o, col_error *err) {
    const col_entry *newest = NULL;
    for (size_t i = 0; i < o->entry_count; i++)
        if (o->partitioning.folder_of[i] && (!newest || o->entries[i].modified >= newest->modified))
            newest = &o->entries[i];
    if (!newest || o->files[newest - o->entries]) return COL_OK;

    col_file *file = NULL;
    col_type before = o->stored;
    col_status status = entry_open(newest, memory_limit(o->options), false, &file, NULL);
    if (status == COL_OK) status = learn_columns(o, file, NULL);
    file_close(file);
    if (status == COL_ENOMEM) return col_fail_memory(err);
    if (status != COL_OK) o->stored = before;
    col_reader *reader = o->reader;
    return partitioning_schema(&o->partitioning, &o->stored, &reader->schema,
                               &reader->constant_columns, err);
}

static size_t choose_unopened(opener *o, bool only_wanted) {
    o->chosen_count = 0;
    for (size_t i = 0; i < o->entry_count; i++) {
        const col_folder *folder = o->partitioning.folder_of[i];
        if (folder && !o->files[i] && (folder->wanted || !only_wanted))
            o->chosen[o->chosen_count++] = i;
    }
    return o->chosen_count;
}

static int compare_members(const void *left, const void *right, void *context) {
    const opener *o = context;
    const col_entry *a = ((const col_member *)left)->entry, *b = ((const col_member *)right)->entry;
    col_folder *const *folder_of = o->partitioning.folder_of;
    int order =
        folder_compare(&o->partitioning, folder_of[a - o->entries], folder_of[b - o->entries]);
    return order ? order : (a > b) - (a < b);
}

/* Hands the wanted files to the reader, in the order of their partitions. */
static col_status fill_reader(opener *o, col_error *err) {
    col_reader *reader = o->reader;
    const col_partitioning *p = &o->partitioning;
    col_member *members;
    size_t count = 0;
    ARENA_NEW(members, &reader->arena, o->entry_count, err);
    for (size_t i = 0; i < o->entry_count; i++) {
        if (!p->folder_of[i]) continue;
        if (p->folder_of[i]->wanted)
            members[count++].entry = &o->entries[i];
        else
            reader->files_left_out++;
    }
    qsort_r(members, count, sizeof *members, compare_members, o);
    o->table->members = members;
    const col_folder *last = NULL;
    for (const col_folder *f = p->folders; f < p->folders + p->folder_count; last = f++)
        o->table->partitions_left_out += !f->wanted && (!last || folder_compare(p, last, f) != 0);

    ARENA_NEW(reader->files, &reader->arena, count, err);
    reader->file_count = count;
    const col_folder *previous = NULL;
    for (size_t m = 0; m < count; m++) {
        size_t i = (size_t)(members[m].entry - o->entries);
        const col_folder *folder = p->folder_of[i];
        if (previous)
            members[m].partition =
                members[m - 1].partition + (folder_compare(p, previous, folder) != 0);
        previous = folder;
        COL_TRY(partitioning_constants(p, folder, o->files[i], &reader->files[m].constants, err));
        reader->files[m].file = o->files[i];
        o->files[i] = NULL;
    }
    return COL_OK;
}

static col_status open_files(opener *o, col_error *err) {
    col_arena *arena = &o->reader->arena;
    ARENA_NEW(o->files, arena, o->entry_count, err);
    ARENA_ARRAY(o->chosen, arena, o->entry_count, err);
    COL_TRY(partitioning_init(&o->partitioning, arena, &o->table->listing, err));
    COL_TRY(review(o, err));
    if (o->partitioning.folder_count == 0 ||
        (o->options->partition_filter && o->partitioning.key_count))
        COL_TRY(open_sample(o, err));
    /* A column that the filter names may exist only in files that it rules out. */
    while (choose_unopened(o, true) || (!o->filter_binds && choose_unopened(o, false))) {
        COL_TRY(threads_for(threads_worth(o->options->threads, o->chosen_count), o->chosen_count,
                            open_chosen_file, o, err));
        COL_TRY(review(o, err));
    }
    COL_TRY(consult_newest(o, err));
    return fill_reader(o, err);
}

static void table_free(void *table) {
    listing_free(&((col_table *)table)->listing);
    free(table);
}

col_status table_open_listing(col_listing *listing, const char *path,
                              const col_read_options *options, col_reader **out, col_error *err) {
    opener o = {.options = options,
                .reader = reader_new(path),
                .entries = listing_entries(listing),
                .entry_count = listing_count(listing),
                .stored = type_make(KIND_STRUCT)};
    *out = NULL;
    o.table = o.reader ? calloc(1, sizeof *o.table) : NULL;
    if (!o.table) {
        col_reader_close(o.reader);
        listing_free(listing);
        return col_fail_memory(err);
    }
    o.table->listing = *listing;
    *listing = (col_listing){0};
    o.reader->table = o.table;
    o.reader->table_free = table_free;

    col_status status = open_files(&o, err);
    listing_unlock(&o.table->listing);
    for (size_t i = 0; o.files && i < o.entry_count; i++) file_close(o.files[i]);
    if (status == COL_OK)
        *out = o.reader;
    else
        col_reader_close(o.reader);
    return status;
}

col_status table_open_entries(col_buf *entries, const char *path, unsigned threads,
                              col_reader **out, col_error *err) {
    col_listing listing = {.entries = *entries};
    *entries = (col_buf){0};
    *out = NULL;
    if (!listing.entries.failed)
        return table_open_listing(&listing, path, &(col_read_options){.threads = threads}, out,
                                  err);
    listing_free(&listing);
    return col_fail_memory(err);
}

size_t table_partitions_left_out(const col_reader *reader) {
    const col_table *table = reader->table;
    return table ? table->partitions_left_out : 0;
}

bool listing_has_schema(const col_listing *listing) {
    for (size_t i = 0; i < listing_count(listing); i++)
        if (listing_entries(listing)[i].kind != ENTRY_EMPTY) return true;
    return false;
}

static col_status list_paths(col_listing *listing, const char *const *paths, size_t count,
                             col_error *err) {
    for (size_t i = 0; i < count; i++) {
        size_t before = listing_count(listing);
        COL_TRY(listing_add(listing, paths[i], err));
        if (listing_count(listing) == before)
            return col_fail(err, COL_EIO, "%s: the directory holds no ORC files", paths[i]);
    }
    return listing_share_base(listing, err);
}

static col_status ask_leave(const col_listing *listing, const col_read_options *options,
                            col_error *err) {
    for (size_t i = 0; options->may_read && i < listing_count(listing); i++) {
        const char *path = listing_entries(listing)[i].path;
        int errnum = options->may_read(options->context, path);
        if (errnum) return col_fail_errno(err, errnum, "%s", path);
    }
    return COL_OK;
}

/* Whether a path that did not open as one ORC file stands for something else. */
static bool needs_listing(const char *path) {
    struct stat info;
    if (stat(path, &info) != 0) return path_is_glob(path);
    if (S_ISDIR(info.st_mode)) return true;
    col_buf sibling = {0};
    buf_printf(&sibling, "%s" FLUSH_SUFFIX, path);
    bool unfinished = stat(buf_cstr(&sibling), &info) == 0;
    buf_free(&sibling);
    return unfinished;
}

col_status table_open(const char *const *paths, size_t path_count, const col_read_options *options,
                      col_reader **out, col_error *err) {
    col_read_options ours;
    *out = NULL;
    COL_TRY(options_copy(&ours, sizeof ours, options, err));
    if (path_count == 0 || !paths[0]) return col_fail(err, COL_EINVAL, "no path to read");
    if (path_count == 1) { /* Tried first, so that a single file costs no further system call. */
        col_file *file;
        col_error failure; /* Not the caller's, which is written only if the whole call fails. */
        col_status status = file_open(paths[0], memory_limit(&ours), true, &file, &failure);
        if (status == COL_OK) return reader_from_file(file, out, err);
        if (!needs_listing(paths[0])) {
            if (err) *err = failure;
            return col_fail_within(err, status, "%s", paths[0]);
        }
    }
    col_listing listing = {.threads = ours.threads};
    col_status status = list_paths(&listing, paths, path_count, err);
    if (status == COL_OK) status = ask_leave(&listing, &ours, err);
    if (status == COL_OK) return table_open_listing(&listing, paths[0], &ours, out, err);
    listing_free(&listing);
    return status;
}

col_status col_reader_open(const char *path, const col_read_options *options, col_reader **out,
                           col_error *err) {
    return table_open(&path, 1, options, out, err);
}
