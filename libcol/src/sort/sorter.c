#include "sort/sorter.h"

#include <sys/mman.h>

#include "sort/number.h"

enum {
    SPAN_ROWS = 256, /* Encoded together: they stay in the first cache from column to column. */
    HUGE_PAGE = 2 << 20,
    RUN_BYTES = HUGE_PAGE - 256, /* The rest is for malloc's header of the next block. */
    SMALLEST_FAN_IN = 8,
    TRIM_SLACK = 1024, /* Rows over the limit that are gathered before it pays to trim. */
};
#define LIMIT_ROW_BYTES UINT32_MAX

/* ---- Runs ---- */

static size_t runs_in_memory(const col_sorter *sorter) {
    return BUF_COUNT(&sorter->runs, col_run) - sorter->spilled;
}

static size_t run_bytes(const col_sorter *sorter) {
    return COL_MIN(sorter->budget / 8, RUN_BYTES);
}

/* Empty room for the next run; NULL when out of memory. A huge page is far cheaper to fault in than
 * the small ones that it spans. */
static col_buf *next_block(col_sorter *sorter, size_t size) {
    if (runs_in_memory(sorter) == BUF_COUNT(&sorter->blocks, col_buf))
        buf_append(&sorter->blocks, &(col_buf){0}, sizeof(col_buf));
    if (sorter->blocks.failed) return NULL;
    col_buf *block = BUF_ITEMS(&sorter->blocks, col_buf) + runs_in_memory(sorter);
    block->size = 0;
    if (size < block->capacity && size >= block->capacity / 2) return block;
    buf_free(block);
    if (size < RUN_BYTES / 4 * 3 || size > RUN_BYTES) return buf_grow(block, size) ? block : NULL;
    void *page;
    if (posix_memalign(&page, HUGE_PAGE, RUN_BYTES + 1 + COL_SLACK) != 0) return NULL;
    (void)madvise(page, HUGE_PAGE, MADV_HUGEPAGE); /* Only a hint. */
    *block = (col_buf){page, .capacity = RUN_BYTES + 1};
    return block;
}

static col_status add_run(col_sorter *sorter, const col_buf *block, size_t rows, col_error *err) {
    sorter->held_rows += rows;
    sorter->held_bytes += block->capacity;
    buf_append(&sorter->runs, &(col_run){block->data, .end = block->size}, sizeof(col_run));
    return buf_status(&sorter->runs, err);
}

static void forget_runs_in_memory(col_sorter *sorter) {
    for (size_t i = 0; i < runs_in_memory(sorter); i++) {
        col_buf *block = BUF_ITEMS(&sorter->blocks, col_buf) + i;
        if (block->capacity > 2 * run_bytes(sorter)) buf_free(block); /* Made for huge rows. */
    }
    sorter->runs.size = sorter->spilled * sizeof(col_run);
    sorter->held_rows = sorter->held_bytes = 0;
}

static col_status sort_staged(col_sorter *sorter, col_error *err) {
    col_entry *entries = BUF_ITEMS(&sorter->entries, col_entry);
    size_t count = BUF_COUNT(&sorter->entries, col_entry);
    if (!count) return COL_OK;
    col_entry *spare = buf_reset(&sorter->spare, sorter->entries.size);
    COL_TRY_ALLOC(spare, err);
    entries_sort(entries, spare, count);

    size_t size = sorter->staged.size - count * ROW_OVERRUN;
    for (; count > sorter->request->limit; count--) size -= row_header(entries[count - 1].row).size;
    col_buf *block = next_block(sorter, size);
    COL_TRY_ALLOC(block, err);
    for (size_t i = 0; i < count; i++) {
        if (i + ROW_LOOKAHEAD < count) row_prefetch(entries[i + ROW_LOOKAHEAD].row);
        row_append(block, entries[i].row);
    }
    sorter->staged.size = sorter->entries.size = 0;
    return add_run(sorter, block, count, err);
}

/* ---- Limits ---- */

