/* Guessing the line end, the separator, and where the table starts below its titles. */
#include "text/load.h"

#include "base/limits.h"
#include "type/utf8.h"

enum { MOST_TITLES = 20, LINES_EXAMINED = 128, FIRST_LOOK = 16 << 10, LONGEST_LOOK = 4 << 20 };

typedef struct {
    uint64_t offset;
    size_t width;
    size_t filled, extent; /* Cells that are not empty, and cells up to the last such. */
    bool has_typed_cell;
} line_shape;

typedef enum { UNSTEADY, MOSTLY_STEADY, STEADY } steadiness;

typedef struct { /* One way to see the top of the input. A width of 0: there is none. */
    col_dialect dialect;
    uint64_t start;
    size_t width, titles;
    steadiness steady;
    bool steady_further_down;
} layout;

typedef struct {
    col_text *text;
    col_text_input *input;
    col_window *window;
    col_block block;
    uint64_t top; /* Below the byte order mark and the lines that the options skip. */
    size_t look;  /* Bytes from there that hold enough lines. */
    char line_end;
    line_shape lines[LINES_EXAMINED];
    size_t line_count;
} sniffer;

static col_status read_top(sniffer *s, col_dialect dialect, col_error *err) {
    s->block.dialect = dialect;
    return block_read(&s->block, s->window, s->top, s->look, err);
}

static col_status measure_lines(sniffer *s, col_dialect dialect, col_error *err) {
    COL_TRY(read_top(s, dialect, err));
    col_record record = {0};
    s->line_count = 0;
    while (s->line_count < LINES_EXAMINED && block_next_record(&s->block, &record)) {
        line_shape *line = &s->lines[s->line_count++];
        *line = (line_shape){s->top + (uint32_t)(record.marks[0] + 1), .width = record.width};
        for (size_t i = 0; i < record.width; i++) {
            col_str cell = trim_spaces(block_cell(&s->block, record.marks + i).text);
            if (cell.len == 0) continue;
            line->filled++;
            line->extent = i + 1;
            if (!line->has_typed_cell) line->has_typed_cell = is_typed_cell(&s->text->rules, cell);
        }
    }
    return COL_OK;
}

/* A spreadsheet pads a title with separators, so that it looks like a sparse row. It is taken for
 * a title only above a line that is surely the header. */
static bool may_pad_titles(const sniffer *s, size_t first, size_t titles, bool set_off) {
    const line_shape *line = &s->lines[first];
    if (line->has_typed_cell || line->filled < 2 || s->text->options->header == COL_NO)
        return false;
    bool types_below = first + 1 < s->line_count && line[1].has_typed_cell;
    return set_off || types_below || (titles <= 1 && line->filled > 2);
}

/* Whether all that lies above a line can be titles and empty lines. */
static bool has_only_titles_above(const sniffer *s, size_t first, size_t *titles, bool *set_off) {
    const line_shape *table = &s->lines[first];
    bool gap = false, padded = false;
    *titles = 0;
    *set_off = false;
    for (size_t i = first; i-- > 0;) {
        const line_shape *line = &s->lines[i];
        padded |= line->width >= table->width;
        gap |= line->filled == 0;
        if (line->filled == 0) continue;
        if (++*titles == 1) *set_off = gap;
        size_t cells = line->width < table->width ? line->width : line->extent;
        size_t table_cells = line->width < table->width ? table->width : table->extent;
        bool is_narrow = line->extent == 1 || (gap && cells < table_cells);
        if (!is_narrow || (!gap && line->has_typed_cell)) return false;
        if (line->width > 1 && line->width < table->width && !gap) return false;
    }
    if (*titles > (s->text->options->skip ? 0 : MOST_TITLES)) return false;
    return !padded || may_pad_titles(s, first, *titles, *set_off);
}

static steadiness steadiness_from(const sniffer *s, size_t first, size_t *rows) {
    size_t matching = 0;
    *rows = 0;
    for (size_t i = first; i < s->line_count; i++) {
        if (i > first && s->lines[i].filled == 0) continue;
        ++*rows;
        matching += s->lines[i].width == s->lines[first].width;
    }
    return matching == *rows ? STEADY : 2 * matching > *rows ? MOSTLY_STEADY : UNSTEADY;
}

