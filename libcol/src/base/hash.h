/* XXH3, inlined: most of what we hash is a few bytes long. */
#pragma once

#ifndef __clang_analyzer__ /* The analyser spends minutes inside the inlined library. */
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

#include "base/base.h"

static inline uint64_t hash_bytes(const void *bytes, size_t size) {
    return XXH3_64bits(bytes, size);
}
