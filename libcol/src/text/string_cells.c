/* From a column of cells to strings, which point into the block unless they had to change. */
#include "text/cells.h"

static col_status unquote_strings(const col_cells_job *j, col_str *values, col_error *err) {
    const col_block *block = &j->lane->block;
    size_t room = 0;
    for (size_t r = 0; r < j->cells.count; r++) {
        /* An empty cell points at its separator, so the first byte is safe to test. */
        size_t quoted = values[r].ptr[0] == '"';
        values[r] = (col_str){values[r].ptr + quoted, values[r].len - 2 * quoted};
        room += values[r].len & -quoted;
    }
    if (!block->index.has_quote_bits || !room) return COL_OK;
    char *copies;
    ARENA_ARRAY(copies, &j->lane->arena, room + COL_SLACK, err);
    for (size_t r = 0; r < j->cells.count; r++)
        values[r] = block_undouble(block, values[r], &copies);
    return COL_OK;
}

static col_status set_null(const col_cells_job *j, col_vector *out, size_t row, col_error *err) {
    uint64_t *validity = (uint64_t *)out->validity;
    if (!validity) {
        ARENA_ARRAY(validity, &j->lane->arena, bitmap_words(out->length), err);
        memset(validity, 0xff, bitmap_words(out->length) * sizeof *validity);
        out->validity = validity;
    }
    bitmap_clear(validity, row);
    return COL_OK;
}

static bool decode_hex(col_str text, char *out) {
    for (size_t i = 0; i + 1 < text.len; i += 2) {
        int high = hex_digit(text.ptr[i]), low = hex_digit(text.ptr[i + 1]);
        if (high < 0 || low < 0) return false;
        out[i / 2] = (char)(high << 4 | low);
    }
    return text.len % 2 == 0;
}

/* Binary, char and varchar. */
static col_status fit_strings(const col_cells_job *j, col_str *values, col_vector *out,
                              col_error *err) {
    const col_type *type = &j->column->reading.type;
    for (size_t r = 0; r < out->length; r++) {
        if (!vector_is_valid(out, r)) continue;
        col_value value = {.str = values[r]};
        bool fits;
        if (type->kind == KIND_BINARY) {
            char *bytes;
            ARENA_ARRAY(bytes, &j->lane->arena, values[r].len / 2 + 1, err);
            fits = decode_hex(values[r], bytes);
            value.str = (col_str){bytes, values[r].len / 2};
            if (!values[r].len && !cell_at(j, r).quoted) COL_TRY(set_null(j, out, r, err));
        } else {
            fits = value_parse(type, values[r], &value);
        }
        values[r] = value.str;
        if (!fits) COL_TRY(cells_mark_misfit(j, r, err));
    }
    return COL_OK;
}

col_status cells_to_strings(const col_cells_job *j, col_vector *out, col_error *err) {
    const col_block *block = &j->lane->block;
    const col_value_rules *rules = &j->lane->text->rules;
    col_cells cells = j->cells;
    col_str *values;
    ARENA_ARRAY(values, &j->lane->arena, cells.count, err);
    out->values = values;
    if (j->may_end_in_return) {
        for (size_t r = 0; r < cells.count; r++)
            values[r] = block_raw_cell(block, cells.marks + r * cells.stride);
    } else {
        for (size_t r = 0; r < cells.count; r++, cells.marks += cells.stride) {
            uint32_t start = cells.marks[0] + 1;
            values[r] = (col_str){cells.text + start, cells.marks[1] - start};
        }
    }
    bool has_quotes = block->dialect.quoting && block->index.has_quote;
    for (size_t r = 0; (block->index.has_backslash || rules->null_count) && r < cells.count; r++) {
        bool quoted = has_quotes && values[r].ptr[0] == '"';
        if (!is_null_cell(rules, (col_cell){values[r], quoted})) continue;
        COL_TRY(set_null(j, out, r, err));
        values[r] = (col_str){empty_string, 0};
    }
    if (has_quotes) COL_TRY(unquote_strings(j, values, err));
    return j->column->reading.type.kind == KIND_STRING ? COL_OK : fit_strings(j, values, out, err);
}
