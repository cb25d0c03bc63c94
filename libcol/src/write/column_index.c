#include "write/column_index.h"

#include "format/encode.h"
#include "index/stripe_filter.h"

enum { ROUND = 256, TICK_RANGE = 1 << 15, TICKS_FROM = 2048 };

void column_index_init(col_column_index *index, const col_type *type, double fpp, col_cpu cpu) {
    *index = (col_column_index){.fpp = fpp, .page_load = fpp > 0 ? stripe_filter_load(fpp) : 0};
    tally_init(&index->group, type, cpu);
    tally_init(&index->stripe, type, cpu);
}

void column_index_reset(col_column_index *index) {
    tally_reset(&index->stripe);
    sketch_clear(&index->sketch);
    index->group_stats.size = index->stripe_hashes.size = index->blooms.size = 0;
}

void column_index_free(col_column_index *index) {
    tally_free(&index->group);
    tally_free(&index->stripe);
    sketch_free(&index->sketch);
    col_buf *buffers[] = {&index->group_stats,   &index->ticks.seen, &index->group_hashes,
                          &index->stripe_hashes, &index->blooms,     &index->scratch};
    for (size_t i = 0; i < COL_COUNT(buffers); i++) buf_free(buffers[i]);
}

/* ---- Distinct values ---- */

bool column_index_add_hashes(col_column_index *index, const uint64_t *hashes, size_t count) {
    if (index->fpp > 0) buf_append(&index->stripe_hashes, hashes, count * sizeof *hashes);
    return sketch_add(&index->sketch, hashes, count) && !index->stripe_hashes.failed;
}

static bool hash_values(col_column_index *index, const void *values, size_t count) {
    col_form form = index->group.type->form;
    uint64_t hashes[ROUND];
    for (size_t at = 0; at < count; at += ROUND) {
        size_t n = COL_MIN(count - at, ROUND);
        values_hash(form, (const char *)values + at * form_width(form), n, hashes);
        if (!column_index_add_hashes(index, hashes, n)) return false;
    }
    return true;
}

static bool flush_ticks(col_column_index *index) {
    col_tick_list *ticks = &index->ticks;
    if (!ticks->in_use) return true;
    ticks->in_use = false;
    uint8_t *seen = ticks->seen.data;
    int64_t values[ROUND];
    uint64_t span = (uint64_t)(ticks->max - ticks->min) + 1;
    for (uint64_t at = 0; at < span; at += ROUND) {
        size_t n = 0;
        uint64_t first = (uint64_t)ticks->min + at, end = first + COL_MIN(span - at, ROUND);
        for (uint64_t v = first; v != end; v++) {
            values[n] = (int64_t)v;
            n += seen[v % TICK_RANGE];
            seen[v % TICK_RANGE] = 0;
        }
        if (!hash_values(index, values, n)) return false;
    }
    return true;
}

static bool spans_few(int64_t min, int64_t max) {
    return (uint64_t)max - (uint64_t)min < TICK_RANGE;
}

static bool add_integers(col_column_index *index, const int64_t *values, size_t count) {
    col_tick_list *ticks = &index->ticks;
    int64_t min = index->group.stats.min.i64, max = index->group.stats.max.i64;
    /* The list is not worth its memory in the short stripes of a very wide table. */
    if (!spans_few(min, max) || (index->group.stats.count < TICKS_FROM && !ticks->seen.size))
        return hash_values(index, values, count);
    if (!ticks->seen.size) {
        if (!buf_reset(&ticks->seen, TICK_RANGE)) return false;
        memset(ticks->seen.data, 0, TICK_RANGE);
    }
    if (ticks->in_use && !spans_few(COL_MIN(min, ticks->min), COL_MAX(max, ticks->max)))
        if (!flush_ticks(index)) return false;
    ticks->min = ticks->in_use ? COL_MIN(min, ticks->min) : min;
    ticks->max = ticks->in_use ? COL_MAX(max, ticks->max) : max;
    ticks->in_use = true;
    uint8_t *seen = ticks->seen.data;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) seen[(uint64_t)values[i] % TICK_RANGE] = 1;
    return true;
}

/* Timestamps often come in order, and many rows in a row then share one. */
static bool add_wide(col_column_index *index, const col_i128 *values, size_t count) {
    col_i128 changes[ROUND];
    for (size_t at = 0; at < count; at += ROUND) {
        size_t n = 1;
        changes[0] = values[at];
        for (size_t i = at + 1; i < COL_MIN(count, at + ROUND); i++)
            if (values[i] != values[i - 1]) changes[n++] = values[i];
        if (!hash_values(index, changes, n)) return false;
    }
    return true;
}

