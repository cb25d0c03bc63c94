/* Evaluating conditions to bitmaps. */
#include "expr/decimal.h"
#include "expr/evaluate.h"
#include "expr/forms.h"

/* ---- Membership of a set: marking the rows that have an odd number of edges below them ---- */

static col_i128 edge_integer(const col_compute_kernels *kernels, col_form form,
                             const col_edge *edge) {
    if (form != FORM_F64) return value_integer(form, &edge->value) + edge->after;
    int64_t key;
    kernels->order_keys(&edge->value.f64, 1, &key);
    return key + edge->after;
}

/* Doubles as integers in the same order; other 64-bit values as they are. */
static col_status ordered_integers(const col_call *call, size_t operand, const int64_t **out) {
    *out = call->in[operand].values;
    if (call_type(call, operand)->form != FORM_F64) return COL_OK;
    int64_t *keys;
    ARENA_ARRAY(keys, call->frame->arena, call->rows, call->frame->err);
    call->frame->kernels->order_keys(call->in[operand].values, call->rows, keys);
    *out = keys;
    return COL_OK;
}

static col_status mark_few_ranges(const col_call *call, const col_ranges *set, uint64_t *bits) {
    const col_compute_kernels *kernels = call->frame->kernels;
    const int64_t *narrow;
    COL_TRY(ordered_integers(call, 0, &narrow));
    col_i128 top = set->form == FORM_I128 ? (col_i128)(~(col_u128)0 >> 1) : INT64_MAX;
    for (size_t i = 0; i < set->edge_count; i += 2) {
        col_i128 low = edge_integer(kernels, set->form, &set->edges[i]);
        col_i128 high = i + 1 < set->edge_count
                            ? edge_integer(kernels, set->form, &set->edges[i + 1]) - 1
                            : top;
        if (low > high) continue;
        if (set->form == FORM_I128)
            kernels->mark_wide_range(call->in[0].values, call->rows, low, high, bits);
        else
            kernels->mark_range(narrow, call->rows, (int64_t)low, (int64_t)high, bits);
    }
    return COL_OK;
}

static void mark_booleans(const col_call *call, const col_ranges *set, uint64_t *bits) {
    uint64_t if_false = -(uint64_t)(ranges_rank(set, &(col_value){.boolean = 0}) & 1);
    uint64_t if_true = -(uint64_t)(ranges_rank(set, &(col_value){.boolean = 1}) & 1);
    call->frame->kernels->bytes_to_bits(call->in[0].values, call->rows, bits);
    for (size_t w = 0; w < bitmap_words(call->rows); w++)
        bits[w] = (bits[w] & if_true) | (~bits[w] & if_false);
}

/* Lengths and first words settle nearly every row, without a call or a branch that guesses. */
static void mark_string(const col_call *call, col_str wanted, uint64_t *bits) {
    const col_str *strings = call->in[0].values;
    uint64_t mask = low_bits(8 * COL_MIN(wanted.len, 8)), head = load_u64(wanted.ptr) & mask;
    for (size_t row = 0; row < call->rows; row++) {
        col_str text = strings[row];
        if (COL_UNLIKELY(!((text.len ^ wanted.len) | ((load_u64(text.ptr) & mask) ^ head))) &&
            str_equal(text, wanted))
            bitmap_set(bits, row);
    }
}

/* Flips the bits of the strings that lie above the edge. */
static void flip_above(const col_call *call, col_edge edge, uint64_t *bits) {
    const col_str *strings = call->in[0].values;
    for (size_t first = 0; first < call->rows; first += 64) {
        uint64_t word = 0;
        for (size_t row = COL_MIN(call->rows, first + 64); row-- > first;)
            word = 2 * word + (compare_as(FORM_STR, (col_value){.str = strings[row]}, edge.value) >=
                               edge.after);
        bits[first / 64] ^= word;
    }
}

COL_INLINE void mark_many_points(const col_call *call, const col_ranges *set, col_form form,
                                 uint64_t *bits) {
    const uint32_t *table = set->table;
    size_t mask = set->table_mask, rows = call->rows;
    const int64_t *integers = call->in[0].values;
    for (size_t row = 0; row < rows; row++) {
        col_value value;
        if (form == FORM_I64)
            value.i64 = integers[row];
        else
            value = call_input(call, 0, row);
        for (uint64_t place = point_hash(form, &value); table[place & mask]; place++) {
            const col_value *point = &set->points[table[place & mask] - 1];
            if (form == FORM_I64 ? point->i64 != value.i64
                                 : value_compare(form, point, &value) != 0)
                continue;
            bitmap_set(bits, row);
            break;
        }
    }
}

