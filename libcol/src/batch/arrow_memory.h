/* Memory for exported batches, which the consumer releases whenever and wherever it likes.
 *
 * Batches are carved from reference-counted slabs. A consumer that lets go of each batch gets the
 * same warm bytes again; one that keeps them all gets huge pages, since faulting in small ones
 * would cost more than decoding does. */
#pragma once

#include <pthread.h>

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

/* Full slabs, to be used again once their batches are released. A stream's threads share one, since
 * they take turns at running ahead. */
typedef struct {
    pthread_mutex_t lock;
    col_slab *newest;
    size_t most; /* Older ones are forgotten. */
} col_slab_pool;

typedef struct { /* Belongs to one thread at a time. Starts zeroed, but for its pool. */
    col_slab_pool *pool;
    col_slab *slab;
    size_t used;      /* Of the slab. */
    size_t allocated; /* Ever. */
    bool recycling;   /* The consumer has lately been releasing its batches. */
} col_carver;

col_slab_pool slab_pool_make(unsigned threads);
void slab_pool_free(col_slab_pool *pool);
void carver_free(col_carver *carver);

/* These fail only when out of memory. A carver fills one parcel at a time. */
COL_NODISCARD col_parcel *parcel_new(col_carver *carver);
/* Aligned to 64 bytes. Until the next call, the COL_SLACK bytes after it may be written. */
COL_NODISCARD void *parcel_alloc(col_carver *carver, col_parcel *parcel, size_t size);
COL_NODISCARD bool parcel_keep_blob(col_carver *carver, col_parcel *parcel, col_blob *blob);

void parcel_free(col_parcel *parcel); /* In any thread, even after the pool is gone. */

typedef struct { /* Starts zeroed. */
    col_parcel *first, *last;
    size_t bytes;
} col_parcel_queue;

void parcels_push(col_parcel_queue *queue, col_parcel *parcel);
col_parcel *parcels_pop(col_parcel_queue *queue); /* NULL when it is empty. */
void parcels_free(col_parcel_queue *queue);
