/* Sources, sinks, and the one loop that moves batches from the first to the second on all cores.
 *
 * A source is an ordered series of splits, and a split is a series of batches. Each side keeps what
 * one thread needs in a lane. An implementation embeds the interface as its first member. */
#pragma once

#include "batch/vector.h"

typedef struct col_source col_source;
struct col_source {
    const col_type *schema; /* Never changes. */
    size_t max_splits; /* How many splits are worth running at once; SIZE_MAX for any number. */
    /* A lane that was set is closed even if opening fails. */
    col_status (*open)(col_source *source, void **lane, col_error *err);
    /* Gives the lane the next split, if there is one. Calls never overlap, so do little here. */
    col_status (*claim)(void *lane, bool *claimed, col_error *err);
    /* The next batch of the lane's split, valid until the lane's next call. No rows: the end. */
    col_status (*next)(void *lane, col_batch *out, col_error *err);
    void (*close)(void *lane);
    void (*destroy)(col_source *source);
};

static inline void source_destroy(col_source *source) {
    if (source) source->destroy(source);
}

/* A lane takes one whole split at a time, and is reused for later ones, perhaps by another thread.
 * Only `open` and `consume` are required. */
typedef struct col_sink col_sink;
struct col_sink {
    /* Calls never overlap. A lane that was set is closed even if opening fails. */
    col_status (*open)(col_sink *sink, void **lane, col_error *err);
    /* `split` counts from 0 in the source's order. */
    col_status (*consume)(void *lane, size_t split, const col_batch *batch, col_error *err);
    col_status (*seal)(void *lane, col_error *err);   /* The split has ended. In parallel. */
    col_status (*commit)(void *lane, col_error *err); /* After seal; one at a time, in order. */
    void (*close)(void *lane);                        /* When the run ends; calls never overlap. */
    atomic_bool satisfied; /* The sink sets this to end the run early, with success. */
};

/* Drains the source, once. Of several failures, reports that of the earliest split, as one thread
 * would; the splits before it are still committed. threads is resolved already; cancel may
 * be NULL. */
COL_NODISCARD col_status pipeline_run(col_source *source, col_sink *sink, unsigned threads,
                                      const col_cancel *cancel, col_error *err);
