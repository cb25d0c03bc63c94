/* EXPLAIN: runs the query if asked to, and describes its steps as stages and operators. */
#include "query/explain.h"

col_status texts_add(col_arena *arena, col_texts *texts, const char *text, col_error *err) {
    COL_TRY_ALLOC(text, err);
    LIST_APPEND(arena, texts->items, texts->count, text, err);
    return COL_OK;
}

const char *expr_text(col_arena *arena, const col_expr *expr) {
    col_buf text = {0};
    expr_print(expr, &text);
    return arena_take(arena, &text);
}

/* ---- Running the query, with its rows thrown away ---- */

typedef struct {
    col_sink sink;
    uint64_t limit;
    atomic_uint_fast64_t rows;
} discarder;

static col_status discard_open(col_sink *sink, void **lane, col_error *err) {
    (void)err;
    *lane = sink;
    return COL_OK;
}

static col_status discard(void *lane, size_t split, const col_batch *batch, col_error *err) {
    (void)split, (void)err;
    discarder *d = lane;
    if (atomic_fetch_add(&d->rows, batch->rows) + batch->rows >= d->limit) d->sink.satisfied = true;
    return COL_OK;
}

static col_status run_query(col_query *query, col_error *err) {
    discarder d = {{.open = discard_open, .consume = discard}, .limit = query->select.limit};
    COL_TRY(query_start(query, err));
    return pipeline_run(query->source, &d.sink, query_fetch_threads(query), query->options.cancel,
                        err);
}

/* ---- Stages and operators ---- */

typedef struct {
    col_query *query;
    col_explanation *out;
    uint64_t stage_start;
    col_plan_operator *last;
    col_error *err;
} describer;

static double milliseconds(uint64_t from, uint64_t to) {
    return to > from ? (double)(to - from) / 1e6 : 0;
}

/* Ends the present stage, if there is one, at `now`. */
static void begin_stage(describer *d, const char *name, unsigned threads, uint64_t now) {
    col_explanation *out = d->out;
    if (out->stage_count) {
        now = COL_MAX(now, d->stage_start);
        out->stages[out->stage_count - 1].milliseconds = milliseconds(d->stage_start, now);
    }
    d->stage_start = now;
    out->stages[out->stage_count++] = (col_stage){name, threads, 0};
}

static void add_operator(describer *d, const char *name, const col_step *step,
                         col_amount estimate) {
    d->last = &d->out->operators[d->out->operator_count++];
    *d->last = (col_plan_operator){name,
                                   d->out->stage_count,
                                   .output = step->schema,
                                   estimate,
                                   {(double)step->meter.rows, (double)step->meter.bytes}};
}

static col_status add_value(describer *d, const char *property, const char *text) {
    col_plan_operator *op = d->last;
    if (!op->property_count || strcmp(op->properties[op->property_count - 1].name, property) != 0)
        op->properties[op->property_count++].name = property;
    return texts_add(&d->query->arena, &op->properties[op->property_count - 1].values, text,
                     d->err);
}

static col_status add_expression(describer *d, const char *property, const col_expr *expr) {
    return add_value(d, property, expr_text(&d->query->arena, expr));
}

static col_status add_limit(describer *d) {
    if (d->query->select.limit == NO_LIMIT) return COL_OK;
    return add_value(d, "limit",
                     arena_printf(&d->query->arena, "%" PRIu64, d->query->select.limit));
}

static col_status describe_group(describer *d, const col_step *step) {
    for (size_t i = 0; i < step->schema->child_count; i++)
        COL_TRY(add_value(d, i < step->aggregation.key_count ? "keys" : "aggregates",
                          step->schema->children[i].name));
    return COL_OK;
}

static col_status describe_sort(describer *d, const col_step *step) {
    for (const col_sort_key *key = step->sort.keys; key < step->sort.keys + step->sort.key_count;
         key++)
        COL_TRY(add_value(d, "keys",
                          arena_printf(&d->query->arena, "%s %s NULLS %s",
                                       step->schema->children[key->column].name,
                                       key->descending ? "DESC" : "ASC",
                                       key->nulls_first ? "FIRST" : "LAST")));
    return add_limit(d);
}

static col_status describe_properties(describer *d, const col_step *step) {
    const col_query *query = d->query;
    if (step == query->steps && query->statement.path)
        COL_TRY(add_value(d, "path", query->statement.path));
    for (size_t i = 0; step == query->steps && query->scan && i < query->scan->condition_count; i++)
        COL_TRY(add_expression(d, "filter", query->scan->conditions[i].expr));
    for (size_t i = 0; step->columns && i < step->schema->child_count; i++)
        COL_TRY(add_expression(d, "expressions", step->columns[i]));
    switch (step->kind) {
    case STEP_FILTER: return add_expression(d, "filter", step->condition);
    case STEP_STATISTICS:
    case STEP_GROUP: return describe_group(d, step);
    case STEP_SORT: return describe_sort(d, step);
    default: return COL_OK;
    }
}

