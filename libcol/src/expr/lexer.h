/* SQL text as tokens, one at a time. Space, `--` comments and block comments are passed over.
 *
 * A lexer is a plain value that borrows the text: copy it to look ahead or to come back. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

typedef enum {
    TOKEN_END,
    TOKEN_WORD,   /* A keyword or a bare name. */
    TOKEN_NAME,   /* In double quotes or backticks. */
    TOKEN_STRING, /* In single quotes. In all three, a doubled quote stands for one. */
    TOKEN_NUMBER, /* Without a sign. */
    TOKEN_SYMBOL,
    TOKEN_UNCLOSED /* A quote or a comment that runs to the end of the text. */
} col_token_kind;

typedef struct {
    col_token_kind kind;
    col_str text; /* As written, quotes included. */
} col_token;

typedef struct {
    col_str source;
    col_token token;      /* The next one to be consumed. */
    const char *consumed; /* The end of the one before it. */
} col_lexer;

col_lexer lexer_start(col_str source);
void lexer_advance(col_lexer *lexer);

/* `words` is one or more keywords in capitals or symbols, with a space between: "GROUP BY", ",". */
bool lexer_at(const col_lexer *lexer, const char *words);
bool lexer_accept(col_lexer *lexer, const char *words); /* Consumes all of them, or none. */
COL_NODISCARD col_status lexer_expect(col_lexer *lexer, const char *words, col_error *err);
COL_NODISCARD col_status lexer_expect_end(const col_lexer *lexer, col_error *err);

/* A quoted name, or a word that is not reserved as FROM and WHERE are. */
bool lexer_at_name(const col_lexer *lexer);

/* Each consumes a token of its kind or fails. Text is copied into the arena without its quotes. */
COL_NODISCARD col_status lexer_name(col_lexer *lexer, col_arena *arena, const char **out,
                                    col_error *err);
COL_NODISCARD col_status lexer_string(col_lexer *lexer, col_arena *arena, const char **out,
                                      col_error *err);
COL_NODISCARD col_status lexer_count(col_lexer *lexer, uint64_t *out, col_error *err);

/* Describes a syntax error at the next token: the message, the line and column, and on two more
 * lines the text with a caret under the place. */
void lexer_describe(const col_lexer *lexer, col_error *err, const char *format, ...) COL_PRINTF(3);
#define lexer_fail(lexer, err, ...) (lexer_describe(lexer, err, __VA_ARGS__), COL_EINVAL)

static inline bool sql_is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Append SQL that reads back as the given text. A name is quoted only if it has to be. */
void sql_print_name(const char *name, col_buf *out);
void sql_print_string(col_str text, col_buf *out);
