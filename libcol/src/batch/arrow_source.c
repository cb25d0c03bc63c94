/* An ArrowArrayStream as a source.
 *
 * A split ends with the row that brings it to split_bytes, so the files that we write do not depend
 * on how the producer batched its rows. Claiming a split only measures the rows; they are turned
 * into vectors later, by the thread that claimed them. */
#include <errno.h>

#include "batch/arrow_import.h"

enum { FEWEST_ROWS = 1024, MOST_ROWS = 8192, BATCH_BYTES = 512 << 10 };

typedef struct { /* One of the producer's batches, which several splits may share. */
    atomic_size_t references;
    struct ArrowArray array;
} shared_array;

typedef struct {
    shared_array *shared;
    int64_t first, count;
} piece;

typedef struct {
    col_source source;
    struct ArrowArrayStream stream;
    col_arena arena;
    col_arrow_field root;
    uint64_t split_bytes;
    piece rest;   /* The unclaimed rows of the newest batch. */
    int64_t step; /* Rows to measure at once. It follows their size. */
    bool ended;
} arrow_source;

typedef struct {
    arrow_source *source;
    col_arena arena;
    col_buf pieces; /* Of the split. */
    size_t current;
    int64_t batch_rows;
} source_lane;

static void piece_drop(piece *p) {
    if (p->shared && atomic_fetch_sub(&p->shared->references, 1) == 1) {
        if (p->shared->array.release) p->shared->array.release(&p->shared->array);
        free(p->shared);
    }
    *p = (piece){0};
}

static col_status fail_stream(struct ArrowArrayStream *stream, int errnum, col_error *err) {
    const char *message = stream->get_last_error(stream);
    if (message && *message)
        error_describe(err, "the Arrow stream failed: %s", message);
    else
        error_describe_errno(err, errnum, "the Arrow stream failed");
    return errnum == ENOMEM ? COL_ENOMEM : errnum == ECANCELED ? COL_ECANCELED : COL_EIO;
}

/* Leaves rows in s->rest, unless the stream has ended. */
static col_status refill(arrow_source *s, col_error *err) {
    while (!s->rest.count && !s->ended) {
        piece_drop(&s->rest);
        shared_array *shared = s->rest.shared = calloc(1, sizeof *shared);
        COL_TRY_ALLOC(shared, err);
        atomic_init(&shared->references, 1);
        struct ArrowArray array = {0};
        int errnum = s->stream.get_next(&s->stream, &array);
        if (errnum) return fail_stream(&s->stream, errnum, err);
        shared->array = array;
        s->ended = !array.release;
        if (s->ended) break;
        COL_TRY(arrow_check_array(&s->root, &array, err));
        s->rest.count = array.length;
    }
    return COL_OK;
}

/* What vector_bytes would say, if that can be told without visiting the rows. */
static bool measure_quickly(const col_arrow_field *field, const struct ArrowArray *array,
                            int64_t first, int64_t count, uint64_t *bytes) {
    const col_type *type = field->type;
    if (type->form < FORM_STR) {
        *bytes += form_width(type->form) * (uint64_t)count;
        return true;
    }
    if (field->shape != SHAPE_STRING || type->kind == KIND_CHAR || arrow_has_nulls(array))
        return false;
    first += array->offset;
    *bytes += (uint64_t)arrow_integer(array->buffers[1], field->width, first + count) -
              (uint64_t)arrow_integer(array->buffers[1], field->width, first) + 4 * (uint64_t)count;
    return true;
}

/* The plain size of the first `count` unclaimed rows. */
static col_status measure(arrow_source *s, col_arena *arena, int64_t count, uint64_t *bytes,
                          col_error *err) {
    const struct ArrowArray *array = &s->rest.shared->array;
    col_arrow_rows rows = {.count = (size_t)count, .first = s->rest.first};
    col_vector vector;
    *bytes = 0;
    arena_reset(arena);
    if (arrow_has_nulls(array)) { /* Whole rows that are null hide what their columns hold. */
        COL_TRY(arrow_import_vector(arena, &s->root, array, rows, &vector, err));
        *bytes = vector_bytes(&vector);
        return COL_OK;
    }
    rows.first += array->offset;
    for (uint32_t i = 0; i < s->root.child_count; i++) {
        const col_arrow_field *field = &s->root.children[i];
        if (measure_quickly(field, array->children[i], rows.first, count, bytes)) continue;
        arena_reset(arena);
        COL_TRY_WITHIN(arrow_import_vector(arena, field, array->children[i], rows, &vector, err),
                       err, "column %s", field->type->name);
        *bytes += vector_bytes(&vector);
    }
    return COL_OK;
}

