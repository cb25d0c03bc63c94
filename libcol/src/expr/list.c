#include "expr/list.h"

/* The capacity need not be kept: an array is full when its count is 0 or a power of two. */
void *list_grow(col_arena *arena, void *items, size_t count, size_t size) {
    if (count & (count - 1)) return items;
    void *larger = arena_alloc(arena, COL_MAX(2 * count, 1), size);
    return larger && count ? memcpy(larger, items, count * size) : larger;
}
