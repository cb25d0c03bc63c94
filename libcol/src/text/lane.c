/* The source that text_source returns, and the passes that only gather evidence. */
#include "text/lane.h"

#include "type/utf8.h"

/* A wide table needs large blocks for its batches to have a useful number of rows. */
enum { BLOCK_BYTES_PER_COLUMN = 2 << 10, LARGEST_BLOCK = 8 << 20 };

typedef struct {
    col_source source;
    col_text *text;
    size_t splits_left;
} text_batches;

typedef struct {
    col_lane lane;
    text_batches *owner;
} owned_lane;

static col_place place_of(const col_lane *lane, const char *at) {
    return (col_place){lane->piece->input, lane->piece->start,
                       lane->lines + block_lines_before(&lane->block, at)};
}

static bool is_before(col_place a, col_place b) {
    if (a.input != b.input) return a.input < b.input;
    return a.piece_start != b.piece_start ? a.piece_start < b.piece_start
                                          : a.lines_before < b.lines_before;
}

col_status lane_fail_at(col_lane *lane, col_status status, const char *at, col_error *err) {
    int64_t line;
    COL_TRY(pieces_line(lane->text, place_of(lane, at), &line, err));
    return fail_at_line(status, line, err);
}

static col_status guessed_wrong(col_text *text, col_error *err) { /* With the lock held. */
    if (text->settled) return col_fail(err, COL_EIO, "the file changed while it was being read");
    text->guessed_wrong = true;
    return col_fail(err, COL_EDATA, "a guess from the first rows proved wrong");
}

col_status lane_guessed_wrong(col_lane *lane, col_error *err) {
    pthread_mutex_lock(&lane->text->lock);
    col_status status = guessed_wrong(lane->text, err);
    pthread_mutex_unlock(&lane->text->lock);
    return status;
}

col_status lane_spelled_wrong(col_lane *lane, col_error *err) {
    pthread_mutex_lock(&lane->text->lock);
    lane->text->spelled_wrong = true;
    pthread_mutex_unlock(&lane->text->lock);
    return lane_guessed_wrong(lane, err);
}

static col_status cite(col_text *text, col_text_column *column, uint32_t fact, col_place place,
                       col_str cell, col_error *err) {
    col_example *example = column->examples;
    while (example && example->fact != fact) example = example->next;
    if (example && !is_before(place, example->place)) return COL_OK;
    if (!example) {
        ARENA_ARRAY(example, &text->arena, 1, err);
        *example = (col_example){column->examples, .fact = fact};
        column->examples = example;
    }
    example->place = place;
    size_t length = COL_MIN(cell.len, EXAMPLE_BYTES);
    while (length < cell.len && utf8_is_continuation(cell.ptr[length])) length--;
    memcpy(example->text, cell.ptr, length);
    example->is_cut = length < cell.len;
    stpcpy(example->text + length, example->is_cut ? "..." : "");
    return COL_OK;
}

col_status lane_cite(col_lane *lane, size_t column, size_t row, uint32_t facts, col_str cell,
                     col_error *err) {
    col_text *text = lane->text;
    bool rows_are_lines = lane->row_count == lane->block.index.lines;
    col_place place = place_of(lane, rows_are_lines ? lane->block.text : cell.ptr);
    if (rows_are_lines) place.lines_before += row; /* Counting would be slow in a wide table. */
    lane->columns[column].cited |= facts;
    col_status status = COL_OK;
    pthread_mutex_lock(&text->lock);
    for (; facts && status == COL_OK; facts &= facts - 1)
        status = cite(text, &text->columns[column], facts & -facts, place, cell, err);
    pthread_mutex_unlock(&text->lock);
    return status;
}

static void begin_piece(col_lane *lane, col_piece *piece) {
    col_text *text = lane->text;
    lane->piece = piece;
    if (!piece) return;
    lane->input = &text->inputs[piece->input];
    lane->block.dialect = lane->input->dialect;
    lane->window = lane->input->is_seekable ? &lane->range : &piece->held;
    window_on_range(&lane->range, &lane->input->origin, piece->start, piece->end);
    lane->offset = piece->start;
    lane->lines = lane->lines_skipped = lane->rows = lane->rows_rejected = lane->lines_rejected = 0;
    lane->tally = (col_quote_tally){0};
    piece->rejects.size = 0;

    col_place start = {piece->input, piece->start, 0};
    pthread_mutex_lock(&text->lock);
    for (size_t c = 0; c < text->column_count; c++) {
        col_lane_column *own = &lane->columns[c];
        *own = (col_lane_column){.evidence = text->columns[c].evidence};
        evidence_forget_counts(&own->evidence);
        for (const col_example *e = text->columns[c].examples; e; e = e->next)
            if (is_before(e->place, start)) own->cited |= e->fact;
    }
    pthread_mutex_unlock(&text->lock);
}

