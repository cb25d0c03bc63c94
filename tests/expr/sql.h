/* Parsing and binding that must succeed, in memory that lasts until the test ends. */
#pragma once

#include "expr/expr.h"
#include "support/test.h"

extern col_arena test_arena;
int free_test_arena(void **state); /* A teardown. */

const col_syntax *parse_sql(const char *sql);
col_scope scope_of(const char *schema);
const char *keep_text(col_buf *text); /* Frees the buffer. */
const char *syntax_text(const col_syntax *syntax);
const char *expr_text(const col_expr *expr);
const char *datum_text(const col_vector *vector, size_t row);
