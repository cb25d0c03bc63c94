#include "encoding/dictionary.h"

#include "base/bytes.h"

enum {
    FIRST_BUCKETS = 32,
    BUCKET_LOAD = 5,   /* Of eight: about one string in thirty then overflows its bucket. */
    FEW_ENTRIES = 256, /* Up to here, short strings are looked up without hashing them in full. */
    RECENT_BITS = 9,
    SHORT_WORDS = 3,
};

typedef struct {
    uint64_t words[SHORT_WORDS];
    uint32_t size_plus_one, code;
} recent_entry;

bool dictionary_expect(col_dictionary *d, size_t entries) {
    if (entries <= d->bucket_count * BUCKET_LOAD) return true;
    size_t count = COL_MAX((size_t)1 << bit_width((entries - 1) / BUCKET_LOAD), FIRST_BUCKETS);
    col_buf memory = {0};
    if (!buf_reset(&memory, (count + 1) * sizeof(col_bucket))) return false;
    col_bucket *buckets = (void *)(memory.data + -(uintptr_t)memory.data % _Alignof(col_bucket));
    memset(buckets, 0, count * sizeof *buckets);
    if (!d->kernels) d->kernels = dictionary_kernels(cpu_best());
    d->kernels->rehash(d->buckets, d->bucket_count, buckets, count);
    buf_free(&d->slots);
    d->slots = memory;
    d->buckets = buckets;
    d->bucket_count = count;
    return true;
}

/* At most DICTIONARY_ROUND strings. */
static bool encode_round(col_dictionary *d, const col_str *strings, size_t count, uint32_t *codes,
                         col_buf *new_hashes) {
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) bytes += strings[i].len;
    if (!dictionary_expect(d, d->count + count)) return false;
    if (d->offsets.size == 0) buf_append(&d->offsets, &(uint32_t){0}, sizeof(uint32_t));
    uint64_t *hashes = buf_reserve(new_hashes, count * sizeof *hashes);
    if (!hashes || !buf_reserve(&d->bytes, bytes) ||
        !buf_reserve(&d->offsets, count * sizeof(uint32_t)) || d->offsets.failed)
        return false;

    col_string_table table = {d->buckets,
                              d->bucket_count - 1,
                              (char *)d->bytes.data,
                              BUF_ITEMS(&d->offsets, uint32_t),
                              d->count,
                              hashes};
    d->kernels->encode(&table, strings, count, codes);
    new_hashes->size += (table.count - d->count) * sizeof *hashes;
    d->count = table.count;
    d->offsets.size = (d->count + (size_t)1) * sizeof(uint32_t);
    d->bytes.size = table.offsets[d->count];
    return true;
}

/* Flags and categories: a few short strings in no order, where branching on the length, as any
 * general hash does, is mispredicted all the time. Returns how many strings it knew. */
static size_t encode_recent(col_dictionary *d, const col_str *strings, size_t count,
                            uint32_t *codes, recent_entry *missed, recent_entry **place) {
    recent_entry *recent = BUF_ITEMS(&d->recent, recent_entry);
    for (size_t i = 0; i < count; i++) {
        col_str s = strings[i];
        *place = NULL;
        if (s.len > sizeof missed->words) return i;
        const uint8_t *mask = leading_mask(s.len);
        uint64_t a = load_u64(s.ptr) & load_u64(mask), b = load_u64(s.ptr + 8) & load_u64(mask + 8);
        uint64_t c = load_u64(s.ptr + 16) & load_u64(mask + 16);
        recent_entry *e = &recent[(a + 3 * b + 5 * c) * 0x9e3779b97f4a7c15 >> (64 - RECENT_BITS)];
        if (COL_UNLIKELY((e->words[0] ^ a) | (e->words[1] ^ b) | (e->words[2] ^ c) |
                         (e->size_plus_one ^ (s.len + 1)))) {
            *missed = (recent_entry){{a, b, c}, (uint32_t)s.len + 1, 0};
            *place = e;
            return i;
        }
        codes[i] = e->code;
    }
    return count;
}

static bool encode_few(col_dictionary *d, const col_str *strings, size_t count, uint32_t *codes,
                       col_buf *new_hashes, size_t *done) {
    if (d->recent.size == 0) {
        if (!buf_reset(&d->recent, sizeof(recent_entry) << RECENT_BITS)) return false;
        memset(d->recent.data, 0, d->recent.size);
    }
    size_t i = 0;
    while (d->count <= FEW_ENTRIES) {
        recent_entry missed, *place;
        i += encode_recent(d, strings + i, count - i, codes + i, &missed, &place);
        if (i == count || !place) break;
        if (!encode_round(d, strings + i, 1, codes + i, new_hashes)) return false;
        missed.code = codes[i];
        *place = missed;
        i++;
    }
    *done = i;
    return true;
}

bool dictionary_encode(col_dictionary *d, const col_str *strings, size_t count, uint32_t *codes,
                       col_buf *new_hashes) {
    size_t done = 0;
    if (d->count <= FEW_ENTRIES && !encode_few(d, strings, count, codes, new_hashes, &done))
        return false;
    for (size_t n; done < count; done += n) {
        n = COL_MIN(count - done, DICTIONARY_ROUND);
        if (!encode_round(d, strings + done, n, codes + done, new_hashes)) return false;
    }
    return true;
}

void dictionary_clear(col_dictionary *d) {
    if (d->count) memset(d->buckets, 0, d->bucket_count * sizeof *d->buckets);
    d->bytes.size = d->offsets.size = d->recent.size = d->count = 0;
}

void dictionary_free(col_dictionary *d) {
    buf_free(&d->bytes);
    buf_free(&d->offsets);
    buf_free(&d->slots);
    buf_free(&d->recent);
    *d = (col_dictionary){0};
}
