#include "sort/run.h"

#include <unistd.h>

#include "base/io.h"
#include "sort/number.h"

enum { WRITE_BYTES = 256 << 10 }; /* Stays in the cache between gathering and writing. */

col_status spill_write(col_spill *spill, const col_entry *entries, size_t count, col_run *run,
                       col_error *err) {
    if (!spill->is_open) COL_TRY(io_open_scratch(spill->directory, &spill->fd, err));
    spill->is_open = true;
    if (!run->end) *run = (col_run){.fd = spill->fd, .offset = spill->size};
    col_buf *staging = &spill->staging;
    for (size_t i = 0; i < count;) {
        for (staging->size = 0; i < count && staging->size < WRITE_BYTES; i++) {
            if (i + ROW_LOOKAHEAD < count) row_prefetch(entries[i + ROW_LOOKAHEAD].row);
            buf_append(staging, entries[i].row, row_header(entries[i].row).size);
        }
        COL_TRY(buf_status(staging, err));
        COL_TRY_WITHIN(io_write(spill->fd, staging->data, staging->size, err), err,
                       "the sort's scratch file");
        spill->size += staging->size;
    }
    run->end = spill->size;
    return COL_OK;
}

void spill_close(col_spill *spill) {
    if (spill->is_open) close(spill->fd);
    buf_free(&spill->staging);
}

static void slice_clear(col_slice *slice) {
    for (size_t i = 0; i < BUF_COUNT(&slice->pages, col_blob *); i++)
        blob_release(BUF_ITEMS(&slice->pages, col_blob *)[i]);
    slice->entries.size = slice->pages.size = 0;
}

void slice_free(col_slice *slice) {
    slice_clear(slice);
    buf_free(&slice->entries);
    buf_free(&slice->pages);
}

typedef struct {
    const col_entry *next, *end;
    col_run unread;
    col_blob *page;   /* Of a file: the rows at hand, */
    col_buf index;    /* their entries, */
    uint64_t lent_to; /* and the last slice that holds a reference to them. */
} cursor;

typedef struct {
    uint64_t prefix; /* That of the cursor's next entry. */
    cursor *cursor;
} contender;

struct col_merge {
    size_t page_bytes;
    uint64_t slices;
    contender *heap; /* The cursors that have rows left, the least first. */
    size_t heap_size, cursor_count;
    cursor cursors[];
};

/* Reads about `size` bytes of whole rows. At the end of the run, leaves the cursor empty. */
static col_status read_page(cursor *c, size_t size, col_error *err) {
    size = COL_MIN(size, c->unread.end - c->unread.offset);
    if (!size) return COL_OK;
    COL_TRY_ALLOC(blob_renew(&c->page, size), err);
    const uint8_t *start = (const uint8_t *)c->page->bytes, *row = start, *end = start + size;
    COL_TRY_WITHIN(io_read_at(c->unread.fd, c->unread.offset, c->page->bytes, size, err), err,
                   "the sort's scratch file");
    if (row_header(row).size > size) return read_page(c, row_header(row).size, err);
    c->index.size = 0;
    for (; end - row >= ROW_HEADER && row_header(row).size <= end - row;
         row += row_header(row).size)
        buf_append(&c->index, &(col_entry){row_key_word(row, 0), row}, sizeof(col_entry));
    COL_TRY(buf_status(&c->index, err));
    c->unread.offset += (uint64_t)(row - start);
    c->next = BUF_ITEMS(&c->index, col_entry);
    c->end = c->next + BUF_COUNT(&c->index, col_entry);
    c->lent_to = 0;
    return COL_OK;
}

COL_INLINE bool goes_before(contender a, contender b) {
    if (a.prefix != b.prefix) return a.prefix < b.prefix;
    const uint8_t *left = a.cursor->next->row, *right = b.cursor->next->row;
    int order = row_compare_keys(left, right, 8);
    if (order) return order < 0;
    col_row_header l = row_header(left), r = row_header(right);
    /* One split's rows can span runs only of one thread, which are listed in order. */
    return l.split != r.split ? l.split < r.split : a.cursor < b.cursor;
}

COL_INLINE void sift_down(col_merge *merge, size_t at, contender moving) {
    contender *heap = merge->heap;
    for (size_t child; (child = 2 * at + 1) < merge->heap_size; at = child) {
        child += child + 1 < merge->heap_size && goes_before(heap[child + 1], heap[child]);
        if (goes_before(moving, heap[child])) break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

col_status merge_open(const col_run *runs, size_t count, size_t page_bytes, col_merge **out,
                      col_error *err) {
    col_merge *merge = *out = calloc(1, sizeof *merge + count * sizeof(cursor));
    COL_TRY_ALLOC(merge && (merge->heap = calloc(count + 1, sizeof *merge->heap)), err);
    merge->page_bytes = page_bytes;
    merge->cursor_count = count;
    for (size_t i = 0; i < count; i++) {
        cursor *c = &merge->cursors[i];
        if (runs[i].entries) {
            *c = (cursor){.next = runs[i].entries, .end = runs[i].entries + runs[i].count};
        } else {
            c->unread = runs[i];
            COL_TRY(read_page(c, page_bytes, err));
        }
        if (c->next != c->end) merge->heap[merge->heap_size++] = (contender){c->next->prefix, c};
    }
    for (size_t i = merge->heap_size / 2; i--;) sift_down(merge, i, merge->heap[i]);
    return COL_OK;
}

static col_status lend_page(col_merge *merge, cursor *c, col_slice *slice, col_error *err) {
    col_blob **slot = buf_extend(&slice->pages, sizeof(col_blob *));
    COL_TRY_ALLOC(slot, err);
    *slot = blob_retain(c->page);
    c->lent_to = merge->slices;
    return COL_OK;
}

/* Moves past the least row. */
COL_INLINE col_status advance(col_merge *merge, cursor *least, col_error *err) {
    if (++least->next == least->end) COL_TRY(read_page(least, merge->page_bytes, err));
    if (least->end - least->next > ROW_LOOKAHEAD)
        __builtin_prefetch(least->next[ROW_LOOKAHEAD].row);
    contender moving = least->next == least->end ? merge->heap[--merge->heap_size]
                                                 : (contender){least->next->prefix, least};
    sift_down(merge, 0, moving);
    return COL_OK;
}

col_status merge_take(col_merge *merge, col_cut cut, col_slice *slice, col_error *err) {
    slice_clear(slice);
    if (!merge->heap_size) return COL_OK;
    merge->slices++;
    uint64_t first = merge->heap[0].prefix;
    size_t group_size = cut.grouped ? number_size((uint8_t)(first >> 56)) : 0;
    uint64_t group_mask = __builtin_bswap64(low_bits(8 * group_size));
    for (uint64_t rows = 0, bytes = 0; merge->heap_size && rows < cut.rows && bytes < cut.bytes;
         rows++) {
        if ((merge->heap[0].prefix ^ first) & group_mask) break;
        cursor *least = merge->heap[0].cursor;
        if (least->page && least->lent_to != merge->slices)
            COL_TRY(lend_page(merge, least, slice, err));
        col_row_header header = row_header(least->next->row);
        bytes += header.size - ROW_HEADER - header.key_size - group_size;
        buf_append(&slice->entries, least->next, sizeof(col_entry));
        COL_TRY(advance(merge, least, err));
    }
    return buf_status(&slice->entries, err);
}

void merge_close(col_merge *merge) {
    if (!merge) return;
    for (size_t i = 0; i < merge->cursor_count; i++) {
        blob_release(merge->cursors[i].page);
        buf_free(&merge->cursors[i].index);
    }
    free(merge->heap);
    free(merge);
}