static col_status mark_within(const col_call *call, uint64_t *bits) {
    const col_ranges *set = call->expr->ranges;
    if (set->table && set->form == FORM_I64) {
        mark_many_points(call, set, FORM_I64, bits);
    } else if (set->table) {
        mark_many_points(call, set, set->form, bits);
    } else if (set->form == FORM_BOOL) {
        mark_booleans(call, set, bits);
    } else if (set->form != FORM_STR && set->edge_count <= FEW_EDGES) {
        return mark_few_ranges(call, set, bits);
    } else if (set->points) {
        for (size_t i = 0; i < set->edge_count / 2; i++)
            mark_string(call, set->points[i].str, bits);
    } else if (set->edge_count <= FEW_EDGES / 2) {
        for (size_t i = 0; i < set->edge_count; i++) flip_above(call, set->edges[i], bits);
    } else {
        EACH_ROW(row, call->live, call->rows) {
            col_value value = call_input(call, 0, row);
            bits[row / 64] |= (uint64_t)(ranges_rank(set, &value) & 1) << row % 64;
        }
    }
    return COL_OK;
}

/* ---- Comparing two operands ---- */

static int compare_row(const col_call *call, size_t row) {
    const col_type *left = call_type(call, 0), *right = call_type(call, 1);
    col_value a = call_input(call, 0, row), b = call_input(call, 1, row);
    if (left->form == right->form && left->scale == right->scale)
        return value_compare(left->form, &a, &b);
    return decimal_compare((col_decimal){value_integer(left->form, &a), left->scale},
                           (col_decimal){value_integer(right->form, &b), right->scale});
}

/* One side as integers that compare with the other's as the values do. Clears *fits if it has none.
 */
static col_status comparable_integers(const col_call *call, size_t side, const int64_t **out,
                                      bool *fits) {
    const col_type *type = call_type(call, side);
    int shift = call_type(call, 1 - side)->scale - type->scale;
    if (!type_is_exact(type)) {
        *fits &= form_width(type->form) == sizeof(int64_t);
        return *fits ? ordered_integers(call, side, out) : COL_OK;
    }
    col_series narrow;
    COL_TRY(call_narrow_operand(call, side, &narrow, fits));
    *out = narrow.values;
    *fits &= shift <= DECIMAL_I64_DIGITS;
    if (shift <= 0 || !*fits) return COL_OK;
    int64_t factor = (int64_t)powers_of_ten[shift], *scaled;
    ARENA_ARRAY(scaled, call->frame->arena, call->rows, call->frame->err);
    *fits = call->frame->kernels->integers(ARITHMETIC_MULTIPLY, narrow, (col_series){&factor, true},
                                           call->rows, INT64_MAX, scaled);
    *out = scaled;
    return COL_OK;
}

static void mark_order_of_strings(const col_call *call, uint64_t *less, uint64_t *greater) {
    const col_str *a = call->in[0].values, *b = call->in[1].values;
    for (size_t first = 0; first < call->rows; first += 64) {
        uint64_t below = 0, above = 0;
        for (size_t row = COL_MIN(call->rows, first + 64); row-- > first;) {
            int order =
                compare_as(FORM_STR, (col_value){.str = a[row]}, (col_value){.str = b[row]});
            below = 2 * below + (order < 0);
            above = 2 * above + (order > 0);
        }
        less[first / 64] = below;
        greater[first / 64] = above;
    }
}

