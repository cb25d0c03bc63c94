/* Loading text as colconvert does, into plain strings that a test can compare. */
#pragma once

#include "support/test.h"
#include "text/input.h"

typedef struct {
    col_text_options options;
    const char *table;    /* The schema of a table that is being appended to. */
    uint64_t split_bytes; /* Default: 8 MiB. */
    unsigned threads;     /* Default: 1. */
    bool settles_first;   /* As a query does. */
} load_settings;

typedef struct {
    col_status status;
    col_error error;
    col_buf schema;
    col_buf rows;       /* Cells end in "|", except that a row's last ends in "\n". Null is "~". */
    col_buf split_ends; /* size_t: the size of `rows` after each split. */
    col_buf notices;    /* A line each. */
    col_write_summary summary;
    unsigned passes;
} loaded;

loaded load_files(const char *const *paths, size_t count, const load_settings *settings);
loaded load_bytes(const void *bytes, size_t size, const load_settings *settings); /* From a file. */
loaded load_pipe(const void *bytes, size_t size, const load_settings *settings);
void loaded_free(loaded *l);
void print_batch(const col_batch *batch, col_buf *out);              /* As in `rows`. */
void assert_loaded(loaded *l, const char *schema, const char *rows); /* Either may be NULL. */
void assert_contains(const char *text, const char *part);

col_buf gzip_bytes(const void *bytes, size_t size);
col_buf zstd_bytes(const void *bytes, size_t size);
