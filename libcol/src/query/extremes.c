/* min and max. */
#include "expr/forms.h"
#include "query/method.h"

typedef struct {
    col_value best;
    size_t capacity; /* Of the memory that a string is in. */
    bool has_value;
} extreme_state;

/* -0.0 goes before 0.0, so that it does not matter which comes first. */
COL_INLINE bool beats(col_form form, bool is_max, col_value value, const extreme_state *state) {
    if (!state->has_value) return true;
    int order = compare_as(form, value, state->best);
    if (form == FORM_F64 && !order && value.f64 == 0)
        order = !signbit(value.f64) - !signbit(state->best.f64);
    return is_max ? order > 0 : order < 0;
}

COL_INLINE void add_numbers(col_form form, bool is_max, extreme_state *states, col_vector input,
                            const uint32_t *groups) {
    for (size_t i = 0; i < input.length; i++) {
        extreme_state *state = &states[group_of(groups, i)];
        col_value value = value_at(&input, form, i);
        if (COL_UNLIKELY(beats(form, is_max, value, state)))
            *state = (extreme_state){value, .has_value = true};
    }
}

COL_INLINE bool offer_string(col_accumulator *accumulator, extreme_state *state, col_str string) {
    bool is_max = accumulator->aggregate->function == AGGREGATE_MAX;
    if (!beats(FORM_STR, is_max, (col_value){.str = string}, state)) return true;
    char *room = (char *)state->best.str.ptr;
    if (!room || string.len > state->capacity) {
        state->capacity = COL_MAX(string.len, state->capacity * 2);
        if (!(room = arena_alloc(&accumulator->strings, state->capacity, 1))) return false;
    }
    state->best.str = (col_str){memcpy(room, string.ptr, string.len), string.len};
    state->has_value = true;
    return true;
}

/* Whether it pays to note which entries of the dictionary have been compared. */
static bool track_dictionary(col_accumulator *accumulator, const col_vector *dictionary,
                             size_t rows) {
    if (!dictionary || !dictionary->dictionary_id) return false;
    if (dictionary->dictionary_id == accumulator->dictionary_id) return true;
    if (rows < COL_MIN(dictionary->length / 16, 1024)) return false;
    size_t size = dictionary->length * sizeof(uint32_t);
    void *offered = buf_reset(&accumulator->offered, size);
    if (!offered) return false;
    memset(offered, 0, size);
    accumulator->dictionary_id = dictionary->dictionary_id;
    return true;
}

static bool add_strings(col_accumulator *accumulator, const col_vector *input,
                        const uint32_t *groups, size_t rows) {
    extreme_state *states = BUF_ITEMS(&accumulator->states, extreme_state);
    bool tracked = track_dictionary(accumulator, input->dictionary, rows);
    uint32_t *offered = BUF_ITEMS(&accumulator->offered, uint32_t);
    const uint32_t *codes = input->values;
    for (size_t i = 0; i < rows; i++) {
        uint32_t group = (uint32_t)group_of(groups, i);
        if (tracked) {
            if (offered[codes[i]] == group + 1) continue;
            offered[codes[i]] = group + 1;
        }
        if (!offer_string(accumulator, &states[group], vector_string(input, i))) return false;
    }
    return !accumulator->offered.failed;
}

static bool extreme_add(col_accumulator *accumulator, const col_vector *input,
                        const uint32_t *groups, size_t rows) {
    extreme_state *states = BUF_ITEMS(&accumulator->states, extreme_state);
    bool is_max = accumulator->aggregate->function == AGGREGATE_MAX;
    if (input->type->form == FORM_STR) return add_strings(accumulator, input, groups, rows);
    col_vector numbers = *input;
    int64_t bounds[2] = {INT64_MAX, INT64_MIN};
    if (input->type->form == FORM_I64 && !groups) {
        accumulator->kernels->bounds(input->values, rows, &bounds[0], &bounds[1]);
        numbers = (col_vector){input->type, 1, .values = &bounds[is_max]};
    }
#define ADD(form) add_numbers(form, is_max, states, numbers, groups)
    FOR_FLAT_FORM(input->type->form, ADD)
    return true;
}

static bool extreme_merge(const col_aggregate *aggregate, void *into, const void *other) {
    const extreme_state *more = other;
    bool is_max = aggregate->function == AGGREGATE_MAX;
    if (more->has_value && beats(aggregate->type.form, is_max, more->best, into))
        *(extreme_state *)into = *more;
    return true;
}

static bool extreme_finish(const col_aggregate *aggregate, const void *from, col_datum *out) {
    const extreme_state *state = from;
    *out = (col_datum){state->best, !state->has_value};
    if (out->is_null && aggregate->type.form == FORM_STR) out->value.str.ptr = empty_string;
    return true;
}

const col_method extreme_method = {sizeof(extreme_state), extreme_add, extreme_merge,
                                   extreme_finish};
