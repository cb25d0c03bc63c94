/* A reader's files by partition: PARTITION (...) clauses, and lists of partitions. */
#include "table/facts.h"
#include "table/partition.h"
#include "table/table.h"

typedef struct {
    const col_type *column;
    col_datum datum;
    bool whole_default; /* The default partition by its name, which takes in '' as well as null. */
} wanted_value;

static col_status bind_term(const col_reader *reader, const col_partition_term *term,
                            wanted_value *out, col_error *err) {
    const col_type *column = type_field(reader->schema, str_from(term->column));
    if (!column) return type_no_such_field(reader->schema, str_from(term->column), err);
    if (!is_partition_column(reader, column))
        return col_fail(err, COL_EINVAL, "%s is not partitioned by %s", reader->path, column->name);
    if (!term->has_value) return COL_OK;

    out->column = column;
    out->whole_default = !term->is_null && str_equal(term->text, str_from(DEFAULT_PARTITION));
    out->datum.is_null = term->is_null || out->whole_default;
    if (out->datum.is_null || value_parse(column, term->text, &out->datum.value)) return COL_OK;
    return col_fail(err, COL_EINVAL, "'%.*s' is not a value of %s, whose type is %s",
                    STR_QUOTE(term->text), column->name, kind_table[column->kind].name);
}

static bool file_matches(const col_reader *reader, size_t file, const wanted_value *wanted) {
    if (!wanted->column) return true;
    const col_datum *value = reader_constant(reader, file, wanted->column);
    if (value->is_null) return wanted->datum.is_null;
    if (wanted->datum.is_null)
        return wanted->whole_default && type_is_text(wanted->column) && value->value.str.len == 0;
    return value_compare(wanted->column->form, &value->value, &wanted->datum.value) == 0;
}

col_status table_select(const col_reader *reader, const col_partition_term *terms,
                        size_t term_count, col_arena *arena, col_file_set *out, col_error *err) {
    size_t *files, count = reader->file_count;
    ARENA_ARRAY(files, arena, count, err);
    for (size_t i = 0; i < count; i++) files[i] = i;
    for (const col_partition_term *term = terms; term < terms + term_count; term++) {
        wanted_value wanted = {0};
        COL_TRY(bind_term(reader, term, &wanted, err));
        size_t kept = 0;
        for (size_t i = 0; i < count; i++)
            if (file_matches(reader, files[i], &wanted)) files[kept++] = files[i];
        count = kept;
        col_str shown = term->is_null ? str_from("NULL") : term->text;
        if (count == 0 && term->has_value)
            return col_fail(err, COL_EINVAL, "%s has no such partition: none %shas %s=%.*s",
                            reader->path, term > terms ? "of those named so far " : "",
                            term->column, STR_QUOTE(shown));
    }
    *out = (col_file_set){files, count};
    return COL_OK;
}

static col_status name_partition(const col_reader *reader, size_t file, col_arena *arena,
                                 col_partition *out, col_error *err) {
    *out = (col_partition){.name = "", .location = reader->path};
    if (!reader->constant_count) return COL_OK;
    const col_entry *entry = ((const col_table *)reader->table)->members[file].entry;
    /* Hive's unions leave plain folders below a partition's own. */
    col_str folder = entry_folder(entry);
    const char *last_key = memrchr(folder.ptr, '=', folder.len);
    size_t length = (size_t)(strchrnul(last_key, '/') - folder.ptr);
    COL_TRY_ALLOC(out->name = arena_copy(arena, folder.ptr, length), err);
    COL_TRY_ALLOC(out->location = path_join(arena, entry->base, out->name), err);
    return COL_OK;
}

col_status table_partitions(const col_reader *reader, const col_file_set *set, col_arena *arena,
                            col_partition **out, size_t *count, col_error *err) {
    size_t *files, file_count = file_set_count(reader, set);
    col_partition *partitions;
    ARENA_ARRAY(files, arena, file_count, err);
    ARENA_ARRAY(partitions, arena, file_count + 1, err);
    *out = partitions;
    *count = 0;
    if (!reader->constant_count && file_count == 0)
        return name_partition(reader, 0, arena, &partitions[(*count)++], err);
    for (size_t i = 0; i < file_count; i++) {
        files[i] = file_set_at(set, i);
        if (i == 0 || (reader->constant_count &&
                       partition_of(reader, files[i]) != partition_of(reader, files[i - 1]))) {
            COL_TRY(name_partition(reader, files[i], arena, &partitions[*count], err));
            partitions[(*count)++].files.files = &files[i];
        }
        partitions[*count - 1].files.count++;
    }
    return COL_OK;
}
