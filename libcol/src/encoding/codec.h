/* The compression codecs, one bare block at a time. */
#pragma once

#include "base/base.h"

/* Numbered as in the file. */
typedef enum {
    CODEC_NONE,
    CODEC_ZLIB,
    CODEC_SNAPPY,
    CODEC_LZO,
    CODEC_LZ4,
    CODEC_ZSTD,
    CODEC_BROTLI,
    CODEC_COUNT
} col_codec;

const char *codec_name(col_codec codec);
/* Finds a codec that we write, and checks the level; 0 is the codec's default. */
COL_NODISCARD col_status codec_choose(const char *name, int level, col_codec *out, col_error *err);

/* Each keeps one thread's library contexts between blocks. */
typedef struct { /* Starts with only the codec and level set. */
    col_codec codec;
    int level;
    void *context;
} col_compressor;

typedef struct { /* Starts zeroed, and serves any codec. */
    void *zlib, *zstd;
} col_decompressor;

/* The most that `size` stored bytes can expand to, so that a small file cannot ask for
 * much memory. */
uint64_t decompress_bound(col_codec codec, uint64_t size);
size_t compress_bound(size_t size);
/* `out` has room for compress_bound(size) bytes. */
COL_NODISCARD col_status compress_block(col_compressor *compressor, const uint8_t *in, size_t size,
                                        uint8_t *out, size_t *out_size, col_error *err);
/* The same for bytes that have skewed frequencies and no repeats, as a zstd frame. */
COL_NODISCARD col_status compress_frequencies(col_compressor *zstd, const uint8_t *in, size_t size,
                                              uint8_t *out, size_t *out_size, col_error *err);
void compressor_free(col_compressor *compressor);

COL_NODISCARD col_status decompress_block(col_decompressor *decompressor, col_codec codec,
                                          const uint8_t *in, size_t size, uint8_t *out,
                                          size_t capacity, size_t *out_size, col_error *err);
void decompressor_free(col_decompressor *decompressor);
