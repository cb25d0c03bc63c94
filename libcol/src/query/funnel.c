/* How much of the table each level of the scan's plan removed, and which condition did it. */
#include "query/explain.h"
#include "table/open.h"

static void count_cause(col_pruning *level, col_cause cause, uint64_t amount) {
    level->total += amount;
    switch (cause) {
    case CAUSE_PARTITION: level->by_partition += amount; break;
    case CAUSE_MIN_MAX: level->by_min_max += amount; break;
    case CAUSE_NULLS: level->by_nulls += amount; break;
    case CAUSE_BLOOM: level->by_bloom += amount; break;
    case CAUSE_NONE: break;
    }
}

static void count_ruling(col_explanation *out, const col_ruling *ruling, uint64_t groups,
                         uint64_t bytes) {
    bool removed = ruling->verdict == MATCH_NONE;
    count_cause(&out->funnel.levels[LEVEL_BYTES], removed ? ruling->cause : CAUSE_NONE, bytes);
    if (removed && ruling->condition < out->condition_count)
        out->conditions[ruling->condition].groups_removed += groups;
    for (size_t i = 0; !removed && i < out->condition_count; i++)
        if (ruling->verdict == MATCH_ALL || (i < 64 && ruling->proven >> i & 1))
            out->conditions[i].groups_proven += groups;
}

/* A row group's bytes are its share of the stripe's, by rows. */
static void count_stripe(col_explanation *out, const col_file *file, const col_file_plan *plan,
                         size_t index) {
    const col_stripe_info *info = &file->stripes[index];
    const col_stripe_plan *stripe = plan->stripes ? &plan->stripes[index] : NULL;
    uint64_t bytes = info->index_size + info->data_size + info->footer_size;
    uint64_t groups = file->stride ? div_ceil(info->rows, file->stride) : 1;
    out->funnel.all_groups += groups;
    out->funnel.all_rows += info->rows;
    if (!stripe || !stripe->groups) {
        count_ruling(out, stripe ? &stripe->ruling : &plan->ruling, groups, bytes);
        return;
    }
    uint64_t each = info->rows ? (uint64_t)((col_u128)bytes * file->stride / info->rows) : 0;
    for (size_t g = 0; g < stripe->group_count; g++) {
        uint64_t share = g + 1 == stripe->group_count ? bytes : COL_MIN(each, bytes);
        count_ruling(out, &stripe->groups[g], 1, share);
        bytes -= share;
    }
}

/* Only a partition's value removes it as a whole. */
static col_status count_partitions(col_query *query, col_pruning *level, col_error *err) {
    if (!query->reader->constant_count) return COL_OK;
    col_partition *partitions;
    size_t count;
    COL_TRY(table_partitions(query->reader, NULL, &query->arena, &partitions, &count, err));
    count_cause(level, CAUSE_PARTITION, table_partitions_left_out(query->reader));
    for (size_t i = 0; i < count; i++) {
        if (!partitions[i].files.count) continue;
        const col_ruling *ruling = &query->scan->plan.files[partitions[i].files.files[0]].ruling;
        bool removed = ruling->verdict == MATCH_NONE && ruling->cause == CAUSE_PARTITION;
        count_cause(level, removed ? CAUSE_PARTITION : CAUSE_NONE, 1);
    }
    return COL_OK;
}

col_status explain_funnel(col_query *query, col_explanation *out, col_error *err) {
    const col_scan *scan = query->scan;
    col_funnel *funnel = &out->funnel;
    out->has_funnel = true;
    out->condition_count = scan->condition_count;
    ARENA_NEW(out->conditions, &query->arena, scan->condition_count, err);
    for (size_t i = 0; i < scan->condition_count; i++)
        COL_TRY_ALLOC(out->conditions[i].text = expr_text(&query->arena, scan->conditions[i].expr),
                      err);

    col_scan_counters(scan, &funnel->counters);
    funnel->levels[LEVEL_FILES] = funnel->counters.files;
    funnel->levels[LEVEL_STRIPES] = funnel->counters.stripes;
    funnel->levels[LEVEL_ROW_GROUPS] = funnel->counters.row_groups;
    for (size_t f = 0; f < query->reader->file_count; f++) {
        const col_file *file = query->reader->files[f].file;
        for (size_t s = 0; s < file->stripe_count; s++)
            count_stripe(out, file, &scan->plan.files[f], s);
    }
    return count_partitions(query, &funnel->levels[LEVEL_PARTITIONS], err);
}
