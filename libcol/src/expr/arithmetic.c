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

static col_decimal exact_input(const col_call *call, size_t operand, size_t row) {
    const col_type *type = call_type(call, operand);
    col_value value = call_input(call, operand, row);
    return (col_decimal){value_integer(type->form, &value), type->scale};
}

static bool round_exact(col_decimal value, int places, col_i128 *out) {
    *out = value.unscaled;
    if (places >= (int)value.scale) return true;
    return decimal_rescale(*out, places - (int)value.scale, DECIMAL_MAX_DIGITS, ROUND_HALF_UP,
                           out) &&
           decimal_rescale(*out, COL_MAX(-places, 0), DECIMAL_MAX_DIGITS, ROUND_NEVER, out);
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
        col_value value = integer_value(expr->type->form, result);
        slot_store(call->out, expr->type->form, row, &value);
    }
    return COL_OK;
}

static bool try_remainders(const col_call *call) {
    const int64_t *a = call->in[0].values, *b = call->in[1].values;
    size_t a_step = !call->in[0].repeats, b_step = !call->in[1].repeats;
    EACH_ROW(row, call->live, call->rows) {
        if (b[row * b_step] <= 0) return false;
        ((int64_t *)call->out)[row] = a[row * a_step] % b[row * b_step];
    }
    return true;
}

/* Operands and result are all 64 bits wide, and no digit is dropped. */
static bool try_narrow(const col_call *call) {
    const col_expr *expr = call->expr;
    if (expr->kind == EXPR_REMAINDER) return try_remainders(call);
    /* A decimal's type leaves room for any result. */
    int64_t max = expr->type->kind == KIND_DECIMAL ? INT64_MAX : kind_table[expr->type->kind].max;
    return call->frame->kernels->integers(arithmetic_of(expr), call->in[0], call->in[1], call->rows,
                                          max, call->out);
}

/* The result is 128 bits wide and no digit is dropped. Values that fit in 64 bits, as most do,
 * cannot overflow it. */
static bool try_wide(const col_call *call) {
    const col_expr *expr = call->expr;
    col_i128 *out = call->out;
    if (expr->kind == EXPR_MULTIPLY && call_type(call, 0)->form == FORM_I64 &&
        call_type(call, 1)->form == FORM_I64) {
        call->frame->kernels->wide_products(call->in[0], call->in[1], call->rows, out);
        return true;
    }
    bool all_narrow = true;
    for (size_t row = 0; row < call->rows; row++) {
        col_i128 a = exact_input(call, 0, row).unscaled, b = exact_input(call, 1, row).unscaled;
        col_i128 x = (int64_t)a, y = (int64_t)b;
        all_narrow &= a == x && b == y;
        out[row] = expr->kind == EXPR_MULTIPLY ? x * y : expr->kind == EXPR_ADD ? x + y : x - y;
    }
    return all_narrow;
}

static bool try_all_rows(const col_call *call) {
    const col_expr *expr = call->expr;
    if (expr->kind == EXPR_DIVIDE || expr->kind > EXPR_REMAINDER) return false;
    const col_type *a = call_type(call, 0), *b = call_type(call, 1), *result = expr->type;
    bool scales_agree = expr->kind == EXPR_MULTIPLY
                            ? a->scale + b->scale == result->scale
                            : a->scale == result->scale && b->scale == result->scale;
    if (!scales_agree) return false;
    if (result->form == FORM_I128) return expr->kind != EXPR_REMAINDER && try_wide(call);
    return a->form == FORM_I64 && b->form == FORM_I64 && try_narrow(call);
}

col_status call_arithmetic(const col_call *call) {
    if (call->expr->type->form == FORM_F64) return compute_reals(call);
    return try_all_rows(call) ? COL_OK : compute_exact_rows(call);
}
