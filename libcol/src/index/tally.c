#include "index/tally.h"

void tally_init(col_tally *tally, const col_type *type, col_cpu cpu) {
    *tally = (col_tally){.type = type, .kernels = integer_kernels(cpu), .stats = stats_empty()};
}

void tally_reset(col_tally *tally) {
    tally->stats = stats_empty();
}

void tally_free(col_tally *tally) {
    buf_free(&tally->min_text);
    buf_free(&tally->max_text);
}

static bool keep_string(col_str *bound, col_buf *storage) {
    if (bound->ptr == (const char *)storage->data) return true;
    char *copy = buf_reset(storage, bound->len);
    if (!copy) {
        *bound = (col_str){empty_string, 0};
        return false;
    }
    if (bound->len) memcpy(copy, bound->ptr, bound->len);
    bound->ptr = copy;
    return true;
}

bool tally_merge(col_tally *tally, const col_stats *other) {
    col_stats *stats = &tally->stats;
    stats_merge(tally->type, stats, other);
    if (tally->type->form != FORM_STR || !stats->has_bounds) return true;
    bool kept = keep_string(&stats->min.str, &tally->min_text);
    return keep_string(&stats->max.str, &tally->max_text) && kept;
}

/* For `count` values; the caller fills in the bounds and the sum. */
static col_stats stats_of_values(size_t count) {
    col_stats stats = stats_empty();
    stats.no_values = false;
    stats.has_bounds = stats.exact = true;
    stats.count = count;
    return stats;
}

void tally_count(col_tally *tally, uint64_t count, uint64_t sum) {
    tally->stats.no_values &= count == 0;
    tally->stats.count += count;
    tally->stats.sum.i128 += sum;
}

/* The first sixteen bytes, padded with zeros, as a number that sorts as they do. */
static inline col_u128 leading_bytes(col_str s) {
    const uint8_t *mask = leading_mask(COL_MIN(s.len, 16));
    return (col_u128)__builtin_bswap64(load_u64(s.ptr) & load_u64(mask)) << 64 |
           __builtin_bswap64(load_u64(s.ptr + 8) & load_u64(mask + 8));
}

/* Moves the bounds out to the strings, and returns the length of the longest. */
static size_t widen_bounds(col_str *min, col_str *max, const col_str *strings, size_t count) {
    size_t longest = 0;
    for (const col_str *s = strings, *end = strings + count; s < end; s++) {
        /* Most strings lie between the bounds by their leading bytes alone. */
        col_u128 low = leading_bytes(*min), span = leading_bytes(*max) - low;
        low += span != 0;
        span -= span != 0;
        for (; s < end && leading_bytes(*s) - low < span; s++) longest = COL_MAX(longest, s->len);
        if (s == end) break;
        longest = COL_MAX(longest, s->len);
        if (str_compare(*s, *min) < 0)
            *min = *s;
        else if (str_compare(*s, *max) > 0)
            *max = *s;
    }
    return longest;
}

bool tally_bounds(col_tally *tally, const col_str *strings, size_t count) {
    col_stats *stats = &tally->stats;
    if (count == 0) return true;
    col_str min = stats->has_bounds ? stats->min.str : strings[0];
    col_str max = stats->has_bounds ? stats->max.str : strings[0];
    uint64_t longest = widen_bounds(&min, &max, strings, count);
    stats->no_values = false;
    stats->has_bounds = stats->exact = true;
    stats->max_length = COL_MAX(stats->max_length, longest);
    bool kept = keep_string(&min, &tally->min_text);
    kept &= keep_string(&max, &tally->max_text);
    stats->min.str = min;
    stats->max.str = max;
    return kept;
}

static col_stats stats_of_booleans(const uint8_t *values, size_t count) {
    col_stats stats = stats_of_values(count);
    size_t trues = 0;
    for (size_t i = 0; i < count; i++) trues += values[i];
    stats.min.boolean = trues == count;
    stats.max.boolean = trues > 0;
    stats.sum.i128 = trues;
    return stats;
}

