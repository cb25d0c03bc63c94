#include "text/export_rows.h"

#include "text/display.h"
#include "text/json.h"
#include "text/swar.h"
#include "type/number.h"

COL_INLINE col_value value_at(const col_vector *vector, size_t row) {
    switch (vector->type->form) {
    case FORM_STR: return (col_value){.str = vector_string(vector, row)};
    case FORM_I64: return (col_value){.i64 = ((const int64_t *)vector->values)[row]};
    case FORM_F64: return (col_value){.f64 = ((const double *)vector->values)[row]};
    default: return vector_get(vector, row).value;
    }
}

/* ---- JSON ---- */

struct col_json_key { /* One for each child of a type. */
    col_str text;     /* A field's quoted name and colon, after a comma unless it is the first. */
    const col_json_key *children;
};

static col_status make_keys(col_arena *arena, const col_type *type, col_buf *scratch,
                            const col_json_key **out, col_error *err) {
    col_json_key *keys;
    ARENA_NEW(keys, arena, type->child_count, err);
    *out = keys;
    for (uint32_t i = 0; i < type->child_count; i++) {
        if (type->kind == KIND_STRUCT) {
            scratch->size = 0;
            if (i) buf_push(scratch, ',');
            json_quote(str_from(type->children[i].name), scratch);
            buf_push(scratch, ':');
            COL_TRY(buf_status(scratch, err));
            keys[i].text =
                (col_str){arena_copy(arena, scratch->data, scratch->size), scratch->size};
            COL_TRY_ALLOC(keys[i].text.ptr, err);
        }
        COL_TRY(make_keys(arena, &type->children[i], scratch, &keys[i].children, err));
    }
    return COL_OK;
}

static void print_json(const col_vector *vector, const col_json_key *keys, size_t row,
                       col_buf *out);

static void print_object(const col_vector *fields, size_t count, const col_json_key *keys,
                         size_t row, col_buf *out) {
    buf_push(out, '{');
    for (size_t i = 0; i < count; i++) {
        buf_append(out, keys[i].text.ptr, keys[i].text.len);
        print_json(&fields[i], keys[i].children, row, out);
    }
    buf_push(out, '}');
}

/* A map is a list of pairs, since its keys may repeat, be null, or be of any type. */
static void print_list(const col_vector *list, const col_json_key *keys, size_t row, col_buf *out) {
    const uint32_t *offsets = list->values;
    bool is_map = list->type->kind == KIND_MAP;
    buf_push(out, '[');
    for (uint32_t i = offsets[row]; i < offsets[row + 1] && !out->failed; i++) {
        if (i > offsets[row]) buf_push(out, ',');
        if (is_map) buf_puts(out, "{\"key\":");
        print_json(&list->children[0], keys[0].children, i, out);
        if (!is_map) continue;
        buf_puts(out, ",\"value\":");
        print_json(&list->children[1], keys[1].children, i, out);
        buf_push(out, '}');
    }
    buf_push(out, ']');
}

static void print_json(const col_vector *vector, const col_json_key *keys, size_t row,
                       col_buf *out) {
    const col_type *type = vector->type;
    if (!vector_is_valid(vector, row)) {
        buf_puts(out, "null");
    } else if (type_is_flat(type)) {
        col_value value = value_at(vector, row);
        json_print_value(type, &value, out);
    } else if (type->form == FORM_LIST) {
        print_list(vector, keys, row, out);
    } else if (type->form == FORM_STRUCT) {
        print_object(vector->children, type->child_count, keys, row, out);
    } else {
        uint8_t tag = ((const uint8_t *)vector->values)[row];
        buf_printf(out, "{\"tag\":%u,\"value\":", tag);
        print_json(&vector->children[tag], keys[tag].children, row, out);
        buf_push(out, '}');
    }
}

/* A value before any quoting or escaping. */
static void print_raw(const col_vector *vector, const col_json_key *keys, size_t row,
                      col_buf *out) {
    if (type_is_flat(vector->type)) {
        col_value value = value_at(vector, row);
        value_print(vector->type, &value, out);
    } else {
        print_json(vector, keys, row, out);
    }
}

/* ---- TSV and CSV ---- */

/* Quotes the cell from `start` to the end of the buffer, if it would not read back as it is. */
static void quote_if_needed(col_buf *out, size_t start, char separator) {
    size_t size = out->size - start, quotes = 0;
    const char *cell = buf_str(out).ptr + start;
    bool needed = !size || (size == 2 && cell[0] == '\\' && cell[1] == 'N');
    for (size_t i = 0; i < size; i++) {
        quotes += cell[i] == '"';
        needed |= cell[i] == separator || cell[i] == '\n' || cell[i] == '\r';
    }
    if ((!needed && !quotes) || !buf_extend(out, quotes + 2)) return;
    uint8_t *to = out->data + out->size;
    *--to = '"';
    for (size_t i = start + size; i-- > start;) {
        *--to = out->data[i];
        if (*to == '"') *--to = '"';
    }
    *--to = '"';
}

