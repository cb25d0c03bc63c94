/* Walks a tree of Arrow arrays. Every layout that leads from a row to rows of another array (lists,
 * unions, dictionaries, runs) works out which rows those are, and asks that array for them. */
#include "batch/arrow_import.h"

/* ---- Checks that are made once for each array ---- */

static int64_t buffer_count(col_arrow_shape shape) {
    switch (shape) {
    case SHAPE_NULL:
    case SHAPE_RUNS: return 0;
    case SHAPE_STRUCT:
    case SHAPE_FIXED_LIST:
    case SHAPE_SPARSE_UNION: return 1;
    case SHAPE_STRING:
    case SHAPE_STRING_VIEW:
    case SHAPE_LIST_VIEW: return 3;
    default: return 2;
    }
}

static bool is_union(const col_arrow_field *field) {
    return field->shape == SHAPE_SPARSE_UNION || field->shape == SHAPE_DENSE_UNION;
}

static bool has_buffers(const col_arrow_field *field, const struct ArrowArray *array) {
    int64_t needed = buffer_count(field->shape);
    if (array->n_buffers < needed || (needed && !array->buffers)) return false;
    if (field->shape == SHAPE_STRING || field->shape == SHAPE_STRING_VIEW) needed = 2;
    if (!array->length || (field->shape == SHAPE_FIXED_STRING && !field->number)) return true;
    for (int64_t i = is_union(field) ? 0 : 1; i < needed; i++)
        if (!array->buffers[i]) return false;
    return true;
}

col_status arrow_check_array(const col_arrow_field *field, const struct ArrowArray *array,
                             col_error *err) {
    int64_t end;
    if (!array || array->length < 0 || array->offset < 0 ||
        __builtin_add_overflow(array->offset, array->length, &end))
        return arrow_fail_malformed(err, "it is missing, or its length or offset is impossible");
    bool is_dictionary = field->shape == SHAPE_DICTIONARY;
    if (!has_buffers(field, array) ||
        array->n_children != (is_dictionary ? 0 : field->child_count) ||
        (array->n_children && !array->children))
        return arrow_fail_malformed(err, "its buffers or children do not match the schema");
    if (is_dictionary) return arrow_check_array(&field->children[1], array->dictionary, err);

    int64_t per_row = field->shape == SHAPE_STRUCT || field->shape == SHAPE_SPARSE_UNION;
    if (field->shape == SHAPE_FIXED_LIST) per_row = field->number;
    for (uint32_t i = 0; i < field->child_count; i++) {
        const char *name = field->children[i].type->name;
        col_status status = arrow_check_array(&field->children[i], array->children[i], err);
        if (status == COL_OK && array->length &&
            array->children[i]->length < (col_i128)end * per_row)
            status = arrow_fail_malformed(err, "it is shorter than its parent");
        if (status != COL_OK)
            return name ? col_fail_within(err, status, "column %s", name) : status;
    }
    return COL_OK;
}

/* ---- Nulls ---- */

/* Up to 64 bits from any position, reading no byte that holds none of them. */
static uint64_t read_bits(const uint8_t *bits, int64_t first, size_t count) {
    size_t shift = (size_t)first % 8;
    col_u128 window = 0;
    memcpy(&window, bits + first / 8, div_ceil(shift + count, 8));
    return (uint64_t)(window >> shift);
}

static col_status import_validity(col_arena *arena, const struct ArrowArray *array,
                                  col_arrow_rows rows, col_vector *out, col_error *err) {
    out->validity = rows.mask;
    if (!arrow_has_nulls(array)) return COL_OK;
    uint64_t *words;
    ARENA_NEW(words, arena, bitmap_words(rows.count), err);
    for (size_t i = 0; i < rows.count; i += 64) {
        size_t count = COL_MIN(rows.count - i, 64);
        uint64_t word = 0;
        if (!rows.index)
            word = read_bits(array->buffers[0], array->offset + arrow_row(rows, i), count);
        for (size_t j = 0; rows.index && j < count; j++)
            word |= (uint64_t)arrow_bit(array->buffers[0], array->offset + rows.index[i + j]) << j;
        words[i / 64] = rows.mask ? word & rows.mask[i / 64] : word;
    }
    out->validity = bitmap_count(words, rows.count) < rows.count ? words : NULL;
    return COL_OK;
}

/* ---- Structs and lists ---- */

