#include "base/threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/limits.h"

unsigned threads_resolve(uint32_t requested) {
    cpu_set_t allowed;
    if (!requested && sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        requested = (uint32_t)CPU_COUNT(&allowed);
    return COL_MAX(COL_MIN(requested, LIMIT_THREADS), 1);
}

typedef struct {
    void (*work)(void *context);
    void *context;
} job;

static void *run_job(void *argument) {
    job *j = argument;
    j->work(j->context);
    return NULL;
}

void threads_run(unsigned count, void (*work)(void *context), void *context) {
    pthread_t threads[LIMIT_THREADS];
    job j = {work, context};
    unsigned started = 0;
    while (started + 1 < COL_MIN(count, LIMIT_THREADS) &&
           pthread_create(&threads[started], NULL, run_job, &j) == 0)
        started++;
    work(context);
    while (started) pthread_join(threads[--started], NULL);
}

typedef struct {
    col_task task;
    void *context;
    atomic_size_t next, end; /* A failure lowers `end` to its own index. */
    pthread_mutex_t lock;
    col_status status;
    col_error *err;
} loop;

static void run_loop(void *context) {
    loop *l = context;
    col_error err;
    for (size_t i; (i = atomic_fetch_add(&l->next, 1)) < atomic_load(&l->end);) {
        col_status status = l->task(l->context, i, &err);
        if (status == COL_OK) continue;
        pthread_mutex_lock(&l->lock);
        if (i < atomic_load(&l->end)) {
            atomic_store(&l->end, i);
            l->status = status;
            if (l->err) *l->err = err;
        }
        pthread_mutex_unlock(&l->lock);
    }
}

col_status threads_for(unsigned threads, size_t count, col_task task, void *context,
                       col_error *err) {
    loop l = {task, context, 0, count, PTHREAD_MUTEX_INITIALIZER, COL_OK, err};
    threads_run((unsigned)COL_MIN(threads, count), run_loop, &l);
    return l.status;
}
