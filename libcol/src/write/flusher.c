#include "write/flusher.h"

#include "base/io.h"

enum { WRITEBACK_STEP = 1 << 20, SYNC_STEP = 4 << 20 };

static void sync_file(void *context) {
    col_flusher *f = context;
    f->status = io_sync(f->fd, &f->error);
    atomic_store(&f->done, true);
}

col_status flusher_finish(col_flusher *f, col_error *err) {
    if (f->running) thread_join(&f->thread);
    f->running = false;
    if (f->status != COL_OK && err) *err = f->error;
    return f->status;
}

void flusher_advance(col_flusher *f, uint64_t written) {
    /* Whole steps only: the last page will be written to again, and would have to wait. */
    uint64_t end = written / WRITEBACK_STEP * WRITEBACK_STEP;
    if (end > f->started_bytes) io_start_sync(f->fd, f->started_bytes, end - f->started_bytes);
    f->started_bytes = end;

    if (written - f->synced_bytes < SYNC_STEP || (f->running && !atomic_load(&f->done))) return;
    if (flusher_finish(f, NULL) != COL_OK) return;
    f->synced_bytes = written;
    atomic_store(&f->done, false);
    /* Without a thread, the final sync just has more to do. */
    f->running = thread_start(&f->thread, sync_file, f);
}
