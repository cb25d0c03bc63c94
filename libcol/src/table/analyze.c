/* ANALYZE: for each file, scan the columns that lack statistics and store them in its side file. */
#include "base/threads.h"
#include "index/tally.h"
#include "scan/scan.h"
#include "table/directory.h"
#include "table/facts.h"
#include "table/stage.h"

typedef struct {
    col_tally tally;
    col_sketch sketch;
    uint64_t dictionary_id;
    col_buf seen; /* A bit for each entry of that dictionary. */
} gauge;

typedef struct { /* Gauges for some columns: of one thread's split, or of the whole file. */
    struct file_job *job;
    gauge *gauges;
    col_arena arena, scratch;
} panel;

typedef struct {
    col_reader *reader;
    const col_analyze_request *request;
    col_buf columns;       /* Of const col_type pointers. */
    unsigned scan_threads; /* For each file. */
    atomic_uint_fast64_t files_read, rows_read;
} analysis;

typedef struct file_job {
    col_sink sink;
    analysis *analysis;
    size_t index;
    const col_file *file;
    col_arena arena;
    const col_type **lacking;
    size_t lacking_count;
    panel total;
} file_job;

static col_status panel_init(panel *p, file_job *job, col_error *err) {
    p->job = job;
    ARENA_NEW(p->gauges, &p->arena, job->lacking_count, err);
    col_cpu cpu = cpu_best();
    for (size_t i = 0; i < job->lacking_count; i++)
        tally_init(&p->gauges[i].tally, job->lacking[i], cpu);
    return COL_OK;
}

static void panel_free(panel *p) {
    for (size_t i = 0; p->gauges && i < p->job->lacking_count; i++) {
        tally_free(&p->gauges[i].tally);
        sketch_free(&p->gauges[i].sketch);
        buf_free(&p->gauges[i].seen);
    }
    arena_free(&p->arena);
    arena_free(&p->scratch);
}

static col_status lane_open(col_sink *sink, void **lane, col_error *err) {
    COL_TRY_ALLOC(*lane = calloc(1, sizeof(panel)), err);
    return panel_init(*lane, (file_job *)sink, err);
}

/* Compares and hashes each entry of a dictionary once, however many rows have it. */
static col_status gauge_codes(gauge *g, const col_vector *vector, col_arena *scratch,
                              col_error *err) {
    const col_vector *dictionary = vector->dictionary;
    if (!g->dictionary_id || g->dictionary_id != dictionary->dictionary_id) {
        COL_TRY_ALLOC(buf_reset(&g->seen, bitmap_words(dictionary->length) * sizeof(uint64_t)),
                      err);
        memset(g->seen.data, 0, g->seen.size);
        g->dictionary_id = dictionary->dictionary_id;
    }
    const col_str *entries = dictionary->values;
    uint64_t *seen = BUF_ITEMS(&g->seen, uint64_t), count = 0, bytes = 0;
    col_str *fresh;
    size_t fresh_count = 0;
    ARENA_ARRAY(fresh, scratch, vector->length, err);
    for (size_t row = 0; row < vector->length; row++) {
        if (!vector_is_valid(vector, row)) continue;
        uint32_t code = ((const uint32_t *)vector->values)[row];
        count++;
        bytes += entries[code].len;
        fresh[fresh_count] = entries[code];
        fresh_count += !bitmap_get(seen, code);
        bitmap_set(seen, code);
    }
    g->tally.stats.no_nulls &= count == vector->length;
    tally_count(&g->tally, count, bytes);
    COL_TRY_ALLOC(tally_bounds(&g->tally, fresh, fresh_count) &&
                      sketch_values(&g->sketch, FORM_STR, fresh, fresh_count),
                  err);
    return COL_OK;
}

static col_status lane_consume(void *lane, size_t split, const col_batch *batch, col_error *err) {
    (void)split;
    panel *p = lane;
    for (size_t i = 0; i < batch->column_count; i++) {
        gauge *g = &p->gauges[i];
        arena_reset(&p->scratch);
        const col_vector *vector = &batch->columns[i];
        col_sketch *sketch = type_is_flat(g->tally.type) ? &g->sketch : NULL;
        COL_TRY(vector->dictionary ? gauge_codes(g, vector, &p->scratch, err)
                                   : tally_vector(&g->tally, sketch, vector, &p->scratch, err));
    }
    return COL_OK;
}

static col_status lane_commit(void *lane, col_error *err) {
    panel *p = lane;
    for (size_t i = 0; i < p->job->lacking_count; i++) {
        gauge *part = &p->gauges[i], *total = &p->job->total.gauges[i];
        COL_TRY_ALLOC(tally_merge(&total->tally, &part->tally.stats), err);
        /* Merging a sketch twice does no harm, so the lane keeps its own, which stays dense. */
        COL_TRY_ALLOC(sketch_merge(&total->sketch, &part->sketch), err);
        tally_reset(&part->tally);
        part->dictionary_id = 0; /* The next split needs bounds of its own. */
    }
    return COL_OK;
}

static void lane_close(void *lane) {
    panel_free(lane);
    free(lane);
}

/* Scans through a reader that borrows this one file, so that it reads in the table's types. */
static col_status scan_file(file_job *job, col_error *err) {
    const analysis *a = job->analysis;
    col_reader *view = reader_new(a->reader->path);
    COL_TRY_ALLOC(view, err);
    view->schema = a->reader->schema;
    view->constant_columns = a->reader->constant_columns;
    view->constant_count = a->reader->constant_count;
    view->files = &a->reader->files[job->index];
    view->file_count = 1;

    col_scan_request request = {.columns = job->lacking,
                                .column_count = job->lacking_count,
                                .no_pushdown = true,
                                .threads = a->scan_threads,
                                .cancel = a->request->cancel};
    col_scan *scan = NULL;
    col_source *source = NULL;
    col_status status = scan_open(view, &request, &scan, err);
    if (status == COL_OK) status = scan_source(scan, 0, scan->plan.split_count, &source, err);
    if (status == COL_OK)
        status = pipeline_run(source, &job->sink, request.threads, request.cancel, err);
    source_destroy(source);
    col_scan_close(scan);
    view->file_count = 0;
    col_reader_close(view);
    return status;
}

