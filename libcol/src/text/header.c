/* Whether the table's first line names its columns. */
#include "text/load.h"

#include "type/utf8.h"

enum { ROWS_EXAMINED = 1000, ROWS_FOR_TYPE = 100, LONG_LOOK = 1 << 20, LONGEST_LOOK = 16 << 20 };
enum { FIRST_YEAR = 1800, LAST_YEAR = 2200 };

typedef struct {
    col_text *text;
    col_text_input *input;
    col_window *window;
    col_block block;
    col_record first;
    const uint32_t *rows[ROWS_EXAMINED]; /* The marks of those below it that are as wide. */
    size_t row_count;
} table_top;

bool is_typed_cell(const col_value_rules *rules, col_str text) {
    col_evidence evidence = {0};
    col_spelling s;
    if (is_null_word(text)) return false;
    evidence_add(&evidence, rules, text, &s);
    return (s.facts & FACT_TYPED) || s.is_number[POINT_MARKS] || s.is_number[COMMA_MARKS];
}

typedef enum { CELL_NULL, CELL_TYPED, CELL_TEXT } cell_class;

static col_str cell_text(const table_top *t, const uint32_t *marks, size_t field) {
    return trim_spaces(block_cell(&t->block, marks + field).text);
}

static bool is_null_mark(col_str text) {
    return str_equal(text, str_from("\\N"));
}

static cell_class classify(const table_top *t, col_str text) {
    const col_value_rules *rules = &t->text->rules;
    if (!text.len || is_null_mark(text) || is_null_word(text) || rules_spell_null(rules, text))
        return CELL_NULL;
    return is_typed_cell(rules, text) ? CELL_TYPED : CELL_TEXT;
}

static bool is_typed_column(const table_top *t, size_t field) {
    size_t counts[3] = {0};
    for (size_t r = 0; r < t->row_count && counts[CELL_TYPED] + counts[CELL_TEXT] < ROWS_FOR_TYPE;
         r++)
        counts[classify(t, cell_text(t, t->rows[r], field))]++;
    return counts[CELL_TYPED] && counts[CELL_TYPED] >= counts[CELL_TEXT];
}

static bool a_cell_recurs(const table_top *t) {
    for (size_t field = 0; field < t->first.width; field++) {
        col_str cell = cell_text(t, t->first.marks, field);
        if (is_null_mark(cell)) return true;
        for (size_t r = 0; cell.len && r < t->row_count; r++)
            if (str_equal(cell, cell_text(t, t->rows[r], field))) return true;
    }
    return false;
}

static bool has_ascending_years(const table_top *t) {
    size_t years = 0, words = 0;
    int64_t last = FIRST_YEAR - 1;
    const col_type bigint = type_make(KIND_BIGINT);
    for (size_t field = 0; field < t->first.width; field++) {
        col_str cell = cell_text(t, t->first.marks, field);
        cell_class class = classify(t, cell);
        words += class == CELL_TEXT;
        if (class != CELL_TYPED) continue;
        col_value year;
        if (!value_parse(&bigint, cell, &year) || year.i64 <= last || year.i64 > LAST_YEAR)
            return false;
        last = year.i64;
        years++;
    }
    return years >= 2 && words;
}

static bool has_typed_cell(const table_top *t) {
    for (size_t field = 0; field < t->first.width; field++)
        if (classify(t, cell_text(t, t->first.marks, field)) == CELL_TYPED) return true;
    return false;
}

static bool has_text_above_values(const table_top *t) {
    for (size_t field = 0; field < t->first.width; field++)
        if (classify(t, cell_text(t, t->first.marks, field)) == CELL_TEXT &&
            is_typed_column(t, field))
            return true;
    return false;
}

static col_status judge_by_looks(table_top *t, col_error *err) {
    col_text_input *input = t->input;
    bool has_typed_column = false, has_typed_above = false;
    if (has_text_above_values(t)) return COL_OK;
    for (size_t field = 0; field < t->first.width; field++) {
        col_str cell = cell_text(t, t->first.marks, field);
        cell_class above = classify(t, cell);
        if (t->row_count ? !is_typed_column(t, field) : above != CELL_TYPED) continue;
        has_typed_column = true;
        has_typed_above |= above == CELL_TYPED || is_null_mark(cell);
    }
    if (has_typed_above && has_ascending_years(t))
        return fail_at_line(col_fail(err, COL_EDATA,
                                     "this line could be a header of years or a row of data; add "
                                     "--header or --no-header"),
                            input->table_line, err);
    if (has_typed_above || a_cell_recurs(t))
        input->header = HEADER_LOOKS_LIKE_DATA;
    else if (!has_typed_column || t->row_count)
        input->header = HEADER_ASSUMED;
    return COL_OK;
}

static col_status judge(table_top *t, col_error *err) {
    col_text *text = t->text;
    col_text_input *input = t->input;
    input->header = text->options->header == COL_NO ? HEADER_NONE : HEADER_PLAIN;
    if (text->options->header) return COL_OK;

    const col_type *schema = text->declared ? text->declared : text->request.table_schema;
    size_t count = input->width - (input->width > 1 && !*input->names[input->width - 1]);
    size_t known = 0, moved;
    if (schema) COL_TRY(columns_count_known(schema, input->names, count, &known, &moved, err));
    if (known == count) return COL_OK;
    if (text->declared) {
        bool looks_like_names =
            has_text_above_values(t) || !(has_typed_cell(t) || a_cell_recurs(t));
        input->header = known              ? HEADER_LOOKS_LIKE_DATA
                        : looks_like_names ? HEADER_NOT_IN_SCHEMA
                                           : HEADER_NONE;
        return COL_OK;
    }
    if (has_typed_cell(t)) input->header = HEADER_ASSUMED;
    /* A later input is likely to be made as the first is. */
    const col_text_input *first = text->inputs;
    col_str last_name = str_from(input->names[count - 1]);
    for (size_t i = 0; input != first && first->names && i < first->width; i++)
        if (last_name.len && names_match(last_name, str_from(first->names[i]))) return COL_OK;
    COL_TRY(judge_by_looks(t, err));
    if (input != first && !input_has_header(first) && input->header == HEADER_ASSUMED)
        input->header = HEADER_LOOKS_LIKE_DATA;
    return COL_OK;
}

