/* The share of rows that a condition keeps, taking values as evenly spread between their bounds
 * and columns as independent. */
#include "expr/tree.h"
#include "type/calendar.h"

/* Where statistics say nothing. */
static const double SHARE_OF_EQUALITY = 0.01, SHARE_OF_PATTERN = 0.1, SHARE_OF_RANGE = 1.0 / 3;

static double clamp_share(double share) {
    return share > 0 ? COL_MIN(share, 1) : 0;
}

static double share_present(const col_stats *stats, uint64_t rows) {
    if (stats->no_values) return 0;
    if (stats->no_nulls || !stats->has_count || !rows) return 1;
    return clamp_share((double)stats->count / (double)rows);
}

/* The bytes after the prefix that the bounds share, as a fraction. Text draws on few of the 256
 * bytes, so the base is narrowed to digits when the bounds have nothing else there. */
static double string_position(col_str text, const col_stats *stats) {
    enum { BYTES_WEIGHED = 8 };
    col_str min = stats->min.str, max = stats->max.str;
    size_t shared = 0;
    while (shared < min.len && shared < max.len && min.ptr[shared] == max.ptr[shared]) shared++;
    bool digits = true;
    for (size_t i = shared; i < shared + BYTES_WEIGHED; i++) {
        digits &= i >= min.len || (min.ptr[i] >= '0' && min.ptr[i] <= '9');
        digits &= i >= max.len || (max.ptr[i] >= '0' && max.ptr[i] <= '9');
    }
    double position = 0;
    for (size_t i = shared + BYTES_WEIGHED; i-- > shared;) {
        int byte = i < text.len ? (uint8_t)text.ptr[i] : 0;
        position = digits ? (position + COL_MIN(COL_MAX(byte - '0', 0), 10)) / 10
                          : (position + byte) / 256;
    }
    return position;
}

static double position_of(const col_type *type, const col_stats *stats, const col_value *value) {
    if (type->form == FORM_STR) return string_position(value->str, stats);
    if (type->form == FORM_F64) return value->f64;
    if (!type_is_timestamp(type)) return (double)value_integer(type->form, value);
    return (double)timestamp_seconds(value->i128) +
           timestamp_nanos(value->i128) / (double)NANOS_PER_SECOND;
}

/* The share of values below an edge that lies within the bounds. `one` is that of a
 * single value. */
static double share_below(const col_type *type, const col_stats *stats, const col_edge *edge,
                          double one) {
    double min = position_of(type, stats, &stats->min), max = position_of(type, stats, &stats->max);
    double place = (position_of(type, stats, &edge->value) - min) / (max - min);
    if (!isfinite(max - min) || !isfinite(place)) place = 0.5;
    return clamp_share(place) * (1 - one) + (edge->after ? one : 0);
}

static double share_without_bounds(const col_ranges *set, double one) {
    if (!set->edge_count) return set->starts_inside;
    if (set->edge_count == 1) return SHARE_OF_RANGE;
    size_t points = set->edge_count / 2;
    double fenced = set->points ? clamp_share(one * (double)points) : SHARE_OF_RANGE;
    return set->starts_inside ? 1 - fenced : fenced;
}

static double share_within(const col_ranges *set, const col_type *type, const col_stats *stats,
                           uint64_t distinct) {
    double one = distinct ? 1 / (double)distinct : SHARE_OF_EQUALITY;
    if (!stats->has_bounds) return share_without_bounds(set, one);
    if (!distinct && type->form <= FORM_I64)
        one = 1 /
              (fabs(position_of(type, stats, &stats->max) - position_of(type, stats, &stats->min)) +
               1);
    size_t low = ranges_rank(set, &stats->min), high = ranges_rank(set, &stats->max);
    double fenced = 0; /* Of the stretches that follow an odd number of edges. */
    for (size_t rank = low; rank <= high; rank++) {
        if (rank % 2 == 0) continue;
        double from = rank == low ? 0 : share_below(type, stats, &set->edges[rank - 1], one);
        double to = rank == high ? 1 : share_below(type, stats, &set->edges[rank], one);
        fenced += COL_MAX(to - from, one);
    }
    return set->starts_inside ? 1 - clamp_share(fenced) : clamp_share(fenced);
}

static double share_of_test(const col_expr *test, const col_stats *stats, const uint64_t *distinct,
                            uint64_t rows) {
    const col_expr *operand = test->operands[0];
    bool bare = operand->kind == EXPR_COLUMN;
    uint32_t slot = operand->slots[0];
    double present = operand->slot_count == 1 ? share_present(&stats[slot], rows) : 1;
    if (test->kind == EXPR_IS_NULL) return test->negated ? present : 1 - present;
    if (test->kind == EXPR_COMPARE)
        return test->comparison == COL_EQ   ? SHARE_OF_EQUALITY
               : test->comparison == COL_NE ? 1 - SHARE_OF_EQUALITY
                                            : SHARE_OF_RANGE;

    double share = 1;
    if (test->ranges && bare) {
        share = share_within(test->ranges, operand->type, &stats[slot], distinct[slot]);
    } else if (test->ranges) {
        bool keeps_values =
            operand->kind == EXPR_NUMBER_KEY && operand->slot_count == 1 && distinct[slot];
        share = share_without_bounds(test->ranges,
                                     keeps_values ? 1 / (double)distinct[slot] : SHARE_OF_EQUALITY);
    }
    if (test->kind == EXPR_LIKE) share *= SHARE_OF_PATTERN;
    return present * (test->negated ? 1 - share : share);
}

double expr_selectivity(const col_expr *expr, const col_stats *stats, const uint64_t *distinct,
                        uint64_t rows) {
    if (expr->kind == EXPR_CONSTANT) return expr->datum.value.boolean && !expr->datum.is_null;
    if (!expr_is_condition(expr)) return 0.5;
    if (!expr_is_junction(expr)) return share_of_test(expr, stats, distinct, rows);
    double unanimous = 1;
    for (size_t i = 0; i < expr->operand_count; i++) {
        double share = expr_selectivity(expr->operands[i], stats, distinct, rows);
        unanimous *= expr->kind == EXPR_AND ? share : 1 - share;
    }
    return expr->kind == EXPR_AND ? unanimous : 1 - unanimous;
}
