/* Pruning, from the file down to its row groups. A level is read only if the one above left the
 * question open, and then only for the conditions that it left open. Bounds are tried before bloom
 * filters, which cost a read. */
#include "base/threads.h"
#include "format/stripe.h"
#include "scan/plan.h"

enum { FILES_PER_TASK = 32 };

typedef struct {
    col_scan *scan;
    col_file_plan *plans;
    pthread_mutex_t lock; /* For the scan's arena and counters. */
} planning;

typedef struct {            /* One slot of the scope, in the file at hand. */
    const col_type *stored; /* NULL for a constant or missing column. */
    bool constant, wanted;  /* wanted: an open condition reads it. */
    const col_index_entry *entries;
    const col_bloom *blooms;
    bool blooms_loaded;
} slot_state;

typedef struct {
    planning *shared;
    const col_scan *scan;
    col_file_reader reader;
    col_arena file_arena, stripe_arena, scratch;
    slot_state *slots;
    col_stats *file_stats, *stripe_stats, *group_stats; /* By slot. */

    /* What the bloom callbacks are asked about, and how they fared. */
    size_t stripe_index, group;
    col_stripe stripe;
    col_status status;
    col_error *err;
} planner;

static void *plan_alloc(planner *p, size_t count, size_t size) {
    pthread_mutex_lock(&p->shared->lock);
    void *memory = arena_zalloc(&p->shared->scan->arena, count, size);
    pthread_mutex_unlock(&p->shared->lock);
    return memory;
}

/* ---- Rulings ---- */

static col_verdict test(planner *p, size_t condition, const col_evidence *evidence) {
    arena_reset(&p->scratch);
    return expr_verdict(p->scan->conditions[condition].expr, evidence, &p->scratch);
}

/* What it was in the statistics that ruled the condition out. It spoils them. */
static col_cause find_cause(planner *p, size_t index, col_stats *stats) {
    const col_condition *condition = &p->scan->conditions[index];
    bool all_constant = condition->slot_count > 0;
    for (size_t i = 0; i < condition->slot_count; i++) {
        all_constant &= p->slots[condition->slots[i]].constant;
        stats[condition->slots[i]].has_bounds = false;
    }
    if (all_constant) return CAUSE_PARTITION;
    bool by_nulls =
        condition->slot_count && test(p, index, &(col_evidence){.stats = stats}) == MATCH_NONE;
    return by_nulls ? CAUSE_NULLS : CAUSE_MIN_MAX;
}

typedef bool (*bloom_callback)(void *, uint32_t, const col_value *, size_t);

/* Sharpens an open ruling, with bloom filters if `ask` is given. */
static void rule(planner *p, col_stats *stats, bloom_callback ask, col_ruling *ruling) {
    if (ruling->verdict != MATCH_SOME) return;
    col_evidence evidence = {stats, ask, p};
    bool all = true;
    for (size_t i = 0; i < p->scan->condition_count; i++) {
        if (ruling_proves(ruling, i)) continue;
        col_verdict verdict = test(p, i, &evidence);
        if (verdict == MATCH_NONE) {
            *ruling = (col_ruling){MATCH_NONE, ask ? CAUSE_BLOOM : find_cause(p, i, stats),
                                   (uint32_t)i, 0};
            return;
        }
        if (verdict == MATCH_ALL && i < PROVABLE_CONDITIONS) ruling->proven |= (uint64_t)1 << i;
        all &= verdict == MATCH_ALL;
    }
    if (all) ruling->verdict = MATCH_ALL;
}

/* Marks the stored columns that the open conditions read, and tells whether there are any. */
static bool want_open_slots(planner *p, const col_ruling *ruling) {
    bool any = false;
    for (size_t slot = 0; slot < p->scan->filter_slot_count; slot++) p->slots[slot].wanted = false;
    for (size_t i = 0; ruling->verdict == MATCH_SOME && i < p->scan->condition_count; i++) {
        const col_condition *condition = &p->scan->conditions[i];
        for (size_t k = 0; !ruling_proves(ruling, i) && k < condition->slot_count; k++) {
            slot_state *slot = &p->slots[condition->slots[k]];
            any |= slot->wanted = slot->stored != NULL;
        }
    }
    return any;
}

