/* Getting a column's readers to the rows that are wanted: opening streams, seeking and skipping. */
#include "scan/column.h"
#include "scan/reader.h"

/* With fewer than one in so many wanted, the rest are passed over. */
enum { SPARSE_DECIMALS = 32 };

static col_status init_tree(col_column_reader *r, const col_type *type, col_arena *arena,
                            col_error *err) {
    r->type = type;
    r->child_count = type->child_count;
    ARENA_NEW(r->children, arena, r->child_count, err);
    for (uint32_t i = 0; i < r->child_count; i++)
        COL_TRY(init_tree(&r->children[i], &type->children[i], arena, err));
    if (type->form == FORM_STRUCT || type->form == FORM_F64) return COL_OK;
    ARENA_ARRAY(r->data, arena, 2, err);
    r->extra = r->data + 1;
    return COL_OK;
}

/* Makes the readers for the structs above a node, and finds the place of the node's own. */
static col_status init_path(col_column_reader **place, const col_type *node, col_arena *arena,
                            col_error *err) {
    if (!node->parent) return COL_OK;
    COL_TRY(init_path(place, node->parent, arena, err));
    col_column_reader *above = *place;
    above->type = node->parent;
    ARENA_NEW(above->children, arena, 1, err);
    above->child_count = 1;
    *place = above->children;
    return COL_OK;
}

col_status slot_reader_init(col_slot_reader *slot, const col_type *column, col_arena *arena,
                            col_error *err) {
    col_column_reader *target = &slot->root;
    COL_TRY(init_path(&target, column, arena, err));
    slot->target = target;
    return init_tree(target, column, arena, err);
}

static void free_tree(col_column_reader *r) {
    for (uint32_t i = 0; r->children && i < r->child_count; i++) free_tree(&r->children[i]);
    stream_free(&r->present_stream);
    stream_free(&r->data_stream);
    stream_free(&r->extra_stream);
    blob_release(r->blob);
    stored_dictionary_free(&r->dictionary);
}

void slot_reader_free(col_slot_reader *slot) {
    free_tree(&slot->root);
}

/* ---- Opening ---- */

typedef enum { NO_STREAM, RAW, BYTES, BITS, INTEGERS } stream_shape;

static stream_shape data_shape(const col_read_context *c, const col_column_reader *r) {
    const col_type *type = r->stored;
    if (type->kind == KIND_TINYINT || type->kind == KIND_UNION) return BYTES;
    if (type->kind == KIND_BOOLEAN) return BITS;
    if (type->kind == KIND_DECIMAL)
        return decimals_are_integers(c->stripe.file, type) ? INTEGERS : RAW;
    if (type->form == FORM_STR) return r->has_dictionary ? INTEGERS : RAW;
    if (type->form == FORM_F64) return RAW;
    return type_is_flat(type) ? INTEGERS : NO_STREAM;
}

/* Whether the second stream has a value for each of the column's. A dictionary's has not. */
static bool extra_follows_rows(const col_read_context *c, const col_column_reader *r) {
    const col_type *type = r->stored;
    if (type->kind == KIND_DECIMAL) return !decimals_are_integers(c->stripe.file, type);
    return type_is_timestamp(type) || type->form == FORM_LIST ||
           (type->form == FORM_STR && !r->has_dictionary);
}

static void open_stream(col_read_context *c, col_column_reader *r, col_stream *stream,
                        col_stream_kind kind) {
    stream_open(stream, &c->reader.io, r->info->streams[kind]);
    if (c->reads_in_order) stream->ahead = c->reader.io.read_ahead;
}

static void open_tree(col_read_context *c, col_column_reader *r) {
    r->stored = reader_stored_column(c->stripe.file, r->type);
    for (uint32_t i = 0; i < r->child_count; i++) open_tree(c, &r->children[i]);
    if (!r->stored) return;

    r->info = &c->stripe.columns[r->stored->id];
    col_encoding encoding = r->info->encoding;
    bool has_lengths = r->stored->form == FORM_STR || r->stored->form == FORM_LIST;
    r->has_present = r->info->streams[STREAM_PRESENT] != NULL;
    r->has_dictionary = r->stored->form == FORM_STR &&
                        (encoding == ENCODING_DICTIONARY || encoding == ENCODING_DICTIONARY_V2);
    r->dictionary.state = DICTIONARY_UNREAD;
    open_stream(c, r, &r->present_stream, STREAM_PRESENT);
    open_stream(c, r, &r->data_stream, STREAM_DATA);
    open_stream(c, r, &r->extra_stream, has_lengths ? STREAM_LENGTH : STREAM_SECONDARY);
    r->present = (col_byte_decoder){.stream = &r->present_stream};
    r->bytes = (col_byte_decoder){.stream = &r->data_stream};
    if (!r->data) return;
    bool version2 =
        encoding >= ENCODING_DIRECT_V2 || decimals_are_integers(c->stripe.file, r->stored);
    ints_open(r->data, &r->data_stream, c->kernels, !has_lengths, version2);
    ints_open(r->extra, &r->extra_stream, c->kernels, r->stored->kind == KIND_DECIMAL, version2);
}

/* ---- Seeking ---- */