static col_status mark_compared(const col_call *call, uint64_t *bits) {
    uint64_t *less = bits, *greater = mask_new(call->frame);
    COL_TRY_ALLOC(greater, call->frame->err);
    const int64_t *a = NULL, *b = NULL;
    bool fits = true;
    COL_TRY(comparable_integers(call, 0, &a, &fits));
    COL_TRY(comparable_integers(call, 1, &b, &fits));
    if (fits) {
        call->frame->kernels->less(a, b, call->rows, less);
        call->frame->kernels->less(b, a, call->rows, greater);
    } else if (call_type(call, 0)->form == FORM_STR) {
        mark_order_of_strings(call, less, greater);
    } else {
        EACH_ROW(row, call->live, call->rows) {
            int order = compare_row(call, row);
            if (order) bitmap_set(order < 0 ? less : greater, row);
        }
    }
    col_comparison op = call->expr->comparison;
    uint64_t if_less = -(uint64_t)(op == COL_NE || op == COL_LT || op == COL_LE);
    uint64_t if_equal = -(uint64_t)(op == COL_EQ || op == COL_LE || op == COL_GE);
    uint64_t if_greater = -(uint64_t)(op == COL_NE || op == COL_GT || op == COL_GE);
    for (size_t w = 0; w < bitmap_words(call->rows); w++)
        bits[w] =
            (less[w] & if_less) | (greater[w] & if_greater) | (~(less[w] | greater[w]) & if_equal);
    return COL_OK;
}

static void mark_like(const col_call *call, uint64_t *bits) {
    if (call->expr->pattern && !call->in[0].repeats) {
        pattern_mark(call->frame->kernels, call->expr->pattern, call->in[0].values, call->rows,
                     call->live, bits);
        return;
    }
    EACH_ROW(row, call->live, call->rows) {
        if (like_matches(call_input(call, 0, row).str, call_input(call, 1, row).str))
            bitmap_set(bits, row);
    }
}

/* ---- Logic ---- */

/* Turns marks in out.yes into the truth for the live rows. */
static void settle(const col_frame *frame, const uint64_t *live, bool inverted, col_truth out) {
    for (size_t w = 0; w < bitmap_words(frame->rows); w++) {
        out.yes[w] = (inverted ? ~out.yes[w] : out.yes[w]) & live[w];
        out.no[w] = live[w] & ~out.yes[w];
    }
}

/* Each operand sees only the rows that those before it left open, as if rows went one by one. */
static col_status evaluate_junction(const col_frame *frame, const col_expr *expr,
                                    const uint64_t *active, col_truth out) {
    col_truth part;
    COL_TRY(truth_new(frame, &part));
    uint64_t *open = mask_copy(frame, active);
    COL_TRY_ALLOC(open, frame->err);
    bool is_and = expr->kind == EXPR_AND;
    uint64_t *unanimous = is_and ? out.yes : out.no, *decided = is_and ? out.no : out.yes;
    const uint64_t *agrees = is_and ? part.yes : part.no, *decides = is_and ? part.no : part.yes;
    size_t words = bitmap_words(frame->rows);

    memcpy(unanimous, active, words * sizeof *active);
    for (size_t i = 0; i < expr->operand_count && !mask_is_empty(frame, open); i++) {
        col_frame inner = frame_scratch(frame);
        COL_TRY(evaluate_truth(&inner, expr->operands[i], open, part));
        for (size_t w = 0; w < words; w++) {
            unanimous[w] &= agrees[w];
            open[w] &= ~decides[w];
        }
    }
    for (size_t w = 0; w < words; w++) decided[w] = active[w] & ~open[w];
    return COL_OK;
}

col_status evaluate_test(const col_frame *frame, const col_expr *expr, const uint64_t *active,
                         col_truth out) {
    if (expr_is_junction(expr)) return evaluate_junction(frame, expr, active, out);
    size_t size = bitmap_words(frame->rows) * sizeof *active;
    if (expr->kind == EXPR_IS_NULL) {
        col_operand operand;
        COL_TRY(evaluate_value(frame, expr->operands[0], active, &operand));
        memcpy(out.yes, active, size);
        mask_drop_nulls(frame, out.yes, &operand);
        settle(frame, active, !expr->negated, out);
        return COL_OK;
    }
    col_call call;
    COL_TRY(call_prepare(frame, expr, active, &call));
    memset(out.yes, 0, size);
    if (expr->kind == EXPR_WITHIN)
        COL_TRY(mark_within(&call, out.yes));
    else if (expr->kind == EXPR_COMPARE)
        COL_TRY(mark_compared(&call, out.yes));
    else
        mark_like(&call, out.yes);
    settle(frame, call.live,
           expr->kind == EXPR_WITHIN ? expr->ranges->starts_inside : expr->negated, out);
    return COL_OK;
}
