/* Cutting a source's rows into splits of another size, without losing the parallelism of either. */
#pragma once

#include "batch/pipeline.h"

/* Replaces *source by one with the same rows, in splits of about `split_bytes` of plain values.
 * Their boundaries depend on the input's batches alone. The last few may be empty. */
COL_NODISCARD col_status regroup_source(col_source **source, uint64_t split_bytes, unsigned threads,
                                        const col_cancel *cancel, col_error *err);
