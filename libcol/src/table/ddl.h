/* SHOW CREATE TABLE. */
#pragma once

#include "scan/reader.h"

/* Appends a CREATE EXTERNAL TABLE statement that Hive and Spark accept, named after the path. For
 * a partitioned table, MSCK REPAIR TABLE follows, without which they see no partitions. Each
 * statement ends with ";\n". */
COL_NODISCARD col_status table_print_ddl(const col_reader *reader, col_buf *out, col_error *err);
