/* A stretch of an input's text in memory, which slides forward. */
#pragma once

#include "text/feed.h"

/* Starts zeroed. It reads from `feed` if that is set, and else from `origin`, if that is. */
typedef struct {
    col_feed *feed; /* Owned. */
    col_origin *origin;
    col_origin_handle handle;
    uint64_t start; /* Where the bytes held lie in the text. */
    size_t size;
    uint64_t limit; /* Nothing is read from here on. Lowered when the text ends first. */
    col_buf memory; /* The bytes, with COL_SLACK on each side. */
    size_t dropped; /* Bytes at the front of the memory that are no longer held. */
} col_window;

static inline char *window_at(const col_window *window, uint64_t offset) {
    return (char *)window->memory.data + COL_SLACK + window->dropped + (offset - window->start);
}

static inline uint64_t window_end(const col_window *window) {
    return window->start + window->size;
}

/* Each empties the window but keeps its memory. The first is for plain regular files only. */
void window_on_range(col_window *window, col_origin *origin, uint64_t start, uint64_t limit);
COL_NODISCARD col_status window_on_feed(col_window *window, col_origin *origin,
                                        const char *encoding, col_error *err);

/* Lets go of the text before `offset`, which may lie ahead of all that is held. */
COL_NODISCARD col_status window_advance(col_window *window, uint64_t offset, col_error *err);
/* The `size` bytes from `offset`, or fewer at the limit. A feed holds on to those before them; a
 * file need not. Earlier pointers into the window die. */
COL_NODISCARD col_status window_view(col_window *window, uint64_t offset, size_t size, col_str *out,
                                     col_error *err);
/* Moves the text before `offset` into `front`, without copying it. */
COL_NODISCARD col_status window_split(col_window *window, uint64_t offset, col_window *front,
                                      col_error *err);
void window_free(col_window *window);
