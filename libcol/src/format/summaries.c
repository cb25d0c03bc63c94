/* What the tail says about columns: statistics of the file and of its stripes, and sketches. */
#include "format/internal.h"

col_status file_stats(const col_file *file, const col_type *column, col_arena *arena,
                      col_stats *out, col_error *err) {
    const Pb__Footer *footer = file->state->footer;
    *out = file->rows ? (col_stats){0} : stats_empty();
    if (file->rows == 0 || stored_id(file, column) >= footer->n_statistics) return COL_OK;
    COL_TRY(stats_decode(file, column, str_from_proto(footer->statistics[stored_id(file, column)]),
                         LEVEL_STRIPE_OR_FILE, file->rows, arena, out, err));

    const Pb__ColumnAddition *addition = column_addition(file, column);
    if (!addition || !type_is_flat(column) || out->no_values) return COL_OK;
    out->has_max_length = addition->has_longest;
    out->max_length = addition->longest;
    if (addition->has_total_length) {
        out->has_sum = true;
        out->sum.i128 = addition->total_length;
    }
    if (!addition->has_minimum || !addition->has_maximum) return COL_OK;
    out->has_bounds = out->exact = true;
    COL_TRY(value_from_bytes(column, str_from_proto(addition->minimum), &out->min, err));
    return value_from_bytes(column, str_from_proto(addition->maximum), &out->max, err);
}

uint64_t file_distinct(const col_file *file, const col_type *column) {
    return file->has_additions ? column_addition(file, column)->distinct : 0;
}

static col_status read_sketch(col_file_reader *reader, const Pb__ColumnAddition *addition,
                              col_sketch *into, col_error *err) {
    size_t size = addition->sketch_length;
    if (size > LARGEST_SKETCH) return col_fail_corrupt(err, "the sketch is too large");
    uint8_t *stored = buf_reset(&reader->scratch, size + LARGEST_SKETCH), *plain;
    COL_TRY_ALLOC(stored, err);
    COL_TRY(file_read(reader, addition->sketch_offset, stored, size, err));
    if (reader->io.checksums->of(stored, size) != addition->sketch_checksum)
        return col_fail_corrupt(err, "the sketch does not match its checksum");
    plain = stored;
    if (size && stored[0] == ZSTD_FIRST_BYTE) {
        plain = stored + size;
        COL_TRY(decompress_block(&reader->io.decompressor, CODEC_ZSTD, stored, size, plain,
                                 LARGEST_SKETCH, &size, err));
    }
    return sketch_merge_encoded(into, (col_str){(const char *)plain, size}, err);
}

col_status file_sketch(col_file_reader *reader, const col_type *column, col_sketch *into,
                       bool *found, col_error *err) {
    const Pb__ColumnAddition *addition = column_addition(reader->file, column);
    *found = addition && addition->has_sketch_length;
    col_status status = *found ? read_sketch(reader, addition, into, err) : COL_OK;
    if (status == COL_OK) return COL_OK;
    column_fail_within(column, status, err);
    return col_fail_within(err, status, "tail");
}

struct col_stripe_stats {
    const col_file *file;
    const Pb__Metadata *metadata;
};

col_status stripe_stats_load(col_file_reader *reader, col_arena *arena,
                             const col_stripe_stats **out, col_error *err) {
    const struct col_file_state *state = reader->file->state;
    col_stripe_stats *all;
    ARENA_NEW(all, arena, 1, err);
    all->file = reader->file;
    *out = all;
    if (state->metadata.size == 0) return COL_OK;
    const uint64_t *checksum = state->addition ? &state->addition->metadata_checksum : NULL;
    return read_message(reader, &state->metadata, checksum, &pb__metadata__descriptor,
                        "tail: the table of stripe statistics", arena, &all->metadata, err);
}

col_status stripe_stats_get(const col_stripe_stats *all, size_t stripe, const col_type *column,
                            col_arena *arena, col_stats *out, col_error *err) {
    const col_file *file = all->file;
    *out = (col_stats){0};
    if (!all->metadata || all->metadata->n_stripes != file->stripe_count) return COL_OK;
    const Pb__StripeStatistics *stats = all->metadata->stripes[stripe];
    if (stored_id(file, column) >= stats->n_columns) return COL_OK;
    col_status status =
        stats_decode(file, column, str_from_proto(stats->columns[stored_id(file, column)]),
                     LEVEL_STRIPE_OR_FILE, file->stripes[stripe].rows, arena, out, err);
    return status == COL_OK ? COL_OK : stripe_fail_within(stripe, column, status, err);
}
