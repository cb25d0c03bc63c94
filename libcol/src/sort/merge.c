/* A tree of losers, with offset-value codes.
 *
 * A row's code says where its key first differs from that of a row before it, and what it has
 * there. Of two rows coded against the same one, the lesser code goes first, and the other's code
 * holds against the winner too. So a match is nearly always one comparison of integers, however
 * long a start the keys share. */
#include "sort/merge.h"

#include "base/io.h"
#include "sort/number.h"

enum { CODE_BYTES = 4, CODE_EQUAL = 0 };
#define CODE_ENDED UINT64_MAX /* No key starts with 0xff. */

typedef struct {
    col_row row, end; /* Of the whole rows at hand. */
    col_run unread;
    col_blob *page;   /* Of a file: holds those rows. */
    uint64_t lent_to; /* The last slice that has a reference to it. */
} cursor;

typedef struct {
    uint64_t code;
    size_t cursor;
} contender;

struct col_merge {
    size_t page_bytes, cursor_count;
    uint64_t slices;
    /* The winner, and then the loser of each match. Node n is played between the winners of 2n and
     * 2n + 1, and cursor i enters as node cursor_count + i. */
    contender *tree;
    cursor cursors[];
};

static void slice_clear(col_slice *slice) {
    for (size_t i = 0; i < BUF_COUNT(&slice->pages, col_blob *); i++)
        blob_release(BUF_ITEMS(&slice->pages, col_blob *)[i]);
    slice->rows.size = slice->pages.size = 0;
}

void slice_free(col_slice *slice) {
    slice_clear(slice);
    buf_free(&slice->rows);
    buf_free(&slice->pages);
}

static bool has_row(const cursor *c) {
    return c->end - c->row >= ROW_HEADER && c->end - c->row >= row_header(c->row).size;
}

/* Reads on from the cursor's place: about `size` bytes, and at least a row if there is one. */
static col_status read_page(cursor *c, size_t size, col_error *err) {
    c->unread.offset -= (uint64_t)(c->end - c->row);
    size = COL_MIN(size, c->unread.end - c->unread.offset);
    if (!size) return COL_OK;
    COL_TRY_ALLOC(blob_renew(&c->page, size), err);
    COL_TRY_WITHIN(io_read_at(c->unread.fd, c->unread.offset, c->page->bytes, size, err), err,
                   "the sort's scratch file");
    c->unread.offset += size;
    c->row = (col_row)c->page->bytes;
    c->end = c->row + size;
    c->lent_to = 0;
    return has_row(c) ? COL_OK : read_page(c, row_header(c->row).size, err);
}

/* ---- Matches ---- */

COL_INLINE uint64_t code_at(col_row row, size_t depth) {
    if (depth >= row_header(row).key_size) return CODE_EQUAL;
    depth -= depth % CODE_BYTES;
    return ~(uint64_t)depth << 32 | row_key_word(row, depth) >> 32;
}

/* Of two with one code, says whether `b` wins, and gives the loser its code against the winner. */
static bool break_tie(const cursor *cursors, contender a, contender b, uint64_t *loser_code) {
    *loser_code = a.code;
    if (a.code == CODE_EQUAL || a.code == CODE_ENDED) return b.cursor < a.cursor;
    col_row left = cursors[a.cursor].row, right = cursors[b.cursor].row;
    size_t depth = row_keys_part(left, right, (~a.code >> 32) + CODE_BYTES);
    bool b_wins = depth < row_header(left).key_size
                      ? right[ROW_HEADER + depth] < left[ROW_HEADER + depth]
                      : b.cursor < a.cursor;
    *loser_code = code_at(b_wins ? left : right, depth);
    return b_wins;
}

/* Leaves the loser in the node, and returns the winner. Who wins is a coin toss, so it takes no
 * branch. */
COL_INLINE contender play(const cursor *cursors, contender *node, contender comer) {
    contender holder = *node;
    uint64_t loser_code = COL_MAX(holder.code, comer.code);
    bool holder_wins = holder.code < comer.code;
    if (COL_UNLIKELY(holder.code == comer.code)) {
        uint64_t code;
        holder_wins = break_tie(cursors, comer, holder, &code);
        loser_code = code;
    }
    size_t swap = (holder.cursor ^ comer.cursor) & -(size_t)holder_wins;
    *node = (contender){loser_code, holder.cursor ^ swap};
    return (contender){COL_MIN(holder.code, comer.code), comer.cursor ^ swap};
}

