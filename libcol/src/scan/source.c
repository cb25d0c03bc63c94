/* Running a plan. Each condition reads its columns only for the rows that passed those before it,
 * and the other columns are read only for the rows that passed them all. */
#include "scan/column.h"
#include "scan/plan.h"

enum {
    BATCH_BYTES = 16 << 20, /* Rows are fewer in a batch that would be larger than this. */
    ASSUMED_RATIO = 4,      /* Of compression, where the file does not give it. */
    JOINED_READ = 32 << 20,
    VALUES_PER_THREAD = 50000, /* Fewer are decoded sooner than a thread is started. */
};

typedef struct {
    col_source source;
    col_scan *scan;
    size_t next_split, end_split;
    size_t *last_use; /* By slot: the last condition that reads it, or SIZE_MAX for an output. */
} scan_source_state;

typedef struct {
    scan_source_state *source;
    col_scan *scan;
    col_arena arena;
    col_read_context context;
    col_evaluator *evaluator;
    col_slot_reader *readers; /* By slot, as are the vectors. */
    col_vector *vectors, *outputs;

    col_split split;
    const col_file *file;
    const col_stripe_plan *plan;
    uint64_t row, end_row; /* Within the stripe. */
    uint64_t rows_planned; /* Still ahead in this split. */
    bool stripe_loaded, group_matched;
    size_t batch_rows;
} lane;

typedef struct { /* The rows of a batch that are still in the running. */
    uint64_t first;
    size_t span, count;
    const uint32_t *rows; /* From `first`; NULL while they all are. */
} selection;

/* ---- Stripes ---- */

typedef struct {
    uint64_t start, end, stored, plain, streams;
    double slots; /* In the vectors, for an average row. */
} footprint;

static col_status count_slots(col_read_context *c, const col_type *node, double per_row,
                              footprint *f, col_error *err) {
    const col_file *file = c->stripe.file;
    col_stats stats = {0};
    if (node->parent->form == FORM_LIST)
        COL_TRY(file_stats(file, node, &c->stripe_arena, &stats, err));
    f->slots += per_row = fmax(per_row, (double)stats.count / (double)file->rows);
    for (uint32_t i = 0; i < node->child_count; i++)
        COL_TRY(count_slots(c, &node->children[i], per_row, f, err));
    return COL_OK;
}

static void measure(const col_stripe *stripe, const col_type *column, footprint *f) {
    for (uint32_t id = column->id; id < column->id + column->node_count; id++) {
        for (col_stream_kind kind = STREAM_PRESENT; kind <= STREAM_SECONDARY; kind++) {
            const col_region *region = stripe->columns[id].streams[kind];
            if (!region) continue;
            f->start = COL_MIN(f->start, region->offset);
            f->end = COL_MAX(f->end, region->offset + region->size);
            f->stored += region->size;
            f->streams++;
            if (kind == STREAM_DICTIONARY_DATA) continue; /* Held for the stripe, not the batch. */
            if (!region->chunks) f->plain += region->size * ASSUMED_RATIO;
            for (size_t i = 0; region->chunks && i < region->chunk_count; i++)
                f->plain += region->chunks[i].plain_size;
        }
    }
}

/* One read for streams that lie close together, where each alone would be a short one. */
static col_status join_reads(col_read_context *c, const footprint *f, col_error *err) {
    col_stream_io *io = &c->reader.io;
    uint64_t size = f->end - f->start;
    if (f->streams < 2 || size > f->stored + f->stored / 4 ||
        size > f->streams * io->read_ahead / 8 ||
        size > COL_MIN(JOINED_READ, c->stripe.file->memory_limit / 4))
        return COL_OK;
    io->joined.bytes.size = 0;
    io->joined.offset = f->start;
    void *room = buf_reserve(&io->joined.bytes, size);
    COL_TRY_ALLOC(room, err);
    COL_TRY(file_read(&c->reader, f->start, room, size, err));
    io->joined.bytes.size = size;
    return COL_OK;
}