static col_stats stats_of_integers(const col_tally *tally, const int64_t *values, size_t count) {
    col_stats stats = stats_of_values(count);
    col_extent extent = tally->kernels->extent(values, count);
    stats.min.i64 = extent.min;
    stats.max.i64 = extent.max;
    if ((col_i128)extent.min * count >= INT64_MIN && (col_i128)extent.max * count <= INT64_MAX)
        stats.sum.i128 = (int64_t)extent.sum;
    else
        for (size_t i = 0; i < count; i++) stats.sum.i128 += values[i];
    return stats;
}

static void tally_wide(col_tally *tally, const col_i128 *values, size_t count) {
    col_stats stats = stats_of_values(count);
    col_i128 min = values[0], max = values[0], sum = tally->stats.sum.i128;
    for (size_t i = 0; i < count; i++) {
        if (COL_UNLIKELY(values[i] < min)) min = values[i];
        if (COL_UNLIKELY(values[i] > max)) max = values[i];
    }
    stats.min.i128 = min;
    stats.max.i128 = max;
    /* In row order, so that an overflow does not depend on the batches. */
    stats.has_sum = tally->type->kind == KIND_DECIMAL;
    for (size_t i = 0; stats.has_sum && i < count; i++)
        stats.has_sum = !__builtin_add_overflow(sum, values[i], &sum);
    stats_merge(tally->type, &tally->stats, &stats);
    tally->stats.sum.i128 = sum;
}

static void tally_doubles(col_tally *tally, const double *values, size_t count) {
    col_stats stats = stats_of_values(count);
    double min = INFINITY, max = -INFINITY, sum = tally->stats.sum.f64;
    size_t nans = 0;
    for (size_t i = 0; i < count; i++) {
        min = values[i] < min ? values[i] : min;
        max = values[i] > max ? values[i] : max;
        sum += values[i]; /* In row order, so that the rounding does not depend on the batches. */
        nans += isnan(values[i]) != 0;
    }
    stats.min.f64 = nans == count ? (double)NAN : min;
    stats.max.f64 = nans ? (double)NAN : max;
    stats_merge(tally->type, &tally->stats, &stats);
    tally->stats.sum.f64 = sum;
}

bool tally_values(col_tally *tally, const void *values, size_t count) {
    if (count == 0) return true;
    col_stats stats;
    switch (tally->type->form) {
    case FORM_BOOL: stats = stats_of_booleans(values, count); break;
    case FORM_I64: stats = stats_of_integers(tally, values, count); break;
    case FORM_I128: tally_wide(tally, values, count); return true;
    case FORM_F64: tally_doubles(tally, values, count); return true;
    default: {
        uint64_t bytes = 0;
        for (size_t i = 0; i < count; i++) bytes += ((const col_str *)values)[i].len;
        tally_count(tally, count, bytes);
        return tally_bounds(tally, values, count);
    }
    }
    return tally_merge(tally, &stats);
}

bool sketch_values(col_sketch *sketch, col_form form, const void *values, size_t count) {
    uint64_t hashes[256];
    for (size_t at = 0; at < count; at += COL_COUNT(hashes)) {
        size_t n = COL_MIN(count - at, COL_COUNT(hashes));
        values_hash(form, (const char *)values + at * form_width(form), n, hashes);
        if (!sketch_add(sketch, hashes, n)) return false;
    }
    return true;
}

col_status tally_vector(col_tally *tally, col_sketch *sketch, const col_vector *vector,
                        col_arena *scratch, col_error *err) {
    col_form form = vector->type->form;
    col_vector plain;
    const void *values;
    size_t count;
    COL_TRY(vector_flatten(scratch, vector, &plain, err));
    COL_TRY(vector_present(scratch, &plain, &values, &count, err));
    tally->stats.no_nulls &= count == vector->length;
    if (!type_is_flat(vector->type)) {
        tally_count(tally, count, form == FORM_LIST ? vector->children[0].length : 0);
        return COL_OK;
    }
    COL_TRY_ALLOC(tally_values(tally, values, count), err);
    COL_TRY_ALLOC(!sketch || sketch_values(sketch, form, values, count), err);
    return COL_OK;
}
