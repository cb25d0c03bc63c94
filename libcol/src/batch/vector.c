/* Picking rows out of vectors. */
#include "batch/vector.h"

const char empty_string[COL_SLACK + 1] = {0};

static size_t slot_width(const col_vector *vector) {
    return vector->dictionary ? sizeof(uint32_t) : form_width(vector->type->form);
}

col_datum vector_get(const col_vector *vector, size_t row) {
    col_datum datum = {.is_null = !vector_is_valid(vector, row)};
    size_t width = form_width(vector->type->form);
    if (vector->type->form == FORM_STR)
        datum.value.str = vector_string(vector, row);
    else
        memcpy(&datum.value, (const char *)vector->values + row * width, width);
    return datum;
}

COL_INLINE void gather_fixed(const char *from, size_t width, const uint32_t *rows, size_t count,
                             char *to) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) memcpy(to + i * width, from + rows[i] * width, width);
}

void slots_gather(const void *from, size_t width, const uint32_t *rows, size_t count, void *to) {
    if (width == 1)
        gather_fixed(from, 1, rows, count, to);
    else if (width == 4)
        gather_fixed(from, 4, rows, count, to);
    else if (width == 8)
        gather_fixed(from, 8, rows, count, to);
    else if (width == 16)
        gather_fixed(from, 16, rows, count, to);
}

static col_status take_slots(col_arena *arena, const void *from, size_t width, const uint32_t *rows,
                             size_t count, const void **out, col_error *err) {
    void *slots = arena_alloc(arena, count, width);
    COL_TRY_ALLOC(slots, err);
    slots_gather(from, width, rows, count, slots);
    *out = slots;
    return COL_OK;
}

static col_status take_validity(col_arena *arena, const uint64_t *from, const uint32_t *rows,
                                size_t count, const uint64_t **out, col_error *err) {
    uint64_t *validity;
    ARENA_ARRAY(validity, arena, bitmap_words(count), err);
    for (size_t first = 0; first < count; first += 64) {
        uint64_t word = 0;
        for (size_t i = COL_MIN(count, first + 64); i-- > first;)
            word = word << 1 | bitmap_get(from, rows[i]);
        validity[first / 64] = word;
    }
    *out = validity;
    return COL_OK;
}

/* Gives the taken lists their offsets, and turns *rows into the rows of their elements. */
static col_status take_lists(col_arena *arena, const uint32_t *from, const uint32_t **rows,
                             size_t *count, const void **out, col_error *err) {
    uint32_t *offsets, *elements;
    ARENA_ARRAY(offsets, arena, *count + 1, err);
    uint64_t total = offsets[0] = 0;
    for (size_t i = 0; i < *count; i++) {
        total += from[(*rows)[i] + 1] - from[(*rows)[i]];
        offsets[i + 1] = (uint32_t)total;
    }
    COL_TRY(check_element_count(total, err));
    ARENA_ARRAY(elements, arena, total, err);
    for (size_t i = 0; i < *count; i++)
        for (uint32_t to = offsets[i], e = from[(*rows)[i]]; to < offsets[i + 1];)
            elements[to++] = e++;
    *out = offsets;
    *rows = elements;
    *count = total;
    return COL_OK;
}

col_status vector_take(col_arena *arena, const col_vector *vector, const uint32_t *rows,
                       size_t count, col_vector *out, col_error *err) {
    col_vector taken = *vector;
    taken.length = count;
    taken.dictionary_id = 0;
    if (vector->validity)
        COL_TRY(take_validity(arena, vector->validity, rows, count, &taken.validity, err));
    if (vector->type->form == FORM_LIST)
        COL_TRY(take_lists(arena, vector->values, &rows, &count, &taken.values, err));
    else if (vector->type->form != FORM_STRUCT)
        COL_TRY(
            take_slots(arena, vector->values, slot_width(vector), rows, count, &taken.values, err));
    if (vector->type->child_count) {
        col_batch children = {0, vector->type->child_count, vector->children};
        COL_TRY(batch_take(arena, &children, rows, count, &children, err));
        taken.children = children.columns;
    }
    *out = taken;
    return COL_OK;
}

