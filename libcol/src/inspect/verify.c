/* Each row group is decoded as a split of its own, so that it is reached through the row index's
 * positions, as a pruned scan would reach it. Stripes are checked in parallel. */
#include "inspect/verify.h"

#include <pthread.h>

#include "base/threads.h"
#include "inspect/audit.h"

typedef struct {
    const col_reader *reader;
    const bool *chosen;
    unsigned stripe_threads;
    const col_cancel *cancel;
    pthread_mutex_t lock; /* Over `out`, and the totals of each file. */
    col_verification *out;
} col_verifier;

typedef struct { /* What the stripes that decoded add up to. */
    const col_type *type;
    col_tally tally;
    col_sketch sketch;
    size_t stripes;
} col_column_total;

typedef struct {
    col_verifier *verifier;
    size_t number;
    const col_file *file;
    col_arena arena;
    col_file_reader io;
    col_reader *reader; /* Of this file alone, so that values come in their stored types. */
    const col_type **columns;
    size_t column_count;
    col_split *splits;
    size_t *first_splits;                 /* By stripe, and one more. */
    col_scan *scan;                       /* Of all the columns. */
    const col_stripe_stats *stripe_stats; /* NULL if they are damaged. */
    col_column_total *totals;             /* By node id. */
} col_file_check;

typedef struct {
    col_file_check *file;
    col_arena arena, scratch;
    col_file_reader io;
    col_stripe stripe;
    col_audit *audits;              /* By node id. */
    const col_type *const *columns; /* Those being decoded. */
    size_t column_count;
} col_stripe_check;

/* ---- Faults ---- */

const char *fault_kind_name(col_fault_kind kind) {
    static const char *const names[] = {"damage", "statistics", "bloom", "sketch"};
    return names[kind];
}

static col_status add_fault(col_verification *v, col_fault fault, const col_type *column,
                            col_error *err) {
    COL_TRY_ALLOC(fault.message = arena_strdup(&v->arena, err->message), err);
    if (column) {
        col_buf name = {0};
        type_print_path(column, &name);
        fault.column_id = column->id;
        COL_TRY_ALLOC(fault.column = arena_take(&v->arena, &name), err);
    }
    buf_append(&v->faults, &fault, sizeof fault);
    return buf_status(&v->faults, err);
}

col_status verification_add_unopened(col_verification *v, const char *path, col_error *err) {
    return add_fault(v, (col_fault){.path = path, .stripe = NO_STRIPE}, NULL, err);
}

void verification_free(col_verification *v) {
    buf_free(&v->faults);
    arena_free(&v->arena);
}

/* Turns COL_ECORRUPT into a fault; any other status passes. Messages come to name the file. */
static col_status note(col_file_check *c, size_t stripe, const col_type *column,
                       col_fault_kind kind, col_status status, col_error *err) {
    if (status == COL_OK) return COL_OK;
    const char *path = c->file->path;
    if (strncmp(err->message, path, strlen(path)) != 0 || err->message[strlen(path)] != ':')
        error_prefix(err, "%s", path);
    if (status != COL_ECORRUPT) return status;
    col_fault fault = {.path = path, .file = c->number, .stripe = stripe, .kind = kind};
    pthread_mutex_lock(&c->verifier->lock);
    status = add_fault(c->verifier->out, fault, column, err);
    pthread_mutex_unlock(&c->verifier->lock);
    return status;
}

static col_status note_lie(col_file_check *c, size_t stripe, const col_type *column,
                           col_fault_kind kind, col_buf *why, col_error *err) {
    error_describe(err, "%s", buf_cstr(why));
    COL_TRY(buf_status(why, err));
    if (stripe == NO_STRIPE)
        column_fail_within(column, COL_ECORRUPT, err);
    else
        stripe_fail_within(stripe, column, COL_ECORRUPT, err);
    return note(c, stripe, column, kind, COL_ECORRUPT, err);
}

static col_status compare_stats(col_file_check *c, size_t stripe, const col_type *column,
                                const col_stats *claimed, const col_stats *actual, col_error *err) {
    col_buf why = {0};
    col_status status = stats_are_untrue(column, claimed, actual, &why)
                            ? note_lie(c, stripe, column, FAULT_STATISTICS, &why, err)
                            : COL_OK;
    buf_free(&why);
    return status;
}

/* ---- One stripe ---- */

static col_status open_audits(col_stripe_check *s, const col_type *node, col_error *err) {
    COL_TRY(audit_open(&s->audits[node->id], &s->io, &s->stripe, node, &s->arena, err));
    for (uint32_t i = 0; i < node->child_count; i++)
        COL_TRY(open_audits(s, &node->children[i], err));
    return COL_OK;
}

