#include "text/export_rows.h"

#include "text/display.h"
#include "text/json.h"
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

/* ---- TSV and CSV ----
 *
 * Cells are printed a column at a time, in loops whose branches repeat and whose loads overlap, and
 * are then dealt out into rows. A slice is as many rows as keeps all that in the cache. */

enum { SLICE_ROWS = 256, SLICE_CELLS = 16384, SLICE_COLUMN_BYTES = 64 << 10, SHORT_CELL = 32 };

typedef struct {
    size_t first, count; /* Rows. */
    char separator;
    col_buf *text;  /* The cells, column after column. */
    size_t *bounds; /* Cell i of the current column lies from bounds[i] to bounds[i + 1]. */
} slice;

static const char null_text[COL_SLACK + 2] = "\\N";

static bool looks_like_null(col_str cell) {
    return !cell.len || (cell.len == 2 && memcmp(cell.ptr, null_text, 2) == 0);
}

/* Whether the buffer, from `start` on, has a quote, a separator or a line end. */
static bool has_marks(col_buf *text, size_t start, char separator) {
    enum { STEP = 16 };
    uint8_t marks[STEP] = {0};
    memset(text->data + text->size, ' ', STEP);
    for (const uint8_t *at = text->data + start; at < text->data + text->size; at += STEP)
        for (size_t i = 0; i < STEP; i++) /* With ||, gcc would not vectorise this. */
            marks[i] |= (uint8_t)((at[i] == '\n') + (at[i] == '\r') + (at[i] == '"') +
                                  (at[i] == (uint8_t)separator));
    return load_u64(marks) | load_u64(marks + 8);
}

/* Quotes the cell from `start` to the end of the buffer, if it would not read back as it is. */
static void quote_if_needed(col_buf *out, size_t start, char separator) {
    col_str cell = {buf_str(out).ptr + start, out->size - start};
    if (!looks_like_null(cell) && !has_marks(out, start, separator)) return;
    size_t quotes = 0, left = cell.len;
    for (const char *at = cell.ptr; (at = memchr(at, '"', (size_t)(cell.ptr + cell.len - at)));
         at++)
        quotes++;
    if (!buf_extend(out, quotes + 2)) return;
    uint8_t *from = out->data + start, *to = out->data + out->size;
    *--to = '"';
    for (; quotes; quotes--) { /* From the end, doubling each. */
        size_t at = (size_t)((uint8_t *)memrchr(from, '"', left) - from);
        to = memmove(to - (left - at), from + at, left - at);
        *--to = '"';
        left = at;
    }
    memmove(from + 1, from, left);
    *from = '"';
}

COL_INLINE void print_numbers(const slice *s, const col_vector *vector, size_t width) {
    char *to = buf_reserve(s->text, s->count * NUMBER_TEXT_MAX), *text = (char *)s->text->data;
    if (!to) return;
    const char *slot = (const char *)vector->values + s->first * width;
    col_value value, last_value;
    col_str last = {0};
    for (size_t i = 0; i < s->count; i++, slot += width) {
        memcpy(&value, slot, width);
        if (!vector_is_valid(vector, s->first + i)) {
            to = mempcpy(to, null_text, 2);
        } else if (width == sizeof(col_i128) && last.ptr && value.i128 == last_value.i128) {
            to = mempcpy(to, last.ptr, last.len); /* Timestamps are dear, and come in runs. */
        } else {
            last_value = value;
            last.ptr = to;
            to = print_value(to, vector->type, &value);
            last.len = (size_t)(to - last.ptr);
        }
        s->bounds[i + 1] = (size_t)(to - text);
    }
    s->text->size = (size_t)(to - text);
}

/* Copies strings that are short, and empty or in no need of quotes, as most are. Otherwise false.
 */
static bool print_plain_strings(const slice *s, const col_vector *vector) {
    col_str cells[SLICE_ROWS];
    size_t empties[SLICE_ROWS], empty_count = 0, size = 0;
    for (size_t i = 0; i < s->count; i++) {
        bool is_valid = vector_is_valid(vector, s->first + i);
        cells[i] = vector_string(vector, s->first + i);
        __builtin_prefetch(cells[i].ptr);
        if (!is_valid || looks_like_null(cells[i])) {
            if (is_valid && cells[i].len) return false;
            if (is_valid) empties[empty_count++] = i;
            cells[i] = (col_str){null_text, 2};
        }
        size += cells[i].len;
    }
    if (size > SLICE_COLUMN_BYTES || !buf_extend(s->text, size)) return false;
    uint8_t *text = s->text->data;
    for (size_t i = 0, at = s->bounds[0]; i < s->count; i++) {
        str_copy_loose(text + at, cells[i]);
        s->bounds[i + 1] = at += cells[i].len;
    }
    if (has_marks(s->text, s->bounds[0], s->separator)) return false;
    while (empty_count) memset(text + s->bounds[empties[--empty_count]], '"', 2);
    return true;
}