static col_status fail_in_block(const table_top *t, col_status status, const char *at,
                                col_error *err) {
    int64_t line = t->input->table_line + (int64_t)block_lines_before(&t->block, at);
    return fail_at_line(status, line, err);
}

static col_status read_rows(table_top *t, col_error *err) {
    col_block *block = &t->block;
    block->dialect = t->input->dialect;
    for (size_t size = BLOCK_BYTES;; size *= 2) {
        COL_TRY(block_read(block, t->window, t->input->table_start, size, err));
        if (block->index.records > ROWS_EXAMINED || block->offset + size >= t->window->limit ||
            size >= (block->index.records > ROWS_FOR_TYPE ? LONG_LOOK : LONGEST_LOOK))
            break;
    }
    col_record record = {0};
    if (!block_next_record(block, &record))
        return fail_in_block(t, fail_stuck(block, err), block->text + block->open_cell, err);
    t->first = record;
    t->input->width = record.width;
    for (t->row_count = 0; t->row_count < ROWS_EXAMINED && block_next_record(block, &record);)
        if (record.width == t->first.width) t->rows[t->row_count++] = record.marks;
    return COL_OK;
}

static col_status copy_names(table_top *t, col_error *err) {
    col_arena *arena = &t->text->arena;
    ARENA_ARRAY(t->input->names, arena, t->first.width, err);
    for (size_t field = 0; field < t->first.width; field++) {
        col_cell cell = block_cell(&t->block, t->first.marks + field);
        char *copy;
        ARENA_ARRAY(copy, arena, cell.text.len + COL_SLACK, err);
        bool may_double = cell.quoted && t->block.index.has_quote_bits;
        col_str name = trim_spaces(
            may_double ? block_undouble(&t->block, cell.text, &(char *){copy}) : cell.text);
        while (name.len && (name.ptr[name.len - 1] == '\r' || name.ptr[name.len - 1] == ' '))
            name.len--;
        memmove(copy, name.ptr, name.len);
        copy[name.len] = '\0';
        t->input->names[field] = copy;
    }
    return COL_OK;
}

/* The rows are checked as they are loaded, but a header is not one of them. */
static col_status check_first_line(const table_top *t, col_error *err) {
    col_str line = record_text(&t->block, t->first);
    const char *bad = line.ptr + utf8_valid_prefix(line);
    if (bad == line.ptr + line.len)
        bad = input_has_header(t->input) ? memchr(line.ptr, '\0', line.len) : NULL;
    if (bad) return fail_in_block(t, fail_utf8(t->text, bad, err), bad, err);
    size_t field = record_malformed_cell(&t->block, t->first);
    if (field == t->first.width || !input_has_header(t->input)) return COL_OK;
    return fail_in_block(t, fail_malformed(&t->block, t->first.marks + field, err), line.ptr, err);
}

static bool has_quoted_cell(const table_top *t) {
    for (size_t field = 0; field < t->first.width; field++) {
        col_str raw = block_raw_cell(&t->block, t->first.marks + field);
        bool doubles;
        if (raw.len && raw.ptr[0] == '"' && is_well_quoted(raw, &doubles)) return true;
    }
    return false;
}

static col_status examine(table_top *t, col_error *err) {
    COL_TRY(read_rows(t, err));
    COL_TRY(copy_names(t, err));
    return judge(t, err);
}

static col_status read_header(table_top *t, col_error *err) {
    col_text_input *input = t->input;
    COL_TRY(examine(t, err));
    if (input->quoting_is_open && has_quoted_cell(t)) {
        /* Under --schema, names in quotes are not known for names until the quotes are off. */
        bool was_quoting = input->dialect.quoting;
        if (input_has_header(input) || t->text->declared) input->dialect.quoting = true;
        COL_TRY(examine(t, err));
        input->quoting_is_open = !input_has_header(input);
        if (input->quoting_is_open) input->dialect.quoting = was_quoting;
    }
    COL_TRY(check_first_line(t, err));
    if (!input_has_header(input)) {
        if (input->width == 1) input->table_line -= (int64_t)input->lines_above;
        if (input->width == 1) input->lines_above = 0;
        input->data_line = input->table_line;
        input->names = NULL;
        return COL_OK;
    }
    col_str line = record_text(&t->block, t->first);
    input->data_start = COL_MIN(input->table_start + line.len, block_end(&t->block));
    input->data_line =
        input->table_line + (int64_t)block_lines_before(&t->block, line.ptr + line.len);
    return COL_OK;
}

col_status header_read(col_text *text, col_text_input *input, col_window *window, col_error *err) {
    table_top t = {text, input, window, .block = text_new_block(text, input->dialect)};
    col_status status = read_header(&t, err);
    block_free(&t.block);
    return status;
}
