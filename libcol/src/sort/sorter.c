#include "sort/sorter.h"

#include <sys/mman.h>

enum {
    SPAN_ROWS = 256, /* Encoded together: they stay in the cache from column to column. */
    HUGE_PAGE = 2 << 20,
    ENTRY_COST = 2 * sizeof(col_entry), /* An entry, and its spare for sorting. */
    TRIM_SLACK = 1024, /* Rows over the limit that are gathered before it pays to trim. */
};
#define LIMIT_ROW_BYTES UINT32_MAX

static size_t rows_in_hand(const col_sorter *sorter) {
    return BUF_COUNT(&sorter->entries, col_entry);
}

/* Blocks grow with the sort. Sorted rows are visited at random, and on small pages finding a row's
 * page costs more than fetching the row, so full-grown blocks are huge pages. */
static bool renew_block(const col_sorter *sorter, col_buf *block, size_t size) {
    assert(size > 0);
    size_t usual = COL_MIN(sorter->held, sorter->budget / 8);
    buf_free(block);
    if (usual < HUGE_PAGE || size > HUGE_PAGE / 8)
        return buf_grow(block, size * COL_MAX(COL_MIN(usual, HUGE_PAGE) / size, 1) + size / 8);
    block->data = aligned_alloc(HUGE_PAGE, HUGE_PAGE);
    if (!block->data) return false;
    (void)madvise(block->data, HUGE_PAGE, MADV_HUGEPAGE); /* Only a hint. */
    block->capacity = HUGE_PAGE - COL_SLACK;
    return true;
}

/* Room for some rows, followed by slack for their overrun; NULL when out of memory. */
static uint8_t *reserve_rows(col_sorter *sorter, size_t size) {
    for (;; sorter->block++) {
        if (sorter->block == BUF_COUNT(&sorter->blocks, col_buf))
            buf_append(&sorter->blocks, &(col_buf){0}, sizeof(col_buf));
        if (sorter->blocks.failed) return NULL;
        col_buf *block = BUF_ITEMS(&sorter->blocks, col_buf) + sorter->block;
        if (!block->size && size >= block->capacity && !renew_block(sorter, block, size))
            return NULL;
        if (size >= block->capacity - block->size) continue;
        sorter->held += size;
        return buf_extend(block, size);
    }
}

static void forget_rows(col_sorter *sorter) {
    for (size_t i = 0; i < BUF_COUNT(&sorter->blocks, col_buf); i++) {
        col_buf *block = BUF_ITEMS(&sorter->blocks, col_buf) + i;
        if (block->capacity > 2 * (size_t)HUGE_PAGE) buf_free(block); /* Made for huge rows. */
        block->size = 0;
    }
    sorter->block = sorter->entries.size = sorter->held = 0;
}

static col_status add_span(col_sorter *sorter, size_t split, const col_batch *batch, col_span span,
                           col_error *err) {
    const col_sort_key *keys = sorter->request->keys;
    size_t key_count = sorter->request->key_count;
    uint64_t key_sizes[SPAN_ROWS] = {0}, value_sizes[SPAN_ROWS] = {0}, total = 0;
    for (size_t k = 0; k < key_count; k++)
        key_measure(&batch->columns[keys[k].column], span, key_sizes);
    for (size_t c = 0; c < batch->column_count; c++)
        COL_TRY(values_measure(&sorter->scratch, &batch->columns[c], span, value_sizes, err));

    col_row_header headers[SPAN_ROWS];
    for (size_t i = 0; i < span.count; i++) {
        uint64_t size = ROW_HEADER + key_sizes[i] + value_sizes[i];
        if (size > LIMIT_ROW_BYTES)
            return col_fail(err, COL_ELIMIT, "a row of over 4 GiB is too large to sort");
        headers[i] = (col_row_header){(uint32_t)size, (uint32_t)key_sizes[i], split};
        sorter->value_bytes += value_sizes[i];
        total += size;
    }
    uint8_t *row = reserve_rows(sorter, total), *at[SPAN_ROWS];
    col_entry *entries = buf_extend(&sorter->entries, span.count * sizeof *entries);
    COL_TRY_ALLOC(row && entries, err);

    for (size_t i = 0, offset = ROW_HEADER; i < span.count; offset += headers[i++].size)
        at[i] = row + offset;
    for (size_t k = 0; k < key_count; k++)
        key_write(&batch->columns[keys[k].column], &keys[k], span, at);
    for (size_t c = 0; c < batch->column_count; c++)
        COL_TRY(values_write(&sorter->scratch, &batch->columns[c], span, at, err));
    for (size_t i = 0; i < span.count; row += headers[i++].size) {
        memcpy(row, &headers[i], ROW_HEADER);
        entries[i] = (col_entry){row_key_word(row, 0), row};
    }
    return COL_OK;
}

