/* The values of a row, to and from vectors. Each is TAG_NULL_FIRST, or else:
 *
 *   boolean, integer, double    a number; for a double, its bits
 *   128 bits                    the high half | the low half
 *   string                      the length | the bytes
 *   list, map                   the count | for each element: its size | its children
 *   struct, union               0, or the tag | the children, which follow a null too */
#include "sort/number.h"
#include "sort/row.h"

enum { SHORT_STRING = 128 };

/* The number that a value starts with. */
COL_INLINE int64_t lead_at(const col_vector *vector, col_form form, size_t row) {
    const uint8_t *values = vector->values;
    const uint32_t *offsets = vector->values;
    switch (form) {
    case FORM_BOOL: return values[row];
    case FORM_I64: return (int64_t)load_u64(values + 8 * row);
    case FORM_I128: return (int64_t)load_u64(values + 16 * row + 8);
    case FORM_STR: return (int64_t)vector_string(vector, row).len;
    case FORM_LIST: return offsets[row + 1] - offsets[row];
    default: return 0;
    }
}

static uint64_t low_half_at(const col_vector *vector, size_t row) {
    return load_u64((const col_i128 *)vector->values + row);
}

/* Runs CALL(form) with a constant form, so that each gets a loop of its own. */
#define FOR_FORM(form, CALL)                                                                       \
    switch (form) {                                                                                \
    case FORM_BOOL:                                                                                \
    case FORM_UNION: CALL(FORM_BOOL); break;                                                       \
    case FORM_I64:                                                                                 \
    case FORM_F64: CALL(FORM_I64); break;                                                          \
    case FORM_I128: CALL(FORM_I128); break;                                                        \
    case FORM_STR: CALL(FORM_STR); break;                                                          \
    case FORM_LIST: CALL(FORM_LIST); break;                                                        \
    case FORM_STRUCT: CALL(FORM_STRUCT); break;                                                    \
    }

COL_INLINE void measure_own(col_vector vector, col_form form, col_span span, uint64_t *sizes) {
    for (size_t i = 0, row = span.first; i < span.count; i++, row++) {
        if (!vector_is_valid(&vector, row)) {
            sizes[i]++;
            continue;
        }
        int64_t lead = lead_at(&vector, form, row);
        sizes[i] += form == FORM_STR ? unsigned_size((uint64_t)lead) : signed_size(lead);
        if (form == FORM_I128) sizes[i] += unsigned_size(low_half_at(&vector, row));
        if (form == FORM_STR) sizes[i] += (uint64_t)lead;
    }
}

COL_INLINE uint8_t *put_bytes(uint8_t *at, col_str text) {
    if (text.len > SHORT_STRING) return mempcpy(at, text.ptr, text.len);
    memcpy(at, text.ptr, ROW_OVERRUN);
    for (size_t i = ROW_OVERRUN; i < text.len; i += ROW_OVERRUN)
        memcpy(at + i, text.ptr + i, ROW_OVERRUN);
    return at + text.len;
}

COL_INLINE void write_own(col_vector vector, col_form form, col_span span, uint8_t **restrict at) {
    for (size_t i = 0, row = span.first; i < span.count; i++, row++) {
        if (!vector_is_valid(&vector, row)) {
            *at[i]++ = TAG_NULL_FIRST;
            continue;
        }
        if (form == FORM_STR) {
            col_str text = vector_string(&vector, row);
            at[i] = put_bytes(put_unsigned(at[i], text.len, 0), text);
            continue;
        }
        uint8_t *end = put_signed(at[i], lead_at(&vector, form, row), 0);
        if (form == FORM_I128) end = put_unsigned(end, low_half_at(&vector, row), 0);

        at[i] = end;
    }
}

static col_status measure_children(col_arena *scratch, const col_vector *vector, col_span span,
                                   uint64_t *sizes, col_error *err) {
    for (uint32_t c = 0; c < vector->type->child_count; c++)
        COL_TRY(values_measure(scratch, &vector->children[c], span, sizes, err));
    return COL_OK;
}

typedef struct { /* Those of some lists. */
    col_span span;
    uint64_t *sizes;
} elements;

static col_status measure_elements(col_arena *scratch, const col_vector *lists, col_span span,
                                   elements *out, col_error *err) {
    const uint32_t *offsets = (const uint32_t *)lists->values + span.first;
    out->span = (col_span){offsets[0], offsets[span.count] - offsets[0]};
    ARENA_NEW(out->sizes, scratch, out->span.count, err);
    return measure_children(scratch, lists, out->span, out->sizes, err);
}

/* Elements lie end to end, so each is padded to take the overrun of its last store. */
static uint64_t padded(uint64_t element_size) {
    return element_size + ROW_OVERRUN;
}

col_status values_measure(col_arena *scratch, const col_vector *vector, col_span span,
                          uint64_t *sizes, col_error *err) {
#define MEASURE(form) measure_own(*vector, form, span, sizes)
    FOR_FORM(vector->type->form, MEASURE)
    if (vector->type->form != FORM_LIST) return measure_children(scratch, vector, span, sizes, err);
    elements all;
    COL_TRY(measure_elements(scratch, vector, span, &all, err));
    for (size_t i = 0, e = 0; i < span.count; i++)
        for (int64_t left = lead_at(vector, FORM_LIST, span.first + i); left--; e++)
            sizes[i] += unsigned_size(padded(all.sizes[e])) + padded(all.sizes[e]);
    return COL_OK;
}

