/* ORDER BY a column, with LIMIT n. The nth key of any sample of the rows is a threshold that no row
 * of the result lies beyond. As a filter, it lets the scan skip row groups, and read the other
 * columns for few rows. The samples are the key alone in the first and the last split, which is
 * enough for clustered data; and then, where that is cheap, in all that those leave. */
#include "query/query.h"

enum { FEWEST_SPLITS = 4, ROWS_PER_RESULT = 256 };

typedef struct {
    col_sink sink;
    col_query *query;
    col_sort_request sort;
    col_sort_key key;
    const col_syntax *name; /* Of the key's column. */
    const col_type *column;
    uint64_t rows;       /* Of the sample at hand, so far. */
    uint64_t bytes_read; /* For all the samples. */
    bool found;
    col_datum threshold;
} finder;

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
    col_vector last;
    COL_TRY(vector_slice(&f->query->arena, batch->columns, batch->rows - 1, 1, &last, err));
    COL_TRY(vector_concat(&f->query->arena, &last, 1, &last, err));
    col_datum nth = vector_get(&last, 0);
    if (!f->found || sort_key_compare(f->column->form, &f->key, &nth, &f->threshold) < 0)
        f->threshold = nth;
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

/* Joins *to, which may be NULL, with another condition. */
static col_status join(col_arena *arena, col_syntax_kind kind, const col_syntax *other,
                       const col_syntax **to, col_error *err) {
    const col_syntax *operands[] = {*to, other};
    if (*to) return syntax_make(arena, &(col_syntax){.kind = kind}, operands, 2, to, err);
    *to = other;
    return COL_OK;
}

/* The WHERE clause and the threshold together; NULL if there is neither. */
static col_status make_filter(const finder *f, const col_syntax **out, col_error *err) {
    col_arena *arena = &f->query->arena;
    const col_syntax *test = NULL, *operands[2] = {f->name}, *is_null;
    if (f->found && !f->threshold.is_null) {
        col_syntax literal = {.kind = SYNTAX_LITERAL, .depth = 1, .nodes = 1};
        col_syntax compare = {.kind = SYNTAX_COMPARE,
                              .comparison = f->key.descending ? COL_GE : COL_LE};
        COL_TRY(value_to_scalar(arena, f->column, &f->threshold.value, &literal.literal, err));
        COL_TRY(syntax_copy(arena, &literal, &operands[1], err));
        COL_TRY(syntax_make(arena, &compare, operands, 2, &test, err));
    }
    if (f->found && f->key.nulls_first) {
        COL_TRY(
            syntax_make(arena, &(col_syntax){.kind = SYNTAX_IS_NULL}, operands, 1, &is_null, err));
        COL_TRY(join(arena, SYNTAX_OR, is_null, &test, err));
    }
    *out = f->query->select.where;
    return test ? join(arena, SYNTAX_AND, test, out, err) : COL_OK;
}

static col_status take_samples(finder *f, bool only_ends, col_error *err) {
    const col_syntax *filter;
    col_scan *scan;
    COL_TRY(make_filter(f, &filter, err));
    COL_TRY(query_open_scan(f->query, &f->column, 1, filter, &scan, err));
    size_t splits = scan->plan.split_count;
    col_status status = sample(f, scan, 0, only_ends ? COL_MIN(splits, 1) : splits, err);
    if (status == COL_OK && only_ends && splits > 1) status = sample(f, scan, splits - 1, 1, err);
    f->bytes_read += scan->plan.counters.bytes_read + atomic_load(&scan->bytes_read);
    col_scan_close(scan);
    return status;
}

/* A row that raises an error must do so with pushdown as without, so none of those is skipped. */
static bool suits_threshold(const col_query *query) {
    const col_step *select = &query->steps[1], *sort = &query->steps[2];
    const col_scan *scan = query->scan;
    const col_syntax *where = query->select.where;
    if (query->step_count < 3 || query->steps->kind != STEP_SCAN || sort->kind != STEP_SORT ||
        query->options.no_pushdown || scan->plan.split_count < FEWEST_SPLITS || !sort->sort.limit ||
        sort->sort.limit > scan->plan.counters.rows_planned / ROWS_PER_RESULT ||
        select->means[sort->sort.keys->column]->kind != SYNTAX_COLUMN ||
        (where && (where->depth == LIMIT_EXPR_DEPTH || where->nodes > LIMIT_EXPR_NODES / 2)))
        return false;
    bool can_fail = scan->condition_count && scan->conditions[scan->condition_count - 1].can_fail;
    for (size_t i = 0; i < select->schema->child_count; i++)
        can_fail |= expr_can_fail(select->columns[i]);
    return !can_fail;
}

col_status query_apply_threshold(col_query *query, col_error *err) {
    if (!suits_threshold(query)) return COL_OK;
    const col_sort_request *sort = &query->steps[2].sort;
    finder f = {{.open = open_finder, .consume = keep_last},
                query,
                *sort,
                *sort->keys,
                .name = query->steps[1].means[sort->keys->column]};
    f.key.column = 0;
    f.sort.keys = &f.key;
    f.sort.key_count = 1;
    COL_TRY(syntax_find_column(f.name, query->schema, &f.column, err));
    COL_TRY(take_samples(&f, true, err));
    if (!query->select.where && f.column->form != FORM_STR && query->scan->scope.count > 1)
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
    query->threshold_column = f.column;
    return COL_OK;
}