static col_status find_layout(sniffer *s, col_dialect dialect, layout *best, col_error *err) {
    *best = (layout){.dialect = dialect, .start = s->top};
    COL_TRY(measure_lines(s, dialect, err));
    if (s->block.stuck && memchr(s->block.text, dialect.separator, s->look))
        best->width = 2; /* Reading the header will report it. */
    for (size_t first = 0; first < s->line_count; first++) {
        size_t width = s->lines[first].width, titles, rows;
        bool set_off;
        if (width < 2 || !has_only_titles_above(s, first, &titles, &set_off)) continue;
        steadiness steady = steadiness_from(s, first, &rows);
        /* Otherwise these may be the rows of one column, some with a comma in them. */
        bool is_clear = set_off || dialect.separator == '\t' ||
                        (steady == STEADY ? rows >= COL_MIN(titles, 3) || width > 2
                                          : rows >= titles && width > 2);
        if (titles && (steady == UNSTEADY || !is_clear || (best->width && rows < 2))) continue;
        bool was_padding =
            width == best->width && steady == best->steady && s->lines[first - 1].width >= width;
        if (best->width && steady <= best->steady && !was_padding) continue;
        *best = (layout){dialect, s->lines[first].offset, width, titles, steady, false};
    }
    size_t lower = 0, rows;
    while (lower < s->line_count && s->lines[lower].width == 1) lower++;
    best->steady_further_down =
        lower < s->line_count && steadiness_from(s, lower, &rows) == STEADY && rows >= 3;
    return COL_OK;
}

/* In "1,5;2,5" the commas split no cells. */
static bool has_only_decimal_commas(col_str head) {
    for (size_t i = 0; i + 1 < head.len; i++)
        if (head.ptr[i] == ',' &&
            !(i && is_ascii_digit(head.ptr[i - 1]) && is_ascii_digit(head.ptr[i + 1])))
            return false;
    return true;
}

/* Whether the options name the comma as a mark, and the first line to hold one is a number. */
static bool is_comma_a_mark(const sniffer *s, col_str head) {
    col_marks marks = s->text->rules.marks[POINT_MARKS];
    const char *start = memchr(head.ptr, ',', head.len), *end = start;
    if (!start || !(marks.point == ',' || (marks.group && *marks.group == ','))) return false;
    if (s->text->declared && s->text->declared->child_count > 1) return false;
    while (start > head.ptr && start[-1] != s->line_end) start--;
    while (end < head.ptr + head.len && *end != '\r' && *end != '\n') end++;
    col_numeral numeral;
    col_str line = trim_spaces((col_str){start, (size_t)(end - start)});
    return numeral_scan(line, marks, &numeral) ||
           numeral_scan(line, (col_marks){.point = ','}, &numeral);
}

static bool has_declared_width(const sniffer *s, const layout *l) {
    return s->text->declared && l->width == s->text->declared->child_count;
}

/* `b` was tried first, and tabs are tried before all else. */
static bool is_better(const sniffer *s, const layout *a, const layout *b, col_str head) {
    if (!a->width || !b->width) return a->width || (!b->width && a->steady_further_down);
    if (has_declared_width(s, a) != has_declared_width(s, b)) return has_declared_width(s, a);
    bool rivals_tabs = b->dialect.separator == '\t' && a->dialect.separator != '\t';
    if (rivals_tabs && b->steady != UNSTEADY && b->titles <= a->titles) return false;
    if (a->steady != b->steady) return a->steady > b->steady;
    if (a->titles != b->titles) return a->titles < b->titles;
    if (rivals_tabs || (a->dialect.separator == ',' && has_only_decimal_commas(head))) return false;
    return a->width > b->width;
}

