/* Where a split ends is known only once the rows before it have been read. So a claim is just a
 * place in a queue, and while a lane waits for its turn it works for whoever is ahead: it takes a
 * feeder (a lane of the input), copies one batch out of it, and puts it back. */
#include "sort/regroup.h"

#include <pthread.h>

enum {
    PIECES_PER_SPLIT = 8, /* At least: a split ends between pieces. */
    PIECE_OVERHEAD = 128, /* For each column, so that a flood of tiny batches is bounded too. */
};

typedef struct piece {
    struct piece *next;
    col_arena arena;
    col_batch batch;
    uint64_t bytes;
} piece;

typedef struct {
    piece *first, *last;
    uint64_t bytes;
} queue;

typedef struct {
    void *lane;
    enum { FEEDER_FREE, FEEDER_READING, FEEDER_ENDED } state;
    bool in_use;
    size_t split;
    queue pieces;
    col_status status; /* Once ended: what follows its pieces. */
    col_error err;
} feeder;

typedef struct {
    col_source source;
    col_source *input;
    uint64_t split_bytes;
    const col_cancel *cancel;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t inputs_claimed, inputs_used_up; /* Splits of the input. */
    bool claiming, input_drained;
    size_t tickets, turn; /* Splits of ours: those claimed, and those filled. */
    size_t abandoned_at;  /* The first ticket whose holder gave up: no later turn will come. */
    bool finished;
    size_t feeder_count;
    feeder feeders[];
} regrouper;

typedef struct {
    regrouper *regrouper;
    size_t ticket;
    bool waiting;
    queue pieces;
    piece *lent;
} regroup_lane;

/* ---- Pieces ---- */

static void queue_push(queue *q, piece *p) {
    p->next = NULL;
    *(q->first ? &q->last->next : &q->first) = p;
    q->last = p;
    q->bytes += p->bytes;
}

static piece *queue_pop(queue *q) {
    piece *p = q->first;
    if (!p) return NULL;
    q->first = p->next;
    q->bytes -= p->bytes;
    return p;
}

static void piece_free(piece *p) {
    if (p) arena_free(&p->arena);
    free(p);
}

static void queue_free(queue *q) {
    while (q->first) piece_free(queue_pop(q));
}

static col_status copy_piece(const col_batch *batch, size_t first, size_t count, piece *p,
                             col_error *err) {
    col_batch slice;
    col_vector *columns;
    COL_TRY(batch_slice(&p->arena, batch, first, count, &slice, err));
    ARENA_ARRAY(columns, &p->arena, batch->column_count, err);
    for (size_t i = 0; i < batch->column_count; i++)
        COL_TRY(vector_concat(&p->arena, &slice.columns[i], 1, &columns[i], err));
    p->batch = (col_batch){count, batch->column_count, columns};
    return COL_OK;
}

static col_status copy_batch(const col_batch *batch, uint64_t split_bytes, queue *out,
                             col_error *err) {
    uint64_t bytes = batch_bytes(batch);
    size_t step = div_ceil(batch->rows, bytes * PIECES_PER_SPLIT / split_bytes + 1);
    for (size_t first = 0; first < batch->rows; first += step) {
        size_t count = COL_MIN(step, batch->rows - first);
        piece *p = calloc(1, sizeof *p);
        COL_TRY_ALLOC(p, err);
        p->bytes = (uint64_t)((col_u128)bytes * count / batch->rows) +
                   PIECE_OVERHEAD * (batch->column_count + 1);
        queue_push(out, p);
        COL_TRY(copy_piece(batch, first, count, p, err));
    }
    return COL_OK;
}

/* ---- Feeding. The lock is held, except while the input works. ---- */

static void claim_input(regrouper *r, feeder *f) {
    col_status status = COL_OK;
    bool claimed = false;
    r->claiming = f->in_use = true;
    pthread_mutex_unlock(&r->lock);
    if (!f->lane) status = r->input->open(r->input, &f->lane, &f->err);
    if (status == COL_OK) status = r->input->claim(f->lane, &claimed, &f->err);
    pthread_mutex_lock(&r->lock);
    r->claiming = f->in_use = false;
    r->input_drained |= status != COL_OK || !claimed;
    if (status == COL_OK && !claimed) return;
    f->split = r->inputs_claimed++;
    f->status = status;
    f->state = status == COL_OK ? FEEDER_READING : FEEDER_ENDED;
}

static void read_input(regrouper *r, feeder *f) {
    col_batch batch = {0};
    queue copied = {0};
    f->in_use = true;
    pthread_mutex_unlock(&r->lock);
    col_status status = r->input->next(f->lane, &batch, &f->err);
    if (status == COL_OK && batch.rows)
        status = copy_batch(&batch, r->split_bytes, &copied, &f->err);
    if (status != COL_OK) queue_free(&copied);
    pthread_mutex_lock(&r->lock);
    f->in_use = false;
    while (copied.first) queue_push(&f->pieces, queue_pop(&copied));
    f->status = status;
    if (status != COL_OK || !batch.rows) f->state = FEEDER_ENDED;
    r->input_drained |= status != COL_OK;
}

