/* Each 64 bytes become a word for each character of interest, with a bit a byte. The rest is
 * arithmetic on those words, as in Langdale and Lemire, "Parsing Gigabytes of JSON per Second". */
#include "kernel/delimit.h"

#include "base/bytes.h"

#ifdef __AVX2__
#include <immintrin.h>

static inline __m256i load_vector(const void *at) {
    return _mm256_loadu_si256(at);
}

static inline uint64_t top_bits(__m256i low, __m256i high) {
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

static inline uint64_t find_byte(const char *at, char byte) {
    __m256i wanted = _mm256_set1_epi8(byte);
    return top_bits(_mm256_cmpeq_epi8(load_vector(at), wanted),
                    _mm256_cmpeq_epi8(load_vector(at + 32), wanted));
}

static inline uint64_t find_non_ascii(const char *at) {
    return top_bits(load_vector(at), load_vector(at + 32));
}

static inline uint64_t prefix_xor(uint64_t bits) {
    __m128i word = _mm_cvtsi64_si128((int64_t)bits);
    return (uint64_t)_mm_cvtsi128_si64(_mm_clmulepi64_si128(word, _mm_set1_epi8(-1), 0));
}

/* For each byte, the numbers of its set bits, a byte each. */
#define PLACE(b, i) ((uint64_t)((b) >> (i)&1) * (i) << 8 * __builtin_popcount((b) % (1 << (i))))
#define PLACES(b)                                                                                  \
    (PLACE(b, 1) | PLACE(b, 2) | PLACE(b, 3) | PLACE(b, 4) | PLACE(b, 5) | PLACE(b, 6) |           \
     PLACE(b, 7))
#define PLACES_4(b) PLACES(b), PLACES((b) + 1), PLACES((b) + 2), PLACES((b) + 3)
#define PLACES_16(b) PLACES_4(b), PLACES_4((b) + 4), PLACES_4((b) + 8), PLACES_4((b) + 12)
#define PLACES_64(b) PLACES_16(b), PLACES_16((b) + 16), PLACES_16((b) + 32), PLACES_16((b) + 48)
static const uint64_t bit_places[256] = {PLACES_64(0), PLACES_64(64), PLACES_64(128),
                                         PLACES_64(192)};

/* Both ways write more than there is, so as to take no branch that the data decides. */
static inline uint32_t *list_bits(uint32_t *out, uint64_t bits, uint32_t base, bool dense) {
    uint32_t *end = out + __builtin_popcountll(bits);
    if (dense) {
        __m256i first = _mm256_set1_epi32((int)base);
        for (int i = 0; i < 8; i++, bits >>= 8) {
            __m128i places = _mm_loadl_epi64((const void *)&bit_places[bits & 0xff]);
            _mm256_storeu_si256((void *)out, _mm256_add_epi32(_mm256_cvtepu8_epi32(places), first));
            first = _mm256_add_epi32(first, _mm256_set1_epi32(8));
            out += __builtin_popcountll(bits & 0xff);
        }
        return end;
    }
    do {
        for (int i = 0; i < 7; i++, bits &= bits - 1)
            *(volatile uint32_t *)out++ = base + (uint32_t)_tzcnt_u64(bits); /* Not vectorised. */
    } while (bits);
    return end;
}

/* Keiser and Lemire, "Validating UTF-8 in Less Than One Instruction Per Byte": three nibbles of
 * each pair of bytes each name the faults that they allow, and a fault that all three name
 * is real. */
enum {
    SHORT = 1,      /* A lead, then no continuation. */
    LONG = 2,       /* ASCII, then a continuation. */
    OVERLONG_3 = 4, /* E0 80..9F */
    HUGE = 8,       /* F4..FF 90..BF */
    SURROGATE = 16, /* ED A0..BF */
    OVERLONG_2 = 32,
    FOUR_80 = 64, /* F0 or F5..FF, then 80..8F */
    TWO = 128,    /* Two continuations, which is right only after a long lead. */
    ANY = SHORT | LONG | TWO,
    BEYOND = ANY | HUGE | FOUR_80,
    FOLLOWER = LONG | OVERLONG_2 | TWO,
};
/* clang-format off */
static const uint8_t by_first_high[16] = {
    LONG, LONG, LONG, LONG, LONG, LONG, LONG, LONG, TWO, TWO, TWO, TWO,
    SHORT | OVERLONG_2, SHORT, SHORT | OVERLONG_3 | SURROGATE, SHORT | HUGE | FOUR_80};
static const uint8_t by_first_low[16] = {
    ANY | OVERLONG_2 | OVERLONG_3 | FOUR_80, ANY | OVERLONG_2, ANY, ANY, ANY | HUGE, BEYOND, BEYOND,
    BEYOND, BEYOND, BEYOND, BEYOND, BEYOND, BEYOND, BEYOND | SURROGATE, BEYOND, BEYOND};
static const uint8_t by_second_high[16] = {
    SHORT, SHORT, SHORT, SHORT, SHORT, SHORT, SHORT, SHORT,
    FOLLOWER | OVERLONG_3 | FOUR_80, FOLLOWER | OVERLONG_3 | HUGE,
    FOLLOWER | SURROGATE | HUGE, FOLLOWER | SURROGATE | HUGE, SHORT, SHORT, SHORT, SHORT};
/* clang-format on */

static inline __m256i by_nibble(const uint8_t table[16], __m256i bytes) {
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table)),
                               bytes & _mm256_set1_epi8(0x0f));
}

