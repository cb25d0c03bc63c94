#include "kernel/compute.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "base/bytes.h"

/* ---- Tests that yield bitmaps ---- */

#ifdef __AVX2__
COL_INLINE __m256i load_vector(const void *at) {
    return _mm256_loadu_si256((const __m256i *)at);
}

COL_INLINE uint64_t greater_bits(__m256i a, __m256i b) {
    return (uint64_t)_mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpgt_epi64(a, b)));
}
#endif

/* Taking away `low` moves the range to 0, so that one unsigned comparison tests both its ends. */
static void mark_range(const int64_t *values, size_t count, int64_t low, int64_t high,
                       uint64_t *bits) {
    uint64_t span = (uint64_t)high - (uint64_t)low;
    size_t first = 0;
#ifdef __AVX2__
    /* Only signed comparison exists here, so the range moves to INT64_MIN. */
    __m256i shift = _mm256_set1_epi64x(low ^ INT64_MIN);
    __m256i limit = _mm256_set1_epi64x((int64_t)span ^ INT64_MIN);
    for (; first + 64 <= count; first += 64) {
        uint64_t outside = 0;
        for (size_t i = 0; i < 64; i += 4)
            outside |= greater_bits(_mm256_sub_epi64(load_vector(values + first + i), shift), limit)
                       << i;
        bits[first / 64] |= ~outside;
    }
#endif
    for (; first < count; first += 64) {
        uint64_t word = 0;
        for (size_t i = COL_MIN(count, first + 64); i-- > first;)
            word = 2 * word + ((uint64_t)values[i] - (uint64_t)low <= span);
        bits[first / 64] |= word;
    }
}

static void mark_wide_range(const col_i128 *values, size_t count, col_i128 low, col_i128 high,
                            uint64_t *bits) {
    col_u128 span = (col_u128)high - (col_u128)low;
    for (size_t first = 0; first < count; first += 64) {
        uint64_t word = 0;
        for (size_t i = COL_MIN(count, first + 64); i-- > first;)
            word = 2 * word + ((col_u128)values[i] - (col_u128)low <= span);
        bits[first / 64] |= word;
    }
}

static void less(const int64_t *a, const int64_t *b, size_t count, uint64_t *bits) {
    size_t first = 0;
#ifdef __AVX2__
    for (; first + 64 <= count; first += 64) {
        uint64_t word = 0;
        for (size_t i = 0; i < 64; i += 4)
            word |= greater_bits(load_vector(b + first + i), load_vector(a + first + i)) << i;
        bits[first / 64] = word;
    }
#endif
    for (; first < count; first += 64) {
        uint64_t word = 0;
        for (size_t i = COL_MIN(count, first + 64); i-- > first;) word = 2 * word + (a[i] < b[i]);
        bits[first / 64] = word;
    }
}

static void order_keys(const double *values, size_t count, int64_t *keys) {
    const int64_t infinity = (int64_t)0x7ff << 52;
    for (size_t i = 0; i < count; i++) {
        int64_t bits = (int64_t)load_u64(&values[i]), magnitude = bits & INT64_MAX;
        int64_t key = bits < 0 ? -magnitude : magnitude;
        keys[i] = magnitude > infinity ? infinity + 1 : key;
    }
}

static void bytes_to_bits(const uint8_t *bytes, size_t count, uint64_t *bits) {
    for (size_t first = 0; first < count; first += 64) {
        uint64_t word = 0;
        for (size_t i = 0; i < 64; i += 8) /* The product gathers eight low bits in its top byte. */
            word |=
                (load_u64(bytes + first + i) & 0x0101010101010101) * 0x0102040810204080 >> 56 << i;
        bits[first / 64] = word & low_bits(count - first);
    }
}

static size_t list_bits(const uint64_t *bits, size_t words, uint32_t *rows) {
    uint32_t *next = rows;
    for (size_t w = 0; w < words; w++) {
        uint64_t word = bits[w];
        uint32_t base = (uint32_t)w * 64;
#ifdef __AVX2__
        if (__builtin_popcountll(word) > 3) { /* Eight rows at a time, with no branch to guess. */
#pragma GCC unroll 8
            for (int byte = 0; byte < 8; byte++, word >>= 8, base += 8) {
                uint64_t chosen = _pdep_u64(word, 0x0101010101010101) * 0xff;
                __m128i places = _mm_cvtsi64_si128((int64_t)_pext_u64(0x0706050403020100, chosen));
                _mm256_storeu_si256(
                    (__m256i *)next,
                    _mm256_add_epi32(_mm256_cvtepu8_epi32(places), _mm256_set1_epi32((int)base)));
                next += __builtin_popcountll(word & 0xff);
            }
        }
#endif
        for (; word; word &= word - 1) *next++ = base + (uint32_t)__builtin_ctzll(word);
    }
    return (size_t)(next - rows);
}

