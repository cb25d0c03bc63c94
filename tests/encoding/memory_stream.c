#include "memory_stream.h"

static col_status read_memory(void *context, uint64_t offset, void *buffer, size_t size,
                              col_error *err) {
    (void)err;
    memory_stream *m = context;
    memcpy(buffer, m->bytes + offset, size);
    m->reads++;
    return COL_OK;
}

void memory_stream_open(memory_stream *m, const void *bytes, size_t size, col_codec codec,
                        const col_buf *table) {
    *m = (memory_stream){.bytes = bytes};
    m->io = (col_stream_io){read_memory, m,       codec,
                            1 << 18,     1 << 12, .checksums = checksum_kernels(cpu_best())};
    col_region region = {0, size, table ? BUF_ITEMS(table, col_chunk) : NULL,
                         table ? BUF_COUNT(table, col_chunk) : 0};
    stream_open(&m->stream, &m->io, &region);
}

void memory_stream_close(memory_stream *m) {
    stream_free(&m->stream);
    decompressor_free(&m->io.decompressor);
}
