/* A large dictionary outgrows the cache, and a lookup is then three dependent misses: the slot, the
 * offsets and the bytes. So strings go through in rounds, one step for all of them at a time, each
 * step fetching ahead for the next. */
#include "encoding/dictionary.h"

#include "base/bytes.h"
#include "base/hash.h"

enum {
    ROUND = 128,
    FIRST_SLOTS = 4 * ROUND,
    FEW_ENTRIES = 256, /* Up to here, short strings are looked up without hashing them in full. */
    RECENT_BITS = 9,
    SHORT_WORDS = 3,
};

typedef struct {
    uint64_t words[SHORT_WORDS];
    uint32_t size_plus_one, code;
} recent_entry;

static size_t slot_mask(const col_dictionary *d) {
    return BUF_COUNT(&d->slots, uint64_t) - 1;
}

static bool grow_slots(col_dictionary *d, size_t slot_count) {
    col_buf old = d->slots, grown = {0};
    uint64_t *slots = buf_reset(&grown, slot_count * sizeof *slots);
    if (!slots) return false;
    memset(slots, 0, grown.size);
    for (size_t i = 0; i < BUF_COUNT(&old, uint64_t); i++) {
        uint64_t slot = BUF_ITEMS(&old, uint64_t)[i];
        if (!slot) continue;
        size_t at = slot >> 32 & (slot_count - 1);
        while (slots[at]) at = (at + 1) & (slot_count - 1);
        slots[at] = slot;
    }
    buf_free(&old);
    d->slots = grown;
    return true;
}

/* Makes room for a round in which every string is new. */
static bool reserve_round(col_dictionary *d, size_t bytes, col_buf *new_hashes) {
    size_t slot_count = BUF_COUNT(&d->slots, uint64_t);
    if (d->count + ROUND > slot_count / 2 && !grow_slots(d, COL_MAX(slot_count * 2, FIRST_SLOTS)))
        return false;
    if (d->offsets.size == 0) buf_append(&d->offsets, &(uint32_t){0}, sizeof(uint32_t));
    return buf_reserve(&d->bytes, bytes) && buf_reserve(&d->offsets, ROUND * sizeof(uint32_t)) &&
           buf_reserve(new_hashes, ROUND * sizeof(uint64_t)) && !d->offsets.failed;
}

static inline bool same_bytes(col_str a, col_str b) {
    if (a.len != b.len) return false;
    if (a.len > 16) return memcmp(a.ptr, b.ptr, a.len) == 0;
    if (a.len < 8) return ((load_u64(a.ptr) ^ load_u64(b.ptr)) & low_bits(8 * a.len)) == 0;
    return !((load_u64(a.ptr) ^ load_u64(b.ptr)) |
             (load_u64(a.ptr + a.len - 8) ^ load_u64(b.ptr + a.len - 8)));
}

COL_INLINE uint32_t find_or_add(col_dictionary *d, col_str s, uint64_t hash, col_buf *new_hashes) {
    uint64_t *slots = BUF_ITEMS(&d->slots, uint64_t);
    size_t mask = slot_mask(d), at = hash >> 32 & mask;
    for (; slots[at]; at = (at + 1) & mask) {
        uint32_t code = (uint32_t)slots[at] - 1;
        if ((slots[at] ^ hash) >> 32 == 0 && same_bytes(dictionary_entry(d, code), s)) return code;
    }
    str_copy_loose(d->bytes.data + d->bytes.size, s);
    d->bytes.size += s.len;
    slots[at] = hash >> 32 << 32 | ++d->count;
    BUF_ITEMS(&d->offsets, uint32_t)[d->count] = (uint32_t)d->bytes.size;
    d->offsets.size += sizeof(uint32_t);
    store_u64(new_hashes->data + new_hashes->size, hash);
    new_hashes->size += sizeof hash;
    return d->count - 1;
}

__attribute__((flatten)) static void encode_round(col_dictionary *d, const col_str *strings,
                                                  size_t count, uint32_t *codes,
                                                  col_buf *new_hashes) {
    const uint64_t *slots = BUF_ITEMS(&d->slots, uint64_t);
    const uint32_t *offsets = BUF_ITEMS(&d->offsets, uint32_t);
    size_t mask = slot_mask(d);
    uint64_t hashes[ROUND];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_bytes(strings[i].ptr, strings[i].len);
        __builtin_prefetch(&slots[hashes[i] >> 32 & mask]);
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t slot = slots[hashes[i] >> 32 & mask];
        uint32_t likely = (slot ^ hashes[i]) >> 32 || !slot ? 0 : (uint32_t)slot - 1;
        const uint8_t *entry = d->bytes.data + offsets[likely];
        __builtin_prefetch(entry);
        __builtin_prefetch(entry + COL_MIN(strings[i].len, COL_SLACK));
    }
    for (size_t i = 0; i < count; i++) codes[i] = find_or_add(d, strings[i], hashes[i], new_hashes);
}

/* Flags and categories: a few short strings in no order, where branching on the length, as any
 * general hash does, is mispredicted all the time. Returns how many strings it knew. */
static size_t encode_recent(col_dictionary *d, const col_str *strings, size_t count,
                            uint32_t *codes, recent_entry *missed, recent_entry **place) {
    static const uint8_t masks[2 * SHORT_WORDS * 8] = {255, 255, 255, 255, 255, 255, 255, 255,
                                                       255, 255, 255, 255, 255, 255, 255, 255,
                                                       255, 255, 255, 255, 255, 255, 255, 255};
    recent_entry *recent = BUF_ITEMS(&d->recent, recent_entry);
    for (size_t i = 0; i < count; i++) {
        col_str s = strings[i];
        *place = NULL;
        if (s.len > sizeof missed->words) return i;
        const uint8_t *mask = masks + sizeof missed->words - s.len;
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
        if (!reserve_round(d, strings[i].len, new_hashes)) return false;
        missed.code = codes[i] =
            find_or_add(d, strings[i], hash_bytes(strings[i].ptr, strings[i].len), new_hashes);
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
        n = COL_MIN(count - done, ROUND);
        size_t bytes = 0;
        for (size_t i = 0; i < n; i++) bytes += strings[done + i].len;
        if (!reserve_round(d, bytes, new_hashes)) return false;
        encode_round(d, strings + done, n, codes + done, new_hashes);
    }
    return true;
}

void dictionary_clear(col_dictionary *d) {
    if (d->count) memset(d->slots.data, 0, d->slots.size);
    d->bytes.size = d->offsets.size = d->recent.size = d->count = 0;
}

void dictionary_free(col_dictionary *d) {
    buf_free(&d->bytes);
    buf_free(&d->offsets);
    buf_free(&d->slots);
    buf_free(&d->recent);
}
