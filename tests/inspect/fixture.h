/* A small file with known contents, and reports on it. */
#pragma once

#include "support/test.h"

enum { SAMPLE_ROWS = 400, SAMPLE_STRIDE = 25 };

/* Columns: id counts from 0, spread is id * 7 % 25, and the one named </script><b> is "u" and
 * id * 37 % 400 * 2, with bloom filters. A file has four stripes, uncompressed. */
const char *write_sample(const char *name, const char *partition_by);
/* The caller frees the text. */
col_buf report_on(const char *path, col_inspect_options options, col_status expected);

#define assert_has(text, part) assert_int_not_equal(count_in(text, part), 0)
size_t count_in(col_buf *text, const char *part);
/* The number after the first `key":` that follows `after`. */
double number_in(col_buf *json, const char *after, const char *key);