/* Long cells cut the slice short. */
static void print_any_cells(slice *s, const col_vector *vector, const col_json_key *keys) {
    s->text->size = s->bounds[0];
    for (size_t i = 0; i < s->count; i++) {
        if (vector_is_valid(vector, s->first + i)) {
            print_raw(vector, keys, s->first + i, s->text);
            quote_if_needed(s->text, s->bounds[i], s->separator);
        } else {
            buf_puts(s->text, null_text);
        }
        s->bounds[i + 1] = s->text->size;
        if (s->text->size - s->bounds[0] > SLICE_COLUMN_BYTES) s->count = i + 1;
    }
}

static void print_column(slice *s, const col_vector *vector, const col_json_key *keys) {
    col_form form = vector->type->form;
    s->bounds[0] = s->text->size;
    if (form == FORM_I64 || form == FORM_F64)
        print_numbers(s, vector, sizeof(int64_t));
    else if (form == FORM_I128)
        print_numbers(s, vector, sizeof(col_i128));
    else if (form == FORM_BOOL)
        print_numbers(s, vector, 1);
    else if (!type_is_text(vector->type) || !print_plain_strings(s, vector))
        print_any_cells(s, vector, keys);
}

static char separator_of(const col_row_format *rows) {
    return rows->format == COL_FORMAT_CSV ? ',' : '\t';
}

/* Appends some of the rows from `first` to `end`, and returns how many. */
static size_t print_slice(const col_row_format *rows, const col_batch *batch, size_t first,
                          size_t end, col_row_scratch *scratch, col_buf *out) {
    size_t columns = batch->column_count;
    size_t most = COL_MIN(end - first, COL_MIN(SLICE_ROWS, SLICE_CELLS / (columns + 1) + 1));
    if (scratch->slice_rows) most = COL_MIN(most, scratch->slice_rows);
    size_t *bounds = buf_reset(&scratch->bounds, columns * (most + 1) * sizeof *bounds);
    slice s = {first, most, separator_of(rows), &scratch->text, NULL};
    s.text->size = 0;
    for (size_t c = 0; bounds && c < columns; c++) {
        s.bounds = bounds + c * (most + 1);
        print_column(&s, &batch->columns[c], rows->keys[c].children);
    }
    if (s.count < most || scratch->slice_rows) scratch->slice_rows = 2 * s.count;
    out->failed |= !bounds || s.text->failed;
    char *to = out->failed ? NULL : buf_reserve(out, s.text->size + s.count * (columns + 1));
    if (!to) return s.count;

    const char *text = buf_str(s.text).ptr, separator = s.separator;
    for (size_t i = 0; i < s.count; i++) {
        for (size_t c = 0; c < columns; c++) {
            const size_t *at = bounds + c * (most + 1) + i;
            col_str cell = {text + at[0], at[1] - at[0]};
            memcpy(to, cell.ptr, SHORT_CELL);
            if (cell.len > SHORT_CELL) str_copy_loose(to, cell);
            to += cell.len;
            *to++ = separator;
        }
        to -= columns > 0;
        *to++ = '\n';
    }
    out->size = (size_t)(to - (char *)out->data);
    return s.count;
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

static bool is_separated(const col_row_format *rows) {
    return rows->format == COL_FORMAT_TSV || rows->format == COL_FORMAT_CSV;
}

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
                        size_t end, size_t enough, col_row_scratch *scratch, col_buf *out) {
    size_t row = first;
    do {
        if (is_separated(rows)) {
            row += print_slice(rows, batch, row, end, scratch, out);
            continue;
        }
        if (rows->format == COL_FORMAT_JSONL)
            print_object(batch->columns, batch->column_count, rows->keys, row++, out);
        else
            print_table_row(rows, batch, row++, &scratch->text, out);
        buf_push(out, '\n');
    } while (row < end && out->size < enough && !out->failed);
    return row - first;
}

void row_scratch_free(col_row_scratch *scratch) {
    buf_free(&scratch->text);
    buf_free(&scratch->bounds);
}

size_t row_format_prefix(const col_row_format *rows, col_str text, uint64_t count) {
    bool may_quote = is_separated(rows);
    size_t at = 0;
    for (bool quoted = false; count; at++) {
        quoted ^= may_quote && text.ptr[at] == '"';
        count -= !quoted && text.ptr[at] == '\n';
    }
    return at;
}
