#include "expr/lexer.h"

#include <stdarg.h>
#include <stdio.h>

#include "type/letters.h"
#include "type/type.h"
#include "type/utf8.h"

/* Words that end an expression or start one, and so cannot be a bare name. */
static const char *const reserved_words[] = {
    "AND",   "AS",     "BETWEEN", "CASE", "DISTINCT", "ELSE", "FALSE", "FROM",
    "GROUP", "HAVING", "IN",      "IS",   "LIKE",     "NOT",  "NULL",  "OR",
    "ORDER", "SELECT", "THEN",    "TRUE", "WHEN",     "WHERE"};

static const char *const paired_symbols[] = {"<=", ">=", "<>", "!=", "==", "||", "::"};

static bool is_word_byte(char c) {
    return is_ascii_letter(c) || is_ascii_digit(c) || c == '_' || (uint8_t)c >= 0x80;
}

static bool starts_pair(const char *at, const char *end, const char *pair) {
    return end - at >= 2 && at[0] == pair[0] && at[1] == pair[1];
}

/* Stops at a token, or at a block comment that never closes. */
static const char *skip_space(const char *at, const char *end) {
    while (at < end) {
        if (sql_is_space(*at)) {
            at++;
        } else if (starts_pair(at, end, "--")) {
            while (at < end && *at != '\n') at++;
        } else if (starts_pair(at, end, "/*")) {
            const char *close = memmem(at + 2, (size_t)(end - at - 2), "*/", 2);
            if (!close) break;
            at = close + 2;
        } else {
            break;
        }
    }
    return at;
}

static const char *skip_digits(const char *at, const char *end) {
    while (at < end && is_ascii_digit(*at)) at++;
    return at;
}

static const char *skip_number(const char *at, const char *end) {
    at = skip_digits(at, end);
    if (at < end && *at == '.') at = skip_digits(at + 1, end);
    if (at == end || ascii_lower(*at) != 'e') return at;
    const char *exponent = at + 1;
    if (exponent < end && (*exponent == '+' || *exponent == '-')) exponent++;
    return exponent < end && is_ascii_digit(*exponent) ? skip_digits(exponent, end) : at;
}

static col_token token_between(col_token_kind kind, const char *start, const char *end) {
    return (col_token){kind, {start, (size_t)(end - start)}};
}

static col_token read_quoted(const char *start, const char *end) {
    for (const char *at = start + 1; at < end; at++) {
        if (*at != *start) continue;
        if (++at == end || *at != *start)
            return token_between(*start == '\'' ? TOKEN_STRING : TOKEN_NAME, start, at);
    }
    return token_between(TOKEN_UNCLOSED, start, end);
}

static col_token read_token(const char *start, const char *end) {
    if (start == end) return token_between(TOKEN_END, end, end);
    if (*start == '\'' || *start == '"' || *start == '`') return read_quoted(start, end);
    if (starts_pair(start, end, "/*")) return token_between(TOKEN_UNCLOSED, start, end);

    const char *at = start;
    if (is_ascii_digit(*at) || (*at == '.' && at + 1 < end && is_ascii_digit(at[1]))) {
        at = skip_number(at, end);
        if (at == end || !is_word_byte(*at)) return token_between(TOKEN_NUMBER, start, at);
    }
    while (at < end && is_word_byte(*at)) at++; /* A name may start with digits: 2024_sales. */
    if (at > start) return token_between(TOKEN_WORD, start, at);

    for (size_t i = 0; i < COL_COUNT(paired_symbols); i++)
        if (starts_pair(at, end, paired_symbols[i])) return token_between(TOKEN_SYMBOL, at, at + 2);
    return token_between(TOKEN_SYMBOL, at, at + 1);
}

col_lexer lexer_start(col_str source) {
    col_lexer lexer = {.source = source, .token.text.ptr = source.ptr};
    lexer_advance(&lexer);
    return lexer;
}

void lexer_advance(col_lexer *lexer) {
    const char *end = lexer->source.ptr + lexer->source.len;
    lexer->consumed = lexer->token.text.ptr + lexer->token.text.len;
    lexer->token = read_token(skip_space(lexer->consumed, end), end);
}

bool lexer_accept(col_lexer *lexer, const char *words) {
    /* The parser tries many words on each token, and nearly all fail on the first letter. */
    if (lexer->token.kind == TOKEN_END ||
        ascii_lower(*lexer->token.text.ptr) != ascii_lower(*words))
        return false;
    col_lexer ahead = *lexer;
    while (*words) {
        col_str word = {words, strcspn(words, " ")};
        if (ahead.token.kind != TOKEN_WORD && ahead.token.kind != TOKEN_SYMBOL) return false;
        if (!names_match(ahead.token.text, word)) return false;
        lexer_advance(&ahead);
        words += word.len + (words[word.len] == ' ');
    }
    *lexer = ahead;
    return true;
}

bool lexer_at(const col_lexer *lexer, const char *words) {
    col_lexer ahead = *lexer;
    return lexer_accept(&ahead, words);
}

col_status lexer_expect(col_lexer *lexer, const char *words, col_error *err) {
    if (lexer_accept(lexer, words)) return COL_OK;
    const char *quote = is_word_byte(*words) ? "" : "\"";
    return lexer_fail(lexer, err, "expected %s%s%s", quote, words, quote);
}

