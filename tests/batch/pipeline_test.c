/* The order of commits and the choice among failures, with threads that run at uneven speeds. */
#include "batch/pipeline.h"

#include <sched.h>

#include "support/test.h"

enum { SPLITS = 200, NEVER = SPLITS };

typedef struct {
    col_source source;
    size_t next, failing_from;
} numbers;

typedef struct {
    numbers *source;
    size_t split;
    bool done;
} source_lane;

static col_status open_source(col_source *source, void **lane, col_error *err) {
    COL_TRY_ALLOC(*lane = calloc(1, sizeof(source_lane)), err);
    ((source_lane *)*lane)->source = (numbers *)source;
    return COL_OK;
}

static col_status claim(void *opened, bool *claimed, col_error *err) {
    (void)err;
    source_lane *lane = opened;
    *lane = (source_lane){lane->source, lane->source->next++, false};
    *claimed = lane->split < SPLITS;
    return COL_OK;
}

static col_status next(void *opened, col_batch *out, col_error *err) {
    source_lane *lane = opened;
    for (uint64_t seed = lane->split, n = random_below(&seed, 4); n; n--) sched_yield();
    if (lane->split >= lane->source->failing_from)
        return col_fail(err, COL_EDATA, "split %zu.", lane->split);
    *out = (col_batch){.rows = lane->done ? 0 : lane->split + 1};
    lane->done = true;
    return COL_OK;
}

typedef struct {
    col_sink sink;
    size_t committed, enough;
} recorder;

typedef struct {
    recorder *sink;
    size_t split;
} sink_lane;

static col_status open_sink(col_sink *sink, void **lane, col_error *err) {
    COL_TRY_ALLOC(*lane = calloc(1, sizeof(sink_lane)), err);
    ((sink_lane *)*lane)->sink = (recorder *)sink;
    return COL_OK;
}

static col_status consume(void *opened, size_t split, const col_batch *batch, col_error *err) {
    ((sink_lane *)opened)->split = split;
    return batch->rows == split + 1 ? COL_OK : col_fail(err, COL_EINVAL, "misnumbered");
}

static col_status commit(void *opened, col_error *err) {
    sink_lane *lane = opened;
    if (lane->split != lane->sink->committed++) return col_fail(err, COL_EINVAL, "out of order");
    if (lane->sink->committed == lane->sink->enough) lane->sink->sink.satisfied = true;
    return COL_OK;
}

static const struct run_case {
    const char *name;
    size_t failing_from, enough, committed;
    const char *failure;
} cases[] = {
    {"every split is committed in order", NEVER, NEVER + 1, SPLITS, NULL},
    {"the earliest failure is reported", 57, NEVER, 57, "split 57."},
    {"a satisfied sink ends the run", NEVER, 31, 31, NULL},
    {"a failure beyond a satisfied sink is none", 31, 31, 31, NULL},
};

static void check_run(void **state) {
    const struct run_case *t = *state;
    for (unsigned threads = 1; threads <= 8; threads++) {
        numbers source = {
            {NULL, SIZE_MAX, open_source, claim, next, free, NULL}, 0, t->failing_from};
        recorder sink = {{open_sink, consume, NULL, commit, free, false}, 0, t->enough};
        if (t->failure)
            assert_fails(pipeline_run(&source.source, &sink.sink, threads, NULL, &err), COL_EDATA,
                         t->failure);
        else
            assert_ok(pipeline_run(&source.source, &sink.sink, threads, NULL, &err));
        assert_int_equal(sink.committed, t->committed);
    }
}

int main(void) {
    struct CMUnitTest tests[COL_COUNT(cases)];
    size_t count = 0;
    ADD_CASES(tests, &count, cases, check_run);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
