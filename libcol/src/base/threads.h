/* Running work on several cores. Threads last for one call, so the library holds none when idle. */
#pragma once

#include <pthread.h>
#include <sched.h>

#include "base/base.h"

typedef struct { /* Must stay in place until it is joined. */
    pthread_t id;
    void (*work)(void *context);
    void *context;
    cpu_set_t allowed;
    bool is_placed;
} col_thread;

/* False if the system has no thread to give. */
COL_NODISCARD bool thread_start(col_thread *thread, void (*work)(void *context), void *context);
void thread_join(col_thread *thread);

/* The count for a `threads` option: 0 means one per core that this process may use. */
unsigned threads_resolve(uint32_t requested);

/* Runs work(context) on up to `count` threads, the caller's among them, and waits for them all.
 * If the system refuses a thread the others carry on, so work must be shared out dynamically. */
void threads_run(unsigned count, void (*work)(void *context), void *context);

/* Calls task for 0 <= index < count. The failure reported is the one with the lowest index. */
typedef col_status (*col_task)(void *context, size_t index, col_error *err);
COL_NODISCARD col_status threads_for(unsigned threads, size_t count, col_task task, void *context,
                                     col_error *err);