col_status lexer_expect_end(const col_lexer *lexer, col_error *err) {
    if (lexer->token.kind == TOKEN_END) return COL_OK;
    return lexer_fail(lexer, err, "unexpected \"%.*s\"", STR_QUOTE(lexer->token.text));
}

static bool is_reserved(col_str word) {
    for (size_t i = 0; i < COL_COUNT(reserved_words); i++)
        if (ascii_equal_fold(word, reserved_words[i])) return true;
    return false;
}

bool lexer_at_name(const col_lexer *lexer) {
    const col_token *token = &lexer->token;
    return token->kind == TOKEN_NAME || (token->kind == TOKEN_WORD && !is_reserved(token->text));
}

static col_status take_text(col_lexer *lexer, col_arena *arena, const char **out, col_error *err) {
    col_str text = lexer->token.text;
    if (memchr(text.ptr, 0, text.len)) return lexer_fail(lexer, err, "a NUL byte in quotes");
    char *copy = arena_copy(arena, text.ptr, text.len);
    COL_TRY_ALLOC(copy, err);
    if (lexer->token.kind != TOKEN_WORD) {
        size_t size = 0;
        for (size_t i = 1; i + 1 < text.len; i += text.ptr[i] == text.ptr[0] ? 2 : 1)
            copy[size++] = text.ptr[i];
        copy[size] = 0;
    }
    lexer_advance(lexer);
    *out = copy;
    return COL_OK;
}

col_status lexer_name(col_lexer *lexer, col_arena *arena, const char **out, col_error *err) {
    if (lexer->token.kind != TOKEN_WORD && lexer->token.kind != TOKEN_NAME)
        return lexer_fail(lexer, err, "expected a name");
    return take_text(lexer, arena, out, err);
}

col_status lexer_string(col_lexer *lexer, col_arena *arena, const char **out, col_error *err) {
    if (lexer->token.kind != TOKEN_STRING)
        return lexer_fail(lexer, err, "expected text in single quotes");
    return take_text(lexer, arena, out, err);
}

col_status lexer_count(col_lexer *lexer, uint64_t *out, col_error *err) {
    col_str text = lexer->token.text;
    const char *end = text.ptr + text.len;
    if (lexer->token.kind != TOKEN_NUMBER || skip_digits(text.ptr, end) != end)
        return lexer_fail(lexer, err, "expected a whole number");
    *out = 0;
    for (const char *at = text.ptr; at < end; at++)
        if (__builtin_mul_overflow(*out, 10, out) || __builtin_add_overflow(*out, *at - '0', out))
            return lexer_fail(lexer, err, "the number is too large");
    lexer_advance(lexer);
    return COL_OK;
}

/* ---- Showing the place of an error ---- */

enum { CONTEXT_BEFORE = 60, CONTEXT_AFTER = 30 }; /* Bytes. */

static size_t count_characters(const char *from, const char *to) {
    return utf8_count((col_str){from, (size_t)(to - from)});
}

/* Characters from U+3000 on are nearly all drawn two columns wide. */
static size_t count_columns(const char *from, const char *to) {
    size_t count = count_characters(from, to);
    for (; from < to; from++) count += (uint8_t)*from >= 0xe3;
    return count;
}

void lexer_describe(const col_lexer *lexer, col_error *err, const char *format, ...) {
    char cause[400];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    const char *end = lexer->source.ptr + lexer->source.len;
    const char *place = lexer->token.kind == TOKEN_END ? lexer->consumed : lexer->token.text.ptr;
    const char *line_start = lexer->source.ptr;
    size_t line = 1;
    for (const char *at = line_start; at < place; at++) {
        if (*at != '\n') continue;
        line_start = at + 1;
        line++;
    }

    const char *from = place - COL_MIN(place - line_start, CONTEXT_BEFORE), *to = place;
    while (from < place && utf8_is_continuation(*from)) from++;
    while (to < end && *to != '\n' && to - place < CONTEXT_AFTER) to++;
    while (to > place && to < end && utf8_is_continuation(*to)) to--;
    char context[CONTEXT_BEFORE + CONTEXT_AFTER + 1] = {0};
    for (const char *at = from; at < to; at++)
        context[at - from] = (char)(sql_is_space(*at) ? ' ' : *at);

    const char *unclosed = *(place < end ? place : "") == '/' ? "this comment is never closed"
                                                              : "this quote is never closed";
    error_describe(err, "syntax error at line %zu, column %zu: %s\n  %s\n  %*s^", line,
                   count_characters(line_start, place) + 1,
                   lexer->token.kind == TOKEN_UNCLOSED ? unclosed : cause, context,
                   (int)count_columns(from, place), "");
}

/* ---- Writing tokens ---- */

static void print_quoted(col_str text, char quote, col_buf *out) {
    buf_push(out, (uint8_t)quote);
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == quote) buf_push(out, (uint8_t)quote);
        buf_push(out, (uint8_t)text.ptr[i]);
    }
    buf_push(out, (uint8_t)quote);
}

void sql_print_name(const char *name, col_buf *out) {
    col_lexer lexer = lexer_start(str_from(name));
    bool bare = lexer.token.kind == TOKEN_WORD && lexer.token.text.len == lexer.source.len &&
                lexer_at_name(&lexer) && !strchr(name, '.');
    if (bare)
        buf_puts(out, name);
    else
        print_quoted(lexer.source, '"', out);
}

void sql_print_string(col_str text, col_buf *out) {
    print_quoted(text, '\'', out);
}
