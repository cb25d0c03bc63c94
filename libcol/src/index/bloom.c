#include "index/bloom.h"

#include "base/bytes.h"
#include "type/number.h"
#include "type/utf8.h"

static inline uint64_t xor_shift_signed(uint64_t key, unsigned by) {
    return key ^ (uint64_t)((int64_t)key >> by);
}

/* Thomas Wang's hash, but with Java's arithmetic shifts. */
uint64_t bloom_hash_integer(int64_t value) {
    uint64_t key = xor_shift_signed((uint64_t)value * ((1 << 21) - 1) - 1, 24);
    key = xor_shift_signed(xor_shift_signed(key * 265, 14) * 21, 28);
    return key * (((uint64_t)1 << 31) + 1);
}

static inline uint64_t rotate_left(uint64_t word, unsigned by) {
    return word << by | word >> (64 - by);
}

static inline uint64_t scramble(uint64_t word) {
    return rotate_left(word * 0x87c37b91114253d5, 31) * 0x4cf5ad432745937f;
}

static inline uint64_t word_at(col_str bytes, size_t at) {
    if (at + 8 <= bytes.len) return load_u64(bytes.ptr + at);
    uint64_t word = 0x2020202020202020;
    for (size_t i = bytes.len; i > at; i--) word = word << 8 | (uint8_t)bytes.ptr[i - 1];
    return word;
}

/* Called Murmur3 in the specification, though no published Murmur3 matches it. */
uint64_t bloom_hash_bytes(col_str bytes, size_t padding) {
    uint64_t hash = 104729;
    size_t size = bytes.len + padding, at = 0;
    for (; at + 8 <= size; at += 8)
        hash = rotate_left(hash ^ scramble(word_at(bytes, at)), 27) * 5 + 0x52dce729;
    hash ^= scramble(word_at(bytes, at) & low_bits(8 * (size - at))) ^ size;
    hash = (hash ^ hash >> 33) * 0xff51afd7ed558ccd;
    hash = (hash ^ hash >> 33) * 0xc4ceb9fe1a85ec53;
    return hash ^ hash >> 33;
}

static uint64_t hash_decimal(col_i128 unscaled, unsigned scale) {
    char text[NUMBER_TEXT_MAX];
    for (; scale && unscaled % 10 == 0; scale--) unscaled /= 10;
    return bloom_hash_bytes((col_str){text, (size_t)(print_decimal(text, unscaled, scale) - text)},
                            0);
}

static uint64_t hash_double(double value) {
    if (isnan(value)) value = NAN;
    return bloom_hash_integer((int64_t)load_u64(&value));
}

size_t bloom_hash_value(const col_type *type, const col_value *value,
                        uint64_t hashes[BLOOM_VALUE_HASHES]) {
    if (type->kind == KIND_DECIMAL) {
        hashes[0] = hash_decimal(type->form == FORM_I64 ? value->i64 : value->i128, type->scale);
    } else if (type->form == FORM_I128) {
        uint64_t millis = (uint64_t)timestamp_seconds(value->i128) * 1000 +
                          timestamp_nanos(value->i128) / 1000000;
        hashes[0] = bloom_hash_integer((int64_t)millis);
    } else if (type->form == FORM_F64) {
        hashes[0] = hash_double(value->f64);
        if (value->f64 != 0) return 1;
        hashes[1] = hash_double(-value->f64);
        return 2;
    } else if (type->form == FORM_STR) {
        hashes[0] = bloom_hash_bytes(value->str, 0);
        size_t length = type->kind == KIND_CHAR ? utf8_count(value->str) : SIZE_MAX;
        if (length >= type->max_length) return 1;
        hashes[1] = bloom_hash_bytes(value->str, type->max_length - length);
        return 2;
    } else {
        hashes[0] = bloom_hash_integer(type->form == FORM_BOOL ? value->boolean : value->i64);
    }
    return 1;
}

col_bloom bloom_plan(size_t distinct, double fpp) {
    double hashes = fmin(fmax(round(-log2(fpp)), 1), BLOOM_MOST_HASHES);
    /* Solves fpp = (1 - e^(-k n / m))^k for m, with k as rounded. */
    double bits = -hashes * (double)distinct / log(1 - pow(fpp, 1 / hashes));
    /* Probes come from two numbers, so a stranger shares both with some value n / m^2 of the time,
     * which is what counts in a small filter. */
    bits = fmax(bits * 1.02, sqrt(20 * (double)distinct / fpp));
    return (col_bloom){NULL, ((size_t)fmin(bits, INT32_MAX - 64) / 64 + 1) * 8, (uint32_t)hashes};
}

static inline uint32_t probe_bit(const col_bloom *bloom, uint64_t hash, uint32_t i) {
    uint32_t mixed = (uint32_t)hash + i * (uint32_t)(hash >> 32);
    return (mixed ^ -(mixed >> 31)) % (uint32_t)(bloom->size * 8);
}

void bloom_add(const col_bloom *shape, uint8_t *bits, uint64_t hash) {
    col_bloom held = *shape; /* Stores to `bits` could otherwise alias it. */
    for (uint32_t i = 1; i <= held.hash_count; i++) {
        uint32_t bit = probe_bit(&held, hash, i);
        bits[bit / 8] |= (uint8_t)(1 << bit % 8);
    }
}

bool bloom_test(const col_bloom *bloom, uint64_t hash) {
    for (uint32_t i = 1; i <= bloom->hash_count; i++) {
        uint32_t bit = probe_bit(bloom, hash, i);
        if (!(bloom->bits[bit / 8] >> bit % 8 & 1)) return false;
    }
    return true;
}

double bloom_fill(const col_bloom *bloom) {
    size_t ones = 0;
    for (size_t at = 0; at < bloom->size; at += 8)
        ones += (size_t)__builtin_popcountll(load_u64(bloom->bits + at));
    return (double)ones / ((double)bloom->size * 8);
}
