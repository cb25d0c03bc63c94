/* Lists that are built up item by item, in an arena. */
#pragma once

#include "base/arena.h"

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
