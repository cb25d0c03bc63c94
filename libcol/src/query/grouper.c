#include "query/grouper.h"

#include "kernel/compute.h"

enum {
    FEWEST_ROWS = 32,
    MOST_CELL_BITS = 22,
    FIRST_CREDIT = 4096,
    CREDIT_PER_ROW = 8,
    RUN_SAMPLE = 64,
};
#define KEY_AT(vector, type, row) (((const type *)(vector)->values)[row])
#define CELL_UNKNOWN UINT32_MAX
#define CELL_ASKED (UINT32_MAX - 1) /* An earlier row of this batch is being looked up. */

/* ---- Cells ---- */

static bool has_digit(const col_vector *key) {
    if (key->dictionary) return key->dictionary->dictionary_id != 0;
    return key->type->form == FORM_I64 || key->type->form == FORM_BOOL;
}

/* A null's slot holds anything, so its digit is replaced. */
static bool add_nullable_digit(const col_digit *digit, const col_vector *key, unsigned shift,
                               uint32_t *cells) {
    uint64_t all = 0;
    for (size_t i = 0; i < key->length; i++) {
        uint64_t value = key->dictionary               ? KEY_AT(key, uint32_t, i)
                         : key->type->form == FORM_I64 ? KEY_AT(key, uint64_t, i) - digit->base
                                                       : KEY_AT(key, uint8_t, i);
        uint64_t valid = vector_is_valid(key, i);
        value &= -valid;
        all |= value;
        cells[i] += (uint32_t)(value | (valid ^ 1) << digit->bits) << shift;
    }
    return all >> digit->bits == 0;
}

/* False if some value has no digit under the present layout. */
static bool compute_cells(const col_grouper *grouper, const col_batch *keys, uint32_t *cells) {
    memset(cells, 0, keys->rows * sizeof *cells);
    unsigned shift = 0;
    for (size_t c = 0; c < keys->column_count; c++) {
        const col_digit *digit = &grouper->digits[c];
        const col_vector *key = &keys->columns[c];
        if (key->validity && !digit->nullable) return false;
        if (key->dictionary && key->dictionary->dictionary_id != digit->base) return false;
        if (key->validity || key->type->form == FORM_BOOL) {
            if (!add_nullable_digit(digit, key, shift, cells)) return false;
        } else if (key->dictionary) {
            grouper->kernels->add_codes(key->values, keys->rows, shift, cells);
        } else if (grouper->kernels->add_offsets(key->values, keys->rows, digit->base, shift,
                                                 cells) >>
                   digit->bits) {
            return false;
        }
        shift += digit->bits + digit->nullable;
    }
    return true;
}

/* Centres a window on the batch's integers, with room for later batches to stray. */
static void fit_window(const col_grouper *grouper, const col_vector *key, col_digit *digit) {
    int64_t min = INT64_MAX, max = INT64_MIN;
    if (!key->validity) grouper->kernels->bounds(key->values, key->length, &min, &max);
    for (size_t i = 0; key->validity && i < key->length; i++) {
        if (!bitmap_get(key->validity, i)) continue;
        min = COL_MIN(min, KEY_AT(key, int64_t, i));
        max = COL_MAX(max, KEY_AT(key, int64_t, i));
    }
    uint64_t span = min <= max ? (uint64_t)max - (uint64_t)min : 0;
    digit->bits = span >> MOST_CELL_BITS ? MOST_CELL_BITS + 1 : bit_width(span + span / 8 + 2);
    digit->base = (uint64_t)min - (low_bits(digit->bits) - span) / 2;
}

/* Lays the digits out for this batch and forgets every cell, or else gives the shortcut up. */
static col_status lay_out(col_grouper *grouper, const col_batch *keys, col_error *err) {
    uint64_t bits = 0, allowance = 0;
    grouper->cells.size = 0;
    for (size_t c = 0; c < keys->column_count; c++) {
        col_digit *digit = &grouper->digits[c];
        const col_vector *key = &keys->columns[c];
        digit->nullable |= key->validity != NULL;
        if (key->dictionary) {
            digit->base = key->dictionary->dictionary_id;
            digit->bits = bit_width(key->dictionary->length - 1);
            allowance += 4 * key->dictionary->length; /* Decoding it cost far more. */
        } else if (key->type->form == FORM_I64) {
            fit_window(grouper, key, digit);
        } else {
            digit->bits = 1;
        }
        bits += digit->bits + digit->nullable;
        if (bits > MOST_CELL_BITS) return COL_OK;
    }
    size_t count = (size_t)1 << bits;
    if (count > grouper->credit + allowance) return COL_OK;
    grouper->credit -= COL_MIN(count, grouper->credit);
    uint32_t *cells = buf_reset(&grouper->cells, count * sizeof *cells);
    COL_TRY_ALLOC(cells, err);
    memset(cells, 0xff, count * sizeof *cells);
    return COL_OK;
}