col_status values_write(col_arena *scratch, const col_vector *vector, col_span span, uint8_t **at,
                        col_error *err) {
#define WRITE(form) write_own(*vector, form, span, at)
    FOR_FORM(vector->type->form, WRITE)
    if (vector->type->form == FORM_LIST) {
        elements all;
        uint8_t **element_at;
        COL_TRY(measure_elements(scratch, vector, span, &all, err));
        ARENA_ARRAY(element_at, scratch, all.span.count, err);
        for (size_t i = 0, e = 0; i < span.count; i++)
            for (int64_t left = lead_at(vector, FORM_LIST, span.first + i); left--; e++) {
                element_at[e] = put_unsigned(at[i], padded(all.sizes[e]), 0);
                at[i] = element_at[e] + padded(all.sizes[e]);
            }
        span = all.span;
        at = element_at;
    }
    for (uint32_t c = 0; c < vector->type->child_count; c++)
        COL_TRY(values_write(scratch, &vector->children[c], span, at, err));
    return COL_OK;
}

/* Clears the bits of nulls, and says whether there were any. Lists get their lengths. */
COL_INLINE bool read_own(col_form form, const uint8_t **restrict at, size_t count,
                         void *restrict values, uint64_t *restrict validity) {
    bool has_nulls = false;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *next = at[i];
        uint64_t lead = 0, low = 0;
        if (*next == TAG_NULL_FIRST) {
            next++;
            bitmap_clear(validity, i);
            has_nulls = true;
        } else {
            lead = take_number(&next);
            if (form == FORM_I128) low = take_number(&next);
        }
        if (form == FORM_BOOL) ((uint8_t *)values)[i] = (uint8_t)lead;
        if (form == FORM_I64) store_u64((uint64_t *)values + i, lead);
        if (form == FORM_I128) ((col_i128 *)values)[i] = (col_i128)((col_u128)lead << 64 | low);
        if (form == FORM_STR) ((col_str *)values)[i] = (col_str){(const char *)next, lead};
        if (form == FORM_LIST) ((uint32_t *)values)[i + 1] = (uint32_t)lead;
        at[i] = form == FORM_STR ? next + lead : next;
    }
    return has_nulls;
}

/* Turns the lists' lengths into offsets, and their cursors into those of their elements. */
static col_status enter_lists(col_arena *arena, uint32_t *offsets, const uint8_t ***at,
                              size_t *count, col_error *err) {
    offsets[0] = 0;
    for (size_t i = 0; i < *count; i++) offsets[i + 1] += offsets[i];
    const uint8_t **list_at = *at, **element_at;
    ARENA_ARRAY(element_at, arena, offsets[*count], err);
    for (size_t i = 0; i < *count; i++)
        for (size_t e = offsets[i]; e < offsets[i + 1]; e++) {
            uint64_t size = take_number(&list_at[i]);
            element_at[e] = list_at[i];
            list_at[i] += size;
        }
    *at = element_at;
    *count = offsets[*count];
    return COL_OK;
}

static col_status read_children(col_arena *arena, const col_type *parent, const uint8_t **at,
                                size_t count, const col_vector **out, col_error *err);

static col_status read_vector(col_arena *arena, const col_type *type, const uint8_t **at,
                              size_t count, col_vector *out, col_error *err) {
    void *values = arena_alloc(arena, count + 1, form_width(type->form));
    uint64_t *validity = arena_alloc(arena, bitmap_words(count), sizeof *validity);
    COL_TRY_ALLOC(values && validity, err);
    memset(validity, 0xff, bitmap_words(count) * sizeof *validity);
    bool has_nulls = false;
#define READ(form) has_nulls = read_own(form, at, count, values, validity)
    FOR_FORM(type->form, READ)
    *out = (col_vector){type, count, has_nulls ? validity : NULL, .values = values};
    if (type_is_flat(type)) return COL_OK;
    if (type->form == FORM_LIST) COL_TRY(enter_lists(arena, values, &at, &count, err));
    return read_children(arena, type, at, count, &out->children, err);
}

static col_status read_children(col_arena *arena, const col_type *parent, const uint8_t **at,
                                size_t count, const col_vector **out, col_error *err) {
    col_vector *children;
    ARENA_ARRAY(children, arena, parent->child_count, err);
    for (uint32_t c = 0; c < parent->child_count; c++)
        COL_TRY(read_vector(arena, &parent->children[c], at, count, &children[c], err));
    *out = children;
    return COL_OK;
}

col_status rows_read(col_arena *arena, const col_type *schema, const col_row *rows, size_t count,
                     col_batch *out, col_error *err) {
    const uint8_t **at;
    ARENA_ARRAY(at, arena, count, err);
    for (size_t i = 0; i < count; i++) {
        if (i + ROW_LOOKAHEAD < count) row_prefetch(rows[i + ROW_LOOKAHEAD]);
        at[i] = rows[i] + ROW_HEADER + row_header(rows[i]).key_size;
    }
    *out = (col_batch){count, schema->child_count, NULL};
    return read_children(arena, schema, at, count, &out->columns, err);
}
