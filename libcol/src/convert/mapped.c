#include "convert/mapped.h"

typedef struct {
    col_source source;
    col_source *input;
    col_batch_map map;
    void *context;
} mapper;

typedef struct {
    const mapper *mapper;
    void *input;
    col_arena arena;
} mapped_lane;

static col_status open_lane(col_source *source, void **out, col_error *err) {
    mapped_lane *lane = *out = calloc(1, sizeof *lane);
    COL_TRY_ALLOC(lane, err);
    lane->mapper = (mapper *)source;
    return lane->mapper->input->open(lane->mapper->input, &lane->input, err);
}

static col_status claim_split(void *context, bool *claimed, col_error *err) {
    mapped_lane *lane = context;
    return lane->mapper->input->claim(lane->input, claimed, err);
}

static col_status next_batch(void *context, col_batch *out, col_error *err) {
    mapped_lane *lane = context;
    COL_TRY(lane->mapper->input->next(lane->input, out, err));
    arena_reset(&lane->arena);
    return out->rows ? lane->mapper->map(lane->mapper->context, &lane->arena, out, err) : COL_OK;
}

static void close_lane(void *context) {
    mapped_lane *lane = context;
    if (lane->input) lane->mapper->input->close(lane->input);
    arena_free(&lane->arena);
    free(lane);
}

static void destroy_mapper(col_source *source) {
    source_destroy(((mapper *)source)->input);
}

col_status mapped_source(col_arena *arena, const col_type *schema, col_batch_map map, void *context,
                         col_source **source, col_error *err) {
    mapper *m;
    ARENA_NEW(m, arena, 1, err);
    m->source = (col_source){schema,     (*source)->max_splits, open_lane, claim_split, next_batch,
                             close_lane, destroy_mapper};
    m->input = *source;
    m->map = map;
    m->context = context;
    *source = &m->source;
    return COL_OK;
}