static void merge_tally(col_quote_tally *into, const col_quote_tally *from) {
    into->bad_rows += from->bad_rows;
    into->has_quoted_cell |= from->has_quoted_cell;
    into->malformed |= from->malformed;
    into->doubles |= from->doubles;
}

static void report_progress(const col_text *text) {
    const col_listener *listener = text->request.listener;
    if (listener && listener->progress)
        listener->progress(listener->context, text->rows_read, text->bytes_read, text->total_bytes);
}

static col_status publish_piece(col_lane *lane, col_error *err) { /* With the lock held. */
    col_text *text = lane->text;
    col_piece *piece = lane->piece;
    piece->done = piece->has_lines = true;
    piece->lines = lane->lines;
    piece->lines_skipped += lane->lines_skipped;
    piece->rows_rejected = lane->rows_rejected;
    piece->lines_rejected = lane->lines_rejected;
    text->cutter.unfinished--;
    text->rows_read += lane->rows;
    text->bytes_read += piece->stored_bytes;
    pieces_recycle(text, piece);
    merge_tally(&lane->input->tally, &lane->tally);
    for (size_t c = 0; c < text->column_count; c++) {
        if (text->settled) evidence_forget_counts(&lane->columns[c].evidence);
        evidence_merge(&text->columns[c].evidence, &lane->columns[c].evidence);
    }
    if (!columns_spellings_hold(text)) {
        text->spelled_wrong = true;
        return guessed_wrong(text, err);
    }
    if (text->pass != PASS_LOAD) return COL_OK;

    report_progress(text);
    COL_TRY(rejects_flush(text, err));
    /* Pieces that each bear out a guess may still overturn it together. */
    bool holds = columns_guesses_hold(text);
    for (size_t i = 0; text->cutter.exhausted && !text->cutter.unfinished && i < text->input_count;
         i++)
        holds &= !quoting_is_doubtful(&text->inputs[i]);
    return holds ? COL_OK : guessed_wrong(text, err);
}

static bool can_refuse(const col_text_column *column) {
    return column->declared || column->is_unwanted;
}

static col_status convert_columns(col_lane *lane, bool declared, col_error *err) {
    const col_text *text = lane->text;
    for (size_t c = 0, out = 0; c < text->column_count && lane->row_count; c++) {
        const col_text_column *column = &text->columns[c];
        col_vector unused = {.type = &column->reading.type}, *vector = NULL;
        if (text->pass == PASS_LOAD && !column->dropped) {
            vector = &lane->vectors[out];
            vector->type = &text->schema->children[out++];
        } else if (text->pass == PASS_SURVEY && column->declared) {
            vector = &unused; /* A row that will be rejected is no evidence. */
        }
        if (can_refuse(column) != declared) continue;
        if (text->pass == PASS_LEARN && (!column->declared || column->declared->form == FORM_STR))
            continue;
        COL_TRY(cells_convert(lane, c, vector, err));
        if (!column_spelling_holds(text, column, &lane->columns[c].evidence))
            return lane_spelled_wrong(lane, err);
        if (text->pass == PASS_LOAD &&
            !column_guess_holds(text, column, &lane->columns[c].evidence))
            return lane_guessed_wrong(lane, err);
    }
    return COL_OK;
}

static col_status refuse_misfit(col_lane *lane, col_error *err) {
    size_t row = lane->first_misfit_row, column = lane->first_misfit_column;
    col_cell cell =
        block_cell(&lane->block, lane->marks + row * lane->stride + lane->input->fields[column]);
    bool is_first = row == 0 && lane->offset == lane->input->data_start;
    col_status status = fail_misfit(lane->text, lane->input, &lane->text->columns[column],
                                    cell.text, is_first, err);
    return lane_fail_at(lane, status, cell.text.ptr, err);
}

static bool ends_in_totals(const col_lane *lane) {
    const uint32_t *last = lane->marks + (lane->row_count - 1) * lane->stride;
    col_str label = trim_spaces(block_cell(&lane->block, last).text);
    return lane->input->width > 1 &&
           (ascii_equal_fold(label, "total") || ascii_equal_fold(label, "totals") ||
            ascii_equal_fold(label, "grand total"));
}

