/* A stable radix sort of entries, from the most significant digit down. Rows are touched only when
 * a range of entries ties on eight bytes, and the next eight are fetched. */
#include "sort/row.h"

enum { FEW_ENTRIES = 24, WIDEST_DIGIT = 11 };

typedef struct {
    col_entry *entries;
    size_t count;
    size_t depth; /* Of the key bytes that the prefixes hold just now. */
} range;

static bool goes_before(col_entry a, col_entry b, size_t depth) {
    if (a.prefix != b.prefix) return a.prefix < b.prefix;
    depth = row_keys_part(a.row, b.row, depth + 8);
    return depth < row_header(a.row).key_size &&
           a.row[ROW_HEADER + depth] < b.row[ROW_HEADER + depth];
}

static void insertion_sort(range r) {
    for (size_t i = 1; i < r.count; i++) {
        col_entry moving = r.entries[i];
        size_t to = i;
        for (; to && goes_before(moving, r.entries[to - 1], r.depth); to--)
            r.entries[to] = r.entries[to - 1];
        r.entries[to] = moving;
    }
}

static uint64_t differing_bits(range r) {
    uint64_t bits = 0;
    for (size_t i = 1; i < r.count; i++) bits |= r.entries[i].prefix ^ r.entries[0].prefix;
    return bits;
}

/* Whether the first key goes on past its prefix. If the prefixes are equal, so do all. */
static bool continues(range r) {
    return row_header(r.entries[0].row).key_size > r.depth + 8;
}

static void sort_range(range r, col_entry *spare);

/* Orders the range by its first digit that differs, and sorts every bucket but the largest. That
 * one is returned for the caller's loop, which keeps the recursion shallow. */
static range distribute(range r, uint64_t differing, col_entry *spare) {
    unsigned top = bit_width(differing);
    unsigned width = COL_MIN(COL_MIN(bit_width(r.count), WIDEST_DIGIT), top), shift = top - width;
    size_t mask = low_bits(width);
    uint32_t ends[1 << WIDEST_DIGIT], start = 0;
    memset(ends, 0, (mask + 1) * sizeof *ends);
    for (size_t i = 0; i < r.count; i++) ends[r.entries[i].prefix >> shift & mask]++;
    for (size_t digit = 0; digit <= mask; digit++) {
        uint32_t count = ends[digit];
        ends[digit] = start;
        start += count;
    }
    for (size_t i = 0; i < r.count; i++)
        spare[ends[r.entries[i].prefix >> shift & mask]++] = r.entries[i];
    memcpy(r.entries, spare, r.count * sizeof *spare);

    range largest = {0};
    for (size_t digit = 0, from = 0; digit <= mask; from = ends[digit++]) {
        range bucket = {r.entries + from, ends[digit] - from, r.depth}, smaller = bucket;
        if (bucket.count > largest.count) {
            smaller = largest;
            largest = bucket;
        }
        if (smaller.count > 1) sort_range(smaller, spare);
    }
    return largest;
}

static void sort_range(range r, col_entry *spare) {
    while (r.count > FEW_ENTRIES) {
        uint64_t differing = differing_bits(r);
        if (differing) {
            r = distribute(r, differing, spare);
        } else if (!continues(r)) {
            r.count = 0; /* The keys are equal. */
        } else {
            r.depth += 8;
            for (size_t i = 0; i < r.count; i++)
                r.entries[i].prefix = row_key_word(r.entries[i].row, r.depth);
        }
    }
    insertion_sort(r);
}

void entries_sort(col_entry *entries, col_entry *spare, size_t count) {
    sort_range((range){entries, count, 0}, spare);
}
