/* Statements as they were written. docs/colquery.md has the grammar. */
#pragma once

#include "expr/syntax.h"
#include "table/statistics.h"

#define NO_LIMIT UINT64_MAX
enum { LIMIT_CLAUSE_ITEMS = 10000 }; /* Group keys, sort keys, or aggregates; each meets each. */

typedef struct {
    const col_syntax *syntax;
    bool descending, nulls_first;
} col_order_item;

typedef struct {
    bool distinct;
    col_select_item *items;
    size_t item_count;
    const char *table_alias;          /* Or NULL. */
    const col_syntax *where, *having; /* Or NULL. */
    const col_syntax **keys;
    size_t key_count;
    col_order_item *order;
    size_t order_count;
    uint64_t limit;
} col_select;

typedef enum {
    STATEMENT_SELECT,
    STATEMENT_EXPLAIN,
    STATEMENT_SHOW_PARTITIONS,
    STATEMENT_SHOW_TABLE_STATS,
    STATEMENT_SHOW_COLUMN_STATS,
    STATEMENT_SHOW_CREATE_TABLE,
    STATEMENT_DESCRIBE,
    STATEMENT_ANALYZE,
} col_statement_kind;

typedef struct {
    col_statement_kind kind;
    const char *path; /* NULL for a SELECT without FROM. */
    col_select select;
    bool analyze, json; /* Of EXPLAIN. */
    bool detailed;      /* DESCRIBE FORMATTED or EXTENDED. */
    const col_partition_term *partition;
    size_t partition_count;
    const col_syntax **columns; /* Of DESCRIBE and ANALYZE; each a SYNTAX_COLUMN. */
    size_t column_count;
} col_statement;

/* The text holds one statement, with or without its semicolon. The result does not borrow it. */
COL_NODISCARD col_status statement_parse(col_arena *arena, col_str sql, col_statement *out,
                                         col_error *err);

/* Expands `*`, and replaces ordinals and aliases by what they stand for, so that every expression
 * is in terms of the schema's columns alone. */
COL_NODISCARD col_status select_resolve(col_arena *arena, const col_select *select,
                                        const col_type *schema, col_select *out, col_error *err);
bool select_is_grouped(const col_select *select);
/* Turns every "alias.x" into "x", for use before the schema is known. Either may be NULL. */
COL_NODISCARD col_status drop_table_alias(col_arena *arena, const char *alias,
                                          const col_syntax **syntax, col_error *err);
