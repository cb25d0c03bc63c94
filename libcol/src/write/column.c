/* Turning vectors into a column's streams. Strings have a file of their own. */
#include "write/column.h"

enum { ROUND = LONGEST_RUN, LONGEST_VARINT = 10, LONGEST_WIDE_VARINT = 19 };

static bool open_stream(col_column_writer *w, col_out_stream *stream, col_stream_kind kind,
                        col_coding coding, bool is_signed) {
    *stream = (col_out_stream){.kind = kind, .coding = coding};
    if (coding != CODING_INTEGERS) return true;
    if (!(stream->integers = malloc(sizeof *stream->integers))) return false;
    stream->integers->kernels = w->kernels;
    stream->integers->is_signed = is_signed;
    stream->integers->pending_count = 0;
    return true;
}

static bool open_streams(col_column_writer *w) {
    col_out_stream *data = &w->data, *extra = &w->extra;
    if (w->type->kind == KIND_TINYINT)
        return open_stream(w, data, STREAM_DATA, CODING_BYTES, false);
    if (w->type->kind == KIND_DECIMAL)
        return open_stream(w, data, STREAM_DATA, CODING_RAW, false) &&
               open_stream(w, extra, STREAM_SECONDARY, CODING_INTEGERS, true);
    switch (w->type->form) {
    case FORM_BOOL: return open_stream(w, data, STREAM_DATA, CODING_BITS, false);
    case FORM_I64: return open_stream(w, data, STREAM_DATA, CODING_INTEGERS, true);
    case FORM_F64: return open_stream(w, data, STREAM_DATA, CODING_RAW, false);
    case FORM_UNION: return open_stream(w, data, STREAM_DATA, CODING_BYTES, false);
    case FORM_LIST: return open_stream(w, extra, STREAM_LENGTH, CODING_INTEGERS, false);
    case FORM_I128:
    case FORM_STR: {
        bool is_time = w->type->form == FORM_I128;
        return open_stream(w, data, STREAM_DATA, CODING_INTEGERS, is_time) &&
               open_stream(w, extra, is_time ? STREAM_SECONDARY : STREAM_LENGTH, CODING_INTEGERS,
                           false);
    }
    default: return true;
    }
}

col_status column_writer_init(col_column_writer *w, const col_type *type, double fpp, col_cpu cpu,
                              col_error *err) {
    *w = (col_column_writer){.type = type, .kernels = integer_kernels(cpu)};
    w->present = (col_out_stream){.kind = STREAM_PRESENT, .coding = CODING_BITS};
    column_index_init(&w->index, type, fpp, cpu);
    COL_TRY_ALLOC(open_streams(w), err);
    column_writer_reset(w);
    return COL_OK;
}

void column_writer_free(col_column_writer *w) {
    col_out_stream *streams[] = {&w->present, &w->data, &w->extra};
    for (size_t i = 0; i < COL_COUNT(streams); i++) {
        buf_free(&streams[i]->bytes);
        buf_free(&streams[i]->marks);
        buf_free(&streams[i]->stored);
        buf_free(&streams[i]->chunks);
        free(streams[i]->integers);
    }
    strings_free(&w->dictionary);
    column_index_free(&w->index);
}

void column_writer_reset(col_column_writer *w) {
    col_out_stream *streams[] = {&w->present, &w->data, &w->extra};
    for (size_t i = 0; i < COL_COUNT(streams); i++)
        streams[i]->bytes.size = streams[i]->marks.size = streams[i]->bit_count = 0;
    w->data.chunking = (col_chunking){0};
    w->data.stored.size = w->data.chunks.size = 0;
    w->has_nulls = false;
    if (w->type->form == FORM_STR) strings_reset(w);
    column_index_reset(&w->index);
}

/* ---- Bits ---- */

/* Appends the low `count` bits of a word whose other bits are zero. */
static inline void append_bits(col_out_stream *stream, uint64_t word, size_t count) {
    size_t at = stream->bit_count / 64, used = stream->bit_count % 64;
    if (!buf_reserve(&stream->bytes, 2 * sizeof word)) return;
    uint64_t *words = BUF_ITEMS(&stream->bytes, uint64_t);
    words[at] = (used ? words[at] : 0) | word << used;
    words[at + 1] = word >> 1 >> (63 - used);
    stream->bit_count += count;
    stream->bytes.size = bitmap_words(stream->bit_count) * sizeof word;
}

