/* Nulls and nesting. A column's streams hold entries only for rows whose parent is there, and
 * values only for entries that are not null; a vector has a slot for every row. */
#include "scan/column.h"

enum { ROUND = 2048, MOST_ROWS_PER_BYTE = 1040 };

col_status context_afford(const col_read_context *c, uint64_t bytes, col_error *err) {
    uint64_t limit = c->stripe.file->memory_limit;
    if (bytes <= limit && c->stripe_memory + c->batch_memory <= limit - bytes) return COL_OK;
    return col_fail(err, COL_ELIMIT,
                    "reading it needs more than the memory limit of %" PRIu64 " bytes", limit);
}

col_status context_slots(col_read_context *c, size_t count, size_t width, void *pointer,
                         col_error *err) {
    COL_TRY(context_afford(c, count * width, err));
    c->batch_memory += count * width;
    void *slots = arena_alloc(&c->batch_arena, count * width + COL_SLACK, 1);
    memcpy(pointer, &slots, sizeof slots);
    return slots ? COL_OK : col_fail_memory(err);
}

col_status column_reader_fail(const col_read_context *c, const col_column_reader *r,
                              col_status status, col_error *err) {
    return stripe_fail_within(c->stripe.index, r->stored, status, err);
}

col_status lengths_read(col_column_reader *r, int64_t *lengths, size_t count, uint64_t *total,
                        col_error *err) {
    COL_TRY(ints_read(r->extra, lengths, count, err));
    if (r->extra->kernels->sum_lengths(lengths, count, total)) return COL_OK;
    return stream_fail(&r->extra_stream, "a length is impossibly large", err);
}

/* ---- Nulls ---- */

static col_status read_validity(col_read_context *c, col_column_reader *r, size_t rows,
                                const uint64_t *parent, const uint64_t **out, size_t *value_count,
                                col_error *err) {
    size_t entries = parent ? c->slots->count_ones(parent, rows) : rows;
    *out = parent;
    *value_count = entries;
    if (!r->has_present) return COL_OK;
    uint64_t *present, *spread;
    COL_TRY(context_slots(c, bitmap_words(entries), sizeof *present, &present, err));
    COL_TRY(bits_read(&r->present, present, entries, err));
    *value_count = c->slots->count_ones(present, entries);
    if (*value_count == entries) return COL_OK;
    *out = present;
    if (!parent) return COL_OK;

    COL_TRY(context_slots(c, bitmap_words(rows), sizeof *spread, &spread, err));
    for (size_t word = 0, entry = 0; word < bitmap_words(rows); word++) {
        spread[word] = 0;
        for (uint64_t left = parent[word] & low_bits(rows - word * 64); left; left &= left - 1)
            spread[word] |= left & -left & -(uint64_t)bitmap_get(present, entry++);
    }
    *out = spread;
    return COL_OK;
}

/* ---- Reading ---- */

static col_status read_flat(col_read_context *c, col_column_reader *r, size_t count,
                            col_vector *out, col_error *err) {
    size_t width = r->has_dictionary ? sizeof(uint32_t) : form_width(r->type->form);
    col_value null = {.i128 = 0};
    void *slots;
    COL_TRY(context_slots(c, out->length, width, &slots, err));
    out->values = slots;
    if (r->has_dictionary) {
        COL_TRY(codes_read(c, r, slots, count, err));
        out->dictionary = &r->dictionary.vector; /* Filled in by dictionary_attach. */
    } else if (r->type->form == FORM_STR) {
        COL_TRY(strings_read(c, r, slots, count, err));
        out->blob = r->blob;
        null.str = (col_str){r->blob->bytes, 0};
    } else {
        COL_TRY(numbers_read(c, r, slots, count, err));
    }
    c->slots->spread(slots, width, &null, count, out->validity, out->length);
    return COL_OK;
}

static col_status read_offsets(col_read_context *c, col_column_reader *r, size_t count,
                               col_vector *out, col_error *err) {
    int64_t *lengths;
    uint32_t *offsets;
    uint64_t total;
    COL_TRY(context_slots(c, out->length, sizeof *lengths, &lengths, err));
    COL_TRY(context_slots(c, out->length + 1, sizeof *offsets, &offsets, err));
    COL_TRY(lengths_read(r, lengths, count, &total, err));
    const col_stripe *stripe = &c->stripe;
    if (total / MOST_ROWS_PER_BYTE > decompress_bound(stripe->file->codec, stripe->info->data_size))
        return stream_fail(&r->extra_stream, "the lists are longer than the stripe can hold", err);
    COL_TRY(check_element_count(total, err));
    c->slots->spread(lengths, sizeof *lengths, &(int64_t){0}, count, out->validity, out->length);
    offsets[0] = 0;
    for (size_t i = 0; i < out->length; i++) offsets[i + 1] = offsets[i] + (uint32_t)lengths[i];
    out->values = offsets;
    return COL_OK;
}

static col_status read_tags(col_column_reader *r, uint8_t *tags, size_t count, col_error *err) {
    COL_TRY(bytes_read(&r->bytes, tags, count, err));
    for (size_t i = 0; i < count; i++)
        if (tags[i] >= r->child_count)
            return stream_fail(&r->data_stream, "a union has an unknown tag", err);
    return COL_OK;
}

