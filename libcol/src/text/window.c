#include "text/window.h"

enum { SKIP_BYTES = 1 << 20 };

static void reset(col_window *w, col_origin *origin, uint64_t start, uint64_t limit) {
    feed_close(w->feed);
    *w = (col_window){
        .origin = origin, .handle = w->handle, .start = start, .limit = limit, .memory = w->memory};
}

void window_on_range(col_window *w, col_origin *origin, uint64_t start, uint64_t limit) {
    reset(w, origin, start, limit);
}

col_status window_on_feed(col_window *w, col_origin *origin, const char *encoding, col_error *err) {
    reset(w, NULL, 0, UINT64_MAX);
    return feed_open(origin, encoding, &w->feed, err);
}

/* Room for `more` bytes after those held. */
static char *make_room(col_window *w, size_t more) {
    if (w->memory.data && w->dropped)
        memmove(w->memory.data + COL_SLACK, window_at(w, w->start), w->size);
    w->dropped = 0;
    bool is_new = !w->memory.data;
    w->memory.size = 0;
    if (!buf_reserve(&w->memory, COL_SLACK + w->size + more)) return NULL;
    if (is_new) memset(w->memory.data, 0, COL_SLACK);
    return window_at(w, window_end(w));
}

static col_status read_more(col_window *w, size_t size, col_error *err) {
    char *room = make_room(w, size);
    COL_TRY_ALLOC(room, err);
    size_t got = 0;
    if (w->feed)
        COL_TRY(feed_read(w->feed, room, size, &got, err));
    else if (w->origin)
        COL_TRY(origin_read(&w->handle, w->origin, window_end(w), room, size, &got, err));
    memset(room + got, 0, COL_SLACK);
    w->size += got;
    if (got < size) w->limit = window_end(w);
    return COL_OK;
}

col_status window_advance(col_window *w, uint64_t offset, col_error *err) {
    while (offset > window_end(w) && window_end(w) < w->limit) {
        w->start = w->feed ? window_end(w) : offset;
        w->size = w->dropped = 0;
        if (w->feed) COL_TRY(read_more(w, COL_MIN(offset - w->start, SKIP_BYTES), err));
    }
    size_t count = COL_MIN(offset - w->start, w->size);
    w->start += count;
    w->dropped += count;
    w->size -= count;
    return COL_OK;
}

col_status window_view(col_window *w, uint64_t offset, size_t size, col_str *out, col_error *err) {
    if (w->origin && (offset < w->start || offset > window_end(w)))
        reset(w, w->origin, offset, w->limit);
    uint64_t end = COL_MIN(offset + size, w->limit);
    if (end > window_end(w) || !w->memory.data)
        COL_TRY(read_more(w, end > window_end(w) ? end - window_end(w) : 0, err));
    end = COL_MIN(end, w->limit);
    offset = COL_MIN(offset, window_end(w));
    *out = (col_str){window_at(w, offset), end > offset ? end - offset : 0};
    return COL_OK;
}

col_status window_split(col_window *w, uint64_t offset, col_window *front, col_error *err) {
    size_t rest = window_end(w) - offset;
    reset(front, NULL, offset, offset);
    char *room = make_room(front, rest);
    COL_TRY_ALLOC(room, err);
    memcpy(room, window_at(w, offset), rest);
    memset(room + rest, 0, COL_SLACK);

    col_buf spare = front->memory;
    front->memory = w->memory;
    front->dropped = w->dropped;
    front->start = w->start;
    front->size = w->size - rest;
    w->memory = spare;
    w->dropped = 0;
    w->start = offset;
    w->size = rest;
    return COL_OK;
}

void window_free(col_window *w) {
    feed_close(w->feed);
    origin_release(&w->handle);
    buf_free(&w->memory);
    *w = (col_window){0};
}
