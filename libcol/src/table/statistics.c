#include "table/statistics.h"

#include <pthread.h>

#include "table/facts.h"
#include "table/table.h"

typedef struct {
    const col_reader *reader;
    const col_type *column;
    col_distinct_effort effort;
    col_arena *arena, scratch;
    col_file_reader file_reader;
    col_sketch sketch;
    bool distinct_known;
    uint64_t distinct_most, distinct_total; /* Of single files. */
    size_t complete, informed;              /* Files that give all, and anything. */
} merger;

const char *stats_state_name(col_stats_state state) {
    static const char *const names[] = {"NONE", "PARTIAL", "COMPLETE"};
    return names[state];
}

static int64_t count_or_unknown(bool known, col_i128 count) {
    return known && count >= 0 && count <= INT64_MAX ? (int64_t)count : -1;
}

static unsigned raw_width(const col_type *type) {
    switch (type->kind) {
    case KIND_BOOLEAN:
    case KIND_TINYINT: return 1;
    case KIND_SMALLINT: return 2;
    case KIND_INT:
    case KIND_FLOAT:
    case KIND_DATE: return 4;
    case KIND_TIMESTAMP:
    case KIND_INSTANT: return 12;
    default: return (unsigned)form_width(type->form);
    }
}

static int64_t raw_bytes(const col_type *leaf, const col_stats *stats) {
    if (stats->no_values) return 0;
    if (leaf->form == FORM_STR) return count_or_unknown(stats->has_sum, stats->sum.i128);
    return count_or_unknown(stats->has_count, (col_i128)stats->count * raw_width(leaf));
}

static col_status add_side_facts(const col_file *file, const col_type *column, col_arena *arena,
                                 col_facts *facts, col_error *err) {
    col_side_file side;
    COL_TRY(side_file_load(arena, file, &side, err));
    return facts_in_side_file(&side, file, column, arena, facts, err);
}

static col_status merge_sketch(merger *m, const col_file *file, const col_facts *facts,
                               col_error *err) {
    if (facts->source == SKETCH_IN_FILE) {
        COL_TRY(file_reader_attach(&m->file_reader, file, err));
        return file_sketch(&m->file_reader, reader_stored_column(file, m->column), &m->sketch,
                           &m->distinct_known, err);
    }
    if (facts->source == SKETCH_IN_SIDE_FILE) {
        COL_TRY(side_sketch_load(&m->scratch, &facts->side, facts->entry, err));
        m->distinct_known = facts->entry->sketch.ptr != NULL;
        if (m->distinct_known) return sketch_merge_encoded(&m->sketch, facts->entry->sketch, err);
    } else if (facts->distinct) {
        uint64_t hash = value_hash(m->column->form, &facts->stats.min);
        COL_TRY_ALLOC(sketch_add(&m->sketch, &hash, 1), err);
    }
    return COL_OK;
}

/* A bound that was taken from the scratch arena must outlive it. */
static col_status keep_bound(col_arena *arena, col_value *bound, const col_value *latest,
                             col_error *err) {
    if (bound->str.ptr == latest->str.ptr)
        COL_TRY_ALLOC(bound->str.ptr = arena_copy(arena, latest->str.ptr, bound->str.len), err);
    return COL_OK;
}

static col_status merge_file(merger *m, size_t index, col_column_summary *out, col_error *err) {
    const col_file *file = m->reader->files[index].file;
    col_facts facts;
    arena_reset(&m->scratch);
    COL_TRY(facts_in_file(m->reader, index, m->column, &m->scratch, &facts, err));
    if (!facts_are_complete(&facts, m->column))
        COL_TRY(add_side_facts(file, m->column, &m->scratch, &facts, err));
    m->complete += facts_are_complete(&facts, m->column);
    m->informed += file->rows && (facts.stats.has_count || facts.stats.has_bounds);

    out->rows += file->rows;
    stats_merge(m->column, &out->stats, &facts.stats);
    if (m->column->form == FORM_STR && out->stats.has_bounds && facts.stats.has_bounds) {
        COL_TRY(keep_bound(m->arena, &out->stats.min, &facts.stats.min, err));
        COL_TRY(keep_bound(m->arena, &out->stats.max, &facts.stats.max, err));
    }

    m->distinct_known &= facts.source != SKETCH_UNKNOWN;
    if (!m->distinct_known) return COL_OK;
    if (m->effort == DISTINCT_MERGED || facts.source == SKETCH_NEEDLESS) {
        COL_TRY_WITHIN(merge_sketch(m, file, &facts, err), err, "%s", file->path);
    } else {
        m->distinct_most = COL_MAX(m->distinct_most, facts.distinct);
        m->distinct_total += facts.distinct;
    }
    return COL_OK;
}

/* Without sketches: the more that values repeat within files, the more they are taken to be shared
 * between them. */
static uint64_t rough_distinct(const merger *m, const col_stats *stats) {
    double unique = stats->has_count && stats->count
                        ? COL_MIN(1, (double)m->distinct_total / (double)stats->count)
                        : 0;
    return m->distinct_most + (uint64_t)(unique * (double)(m->distinct_total - m->distinct_most));
}