static col_status choose_layout(sniffer *s, char given, layout *best, col_error *err) {
    uint32_t quote = s->text->options->quote;
    char only[] = {given, '\0'};
    *best = (layout){{given ? given : '\t', s->line_end, false}, .start = s->top};
    for (const char *separator = given ? only : "\t;|,"; *separator; separator++) {
        bool is_tab = *separator == '\t';
        for (int quoting = 0; quoting <= 1; quoting++) {
            if (quote == (quoting ? COL_NO : COL_YES) || (!quote && !is_tab && !quoting)) continue;
            col_str head;
            COL_TRY(window_view(s->window, s->top, s->look, &head, err));
            if (!memchr(head.ptr, *separator, head.len)) continue;
            if (*separator == ',' && !given && is_comma_a_mark(s, head)) continue;
            if (is_tab && quoting && !quote && best->steady == STEADY) continue;
            layout found;
            COL_TRY(find_layout(s, (col_dialect){*separator, s->line_end, quoting}, &found, err));
            COL_TRY(window_view(s->window, s->top, s->look, &head, err));
            if (is_better(s, &found, best, head)) *best = found;
        }
    }
    return COL_OK;
}

/* One column of a CSV shows itself by quotes around a comma or a line break. */
static col_status is_one_quoted_column(sniffer *s, bool *out, col_error *err) {
    *out = strstr(s->input->origin.path, ".csv") != NULL;
    COL_TRY(read_top(s, (col_dialect){',', s->line_end, true}, err));
    bool needs_quotes = false;
    for (col_record record = {0}; block_next_record(&s->block, &record);) {
        col_cell cell = block_cell(&s->block, record.marks);
        if (record.width > 1) return COL_OK;
        needs_quotes |= cell.quoted && (memchr(cell.text.ptr, ',', cell.text.len) ||
                                        memchr(cell.text.ptr, s->line_end, cell.text.len));
    }
    *out |= needs_quotes && !s->block.index.malformed;
    return COL_OK;
}

static col_status as_one_column(sniffer *s, char given, layout *table, bool *is_csv,
                                col_error *err) {
    const col_type *declared = s->text->declared;
    if (declared && declared->child_count == 1 && !given) table->dialect.separator = s->line_end;
    if (!*is_csv && !s->text->options->quote) COL_TRY(is_one_quoted_column(s, is_csv, err));
    COL_TRY(measure_lines(s, (col_dialect){s->line_end, s->line_end, false}, err));
    table->width = 1;
    table->start = s->top;
    for (size_t i = 0; i < s->line_count; i++)
        if (s->lines[i].filled) {
            table->start = s->lines[i].offset;
            return COL_OK;
        }
    bool has_rows = s->line_count && s->text->options->header == COL_NO;
    return s->block.stuck || has_rows ? COL_OK : col_fail(err, COL_EDATA, "the input is empty");
}

static col_status look_at_top(sniffer *s, col_str *head, col_error *err) {
    for (s->look = FIRST_LOOK;; s->look *= 4) {
        COL_TRY(window_view(s->window, s->top, s->look, head, err));
        size_t feeds = s->text->delimit->count(head->ptr, head->len, '\n');
        size_t returns = s->text->delimit->count(head->ptr, head->len, '\r');
        /* A file of CRs may still have a few LFs in its cells. */
        size_t first = strcspn(head->ptr, "\r\n");
        bool ends_in_return = first < head->len && head->ptr[first] == '\r' &&
                              !memmem(head->ptr, head->len, "\r\n", 2);
        s->line_end = ends_in_return && returns > feeds ? '\r' : '\n';
        bool has_enough = COL_MAX(feeds, returns) >= (s->look < LONGEST_LOOK / 4 ? 48 : 4);
        if (head->len < s->look || has_enough || s->look >= LONGEST_LOOK) break;
    }
    s->look = COL_MAX(head->len, 1);
    return COL_OK;
}

static col_status skip_lines(sniffer *s, uint64_t count, col_error *err) {
    s->block.dialect = (col_dialect){s->line_end, s->line_end, false};
    while (count) {
        COL_TRY(block_read(&s->block, s->window, s->top, BLOCK_BYTES, err));
        if (s->block.stuck)
            return fail_at_line(fail_stuck(&s->block, err), s->input->table_line, err);
        if (!s->block.size) return col_fail(err, COL_EDATA, "--skip leaves no lines");
        size_t lines = COL_MIN(count, s->block.index.records);
        s->top = COL_MIN(s->top + s->block.index.marks[lines - 1] + 1, block_end(&s->block));
        s->input->table_line += (int64_t)lines;
        count -= lines;
        COL_TRY(window_advance(s->window, s->top, err));
    }
    return COL_OK;
}

