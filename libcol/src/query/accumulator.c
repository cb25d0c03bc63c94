#include "query/accumulator.h"

#include "index/sketch.h"
#include "query/method.h"

enum { SUM_EXTRA_DIGITS = 10, AVG_EXTRA_DIGITS = 4, HASH_ROWS = 256 };

/* ---- count ---- */

static bool count_add(col_accumulator *accumulator, const col_vector *input, const uint32_t *groups,
                      size_t rows) {
    uint64_t *counts = BUF_ITEMS(&accumulator->states, uint64_t);
    const uint64_t *validity = input ? input->validity : NULL;
    if (!groups)
        *counts += validity ? bitmap_count(validity, rows) : rows;
    else if (validity)
        for (size_t i = 0; i < rows; i++) counts[groups[i]] += bitmap_get(validity, i);
    else
        for (size_t i = 0; i < rows; i++) counts[groups[i]]++;
    return true;
}

static bool count_merge(const col_aggregate *aggregate, void *into, const void *other) {
    (void)aggregate;
    *(uint64_t *)into += *(const uint64_t *)other;
    return true;
}

static bool count_finish(const col_aggregate *aggregate, const void *state, col_datum *out) {
    (void)aggregate;
    out->value.i64 = *(const int64_t *)state;
    return out->value.i64 >= 0;
}

static const col_method count_method = {sizeof(uint64_t), count_add, count_merge, count_finish};

/* ---- approx_count_distinct ---- */

static bool approx_add(col_accumulator *accumulator, const col_vector *input,
                       const uint32_t *groups, size_t rows) {
    col_form form = input->type->form;
    for (size_t first = 0; first < rows; first += HASH_ROWS) {
        size_t count = COL_MIN(rows - first, HASH_ROWS), step = groups ? 1 : count;
        uint64_t hashes[HASH_ROWS];
        values_hash(form, (const char *)input->values + first * form_width(form), count, hashes);
        for (size_t i = 0; i < count; i += step) {
            col_sketch *sketch =
                &BUF_ITEMS(&accumulator->states, col_sketch)[group_of(groups, first + i)];
            size_t before = sketch->table.capacity;
            if (!sketch_add(sketch, &hashes[i], step)) return false;
            accumulator->sketch_bytes += sketch->table.capacity - before;
        }
    }
    return true;
}

static bool approx_merge(const col_aggregate *aggregate, void *into, const void *other) {
    (void)aggregate;
    return sketch_merge(into, other);
}

static bool approx_finish(const col_aggregate *aggregate, const void *state, col_datum *out) {
    (void)aggregate;
    out->value.i64 = (int64_t)sketch_estimate(state);
    return true;
}

static const col_method approx_method = {sizeof(col_sketch), approx_add, approx_merge,
                                         approx_finish};

/* ---- Any function ---- */

static col_type total_type(const col_type *input, bool is_avg) {
    if (input->kind != KIND_DECIMAL)
        return type_make(is_avg || input->form == FORM_F64 ? KIND_DOUBLE : KIND_BIGINT);
    unsigned precision =
        input->precision + (unsigned)(is_avg ? AVG_EXTRA_DIGITS : SUM_EXTRA_DIGITS);
    unsigned scale = input->scale + (unsigned)(is_avg ? AVG_EXTRA_DIGITS : 0);
    return type_decimal(COL_MIN(precision, DECIMAL_MAX_DIGITS), COL_MIN(scale, DECIMAL_MAX_DIGITS));
}

col_status aggregate_resolve(col_aggregate *aggregate, const char *name, col_error *err) {
    const col_type *input = aggregate->input_type;
    aggregate->type = type_make(KIND_BIGINT);
    bool only_counts = aggregate->function == AGGREGATE_COUNT && !aggregate->distinct;
    if (!only_counts && !type_is_flat(input))
        return col_fail(err, COL_EUNSUPPORTED, "%s: a value of type %s cannot be aggregated", name,
                        kind_table[input->kind].name);
    if (aggregate->function == AGGREGATE_SUM || aggregate->function == AGGREGATE_AVG) {
        if (!type_is_integer(input) && input->kind != KIND_DECIMAL && input->form != FORM_F64)
            return col_fail(err, COL_EINVAL, "%s needs numbers, not %s; use CAST", name,
                            kind_table[input->kind].name);
        aggregate->type = total_type(input, aggregate->function == AGGREGATE_AVG);
    } else if (aggregate->function == AGGREGATE_MIN || aggregate->function == AGGREGATE_MAX) {
        aggregate->type = *input;
    }
    aggregate->type.name = name;
    return COL_OK;
}

