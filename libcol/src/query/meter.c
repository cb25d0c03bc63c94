#include "query/meter.h"

#include <time.h>

#include "type/calendar.h"

typedef struct {
    col_source source;
    col_source *inner;
    col_meter *meter;
} metered_source;

typedef struct {
    metered_source *source;
    void *inner;
    uint64_t gave_batch; /* When; 0 between splits. */
} metered_lane;

uint64_t meter_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NANOS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static col_status metered_open(col_source *source, void **lane, col_error *err) {
    metered_lane *own = *lane = calloc(1, sizeof *own);
    COL_TRY_ALLOC(own, err);
    own->source = (metered_source *)source;
    return own->source->inner->open(own->source->inner, &own->inner, err);
}

static col_status metered_claim(void *lane, bool *claimed, col_error *err) {
    metered_lane *own = lane;
    return own->source->inner->claim(own->inner, claimed, err);
}

static col_status metered_next(void *lane, col_batch *out, col_error *err) {
    metered_lane *own = lane;
    col_meter *meter = own->source->meter;
    uint64_t start = meter_clock();
    if (own->gave_batch) meter->consuming += start - own->gave_batch;
    COL_TRY(own->source->inner->next(own->inner, out, err));
    meter->rows += out->rows;
    if (out->rows) meter->bytes += batch_bytes(out);
    uint64_t end = meter_clock();
    meter->making += end - start;
    own->gave_batch = out->rows ? end : 0;
    return COL_OK;
}

static void metered_close(void *lane) {
    metered_lane *own = lane;
    if (own->inner) own->source->inner->close(own->inner);
    own->source->meter->ended = meter_clock();
    free(own);
}

static void metered_destroy(col_source *source) {
    source_destroy(((metered_source *)source)->inner);
}

col_status meter_attach(col_arena *arena, col_meter *meter, col_source **source, col_error *err) {
    metered_source *metered;
    ARENA_NEW(metered, arena, 1, err);
    *metered = (metered_source){{(*source)->schema, (*source)->max_splits, metered_open,
                                 metered_claim, metered_next, metered_close, metered_destroy},
                                *source,
                                meter};
    *source = &metered->source;
    return COL_OK;
}
