/* Select lists: parsing them, and spelling out their stars and names. */
#include "base/limits.h"
#include "expr/syntax.h"

#define fail_too_wide(err)                                                                         \
    col_fail(err, COL_ELIMIT, "the select list has more than %d columns", LIMIT_COLUMNS)

static bool at_bare_alias(const col_lexer *lexer) {
    col_lexer after = *lexer;
    lexer_advance(&after);
    return lexer_at_name(lexer) && !(lexer_at(lexer, "LIMIT") && after.token.kind == TOKEN_NUMBER);
}

static bool at_qualified_star(const col_lexer *lexer) {
    col_lexer after = *lexer;
    lexer_advance(&after);
    return lexer_at_name(lexer) && lexer_at(&after, ". *");
}

col_status select_list_parse(col_arena *arena, col_lexer *lexer, col_select_item **items,
                             size_t *count, col_error *err) {
    *items = NULL;
    *count = 0;
    do {
        col_select_item item = {0};
        if (at_qualified_star(lexer)) {
            COL_TRY(lexer_name(lexer, arena, &item.alias, err));
            COL_TRY(lexer_expect(lexer, ". *", err));
        } else if (!lexer_accept(lexer, "*")) {
            COL_TRY(syntax_parse(arena, lexer, &item.syntax, err));
            if (lexer_accept(lexer, "AS") || at_bare_alias(lexer)) {
                if (lexer_at(lexer, "FROM")) return lexer_fail(lexer, err, "expected a name");
                COL_TRY(lexer_name(lexer, arena, &item.alias, err));
            }
        }
        if (*count == LIMIT_COLUMNS) return fail_too_wide(err);
        LIST_APPEND(arena, *items, *count, item, err);
    } while (lexer_accept(lexer, ","));
    return COL_OK;
}

static col_status name_item(col_arena *arena, const col_type *schema, col_select_item *item,
                            col_error *err) {
    col_buf text = {0};
    const col_type *column;
    if (item->syntax->kind == SYNTAX_COLUMN &&
        syntax_find_column(item->syntax, schema, &column, NULL) == COL_OK)
        type_print_path(column, &text);
    else
        syntax_print(item->syntax, &text);
    COL_TRY_ALLOC(item->alias = arena_take(arena, &text), err);
    return COL_OK;
}

col_status select_list_expand(col_arena *arena, const col_type *schema, col_select_item **items,
                              size_t *count, col_error *err) {
    size_t total = 0;
    for (size_t i = 0; i < *count; i++) total += (*items)[i].syntax ? 1 : schema->child_count;
    if (total > LIMIT_COLUMNS) return fail_too_wide(err);
    col_select_item *expanded;
    ARENA_ARRAY(expanded, arena, total, err);

    col_select_item *next = expanded;
    for (const col_select_item *item = *items; item < *items + *count; item++) {
        if (item->syntax) {
            *next = *item;
            if (!next->alias) COL_TRY(name_item(arena, schema, next, err));
            next++;
            continue;
        }
        if (item->alias)
            return col_fail(err, COL_EINVAL, "%s.*: only a table's alias can come before .*",
                            item->alias);
        for (uint32_t i = 0; i < schema->child_count; i++, next++) {
            COL_TRY(syntax_column(arena, schema->children[i].name, &next->syntax, err));
            col_syntax placed = *next->syntax;
            placed.position = i + 1;
            COL_TRY(syntax_make(arena, &placed, NULL, 0, &next->syntax, err));
            next->alias = next->syntax->name;
        }
    }
    *items = expanded;
    *count = total;
    return COL_OK;
}
