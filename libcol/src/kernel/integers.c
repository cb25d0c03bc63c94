#include "kernel/integers.h"

#include "base/bytes.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#define CONTINUATION_BITS 0x8080808080808080U

static col_extent extent(const int64_t *values, size_t count) {
    /* Sixteen lanes, because a vector minimum of 64-bit integers has a long latency. */
    enum { LANES = 16 };
    int64_t min[LANES], max[LANES];
    uint64_t sum[LANES] = {0};
    for (size_t k = 0; k < LANES; k++) min[k] = max[k] = values[0];
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
#pragma GCC unroll 4
        for (size_t k = 0; k < LANES; k++) {
            min[k] = COL_MIN(min[k], values[i + k]);
            max[k] = COL_MAX(max[k], values[i + k]);
            sum[k] += (uint64_t)values[i + k];
        }
    }
    col_extent e = {values[0], values[0], 0};
    for (size_t k = 0; k < LANES; k++)
        e = (col_extent){COL_MIN(e.min, min[k]), COL_MAX(e.max, max[k]), e.sum + sum[k]};
    for (; i < count; i++)
        e = (col_extent){COL_MIN(e.min, values[i]), COL_MAX(e.max, values[i]),
                         e.sum + (uint64_t)values[i]};
    return e;
}

static col_steps steps(const int64_t *values, size_t count) {
    uint64_t first = (uint64_t)values[1] - (uint64_t)values[0];
    uint64_t rising = 0, falling = 0, unlike_first = 0, changes = 0;
    for (size_t i = 1; i < count; i++) {
        uint64_t step = (uint64_t)values[i] - (uint64_t)values[i - 1];
        rising |= step;
        falling |= -step;
        unlike_first |= step ^ first;
        changes += (step | -step) >> 63;
    }
    return (col_steps){rising, falling, changes, unlike_first == 0};
}

static void zigzag_all(const int64_t *restrict values, size_t count, uint64_t *restrict out) {
    for (size_t i = 0; i < count; i++) out[i] = zigzag(values[i]);
}

static void rebase(const int64_t *values, size_t count, int64_t base, uint64_t *out) {
    for (size_t i = 0; i < count; i++) out[i] = (uint64_t)values[i] - (uint64_t)base;
}

static void differences(const int64_t *restrict values, size_t count, bool falling,
                        uint64_t *restrict out) {
    const int64_t *high = values + !falling, *low = values + falling;
    for (size_t i = 0; i + 1 < count; i++) out[i] = (uint64_t)high[i] - (uint64_t)low[i];
}

/* Joins `group` values into one word before each store, which shortens the chain through `held`. */
COL_INLINE void pack_groups(const uint64_t *values, size_t count, unsigned width, unsigned group,
                            uint8_t *out) {
    uint64_t bits = 0;
    unsigned held = 0;
    for (size_t i = 0; i < count; i += group) {
        uint64_t joined = values[i];
        for (unsigned k = 1; k < group; k++) joined = joined << width | values[i + k];
        bits = bits << group * width | joined;
        held += group * width;
        store_u64(out, __builtin_bswap64(bits << (64 - held)));
        out += held / 8;
        held %= 8;
    }
}

static void pack(uint64_t *values, size_t count, unsigned width, uint8_t *out) {
    memset(values + count, 0, 7 * sizeof *values);
    if (width <= 7)
        pack_groups(values, count, width, 8, out);
    else if (width <= 14)
        pack_groups(values, count, width, 4, out);
    else if (width <= 28)
        pack_groups(values, count, width, 2, out);
    else if (width <= 56)
        pack_groups(values, count, width, 1, out);
    else
        for (size_t i = 0; i < count; i++) store_u64(out + 8 * i, __builtin_bswap64(values[i]));
}

