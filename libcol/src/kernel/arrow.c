#include "kernel/arrow.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "base/bytes.h"

enum { NANOS = 1000000000, PREFETCH_ROWS = 24, COPY_STEP = 32, LONG_STRING = 256 };

#define CONVERTER(name, from, to)                                                                  \
    static void name(const void *restrict slots, size_t count, void *restrict out) {               \
        for (size_t i = 0; i < count; i++) ((to *)out)[i] = (to)((const from *)slots)[i];          \
    }
CONVERTER(to_int8, int64_t, int8_t)
CONVERTER(to_int16, int64_t, int16_t)
CONVERTER(to_int32, int64_t, int32_t)
CONVERTER(to_float, double, float)

static void to_int128(const void *restrict slots, size_t count, void *restrict out) {
    const int64_t *values = slots;
    int64_t *halves = out; /* As halves, which compilers vectorise and __int128 they do not. */
    for (size_t i = 0; i < count; i++) {
        halves[2 * i] = values[i];
        halves[2 * i + 1] = values[i] >> 63;
    }
}

static void to_bits(const void *restrict slots, size_t count, void *restrict out) {
    const uint8_t *bytes = slots;
    uint8_t *bits = out;
    size_t i = 0;
    /* The product gathers the lowest bit of each byte in its top byte. */
    for (; i + 8 <= count; i += 8)
        bits[i / 8] =
            (uint8_t)((load_u64(bytes + i) & 0x0101010101010101) * 0x0102040810204080 >> 56);
    if (i < count) bits[i / 8] = 0;
    for (; i < count; i++) bits[i / 8] |= (uint8_t)((bytes[i] & 1) << i % 8);
}

COL_INLINE bool to_ticks_of(const col_i128 *restrict timestamps, size_t count, int64_t per_second,
                            int64_t *restrict out) {
    uint64_t safe = (uint64_t)(INT64_MAX / per_second) - 1;
    uint64_t outside = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t seconds = load_u64((const char *)&timestamps[i] + 8);
        uint32_t fraction = load_u32(&timestamps[i]) / (uint32_t)(NANOS / per_second);
        outside |= seconds + safe > 2 * safe;
        out[i] = (int64_t)(seconds * (uint64_t)per_second + fraction);
    }
    return !outside;
}

static bool to_ticks(const col_i128 *timestamps, size_t count, int64_t per_second, int64_t *out) {
    switch (per_second) { /* A constant divisor in each loop. */
    case 1: return to_ticks_of(timestamps, count, 1, out);
    case 1000: return to_ticks_of(timestamps, count, 1000, out);
    case 1000000: return to_ticks_of(timestamps, count, 1000000, out);
    default: return to_ticks_of(timestamps, count, NANOS, out);
    }
}

COL_INLINE col_str string_at(col_string_rows rows, size_t i) {
    col_str string = rows.strings[rows.codes ? rows.codes[i] : i];
    if (rows.validity) string.len &= -(size_t)bitmap_get(rows.validity, i);
    return string;
}

static uint64_t string_offsets(const col_string_rows *column, uint32_t *restrict offsets,
                               const char **run) {
    col_string_rows rows = *column;
    size_t i = 0;
    uint64_t end = 0;
    offsets[0] = 0;
    *run = NULL;
    if (rows.codes) {
        for (; i < rows.count; i++) offsets[i + 1] = (uint32_t)(end += string_at(rows, i).len);
        return end;
    }
    while (i < rows.count && !string_at(rows, i).len) offsets[++i] = 0;
    if (i == rows.count) return 0;
    const char *start = rows.strings[i].ptr;
    uintptr_t gaps = 0;
    for (; i < rows.count; i++) {
        col_str string = string_at(rows, i);
        gaps |= ((uintptr_t)string.ptr ^ ((uintptr_t)start + end)) & -(uintptr_t)(string.len != 0);
        offsets[i + 1] = (uint32_t)(end += string.len);
    }
    if (!gaps) *run = start;
    return end;
}

COL_INLINE void copy_strings_by(col_string_rows rows, const uint32_t *restrict offsets, size_t step,
                                char *restrict out) {
    for (size_t i = 0; i < rows.count; i++) {
        if (rows.codes && step > 16 && i + PREFETCH_ROWS < rows.count)
            __builtin_prefetch(rows.strings[rows.codes[i + PREFETCH_ROWS]].ptr);
        const char *from = rows.strings[rows.codes ? rows.codes[i] : i].ptr;
        char *to = out + offsets[i];
        size_t length = offsets[i + 1] - offsets[i];
        memcpy(to, from, step);
        if (length <= step) continue;
        if (length > LONG_STRING)
            memcpy(to, from, length);
        else
            for (size_t done = step; done < length; done += COPY_STEP)
                memcpy(to + done, from + done, COPY_STEP);
    }
}

/* Each string is first copied as one block that most of them fit in: a mispredicted branch on the
 * length costs more than the spare bytes. */
