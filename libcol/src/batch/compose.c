/* Making new vectors, from a constant or from other vectors, and sizing them. */
#include "batch/vector.h"

static void fill_slots(void *slots, const void *value, size_t width, size_t count) {
    size_t size = width * count;
    if (size) memcpy(slots, value, width);
    for (size_t done = width; done < size; done *= 2)
        memcpy((char *)slots + done, slots, COL_MIN(done, size - done));
}

col_status vector_constant(col_arena *arena, const col_type *type, const col_datum *datum,
                           size_t count, col_vector *out, col_error *err) {
    col_vector constant = {.type = type, .length = count};
    col_value value = {.i128 = 0};
    if (!datum->is_null) value = datum->value;
    if (type->form == FORM_STR) { /* Copied, for the slack. */
        value.str.ptr = arena_copy(arena, value.str.ptr, value.str.len);
        COL_TRY_ALLOC(value.str.ptr, err);
    }
    if (datum->is_null) ARENA_NEW(constant.validity, arena, bitmap_words(count), err);

    size_t width = form_width(type->form), slot_count = count + (type->form == FORM_LIST);
    void *slots = arena_alloc(arena, slot_count, width);
    COL_TRY_ALLOC(constant.values = slots, err);
    fill_slots(slots, &value, width, slot_count);

    col_vector *children;
    ARENA_ARRAY(children, arena, type->child_count, err);
    for (uint32_t i = 0; i < type->child_count; i++)
        COL_TRY(vector_constant(arena, &type->children[i], datum,
                                type->form == FORM_LIST ? 0 : count, &children[i], err));
    constant.children = children;
    *out = constant;
    return COL_OK;
}

static uint64_t string_bytes(const col_vector *vector) {
    uint64_t bytes = 0;
    if (!vector->validity && !vector->dictionary) {
        for (size_t i = 0; i < vector->length; i++)
            bytes += ((const col_str *)vector->values)[i].len;
        return bytes;
    }
    for (size_t i = 0; i < vector->length; i++)
        bytes += vector_is_valid(vector, i) ? vector_string(vector, i).len : 0;
    return bytes;
}

static col_status concat_validity(col_arena *arena, const col_vector *parts, size_t part_count,
                                  col_vector *out, col_error *err) {
    bool any_nulls = false;
    for (size_t p = 0; p < part_count; p++) any_nulls |= parts[p].validity != NULL;
    if (!any_nulls) return COL_OK;
    uint64_t *validity;
    ARENA_NEW(validity, arena, bitmap_words(out->length) + 1, err);
    for (size_t p = 0, at = 0; p < part_count; p++) {
        for (size_t i = 0; i < parts[p].length; i += 64) {
            size_t bits = COL_MIN(parts[p].length - i, 64);
            uint64_t word = parts[p].validity ? parts[p].validity[i / 64] : UINT64_MAX;
            col_u128 shifted = (col_u128)(word & low_bits(bits)) << at % 64;
            validity[at / 64] |= (uint64_t)shifted;
            validity[at / 64 + 1] |= (uint64_t)(shifted >> 64);
            at += bits;
        }
    }
    out->validity = validity;
    return COL_OK;
}

static col_status concat_strings(col_arena *arena, const col_vector *part, col_str *strings,
                                 col_error *err) {
    char *bytes = arena_alloc(arena, string_bytes(part) + COL_SLACK, 1);
    COL_TRY_ALLOC(bytes, err);
    for (size_t i = 0; i < part->length; i++) {
        col_str s = vector_string(part, i);
        if (!vector_is_valid(part, i)) s.len = 0;
        str_copy_loose(bytes, s);
        strings[i] = (col_str){bytes, s.len};
        bytes += s.len;
    }
    return COL_OK;
}

static col_status concat_slots(col_arena *arena, const col_vector *parts, size_t part_count,
                               col_vector *out, col_error *err) {
    col_form form = out->type->form;
    size_t width = form_width(form);
    void *slots = arena_alloc(arena, out->length + 1, width);
    COL_TRY_ALLOC(out->values = slots, err);
    uint32_t *offsets = slots;
    if (form == FORM_LIST) offsets[0] = 0;
    for (size_t p = 0, at = 0; p < part_count; at += parts[p++].length) {
        const col_vector *part = &parts[p];
        if (form == FORM_STR) {
            COL_TRY(concat_strings(arena, part, (col_str *)slots + at, err));
        } else if (form == FORM_LIST) {
            const uint32_t *from = part->values;
            COL_TRY(check_element_count((uint64_t)offsets[at] + from[part->length], err));
            for (size_t i = 1; i <= part->length; i++) offsets[at + i] = offsets[at] + from[i];
        } else if (width && part->length) {
            memcpy((char *)slots + at * width, part->values, part->length * width);
        }
    }
    return COL_OK;
}

col_status vector_concat(col_arena *arena, const col_vector *parts, size_t part_count,
                         col_vector *out, col_error *err) {
    col_vector whole = {.type = parts[0].type};
    for (size_t p = 0; p < part_count; p++) whole.length += parts[p].length;
    COL_TRY(concat_validity(arena, parts, part_count, &whole, err));
    COL_TRY(concat_slots(arena, parts, part_count, &whole, err));
    if (whole.type->child_count) {
        col_vector *children, *child_parts;
        ARENA_ARRAY(children, arena, whole.type->child_count, err);
        ARENA_ARRAY(child_parts, arena, part_count, err);
        for (uint32_t c = 0; c < whole.type->child_count; c++) {
            for (size_t p = 0; p < part_count; p++) child_parts[p] = parts[p].children[c];
            COL_TRY(vector_concat(arena, child_parts, part_count, &children[c], err));
        }
        whole.children = children;
    }
    *out = whole;
    return COL_OK;
}

uint64_t vector_bytes(const col_vector *vector) {
    col_form form = vector->type->form;
    if (form == FORM_STR) return string_bytes(vector) + 4 * (uint64_t)vector->length;
    col_batch children = {0, vector->type->child_count, vector->children};
    return form_width(form) * (uint64_t)vector->length + batch_bytes(&children);
}

uint64_t batch_bytes(const col_batch *batch) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < batch->column_count; i++) bytes += vector_bytes(&batch->columns[i]);
    return bytes;
}
