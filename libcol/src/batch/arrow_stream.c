/* A source as an ArrowArrayStream.
 *
 * With one thread, get_next pulls from the source itself. With more, a background thread runs the
 * pipeline into a queue. The lane that has the earliest unfinished split feeds the queue as it
 * goes, and waits while it is full; the others keep their batches until their turn. */
#include <errno.h>

#include "base/threads.h"
#include "batch/arrow_export.h"

enum {
    QUEUE_BYTES = 8 << 20,
    WAKE_BYTES = 2 << 20, /* Waking the consumer for each batch would take a core from a lane. */
};

typedef struct arrow_stream arrow_stream;

typedef struct {
    arrow_stream *stream;
    col_arrow_exporter exporter;
    col_parcel_queue waiting;
    size_t split;
} stream_lane;

struct arrow_stream {
    col_sink sink;
    col_source *source;
    col_stream_options options;
    col_slab_pool pool;
    uint64_t rows_left;
    enum { NOT_STARTED, IN_CALLER, IN_BACKGROUND, STOPPED } mode;
    col_status status; /* Once set, every get_next reports it. */
    col_error error;

    stream_lane own; /* When reading in the caller's thread. */
    void *source_lane;
    bool in_split;

    col_thread thread;
    pthread_mutex_t lock; /* For what follows. */
    pthread_cond_t has_batch, has_room;
    col_parcel_queue ready;
    size_t splits_done;
    uint64_t rows_queued;
    bool run_ended;
    col_status run_status;
    col_error run_error;
};

/* ---- In the background ---- */

static col_status open_lane(col_sink *sink, void **out, col_error *err) {
    arrow_stream *s = (arrow_stream *)sink;
    stream_lane *lane = malloc(sizeof *lane);
    COL_TRY_ALLOC(*out = lane, err);
    *lane = (stream_lane){s, exporter_make(s->source->schema, s->options.style, &s->pool), {0}, 0};
    return COL_OK;
}

/* Hands over the lane's batches if its turn has come. */
static void publish(stream_lane *lane, bool split_ended) {
    arrow_stream *s = lane->stream;
    pthread_mutex_lock(&s->lock);
    while (lane->split == s->splits_done && lane->waiting.first && !s->sink.satisfied) {
        if (s->ready.bytes >= QUEUE_BYTES) {
            pthread_cond_wait(&s->has_room, &s->lock);
            continue;
        }
        for (col_parcel *parcel; (parcel = parcels_pop(&lane->waiting));) {
            s->rows_queued += (uint64_t)parcel->array.length;
            parcels_push(&s->ready, parcel);
        }
        if (s->rows_queued >= s->options.limit) s->sink.satisfied = true;
    }
    s->splits_done += split_ended;
    if (split_ended || s->ready.bytes >= WAKE_BYTES) pthread_cond_signal(&s->has_batch);
    pthread_mutex_unlock(&s->lock);
}

static col_status consume(void *context, size_t split, const col_batch *batch, col_error *err) {
    stream_lane *lane = context;
    lane->split = split;
    COL_TRY(exporter_add(&lane->exporter, batch, &lane->waiting, err));
    publish(lane, false);
    return COL_OK;
}

static col_status commit(void *lane, col_error *err) {
    (void)err;
    publish(lane, true);
    return COL_OK;
}

static void close_lane(void *context) {
    stream_lane *lane = context;
    publish(lane, false); /* The rows before a failure are delivered, as one thread would. */
    parcels_free(&lane->waiting);
    exporter_free(&lane->exporter);
    free(lane);
}

static void run_in_background(void *context) {
    arrow_stream *s = context;
    col_status status =
        pipeline_run(s->source, &s->sink, s->options.threads, s->options.cancel, &s->run_error);
    pthread_mutex_lock(&s->lock);
    s->run_status = status;
    s->run_ended = true;
    pthread_cond_signal(&s->has_batch);
    pthread_mutex_unlock(&s->lock);
}

static col_status take_from_queue(arrow_stream *s, col_parcel **out, col_error *err) {
    pthread_mutex_lock(&s->lock);
    while (!s->ready.first && !s->run_ended) pthread_cond_wait(&s->has_batch, &s->lock);
    *out = parcels_pop(&s->ready);
    if (s->ready.bytes < QUEUE_BYTES / 2) pthread_cond_signal(&s->has_room);
    pthread_mutex_unlock(&s->lock);
    if (*out || s->run_status == COL_OK) return COL_OK;
    *err = s->run_error;
    return s->run_status;
}

/* ---- In the caller's thread ---- */