#ifdef __AVX2__
/* Eight values fill `width` bytes. A shuffle gives each lane the four bytes around its value. */
COL_INLINE void unpack_narrow(const uint8_t *in, size_t count, unsigned width, uint64_t base,
                              bool zigzagged, int64_t *out) {
    int upper = (int)width / 2, skip = upper * 8;
    __m256i bit = _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7),
                                     _mm256_set1_epi32((int)width));
    bit = _mm256_sub_epi32(bit, _mm256_setr_epi32(0, 0, 0, 0, skip, skip, skip, skip));
    __m256i shuffle = _mm256_mullo_epi32(_mm256_srli_epi32(bit, 3), _mm256_set1_epi32(0x01010101));
    shuffle = _mm256_add_epi32(shuffle, _mm256_set1_epi32(0x00010203));
    __m256i left = _mm256_and_si256(bit, _mm256_set1_epi32(7));
    __m256i right = _mm256_set1_epi32(32 - (int)width), add = _mm256_set1_epi64x((int64_t)base);
    for (size_t i = 0; i < count; i += 8, in += width) {
        __m256i v = _mm256_loadu2_m128i((const void *)(in + upper), (const void *)in);
        v = _mm256_srlv_epi32(_mm256_sllv_epi32(_mm256_shuffle_epi8(v, shuffle), left), right);
        if (zigzagged)
            v = _mm256_xor_si256(_mm256_srli_epi32(v, 1),
                                 _mm256_srai_epi32(_mm256_slli_epi32(v, 31), 31));
        __m256i low = _mm256_cvtepi32_epi64(_mm256_castsi256_si128(v));
        __m256i high = _mm256_cvtepi32_epi64(_mm256_extracti128_si256(v, 1));
        _mm256_storeu_si256((void *)(out + i), _mm256_add_epi64(low, add));
        _mm256_storeu_si256((void *)(out + i + 4), _mm256_add_epi64(high, add));
    }
}
#endif

static void unpack(const uint8_t *restrict in, size_t count, unsigned width, uint64_t base,
                   bool zigzagged, int64_t *restrict out) {
#ifdef __AVX2__
    if (width <= 24) {
        if (zigzagged)
            unpack_narrow(in, count, width, 0, true, out);
        else
            unpack_narrow(in, count, width, base, false, out);
        return;
    }
#endif
    /* Widths above 32 are whole bytes, so a value never spans more than eight. */
    for (size_t i = 0, bit = 0; i < count; i++, bit += width) {
        uint64_t value = __builtin_bswap64(load_u64(in + bit / 8)) << bit % 8 >> (64 - width);
        out[i] = zigzagged ? unzigzag(value) : (int64_t)(value + base);
    }
}

static void ramp(uint64_t first, uint64_t step, size_t count, int64_t *out) {
    for (size_t i = 0; i < count; i++, first += step) out[i] = (int64_t)first;
}

static uint8_t *varints_write(const int64_t *restrict values, size_t count, uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++) {
        uint64_t value = zigzag(values[i]);
#ifdef __AVX2__
        if (value >> 56 == 0) {
            uint64_t spread = _pdep_u64(value, ~CONTINUATION_BITS);
            unsigned last = (63 ^ (unsigned)__builtin_clzll(spread | 1)) & ~7U;
            store_u64(out, spread | _bzhi_u64(CONTINUATION_BITS, last));
            out += last / 8 + 1;
            continue;
        }
#endif
        out = put_varint(out, value);
    }
    return out;
}

/* A bit for each of the next 64 bytes that ends a varint. */
static inline uint64_t varint_ends(const uint8_t *in, const uint8_t *end) {
    uint64_t continued = 0;
#ifdef __AVX2__
    for (size_t i = 0; i < 64; i += 32)
        continued |=
            (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_loadu_si256((const void *)(in + i)))
            << i;
#else
    for (size_t i = 0; i < 64; i += 8)
        continued |= (load_u64(in + i) & CONTINUATION_BITS) * 0x0002040810204081U >> 56 << i;
#endif
    return ~continued & low_bits((size_t)(end - in));
}

/* From the eight bytes at which a varint starts, to its value. */
static inline int64_t varint_value(uint64_t word) {
    uint64_t ends = ~word & CONTINUATION_BITS;
    word &= (ends ^ (ends - 1)) & ~CONTINUATION_BITS;
    word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
    word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
    return unzigzag((word & 0x0fffffff) | (word >> 32) << 28);
}

/* Drops the ends that follow the first varint of more than eight bytes. */
static inline uint64_t short_varint_ends(uint64_t ends) {
    uint64_t continued = ~ends & ~ends >> 1;
    continued &= continued >> 2;
    continued &= continued >> 4;
    return ends & (continued - 1) & ~continued;
}

/* The first `count` of the ends, which must have more than that. */
static inline uint64_t first_ends(uint64_t ends, size_t count) {
#ifdef __AVX2__
    return _pdep_u64(low_bits(count), ends);
#else
    uint64_t rest = ends;
    while (count--) rest &= rest - 1;
    return ends ^ rest;
#endif
}

