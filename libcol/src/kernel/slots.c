#include "kernel/slots.h"

#include "base/bytes.h"

enum { WIDEST = 16 };

/* From the back, so that it works in place. */
COL_INLINE void spread_fixed(char *slots, size_t width, const void *null, size_t value_count,
                             const uint64_t *validity, size_t rows) {
    char filler[WIDEST], values[64 * WIDEST];
    memcpy(filler, null, width);
    for (size_t word = bitmap_words(rows); word-- > 0;) {
        size_t first = word * 64, length = COL_MIN(rows - first, 64);
        uint64_t valid = validity[word] & low_bits(length);
        size_t count = (size_t)__builtin_popcountll(valid);
        char *to = slots + first * width;
        const char *from = slots + (value_count -= count) * width;
        if (count == length) {
            memmove(to, from, length * width);
            continue;
        }
        if (value_count + count > first) from = memcpy(values, from, count * width);
        for (size_t i = 0; i < length; i++) memcpy(to + i * width, filler, width);
        for (; valid; valid &= valid - 1, from += width)
            memcpy(to + (size_t)__builtin_ctzll(valid) * width, from, width);
    }
}

static void spread(void *slots, size_t width, const void *null, size_t value_count,
                   const uint64_t *validity, size_t rows) {
    if (value_count == rows) return;
    if (width == 1)
        spread_fixed(slots, 1, null, value_count, validity, rows);
    else if (width == 4)
        spread_fixed(slots, 4, null, value_count, validity, rows);
    else if (width == 8)
        spread_fixed(slots, 8, null, value_count, validity, rows);
    else
        spread_fixed(slots, WIDEST, null, value_count, validity, rows);
}

static void cut_strings(const char *bytes, const int64_t *lengths, size_t count, col_str *out) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        size_t length = load_u64(lengths + i);
        memcpy(out + i, &(col_str){bytes, length}, sizeof *out);
        bytes += length;
    }
}

KERNEL_TABLE(slot_kernels) = {bitmap_count, spread, cut_strings};
