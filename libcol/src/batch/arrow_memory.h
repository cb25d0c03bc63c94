/* Memory for exported batches, which the consumer releases whenever and wherever it likes.
 *
 * Batches are carved from reference-counted slabs. A consumer that lets go of each batch gets the
 * same warm bytes again; one that keeps them all gets huge pages, since faulting in small ones
 * would cost more than decoding does. */
#pragma once

#include "base/buffer.h"

typedef struct col_slab col_slab;
typedef struct col_hold col_hold;

/* One exported batch, and all that it keeps alive. It lives in its own memory. */
typedef struct col_parcel {
    struct ArrowArray array;
    atomic_size_t references; /* The arrays of the tree that are not released yet. */
    col_hold *holds;
    size_t bytes;
    struct col_parcel *next; /* For whoever queues it. */
} col_parcel;

enum { SLABS_KEPT = 16 };

typedef struct {                 /* Starts zeroed, and belongs to one thread at a time. */
    col_slab *slabs[SLABS_KEPT]; /* The one being carved comes first. */
    size_t count;
    size_t used;      /* Of the first slab. */
    size_t allocated; /* Ever. */
    bool recycling;   /* The consumer has lately been releasing its batches. */
} col_slab_pool;

/* These fail only when out of memory. A pool fills one parcel at a time. */
COL_NODISCARD col_parcel *parcel_new(col_slab_pool *pool);
/* Aligned to 64 bytes. Until the next call, the COL_SLACK bytes after it may be written. */
COL_NODISCARD void *parcel_alloc(col_slab_pool *pool, col_parcel *parcel, size_t size);
COL_NODISCARD bool parcel_keep_blob(col_slab_pool *pool, col_parcel *parcel, col_blob *blob);

void parcel_free(col_parcel *parcel); /* In any thread, even after the pool is gone. */
void slab_pool_free(col_slab_pool *pool);