static col_status load_stripe(lane *l, col_error *err) {
    col_read_context *c = &l->context;
    const col_scan *scan = l->scan;
    if (c->reader.file != l->file) COL_TRY(file_reader_attach(&c->reader, l->file, err));
    arena_reset(&c->stripe_arena);
    c->stripe_memory = 0;
    COL_TRY(stripe_load(&c->reader, l->split.stripe, &c->stripe_arena, &c->stripe, err));
    footprint f = {.start = UINT64_MAX};
    for (size_t i = 0; i < scan->scope.count; i++) {
        const col_type *stored = reader_stored_column(l->file, scan->scope.columns[i]);
        if (stored) measure(&c->stripe, stored, &f);
        if (stored) COL_TRY(count_slots(c, stored, 1, &f, err));
        l->readers[i].opened = false;
    }
    uint64_t row_bytes = (uint64_t)fmin(f.slots, BATCH_BYTES) * sizeof(col_value) +
                         f.plain / c->stripe.info->rows + 1;
    uint64_t budget = COL_MIN(BATCH_BYTES, l->file->memory_limit / 4);
    l->batch_rows = COL_MAX(COL_MIN(scan->batch_rows, budget / row_bytes), 1);
    l->stripe_loaded = true;
    c->reads_in_order = l->rows_planned == c->stripe.info->rows;
    bool all_wanted = c->reads_in_order && l->plan->ruling.verdict == MATCH_ALL;
    return all_wanted ? join_reads(c, &f, err) : COL_OK;
}

/* ---- Batches ---- */

static col_status fill_slot(lane *l, uint32_t slot, const selection *s, col_error *err) {
    col_vector *vector = &l->vectors[slot];
    if (vector->type) return COL_OK;
    col_read_context *c = &l->context;
    const col_type *column = l->scan->scope.columns[slot];
    const col_datum *constant = reader_constant(l->scan->reader, l->split.file, column);
    if (constant) return vector_constant(&c->batch_arena, column, constant, s->count, vector, err);
    c->rows_expected = l->rows_planned * s->count / s->span;
    return slot_read(c, &l->readers[slot], s->first, s->rows, s->count, vector, err);
}

static col_status apply_condition(lane *l, size_t index, selection *s, col_error *err) {
    const col_scan *scan = l->scan;
    const col_condition *condition = &scan->conditions[index];
    col_arena *arena = &l->context.batch_arena;
    for (size_t i = 0; i < condition->slot_count; i++)
        COL_TRY(fill_slot(l, condition->slots[i], s, err));

    col_batch batch = {s->count, scan->scope.count, l->vectors};
    uint32_t *passed;
    ARENA_ARRAY(passed, arena, s->count + 16, err);
    COL_TRY(expr_select(l->evaluator, arena, condition->expr, &batch, passed, &s->count, err));
    if (s->count == batch.rows || s->count == 0) return COL_OK;
    for (size_t slot = 0; slot < scan->filter_slot_count; slot++)
        if (l->vectors[slot].type && l->source->last_use[slot] > index)
            COL_TRY(
                vector_take(arena, &l->vectors[slot], passed, s->count, &l->vectors[slot], err));
    for (size_t i = 0; s->rows && i < s->count; i++) passed[i] = s->rows[passed[i]];
    s->rows = passed;
    return COL_OK;
}

static col_status read_batch(lane *l, const col_ruling *ruling, selection *s, col_error *err) {
    const col_scan *scan = l->scan;
    arena_reset(&l->context.batch_arena);
    l->context.batch_memory = 0;
    for (size_t slot = 0; slot < scan->scope.count; slot++) l->vectors[slot].type = NULL;
    for (size_t i = 0; s->count && i < scan->condition_count; i++)
        if (!ruling_proves(ruling, i)) COL_TRY(apply_condition(l, i, s, err));
    for (uint32_t i = 0; s->count && i < scan->schema->child_count; i++) {
        COL_TRY(fill_slot(l, scan->output_slots[i], s, err));
        l->outputs[i] = l->vectors[scan->output_slots[i]];
    }
    return COL_OK;
}