static const col_method *choose_method(const col_aggregate *aggregate) {
    switch (aggregate->function) {
    case AGGREGATE_COUNT: return &count_method;
    case AGGREGATE_APPROX_COUNT_DISTINCT: return &approx_method;
    case AGGREGATE_MIN:
    case AGGREGATE_MAX: return &extreme_method;
    default: return aggregate->input_type->form == FORM_F64 ? &float_sum_method : &exact_sum_method;
    }
}

col_accumulator accumulator_make(const col_aggregate *aggregate,
                                 const col_aggregate_kernels *kernels) {
    return (col_accumulator){aggregate, choose_method(aggregate), .kernels = kernels};
}

static void *state_of(const col_accumulator *accumulator, uint32_t group) {
    return accumulator->states.data + group * accumulator->method->state_size;
}

bool accumulator_expect(col_accumulator *accumulator, size_t groups) {
    return buf_reserve(&accumulator->states,
                       (groups + groups / 8) * accumulator->method->state_size);
}

col_status accumulator_extend(col_accumulator *accumulator, size_t count, col_error *err) {
    size_t extra = count * accumulator->method->state_size - accumulator->states.size;
    if (!extra) return COL_OK;
    void *states = buf_extend(&accumulator->states, extra);
    COL_TRY_ALLOC(states, err);
    memset(states, 0, extra);
    return COL_OK;
}

static col_status drop_nulls(col_arena *scratch, col_vector *input, const uint32_t **groups,
                             col_error *err) {
    uint32_t *rows;
    size_t count = 0;
    ARENA_ARRAY(rows, scratch, input->length, err);
    for (size_t first = 0; first < input->length; first += 64)
        for (uint64_t word = input->validity[first / 64] & low_bits(input->length - first); word;
             word &= word - 1)
            rows[count++] = (uint32_t)(first + (size_t)__builtin_ctzll(word));
    input->validity = NULL;
    COL_TRY(vector_take(scratch, input, rows, count, input, err));
    if (!*groups) return COL_OK;
    for (size_t i = 0; i < count; i++) rows[i] = (*groups)[rows[i]];
    *groups = rows;
    return COL_OK;
}

col_status accumulator_add(col_accumulator *accumulator, col_arena *scratch,
                           const col_vector *input, const uint32_t *groups, size_t rows,
                           col_error *err) {
    const col_method *method = accumulator->method;
    col_vector values;
    if (input && method != &count_method) {
        values = *input;
        if (values.validity) COL_TRY(drop_nulls(scratch, &values, &groups, err));
        if (method == &approx_method) COL_TRY(vector_flatten(scratch, &values, &values, err));
        input = &values;
        rows = values.length;
    }
    if (rows) COL_TRY_ALLOC(method->add(accumulator, input, groups, rows), err);
    return COL_OK;
}

col_status accumulator_merge(col_accumulator *into, const uint32_t *to,
                             const col_accumulator *other, const uint32_t *from, size_t count,
                             col_error *err) {
    for (size_t i = 0; i < count; i++) __builtin_prefetch(state_of(into, to[i]));
    for (size_t i = 0; i < count; i++)
        COL_TRY_ALLOC(
            into->method->merge(into->aggregate, state_of(into, to[i]), state_of(other, from[i])),
            err);
    return COL_OK;
}

col_status accumulator_finish(const col_accumulator *accumulator, col_arena *arena,
                              const uint32_t *groups, size_t count, col_vector *out,
                              col_error *err) {
    const col_aggregate *aggregate = accumulator->aggregate;
    size_t width = form_width(aggregate->type.form);
    char *values;
    uint64_t *validity;
    ARENA_ARRAY(values, arena, count * width + sizeof(col_value), err);
    ARENA_NEW(validity, arena, bitmap_words(count), err);
    *out = (col_vector){&aggregate->type, count, .values = values};
    for (size_t i = 0; i < count; i++) {
        col_datum result = {0};
        if (!accumulator->method->finish(aggregate, state_of(accumulator, groups[i]), &result))
            return col_fail(err, COL_EDATA, "%s overflows %s; CAST its argument to a wider type",
                            aggregate->type.name, kind_table[aggregate->type.kind].name);
        memcpy(values + i * width, &result.value, sizeof result.value); /* The next overlaps it. */
        if (result.is_null)
            out->validity = validity;
        else
            bitmap_set(validity, i);
    }
    return COL_OK;
}

uint64_t accumulator_bytes(const col_accumulator *accumulator) {
    return accumulator->states.size + accumulator->strings.held + accumulator->sketch_bytes +
           accumulator->offered.size;
}

void accumulator_free(col_accumulator *accumulator) {
    if (accumulator->method == &approx_method)
        for (size_t i = 0; i < BUF_COUNT(&accumulator->states, col_sketch); i++)
            sketch_free(&BUF_ITEMS(&accumulator->states, col_sketch)[i]);
    buf_free(&accumulator->states);
    buf_free(&accumulator->offered);
    arena_free(&accumulator->strings);
}
