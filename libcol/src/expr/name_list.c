#include "expr/name_list.h"

#include "expr/lexer.h"

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " ");
}

/* Reads up to one of `stops`, without the spaces around. Between `quotes`, as in SQL, anything
 * goes. */
static col_status take_word(col_arena *arena, const char **text, const char *quotes,
                            const char *stops, const char **out, col_error *err) {
    const char *start = skip_spaces(*text);
    if (*start && strchr(quotes, *start)) {
        col_lexer lexer = lexer_start(str_from(start));
        COL_TRY((*start == '\'' ? lexer_string : lexer_name)(&lexer, arena, out, err));
        *text = skip_spaces(lexer.consumed);
        return COL_OK;
    }
    size_t length = strcspn(start, stops);
    *text = start + length;
    while (length && start[length - 1] == ' ') length--;
    COL_TRY_ALLOC(*out = arena_copy(arena, start, length), err);
    return COL_OK;
}

col_status name_list_parse(col_arena *arena, const char *text, char mark, col_name_item **out,
                           size_t *count, col_error *err) {
    const char stops[] = {',', mark, '\0'};
    size_t commas = 0;
    for (const char *c = text; *c; c++) commas += *c == ',';
    ARENA_NEW(*out, arena, commas + 1, err);
    *count = 0;
    do {
        col_name_item *item = &(*out)[(*count)++];
        COL_TRY(take_word(arena, &text, "`\"", stops, &item->name, err));
        if (!*item->name) return col_fail(err, COL_EINVAL, "a column's name is missing");
        if (*text == mark) {
            item->quoted = *skip_spaces(++text) == '\'';
            COL_TRY(take_word(arena, &text, "'", ",", &item->value, err));
        }
        if (*text && *text != ',')
            return col_fail(err, COL_EINVAL, "expected a comma before \"%s\"", text);
    } while (*text++);
    return COL_OK;
}
