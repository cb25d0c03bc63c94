/* How well min/max can prune a column, from the bounds alone.
 *
 * A lookup reads every row group whose range holds its value. We do not know where in its range a
 * group's values lie, so we take the spot that most ranges share: values crowd where ranges do.
 * That needs only their order, so it serves every type and is not misled by outliers. */
#include "inspect/report.h"

typedef struct {
    const col_value *value;
    size_t *spot;
} col_bound;

typedef struct {
    size_t low, high;
} col_spots;

static int compare_bounds(const void *a, const void *b, void *form) {
    return value_compare(*(col_form *)form, ((const col_bound *)a)->value,
                         ((const col_bound *)b)->value);
}

/* Even spots are the distinct bounds, in order; odd ones are the gaps between. Returns how many. */
static size_t number_spots(col_form form, const col_group_range *ranges, size_t count,
                           col_bound *bounds, col_spots *spots) {
    size_t bound_count = 0, spot = 0;
    for (size_t i = 0; i < count; i++) {
        if (ranges[i].state != RANGE_BOUNDED) continue;
        bounds[bound_count++] = (col_bound){&ranges[i].min, &spots[i].low};
        bounds[bound_count++] = (col_bound){&ranges[i].max, &spots[i].high};
    }
    qsort_r(bounds, bound_count, sizeof *bounds, compare_bounds, &form);
    for (size_t i = 0; i < bound_count; i++) {
        if (i && compare_bounds(&bounds[i - 1], &bounds[i], &form)) spot += 2;
        *bounds[i].spot = spot;
    }
    return spot + 1;
}

/* In a tree whose leaves start at `size`, and where node i holds the larger of 2i and 2i + 1. */
static int64_t deepest(const int64_t *tree, size_t size, size_t first, size_t last) {
    int64_t depth = 0;
    for (first += size, last += size; first <= last; first = (first + 1) / 2, last = (last - 1) / 2)
        depth = COL_MAX(depth, COL_MAX(tree[first], tree[last]));
    return depth;
}

static col_status measure_overlap(col_arena *arena, col_form form, const col_group_range *ranges,
                                  size_t count, double *out, col_error *err) {
    col_bound *bounds;
    col_spots *spots;
    int64_t *tree;
    ARENA_ARRAY(bounds, arena, 2 * count, err);
    ARENA_NEW(spots, arena, count, err);
    size_t size = number_spots(form, ranges, count, bounds, spots), unknown = 0;
    ARENA_NEW(tree, arena, 2 * size + 1, err);
    for (size_t i = 0; i < count; i++) {
        unknown += ranges[i].state == RANGE_UNKNOWN;
        if (ranges[i].state != RANGE_BOUNDED) continue;
        tree[size + spots[i].low]++;
        tree[size + spots[i].high + 1]--;
    }
    for (size_t i = size + 1; i < 2 * size; i++) tree[i] += tree[i - 1];
    for (size_t i = size - 1; i > 0; i--) tree[i] = COL_MAX(tree[2 * i], tree[2 * i + 1]);

    double read = 0, weight = 0;
    for (size_t i = 0; i < count; i++) {
        if (ranges[i].state != RANGE_BOUNDED) continue;
        size_t inset = spots[i].low < spots[i].high; /* Sorted neighbours share only their ends. */
        read += (double)deepest(tree, size, spots[i].low + inset, spots[i].high - inset) *
                ranges[i].weight;
        weight += ranges[i].weight;
    }
    if (weight > 0 || unknown)
        *out = ((weight > 0 ? read / weight : 0) + (double)unknown) / (double)count;
    return COL_OK;
}

col_status ranges_lookup_share(col_form form, const col_group_range *ranges, size_t count,
                               double *out, col_error *err) {
    col_arena arena = {0};
    *out = -1;
    col_status status = count ? measure_overlap(&arena, form, ranges, count, out, err) : COL_OK;
    arena_free(&arena);
    return status;
}