/* ---- Arithmetic ---- */

/* Runs a statement on each row's operands x and y, in a loop of its own for each shape of input. */
#define EACH_PAIR(type, statement)                                                                 \
    do {                                                                                           \
        const type *left = a.values, *right = b.values;                                            \
        type x = left[0], y = right[0];                                                            \
        if (a.repeats)                                                                             \
            for (size_t i = 0; i < count; i++) y = right[i], (statement);                          \
        else if (b.repeats)                                                                        \
            for (size_t i = 0; i < count; i++) x = left[i], (statement);                           \
        else                                                                                       \
            for (size_t i = 0; i < count; i++) x = left[i], y = right[i], (statement);             \
    } while (0)

/* Each of these stores the wrapped result, and returns zero unless it is out of range. */
COL_INLINE uint64_t store_within(uint64_t result, uint64_t max, int64_t *out) {
    *out = (int64_t)result;
    return (result + max + 1) & ~(2 * max + 1);
}

COL_INLINE uint64_t add_checked(uint64_t x, uint64_t y, uint64_t max, int64_t *out) {
    uint64_t sum = x + y;
    return ((x ^ sum) & (y ^ sum)) >> 63 | store_within(sum, max, out);
}

COL_INLINE uint64_t subtract_checked(uint64_t x, uint64_t y, uint64_t max, int64_t *out) {
    uint64_t difference = x - y;
    return ((x ^ y) & (x ^ difference)) >> 63 | store_within(difference, max, out);
}

COL_INLINE uint64_t multiply_checked(int64_t x, int64_t y, uint64_t max, int64_t *out) {
    int64_t product;
    bool wrapped = __builtin_mul_overflow(x, y, &product);
    return wrapped | store_within((uint64_t)product, max, out);
}

static bool integers(col_arithmetic op, col_series a, col_series b, size_t count, int64_t max,
                     int64_t *out) {
    uint64_t faults = 0, top = (uint64_t)max;
    if (op == ARITHMETIC_ADD)
        EACH_PAIR(uint64_t, faults |= add_checked(x, y, top, &out[i]));
    else if (op == ARITHMETIC_SUBTRACT)
        EACH_PAIR(uint64_t, faults |= subtract_checked(x, y, top, &out[i]));
    else
        EACH_PAIR(int64_t, faults |= multiply_checked(x, y, top, &out[i]));
    return faults == 0;
}

static void doubles(col_arithmetic op, col_series a, col_series b, size_t count, double *out) {
    switch (op) {
    case ARITHMETIC_ADD: EACH_PAIR(double, out[i] = x + y); break;
    case ARITHMETIC_SUBTRACT: EACH_PAIR(double, out[i] = x - y); break;
    case ARITHMETIC_MULTIPLY: EACH_PAIR(double, out[i] = x * y); break;
    case ARITHMETIC_DIVIDE: EACH_PAIR(double, out[i] = x / y); break;
    }
}

static void wide_integers(col_arithmetic op, col_series a, col_series b, size_t count,
                          col_i128 *out) {
    if (op == ARITHMETIC_ADD)
        EACH_PAIR(int64_t, out[i] = (col_i128)x + y);
    else if (op == ARITHMETIC_SUBTRACT)
        EACH_PAIR(int64_t, out[i] = (col_i128)x - y);
    else
        EACH_PAIR(int64_t, out[i] = (col_i128)x * y);
}

static bool narrow(const col_i128 *values, size_t count, int64_t *out) {
    const char *halves = (const char *)values; /* Which, unlike 128-bit integers, vectorise. */
    uint64_t excess = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t low = load_u64(halves + 16 * i), high = load_u64(halves + 16 * i + 8);
        excess |= high + (low >> 63);
        out[i] = (int64_t)low;
    }
    return excess == 0;
}

/* ---- Dates: type/calendar.c's arithmetic, in 32 bits so that eight rows fit a vector ---- */

enum { ERAS_BEFORE = 3000, DAYS_BEFORE = ERAS_BEFORE * 146097 + 719468 };

