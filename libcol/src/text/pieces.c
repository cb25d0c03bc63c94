/* Cutting inputs into pieces. A piece ends with the first record to end split_bytes or more after
 * its start, whether it is found by reading through a stream or by jumping ahead in a file.
 *
 * After a jump into quoted text, a line end may be inside a cell. If the lines after it read as
 * rows it is taken on trust, and the lane that reads up to it finds out. */
#include "text/load.h"

enum {
    PROBE_BYTES = 16 << 10,
    /* Smaller stripes make larger files, so a taper stops here, or at half of the file. */
    TAPER_END = 4 << 20,
    SMALLEST_HALF = 256 << 10, /* Less is loaded sooner than a thread is started. */
};

static void free_chain(col_piece *piece) {
    while (piece) {
        col_piece *next = piece->next;
        window_free(&piece->held);
        buf_free(&piece->rejects);
        free(piece);
        piece = next;
    }
}

void pieces_restart(col_text *text) {
    col_cutter *c = &text->cutter;
    free_chain(c->first);
    *c = (col_cutter){.window = c->window, .block = c->block, .spares = c->spares};
    c->block.kernels = text->delimit;
    text->rows_read = text->bytes_read = 0;
    for (size_t i = 0; i < text->input_count; i++)
        if (!text->settled) text->inputs[i].tally = (col_quote_tally){0};
}

void pieces_free(col_text *text) {
    col_cutter *c = &text->cutter;
    free_chain(c->first);
    window_free(&c->window);
    block_free(&c->block);
    for (size_t i = 0; i < BUF_COUNT(&c->spares, col_buf); i++)
        buf_free(&BUF_ITEMS(&c->spares, col_buf)[i]);
    buf_free(&c->spares);
}

void pieces_resume(col_text *text) {
    col_cutter *c = &text->cutter;
    for (col_piece *piece = c->first; piece; piece = piece->next) piece->claimed = piece->done;
    c->unclaimed = c->first;
}

void pieces_recycle(col_text *text, col_piece *piece) {
    col_buf *memory = &piece->held.memory;
    col_buf *spare = memory->data ? buf_extend(&text->cutter.spares, sizeof *spare) : NULL;
    if (spare) {
        *spare = *memory;
        *memory = (col_buf){0};
    }
    window_free(&piece->held);
}

/* Looks for the piece's end near `target`, without reading what comes before. */
static col_status jump(col_cutter *c, const col_text_input *input, col_piece *piece,
                       uint64_t target, bool *found, col_error *err) {
    col_block *block = &c->block;
    *found = target >= c->window.limit;
    piece->end = c->window.limit;
    if (*found) return COL_OK;
    block->dialect = (col_dialect){input->dialect.line_end, input->dialect.line_end, false};
    COL_TRY(block_read(block, &c->window, target - 1, PROBE_BYTES, err));
    if (block->stuck) return COL_OK;
    piece->end = COL_MIN(target + block->index.marks[0], block_end(block));
    *found = !input->dialect.quoting || piece->end == c->window.limit;
    if (*found) return COL_OK;

    block->dialect = input->dialect;
    COL_TRY(block_read(block, &c->window, piece->end, PROBE_BYTES, err));
    const col_cell_index *index = &block->index;
    *found = piece->end_is_guessed = !block->stuck && !index->malformed &&
                                     !index->has_stray_quote &&
                                     index->mark_count == index->records * input->width;
    return COL_OK;
}

static col_status walk(col_cutter *c, const col_text_input *input, col_piece *piece,
                       uint64_t target, bool *stuck, col_error *err) {
    col_block *block = &c->block;
    block->dialect = input->dialect;
    piece->has_lines = true;
    for (piece->end = piece->start; piece->end < target;) {
        if (input->is_seekable)
            window_on_range(&c->window, c->window.origin, piece->end, c->window.limit);
        size_t size = COL_MIN(target - piece->end + PROBE_BYTES / 16, BLOCK_BYTES);
        COL_TRY(block_read(block, &c->window, piece->end, size, err));
        *stuck = block->stuck;
        if (!block->size) break;
        size_t taken = block->size;
        for (col_record r = {0}; block_end(block) > target && block_next_record(block, &r);) {
            taken = r.marks[r.width] + 1;
            if (piece->end + taken >= target) break;
        }
        piece->lines += taken == block->size ? block->index.lines
                                             : block_lines_before(block, block->text + taken);
        piece->end = COL_MIN(piece->end + taken, block_end(block));
    }
    if (!*stuck) return COL_OK;
    /* Give the lane enough of the record to get stuck too, and to say where. */
    col_str rest;
    COL_TRY(window_view(&c->window, piece->end, LIMIT_ROW_BYTES + 1, &rest, err));
    piece->end += rest.len;
    return COL_OK;
}