/* A spreadsheet's "sep=;" line, or 0. */
static char stated_separator(col_str head) {
    size_t at = head.len && head.ptr[0] == '"';
    if (head.len < 6 + 2 * at || !ascii_equal_fold((col_str){head.ptr + at, 4}, "sep=")) return 0;
    char separator = head.ptr[at + 4], after = head.ptr[5 + 2 * at];
    return (after == '\r' || after == '\n') && separator && strchr("\t,;|:^~ ", separator)
               ? separator
               : 0;
}

static col_status note_titles(sniffer *s, const layout *table, col_error *err) {
    col_str above;
    COL_TRY(window_view(s->window, s->top, table->start - s->top, &above, err));
    size_t lines = s->text->delimit->count(above.ptr, above.len, s->line_end);
    size_t valid = utf8_valid_prefix(above);
    if (valid < above.len) {
        lines = s->text->delimit->count(above.ptr, valid, s->line_end);
        return fail_at_line(fail_utf8(s->text, above.ptr + valid, err),
                            s->input->table_line + (int64_t)lines, err);
    }
    s->input->table_line += (int64_t)lines;
    s->input->lines_above = lines;
    if (table->titles)
        COL_TRY_ALLOC(s->input->title = arena_copy(&s->text->arena, above.ptr, above.len), err);
    return COL_OK;
}

/* One declared column does, unless they are plainly a table of several. */
static bool takes_whole_lines(const col_type *declared, const layout *table, col_str head) {
    if (!declared || declared->child_count != 1 || !table->width) return false;
    col_str first = {head.ptr, COL_MIN(strcspn(head.ptr, "\r\n"), head.len)};
    return table->titles || names_match(first, str_from(declared->children->name));
}

static col_status sniff(sniffer *s, col_error *err) {
    col_text_input *input = s->input;
    const col_text_options *options = s->text->options;
    col_str head;
    COL_TRY(look_at_top(s, &head, err));
    input->table_line = 1;
    if (head.len >= 3 && memcmp(head.ptr, "\xef\xbb\xbf", 3) == 0) s->top = 3;
    COL_TRY(skip_lines(s, options->skip, err));
    COL_TRY(look_at_top(s, &head, err));
    char stated = stated_separator(head), given = s->text->separator ? s->text->separator : stated;
    if (stated) {
        COL_TRY(skip_lines(s, 1, err));
        COL_TRY(look_at_top(s, &head, err));
    }

    layout table;
    COL_TRY(choose_layout(s, given, &table, err));
    bool is_csv = table.dialect.separator != '\t';
    COL_TRY(window_view(s->window, s->top, s->look, &head, err));
    if (!given && takes_whole_lines(s->text->declared, &table, head)) {
        table = (layout){.dialect = {'\t', s->line_end, false}};
        is_csv = false;
    }
    if (!table.width) COL_TRY(as_one_column(s, given, &table, &is_csv, err));
    if (table.width > LIMIT_COLUMNS - 1)
        return col_fail(err, COL_ELIMIT, "the table has %zu columns; the limit is %d", table.width,
                        LIMIT_COLUMNS - 1);
    COL_TRY(note_titles(s, &table, err));
    input->dialect = table.dialect;
    input->dialect.quoting = options->quote ? options->quote == COL_YES : is_csv;
    input->quoting_is_open = !options->quote && !is_csv;
    input->width = table.width;
    input->table_start = table.start;
    /* Should one column have no header, the empty lines at its top are rows. */
    input->data_start = table.width == 1 ? s->top : table.start;
    return input->quoting_is_open ? quoting_sample(s->text, input, s->window, s->look, err)
                                  : COL_OK;
}

col_status dialect_guess(col_text *text, col_text_input *input, col_window *window,
                         col_error *err) {
    sniffer s = {text, input, window, .block = text_new_block(text, input->dialect)};
    col_status status = sniff(&s, err);
    block_free(&s.block);
    return status;
}
