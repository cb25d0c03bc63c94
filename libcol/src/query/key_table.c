#include "query/key_table.h"

/* Rows are looked up in rounds. Each step of a round is done for all its rows before the next, so
 * that their cache misses overlap. */
enum { ROUND_ROWS = 128, FIRST_SLOT_BITS = 8, CACHED_KEYS = 4096, TEXT_STEP = 64 << 10 };

col_status key_table_init(col_key_table *table, const col_vector *model, size_t count,
                          col_error *err) {
    ARENA_NEW(table->columns, &table->arena, count, err);
    ARENA_NEW(table->storage, &table->arena, count, err);
    table->column_count = count;
    for (size_t c = 0; c < count; c++) table->columns[c].type = model[c].type;
    return COL_OK;
}

static size_t home_slot(uint32_t hash, unsigned slot_bits) {
    return hash >> (32 - slot_bits);
}

static col_status grow_slots(col_key_table *table, size_t keys, col_error *err) {
    if (table->slots && keys * 2 <= (size_t)1 << table->slot_bits) return COL_OK;
    if (keys > LIMIT_GROUPS)
        return col_fail(err, COL_ELIMIT, "more than %d groups or distinct values", LIMIT_GROUPS);
    unsigned bits = COL_MAX(bit_width(keys * 2 - 1), FIRST_SLOT_BITS);
    uint64_t *slots = calloc((size_t)1 << bits, sizeof *slots);
    COL_TRY_ALLOC(slots, err);
    size_t old_count = table->slots ? (size_t)1 << table->slot_bits : 0, mask = low_bits(bits);
    for (size_t i = 0; i < old_count; i++) {
        uint64_t slot = table->slots[i];
        if (!slot) continue;
        size_t at = home_slot((uint32_t)(slot >> 32), bits);
        while (slots[at]) at = (at + 1) & mask;
        slots[at] = slot;
    }
    free(table->slots);
    table->slots = slots;
    table->slot_bits = bits;
    return COL_OK;
}

/* A column gets a bitmap when it first meets nulls. Bits start out set. */
static col_status grow_validity(col_buf *validity, size_t keys, col_error *err) {
    size_t wanted = bitmap_words(keys) * sizeof(uint64_t);
    if (wanted <= validity->size) return COL_OK;
    size_t extra = wanted - validity->size;
    void *words = buf_extend(validity, extra);
    COL_TRY_ALLOC(words, err);
    memset(words, 0xff, extra);
    return COL_OK;
}

static col_status make_room(col_key_table *table, const col_vector *keys, size_t rows,
                            col_error *err) {
    COL_TRY(grow_slots(table, table->count + rows, err));
    COL_TRY_ALLOC(buf_reserve(&table->hashes, rows * sizeof(uint32_t)), err);
    for (size_t c = 0; c < table->column_count; c++) {
        col_key_storage *storage = &table->storage[c];
        col_vector *column = &table->columns[c];
        COL_TRY_ALLOC(buf_reserve(&storage->values, rows * form_width(column->type->form)), err);
        if (keys[c].validity || column->validity)
            COL_TRY(grow_validity(&storage->validity, table->count + rows, err));
        column->values = storage->values.data;
        column->validity = BUF_ITEMS(&storage->validity, uint64_t);
    }
    return COL_OK;
}

static bool keep_string(col_key_table *table, col_str *string) {
    if (!table->text || string->len > (size_t)(table->text_end - table->text)) {
        size_t size = COL_MAX(string->len, COL_MIN(table->arena.held, TEXT_STEP));
        if (!(table->text = arena_alloc(&table->arena, size, 1))) return false;
        table->text_end = table->text + size;
    }
    string->ptr = memcpy(table->text, string->ptr, string->len);
    table->text += string->len;
    return true;
}

static bool append_key(col_key_table *table, const col_vector *keys, size_t row, uint32_t hash) {
    for (size_t c = 0; c < table->column_count; c++) {
        col_key_storage *storage = &table->storage[c];
        col_form form = keys[c].type->form;
        size_t width = form_width(form);
        void *to = storage->values.data + storage->values.size;
        const char *from = (const char *)keys[c].values + row * width;
        if (width == 8)
            memcpy(to, from, 8);
        else if (width == 16)
            memcpy(to, from, 16);
        else
            memcpy(to, from, 1);
        if (!vector_is_valid(&keys[c], row))
            bitmap_clear(BUF_ITEMS(&storage->validity, uint64_t), table->count);
        if (form == FORM_STR && !keep_string(table, to)) return false;
        if (form == FORM_F64) *(double *)to += 0.0; /* The group of both zeros shows as 0.0. */
        storage->values.size += width;
        table->columns[c].length++;
    }
    BUF_ITEMS(&table->hashes, uint32_t)[table->count++] = hash;
    table->hashes.size += sizeof hash;
    return true;
}

