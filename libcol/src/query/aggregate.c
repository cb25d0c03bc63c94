/* Each thread aggregates its splits into a partial result, and those are then merged.
 *
 * For an aggregate with DISTINCT, threads only collect the pairs of key and value. Merging leaves
 * each pair with one thread, which then adds it to its own partial result. */
#include "query/aggregate.h"

#include "base/threads.h"
#include "query/partial.h"

enum { BATCH_GROUPS = 4096, SPLIT_GROUPS = 8 * BATCH_GROUPS };

typedef struct aggregator aggregator;

typedef struct {
    aggregator *aggregator;
    col_arena scratch;
    uint64_t bytes; /* As last counted in the aggregator's total. */
    bool started;
    col_partial totals;
    col_partial pairs[]; /* By aggregate; only those with DISTINCT use theirs. */
} worker;

typedef struct {
    size_t run;
    uint32_t offset;
} run_cursor;

struct aggregator {
    col_source source; /* Of the result. */
    col_sink sink;
    col_aggregation request;
    col_arena arena;
    col_buf workers;
    atomic_uint_fast64_t bytes;
    col_buf runs; /* The groups of the result. */
    run_cursor unclaimed;
};

static size_t worker_count(const aggregator *a) {
    return BUF_COUNT(&a->workers, worker *);
}

static worker *worker_at(const aggregator *a, size_t index) {
    return BUF_ITEMS(&a->workers, worker *)[index];
}

/* ---- Taking rows in ---- */

static bool make_room(worker *w) {
    const col_aggregation *request = &w->aggregator->request;
    for (size_t i = 0; request->expected && i <= request->aggregate_count; i++) {
        col_partial *partial = i ? &w->pairs[i - 1] : &w->totals;
        col_expected_keys expected = request->expected[i];
        if (!expected.count) continue;
        if (!key_table_expect(&partial->grouper.table, expected)) return false;
        for (size_t k = 0; k < partial->accumulator_count; k++)
            if (!accumulator_expect(&partial->accumulators[k], expected.count)) return false;
    }
    return true;
}

static col_status worker_open(col_sink *sink, void **lane, col_error *err) {
    aggregator *a = (aggregator *)(void *)((char *)sink - offsetof(aggregator, sink));
    size_t count = a->request.aggregate_count;
    worker *w = arena_zalloc(&a->arena, 1, sizeof *w + count * sizeof *w->pairs);
    COL_TRY_ALLOC(w, err);
    w->aggregator = a;
    buf_append(&a->workers, (const void *)&w, sizeof(worker *));
    COL_TRY(buf_status(&a->workers, err));

    const col_aggregate_kernels *kernels = aggregate_kernels(cpu_best());
    ARENA_NEW(w->totals.accumulators, &a->arena, count, err);
    w->totals.accumulator_count = count;
    for (size_t i = 0; i < count; i++) {
        w->totals.accumulators[i] = accumulator_make(&a->request.aggregates[i], kernels);
        if (!a->request.key_count) COL_TRY(accumulator_extend(&w->totals.accumulators[i], 1, err));
    }
    *lane = w;
    return COL_OK;
}

static col_status fail_memory_limit(const col_aggregation *request, col_error *err) {
    bool counts_distinct = false;
    for (size_t i = 0; i < request->aggregate_count; i++)
        counts_distinct |=
            request->aggregates[i].distinct && request->aggregates[i].function == AGGREGATE_COUNT;
    return col_fail(err, COL_ELIMIT,
                    "the query's groups and distinct values need more than the memory limit of "
                    "%" PRIu64 " bytes; raise --memory, or narrow the query with WHERE%s",
                    request->memory_limit, counts_distinct ? ", or use approx_count_distinct" : "");
}

