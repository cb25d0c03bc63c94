/* SHOW CREATE TABLE. */
#pragma once

#include "scan/reader.h"

/* Appends statements that Hive and Spark accept, each ending in ";\n", for a table named after the
 * path. A directory becomes an external table, with the MSCK REPAIR TABLE that finds its
 * partitions; a single file, which cannot be a table's location, is copied in by LOAD DATA. */
COL_NODISCARD col_status table_print_ddl(const col_reader *reader, col_buf *out, col_error *err);
