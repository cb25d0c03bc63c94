#include "text/feed.h"

#include <errno.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { STAGE_BYTES = 64 << 10, LONGEST_CHARACTER = 16 };

typedef struct { /* What one stage has made and the next has not yet taken. */
    char bytes[STAGE_BYTES];
    size_t next, size;
    bool ended;
} stage;

struct col_feed {
    col_origin *origin;
    col_origin_handle handle;
    uint64_t position;

    bool is_gzip;
    z_stream gzip;
    ZSTD_DStream *zstd;
    bool mid_frame;

    const char *encoding;
    iconv_t converter;
    int64_t lines; /* Converted so far. */

    stage packed, foreign, converted;
};

static col_status read_origin(col_feed *s, char *buffer, size_t size, size_t *got, col_error *err) {
    COL_TRY(origin_read(&s->handle, s->origin, s->position, buffer, size, got, err));
    s->position += *got;
    return COL_OK;
}

typedef col_status (*reader)(col_feed *, char *buffer, size_t size, size_t *got, col_error *);

static col_status refill(col_feed *s, stage *to, reader read, col_error *err) {
    size_t left = to->size - to->next, got;
    memmove(to->bytes, to->bytes + to->next, left);
    to->next = 0;
    to->size = left;
    COL_TRY(read(s, to->bytes + left, STAGE_BYTES - left, &got, err));
    to->size += got;
    to->ended = got == 0;
    return COL_OK;
}

static col_status inflate_some(col_feed *s, ZSTD_inBuffer *in, ZSTD_outBuffer *out,
                               col_error *err) {
    z_stream *z = &s->gzip;
    if (!s->mid_frame) inflateReset(z); /* Members may follow one another. */
    z->next_in = (Bytef *)in->src + in->pos;
    z->avail_in = (uInt)(in->size - in->pos);
    z->next_out = (Bytef *)out->dst + out->pos;
    z->avail_out = (uInt)COL_MIN(out->size - out->pos, INT32_MAX);
    int result = inflate(z, Z_NO_FLUSH);
    if (result == Z_MEM_ERROR) return col_fail_memory(err);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
        return col_fail_corrupt(err, "the gzip data is damaged: %s",
                                z->msg ? z->msg : "bad header");
    in->pos = in->size - z->avail_in;
    out->pos = (size_t)(z->next_out - (Bytef *)out->dst);
    s->mid_frame = result != Z_STREAM_END;
    return COL_OK;
}

static col_status unzstd_some(col_feed *s, ZSTD_inBuffer *in, ZSTD_outBuffer *out, col_error *err) {
    size_t result = ZSTD_decompressStream(s->zstd, out, in);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) return col_fail_memory(err);
    if (ZSTD_isError(result))
        return col_fail_corrupt(err, "cannot decompress the zstd data: %s",
                                ZSTD_getErrorName(result));
    s->mid_frame = result != 0;
    return COL_OK;
}

static col_status read_unpacked(col_feed *s, char *buffer, size_t size, size_t *got,
                                col_error *err) {
    if (!s->is_gzip && !s->zstd) return read_origin(s, buffer, size, got, err);
    stage *from = &s->packed;
    ZSTD_outBuffer out = {buffer, size, 0};
    for (*got = 0; *got < size; *got = out.pos) {
        if (from->next == from->size) COL_TRY(refill(s, from, read_origin, err));
        if (from->ended && !s->mid_frame) break;
        ZSTD_inBuffer in = {from->bytes, from->size, from->next};
        COL_TRY(s->zstd ? unzstd_some(s, &in, &out, err) : inflate_some(s, &in, &out, err));
        from->next = in.pos;
        if (from->ended && s->mid_frame && out.pos == *got)
            return col_fail_corrupt(err, "the compressed data is cut short");
    }
    return COL_OK;
}

/* Converts until there is some text, or there will be no more. */
static col_status read_converted(col_feed *s, char *buffer, size_t size, size_t *got,
                                 col_error *err) {
    stage *from = &s->foreign;
    for (*got = 0; *got == 0 && !(from->ended && from->next == from->size);) {
        if (from->size - from->next < LONGEST_CHARACTER)
            COL_TRY(refill(s, from, read_unpacked, err));
        char *in = from->bytes + from->next, *out = buffer;
        size_t in_left = from->size - from->next, out_left = size;
        /* With no input, iconv gives up any character that it was holding back. */
        size_t result = iconv(s->converter, in_left ? &in : NULL, &in_left, &out, &out_left);
        bool invalid =
            result == (size_t)-1 && (errno == EILSEQ || (errno == EINVAL && from->ended));
        from->next = from->size - in_left;
        *got = size - out_left;
        for (size_t i = 0; i < *got; i++) s->lines += buffer[i] == '\n';
        if (!invalid) continue;
        error_describe(err, "line %" PRId64 ": byte 0x%02X is not valid %s; check --encoding",
                       s->lines + 1, (uint8_t)*in, s->encoding);
        if (err) err->line = s->lines + 1;
        return COL_EDATA;
    }
    return COL_OK;
}

