/* Loading Arrow data. A stream is pulled by the load itself. A col_writer is the same load, run by
 * a thread of its own on a stream that hands over whatever the caller writes. */
#include "convert/load.h"

#include <errno.h>

#include "base/threads.h"
#include "batch/arrow.h"

col_status col_write_stream(struct ArrowArrayStream *stream, const char *path,
                            const col_write_options *options, col_write_summary *summary,
                            col_error *err) {
    col_load load = {0};
    col_source *source;
    col_status status = load_begin(&load, path, options, err);
    if (status == COL_OK)
        status = arrow_import_stream(stream, load.options.stripe_size, &source, err);
    else if (stream->release)
        stream->release(stream);
    if (status == COL_OK) status = load_stage(&load, source, true, err);
    if (status == COL_OK) status = load_commit_once_read(&load, NULL, err);
    return load_end(&load, status, summary);
}

typedef enum { WRITER_OPEN, WRITER_FINISHING, WRITER_ABANDONED } writer_state;

struct col_writer {
    col_load load;
    const struct ArrowSchema *schema; /* The caller's, while opening. */
    col_source *source;
    col_thread thread;
    bool thread_started;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    writer_state state;
    struct ArrowArray offered; /* Written, and not yet taken. */
    bool reading, staged;      /* The load has asked for a batch; it has ended. */
    col_status status;
    col_error err;
};

/* ---- The stream ---- */

static void release_borrowed_schema(struct ArrowSchema *schema) {
    schema->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    *out = *((col_writer *)stream->private_data)->schema;
    if (out->release) out->release = release_borrowed_schema;
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    col_writer *w = stream->private_data;
    pthread_mutex_lock(&w->lock);
    w->reading = true;
    pthread_cond_broadcast(&w->changed);
    while (!w->offered.release && w->state == WRITER_OPEN) pthread_cond_wait(&w->changed, &w->lock);
    int errnum = w->state == WRITER_ABANDONED ? ECANCELED : 0;
    if (!errnum) {
        *out = w->offered;
        w->offered.release = NULL;
    }
    pthread_cond_broadcast(&w->changed);
    pthread_mutex_unlock(&w->lock);
    return errnum;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    (void)stream;
    return NULL;
}

static void release_stream(struct ArrowArrayStream *stream) {
    stream->release = NULL;
}

/* ---- The writer ---- */

static void stage_in_background(void *context) {
    col_writer *w = context;
    col_status status = load_stage(&w->load, w->source, true, &w->err);
    pthread_mutex_lock(&w->lock);
    w->status = status;
    w->staged = true;
    pthread_cond_broadcast(&w->changed);
    pthread_mutex_unlock(&w->lock);
}

/* With the lock held, or the thread joined. */
static col_status outcome(const col_writer *w, col_error *err) {
    if (w->status != COL_OK && err) *err = w->err;
    return w->status;
}

static col_status start_writer(col_writer *w, const char *path, const col_write_options *options,
                               col_error *err) {
    struct ArrowArrayStream stream = {get_schema, get_next, get_last_error, release_stream, w};
    COL_TRY(load_begin(&w->load, path, options, err));
    COL_TRY(arrow_import_stream(&stream, w->load.options.stripe_size, &w->source, err));
    w->thread_started = thread_start(&w->thread, stage_in_background, w);
    if (!w->thread_started) {
        source_destroy(w->source);
        return col_fail(err, COL_ENOMEM, "cannot start a thread");
    }
    /* By the time that it asks for rows, the load has checked every option against the schema. */
    pthread_mutex_lock(&w->lock);
    while (!w->reading && !w->staged) pthread_cond_wait(&w->changed, &w->lock);
    col_status status = outcome(w, err);
    pthread_mutex_unlock(&w->lock);
    return status;
}

static void stop_writer(col_writer *w, writer_state state) {
    pthread_mutex_lock(&w->lock);
    w->state = state;
    pthread_cond_broadcast(&w->changed);
    pthread_mutex_unlock(&w->lock);
    if (w->thread_started) thread_join(&w->thread);
    w->thread_started = false;
}

col_status col_writer_open(const char *path, const struct ArrowSchema *schema,
                           const col_write_options *options, col_writer **out, col_error *err) {
    *out = NULL;
    col_writer *w = malloc(sizeof *w);
    COL_TRY_ALLOC(w, err);
    *w = (col_writer){
        .schema = schema, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    col_status status = start_writer(w, path, options, err);
    if (status == COL_OK)
        *out = w;
    else
        col_writer_close(w);
    return status;
}

static col_status check_open(const col_writer *w, col_error *err) {
    if (w->state == WRITER_OPEN) return COL_OK;
    return col_fail(err, COL_EINVAL, "col_writer_finish was already called");
}

col_status col_writer_write(col_writer *writer, struct ArrowArray *batch, col_error *err) {
    if (!batch->release) return col_fail(err, COL_EINVAL, "the Arrow batch was already released");
    pthread_mutex_lock(&writer->lock);
    while (writer->offered.release && !writer->staged)
        pthread_cond_wait(&writer->changed, &writer->lock);
    col_status status = outcome(writer, err);
    if (status == COL_OK) status = check_open(writer, err);
    if (status == COL_OK) {
        writer->offered = *batch;
        batch->release = NULL;
        pthread_cond_broadcast(&writer->changed);
    }
    pthread_mutex_unlock(&writer->lock);
    if (batch->release) batch->release(batch);
    return status;
}

col_status col_writer_finish(col_writer *writer, col_write_summary *summary, col_error *err) {
    if (summary) *summary = (col_write_summary){0};
    COL_TRY(check_open(writer, err));
    stop_writer(writer, WRITER_FINISHING);
    col_status status = outcome(writer, err);
    if (status == COL_OK) status = load_commit_once_read(&writer->load, NULL, err);
    return load_end(&writer->load, status, summary);
}

void col_writer_close(col_writer *writer) {
    if (!writer) return;
    stop_writer(writer, WRITER_ABANDONED);
    if (writer->offered.release) writer->offered.release(&writer->offered);
    load_end(&writer->load, COL_ECANCELED, NULL);
    free(writer);
}
