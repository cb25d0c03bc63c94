#include "support/rows.h"

#include "support/test.h"

static void *allocate(col_arena *arena, size_t count, size_t size) {
    void *memory = arena_zalloc(arena, count, size);
    if (!memory) abort();
    return memory;
}

static int64_t random_integer(uint64_t *seed) {
    static const int64_t edges[] = {INT64_MIN, -65537, -257, -256, -1, 0, 1, 255, 256, INT64_MAX};
    if (random_below(seed, 2)) return edges[random_below(seed, COL_COUNT(edges))];
    return (int64_t)random_next(seed) >> random_below(seed, 64);
}

static double random_double(uint64_t *seed) {
    static const double edges[] = {-INFINITY, -1.5, -0.0, 0.0, 5e-324, 1.5, INFINITY, NAN, -NAN};
    if (random_below(seed, 2)) return edges[random_below(seed, COL_COUNT(edges))];
    return (double)random_integer(seed) / 7;
}

/* Long shared beginnings, and the bytes that a key has to escape. */
static col_str random_string(col_arena *arena, uint64_t *seed) {
    static const size_t shared_lengths[] = {0, 0, 0, 6, 7, 15, 40, 300};
    static const char letters[] = {0, 1, 2, 'a', 'b', (char)0x80, (char)0xff};
    size_t shared = shared_lengths[random_below(seed, COL_COUNT(shared_lengths))];
    size_t length = shared + random_below(seed, 4);
    char *text = memset(allocate(arena, length, 1), 'a', length);
    for (size_t i = shared; i < length; i++) text[i] = letters[random_below(seed, sizeof letters)];
    return (col_str){text, length};
}

static col_value random_value(col_arena *arena, const col_type *type, uint64_t *seed) {
    col_value value = {.i128 = 0};
    switch (type->form) {
    case FORM_BOOL: value.boolean = (uint8_t)random_below(seed, 2); break;
    case FORM_UNION: value.boolean = (uint8_t)random_below(seed, type->child_count); break;
    case FORM_I64: value.i64 = random_integer(seed); break;
    case FORM_F64: value.f64 = random_double(seed); break;
    case FORM_STR: value.str = random_string(arena, seed); break;
    case FORM_I128:
        value.i128 = timestamp_make(random_integer(seed), 0);
        value.i128 |= (uint64_t)random_integer(seed);
        break;
    default: break;
    }
    return value;
}

static void encode_as_dictionary(col_arena *arena, col_vector *vector, uint64_t *seed) {
    col_vector *dictionary = allocate(arena, 1, sizeof *dictionary);
    *dictionary = (col_vector){vector->type, vector->length, .values = vector->values};
    uint32_t *codes = allocate(arena, vector->length, sizeof *codes);
    for (size_t i = 0; i < vector->length; i++)
        codes[i] = (uint32_t)random_below(seed, vector->length);
    vector->dictionary = dictionary;
    vector->values = codes;
}

col_vector random_vector(col_arena *arena, const col_type *type, size_t count, uint64_t *seed) {
    size_t width = form_width(type->form);
    uint64_t *validity = allocate(arena, bitmap_words(count), sizeof *validity);
    void *slots = allocate(arena, count + 1, width);
    uint32_t *offsets = slots;
    col_vector vector = {type, count, random_below(seed, 4) ? validity : NULL, .values = slots};
    for (size_t i = 0; i < count; i++) {
        if (random_below(seed, 8)) bitmap_set(validity, i);
        col_value value = random_value(arena, type, seed);
        if (type->form != FORM_LIST)
            memcpy((char *)slots + i * width, &value, width);
        else
            offsets[i + 1] =
                offsets[i] + vector_is_valid(&vector, i) * (uint32_t)random_below(seed, 4);
    }
    if (type->form == FORM_STR && count && !random_below(seed, 3))
        encode_as_dictionary(arena, &vector, seed);
    col_vector *children = allocate(arena, type->child_count, sizeof *children);
    for (uint32_t c = 0; c < type->child_count; c++)
        children[c] = random_vector(arena, &type->children[c],
                                    type->form == FORM_LIST ? offsets[count] : count, seed);
    vector.children = children;
    return vector;
}