static col_status lower_bar(col_sorter *sorter, col_row last, col_error *err) {
    col_arena *arena = &sorter->bar_arena;
    arena_reset(arena);
    COL_TRY_ALLOC(last = (col_row)arena_copy(arena, last, row_header(last).size), err);
    col_batch row;
    COL_TRY(rows_read(arena, sorter->schema, &last, 1, &row, err));
    sorter->bar = vector_get(&row.columns[sorter->request->keys[0].column], 0);
    sorter->has_bar = true;
    return COL_OK;
}

/* Makes these rows, from the runs in memory, the only such run. Nothing may be staged. */
static col_status keep_only(col_sorter *sorter, const col_row *rows, size_t count, col_error *err) {
    col_buf *kept = &sorter->staged;
    COL_TRY(lower_bar(sorter, rows[count - 1], err));
    for (size_t i = 0; i < count; i++) row_append(kept, rows[i]);
    COL_TRY(buf_status(kept, err));
    forget_runs_in_memory(sorter);
    col_buf *block = next_block(sorter, kept->size);
    COL_TRY_ALLOC(block, err);
    buf_append(block, kept->data, kept->size);
    kept->size = 0;
    return add_run(sorter, block, count, err);
}

/* Drops the rows past the limit, of which there are at least as many in hand. */
static col_status trim_held(col_sorter *sorter, col_error *err) {
    uint64_t limit = sorter->request->limit;
    col_merge *merge;
    col_slice first = {0};
    col_status status = merge_open(BUF_ITEMS(&sorter->runs, col_run) + sorter->spilled,
                                   runs_in_memory(sorter), 0, &merge, err);
    if (status == COL_OK)
        status = merge_take(merge, (col_cut){limit, .bytes = UINT64_MAX}, &first, err);
    if (status == COL_OK) status = keep_only(sorter, BUF_ITEMS(&first.rows, col_row), limit, err);
    slice_free(&first);
    merge_close(merge);
    return status;
}

static col_status drop_over_bar(col_sorter *sorter, col_batch *batch, col_error *err) {
    uint32_t *rows;
    ARENA_ARRAY(rows, &sorter->scratch, batch->rows, err);
    size_t count = rows_under_bar(sorter, &batch->columns[sorter->request->keys->column], rows);
    if (count && count < batch->rows)
        return batch_take(&sorter->scratch, batch, rows, count, batch, err);
    batch->rows = count;
    return COL_OK;
}

/* ---- Taking rows in ---- */

static col_status spill_held(col_sorter *sorter, col_error *err) {
    if (sorter->held_rows >= sorter->request->limit) COL_TRY(trim_held(sorter, err));
    col_run *runs = BUF_ITEMS(&sorter->runs, col_run) + sorter->spilled, run;
    COL_TRY(spill_runs(&sorter->spill, sorter->request, runs, runs_in_memory(sorter), &run, err));
    forget_runs_in_memory(sorter);
    sorter->spilled++;
    buf_append(&sorter->runs, &run, sizeof run);
    return buf_status(&sorter->runs, err);
}

/* Room for some rows; when there is none, those that are staged first become a run. */
static col_status stage(col_sorter *sorter, size_t size, uint8_t **out, col_error *err) {
    col_buf *staged = &sorter->staged;
    size_t overruns = BUF_COUNT(&sorter->entries, col_entry) * ROW_OVERRUN;
    if (staged->size + size >= staged->capacity ||
        staged->size - overruns + size > run_bytes(sorter)) {
        COL_TRY(sort_staged(sorter, err));
        if (sorter->held_bytes > sorter->budget - 3 * run_bytes(sorter))
            COL_TRY(spill_held(sorter, err));
        /* Entries point into it, so it grows only while it is empty. */
        COL_TRY_ALLOC(buf_reserve(staged, COL_MAX(size, run_bytes(sorter) / 2 * 3)), err);
    }
    COL_TRY_ALLOC(*out = buf_extend(staged, size), err);
    return COL_OK;
}

