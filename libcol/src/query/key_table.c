/* A packed row has the columns of fixed width, then the strings.
 *
 *   fixed    1 if not null | the value, or zeros
 *   string   4 bytes: its length plus one, or 0 if null | its bytes
 *
 * A string that is the only column is its own key, and needs no copying. Null is then the byte
 * ESCAPE, which UTF-8 never has, and a value that does start with that byte gets another. */
#include "query/key_table.h"

#include "expr/forms.h"

enum { ROUND_ROWS = 1024, ESCAPE = 0xff };

static bool is_string(const col_vector *column) {
    return column->type->form == FORM_STR;
}

/* ---- Packing ---- */

static col_status pack_lone_strings(col_arena *scratch, const col_vector *column, size_t first,
                                    size_t rows, col_str *packed, col_error *err) {
    static const char null_key[1 + COL_SLACK] = {(char)ESCAPE};
    for (size_t i = 0; i < rows; i++) {
        col_str key = packed[i] = vector_string(column, first + i);
        if (!vector_is_valid(column, first + i)) {
            packed[i] = (col_str){null_key, 1};
        } else if (COL_UNLIKELY((uint8_t)key.ptr[0] == ESCAPE && key.len)) {
            char *escaped;
            ARENA_ARRAY(escaped, scratch, key.len + 1, err);
            escaped[0] = (char)ESCAPE;
            memcpy(escaped + 1, key.ptr, key.len);
            packed[i] = (col_str){escaped, key.len + 1};
        }
    }
    return COL_OK;
}

COL_INLINE void pack_fixed(col_vector column, col_form form, size_t first, size_t rows,
                           char **ends) {
    size_t width = form_width(form);
    for (size_t i = 0; i < rows; i++) {
        bool valid = vector_is_valid(&column, first + i);
        col_value value = valid ? value_at(&column, form, first + i) : (col_value){.i128 = 0};
        if (form == FORM_F64) value.f64 = isnan(value.f64) ? NAN : value.f64 + 0.0; /* One zero. */
        char *end = ends[i];
        *end = (char)valid;
        memcpy(end + 1, &value, width);
        ends[i] = end + 1 + width;
    }
}

static void pack_strings(const col_vector *column, size_t first, size_t rows, char **ends) {
    for (size_t i = 0; i < rows; i++) {
        col_str value = vector_string(column, first + i);
        bool valid = vector_is_valid(column, first + i);
        value.len *= valid;
        memcpy(ends[i], &(uint32_t){(uint32_t)value.len + valid}, sizeof(uint32_t));
        str_copy_loose(ends[i] + sizeof(uint32_t), value);
        ends[i] += sizeof(uint32_t) + value.len;
    }
}

static col_status pack_rows(col_arena *scratch, const col_batch *keys, size_t first, size_t rows,
                            col_str *packed, col_error *err) {
    const col_vector *columns = keys->columns, *end = columns + keys->column_count;
    if (keys->column_count == 1 && is_string(columns))
        return pack_lone_strings(scratch, columns, first, rows, packed, err);
    size_t fixed = 0, gap = 0, total = 0;
    for (const col_vector *c = columns; c < end; c++)
        fixed += is_string(c) ? sizeof(uint32_t) : 1 + form_width(c->type->form);
    for (size_t i = 0; i < rows; i++) packed[i].len = fixed;
    for (const col_vector *c = columns; c < end; c++) {
        if (!is_string(c)) continue;
        gap = COL_SLACK; /* Copying a string overshoots it. */
        for (size_t i = 0; i < rows; i++)
            packed[i].len += vector_string(c, first + i).len * vector_is_valid(c, first + i);
    }
    char *bytes, *ends[ROUND_ROWS];
    for (size_t i = 0; i < rows; i++) total += packed[i].len + gap;
    ARENA_ARRAY(bytes, scratch, total, err);
    for (size_t i = 0; i < rows; bytes += packed[i++].len + gap) packed[i].ptr = ends[i] = bytes;

    for (const col_vector *c = columns; c < end; c++) {
        if (is_string(c)) continue;
#define PACK(form) pack_fixed(*c, form, first, rows, ends)
        FOR_FLAT_FORM(c->type->form, PACK)
    }
    for (const col_vector *c = columns; c < end; c++)
        if (is_string(c)) pack_strings(c, first, rows, ends);
    return COL_OK;
}

