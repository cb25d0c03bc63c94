/* A sketch sees the top 48 bits of a hash: 14 choose the register, and the leading zeros of the
 * other 34 give the rank. In memory a set bit follows them, which ends the zeros and keeps an empty
 * slot apart from any key. */
#include "index/sketch.h"

#include <math.h>

#include "base/bytes.h"

enum {
    INDEX_BITS = 14,
    REGISTERS = 1 << INDEX_BITS,
    KEY_BYTES = 6,
    TOP_RANK = KEY_BYTES * 8 - INDEX_BITS + 1,
    MOST_KEYS = 1024,
    KEY_ROOM = MOST_KEYS + 2,

};
enum { ENCODED_KEYS, ENCODED_REGISTERS };

static inline uint64_t key_of(uint64_t hash) {
    return (hash & ~(uint64_t)0xffff) | 0x8000;
}

/* The leading zeros are read off a double's exponent. Baseline x86-64 can count them only with an
 * instruction that AMD's cores run at a quarter of the speed. */
static inline uint8_t rank_of(uint64_t hash) {
    double bits = (double)(int64_t)(key_of(hash) >> 15 & low_bits(TOP_RANK));
    return (uint8_t)(TOP_RANK + 1023 - (load_u64(&bits) >> 52));
}

static void raise_registers(uint8_t *registers, const uint64_t *hashes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint8_t rank = rank_of(hashes[i]);
        uint8_t *r = &registers[hashes[i] >> (64 - INDEX_BITS)];
        *r = COL_MAX(*r, rank);
    }
}

/* Slots go by the top bits, so the table is always nearly sorted. */
static inline void insert_key(col_sketch *sketch, uint64_t key) {
    uint64_t *slots = BUF_ITEMS(&sketch->table, uint64_t);
    size_t slot_count = BUF_COUNT(&sketch->table, uint64_t);
    size_t i = (key >> 32) * slot_count >> 32;
    while (slots[i] && slots[i] != key) i = (i + 1) & (slot_count - 1);
    sketch->hash_count += !slots[i];
    slots[i] = key;
}

/* Copies out the keys, of which there may be one too many, and writes one past them. */
static size_t list_keys(const col_sketch *sketch, uint64_t *keys) {
    size_t count = 0;
    for (size_t i = 0; i < BUF_COUNT(&sketch->table, uint64_t); i++) {
        keys[count] = BUF_ITEMS(&sketch->table, uint64_t)[i];
        count += keys[count] != 0;
    }
    return count;
}

/* Moves the keys to a table of `slots`, or to registers when that is 0. */
static bool rebuild(col_sketch *sketch, size_t slots) {
    uint64_t keys[KEY_ROOM];
    size_t count = list_keys(sketch, keys), size = slots ? slots * sizeof(uint64_t) : REGISTERS;
    sketch_clear(sketch);
    if (!buf_reset(&sketch->table, size)) return false;
    memset(sketch->table.data, 0, size);
    sketch->dense = !slots;
    if (sketch->dense)
        raise_registers(sketch->table.data, keys, count);
    else
        for (size_t i = 0; i < count; i++) insert_key(sketch, keys[i]);
    return true;
}

/* At most half full with so many keys. */
static size_t slots_for(size_t keys) {
    return (size_t)2 << bit_width(COL_MIN(keys, MOST_KEYS - 1) | 15);
}

bool sketch_add(col_sketch *sketch, const uint64_t *hashes, size_t count) {
    size_t i = 0;
    for (; i < count && !sketch->dense; i++) {
        size_t slots = BUF_COUNT(&sketch->table, uint64_t);
        if ((sketch->hash_count > slots / 2 || !slots) &&
            !rebuild(sketch, slots_for(sketch->hash_count + count - i)))
            return false;
        insert_key(sketch, key_of(hashes[i]));
        if (sketch->hash_count > MOST_KEYS && !rebuild(sketch, 0)) return false;
    }
    if (i < count) raise_registers(sketch->table.data, hashes + i, count - i);
    return true;
}

