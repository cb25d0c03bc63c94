#include "vectors.h"

#include <stdlib.h>
#include <string.h>

enum { INLINE_BYTES = 12, GROUP_BYTES = 128 << 10 };
#define HIGH_BITS 0x80808080U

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
    string_scratch *scratch;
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

static bool is_short_ascii(const view *v) {
    return v->length <= INLINE_BYTES && !((v->prefix | v->buffer | v->offset) & HIGH_BITS);
}

/* Views of short ASCII strings are DuckDB's strings as they stand. False if there are others. */
static bool copy_short_ascii(const view *views, size_t count, duckdb_string_t *out) {
    enum { ROUND = 64 };
    for (size_t start = 0; start < count; start += ROUND) {
        uint32_t too_long = 0, bytes = 0;
        size_t end = count - start < ROUND ? count : start + ROUND;
        for (size_t i = start; i < end; i++) {
            too_long |= INLINE_BYTES - views[i].length;
            bytes |= views[i].prefix | views[i].buffer | views[i].offset;
        }
        if (too_long >> 31 || bytes & HIGH_BITS) return false;
    }
    memcpy(out, views, count * sizeof *out);
    return true;
}

static bool reserve(string_scratch *scratch, size_t size) {
    if (scratch->bytes && size <= scratch->capacity) return true;
    char *bytes = realloc(scratch->bytes, size + GROUP_BYTES);
    if (bytes) *scratch = (string_scratch){bytes, size + GROUP_BYTES};
    return bytes != NULL;
}

/* DuckDB must own its strings, and checks their UTF-8 as it takes them. A call for each would
 * cost more than decoding did, so a group of them goes in as one, and the rows point into that. */
static const char *fill_strings(duckdb_vector vector, bool is_text, const rows *r) {
    static const char not_utf8[] = "a string is not valid UTF-8";
    const view *views = (const view *)r->array->buffers[1] + r->first;
    duckdb_string_t *out = duckdb_vector_get_data(vector);
    if (copy_short_ascii(views, r->count, out)) return NULL;
    for (size_t start = 0, end = 0; start < r->count; start = end) {
        size_t size = 0;
        for (; end < r->count && size < GROUP_BYTES; end++) {
            const view *v = &views[end];
            if (is_short_ascii(v) || !is_valid(r->array, r->first + end)) continue;
            const char *bytes = (const char *)v + offsetof(view, prefix);
            if (v->length > INLINE_BYTES)
                bytes = (const char *)r->array->buffers[2 + v->buffer] + v->offset;
            if (is_text && (bytes[0] & 0xc0) == 0x80) return not_utf8;
            if (!reserve(r->scratch, size + v->length)) return "out of memory";
            memcpy(r->scratch->bytes + size, bytes, v->length);
            size += v->length;
        }
        out[start] = (duckdb_string_t){0};
        if (size) duckdb_vector_assign_string_element_len(vector, start, r->scratch->bytes, size);
        if (out[start].value.pointer.length != size) return not_utf8;
        char *owned = out[start].value.pointer.ptr;
        memcpy(&out[start], &views[start], (end - start) * sizeof *out);
        for (size_t i = start, at = 0; i < end; i++) {
            if (!is_valid(r->array, r->first + i)) {
                out[i] = (duckdb_string_t){0};
            } else if (!is_short_ascii(&views[i])) {
                if (views[i].length > INLINE_BYTES) out[i].value.pointer.ptr = owned + at;
                at += views[i].length;
            }
        }
    }
    return NULL;
}

static const char *fill_flat(duckdb_vector vector, const struct flat_type *flat, const rows *r) {
    const char *values = r->array->buffers[1];
    void *out = duckdb_vector_get_data(vector);
    if (flat->width) {
        memcpy(out, values + r->first * flat->width, r->count * flat->width);
    } else if (flat->type == DUCKDB_TYPE_BOOLEAN) {
        for (size_t i = 0; i < r->count; i++) ((bool *)out)[i] = bit_at(values, r->first + i);
    } else if (flat->type == DUCKDB_TYPE_TIMESTAMP_TZ) { /* It has no form in nanoseconds. */
        const int64_t *nanos = (const int64_t *)r->array->buffers[1] + r->first;
        for (size_t i = 0; i < r->count; i++)
            ((int64_t *)out)[i] = nanos[i] / 1000 - (nanos[i] % 1000 < 0);
    } else {
        return fill_strings(vector, flat->type == DUCKDB_TYPE_VARCHAR, r);
    }
    return NULL;
}

static const char *fill_list(duckdb_vector vector, const rows *r) {
    const uint32_t *offsets = (const uint32_t *)r->array->buffers[1] + r->first;
    duckdb_list_entry *out = duckdb_vector_get_data(vector);
    for (size_t i = 0; i < r->count; i++)
        out[i] = (duckdb_list_entry){offsets[i] - offsets[0], offsets[i + 1] - offsets[i]};
    size_t items = offsets[r->count] - offsets[0];
    if (duckdb_list_vector_reserve(vector, items) != DuckDBSuccess ||
        duckdb_list_vector_set_size(vector, items) != DuckDBSuccess)
        return "out of memory";
    return fill_vector(duckdb_list_vector_get_child(vector), r->field->children[0],
                       r->array->children[0], offsets[0], items, r->scratch);
}

/* A union is a struct whose first field holds the tags. */
static const char *fill_members(duckdb_vector vector, const rows *r) {
    idx_t member = 0;
    if (is_union(r->field)) {
        duckdb_vector tags = duckdb_struct_vector_get_child(vector, member++);
        memcpy(duckdb_vector_get_data(tags), (const char *)r->array->buffers[0] + r->first,
               r->count);
        fill_validity(tags, r);
    }
    const char *problem = NULL;
    for (int64_t i = 0; !problem && i < r->field->n_children; i++)
        problem =
            fill_vector(duckdb_struct_vector_get_child(vector, member++), r->field->children[i],
                        r->array->children[i], r->first, r->count, r->scratch);
    return problem;
}

const char *fill_vector(duckdb_vector vector, const struct ArrowSchema *field,
                        const struct ArrowArray *array, size_t first, size_t count,
                        string_scratch *scratch) {
    if (!count) return NULL;
    rows r = {field, array, first, count, scratch};
    fill_validity(vector, &r);
    const struct flat_type *flat = find_flat(field->format);
    if (flat) return fill_flat(vector, flat, &r);
    if (field->format[0] == 'd') {
        fill_decimals(duckdb_vector_get_data(vector), &r);
        return NULL;
    }
    bool is_list = field->format[1] == 'l' || field->format[1] == 'm';
    return is_list ? fill_list(vector, &r) : fill_members(vector, &r);
}
