/* Looking at a file without opening it as ORC. Messages name the file. */
#pragma once

#include "format/file.h"
#include "table/listing.h"

/* Succeeds for a regular file that starts or ends as ORC does, however damaged the rest may be. */
COL_NODISCARD col_status file_must_be_orc(const char *path, col_error *err);

/* file_open, except that a file that Hive is still appending to ends where it was last flushed. */
COL_NODISCARD col_status entry_open(const col_entry *entry, uint64_t memory_limit, bool keep_open,
                                    col_file **out, col_error *err);