static col_status audit_tree(col_stripe_check *s, const col_type *node, const col_vector *vector,
                             col_error *err) {
    arena_reset(&s->scratch);
    col_audit *audit = &s->audits[node->id];
    COL_TRY(vector ? audit_values(audit, vector, &s->scratch, err)
                   : audit_end_group(audit, &s->scratch, err));
    for (uint32_t i = 0; i < node->child_count; i++)
        COL_TRY(audit_tree(s, &node->children[i], vector ? &vector->children[i] : NULL, err));
    return COL_OK;
}

/* No batch stands for the end of a row group. */
static col_status on_batch(void *context, const col_batch *batch, col_error *err) {
    col_stripe_check *s = context;
    for (size_t i = 0; i < s->column_count; i++)
        COL_TRY(audit_tree(s, s->columns[i], batch ? &batch->columns[i] : NULL, err));
    return COL_OK;
}

static col_status on_group_end(void *context, col_error *err) {
    return on_batch(context, NULL, err);
}

static col_status note_group_lie(col_stripe_check *s, const col_type *column, col_fault_kind kind,
                                 col_lie *lie, const char *ignored, col_error *err) {
    if (!lie->groups) return COL_OK;
    if (lie->groups > 1)
        buf_printf(&lie->first, " (%" PRIu64 " row groups are wrong)", lie->groups);
    if (ignored)
        buf_printf(&lie->first,
                   "; other readers may lose rows, but libcol ignores these filters: %s", ignored);
    return note_lie(s->file, s->stripe.index, column, kind, &lie->first, err);
}

static col_status conclude_audit(col_stripe_check *s, col_audit *audit, col_error *err) {
    col_file_check *c = s->file;
    const col_type *column = audit->type;
    size_t stripe = s->stripe.index;
    COL_TRY(note_group_lie(s, column, FAULT_STATISTICS, &audit->stats_lie, NULL, err));
    COL_TRY(note_group_lie(s, column, FAULT_BLOOM, &audit->bloom_lie,
                           stripe_distrusts_blooms(&s->stripe, column), err));
    COL_TRY(note_group_lie(s, column, FAULT_BLOOM, &audit->filter_lie, NULL, err));
    if (c->stripe_stats) {
        col_stats claimed;
        col_status status =
            stripe_stats_get(c->stripe_stats, stripe, column, &s->scratch, &claimed, err);
        COL_TRY(status == COL_OK
                    ? compare_stats(c, stripe, column, &claimed, &audit->in_stripe.stats, err)
                    : note(c, stripe, column, FAULT_DAMAGE, status, err));
    }
    col_column_total *total = &c->totals[column->id];
    pthread_mutex_lock(&c->verifier->lock);
    bool merged = tally_merge(&total->tally, &audit->in_stripe.stats) &&
                  sketch_merge(&total->sketch, &audit->sketch);
    total->stripes++;
    pthread_mutex_unlock(&c->verifier->lock);
    return merged ? COL_OK : col_fail_memory(err);
}

static col_status open_columns(col_file_check *c, const col_type *const *columns, size_t count,
                               col_scan **out, col_error *err) {
    col_scan_request request = {.columns = columns,
                                .column_count = count,
                                .seek_every_group = true,
                                .cancel = c->verifier->cancel};
    return scan_open_splits(c->reader, request, c->splits, c->first_splits[c->file->stripe_count],
                            out, err);
}

static col_status decode_columns(col_stripe_check *s, const col_type *const *columns, size_t count,
                                 col_error *err) {
    col_file_check *c = s->file;
    s->columns = columns;
    s->column_count = count;
    for (size_t i = 0; i < count; i++)
        for (uint32_t n = 0; n < columns[i]->node_count; n++)
            audit_restart(&s->audits[columns[i]->id + n]);
    col_scan *own = NULL;
    if (count < c->column_count) COL_TRY(open_columns(c, columns, count, &own, err));
    col_status status =
        decode_splits(own ? own : c->scan, c->first_splits[s->stripe.index], s->stripe.group_count,
                      (col_decode_listener){on_batch, on_group_end, s}, err);
    col_scan_close(own);
    return status;
}

/* When columns fail together, halves them until each culprit is alone. */
static col_status check_columns(col_stripe_check *s, const col_type *const *columns, size_t count,
                                bool *whole, col_error *err) {
    col_status status = count ? decode_columns(s, columns, count, err) : COL_OK;
    *whole &= status == COL_OK;
    if (status == COL_ECORRUPT && count > 1) {
        COL_TRY(check_columns(s, columns, count / 2, whole, err));
        return check_columns(s, columns + count / 2, count - count / 2, whole, err);
    }
    if (status != COL_OK)
        return note(s->file, s->stripe.index, columns[0], FAULT_DAMAGE, status, err);
    for (size_t i = 0; i < count; i++)
        for (uint32_t n = 0; n < columns[i]->node_count; n++)
            COL_TRY(conclude_audit(s, &s->audits[columns[i]->id + n], err));
    return COL_OK;
}

