/* The names of partition folders, "column=value", escaped as Hive escapes them. */
#pragma once

#include "format/file.h"

#define DEFAULT_PARTITION "__HIVE_DEFAULT_PARTITION__" /* Stands for both null and ''. */

/* Appends "a=1/b=x%2Fy". A name too long for a file system is COL_ELIMIT. */
COL_NODISCARD col_status partition_path(const col_partition_value *values, size_t count,
                                        col_buf *out, col_error *err);

typedef struct {
    const char *column;
    col_str text; /* Unescaped. Empty in the default partition. */
} col_partition_key;

/* The keys of a relative path of folders, outermost first. Other folders are passed over. */
COL_NODISCARD col_status partition_parse(col_arena *arena, col_str folders, col_partition_key **out,
                                         size_t *count, col_error *err);
bool is_partition_name(col_str name);
