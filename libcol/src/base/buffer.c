#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

enum { SMALLEST_CAPACITY = 192 };
#define LARGEST_SIZE (SIZE_MAX / 4) /* Keeps the arithmetic on sizes from wrapping. */

bool buf_grow(col_buf *buf, size_t extra) {
    size_t capacity = COL_MAX(buf->size + extra + 1, COL_MAX(buf->capacity * 2, SMALLEST_CAPACITY));
    uint8_t *data = extra < LARGEST_SIZE ? realloc(buf->data, capacity + COL_SLACK) : NULL;
    if (!data) {
        buf->failed = true;
        return false;
    }
    buf->data = data;
    buf->capacity = capacity;
    return true;
}

void buf_free(col_buf *buf) {
    free(buf->data);
    *buf = (col_buf){0};
}

void buf_printf(col_buf *buf, const char *format, ...) {
    for (size_t room = 64;;) {
        char *end = buf_reserve(buf, room);
        if (!end) return;
        va_list args;
        va_start(args, format);
        int length = vsnprintf(end, room + 1, format, args);
        va_end(args);
        if (length < 0) {
            buf->failed = true;
            return;
        }
        if ((size_t)length <= room) {
            buf->size += (size_t)length;
            return;
        }
        room = (size_t)length;
    }
}

const char *buf_cstr(col_buf *buf) {
    char *end = buf_reserve(buf, 1);
    if (!end || buf->failed) return "";
    *end = '\0';
    return (const char *)buf->data;
}

bool blob_renew(col_blob **blob, size_t size) {
    if (*blob && (*blob)->capacity >= size && atomic_load(&(*blob)->references) == 1) return true;
    blob_release(*blob);
    size_t capacity = size + size / 8; /* The next request is usually about as large. */
    *blob = size < LARGEST_SIZE ? malloc(sizeof **blob + capacity + COL_SLACK) : NULL;
    if (!*blob) return false;
    atomic_init(&(*blob)->references, 1);
    (*blob)->capacity = capacity;
    return true;
}

col_blob *blob_retain(col_blob *blob) {
    atomic_fetch_add(&blob->references, 1);
    return blob;
}

void blob_release(col_blob *blob) {
    if (blob && atomic_fetch_sub(&blob->references, 1) == 1) free(blob);
}