static inline __m256i utf8_faults(const char *at) { /* Reads the three bytes before `at`. */
    __m256i first = load_vector(at - 1);
    __m256i faults = by_nibble(by_first_high, _mm256_srli_epi16(first, 4)) &
                     by_nibble(by_first_low, first) &
                     by_nibble(by_second_high, _mm256_srli_epi16(load_vector(at), 4));
    __m256i expected = _mm256_subs_epu8(load_vector(at - 2), _mm256_set1_epi8(0xe0 - 0x80)) |
                       _mm256_subs_epu8(load_vector(at - 3), _mm256_set1_epi8(0xf0 - 0x80));
    return faults ^ (expected & _mm256_set1_epi8((char)TWO));
}

/* The 32 bytes from `at`, where what lies outside the text counts as zeros. */
static __m256i utf8_faults_at_edge(const char *text, size_t size, size_t at) {
    char padded[3 + 32] = {0};
    size_t before = COL_MIN(at, 3);
    memcpy(padded + 3 - before, text + at - before, before + COL_MIN(size - at, 32));
    return utf8_faults(padded + 3);
}

static bool surely_utf8(const char *text, size_t size) {
    __m256i faults = utf8_faults_at_edge(text, size, 0);
    size_t at = 32;
    for (; at + 32 <= size; at += 32) faults |= utf8_faults(text + at);
    if (at <= size) faults |= utf8_faults_at_edge(text, size, at);
    return _mm256_testz_si256(faults, faults);
}

#else

static inline uint64_t top_bits(uint64_t word) {
    return (word & EACH_BYTE(0x80)) * 0x0002040810204081 >> 56;
}

static inline uint64_t find_byte(const char *at, char byte) {
    uint64_t differ = 0;
    for (int i = 0; i < 64; i += 8) {
        uint64_t word = load_u64(at + i) ^ EACH_BYTE(byte);
        differ |= top_bits(word | ((word & EACH_BYTE(0x7f)) + EACH_BYTE(0x7f))) << i;
    }
    return ~differ;
}

static inline uint64_t find_non_ascii(const char *at) {
    uint64_t found = 0;
    for (int i = 0; i < 64; i += 8) found |= top_bits(load_u64(at + i)) << i;
    return found;
}

static inline uint64_t prefix_xor(uint64_t bits) {
    for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
    return bits;
}

static inline uint32_t *list_bits(uint32_t *out, uint64_t bits, uint32_t base, bool dense) {
    (void)dense;
    for (; bits; bits &= bits - 1) *out++ = base + (uint32_t)__builtin_ctzll(bits);
    return out;
}

static bool surely_utf8(const char *text, size_t size) {
    uint8_t all = 0;
    for (size_t i = 0; i < size; i++) all |= (uint8_t)text[i];
    return all < 0x80;
}

