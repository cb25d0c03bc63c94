/* The footer's list of types, which is a tree in pre-order, as a schema. */
#include "base/limits.h"
#include "format/internal.h"

enum { KIND_GEOMETRY = 19, KIND_GEOGRAPHY = 20 };
enum { DEFAULT_TEXT_LENGTH = 256, OLD_DECIMAL_SCALE = 10 };

static col_status node_from_proto(const Pb__Type *proto, col_type *out, col_error *err) {
    uint32_t kind = proto->kind;
    if (kind == KIND_GEOMETRY || kind == KIND_GEOGRAPHY) kind = KIND_BINARY;
    if (kind >= KIND_COUNT) return col_fail(err, COL_EUNSUPPORTED, "unknown type %u", kind);
    *out = type_make(kind);
    if (kind == KIND_CHAR || kind == KIND_VARCHAR)
        out->max_length = proto->maximum_length ? proto->maximum_length : DEFAULT_TEXT_LENGTH;
    if (kind != KIND_DECIMAL) return COL_OK;
    if (proto->precision == 0) /* Hive 0.11 had neither, and Java assumes these. */
        *out = type_decimal(DECIMAL_MAX_DIGITS, OLD_DECIMAL_SCALE);
    else if (proto->precision <= DECIMAL_MAX_DIGITS && proto->scale <= proto->precision)
        *out = type_decimal(proto->precision, proto->scale);
    else
        return col_fail_corrupt(err, "impossible type decimal(%u,%u)", proto->precision,
                                proto->scale);
    return COL_OK;
}

col_status flat_type_from_proto(const Pb__Type *proto, col_type *out, col_error *err) {
    COL_TRY(node_from_proto(proto, out, err));
    return type_is_flat(out) ? COL_OK : col_fail_corrupt(err, "a partition column is nested");
}

static bool has_right_children(const col_type *type, const Pb__Type *proto) {
    switch (type->kind) {
    case KIND_LIST: return proto->n_subtypes == 1;
    case KIND_MAP: return proto->n_subtypes == 2;
    case KIND_STRUCT: return proto->n_subtypes == proto->n_field_names;
    case KIND_UNION: return proto->n_subtypes >= 1;
    default: return proto->n_subtypes == 0;
    }
}

static col_status tree_from_proto(col_file *file, uint32_t *next, unsigned depth, col_type *out,
                                  col_error *err) {
    const Pb__Footer *footer = file->state->footer;
    col_arena *arena = &file->state->arena;
    if (depth > LIMIT_TYPE_DEPTH)
        return col_fail(err, COL_ELIMIT, "types are nested more than %d deep", LIMIT_TYPE_DEPTH);
    if (*next >= footer->n_types) return col_fail_corrupt(err, "the schema is incomplete");
    const Pb__Type *proto = footer->types[(*next)++];
    COL_TRY(node_from_proto(proto, out, err));
    if (!has_right_children(out, proto) || proto->n_subtypes > footer->n_types - *next)
        return col_fail_corrupt(err, "type %u has the wrong number of children", *next - 1);

    out->child_count = (uint32_t)proto->n_subtypes;
    if (out->child_count) ARENA_ARRAY(out->children, arena, out->child_count, err);
    for (uint32_t i = 0; i < out->child_count; i++) {
        if (proto->subtypes[i] != *next) return col_fail_corrupt(err, "the types are out of order");
        COL_TRY(tree_from_proto(file, next, depth + 1, &out->children[i], err));
        if (out->kind != KIND_STRUCT) continue;
        col_str name = str_from_proto(proto->field_names[i]);
        if (memchr(name.ptr, '\0', name.len))
            return col_fail(err, COL_EUNSUPPORTED, "a column's name holds a NUL byte");
        COL_TRY_ALLOC(out->children[i].name = arena_copy(arena, name.ptr, name.len), err);
    }
    return COL_OK;
}

col_status schema_from_proto(col_file *file, col_error *err) {
    if (file->state->footer->n_types > LIMIT_COLUMNS + 1)
        return col_fail(err, COL_ELIMIT, "there are more than %d columns", LIMIT_COLUMNS);
    col_type *nodes;
    uint32_t next = 0;
    ARENA_NEW(nodes, &file->state->arena, 2, err);
    col_type *root = &nodes[1];
    COL_TRY(tree_from_proto(file, &next, 0, root, err));
    if (root->kind != KIND_STRUCT) {
        file->root_wrapped = true;
        root->name = "_col0";
        nodes[0] = (col_type){KIND_STRUCT, FORM_STRUCT, .children = root, .child_count = 1};
        root = &nodes[0];
    }
    file->schema = root;
    return type_link(root, err);
}