col_status key_table_find(col_key_table *table, col_arena *scratch, const col_batch *keys,
                          uint32_t *numbers, col_error *err) {
    for (size_t first = 0; first < keys->rows; first += ROUND_ROWS) {
        size_t rows = COL_MIN(keys->rows - first, ROUND_ROWS), bytes = table->keys.bytes.size;
        col_str packed[ROUND_ROWS];
        COL_TRY(pack_rows(scratch, keys, first, rows, packed, err));
        for (size_t i = 0; i < rows; i++) bytes += packed[i].len;
        if (bytes > DICTIONARY_MOST_BYTES)
            return col_fail(err, COL_ELIMIT, "the keys of one thread's groups take over 2 GiB");
        COL_TRY_ALLOC(
            dictionary_encode(&table->keys, packed, rows, numbers + first, &table->hashes), err);
    }
    return COL_OK;
}

/* ---- Unpacking ---- */

/* Each of these takes one value off the front of a packed row, and returns false for a null. */
static bool unpack_lone_string(const col_str *rest, col_str *out) {
    size_t escaped = rest->len && (uint8_t)rest->ptr[0] == ESCAPE;
    *out = (col_str){rest->ptr + escaped, rest->len - escaped};
    return !escaped || out->len;
}

static bool unpack_string(col_str *rest, col_str *out) {
    uint32_t header = load_u32(rest->ptr);
    *out = (col_str){rest->ptr + sizeof header, header - (header != 0)};
    rest->ptr = out->ptr + out->len;
    return header != 0;
}

static bool unpack_fixed(col_str *rest, size_t width, void *out) {
    bool valid = rest->ptr[0];
    memcpy(out, rest->ptr + 1, sizeof(col_value)); /* The next value overwrites the excess. */
    rest->ptr += 1 + width;
    return valid;
}

static col_status unpack_column(col_arena *arena, col_str *rests, size_t count, bool lone,
                                col_vector *column, col_error *err) {
    size_t width = form_width(column->type->form);
    void *values;
    uint64_t *validity;
    COL_TRY_ALLOC(values = arena_alloc(arena, count * width + sizeof(col_value), 1), err);
    ARENA_ARRAY(validity, arena, bitmap_words(count), err);
    memset(validity, 0xff, bitmap_words(count) * sizeof *validity);
    *column = (col_vector){column->type, count, .values = values};
    for (size_t i = 0; i < count; i++) {
        bool valid = !is_string(column) ? unpack_fixed(&rests[i], width, (char *)values + i * width)
                     : lone             ? unpack_lone_string(&rests[i], (col_str *)values + i)
                                        : unpack_string(&rests[i], (col_str *)values + i);
        if (valid) continue;
        bitmap_clear(validity, i);
        column->validity = validity;
    }
    return COL_OK;
}

col_status key_table_read(const col_key_table *table, col_arena *arena, const uint32_t *numbers,
                          size_t count, col_vector *columns, size_t column_count, col_error *err) {
    col_str *rests;
    ARENA_ARRAY(rests, arena, count, err);
    for (size_t i = 0; column_count && i < count; i++)
        rests[i] = dictionary_entry(&table->keys, numbers[i]);
    for (int strings = 0; strings <= 1; strings++)
        for (col_vector *c = columns; c < columns + column_count; c++)
            if (is_string(c) == strings)
                COL_TRY(unpack_column(arena, rests, count, column_count == 1, c, err));
    return COL_OK;
}

bool key_table_expect(col_key_table *table, col_expected_keys expected) {
    col_dictionary *keys = &table->keys;
    size_t room = expected.count + expected.count / 8; /* What is not touched costs nothing. */
    return dictionary_expect(keys, expected.count - expected.count / 32) &&
           buf_reserve(&keys->bytes, expected.bytes * 2) &&
           buf_reserve(&keys->offsets, room * sizeof(uint32_t)) &&
           buf_reserve(&table->hashes, room * sizeof(uint64_t));
}

void key_table_freeze(col_key_table *table) {
    buf_free(&table->keys.slots);
}

uint64_t key_table_bytes(const col_key_table *table) {
    const col_dictionary *keys = &table->keys;
    return keys->bytes.size + keys->offsets.size + keys->slots.size + table->hashes.size;
}

void key_table_free(col_key_table *table) {
    dictionary_free(&table->keys);
    buf_free(&table->hashes);
}
