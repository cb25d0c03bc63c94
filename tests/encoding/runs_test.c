/* Run-length codes. The known answers are the worked examples of the ORC v1 specification. */
#include "encoding/byte_runs.h"
#include "encoding/int_runs.h"
#include "memory_stream.h"

#define BYTES(...) (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})
#define VALUES(...) (const int64_t[]){__VA_ARGS__}, sizeof((const int64_t[]){__VA_ARGS__}) / 8

static const struct run_case {
    const char *name;
    bool version2, we_write_it;
    const uint8_t *bytes;
    size_t size;
    const int64_t *values;
    size_t count;
} runs[] = {
    {"short repeat", true, true, BYTES(0x0a, 0x27, 0x10),
     VALUES(10000, 10000, 10000, 10000, 10000)},
    {"direct", true, true, BYTES(0x5e, 0x03, 0x5c, 0xa1, 0xab, 0x1e, 0xde, 0xad, 0xbe, 0xef),
     VALUES(23713, 43806, 57005, 48879)},
    {"patched base", true, false,
     BYTES(0x8e, 0x13, 0x2b, 0x21, 0x07, 0xd0, 0x1e, 0x00, 0x14, 0x70, 0x28, 0x32, 0x3c, 0x46, 0x50,
           0x5a, 0x64, 0x6e, 0x78, 0x82, 0x8c, 0x96, 0xa0, 0xaa, 0xb4, 0xbe, 0xfc, 0xe8),
     VALUES(2030, 2000, 2020, 1000000, 2040, 2050, 2060, 2070, 2080, 2090, 2100, 2110, 2120, 2130,
            2140, 2150, 2160, 2170, 2180, 2190)},
    {"delta", true, false, BYTES(0xc6, 0x09, 0x02, 0x02, 0x22, 0x42, 0x42, 0x46),
     VALUES(2, 3, 5, 7, 11, 13, 17, 19, 23, 29)},
    {"version 1 falling run", false, false, BYTES(0x02, 0xff, 0x64), VALUES(100, 99, 98, 97, 96)},
    {"version 1 literals", false, false, BYTES(0xfb, 0x02, 0x03, 0x06, 0x07, 0x0b),
     VALUES(2, 3, 6, 7, 11)},
};

static void check_run(void **state) {
    const struct run_case *t = *state;
    for (col_cpu cpu = CPU_BASELINE; cpu <= cpu_best(); cpu++) {
        memory_stream m;
        col_int_decoder decoder;
        int64_t got[32];
        memory_stream_open(&m, t->bytes, t->size, CODEC_NONE, NULL);
        ints_open(&decoder, &m.stream, integer_kernels(cpu), false, t->version2);
        assert_ok(ints_read(&decoder, got, t->count, &err));
        assert_memory_equal(got, t->values, t->count * sizeof *got);
        assert_fails(ints_read(&decoder, got, 1, &err), COL_ECORRUPT, "ends before");
        memory_stream_close(&m);
        if (!t->we_write_it) continue;
        col_buf out = {0};
        col_int_encoder encoder = {.kernels = integer_kernels(cpu)};
        ints_encode(&encoder, t->values, t->count, &out);
        ints_flush(&encoder, &out);
        assert_int_equal(out.size, t->size);
        assert_memory_equal(out.data, t->bytes, t->size);
        buf_free(&out);
    }
}

static const struct damage_case {
    const char *name;
    const uint8_t *bytes;
    size_t size;
    const char *message;
} damage[] = {
    {"values cut off", BYTES(0x5e, 0x03, 0x5c), "ends before"},
    {"no patches", BYTES(0x80, 0x00, 0x00, 0x00, 0x00, 0x00), "patches"},
    {"patch past the run", BYTES(0x80, 0x00, 0x00, 0x01, 0x00, 0x00, 0xc0), "outside its run"},
    {"one packed step", BYTES(0xc2, 0x00, 0x00, 0x02), "too short"},
    {"a 65th bit", BYTES(0xc0, 0x01, 255, 255, 255, 255, 255, 255, 255, 255, 255, 2, 0),
     "too long"},
};

static void check_damage(void **state) {
    const struct damage_case *t = *state;
    memory_stream m;
    col_int_decoder decoder;
    int64_t got[1 + RUN_SLACK];
    memory_stream_open(&m, t->bytes, t->size, CODEC_NONE, NULL);
    ints_open(&decoder, &m.stream, integer_kernels(cpu_best()), false, true);
    assert_fails(ints_read(&decoder, got, 1, &err), COL_ECORRUPT, t->message);
    memory_stream_close(&m);
}

/* Stretches of noise, repeats and slopes at every width, some of them at the ends of the range. */
static void fill_with_shapes(uint64_t *seed, int64_t *values, size_t count) {
    for (size_t at = 0; at < count;) {
        uint64_t mask = low_bits(random_below(seed, 65)), shape = random_below(seed, 6);
        uint64_t value = random_next(seed) >> random_below(seed, 64),
                 step = random_next(seed) & mask;
        if (random_below(seed, 2)) value = random_below(seed, 4) ? -value : (uint64_t)INT64_MAX;
        for (size_t n = 1 + random_below(seed, 1500); n && at < count; n--) {
            uint64_t noise = random_next(seed) & mask;
            if (shape == 1) value += noise * (noise & 1);
            if (shape == 2) value -= noise;
            if (shape == 3) value += step;
            if (shape == 4 && random_below(seed, 40) == 0) value = noise;
            values[at++] = (int64_t)(shape == 0 ? value + noise : value);
        }
    }
}