static col_status import_struct(col_arena *arena, const col_arrow_field *field,
                                const struct ArrowArray *array, col_arrow_rows rows,
                                col_vector *out, col_error *err) {
    col_vector *children;
    ARENA_NEW(children, arena, field->child_count, err);
    out->children = children;
    rows.mask = out->validity;
    for (uint32_t i = 0; i < field->child_count; i++) {
        struct ArrowArray child = *array->children[i]; /* A struct's offset applies to these too. */
        child.offset += array->offset;
        child.length -= array->offset;
        const char *name = field->children[i].type->name;
        col_status status =
            arrow_import_vector(arena, &field->children[i], &child, rows, &children[i], err);
        if (status != COL_OK && name)
            error_prefix(err, "%s %s", field->type->parent ? "field" : "column", name);
        COL_TRY(status);
    }
    return COL_OK;
}

typedef struct {
    int64_t first, count;
} item_range;

COL_INLINE item_range list_items(const col_arrow_field *field, const struct ArrowArray *array,
                                 int64_t row) {
    row += array->offset;
    if (field->shape == SHAPE_FIXED_LIST) return (item_range){row * field->number, field->number};
    int64_t first = arrow_integer(array->buffers[1], field->width, row);
    if (field->shape == SHAPE_LIST_VIEW)
        return (item_range){first, arrow_integer(array->buffers[2], field->width, row)};
    uint64_t end = (uint64_t)arrow_integer(array->buffers[1], field->width, row + 1);
    return (item_range){first, (int64_t)(end - (uint64_t)first)};
}

static col_status import_list(col_arena *arena, const col_arrow_field *field,
                              const struct ArrowArray *array, col_arrow_rows rows, col_vector *out,
                              col_error *err) {
    const struct ArrowArray *child = array->children[0];
    uint32_t *offsets;
    ARENA_ARRAY(offsets, arena, rows.count + 1, err);
    col_arrow_rows items = {0};
    bool in_one_range = true;
    offsets[0] = 0;
    for (size_t i = 0; i < rows.count; offsets[++i] = (uint32_t)items.count) {
        if (!vector_is_valid(out, i)) continue;
        item_range range = list_items(field, array, arrow_row(rows, i));
        if (!range.count) continue;
        if (range.first < 0 || range.count < 0 || range.count > child->length - range.first)
            return arrow_fail_malformed(err, "a list lies outside its items");
        if (!items.count) items.first = range.first;
        in_one_range &= range.first == items.first + (int64_t)items.count;
        items.count += (size_t)range.count;
        if (items.count > INT32_MAX)
            return col_fail(err, COL_ELIMIT, "neighbouring lists have over %d items", INT32_MAX);
    }
    if (!in_one_range) {
        int64_t *index;
        ARENA_ARRAY(index, arena, items.count, err);
        for (size_t i = 0; i < rows.count; i++) {
            int64_t item = list_items(field, array, arrow_row(rows, i)).first;
            for (uint32_t j = offsets[i]; j < offsets[i + 1]; j++) index[j] = item++;
        }
        items.index = index;
    }
    col_vector *vector;
    ARENA_NEW(vector, arena, 1, err);
    COL_TRY(arrow_import_vector(arena, &field->children[0], child, items, vector, err));
    out->values = offsets;
    out->children = field->type->kind == KIND_MAP ? vector->children : vector;
    return COL_OK;
}

/* ---- Unions, dictionaries and runs ---- */

static bool is_masked(col_arrow_rows rows, size_t i) {
    return rows.mask && !bitmap_get(rows.mask, i);
}

static col_status import_variant(col_arena *arena, const col_arrow_field *field,
                                 const struct ArrowArray *array, col_arrow_rows rows,
                                 const uint8_t *tags, uint32_t tag, col_vector *out,
                                 col_error *err) {
    const struct ArrowArray *child = array->children[tag];
    int64_t *index;
    uint64_t *mask;
    ARENA_NEW(index, arena, rows.count, err);
    ARENA_NEW(mask, arena, bitmap_words(rows.count), err);
    for (size_t i = 0; i < rows.count; i++) {
        if (tags[i] != tag || is_masked(rows, i)) continue;
        index[i] = array->offset + arrow_row(rows, i);
        if (field->shape == SHAPE_DENSE_UNION)
            index[i] = arrow_integer(array->buffers[1], 4, index[i]);
        if (index[i] < 0 || index[i] >= child->length)
            return arrow_fail_malformed(err, "a union's offset is out of range");
        bitmap_set(mask, i);
    }
    col_arrow_rows chosen = {.count = rows.count, .index = index, .mask = mask};
    return arrow_import_vector(arena, &field->children[tag], child, chosen, out, err);
}

