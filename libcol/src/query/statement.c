#include "query/statement.h"

typedef struct {
    col_arena *arena;
    col_lexer lexer;
    col_error *err;
} parser;

typedef col_status (*item_parser)(parser *p, void *item);

/* Items with commas between them. *items receives the array. */
static col_status parse_list(parser *p, item_parser parse_item, size_t size, void *items,
                             size_t *count) {
    char *array = NULL;
    do {
        if (*count == LIMIT_CLAUSE_ITEMS)
            return col_fail(p->err, COL_ELIMIT, "a list has more than %d items",
                            LIMIT_CLAUSE_ITEMS);
        COL_TRY_ALLOC(array = list_grow(p->arena, array, *count, size), p->err);
        memset(array + *count * size, 0, size);
        COL_TRY(parse_item(p, array + (*count)++ * size));
    } while (lexer_accept(&p->lexer, ","));
    memcpy(items, (const void *)&array, sizeof array);
    return COL_OK;
}

#define PARSE_LIST(p, parse_item, items, count)                                                    \
    parse_list(p, parse_item, sizeof *(items), (void *)&(items), &(count))

static col_status parse_expression(parser *p, void *item) {
    return syntax_parse(p->arena, &p->lexer, item, p->err);
}

static col_status parse_path(parser *p, col_statement *out) {
    if (p->lexer.token.kind == TOKEN_NAME)
        return lexer_name(&p->lexer, p->arena, &out->path, p->err);
    if (p->lexer.token.kind != TOKEN_STRING && p->lexer.token.kind != TOKEN_UNCLOSED)
        return lexer_fail(&p->lexer, p->err, "expected a path in quotes, such as 'logs.orc'");
    return lexer_string(&p->lexer, p->arena, &out->path, p->err);
}

/* ---- SELECT ---- */

static col_status parse_order_item(parser *p, void *item) {
    col_order_item *order = item;
    COL_TRY(parse_expression(p, (void *)&order->syntax));
    order->descending = !lexer_accept(&p->lexer, "ASC") && lexer_accept(&p->lexer, "DESC");
    order->nulls_first = lexer_accept(&p->lexer, "NULLS FIRST") ||
                         (!lexer_accept(&p->lexer, "NULLS LAST") && !order->descending);
    return COL_OK;
}

static col_status refuse_feature(const col_lexer *at, col_error *err, const char *what) {
    lexer_describe(
        at, err,
        "%s are not supported: a statement reads one table. Query the files from DuckDB, "
        "Polars or Spark instead, with the connectors that come with libcol",
        what);
    return COL_EUNSUPPORTED;
}

static col_status parse_from(parser *p, col_statement *out) {
    COL_TRY(parse_path(p, out));
    if (lexer_accept(&p->lexer, "AS") ||
        (lexer_at_name(&p->lexer) && !lexer_at(&p->lexer, "LIMIT")))
        COL_TRY(lexer_name(&p->lexer, p->arena, &out->select.table_alias, p->err));
    return lexer_at(&p->lexer, ",") ? refuse_feature(&p->lexer, p->err, "joins") : COL_OK;
}

static col_status parse_select(parser *p, col_statement *out) {
    col_lexer *lexer = &p->lexer;
    col_select *select = &out->select;
    COL_TRY(lexer_expect(lexer, "SELECT", p->err));
    select->distinct = lexer_accept(lexer, "DISTINCT");
    COL_TRY(select_list_parse(p->arena, lexer, &select->items, &select->item_count, p->err));
    if (lexer_accept(lexer, "FROM")) COL_TRY(parse_from(p, out));
    if (lexer_accept(lexer, "WHERE")) COL_TRY(parse_expression(p, (void *)&select->where));
    if (lexer_accept(lexer, "GROUP")) {
        COL_TRY(lexer_expect(lexer, "BY", p->err));
        COL_TRY(PARSE_LIST(p, parse_expression, select->keys, select->key_count));
    }
    if (lexer_accept(lexer, "HAVING")) COL_TRY(parse_expression(p, (void *)&select->having));
    if (lexer_accept(lexer, "ORDER")) {
        COL_TRY(lexer_expect(lexer, "BY", p->err));
        COL_TRY(PARSE_LIST(p, parse_order_item, select->order, select->order_count));
    }
    select->limit = NO_LIMIT;
    return lexer_accept(lexer, "LIMIT") ? lexer_count(lexer, &select->limit, p->err) : COL_OK;
}

