#include "vectors.h"

#include <stdlib.h>
#include <string.h>

enum { INLINE_BYTES = 12 };

static const struct flat_type {
    const char *format;
    duckdb_type type;
    size_t width; /* Where both sides have the same layout. */
} flat_types[] = {
    {"b", DUCKDB_TYPE_BOOLEAN, 0},
    {"c", DUCKDB_TYPE_TINYINT, 1},
    {"s", DUCKDB_TYPE_SMALLINT, 2},
    {"i", DUCKDB_TYPE_INTEGER, 4},
    {"l", DUCKDB_TYPE_BIGINT, 8},
    {"f", DUCKDB_TYPE_FLOAT, 4},
    {"g", DUCKDB_TYPE_DOUBLE, 8},
    {"tdD", DUCKDB_TYPE_DATE, 4},
    {"tsu:", DUCKDB_TYPE_TIMESTAMP, 8},
    {"tsn:", DUCKDB_TYPE_TIMESTAMP_NS, 8},
    {"tsu:UTC", DUCKDB_TYPE_TIMESTAMP_TZ, 8},
    {"tsn:UTC", DUCKDB_TYPE_TIMESTAMP_TZ, 0},
    {"vu", DUCKDB_TYPE_VARCHAR, 0},
    {"vz", DUCKDB_TYPE_BLOB, 0},
};

static const struct flat_type *find_flat(const char *format) {
    for (size_t i = 0; i < sizeof flat_types / sizeof *flat_types; i++)
        if (strcmp(format, flat_types[i].format) == 0) return &flat_types[i];
    return NULL;
}

static uint8_t decimal_precision(const char *format) { /* Of "d:PRECISION,SCALE". */
    return (uint8_t)strtoul(format + 2, NULL, 10);
}

/* ---- Types ---- */

static duckdb_logical_type nested_type(char kind, duckdb_logical_type *members, const char **names,
                                       idx_t count) {
    if (!count) return NULL;
    switch (kind) {
    case 'l': return duckdb_create_list_type(members[0]);
    case 'm': return duckdb_create_map_type(members[0], members[1]);
    case 's': return duckdb_create_struct_type(members, names, count);
    default: return duckdb_create_union_type(members, names, count);
    }
}

duckdb_logical_type logical_type_of(const struct ArrowSchema *field) {
    const char *format = field->format;
    const struct flat_type *flat = find_flat(format);
    if (flat) return duckdb_create_logical_type(flat->type);
    if (format[0] == 'd')
        return duckdb_create_decimal_type(decimal_precision(format),
                                          (uint8_t)strtoul(strchr(format, ',') + 1, NULL, 10));
    if (format[1] == 'm') field = field->children[0];
    size_t count = (size_t)field->n_children, made = 0;
    duckdb_logical_type *members = calloc(count + 2, sizeof(duckdb_logical_type));
    const char **names = calloc(count + 1, sizeof *names);
    for (; members && names && made < count; made++) {
        names[made] = field->children[made]->name;
        members[made] = logical_type_of(field->children[made]);
        if (!members[made]) break;
    }
    duckdb_logical_type type = made == count ? nested_type(format[1], members, names, count) : NULL;
    while (made) duckdb_destroy_logical_type(&members[--made]);
    free(members);
    free(names);
    return type;
}

/* ---- Values ---- */

typedef struct { /* Rows of an array. libcol's arrays have no offsets of their own. */
    const struct ArrowSchema *field;
    const struct ArrowArray *array;
    size_t first, count;
} rows;

static bool bit_at(const void *bits, size_t i) {
    return ((const uint8_t *)bits)[i / 8] >> i % 8 & 1;
}

static bool is_valid(const struct ArrowArray *array, size_t row) {
    return !array->null_count || bit_at(array->buffers[0], row);
}

static bool is_union(const struct ArrowSchema *field) {
    return strncmp(field->format, "+u", 2) == 0;
}

/* A union is null where the member that it chooses is. */
static bool has_value(const struct ArrowSchema *field, const struct ArrowArray *array, size_t row) {
    if (!is_union(field)) return is_valid(array, row);
    uint8_t tag = ((const uint8_t *)array->buffers[0])[row];
    return has_value(field->children[tag], array->children[tag], row);
}

static void fill_validity(duckdb_vector vector, const rows *r) {
    if (!r->array->null_count && !is_union(r->field)) return;
    duckdb_vector_ensure_validity_writable(vector);
    uint64_t *words = duckdb_vector_get_validity(vector);
    size_t i = 0;
    if (r->first % 8 == 0 && !is_union(r->field)) {
        memcpy(words, (const char *)r->array->buffers[0] + r->first / 8, r->count / 8);
        i = r->count / 8 * 8;
    }
    for (; i < r->count; i++)
        words[i / 64] &= ~((uint64_t)!has_value(r->field, r->array, r->first + i) << i % 64);
}

