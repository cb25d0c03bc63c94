/* ORDER BY columns, with LIMIT n. The nth keys of any sample of the rows are a threshold that no
 * row of the result lies beyond. As a filter, it lets the scan skip row groups, and read the other
 * columns for few rows. The samples are the keys alone in the first and the last split, which is
 * enough for clustered data; and then, where that is cheap, in all that those leave. */
#include "query/query.h"

enum { FEWEST_SPLITS = 4, ROWS_PER_RESULT = 256 };

typedef struct {
    col_sink sink;
    col_query *query;
    col_sort_request sort; /* Of a sample, by the leading keys that are bare columns. */
    col_sort_key keys[THRESHOLD_KEYS];
    const col_syntax *names[THRESHOLD_KEYS];
    const col_type *columns[THRESHOLD_KEYS];
    uint64_t rows;       /* Of the sample at hand, so far. */
    uint64_t bytes_read; /* For all the samples. */
    bool found;
    col_datum threshold[THRESHOLD_KEYS];
} finder;

/* ---- The threshold as a filter ---- */

/* Joins *to, which may be NULL, with another condition. */
static col_status join(col_arena *arena, col_syntax_kind kind, const col_syntax *other,
                       const col_syntax **to, col_error *err) {
    const col_syntax *operands[] = {*to, other};
    if (*to) return syntax_make(arena, &(col_syntax){.kind = kind}, operands, 2, to, err);
    *to = other;
    return COL_OK;
}

/* A condition that key k comes before its threshold, or also ties with it. */
static col_status make_test(const finder *f, size_t k, bool or_ties, const col_syntax **out,
                            col_error *err) {
    static const col_comparison comparisons[2][2] = {{COL_LT, COL_LE}, {COL_GT, COL_GE}};
    col_arena *arena = &f->query->arena;
    const col_sort_key *key = &f->keys[k];
    const col_syntax *operands[2] = {f->names[k]}, *is_null;
    col_syntax literal = {.kind = SYNTAX_LITERAL, .literal = {COL_BOOLEAN, .integer = or_ties}};
    COL_TRY(syntax_make(arena, &(col_syntax){.kind = SYNTAX_IS_NULL}, operands, 1, &is_null, err));
    if (f->threshold[k].is_null) {
        *out = is_null;
        if (key->nulls_first != or_ties) return syntax_make(arena, &literal, NULL, 0, out, err);
        return or_ties ? COL_OK
                       : syntax_make(arena, &(col_syntax){.kind = SYNTAX_NOT}, out, 1, out, err);
    }
    col_syntax compare = {.kind = SYNTAX_COMPARE,
                          .comparison = comparisons[key->descending][or_ties]};
    COL_TRY(value_to_scalar(arena, f->columns[k], &f->threshold[k].value, &literal.literal, err));
    COL_TRY(syntax_make(arena, &literal, NULL, 0, &operands[1], err));
    COL_TRY(syntax_make(arena, &compare, operands, 2, out, err));
    return key->nulls_first ? join(arena, SYNTAX_OR, is_null, out, err) : COL_OK;
}

/* The WHERE clause, and for keys a and b: a <= x AND (a < x OR b <= y). NULL if there is neither.
 */
static col_status make_filter(const finder *f, const col_syntax **out, col_error *err) {
    col_arena *arena = &f->query->arena;
    const col_syntax *rest = NULL, *before, *up_to;
    for (size_t k = f->found ? f->sort.key_count : 0; k--; rest = up_to) {
        COL_TRY(make_test(f, k, true, &up_to, err));
        if (!rest) continue;
        COL_TRY(make_test(f, k, false, &before, err));
        COL_TRY(join(arena, SYNTAX_OR, rest, &before, err));
        COL_TRY(join(arena, SYNTAX_AND, before, &up_to, err));
    }
    *out = f->query->select.where;
    return rest ? join(arena, SYNTAX_AND, rest, out, err) : COL_OK;
}

/* ---- Samples ---- */

static col_status open_finder(col_sink *sink, void **lane, col_error *err) {
    (void)err;
    *lane = sink;
    return COL_OK;
}

/* Takes a sample's keys in order, and keeps the nth if it is the best threshold yet. */
static col_status keep_last(void *lane, size_t split, const col_batch *batch, col_error *err) {
    (void)split;
    finder *f = lane;
    if ((f->rows += batch->rows) < f->sort.limit) return COL_OK;
    col_datum nth[THRESHOLD_KEYS];
    int order = f->found ? 0 : -1;
    for (size_t k = 0; k < f->sort.key_count; k++) {
        col_vector last;
        COL_TRY(vector_slice(&f->query->arena, &batch->columns[k], batch->rows - 1, 1, &last, err));
        COL_TRY(vector_concat(&f->query->arena, &last, 1, &last, err));
        nth[k] = vector_get(&last, 0);
        if (!order)
            order = sort_key_compare(last.type->form, &f->keys[k], &nth[k], &f->threshold[k]);
    }
    if (order < 0) memcpy(f->threshold, nth, f->sort.key_count * sizeof *nth);
    f->found = true;
    return COL_OK;
}