col_status feed_read(col_feed *s, char *buffer, size_t size, size_t *got, col_error *err) {
    if (!s->encoding) return read_unpacked(s, buffer, size, got, err);
    stage *from = &s->converted;
    for (*got = 0; *got < size && !from->ended;) {
        if (from->next == from->size) COL_TRY(refill(s, from, read_converted, err));
        size_t count = COL_MIN(size - *got, from->size - from->next);
        memcpy(buffer + *got, from->bytes + from->next, count);
        from->next += count;
        *got += count;
    }
    return COL_OK;
}

static col_status open_converter(const char *to, const char *from, const char *named, iconv_t *out,
                                 col_error *err) {
    /* iconv takes suffixes such as //IGNORE, which drop text. */
    if (!strstr(named, "//")) {
        *out = iconv_open(to, from);
        if ((intptr_t)*out != -1) return COL_OK;
        if (errno == ENOMEM) return col_fail_memory(err);
    }
    return col_fail(err, COL_EINVAL, "unknown --encoding \"%s\"; `iconv -l` lists the names",
                    named);
}

/* Without this, the user would be told to try another --encoding. */
static col_status refuse_other_formats(const char *magic, col_error *err) {
    if (memcmp(magic, "PK\3\4", 4) == 0)
        return col_fail(err, COL_EUNSUPPORTED,
                        "this is a zip archive or a workbook; unpack it, or save it as CSV");
    if (memcmp(magic,
               "\xfd"
               "7zXZ",
               5) == 0 ||
        (memcmp(magic, "BZh", 3) == 0 && memcmp(magic + 4, "1AY&SY", 6) == 0))
        return col_fail(
            err, COL_EUNSUPPORTED,
            "only gzip and zstd are decompressed; pipe this through %s and give - as the input",
            *magic == 'B' ? "bzcat" : "xzcat");
    return COL_OK;
}

static col_status start(col_feed *s, const char *encoding, col_error *err) {
    char magic[10] = {0};
    size_t got;
    COL_TRY(origin_read(&s->handle, s->origin, 0, magic, sizeof magic, &got, err));
    COL_TRY(refuse_other_formats(magic, err));
    bool is_skippable_frame =
        (magic[0] & 0xf0) == 0x50 && memcmp(magic + 1, "\x2a\x4d\x18", 3) == 0;
    if (memcmp(magic, "\x1f\x8b", 2) == 0)
        COL_TRY_ALLOC(s->is_gzip = inflateInit2(&s->gzip, 16 + MAX_WBITS) == Z_OK, err);
    else if (memcmp(magic, "\x28\xb5\x2f\xfd", 4) == 0 || is_skippable_frame)
        COL_TRY_ALLOC(s->zstd = ZSTD_createDStream(), err);
    if (encoding) COL_TRY(open_converter("UTF-8", encoding, encoding, &s->converter, err));
    s->encoding = encoding;
    return COL_OK;
}

col_status feed_open(col_origin *origin, const char *encoding, col_feed **out, col_error *err) {
    COL_TRY_ALLOC(*out = calloc(1, sizeof **out), err);
    (*out)->origin = origin;
    col_status status = start(*out, encoding, err);
    if (status != COL_OK) {
        feed_close(*out);
        *out = NULL;
    }
    return status;
}

bool feed_is_plain(const col_feed *s) {
    return !s->is_gzip && !s->zstd && !s->encoding;
}

uint64_t feed_position(const col_feed *s) {
    return s->position;
}

void feed_close(col_feed *s) {
    if (!s) return;
    if (s->is_gzip) inflateEnd(&s->gzip);
    ZSTD_freeDStream(s->zstd);
    if (s->encoding) iconv_close(s->converter);
    origin_release(&s->handle);
    free(s);
}

col_status encoder_convert(col_encoder *e, col_str *text, bool is_last, col_error *err) {
    if (!e->is_open) COL_TRY(open_converter(e->encoding, "UTF-8", e->encoding, &e->converter, err));
    e->is_open = true;
    size_t left = 8 * text->len + LONGEST_CHARACTER;
    char *from = (char *)text->ptr, *start = buf_reset(&e->out, left), *to = start;
    COL_TRY_ALLOC(start, err);
    if (iconv(e->converter, &from, &text->len, &to, &left) == (size_t)-1 ||
        (is_last && iconv(e->converter, NULL, NULL, &to, &left) == (size_t)-1))
        return col_fail_errno(err, errno, "cannot convert back to %s", e->encoding);
    *text = (col_str){start, (size_t)(to - start)};
    return COL_OK;
}

void encoder_free(col_encoder *e) {
    if (e->is_open) iconv_close(e->converter);
    buf_free(&e->out);
}
