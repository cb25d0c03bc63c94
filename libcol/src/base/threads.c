#include "base/threads.h"

#include <stdatomic.h>

#include "base/limits.h"

unsigned threads_resolve(uint32_t requested) {
    cpu_set_t allowed;
    if (!requested && sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        requested = (uint32_t)CPU_COUNT(&allowed);
    return COL_MAX(COL_MIN(requested, LIMIT_THREADS), 1);
}

static void *run_thread(void *argument) {
    col_thread *t = argument;
    if (t->is_placed) sched_setaffinity(0, sizeof t->allowed, &t->allowed);
    t->work(t->context);
    return NULL;
}

/* In a virtual machine, Linux takes an idle core for a busy one, and queues a new thread behind its
 * parent for milliseconds. So the thread starts on any other core, and is then free to move. */
static bool place_elsewhere(col_thread *t, pthread_attr_t *attributes) {
    int here = sched_getcpu();
    if (here < 0 || sched_getaffinity(0, sizeof t->allowed, &t->allowed) != 0) return false;
    cpu_set_t others = t->allowed;
    CPU_CLR((size_t)here, &others);
    return CPU_COUNT(&others) &&
           pthread_attr_setaffinity_np(attributes, sizeof others, &others) == 0;
}

bool thread_start(col_thread *t, void (*work)(void *context), void *context) {
    *t = (col_thread){.work = work, .context = context};
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return false;
    t->is_placed = place_elsewhere(t, &attributes);
    bool started = pthread_create(&t->id, &attributes, run_thread, t) == 0;
    pthread_attr_destroy(&attributes);
    /* A sandbox may forbid the placing, and allow the thread. */
    return started || (t->is_placed && pthread_create(&t->id, NULL, run_thread, t) == 0);
}

void thread_join(col_thread *t) {
    pthread_join(t->id, NULL);
}

void threads_run(unsigned count, void (*work)(void *context), void *context) {
    col_thread *threads = count > 1 ? malloc((count - 1) * sizeof *threads) : NULL;
    unsigned started = 0;
    while (threads && started + 1 < count && thread_start(&threads[started], work, context))
        started++;
    work(context);
    while (started) thread_join(&threads[--started]);
    free(threads);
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
