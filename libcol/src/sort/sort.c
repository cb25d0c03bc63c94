/* Each thread sorts the splits that it happens to read into runs. The result merges the runs as its
 * splits are claimed, which moves only pointers; the lanes then decode the rows in parallel. */
#include "sort/sort.h"

#include "base/threads.h"
#include "sort/sorter.h"

enum {
    DEFAULT_SPLIT_BYTES = 1 << 20,
    SMALLEST_BUDGET = 64 << 10, /* Of one thread. */
    BATCH_ROWS = 512,           /* They stay in the cache from column to column. */
    BATCH_CELLS = 1 << 18,
};

typedef struct {
    col_source source;
    col_arena arena;
    col_sorter *sorters; /* They own the runs. */
    size_t sorter_count;
    col_merge *merge;
    col_cut cut; /* Its rows are those that the limit still allows. */
} sorted_source;

/* ---- Gathering ---- */

typedef struct {
    col_sink sink;
    col_sorter *unused;
} sort_sink;

static col_status open_sorter(col_sink *sink, void **lane, col_error *err) {
    (void)err;
    *lane = ((sort_sink *)sink)->unused++; /* A sink that commits nothing gets a lane per thread. */
    return COL_OK;
}

static col_status consume_rows(void *lane, size_t split, const col_batch *batch, col_error *err) {
    return sorter_add(lane, split, batch, err);
}

static col_status finish_sorter(void *sorters, size_t index, col_error *err) {
    return sorter_finish((col_sorter *)sorters + index, err);
}

static col_status gather(sorted_source *sorted, col_source *input, const col_sort_request *request,
                         col_error *err) {
    uint64_t affordable = request->memory_limit / SMALLEST_BUDGET;
    unsigned threads =
        (unsigned)COL_MAX(COL_MIN(request->threads, COL_MIN(input->max_splits, affordable)), 1);
    ARENA_NEW(sorted->sorters, &sorted->arena, threads, err);
    sorted->sorter_count = threads;
    for (size_t i = 0; i < threads; i++)
        sorted->sorters[i] =
            (col_sorter){sorted->source.schema, request,
                         .budget = COL_MAX(request->memory_limit / threads, SMALLEST_BUDGET)};
    sort_sink sink = {{.open = open_sorter, .consume = consume_rows}, sorted->sorters};
    if (request->limit) COL_TRY(pipeline_run(input, &sink.sink, threads, request->cancel, err));
    return threads_for(threads, threads, finish_sorter, sorted->sorters, err);
}

/* ---- Merging ---- */

static col_status start_merge(sorted_source *sorted, const col_sort_request *request,
                              col_error *err) {
    size_t count = 0;
    uint64_t value_bytes = 0;
    for (size_t i = 0; i < sorted->sorter_count; i++) {
        count += BUF_COUNT(&sorted->sorters[i].runs, col_run);
        value_bytes += sorted->sorters[i].value_bytes;
    }
    col_run *runs, *end;
    ARENA_ARRAY(runs, &sorted->arena, count, err);
    end = runs;
    for (size_t i = 0; i < sorted->sorter_count; i++) {
        col_str own = buf_str(&sorted->sorters[i].runs);
        end = mempcpy(end, own.ptr, own.len);
    }
    sorted->cut = (col_cut){request->limit, request->split_bytes, request->grouped};
    sorted->source.max_splits =
        request->grouped ? SIZE_MAX : value_bytes / request->split_bytes + 1;
    return merge_open(runs, count, spill_page_bytes(request), &sorted->merge, err);
}

/* ---- The result ---- */

typedef struct {
    sorted_source *sorted;
    col_slice slice;
    size_t rows_done;
    col_arena arena;
} sorted_lane;

static col_status open_lane(col_source *source, void **out, col_error *err) {
    sorted_lane *lane = *out = calloc(1, sizeof *lane);
    COL_TRY_ALLOC(lane, err);
    lane->sorted = (sorted_source *)source;
    return COL_OK;
}

static col_status claim_slice(void *context, bool *claimed, col_error *err) {
    sorted_lane *lane = context;
    COL_TRY(merge_take(lane->sorted->merge, lane->sorted->cut, &lane->slice, err));
    lane->sorted->cut.rows -= BUF_COUNT(&lane->slice.rows, col_row);
    lane->rows_done = 0;
    *claimed = lane->slice.rows.size > 0;
    return COL_OK;
}

static col_status next_rows(void *context, col_batch *out, col_error *err) {
    sorted_lane *lane = context;
    const col_type *schema = lane->sorted->source.schema;
    size_t first = lane->rows_done, left = BUF_COUNT(&lane->slice.rows, col_row) - first;
    size_t count = COL_MIN(left, COL_MIN(BATCH_CELLS / schema->node_count, BATCH_ROWS));
    *out = (col_batch){0};
    if (!count) return COL_OK;
    lane->rows_done += count;
    arena_reset(&lane->arena);
    return rows_read(&lane->arena, schema, BUF_ITEMS(&lane->slice.rows, col_row) + first, count,
                     out, err);
}

static void close_lane(void *context) {
    sorted_lane *lane = context;
    slice_free(&lane->slice);
    arena_free(&lane->arena);
    free(lane);
}

static void destroy_sorted(col_source *source) {
    sorted_source *sorted = (sorted_source *)source;
    merge_close(sorted->merge);
    for (size_t i = 0; i < sorted->sorter_count; i++) sorter_free(&sorted->sorters[i]);
    arena_free(&sorted->arena);
    free(sorted);
}

static col_status run_sort(sorted_source *sorted, col_source *input, col_sort_request request,
                           col_error *err) {
    if (!request.split_bytes) request.split_bytes = DEFAULT_SPLIT_BYTES;
    sorted->source = (col_source){.open = open_lane,
                                  .claim = claim_slice,
                                  .next = next_rows,
                                  .close = close_lane,
                                  .destroy = destroy_sorted};
    col_type *schema;
    ARENA_NEW(schema, &sorted->arena, 1, err);
    COL_TRY(type_copy(&sorted->arena, input->schema, schema, err));
    COL_TRY(type_link(schema, err));
    sorted->source.schema = schema;
    COL_TRY(gather(sorted, input, &request, err));
    return start_merge(sorted, &request, err);
}

col_status sort_source(col_source *input, const col_sort_request *request, col_source **out,
                       col_error *err) {
    assert(request->key_count > 0);
    sorted_source *sorted = calloc(1, sizeof *sorted);
    *out = NULL;
    if (!sorted) {
        source_destroy(input);
        return col_fail_memory(err);
    }
    col_status status = run_sort(sorted, input, *request, err);
    source_destroy(input);
    if (status == COL_OK)
        *out = &sorted->source;
    else
        destroy_sorted(&sorted->source);
    return status;
}
