#include "table/facts.h"

/* A file's hashes are of its own values, which widening a decimal changes. */
static bool hashes_agree(const col_type *stored, const col_type *column) {
    return stored && stored->form == column->form && stored->scale == column->scale;
}

col_status facts_in_file(const col_reader *reader, size_t file, const col_type *column,
                         col_arena *arena, col_facts *out, col_error *err) {
    const col_file *opened = reader->files[file].file;
    const col_stats *stats = &out->stats;
    *out = (col_facts){.stats = stats_empty()};
    if (opened->rows > 0) COL_TRY(reader_file_stats(reader, file, column, arena, &out->stats, err));
    if (!type_is_flat(column) || stats->no_values ||
        (stats->has_bounds && stats->exact &&
         value_compare(column->form, &stats->min, &stats->max) == 0)) {
        out->source = SKETCH_NEEDLESS;
        out->distinct = stats->has_bounds && !stats->no_values;
        return COL_OK;
    }
    const col_type *stored = reader_stored_column(opened, column);
    if (hashes_agree(stored, column)) out->distinct = file_distinct(opened, stored);
    if (out->distinct) out->source = SKETCH_IN_FILE;
    return COL_OK;
}

col_status facts_in_side_file(const col_side_file *side, const col_file *file,
                              const col_type *column, col_arena *arena, col_facts *facts,
                              col_error *err) {
    if (side->count == 0) return COL_OK;
    col_str key;
    COL_TRY(side_key(arena, column, &key, err));
    col_facts found = {.source = type_is_flat(column) ? SKETCH_IN_SIDE_FILE : SKETCH_NEEDLESS,
                       .side = *side,
                       .entry = side_file_find(side, key)};
    if (found.entry && side_summary_decode(found.entry->summary, column, file->rows, &found.stats,
                                           &found.distinct))
        *facts = found;
    return COL_OK;
}

bool facts_are_complete(const col_facts *facts, const col_type *column) {
    const col_stats *stats = &facts->stats;
    if (stats->no_values) return true;
    if (!stats->has_count || facts->source == SKETCH_UNKNOWN) return false;
    if (column->form == FORM_STR && !(stats->has_sum && stats->has_max_length)) return false;
    if (column->form == FORM_BOOL && !stats->has_sum) return false;
    return !type_is_flat(column) || column->kind == KIND_BINARY ||
           (stats->has_bounds && stats->exact);
}