/* ---- Bloom filters ---- */

/* A decimal that is widened on reading has other bytes, and so other hashes. */
static bool can_probe(const planner *p, uint32_t slot) {
    const col_type *stored = p->slots[slot].stored, *wanted = p->scan->scope.columns[slot];
    return p->status == COL_OK && stored && stored->form == wanted->form &&
           stored->scale == wanted->scale;
}

static bool stripe_may_contain(void *context, uint32_t slot, const col_value *values,
                               size_t count) {
    planner *p = context;
    bool possible = true;
    if (can_probe(p, slot))
        p->status = stripe_filter_probe(&p->reader, p->stripe_index, p->slots[slot].stored, values,
                                        count, &possible, p->err);
    return possible;
}

static bool group_may_contain(void *context, uint32_t index, const col_value *values,
                              size_t count) {
    planner *p = context;
    slot_state *slot = &p->slots[index];
    if (!can_probe(p, index)) return true;
    if (!slot->blooms_loaded && !stripe_distrusts_blooms(&p->stripe, slot->stored))
        p->status = blooms_load(&p->reader, &p->stripe, slot->stored, &p->stripe_arena,
                                &slot->blooms, p->err);
    slot->blooms_loaded = true;
    if (!slot->blooms) return true;
    for (size_t i = 0; i < count; i++)
        if (bloom_may_contain(p->stripe.file, slot->stored, &slot->blooms[p->group], &values[i]))
            return true;
    return false;
}

/* ---- Levels ---- */

/* What holds for some rows holds for any part of them, apart from the counts. */
static void inherit(const planner *p, const col_stats *whole, col_stats *part) {
    for (size_t slot = 0; slot < p->scan->filter_slot_count; slot++) {
        part[slot] = whole[slot];
        part[slot].has_count = part[slot].has_sum = part[slot].exact = false;
    }
}

static void narrow(const planner *p, size_t slot, col_stats own, col_stats *inherited) {
    stats_widen(&own, p->slots[slot].stored, p->scan->scope.columns[slot]);
    own.no_nulls |= inherited->no_nulls;
    if (own.has_bounds || own.no_values || !inherited->has_bounds)
        *inherited = own;
    else
        inherited->no_nulls = own.no_nulls;
}

static col_status rule_on_group(planner *p, col_ruling *ruling, col_error *err) {
    inherit(p, p->stripe_stats, p->group_stats);
    for (size_t i = 0; i < p->scan->filter_slot_count; i++) {
        const slot_state *slot = &p->slots[i];
        col_stats own;
        if (!slot->entries) continue;
        COL_TRY(row_group_stats(&p->stripe, slot->stored, slot->entries, p->group, &p->stripe_arena,
                                &own, err));
        narrow(p, i, own, &p->group_stats[i]);
    }
    rule(p, p->group_stats, NULL, ruling);
    bool any_blooms = false;
    for (size_t i = 0; i < p->scan->filter_slot_count; i++)
        any_blooms |=
            p->slots[i].wanted && p->stripe.columns[p->slots[i].stored->id].streams[STREAM_BLOOM];
    if (any_blooms) rule(p, p->group_stats, group_may_contain, ruling);
    return p->status;
}

