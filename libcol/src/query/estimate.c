/* The rows and bytes that each step is expected to give, from indexes and sketches alone. Bytes are
 * those of plain values, as vector_bytes counts them. */
#include "query/explain.h"
#include "type/calendar.h"

enum { GUESSED_LENGTH = 20, LENGTH_BYTES = 4 };

typedef struct {
    col_query *query;
    const col_column_summary *columns;
} estimator;

typedef struct {
    double distinct, width;
} profile;

static double plain_width(const col_type *type) {
    bool fixed = type_is_flat(type) && type->form != FORM_STR;
    return fixed ? (double)form_width(type->form) : GUESSED_LENGTH + LENGTH_BYTES;
}

static profile column_profile(const col_type *type, const col_column_summary *summary) {
    profile p = {INFINITY, plain_width(type)};
    if (!summary) return p;
    const col_stats *stats = &summary->stats;
    if (type->form == FORM_STR && stats->has_sum && summary->rows)
        p.width = (double)stats->sum.i128 / (double)summary->rows + LENGTH_BYTES;
    if (type->form == FORM_I64 && stats->has_bounds)
        p.distinct = (double)stats->max.i64 - (double)stats->min.i64 + 1;
    if (summary->distinct >= 0) p.distinct = (double)summary->distinct;
    p.distinct += !stats->no_nulls;
    return p;
}

static const col_column_summary *find_summary(const estimator *e, const col_syntax *syntax,
                                              const col_type **column) {
    const col_scan *scan = e->query->scan;
    if (syntax->kind != SYNTAX_COLUMN ||
        syntax_find_column(syntax, e->query->schema, column, NULL) != COL_OK)
        return NULL;
    for (size_t slot = 0; scan && slot < scan->scope.count; slot++)
        if (scan->scope.columns[slot] == *column) return &e->columns[slot];
    return NULL;
}

static double year_count(const estimator *e, const col_syntax *argument) {
    const col_type *column;
    const col_column_summary *summary = find_summary(e, argument, &column);
    if (!summary || !summary->stats.has_bounds) return INFINITY;
    int64_t first = summary->stats.min.i64, last = summary->stats.max.i64;
    if (type_is_timestamp(column)) {
        first = floor_div(timestamp_seconds(summary->stats.min.i128), SECONDS_PER_DAY);
        last = floor_div(timestamp_seconds(summary->stats.max.i128), SECONDS_PER_DAY);
    } else if (column->kind != KIND_DATE) {
        return INFINITY;
    }
    return (double)(date_from_days(last).year - date_from_days(first).year + 1);
}

/* At most one result for each combination of the operands. */
static double distinct_results(const estimator *e, const col_syntax *syntax) {
    static const struct {
        const char *function;
        double results;
    } parts[] = {{"month", 12}, {"day", 31}, {"hour", 24}};
    const col_type *column;
    const col_column_summary *summary = find_summary(e, syntax, &column);
    if (summary) return column_profile(column, summary).distinct;
    if (syntax->kind == SYNTAX_COLUMN || syntax_is_aggregate(syntax)) return INFINITY;
    double results = 1;
    for (size_t i = 0; i < syntax->operand_count; i++)
        results *= fmax(distinct_results(e, syntax->operands[i]), 1);
    if (syntax->kind >= SYNTAX_COMPARE) return fmin(results, 2);
    if (syntax->kind != SYNTAX_CALL || syntax->operand_count != 1) return results;
    for (size_t i = 0; i < COL_COUNT(parts); i++)
        if (strcmp(syntax->name, parts[i].function) == 0) return fmin(results, parts[i].results);
    return strcmp(syntax->name, "year") ? results : fmin(results, year_count(e, *syntax->operands));
}

static double row_width(const estimator *e, const col_step *step) {
    double width = 0;
    for (size_t i = 0; i < step->schema->child_count; i++) {
        const col_type *column;
        const col_column_summary *summary = NULL;
        if (step->kind == STEP_SCAN && e->query->scan)
            summary = &e->columns[e->query->scan->output_slots[i]];
        else if (step->means)
            summary = find_summary(e, step->means[i], &column);
        width += column_profile(&step->schema->children[i], summary).width;
    }
    return width;
}

static col_status filtered_rows(const estimator *e, const col_step *step, double *rows,
                                col_error *err) {
    col_stats *nothing;
    uint64_t *distinct;
    ARENA_NEW(nothing, &e->query->arena, step->schema->child_count, err);
    ARENA_NEW(distinct, &e->query->arena, step->schema->child_count, err);
    if (!isnan(*rows))
        *rows = ceil(*rows * expr_selectivity(step->condition, nothing, distinct, (uint64_t)*rows));
    return COL_OK;
}

