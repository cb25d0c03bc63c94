#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>

enum { ALIGNMENT = 16, FIRST_BLOCK = 2048, LARGEST_STEP = 8 << 20 };

struct col_arena_block {
    col_arena_block *older;
    _Alignas(ALIGNMENT) char bytes[];
};

static bool add_block(col_arena *arena, size_t needed) {
    size_t size = COL_MAX(needed, COL_MAX(COL_MIN(arena->held, LARGEST_STEP), FIRST_BLOCK));
    col_arena_block *block = malloc(sizeof *block + size + COL_SLACK);
    if (!block) return false;
    block->older = arena->blocks;
    *arena = (col_arena){block, block->bytes, block->bytes + size, arena->held + size};
    return true;
}

void *arena_alloc(col_arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4) return NULL;
    bytes = (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (!arena->blocks || bytes > (size_t)(arena->end - arena->next))
        if (!add_block(arena, bytes)) return NULL;
    arena->next += bytes;
    return arena->next - bytes;
}

void *arena_zalloc(col_arena *arena, size_t count, size_t size) {
    void *memory = arena_alloc(arena, count, size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

char *arena_copy(col_arena *arena, const void *bytes, size_t size) {
    char *copy = arena_alloc(arena, size + 1, 1);
    if (!copy) return NULL;
    if (size) memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

char *arena_strdup(col_arena *arena, const char *text) {
    return arena_copy(arena, text, strlen(text));
}

char *arena_printf(col_arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *text = length < 0 ? NULL : arena_alloc(arena, (size_t)length + 1, 1);
    if (!text) return NULL;
    va_start(args, format);
    length = vsnprintf(text, (size_t)length + 1, format, args);
    va_end(args);
    return length < 0 ? NULL : text;
}

char *arena_take(col_arena *arena, col_buf *buf) {
    char *copy = buf->failed ? NULL : arena_copy(arena, buf->data, buf->size);
    buf_free(buf);
    return copy;
}

void arena_reset(col_arena *arena) {
    if (!arena->blocks) return;
    if (arena->blocks->older) { /* Trade the pieces for one block that holds a whole round. */
        size_t held = arena->held;
        arena_free(arena);
        add_block(arena, held); /* If this fails, the next allocation tries again and reports. */
    } else {
        arena->next = arena->blocks->bytes;
    }
}

void arena_free(col_arena *arena) {
    while (arena->blocks) {
        col_arena_block *older = arena->blocks->older;
        free(arena->blocks);
        arena->blocks = older;
    }
    *arena = (col_arena){0};
}