col_status table_column_stats(const col_reader *reader, const col_file_set *set,
                              const col_type *column, col_distinct_effort effort, col_arena *arena,
                              col_column_summary *out, col_error *err) {
    merger m = {reader, column, effort, arena, .distinct_known = type_is_flat(column)};
    size_t count = file_set_count(reader, set);
    *out = (col_column_summary){.stats = stats_empty(), .distinct = -1};
    col_status status = COL_OK;
    for (size_t i = 0; i < count && status == COL_OK; i++)
        status = merge_file(&m, file_set_at(set, i), out, err);
    if (m.distinct_known) {
        uint64_t merged = sketch_estimate(&m.sketch), rough = rough_distinct(&m, &out->stats);
        uint64_t most = out->stats.has_count ? out->stats.count : out->rows;
        out->distinct = (int64_t)COL_MIN(COL_MAX(merged, rough), most);
    }
    out->raw_bytes = type_is_flat(column) ? raw_bytes(column, &out->stats) : 0;
    out->state = m.complete == count ? STATS_COMPLETE : m.informed ? STATS_PARTIAL : STATS_NONE;
    file_reader_free(&m.file_reader);
    sketch_free(&m.sketch);
    arena_free(&m.scratch);
    return status;
}

static void add_count(int64_t *total, int64_t count) {
    if (*total < 0 || count < 0 || __builtin_add_overflow(*total, count, total)) *total = -1;
}

static col_status add_raw_bytes(const col_reader *reader, size_t file, const col_type *node,
                                col_arena *scratch, int64_t *total, col_error *err) {
    for (uint32_t i = 0; i < node->child_count && *total >= 0; i++)
        COL_TRY(add_raw_bytes(reader, file, &node->children[i], scratch, total, err));
    if (!type_is_flat(node)) return COL_OK;
    col_facts facts;
    arena_reset(scratch);
    COL_TRY(facts_in_file(reader, file, node, scratch, &facts, err));
    if (raw_bytes(node, &facts.stats) < 0)
        COL_TRY(add_side_facts(reader->files[file].file, node, scratch, &facts, err));
    add_count(total, raw_bytes(node, &facts.stats));
    return COL_OK;
}

col_status table_stats(const col_reader *reader, const col_file_set *set, col_table_stats *out,
                       col_error *err) {
    size_t count = file_set_count(reader, set);
    *out = (col_table_stats){.files = (int64_t)count};
    col_arena scratch = {0};
    col_status status = COL_OK;
    for (size_t i = 0; i < count && status == COL_OK; i++) {
        size_t index = file_set_at(set, i);
        const col_file *file = reader->files[index].file;
        out->partitions +=
            reader->constant_count && (i == 0 || partition_of(reader, index) !=
                                                     partition_of(reader, file_set_at(set, i - 1)));
        add_count(&out->rows, count_or_unknown(true, file->rows));
        add_count(&out->stored_bytes, count_or_unknown(true, file->size));
        status = add_raw_bytes(reader, index, reader->schema, &scratch, &out->raw_bytes, err);
    }
    arena_free(&scratch);
    return status;
}

col_status col_reader_stats(col_reader *reader, col_table_stats *out, col_error *err) {
    return table_stats(reader, NULL, out, err);
}

static col_status keep_scalar(col_reader *reader, const col_type *column, col_value value,
                              col_scalar *out, col_error *err) {
    if (column->form == FORM_STR)
        COL_TRY_ALLOC(value.str.ptr = arena_copy(&reader->arena, value.str.ptr, value.str.len),
                      err);
    return value_to_scalar(&reader->arena, column, &value, out, err);
}

static col_status describe_column(col_reader *reader, const col_type *column, col_arena *scratch,
                                  col_column_stats *out, col_error *err) {
    col_column_summary summary;
    COL_TRY(table_column_stats(reader, NULL, column, DISTINCT_MERGED, scratch, &summary, err));
    const col_stats *stats = &summary.stats;
    bool is_string = column->form == FORM_STR;
    *out = (col_column_stats){
        .nulls = count_or_unknown(stats->has_count, (col_i128)summary.rows - stats->count),
        .distinct = summary.distinct,
        .total_length = count_or_unknown(is_string && stats->has_sum, stats->sum.i128),
        .max_length = count_or_unknown(is_string && stats->has_max_length, stats->max_length),
        .trues = count_or_unknown(column->form == FORM_BOOL && stats->has_sum, stats->sum.i128)};
    if (!stats->has_bounds || stats->no_values) return COL_OK;

    out->bounds_exact = stats->exact;
    pthread_mutex_lock(&reader->arena_lock);
    col_status status = keep_scalar(reader, column, stats->min, &out->min, err);
    if (status == COL_OK) status = keep_scalar(reader, column, stats->max, &out->max, err);
    pthread_mutex_unlock(&reader->arena_lock);
    return status;
}

col_status col_reader_column_stats(col_reader *reader, const char *column, col_column_stats *out,
                                   col_error *err) {
    const col_type *node;
    COL_TRY(type_find(reader->schema, column, &node, err));
    col_arena scratch = {0};
    col_status status = describe_column(reader, node, &scratch, out, err);
    arena_free(&scratch);
    return status;
}
