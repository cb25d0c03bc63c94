/* A source that filters and projects another. */
#include "expr/bind.h"

enum { MOST_BARE_ROWS = 8192 }; /* Taken at once from a batch that only counts rows. */

typedef struct {
    col_source source;
    col_source *input;
    col_arena arena;
    col_scope scope; /* Without a schema, the slots are the input's columns. */
    const col_condition *conditions;
    size_t condition_count;
    col_condition sole_condition;
    const col_expr *const *outputs; /* NULL for the slots themselves. */
} col_expr_source;

typedef struct {
    const col_expr_source *source;
    void *input;
    col_evaluator *evaluator;
    col_arena arena;
    size_t bare_rows; /* Still to come from a batch without columns. */
} col_expr_lane;

static col_status lane_open(col_source *source, void **out, col_error *err) {
    col_expr_lane *lane = calloc(1, sizeof *lane);
    COL_TRY_ALLOC(*out = lane, err);
    lane->source = (col_expr_source *)source;
    COL_TRY_ALLOC(lane->evaluator = evaluator_new(), err);
    return lane->source->input->open(lane->source->input, &lane->input, err);
}

static void lane_close(void *context) {
    col_expr_lane *lane = context;
    if (lane->input) lane->source->input->close(lane->input);
    evaluator_free(lane->evaluator);
    arena_free(&lane->arena);
    free(lane);
}

static col_status lane_claim(void *context, bool *claimed, col_error *err) {
    col_expr_lane *lane = context;
    return lane->source->input->claim(lane->input, claimed, err);
}

static const col_vector *vector_of(const col_batch *batch, const col_type *node) {
    const col_type *parent = node->parent;
    return (parent->parent ? vector_of(batch, parent)->children : batch->columns) +
           (node - parent->children);
}

/* The input's next rows, with a vector for each slot. */
static col_status next_slots(col_expr_lane *lane, col_batch *batch, col_error *err) {
    const col_expr_source *source = lane->source;
    *batch = (col_batch){.rows = lane->bare_rows};
    if (!batch->rows) COL_TRY(source->input->next(lane->input, batch, err));
    if (!batch->column_count) {
        lane->bare_rows = batch->rows - COL_MIN(batch->rows, MOST_BARE_ROWS);
        batch->rows -= lane->bare_rows;
    }
    if (!batch->rows || !source->scope.schema) return COL_OK;
    col_vector *slots;

    ARENA_ARRAY(slots, &lane->arena, source->scope.count, err);
    for (size_t i = 0; i < source->scope.count; i++)
        slots[i] = *vector_of(batch, source->scope.columns[i]);
    *batch = (col_batch){batch->rows, source->scope.count, slots};
    return COL_OK;
}

static col_status filter_batch(col_expr_lane *lane, col_batch *batch, col_error *err) {
    const col_expr_source *source = lane->source;
    uint32_t *rows = NULL;
    if (source->condition_count) ARENA_ARRAY(rows, &lane->arena, batch->rows + 16, err);
    for (size_t i = 0; i < source->condition_count && batch->rows; i++) {
        size_t count;
        COL_TRY(expr_select(lane->evaluator, &lane->arena, source->conditions[i].expr, batch, rows,
                            &count, err));
        if (count && count < batch->rows)
            COL_TRY(batch_take(&lane->arena, batch, rows, count, batch, err));
        batch->rows = count;
    }
    return COL_OK;
}

static col_status lane_next(void *context, col_batch *out, col_error *err) {
    col_expr_lane *lane = context;
    const col_expr_source *source = lane->source;
    col_batch batch;
    do {
        arena_reset(&lane->arena);
        COL_TRY(next_slots(lane, &batch, err));
        *out = (col_batch){0};
        if (!batch.rows) return COL_OK;
        COL_TRY(filter_batch(lane, &batch, err));
    } while (!batch.rows);

    *out = batch;
    if (!source->outputs) return COL_OK;

    const col_type *schema = source->source.schema;
    col_vector *columns;
    ARENA_ARRAY(columns, &lane->arena, schema->child_count, err);
    for (size_t i = 0; i < schema->child_count; i++) {
        COL_TRY(expr_evaluate(lane->evaluator, &lane->arena, source->outputs[i], &batch,
                              &columns[i], err));
        columns[i].type = &schema->children[i];
    }
    *out = (col_batch){batch.rows, schema->child_count, columns};
    return COL_OK;
}

static void destroy(col_source *base) {
    col_expr_source *source = (col_expr_source *)base;
    source_destroy(source->input);
    arena_free(&source->arena);
    free(source);
}

static col_status bind_outputs(col_expr_source *source, col_binder *b, const col_select_item *items,
                               size_t count) {
    col_type *schema;
    ARENA_ARRAY(schema, b->arena, 1, b->err);
    *schema = type_make(KIND_STRUCT);
    schema->child_count = (uint32_t)count;
    ARENA_ARRAY(schema->children, b->arena, count, b->err);
    const col_expr **outputs;
    ARENA_ARRAY(outputs, b->arena, count, b->err);
    source->outputs = outputs;
    for (size_t i = 0; i < count; i++) {
        COL_TRY(bind_syntax(b, items[i].syntax, &outputs[i]));
        COL_TRY(type_copy(b->arena, outputs[i]->type, &schema->children[i], b->err));
        COL_TRY_ALLOC(schema->children[i].name = arena_strdup(b->arena, items[i].alias), b->err);
    }
    source->source.schema = schema;
    return type_link(schema, b->err);
}

static col_status bind_source(col_expr_source *source, const col_syntax *where,
                              const col_select_item *items, size_t count, col_error *err) {
    col_select_item star = {0}, *expanded = items ? (col_select_item *)items : &star;
    if (!items) count = 1;
    source->scope.schema = source->input->schema;
    col_binder b = {.arena = &source->arena,
                    .err = err,
                    .schema = source->scope.schema,
                    .scope = &source->scope};
    COL_TRY(binder_start(&b));
    COL_TRY(select_list_expand(b.arena, b.schema, &expanded, &count, err));
    COL_TRY(bind_outputs(source, &b, expanded, count));
    b.aliases = expanded;
    b.alias_count = count;
    return where ? bind_filter(&b, where, &source->conditions, &source->condition_count, NULL)
                 : COL_OK;
}

static col_status source_new(col_source *input, col_expr_source **out, col_error *err) {
    *out = calloc(1, sizeof **out);
    if (!*out) {
        source_destroy(input);
        return col_fail_memory(err);
    }
    (*out)->input = input;
    (*out)->source = (col_source){.max_splits = input->max_splits,
                                  .open = lane_open,
                                  .claim = lane_claim,
                                  .next = lane_next,
                                  .close = lane_close,
                                  .destroy = destroy};
    return COL_OK;
}

col_status expr_source(col_source *input, const col_syntax *where, const col_select_item *items,
                       size_t item_count, col_source **out, col_error *err) {
    col_expr_source *source;
    *out = NULL;
    COL_TRY(source_new(input, &source, err));
    col_status status = bind_source(source, where, items, item_count, err);
    if (status == COL_OK)
        *out = &source->source;
    else
        destroy(&source->source);
    return status;
}

col_status expr_bound_source(col_source *input, const col_expr *where,
                             const col_expr *const *columns, const col_type *schema,
                             col_source **out, col_error *err) {
    col_expr_source *source;
    *out = NULL;
    COL_TRY(source_new(input, &source, err));
    source->source.schema = schema;
    source->outputs = columns;
    source->sole_condition.expr = where;
    source->conditions = &source->sole_condition;
    source->condition_count = where != NULL;
    *out = &source->source;
    return COL_OK;
}
