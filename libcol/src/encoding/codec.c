#include "encoding/codec.h"

#include <brotli/decode.h>
#include <libdeflate.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zstd.h>

#include "encoding/lzo.h"
#include "type/utf8.h"

static const struct {
    const char *name;
    bool written;
    int default_level, top_level;
    uint32_t expansion; /* The most output that one byte of input can stand for. */
} codecs[CODEC_COUNT] = {
    [CODEC_NONE] = {"none", true, 0, 0, 1},
    [CODEC_ZLIB] = {"zlib", true, 1, 12, 1032},
    [CODEC_SNAPPY] = {"snappy", true, 0, 0, 22},
    [CODEC_LZO] = {"lzo", false, 0, 0, 255},
    [CODEC_LZ4] = {"lz4", true, 0, 0, 255},
    [CODEC_ZSTD] = {"zstd", true, 1, 22, 1 << 15},
    [CODEC_BROTLI] = {"brotli", false, 0, 0, 1 << 23},
};

const char *codec_name(col_codec codec) {
    return codecs[codec].name;
}

col_status codec_choose(const char *name, int level, col_codec *out, col_error *err) {
    for (col_codec codec = 0; codec < CODEC_COUNT; codec++) {
        if (!codecs[codec].written || !ascii_equal_fold(str_from(name), codecs[codec].name))
            continue;
        *out = codec;
        if (level >= 0 && level <= codecs[codec].top_level) return COL_OK;
        if (!codecs[codec].top_level)
            return col_fail(err, COL_EINVAL, "compression %s has no levels; zlib and zstd do",
                            name);
        return col_fail(err, COL_EINVAL, "the level of %s is from 1 to %d", name,
                        codecs[codec].top_level);
    }
    return col_fail(err, COL_EINVAL,
                    "cannot write compression \"%s\"; choose none, snappy, zlib, zstd or lz4",
                    name);
}

uint64_t decompress_bound(col_codec codec, uint64_t size) {
    uint64_t bound;
    return __builtin_mul_overflow(size, codecs[codec].expansion, &bound) ? UINT64_MAX : bound;
}

size_t compress_bound(size_t size) {
    return size + size / 6 + 128; /* Snappy's is the largest. */
}

col_status compress_block(col_compressor *c, const uint8_t *in, size_t size, uint8_t *out,
                          size_t *out_size, col_error *err) {
    size_t capacity = *out_size = compress_bound(size);
    int level = c->level ? c->level : codecs[c->codec].default_level;
    bool done = false;
    switch (c->codec) {
    case CODEC_SNAPPY:
        done = snappy_compress((const char *)in, size, (char *)out, out_size) == SNAPPY_OK;
        break;
    case CODEC_LZ4:
        *out_size =
            (size_t)LZ4_compress_default((const char *)in, (char *)out, (int)size, (int)capacity);
        done = *out_size > 0;
        break;
    case CODEC_ZLIB:
        if (!c->context) COL_TRY_ALLOC(c->context = libdeflate_alloc_compressor(level), err);
        *out_size = libdeflate_deflate_compress(c->context, in, size, out, capacity);
        done = *out_size > 0;
        break;
    case CODEC_ZSTD:
        if (!c->context) COL_TRY_ALLOC(c->context = ZSTD_createCCtx(), err);
        *out_size = ZSTD_compressCCtx(c->context, out, capacity, in, size, level);
        done = !ZSTD_isError(*out_size);
        break;
    default: break;
    }
    return done ? COL_OK : col_fail_memory(err); /* With room for the worst case, what else? */
}

col_status compress_frequencies(col_compressor *zstd, const uint8_t *in, size_t size, uint8_t *out,
                                size_t *out_size, col_error *err) {
    if (!zstd->context) COL_TRY_ALLOC(zstd->context = ZSTD_createCCtx(), err);
    /* The feeblest search for matches that there is, which leaves the Huffman coder. */
    ZSTD_CCtx_setParameter(zstd->context, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(zstd->context, ZSTD_c_minMatch, 7);
    ZSTD_CCtx_setParameter(zstd->context, ZSTD_c_hashLog, 6);
    *out_size = ZSTD_compress2(zstd->context, out, compress_bound(size), in, size);
    return ZSTD_isError(*out_size) ? col_fail_memory(err) : COL_OK;
}

void compressor_free(col_compressor *c) {
    if (c->context && c->codec == CODEC_ZLIB) libdeflate_free_compressor(c->context);
    if (c->context && c->codec == CODEC_ZSTD) ZSTD_freeCCtx(c->context);
    c->context = NULL;
}

col_status decompress_block(col_decompressor *d, col_codec codec, const uint8_t *in, size_t size,
                            uint8_t *out, size_t capacity, size_t *out_size, col_error *err) {
    bool done = false;
    *out_size = capacity;
    switch (codec) {
    case CODEC_SNAPPY:
        done = snappy_uncompress((const char *)in, size, (char *)out, out_size) == SNAPPY_OK;
        break;
    case CODEC_LZ4: {
        int length = LZ4_decompress_safe((const char *)in, (char *)out, (int)size, (int)capacity);
        done = length >= 0;
        *out_size = (size_t)length;
        break;
    }
    case CODEC_ZLIB:
        if (!d->zlib) COL_TRY_ALLOC(d->zlib = libdeflate_alloc_decompressor(), err);
        done = libdeflate_deflate_decompress(d->zlib, in, size, out, capacity, out_size) ==
               LIBDEFLATE_SUCCESS;
        break;
    case CODEC_ZSTD:
        if (!d->zstd) COL_TRY_ALLOC(d->zstd = ZSTD_createDCtx(), err);
        *out_size = ZSTD_decompressDCtx(d->zstd, out, capacity, in, size);
        done = !ZSTD_isError(*out_size);
        break;
    case CODEC_BROTLI:
        done = BrotliDecoderDecompress(size, in, out_size, out) == BROTLI_DECODER_RESULT_SUCCESS;
        break;
    case CODEC_LZO: done = lzo_decompress(in, size, out, capacity, out_size); break;
    default: break;
    }
    return done ? COL_OK : col_fail_corrupt(err, "a chunk is not valid %s", codecs[codec].name);
}

void decompressor_free(col_decompressor *d) {
    if (d->zlib) libdeflate_free_decompressor(d->zlib);
    ZSTD_freeDCtx(d->zstd);
    *d = (col_decompressor){0};
}
