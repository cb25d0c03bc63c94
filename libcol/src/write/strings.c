/* String columns. Each stripe starts with a dictionary, and gives it up if it does not pay. The
 * verdicts fall at fixed counts of values, so they do not depend on the batches. */
#include "base/limits.h"
#include "type/utf8.h"
#include "write/column.h"

enum {
    ROUND = LONGEST_RUN,
    FIRST_LOOK = 2048,       /* Values after which a column of unique strings is recognised. */
    LARGE_DICTIONARY = 2048, /* Its entries are no longer in the cache when a row group ends. */
    SMALL_DICTIONARY = 64,   /* Always kept: it makes filters and grouping fast. */
};

void strings_reset(col_column_writer *w) {
    col_dictionary_state *d = &w->dictionary;
    dictionary_clear(&d->entries);
    d->codes.size = d->group_ends.size = d->value_bytes = 0;
    d->bounds_by_row = false;
    /* Binary has no dictionary encoding, and char's entries are not the values that are indexed. */
    d->active = w->type->kind == KIND_STRING || w->type->kind == KIND_VARCHAR;
    w->data.coding = d->active ? CODING_INTEGERS : CODING_RAW;
}

void strings_free(col_dictionary_state *d) {
    dictionary_free(&d->entries);
    buf_free(&d->codes);
    buf_free(&d->group_ends);
    buf_free(&d->used);
    buf_free(&d->new_hashes);
}

static uint64_t total_length(const col_str *strings, size_t count) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) total += strings[i].len;
    return total;
}

/* At most ROUND strings. */
static void put_direct(col_column_writer *w, const col_str *strings, size_t count) {
    int64_t lengths[ROUND];
    char *out = buf_extend(&w->data.bytes, total_length(strings, count));
    if (!out) return;
    for (size_t i = 0; i < count; i++) {
        col_str s = strings[i];
        str_copy_loose(out, s);
        out += lengths[i] = (int64_t)s.len;
    }
    ints_encode(w->extra.integers, lengths, count, &w->extra.bytes);
}

static void put_codes(col_column_writer *w, const uint32_t *codes, size_t count) {
    if (w->dictionary.active) {
        int64_t wide[ROUND];
        for (size_t i = 0; i < count; i++) wide[i] = codes[i];
        ints_encode(w->data.integers, wide, count, &w->data.bytes);
        return;
    }
    col_str strings[ROUND];
    for (size_t i = 0; i < count; i++)
        strings[i] = dictionary_entry(&w->dictionary.entries, codes[i]);
    put_direct(w, strings, count);
}

/* Writes what has been gathered to the streams, as codes or as strings, group by group. */
static void replay(col_column_writer *w, bool group_is_open) {
    const col_dictionary_state *d = &w->dictionary;
    size_t finished = BUF_COUNT(&d->group_ends, size_t);
    for (size_t group = 0, at = 0; group < finished + group_is_open; group++) {
        size_t end = group < finished ? BUF_ITEMS(&d->group_ends, size_t)[group]
                                      : BUF_COUNT(&d->codes, uint32_t);
        out_stream_mark(&w->data);
        if (!d->active) out_stream_mark(&w->extra);
        for (size_t n; at < end; at += n)
            put_codes(w, BUF_ITEMS(&d->codes, uint32_t) + at, n = COL_MIN(end - at, ROUND));
        if (group == finished) break;
        out_stream_flush(&w->data);
        out_stream_flush(&w->extra);
    }
}

static void give_up(col_column_writer *w, bool group_is_open) {
    w->dictionary.active = false;
    w->data.coding = CODING_RAW;
    replay(w, group_is_open);
}

