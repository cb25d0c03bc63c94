/* The lists of columns that options take: "a:desc,b", "dt=2024-01-31,`odd, name`". */
#pragma once

#include "base/arena.h"

typedef struct {
    const char *name;  /* As typed, or without its backticks or double quotes. */
    const char *value; /* What follows the mark, or NULL. */
    bool quoted;       /* The value was in single quotes. */
} col_name_item;

/* Splits "NAME[<mark>VALUE],...". Spaces around names and values are dropped. */
COL_NODISCARD col_status name_list_parse(col_arena *arena, const char *text, char mark,
                                         col_name_item **out, size_t *count, col_error *err);