/* Drops the entries whose sketches are damaged, so that they are made again. */
static col_status load_intact_entries(file_job *job, col_side_file *side, col_error *err) {
    COL_TRY(side_file_load(&job->arena, job->file, side, err));
    size_t kept = 0;
    for (size_t i = 0; i < side->count; i++) {
        COL_TRY(side_sketch_load(&job->arena, side, &side->entries[i], err));
        if (side->entries[i].sketch.ptr) side->entries[kept++] = side->entries[i];
    }
    side->count = kept;
    return COL_OK;
}

static col_status find_lacking(file_job *job, const col_side_file *side, col_error *err) {
    const analysis *a = job->analysis;
    size_t count = BUF_COUNT(&a->columns, const col_type *);
    ARENA_ARRAY(job->lacking, &job->arena, count, err);
    for (size_t i = 0; i < count; i++) {
        const col_type *column = BUF_ITEMS(&a->columns, const col_type *)[i];
        col_facts facts;
        COL_TRY(facts_in_file(a->reader, job->index, column, &job->arena, &facts, err));
        COL_TRY(facts_in_side_file(side, job->file, column, &job->arena, &facts, err));
        if (!facts_are_complete(&facts, column)) job->lacking[job->lacking_count++] = column;
    }
    return COL_OK;
}

static col_status store_results(file_job *job, const col_side_file *side,
                                const col_fingerprint *fingerprint, col_error *err) {
    col_side_file made = {.count = job->lacking_count};
    ARENA_ARRAY(made.entries, &job->arena, made.count + side->count, err);
    for (size_t i = 0; i < made.count; i++) {
        const gauge *g = &job->total.gauges[i];
        COL_TRY(side_entry_make(&job->arena, job->lacking[i], &g->tally.stats, &g->sketch,
                                &made.entries[i], err));
    }
    size_t count = made.count;
    for (size_t i = 0; i < side->count; i++)
        if (!side_file_find(&made, side->entries[i].key)) made.entries[count++] = side->entries[i];
    return side_file_store(&job->arena, job->file, fingerprint, made.entries, count, err);
}

static col_status analyze_file(file_job *job, col_error *err) {
    col_fingerprint fingerprint; /* Taken first: a change during the scan then voids the results. */
    bool is_settled = file_fingerprint(job->file, &fingerprint);
    col_side_file side;
    COL_TRY(load_intact_entries(job, &side, err));
    COL_TRY(find_lacking(job, &side, err));
    if (job->lacking_count == 0) return COL_OK;
    if (!is_settled)
        return col_fail(err, COL_EIO, "%s is being changed; analyze it once it is complete",
                        job->file->path);
    COL_TRY(panel_init(&job->total, job, err));
    COL_TRY(scan_file(job, err));
    COL_TRY(store_results(job, &side, &fingerprint, err));
    job->analysis->files_read++;
    job->analysis->rows_read += job->file->rows;
    return COL_OK;
}

static col_status run_job(void *context, size_t i, col_error *err) {
    analysis *a = context;
    file_job job = {.sink = {.open = lane_open,
                             .consume = lane_consume,
                             .commit = lane_commit,
                             .close = lane_close},
                    .analysis = a,
                    .index = file_set_at(a->request->set, i)};
    job.file = a->reader->files[job.index].file;
    col_status status = cancel_check(a->request->cancel, err);
    if (status == COL_OK) status = analyze_file(&job, err);
    panel_free(&job.total);
    arena_free(&job.arena);
    return status;
}

/* A struct stands for its fields too. */
static void add_column(col_buf *columns, const col_type *column) {
    if (column->parent) buf_append(columns, (const void *)&column, sizeof(const col_type *));
    for (uint32_t i = 0; column->kind == KIND_STRUCT && i < column->child_count; i++)
        add_column(columns, &column->children[i]);
}

/* Clears what a killed ANALYZE left. Files of one folder are neighbours. */
static void sweep_folders(const col_reader *reader, const col_file_set *set) {
    col_arena arena = {0};
    const char *last = "";
    for (size_t i = 0; i < file_set_count(reader, set); i++) {
        const col_file *file = reader->files[file_set_at(set, i)].file;
        const char *folder = file->has_additions ? NULL : path_parent(&arena, file->path);
        if (!folder || strcmp(folder, last) == 0) continue;
        stages_sweep(folder, 1);
        last = folder;
    }
    arena_free(&arena);
}

col_status table_analyze(col_reader *reader, const col_analyze_request *request,
                         col_analyze_summary *out, col_error *err) {
    size_t count = file_set_count(reader, request->set);
    /* Threads share out the files when there are enough to go round, and otherwise each file. */
    bool by_file = count >= 8 * (size_t)request->threads;
    analysis a = {reader, request, .scan_threads = by_file ? 1 : request->threads};
    if (!request->columns) add_column(&a.columns, reader->schema);
    for (size_t i = 0; request->columns && i < request->column_count; i++)
        add_column(&a.columns, request->columns[i]);
    sweep_folders(reader, request->set);
    col_status status = buf_status(&a.columns, err);
    if (status == COL_OK)
        status = threads_for(by_file ? request->threads : 1, count, run_job, &a, err);
    buf_free(&a.columns);
    *out = (col_analyze_summary){a.files_read, count - a.files_read, a.rows_read};
    return status;
}
