/* Describes our types in Arrow's terms. */
#include "batch/arrow.h"

/* Shared by a tree of schemas, whose nodes may be moved and released one by one. */
typedef struct {
    atomic_size_t references;
    col_arena arena;
    col_arrow_style style;
} schema_tree;

static void release_schema(struct ArrowSchema *schema) {
    schema_tree *tree = schema->private_data;
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release) schema->children[i]->release(schema->children[i]);
    schema->release = NULL;
    if (atomic_fetch_sub(&tree->references, 1) > 1) return;
    arena_free(&tree->arena);
    free(tree);
}

static const char *union_format(col_arena *arena, uint32_t tags) {
    const char *format = "+us:";
    for (uint32_t tag = 0; format && tag < tags; tag++)
        format = arena_printf(arena, "%s%s%" PRIu32, format, tag ? "," : "", tag);
    return format;
}

static const char *format_of(schema_tree *tree, const col_type *type) {
    static const char *const fixed[KIND_COUNT] = {
        [KIND_BOOLEAN] = "b", [KIND_TINYINT] = "c", [KIND_SMALLINT] = "s", [KIND_INT] = "i",
        [KIND_BIGINT] = "l",  [KIND_FLOAT] = "f",   [KIND_DOUBLE] = "g",   [KIND_DATE] = "tdD",
        [KIND_LIST] = "+l",   [KIND_MAP] = "+m",    [KIND_STRUCT] = "+s",
    };
    if (fixed[type->kind]) return fixed[type->kind];
    if (type_is_text(type)) return tree->style.layout.string_views ? "vu" : "u";
    if (type->kind == KIND_BINARY) return tree->style.layout.string_views ? "vz" : "z";
    if (type->kind == KIND_UNION) return union_format(&tree->arena, type->child_count);
    if (type->kind == KIND_DECIMAL)
        return arena_printf(&tree->arena, "d:%d,%d%s", type->precision, type->scale,
                            tree->style.decimal64 && type->form == FORM_I64 ? ",64" : "");
    return arena_printf(&tree->arena, "ts%c:%s", ARROW_UNIT_LETTERS[tree->style.layout.time_unit],
                        type->kind == KIND_INSTANT ? "UTC" : "");
}

/* Metadata is a count of pairs, then each key and value after its length; all counts are int32. */
static const char *type_metadata(col_arena *arena, const col_type *type) {
    col_buf pairs = {0};
    int32_t head[] = {1, sizeof ARROW_TYPE_KEY - 1};
    int32_t length = 0;
    buf_append(&pairs, head, sizeof head);
    buf_puts(&pairs, ARROW_TYPE_KEY);
    buf_append(&pairs, &length, sizeof length);
    size_t start = pairs.size;
    type_print(type, &pairs);
    length = (int32_t)(pairs.size - start);
    char *metadata = arena_take(arena, &pairs);
    if (metadata) memcpy(metadata + start - sizeof length, &length, sizeof length);
    return metadata;
}

static col_status start_node(schema_tree *tree, const char *format, const char *name,
                             uint32_t child_count, struct ArrowSchema *out, col_error *err) {
    *out = (struct ArrowSchema){.format = format,
                                .name = arena_strdup(&tree->arena, name),
                                .n_children = child_count,
                                .release = release_schema,
                                .private_data = tree};
    COL_TRY_ALLOC(out->format && out->name, err);
    struct ArrowSchema *children;
    ARENA_NEW(children, &tree->arena, child_count, err);
    ARENA_NEW(out->children, &tree->arena, child_count, err);
    for (uint32_t i = 0; i < child_count; i++) out->children[i] = &children[i];
    atomic_fetch_add(&tree->references, 1);
    return COL_OK;
}

static const char *child_name(col_arena *arena, const col_type *type, uint32_t i) {
    if (type->kind == KIND_LIST) return "item";
    if (type->kind == KIND_MAP) return i ? "value" : "key";
    if (type->kind == KIND_UNION) return arena_printf(arena, "field%" PRIu32, i);
    return type->children[i].name ? type->children[i].name : "";
}

static col_status describe(schema_tree *tree, const col_type *type, const char *name,
                           struct ArrowSchema *out, col_error *err) {
    if (type->kind == KIND_UNION && type->child_count > ARROW_UNION_TAGS)
        return col_fail(err, COL_EUNSUPPORTED,
                        "column %s is a union of %" PRIu32 " types, and Arrow allows %d", name,
                        type->child_count, ARROW_UNION_TAGS);
    bool is_map = type->kind == KIND_MAP;
    COL_TRY(
        start_node(tree, format_of(tree, type), name, is_map ? 1 : type->child_count, out, err));
    if (type->kind == KIND_CHAR || type->kind == KIND_VARCHAR)
        COL_TRY_ALLOC(out->metadata = type_metadata(&tree->arena, type), err);
    if (is_map) {
        out = out->children[0];
        COL_TRY(start_node(tree, "+s", "entries", type->child_count, out, err));
    }
    for (uint32_t i = 0; i < type->child_count; i++) {
        COL_TRY_ALLOC(name = child_name(&tree->arena, type, i), err);
        COL_TRY(describe(tree, &type->children[i], name, out->children[i], err));
        if (!is_map || i > 0) out->children[i]->flags = ARROW_FLAG_NULLABLE;
    }
    return COL_OK;
}

col_status arrow_export_schema(const col_type *schema, col_arrow_style style,
                               struct ArrowSchema *out, col_error *err) {
    *out = (struct ArrowSchema){0};
    if (style.layout.time_unit > COL_SECONDS)
        return col_fail(err, COL_EINVAL, "time_unit %" PRIu32 " is not a col_time_unit",
                        style.layout.time_unit);
    schema_tree *tree = calloc(1, sizeof *tree);
    COL_TRY_ALLOC(tree, err);
    tree->style = style;
    col_status status = describe(tree, schema, "", out, err);
    if (status != COL_OK) {
        arena_free(&tree->arena);
        free(tree);
        *out = (struct ArrowSchema){0};
    }
    return status;
}
