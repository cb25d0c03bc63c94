/* Growable bytes, and reference-counted bytes. */
#pragma once

#include <stdatomic.h>

#include "base/base.h"

/* Starts zeroed. COL_SLACK bytes past the capacity may be read and written. A failed append sets
 * `failed` and is dropped, so a writer appends freely and calls buf_status once at the end. */
typedef struct {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
} col_buf;

COL_NODISCARD bool buf_grow(col_buf *buf, size_t extra);
void buf_free(col_buf *buf);
void buf_printf(col_buf *buf, const char *format, ...) COL_PRINTF(2);
const char *buf_cstr(col_buf *buf); /* The contents with a NUL after them; "" once failed. */

/* Makes room for `extra` bytes after `size`, and returns where they start; NULL on failure. */
static inline COL_NODISCARD void *buf_reserve(col_buf *buf, size_t extra) {
    if (COL_UNLIKELY(extra >= buf->capacity - buf->size) && !buf_grow(buf, extra)) return NULL;
    return buf->data + buf->size;
}

/* As buf_reserve, and counts the new bytes in. */
static inline COL_NODISCARD void *buf_extend(col_buf *buf, size_t extra) {
    void *room = buf_reserve(buf, extra);
    if (room) buf->size += extra;
    return room;
}

/* Room for `size` bytes of scratch; the old contents are lost. */
static inline COL_NODISCARD void *buf_reset(col_buf *buf, size_t size) {
    buf->size = 0;
    return buf_extend(buf, size);
}

static inline void buf_append(col_buf *buf, const void *bytes, size_t size) {
    void *room = buf_extend(buf, size);
    if (room && size) memcpy(room, bytes, size);
}

static inline void buf_push(col_buf *buf, uint8_t byte) {
    buf_append(buf, &byte, 1);
}

static inline void buf_puts(col_buf *buf, const char *text) {
    buf_append(buf, text, strlen(text));
}

static inline COL_NODISCARD col_status buf_status(const col_buf *buf, col_error *err) {
    return buf->failed ? col_fail_memory(err) : COL_OK;
}

static inline col_str buf_str(const col_buf *buf) {
    return (col_str){buf->data ? (const char *)buf->data : "", buf->size};
}

/* A buffer as an array of structs. */
#define BUF_ITEMS(buf, type) ((type *)(void *)(buf)->data)
#define BUF_COUNT(buf, type) ((buf)->size / sizeof(type))

/* Bytes that an exported Arrow batch can keep alive after their producer has moved on. */
typedef struct {
    atomic_size_t references;
    size_t capacity;
    _Alignas(16) char bytes[];
} col_blob;

/* Gives *blob (NULL at first) room for `size` bytes that nobody else can see; the old contents are
 * lost. The memory is reused when the caller holds the only reference. */
COL_NODISCARD bool blob_renew(col_blob **blob, size_t size);
col_blob *blob_retain(col_blob *blob);
void blob_release(col_blob *blob);
