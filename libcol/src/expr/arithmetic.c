/* + - * / %, negation, abs and round. A kernel takes all the rows at once. If it meets trouble,
 * which may be in a row that is not live, the live rows are done again one by one. */
#include "expr/cast.h"
#include "expr/decimal.h"
#include "expr/evaluate.h"

static col_status fail_overflow(const col_call *call) {
    return col_fail(call->frame->err, COL_EDATA,
                    "the result overflows %s; cast to a wider type first",
                    TYPE_NAME(call->expr->type));
}

static col_status fail_zero(const col_call *call) {
    return col_fail(call->frame->err, COL_EDATA, "division by zero");
}

static col_arithmetic arithmetic_of(const col_expr *expr) {
    return (col_arithmetic)(expr->kind - EXPR_ADD);
}

static int rounding_places(const col_expr *expr) {
    return expr->operand_count > 1 ? (int)expr->operands[1]->datum.value.i64 : 0;
}

/* ---- Floats and doubles ---- */

/* Rounds the shortest digits that name the value, as Spark does: 2.675 goes up to 2.68. */
static double round_real(double value, int places) {
    if (places >= 0 && places < (int)COL_COUNT(exact_powers_of_ten)) {
        double scaled = value * exact_powers_of_ten[places], nearest = rint(scaled);
        if (fabs(scaled) < 1e12 && fabs(scaled - nearest) < 0.499)
            return nearest / exact_powers_of_ten[places] + 0.0;
    }
    char digits[NUMBER_TEXT_MAX];
    col_str text = {digits, (size_t)(print_double(digits, value) - digits)};
    unsigned scale = (unsigned)COL_MAX(places, 0);
    col_i128 unscaled;
    /* A value too large for this has no digits in the place that is rounded. */
    if (!parse_decimal(text, DECIMAL_MAX_DIGITS, scale, places < 0 ? ROUND_TO_ZERO : ROUND_HALF_UP,
                       &unscaled))
        return value;
    if (places >= 0) return decimal_to_double(unscaled, scale);
    if (!decimal_rescale(unscaled, places, DECIMAL_MAX_DIGITS, ROUND_HALF_UP, &unscaled))
        return value;
    return decimal_to_double(unscaled * powers_of_ten[-places], 0);
}

static col_status compute_reals(const col_call *call) {
    const col_expr *expr = call->expr;
    const double *in = call->in[0].values;
    double *out = call->out;
    if (expr->kind == EXPR_DIVIDE || expr->kind == EXPR_REMAINDER) {
        const double *divisors = call->in[1].values;
        size_t step = !call->in[1].repeats, count = step || divisors[0] == 0 ? call->rows : 0;
        for (size_t row = 0; row < count; row++)
            if (divisors[row * step] == 0 && bitmap_get(call->live, row)) return fail_zero(call);
    }
    switch (expr->kind) {
    case EXPR_NEGATE:
        for (size_t row = 0; row < call->rows; row++) out[row] = -in[row];
        break;
    case EXPR_ABS:
        for (size_t row = 0; row < call->rows; row++) out[row] = fabs(in[row]);
        break;
    case EXPR_ROUND:
        EACH_ROW(row, call->live, call->rows) {
            out[row] = round_real(call_input(call, 0, row).f64, rounding_places(expr));
        }
        break;
    case EXPR_REMAINDER:
        EACH_ROW(row, call->live, call->rows) {
            out[row] = fmod(call_input(call, 0, row).f64, call_input(call, 1, row).f64);
        }
        break;
    default:
        call->frame->kernels->doubles(arithmetic_of(expr), call->in[0], call->in[1], call->rows,
                                      out);
    }
    if (expr->type->kind != KIND_FLOAT) return COL_OK;
    EACH_ROW(row, call->live, call->rows) {
        out[row] = (float)out[row];
    }
    return COL_OK;
}

/* ---- Integers, dates and decimals ---- */

COL_INLINE col_decimal exact_input(const col_call *call, size_t operand, size_t row) {
    const col_type *type = call_type(call, operand);
    const void *values = call->in[operand].values;
    if (call->in[operand].repeats) row = 0;
    return (col_decimal){type->form == FORM_I64 ? ((const int64_t *)values)[row]
                                                : ((const col_i128 *)values)[row],
                         type->scale};
}

static bool round_exact(col_decimal value, int places, col_i128 *out) {
    *out = value.unscaled;
    if (places >= (int)value.scale) return true;
    return decimal_rescale(*out, places - (int)value.scale, DECIMAL_MAX_DIGITS, ROUND_HALF_UP,
                           out) &&
           (places >= 0 || decimal_rescale(*out, -places, DECIMAL_MAX_DIGITS, ROUND_NEVER, out));
}