static col_status check_memory(worker *w, col_error *err) {
    aggregator *a = w->aggregator;
    uint64_t bytes = partial_bytes(&w->totals);
    for (size_t i = 0; i < a->request.aggregate_count; i++) bytes += partial_bytes(&w->pairs[i]);
    if (bytes == w->bytes) return COL_OK;
    uint64_t growth = bytes - w->bytes;
    w->bytes = bytes;
    if (atomic_fetch_add(&a->bytes, growth) + growth <= a->request.memory_limit) return COL_OK;
    return fail_memory_limit(&a->request, err);
}

/* The keys are the batch's first columns. Without keys, *groups is NULL. */
static col_status find_groups(worker *w, size_t split, const col_batch *batch, uint32_t **groups,
                              col_error *err) {
    col_batch keys = {batch->rows, w->aggregator->request.key_count, batch->columns};
    *groups = NULL;
    if (!keys.column_count) return COL_OK;
    ARENA_ARRAY(*groups, &w->scratch, batch->rows, err);
    return partial_find(&w->totals, &w->scratch, split, &keys, *groups, err);
}

static col_status collect_pairs(worker *w, size_t aggregate, size_t split, const col_batch *batch,
                                col_error *err) {
    const col_aggregation *request = &w->aggregator->request;
    col_vector *columns;
    uint32_t *unused;
    ARENA_ARRAY(columns, &w->scratch, request->key_count + 1, err);
    ARENA_ARRAY(unused, &w->scratch, batch->rows, err);
    memcpy(columns, batch->columns, request->key_count * sizeof *columns);
    columns[request->key_count] = batch->columns[request->aggregates[aggregate].input];
    col_batch pairs = {batch->rows, request->key_count + 1, columns};
    return partial_find(&w->pairs[aggregate], &w->scratch, split, &pairs, unused, err);
}

static col_status worker_consume(void *lane, size_t split, const col_batch *batch, col_error *err) {
    worker *w = lane;
    const col_aggregation *request = &w->aggregator->request;
    uint32_t *groups;
    if (!w->started) COL_TRY_ALLOC(make_room(w), err); /* Not when opening, which is serial. */
    w->started = true;
    arena_reset(&w->scratch);
    COL_TRY(find_groups(w, split, batch, &groups, err));
    for (size_t i = 0; i < request->aggregate_count; i++) {
        const col_aggregate *aggregate = &request->aggregates[i];
        const col_vector *input = aggregate->input_type ? &batch->columns[aggregate->input] : NULL;
        if (aggregate->distinct)
            COL_TRY(collect_pairs(w, i, split, batch, err));
        else
            COL_TRY(accumulator_add(&w->totals.accumulators[i], &w->scratch, input, groups,
                                    batch->rows, err));
    }
    return check_memory(w, err);
}

/* ---- Merging ---- */

/* Room for a batch that starts with the keys. */
static col_status new_columns(const aggregator *a, col_arena *arena, size_t count, col_vector **out,
                              col_error *err) {
    ARENA_NEW(*out, arena, count, err);
    for (size_t k = 0; k < a->request.key_count; k++)
        (*out)[k].type = &a->request.schema->children[k];
    return COL_OK;
}

static col_status add_pairs(worker *w, size_t aggregate, col_error *err) {
    const col_aggregation *request = &w->aggregator->request;
    const col_partial *partial = &w->pairs[aggregate];
    uint32_t count = partial_count(partial), kept[BATCH_GROUPS], *groups;
    for (uint32_t first = 0; first < count; first += BATCH_GROUPS) {
        size_t rows = partial_survivors(partial, first, COL_MIN(first + BATCH_GROUPS, count), kept);
        col_vector *columns;
        arena_reset(&w->scratch);
        COL_TRY(new_columns(w->aggregator, &w->scratch, request->key_count + 1, &columns, err));
        columns[request->key_count].type = request->aggregates[aggregate].input_type;
        COL_TRY(key_table_read(&partial->grouper.table, &w->scratch, kept, rows, columns,
                               request->key_count + 1, err));
        /* No group is new, so the split does not matter. */
        COL_TRY(find_groups(w, 0, &(col_batch){rows, request->key_count, columns}, &groups, err));
        COL_TRY(accumulator_add(&w->totals.accumulators[aggregate], &w->scratch,
                                &columns[request->key_count], groups, rows, err));
    }
    return COL_OK;
}

