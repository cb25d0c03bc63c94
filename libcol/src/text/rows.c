/* From a block's records to the rows of a batch. */
#include "text/lane.h"

static bool is_regular(const col_block *block, size_t width) {
    const col_cell_index *index = &block->index;
    if (index->malformed || index->mark_count != index->records * width) return false;
    bool regular = true;
    for (size_t last = width - 1; last < index->mark_count; last += width)
        regular &= block->text[index->marks[last]] == block->dialect.line_end;
    return regular;
}

/* The kernels read a few rows past the last. */
static col_status use_marks(col_lane *lane, col_buf *marks, size_t stride, size_t rows,
                            col_error *err) {
    size_t overrun = CELLS_OVERRUN * stride * sizeof(uint32_t) + sizeof(uint32_t);
    void *beyond = buf_reserve(marks, overrun);
    COL_TRY_ALLOC(beyond && !marks->failed, err);
    memset(beyond, 0, overrun);
    lane->marks = BUF_ITEMS(marks, uint32_t);
    lane->stride = stride;
    lane->row_count = rows;
    return COL_OK;
}

static void set_aside(col_lane *lane, col_record record) {
    col_str text = record_text(&lane->block, record);
    buf_append(&lane->bad_records, &text, sizeof text);
}

static col_status doubt_quoting(col_lane *lane, col_error *err) {
    pthread_mutex_lock(&lane->text->lock);
    lane->input->quoting_in_doubt = true;
    pthread_mutex_unlock(&lane->text->lock);
    return lane_guessed_wrong(lane, err);
}

static col_status refuse_record(col_lane *lane, col_record record, size_t malformed,
                                col_error *err) {
    const col_block *block = &lane->block;
    if (lane->input->quoting_is_open) return doubt_quoting(lane, err);
    if (malformed < record.width)
        return lane_fail_at(lane, fail_malformed(block, record.marks + malformed, err),
                            block_raw_cell(block, record.marks + malformed).ptr, err);
    bool is_first =
        lane->piece->start == lane->input->data_start && lane->rows == !lane->input->names;
    return lane_fail_at(lane, fail_width(lane->input, block, record, is_first, err), block->text,
                        err);
}

static col_status refuse_stuck(col_lane *lane, col_error *err) {
    const col_block *block = &lane->block;
    if (block->stuck == STUCK_IN_QUOTE && lane->piece->end_is_guessed) {
        pthread_mutex_lock(&lane->text->lock);
        lane->text->cut_wrong = true;
        pthread_mutex_unlock(&lane->text->lock);
        return lane_guessed_wrong(lane, err);
    }
    if (lane->input->quoting_is_open && block->dialect.quoting) return doubt_quoting(lane, err);
    return lane_fail_at(lane, fail_stuck(block, err), block->text + block->open_cell, err);
}

/* A record that ends the load waits for a block of its own, so that any fault in the rows above
 * it is reported first, wherever the blocks happen to be cut. */
col_status rows_find(col_lane *lane, col_error *err) {
    col_block *block = &lane->block;
    size_t width = lane->input->width;
    if (block->stuck) return refuse_stuck(lane, err);
    const char *invalid = block_invalid_utf8(block);
    if (lane->input->quoting_is_open) quoting_tally_block(block, &lane->tally);

    lane->bad_records.size = lane->kept_marks.size = 0;
    if (!invalid && is_regular(block, width)) {
        block->marks.size = (1 + block->index.mark_count) * sizeof(uint32_t);
        return use_marks(lane, &block->marks, width, block->index.records, err);
    }
    size_t rows = 0;
    for (col_record record = {0}; block_next_record(block, &record);) {
        size_t malformed = record_malformed_cell(block, record);
        col_str text = record_text(block, record);
        bool is_invalid = invalid && invalid >= text.ptr && invalid < text.ptr + text.len;
        if (record.width == width && malformed == width && !is_invalid) {
            buf_append(&lane->kept_marks, record.marks, (width + 1) * sizeof(uint32_t));
            rows++;
        } else if (record_is_blank(block, record)) {
            lane->lines_skipped++;
        } else if (lane->text->pass == PASS_LEARN && !lane->input->quoting_is_open) {
            continue; /* It is too soon to tell whether a value above it is a fault too. */
        } else if (lane->text->options->rejects && !is_invalid) {
            lane->tally.bad_rows++;
            set_aside(lane, record);
        } else if (text.ptr > block->text) {
            block_shorten(block, text.ptr);
            break;
        } else {
            return is_invalid
                       ? lane_fail_at(lane, fail_utf8(lane->text, invalid, err), invalid, err)
                       : refuse_record(lane, record, malformed, err);
        }
    }
    return use_marks(lane, &lane->kept_marks, width + 1, rows, err);
}

col_status rows_drop_misfits(col_lane *lane, col_error *err) {
    size_t width = lane->input->width, size = (width + 1) * sizeof(uint32_t), rows = 0;
    /* The marks may be in that buffer already, which then is large enough and does not move. */
    char *kept = buf_reset(&lane->kept_marks, lane->row_count * size);
    COL_TRY_ALLOC(kept, err);
    for (size_t r = 0; r < lane->row_count; r++) {
        const uint32_t *marks = lane->marks + r * lane->stride;
        if (bitmap_get(lane->misfits, r))
            set_aside(lane, (col_record){marks, width});
        else
            memmove(kept + rows++ * size, marks, size);
    }
    lane->kept_marks.size = rows * size;
    lane->misfits = NULL;
    return use_marks(lane, &lane->kept_marks, width + 1, rows, err);
}

static int compare_places(const void *a, const void *b) {
    const char *first = ((const col_str *)a)->ptr, *second = ((const col_str *)b)->ptr;
    return (first > second) - (first < second);
}

col_status rows_keep_rejects(col_lane *lane, col_error *err) {
    COL_TRY(buf_status(&lane->bad_records, err));
    col_str *records = BUF_ITEMS(&lane->bad_records, col_str);
    size_t count = BUF_COUNT(&lane->bad_records, col_str);
    lane->rows_rejected += count;
    if (count == 0 || lane->text->pass != PASS_LOAD) return COL_OK;
    qsort(records, count, sizeof *records, compare_places);
    /* A line end that we added stays only if the rows of another input may follow. */
    const col_block *block = &lane->block;
    col_str *last = &records[count - 1];
    if (last->ptr + last->len == block->text + block->size && block->added_line_end &&
        lane->piece->input + 1 == lane->text->input_count)
        last->len--;
    for (size_t i = 0; i < count; i++) {
        buf_append(&lane->piece->rejects, records[i].ptr, records[i].len);
        lane->lines_rejected +=
            1 + block->kernels->count(records[i].ptr, records[i].len - 1, block->dialect.line_end);
    }
    return buf_status(&lane->piece->rejects, err);
}