/* Grouping and sorting have a half that each thread does as rows arrive, which ends a stage. */
static col_status describe_first_half(describer *d, const col_step *step, col_amount input,
                                      col_amount result) {
    unsigned threads = d->out->stages[d->out->stage_count - 1].threads;
    bool top = step->sort.limit != NO_LIMIT;
    double rows = fmin(input.rows, result.rows * threads), found = (double)step->partial_rows;
    if (step->kind == STEP_GROUP && !step->aggregation.key_count) rows = threads;
    if (step->kind == STEP_SORT) found = top ? UNKNOWN_AMOUNT : (double)step[-1].meter.rows;
    const char *name = step->kind == STEP_GROUP ? "Group By (partial)"
                       : top                    ? "Top N (partial)"
                                                : "Sort (partial)";
    add_operator(d, name, step, (col_amount){rows, result.bytes / fmax(result.rows, 1) * rows});
    col_amount *actual = &d->last->actual;
    *actual = (col_amount){found, actual->bytes / fmax(actual->rows, 1) * found};
    d->last->milliseconds = milliseconds(0, step[-1].meter.consuming);
    begin_stage(d, "merge", query_threads(d->query), step[-1].meter.ended);
    return describe_properties(d, step);
}

static col_status describe_step(describer *d, const col_step *step, const col_amount *estimate) {
    static const char *const names[] = {
        [STEP_SCAN] = "Scan",
        [STEP_TEXT] = "Text Scan",
        [STEP_ONE_ROW] = "One Row",
        [STEP_STATISTICS] = "Answer From Statistics",
        [STEP_FILTER] = "Filter",
        [STEP_SELECT] = "Select",
        [STEP_GROUP] = "Group By (merge)",
        [STEP_SORT] = "Sort (merge)",
    };
    bool blocks = step->kind == STEP_GROUP || step->kind == STEP_SORT;
    if (blocks) COL_TRY(describe_first_half(d, step, estimate[-1], *estimate));
    add_operator(d, names[step->kind], step, *estimate);
    uint64_t inside = blocks || step == d->query->steps ? 0 : step[-1].meter.making;
    d->last->milliseconds = milliseconds(inside, step->meter.making);
    if (blocks) d->last->milliseconds += milliseconds(d->stage_start, step->ready);
    return describe_properties(d, step);
}

static col_status describe_steps(describer *d, const col_amount *estimates, uint64_t start,
                                 uint64_t end) {
    const col_query *query = d->query;
    assert(query->step_count);
    bool scans = query->steps->kind == STEP_SCAN || query->steps->kind == STEP_TEXT;
    begin_stage(d, scans ? "scan" : "answer", scans ? query_threads(query) : 1, start);
    for (size_t i = 0; i < query->step_count; i++)
        COL_TRY(describe_step(d, &query->steps[i], &estimates[i]));

    const col_step *last = &query->steps[query->step_count - 1];
    begin_stage(d, "fetch", 1, last->meter.ended);
    d->out->stages[d->out->stage_count - 1].milliseconds = milliseconds(d->stage_start, end);
    add_operator(d, "Fetch", last, amount_at_most(d->last->estimated, (double)query->select.limit));
    d->last->actual = amount_at_most(d->last->actual, (double)query->select.limit);
    return add_limit(d);
}

col_status query_explain(col_query *query, col_buf *out, col_error *err) {
    col_explanation *explanation;
    ARENA_NEW(explanation, &query->arena, 1, err);
    uint64_t opened = meter_clock();
    COL_TRY(query_plan(query, err));
    uint64_t planned = meter_clock();
    explanation->analyzed = query->statement.analyze;
    if (explanation->analyzed) COL_TRY(run_query(query, err));
    uint64_t ended = meter_clock();
    explanation->planning_milliseconds = milliseconds(opened, planned);
    explanation->total_milliseconds = milliseconds(opened, ended);

    col_amount estimates[MOST_STEPS];
    describer d = {query, explanation, .err = err};
    COL_TRY(explain_estimates(query, explanation, estimates, err));
    COL_TRY(describe_steps(&d, estimates, planned, ended));
    if (query->scan) COL_TRY(explain_funnel(query, explanation, err));
    if (query->steps->kind == STEP_SCAN) COL_TRY(explain_advice(query, explanation, err));

    if (query->statement.json)
        explanation_print_json(explanation, out);
    else
        explanation_print_text(explanation, query->options.width, out);
    return buf_status(out, err);
}
