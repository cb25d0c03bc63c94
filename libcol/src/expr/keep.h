/* Lists and text that are built up bit by bit, and then live in an arena. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

/* An array with room for one more item: `items` itself, or a copy. It must have got all its `count`
 * items this way, starting from none. NULL when out of memory. */
COL_NODISCARD void *list_grow(col_arena *arena, void *items, size_t count, size_t size);

/* items[count++] = item, or else returns COL_ENOMEM. */
#define LIST_APPEND(arena, items, count, item, err)                                                \
    do {                                                                                           \
        void *grown_ = list_grow(arena, (void *)(items), count, sizeof(__typeof__(*(items))));     \
        COL_TRY_ALLOC(grown_, err);                                                                \
        (items) = grown_;                                                                          \
        (items)[(count)++] = (item);                                                               \
    } while (0)

/* Moves a buffer's text into the arena and frees the buffer. NULL if either ran out of memory. */
const char *text_keep(col_arena *arena, col_buf *text);