static col_status parse_explain(parser *p, col_statement *out) {
    out->analyze = lexer_accept(&p->lexer, "ANALYZE");
    if (lexer_accept(&p->lexer, "FORMAT")) {
        out->json = lexer_accept(&p->lexer, "JSON");
        if (!out->json && !lexer_accept(&p->lexer, "TEXT"))
            return lexer_fail(&p->lexer, p->err, "expected JSON or TEXT");
    }
    return parse_select(p, out);
}

/* ---- Statements about tables ---- */

/* Values are kept as text, since only the table knows their types. */
static col_status parse_partition_term(parser *p, void *item) {
    col_lexer *lexer = &p->lexer;
    col_partition_term *term = item;
    COL_TRY(lexer_name(lexer, p->arena, &term->column, p->err));
    if (!(term->has_value = lexer_accept(lexer, "="))) return COL_OK;
    if ((term->is_null = lexer_accept(lexer, "NULL"))) return COL_OK;

    const char *text;
    bool negative = lexer_accept(lexer, "-");
    if (lexer->token.kind == TOKEN_NUMBER ||
        (!negative && (lexer_at(lexer, "TRUE") || lexer_at(lexer, "FALSE")))) {
        text = arena_printf(p->arena, "%s%.*s", negative ? "-" : "", STR_QUOTE(lexer->token.text));
        COL_TRY_ALLOC(text, p->err);
        lexer_advance(lexer);
    } else if (negative) {
        return lexer_fail(lexer, p->err, "expected a number");
    } else {
        if (!lexer_accept(lexer, "DATE")) lexer_accept(lexer, "TIMESTAMP");
        COL_TRY(lexer_string(lexer, p->arena, &text, p->err));
    }
    term->text = str_from(text);
    return COL_OK;
}

static col_status parse_table(parser *p, col_statement *out) {
    COL_TRY(parse_path(p, out));
    if (!lexer_accept(&p->lexer, "PARTITION (")) return COL_OK;
    COL_TRY(PARSE_LIST(p, parse_partition_term, out->partition, out->partition_count));
    return lexer_expect(&p->lexer, ")", p->err);
}

static col_status parse_column(parser *p, void *item) {
    const col_syntax **column = item;
    col_lexer start = p->lexer;
    COL_TRY(parse_expression(p, item));
    if ((*column)->kind == SYNTAX_COLUMN) return COL_OK;
    return lexer_fail(&start, p->err, "expected the name of a column");
}

static bool at_end(const col_lexer *lexer) {
    return lexer->token.kind == TOKEN_END || lexer_at(lexer, ";");
}

static col_status parse_describe(parser *p, col_statement *out) {
    lexer_accept(&p->lexer, "TABLE");
    out->detailed = lexer_accept(&p->lexer, "FORMATTED") || lexer_accept(&p->lexer, "EXTENDED");
    COL_TRY(parse_table(p, out));
    if (at_end(&p->lexer)) return COL_OK;
    ARENA_NEW(out->columns, p->arena, 1, p->err);
    out->column_count = 1;
    return parse_column(p, (void *)out->columns);
}

static col_status parse_analyze(parser *p, col_statement *out) {
    COL_TRY(lexer_expect(&p->lexer, "TABLE", p->err));
    COL_TRY(parse_table(p, out));
    COL_TRY(lexer_expect(&p->lexer, "COMPUTE STATISTICS", p->err));
    if (!lexer_accept(&p->lexer, "FOR") || lexer_accept(&p->lexer, "ALL COLUMNS")) return COL_OK;
    COL_TRY(lexer_expect(&p->lexer, "COLUMNS", p->err));
    return at_end(&p->lexer) ? COL_OK
                             : PARSE_LIST(p, parse_column, out->columns, out->column_count);
}