#endif

typedef struct { /* What one word hands on to the next: the state at its last byte, in bit 0. */
    uint64_t inside, closed, closed_return;
    uint64_t malformed, stray;
} quote_state;

/* Returns the bytes within quotes, and leaves only the doubled ones in *quotes. */
static inline uint64_t follow_quotes(quote_state *state, uint64_t *quotes, uint64_t cell_starts,
                                     uint64_t ends, uint64_t line_ends, uint64_t returns) {
    uint64_t inside, closing, after_closing;
    for (;;) {
        inside = prefix_xor(*quotes) ^ -state->inside;
        closing = *quotes & ~inside;
        after_closing = closing << 1 | state->closed;
        /* A quote in mid-cell opens nothing. Dropping it changes the meaning of those after it. */
        uint64_t stray = *quotes & inside & ~(cell_starts | after_closing);
        if (!stray) break;
        *quotes ^= stray & -stray;
        state->stray = 1;
    }
    uint64_t closed_return = after_closing & returns & ~line_ends;
    state->malformed |= after_closing & ~(ends | *quotes | returns);
    state->malformed |= (closed_return << 1 | state->closed_return) & ~line_ends;
    state->inside = inside >> 63;
    state->closed = closing >> 63;
    state->closed_return = closed_return >> 63;
    *quotes &= after_closing;
    return inside;
}

static bool contains(const char *text, size_t size, char byte) {
    return memchr(text, byte, size) != NULL;
}

COL_INLINE void index_words(const char *text, size_t size, col_dialect dialect, bool has_quote,
                            col_cell_index *index) {
    uint32_t *const marks = index->marks, *out = marks;
    quote_state state = {0};
    uint64_t after_end = 1, non_ascii = 0, quote_bits = 0;
    size_t lines = 0, quoted_lines = 0;
    for (size_t at = 0; at < size; at += 64) {
        uint64_t live = COL_UNLIKELY(size - at < 64) ? low_bits(size - at) : UINT64_MAX;
        uint64_t line_ends = find_byte(text + at, dialect.line_end) & live;
        uint64_t ends = (find_byte(text + at, dialect.separator) & live) | line_ends;
        non_ascii |= find_non_ascii(text + at) & live;
        lines += (size_t)__builtin_popcountll(line_ends);
        if (has_quote) {
            uint64_t quotes = find_byte(text + at, '"') & live, starts = ends << 1 | after_end;
            after_end = ends >> 63;
            if (dialect.quoting) {
                uint64_t returns = index->has_return ? find_byte(text + at, '\r') : 0;
                uint64_t inside = follow_quotes(&state, &quotes, starts, ends, line_ends | ~live,
                                                returns | ~live);
                ends &= ~inside;
                quoted_lines += (size_t)__builtin_popcountll(line_ends & inside);
            } else {
                quotes &= starts;
            }
            quote_bits |= index->quotes[at / 64] = quotes;
        }
        out = list_bits(out, ends, (uint32_t)at, (size_t)(out - marks) * 12 > at);
    }
    index->mark_count = (size_t)(out - marks);
    index->lines = lines;
    index->records = lines - quoted_lines;
    index->has_non_ascii = non_ascii;
    index->has_quote_bits = quote_bits;
    index->malformed = state.malformed;
    index->has_stray_quote = state.stray;
}

static void index_cells(const char *text, size_t size, col_dialect dialect, col_cell_index *index) {
    index->has_quote = contains(text, size, '"');
    index->has_return = contains(text, size, '\r');
    index->has_backslash = contains(text, size, '\\');
    if (index->has_quote)
        index_words(text, size, dialect, true, index);
    else
        index_words(text, size, dialect, false, index);
}

static size_t count_byte(const char *text, size_t size, char byte) {
    size_t count = 0;
    for (size_t at = 0; at < size; at += 64)
        count += (size_t)__builtin_popcountll(find_byte(text + at, byte) & low_bits(size - at));
    return count;
}

KERNEL_TABLE(delimit_kernels) = {index_cells, count_byte, surely_utf8};
