/* Text for people at a terminal, whatever the locale. */
#pragma once

#include "base/buffer.h"

/* Appends text that stays on its line and cannot drive a terminal: control characters, marks that
 * reorder text and bytes that are not UTF-8 become "\n", "\t", "\x1b", "\u202e" and so on. */
void display_escape(col_str text, col_buf *out);

/* Of escaped text. CJK and emoji take two columns, and combining marks none. */
size_t display_width(col_str text);
size_t display_prefix(col_str text, size_t width); /* Bytes of the longest start that fits. */

void display_spaces(size_t count, col_buf *out);

/* Escapes a paragraph, breaks it at spaces to fit `width` (0 for any), and ends the line. The first
 * line is indented by `indent`, and the others by `hanging`. */
void display_paragraph(col_str text, size_t indent, size_t hanging, size_t width, col_buf *out);

/* Writes the buffer and empties it, or reports that it ran out of memory. */
COL_NODISCARD col_status output_flush(const col_output *output, col_buf *text, col_error *err);

col_label display_fixed(double value, unsigned decimals); /* "3.14" */
col_label display_percent(double share);                  /* "12.5%", "0.031%", "100%" */