/* Where the lines of nothing but separators, or nothing but spaces, at the end of `text` begin. */
static size_t filler_start(col_str text, col_dialect dialect) {
    size_t start = text.len;
    for (size_t at = text.len;; start = at) {
        at -= at && (text.ptr[at - 1] == dialect.line_end || text.ptr[at - 1] == '\n');
        at -= at && text.ptr[at - 1] == '\r' && dialect.line_end != '\r';
        char filler = at && text.ptr[at - 1] == ' ' ? ' ' : dialect.separator;
        while (at && text.ptr[at - 1] == filler) at--;
        if (at == 0) return 0;
        if (text.ptr[at - 1] != dialect.line_end) return start;
    }
}

/* Whether only filler follows `offset`. A run too long to hold is taken for rows. */
static col_status only_filler_follows(col_cutter *c, const col_text_input *input, uint64_t offset,
                                      bool *out, col_error *err) {
    const char allowed[] = {input->dialect.separator, ' ', '\r', '\n', '\0'};
    for (size_t size = 64;; size *= 4) {
        col_str rest;
        COL_TRY(window_view(&c->window, offset, size, &rest, err));
        *out = rest.len == 0 || (input->width > 1 && strspn(rest.ptr, allowed) >= rest.len);
        if (*out && rest.len < size) *out = filler_start(rest, input->dialect) == 0;
        if (!*out || rest.len < size) return COL_OK;
        *out = false;
        if (size >= LIMIT_ROW_BYTES) return COL_OK;
    }
}

/* Ends the input's last piece above its trailing rows of bare separators. */
static col_status trim_last(col_text *text, const col_text_input *input, col_piece *piece,
                            col_error *err) {
    col_cutter *c = &text->cutter;
    uint64_t limit = c->window.limit;
    piece->end = limit;
    piece->end_is_guessed = false;
    for (uint64_t size = 1024; input->width > 1; size *= 4) {
        uint64_t from = limit - COL_MIN(size, limit - piece->start);
        col_str tail;
        COL_TRY(window_view(&c->window, from, limit - from, &tail, err));
        size_t start = filler_start(tail, input->dialect);
        if (start <= 2 && from > piece->start) continue; /* The line may begin further back. */
        piece->end = from + start;
        if (start < tail.len)
            piece->lines_skipped = 1 + text->delimit->count(tail.ptr + start, tail.len - start - 1,
                                                            input->dialect.line_end);
        break;
    }
    return COL_OK;
}

static col_status open_input(col_text *text, col_text_input *input, col_error *err) {
    col_cutter *c = &text->cutter;
    c->input_is_open = true;
    c->offset = input->data_start;
    c->stored_offset = 0;
    if (input->is_seekable) {
        window_on_range(&c->window, &input->origin, c->offset, input->origin.size);
        return COL_OK;
    }
    COL_TRY(window_on_feed(&c->window, &input->origin, text->options->encoding, err));
    return window_advance(&c->window, c->offset, err);
}

uint64_t pieces_least_size(const col_text *text, const col_text_input *input) {
    uint64_t half = input->origin.size / 2;
    bool tapers = text->request.tapers && text->pass == PASS_LOAD && input->is_seekable &&
                  input + 1 == text->inputs + text->input_count && half >= SMALLEST_HALF;
    return tapers ? COL_MIN(text->split_bytes, COL_MIN(half, TAPER_END)) : text->split_bytes;
}

/* While one thread works on a third of what is left, another can catch up and go ahead. */
static uint64_t piece_size(const col_text *text, const col_text_input *input, uint64_t start) {
    uint64_t least = pieces_least_size(text, input), left = input->origin.size - start;
    if (least == text->split_bytes) return least;
    return left < least + least / 2 ? left : COL_MIN(COL_MAX(left / 3, least), text->split_bytes);
}

