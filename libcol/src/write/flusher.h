/* Syncing a large file while it is still being written. Starting writeback is not enough: the
 * device's own cache then takes a tenth of the load's time to flush, with every core idle. */
#pragma once

#include <stdatomic.h>

#include "base/threads.h"

typedef struct { /* Starts with only `fd` set. */
    int fd;
    uint64_t started_bytes; /* Those whose writeback has begun. */
    uint64_t synced_bytes;  /* Those that the last background sync covers. */
    bool running;
    atomic_bool done;
    col_thread thread;
    col_status status;
    col_error error;
} col_flusher;

/* Says how much has been written. It never waits for the disk. */
void flusher_advance(col_flusher *flusher, uint64_t written);
/* Must come before the file is closed. The system reports a failed write to one sync only, so a
 * failure here stands for the final sync's. */
col_status flusher_finish(col_flusher *flusher, col_error *err);