/* As in Arrow, a union is null wherever the value that it chooses is. */
static col_status import_union(col_arena *arena, const col_arrow_field *field,
                               const struct ArrowArray *array, col_arrow_rows rows, col_vector *out,
                               col_error *err) {
    const uint8_t *ids = (const uint8_t *)array->buffers[0] + array->offset;
    uint8_t *tags;
    uint64_t *validity;
    col_vector *children;
    ARENA_ARRAY(tags, arena, rows.count, err);
    ARENA_NEW(validity, arena, bitmap_words(rows.count), err);
    ARENA_NEW(children, arena, field->child_count, err);
    for (size_t i = 0; i < rows.count; i++) {
        tags[i] = is_masked(rows, i) ? 0 : field->tags[ids[arrow_row(rows, i)]];
        if (tags[i] == UINT8_MAX) return arrow_fail_malformed(err, "a union's type id is unknown");
    }
    for (uint32_t tag = 0; tag < field->child_count; tag++)
        COL_TRY(import_variant(arena, field, array, rows, tags, tag, &children[tag], err));
    for (size_t i = 0; i < rows.count; i++)
        if (vector_is_valid(&children[tags[i]], i)) bitmap_set(validity, i);
    out->validity = bitmap_count(validity, rows.count) < rows.count ? validity : NULL;
    out->values = tags;
    out->children = children;
    return COL_OK;
}

static col_status import_dictionary(col_arena *arena, const col_arrow_field *field,
                                    const struct ArrowArray *array, col_arrow_rows rows,
                                    col_vector *out, col_error *err) {
    col_vector codes = {.type = field->children[0].type, .length = rows.count};
    int64_t *index;
    COL_TRY(import_validity(arena, array, rows, &codes, err));
    COL_TRY(arrow_import_values(arena, &field->children[0], array, rows, &codes, err));
    ARENA_NEW(index, arena, rows.count, err);
    for (size_t i = 0; i < rows.count; i++) {
        if (!vector_is_valid(&codes, i)) continue;
        index[i] = ((const int64_t *)codes.values)[i];
        if (index[i] < 0 || index[i] >= array->dictionary->length)
            return arrow_fail_malformed(err, "a dictionary code is out of range");
    }
    col_arrow_rows entries = {.count = rows.count, .index = index, .mask = codes.validity};
    return arrow_import_vector(arena, &field->children[1], array->dictionary, entries, out, err);
}

static col_status import_runs(col_arena *arena, const col_arrow_field *field,
                              const struct ArrowArray *array, col_arrow_rows rows, col_vector *out,
                              col_error *err) {
    const struct ArrowArray *ends = array->children[0], *values = array->children[1];
    int64_t runs = COL_MIN(ends->length, values->length);
    int64_t *index;
    ARENA_NEW(index, arena, rows.count, err);
    for (size_t i = 0; i < rows.count; i++) {
        if (is_masked(rows, i)) continue;
        int64_t row = array->offset + arrow_row(rows, i);
        for (int64_t high = runs; index[i] < high;) { /* Find the first run that ends after it. */
            int64_t middle = index[i] + (high - index[i]) / 2;
            if (arrow_integer(ends->buffers[1], field->children[0].width, ends->offset + middle) >
                row)
                high = middle;
            else
                index[i] = middle + 1;
        }
        if (index[i] == runs) return arrow_fail_malformed(err, "its runs end before it does");
    }
    rows.index = index;
    return arrow_import_vector(arena, &field->children[1], values, rows, out, err);
}

col_status arrow_import_vector(col_arena *arena, const col_arrow_field *field,
                               const struct ArrowArray *array, col_arrow_rows rows, col_vector *out,
                               col_error *err) {
    /* An empty array has no row 0 for masked rows to name, and perhaps no buffers. */
    if (field->shape == SHAPE_NULL || !array->length || !rows.count)
        return vector_constant(arena, field->type, &(col_datum){.is_null = true}, rows.count, out,
                               err);
    *out = (col_vector){.type = field->type, .length = rows.count};
    if (is_union(field)) return import_union(arena, field, array, rows, out, err);
    if (field->shape == SHAPE_RUNS) return import_runs(arena, field, array, rows, out, err);
    if (field->shape == SHAPE_DICTIONARY)
        return import_dictionary(arena, field, array, rows, out, err);
    COL_TRY(import_validity(arena, array, rows, out, err));
    if (field->shape == SHAPE_STRUCT) return import_struct(arena, field, array, rows, out, err);
    if (field->type->form == FORM_LIST) return import_list(arena, field, array, rows, out, err);
    return arrow_import_values(arena, field, array, rows, out, err);
}
