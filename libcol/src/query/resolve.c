/* What the names and ordinals in a SELECT's clauses stand for.
 *
 * Before grouping (WHERE, GROUP BY, an aggregate's argument) a column hides an alias of the same
 * name. In HAVING and ORDER BY only the group keys do. A name alone in ORDER BY means the
 * output of that name, if there is one. */
#include "query/statement.h"

typedef struct {
    col_arena *arena;
    const col_type *schema;
    const col_select *select; /* As far as it is resolved. */
    size_t alias_count;       /* Items whose aliases are in force. */
    col_error *err;
} resolver;

static bool is_column(const resolver *r, const col_syntax *name) {
    const col_type *column;
    return syntax_find_column(name, r->schema, &column, NULL) == COL_OK;
}

static bool is_key(const resolver *r, const col_syntax *syntax) {
    for (size_t i = 0; i < r->select->key_count; i++)
        if (syntax_equal(r->schema, syntax, r->select->keys[i])) return true;
    return false;
}

/* *out is NULL if no item has that name. */
static col_status find_alias(const resolver *r, const col_syntax *name, const col_syntax **out) {
    *out = NULL;
    if (name->kind != SYNTAX_COLUMN || name->path_count != 1) return COL_OK;
    for (size_t i = 0; i < r->alias_count; i++) {
        const col_select_item *item = &r->select->items[i];
        if (!names_match(str_from(item->alias), str_from(name->name))) continue;
        if (*out && !syntax_equal(r->schema, *out, item->syntax))
            return col_fail(r->err, COL_EINVAL, "\"%s\" names two different outputs", name->name);
        *out = item->syntax;
    }
    return COL_OK;
}

/* "t.x", where t is the table's alias and not a struct, is "x". */
static col_status drop_qualifier(const resolver *r, const col_syntax **name) {
    const char *alias = r->select->table_alias;
    col_syntax bare = **name;
    if (!alias || bare.path_count < 2 || !names_match(str_from(alias), str_from(bare.path[0])) ||
        is_column(r, *name))
        return COL_OK;
    bare.name += strlen(*bare.path++) + 1;
    bare.path_count--;
    return syntax_make(r->arena, &bare, NULL, 0, name, r->err);
}

static col_status resolve(const resolver *r, bool grouped, const col_syntax **syntax) {
    const col_syntax *node = *syntax, *aliased;
    if (!node || (grouped && is_key(r, node))) return COL_OK;
    if (node->kind == SYNTAX_COLUMN) {
        if (node->path_count > 1) return drop_qualifier(r, syntax);
        if (!r->alias_count || (!grouped && is_column(r, node))) return COL_OK;
        COL_TRY(find_alias(r, node, &aliased));
        if (aliased) *syntax = aliased;
        return COL_OK;
    }
    const col_syntax **operands = NULL;
    for (size_t i = 0; i < node->operand_count; i++) {
        const col_syntax *operand = node->operands[i];
        COL_TRY(resolve(r, grouped && !syntax_is_aggregate(node), &operand));
        if (operand == node->operands[i]) continue;
        if (!operands) {
            ARENA_ARRAY(operands, r->arena, node->operand_count, r->err);
            memcpy(operands, node->operands, node->operand_count * sizeof *operands);
        }
        operands[i] = operand;
    }
    if (!operands) return COL_OK;
    return syntax_make(r->arena, node, operands, node->operand_count, syntax, r->err);
}

col_status drop_table_alias(col_arena *arena, const char *alias, const col_syntax **syntax,
                            col_error *err) {
    static const col_type no_columns = {KIND_STRUCT, FORM_STRUCT, .node_count = 1};
    col_select select = {.table_alias = alias};
    return resolve(&(resolver){arena, &no_columns, &select, 0, err}, false, syntax);
}

static bool is_ordinal(const col_syntax *syntax) {
    return syntax->kind == SYNTAX_LITERAL && syntax->literal.kind == COL_INTEGER;
}

static col_status resolve_ordinal(const resolver *r, const char *clause,
                                  const col_syntax **syntax) {
    int64_t position = (*syntax)->literal.integer;
    if (position < 1 || (uint64_t)position > r->select->item_count)
        return col_fail(r->err, COL_EINVAL, "%s %" PRId64 ": positions go from 1 to %zu", clause,
                        position, r->select->item_count);
    *syntax = r->select->items[position - 1].syntax;
    return COL_OK;
}

static col_status resolve_order(const resolver *r, const col_syntax **syntax) {
    if (is_ordinal(*syntax)) return resolve_ordinal(r, "ORDER BY", syntax);
    const col_syntax *aliased;
    COL_TRY(find_alias(r, *syntax, &aliased));
    if (!aliased) return resolve(r, true, syntax);
    *syntax = aliased;
    return COL_OK;
}

static col_status refuse_aggregate(const col_syntax *syntax, const char *clause, const char *advice,
                                   col_error *err) {
    if (!syntax || !syntax_has_aggregate(syntax)) return COL_OK;
    return col_fail(err, COL_EINVAL, "%s cannot hold an aggregate%s", clause, advice);
}

bool select_is_grouped(const col_select *select) {
    bool grouped = select->key_count || select->having;
    for (size_t i = 0; i < select->item_count; i++)
        grouped |= syntax_has_aggregate(select->items[i].syntax);
    for (size_t i = 0; i < select->order_count; i++)
        grouped |= syntax_has_aggregate(select->order[i].syntax);
    return grouped;
}

col_status select_resolve(col_arena *arena, const col_select *select, const col_type *schema,
                          col_select *out, col_error *err) {
    resolver r = {arena, schema, out, 0, err};
    *out = *select;
    ARENA_ARRAY(out->items, arena, select->item_count, err);
    for (size_t i = 0; i < select->item_count; i++) {
        col_select_item *item = &out->items[i];
        *item = select->items[i];
        if (!select->table_alias) continue;
        COL_TRY(resolve(&r, false, &item->syntax));
        if (!item->syntax && item->alias &&
            names_match(str_from(item->alias), str_from(select->table_alias)))
            item->alias = NULL; /* "t.*" is "*". */
    }
    COL_TRY(select_list_expand(arena, schema, &out->items, &out->item_count, err));
    r.alias_count = out->item_count;

    COL_TRY(resolve(&r, false, &out->where));
    COL_TRY(refuse_aggregate(out->where, "WHERE", "; use HAVING", err));
    ARENA_ARRAY(out->keys, arena, select->key_count, err);
    for (size_t i = 0; i < select->key_count; i++) {
        const col_syntax **key = &out->keys[i];
        *key = select->keys[i];
        COL_TRY(is_ordinal(*key) ? resolve_ordinal(&r, "GROUP BY", key) : resolve(&r, false, key));
        COL_TRY(refuse_aggregate(*key, "GROUP BY", "", err));
    }
    COL_TRY(resolve(&r, true, &out->having));

    ARENA_ARRAY(out->order, arena, select->order_count, err);
    for (size_t i = 0; i < select->order_count; i++) {
        out->order[i] = select->order[i];
        COL_TRY(resolve_order(&r, &out->order[i].syntax));
    }
    return COL_OK;
}
