/* Chunks: cutting, compressing, verifying and seeking. */
#include "encoding/lzo.h"
#include "memory_stream.h"

enum { SIZE = 150000, MARKS = 12 };

static const struct codec_case {
    const char *name;
    col_codec codec;
} codecs[] = {{"none", CODEC_NONE},
              {"zlib", CODEC_ZLIB},
              {"snappy", CODEC_SNAPPY},
              {"lz4", CODEC_LZ4},
              {"zstd", CODEC_ZSTD}};

typedef struct {
    uint8_t plain[SIZE];
    col_mark marks[MARKS];
    col_buf stored, table;
} sample;

static size_t mark_offset(size_t mark) {
    return COL_MIN(mark * mark * 1500, SIZE); /* The last two are at the very end. */
}

/* Hands the stream in `step` bytes at a time. */
static sample *write_in_steps(col_codec codec, size_t step) {
    sample *s = calloc(1, sizeof *s);
    uint64_t seed = 3;
    for (size_t i = 0; i < SIZE; i++) /* It compresses, but for a stretch in the middle. */
        s->plain[i] = (uint8_t)(i / 20000 == 3 ? random_next(&seed) : i / 50);
    for (size_t i = 0; i < MARKS; i++) s->marks[i].offset = mark_offset(i);
    col_chunker chunker = {{codec, 0, NULL}, checksum_kernels(cpu_best()), 1 << 14};
    col_chunking stream = {CONTENT_NUMBERS, s->marks, 0, &s->stored, &s->table};
    for (size_t end = 0; end < SIZE;) {
        end = COL_MIN(end + step, SIZE);
        while (stream.mark_count < MARKS && mark_offset(stream.mark_count) <= end)
            stream.mark_count++;
        col_str rest = {(char *)s->plain + stream.plain_size, end - stream.plain_size};
        assert_ok(chunker_feed(&chunker, &stream, rest, end == SIZE, &err));
    }
    compressor_free(&chunker.compressor);
    return s;
}

static sample *write_sample(col_codec codec) {
    return write_in_steps(codec, SIZE);
}

static void free_sample(sample *s) {
    buf_free(&s->stored);
    buf_free(&s->table);
    free(s);
}

static void walk_at_random(const sample *s, memory_stream *m) {
    static uint8_t copy[SIZE];
    uint64_t seed = 4;
    for (size_t step = 0, at = 0; step < 400; step++) {
        size_t size = random_below(&seed, COL_MIN(SIZE - at, step % 2 ? 40 : 40000) + 1);
        size_t mark = random_below(&seed, MARKS - 2);
        const uint64_t numbers[] = {s->marks[mark].offset, s->marks[mark].within};
        const uint8_t *got = copy;
        switch (random_below(&seed, 4)) {
        case 0:
            assert_ok(stream_seek(&m->stream, &(col_positions){numbers, numbers + 2}, &err));
            at = mark_offset(mark);
            continue;
        case 1:
            stream_skip(&m->stream, size);
            at += size;
            continue;
        case 2: assert_ok(stream_take(&m->stream, size, &got, &err)); break;
        default: assert_ok(stream_read(&m->stream, copy, size, &err));
        }
        assert_memory_equal(got, s->plain + at, size);
        at += size;
    }
}

static void check_codec(void **state) {
    col_codec codec = ((const struct codec_case *)*state)->codec;
    sample *s = write_sample(codec);
    assert_true(s->marks[MARKS - 1].offset < s->stored.size); /* Java fails on the very end. */
    if (codec != CODEC_NONE) assert_true(s->stored.size < SIZE * 3 / 4);
    for (size_t step = 512; step < SIZE; step *= 5) {
        sample *stepped = write_in_steps(codec, step);
        assert_true(str_equal(buf_str(&stepped->stored), buf_str(&s->stored)));
        assert_memory_equal(stepped->marks, s->marks, sizeof s->marks);
        free_sample(stepped);
    }
    memory_stream m;
    for (int with_table = 0; with_table < 2; with_table++) {
        memory_stream_open(&m, s->stored.data, s->stored.size, codec,
                           with_table ? &s->table : NULL);
        walk_at_random(s, &m);
        memory_stream_close(&m);
    }

    col_str all;
    s->stored.data[s->stored.size / 2] ^= 0x10;
    memory_stream_open(&m, s->stored.data, s->stored.size, codec, &s->table);
    assert_fails(stream_read_all(&m.stream, SIZE, &all, &err), COL_ECORRUPT, "checksum");
    memory_stream_close(&m);
    free_sample(s);
}