static void add_presence(col_column_writer *w, const col_vector *vector, const uint64_t *mask,
                         size_t value_count) {
    size_t rows = vector->length, entries = mask ? bitmap_count(mask, rows) : rows;
    if (!w->has_nulls) {
        uint64_t ones = w->present.bit_count;
        w->has_nulls = value_count < entries;
        w->present.bit_count = w->has_nulls ? 0 : ones + entries;
        if (!w->has_nulls) return;
        for (uint64_t at = 0; at < ones; at += 64)
            append_bits(&w->present, low_bits(ones - at), COL_MIN(ones - at, 64));
    }
    for (size_t at = 0; at < rows; at += 64) {
        uint64_t all = low_bits(rows - at), wanted = mask ? mask[at / 64] & all : all;
        uint64_t valid = vector->validity ? vector->validity[at / 64] & all : all;
        size_t count = COL_MIN(rows - at, 64);
        if (wanted != all) {
            uint64_t packed = 0;
            for (count = 0; wanted; wanted &= wanted - 1)
                packed |= (valid >> __builtin_ctzll(wanted) & 1) << count++;
            valid = packed;
        }
        append_bits(&w->present, valid, count);
    }
}

static void add_booleans(col_column_writer *w, const uint8_t *values, size_t count) {
    for (size_t at = 0; at < count; at += 64) {
        uint64_t word = 0;
        for (size_t i = 0; i < 64; i += 8) /* The product gathers the low bit of each byte. */
            word |=
                (load_u64(values + at + i) & 0x0101010101010101) * 0x0102040810204080 >> 56 << i;
        append_bits(&w->data, word & low_bits(count - at), COL_MIN(count - at, 64));
    }
}

/* ---- Numbers ---- */

static void add_tinyints(col_column_writer *w, const int64_t *values, size_t count) {
    uint8_t *out = buf_extend(&w->data.bytes, count);
    for (size_t i = 0; out && i < count; i++) out[i] = (uint8_t)values[i];
}

static void add_floats(col_column_writer *w, const double *values, size_t count) {
    float *out = buf_extend(&w->data.bytes, count * sizeof *out);
    for (size_t i = 0; out && i < count; i++) out[i] = (float)values[i];
}

static uint8_t *put_wide_varints(const col_i128 *values, size_t count, uint8_t *out) {
    for (size_t i = 0; i < count; i++) {
        col_u128 value = (col_u128)values[i] << 1 ^ (col_u128)(values[i] >> 127);
        for (; value >> 64; value >>= 7) *out++ = (uint8_t)(value | 0x80);
        out = put_varint(out, (uint64_t)value);
    }
    return out;
}

static void add_decimals(col_column_writer *w, const void *values, size_t count) {
    bool narrow = w->type->form == FORM_I64;
    uint8_t *out =
        buf_reserve(&w->data.bytes, count * (narrow ? LONGEST_VARINT : LONGEST_WIDE_VARINT));
    if (!out) return;
    uint8_t *end = narrow ? w->kernels->varints_write(values, count, out)
                          : put_wide_varints(values, count, out);
    w->data.bytes.size += (size_t)(end - out);
    ints_encode_repeat(w->extra.integers, w->type->scale, count, &w->extra.bytes);
}

/* Trailing zeros, from two to eight of them, are replaced by their count less one. */
static inline int64_t encode_nanos(uint32_t nanos) {
    if (nanos == 0 || nanos % 100) return (int64_t)nanos << 3;
    uint32_t zeros = 1;
    for (nanos /= 100; zeros < 7 && nanos % 10 == 0; nanos /= 10) zeros++;
    return (int64_t)nanos << 3 | zeros;
}

static col_status add_timestamps(col_column_writer *w, const col_i128 *values, size_t count,
                                 col_error *err) {
    int64_t seconds[ROUND], nanos[ROUND];
    for (size_t at = 0; at < count; at += ROUND) {
        size_t n = COL_MIN(count - at, ROUND);
        for (size_t i = 0; i < n; i++) {
            col_i128 value = values[at + i];
            seconds[i] = (int64_t)((uint64_t)timestamp_seconds(value) - TIMESTAMP_EPOCH);
            nanos[i] = encode_nanos(timestamp_nanos(value));
            if (value >= 0 || timestamp_nanos(value) < 1000000) continue;
            if (!timestamp_is_storable(value))
                return col_fail(err, COL_EDATA,
                                "ORC cannot hold a time within the last second of "
                                "1969; round it, or store the column as text");
            seconds[i]++; /* Readers take this second off again. */
        }
        ints_encode(w->data.integers, seconds, n, &w->data.bytes);
        ints_encode(w->extra.integers, nanos, n, &w->extra.bytes);
    }
    return COL_OK;
}