static col_status add_all_pairs(void *context, size_t index, col_error *err) {
    const aggregator *a = context;
    for (size_t i = 0; i < a->request.aggregate_count; i++)
        COL_TRY(add_pairs(worker_at(a, index), i, err));
    return COL_OK;
}

static col_status merge_pairs(aggregator *a, col_partial **partials, col_error *err) {
    const col_aggregation *request = &a->request;
    bool any = false;
    for (size_t i = 0; i < request->aggregate_count; i++) {
        if (!request->aggregates[i].distinct) continue;
        for (size_t w = 0; w < worker_count(a); w++) partials[w] = &worker_at(a, w)->pairs[i];
        COL_TRY(partials_merge(partials, worker_count(a), request->threads, request->cancel,
                               &a->runs, err));
        a->runs.size = 0;
        any = true;
    }
    return any ? threads_for(request->threads, worker_count(a), add_all_pairs, a, err) : COL_OK;
}

/* Without keys: into the first worker. */
static col_status merge_only_group(aggregator *a, col_error *err) {
    const uint32_t group = 0;
    for (size_t w = 1; w < worker_count(a); w++)
        for (size_t i = 0; i < a->request.aggregate_count; i++)
            COL_TRY(accumulator_merge(&worker_at(a, 0)->totals.accumulators[i], &group,
                                      &worker_at(a, w)->totals.accumulators[i], &group, 1, err));
    buf_append(&a->runs, &(col_group_run){.end = 1}, sizeof(col_group_run));
    return buf_status(&a->runs, err);
}

static col_status merge_workers(aggregator *a, col_error *err) {
    void *lane;
    if (!worker_count(a)) COL_TRY(worker_open(&a->sink, &lane, err));
    col_partial **partials;
    ARENA_ARRAY(partials, &a->arena, worker_count(a), err);
    COL_TRY(merge_pairs(a, partials, err));
    if (!a->request.key_count) return merge_only_group(a, err);
    for (size_t w = 0; w < worker_count(a); w++) partials[w] = &worker_at(a, w)->totals;
    return partials_merge(partials, worker_count(a), a->request.threads, a->request.cancel,
                          &a->runs, err);
}

/* ---- Giving groups out ---- */

typedef struct {
    aggregator *aggregator;
    run_cursor cursor;
    size_t left; /* Groups in the rest of its split, absorbed ones too. */
    col_arena arena;
} group_reader;

/* Moves past at most `limit` groups of one run, and returns them. None: the end. */
static col_group_run take_groups(const aggregator *a, run_cursor *cursor, size_t limit) {
    if (cursor->run == BUF_COUNT(&a->runs, col_group_run)) return (col_group_run){0};
    col_group_run run = BUF_ITEMS(&a->runs, col_group_run)[cursor->run];
    run.first += cursor->offset;
    if (run.end - run.first <= limit) {
        *cursor = (run_cursor){cursor->run + 1, 0};
    } else {
        run.end = run.first + (uint32_t)limit;
        cursor->offset += (uint32_t)limit;
    }
    return run;
}

static col_status groups_open(col_source *source, void **lane, col_error *err) {
    group_reader *reader = *lane = calloc(1, sizeof *reader);
    COL_TRY_ALLOC(reader, err);
    reader->aggregator = (aggregator *)source;
    return COL_OK;
}

