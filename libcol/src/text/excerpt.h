/* Quoting the user's text in a message. */
#pragma once

#include "base/base.h"

enum { QUOTED_BYTES = 120 };

typedef struct {
    char text[4 * QUOTED_BYTES + 40];
} col_excerpt;

size_t excerpt_length(col_str text);
/* The arguments for a "%.*s" that shows the start of some text's first line. */
#define EXCERPT(s) (int)excerpt_length(s), (s).ptr

col_excerpt excerpt_shown(col_str text); /* A cell or a name, on one line. */
#define SHOWN(string) excerpt_shown(str_from(string)).text

/* Safe to paste into a shell, whatever the data holds. The suffix is short, and needs no care. */
col_excerpt excerpt_for_shell(col_str text, const char *suffix);
