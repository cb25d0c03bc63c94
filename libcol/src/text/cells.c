/* From a column of cells to a vector.
 *
 * A kernel takes the cells that are spelled in the usual way, within bounds chosen so that they
 * could add nothing to the evidence. The rest go one by one through the general routines, which
 * widen the bounds for the next block. So checking a guess costs next to nothing. */
#include "text/lane.h"

#include "type/number.h"

typedef struct {
    col_lane *lane;
    size_t index;
    const col_text_column *column;
    col_evidence *evidence;
    col_cells cells;
    size_t first_row; /* Of the cells, among the lane's rows. */
    bool wants_values, may_end_in_return;
} job;

static size_t slots_for(size_t rows) {
    return bitmap_words(rows) * 64;
}

static void copy_slot(void *to, const void *from, size_t width) {
    if (width == sizeof(uint64_t))
        store_u64(to, load_u64(from));
    else
        memcpy(to, from, width);
}

static bool is_null_cell(const col_value_rules *rules, col_cell cell) {
    return !cell.quoted && ((cell.text.len == 2 && memcmp(cell.text.ptr, "\\N", 2) == 0) ||
                            (rules->null_count && rules_spell_null(rules, cell.text)));
}

COL_INLINE col_cell cell_at(const job *j, size_t row) {
    return block_cell(&j->lane->block, j->cells.marks + row * j->cells.stride);
}

static col_status mark_misfit(const job *j, size_t row, col_error *err) {
    col_lane *lane = j->lane;
    if (!j->column->declared && !j->column->is_unwanted) return lane_guessed_wrong(lane, err);
    if (!lane->misfits) {
        ARENA_NEW(lane->misfits, &lane->arena, bitmap_words(lane->row_count), err);
        lane->first_misfit_row = SIZE_MAX;
    }
    bitmap_set(lane->misfits, row);
    if (row < lane->first_misfit_row) {
        lane->first_misfit_row = row;
        lane->first_misfit_column = j->index;
    }
    return COL_OK;
}

/* ---- Strings ---- */

static col_status unquote_strings(const job *j, col_str *values, col_error *err) {
    const col_block *block = &j->lane->block;
    size_t room = 0;
    for (size_t r = 0; r < j->cells.count; r++) {
        /* An empty cell points at its separator, so the first byte is safe to test. */
        size_t quoted = values[r].ptr[0] == '"';
        values[r] = (col_str){values[r].ptr + quoted, values[r].len - 2 * quoted};
        room += values[r].len & -quoted;
    }
    if (!block->index.has_quote_bits || !room) return COL_OK;
    char *copies;
    ARENA_ARRAY(copies, &j->lane->arena, room + COL_SLACK, err);
    for (size_t r = 0; r < j->cells.count; r++)
        values[r] = block_undouble(block, values[r], &copies);
    return COL_OK;
}

static col_status set_null(const job *j, col_vector *out, size_t row, col_error *err) {
    uint64_t *validity = (uint64_t *)out->validity;
    if (!validity) {
        ARENA_ARRAY(validity, &j->lane->arena, bitmap_words(out->length), err);
        memset(validity, 0xff, bitmap_words(out->length) * sizeof *validity);
        out->validity = validity;
    }
    bitmap_clear(validity, row);
    return COL_OK;
}