static col_status slice_validity(col_arena *arena, const uint64_t *from, size_t first, size_t count,
                                 const uint64_t **out, col_error *err) {
    *out = from + first / 64;
    if (first % 64 == 0) return COL_OK;
    uint64_t *validity;
    ARENA_ARRAY(validity, arena, bitmap_words(count), err);
    for (size_t i = 0; i < count; i += 64)
        validity[i / 64] = bitmap_extract(from, first + i, COL_MIN(count - i, 64));
    *out = validity;
    return COL_OK;
}

col_status vector_slice(col_arena *arena, const col_vector *vector, size_t first, size_t count,
                        col_vector *out, col_error *err) {
    col_vector slice = *vector;
    slice.length = count;
    slice.dictionary_id = 0;
    if (vector->validity)
        COL_TRY(slice_validity(arena, vector->validity, first, count, &slice.validity, err));
    if (vector->type->form == FORM_LIST) {
        const uint32_t *from = (const uint32_t *)vector->values + first;
        uint32_t *offsets;
        ARENA_ARRAY(offsets, arena, count + 1, err);
        for (size_t i = 0; i <= count; i++) offsets[i] = from[i] - from[0];
        slice.values = offsets;
        first = from[0];
        count = offsets[count];
    } else if (vector->type->form != FORM_STRUCT && first) {
        slice.values = (const char *)vector->values + first * slot_width(vector);
    }
    if (vector->type->child_count) {
        col_batch children = {0, vector->type->child_count, vector->children};
        COL_TRY(batch_slice(arena, &children, first, count, &children, err));
        slice.children = children.columns;
    }
    *out = slice;
    return COL_OK;
}

col_status vector_flatten(col_arena *arena, const col_vector *vector, col_vector *out,
                          col_error *err) {
    *out = *vector;
    const col_vector *dictionary = out->dictionary;
    if (!dictionary) return COL_OK;
    out->dictionary = NULL;
    out->blob = dictionary->blob;
    return take_slots(arena, dictionary->values, sizeof(col_str), out->values, out->length,
                      &out->values, err);
}

col_status vector_tagged(col_arena *arena, const col_vector *vector, uint32_t tag,
                         const uint64_t **out, col_error *err) {
    uint64_t *tagged;
    ARENA_NEW(tagged, arena, bitmap_words(vector->length), err);
    for (size_t i = 0; i < vector->length; i++)
        if (vector_is_valid(vector, i) && ((const uint8_t *)vector->values)[i] == tag)
            bitmap_set(tagged, i);
    *out = tagged;
    return COL_OK;
}

col_status vector_present(col_arena *arena, const col_vector *vector, const void **values,
                          size_t *count, col_error *err) {
    *values = vector->values;
    *count = vector->length;
    if (!vector->validity) return COL_OK;
    uint32_t *rows;
    ARENA_ARRAY(rows, arena, vector->length, err);
    size_t n = 0;
    for (size_t first = 0; first < vector->length; first += 64) {
        uint64_t word = vector->validity[first / 64] & low_bits(vector->length - first);
        for (; word; word &= word - 1)
            rows[n++] = (uint32_t)first + (uint32_t)__builtin_ctzll(word);
    }
    *count = n;
    if (n == vector->length || vector->type->form == FORM_STRUCT) return COL_OK;
    return take_slots(arena, vector->values, slot_width(vector), rows, n, values, err);
}

col_status batch_take(col_arena *arena, const col_batch *batch, const uint32_t *rows, size_t count,
                      col_batch *out, col_error *err) {
    col_vector *columns;
    ARENA_ARRAY(columns, arena, batch->column_count, err);
    for (size_t i = 0; i < batch->column_count; i++)
        COL_TRY(vector_take(arena, &batch->columns[i], rows, count, &columns[i], err));
    *out = (col_batch){count, batch->column_count, columns};
    return COL_OK;
}

col_status batch_slice(col_arena *arena, const col_batch *batch, size_t first, size_t count,
                       col_batch *out, col_error *err) {
    col_vector *columns;
    ARENA_ARRAY(columns, arena, batch->column_count, err);
    for (size_t i = 0; i < batch->column_count; i++)
        COL_TRY(vector_slice(arena, &batch->columns[i], first, count, &columns[i], err));
    *out = (col_batch){count, batch->column_count, columns};
    return COL_OK;
}
