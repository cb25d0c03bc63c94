/* Seeded tables of text for the benchmarks and the demo. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PICK(random, array) ((array)[below(random, COUNT(array))])

/* Each prints a header line and `rows` rows to standard output. */
typedef void table_printer(uint64_t rows, uint64_t seed);
table_printer print_searchlog, print_lineitem;
table_printer print_wide, print_sparse, print_doubles, print_strings, print_quoted;
table_printer print_stores;

/* SplitMix64. Any number is a good state, so a dictionary's entry is seeded with its index. */
static inline uint64_t next(uint64_t *random) {
    uint64_t z = *random += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

static inline uint64_t below(uint64_t *random, uint64_t bound) {
    return next(random) % bound;
}

static inline uint64_t between(uint64_t *random, uint64_t low, uint64_t high) {
    return low + below(random, high - low + 1);
}

static inline double fraction(uint64_t *random) {
    return (double)(next(random) >> 11) * 0x1p-53;
}

/* From 0 to count - 1, where k is drawn with a weight close to 1 / (k + 1.5). */
static inline uint64_t zipf(uint64_t *random, uint64_t count) {
    return ((uint64_t)pow((double)count + 1, fraction(random)) - 1) % count;
}

static inline void put_char(int c) {
    putchar_unlocked(c);
}

static inline void put_text(const char *text) {
    fputs_unlocked(text, stdout);
}

void put_number(uint64_t value, int min_digits);
void put_cents(uint64_t cents);
void put_date(uint64_t days_since_1970);
void put_timestamp(uint64_t seconds_since_1970);
void put_drawn(uint64_t *random, const char *alphabet, uint64_t length);
/* Exactly `length` bytes from the middle of some English-like prose. */
void put_prose(uint64_t *random, uint64_t length);