static bool has_positions(const col_column_reader *r) {
    return r->stored && (r->has_present || r->stored->form != FORM_STRUCT);
}

static col_status load_indexes(col_read_context *c, col_column_reader *r, bool *complete,
                               col_error *err) {
    if (has_positions(r)) {
        COL_TRY(
            row_index_load(&c->reader, &c->stripe, r->stored, &c->stripe_arena, &r->index, err));
        *complete &= r->index != NULL;
    }
    for (uint32_t i = 0; i < r->child_count; i++)
        COL_TRY(load_indexes(c, &r->children[i], complete, err));
    return COL_OK;
}

static col_status seek_streams(const col_read_context *c, col_column_reader *r,
                               col_positions positions, col_error *err) {
    if (r->has_present) COL_TRY(bits_seek(&r->present, &positions, err));
    switch (data_shape(c, r)) {
    case RAW: COL_TRY(stream_seek(&r->data_stream, &positions, err)); break;
    case BYTES: COL_TRY(bytes_seek(&r->bytes, &positions, err)); break;
    case BITS: COL_TRY(bits_seek(&r->bytes, &positions, err)); break;
    case INTEGERS: COL_TRY(ints_seek(r->data, &positions, err)); break;
    case NO_STREAM: break;
    }
    return extra_follows_rows(c, r) ? ints_seek(r->extra, &positions, err) : COL_OK;
}

static col_status seek_tree(const col_read_context *c, col_column_reader *r, size_t group,
                            col_error *err) {
    col_status status =
        has_positions(r) ? seek_streams(c, r, r->index[group].positions, err) : COL_OK;
    if (status != COL_OK) return column_reader_fail(c, r, status, err);
    for (uint32_t i = 0; i < r->child_count; i++)
        COL_TRY(seek_tree(c, &r->children[i], group, err));
    return COL_OK;
}

static col_status advance(col_read_context *c, col_slot_reader *slot, uint64_t row,
                          col_error *err) {
    if (!slot->opened) {
        open_tree(c, &slot->root);
        slot->top = slot->root.has_present ? &slot->root : slot->root.children;
        slot->opened = slot->seekable = true;
        slot->indexes_loaded = false;
        slot->next_row = 0;
    }
    size_t group = c->stripe.group_count > 1 ? row / c->stripe.file->stride : 0;
    uint64_t group_start = stripe_group_start(&c->stripe, group);
    if (group_start > slot->next_row || (c->seek_every_group && row == group_start && row)) {
        if (!slot->indexes_loaded) COL_TRY(load_indexes(c, slot->top, &slot->seekable, err));
        slot->indexes_loaded = true;
        if (slot->seekable) COL_TRY(seek_tree(c, slot->top, group, err));
        if (slot->seekable) slot->next_row = group_start;
    }
    return column_skip(c, slot->top, row - slot->next_row, err);
}

/* ---- Reading ---- */

static col_status pick_decimals(col_read_context *c, col_column_reader *r, const uint32_t *rows,
                                size_t count, col_vector *out, col_error *err) {
    void *values;
    COL_TRY(context_slots(c, count, form_width(r->type->form), &values, err));
    *out = (col_vector){.type = r->type, .length = count, .values = values};
    col_status status = decimals_pick(c, r, rows, count, values, err);
    return status == COL_OK ? COL_OK : column_reader_fail(c, r, status, err);
}

/* Dictionaries are attached last, when it is known which of their entries are wanted. */
static col_status attach_dictionaries(col_read_context *c, col_column_reader *r, col_vector *vector,
                                      col_error *err) {
    if (!r->stored) return COL_OK;
    col_status status = r->has_dictionary ? dictionary_attach(c, r, vector, err) : COL_OK;
    if (status != COL_OK) return column_reader_fail(c, r, status, err);
    for (uint32_t i = 0; i < r->child_count; i++)
        COL_TRY(attach_dictionaries(c, &r->children[i], (col_vector *)&vector->children[i], err));
    return COL_OK;
}

col_status slot_read(col_read_context *c, col_slot_reader *slot, uint64_t first,
                     const uint32_t *rows, size_t count, col_vector *out, col_error *err) {
    size_t lead = rows ? rows[0] : 0, span = rows ? rows[count - 1] + 1 - lead : count;
    COL_TRY(advance(c, slot, first + lead, err));
    slot->next_row = first + lead + span;

    col_column_reader *r = slot->top;
    if (count * SPARSE_DECIMALS < span && r->stored && r->stored->kind == KIND_DECIMAL &&
        !r->has_present && data_shape(c, r) == RAW)
        return pick_decimals(c, r, rows, count, out, err);

    COL_TRY(column_read(c, r, span, NULL, out, err));
    for (; r != slot->target && r->stored; r = r->children) *out = out->children[0];
    if (!r->stored)
        return vector_constant(&c->batch_arena, slot->target->type, &(col_datum){.is_null = true},
                               count, out, err);
    if (count < span) {
        uint32_t *picked;
        ARENA_ARRAY(picked, &c->batch_arena, count, err);
        for (size_t i = 0; i < count; i++) picked[i] = rows[i] - (uint32_t)lead;
        COL_TRY(vector_take(&c->batch_arena, out, picked, count, out, err));
    }
    return attach_dictionaries(c, r, out, err);
}
