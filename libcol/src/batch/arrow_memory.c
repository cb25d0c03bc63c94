#include "batch/arrow_memory.h"

#include <sys/mman.h>

enum { LINE = 64, FIRST_SLAB = 16 << 10, HUGE_PAGE = 2 << 20, FULL_SLAB = 4 << 20 };

struct col_slab {
    atomic_size_t references;
    size_t capacity;
    _Alignas(LINE) char bytes[];
};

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
    slab->capacity = size - sizeof *slab - COL_SLACK;
    return slab;
}

/* Puts an empty slab with room for `needed` bytes first in the pool. */
static bool next_slab(col_slab_pool *pool, size_t needed) {
    size_t overhead = sizeof(col_slab) + COL_SLACK;
    size_t size = COL_MAX(needed + overhead, COL_MIN(2 * pool->allocated + FIRST_SLAB, FULL_SLAB));
    col_slab *found = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < pool->count; i++) {
        col_slab *slab = pool->slabs[i];
        if (found || !slab_is_idle(slab))
            pool->slabs[kept++] = slab;
        else if (slab->capacity + overhead >= size)
            found = slab;
        else
            slab_release(slab);
    }
    pool->count = kept;
    pool->used = kept ? pool->slabs[0]->capacity : 0; /* In case no new one can be had. */
    pool->recycling = found != NULL;
    if (!found) {
        if (!(found = slab_new(size))) return false;
        pool->allocated += size;
        if (kept == SLABS_KEPT) slab_release(pool->slabs[--pool->count]);
    }
    for (size_t i = pool->count++; i > 0; i--) pool->slabs[i] = pool->slabs[i - 1];
    pool->slabs[0] = found;
    pool->used = 0;
    return true;
}

static void *carve(col_slab_pool *pool, size_t size) {
    pool->used += size;
    return pool->slabs[0]->bytes + pool->used - size;
}

/* Carves `size` bytes, first adding a hold on the slab unless the newest hold is known to
 * have it. */
static void *carve_held(col_slab_pool *pool, col_hold **holds, size_t size) {
    size = round_up(size, LINE);
    bool fits = pool->count && size + LINE <= pool->slabs[0]->capacity - pool->used;
    if (!fits && !next_slab(pool, size + LINE)) return NULL;
    if (!fits || !*holds) {
        col_hold *hold = carve(pool, LINE);
        *hold = (col_hold){.older = *holds, .slab = pool->slabs[0]};
        atomic_fetch_add(&hold->slab->references, 1);
        *holds = hold;
    }
    return carve(pool, size);
}

col_parcel *parcel_new(col_slab_pool *pool) {
    if (pool->count && slab_is_idle(pool->slabs[0])) {
        pool->used = 0;
        pool->recycling = true;
    }
    col_hold *holds = NULL;
    col_parcel *parcel = carve_held(pool, &holds, sizeof *parcel);
    if (parcel) *parcel = (col_parcel){.holds = holds, .bytes = sizeof *parcel};
    return parcel;
}

void *parcel_alloc(col_slab_pool *pool, col_parcel *parcel, size_t size) {
    parcel->bytes += size;
    return carve_held(pool, &parcel->holds, size);
}

bool parcel_keep_blob(col_slab_pool *pool, col_parcel *parcel, col_blob *blob) {
    col_hold *hold = parcel_alloc(pool, parcel, sizeof *hold);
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

void slab_pool_free(col_slab_pool *pool) {
    for (size_t i = 0; i < pool->count; i++) slab_release(pool->slabs[i]);
    *pool = (col_slab_pool){0};
}