static void hash_rows(const col_key_table *table, const col_vector *keys, size_t first, size_t rows,
                      uint32_t *hashes) {
    uint64_t mixed[ROUND_ROWS] = {0}, own[ROUND_ROWS];
    for (const col_vector *key = keys; key < keys + table->column_count; key++) {
        col_form form = key->type->form;
        values_hash(form, (const char *)key->values + first * form_width(form), rows, own);
        for (size_t i = 0; key->validity && i < rows; i++)
            own[i] = bitmap_get(key->validity, first + i) ? own[i] : 1;
        for (size_t i = 0; i < rows; i++) mixed[i] = (mixed[i] ^ own[i]) * 0x9e3779b97f4a7c15;
    }
    for (size_t i = 0; i < rows; i++) hashes[i] = (uint32_t)(mixed[i] >> 32);
}

void key_table_prefetch(const col_key_table *table, const uint32_t *numbers, size_t count) {
    for (const col_vector *key = table->columns; key < table->columns + table->column_count;
         key++) {
        size_t width = form_width(key->type->form);
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch((const char *)key->values + numbers[i] * width);
        for (size_t i = 0; key->type->form == FORM_STR && i < count; i++)
            __builtin_prefetch(KEY_AT(key, col_str, numbers[i]).ptr);
    }
}

static void prefetch_round(const col_key_table *table, const uint32_t *hashes, size_t rows) {
    for (size_t i = 0; i < rows; i++)
        __builtin_prefetch(&table->slots[home_slot(hashes[i], table->slot_bits)]);
    uint32_t likely[ROUND_ROWS];
    size_t count = 0, mask = low_bits(table->slot_bits);
    for (size_t i = 0; i < rows; i++) {
        size_t at = home_slot(hashes[i], table->slot_bits);
        uint64_t home = table->slots[at], next = table->slots[(at + 1) & mask];
        uint64_t slot = home >> 32 == hashes[i] ? home : next;
        likely[count] = (uint32_t)slot - 1;
        count += (slot >> 32 == hashes[i]) & (slot != 0);
    }
    key_table_prefetch(table, likely, count);
}

static col_status find_round(col_key_table *table, const col_vector *keys, size_t first,
                             size_t rows, uint32_t *numbers, col_error *err) {
    uint32_t hashes[ROUND_ROWS];
    COL_TRY(make_room(table, keys, rows, err));
    hash_rows(table, keys, first, rows, hashes);
    if (table->count > CACHED_KEYS) prefetch_round(table, hashes, rows);

    uint64_t *slots = table->slots;
    size_t mask = low_bits(table->slot_bits);
    for (size_t i = 0; i < rows; i++) {
        size_t at = home_slot(hashes[i], table->slot_bits);
        while (slots[at] &&
               (slots[at] >> 32 != hashes[i] ||
                !keys_equal(keys, first + i, table->columns, (uint32_t)slots[at] - 1,
                            table->column_count)))
            at = (at + 1) & mask;
        if (!slots[at]) {
            COL_TRY_ALLOC(append_key(table, keys, first + i, hashes[i]), err);
            slots[at] = (uint64_t)hashes[i] << 32 | table->count;
        }
        numbers[first + i] = (uint32_t)slots[at] - 1;
    }
    return COL_OK;
}

col_status key_table_find(col_key_table *table, col_arena *scratch, const col_batch *keys,
                          uint32_t *numbers, col_error *err) {
    col_vector *plain;
    ARENA_ARRAY(plain, scratch, table->column_count, err);
    for (size_t c = 0; c < table->column_count; c++)
        COL_TRY(vector_flatten(scratch, &keys->columns[c], &plain[c], err));
    for (size_t first = 0; first < keys->rows; first += ROUND_ROWS) {
        size_t rows = COL_MIN(keys->rows - first, ROUND_ROWS);
        COL_TRY(find_round(table, plain, first, rows, numbers, err));
    }
    return COL_OK;
}

void key_table_freeze(col_key_table *table) {
    free(table->slots);
    table->slots = NULL;
}

uint64_t key_table_bytes(const col_key_table *table) {
    uint64_t bytes = table->arena.held + table->hashes.size;
    for (size_t c = 0; c < table->column_count; c++)
        bytes += table->storage[c].values.size + table->storage[c].validity.size;
    return bytes + (table->slots ? sizeof *table->slots << table->slot_bits : 0);
}

void key_table_free(col_key_table *table) {
    for (size_t c = 0; c < table->column_count; c++) {
        buf_free(&table->storage[c].values);
        buf_free(&table->storage[c].validity);
    }
    buf_free(&table->hashes);
    free(table->slots);
    arena_free(&table->arena);
}