static col_status check_stripe(col_stripe_check *s, size_t index, col_error *err) {
    col_file_check *c = s->file;
    COL_TRY(cancel_check(c->verifier->cancel, err));
    col_status status = file_reader_attach(&s->io, c->file, err);
    if (status == COL_OK) status = stripe_load(&s->io, index, &s->arena, &s->stripe, err);
    if (status != COL_OK) return note(c, index, NULL, FAULT_DAMAGE, status, err);

    const col_type **sound;
    size_t sound_count = 0;
    ARENA_ARRAY(sound, &s->arena, c->column_count, err);
    ARENA_NEW(s->audits, &s->arena, c->file->schema->node_count, err);
    /* The root has no values, but it has a row index, and that has checksums. */
    status = audit_open(&s->audits[0], &s->io, &s->stripe, c->file->schema, &s->arena, err);
    COL_TRY(note(c, index, NULL, FAULT_DAMAGE, status, err));
    for (size_t i = 0; i < c->column_count; i++) {
        status = open_audits(s, c->columns[i], err);
        if (status == COL_OK) sound[sound_count++] = c->columns[i];
        COL_TRY(note(c, index, c->columns[i], FAULT_DAMAGE, status, err));
    }
    bool whole = sound_count == c->column_count;
    COL_TRY(check_columns(s, sound, sound_count, &whole, err));

    pthread_mutex_lock(&c->verifier->lock);
    if (whole) c->verifier->out->rows += s->stripe.info->rows;
    c->verifier->out->bare_stripes += !s->stripe.has_checksums;
    pthread_mutex_unlock(&c->verifier->lock);
    return COL_OK;
}

static col_status verify_stripe(void *context, size_t index, col_error *err) {
    col_stripe_check s = {.file = context};
    col_status status = check_stripe(&s, index, err);
    for (uint32_t id = 0; s.audits && id < s.file->file->schema->node_count; id++)
        audit_free(&s.audits[id]);
    file_reader_free(&s.io);
    arena_free(&s.arena);
    arena_free(&s.scratch);
    return status;
}

/* ---- One file ---- */

static bool any_within(const bool *by_id, const col_type *node) {
    return by_id && memchr(by_id + node->id, true, node->node_count);
}

static void start_totals(col_file_check *c, const col_type *node) {
    c->totals[node->id].type = node;
    tally_init(&c->totals[node->id].tally, node, cpu_best());
    for (uint32_t i = 0; i < node->child_count; i++) start_totals(c, &node->children[i]);
}

static col_status choose_columns(col_file_check *c, col_error *err) {
    const col_type *wanted = c->verifier->reader->schema, *schema = c->file->schema;
    ARENA_ARRAY(c->columns, &c->arena, schema->child_count, err);
    ARENA_NEW(c->totals, &c->arena, schema->node_count, err);
    bool *chosen;
    ARENA_NEW(chosen, &c->arena, schema->node_count, err);
    for (uint32_t i = 0; i < wanted->child_count; i++) {
        const col_type *stored = reader_stored_column(c->file, &wanted->children[i]);
        if (stored) chosen[stored->id] = any_within(c->verifier->chosen, &wanted->children[i]);
    }
    for (uint32_t i = 0; i < schema->child_count; i++) {
        const col_type *column = &schema->children[i];
        if (!chosen[column->id] && !c->verifier->chosen[0]) continue;
        if (any_within(c->file->encrypted, column)) {
            pthread_mutex_lock(&c->verifier->lock);
            c->verifier->out->encrypted_columns++;
            pthread_mutex_unlock(&c->verifier->lock);
        } else {
            c->columns[c->column_count++] = column;
            start_totals(c, column);
        }
    }
    return COL_OK;
}

