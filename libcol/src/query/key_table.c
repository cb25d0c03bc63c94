#include "query/key_table.h"

#include <sys/mman.h>

/* Rows are looked up in rounds. Each step of a round is done for all its rows before the next, so
 * that their cache misses overlap. */
enum { ROUND_ROWS = 128, FIRST_SLOT_BITS = 8, CACHED_KEYS = 4096, TEXT_STEP = 64 << 10 };
enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

col_status key_table_init(col_key_table *table, const col_vector *model, size_t count,
                          col_error *err) {
    ARENA_NEW(table->columns, &table->arena, count, err);
    ARENA_NEW(table->storage, &table->arena, count, err);
    table->column_count = count;
    for (size_t c = 0; c < count; c++) table->columns[c].type = model[c].type;
    return COL_OK;
}

/* Written at once: a page that is first read costs a second fault, which stops every thread. */
void *table_memory(size_t size) {
    bool huge = size >= HUGE_PAGE;
    size_t alignment = huge ? HUGE_PAGE : CACHE_LINE;
    size = div_ceil(size, alignment) * alignment;
    void *memory = aligned_alloc(alignment, size);
#ifdef MADV_HUGEPAGE
    if (memory && huge) (void)madvise(memory, size, MADV_HUGEPAGE); /* Only a hint. */
#endif
    return memory ? memset(memory, 0, size) : NULL;
}

static size_t home_slot(uint32_t hash, unsigned slot_bits) {
    return hash >> (32 - slot_bits);
}

static col_status grow_slots(col_key_table *table, size_t keys, col_error *err) {
    if (table->slots && keys * 2 <= (size_t)1 << table->slot_bits) return COL_OK;
    if (keys > LIMIT_GROUPS)
        return col_fail(err, COL_ELIMIT, "more than %d groups or distinct values", LIMIT_GROUPS);
    unsigned bits = COL_MAX(bit_width(keys * 2 - 1), FIRST_SLOT_BITS);
    uint64_t *slots = table_memory(sizeof *slots << bits);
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

typedef struct {
    const col_vector *keys;
    size_t first, rows;
    uint32_t hashes[ROUND_ROWS];
    uint32_t *numbers;           /* From `first` on. */
    uint8_t guessed[ROUND_ROWS]; /* Rows whose number is that of a key with their hash. */
    size_t guess_count;
    bool found[ROUND_ROWS];
} lookup;

/* Looks in each row's home slot and the next, without a branch. */
static void guess_numbers(const col_key_table *table, lookup *l) {
    const uint64_t *slots = table->slots;
    size_t mask = low_bits(table->slot_bits), count = 0;
    for (size_t i = 0; table->count > CACHED_KEYS && i < l->rows; i++)
        __builtin_prefetch(&slots[home_slot(l->hashes[i], table->slot_bits)]);
    for (size_t i = 0; i < l->rows; i++) {
        size_t at = home_slot(l->hashes[i], table->slot_bits);
        uint64_t slot = slots[(at + (slots[at] >> 32 != l->hashes[i])) & mask];
        l->numbers[i] = (uint32_t)slot - 1;
        l->found[i] = (slot >> 32 == l->hashes[i]) & (slot != 0);
        l->guessed[count] = (uint8_t)i;
        count += l->found[i];
    }
    l->guess_count = count;
}

static void check_guesses(const col_key_table *table, size_t column, lookup *l) {
    const col_vector stored = table->columns[column], key = l->keys[column];
    const uint8_t *end = l->guessed + l->guess_count;
    col_form form = key.type->form;
    if (table->count > CACHED_KEYS) {
        for (const uint8_t *i = l->guessed; i < end; i++)
            __builtin_prefetch((const char *)stored.values + l->numbers[*i] * form_width(form));
        for (const uint8_t *i = l->guessed; form == FORM_STR && i < end; i++) {
            __builtin_prefetch(KEY_AT(&stored, col_str, l->numbers[*i]).ptr);
            __builtin_prefetch(KEY_AT(&stored, col_str, l->numbers[*i]).ptr + KEY_HEAD - 1);
        }
    }
    for (const uint8_t *i = l->guessed; i < end; i++)
        l->found[*i] &= keys_equal(&key, l->first + *i, &stored, l->numbers[*i], 1);
}

/* The rows that no guess settled, one by one and in order, since they may add keys. */
static bool find_or_add_rest(col_key_table *table, lookup *l) {
    uint8_t rest[ROUND_ROWS];
    size_t count = 0, mask = low_bits(table->slot_bits);
    for (size_t i = 0; i < l->rows; i++) {
        rest[count] = (uint8_t)i;
        count += !l->found[i];
    }
    uint64_t *slots = table->slots;
    for (const uint8_t *i = rest; i < rest + count; i++) {
        uint32_t hash = l->hashes[*i];
        size_t at = home_slot(hash, table->slot_bits);
        while (slots[at] && (slots[at] >> 32 != hash ||
                             !keys_equal(l->keys, l->first + *i, table->columns,
                                         (uint32_t)slots[at] - 1, table->column_count)))
            at = (at + 1) & mask;
        if (!slots[at]) {
            if (!append_key(table, l->keys, l->first + *i, hash)) return false;
            slots[at] = (uint64_t)hash << 32 | table->count;
        }
        l->numbers[*i] = (uint32_t)slots[at] - 1;
    }
    return true;
}

static col_status find_round(col_key_table *table, lookup *l, col_error *err) {
    COL_TRY(make_room(table, l->keys, l->rows, err));
    hash_rows(table, l->keys, l->first, l->rows, l->hashes);
    guess_numbers(table, l);
    for (size_t c = 0; c < table->column_count; c++) check_guesses(table, c, l);
    COL_TRY_ALLOC(find_or_add_rest(table, l), err);
    return COL_OK;
}

col_status key_table_find(col_key_table *table, col_arena *scratch, const col_batch *keys,
                          uint32_t *numbers, col_error *err) {
    col_vector *plain;
    ARENA_ARRAY(plain, scratch, table->column_count, err);
    for (size_t c = 0; c < table->column_count; c++)
        COL_TRY(vector_flatten(scratch, &keys->columns[c], &plain[c], err));
    for (lookup l = {.keys = plain}; l.first < keys->rows; l.first += ROUND_ROWS) {
        l.rows = COL_MIN(keys->rows - l.first, ROUND_ROWS);
        l.numbers = numbers + l.first;
        COL_TRY(find_round(table, &l, err));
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