static col_status sample(finder *f, col_scan *scan, size_t first, size_t count, col_error *err) {
    col_source *source;
    f->rows = 0;
    COL_TRY(scan_source(scan, first, count, &source, err));
    COL_TRY(sort_source(source, &f->sort, &source, err));
    col_status status = pipeline_run(source, &f->sink, 1, f->sort.cancel, err);
    source_destroy(source);
    return status;
}

static col_status take_samples(finder *f, bool only_ends, col_error *err) {
    const col_syntax *filter;
    col_scan *scan;
    COL_TRY(make_filter(f, &filter, err));
    COL_TRY(query_open_scan(f->query, f->columns, f->sort.key_count, filter, &scan, err));
    size_t splits = scan->plan.split_count;
    col_status status = sample(f, scan, 0, only_ends ? COL_MIN(splits, 1) : splits, err);
    if (status == COL_OK && only_ends && splits > 1) status = sample(f, scan, splits - 1, 1, err);
    f->bytes_read += scan->plan.counters.bytes_read + atomic_load(&scan->bytes_read);
    col_scan_close(scan);
    return status;
}

/* ---- The query ---- */

/* A row that raises an error must do so with pushdown as without, so none of those is skipped. */
static bool suits_threshold(const col_query *query) {
    const col_step *select = &query->steps[1], *sort = &query->steps[2];
    const col_scan *scan = query->scan;
    const col_syntax *where = query->select.where;
    if (query->step_count < 3 || query->steps->kind != STEP_SCAN || sort->kind != STEP_SORT ||
        query->options.no_pushdown || scan->plan.split_count < FEWEST_SPLITS || !sort->sort.limit ||
        sort->sort.limit > scan->plan.counters.rows_planned / ROWS_PER_RESULT ||

        (where && (where->depth == LIMIT_EXPR_DEPTH || where->nodes > LIMIT_EXPR_NODES / 2)))
        return false;
    bool can_fail = scan->condition_count && scan->conditions[scan->condition_count - 1].can_fail;
    for (size_t i = 0; i < select->schema->child_count; i++)
        can_fail |= expr_can_fail(select->columns[i]);
    return !can_fail;
}

static col_status choose_keys(finder *f, col_error *err) {
    const col_step *select = &f->query->steps[1];
    const col_sort_request *sort = &f->query->steps[2].sort;
    uint32_t k = 0;
    for (; k < COL_MIN(sort->key_count, THRESHOLD_KEYS); k++) {
        f->keys[k] = (col_sort_key){k, sort->keys[k].descending, sort->keys[k].nulls_first};
        f->names[k] = select->means[sort->keys[k].column];
        if (f->names[k]->kind != SYNTAX_COLUMN) break;
        COL_TRY(syntax_find_column(f->names[k], f->query->schema, &f->columns[k], err));
    }
    f->sort = *sort;
    f->sort.keys = f->keys;
    f->sort.key_count = k;
    return COL_OK;
}

col_status query_apply_threshold(col_query *query, col_error *err) {
    if (!suits_threshold(query)) return COL_OK;
    finder f = {{.open = open_finder, .consume = keep_last}, .query = query};
    COL_TRY(choose_keys(&f, err));
    if (!f.sort.key_count) return COL_OK;
    COL_TRY(take_samples(&f, true, err));
    if (!query->select.where && f.columns[0]->form != FORM_STR &&
        query->scan->scope.count > f.sort.key_count)
        COL_TRY(take_samples(&f, false, err));

    const col_syntax *filter;
    COL_TRY(make_filter(&f, &filter, err));
    atomic_store(&query->scan->bytes_read, f.bytes_read);
    if (filter == query->select.where) return COL_OK;
    col_scan *planned = query->scan, *narrowed;
    size_t count = planned->schema->child_count;
    const col_type **columns;
    ARENA_ARRAY(columns, &query->arena, count, err);
    for (size_t i = 0; i < count; i++)
        columns[i] = planned->scope.columns[planned->output_slots[i]];
    COL_TRY(query_open_scan(query, columns, count, filter, &narrowed, err));
    atomic_store(&narrowed->bytes_read, f.bytes_read);
    col_scan_close(planned);
    query->scan = narrowed;
    query->steps->schema = narrowed->schema;
    memcpy((void *)query->threshold_columns, (const void *)f.columns, sizeof f.columns);
    return COL_OK;
}