/* Copies out the word at which each varint starts, for decoding as vectors later. It goes eight at
 * a time, so that the loop is predictable. */
static inline void copy_varint_words(const uint8_t *in, uint64_t ends, size_t count, int64_t *out) {
    uint64_t starts = ends << 1 | 1, last_byte = (uint64_t)1 << (63 - __builtin_clzll(ends));
    for (size_t i = 0; i < count; i += 8)
#pragma GCC unroll 8
        for (size_t k = i; k < i + 8; k++, starts &= starts - 1)
            out[k] = (int64_t)load_u64(in + __builtin_ctzll(starts | last_byte));
}

static inline int32_t unzigzag_small(uint32_t value) {
    return (int32_t)((value >> 1) ^ -(value & 1));
}

static size_t varints_read(const uint8_t **in, const uint8_t *end, size_t count,
                           int64_t *restrict out) {
    const uint8_t *restrict at = *in;
    size_t done = 0, decoded = 0;
    for (uint64_t ends; done < count && (ends = short_varint_ends(varint_ends(at, end)));) {
        size_t here = (size_t)__builtin_popcountll(ends);
        if (here > count - done) ends = first_ends(ends, here = count - done);
        /* Prices and quantities often keep to one length, and then no scanning is needed. */
        if (decoded == done && ends == UINT64_MAX) {
            for (size_t i = 0; i < 64; i++) out[done + i] = unzigzag_small(at[i]);
            decoded += here;
        } else if (decoded == done && ends == 0xaaaaaaaaaaaaaaaa) {
            for (size_t i = 0; i < 32; i++)
                out[done + i] = unzigzag_small((at[2 * i] & 0x7fU) | (uint32_t)at[2 * i + 1] << 7);
            decoded += here;
        } else {
            copy_varint_words(at, ends, here, out + done);
        }
        done += here;
        at += bit_width(ends);
    }
    for (size_t i = decoded; i < done; i++) out[i] = varint_value((uint64_t)out[i]);
    *in = at;
    return done;
}

static size_t varints_skip(const uint8_t **in, const uint8_t *end, size_t count) {
    const uint8_t *at = *in, *block = at;
    size_t left = count;
    for (; left && block < end; block += 64) {
        uint64_t ends = varint_ends(block, end);
        size_t here = (size_t)__builtin_popcountll(ends);
        if (here > left) ends = first_ends(ends, here = left);
        if (ends) at = block + bit_width(ends);
        left -= here;
    }
    *in = at;
    return count - left;
}

static bool all_within(const int64_t *values, size_t count, int64_t min, int64_t max) {
    uint64_t outside = 0;
    for (size_t i = 0; i < count; i++)
        outside |= ((uint64_t)values[i] - (uint64_t)min) | ((uint64_t)max - (uint64_t)values[i]);
    return outside >> 63 == 0;
}

static bool narrow(const int64_t *restrict values, size_t count, uint64_t limit,
                   uint32_t *restrict out) {
    uint64_t outside = 0;
    for (size_t i = 0; i < count; i++) {
        outside |= (uint64_t)values[i] | (limit - 1 - (uint64_t)values[i]);
        out[i] = (uint32_t)values[i];
    }
    return outside >> 63 == 0;
}

static bool sum_lengths(const int64_t *lengths, size_t count, uint64_t *out) {
    uint64_t sum = 0, bits = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (uint64_t)lengths[i];
        bits |= (uint64_t)lengths[i];
    }
    *out = sum;
    return bits <= INT32_MAX;
}

static void interleave(const int64_t *restrict even, const int64_t *restrict odd, size_t count,
                       int64_t *restrict out) {
    for (size_t i = 0; i < count; i++) {
        out[2 * i] = even[i];
        out[2 * i + 1] = odd[i];
    }
}

KERNEL_TABLE(integer_kernels) = {
    .extent = extent,
    .steps = steps,
    .zigzag = zigzag_all,
    .rebase = rebase,
    .differences = differences,
    .pack = pack,
    .unpack = unpack,
    .ramp = ramp,
    .varints_write = varints_write,
    .varints_read = varints_read,
    .varints_skip = varints_skip,
    .sum_lengths = sum_lengths,
    .interleave = interleave,
    .narrow = narrow,
    .all_within = all_within,
};