void describe_value(const col_vector *vector, size_t row, col_buf *out) {
    col_form form = vector->type->form;
    size_t first = row, end = row + 1;
    buf_push(out, vector_is_valid(vector, row) ? '(' : 'N');
    if (!vector_is_valid(vector, row)) return;
    if (form == FORM_STR) {
        buf_append(out, vector_string(vector, row).ptr, vector_string(vector, row).len);
    } else if (form == FORM_LIST) {
        first = ((const uint32_t *)vector->values)[row];
        end = ((const uint32_t *)vector->values)[row + 1];
    } else if (form != FORM_STRUCT) {
        buf_append(out, (const char *)vector->values + row * form_width(form), form_width(form));
    }
    for (size_t i = first; i < end; i++)
        for (uint32_t c = 0; c < vector->type->child_count; c++)
            describe_value(&vector->children[c], i, out);
    buf_push(out, ')');
}

void describe_row(const col_batch *batch, size_t row, col_buf *out) {
    for (size_t c = 0; c < batch->column_count; c++) describe_value(&batch->columns[c], row, out);
    buf_push(out, '\n');
}

/* ---- The source ---- */

typedef struct {
    col_source source;
    col_batch batch;
    size_t split_rows, batch_rows, claimed;
} batch_source;

typedef struct {
    batch_source *source;
    size_t next, end;
    col_arena arena;
} batch_lane;

static col_status open_source_lane(col_source *source, void **out, col_error *err) {
    batch_lane *lane = *out = calloc(1, sizeof *lane);
    COL_TRY_ALLOC(lane, err);
    lane->source = (batch_source *)source;
    return COL_OK;
}

static col_status claim_rows(void *context, bool *claimed, col_error *err) {
    (void)err;
    batch_lane *lane = context;
    batch_source *s = lane->source;
    lane->next = s->claimed;
    lane->end = s->claimed = COL_MIN(s->claimed + s->split_rows, s->batch.rows);
    *claimed = lane->next < lane->end;
    return COL_OK;
}

static col_status next_rows(void *context, col_batch *out, col_error *err) {
    batch_lane *lane = context;
    size_t first = lane->next, count = COL_MIN(lane->end - first, lane->source->batch_rows);
    lane->next += count;
    arena_reset(&lane->arena);
    return batch_slice(&lane->arena, &lane->source->batch, first, count, out, err);
}

static void close_source_lane(void *lane) {
    arena_free(&((batch_lane *)lane)->arena);
    free(lane);
}

static void destroy_nothing(col_source *source) {
    (void)source;
}

col_source *source_of_batch(col_arena *arena, const col_type *schema, const col_batch *batch,
                            size_t split_rows, size_t batch_rows) {
    batch_source *s = allocate(arena, 1, sizeof *s);
    *s = (batch_source){{schema, SIZE_MAX, open_source_lane, claim_rows, next_rows,
                         close_source_lane, destroy_nothing},
                        *batch,
                        split_rows,
                        batch_rows,
                        0};
    return &s->source;
}

/* ---- The sink ---- */

typedef struct {
    col_sink sink;
    drained result;
} text_sink;

typedef struct {
    drained *result;
    col_buf text;
} text_lane;

static col_status open_sink_lane(col_sink *sink, void **out, col_error *err) {
    text_lane *lane = *out = calloc(1, sizeof *lane);
    COL_TRY_ALLOC(lane, err);
    lane->result = &((text_sink *)sink)->result;
    return COL_OK;
}

static col_status describe_rows(void *lane, size_t split, const col_batch *batch, col_error *err) {
    (void)split;
    col_buf *text = &((text_lane *)lane)->text;
    for (size_t row = 0; row < batch->rows; row++) describe_row(batch, row, text);
    return buf_status(text, err);
}

static col_status commit_text(void *context, col_error *err) {
    text_lane *lane = context;
    col_buf *all = &lane->result->text;
    buf_append(all, lane->text.data, lane->text.size);
    if (lane->text.size) buf_append(&lane->result->split_ends, &all->size, sizeof all->size);
    lane->text.size = 0;
    return buf_status(all, err);
}

static void close_sink_lane(void *lane) {
    buf_free(&((text_lane *)lane)->text);
    free(lane);
}

drained drain_source(col_source *source, unsigned threads) {
    text_sink sink = {
        .sink = {open_sink_lane, describe_rows, NULL, commit_text, close_sink_lane, false}};
    assert_ok(pipeline_run(source, &sink.sink, threads, NULL, &err));
    source_destroy(source);
    return sink.result;
}

void drained_free(drained *d) {
    buf_free(&d->text);
    buf_free(&d->split_ends);
}