static bool merge_registers(col_sketch *into, const uint8_t *restrict theirs) {
    if (!into->dense && !rebuild(into, 0)) return false;
    uint8_t *restrict ours = into->table.data;
    for (size_t i = 0; i < REGISTERS; i++) ours[i] = COL_MAX(ours[i], theirs[i]);
    return true;
}

bool sketch_merge(col_sketch *into, const col_sketch *other) {
    if (other->dense) return merge_registers(into, other->table.data);
    uint64_t keys[KEY_ROOM];
    return sketch_add(into, keys, list_keys(other, keys));
}

/* Ertl's estimator ("New cardinality estimation algorithms for HyperLogLog sketches", 2017), which
 * needs no bias tables. Its term for saturated registers matters only past 10^13 values. */
uint64_t sketch_estimate(const col_sketch *sketch) {
    if (!sketch->dense) return sketch->hash_count;
    /* Four tallies side by side, since most neighbours have the same rank and would wait
     * in turn. */
    unsigned with_rank[TOP_RANK + 1] = {0}, lanes[TOP_RANK + 1][4] = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < REGISTERS; i++) lanes[sketch->table.data[i]][i % 4]++;
    for (size_t i = 0; i < COL_COUNT(with_rank) * 4; i++) with_rank[i / 4] += lanes[i / 4][i % 4];
    if (with_rank[0] == REGISTERS) return 0;

    double sum = 0;
    for (int rank = TOP_RANK; rank > 0; rank--) sum = (sum + with_rank[rank]) / 2;
    double empty = (double)with_rank[0] / REGISTERS, sigma = empty;
    for (int k = 0; k < 32; k++) {
        empty *= empty;
        sigma += ldexp(empty, k);
    }
    double estimate = (double)REGISTERS * REGISTERS / (2 * M_LN2 * (sum + REGISTERS * sigma));
    return (uint64_t)llround(fmax(estimate, MOST_KEYS + 1));
}

void sketch_clear(col_sketch *sketch) {
    sketch->table.size = sketch->hash_count = 0;
    sketch->dense = false;
}

void sketch_free(col_sketch *sketch) {
    buf_free(&sketch->table);
    sketch_clear(sketch);
}

void sketch_encode(const col_sketch *sketch, col_buf *out) {
    buf_push(out, sketch->dense ? ENCODED_REGISTERS : ENCODED_KEYS);
    if (sketch->dense) {
        buf_append(out, sketch->table.data, REGISTERS);
        return;
    }
    uint64_t keys[KEY_ROOM];
    size_t count = list_keys(sketch, keys);
    for (size_t i = 1; i < count; i++) {
        uint64_t key = keys[i];
        size_t j = i;
        for (; j > 0 && keys[j - 1] > key; j--) keys[j] = keys[j - 1];
        keys[j] = key;
    }
    for (size_t i = 0; i < count; i++) buf_append(out, (char *)&keys[i] + 8 - KEY_BYTES, KEY_BYTES);
}

col_status sketch_merge_encoded(col_sketch *into, col_str encoded, col_error *err) {
    if (encoded.len == 0) return col_fail_corrupt(err, "a sketch is empty");
    const uint8_t *body = (const uint8_t *)encoded.ptr + 1;
    size_t size = encoded.len - 1;
    if (encoded.ptr[0] == ENCODED_REGISTERS && size == REGISTERS) {
        uint8_t top = 0;
        for (size_t i = 0; i < REGISTERS; i++) top = COL_MAX(top, body[i]);
        if (top > TOP_RANK) return col_fail_corrupt(err, "a sketch has an impossible register");
        COL_TRY_ALLOC(merge_registers(into, body), err);
        return COL_OK;
    }
    if (encoded.ptr[0] != ENCODED_KEYS || size % KEY_BYTES || size / KEY_BYTES > MOST_KEYS)
        return col_fail_corrupt(err, "a sketch has the wrong size for its form");
    uint64_t keys[MOST_KEYS];
    for (size_t i = 0; i < size / KEY_BYTES; i++) {
        keys[i] = 0;
        memcpy((char *)&keys[i] + 8 - KEY_BYTES, body + i * KEY_BYTES, KEY_BYTES);
    }
    COL_TRY_ALLOC(sketch_add(into, keys, size / KEY_BYTES), err);
    return COL_OK;
}
