/* Opening files, table directories and globs as one col_reader. col_reader_open is the case of one
 * path. Files come in the order of the paths, then of their partitions' values, then of their
 * names. Messages name the file. */
#pragma once

#include "scan/reader.h"

/* With a partition filter, the schema is that of the files that remain and of the newest. A column
 * that only other files have is then missing, unless the filter itself names it. */
COL_NODISCARD col_status table_open(const char *const *paths, size_t path_count,
                                    const col_read_options *options, col_reader **out,
                                    col_error *err);

/* Whether a path is for table_open and not for the text reader: an ORC file, even a damaged one, a
 * directory, or a glob whose first match is either. Reads nothing from a pipe or a device. A
 * path named *.orc always is, since a cut can leave too little to tell it from text. */
COL_NODISCARD col_status path_holds_orc(const char *path, bool *holds_orc, col_error *err);

size_t table_partitions_left_out(const col_reader *reader); /* By the partition filter. */

/* Whether the reader came from a directory, a glob or several paths. */
static inline bool reader_is_table(const col_reader *reader) {
    return reader->table != NULL;
}
