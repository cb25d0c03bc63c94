#include "index/stripe_filter.h"

#include <math.h>

#include "base/bytes.h"
#include "base/hash.h"

enum { BLOCK_WORDS = 8, PAGE_BITS_SIZE = FILTER_PAGE_BLOCKS * FILTER_BLOCK_SIZE };

/* Blocks are filled unevenly, so the rate is an average over a Poisson number of values. */
static double false_positive_rate(double mean) {
    double rate = 0, chance = exp(-mean), clear = 1;
    for (int values = 1; values < 600; values++) {
        chance *= mean / values;
        clear *= 31.0 / 32;
        double hit = (1 - clear) * (1 - clear);
        rate += chance * (hit * hit) * (hit * hit);
    }
    return rate;
}

double stripe_filter_load(double fpp) {
    double low = 2, high = 200;
    for (int i = 0; i < 12; i++) {
        double middle = (low + high) / 2;
        if (false_positive_rate(middle) > fpp)
            high = middle;
        else
            low = middle;
    }
    return low * FILTER_PAGE_BLOCKS;
}

static inline uint64_t block_number(uint64_t hash, uint32_t page_count) {
    return (uint64_t)((col_u128)hash * ((uint64_t)page_count * FILTER_PAGE_BLOCKS) >> 64);
}

/* Five bits of the hash for each word: the low 40, which the choice of block hardly uses. */
static inline size_t bit_number(uint64_t hash, size_t word) {
    return word * 32 + (hash >> 5 * word & 31);
}

uint32_t stripe_filter_page(uint64_t hash, uint32_t page_count) {
    return (uint32_t)(block_number(hash, page_count) / FILTER_PAGE_BLOCKS);
}

static uint64_t page_checksum(const uint8_t *page, uint32_t number) {
    return hash_bytes(page, PAGE_BITS_SIZE) ^ number;
}

void stripe_filter_build(const uint64_t *hashes, size_t count, uint8_t *pages,
                         uint32_t page_count) {
    memset(pages, 0, (size_t)page_count * FILTER_PAGE_SIZE);
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = hashes[i], number = block_number(hash, page_count);
        uint8_t *block = pages + number / FILTER_PAGE_BLOCKS * FILTER_PAGE_SIZE +
                         number % FILTER_PAGE_BLOCKS * FILTER_BLOCK_SIZE;
#pragma GCC unroll 4
        for (size_t word = 0; word < BLOCK_WORDS; word += 2) {
            uint64_t pair = (uint64_t)1 << bit_number(hash, word) % 64 |
                            (uint64_t)1 << bit_number(hash, word + 1) % 64;
            store_u64(block + 4 * word, load_u64(block + 4 * word) | pair);
        }
    }
    for (uint32_t number = 0; number < page_count; number++, pages += FILTER_PAGE_SIZE)
        store_u64(pages + PAGE_BITS_SIZE, page_checksum(pages, number));
}

bool stripe_filter_page_is_intact(const uint8_t *page, uint32_t number) {
    return load_u64(page + PAGE_BITS_SIZE) == page_checksum(page, number);
}

bool stripe_filter_test(const uint8_t *page, uint64_t hash, uint32_t page_count) {
    const uint8_t *block =
        page + block_number(hash, page_count) % FILTER_PAGE_BLOCKS * FILTER_BLOCK_SIZE;
    for (size_t word = 0; word < BLOCK_WORDS; word++) {
        size_t bit = bit_number(hash, word);
        if (!(block[bit / 8] >> bit % 8 & 1)) return false;
    }
    return true;
}