static col_status rule_on_groups(planner *p, col_stripe_plan *plan, col_error *err) {
    COL_TRY(stripe_load(&p->reader, p->stripe_index, &p->stripe_arena, &p->stripe, err));
    bool indexed = false;
    for (size_t i = 0; i < p->scan->filter_slot_count; i++) {
        slot_state *slot = &p->slots[i];
        slot->entries = NULL;
        slot->blooms = NULL;
        slot->blooms_loaded = false;
        if (slot->wanted)
            COL_TRY(row_index_load(&p->reader, &p->stripe, slot->stored, &p->stripe_arena,
                                   &slot->entries, err));
        indexed |= slot->entries != NULL;
    }
    if (!indexed) return COL_OK;

    col_ruling *groups = plan_alloc(p, plan->group_count, sizeof *groups);
    COL_TRY_ALLOC(plan->groups = groups, err);
    for (p->group = 0; p->group < plan->group_count; p->group++) {
        groups[p->group] = plan->ruling;
        COL_TRY(rule_on_group(p, &groups[p->group], err));
    }
    return COL_OK;
}

static col_status rule_on_stripe(planner *p, const col_stripe_stats *recorded,
                                 col_stripe_plan *plan, col_error *err) {
    const col_file *file = p->reader.file;
    bool any_filters = false;
    arena_reset(&p->stripe_arena);
    want_open_slots(p, &plan->ruling);
    inherit(p, p->file_stats, p->stripe_stats);
    for (size_t i = 0; i < p->scan->filter_slot_count; i++) {
        const slot_state *slot = &p->slots[i];
        col_stats own;
        if (!slot->wanted) continue;
        any_filters |= stripe_filter_size(file, p->stripe_index, slot->stored) > 0;
        if (!recorded) continue;
        COL_TRY(
            stripe_stats_get(recorded, p->stripe_index, slot->stored, &p->stripe_arena, &own, err));
        narrow(p, i, own, &p->stripe_stats[i]);
    }
    rule(p, p->stripe_stats, NULL, &plan->ruling);
    if (any_filters) rule(p, p->stripe_stats, stripe_may_contain, &plan->ruling);
    COL_TRY(p->status);
    bool indexed = file->stride && file->stripes[p->stripe_index].index_size;
    return indexed && want_open_slots(p, &plan->ruling) ? rule_on_groups(p, plan, err) : COL_OK;
}

static col_status rule_on_stripes(planner *p, const col_file *file, col_file_plan *plan,
                                  col_error *err) {
    const col_stripe_stats *recorded = NULL;
    COL_TRY(file_reader_attach(&p->reader, file, err));
    if (file->stripe_count > 1 || !file->has_additions) /* Otherwise it repeats the file's. */
        COL_TRY(stripe_stats_load(&p->reader, &p->file_arena, &recorded, err));
    for (p->stripe_index = 0; p->stripe_index < file->stripe_count; p->stripe_index++)
        COL_TRY(rule_on_stripe(p, recorded, &plan->stripes[p->stripe_index], err));
    return COL_OK;
}

/* ---- Files ---- */

static col_status describe_slots(planner *p, size_t index, col_error *err) {
    const col_scan *scan = p->scan;
    size_t count = scan->filter_slot_count;
    arena_reset(&p->file_arena);
    ARENA_NEW(p->slots, &p->file_arena, count, err);
    ARENA_NEW(p->file_stats, &p->file_arena, 3 * count, err);
    p->stripe_stats = p->file_stats + count;
    p->group_stats = p->stripe_stats + count;
    for (size_t i = 0; i < scan->filter_slot_count; i++) {
        const col_type *column = scan->scope.columns[i];
        slot_state *slot = &p->slots[i];
        slot->constant = reader_constant(scan->reader, index, column) != NULL;
        if (!slot->constant)
            slot->stored = reader_stored_column(scan->reader->files[index].file, column);
        COL_TRY(
            reader_file_stats(scan->reader, index, column, &p->file_arena, &p->file_stats[i], err));
    }
    return COL_OK;
}

