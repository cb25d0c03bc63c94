/* LIKE patterns: % is any text, _ is one character, and a backslash makes the next one plain. */
#pragma once

#include "base/arena.h"
#include "kernel/compute.h"

typedef enum {
    PATTERN_EXACT,    /* 'abc' */
    PATTERN_PREFIX,   /* 'abc%' */
    PATTERN_CONTAINS, /* '%abc%' */
    PATTERN_OTHER
} col_pattern_kind;

typedef struct {
    col_pattern_kind kind;
    col_str text;
    col_str prefix, needle; /* Plain text that starts each match, and the longest in each match. */
} col_pattern;

static inline bool pattern_is_special(char c) {
    return c == '%' || c == '_' || c == '\\';
}

/* Borrows the text. */
COL_NODISCARD col_status pattern_compile(col_arena *arena, col_str text, col_pattern *out,
                                         col_error *err);
bool like_matches(col_str text, col_str pattern);
/* Sets, in zeroed bits, those of the live rows that match, and perhaps of others that match. */
void pattern_mark(const col_compute_kernels *kernels, const col_pattern *pattern,
                  const col_str *strings, size_t count, const uint64_t *live, uint64_t *bits);
