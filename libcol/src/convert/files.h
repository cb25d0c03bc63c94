/* The last step of a load: splits to stripes, and stripes to the transaction's files. */
#pragma once

#include "convert/partitions.h"
#include "write/writer.h"

/* Makes a stripe of each split, and adds what was written to the load's summary. With dynamic
 * partitions, each split is of one partition, whose number is in its last column. */
COL_NODISCARD col_status files_write(col_load *load, const col_layout *layout,
                                     const col_partitions *partitions, col_source *source,
                                     bool report_progress, col_error *err);
