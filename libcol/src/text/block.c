#include "text/block.h"

#include "type/utf8.h"

static col_status index_text(col_block *b, size_t size, col_error *err) {
    uint32_t *marks = buf_reset(&b->marks, (1 + size + 64) * sizeof *marks);
    COL_TRY_ALLOC(marks, err);
    COL_TRY_ALLOC(b->index.quotes = buf_reset(&b->quotes, (size / 64 + 2) * sizeof(uint64_t)), err);
    marks[0] = UINT32_MAX;
    b->index.marks = marks + 1;
    b->kernels->index(b->text, size, b->dialect, &b->index);
    return COL_OK;
}

void block_shorten(col_block *b, const char *end) {
    col_cell_index *index = &b->index;
    size_t size = (size_t)(end - b->text), dropped = b->size - size;
    for (; index->marks[index->mark_count - 1] >= size; index->mark_count--)
        index->records -= b->text[index->marks[index->mark_count - 1]] == b->dialect.line_end;
    index->lines -= b->kernels->count(end, dropped, b->dialect.line_end);
    b->added_line_end &= dropped == 0;
    b->size = size;
}

col_status block_read(col_block *b, col_window *window, uint64_t offset, size_t size,
                      col_error *err) {
    for (;; size = COL_MIN(4 * size, LIMIT_ROW_BYTES)) {
        col_str text;
        COL_TRY(window_view(window, offset, size, &text, err));
        bool at_end = offset + text.len >= window->limit;
        b->text = text.ptr;
        b->offset = offset;
        b->size = 0;
        b->stuck = STUCK_NOT;
        b->added_line_end = at_end && text.len && text.ptr[text.len - 1] != b->dialect.line_end;
        if (b->added_line_end) *window_at(window, offset + text.len++) = b->dialect.line_end;
        COL_TRY(index_text(b, text.len, err));
        if (b->index.records) {
            const uint32_t *last = b->index.marks + b->index.mark_count - 1;
            while (text.ptr[*last] != b->dialect.line_end) last--;
            b->size = text.len;
            block_shorten(b, text.ptr + *last + 1);
            return COL_OK;
        }
        if (!at_end && size < LIMIT_ROW_BYTES) continue;
        if (text.len) b->stuck = at_end ? STUCK_IN_QUOTE : STUCK_TOO_LONG;
        b->open_cell = (uint32_t)((b->index.marks - 1)[b->index.mark_count] + 1);
        b->index.mark_count = b->index.lines = 0;
        b->added_line_end = false;
        return COL_OK;
    }
}

void block_free(col_block *b) {
    buf_free(&b->marks);
    buf_free(&b->quotes);
}

size_t block_lines_before(const col_block *b, const char *at) {
    return b->kernels->count(b->text, (size_t)(at - b->text), b->dialect.line_end);
}

const char *block_invalid_utf8(const col_block *b) {
    if (!b->index.has_non_ascii || b->kernels->surely_utf8(b->text, b->size)) return NULL;
    size_t valid = utf8_valid_prefix((col_str){b->text, b->size});
    return valid < b->size ? b->text + valid : NULL;
}

bool block_next_record(const col_block *b, col_record *r) {
    r->marks = r->marks ? r->marks + r->width : b->index.marks - 1;
    r->width = 0;
    if (r->marks + 1 == b->index.marks + b->index.mark_count) return false;
    do r->width++;
    while (b->text[r->marks[r->width]] != b->dialect.line_end);
    return true;
}

col_str record_text(const col_block *b, col_record r) {
    uint32_t start = r.marks[0] + 1;
    return (col_str){b->text + start, r.marks[r.width] + 1 - start};
}

bool record_is_blank(const col_block *b, col_record r) {
    col_str raw = block_raw_cell(b, r.marks);
    while (raw.len && raw.ptr[raw.len - 1] == ' ') raw.len--;
    return r.width == 1 && raw.len == 0;
}

bool record_is_bare(const col_block *b, col_record r) {
    for (size_t i = 0; i < r.width; i++)
        if (block_raw_cell(b, r.marks + i).len) return record_is_blank(b, r);
    return true;
}

size_t record_malformed_cell(const col_block *b, col_record r) {
    for (size_t i = 0; b->index.malformed && i < r.width; i++) {
        col_str raw = block_raw_cell(b, r.marks + i);
        bool doubles;
        if (raw.len && raw.ptr[0] == '"' && !is_well_quoted(raw, &doubles)) return i;
    }
    return r.width;
}

bool is_well_quoted(col_str raw, bool *doubles) {
    *doubles = false;
    for (size_t i = 1; i < raw.len; i++) {
        if (raw.ptr[i] != '"') continue;
        if (++i == raw.len) return true;
        if (raw.ptr[i] != '"') break;
        *doubles = true;
    }
    return false;
}