static col_status cut(col_text *text, col_text_input *input, col_piece *piece, col_error *err) {
    col_cutter *c = &text->cutter;
    if (!c->input_is_open) COL_TRY(open_input(text, input, err));
    piece->input = c->input;
    piece->start = c->offset;
    uint64_t target = piece->start + piece_size(text, input, piece->start);
    bool found = false, stuck = false, is_last = true;
    if (input->is_seekable && !(input->dialect.quoting && text->exact_cuts))
        COL_TRY(jump(c, input, piece, target, &found, err));
    if (!found) COL_TRY(walk(c, input, piece, target, &stuck, err));
    if (!stuck) COL_TRY(only_filler_follows(c, input, piece->end, &is_last, err));
    if (!stuck && is_last) COL_TRY(trim_last(text, input, piece, err));

    uint64_t stored = !input->is_seekable ? feed_position(c->window.feed)
                      : is_last           ? input->origin.size
                                          : piece->end;
    piece->stored_bytes = stored - c->stored_offset;
    c->stored_offset = stored;
    c->offset = piece->end;
    piece->is_last = is_last;
    c->input_is_open = !is_last;
    c->input += is_last;
    if (input->is_seekable) return COL_OK;

    pthread_mutex_lock(&text->lock);
    if (c->spares.size) {
        c->spares.size -= sizeof(col_buf);
        piece->held.memory = BUF_ITEMS(&c->spares, col_buf)[BUF_COUNT(&c->spares, col_buf)];
    }
    pthread_mutex_unlock(&text->lock);
    return window_split(&c->window, piece->end, &piece->held, err);
}

static col_status next_piece(col_text *text, col_piece **out, col_error *err) {
    col_cutter *c = &text->cutter;
    while (c->unclaimed && c->unclaimed->claimed) c->unclaimed = c->unclaimed->next;
    *out = c->unclaimed;
    if (*out || c->input == text->input_count) return COL_OK;

    col_text_input *input = &text->inputs[c->input];
    col_piece *piece = calloc(1, sizeof *piece);
    COL_TRY_ALLOC(piece, err);
    col_status status = cut(text, input, piece, err);
    if (status != COL_OK) {
        free_chain(piece);
        c->broken = true;
        return col_fail_within(err, status, "%s", input->origin.name);
    }
    pthread_mutex_lock(&text->lock);
    *(c->last ? &c->last->next : &c->first) = piece;
    c->last = *out = piece;
    c->unfinished++;
    c->exhausted = c->input == text->input_count;
    pthread_mutex_unlock(&text->lock);
    return COL_OK;
}

col_status pieces_claim(col_text *text, col_piece **out, col_error *err) {
    *out = NULL;
    /* Small inputs share a split, or each would become a stripe of its own. */
    for (uint64_t bytes = 0; bytes <= text->split_bytes / 2;) {
        COL_TRY(cancel_check(text->request.cancel, err));
        COL_TRY(next_piece(text, out, err));
        col_piece *piece = *out;
        if (!piece) break;
        piece->claimed = true;
        bytes += piece->end - piece->start;
        out = &piece->next_in_split;
        *out = NULL;
        if (!piece->is_last) break;
    }
    return COL_OK;
}

static col_status count_lines(col_text *text, col_piece *piece, col_window *window,
                              col_error *err) {
    col_text_input *input = &text->inputs[piece->input];
    uint64_t lines = 0;
    for (uint64_t offset = piece->start; offset < piece->end; offset += BLOCK_BYTES) {
        col_str part;
        window_on_range(window, &input->origin, offset, piece->end);
        COL_TRY(window_view(window, offset, BLOCK_BYTES, &part, err));
        lines += text->delimit->count(part.ptr, part.len, input->dialect.line_end);
    }
    piece->lines = lines;
    piece->has_lines = true;
    return COL_OK;
}

col_status pieces_line(col_text *text, col_place place, int64_t *line, col_error *err) {
    col_window window = {0};
    col_status status = COL_OK;
    *line = text->inputs[place.input].data_line + (int64_t)place.lines_before;
    pthread_mutex_lock(&text->lock);
    for (col_piece *piece = text->cutter.first; piece && status == COL_OK; piece = piece->next) {
        if (piece->input != place.input || piece->start >= place.piece_start) continue;
        if (!piece->has_lines) status = count_lines(text, piece, &window, err);
        *line += (int64_t)piece->lines;
    }
    pthread_mutex_unlock(&text->lock);
    window_free(&window);
    return status;
}