static col_status groups_claim(void *lane, bool *claimed, col_error *err) {
    (void)err;
    group_reader *reader = lane;
    aggregator *a = reader->aggregator;
    reader->cursor = a->unclaimed;
    for (reader->left = 0; reader->left < SPLIT_GROUPS;) {
        col_group_run run = take_groups(a, &a->unclaimed, SPLIT_GROUPS - reader->left);
        if (run.first == run.end) break;
        reader->left += run.end - run.first;
    }
    *claimed = reader->left > 0;
    return COL_OK;
}

static col_status groups_next(void *lane, col_batch *out, col_error *err) {
    group_reader *reader = lane;
    const aggregator *a = reader->aggregator;
    const col_aggregation *request = &a->request;
    const col_partial *partial;
    uint32_t groups[BATCH_GROUPS];
    size_t rows;
    *out = (col_batch){0};
    do {
        if (!reader->left) return COL_OK;
        col_group_run run = take_groups(a, &reader->cursor, COL_MIN(reader->left, BATCH_GROUPS));
        reader->left -= run.end - run.first;
        partial = &worker_at(a, run.partial)->totals;
        rows = partial_survivors(partial, run.first, run.end, groups);
    } while (!rows);

    col_vector *columns;
    arena_reset(&reader->arena);
    COL_TRY(new_columns(a, &reader->arena, request->schema->child_count, &columns, err));
    COL_TRY(key_table_read(&partial->grouper.table, &reader->arena, groups, rows, columns,
                           request->key_count, err));
    for (size_t i = 0; i < request->aggregate_count; i++) {
        col_vector *column = &columns[request->key_count + i];
        COL_TRY(accumulator_finish(&partial->accumulators[i], &reader->arena, groups, rows, column,
                                   err));
        column->type = &request->schema->children[request->key_count + i];
    }
    *out = (col_batch){rows, request->schema->child_count, columns};
    return COL_OK;
}

static void groups_close(void *lane) {
    arena_free(&((group_reader *)lane)->arena);
    free(lane);
}

static void aggregator_destroy(col_source *source) {
    aggregator *a = (aggregator *)source;
    for (size_t index = 0; index < worker_count(a); index++) {
        worker *w = worker_at(a, index);
        partial_free(&w->totals);
        for (size_t i = 0; i < a->request.aggregate_count; i++) partial_free(&w->pairs[i]);
        arena_free(&w->scratch);
    }
    buf_free(&a->workers);
    buf_free(&a->runs);
    arena_free(&a->arena);
    free(a);
}

uint64_t aggregate_partial_groups(const col_source *result) {
    const aggregator *a = (const aggregator *)result;
    uint64_t groups = 0;
    for (size_t w = 0; w < worker_count(a); w++)
        groups += a->request.key_count ? partial_count(&worker_at(a, w)->totals) : 1;
    return groups;
}

static col_status aggregator_run(aggregator *a, col_source *input, col_error *err) {
    COL_TRY(pipeline_run(input, &a->sink, a->request.threads, a->request.cancel, err));
    COL_TRY(merge_workers(a, err));
    size_t groups = 0;
    for (size_t i = 0; i < BUF_COUNT(&a->runs, col_group_run); i++) {
        const col_group_run *run = &BUF_ITEMS(&a->runs, col_group_run)[i];
        groups += run->end - run->first;
    }
    a->source.max_splits = div_ceil(groups, SPLIT_GROUPS);
    return COL_OK;
}

col_status aggregate_source(col_source *input, const col_aggregation *request, col_source **out,
                            col_error *err) {
    *out = NULL;
    aggregator *a = calloc(1, sizeof *a);
    if (!a) {
        source_destroy(input);
        return col_fail_memory(err);
    }
    a->source =
        (col_source){request->schema,   0, groups_open, groups_claim, groups_next, groups_close,
                     aggregator_destroy};
    a->sink.open = worker_open;
    a->sink.consume = worker_consume;
    a->request = *request;
    col_status status = aggregator_run(a, input, err);
    source_destroy(input);
    if (status == COL_OK)
        *out = &a->source;
    else
        aggregator_destroy(&a->source);
    return status;
}