static double grouped_rows(const estimator *e, const col_step *step, double input) {
    if (!step->aggregation.key_count) return 1;
    double groups = 1;
    for (size_t i = 0; i < step->aggregation.key_count; i++)
        groups *= fmax(distinct_results(e, step->means[i]), 1);
    return groups < input ? groups : input;
}

static col_status estimate_steps(const estimator *e, col_amount *by_step, col_error *err) {
    const col_query *query = e->query;
    double rows = 1;
    for (size_t i = 0; i < query->step_count; i++) {
        const col_step *step = &query->steps[i];
        if (step->kind == STEP_SCAN && query->scan)
            rows = (double)query->scan->plan.counters.rows_estimated;
        if (step->kind == STEP_TEXT) rows = UNKNOWN_AMOUNT;
        if (step->kind == STEP_FILTER) COL_TRY(filtered_rows(e, step, &rows, err));
        if (step->kind == STEP_GROUP) rows = grouped_rows(e, step, rows);
        if (step->kind == STEP_SORT && rows > (double)step->sort.limit)
            rows = (double)step->sort.limit;
        by_step[i] = (col_amount){rows, rows * row_width(e, step)};
    }
    return COL_OK;
}

/* ---- The statistics behind the estimates ---- */

static col_status gather_statistics(col_query *query, col_explanation *out, col_error *err) {
    const col_scope *scope = &query->scan->scope;
    const col_type **lacking;
    size_t lacking_count = 0, known_count = 0;
    ARENA_NEW(out->columns, &query->arena, scope->count, err);
    ARENA_ARRAY(lacking, &query->arena, scope->count, err);
    for (size_t slot = 0; slot < scope->count; slot++) {
        col_column_summary *summary = &out->columns[slot];
        COL_TRY(table_column_stats(query->reader, NULL, scope->columns[slot], DISTINCT_ROUGH,
                                   &query->arena, summary, err));
        if (summary->state != STATS_COMPLETE) lacking[lacking_count++] = scope->columns[slot];
        known_count += summary->state != STATS_NONE;
    }
    out->column_statistics = !lacking_count ? STATS_COMPLETE
                             : known_count  ? STATS_PARTIAL
                                            : STATS_NONE;

    col_table_stats basic; /* Every ORC file has its row count, but not always its raw size. */
    COL_TRY(table_stats(query->reader, NULL, &basic, err));
    out->basic_statistics = basic.raw_bytes < 0 ? STATS_PARTIAL : STATS_COMPLETE;
    if (!lacking_count && basic.raw_bytes >= 0) return COL_OK;

    col_buf text = {0};
    buf_puts(&text, "Some statistics are missing, so the estimates are rough. Run: ");
    print_analyze_statement(query->statement.path, lacking, basic.raw_bytes < 0 ? 0 : lacking_count,
                            &text);
    return texts_add(&query->arena, &out->warnings, arena_take(&query->arena, &text), err);
}

col_status explain_estimates(col_query *query, col_explanation *out, col_amount *by_step,
                             col_error *err) {
    if (query->scan) COL_TRY(gather_statistics(query, out, err));
    if (!query->statement.path) out->basic_statistics = out->column_statistics = STATS_COMPLETE;
    if (query->text)
        COL_TRY(texts_add(&query->arena, &out->warnings,
                          "Text has no statistics and no indexes, so all of it is read. Load it "
                          "with colconvert to get both.",
                          err));
    if (query->text && !out->analyzed)
        COL_TRY(texts_add(&query->arena, &out->warnings,
                          "The types shown are guessed from a sample of the text.", err));
    return estimate_steps(&(estimator){query, out->columns}, by_step, err);
}

col_status estimate_share(col_query *query, const col_explanation *explanation,
                          const col_expr *condition, double *out, col_error *err) {
    size_t count = query->scan->scope.count;
    col_stats *stats;
    uint64_t *distinct;
    ARENA_ARRAY(stats, &query->arena, count, err);
    ARENA_ARRAY(distinct, &query->arena, count, err);
    for (size_t slot = 0; slot < count; slot++) {
        stats[slot] = explanation->columns[slot].stats;
        distinct[slot] = (uint64_t)COL_MAX(explanation->columns[slot].distinct, 0);
    }
    *out = expr_selectivity(condition, stats, distinct, explanation->funnel.all_rows);
    return COL_OK;
}