static col_status read_block(col_lane *lane, col_error *err) {
    arena_reset(&lane->arena);
    lane->misfits = NULL;
    size_t size =
        COL_MIN(COL_MAX(lane->input->width * BLOCK_BYTES_PER_COLUMN, BLOCK_BYTES), LARGEST_BLOCK);
    /* A piece that is held stays whole, in case it has to be read again. */
    if (lane->input->is_seekable) COL_TRY(window_advance(lane->window, lane->offset, err));
    COL_TRY(block_read(&lane->block, lane->window, lane->offset, size, err));
    COL_TRY(rows_find(lane, err));
    COL_TRY(convert_columns(lane, true, err));
    if (lane->misfits) {
        if (!lane->text->options->rejects) return refuse_misfit(lane, err);
        COL_TRY(rows_drop_misfits(lane, err));
        COL_TRY(convert_columns(lane, true, err));
    }
    COL_TRY(convert_columns(lane, false, err));
    COL_TRY(rows_keep_rejects(lane, err));
    if (lane->piece->is_last && lane->row_count) lane->input->ends_in_totals = ends_in_totals(lane);
    lane->rows += lane->row_count;
    lane->lines += lane->block.index.lines;
    lane->offset = block_end(&lane->block);
    return COL_OK;
}

static col_status next_batch(void *opaque, col_batch *out, col_error *err) {
    col_lane *lane = opaque;
    col_text *text = lane->text;
    *out = (col_batch){0};
    while (lane->piece) {
        if (lane->offset < lane->piece->end) {
            COL_TRY(cancel_check(text->request.cancel, err));
            COL_TRY_WITHIN(read_block(lane, err), err, "%s", lane->input->origin.name);
            if (text->pass != PASS_LOAD || lane->row_count == 0) continue;
            *out = (col_batch){lane->row_count, text->schema->child_count, lane->vectors};
            break;
        }
        pthread_mutex_lock(&text->lock);
        col_status status = publish_piece(lane, err);
        pthread_mutex_unlock(&text->lock);
        COL_TRY(status);
        begin_piece(lane, lane->piece->next_in_split);
    }
    return COL_OK;
}

static col_status claim_split(void *opaque, bool *claimed, col_error *err) {
    owned_lane *own = opaque;
    col_piece *piece = NULL;
    if (own->owner->splits_left) {
        own->owner->splits_left--;
        COL_TRY(pieces_claim(own->lane.text, &piece, err));
    }
    begin_piece(&own->lane, piece);
    *claimed = piece != NULL;
    return COL_OK;
}

static col_status open_lane(col_source *source, void **out, col_error *err) {
    owned_lane *own = *out = calloc(1, sizeof *own);
    COL_TRY_ALLOC(own, err);
    own->owner = (text_batches *)source;
    col_lane *lane = &own->lane;
    lane->text = own->owner->text;
    lane->block.kernels = lane->text->delimit;
    COL_TRY_ALLOC(lane->columns = calloc(lane->text->column_count, sizeof *lane->columns), err);
    COL_TRY_ALLOC(lane->vectors = calloc(lane->text->column_count, sizeof *lane->vectors), err);
    return COL_OK;
}

static void close_lane(void *opaque) {
    col_lane *lane = opaque;
    window_free(&lane->range);
    block_free(&lane->block);
    buf_free(&lane->kept_marks);
    buf_free(&lane->bad_records);
    arena_free(&lane->arena);
    free(lane->columns);
    free(lane->vectors);
    free(lane);
}

static void destroy_source(col_source *source) {
    free(source);
}

static text_batches new_source(col_text *text, size_t splits) {
    size_t most = 0;
    for (size_t i = 0; i < text->input_count && most < splits; i++) {
        const col_text_input *input = &text->inputs[i];
        most = input->is_seekable ? most + input->origin.size / pieces_least_size(text, input) + 1
                                  : splits;
    }
    col_source source = {text->schema, COL_MIN(most, splits), open_lane, claim_split, next_batch,
                         close_lane,   destroy_source};
    return (text_batches){source, text, splits};
}

col_status lanes_source(col_text *text, col_source **out, col_error *err) {
    text_batches *batches = malloc(sizeof *batches);
    COL_TRY_ALLOC(batches, err);
    *batches = new_source(text, SIZE_MAX);
    *out = &batches->source;
    return COL_OK;
}

static col_status open_no_lane(col_sink *sink, void **lane, col_error *err) {
    (void)err;
    *lane = sink;
    return COL_OK;
}

col_status lanes_survey(col_text *text, size_t splits, col_error *err) {
    text_batches batches = new_source(text, splits);
    col_sink sink = {.open = open_no_lane}; /* It is never given a batch. */
    return pipeline_run(&batches.source, &sink, text->request.threads, text->request.cancel, err);
}