static col_i128 negated(col_i128 value) {
    return (col_i128) - (col_u128)value;
}

/* `wide` is the result's type as a decimal. */
static bool compute_exact(const col_expr *expr, col_decimal a, col_decimal b, const col_type *wide,
                          col_i128 *out) {
    switch (expr->kind) {
    case EXPR_ADD: return decimal_add(a, b, wide, out);
    case EXPR_SUBTRACT:
        return decimal_add(a, (col_decimal){negated(b.unscaled), b.scale}, wide, out);
    case EXPR_MULTIPLY: return decimal_multiply(a, b, wide, out);
    case EXPR_DIVIDE: return decimal_divide(a, b, wide, out);
    case EXPR_REMAINDER: return decimal_remainder(a, b, wide, out);
    case EXPR_ROUND: return round_exact(a, rounding_places(expr), out);
    default:
        *out = expr->kind == EXPR_NEGATE || a.unscaled < 0 ? negated(a.unscaled) : a.unscaled;
        return true;
    }
}

static col_status compute_exact_rows(const col_call *call) {
    const col_expr *expr = call->expr;
    col_type wide = type_decimal(DECIMAL_MAX_DIGITS, expr->type->scale);
    bool divides = expr->kind == EXPR_DIVIDE || expr->kind == EXPR_REMAINDER;
    EACH_ROW(row, call->live, call->rows) {
        col_decimal a = exact_input(call, 0, row),
                    b = exact_input(call, expr->operand_count - 1, row);
        col_i128 result;
        if (divides && !b.unscaled) return fail_zero(call);
        if (!compute_exact(expr, a, b, &wide, &result) || !integer_fits(expr->type, result))
            return fail_overflow(call);
        if (expr->type->form == FORM_I64)
            ((int64_t *)call->out)[row] = (int64_t)result;
        else
            ((col_i128 *)call->out)[row] = result;
    }
    return COL_OK;
}

static bool try_remainders(const col_call *call, col_series dividends, col_series divisors) {
    const int64_t *a = dividends.values, *b = divisors.values;
    size_t a_step = !dividends.repeats, b_step = !divisors.repeats;
    EACH_ROW(row, call->live, call->rows) {
        if (b[row * b_step] <= 0) return false;
        ((int64_t *)call->out)[row] = a[row * a_step] % b[row * b_step];
    }
    return true;
}

/* An operand as 64-bit integers. Clears *fits unless its values do, as a wide decimal's
 * mostly do. */
static col_status narrow_operand(const col_call *call, size_t operand, col_series *out,
                                 bool *fits) {
    *out = call->in[operand];
    if (call_type(call, operand)->form == FORM_I64) return COL_OK;
    size_t count = out->repeats ? 1 : call->rows;
    int64_t *narrow;
    ARENA_ARRAY(narrow, call->frame->arena, count, call->frame->err);
    *fits &= call->frame->kernels->narrow(out->values, count, narrow);
    out->values = narrow;
    return COL_OK;
}

static bool try_all_rows(const col_call *call, col_series a, col_series b) {
    const col_expr *expr = call->expr;
    if (expr->kind == EXPR_REMAINDER)
        return expr->type->form == FORM_I64 && try_remainders(call, a, b);
    const col_compute_kernels *kernels = call->frame->kernels;
    if (expr->type->form == FORM_I128) { /* Which operands of 64 bits cannot overflow. */
        kernels->wide_integers(arithmetic_of(expr), a, b, call->rows, call->out);
        return true;
    }
    /* A decimal's type leaves room for any result. */
    int64_t max = expr->type->kind == KIND_DECIMAL ? INT64_MAX : kind_table[expr->type->kind].max;
    return kernels->integers(arithmetic_of(expr), a, b, call->rows, max, call->out);
}

/* Whether the operation is one on the unscaled integers, with no digit added or dropped. */
static bool needs_no_scaling(const col_call *call) {
    const col_expr *expr = call->expr;
    if (expr->kind == EXPR_DIVIDE || expr->kind > EXPR_REMAINDER) return false;
    unsigned a = call_type(call, 0)->scale, b = call_type(call, 1)->scale,
             result = expr->type->scale;
    return expr->kind == EXPR_MULTIPLY ? a + b == result : a == result && b == result;
}

col_status call_arithmetic(const col_call *call) {
    if (call->expr->type->form == FORM_F64) return compute_reals(call);
    if (needs_no_scaling(call)) {
        col_series a, b;
        bool fits = true;
        COL_TRY(narrow_operand(call, 0, &a, &fits));
        COL_TRY(narrow_operand(call, 1, &b, &fits));
        if (fits && try_all_rows(call, a, b)) return COL_OK;
    }
    return compute_exact_rows(call);
}