static void integers_survive_any_batching_on_every_cpu(void **state) {
    (void)state;
    enum { COUNT = 6000 };
    static int64_t values[COUNT], got[COUNT + RUN_SLACK];
    for (uint64_t round = 0, seed = 1; round < 300; round++) {
        fill_with_shapes(&seed, values, COUNT);
        col_buf first = {0};
        for (col_cpu cpu = CPU_BASELINE; cpu <= cpu_best(); cpu++) {
            col_buf out = {0};
            col_int_encoder encoder = {.kernels = integer_kernels(cpu), .is_signed = round % 4};
            for (size_t at = 0, n; at < COUNT; at += n) {
                n = 1 + random_below(&seed, COUNT - at);
                ints_encode(&encoder, values + at, n, &out);
            }
            ints_flush(&encoder, &out);
            if (cpu == CPU_BASELINE) buf_append(&first, out.data, out.size);
            assert_true(str_equal(buf_str(&first), buf_str(&out)));

            memory_stream m;
            col_int_decoder decoder;
            memory_stream_open(&m, out.data, out.size, CODEC_NONE, NULL);
            ints_open(&decoder, &m.stream, encoder.kernels, encoder.is_signed, true);
            for (size_t at = 0, n; at < COUNT; at += n) {
                n = 1 + random_below(&seed, COL_MIN(COUNT - at, 1200));
                if (random_below(&seed, 4) == 0) {
                    ints_skip(&decoder, n);
                    continue;
                }
                assert_ok(ints_read(&decoder, got, n, &err));
                assert_memory_equal(got, values + at, n * sizeof *got);
            }
            memory_stream_close(&m);
            buf_free(&out);
        }
        buf_free(&first);
    }
}

static void varints_match_the_plain_loop_on_every_cpu(void **state) {
    (void)state;
    enum { COUNT = 500 };
    int64_t values[COUNT], got[COUNT + RUN_SLACK];
    uint8_t plain[COUNT * 10], bytes[COUNT * 10 + COL_SLACK] = {0};
    for (uint64_t round = 0, seed = 2; round < 560; round++) {
        uint8_t *end = plain;
        for (size_t i = 0; i < COUNT; i++) {
            values[i] = unzigzag((random_next(&seed) | (round % 3 ? 0 : 1 << 13)) &
                                 low_bits(round / 10 + 1));
            end = put_varint(end, zigzag(values[i]));
        }
        for (col_cpu cpu = CPU_BASELINE; cpu <= cpu_best(); cpu++) {
            const col_integer_kernels *k = integer_kernels(cpu);
            const uint8_t *at = bytes, *stop = k->varints_write(values, COUNT, bytes);
            assert_int_equal(stop - bytes, end - plain);
            assert_memory_equal(bytes, plain, (size_t)(end - plain));
            size_t skipped = random_below(&seed, COUNT);
            assert_int_equal(k->varints_skip(&at, stop, skipped), skipped);
            assert_int_equal(k->varints_read(&at, stop, COUNT, got), COUNT - skipped);
            assert_memory_equal(got, values + skipped, (COUNT - skipped) * sizeof *got);
        }
    }
}

static void bytes_and_bits_are_as_specified(void **state) {
    (void)state;
    col_buf out = {0};
    uint8_t zeros[100] = {0};
    uint64_t bitmap[2] = {1};
    bytes_encode(zeros, sizeof zeros, NULL, 0, &out);
    bytes_encode((const uint8_t[]){0x44, 0x45}, 2, NULL, 0, &out);
    bits_encode(bitmap, 8, NULL, 0, &out);
    assert_true(str_equal(buf_str(&out), (col_str){"\x61\x00\xfe\x44\x45\xff\x80", 7}));

    memory_stream m;
    memory_stream_open(&m, out.data, out.size, CODEC_NONE, NULL);
    col_byte_decoder decoder = {.stream = &m.stream, .skip = 99};
    assert_ok(bytes_read(&decoder, zeros, 3, &err));
    assert_memory_equal(zeros, "\x00\x44\x45", 3);
    assert_ok(bits_read(&decoder, bitmap, 8, &err));
    assert_int_equal(bitmap[0] & 0xff, 1);

    /* Java accepts a bit number of 8, which means the start of the next byte. */
    const uint64_t numbers[] = {2, 0, 8};
    assert_ok(bits_seek(&decoder, &(col_positions){numbers, numbers + 3}, &err));
    assert_ok(bits_read(&decoder, bitmap, 8, &err));
    assert_int_equal(bitmap[0] & 0xff, 0xa2); /* 0x45, top bit first. */
    memory_stream_close(&m);
    buf_free(&out);
}

int main(void) {
    struct CMUnitTest tests[3 + COL_COUNT(runs) + COL_COUNT(damage)] = {
        cmocka_unit_test(integers_survive_any_batching_on_every_cpu),
        cmocka_unit_test(varints_match_the_plain_loop_on_every_cpu),
        cmocka_unit_test(bytes_and_bits_are_as_specified),
    };
    size_t count = 3;
    ADD_CASES(tests, &count, runs, check_run);
    ADD_CASES(tests, &count, damage, check_damage);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