static int hex_digit(char c) {
    if (is_digit(c)) return c - '0';
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

static bool decode_hex(col_str text, char *out) {
    for (size_t i = 0; i + 1 < text.len; i += 2) {
        int high = hex_digit(text.ptr[i]), low = hex_digit(text.ptr[i + 1]);
        if (high < 0 || low < 0) return false;
        out[i / 2] = (char)(high << 4 | low);
    }
    return text.len % 2 == 0;
}

/* Binary, char and varchar. */
static col_status fit_strings(const job *j, col_str *values, col_vector *out, col_error *err) {
    const col_type *type = &j->column->reading.type;
    for (size_t r = 0; r < out->length; r++) {
        if (!vector_is_valid(out, r)) continue;
        col_value value = {.str = values[r]};
        bool fits;
        if (type->kind == KIND_BINARY) {
            char *bytes;
            ARENA_ARRAY(bytes, &j->lane->arena, values[r].len / 2 + 1, err);
            fits = decode_hex(values[r], bytes);
            value.str = (col_str){bytes, values[r].len / 2};
            if (!values[r].len && !cell_at(j, r).quoted) COL_TRY(set_null(j, out, r, err));
        } else {
            fits = value_parse(type, values[r], &value);
        }
        values[r] = value.str;
        if (!fits) COL_TRY(mark_misfit(j, r, err));
    }
    return COL_OK;
}

static col_status convert_strings(const job *j, col_vector *out, col_error *err) {
    const col_block *block = &j->lane->block;
    const col_value_rules *rules = &j->lane->text->rules;
    col_cells cells = j->cells;
    col_str *values;
    ARENA_ARRAY(values, &j->lane->arena, cells.count, err);
    out->values = values;
    if (j->may_end_in_return) {
        for (size_t r = 0; r < cells.count; r++)
            values[r] = block_raw_cell(block, cells.marks + r * cells.stride);
    } else {
        for (size_t r = 0; r < cells.count; r++, cells.marks += cells.stride) {
            uint32_t start = cells.marks[0] + 1;
            values[r] = (col_str){cells.text + start, cells.marks[1] - start};
        }
    }
    bool has_quotes = block->dialect.quoting && block->index.has_quote;
    for (size_t r = 0; (block->index.has_backslash || rules->null_count) && r < cells.count; r++) {
        bool quoted = has_quotes && values[r].ptr[0] == '"';
        if (!is_null_cell(rules, (col_cell){values[r], quoted})) continue;
        COL_TRY(set_null(j, out, r, err));
        values[r] = (col_str){empty_string, 0};
    }
    if (has_quotes) COL_TRY(unquote_strings(j, values, err));
    return j->column->reading.type.kind == KIND_STRING ? COL_OK : fit_strings(j, values, out, err);
}

/* ---- Other types ---- */

/* The cells without their quotes and CRs, and with those that the user calls null made empty. */
static col_status bare_cells(const job *j, col_cells *out, col_error *err) {
    const col_block *block = &j->lane->block;
    const col_value_rules *rules = &j->lane->text->rules;
    *out = j->cells;
    /* Quotes are mostly on all of a column's numbers or on none. A kernel refuses any others. */
    if (!j->may_end_in_return && !rules->null_count && !cell_at(j, 0).quoted &&
        !cell_at(j, out->count - 1).quoted)
        return COL_OK;
    uint32_t *marks;
    ARENA_ARRAY(marks, &j->lane->arena, 2 * (out->count + CELLS_OVERRUN), err);
    memset(marks + 2 * out->count, 0, sizeof *marks * 2 * CELLS_OVERRUN);
    for (size_t r = 0; r < out->count; r++) {
        col_str text = cell_at(j, r).text;
        if (rules->null_count && rules_spell_null(rules, text)) text.len = 0;
        marks[2 * r] = (uint32_t)(text.ptr - block->text) - 1;
        marks[2 * r + 1] = marks[2 * r] + 1 + (uint32_t)text.len;
    }
    out->marks = marks;
    out->stride = 2;
    return COL_OK;
}

/* Whether a number like 1.250 may yet be read by the other marks, and so adds evidence. */
static bool has_rival_marks(const job *j, const col_reading *reading) {
    if (j->lane->text->rules.marks_given) return false;
    return reading->refuses_pointed || !j->evidence->numbers[reading->marks].has_point ||
           !(j->evidence->facts & (FACT_NOT_POINT | FACT_NOT_COMMA));
}

static col_fixed_shape fixed_shape(const job *j, const col_reading *reading) {
    const col_type *type = &reading->type;
    const col_number_evidence *seen = &j->evidence->numbers[reading->marks];
    unsigned scale = type->kind == KIND_DECIMAL ? type->scale : 0;
    unsigned digits = COL_MIN((unsigned)seen->whole_digits + scale, DECIMAL_I64_DIGITS);
    if (type->kind == KIND_DECIMAL) digits = COL_MIN(digits, type->precision);
    col_fixed_shape shape = {j->lane->text->rules.marks[reading->marks].point, scale,
                             COL_MAX(digits - COL_MIN(digits, scale), 1), 0,
                             (int64_t)powers_of_ten[digits] - 1};
    if (type_is_integer(type)) shape.most = COL_MIN(shape.most, kind_table[type->kind].max);
    if (!j->column->declared && !seen->not_double) /* Beyond this, a double might refuse it. */
        shape.most = COL_MIN(shape.most, scale ? (int64_t)powers_of_ten[15] : (int64_t)1 << 53);
    if (scale && has_rival_marks(j, reading)) {
        bool may_take_two = scale == 3 && !reading->refuses_pointed && seen->has_point &&
                            (j->evidence->facts & FACT_TWO_NUMBERS);
        shape.least = 1000;
        shape.most = may_take_two ? COL_MIN(shape.most, 999999) : 0;
    }
    return shape;
}

static col_status run_fixed(const job *j, const col_reading *reading, col_cells cells, void *values,
                            uint64_t *read, col_error *err) {
    col_fixed_shape shape = fixed_shape(j, reading);
    if (shape.scale >= DECIMAL_I64_DIGITS) return COL_OK;
    int64_t *narrow = values;
    if (reading->type.form == FORM_I128)
        ARENA_ARRAY(narrow, &j->lane->arena, slots_for(cells.count), err);
    j->lane->text->digits->fixed(cells, shape, narrow, read);
    for (size_t r = 0; narrow != values && r < cells.count; r++)
        ((col_i128 *)values)[r] = narrow[r];
    return COL_OK;
}

static void run_real(const job *j, const col_reading *reading, col_cells cells, double *values,
                     uint64_t *read) {
    const col_number_evidence *seen = &j->evidence->numbers[reading->marks];
    if ((seen->most_scale || seen->has_exponent) && has_rival_marks(j, reading)) return;
    col_real_shape shape = {j->lane->text->rules.marks[reading->marks].point, seen->has_exponent,
                            seen->most_scale, exact_powers_of_ten[COL_MIN(seen->whole_digits, 22)]};
    j->lane->text->digits->real(cells, shape, values, read);
}

static void run_moments(const job *j, const col_reading *reading, col_cells cells, void *values,
                        uint64_t *read) {
    col_date_shape shape = j->evidence->date_shape;
    if (!shape.mark || (j->evidence->shape_needs_order && reading->order == ORDER_UNPROVEN)) return;
    if (j->evidence->shape_needs_order && reading->order == MONTH_FIRST) shape.order = 'm';
    if (reading->type.kind == KIND_DATE)
        j->lane->text->digits->date(cells, shape, values, read);
    else
        j->lane->text->digits->timestamp(cells, shape, values, read);
}

static void read_booleans(col_cells cells, uint8_t *values, uint64_t *read) {
    for (size_t r = 0; r < cells.count; r++, cells.marks += cells.stride) {
        uint32_t start = cells.marks[0] + 1, length = cells.marks[1] - start;
        uint64_t lower = (load_u64(cells.text + start) | 0x2020202020) & low_bits(8 * (length & 7));
        values[r] = (length == 4) & (lower == load_u64("true\0\0\0"));
        uint64_t is_false = (length == 5) & (lower == load_u64("false\0\0"));
        read[r / 64] |= (values[r] | is_false) << r % 64;
    }
}

static col_status run_kernel(const job *j, const col_reading *reading, col_cells cells,
                             void *values, uint64_t *read, col_error *err) {
    const col_type *type = &reading->type;
    if (type->kind == KIND_BOOLEAN) {
        read_booleans(cells, values, read);
    } else if (type->kind == KIND_DATE || type_is_timestamp(type)) {
        run_moments(j, reading, cells, values, read);
    } else if (type->kind == KIND_DOUBLE) {
        run_real(j, reading, cells, values, read);
    } else if (type->kind == KIND_DECIMAL || type_is_integer(type)) {
        return run_fixed(j, reading, cells, values, read, err);
    }
    return COL_OK;
}

/* As run_kernel, but passes over the empty cells quickly, and marks in `left` the others that
 * remain. */
static col_status run_kernel_sparsely(const job *j, const col_reading *reading, col_cells cells,
                                      char *values, uint64_t *read, uint64_t *left,
                                      col_error *err) {
    col_arena *arena = &j->lane->arena;
    size_t width = form_width(reading->type.form), count = 0;
    uint32_t *rows, *marks;
    ARENA_ARRAY(rows, arena, cells.count, err);
    for (size_t r = 0; r < cells.count; r++) {
        rows[count] = (uint32_t)r;
        count += cells.marks[r * cells.stride] + 1 != cells.marks[r * cells.stride + 1];
    }
    ARENA_NEW(marks, arena, 2 * (count + CELLS_OVERRUN), err);
    for (size_t i = 0; i < count; i++)
        memcpy(marks + 2 * i, cells.marks + rows[i] * cells.stride, 2 * sizeof *marks);

    uint64_t *dense_read;
    char *dense;
    ARENA_NEW(dense_read, arena, bitmap_words(count), err);
    ARENA_ARRAY(dense, arena, slots_for(count) * width, err);
    COL_TRY(
        run_kernel(j, reading, (col_cells){cells.text, marks, 2, count}, dense, dense_read, err));
    memset(values, 0, cells.count * width);
    for (size_t i = 0; i < count; i++) {
        bool is_read = bitmap_get(dense_read, i);
        bitmap_set(is_read ? read : left, rows[i]);
        if (is_read) copy_slot(values + rows[i] * width, dense + i * width, width);
    }
    return COL_OK;
}

/* Sets *has_value unless the cell is null. */
static col_status convert_cell(const job *j, const col_reading *reading, size_t row,
                               col_value *value, bool *has_value, col_error *err) {
    const col_value_rules *rules = &j->lane->text->rules;
    col_cell cell = cell_at(j, row);
    col_str text = trim_spaces(cell.text);
    if (cell.text.len) j->evidence->facts |= FACT_FILLED;
    if (!text.len || is_null_cell(rules, cell) || rules_spell_null(rules, text)) return COL_OK;
    col_spelling spelling;
    evidence_add(j->evidence, rules, text, &spelling);
    uint32_t news = spelling.facts & FACTS_QUOTABLE & ~j->lane->columns[j->index].cited;
    if (COL_UNLIKELY(news))
        COL_TRY(lane_cite(j->lane, j->index, j->first_row + row, news, text, err));
    if (!j->wants_values || (spelling.facts & FACT_NULL_WORD)) return COL_OK;
    *has_value = reading_value(reading, text, &spelling, value);
    if (*has_value) return COL_OK;
    /* The load must not stop at a cell that a later row may yet explain. */
    const col_text *load = j->lane->text;
    bool may_yet_fit = load->spellings_are_open && (spelling.facts & FACTS_OF_SPELLING) &&
                       column_spelling_is_guessed(load, j->column);
    return may_yet_fit && !load->options->rejects ? lane_spelled_wrong(j->lane, err)
                                                  : mark_misfit(j, row, err);
}

static bool is_plain_text(const job *j) {
    return !j->column->declared && (j->evidence->facts & FACT_PLAIN_TEXT);
}

static col_status convert_values(const job *j, const col_reading *reading, col_vector *out,
                                 col_error *err) {
    size_t rows = j->cells.count, width = form_width(reading->type.form);
    col_cells bare;
    COL_TRY(bare_cells(j, &bare, err));
    uint64_t *read, *left;
    char *values;
    ARENA_NEW(read, &j->lane->arena, 2 * bitmap_words(rows), err);
    left = read + bitmap_words(rows);
    ARENA_ARRAY(values, &j->lane->arena, slots_for(rows) * width, err);
    bool *is_sparse = &j->lane->columns[j->index].is_sparse;
    if (*is_sparse) {
        COL_TRY(run_kernel_sparsely(j, reading, bare, values, read, left, err));
    } else {
        COL_TRY(run_kernel(j, reading, bare, values, read, err));
        for (size_t first = 0; first < rows; first += 64)
            left[first / 64] = ~read[first / 64] & low_bits(rows - first);
    }
    size_t present = bitmap_count(read, rows);
    j->evidence->values += present;
    j->evidence->fits[j->evidence->family] += present;

    for (size_t first = 0; first < rows; first += 64) {
        for (uint64_t bits = left[first / 64]; bits; bits &= bits - 1) {
            size_t row = first + (size_t)__builtin_ctzll(bits);
            const uint32_t *marks = bare.marks + row * bare.stride;
            if (marks[0] + 1 == marks[1]) continue;
            col_value value;
            bool has_value = false;
            COL_TRY(convert_cell(j, reading, row, &value, &has_value, err));
            if (!j->wants_values && is_plain_text(j)) return COL_OK;
            if (!has_value) continue;
            copy_slot(values + row * width, &value, width);
            bitmap_set(read, row);
            present++;
        }
    }
    *is_sparse = 2 * present < rows;
    if (out) *out = (col_vector){out->type, rows, present < rows ? read : NULL, .values = values};
    return COL_OK;
}

/* Gathers evidence from cells whose values are not needed. */
static col_status watch(job *j, col_error *err) {
    j->wants_values = false;
    size_t rows = j->cells.count;
    /* With nothing known, no kernel applies; a few rows are enough to choose one. */
    for (size_t done = 0; done < rows && !is_plain_text(j);) {
        const col_type *declared = j->column->declared;
        col_reading reading =
            declared ? guess_for_type(declared, j->evidence, &j->lane->text->rules, false)
                     : guess_within_family(j->evidence, false);
        if (reading_is_final(&reading)) break;
        bool is_early = j->evidence->values < 64 && rows - done > 64 && done < 512;
        j->cells.count = is_early ? 64 : rows - done;
        COL_TRY(convert_values(j, &reading, NULL, err));
        evidence_review(j->evidence);
        j->first_row = done += j->cells.count;
        j->cells.marks += j->cells.count * j->cells.stride;
    }
    return COL_OK;
}

static col_status check_empty(const job *j, col_error *err) {
    for (size_t r = 0; r < j->cells.count; r++)
        if (trim_spaces(cell_at(j, r).text).len) COL_TRY(mark_misfit(j, r, err));
    return COL_OK;
}

col_status cells_convert(col_lane *lane, size_t index, col_vector *out, col_error *err) {
    const col_text *text = lane->text;
    const col_text_column *column = &text->columns[index];
    uint32_t field = lane->input->fields[index];
    if (field == NO_FIELD)
        return out ? vector_constant(&lane->arena, out->type, &(col_datum){.is_null = true},
                                     lane->row_count, out, err)
                   : COL_OK;
    job j = {lane, index, column, &lane->columns[index].evidence, .wants_values = true};
    j.cells = (col_cells){lane->block.text, lane->marks + field, lane->stride, lane->row_count};
    j.may_end_in_return = lane->block.index.has_return && field + 1 == lane->input->width;
    if (column->is_unwanted) return check_empty(&j, err);
    if (!out) return watch(&j, err);

    if (column->reading.type.form != FORM_STR) {
        COL_TRY(convert_values(&j, &column->reading, out, err));
        evidence_review(j.evidence);
        return COL_OK;
    }
    *out = (col_vector){.type = out->type, .length = lane->row_count};
    COL_TRY(convert_strings(&j, out, err));
    return column->declared || text->settled ? COL_OK : watch(&j, err);
}
