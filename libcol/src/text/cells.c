/* From a column of cells to a vector.
 *
 * A kernel takes the cells that are spelled in the usual way, within bounds chosen so that they
 * could add nothing to the evidence. The rest go one by one through the general routines, which
 * widen the bounds for the next block. So checking a guess costs next to nothing. */
#include "text/cells.h"

#include "type/number.h"

static size_t slots_for(size_t rows) {
    return bitmap_words(rows) * 64;
}

static void copy_slot(void *to, const void *from, size_t width) {
    if (width == sizeof(uint64_t))
        store_u64(to, load_u64(from));
    else
        memcpy(to, from, width);
}

col_status cells_mark_misfit(const col_cells_job *j, size_t row, col_error *err) {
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

/* The cells without their quotes and CRs, and with those that the user calls null made empty. */
static col_status bare_cells(const col_cells_job *j, col_cells *out, col_error *err) {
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
static bool has_rival_marks(const col_cells_job *j, const col_reading *reading) {
    if (j->lane->text->rules.marks_given) return false;
    return reading->refuses_pointed || !j->evidence->numbers[reading->marks].has_point ||
           !(j->evidence->facts & (FACT_NOT_POINT | FACT_NOT_COMMA));
}

static col_fixed_shape fixed_shape(const col_cells_job *j, const col_reading *reading) {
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

static col_status run_fixed(const col_cells_job *j, const col_reading *reading, col_cells cells,
                            void *values, uint64_t *read, col_error *err) {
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

static void run_real(const col_cells_job *j, const col_reading *reading, col_cells cells,
                     double *values, uint64_t *read) {
    const col_number_evidence *seen = &j->evidence->numbers[reading->marks];
    if ((seen->most_scale || seen->has_exponent) && has_rival_marks(j, reading)) return;
    col_real_shape shape = {j->lane->text->rules.marks[reading->marks].point, seen->has_exponent,
                            seen->most_scale, exact_powers_of_ten[COL_MIN(seen->whole_digits, 22)]};
    j->lane->text->digits->real(cells, shape, values, read);
}

static void run_moments(const col_cells_job *j, const col_reading *reading, col_cells cells,
                        void *values, uint64_t *read) {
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

static col_status run_kernel(const col_cells_job *j, const col_reading *reading, col_cells cells,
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
static col_status run_kernel_sparsely(const col_cells_job *j, const col_reading *reading,
                                      col_cells cells, char *values, uint64_t *read, uint64_t *left,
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
static col_status convert_cell(const col_cells_job *j, const col_reading *reading, size_t row,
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
                                                  : cells_mark_misfit(j, row, err);
}

static bool is_plain_text(const col_cells_job *j) {
    return !j->column->declared && (j->evidence->facts & FACT_PLAIN_TEXT);
}

static col_status convert_values(const col_cells_job *j, const col_reading *reading,
                                 col_vector *out, col_error *err) {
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
static col_status watch(col_cells_job *j, col_error *err) {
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

static col_status check_empty(const col_cells_job *j, col_error *err) {
    for (size_t r = 0; r < j->cells.count; r++)
        if (trim_spaces(cell_at(j, r).text).len) COL_TRY(cells_mark_misfit(j, r, err));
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
    col_cells_job j = {lane, index, column, &lane->columns[index].evidence, .wants_values = true};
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
    COL_TRY(cells_to_strings(&j, out, err));
    return column->declared || text->settled ? COL_OK : watch(&j, err);
}
