#include "index/stats.h"

col_stats stats_empty(void) {
    return (col_stats){.no_nulls = true,
                       .no_values = true,
                       .has_count = true,
                       .has_sum = true,
                       .has_max_length = true,
                       .sum = {.i128 = 0}};
}

col_stats stats_constant(const col_type *type, const col_datum *datum, uint64_t rows) {
    col_stats stats = stats_empty();
    if (rows == 0) return stats;
    stats.no_nulls = !datum->is_null;
    if (datum->is_null) return stats;

    const col_value *value = &datum->value;
    stats.no_values = false;
    stats.count = rows;
    stats.has_bounds = stats.exact = true;
    stats.min = stats.max = *value;
    col_i128 each = 0;
    switch (type->form) {
    case FORM_F64: stats.sum.f64 = value->f64 * (double)rows; return stats;
    case FORM_BOOL: each = value->boolean; break;
    case FORM_I64: each = value->i64; break;
    case FORM_I128: each = value->i128; break;
    default: each = stats.max_length = value->str.len;
    }
    stats.has_sum = !__builtin_mul_overflow(each, (col_i128)rows, &stats.sum.i128);
    return stats;
}

void stats_merge(const col_type *type, col_stats *into, const col_stats *other) {
    bool no_nulls = into->no_nulls && other->no_nulls;
    if (into->no_values || other->no_values) {
        if (into->no_values) *into = *other;
        into->no_nulls = no_nulls;
        return;
    }
    into->no_nulls = no_nulls;
    into->has_count &= other->has_count;
    into->has_count &= !__builtin_add_overflow(into->count, other->count, &into->count);
    into->has_max_length &= other->has_max_length;
    into->max_length = COL_MAX(into->max_length, other->max_length);

    into->has_sum &= other->has_sum;
    if (type->form == FORM_F64)
        into->sum.f64 += other->sum.f64;
    else
        into->has_sum &= !__builtin_add_overflow(into->sum.i128, other->sum.i128, &into->sum.i128);

    into->has_bounds &= other->has_bounds;
    into->exact &= other->exact && into->has_bounds;
    if (!into->has_bounds) return;
    if (value_compare(type->form, &other->min, &into->min) < 0) into->min = other->min;
    if (value_compare(type->form, &other->max, &into->max) > 0) into->max = other->max;
}