static uint64_t group_start(const lane *l, size_t group) {
    return file_group_start(l->file, l->split.stripe, group);
}

static size_t group_of(const lane *l, uint64_t row) {
    return l->plan->group_count > 1 ? row / l->file->stride : 0;
}

/* Where the run of groups ends that share the ruling of the one at l->row, looking `most` ahead. */
static uint64_t run_end(const lane *l, uint64_t most) {
    uint64_t limit = COL_MIN(l->end_row - l->row, most) + l->row;
    size_t first = group_of(l, l->row), last = group_of(l, limit - 1);
    if (l->scan->seek_every_group) return COL_MIN(limit, group_start(l, first + 1));
    const col_ruling *groups = l->plan->groups;
    for (size_t group = first + 1; groups && group <= last; group++)
        if (groups[group].verdict != groups[first].verdict ||
            groups[group].proven != groups[first].proven)
            return group_start(l, group);
    /* Batches end with row groups where they can, since chunks do. */
    return last > first && limit < group_start(l, last + 1) ? group_start(l, last) : limit;
}

static void count_wasted_groups(lane *l, const selection *s) {
    size_t hit = 0;
    for (uint64_t row = s->first, end; row < s->first + s->span; row = end) {
        uint64_t group_end = group_start(l, group_of(l, row) + 1);
        end = COL_MIN(group_end, s->first + s->span);
        if (s->rows) {
            l->group_matched |= hit < s->count && s->first + s->rows[hit] < end;
            while (end < s->first + s->span && hit < s->count && s->first + s->rows[hit] < end)
                hit++;
        } else {
            l->group_matched |= s->count > 0;
        }
        if (end < group_end) break;
        if (!l->group_matched) atomic_fetch_add(&l->scan->row_groups_wasted, 1);
        l->group_matched = false;
    }
}

static col_status advance(lane *l, col_batch *out, col_error *err) {
    const col_scan *scan = l->scan;
    const col_ruling *ruling = stripe_plan_group(l->plan, group_of(l, l->row));
    if (ruling->verdict == MATCH_NONE) {
        l->row = group_start(l, group_of(l, l->row) + 1);
        return COL_OK;
    }
    bool only_counts = ruling->verdict == MATCH_ALL && scan->schema->child_count == 0;
    if (!only_counts && !l->stripe_loaded) COL_TRY(load_stripe(l, err));
    size_t span = run_end(l, only_counts ? INT32_MAX : l->batch_rows) - l->row;
    selection s = {l->row, span, span, NULL};
    if (!only_counts) COL_TRY(read_batch(l, ruling, &s, err));
    if (ruling->verdict != MATCH_ALL) count_wasted_groups(l, &s);
    l->row += span;
    l->rows_planned -= span;
    out->rows = s.count;
    return COL_OK;
}

/* ---- The source ---- */

static col_status next_batch(void *opened, col_batch *out, col_error *err) {
    lane *l = opened;
    col_scan *scan = l->scan;
    col_status status = COL_OK;
    *out = (col_batch){0, scan->schema->child_count, l->outputs};
    while (status == COL_OK && out->rows == 0 && l->row < l->end_row) {
        status = cancel_check(scan->cancel, err);
        if (status == COL_OK) status = advance(l, out, err);
    }
    atomic_fetch_add(&scan->bytes_read, l->context.reader.bytes_read);
    atomic_fetch_add(&scan->rows_returned, out->rows);
    l->context.reader.bytes_read = 0;
    if (status == COL_OK || status == COL_ECANCELED) return status;
    return col_fail_within(err, status, "%s", l->file->path);
}

