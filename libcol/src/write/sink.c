/* The sink that turns each split into a stripe. */
#include "write/writer.h"

typedef struct {
    col_stripe_sink *sink;
    col_stripe_builder *builder;
} lane;

static col_status open_lane(col_sink *base, void **out, col_error *err) {
    lane *l = *out = calloc(1, sizeof *l);
    COL_TRY_ALLOC(l, err);
    l->sink = (col_stripe_sink *)base;
    return stripe_builder_new(l->sink->layout, &l->builder, err);
}

static col_status consume(void *opened, size_t split, const col_batch *batch, col_error *err) {
    (void)split;
    return stripe_builder_add(((lane *)opened)->builder, batch, err);
}

static col_status seal(void *opened, col_error *err) {
    return stripe_builder_seal(((lane *)opened)->builder, err);
}

static col_status commit(void *opened, col_error *err) {
    lane *l = opened;
    return l->sink->append(l->sink->context, l->builder, err);
}

static void close_lane(void *opened) {
    stripe_builder_free(((lane *)opened)->builder);
    free(opened);
}

void stripe_sink_init(col_stripe_sink *sink, const col_layout *layout,
                      col_status (*append)(void *, col_stripe_builder *, col_error *),
                      void *context) {
    *sink = (col_stripe_sink){
        {open_lane, consume, seal, commit, close_lane, false}, layout, append, context};
}