/* Does the most urgent piece of work on the input, or waits if there is none. */
static void feed(regrouper *r) {
    feeder *earliest = NULL, *unused = NULL;
    for (feeder *f = r->feeders; f < r->feeders + r->feeder_count; f++) {
        if (f->in_use) continue;
        if (f->state == FEEDER_FREE && !unused) unused = f;
        if (f->state == FEEDER_READING && f->pieces.bytes <= r->split_bytes / 2 &&
            (!earliest || f->split < earliest->split))
            earliest = f;
    }
    if (!earliest && (!unused || r->claiming || r->input_drained)) {
        pthread_cond_wait(&r->changed, &r->lock);
        return;
    }
    if (earliest)
        read_input(r, earliest);
    else
        claim_input(r, unused);
    pthread_cond_broadcast(&r->changed);
}

static feeder *head_feeder(regrouper *r) {
    for (feeder *f = r->feeders; f < r->feeders + r->feeder_count; f++)
        if (f->state != FEEDER_FREE && f->split == r->inputs_used_up) return f;
    return NULL;
}

/* In the lane's turn: takes the pieces that are ready, and ends the turn if they are enough. */
static col_status take_pieces(regrouper *r, regroup_lane *lane, col_error *err) {
    bool changed = false;
    for (feeder *f; lane->pieces.bytes < r->split_bytes && (f = head_feeder(r)); changed = true) {
        if (f->pieces.first) {
            queue_push(&lane->pieces, queue_pop(&f->pieces));
            continue;
        }
        if (f->state == FEEDER_READING) break;
        if (f->status != COL_OK) {
            if (err) *err = f->err;
            return f->status;
        }
        f->state = FEEDER_FREE;
        r->inputs_used_up++;
    }
    r->finished = r->input_drained && !r->claiming && r->inputs_used_up == r->inputs_claimed;
    lane->waiting = !r->finished && lane->pieces.bytes < r->split_bytes;
    r->turn += !lane->waiting;
    if (changed || !lane->waiting) pthread_cond_broadcast(&r->changed);
    return COL_OK;
}

static col_status await_split(regrouper *r, regroup_lane *lane, col_error *err) {
    for (;; feed(r)) {
        COL_TRY(cancel_check(r->cancel, err));
        if (r->abandoned_at < lane->ticket)
            return col_fail(err, COL_ECANCELED, "an earlier split failed");
        if (r->turn == lane->ticket) COL_TRY(take_pieces(r, lane, err));
        if (!lane->waiting) return COL_OK;
    }
}

/* ---- The source ---- */

static col_status open_lane(col_source *source, void **out, col_error *err) {
    regroup_lane *lane = *out = calloc(1, sizeof *lane);
    COL_TRY_ALLOC(lane, err);
    lane->regrouper = (regrouper *)source;
    return COL_OK;
}

static col_status claim_ticket(void *context, bool *claimed, col_error *err) {
    (void)err;
    regroup_lane *lane = context;
    regrouper *r = lane->regrouper;
    pthread_mutex_lock(&r->lock);
    *claimed = lane->waiting = !r->finished;
    lane->ticket = r->tickets++;
    pthread_mutex_unlock(&r->lock);
    return COL_OK;
}

static col_status next_piece(void *context, col_batch *out, col_error *err) {
    regroup_lane *lane = context;
    if (lane->waiting) {
        pthread_mutex_lock(&lane->regrouper->lock);
        col_status status = await_split(lane->regrouper, lane, err);
        pthread_mutex_unlock(&lane->regrouper->lock);
        COL_TRY(status);
    }
    piece_free(lane->lent);
    lane->lent = queue_pop(&lane->pieces);
    *out = lane->lent ? lane->lent->batch : (col_batch){0};
    return COL_OK;
}

static void close_lane(void *context) {
    regroup_lane *lane = context;
    regrouper *r = lane->regrouper;
    pthread_mutex_lock(&r->lock);
    if (lane->waiting) r->abandoned_at = COL_MIN(r->abandoned_at, lane->ticket);
    pthread_cond_broadcast(&r->changed);
    pthread_mutex_unlock(&r->lock);
    piece_free(lane->lent);
    queue_free(&lane->pieces);
    free(lane);
}

static void destroy_regrouper(col_source *source) {
    regrouper *r = (regrouper *)source;
    for (feeder *f = r->feeders; f < r->feeders + r->feeder_count; f++) {
        if (f->lane) r->input->close(f->lane);
        queue_free(&f->pieces);
    }
    source_destroy(r->input);
    free(r);
}

col_status regroup_source(col_source **source, uint64_t split_bytes, unsigned threads,
                          const col_cancel *cancel, col_error *err) {
    size_t feeder_count = threads + threads / 2; /* Spares, so that few wait for a slow one. */
    regrouper *r = calloc(1, sizeof *r + feeder_count * sizeof(feeder));
    COL_TRY_ALLOC(r, err);
    *r = (regrouper){{(*source)->schema, SIZE_MAX, open_lane, claim_ticket, next_piece, close_lane,
                      destroy_regrouper},
                     *source,
                     split_bytes,
                     cancel,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .changed = PTHREAD_COND_INITIALIZER,
                     .abandoned_at = SIZE_MAX,
                     .feeder_count = feeder_count};
    *source = &r->source;
    return COL_OK;
}
