#include "query/rows.h"

void rows_add(col_rows *rows, col_datum datum) {
    size_t column = BUF_COUNT(&rows->cells, col_datum) % rows->schema->child_count;
    if (rows->schema->children[column].form == FORM_STR) {
        col_str *text = &datum.value.str;
        if (datum.is_null) text->len = 0;
        rows->cells.failed |= !(text->ptr = arena_copy(rows->arena, text->ptr, text->len));
    }
    buf_append(&rows->cells, &datum, sizeof datum);
}

void rows_add_text(col_rows *rows, const char *text) {
    rows_add(rows, (col_datum){{.str = str_from(text ? text : "")}, !text});
}

void rows_add_count(col_rows *rows, int64_t count) {
    rows_add(rows, (col_datum){{.i64 = count}, count < 0});
}

typedef struct batch_source batch_source;
typedef struct {
    batch_source *source;
    bool has_batch;
} batch_lane;

struct batch_source {
    col_source source;
    col_batch batch;
    bool claimed;
};

static col_status batch_open(col_source *source, void **lane, col_error *err) {
    batch_lane *own = *lane = calloc(1, sizeof *own);
    COL_TRY_ALLOC(own, err);
    own->source = (batch_source *)source;
    return COL_OK;
}

static col_status batch_claim(void *lane, bool *claimed, col_error *err) {
    (void)err;
    batch_lane *own = lane;
    *claimed = own->has_batch = !own->source->claimed;
    own->source->claimed = true;
    return COL_OK;
}

static col_status batch_next(void *lane, col_batch *out, col_error *err) {
    (void)err;
    batch_lane *own = lane;
    *out = own->has_batch ? own->source->batch : (col_batch){0};
    own->has_batch = false;
    return COL_OK;
}

static void batch_destroy(col_source *source) {
    (void)source;
}

static col_status build_column(const col_rows *rows, size_t column, size_t count, col_vector *out,
                               col_error *err) {
    const col_type *type = &rows->schema->children[column];
    size_t width = form_width(type->form);
    char *values;
    uint64_t *validity;
    ARENA_ARRAY(values, rows->arena, count * width, err);
    ARENA_NEW(validity, rows->arena, bitmap_words(count), err);
    for (size_t row = 0; row < count; row++) {
        const col_datum *cell =
            &BUF_ITEMS(&rows->cells, col_datum)[row * rows->schema->child_count + column];
        memcpy(values + row * width, &cell->value, width);
        if (!cell->is_null) bitmap_set(validity, row);
    }
    *out = (col_vector){type, count, validity, .values = values};
    return COL_OK;
}

static col_status build_source(const col_rows *rows, col_source **out, col_error *err) {
    COL_TRY(buf_status(&rows->cells, err));
    size_t width = rows->schema->child_count;
    size_t count = width ? BUF_COUNT(&rows->cells, col_datum) / width : 1;
    col_vector *columns;
    ARENA_ARRAY(columns, rows->arena, width, err);
    for (size_t c = 0; c < width; c++) COL_TRY(build_column(rows, c, count, &columns[c], err));
    batch_source *source;
    ARENA_NEW(source, rows->arena, 1, err);
    source->source =
        (col_source){rows->schema, 1, batch_open, batch_claim, batch_next, free, batch_destroy};
    source->batch = (col_batch){count, width, columns};
    *out = &source->source;
    return COL_OK;
}

col_status rows_source(col_rows *rows, col_source **out, col_error *err) {
    col_status status = build_source(rows, out, err);
    buf_free(&rows->cells);
    return status;
}