static col_status take_rows(source_lane *lane, int64_t count, col_error *err) {
    piece *rest = &lane->source->rest;
    size_t pieces = BUF_COUNT(&lane->pieces, piece);
    piece *last = pieces ? &BUF_ITEMS(&lane->pieces, piece)[pieces - 1] : NULL;
    if (!last || last->shared != rest->shared) {
        COL_TRY_ALLOC(last = buf_extend(&lane->pieces, sizeof *last), err);
        *last = (piece){rest->shared, rest->first, 0};
        atomic_fetch_add(&rest->shared->references, 1);
    }
    last->count += count;
    rest->first += count;
    rest->count -= count;
    return COL_OK;
}

static void drop_pieces(source_lane *lane) {
    for (size_t i = 0; i < BUF_COUNT(&lane->pieces, piece); i++)
        piece_drop(&BUF_ITEMS(&lane->pieces, piece)[i]);
    lane->pieces.size = lane->current = 0;
}

static col_status claim_split(void *context, bool *claimed, col_error *err) {
    source_lane *lane = context;
    arrow_source *s = lane->source;
    drop_pieces(lane);
    uint64_t size = 0, rows = 0;
    bool near_end = false;
    while (size < s->split_bytes) {
        COL_TRY(refill(s, err));
        if (s->ended) break;
        int64_t count = COL_MIN(s->step, s->rest.count);
        uint64_t bytes;
        COL_TRY(measure(s, &lane->arena, count, &bytes, err));
        if (count > 1 && bytes >= s->split_bytes - size) {
            s->step = count / 2;
            near_end = true;
            continue;
        }
        COL_TRY(take_rows(lane, count, err));
        size += COL_MIN(bytes, s->split_bytes);
        rows += (uint64_t)count;
        if (!near_end) s->step = COL_MIN(2 * s->step, MOST_ROWS);
    }
    *claimed = rows > 0;
    uint64_t fitting = size ? BATCH_BYTES * rows / size : MOST_ROWS;
    lane->batch_rows = (int64_t)COL_MIN(COL_MAX(fitting, FEWEST_ROWS), MOST_ROWS) / 64 * 64;
    return COL_OK;
}

static col_status next_batch(void *context, col_batch *out, col_error *err) {
    source_lane *lane = context;
    const col_arrow_field *root = &lane->source->root;
    piece *pieces = BUF_ITEMS(&lane->pieces, piece);
    size_t piece_count = BUF_COUNT(&lane->pieces, piece);
    *out = (col_batch){0};
    if (lane->current < piece_count && !pieces[lane->current].count)
        piece_drop(&pieces[lane->current++]);
    if (lane->current == piece_count) return COL_OK;

    piece *p = &pieces[lane->current];
    col_arrow_rows rows = {.count = (size_t)COL_MIN(p->count, lane->batch_rows), .first = p->first};
    col_vector vector;
    arena_reset(&lane->arena);
    COL_TRY(arrow_import_vector(&lane->arena, root, &p->shared->array, rows, &vector, err));
    p->first += (int64_t)rows.count;
    p->count -= (int64_t)rows.count;
    *out = (col_batch){rows.count, root->child_count, vector.children};
    return COL_OK;
}

static col_status open_lane(col_source *source, void **out, col_error *err) {
    source_lane *lane = calloc(1, sizeof *lane);
    COL_TRY_ALLOC(*out = lane, err);
    lane->source = (arrow_source *)source;
    return COL_OK;
}

static void close_lane(void *context) {
    source_lane *lane = context;
    drop_pieces(lane);
    buf_free(&lane->pieces);
    arena_free(&lane->arena);
    free(lane);
}

static void destroy_source(col_source *source) {
    arrow_source *s = (arrow_source *)source;
    piece_drop(&s->rest);
    s->stream.release(&s->stream);
    arena_free(&s->arena);
    free(s);
}

static col_status read_schema(arrow_source *s, col_error *err) {
    struct ArrowSchema schema = {0};
    int errnum = s->stream.get_schema(&s->stream, &schema);
    if (errnum) return fail_stream(&s->stream, errnum, err);
    col_status status = arrow_parse_schema(&s->arena, &schema, &s->root, err);
    if (schema.release) schema.release(&schema);
    s->source.schema = s->root.type;
    return status;
}

col_status arrow_import_stream(struct ArrowArrayStream *stream, uint64_t split_bytes,
                               col_source **out, col_error *err) {
    *out = NULL;
    if (!stream->release) return col_fail(err, COL_EINVAL, "the Arrow stream was already released");
    arrow_source *s = malloc(sizeof *s);
    if (!s) {
        stream->release(stream);
        return col_fail_memory(err);
    }
    *s = (arrow_source){
        .source = {NULL, SIZE_MAX, open_lane, claim_split, next_batch, close_lane, destroy_source},
        .stream = *stream,
        .split_bytes = COL_MAX(split_bytes, 1),
        .step = 1,
    };
    stream->release = NULL;
    col_status status = read_schema(s, err);
    if (status == COL_OK)
        *out = &s->source;
    else
        destroy_source(&s->source);
    return status;
}
