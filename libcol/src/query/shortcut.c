/* count, min and max without reading data. Every file must match wholly or not at all, and every
 * statistic used must be exact; in any doubt the query scans. */
#include "query/query.h"

/* *out is left without files if the filter takes part of one. */
static col_status matching_files(col_query *query, col_file_set *out, col_error *err) {
    size_t *files, count = 0;
    ARENA_ARRAY(files, &query->arena, query->reader->file_count, err);
    for (size_t i = 0; i < query->reader->file_count; i++) {
        col_verdict verdict = query->scan->plan.files[i].ruling.verdict;
        if (!query->reader->files[i].file->rows || verdict == MATCH_NONE) continue;
        if (verdict == MATCH_SOME && query->scan->condition_count) return COL_OK;
        files[count++] = i;
    }
    *out = (col_file_set){files, count};
    return COL_OK;
}

static bool is_answerable(const col_aggregate *aggregate, const col_type *column) {
    if (aggregate->function == AGGREGATE_COUNT)
        return !aggregate->distinct && (column || !aggregate->input_type);
    return column && (aggregate->function == AGGREGATE_MIN || aggregate->function == AGGREGATE_MAX);
}

static bool answer(const col_aggregate *aggregate, const col_stats *stats, col_datum *out) {
    if (aggregate->function == AGGREGATE_COUNT) {
        out->value.i64 = (int64_t)stats->count;
        return stats->has_count;
    }
    out->is_null = stats->no_values;
    out->value = aggregate->function == AGGREGATE_MIN ? stats->min : stats->max;
    if (stats->no_values) return true;
    /* Statistics do not tell -0.0 from 0.0. */
    if (aggregate->type.form == FORM_F64 && out->value.f64 == 0) return false;
    return stats->has_bounds && stats->exact;
}

col_status statistics_answer(col_query *query, const col_aggregation *aggregation,
                             const col_type *const *arguments, const col_datum **values,
                             col_error *err) {
    for (size_t i = 0; i < aggregation->aggregate_count; i++)
        if (!is_answerable(&aggregation->aggregates[i], arguments[i])) return COL_OK;
    col_file_set set = {0};
    COL_TRY(matching_files(query, &set, err));
    if (!set.files) return COL_OK;

    col_stats all_rows = stats_empty();
    for (size_t i = 0; i < set.count; i++)
        all_rows.count += query->reader->files[set.files[i]].file->rows;
    col_datum *answers;
    ARENA_NEW(answers, &query->arena, aggregation->aggregate_count, err);
    for (size_t i = 0; i < aggregation->aggregate_count; i++) {
        col_column_summary summary = {.stats = all_rows};
        if (arguments[i] && set.count)
            COL_TRY(table_column_stats(query->reader, &set, arguments[i], DISTINCT_ROUGH,
                                       &query->arena, &summary, err));
        if (!answer(&aggregation->aggregates[i], &summary.stats, &answers[i])) return COL_OK;
    }
    *values = answers;
    return COL_OK;
}