/* The file's statistics give a guess, which the rulings then bound from both sides. */
static col_status estimate(planner *p, const col_file *file, const col_file_plan *plan,
                           double *rows, col_error *err) {
    uint64_t *distinct, certain = 0, possible = 0;
    ARENA_NEW(distinct, &p->file_arena, p->scan->filter_slot_count, err);
    for (size_t i = 0; i < p->scan->filter_slot_count; i++)
        distinct[i] = p->slots[i].stored ? file_distinct(file, p->slots[i].stored) : 1;
    double guess = (double)file->rows;
    for (size_t i = 0; i < p->scan->condition_count; i++)
        if (!ruling_proves(&plan->ruling, i))
            guess *=
                expr_selectivity(p->scan->conditions[i].expr, p->file_stats, distinct, file->rows);
    for (size_t s = 0; s < file->stripe_count; s++) {
        const col_stripe_plan *stripe = &plan->stripes[s];
        for (size_t g = 0, end; g < stripe->group_count; g = end) {
            end = stripe->groups ? g + 1 : stripe->group_count;
            uint64_t n = file_group_start(file, s, end) - file_group_start(file, s, g);
            certain += stripe_plan_group(stripe, g)->verdict == MATCH_ALL ? n : 0;
            possible += stripe_plan_group(stripe, g)->verdict != MATCH_NONE ? n : 0;
        }
    }
    *rows += fmax((double)certain, fmin(guess, (double)possible));
    return COL_OK;
}

static col_status plan_file(planner *p, size_t index, double *rows, col_error *err) {
    const col_file *file = p->scan->reader->files[index].file;
    col_file_plan *plan = &p->shared->plans[index];
    bool pushdown = p->scan->condition_count && !p->scan->no_pushdown;
    plan->ruling.verdict = p->scan->condition_count ? MATCH_SOME : MATCH_ALL;
    if (pushdown) {
        COL_TRY(describe_slots(p, index, err));
        if (file->rows) rule(p, p->file_stats, NULL, &plan->ruling);
        if (plan->ruling.verdict == MATCH_NONE) return COL_OK;
    }
    COL_TRY_ALLOC(plan->stripes = plan_alloc(p, file->stripe_count, sizeof *plan->stripes), err);
    for (size_t i = 0; i < file->stripe_count; i++)
        plan->stripes[i] = (col_stripe_plan){plan->ruling, file_group_count(file, i), NULL};
    if (!pushdown) {
        *rows += (double)file->rows;
        return COL_OK;
    }
    if (file->rows && want_open_slots(p, &plan->ruling))
        COL_TRY_WITHIN(rule_on_stripes(p, file, plan, err), err, "%s", file->path);
    return estimate(p, file, plan, rows, err);
}

static col_status plan_files(void *context, size_t task, col_error *err) {
    planning *shared = context;
    col_scan *scan = shared->scan;
    planner p = {.shared = shared, .scan = scan, .err = err};
    size_t end = COL_MIN((task + 1) * FILES_PER_TASK, scan->reader->file_count);
    double rows = 0;
    col_status status = cancel_check(scan->cancel, err);
    for (size_t i = task * FILES_PER_TASK; status == COL_OK && i < end; i++)
        status = plan_file(&p, i, &rows, err);

    pthread_mutex_lock(&shared->lock);
    scan->plan.counters.bytes_read += p.reader.bytes_read;
    scan->plan.counters.rows_estimated += (uint64_t)ceil(fmin(rows, 0x1p63));
    pthread_mutex_unlock(&shared->lock);
    file_reader_free(&p.reader);
    arena_free(&p.file_arena);
    arena_free(&p.stripe_arena);
    arena_free(&p.scratch);
    return status;
}

col_status plan_prune(col_scan *scan, const col_scan_request *request, col_error *err) {
    size_t file_count = scan->reader->file_count;
    planning shared = {.scan = scan, .lock = PTHREAD_MUTEX_INITIALIZER};
    ARENA_NEW(shared.plans, &scan->arena, file_count, err);
    scan->plan.files = shared.plans;
    return threads_for(scan->condition_count ? request->threads : 1,
                       div_ceil(file_count, FILES_PER_TASK), plan_files, &shared, err);
}
