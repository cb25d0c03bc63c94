/* Bloom filters. The known answers come from the classes of ORC Java 2.2.2, with 95,872 bits and
 * seven hashes. */
#include "index/bloom.h"

#include "index/stripe_filter.h"
#include "support/test.h"

#define TEXT(literal)                                                                              \
    {                                                                                              \
        .str = { literal, sizeof(literal) - 1 }                                                    \
    }
static const struct known_case {
    const char *name, *type;
    col_value value;
    uint64_t hash;
    uint32_t bits[7];
} known[] = {
    {"integer 0", "bigint", {.i64 = 0}, 0, {0}},
    {"integer 1",
     "int",
     {.i64 = 1},
     0x5bca7c69b794f8ce,
     {16951, 21792, 33906, 49851, 50861, 54692, 66806}},
    {"integer -1",
     "tinyint",
     {.i64 = -1},
     0x5bca868437950d03,
     {10135, 14580, 17563, 22008, 68448, 88719, 93164}},
    {"smallest bigint",
     "bigint",
     {.i64 = INT64_MIN},
     0x3be7d0f7780de548,
     {47945, 53869, 63881, 69805, 69824, 75748, 91684}},
    {"double -0.0",
     "double",
     {.f64 = -0.0},
     0x3be7d0f7780de548,
     {47945, 53869, 63881, 69805, 69824, 75748, 91684}},
    {"double 1.5",
     "double",
     {.f64 = 1.5},
     0x3dddff49a005b9c8,
     {13002, 18542, 30170, 35710, 61715, 78883, 84423}},
    {"float 0.1",
     "float",
     {.f64 = 0.1F},
     0x828bac319ca4f8e2,
     {471, 1271, 6389, 12307, 85307, 90425, 91225}},
    {"empty string",
     "string",
     TEXT(""),
     0x74a18dc8f20adb48,
     {32960, 36272, 39584, 42896, 53415, 56727, 60039}},
    {"string 12.5",
     "string",
     TEXT("12.5"),
     0x95a1b1e076e6b505,
     {5690, 8357, 9562, 18533, 81210, 91386, 94053}},
    {"decimal 12.500",
     "decimal(9,3)",
     {.i64 = 12500},
     0x95a1b1e076e6b505,
     {5690, 8357, 9562, 18533, 81210, 91386, 94053}},
    {"a word and a tail",
     "string",
     TEXT("hello, world"),
     0x39c073311bad5922,
     {4375, 26502, 35656, 58186, 68563, 68966, 89467}},
    {"high bytes",
     "binary",
     TEXT("h\xc3\xa9llo"),
     0x64525651a3a6bb8c,
     {10926, 17758, 22109, 28941, 55747, 86864, 93696}},
};

static void check_known(void **state) {
    const struct known_case *t = *state;
    col_arena arena = {0};
    col_type *type;
    uint64_t hashes[BLOOM_VALUE_HASHES];
    assert_ok(type_parse(&arena, t->type, &type, &err));
    bloom_hash_value(type, &t->value, hashes);
    assert_int_equal(hashes[0], t->hash);

    uint8_t got[95872 / 8] = {0}, want[sizeof got] = {0};
    col_bloom bloom = {got, sizeof got, 7};
    bloom_add(&bloom, got, t->hash);
    for (size_t i = 0; i < 7; i++) want[t->bits[i] / 8] |= (uint8_t)(1 << t->bits[i] % 8);
    assert_memory_equal(got, want, sizeof got);
    assert_true(bloom_test(&bloom, t->hash));
    arena_free(&arena);
}

static void char_is_hashed_with_its_padding_too(void **state) {
    (void)state;
    col_type type = type_make(KIND_CHAR);
    type.max_length = 12;
    uint64_t hashes[BLOOM_VALUE_HASHES];
    assert_int_equal(bloom_hash_value(&type, &(col_value)TEXT("h\xc3\xa9"), hashes), 2);
    assert_int_equal(hashes[1], bloom_hash_bytes(str_from("h\xc3\xa9          "), 0));
}

static const struct rate_case {
    const char *name;
    double fpp;
    size_t distinct;
} rates[] = {
    {"0.05 with 10,000 values", 0.05, 10000},   {"0.01 with 10,000 values", 0.01, 10000},
    {"0.001 with 10,000 values", 0.001, 10000}, {"0.05 with 40 values", 0.05, 40},
    {"0.01 with 40 values", 0.01, 40},          {"0.001 with 40 values", 0.001, 40},
};

static void check_rate(void **state) {
    enum { FILTERS = 20, PROBES = 25000 };
    const struct rate_case *t = *state;
    col_bloom bloom = bloom_plan(t->distinct, t->fpp);
    uint32_t page_count = (uint32_t)((double)t->distinct / stripe_filter_load(t->fpp)) + 1;
    size_t group_hits = 0, stripe_hits = 0;
    col_arena arena = {0};
    for (col_value v = {.i64 = 4945535469948956};
         v.i64 < 4945535469948956 + FILTERS * (int64_t)(t->distinct + PROBES);) {
        arena_reset(&arena);
        uint8_t *bits = arena_zalloc(&arena, bloom.size, 1);
        uint8_t *pages = arena_alloc(&arena, page_count, FILTER_PAGE_SIZE);
        uint64_t *hashes = arena_alloc(&arena, t->distinct, sizeof *hashes);
        bloom.bits = bits;
        for (size_t i = 0; i < t->distinct; i++) {
            col_value member = {.i64 = v.i64 + (int64_t)i};
            bloom_add(&bloom, bits, bloom_hash_integer(member.i64));
            hashes[i] = value_hash(FORM_I64, &member);
        }
        stripe_filter_build(hashes, t->distinct, pages, page_count);
        for (size_t i = 0; i < t->distinct + PROBES; i++, v.i64++) {
            uint64_t hash = value_hash(FORM_I64, &v);
            const uint8_t *page =
                pages + (size_t)stripe_filter_page(hash, page_count) * FILTER_PAGE_SIZE;
            bool in_group = bloom_test(&bloom, bloom_hash_integer(v.i64));
            bool in_stripe = stripe_filter_test(page, hash, page_count);
            if (i < t->distinct) assert_true(in_group && in_stripe);
            group_hits += i >= t->distinct && in_group;
            stripe_hits += i >= t->distinct && in_stripe;
        }
    }
    double expected = t->fpp * FILTERS * PROBES;
    print_message(
        "false positives, as a multiple of the chosen rate: row group %.2f, stripe %.2f\n",
        (double)group_hits / expected, (double)stripe_hits / expected);
    assert_true((double)COL_MAX(group_hits, stripe_hits) <= 1.2 * expected);
    arena_free(&arena);
}

int main(void) {
    struct CMUnitTest tests[1 + COL_COUNT(known) + COL_COUNT(rates)] = {
        cmocka_unit_test(char_is_hashed_with_its_padding_too)};
    size_t count = 1;
    ADD_CASES(tests, &count, known, check_known);
    ADD_CASES(tests, &count, rates, check_rate);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
