/* Sizing hash tables ahead. A grouping of a whole table has at least as many groups as any of its
 * key columns has values, and the sketches know how many those are. */
#include "query/query.h"

enum { FEWEST_ROWS = 100000, FEWEST_KEYS = 4096, BYTES_PER_KEY = 256, FIXED_KEY_BYTES = 9 };

/* Widens *keys by one more key column. */
static col_status add_key(col_query *query, const col_syntax *syntax, col_expected_keys *keys,
                          col_error *err) {
    const col_type *column;
    col_column_summary summary;
    if (syntax->kind != SYNTAX_COLUMN) return COL_OK;
    COL_TRY(syntax_find_column(syntax, query->schema, &column, err));
    COL_TRY(table_column_stats(query->reader, NULL, column, DISTINCT_ROUGH, &query->arena, &summary,
                               err));
    const col_stats *stats = &summary.stats;
    bool sized = column->form == FORM_STR && stats->has_sum && stats->count;
    keys->count = COL_MAX(keys->count, (size_t)COL_MAX(summary.distinct, 0));
    keys->bytes += sized ? (size_t)(stats->sum.i128 / stats->count) + 1 : FIXED_KEY_BYTES;
    return COL_OK;
}

/* From the table's keys and the bytes of one, to one thread's keys and the bytes of them all. The
 * figures come from files, so they are held to a share of the memory limit. */
static col_expected_keys per_thread(const col_query *query, const col_aggregation *aggregation,
                                    col_expected_keys keys) {
    uint64_t memory = aggregation->memory_limit / (aggregation->aggregate_count + 1);
    uint64_t most = COL_MIN(query->scan->plan.counters.rows_planned, memory / BYTES_PER_KEY);
    size_t count = COL_MIN(keys.count, most / aggregation->threads);
    if (count < FEWEST_KEYS) return (col_expected_keys){0};
    return (col_expected_keys){count, count * COL_MIN(keys.bytes, BYTES_PER_KEY / 4)};
}

col_status expect_groups(col_query *query, col_step *step, col_error *err) {
    col_aggregation *aggregation = &step->aggregation;
    bool follows_scan = query->scan && step == &query->steps[2] && step[-1].kind == STEP_SELECT &&
                        query->steps->kind == STEP_SCAN;
    if (!follows_scan || query->select.where || query->options.no_pushdown ||
        query->scan->plan.counters.rows_planned < FEWEST_ROWS)
        return COL_OK;
    col_expected_keys groups = {0}, *expected;
    ARENA_NEW(expected, &query->arena, aggregation->aggregate_count + 1, err);
    for (size_t k = 0; k < aggregation->key_count; k++)
        COL_TRY(add_key(query, step[-1].means[k], &groups, err));
    expected[0] = per_thread(query, aggregation, groups);
    for (size_t i = 0; i < aggregation->aggregate_count; i++) {
        col_expected_keys pairs = groups;
        if (!aggregation->aggregates[i].distinct) continue;
        COL_TRY(add_key(query, step[-1].means[aggregation->aggregates[i].input], &pairs, err));
        expected[i + 1] = per_thread(query, aggregation, pairs);
    }
    aggregation->expected = expected;
    return COL_OK;
}