static void the_header_of_an_original_chunk_is_as_specified(void **state) {
    (void)state;
    col_buf out = {0};
    col_chunker chunker = {{CODEC_SNAPPY, 0, NULL}, checksum_kernels(cpu_best()), 1 << 14};
    assert_ok(chunker_write(&chunker, str_from("abcde"), &out, &err));
    assert_true(str_equal(buf_str(&out), (col_str){"\x0b\x00\x00"
                                                   "abcde",
                                                   8}));
    buf_free(&out);
}

static void a_skip_leaves_chunks_unread(void **state) {
    (void)state;
    sample *s = write_sample(CODEC_SNAPPY);
    memory_stream m;
    const uint8_t *last;
    memory_stream_open(&m, s->stored.data, s->stored.size, CODEC_SNAPPY, &s->table);
    stream_skip(&m.stream, SIZE - 1);
    assert_ok(stream_take(&m.stream, 1, &last, &err));
    assert_int_equal(*last, s->plain[SIZE - 1]);
    assert_int_equal(m.reads, 1);
    memory_stream_close(&m);
    free_sample(s);
}

#define TEXT(literal)                                                                              \
    { literal, sizeof(literal) - 1 }
/* Assembled from the Linux kernel's description of the LZO1X instructions. */
static const struct lzo_case {
    const char *name;
    col_str stored;
    const char *plain; /* NULL if it must be refused. */
} lzo_cases[] = {
    {"lzo: opening literals", TEXT("\x14xyz\x11\x00\x00"), "xyz"},
    {"lzo: a run of literals", TEXT("\x01wxyz\x11\x00\x00"), "wxyz"},
    {"lzo: an overlapping match", TEXT("\x13xy\xe5\x00z\x11\x00\x00"), "xyxyxyxyxyz"},
    {"lzo: a pair after literals", TEXT("\x14xyz\x08\x00\x11\x00\x00"), "xyzxy"},
    {"lzo: a medium match", TEXT("\x12x\x25\x00\x00\x11\x00\x00"), "xxxxxxxx"},
    {"lzo: a match before the start", TEXT("\x12x\x25\x04\x00\x11\x00\x00"), NULL},
    {"lzo: too much output", TEXT("\x12x\x20\x00\x01\x00\x00\x11\x00\x00"), NULL},
    {"lzo: no end", TEXT("\x14xyz"), NULL},
};

static void check_lzo(void **state) {
    const struct lzo_case *t = *state;
    uint8_t out[64];
    size_t size = 0;
    bool done =
        lzo_decompress((const uint8_t *)t->stored.ptr, t->stored.len, out, sizeof out, &size);
    assert_int_equal(done, t->plain != NULL);
    if (t->plain) assert_true(str_equal((col_str){(char *)out, size}, str_from(t->plain)));
}

int main(void) {
    struct CMUnitTest tests[2 + COL_COUNT(codecs) + COL_COUNT(lzo_cases)] = {
        cmocka_unit_test(the_header_of_an_original_chunk_is_as_specified),
        cmocka_unit_test(a_skip_leaves_chunks_unread),
    };
    size_t count = 2;
    ADD_CASES(tests, &count, codecs, check_codec);
    ADD_CASES(tests, &count, lzo_cases, check_lzo);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
