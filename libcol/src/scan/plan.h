/* Making a scan's plan. */
#pragma once

#include "scan/scan.h"

enum { PROVABLE_CONDITIONS = 64 }; /* The bits of col_ruling.proven. */

static inline bool ruling_proves(const col_ruling *ruling, size_t condition) {
    return ruling->verdict == MATCH_ALL ||
           (condition < PROVABLE_CONDITIONS && (ruling->proven >> condition & 1));
}

/* Rules on every file, stripe and row group that the indexes reach; fills in plan.files and the
 * counters' bytes_read and rows_estimated. */
COL_NODISCARD col_status plan_prune(col_scan *scan, const col_scan_request *request,
                                    col_error *err);
/* From the rulings: the splits, and the rest of the counters. */
COL_NODISCARD col_status plan_splits(col_scan *scan, col_error *err);
