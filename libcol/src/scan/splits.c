/* Dividing the row groups that survived into splits, and counting what did not survive. */
#include "scan/plan.h"

/* Each thread that works on a stripe decodes its dictionaries, so stripes stay whole where they
 * can. But a few stripes of millions of rows have to be shared. Splits must not depend on the
 * threads, since several machines may deal them out. */
enum { ENOUGH_SPLITS = 16, SMALLEST_SPLIT = 1 << 18, LARGEST_SPLIT = 1 << 20 };

static uint64_t split_rows(const col_reader *reader) {
    uint64_t rows = 0;
    for (size_t f = 0; f < reader->file_count; f++) rows += reader->files[f].file->rows;
    return COL_MIN(COL_MAX(rows / ENOUGH_SPLITS, SMALLEST_SPLIT), LARGEST_SPLIT);
}

/* Returns whether the units survived. */
static bool count_ruling(const col_ruling *ruling, uint64_t units, col_pruning *level) {
    level->total += units;
    if (ruling->verdict != MATCH_NONE) return true;
    if (ruling->cause == CAUSE_PARTITION)
        level->by_partition += units;
    else if (ruling->cause == CAUSE_NULLS)
        level->by_nulls += units;
    else if (ruling->cause == CAUSE_BLOOM)
        level->by_bloom += units;
    else
        level->by_min_max += units;
    return false;
}

static void split_stripe(const col_file *file, const col_stripe_plan *plan, col_split split,
                         uint64_t usual, col_counters *counters, col_buf *splits) {
    uint64_t total = file->stripes[split.stripe].rows;
    uint64_t share = div_ceil(total, COL_MAX((total + usual / 2) / usual, 1));
    size_t step = plan->groups || !file->stride ? 1 : div_ceil(share, file->stride);
    for (size_t group = 0, end; group < plan->group_count; group = end) {
        const col_ruling *ruling = stripe_plan_group(plan, group);
        end = COL_MIN(group + step, plan->group_count);
        if (count_ruling(ruling, end - group, &counters->row_groups)) {
            uint64_t rows = file_group_start(file, split.stripe, end) -
                            file_group_start(file, split.stripe, group);
            if (split.rows == 0) split.first_group = group;
            split.group_count = end - split.first_group;
            split.rows += rows;
            if (ruling->verdict == MATCH_ALL) split.rows_proven += rows;
        }
        if (split.rows < (end == plan->group_count ? 1 : share)) continue;
        buf_append(splits, &split, sizeof split);
        counters->rows_planned += split.rows;
        split.rows = split.rows_proven = 0;
    }
}

static col_status list_splits(col_scan *scan, col_buf *splits, col_error *err) {
    const col_reader *reader = scan->reader;
    col_counters *counters = &scan->plan.counters;
    uint64_t rows = split_rows(reader);
    counters->files.total = counters->files.by_partition = reader->files_left_out;
    for (uint32_t f = 0; f < reader->file_count; f++) {
        const col_file *file = reader->files[f].file;
        const col_file_plan *plan = &scan->plan.files[f];
        if (!count_ruling(&plan->ruling, 1, &counters->files)) continue;
        for (uint32_t s = 0; s < file->stripe_count; s++) {
            if (count_ruling(&plan->stripes[s].ruling, 1, &counters->stripes))
                split_stripe(file, &plan->stripes[s], (col_split){.file = f, .stripe = s}, rows,
                             counters, splits);
            if (splits->size > file->memory_limit / 2)
                return col_fail(err, COL_ELIMIT, "%s: the plan exceeds the memory limit",
                                file->path);
        }
    }
    COL_TRY(buf_status(splits, err));
    scan->plan.split_count = BUF_COUNT(splits, col_split);
    scan->plan.splits = (const void *)arena_copy(&scan->arena, splits->data, splits->size);
    COL_TRY_ALLOC(scan->plan.splits, err);
    return COL_OK;
}

col_status plan_splits(col_scan *scan, col_error *err) {
    col_buf splits = {0};
    col_status status = list_splits(scan, &splits, err);
    buf_free(&splits);
    return status;
}