/* Shows the index each entry that the open group uses, in the order in which they lie in memory. */
static col_status index_used_entries(col_column_writer *w, col_error *err) {
    col_dictionary_state *d = &w->dictionary;
    size_t finished = BUF_COUNT(&d->group_ends, size_t), entry_count = d->entries.count;
    size_t first = finished ? BUF_ITEMS(&d->group_ends, size_t)[finished - 1] : 0;
    size_t end = BUF_COUNT(&d->codes, uint32_t);
    const uint32_t *codes = BUF_ITEMS(&d->codes, uint32_t);
    col_str entries[ROUND];
    if (d->bounds_by_row) return COL_OK;
    if ((end - first) * 32 < entry_count) { /* A short stride: the flags would cost the most. */
        for (size_t n; first < end; first += n) {
            n = COL_MIN(end - first, ROUND);
            for (size_t i = 0; i < n; i++)
                entries[i] = dictionary_entry(&d->entries, codes[first + i]);
            COL_TRY_ALLOC(column_index_add_entries(&w->index, entries, n), err);
        }
        return COL_OK;
    }
    uint8_t *used = buf_reset(&d->used, entry_count);
    COL_TRY_ALLOC(used, err);
    memset(used, 0, entry_count);
#pragma GCC unroll 4
    for (size_t i = first; i < end; i++) used[codes[i]] = 1;
    for (uint32_t code = 0; code < entry_count;) {
        uint32_t picked[ROUND] = {0};
        size_t n = 0;
        for (uint32_t stop = (uint32_t)COL_MIN(entry_count, code + ROUND); code < stop; code++) {
            picked[n] = code;
            n += used[code];
        }
        for (size_t i = 0; i < n; i++) {
            entries[i] = dictionary_entry(&d->entries, picked[i]);
            __builtin_prefetch(entries[i].ptr);
        }
        COL_TRY_ALLOC(column_index_add_entries(&w->index, entries, n), err);
    }
    return COL_OK;
}

static col_status give_up_within_group(col_column_writer *w, col_error *err) {
    COL_TRY(index_used_entries(w, err));
    give_up(w, true);
    return COL_OK;
}

static col_status add_coded(col_column_writer *w, const col_str *strings, size_t count,
                            uint64_t bytes, col_error *err) {
    col_dictionary_state *d = &w->dictionary;
    uint32_t *codes = buf_extend(&d->codes, count * sizeof *codes);
    d->new_hashes.size = 0;
    COL_TRY_ALLOC(codes && dictionary_encode(&d->entries, strings, count, codes, &d->new_hashes),
                  err);
    COL_TRY_ALLOC(column_index_add_hashes(&w->index, BUF_ITEMS(&d->new_hashes, uint64_t),
                                          BUF_COUNT(&d->new_hashes, uint64_t)),
                  err);
    if (d->bounds_by_row) COL_TRY_ALLOC(column_index_add_entries(&w->index, strings, count), err);
    d->value_bytes += bytes;
    tally_count(&w->index.group, count, bytes);
    bool unique = BUF_COUNT(&d->codes, uint32_t) == FIRST_LOOK &&
                  d->entries.count > FIRST_LOOK - FIRST_LOOK / 200;
    return unique ? give_up_within_group(w, err) : COL_OK;
}

static col_status check_lengths(const col_type *type, const col_str *strings, size_t count,
                                col_error *err) {
    size_t limit =
        type->max_length ? COL_MIN(type->max_length, LIMIT_CELL_BYTES) : LIMIT_CELL_BYTES;
    for (size_t i = 0; i < count; i++) {
        if (strings[i].len <= limit) continue;
        if (strings[i].len > LIMIT_CELL_BYTES)
            return col_fail(err, COL_ELIMIT, "a value is longer than %d bytes", LIMIT_CELL_BYTES);
        if (utf8_count(strings[i]) > limit)
            return col_fail(err, COL_EDATA, "\"%.*s\" is longer than %zu characters",
                            STR_QUOTE(strings[i]), limit);
    }
    return COL_OK;
}

