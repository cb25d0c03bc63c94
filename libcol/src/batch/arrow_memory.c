#include "batch/arrow_memory.h"

#include <sys/mman.h>

enum { LINE = 64, FIRST_SLAB = 16 << 10, HUGE_PAGE = 2 << 20, FULL_SLAB = 4 << 20 };
enum { SLABS_PER_THREAD = 16 };

struct col_slab {
    atomic_size_t references;
    size_t capacity;
    col_slab *older; /* In the pool. */
    _Alignas(LINE) char bytes[];
};
enum { SLAB_OVERHEAD = sizeof(col_slab) + COL_SLACK };

struct col_hold { /* Of a slab or a blob. It lies in a slab that it or an older hold keeps. */
    col_hold *older;
    col_slab *slab;
    col_blob *blob;
};

static size_t round_up(size_t size, size_t to) {
    return (size + to - 1) & ~(to - 1);
}

static bool slab_is_idle(col_slab *slab) {
    return atomic_load(&slab->references) == 1;
}

static void slab_release(col_slab *slab) {
    if (slab && atomic_fetch_sub(&slab->references, 1) == 1) free(slab);
}

static col_slab *slab_new(size_t size) {
    size_t alignment = size >= HUGE_PAGE ? HUGE_PAGE : LINE;
    size = round_up(size, alignment);
    col_slab *slab = aligned_alloc(alignment, size);
    if (!slab) return NULL;
#ifdef MADV_HUGEPAGE
    if (alignment == HUGE_PAGE) (void)madvise(slab, size, MADV_HUGEPAGE); /* Only a hint. */
#endif
    atomic_init(&slab->references, 1);
    slab->capacity = size - SLAB_OVERHEAD;
    return slab;
}

/* Trades a full slab, if any, for an idle one of `size` bytes, if there is one. */
static col_slab *pool_exchange(col_slab_pool *pool, col_slab *full, size_t size) {
    col_slab *found = NULL;
    pthread_mutex_lock(&pool->lock);
    if (full) {
        full->older = pool->newest;
        pool->newest = full;
    }
    size_t kept = 0;
    for (col_slab **link = &pool->newest, *slab; (slab = *link);) {
        bool is_idle = !found && slab_is_idle(slab);
        if (!is_idle && ++kept <= pool->most) {
            link = &slab->older;
            continue;
        }
        *link = slab->older;
        if (is_idle && slab->capacity + SLAB_OVERHEAD >= size)
            found = slab;
        else
            slab_release(slab);
    }
    pthread_mutex_unlock(&pool->lock);
    return found;
}

static bool next_slab(col_carver *carver, size_t needed) {
    size_t size =
        COL_MAX(needed + SLAB_OVERHEAD, COL_MIN(2 * carver->allocated + FIRST_SLAB, FULL_SLAB));
    carver->slab = pool_exchange(carver->pool, carver->slab, size);
    carver->used = 0;
    carver->recycling = carver->slab != NULL;
    if (carver->slab) return true;
    carver->allocated += size;
    return (carver->slab = slab_new(size)) != NULL;
}

static void *carve(col_carver *carver, size_t size) {
    carver->used += size;
    return carver->slab->bytes + carver->used - size;
}

/* Carves `size` bytes, first adding a hold on the slab unless the newest hold is known to
 * have it. */
static void *carve_held(col_carver *carver, col_hold **holds, size_t size) {
    size = round_up(size, LINE);
    bool fits = carver->slab && size + LINE <= carver->slab->capacity - carver->used;
    if (!fits && !next_slab(carver, size + LINE)) return NULL;
    if (!fits || !*holds) {
        col_hold *hold = carve(carver, LINE);
        *hold = (col_hold){.older = *holds, .slab = carver->slab};
        atomic_fetch_add(&hold->slab->references, 1);
        *holds = hold;
    }
    return carve(carver, size);
}

col_parcel *parcel_new(col_carver *carver) {
    if (carver->slab && slab_is_idle(carver->slab)) {
        carver->used = 0;
        carver->recycling = true;
    }
    col_hold *holds = NULL;
    col_parcel *parcel = carve_held(carver, &holds, sizeof *parcel);
    if (parcel) *parcel = (col_parcel){.holds = holds, .bytes = sizeof *parcel};
    return parcel;
}

void *parcel_alloc(col_carver *carver, col_parcel *parcel, size_t size) {
    parcel->bytes += size;
    return carve_held(carver, &parcel->holds, size);
}

bool parcel_keep_blob(col_carver *carver, col_parcel *parcel, col_blob *blob) {
    col_hold *hold = parcel_alloc(carver, parcel, sizeof *hold);
    if (!hold) return false;
    *hold = (col_hold){.older = parcel->holds, .blob = blob_retain(blob)};
    parcel->holds = hold;
    return true;
}

void parcel_free(col_parcel *parcel) {
    for (col_hold *next = parcel->holds; next;) {
        col_hold hold = *next;
        blob_release(hold.blob);
        slab_release(hold.slab);
        next = hold.older;
    }
}

void carver_free(col_carver *carver) {
    slab_release(carver->slab);
    carver->slab = NULL;
}

col_slab_pool slab_pool_make(unsigned threads) {
    return (col_slab_pool){PTHREAD_MUTEX_INITIALIZER, NULL,
                           (size_t)SLABS_PER_THREAD * COL_MAX(threads, 1)};
}

void slab_pool_free(col_slab_pool *pool) {
    for (col_slab *slab; (slab = pool->newest); slab_release(slab)) pool->newest = slab->older;
    pthread_mutex_destroy(&pool->lock);
}

void parcels_push(col_parcel_queue *queue, col_parcel *parcel) {
    parcel->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = parcel;
    queue->last = parcel;
    queue->bytes += parcel->bytes;
}

col_parcel *parcels_pop(col_parcel_queue *queue) {
    col_parcel *parcel = queue->first;
    if (!parcel) return NULL;
    queue->first = parcel->next;
    queue->bytes -= parcel->bytes;
    return parcel;
}

void parcels_free(col_parcel_queue *queue) {
    for (col_parcel *parcel; (parcel = parcels_pop(queue));) parcel_free(parcel);
}
