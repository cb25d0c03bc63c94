/* Whether DuckDB's settings let a statement read a file. libcol opens files itself, so DuckDB has
 * to be asked. */
#pragma once

#include <duckdb_extension.h>

/* Call once, with the table of functions that DuckDB gave. False if DuckDB is too old to ask. */
bool access_start(const void *functions);

/* Of a file, a directory or a glob, given a duckdb_bind_info. Returns 0 or an errno. */
int access_check(void *info, const char *path);
