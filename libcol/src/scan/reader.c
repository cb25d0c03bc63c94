/* Readers, and how the columns of their files map to their schema. */
#include "scan/reader.h"

#include "type/number.h"

col_reader *reader_new(const char *path) {
    col_reader *reader = calloc(1, sizeof *reader);
    if (!reader) return NULL;
    atomic_init(&reader->references, 1);
    pthread_mutex_init(&reader->arena_lock, NULL);
    if ((reader->path = arena_strdup(&reader->arena, path))) return reader;
    col_reader_close(reader);
    return NULL;
}

col_status reader_from_file(col_file *file, col_reader **out, col_error *err) {
    col_reader *reader = reader_new(file->path);
    if (reader) reader->files = arena_zalloc(&reader->arena, 1, sizeof *reader->files);
    if (!reader || !reader->files) {
        file_close(file);
        col_reader_close(reader);
        *out = NULL;
        return col_fail_memory(err);
    }
    reader->files[0].file = file;
    reader->file_count = 1;
    reader->schema = file->schema;
    *out = reader;
    return COL_OK;
}

col_reader *reader_retain(col_reader *reader) {
    atomic_fetch_add(&reader->references, 1);
    return reader;
}

void col_reader_close(col_reader *reader) {
    if (!reader || atomic_fetch_sub(&reader->references, 1) > 1) return;
    if (reader->table_free) reader->table_free(reader->table);
    for (size_t i = 0; i < reader->file_count; i++) file_close(reader->files[i].file);
    pthread_mutex_destroy(&reader->arena_lock);
    arena_free(&reader->arena);
    free(reader);
}

/* The child of a stored type that holds the child at `place` of the wanted one. */
static const col_type *stored_child(const col_type *stored, const col_type *wanted, size_t place) {
    const col_type *child = &wanted->children[place];
    const col_type *in_place = place < stored->child_count ? &stored->children[place] : NULL;
    if (stored->kind != KIND_STRUCT || (in_place && strcmp(in_place->name, child->name) == 0))
        return in_place;
    /* A name that matches only by ignoring case may belong to another of the wanted fields. */
    const col_type *field = type_field(stored, str_from(child->name));
    return field && type_field(wanted, str_from(field->name)) == child ? field : NULL;
}

static bool children_read_as(const col_type *stored, const col_type *wanted) {
    uint32_t matched = 0;
    for (uint32_t i = 0; i < wanted->child_count; i++) {
        const col_type *child = stored_child(stored, wanted, i);
        if (child ? !type_reads_as(child, &wanted->children[i]) : stored->kind != KIND_STRUCT)
            return false;
        matched += child != NULL;
    }
    return matched == stored->child_count;
}

bool type_reads_as(const col_type *stored, const col_type *wanted) {
    if (type_is_integer(stored)) return type_is_integer(wanted) && stored->kind <= wanted->kind;
    if (stored->kind == KIND_FLOAT) return wanted->form == FORM_F64;
    if (type_is_text(stored) && wanted->kind == KIND_STRING) return true;
    bool same_kind =
        stored->kind == wanted->kind || (stored->kind == KIND_CHAR && wanted->kind == KIND_VARCHAR);
    return same_kind && stored->max_length <= wanted->max_length &&
           stored->scale <= wanted->scale &&
           stored->precision - stored->scale <= wanted->precision - wanted->scale &&
           children_read_as(stored, wanted);
}

const col_type *reader_stored_column(const col_file *file, const col_type *column) {
    if (!column->parent) return file->schema;
    const col_type *parent = reader_stored_column(file, column->parent);
    if (!parent || parent->kind != column->parent->kind) return NULL;
    if (parent == column->parent) return column;
    return stored_child(parent, column->parent, (size_t)(column - column->parent->children));
}

const col_datum *reader_constant(const col_reader *reader, size_t file, const col_type *column) {
    for (size_t i = 0; i < reader->constant_count; i++)
        if (column == &reader->schema->children[reader->constant_columns[i]])
            return &reader->files[file].constants[i];
    return NULL;
}

static void widen_decimal(col_value *value, const col_type *stored, const col_type *wanted) {
    col_i128 unscaled = stored->form == FORM_I64 ? value->i64 : value->i128;
    value->i128 = unscaled * powers_of_ten[wanted->scale - stored->scale];
    if (wanted->form == FORM_I64) value->i64 = (int64_t)value->i128;
}

void stats_widen(col_stats *stats, const col_type *stored, const col_type *wanted) {
    if (stored->kind != KIND_DECIMAL || type_equal(stored, wanted)) return;
    stats->has_sum =
        stats->has_sum && decimal_rescale(stats->sum.i128, wanted->scale - stored->scale,
                                          DECIMAL_MAX_DIGITS, ROUND_NEVER, &stats->sum.i128);
    if (!stats->has_bounds) return;
    widen_decimal(&stats->min, stored, wanted);
    widen_decimal(&stats->max, stored, wanted);
}

col_status reader_file_stats(const col_reader *reader, size_t index, const col_type *column,
                             col_arena *arena, col_stats *out, col_error *err) {
    const col_file *file = reader->files[index].file;
    const col_datum *constant = reader_constant(reader, index, column);
    const col_type *stored = constant ? NULL : reader_stored_column(file, column);
    if (!stored) {
        *out =
            stats_constant(column, constant ? constant : &(col_datum){.is_null = true}, file->rows);
        return COL_OK;
    }
    COL_TRY_WITHIN(file_stats(file, stored, arena, out, err), err, "%s: tail", file->path);
    stats_widen(out, stored, column);
    return COL_OK;
}
