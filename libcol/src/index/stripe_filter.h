/* Our bloom filter for a whole stripe. It is split into blocks, and a value's bits all lie in one,
 * so a single small read can rule the stripe out. The hashes are value_hash's.
 *
 *   page: 8 blocks | XXH3 of them, xor the page's number      block: 8 words of 32 bits
 */
#pragma once

#include "base/base.h"

enum { FILTER_PAGE_BLOCKS = 8, FILTER_BLOCK_SIZE = 32 };
enum { FILTER_PAGE_SIZE = FILTER_PAGE_BLOCKS * FILTER_BLOCK_SIZE + 8 };

double stripe_filter_load(double fpp); /* Distinct values that a page holds at this rate. */
/* `pages` has room for page_count * FILTER_PAGE_SIZE bytes. */
void stripe_filter_build(const uint64_t *hashes, size_t count, uint8_t *pages, uint32_t page_count);

uint32_t stripe_filter_page(uint64_t hash, uint32_t page_count);
bool stripe_filter_page_is_intact(const uint8_t *page, uint32_t number);
bool stripe_filter_test(const uint8_t *page, uint64_t hash, uint32_t page_count);
