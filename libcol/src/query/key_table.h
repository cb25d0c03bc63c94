/* The distinct rows of some flat columns, numbered in the order they first appeared. Null equals
 * null here, as GROUP BY has it. */
#pragma once

#include "batch/vector.h"

enum { LIMIT_GROUPS = 1 << 30 }; /* In one thread's table. */

typedef struct {
    col_buf values, validity;
} col_key_storage;

typedef struct {
    size_t column_count;
    col_vector *columns; /* The keys, by number. Plain. */
    col_key_storage *storage;
    col_buf hashes; /* A uint32_t for each key. */
    uint32_t count;

    /* Open addressing. A slot is 0, or a hash above its key's number plus one. The hash's top bits
     * choose the slot, so growing reads and writes in order and touches no key. */
    uint64_t *slots;
    unsigned slot_bits;

    col_arena arena;
    char *text, *text_end; /* Room for the bytes of strings, within the arena. */
} col_key_table;

/* The table starts zeroed. It borrows the types of the `model` vectors. */
COL_NODISCARD col_status key_table_init(col_key_table *table, const col_vector *model, size_t count,
                                        col_error *err);
/* Sets numbers[row] for each row of the batch, adding the keys that are new. */
COL_NODISCARD col_status key_table_find(col_key_table *table, col_arena *scratch,
                                        const col_batch *keys, uint32_t *numbers, col_error *err);
void key_table_freeze(col_key_table *table); /* Frees what only key_table_find needs. */
uint64_t key_table_bytes(const col_key_table *table);
void key_table_free(col_key_table *table);

void *table_memory(size_t size); /* Zeroed, for random access; give it to free. May be NULL. */

enum { KEY_HEAD = 32 };

/* Keys are mostly short, and of lengths that no branch predicts. So their first bytes are compared
 * all at once, into the slack, under a mask. */
COL_INLINE bool key_strings_equal(col_str a, col_str b) {
    static const uint64_t masks[2 * KEY_HEAD / 8] = {UINT64_MAX, UINT64_MAX, UINT64_MAX,
                                                     UINT64_MAX};
    const char *mask = (const char *)masks + KEY_HEAD - COL_MIN(a.len, KEY_HEAD);
    uint64_t difference = a.len ^ b.len;
#pragma GCC unroll 4
    for (size_t at = 0; at < KEY_HEAD; at += 8)
        difference |= (load_u64(a.ptr + at) ^ load_u64(b.ptr + at)) & load_u64(mask + at);
    if (difference) return false;
    return a.len <= KEY_HEAD || memcmp(a.ptr + KEY_HEAD, b.ptr + KEY_HEAD, a.len - KEY_HEAD) == 0;
}

#define KEY_AT(vector, type, row) (((const type *)(vector)->values)[row])

/* Compares row i of the plain columns `a` with row j of `b`. */
COL_INLINE bool keys_equal(const col_vector *a, size_t i, const col_vector *b, size_t j,
                           size_t column_count) {
    for (const col_vector *end = a + column_count; a < end; a++, b++) {
        bool valid = vector_is_valid(a, i), equal;
        if (valid != vector_is_valid(b, j)) return false;
        if (!valid) continue;
        col_form form = a->type->form;
        if (form == FORM_STR)
            equal = key_strings_equal(KEY_AT(a, col_str, i), KEY_AT(b, col_str, j));
        else if (form == FORM_I64)
            equal = KEY_AT(a, int64_t, i) == KEY_AT(b, int64_t, j);
        else if (form == FORM_I128)
            equal = KEY_AT(a, col_i128, i) == KEY_AT(b, col_i128, j);
        else if (form == FORM_F64)
            equal = double_compare(KEY_AT(a, double, i), KEY_AT(b, double, j)) == 0;
        else
            equal = KEY_AT(a, uint8_t, i) == KEY_AT(b, uint8_t, j);
        if (!equal) return false;
    }
    return true;
}
