/* A large dictionary outgrows the cache, and a lookup is then three dependent misses: the bucket,
 * the offsets and the bytes. Whether a string is new is a coin toss besides. So a round of strings
 * goes through one step at a time, each step fetching ahead for the next and none of them
 * branching. */
#include "kernel/dictionary.h"

#include "base/bytes.h"
#include "base/hash.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

static inline uint32_t tag_of(uint64_t hash) {
    return (uint32_t)(hash >> 32) | 0x80000000;
}

/* A bit for each slot that has the tag. */
static inline unsigned slots_with(const col_bucket *bucket, uint32_t tag) {
#ifdef __AVX2__
    __m256i equal = _mm256_cmpeq_epi32(_mm256_load_si256((const void *)bucket->tags),
                                       _mm256_set1_epi32((int)tag));
    return (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(equal));
#else
    unsigned slots = 0;
    for (unsigned i = 0; i < BUCKET_SLOTS; i++) slots |= (unsigned)(bucket->tags[i] == tag) << i;
    return slots;
#endif
}

/* Both have `size` readable bytes, and slack. */
static inline bool same_bytes(const char *a, const char *b, size_t size) {
#ifdef __AVX2__
    if (size <= 64) {
        uint64_t equal = 0;
        for (size_t i = 0; i < 64; i += 32) {
            __m256i x = _mm256_loadu_si256((const void *)(a + i));
            __m256i y = _mm256_loadu_si256((const void *)(b + i));
            equal |= (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(x, y)) << i;
        }
        return _bzhi_u64(~equal, (unsigned)size) == 0;
    }
#endif
    return memcmp(a, b, size) == 0;
}

static inline bool is_entry(const col_string_table *t, uint32_t code, col_str s) {
    size_t size = t->offsets[code + 1] - t->offsets[code];
    return (size == s.len) & same_bytes(t->bytes + t->offsets[code], s.ptr, COL_MIN(size, s.len));
}

static inline bool place(col_bucket *bucket, uint32_t tag, uint32_t code) {
    unsigned empty = slots_with(bucket, 0);
    if (COL_UNLIKELY(!empty)) return false;
    bucket->tags[__builtin_ctz(empty)] = tag;
    bucket->codes[__builtin_ctz(empty)] = code;
    return true;
}

static inline uint32_t find_or_add(col_string_table *t, col_str s, uint64_t hash) {
    uint32_t tag = tag_of(hash);
    for (size_t at = tag;; at++) {
        col_bucket *bucket = &t->buckets[at & t->bucket_mask];
        for (unsigned slots = slots_with(bucket, tag); slots; slots &= slots - 1) {
            uint32_t code = bucket->codes[__builtin_ctz(slots)];
            if (is_entry(t, code, s)) return code;
        }
        if (place(bucket, tag, t->count)) break;
    }
    uint32_t end = t->offsets[t->count];
    str_copy_loose(t->bytes + end, s);
    t->offsets[t->count + 1] = end + (uint32_t)s.len;
    *t->new_hashes++ = hash;
    return t->count++;
}

__attribute__((flatten)) static void encode(col_string_table *table, const col_str *strings,
                                            size_t count, uint32_t *restrict codes) {
    col_string_table t = *table;
    uint64_t hashes[DICTIONARY_ROUND];
    uint8_t likely[DICTIONARY_ROUND], missed[DICTIONARY_ROUND];
    bool found[DICTIONARY_ROUND] = {0};
    size_t likely_count = 0, missed_count = 0;
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_bytes(strings[i].ptr, strings[i].len);
        __builtin_prefetch(&t.buckets[tag_of(hashes[i]) & t.bucket_mask]);
    }
    for (size_t i = 0; i < count; i++) {
        const col_bucket *bucket = &t.buckets[tag_of(hashes[i]) & t.bucket_mask];
        unsigned slots = slots_with(bucket, tag_of(hashes[i]));
        codes[i] = bucket->codes[__builtin_ctz(slots | 1U << (BUCKET_SLOTS - 1))];
        __builtin_prefetch(&t.offsets[codes[i]]);
        likely[likely_count] = (uint8_t)i;
        likely_count += slots != 0;
    }
    for (size_t k = 0; k < likely_count; k++) {
        const char *entry = t.bytes + t.offsets[codes[likely[k]]];
        __builtin_prefetch(entry);
        __builtin_prefetch(entry + COL_SLACK - 1);
    }
    for (size_t k = 0; k < likely_count; k++)
        found[likely[k]] = is_entry(&t, codes[likely[k]], strings[likely[k]]);
    for (size_t i = 0; i < count; i++) {
        missed[missed_count] = (uint8_t)i;
        missed_count += !found[i];
    }
    for (size_t k = 0; k < missed_count; k++)
        codes[missed[k]] = find_or_add(&t, strings[missed[k]], hashes[missed[k]]);
    *table = t;
}

static void rehash(const col_bucket *from, size_t from_count, col_bucket *to, size_t to_count) {
    for (const col_bucket *bucket = from; from_count--; bucket++)
        for (size_t i = 0; i < BUCKET_SLOTS && bucket->tags[i]; i++)
            for (size_t at = bucket->tags[i];
                 !place(&to[at & (to_count - 1)], bucket->tags[i], bucket->codes[i]);)
                at++;
}

KERNEL_TABLE(dictionary_kernels) = {encode, rehash};
