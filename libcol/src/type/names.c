/* Finding columns by the names that users type. */
#include "type/type.h"
#include "type/utf8.h"

enum { LONGEST_SUGGESTION = 64 };

bool names_match(col_str a, col_str b) {
    if (a.len != b.len) return false;
    for (size_t i = 0; i < a.len; i++)
        if (ascii_lower(a.ptr[i]) != ascii_lower(b.ptr[i])) return false;
    return true;
}

const col_type *type_field(const col_type *parent, col_str name) {
    const col_type *found[2] = {NULL, NULL}; /* Ignoring case, and exactly. */
    size_t counts[2] = {0, 0};
    for (uint32_t i = 0; parent->kind == KIND_STRUCT && i < parent->child_count; i++) {
        col_str spelled = str_from(parent->children[i].name);
        if (!names_match(spelled, name)) continue;
        bool exact = str_equal(spelled, name);
        found[exact] = &parent->children[i];
        counts[exact]++;
    }
    bool exact = counts[true] > 0;
    return counts[exact] == 1 ? found[exact] : NULL;
}

static size_t edit_distance(col_str a, col_str b) {
    size_t row[LONGEST_SUGGESTION + 1];
    if (a.len > LONGEST_SUGGESTION || b.len > LONGEST_SUGGESTION) return SIZE_MAX;
    for (size_t j = 0; j <= b.len; j++) row[j] = j;
    for (size_t i = 0; i < a.len; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b.len; j++) {
            size_t replace = diagonal + (ascii_lower(a.ptr[i]) != ascii_lower(b.ptr[j]));
            diagonal = row[j + 1];
            row[j + 1] = COL_MIN(replace, COL_MIN(row[j], diagonal) + 1);
        }
    }
    return row[b.len];
}

col_status type_no_such_field(const col_type *parent, col_str name, col_error *err) {
    if (parent->kind != KIND_STRUCT)
        return col_fail(err, COL_EINVAL, "\"%s\" is no struct, so it has no field \"%.*s\"",
                        parent->name ? parent->name : "", STR_QUOTE(name));
    const char *nearest = NULL;
    size_t least = COL_MAX(2, name.len / 2) + 1; /* Anything further off is no misspelling. */
    for (uint32_t i = 0; i < parent->child_count; i++) {
        size_t distance = edit_distance(name, str_from(parent->children[i].name));
        if (distance >= least) continue;
        least = distance;
        nearest = parent->children[i].name;
    }
    if (!nearest) return col_fail(err, COL_EINVAL, "unknown column \"%.*s\"", STR_QUOTE(name));
    if (least == 0)
        return col_fail(err, COL_EINVAL, "column \"%.*s\" is ambiguous: several have that name",
                        STR_QUOTE(name));
    return col_fail(err, COL_EINVAL, "unknown column \"%.*s\"; did you mean \"%s\"?",
                    STR_QUOTE(name), nearest);
}

col_status type_find(const col_type *schema, const char *path, const col_type **out,
                     col_error *err) {
    /* A name may itself hold dots, so at each level the longest match wins. */
    for (const col_type *parent = schema;;) {
        col_str name = str_from(path);
        const col_type *field = type_field(parent, name);
        for (const char *dot; !field && (dot = memrchr(path, '.', name.len));) {
            name.len = (size_t)(dot - path);
            field = type_field(parent, name);
        }
        if (!field) return type_no_such_field(parent, name, err);
        if (!path[name.len]) {
            *out = field;
            return COL_OK;
        }
        parent = field;
        path += name.len + 1;
    }
}