static col_status take_from_source(arrow_stream *s, col_parcel **out, col_error *err) {
    while (!(*out = parcels_pop(&s->own.waiting))) {
        COL_TRY(cancel_check(s->options.cancel, err));
        if (!s->in_split) COL_TRY(s->source->claim(s->source_lane, &s->in_split, err));
        if (!s->in_split) break;
        col_batch batch;
        COL_TRY(s->source->next(s->source_lane, &batch, err));
        s->in_split = batch.rows > 0;
        if (batch.rows) COL_TRY(exporter_add(&s->own.exporter, &batch, &s->own.waiting, err));
    }
    return COL_OK;
}

static col_status start(arrow_stream *s, col_error *err) {
    s->mode = IN_BACKGROUND;
    if (s->options.threads > 1 && s->source->max_splits > 1 &&
        thread_start(&s->thread, run_in_background, s))
        return COL_OK;
    s->mode = IN_CALLER;
    s->own.exporter = exporter_make(s->source->schema, s->options.style, &s->pool);
    return s->source->open(s->source, &s->source_lane, err);
}

static void stop(arrow_stream *s) {
    if (s->mode == IN_BACKGROUND) {
        pthread_mutex_lock(&s->lock);
        s->sink.satisfied = true;
        pthread_cond_broadcast(&s->has_room);
        pthread_mutex_unlock(&s->lock);
        thread_join(&s->thread);
        parcels_free(&s->ready);
    } else if (s->mode == IN_CALLER) {
        if (s->source_lane) s->source->close(s->source_lane);
        parcels_free(&s->own.waiting);
        exporter_free(&s->own.exporter);
    }
    if (s->mode != STOPPED) slab_pool_free(&s->pool);
    s->mode = STOPPED;
}

static col_status next_array(arrow_stream *s, struct ArrowArray *out, col_error *err) {
    if (!s->rows_left) return COL_OK;
    COL_TRY(cancel_check(s->options.cancel, err));
    if (s->mode == NOT_STARTED) COL_TRY(start(s, err));
    col_parcel *parcel;
    COL_TRY((s->mode == IN_CALLER ? take_from_source : take_from_queue)(s, &parcel, err));
    if (!parcel) return COL_OK;
    *out = parcel->array;
    if ((uint64_t)out->length > s->rows_left)
        arrow_truncate(out, s->source->schema, (int64_t)s->rows_left);
    s->rows_left -= (uint64_t)out->length;
    return COL_OK;
}

/* ---- The interface ---- */

static int errno_of(col_status status) {
    switch (status) {
    case COL_OK: return 0;
    case COL_ENOMEM: return ENOMEM;
    case COL_EIO: return EIO;
    case COL_ECORRUPT: return EBADMSG;
    case COL_ELIMIT: return EOVERFLOW;
    case COL_EUNSUPPORTED: return ENOSYS;
    case COL_ECANCELED: return ECANCELED;
    default: return EINVAL;
    }
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    arrow_stream *s = stream->private_data;
    return errno_of(arrow_export_schema(s->source->schema, s->options.style, out, &s->error));
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    arrow_stream *s = stream->private_data;
    *out = (struct ArrowArray){0};
    if (s->mode != STOPPED) s->status = next_array(s, out, &s->error);
    if (!out->release) stop(s);
    return errno_of(s->status);
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    return ((arrow_stream *)stream->private_data)->error.message;
}

static void release_stream(struct ArrowArrayStream *stream) {
    arrow_stream *s = stream->private_data;
    stop(s);
    source_destroy(s->source);
    pthread_cond_destroy(&s->has_batch);
    pthread_cond_destroy(&s->has_room);
    pthread_mutex_destroy(&s->lock);
    free(s);
    stream->release = NULL;
}

col_status arrow_export_stream(col_source *source, const col_stream_options *options,
                               struct ArrowArrayStream *out, col_error *err) {
    *out = (struct ArrowArrayStream){0};
    arrow_stream *s = NULL;
    struct ArrowSchema trial; /* So that a layout or type that cannot work is reported now. */
    col_status status = arrow_export_schema(source->schema, options->style, &trial, err);
    if (status == COL_OK) {
        trial.release(&trial);
        if (!(s = malloc(sizeof *s))) status = col_fail_memory(err);
    }
    if (status != COL_OK) {
        source_destroy(source);
        return status;
    }
    *s = (arrow_stream){
        .sink = {.open = open_lane, .consume = consume, .commit = commit, .close = close_lane},
        .source = source,
        .options = *options,
        .pool = slab_pool_make(options->threads),
        .rows_left = options->limit,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_batch = PTHREAD_COND_INITIALIZER,
        .has_room = PTHREAD_COND_INITIALIZER,
    };
    *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, s};
    return COL_OK;
}