static col_status open_scan(col_file_check *c, col_error *err) {
    const col_file *file = c->file;
    ARENA_NEW(c->first_splits, &c->arena, file->stripe_count + 1, err);
    for (size_t s = 0; s < file->stripe_count; s++)
        c->first_splits[s + 1] = c->first_splits[s] + file_group_count(file, s);
    size_t count = c->first_splits[file->stripe_count];
    ARENA_ARRAY(c->splits, &c->arena, count, err);

    /* The reader borrows the file: verify_file takes it back. */
    COL_TRY_ALLOC(c->reader = reader_new(file->path), err);
    ARENA_NEW(c->reader->files, &c->reader->arena, 1, err);
    c->reader->files[0].file = c->verifier->reader->files[c->number].file;
    c->reader->file_count = 1;
    c->reader->schema = file->schema;
    for (uint32_t s = 0; s < file->stripe_count; s++)
        for (size_t i = c->first_splits[s]; i < c->first_splits[s + 1]; i++)
            c->splits[i] = split_of_groups(c->reader, 0, s, i - c->first_splits[s], 1);
    return open_columns(c, c->columns, c->column_count, &c->scan, err);
}

static col_status compare_sketch(col_file_check *c, const col_column_total *total, bool whole,
                                 col_error *err) {
    col_sketch stored = {0};
    bool found = false;
    col_status status = file_sketch(&c->io, total->type, &stored, &found, err);
    uint64_t claimed = sketch_estimate(&stored), actual = sketch_estimate(&total->sketch);
    sketch_free(&stored);
    if (status != COL_OK || !found || !whole || claimed == actual)
        return note(c, NO_STRIPE, total->type, FAULT_DAMAGE, status, err);
    error_describe(
        err, "the sketch counts %" PRIu64 " distinct values, but one of the data counts %" PRIu64,
        claimed, actual);
    return note(c, NO_STRIPE, total->type, FAULT_SKETCH,
                column_fail_within(total->type, COL_ECORRUPT, err), err);
}

static col_status compare_total(col_file_check *c, const col_column_total *total, col_error *err) {
    bool whole = total->stripes == c->file->stripe_count;
    col_stats claimed;
    col_status status = file_stats(c->file, total->type, &c->arena, &claimed, err);
    COL_TRY(note(c, NO_STRIPE, total->type, FAULT_DAMAGE, status, err));
    if (status == COL_OK && whole)
        COL_TRY(compare_stats(c, NO_STRIPE, total->type, &claimed, &total->tally.stats, err));
    return compare_sketch(c, total, whole, err);
}

static col_status check_file(col_file_check *c, col_error *err) {
    COL_TRY(choose_columns(c, err));
    COL_TRY(open_scan(c, err));
    COL_TRY_WITHIN(file_reader_attach(&c->io, c->file, err), err, "%s", c->file->path);
    const col_stripe_stats *stripe_stats;
    col_status status = stripe_stats_load(&c->io, &c->arena, &stripe_stats, err);
    if (status == COL_OK) c->stripe_stats = stripe_stats;
    COL_TRY(note(c, NO_STRIPE, NULL, FAULT_DAMAGE, status, err));
    COL_TRY(threads_for(c->verifier->stripe_threads, c->file->stripe_count, verify_stripe, c, err));
    for (uint32_t id = 0; id < c->file->schema->node_count; id++)
        if (c->totals[id].type) COL_TRY(compare_total(c, &c->totals[id], err));
    return COL_OK;
}

static col_status verify_file(void *context, size_t number, col_error *err) {
    col_verifier *verifier = context;
    col_file_check c = {
        .verifier = verifier, .number = number, .file = verifier->reader->files[number].file};
    col_status status = check_file(&c, err);
    for (uint32_t id = 0; c.totals && id < c.file->schema->node_count; id++) {
        tally_free(&c.totals[id].tally);
        sketch_free(&c.totals[id].sketch);
    }
    col_scan_close(c.scan);
    if (c.reader) c.reader->file_count = 0;
    col_reader_close(c.reader);
    file_reader_free(&c.io);
    arena_free(&c.arena);
    return status;
}

static int compare_faults(const void *left, const void *right) {
    const col_fault *a = left, *b = right;
    if (a->file != b->file) return a->file < b->file ? -1 : 1;
    if (a->stripe != b->stripe) return a->stripe < b->stripe ? -1 : 1;
    if (a->column_id != b->column_id) return a->column_id < b->column_id ? -1 : 1;
    return strcmp(a->message, b->message);
}

col_status verify_reader(const col_reader *reader, const bool *chosen, unsigned threads,
                         const col_cancel *cancel, col_verification *out, col_error *err) {
    bool by_file = reader->file_count >= 2 * threads;
    col_verifier verifier = {
        reader, chosen, by_file ? 1 : threads, cancel, PTHREAD_MUTEX_INITIALIZER, out};
    COL_TRY(threads_for(by_file ? threads : 1, reader->file_count, verify_file, &verifier, err));
    if (out->faults.size)
        qsort(out->faults.data, BUF_COUNT(&out->faults, col_fault), sizeof(col_fault),
              compare_faults);
    return COL_OK;
}
