/* Whether a TSV uses quotes, or merely holds some. */
#include "text/load.h"

void quoting_tally_block(const col_block *block, col_quote_tally *tally) {
    if (block->dialect.quoting || !block->index.has_quote_bits) return;
    for (size_t base = 0; base < block->size && !tally->malformed; base += 64) {
        uint64_t bits = block->index.quotes[base / 64] & low_bits(block->size - base);
        for (; bits; bits &= bits - 1) {
            col_str raw = {block->text + base + __builtin_ctzll(bits), 0};
            while (raw.ptr[raw.len] != block->dialect.separator &&
                   raw.ptr[raw.len] != block->dialect.line_end)
                raw.len++;
            raw.len -= raw.ptr[raw.len] == '\n' && raw.ptr[raw.len - 1] == '\r';
            bool doubles;
            tally->has_quoted_cell = true;
            tally->malformed |= !is_well_quoted(raw, &doubles);
            tally->doubles |= doubles;
        }
    }
}

static bool doubles_quotes(const col_quote_tally *tally) {
    return tally->doubles && !tally->malformed;
}

bool quoting_is_doubtful(const col_text_input *input) {
    const col_quote_tally *tally = &input->tally;
    if (!input->quoting_is_open) return false;
    if (input->dialect.quoting) return tally->bad_rows;
    return doubles_quotes(tally) || (tally->bad_rows && tally->has_quoted_cell);
}

static void tally_bad_row(col_quote_tally *tally, uint64_t offset) {
    if (!tally->bad_rows++) tally->first_bad = offset;
}

static void tally_records(const col_block *block, size_t width, col_quote_tally *tally) {
    quoting_tally_block(block, tally);
    for (col_record record = {0}; block_next_record(block, &record);) {
        bool malformed = record_malformed_cell(block, record) < record.width;
        tally->malformed |= malformed;
        if (malformed || (record.width != width && !record_is_bare(block, record)))
            tally_bad_row(tally, block->offset + (uint32_t)(record.marks[0] + 1));
    }
}

typedef struct {
    col_text *text;
    col_text_input *input;
    col_window *window;
    size_t size; /* Of the sample, or 0 for the whole input. */
    col_block block;
} trial;

static col_status run_trial(trial *t, bool quoting, col_quote_tally *tally, col_error *err) {
    *tally = (col_quote_tally){.first_bad = UINT64_MAX};
    col_block *block = &t->block;
    block->dialect.quoting = quoting;
    if (!t->size)
        COL_TRY(window_on_feed(t->window, &t->input->origin, t->text->options->encoding, err));
    for (uint64_t offset = t->input->table_start;; offset = block_end(block)) {
        COL_TRY(cancel_check(t->text->request.cancel, err));
        if (!t->size) COL_TRY(window_advance(t->window, offset, err));
        COL_TRY(block_read(block, t->window, offset, t->size ? t->size : BLOCK_BYTES, err));
        if (block->stuck) {
            tally->malformed = true;
            tally_bad_row(tally, offset);
        }
        tally_records(block, t->input->width, tally);
        bool sample_ends = t->size && offset + t->size < t->window->limit;
        if (!block->size || sample_ends || (tally->bad_rows && !t->text->options->rejects))
            return COL_OK;
    }
}

static col_status decide(trial *t, col_error *err) {
    col_quote_tally plain, quoted;
    COL_TRY(run_trial(t, false, &plain, err));
    bool *quoting = &t->input->dialect.quoting;
    *quoting = doubles_quotes(&plain);
    if (*quoting || !plain.bad_rows || !plain.has_quoted_cell) return COL_OK;
    COL_TRY(run_trial(t, true, &quoted, err));
    /* If both fail, the user should hear of the fault in the reading that got further. */
    *quoting = !quoted.bad_rows ||
               (t->text->options->rejects ? !quoted.malformed && quoted.bad_rows < plain.bad_rows
                                          : quoted.first_bad > plain.first_bad);
    return COL_OK;
}

col_status quoting_sample(col_text *text, col_text_input *input, col_window *window, size_t size,
                          col_error *err) {
    trial t = {text, input, window, size, text_new_block(text, input->dialect)};
    col_status status = decide(&t, err);
    block_free(&t.block);
    return status;
}

col_status quoting_settle(col_text *text, col_text_input *input, col_error *err) {
    col_window window = {0};
    col_status status = quoting_sample(text, input, &window, 0, err);
    window_free(&window);
    input->quoting_is_open = false;
    return status;
}