COL_INLINE bool date_part_of(col_date_part part, const int64_t *days, size_t count, int64_t *out) {
    uint64_t all = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t shifted = (uint64_t)days[i] + DAYS_BEFORE;
        all |= shifted;
        uint32_t quarters = 4 * (uint32_t)shifted + 3, century = quarters / 146097;
        uint32_t in_century = (quarters - century * 146097) | 3, year = in_century / 1461;
        uint32_t from_march = (in_century - year * 1461) / 4;
        uint32_t month_and_day = 2141 * from_march + 197913; /* A month per 65536. */
        uint32_t next_year = from_march >= 306;
        uint32_t result = part == DATE_YEAR ? 100 * century + year + next_year - 400 * ERAS_BEFORE
                          : part == DATE_MONTH ? (month_and_day >> 16) - 12 * next_year
                                               : (month_and_day & 0xffff) / 2141 + 1;
        out[i] = (int32_t)result;
    }
    return all >> 30 == 0;
}

/* From 1901 to 2099 every fourth year has a leap day, so one multiplication finds the year. */
static bool years_of_our_time(const int64_t *days, size_t count, int64_t *out) {
    const uint64_t days_before_1970 = 25202, last_day = 72683, by_1461 = 2939745; /* Over 2^32. */
    uint64_t outside = 0;
    size_t i = 0;
#ifdef __AVX2__
    __m256i flags = _mm256_setzero_si256();
    for (; i + 4 <= count; i += 4) {
        __m256i day =
            _mm256_add_epi64(load_vector(days + i), _mm256_set1_epi64x((int64_t)days_before_1970));
        flags |= day | _mm256_sub_epi64(_mm256_set1_epi64x((int64_t)last_day), day);
        __m256i scaled = _mm256_mul_epu32(_mm256_slli_epi64(day, 2) | _mm256_set1_epi64x(3),
                                          _mm256_set1_epi64x((int64_t)by_1461));
        _mm256_storeu_si256((__m256i *)(out + i), _mm256_add_epi64(_mm256_srli_epi64(scaled, 32),
                                                                   _mm256_set1_epi64x(1901)));
    }
    if (_mm256_movemask_pd(_mm256_castsi256_pd(flags))) return false;
#endif
    for (; i < count; i++) {
        uint64_t day = (uint64_t)days[i] + days_before_1970;
        outside |= day | (last_day - day);
        out[i] = 1901 + (int64_t)((4 * day + 3) * by_1461 >> 32);
    }
    return outside >> 63 == 0;
}

static bool date_part(col_date_part part, const int64_t *days, size_t count, int64_t *out) {
    if (part == DATE_YEAR && years_of_our_time(days, count, out)) return true;
    if (part == DATE_YEAR) return date_part_of(DATE_YEAR, days, count, out);
    if (part == DATE_MONTH) return date_part_of(DATE_MONTH, days, count, out);
    return date_part_of(DATE_DAY, days, count, out);
}

/* ---- Searching ---- */

#ifdef __AVX2__
COL_INLINE __m256i equal_bytes(const char *at, char byte) {
    return _mm256_cmpeq_epi8(load_vector(at), _mm256_set1_epi8(byte));
}

/* Compares in full only where the needle's first, middle and last bytes are all in place. */
static const char *find(col_str text, col_str needle) {
    if (text.len < needle.len) return NULL;
    size_t last = needle.len - 1, middle = needle.len / 2, starts = text.len - last, misses = 0;
    char first_byte = needle.ptr[0], middle_byte = needle.ptr[middle], last_byte = needle.ptr[last];
    for (size_t offset = 0; offset < starts; offset += 32) {
        const char *at = text.ptr + offset;
        __m256i ends =
            _mm256_and_si256(equal_bytes(at, first_byte), equal_bytes(at + last, last_byte));
        uint32_t hits = (uint32_t)_mm256_movemask_epi8(
            _mm256_and_si256(ends, equal_bytes(at + middle, middle_byte)));
        for (; COL_UNLIKELY(hits); hits &= hits - 1) {
            size_t start = offset + (size_t)__builtin_ctz(hits);
            if (start >= starts) return NULL;
            if (needle.len <= 3 || memcmp(text.ptr + start, needle.ptr, last) == 0)
                return text.ptr + start;
            /* Repetitive text would take quadratic time; memmem never does. */
            if (++misses > 16 + start / 8)
                return memmem(text.ptr + start, text.len - start, needle.ptr, needle.len);
        }
    }
    return NULL;
}
#else
static const char *find(col_str text, col_str needle) {
    return memmem(text.ptr, text.len, needle.ptr, needle.len);
}
#endif

KERNEL_TABLE(compute_kernels) = {
    .mark_range = mark_range,
    .mark_wide_range = mark_wide_range,
    .less = less,
    .order_keys = order_keys,
    .bytes_to_bits = bytes_to_bits,
    .list_bits = list_bits,
    .integers = integers,
    .doubles = doubles,
    .wide_integers = wide_integers,
    .narrow = narrow,
    .date_part = date_part,
    .find = find,
};