static col_status lower_bar(col_sorter *sorter, const col_entry *last, col_error *err) {
    col_arena *arena = &sorter->bar_arena;
    arena_reset(arena);
    col_entry copy = {.row = (uint8_t *)arena_copy(arena, last->row, row_header(last->row).size)};
    COL_TRY_ALLOC(copy.row, err);
    col_batch row;
    COL_TRY(rows_read(arena, sorter->schema, &copy, 1, &row, err));
    sorter->bar = vector_get(&row.columns[sorter->request->keys[0].column], 0);
    sorter->has_bar = true;
    return COL_OK;
}

/* Sorts the entries, and drops those past the limit. */
static col_status sort_in_hand(col_sorter *sorter, col_error *err) {
    col_entry *entries = BUF_ITEMS(&sorter->entries, col_entry);
    col_entry *spare = buf_reset(&sorter->spare, sorter->entries.size);
    COL_TRY_ALLOC(spare, err);
    entries_sort(entries, spare, rows_in_hand(sorter));
    uint64_t limit = sorter->request->limit;
    if (rows_in_hand(sorter) < limit) return COL_OK;
    sorter->entries.size = limit * sizeof *entries;
    return lower_bar(sorter, &entries[limit - 1], err);
}

static col_status add_run(col_sorter *sorter, col_run run, col_error *err) {
    buf_append(&sorter->runs, &run, sizeof run);
    return buf_status(&sorter->runs, err);
}

static col_status spill_in_hand(col_sorter *sorter, col_error *err) {
    col_run run = {0};
    COL_TRY(sort_in_hand(sorter, err));
    COL_TRY(spill_write(&sorter->spill, BUF_ITEMS(&sorter->entries, col_entry),
                        rows_in_hand(sorter), &run, err));
    forget_rows(sorter);
    return add_run(sorter, run, err);
}

/* Keeps the rows within the limit, and moves them together. */
static col_status trim_in_hand(col_sorter *sorter, col_error *err) {
    COL_TRY(sort_in_hand(sorter, err));
    col_entry *entries = BUF_ITEMS(&sorter->entries, col_entry);
    size_t count = rows_in_hand(sorter);
    col_buf *kept = &sorter->spare;
    kept->size = 0;
    for (size_t i = 0; i < count; i++)
        buf_append(kept, entries[i].row, row_header(entries[i].row).size);
    COL_TRY(buf_status(kept, err));
    forget_rows(sorter);
    uint8_t *row = reserve_rows(sorter, kept->size);
    COL_TRY_ALLOC(row, err);
    memcpy(row, kept->data, kept->size);
    for (size_t i = 0; i < count; row += row_header(row).size) entries[i++].row = row;
    sorter->entries.size = count * sizeof *entries;
    return COL_OK;
}

static col_status drop_over_bar(col_sorter *sorter, col_batch *batch, col_error *err) {
    const col_sort_key *key = sorter->request->keys;
    uint32_t *rows;
    ARENA_ARRAY(rows, &sorter->scratch, batch->rows, err);
    /* A row that ties on every key came later than the bar's, and so follows it. */
    size_t count = rows_under_bar(&batch->columns[key->column], key, &sorter->bar,
                                  sorter->request->key_count > 1, rows);
    if (count && count < batch->rows)
        return batch_take(&sorter->scratch, batch, rows, count, batch, err);
    batch->rows = count;
    return COL_OK;
}

col_status sorter_add(col_sorter *sorter, size_t split, const col_batch *batch, col_error *err) {
    col_batch wanted = *batch;
    arena_reset(&sorter->scratch);
    if (sorter->has_bar) COL_TRY(drop_over_bar(sorter, &wanted, err));
    for (size_t first = 0; first < wanted.rows; first += SPAN_ROWS) {
        col_span span = {first, COL_MIN(wanted.rows - first, SPAN_ROWS)};
        COL_TRY(add_span(sorter, split, &wanted, span, err));
        size_t rows = rows_in_hand(sorter);
        if (rows >= TRIM_SLACK && (rows - TRIM_SLACK) / 2 >= sorter->request->limit) {
            COL_TRY(trim_in_hand(sorter, err));
        } else if (sorter->held + rows * ENTRY_COST > sorter->budget || rows > INT32_MAX) {
            COL_TRY(spill_in_hand(sorter, err));
        }
    }
    return COL_OK;
}

col_status sorter_finish(col_sorter *sorter, col_error *err) {
    if (!rows_in_hand(sorter)) return COL_OK;
    COL_TRY(sort_in_hand(sorter, err));
    buf_free(&sorter->spare);
    col_run run = {BUF_ITEMS(&sorter->entries, col_entry), .count = rows_in_hand(sorter)};
    return add_run(sorter, run, err);
}

void sorter_free(col_sorter *sorter) {
    for (size_t i = 0; i < BUF_COUNT(&sorter->blocks, col_buf); i++)
        buf_free(BUF_ITEMS(&sorter->blocks, col_buf) + i);
    buf_free(&sorter->blocks);
    buf_free(&sorter->runs);
    buf_free(&sorter->entries);
    buf_free(&sorter->spare);
    spill_close(&sorter->spill);
    arena_free(&sorter->scratch);
    arena_free(&sorter->bar_arena);
}