static col_status read_own(col_read_context *c, col_column_reader *r, const uint64_t *parent,
                           col_vector *out, col_error *err) {
    size_t count;
    COL_TRY(read_validity(c, r, out->length, parent, &out->validity, &count, err));
    if (type_is_flat(r->type)) return read_flat(c, r, count, out, err);
    if (r->type->form == FORM_LIST) return read_offsets(c, r, count, out, err);
    if (r->type->form == FORM_STRUCT) return COL_OK;
    uint8_t *tags;
    COL_TRY(context_slots(c, out->length, 1, &tags, err));
    COL_TRY(read_tags(r, tags, count, err));
    c->slots->spread(tags, 1, &(uint8_t){0}, count, out->validity, out->length);
    out->values = tags;
    return COL_OK;
}

static col_status read_child(col_read_context *c, col_column_reader *r, const col_vector *vector,
                             uint32_t index, col_vector *out, col_error *err) {
    col_column_reader *child = &r->children[index];
    if (r->type->form == FORM_LIST)
        return column_read(c, child, ((const uint32_t *)vector->values)[vector->length], NULL, out,
                           err);
    if (r->type->form == FORM_STRUCT)
        return column_read(c, child, vector->length, vector->validity, out, err);
    const uint64_t *tagged;
    COL_TRY(vector_tagged(&c->batch_arena, vector, index, &tagged, err));
    return column_read(c, child, vector->length, tagged, out, err);
}

col_status column_read(col_read_context *c, col_column_reader *r, size_t rows,
                       const uint64_t *parent, col_vector *out, col_error *err) {
    if (!r->stored) {
        COL_TRY(context_afford(c, rows * sizeof(col_value) * r->type->node_count, err));
        return vector_constant(&c->batch_arena, r->type, &(col_datum){.is_null = true}, rows, out,
                               err);
    }
    *out = (col_vector){.type = r->type, .length = rows};
    col_status status = read_own(c, r, parent, out, err);
    if (status != COL_OK) return column_reader_fail(c, r, status, err);
    col_vector *children;
    ARENA_ARRAY(children, &c->batch_arena, r->child_count, err);
    for (uint32_t i = 0; i < r->child_count; i++)
        COL_TRY(read_child(c, r, out, i, &children[i], err));
    out->children = children;
    return COL_OK;
}

/* ---- Skipping ---- */

/* Passes over bits, and counts the ones among them. */
static col_status skip_bits(col_byte_decoder *decoder, uint64_t count, uint64_t *ones,
                            col_error *err) {
    uint64_t bits[ROUND / 64 + 1];
    *ones = 0;
    for (size_t n; count; count -= n) {
        n = COL_MIN(count, ROUND);
        COL_TRY(bits_read(decoder, bits, n, err));
        *ones += bitmap_count(bits, n);
    }
    return COL_OK;
}

static col_status skip_lengths(col_column_reader *r, uint64_t count, uint64_t *total,
                               col_error *err) {
    int64_t lengths[ROUND + RUN_SLACK];
    *total = 0;
    for (size_t n; count; count -= n) {
        uint64_t sum;
        n = COL_MIN(count, ROUND);
        COL_TRY(lengths_read(r, lengths, n, &sum, err));
        if ((*total += sum) >> 60)
            return stream_fail(&r->extra_stream, "the lengths are impossibly large", err);
    }
    return COL_OK;
}

static col_status skip_tags(col_column_reader *r, uint64_t count, uint64_t *by_tag,
                            col_error *err) {
    uint8_t tags[ROUND];
    for (size_t n; count; count -= n) {
        n = COL_MIN(count, ROUND);
        COL_TRY(read_tags(r, tags, n, err));
        for (size_t i = 0; i < n; i++) by_tag[tags[i]]++;
    }
    return COL_OK;
}

/* *count comes in as the entries to skip, and goes out as those of a struct's or
 * list's children. */
static col_status skip_own(col_read_context *c, col_column_reader *r, uint64_t *count,
                           uint64_t *by_tag, col_error *err) {
    const col_type *type = r->stored;
    if (r->has_present) COL_TRY(skip_bits(&r->present, *count, count, err));
    uint64_t values = *count;
    if (type->kind == KIND_BOOLEAN) return skip_bits(&r->bytes, values, count, err);
    if (by_tag) return skip_tags(r, values, by_tag, err);
    if (type->kind == KIND_DECIMAL && !decimals_are_integers(c->stripe.file, type)) {
        ints_skip(r->extra, values);
        return decimals_skip(r, values, err);
    }
    if (type->form == FORM_LIST || (type->form == FORM_STR && !r->has_dictionary)) {
        COL_TRY(skip_lengths(r, values, count, err));
        stream_skip(&r->data_stream, *count);
    } else if (type->form == FORM_F64) {
        stream_skip(&r->data_stream,
                    values * (type->kind == KIND_FLOAT ? sizeof(float) : sizeof(double)));
    } else if (type->kind == KIND_TINYINT) {
        r->bytes.skip += values;
    } else if (type->form != FORM_STRUCT) {
        ints_skip(r->data, values);
        if (type_is_timestamp(type)) ints_skip(r->extra, values);
    }
    return COL_OK;
}

col_status column_skip(col_read_context *c, col_column_reader *r, uint64_t entries,
                       col_error *err) {
    if (!r->stored || entries == 0) return COL_OK;
    uint64_t *by_tag = NULL;
    if (r->type->form == FORM_UNION) ARENA_NEW(by_tag, &c->batch_arena, r->child_count, err);
    col_status status = skip_own(c, r, &entries, by_tag, err);
    if (status != COL_OK) return column_reader_fail(c, r, status, err);
    for (uint32_t i = 0; i < r->child_count; i++)
        COL_TRY(column_skip(c, &r->children[i], by_tag ? by_tag[i] : entries, err));
    return COL_OK;
}