static col_status find_by_cells(col_grouper *grouper, col_arena *scratch, const col_batch *keys,
                                const uint32_t *cells, uint32_t *groups, col_error *err) {
    uint32_t *known = BUF_ITEMS(&grouper->cells, uint32_t), *rows;
    if (grouper->kernels->look_up(known, cells, keys->rows, groups) != CELL_UNKNOWN) return COL_OK;

    /* Without branches, which would be wrong as often as right. */
    ARENA_ARRAY(rows, scratch, keys->rows, err);
    size_t unknown = 0, asked = 0;
    for (size_t i = 0; i < keys->rows; i++) {
        rows[unknown] = (uint32_t)i;
        unknown += groups[i] == CELL_UNKNOWN;
    }
    uint32_t *firsts, *found;
    ARENA_ARRAY(firsts, scratch, unknown, err);
    for (size_t i = 0; i < unknown; i++) {
        firsts[asked] = rows[i];
        asked += known[cells[rows[i]]] == CELL_UNKNOWN;
        known[cells[rows[i]]] = CELL_ASKED;
    }

    col_batch new_keys;
    ARENA_ARRAY(found, scratch, asked, err);
    COL_TRY(batch_take(scratch, keys, firsts, asked, &new_keys, err));
    COL_TRY(key_table_find(&grouper->table, scratch, &new_keys, found, err));
    for (size_t i = 0; i < asked; i++) known[cells[firsts[i]]] = found[i];
    for (size_t i = 0; i < unknown; i++) groups[rows[i]] = known[cells[rows[i]]];
    return COL_OK;
}

/* ---- Runs ---- */

/* Lists, among the first rows, each whose slots are not the same bytes as those before it. */
static col_status list_changes(const col_grouper *grouper, col_arena *scratch,
                               const col_batch *keys, size_t rows, uint32_t **firsts, size_t *count,
                               col_error *err) {
    uint8_t *changes;
    uint64_t *bits;
    ARENA_NEW(changes, scratch, rows, err);
    ARENA_ARRAY(bits, scratch, bitmap_words(rows), err);
    ARENA_ARRAY(*firsts, scratch, rows + 8, err);
    changes[0] = 1;
    for (const col_vector *key = keys->columns; key < keys->columns + keys->column_count; key++) {
        size_t width = key->dictionary ? sizeof(uint32_t) : form_width(key->type->form);
        grouper->kernels->mark_changes(key->values, width, rows, changes);
        for (size_t i = 1; key->validity && i < rows; i++)
            changes[i] |= bitmap_get(key->validity, i) != bitmap_get(key->validity, i - 1);
    }
    const col_compute_kernels *kernels = compute_kernels(grouper->cpu);
    kernels->bytes_to_bits(changes, rows, bits);
    *count = kernels->list_bits(bits, bitmap_words(rows), *firsts);
    return COL_OK;
}

/* Where equal keys come together, as times in a log do, hashes only the first row of each run. */
static col_status find_by_runs(col_grouper *grouper, col_arena *scratch, const col_batch *keys,
                               uint32_t *groups, col_error *err) {
    uint32_t *firsts, *found;
    size_t count = RUN_SAMPLE;
    if (keys->rows >= RUN_SAMPLE)
        COL_TRY(list_changes(grouper, scratch, keys, RUN_SAMPLE, &firsts, &count, err));
    if (count > RUN_SAMPLE / 2) return key_table_find(&grouper->table, scratch, keys, groups, err);
    col_batch heads;
    COL_TRY(list_changes(grouper, scratch, keys, keys->rows, &firsts, &count, err));
    ARENA_ARRAY(found, scratch, count, err);
    COL_TRY(batch_take(scratch, keys, firsts, count, &heads, err));
    COL_TRY(key_table_find(&grouper->table, scratch, &heads, found, err));
    firsts[count] = (uint32_t)keys->rows;
    grouper->kernels->repeat(found, firsts, count, groups);
    return COL_OK;
}

/* ---- Choosing the way ---- */

static col_status grouper_init(col_grouper *grouper, const col_batch *keys, col_error *err) {
    grouper->cpu = cpu_best();
    grouper->kernels = aggregate_kernels(grouper->cpu);
    grouper->credit = FIRST_CREDIT;
    COL_TRY_ALLOC(grouper->digits = calloc(keys->column_count, sizeof *grouper->digits), err);
    return COL_OK;
}

col_status grouper_find(col_grouper *grouper, col_arena *scratch, const col_batch *keys,
                        uint32_t *groups, col_error *err) {
    if (!grouper->digits) COL_TRY(grouper_init(grouper, keys, err));
    grouper->credit += keys->rows * CREDIT_PER_ROW;
    bool suits = keys->rows >= FEWEST_ROWS;
    for (size_t c = 0; c < keys->column_count; c++) suits &= has_digit(&keys->columns[c]);
    if (suits) {
        uint32_t *cells;
        ARENA_ARRAY(cells, scratch, keys->rows, err);
        if (grouper->cells.size && compute_cells(grouper, keys, cells))
            return find_by_cells(grouper, scratch, keys, cells, groups, err);
        COL_TRY(lay_out(grouper, keys, err));
        if (grouper->cells.size && compute_cells(grouper, keys, cells))
            return find_by_cells(grouper, scratch, keys, cells, groups, err);
    }
    return find_by_runs(grouper, scratch, keys, groups, err);
}

void grouper_freeze(col_grouper *grouper) {
    buf_free(&grouper->cells);
    key_table_freeze(&grouper->table);
}

uint64_t grouper_bytes(const col_grouper *grouper) {
    return key_table_bytes(&grouper->table) + grouper->cells.size;
}

void grouper_free(col_grouper *grouper) {
    buf_free(&grouper->cells);
    key_table_free(&grouper->table);
    free(grouper->digits);
}
