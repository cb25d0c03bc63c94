/* Restating a set of values in a column's own type, exactly, so that indexes can be asked about it
 * and rows need no conversion: `price = 0.051` is empty, and `year(d) = 1994` is a range
 * of dates. */
#include "expr/bind.h"
#include "type/calendar.h"
#include "type/number.h"

/* Past every value that the form can hold. */
static col_i128 form_limit(col_form form) {
    return form == FORM_I64 ? (col_i128)1 << 63 : powers_of_ten[DECIMAL_MAX_DIGITS];
}

static col_edge_place place_integer(const col_type *type, col_i128 integer, bool after,
                                    col_edge *edge) {
    if (integer < -form_limit(type->form)) return EDGE_BELOW_ALL;
    if (integer >= form_limit(type->form)) return EDGE_ABOVE_ALL;
    *edge = (col_edge){integer_value(type->form, integer), after};
    return EDGE_MOVED;
}

col_edge_place edge_rescale(const col_type *from, const col_type *to, col_edge *edge) {
    col_i128 given = value_integer(from->form, &edge->value), moved;
    int shift = to->scale - from->scale;
    if (decimal_rescale(given, shift, DECIMAL_MAX_DIGITS, ROUND_NEVER, &moved))
        return place_integer(to, moved, edge->after, edge);
    if (decimal_rescale(given, shift, DECIMAL_MAX_DIGITS, ROUND_FLOOR, &moved))
        return place_integer(to, moved, true, edge);
    return given < 0 ? EDGE_BELOW_ALL : EDGE_ABOVE_ALL;
}

static int compare_as_real(const col_type *exact, col_i128 integer, const col_type *real,
                           double other) {
    col_value value = integer_value(exact->form, integer), converted;
    return cast_to_fixed(exact, &value, real, &converted) ? double_compare(converted.f64, other)
                                                          : 1;
}

/* Many exact numbers may round to one double, but rounding keeps their order: so bisect. */
static col_edge_place edge_from_real(const col_type *from, const col_type *to, col_edge *edge) {
    double real = edge->value.f64;
    col_i128 limit = form_limit(to->form), below = -limit - 1, above = limit;
    while (below + 1 < above) {
        col_i128 middle = (below >> 1) + (above >> 1) + (below & above & 1);
        int order = compare_as_real(to, middle, from, real);
        if (order < 0 || (order == 0 && edge->after))
            below = middle;
        else
            above = middle;
    }
    /* Staying next to an equal value keeps a point a point, for bloom filters. */
    if (!edge->after && above < limit && compare_as_real(to, above, from, real) == 0)
        return place_integer(to, above, false, edge);
    return place_integer(to, below, true, edge);
}

static col_edge_place edge_from_timestamp(const col_type *from, const col_type *to,
                                          col_edge *edge) {
    (void)from;
    int64_t seconds = timestamp_seconds(edge->value.i128);
    bool at_midnight = seconds % SECONDS_PER_DAY == 0 && timestamp_nanos(edge->value.i128) == 0;
    return place_integer(to, floor_div(seconds, SECONDS_PER_DAY), edge->after || !at_midnight,
                         edge);
}

static col_edge_place place_before_day(const col_type *to, col_i128 day, col_edge *edge) {
    if (to->kind == KIND_DATE) return place_integer(to, day, false, edge);
    col_i128 seconds = day * SECONDS_PER_DAY;
    if (seconds < INT64_MIN) return EDGE_BELOW_ALL;
    if (seconds > INT64_MAX) return EDGE_ABOVE_ALL;
    *edge = (col_edge){.value.i128 = timestamp_make((int64_t)seconds, 0)};
    return EDGE_MOVED;
}

static col_edge_place edge_from_date(const col_type *from, const col_type *to, col_edge *edge) {
    (void)from;
    return place_before_day(to, (col_i128)edge->value.i64 + edge->after, edge);
}

static col_edge_place edge_from_year(const col_type *from, const col_type *to, col_edge *edge) {
    (void)from;
    const int64_t farthest = INT64_MAX / SECONDS_PER_DAY / 365; /* No timestamp gets there. */
    if (edge->value.i64 < -farthest) return EDGE_BELOW_ALL;
    if (edge->value.i64 > farthest) return EDGE_ABOVE_ALL;
    return place_before_day(to, days_from_date((col_date){edge->value.i64 + edge->after, 1, 1}),
                            edge);
}

static col_edge_map map_through_cast(const col_type *source, const col_type *result) {
    if (type_is_timestamp(source)) return result->kind == KIND_DATE ? edge_from_date : NULL;
    if (source->kind == KIND_DATE) return type_is_timestamp(result) ? edge_from_timestamp : NULL;
    if (!type_is_exact(source) || cast_can_fail(source, result)) return NULL;
    if (result->form == FORM_F64) return edge_from_real;
    return type_is_exact(result) && result->scale >= source->scale ? edge_rescale : NULL;
}

col_status ranges_pull_back(col_arena *arena, const col_expr **operation, col_ranges *set,
                            col_error *err) {
    for (const col_expr *expr = *operation; expr->kind == EXPR_CAST || expr->kind == EXPR_YEAR;
         *operation = expr = expr->operands[0]) {
        const col_type *source = expr->operands[0]->type;
        if (expr->kind == EXPR_CAST && cast_keeps_slots(source, expr->type)) continue;
        col_edge_map map =
            expr->kind == EXPR_YEAR ? edge_from_year : map_through_cast(source, expr->type);
        if (!map) break;
        COL_TRY(ranges_map(arena, set, map, expr->type, source, err));
    }
    return COL_OK;
}