/* At most ROUND strings. */
static col_status add_chars(col_stripe_context *context, col_column_writer *w,
                            const col_str *strings, size_t count, col_error *err) {
    col_str values[ROUND + COL_SLACK / sizeof(col_str)];
    if (w->type->max_length > LIMIT_CELL_BYTES / 4)
        return col_fail(err, COL_ELIMIT, "its padding is longer than a value may be");
    for (size_t i = 0; i < count; i++) {
        values[i] = strings[i];
        while (values[i].len && values[i].ptr[values[i].len - 1] == ' ') values[i].len--;
    }
    COL_TRY(check_lengths(w->type, values, count, err));
    COL_TRY_ALLOC(column_index_add(&w->index, values, count), err);
    for (size_t i = 0; i < count; i++) {
        size_t padding = w->type->max_length - utf8_count(values[i]);
        char *padded;
        ARENA_ARRAY(padded, &context->scratch, values[i].len + padding, err);
        memset(mempcpy(padded, values[i].ptr, values[i].len), ' ', padding);
        values[i] = (col_str){padded, values[i].len + padding};
    }
    put_direct(w, values, count);
    return COL_OK;
}

static col_status add_round(col_column_writer *w, const col_str *strings, size_t count,
                            col_error *err) {
    col_dictionary_state *d = &w->dictionary;
    uint64_t bytes = total_length(strings, count);
    if (w->type->max_length || bytes > LIMIT_CELL_BYTES)
        COL_TRY(check_lengths(w->type, strings, count, err));
    if (d->active && d->entries.bytes.size + bytes > DICTIONARY_MOST_BYTES)
        COL_TRY(give_up_within_group(w, err));
    if (d->active) return add_coded(w, strings, count, bytes, err);
    COL_TRY_ALLOC(column_index_add(&w->index, strings, count), err);
    put_direct(w, strings, count);
    return COL_OK;
}

col_status strings_add(col_stripe_context *context, col_column_writer *w, const col_str *strings,
                       size_t count, col_error *err) {
    for (size_t n; count; strings += n, count -= n) {
        size_t coded = BUF_COUNT(&w->dictionary.codes, uint32_t);
        n = COL_MIN(count, ROUND);
        if (w->dictionary.active && coded < FIRST_LOOK) n = COL_MIN(n, FIRST_LOOK - coded);
        COL_TRY(w->type->kind == KIND_CHAR ? add_chars(context, w, strings, n, err)
                                           : add_round(w, strings, n, err));
        if (!w->dictionary.active) COL_TRY(column_drain(context, w, err));
    }
    return COL_OK;
}

col_status strings_end_group(col_column_writer *w, col_error *err) {
    col_dictionary_state *d = &w->dictionary;
    size_t count = BUF_COUNT(&d->codes, uint32_t);
    COL_TRY(index_used_entries(w, err));
    buf_append(&d->group_ends, &count, sizeof count);
    /* A bloom filter would have to hash every row. */
    d->bounds_by_row = d->entries.count > LARGE_DICTIONARY && w->index.fpp == 0;
    /* So few repeats this far in mean that a whole stripe will not have many. */
    if (count >= (size_t)4 * FIRST_LOOK && d->entries.count > count - count / 20) give_up(w, false);
    return buf_status(&d->group_ends, err);
}

col_status strings_seal(col_column_writer *w, col_error *err) {
    col_dictionary_state *d = &w->dictionary;
    size_t count = BUF_COUNT(&d->codes, uint32_t), entry_count = d->entries.count;
    uint64_t coded_size = d->entries.bytes.size + entry_count + count * bit_width(entry_count) / 8;
    bool small = entry_count <= SMALL_DICTIONARY && entry_count < count;
    if (!small && coded_size >= d->value_bytes + count) {
        give_up(w, false);
        return COL_OK;
    }
    replay(w, false);
    int64_t lengths[ROUND];
    for (uint32_t code = 0; code < entry_count;) {
        size_t n = 0;
        while (n < ROUND && code < entry_count)
            lengths[n++] = (int64_t)dictionary_entry(&d->entries, code++).len;
        ints_encode(w->extra.integers, lengths, n, &w->extra.bytes);
    }
    out_stream_flush(&w->extra);
    return buf_status(&w->extra.bytes, err);
}