/* Every key ends with the number of its split, which keeps equal rows in the input's order. */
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
        uint64_t key_size = key_sizes[i] + unsigned_size(split);
        uint64_t size = ROW_HEADER + key_size + value_sizes[i];
        if (size > LIMIT_ROW_BYTES)
            return col_fail(err, COL_ELIMIT, "a row of over 4 GiB is too large to sort");
        headers[i] = (col_row_header){(uint32_t)size, (uint32_t)key_size};
        sorter->value_bytes += value_sizes[i];
        total += size + ROW_OVERRUN;
    }
    uint8_t *row, *at[SPAN_ROWS];
    COL_TRY(stage(sorter, total, &row, err));
    col_entry *entries = buf_extend(&sorter->entries, span.count * sizeof *entries);
    COL_TRY_ALLOC(entries, err);

    for (size_t i = 0; i < span.count; row += (size_t)headers[i++].size + ROW_OVERRUN) {
        entries[i].row = row;
        memcpy(row, &headers[i], ROW_HEADER);
        at[i] = row + ROW_HEADER;
    }
    for (size_t k = 0; k < key_count; k++)
        key_write(&batch->columns[keys[k].column], &keys[k], span, at);
    for (size_t i = 0; i < span.count; i++) at[i] = put_unsigned(at[i], split, 0);
    for (size_t c = 0; c < batch->column_count; c++)
        COL_TRY(values_write(&sorter->scratch, &batch->columns[c], span, at, err));
    for (size_t i = 0; i < span.count; i++) entries[i].prefix = row_key_word(entries[i].row, 0);
    return COL_OK;
}

col_status sorter_add(col_sorter *sorter, size_t split, const col_batch *batch, col_error *err) {
    col_batch wanted = *batch;
    arena_reset(&sorter->scratch);
    if (sorter->has_bar) COL_TRY(drop_over_bar(sorter, &wanted, err));
    for (size_t first = 0; first < wanted.rows; first += SPAN_ROWS) {
        col_span span = {first, COL_MIN(wanted.rows - first, SPAN_ROWS)};
        COL_TRY(add_span(sorter, split, &wanted, span, err));
        uint64_t rows = sorter->held_rows + BUF_COUNT(&sorter->entries, col_entry);
        if (rows < TRIM_SLACK || (rows - TRIM_SLACK) / 2 < sorter->request->limit) continue;
        COL_TRY(sort_staged(sorter, err));
        COL_TRY(trim_held(sorter, err));
    }
    return COL_OK;
}

/* Merges neighbouring runs on disk until few enough are left to hold a page of each in memory. */
static col_status reduce_spilled(col_sorter *sorter, col_error *err) {
    size_t fan_in =
        COL_MAX(sorter->budget / 4 / spill_page_bytes(sorter->request), SMALLEST_FAN_IN);
    col_run *runs = BUF_ITEMS(&sorter->runs, col_run);
    for (size_t at = 0; sorter->spilled > fan_in; at++) {
        size_t width = COL_MIN(fan_in, sorter->spilled - fan_in + 1);
        if (at + width > sorter->spilled) at = 0;
        COL_TRY(spill_runs(&sorter->spill, sorter->request, runs + at, width, &runs[at], err));
        memmove(runs + at + 1, runs + at + width, sorter->runs.size - (at + width) * sizeof *runs);
        sorter->spilled -= width - 1;
        sorter->runs.size -= (width - 1) * sizeof *runs;
    }
    return COL_OK;
}

col_status sorter_finish(col_sorter *sorter, col_error *err) {
    COL_TRY(sort_staged(sorter, err));
    buf_free(&sorter->staged);
    buf_free(&sorter->entries);
    buf_free(&sorter->spare);
    return reduce_spilled(sorter, err);
}

void sorter_free(col_sorter *sorter) {
    for (size_t i = 0; i < BUF_COUNT(&sorter->blocks, col_buf); i++)
        buf_free(BUF_ITEMS(&sorter->blocks, col_buf) + i);
    buf_free(&sorter->blocks);
    buf_free(&sorter->runs);
    buf_free(&sorter->staged);
    buf_free(&sorter->entries);
    buf_free(&sorter->spare);
    spill_close(&sorter->spill);
    arena_free(&sorter->scratch);
    arena_free(&sorter->bar_arena);
}
