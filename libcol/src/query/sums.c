/* sum and avg. Totals are wide enough never to overflow on the way, so that only a result that is
 * itself too large is an error, whatever the order of the rows. */
#include "query/float_sum.h"
#include "query/method.h"

typedef struct { /* The total is sum + wraps * 2^128. */
    col_i128 sum;
    int64_t wraps;
    uint64_t count;
} exact_state;

static void add_wide(exact_state *state, col_i128 term) {
    if (__builtin_add_overflow(state->sum, term, &state->sum)) state->wraps += term < 0 ? -1 : 1;
}

static bool exact_add(col_accumulator *accumulator, const col_vector *input, const uint32_t *groups,
                      size_t rows) {
    exact_state *states = BUF_ITEMS(&accumulator->states, exact_state);
    const int64_t *narrow = input->values;
    const col_i128 *wide = input->values;
    if (input->type->form == FORM_I128 && groups) {
        for (size_t i = 0; i < rows; i++) {
            exact_state *state = &states[groups[i]];
            add_wide(state, wide[i]);
            state->count++;
        }
    } else if (input->type->form == FORM_I128) {
        exact_state state = *states; /* In registers. */
        for (size_t i = 0; i < rows; i++) add_wide(&state, wide[i]);
        state.count += rows;
        *states = state;
    } else if (groups) {
        for (size_t i = 0; i < rows; i++) {
            exact_state *state = &states[groups[i]];
            state->sum += narrow[i];
            state->count++;
        }
    } else {
        states->sum += accumulator->kernels->sum(narrow, rows);
        states->count += rows;
    }
    return true;
}

static bool exact_merge(const col_aggregate *aggregate, void *into, const void *other) {
    (void)aggregate;
    exact_state *state = into;
    const exact_state *more = other;
    add_wide(state, more->sum);
    state->wraps += more->wraps;
    state->count += more->count;
    return true;
}

/* total * 10^digits / count, rounded half away from zero. digits is at most 4. */
static bool divide(const exact_state *state, unsigned digits, col_i128 *out) {
    int64_t high = state->wraps - (state->sum < 0);
    bool negative = high < 0;
    col_u128 low = negative ? -(col_u128)state->sum : (col_u128)state->sum;
    if (negative) high = -high - (low != 0);
    /* Long division by words. An average is no larger than its terms, so two words hold it. */
    col_u128 upper = (col_u128)high << 64 | low >> 64;
    col_u128 lower = upper % state->count << 64 | (uint64_t)low;
    col_i128 whole = (col_i128)(upper / state->count << 64 | lower / state->count);
    if (whole >= powers_of_ten[DECIMAL_MAX_DIGITS - digits]) return false;
    col_i128 rest = (col_i128)(lower % state->count) * powers_of_ten[digits];
    *out = whole * powers_of_ten[digits] + (2 * rest + state->count) / (2 * (col_i128)state->count);
    if (negative) *out = -*out;
    return true;
}

static bool exact_finish(const col_aggregate *aggregate, const void *from, col_datum *out) {
    const exact_state *state = from;
    const col_type *type = &aggregate->type;
    col_i128 result = state->sum;
    out->is_null = state->count == 0;
    if (out->is_null) return true;
    if (type->kind == KIND_DOUBLE) {
        out->value.f64 = (double)result / (double)state->count;
        return true;
    }
    if (aggregate->function == AGGREGATE_AVG
            ? !divide(state, (unsigned)(type->scale - aggregate->input_type->scale), &result)
            : state->wraps != 0)
        return false;
    if (type->form == FORM_I64)
        out->value.i64 = (int64_t)result;
    else
        out->value.i128 = result;
    if (type->kind == KIND_BIGINT) return result == out->value.i64;
    return -powers_of_ten[type->precision] < result && result < powers_of_ten[type->precision];
}

const col_method exact_sum_method = {sizeof(exact_state), exact_add, exact_merge, exact_finish};

typedef struct {
    col_float_sum sum;
    uint64_t count;
} float_state;

static bool float_add(col_accumulator *accumulator, const col_vector *input, const uint32_t *groups,
                      size_t rows) {
    float_state *states = BUF_ITEMS(&accumulator->states, float_state);
    const double *terms = input->values;
    if (groups) {
        for (size_t i = 0; i < rows; i++) {
            float_sum_add(&states[groups[i]].sum, terms[i]);
            states[groups[i]].count++;
        }
        return true;
    }
    col_float_sum lanes[4] = {0}; /* With one, each term would wait for the last to be stored. */
    for (size_t i = 0; i < rows; i++) float_sum_add(&lanes[i % COL_COUNT(lanes)], terms[i]);
    for (size_t i = 0; i < COL_COUNT(lanes); i++) float_sum_merge(&states->sum, &lanes[i]);
    states->count += rows;
    return true;
}

static bool float_merge(const col_aggregate *aggregate, void *into, const void *other) {
    (void)aggregate;
    float_state *state = into;
    const float_state *more = other;
    float_sum_merge(&state->sum, &more->sum);
    state->count += more->count;
    return true;
}

static bool float_finish(const col_aggregate *aggregate, const void *from, col_datum *out) {
    const float_state *state = from;
    out->is_null = state->count == 0;
    out->value.f64 = float_sum_total(&state->sum);
    if (aggregate->function == AGGREGATE_AVG && state->count)
        out->value.f64 /= (double)state->count;
    return true;
}

const col_method float_sum_method = {sizeof(float_state), float_add, float_merge, float_finish};
