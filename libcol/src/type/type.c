/* The table of kinds, and trees of types. */
#include "type/type.h"

#include "base/limits.h"

const col_kind_info kind_table[KIND_COUNT] = {
    [KIND_BOOLEAN] = {"boolean", FORM_BOOL, 0, 1},
    [KIND_TINYINT] = {"tinyint", FORM_I64, INT8_MIN, INT8_MAX},
    [KIND_SMALLINT] = {"smallint", FORM_I64, INT16_MIN, INT16_MAX},
    [KIND_INT] = {"int", FORM_I64, INT32_MIN, INT32_MAX},
    [KIND_BIGINT] = {"bigint", FORM_I64, INT64_MIN, INT64_MAX},
    [KIND_FLOAT] = {"float", FORM_F64, 0, 0},
    [KIND_DOUBLE] = {"double", FORM_F64, 0, 0},
    [KIND_STRING] = {"string", FORM_STR, 0, 0},
    [KIND_BINARY] = {"binary", FORM_STR, 0, 0},
    [KIND_TIMESTAMP] = {"timestamp", FORM_I128, 0, 0},
    [KIND_LIST] = {"array", FORM_LIST, 0, 0},
    [KIND_MAP] = {"map", FORM_LIST, 0, 0},
    [KIND_STRUCT] = {"struct", FORM_STRUCT, 0, 0},
    [KIND_UNION] = {"uniontype", FORM_UNION, 0, 0},
    [KIND_DECIMAL] = {"decimal", FORM_I128, 0, 0},
    [KIND_DATE] = {"date", FORM_I64, INT32_MIN, INT32_MAX},
    [KIND_VARCHAR] = {"varchar", FORM_STR, 0, 0},
    [KIND_CHAR] = {"char", FORM_STR, 0, 0},
    [KIND_INSTANT] = {"timestamp with local time zone", FORM_I128, 0, 0},
};

col_type type_make(col_kind kind) {
    return (col_type){.kind = kind, .form = kind_table[kind].form, .node_count = 1};
}

col_type type_decimal(unsigned precision, unsigned scale) {
    col_type type = type_make(KIND_DECIMAL);
    type.precision = (uint8_t)precision;
    type.scale = (uint8_t)scale;
    if (precision <= DECIMAL_I64_DIGITS) type.form = FORM_I64;
    return type;
}

static col_status link_node(col_type *node, uint32_t id, unsigned depth, col_error *err) {
    if (depth > LIMIT_TYPE_DEPTH)
        return col_fail(err, COL_ELIMIT, "types are nested more than %d deep", LIMIT_TYPE_DEPTH);
    if (id > LIMIT_COLUMNS)
        return col_fail(err, COL_ELIMIT, "there are more than %d columns", LIMIT_COLUMNS);
    if (node->kind == KIND_UNION && node->child_count > LIMIT_UNION_TYPES)
        return col_fail(err, COL_ELIMIT, "a union has more than %d types", LIMIT_UNION_TYPES);
    node->id = id;
    node->node_count = 1;
    for (uint32_t i = 0; i < node->child_count; i++) {
        node->children[i].parent = node;
        COL_TRY(link_node(&node->children[i], id + node->node_count, depth + 1, err));
        node->node_count += node->children[i].node_count;
    }
    return COL_OK;
}

col_status type_link(col_type *root, col_error *err) {
    root->parent = NULL;
    return link_node(root, 0, 0, err);
}

col_status type_copy(col_arena *arena, const col_type *type, col_type *out, col_error *err) {
    col_type copy = *type;
    if (type->name) COL_TRY_ALLOC(copy.name = arena_strdup(arena, type->name), err);
    if (type->child_count) ARENA_ARRAY(copy.children, arena, type->child_count, err);
    for (uint32_t i = 0; i < type->child_count; i++)
        COL_TRY(type_copy(arena, &type->children[i], &copy.children[i], err));
    *out = copy;
    return COL_OK;
}

bool type_equal(const col_type *a, const col_type *b) {
    if (a->kind != b->kind || a->precision != b->precision || a->scale != b->scale ||
        a->max_length != b->max_length || a->child_count != b->child_count)
        return false;
    for (uint32_t i = 0; i < a->child_count; i++) {
        const col_type *x = &a->children[i], *y = &b->children[i];
        if (a->kind == KIND_STRUCT && strcmp(x->name, y->name) != 0) return false;
        if (!type_equal(x, y)) return false;
    }
    return true;
}

void type_print_path(const col_type *node, col_buf *out) {
    const col_type *parent = node->parent;
    if (parent && parent->parent) {
        type_print_path(parent, out);
        buf_push(out, '.');
    }
    if (!parent || parent->kind == KIND_STRUCT)
        buf_puts(out, node->name ? node->name : "");
    else if (parent->kind == KIND_LIST)
        buf_puts(out, "element");
    else if (parent->kind == KIND_MAP)
        buf_puts(out, node == parent->children ? "key" : "value");
    else
        buf_printf(out, "%td", node - parent->children);
}

col_status column_fail_within(const col_type *node, col_status status, col_error *err) {
    col_buf path = {0};
    type_print_path(node, &path);
    col_str name = path.failed && node->name ? str_from(node->name) : buf_str(&path);
    error_prefix(err, "column \"%.*s\"", STR_QUOTE(name));
    buf_free(&path);
    return status;
}
