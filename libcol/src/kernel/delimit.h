/* Finding the cells of delimited text, 64 bytes at a time. Each reads COL_SLACK bytes
 * past `size`. */
#pragma once

#include "kernel/cpu.h"

typedef struct {
    char separator, line_end; /* The same, for a table of one column. */
    bool quoting;             /* As in RFC 4180, but a quote within an unquoted cell is data. */
} col_dialect;

typedef struct {
    /* The caller's arrays: room for size + 64 marks, and for a bit a byte and one more word. */
    uint32_t *marks; /* Where cells end: the separators and line ends outside quotes. */
    /* When quoting, the second quote of each doubled pair; otherwise, quotes that start a cell. */
    uint64_t *quotes;

    size_t mark_count;
    size_t records; /* Line ends among the marks. */
    size_t lines;   /* Line ends, those within quotes too. */
    bool has_quote, has_return, has_backslash, has_non_ascii;
    bool has_quote_bits;  /* Unless set, `quotes` holds nothing. */
    bool malformed;       /* Text follows a closing quote. */
    bool has_stray_quote; /* When quoting: one lies within an unquoted cell. */
} col_cell_index;

typedef struct {
    /* The text starts where a record does. */
    void (*index)(const char *text, size_t size, col_dialect dialect, col_cell_index *index);
    size_t (*count)(const char *text, size_t size, char byte);
    /* True proves the text to be UTF-8. False proves nothing. */
    bool (*surely_utf8)(const char *text, size_t size);
} col_delimit_kernels;
KERNEL_FAMILY(delimit_kernels)