static col_status add_flat(col_stripe_context *context, col_column_writer *w, const void *values,
                           size_t count, col_error *err) {
    if (w->type->form == FORM_STR) return strings_add(context, w, values, count, err);
    COL_TRY_ALLOC(column_index_add(&w->index, values, count), err);
    switch (w->type->kind) {
    case KIND_BOOLEAN: add_booleans(w, values, count); break;
    case KIND_TINYINT: add_tinyints(w, values, count); break;
    case KIND_FLOAT: add_floats(w, values, count); break;
    case KIND_DOUBLE: buf_append(&w->data.bytes, values, count * sizeof(double)); break;
    case KIND_DECIMAL: add_decimals(w, values, count); break;
    case KIND_TIMESTAMP:
    case KIND_INSTANT: return add_timestamps(w, values, count, err);
    default: ints_encode(w->data.integers, values, count, &w->data.bytes);
    }
    return COL_OK;
}

/* ---- Nested types ---- */

static void add_lengths(col_column_writer *w, const col_vector *lists) {
    const uint32_t *offsets = lists->values;
    int64_t lengths[ROUND];
    for (size_t at = 0; at < lists->length; at += ROUND) {
        size_t n = 0;
        for (size_t i = at; i < COL_MIN(lists->length, at + ROUND); i++) {
            lengths[n] = offsets[i + 1] - offsets[i];
            n += vector_is_valid(lists, i);
        }
        ints_encode(w->extra.integers, lengths, n, &w->extra.bytes);
    }
}

static col_status add_children(col_stripe_context *context, const col_type *type,
                               const col_vector *vector, col_error *err) {
    for (uint32_t c = 0; c < type->child_count; c++) {
        const uint64_t *mask = type->form == FORM_STRUCT ? vector->validity : NULL;
        if (type->form == FORM_UNION)
            COL_TRY(vector_tagged(&context->scratch, vector, c, &mask, err));
        COL_TRY(column_add(context, &context->columns[type->children[c].id], &vector->children[c],
                           mask, err));
    }
    return COL_OK;
}

col_status column_add(col_stripe_context *context, col_column_writer *w, const col_vector *vector,
                      const uint64_t *mask, col_error *err) {
    col_vector plain;
    const void *values = NULL;
    size_t count;
    COL_TRY(vector_flatten(&context->scratch, vector, &plain, err));
    COL_TRY(vector_present(&context->scratch, &plain, &values, &count, err));
    add_presence(w, vector, mask, count);
    /* A null above counts too, unlike in Java, whose IS NULL on a field loses such rows. */
    w->index.group.stats.no_nulls &= count == vector->length;
    if (type_is_flat(w->type)) {
        col_status status = add_flat(context, w, values, count, err);
        return status == COL_OK ? COL_OK : column_fail_within(w->type, status, err);
    }
    bool is_list = w->type->form == FORM_LIST;
    tally_count(&w->index.group, count, is_list ? vector->children[0].length : 0);
    if (is_list) add_lengths(w, vector);
    if (w->type->form == FORM_UNION) buf_append(&w->data.bytes, values, count);
    return add_children(context, w->type, vector, err);
}

/* ---- Row groups ---- */

void out_stream_mark(col_out_stream *stream) {
    uint64_t size = stream->chunking.plain_size + stream->bytes.size;
    col_mark mark = {stream->coding == CODING_BITS ? stream->bit_count : size, 0, 0};
    if (stream->coding != CODING_NONE) buf_append(&stream->marks, &mark, sizeof mark);
}

void out_stream_flush(col_out_stream *stream) {
    if (stream->integers) ints_flush(stream->integers, &stream->bytes);
}

void column_start_group(col_column_writer *w) {
    out_stream_mark(&w->present);
    if (w->dictionary.active) return;
    out_stream_mark(&w->data);
    out_stream_mark(&w->extra);
}

col_status column_end_group(col_stripe_context *context, col_column_writer *w, col_error *err) {
    if (w->dictionary.active) COL_TRY(strings_end_group(w, err));
    out_stream_flush(&w->data);
    out_stream_flush(&w->extra);
    const col_stats *stats = &w->index.group.stats;
    if (stats->has_bounds &&
        !(value_fits(w->type, &stats->min) && value_fits(w->type, &stats->max)))
        return column_fail_within(
            w->type, col_fail(err, COL_EDATA, "a value lies outside the range of its type"), err);
    return column_index_end_group(&w->index, &context->stripe, err);
}
