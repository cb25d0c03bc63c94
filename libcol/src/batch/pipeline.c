/* Each thread claims a split, pours it into a sink lane and seals it. A lane that is sealed out of
 * turn is parked, and whoever commits the split before it commits it too, so no thread waits for a
 * slower one until the spare lanes run out. */
#include "batch/pipeline.h"

#include <pthread.h>

#include "base/threads.h"

typedef struct {
    void *lane;
    enum { LANE_FREE, LANE_BUSY, LANE_PARKED } state;
    size_t split;
} sink_slot;

typedef struct {
    col_source *source;
    col_sink *sink;
    const col_cancel *cancel;

    pthread_mutex_t claim_lock; /* Apart from `lock`, because a claim may wait on a pipe. */
    size_t next_claim;
    bool drained;

    pthread_mutex_t lock;
    pthread_cond_t slot_freed;
    sink_slot *slots;
    size_t slot_count, next_commit;
    bool committing;
    atomic_size_t failed_split; /* SIZE_MAX while all is well. */
    col_status status;
    col_error *err;
} pipeline;

static bool is_wanted(pipeline *p, size_t split) {
    return split < atomic_load(&p->failed_split) && !atomic_load(&p->sink->satisfied);
}

static bool is_running(pipeline *p) {
    return is_wanted(p, SIZE_MAX - 1);
}

/* With the lock held. */
static void record_failure(pipeline *p, size_t split, col_status status, const col_error *err) {
    if (split >= atomic_load(&p->failed_split)) return;
    atomic_store(&p->failed_split, split);
    p->status = status;
    if (p->err) *p->err = *err;
}

/* With the lock held. NULL once the run is ending. The first free slot is the warmest. */
static sink_slot *wait_for_slot(pipeline *p) {
    for (; is_running(p); pthread_cond_wait(&p->slot_freed, &p->lock))
        for (size_t i = 0; i < p->slot_count; i++)
            if (p->slots[i].state == LANE_FREE) return &p->slots[i];
    return NULL;
}

static sink_slot *parked_next(pipeline *p) {
    for (size_t i = 0; i < p->slot_count; i++)
        if (p->slots[i].state == LANE_PARKED && p->slots[i].split == p->next_commit)
            return &p->slots[i];
    return NULL;
}

/* With the lock held, which it lets go of while the sink works. */
static void commit_in_order(pipeline *p, col_error *err) {
    if (p->committing) return;
    p->committing = true;
    for (sink_slot *slot; is_wanted(p, p->next_commit) && (slot = parked_next(p));) {
        pthread_mutex_unlock(&p->lock);
        col_status status = p->sink->commit(slot->lane, err);
        pthread_mutex_lock(&p->lock);
        if (status != COL_OK) record_failure(p, slot->split, status, err);
        slot->state = LANE_FREE;
        p->next_commit++;
        pthread_cond_broadcast(&p->slot_freed);
    }
    p->committing = false;
}

static col_status claim_split(pipeline *p, void *lane, size_t *split, bool *claimed,
                              col_error *err) {
    pthread_mutex_lock(&p->claim_lock);
    *split = p->next_claim++;
    col_status status = p->drained ? COL_OK : p->source->claim(lane, claimed, err);
    p->drained = status != COL_OK || !*claimed;
    pthread_mutex_unlock(&p->claim_lock);
    return status;
}

static col_status pour_split(pipeline *p, void *from, void *to, size_t split, col_error *err) {
    while (is_wanted(p, split)) {
        col_batch batch = {0};
        COL_TRY(cancel_check(p->cancel, err));
        COL_TRY(p->source->next(from, &batch, err));
        if (batch.rows == 0) return p->sink->seal ? p->sink->seal(to, err) : COL_OK;
        COL_TRY(p->sink->consume(to, split, &batch, err));
    }
    return COL_OK;
}

/* With the lock held, which it lets go of while it works. False when the thread should stop. */
static bool run_split(pipeline *p, void *source_lane, sink_slot **own, col_error *err) {
    /* A lane that needs no commit stays with its thread, and in that core's cache. */
    sink_slot *slot = *own && (*own)->state == LANE_FREE ? *own : wait_for_slot(p);
    if (!slot || !is_running(p)) return false;
    *own = slot;
    slot->state = LANE_BUSY;
    pthread_mutex_unlock(&p->lock);

    size_t split;
    bool claimed = false;
    col_status status = claim_split(p, source_lane, &split, &claimed, err);
    if (status == COL_OK && claimed && !slot->lane) {
        pthread_mutex_lock(&p->lock);
        status = p->sink->open(p->sink, &slot->lane, err);
        pthread_mutex_unlock(&p->lock);
    }
    if (status == COL_OK && claimed) status = pour_split(p, source_lane, slot->lane, split, err);

    pthread_mutex_lock(&p->lock);
    if (status != COL_OK) record_failure(p, split, status, err);
    slot->split = split;
    slot->state = claimed && p->sink->commit ? LANE_PARKED : LANE_FREE;
    if (slot->state == LANE_PARKED) commit_in_order(p, err);
    return claimed;
}

static void run_thread(void *context) {
    pipeline *p = context;
    col_error err;
    void *lane = NULL;
    sink_slot *own = NULL;
    col_status status = p->source->open(p->source, &lane, &err);
    pthread_mutex_lock(&p->lock);
    if (status != COL_OK) record_failure(p, 0, status, &err);
    while (status == COL_OK && run_split(p, lane, &own, &err)) continue;
    pthread_cond_broadcast(&p->slot_freed);
    pthread_mutex_unlock(&p->lock);
    if (lane) p->source->close(lane);
}

col_status pipeline_run(col_source *source, col_sink *sink, unsigned threads,
                        const col_cancel *cancel, col_error *err) {
    threads = (unsigned)COL_MAX(COL_MIN(threads, source->max_splits), 1);
    pipeline p = {.source = source,
                  .sink = sink,
                  .cancel = cancel,
                  .claim_lock = PTHREAD_MUTEX_INITIALIZER,
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .slot_freed = PTHREAD_COND_INITIALIZER,
                  .slot_count = threads + (sink->commit ? threads / 2 : 0),
                  .failed_split = SIZE_MAX,
                  .err = err};
    COL_TRY_ALLOC(p.slots = calloc(p.slot_count, sizeof *p.slots), err);
    threads_run(threads, run_thread, &p);
    for (size_t i = 0; i < p.slot_count; i++)
        if (p.slots[i].lane && sink->close) sink->close(p.slots[i].lane);
    free(p.slots);
    /* One thread would never have met a fault beyond the split that satisfied the sink. */
    bool beyond = atomic_load(&sink->satisfied) && sink->commit &&
                  atomic_load(&p.failed_split) >= p.next_commit && p.next_commit > 0;
    return beyond ? COL_OK : p.status;
}