/* Copies a vector's string by words, using the slack on both sides. True if it needs no quotes. */
COL_INLINE bool copy_plain(char *to, col_str text, char separator) {
    uint64_t marks = 0;
    for (size_t at = 0; at < text.len; at += 8) {
        uint64_t word = load_u64(text.ptr + at);
        store_u64(to + at, word);
        marks |=
            (bytes_below(word, '\r' + 1) | bytes_equal(word, '"') | bytes_equal(word, separator)) &
            low_bits(8 * (text.len - at));
    }
    return !marks && text.len && text.ptr[0] != '\\';
}

COL_INLINE void print_separated(const col_vector *vector, const col_json_key *keys, size_t row,
                                char separator, col_buf *out) {
    const col_type *type = vector->type;
    size_t start = out->size;
    if (!vector_is_valid(vector, row)) {
        buf_puts(out, "\\N");
    } else if (type->form < FORM_STR) {
        col_value value = value_at(vector, row);
        char *room = buf_reserve(out, NUMBER_TEXT_MAX);
        if (room) out->size += (size_t)(print_value(room, type, &value) - room);
    } else if (type_is_text(type)) {
        col_str text = vector_string(vector, row);
        char *room = buf_extend(out, text.len);
        if (room && !copy_plain(room, text, separator)) quote_if_needed(out, start, separator);
    } else {
        print_raw(vector, keys, row, out);
        quote_if_needed(out, start, separator);
    }
}

static char separator_of(const col_row_format *rows) {
    return rows->format == COL_FORMAT_CSV ? ',' : '\t';
}

static void print_separated_row(const col_row_format *rows, const col_batch *batch, size_t row,
                                col_buf *out) {
    char separator = separator_of(rows);
    for (size_t i = 0; i < batch->column_count; i++) {
        if (i) buf_push(out, (uint8_t)separator);
        print_separated(&batch->columns[i], rows->keys[i].children, row, separator, out);
    }
}

void row_format_header(const col_row_format *rows, col_buf *out) {
    for (uint32_t i = 0; i < rows->schema->child_count; i++) {
        if (i) buf_push(out, (uint8_t)separator_of(rows));
        size_t start = out->size;
        buf_puts(out, rows->schema->children[i].name);
        quote_if_needed(out, start, separator_of(rows));
    }
    buf_push(out, '\n');
}

/* ---- Any format ---- */

static void print_table_row(const col_row_format *rows, const col_batch *batch, size_t row,
                            col_buf *scratch, col_buf *out) {
    for (size_t i = 0; i < batch->column_count; i++) {
        scratch->size = 0;
        if (vector_is_valid(&batch->columns[i], row))
            print_raw(&batch->columns[i], rows->keys[i].children, row, scratch);
        else
            buf_puts(scratch, "NULL");
        display_escape(buf_str(scratch), out);
        buf_push(out, '\t');
    }
    out->failed |= scratch->failed;
}

col_status row_format_init(col_row_format *rows, col_arena *arena, const col_type *schema,
                           col_format format, col_error *err) {
    if (format > COL_FORMAT_TABLE) return col_fail(err, COL_EINVAL, "unknown format %u", format);
    *rows = (col_row_format){.format = format, .schema = schema};
    col_buf scratch = {0};
    col_status status = make_keys(arena, schema, &scratch, &rows->keys, err);
    buf_free(&scratch);
    return status;
}

size_t row_format_print(const col_row_format *rows, const col_batch *batch, size_t first,
                        size_t end, size_t enough, col_buf *out) {
    col_buf scratch = {0};
    size_t row = first;
    do {
        if (rows->format == COL_FORMAT_JSONL)
            print_object(batch->columns, batch->column_count, rows->keys, row, out);
        else if (rows->format == COL_FORMAT_TABLE)
            print_table_row(rows, batch, row, &scratch, out);
        else
            print_separated_row(rows, batch, row, out);
        buf_push(out, '\n');
    } while (++row < end && out->size < enough && !out->failed);
    buf_free(&scratch);
    return row - first;
}

size_t row_format_prefix(const col_row_format *rows, col_str text, uint64_t count) {
    bool may_quote = rows->format == COL_FORMAT_TSV || rows->format == COL_FORMAT_CSV;
    size_t at = 0;
    for (bool quoted = false; count; at++) {
        quoted ^= may_quote && text.ptr[at] == '"';
        count -= !quoted && text.ptr[at] == '\n';
    }
    return at;
}
