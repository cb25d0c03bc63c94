/* Loading the rows of any source, as the public functions load theirs. */
#pragma once

#include "batch/pipeline.h"

/* Takes the source, even on failure. Its splits may be of any size. options and summary may be
 * NULL. */
COL_NODISCARD col_status convert_source(col_source *source, const char *path,
                                        const col_write_options *options,
                                        col_write_summary *summary, col_error *err);
