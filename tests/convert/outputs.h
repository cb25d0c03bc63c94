/* Making inputs for a load, and looking at what it left. */
#pragma once

#include "support/test.h"

/* A new, empty folder's path with `name` added. */
const char *fresh_path(const char *name);
const char *text_file(const char *text);
/* A header "id, key, name" and rows in order of id, with `keys` different keys in random order. */
const char *numbered_file(size_t rows, size_t keys);

/* These return text that lasts until the next call of any of them. */
const char *rows_of(const char *path); /* As CSV with a header. */
const char *schema_of(const char *path);
/* The sorted names of all files below a folder, each followed by a space, and with "*" for the name
 * of a data file. Hidden files are included. */
const char *files_below(const char *folder);
const char *files_beside(const char *path);

size_t stripes_of(const char *path);
size_t files_of(const char *path);
/* The bytes of a file, or of a table's files in the order that they are read. */
col_buf bytes_of(const char *path);

col_status load_file(const char *input, const char *output, col_write_options options,
                     col_error *err);