static void fill_decimals(void *out, const rows *r) {
    uint8_t precision = decimal_precision(r->field->format);
    size_t width = precision <= 18 ? sizeof(int64_t) : sizeof(duckdb_hugeint);
    const void *start = (const char *)r->array->buffers[1] + r->first * width;
    const int64_t *values = start;
    if (precision <= 4)
        for (size_t i = 0; i < r->count; i++) ((int16_t *)out)[i] = (int16_t)values[i];
    else if (precision <= 9)
        for (size_t i = 0; i < r->count; i++) ((int32_t *)out)[i] = (int32_t)values[i];
    else
        memcpy(out, start, r->count * width);
}

typedef struct { /* Arrow's view. DuckDB's string has a pointer in place of the last two. */
    uint32_t length, prefix, buffer, offset;
} view;

/* Long strings stay in the batch, as those of DuckDB's own tables stay in its pinned blocks. */
static void fill_strings(duckdb_string_t *out, const rows *r) {
    const view *views = (const view *)r->array->buffers[1] + r->first;
    memcpy(out, views, r->count * sizeof *out);
    if (!*(const int64_t *)r->array->buffers[3]) return; /* No view reaches into the one buffer. */
    uintptr_t bytes = (uintptr_t)r->array->buffers[2];
    for (size_t i = 0; i < r->count; i++) { /* With no branch, as lengths cannot be predicted. */
        uint64_t tail, is_long = -(uint64_t)(views[i].length > INLINE_BYTES);
        memcpy(&tail, &views[i].buffer, sizeof tail);
        tail = ((bytes + views[i].offset) & is_long) | (tail & ~is_long);
        memcpy((void *)&out[i].value.pointer.ptr, &tail, sizeof tail);
    }
}

static void fill_flat(void *out, const struct flat_type *flat, const rows *r) {
    const char *values = r->array->buffers[1];
    if (flat->width) {
        memcpy(out, values + r->first * flat->width, r->count * flat->width);
    } else if (flat->type == DUCKDB_TYPE_BOOLEAN) {
        for (size_t i = 0; i < r->count; i++) ((bool *)out)[i] = bit_at(values, r->first + i);
    } else if (flat->type == DUCKDB_TYPE_TIMESTAMP_TZ) { /* It has no form in nanoseconds. */
        const int64_t *nanos = (const int64_t *)r->array->buffers[1] + r->first;
        for (size_t i = 0; i < r->count; i++)
            ((int64_t *)out)[i] = nanos[i] / 1000 - (nanos[i] % 1000 < 0);
    } else {
        fill_strings(out, r);
    }
}

static bool fill_list(duckdb_vector vector, const rows *r) {
    const uint32_t *offsets = (const uint32_t *)r->array->buffers[1] + r->first;
    duckdb_list_entry *out = duckdb_vector_get_data(vector);
    for (size_t i = 0; i < r->count; i++)
        out[i] = (duckdb_list_entry){offsets[i] - offsets[0], offsets[i + 1] - offsets[i]};
    size_t items = offsets[r->count] - offsets[0];
    if (duckdb_list_vector_reserve(vector, items) != DuckDBSuccess ||
        duckdb_list_vector_set_size(vector, items) != DuckDBSuccess)
        return false;
    return fill_vector(duckdb_list_vector_get_child(vector), r->field->children[0],
                       r->array->children[0], offsets[0], items);
}

/* A union is a struct whose first field holds the tags. */
static bool fill_members(duckdb_vector vector, const rows *r) {
    idx_t member = 0;
    if (is_union(r->field)) {
        duckdb_vector tags = duckdb_struct_vector_get_child(vector, member++);
        memcpy(duckdb_vector_get_data(tags), (const char *)r->array->buffers[0] + r->first,
               r->count);
        fill_validity(tags, r);
    }
    for (int64_t i = 0; i < r->field->n_children; i++)
        if (!fill_vector(duckdb_struct_vector_get_child(vector, member++), r->field->children[i],
                         r->array->children[i], r->first, r->count))
            return false;
    return true;
}

bool fill_vector(duckdb_vector vector, const struct ArrowSchema *field,
                 const struct ArrowArray *array, size_t first, size_t count) {
    if (!count) return true;
    rows r = {field, array, first, count};
    fill_validity(vector, &r);
    const char *format = field->format;
    if (format[0] == '+')
        return format[1] == 'l' || format[1] == 'm' ? fill_list(vector, &r)
                                                    : fill_members(vector, &r);
    if (format[0] == 'd')
        fill_decimals(duckdb_vector_get_data(vector), &r);
    else
        fill_flat(duckdb_vector_get_data(vector), find_flat(format), &r);
    return true;
}