static col_status claim_split(void *opened, bool *claimed, col_error *err) {
    (void)err;
    lane *l = opened;
    const col_scan *scan = l->scan;
    *claimed = l->source->next_split < l->source->end_split;
    if (!*claimed) return COL_OK;
    col_split split = scan->plan.splits[l->source->next_split++];
    /* A later split of the same stripe goes on with its dictionaries. */
    l->stripe_loaded &= split.file == l->split.file && split.stripe == l->split.stripe;
    l->split = split;
    l->file = scan->reader->files[split.file].file;
    l->plan = &scan->plan.files[split.file].stripes[split.stripe];
    l->row = group_start(l, split.first_group);
    l->end_row = group_start(l, split.first_group + split.group_count);
    l->rows_planned = split.rows;
    l->group_matched = false;
    return COL_OK;
}

static col_status open_lane(col_source *base, void **out, col_error *err) {
    lane *l = *out = calloc(1, sizeof *l);
    COL_TRY_ALLOC(l, err);
    l->source = (scan_source_state *)base;
    col_scan *scan = l->scan = l->source->scan;
    col_cpu cpu = cpu_best();
    l->context.kernels = integer_kernels(cpu);
    l->context.slots = slot_kernels(cpu);
    l->context.seek_every_group = scan->seek_every_group;
    l->context.dictionaries_loaded = &scan->dictionaries_loaded;
    if (scan->condition_count) COL_TRY_ALLOC(l->evaluator = evaluator_new(), err);
    ARENA_NEW(l->vectors, &l->arena, scan->scope.count, err);
    ARENA_NEW(l->outputs, &l->arena, scan->schema->child_count, err);
    ARENA_NEW(l->readers, &l->arena, scan->scope.count, err);
    for (size_t i = 0; i < scan->scope.count; i++)
        COL_TRY(slot_reader_init(&l->readers[i], scan->scope.columns[i], &l->arena, err));
    return COL_OK;
}

static void close_lane(void *opened) {
    lane *l = opened;
    for (size_t i = 0; l->readers && i < l->scan->scope.count; i++)
        slot_reader_free(&l->readers[i]);
    evaluator_free(l->evaluator);
    file_reader_free(&l->context.reader);
    arena_free(&l->context.stripe_arena);
    arena_free(&l->context.batch_arena);
    arena_free(&l->context.zone.arena);
    arena_free(&l->arena);
    free(l);
}

static void destroy(col_source *base) {
    scan_source_state *state = (scan_source_state *)base;
    col_scan_close(state->scan);
    free(state->last_use);
    free(state);
}

static size_t useful_threads(const col_scan *scan, size_t first, size_t count) {
    uint64_t rows = 0;
    for (const col_split *split = scan->plan.splits + first; count--; split++)
        rows += scan->schema->child_count ? split->rows : split->rows - split->rows_proven;
    return 1 + rows / div_ceil(VALUES_PER_THREAD, scan->scope.count + !scan->scope.count);
}

col_status scan_source(col_scan *scan, size_t first_split, size_t split_count, col_source **out,
                       col_error *err) {
    *out = NULL;
    if (first_split > scan->plan.split_count || split_count > scan->plan.split_count - first_split)
        return col_fail(err, COL_EINVAL, "the scan has only %zu splits", scan->plan.split_count);
    scan_source_state *state = calloc(1, sizeof *state);
    size_t *last_use = calloc(scan->scope.count + 1, sizeof *last_use);
    if (!state || !last_use) {
        free(state);
        free(last_use);
        return col_fail_memory(err);
    }
    for (size_t i = 0; i < scan->condition_count; i++)
        for (size_t k = 0; k < scan->conditions[i].slot_count; k++)
            last_use[scan->conditions[i].slots[k]] = i;
    for (uint32_t i = 0; i < scan->schema->child_count; i++)
        last_use[scan->output_slots[i]] = SIZE_MAX;

    atomic_fetch_add(&scan->references, 1);
    size_t threads = COL_MIN(split_count, useful_threads(scan, first_split, split_count));
    *state = (scan_source_state){
        {scan->schema, threads, open_lane, claim_split, next_batch, close_lane, destroy},
        scan,
        first_split,
        first_split + split_count,
        last_use};
    *out = &state->source;
    return COL_OK;
}