/* ---- Any statement ---- */

static const struct {
    const char *opening;
    col_statement_kind kind;
    col_status (*parse_rest)(parser *p, col_statement *out);
} forms[] = {
    {"EXPLAIN", STATEMENT_EXPLAIN, parse_explain},
    {"SHOW PARTITIONS", STATEMENT_SHOW_PARTITIONS, parse_table},
    {"SHOW TABLE STATS", STATEMENT_SHOW_TABLE_STATS, parse_table},
    {"SHOW COLUMN STATS", STATEMENT_SHOW_COLUMN_STATS, parse_table},
    {"SHOW CREATE TABLE", STATEMENT_SHOW_CREATE_TABLE, parse_path},
    {"DESCRIBE", STATEMENT_DESCRIBE, parse_describe},
    {"DESC", STATEMENT_DESCRIBE, parse_describe},
    {"ANALYZE", STATEMENT_ANALYZE, parse_analyze},
    {"COMPUTE STATS", STATEMENT_ANALYZE, parse_table},
};

static col_status parse_any(parser *p, col_statement *out) {
    if (lexer_at(&p->lexer, "SELECT")) return parse_select(p, out);
    for (size_t i = 0; i < COL_COUNT(forms); i++) {
        if (!lexer_accept(&p->lexer, forms[i].opening)) continue;
        out->kind = forms[i].kind;
        return forms[i].parse_rest(p, out);
    }
    if (lexer_accept(&p->lexer, "SHOW"))
        return lexer_fail(&p->lexer, p->err,
                          "expected PARTITIONS, TABLE STATS, COLUMN STATS or CREATE TABLE");
    return lexer_fail(&p->lexer, p->err,
                      "expected SELECT, EXPLAIN, SHOW, DESCRIBE, ANALYZE or COMPUTE STATS");
}

/* A statement that needs a second table gets told so, wherever the parser gave up on it. */
static col_status refuse_second_table(col_str sql, col_error *err) {
    static const char *const set_operations[] = {"UNION", "INTERSECT", "EXCEPT"};
    for (col_lexer lexer = lexer_start(sql); !at_end(&lexer) && lexer.token.kind != TOKEN_UNCLOSED;
         lexer_advance(&lexer)) {
        if (lexer_at(&lexer, "JOIN")) return refuse_feature(&lexer, err, "joins");
        if (lexer_at(&lexer, "( SELECT")) return refuse_feature(&lexer, err, "subqueries");
        for (size_t i = 0; i < COL_COUNT(set_operations); i++)
            if (lexer_at(&lexer, set_operations[i]))
                return refuse_feature(&lexer, err, "UNION, INTERSECT and EXCEPT");
    }
    return COL_EINVAL;
}

col_status statement_parse(col_arena *arena, col_str sql, col_statement *out, col_error *err) {
    parser p = {arena, lexer_start(sql), err};
    *out = (col_statement){0};
    col_status status = parse_any(&p, out);
    if (status == COL_OK) {
        while (lexer_accept(&p.lexer, ";")) continue;
        status = lexer_expect_end(&p.lexer, err);
    }
    return status == COL_EINVAL ? refuse_second_table(sql, err) : status;
}

size_t col_statement_length(const char *text, size_t size) {
    col_lexer lexer = lexer_start((col_str){text, size});
    while (!at_end(&lexer) && lexer.token.kind != TOKEN_UNCLOSED) lexer_advance(&lexer);
    return lexer_at(&lexer, ";") ? (size_t)(lexer.token.text.ptr - text) + 1 : 0;
}

int col_statement_is_empty(const char *sql) {
    col_lexer lexer = lexer_start(str_from(sql));
    while (lexer_accept(&lexer, ";")) continue;
    return lexer.token.kind == TOKEN_END;
}
