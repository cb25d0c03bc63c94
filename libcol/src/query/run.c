/* Turning steps into sources, each on top of the one before. */
#include "query/query.h"
#include "query/rows.h"

enum { ROWS_PER_THREAD = 8192 }; /* Fewer are read sooner than a thread starts. */

static col_status start_values(col_query *query, const col_step *step, col_error *err) {
    col_rows rows = {&query->arena, .schema = step->schema};
    for (size_t i = 0; i < step->schema->child_count; i++) rows_add(&rows, step->values[i]);
    return rows_source(&rows, &query->source, err);
}

unsigned query_threads(const col_query *query) {
    if (!query->scan) return query->options.threads;
    uint64_t useful = query->scan->plan.counters.rows_planned / ROWS_PER_THREAD;
    return (unsigned)COL_MAX(COL_MIN(useful, query->options.threads), 1);
}

static col_status start_step(col_query *query, col_step *step, col_error *err) {
    if (step->kind == STEP_TEXT) return COL_OK; /* Opening it made the source. */
    col_source *input = query->source, **out = &query->source;
    *out = NULL;
    switch (step->kind) {
    case STEP_SCAN: return scan_source(query->scan, 0, query->scan->plan.split_count, out, err);
    case STEP_FILTER:
    case STEP_SELECT:
        return expr_bound_source(input, step->condition, step->columns, step->schema, out, err);
    case STEP_GROUP:
        step->aggregation.threads = query_threads(query);
        *out = input;
        COL_TRY(expect_groups(query, step, err));
        COL_TRY(aggregate_source(input, &step->aggregation, out, err));
        step->partial_rows = aggregate_partial_groups(*out);
        return COL_OK;
    case STEP_SORT:
        step->sort.threads = query_threads(query);
        return sort_source(input, &step->sort, out, err);
    default: return start_values(query, step, err);
    }
}

col_status query_start(col_query *query, col_error *err) {
    COL_TRY(query_apply_threshold(query, err));
    for (col_step *step = query->steps; step < query->steps + query->step_count; step++) {
        COL_TRY(start_step(query, step, err));
        if (!query->statement.analyze) continue;
        step->ready = meter_clock();
        COL_TRY(meter_attach(&query->arena, &step->meter, &query->source, err));
    }
    return COL_OK;
}

unsigned query_fetch_threads(const col_query *query) {
    bool first_split_will_do = query->select.limit <= ROWS_PER_THREAD && !query->select.where;
    return first_split_will_do || !query->step_count ? 1 : query_threads(query);
}
