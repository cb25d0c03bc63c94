/* Memory that is freed all at once. An arena starts zeroed and belongs to one thread at a time. */
#pragma once

#include "base/buffer.h"

typedef struct col_arena_block col_arena_block;
typedef struct {
    col_arena_block *blocks; /* The newest first. */
    char *next, *end;
    size_t held; /* Bytes taken from the system. */
} col_arena;

/* Each returns NULL only when out of memory. Memory is aligned to 16 bytes, and COL_SLACK bytes
 * after it may be read, but not written. */
COL_NODISCARD void *arena_alloc(col_arena *arena, size_t count, size_t size);
COL_NODISCARD void *arena_zalloc(col_arena *arena, size_t count, size_t size);
COL_NODISCARD char *arena_copy(col_arena *arena, const void *bytes, size_t size); /* Adds a NUL. */
COL_NODISCARD char *arena_strdup(col_arena *arena, const char *text);
COL_NODISCARD char *arena_printf(col_arena *arena, const char *format, ...) COL_PRINTF(2);
/* Copies a buffer's contents, adds a NUL, and frees the buffer. NULL also if that had failed. */
COL_NODISCARD char *arena_take(col_arena *arena, col_buf *buf);

/* Forgets every allocation but keeps the memory, so a loop over batches stops calling malloc. */
void arena_reset(col_arena *arena);
void arena_free(col_arena *arena);

/* Point `pointer` at `count` new elements, or return COL_ENOMEM. ARENA_NEW zeroes them. */
#define ARENA_ARRAY(pointer, arena, count, err)                                                    \
    COL_TRY_ALLOC((pointer) = arena_alloc(arena, count, sizeof(__typeof__(*(pointer)))), err)
#define ARENA_NEW(pointer, arena, count, err)                                                      \
    COL_TRY_ALLOC((pointer) = arena_zalloc(arena, count, sizeof(__typeof__(*(pointer)))), err)
