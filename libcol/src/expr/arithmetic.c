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
static double round_digits(double value, int places) {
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

/* Only a value that is large, or all but halfway, needs its digits. */
static void round_reals(const col_call *call, int places) {
    const double *in = call->in[0].values;
    double *out = call->out;
    bool is_exact = places >= 0 && places < (int)COL_COUNT(exact_powers_of_ten);
    double factor = is_exact ? exact_powers_of_ten[places] : NAN;
    for (size_t row = 0, rows = call->rows, step = !call->in[0].repeats; row < rows; row++) {
        /* Doubles near that constant are whole, so this rounds without a call. */
        double scaled = in[row * step] * factor, nearest = scaled + 0x1.8p52 - 0x1.8p52;
        out[row] = nearest / factor;
        if (COL_UNLIKELY(!(fabs(scaled) < 1e12 && fabs(scaled - nearest) < 0.499)) &&
            bitmap_get(call->live, row))
            out[row] = round_digits(in[row * step], places);
    }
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
    case EXPR_ROUND: round_reals(call, rounding_places(expr)); break;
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

/* ---- The same on operands that fit 64 bits, as even a wide decimal's mostly do ---- */

static bool try_remainders(const col_call *call, col_series dividends, col_series divisors) {
    const int64_t *a = dividends.values, *b = divisors.values;
    size_t a_step = !dividends.repeats, b_step = !divisors.repeats;
    EACH_ROW(row, call->live, call->rows) {
        if (b[row * b_step] <= 0) return false;
        ((int64_t *)call->out)[row] = a[row * a_step] % b[row * b_step];
    }
    return true;
}

static uint64_t magnitude_of(int64_t value) {
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* Each dividend, times 10^shift, over its divisor: rounded half away from zero, or else cut. */
static bool try_quotients(const col_call *call, col_series dividends, unsigned shift,
                          col_series divisors, bool rounds) {
    const col_type *type = call->expr->type;
    const int64_t *a = dividends.values, *b = divisors.values;
    size_t a_step = !dividends.repeats, b_step = !divisors.repeats;
    if (shift > DECIMAL_MAX_DIGITS) return false;
    col_u128 factor = (col_u128)powers_of_ten[shift], most_dividend = (~(col_u128)0 >> 1) / factor;
    col_u128 most = (col_u128)(type->kind == KIND_DECIMAL ? powers_of_ten[type->precision] - 1
                                                          : kind_table[type->kind].max);
    bool is_wide = type->form == FORM_I128;
    void *out = call->out;
    for (size_t row = 0, rows = call->rows; row < rows; row++) {
        int64_t x = a[row * a_step], y = b[row * b_step];
        uint64_t divisor = magnitude_of(y) + !y;
        col_u128 dividend = magnitude_of(x) * factor + (rounds ? divisor / 2 : 0);
        col_u128 quotient = dividend >> 64 ? dividend / divisor : (uint64_t)dividend / divisor;
        if (COL_UNLIKELY(!y || magnitude_of(x) > most_dividend || quotient > most) &&
            bitmap_get(call->live, row))
            return false;
        col_u128 sign = (col_u128)(col_i128)((x ^ y) >> 63), result = (quotient ^ sign) - sign;
        if (is_wide)
            ((col_u128 *)out)[row] = result;
        else
            ((uint64_t *)out)[row] = (uint64_t)result;
    }
    return true;
}

static bool try_dropping_digits(const col_call *call, col_series values, int count, bool rounds) {
    if (count < 0 || count > DECIMAL_I64_DIGITS) return false;
    int64_t divisor = (int64_t)powers_of_ten[count];
    return try_quotients(call, values, 0, (col_series){&divisor, true}, rounds);
}

static bool try_kernel(const col_call *call, col_arithmetic op, col_series a, col_series b) {
    const col_type *type = call->expr->type;
    const col_compute_kernels *kernels = call->frame->kernels;
    if (type->form == FORM_I128) { /* Which operands of 64 bits cannot overflow. */
        kernels->wide_integers(op, a, b, call->rows, call->out);
        return true;
    }
    /* A decimal's type leaves room for any result. */
    int64_t max = type->kind == KIND_DECIMAL ? INT64_MAX : kind_table[type->kind].max;
    return kernels->integers(op, a, b, call->rows, max, call->out);
}

/* False if the rows must go one by one after all. For abs, `b` has the signs. */
static bool try_narrow(const col_call *call, col_series a, col_series b) {
    static const int64_t minus_one = -1;
    const col_expr *expr = call->expr;
    int left = call_type(call, 0)->scale, right = call_type(call, expr->operand_count - 1)->scale;
    int scale = expr->type->scale;
    bool aligned = left == scale && right == scale;
    switch (expr->kind) {
    case EXPR_MULTIPLY: return left + right == scale && try_kernel(call, ARITHMETIC_MULTIPLY, a, b);
    case EXPR_DIVIDE: return try_quotients(call, a, (unsigned)(scale + right - left), b, true);
    case EXPR_REMAINDER:
        return aligned && expr->type->form == FORM_I64 && try_remainders(call, a, b);
    case EXPR_NEGATE:
        return try_kernel(call, ARITHMETIC_MULTIPLY, a, (col_series){&minus_one, true});
    case EXPR_ROUND:
        return rounding_places(expr) >= 0 && try_dropping_digits(call, a, left - scale, true);
    case EXPR_CAST:
        return try_dropping_digits(call, a, left - scale, expr->type->kind == KIND_DECIMAL);
    case EXPR_ABS: return try_kernel(call, ARITHMETIC_MULTIPLY, a, b);
    default: return aligned && try_kernel(call, arithmetic_of(expr), a, b);
    }
}

col_status call_narrow_operand(const col_call *call, size_t operand, col_series *out, bool *fits) {
    *out = call->in[operand];
    if (call_type(call, operand)->form == FORM_I64) return COL_OK;
    size_t count = out->repeats ? 1 : call->rows;
    int64_t *narrow;
    ARENA_ARRAY(narrow, call->frame->arena, count, call->frame->err);
    *fits &= call->frame->kernels->narrow(out->values, count, narrow);
    out->values = narrow;
    return COL_OK;
}

static col_status signs_of(const col_call *call, col_series values, col_series *out) {
    int64_t *signs;
    ARENA_ARRAY(signs, call->frame->arena, call->rows, call->frame->err);
    for (size_t row = 0, rows = call->rows; row < rows; row++)
        signs[row] = ((const int64_t *)values.values)[row] >> 63 | 1;
    *out = (col_series){signs, false};
    return COL_OK;
}

col_status call_narrow_arithmetic(const col_call *call, bool *done) {
    col_series a, b;
    *done = true;
    COL_TRY(call_narrow_operand(call, 0, &a, done));
    b = a;
    if (call->expr->operand_count > 1) COL_TRY(call_narrow_operand(call, 1, &b, done));
    if (call->expr->kind == EXPR_ABS) COL_TRY(signs_of(call, a, &b));
    *done = *done && try_narrow(call, a, b);
    return COL_OK;
}

col_status call_arithmetic(const col_call *call) {
    if (call->expr->type->form == FORM_F64) return compute_reals(call);
    bool done;
    COL_TRY(call_narrow_arithmetic(call, &done));
    return done ? COL_OK : compute_exact_rows(call);
}