/* ---- Bloom filters ---- */

static bool add_to_bloom(col_column_index *index, const void *values, size_t count) {
    const col_type *type = index->group.type;
    size_t width = form_width(type->form);
    uint64_t *hashes =
        buf_reserve(&index->group_hashes, count * BLOOM_VALUE_HASHES * sizeof *hashes);
    if (!hashes) return false;
    size_t n = 0;
    for (size_t i = 0; i < count; i++) {
        col_value value;
        memcpy(&value, (const char *)values + i * width, sizeof value); /* Vectors have slack. */
        n += bloom_hash_value(type, &value, hashes + n);
    }
    index->group_hashes.size += n * sizeof *hashes;
    return true;
}

/* Leaves each hash in the list once, so that a filter can be sized for what it holds. */
static bool remove_repeats(col_buf *list, col_buf *scratch) {
    uint64_t *hashes = BUF_ITEMS(list, uint64_t);
    size_t count = BUF_COUNT(list, uint64_t), kept = 0;
    unsigned bits = bit_width(count) + 1;
    uint32_t *slots = buf_reset(scratch, sizeof *slots << bits);
    if (!slots) return false;
    memset(slots, 0, scratch->size);
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = hashes[i];
        size_t at = hash * 0x9e3779b97f4a7c15 >> (64 - bits);
        while (slots[at] && hashes[slots[at] - 1] != hash) at = (at + 1) & low_bits(bits);
        if (slots[at]) continue;
        hashes[kept++] = hash;
        slots[at] = (uint32_t)kept;
    }
    list->size = kept * sizeof *hashes;
    return true;
}

static col_status finish_bloom(col_column_index *index, col_arena *arena, col_error *err) {
    COL_TRY_ALLOC(remove_repeats(&index->group_hashes, &index->scratch), err);
    size_t count = BUF_COUNT(&index->group_hashes, uint64_t);
    col_bloom bloom = bloom_plan(count, index->fpp);
    uint8_t *bits;
    ARENA_NEW(bits, arena, bloom.size, err);
    for (size_t i = 0; i < count; i++)
        bloom_add(&bloom, bits, BUF_ITEMS(&index->group_hashes, uint64_t)[i]);
    bloom.bits = bits;
    index->group_hashes.size = 0;
    buf_append(&index->blooms, &bloom, sizeof bloom);
    return buf_status(&index->blooms, err);
}

bool column_index_put_filter(col_column_index *index, col_buf *out) {
    if (!remove_repeats(&index->stripe_hashes, &index->scratch)) return false;
    size_t count = BUF_COUNT(&index->stripe_hashes, uint64_t);
    index->filter_offset = out->size;
    index->filter_pages = (uint32_t)((double)count / index->page_load) + 1;
    uint8_t *pages = buf_extend(out, (size_t)index->filter_pages * FILTER_PAGE_SIZE);
    if (pages)
        stripe_filter_build(BUF_ITEMS(&index->stripe_hashes, uint64_t), count, pages,
                            index->filter_pages);
    return pages;
}

/* ---- Values, groups and stripes ---- */

bool column_index_add(col_column_index *index, const void *values, size_t count) {
    if (count == 0) return true;
    if (!tally_values(&index->group, values, count)) return false;
    if (index->fpp > 0 && !add_to_bloom(index, values, count)) return false;
    switch (index->group.type->form) {
    case FORM_BOOL:
        return hash_values(index, &index->group.stats.min, 1) &&
               hash_values(index, &index->group.stats.max, 1);
    case FORM_I64: return add_integers(index, values, count);
    case FORM_I128: return add_wide(index, values, count);
    default: return hash_values(index, values, count);
    }
}

bool column_index_add_entries(col_column_index *index, const col_str *entries, size_t count) {
    return tally_bounds(&index->group, entries, count) &&
           (index->fpp == 0 || add_to_bloom(index, entries, count));
}

col_status column_index_end_group(col_column_index *index, col_arena *arena, col_error *err) {
    col_str encoded;
    COL_TRY(stats_encode(index->group.type, &index->group.stats, arena, &encoded, err));
    buf_append(&index->group_stats, &encoded, sizeof encoded);
    COL_TRY(buf_status(&index->group_stats, err));
    COL_TRY_ALLOC(tally_merge(&index->stripe, &index->group.stats), err);
    tally_reset(&index->group);
    return index->fpp > 0 ? finish_bloom(index, arena, err) : COL_OK;
}

bool column_index_end_stripe(col_column_index *index) {
    return flush_ticks(index);
}