static contender first_winner(col_merge *merge, size_t node) {
    if (node >= merge->cursor_count) {
        size_t index = node - merge->cursor_count;
        const cursor *c = &merge->cursors[index];
        return (contender){has_row(c) ? code_at(c->row, 0) : CODE_ENDED, index};
    }
    merge->tree[node] = first_winner(merge, 2 * node);
    return play(merge->cursors, &merge->tree[node], first_winner(merge, 2 * node + 1));
}

col_status merge_open(const col_run *runs, size_t count, size_t page_bytes, col_merge **out,
                      col_error *err) {
    col_merge *merge = *out = calloc(1, sizeof *merge + count * sizeof(cursor));
    COL_TRY_ALLOC(merge && (merge->tree = calloc(count + 1, sizeof *merge->tree)), err);
    merge->page_bytes = page_bytes;
    merge->cursor_count = count;
    for (size_t i = 0; i < count; i++) {
        cursor *c = &merge->cursors[i];
        if (runs[i].rows) {
            *c = (cursor){.row = runs[i].rows + runs[i].offset, .end = runs[i].rows + runs[i].end};
        } else {
            c->unread = runs[i];
            COL_TRY(read_page(c, page_bytes, err));
        }
    }
    merge->tree[0] = count ? first_winner(merge, 1) : (contender){.code = CODE_ENDED};
    return COL_OK;
}

/* ---- Taking rows ---- */

static col_status lend_page(col_merge *merge, cursor *c, col_slice *slice, col_error *err) {
    col_blob **slot = buf_extend(&slice->pages, sizeof(col_blob *));
    COL_TRY_ALLOC(slot, err);
    *slot = blob_retain(c->page);
    c->lent_to = merge->slices;
    return COL_OK;
}

/* Moves past the winner's row, whose page a slice must hold by now. */
COL_INLINE col_status advance(col_merge *merge, cursor *c, col_error *err) {
    col_row taken = c->row;
    c->row += row_header(taken).size;
    row_prefetch(c->row + 256);
    if (COL_UNLIKELY(!has_row(c))) COL_TRY(read_page(c, merge->page_bytes, err));
    contender winner = {CODE_ENDED, merge->tree[0].cursor};
    if (has_row(c)) winner.code = code_at(c->row, row_keys_part(c->row, taken, 0));
    if (winner.code == CODE_EQUAL) return COL_OK;
    for (size_t node = merge->cursor_count + winner.cursor; node /= 2;)
        winner = play(merge->cursors, &merge->tree[node], winner);
    merge->tree[0] = winner;
    return COL_OK;
}

col_status merge_take(col_merge *merge, col_cut cut, col_slice *slice, col_error *err) {
    const contender *winner = merge->tree;
    slice_clear(slice);
    if (winner->code == CODE_ENDED) return COL_OK;
    merge->slices++;
    col_row first = merge->cursors[winner->cursor].row;
    size_t group_size = cut.grouped ? number_size(first[ROW_HEADER]) : 0;
    for (uint64_t rows = 0, bytes = 0;
         winner->code != CODE_ENDED && rows < cut.rows && bytes < cut.bytes; rows++) {
        cursor *c = &merge->cursors[winner->cursor];
        if (group_size && row_keys_part(first, c->row, 0) < group_size) break;
        if (c->page && c->lent_to != merge->slices) COL_TRY(lend_page(merge, c, slice, err));
        col_row_header header = row_header(c->row);
        bytes += header.size - ROW_HEADER - header.key_size - group_size;
        buf_append(&slice->rows, (const void *)&c->row, sizeof(col_row));
        COL_TRY(advance(merge, c, err));
    }
    return buf_status(&slice->rows, err);
}

void merge_close(col_merge *merge) {
    if (!merge) return;
    for (size_t i = 0; i < merge->cursor_count; i++) blob_release(merge->cursors[i].page);
    free(merge->tree);
    free(merge);
}
