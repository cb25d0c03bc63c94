/* A cache-sized run of whole records, and where their cells are. */
#pragma once

#include "base/arena.h"
#include "base/bytes.h"
#include "kernel/delimit.h"
#include "kernel/digits.h"
#include "text/window.h"

enum { LIMIT_ROW_BYTES = 64 << 20, BLOCK_BYTES = 128 << 10 };

typedef enum {
    STUCK_NOT,
    STUCK_IN_QUOTE, /* The text ends within quotes. */
    STUCK_TOO_LONG, /* The record passes LIMIT_ROW_BYTES. */
} col_stuck;

typedef struct { /* Set the first two fields, and zero the rest. */
    const col_delimit_kernels *kernels;
    col_dialect dialect;

    const char *text;
    uint64_t offset;     /* Of the text in its input. */
    size_t size;         /* 0 at the end, or when stuck. */
    bool added_line_end; /* The input had no final one. `size` counts it. */
    col_stuck stuck;     /* Why there is no record, though there is text. */
    size_t open_cell;    /* When stuck: where the cell that does not end begins. */
    /* Of the whole records alone, except that a flag may be raised by what follows them. The first
     * mark is preceded by UINT32_MAX. */
    col_cell_index index;
    col_buf marks, quotes;
} col_block;

typedef struct {           /* Starts zeroed, before the first record. */
    const uint32_t *marks; /* The mark before the record, then the one after each cell. */
    size_t width;
} col_record;

typedef struct {
    col_str text; /* Without quotes, but with those inside still doubled. */
    bool quoted;
} col_cell;

/* Takes the records in about `size` bytes from `offset`: more, if the first needs more. */
COL_NODISCARD col_status block_read(col_block *block, col_window *window, uint64_t offset,
                                    size_t size, col_error *err);
void block_shorten(col_block *block, const char *end); /* To where a record ends. */
void block_free(col_block *block);

static inline uint64_t block_end(const col_block *block) {
    return block->offset + block->size - block->added_line_end;
}

size_t block_lines_before(const col_block *block, const char *at);
const char *block_invalid_utf8(const col_block *block); /* The first such byte, or NULL. */

bool block_next_record(const col_block *block, col_record *record);
col_str record_text(const col_block *block, col_record record);  /* With its line end. */
bool record_is_blank(const col_block *block, col_record record); /* Empty, or only spaces. */
bool record_is_bare(const col_block *block, col_record record);  /* Blank, or only separators. */
/* The first cell with text after its closing quote, or the width if there is none. */
size_t record_malformed_cell(const col_block *block, col_record record);

/* The cell between marks[0] and marks[1], as it is written. */
static inline col_str block_raw_cell(const col_block *block, const uint32_t *marks) {
    uint32_t start = marks[0] + 1;
    col_str raw = {block->text + start, marks[1] - start};
    if (block->index.has_return && raw.len && raw.ptr[raw.len - 1] == '\r' &&
        raw.ptr[raw.len] == '\n')
        raw.len--;
    return raw;
}

static inline col_cell block_cell(const col_block *block, const uint32_t *marks) {
    col_str raw = block_raw_cell(block, marks);
    if (!block->dialect.quoting || raw.len < 2 || raw.ptr[0] != '"') return (col_cell){raw, false};
    return (col_cell){{raw.ptr + 1, raw.len - 2}, true};
}

/* Whether text that starts with a quote ends with one, and doubles all those between. */
bool is_well_quoted(col_str raw, bool *doubles);

/* A cell's text with its doubled quotes made single. If it has any it is copied to *to, which moves
 * on, and needs COL_SLACK bytes to spare. Only when quoting, and with has_quote_bits. */
static inline col_str block_undouble(const col_block *block, col_str text, char **to) {
    const char *next = text.ptr;
    char *const start = *to, *out = start;
    for (size_t done = 0; done < text.len;
         done += 56) { /* A load at any byte holds 56 whole bits. */
        size_t at = (size_t)(text.ptr - block->text) + done;
        uint64_t bits = load_u64((const char *)block->index.quotes + at / 8) >> at % 8;
        for (bits &= low_bits(COL_MIN(text.len - done, 56)); bits; bits &= bits - 1) {
            col_str part = {next, (size_t)(text.ptr + done + __builtin_ctzll(bits) - next)};
            str_copy_loose(out, part);
            out += part.len;
            next += part.len + 1;
        }
    }
    if (next == text.ptr) return text;
    col_str rest = {next, (size_t)(text.ptr + text.len - next)};
    str_copy_loose(out, rest);
    *to = out + rest.len;
    return (col_str){start, (size_t)(*to - start)};
}