static void copy_strings(const col_string_rows *rows, const uint32_t *offsets, char *out) {
    size_t mean = rows->count ? offsets[rows->count] / rows->count : 0;
    if (mean <= 8)
        copy_strings_by(*rows, offsets, 16, out);
    else if (mean <= 20)
        copy_strings_by(*rows, offsets, 32, out);
    else
        copy_strings_by(*rows, offsets, COL_SLACK, out);
}

#ifdef __AVX2__
/* Views of strings where they lie, two at a time. `count` is even. */
COL_INLINE size_t view_pairs(const col_str *strings, const uint64_t *validity, size_t count,
                             const char *base, col_view *restrict out) {
    const __m256i bases = _mm256_setr_epi64x((intptr_t)base, 0, (intptr_t)base, 0);
    const __m256i positions = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
    const __m256i most = _mm256_set1_epi32(VIEW_INLINE), zero = _mm256_setzero_si256();
    const __m256i row_bits = _mm256_setr_epi32(1, 1, 1, 1, 2, 2, 2, 2);
    __m256i reach = zero;
    for (size_t i = 0; i < count; i += 2) {
        __m256i pair = _mm256_sub_epi64(_mm256_loadu_si256((const void *)&strings[i]), bases);
        __m256i offset = _mm256_shuffle_epi32(pair, 0x00),
                length = _mm256_shuffle_epi32(pair, 0xaa);
        if (validity) {
            __m256i bits = _mm256_set1_epi32((int)(validity[i / 64] >> i % 64));
            length = _mm256_and_si256(
                length, _mm256_cmpeq_epi32(_mm256_and_si256(bits, row_bits), row_bits));
        }
        __m256i far = _mm256_cmpgt_epi32(length, most);
        __m256i kept = _mm256_shuffle_epi8(_mm256_min_epu32(length, most), zero);
        __m256i text =
            _mm256_loadu2_m128i((const void *)strings[i + 1].ptr, (const void *)strings[i].ptr);
        text = _mm256_and_si256(_mm256_slli_si256(text, 4), _mm256_cmpgt_epi8(kept, positions));
        __m256i tail = _mm256_blendv_epi8(text, _mm256_slli_epi64(offset, 32), far);
        __m256i view = _mm256_blend_epi32(_mm256_blend_epi32(text, length, 0x11), tail, 0xcc);
        _mm256_storeu_si256((void *)&out[i], view);
        reach = _mm256_max_epu32(reach, _mm256_and_si256(_mm256_add_epi32(offset, length), far));
    }
    __m128i both = _mm_max_epu32(_mm256_castsi256_si128(reach), _mm256_extracti128_si256(reach, 1));
    return (uint32_t)_mm_cvtsi128_si32(both);
}
#endif

static size_t make_views(const col_string_rows *column, const char *base, const uint32_t *offsets,
                         col_view *restrict out) {
    /* Sixteen bytes from `keep + VIEW_INLINE - n` mask a view down to its length and n bytes. */
    static const uint8_t keep[32] = {255, 255, 255, 255, 255, 255, 255, 255,
                                     255, 255, 255, 255, 255, 255, 255, 255};
    col_string_rows rows = *column;
    size_t reach = 0, i = 0;
#ifdef __AVX2__
    if (!offsets && !rows.codes) {
        i = rows.count / 2 * 2;
        reach = rows.validity ? view_pairs(rows.strings, rows.validity, i, base, out)
                              : view_pairs(rows.strings, NULL, i, base, out);
    }
#endif
    for (; i < rows.count; i++) {
        col_str string = string_at(rows, i);
        uint64_t far = -(uint64_t)(string.len > VIEW_INLINE);
        uint64_t offset = offsets ? offsets[i] : (uintptr_t)string.ptr - (uintptr_t)base;
        const uint8_t *mask = keep + VIEW_INLINE - COL_MIN(string.len, VIEW_INLINE);
        uint64_t head = ((uint64_t)load_u32(string.ptr) << 32 | string.len) & load_u64(mask);
        uint64_t rest = load_u64(string.ptr + 4) & load_u64(mask + 8);
        store_u64(&out[i], head);
        store_u64((char *)&out[i] + 8, (offset << 32 & far) | (rest & ~far));
        reach = COL_MAX(reach, (offset + string.len) & far);
    }
    return reach;
}

static void gather_views(const col_view *restrict views, const uint32_t *restrict codes,
                         size_t count, col_view *restrict out) {
    for (size_t i = 0; i < count; i++) memcpy(&out[i], &views[codes[i]], sizeof *out);
}

KERNEL_TABLE(arrow_kernels) = {
    .to_bits = to_bits,
    .to_int8 = to_int8,
    .to_int16 = to_int16,
    .to_int32 = to_int32,
    .to_int128 = to_int128,
    .to_float = to_float,
    .to_ticks = to_ticks,
    .string_offsets = string_offsets,
    .copy_strings = copy_strings,
    .make_views = make_views,
    .gather_views = gather_views,
};
