/* A stream over bytes in memory. */
#pragma once

#include "encoding/stream.h"
#include "support/test.h"

typedef struct {
    const uint8_t *bytes;
    size_t reads;
    col_stream_io io;
    col_stream stream;
} memory_stream;

/* `table` holds col_chunk records, or is NULL. */
void memory_stream_open(memory_stream *m, const void *bytes, size_t size, col_codec codec,
                        const col_buf *table);
void memory_stream_close(memory_stream *m);
