/* Reading a stripe's indexes: row indexes, ORC's bloom filters, and our stripe filters. */
#include "format/internal.h"
#include "index/stripe_filter.h"

static col_status within(const col_stripe *stripe, const col_type *column, col_status status,
                         col_error *err) {
    return status == COL_OK ? COL_OK : stripe_fail_within(stripe->index, column, status, err);
}

static col_status read_row_index(col_file_reader *reader, const col_stripe *stripe,
                                 const col_region *region, col_arena *arena,
                                 const col_index_entry **out, col_error *err) {
    Pb__RowIndex *index;
    COL_TRY(read_message(reader, region, NULL, &pb__row_index__descriptor, "the row index", arena,
                         &index, err));
    if (index->n_entries < stripe->group_count) return COL_OK; /* Of no use; the data may be. */
    col_index_entry *entries;
    ARENA_NEW(entries, arena, stripe->group_count, err);
    for (size_t i = 0; i < stripe->group_count; i++) {
        const Pb__RowIndexEntry *entry = index->entries[i];
        if (entry->n_positions)
            entries[i].positions =
                (col_positions){entry->positions, entry->positions + entry->n_positions};
        entries[i].encoded_stats = str_from_proto(entry->statistics);
    }
    *out = entries;
    return COL_OK;
}

col_status row_index_load(col_file_reader *reader, const col_stripe *stripe, const col_type *column,
                          col_arena *arena, const col_index_entry **out, col_error *err) {
    const col_region *region = stripe->columns[column->id].streams[STREAM_ROW_INDEX];
    *out = NULL;
    if (!region || !stripe->file->stride) return COL_OK;
    return within(stripe, column, read_row_index(reader, stripe, region, arena, out, err), err);
}

col_status row_group_stats(const col_stripe *stripe, const col_type *column,
                           const col_index_entry *entries, size_t group, col_arena *arena,
                           col_stats *out, col_error *err) {
    uint64_t rows = stripe_group_start(stripe, group + 1) - stripe_group_start(stripe, group);
    col_status status = stats_decode(stripe->file, column, entries[group].encoded_stats,
                                     LEVEL_ROW_GROUP, rows, arena, out, err);
    return within(stripe, column, status, err);
}

static col_status read_blooms(col_file_reader *reader, const col_stripe *stripe,
                              const col_region *region, col_arena *arena, const col_bloom **out,
                              col_error *err) {
    Pb__BloomIndex *index;
    COL_TRY(read_message(reader, region, NULL, &pb__bloom_index__descriptor,
                         "the list of bloom filters", arena, &index, err));
    if (index->n_filters < stripe->group_count) return COL_OK;
    col_bloom *blooms;
    ARENA_ARRAY(blooms, arena, stripe->group_count, err);
    for (size_t i = 0; i < stripe->group_count; i++) {
        const Pb__BloomFilter *filter = index->filters[i];
        size_t size = filter->bits.len;
        if (size == 0 || size % 8 || size > INT32_MAX / 8) return COL_OK;
        /* Asking for fewer bits than were set is safe, and bounds the work. */
        blooms[i] =
            (col_bloom){filter->bits.data, size, COL_MIN(filter->hash_count, BLOOM_MOST_HASHES)};
    }
    *out = blooms;
    return COL_OK;
}

col_status blooms_load(col_file_reader *reader, const col_stripe *stripe, const col_type *column,
                       col_arena *arena, const col_bloom **out, col_error *err) {
    const col_region *region = stripe->columns[column->id].streams[STREAM_BLOOM];
    *out = NULL;
    if (!region || !type_is_flat(column)) return COL_OK;
    return within(stripe, column, read_blooms(reader, stripe, region, arena, out, err), err);
}

/* ---- Stripe filters ---- */

/* A read costs about as much as copying this many pages. */
enum { PAGES_PER_READ = 16 };

static uint32_t filter_pages(const col_file *file, size_t stripe, const col_type *column) {
    const Pb__ColumnAddition *addition = column_addition(file, column);
    return addition && addition->n_filter_pages ? addition->filter_pages[stripe] : 0;
}

uint64_t stripe_filter_size(const col_file *file, size_t stripe, const col_type *column) {
    return (uint64_t)filter_pages(file, stripe, column) * FILTER_PAGE_SIZE;
}

static col_status read_pages(col_file_reader *reader, size_t stripe, const col_type *column,
                             uint32_t first, uint32_t count, col_error *err) {
    const col_file *file = reader->file;
    const col_stripe_info *info = &file->stripes[stripe];
    uint64_t offset = column_addition(file, column)->filter_offsets[stripe];
    if ((col_u128)offset + stripe_filter_size(file, stripe, column) >
        info->index_size + info->data_size)
        return col_fail_corrupt(err, "the stripe filter runs past its stripe");
    size_t size = (size_t)count * FILTER_PAGE_SIZE;
    uint8_t *pages = buf_reset(&reader->scratch, size);
    COL_TRY_ALLOC(pages, err);
    offset += info->offset + (uint64_t)first * FILTER_PAGE_SIZE;
    COL_TRY(file_read(reader, offset, pages, size, err));
    for (uint32_t i = 0; i < count; i++)
        if (!stripe_filter_page_is_intact(pages + (size_t)i * FILTER_PAGE_SIZE, first + i))
            return col_fail_corrupt(err, "the stripe filter does not match its checksum");
    return COL_OK;
}

static col_status probe(col_file_reader *reader, size_t stripe, const col_type *column,
                        const col_value *values, size_t count, bool *possible, col_error *err) {
    uint32_t page_count = filter_pages(reader->file, stripe, column);
    bool whole = count > 1 && count > page_count / PAGES_PER_READ;
    if (whole) COL_TRY(read_pages(reader, stripe, column, 0, page_count, err));
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = value_hash(column->form, &values[i]);
        uint32_t page = stripe_filter_page(hash, page_count);
        if (!whole) COL_TRY(read_pages(reader, stripe, column, page, 1, err));
        const uint8_t *bytes = reader->scratch.data + (whole ? (size_t)page * FILTER_PAGE_SIZE : 0);
        if (stripe_filter_test(bytes, hash, page_count)) return COL_OK;
    }
    *possible = false;
    return COL_OK;
}

col_status stripe_filter_probe(col_file_reader *reader, size_t stripe, const col_type *column,
                               const col_value *values, size_t count, bool *possible,
                               col_error *err) {
    *possible = true;
    if (!filter_pages(reader->file, stripe, column) || !type_is_flat(column)) return COL_OK;
    col_status status = probe(reader, stripe, column, values, count, possible, err);
    return status == COL_OK ? COL_OK : stripe_fail_within(stripe, column, status, err);
}

col_status stripe_filter_read(col_file_reader *reader, size_t stripe, const col_type *column,
                              col_arena *arena, const uint8_t **pages, uint32_t *page_count,
                              col_error *err) {
    *pages = NULL;
    *page_count = filter_pages(reader->file, stripe, column);
    if (*page_count == 0) return COL_OK;
    col_status status = read_pages(reader, stripe, column, 0, *page_count, err);
    if (status != COL_OK) return stripe_fail_within(stripe, column, status, err);
    *pages = (const uint8_t *)arena_copy(arena, reader->scratch.data, reader->scratch.size);
    return *pages ? COL_OK : col_fail_memory(err);
}
