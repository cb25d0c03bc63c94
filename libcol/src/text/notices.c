/* What a load guessed that the user may want otherwise, and what to type if so. */
#include "text/load.h"

#include <stdio.h>

#include "text/excerpt.h"

enum { TITLE_BYTES = 1200, MOST_NOTICES = 50 };

static void tell_titles(const col_listener *listener, const col_text_input *input) {
    col_buf titles = {0};
    const char padding[] = {input->dialect.separator, ' ', '\r', '\n', '\0'};
    for (const char *at = input->title; *(at += strspn(at, padding));) {
        col_str line = {at, strcspn(at, "\r\n")};
        at += line.len;
        if (titles.size > TITLE_BYTES) {
            buf_puts(&titles, ", ...");
            break;
        }
        while (strchr(padding, line.ptr[line.len - 1])) line.len--;
        buf_printf(&titles, "%s\"%.*s\"", titles.size ? ", " : "", EXCERPT(line));
    }
    listener_notice(
        listener,
        "%s: the table starts at line %" PRId64
        "; skipped as titles: %s; if it starts elsewhere, add --skip N%s",
        input->origin.name, input->table_line, buf_cstr(&titles),
        input->dialect.separator == '\t' ? "" : ", or if the file has one column, --delimiter tab");
    buf_free(&titles);
}

static void tell_header(const col_text *text, const col_text_input *input) {
    const char *what = NULL;
    if (input->header == HEADER_ASSUMED)
        what = "is taken for the header; if it is a row of data, add --no-header";
    else if (input->header == HEADER_NOT_IN_SCHEMA)
        what = "holds none of the names in --schema, so it is loaded as a row; if it is a header, "
               "add --header";
    else if (input->header == HEADER_LOOKS_LIKE_DATA && text->declared)
        what = "holds only some of the names in --schema, so it is loaded as a row; if it is the "
               "header, add --header";
    else if (input->header == HEADER_LOOKS_LIKE_DATA &&
             (input != text->inputs || text->request.table_schema))
        what = "looks like data, so the columns are matched by position; if it is the header, add "
               "--header";
    else if (input->header == HEADER_LOOKS_LIKE_DATA)
        what = "looks like data, so the columns are named _col0, _col1, ...; if it is the header, "
               "add --header, or name them with --schema";
    if (what)
        listener_notice(text->request.listener, "%s: line %" PRId64 " %s", input->origin.name,
                        input->table_line, what);
}

static void tell_input(const col_text *text, const col_text_input *input) {
    const col_listener *listener = text->request.listener;
    if (input->title) tell_titles(listener, input);
    tell_header(text, input);
    if (!input->dialect.quoting && input->tally.has_quoted_cell && !input->tally.malformed)
        listener_notice(listener,
                        "%s: cells in quotes keep them, as nothing shows that the file is quoted; "
                        "to take them off, add --quote",
                        input->origin.name);
    if (input->ends_in_totals)
        listener_notice(listener,
                        "%s: the last row looks like totals, and is loaded as any other; to leave "
                        "it out, use --where",
                        input->origin.name);
    size_t missing = 0, first = 0;
    for (size_t c = text->column_count; c-- > 0;) {
        if (input->fields[c] != NO_FIELD || text->columns[c].dropped) continue;
        missing++;
        first = c;
    }
    if (missing)
        listener_notice(listener, "%s: has no column \"%s\"%s, so its rows are null there",
                        input->origin.name, SHOWN(text->columns[first].name),
                        missing > 1 ? " and lacks others too" : "");
}

typedef struct {
    const col_example *example;
    const char *input;
    int64_t line;
} citation;

/* Of the first cells to show each of some facts, the last: there the conflict began. */
static col_status cite_latest(col_text *text, const col_text_column *column, uint32_t facts,
                              citation *out, col_error *err) {
    *out = (citation){0};
    size_t latest_input = 0;
    for (const col_example *e = column->examples; e; e = e->next) {
        if (!(e->fact & facts)) continue;
        int64_t line;
        COL_TRY(pieces_line(text, e->place, &line, err));
        if (e->place.input < latest_input || (e->place.input == latest_input && line < out->line))
            continue;
        latest_input = e->place.input;
        *out = (citation){e, text->inputs[latest_input].origin.name, line};
    }
    return COL_OK;
}

static void explain_obstacle(const col_text_column *column, uint32_t obstacle, col_buf *out) {
    col_str name = str_from(column->name);
    if (obstacle == FACT_NEEDS_ORDER)
        buf_printf(out, ", which could have the day or the month first; to load dates, %s",
                   ORDER_ADVICE);
    else if (obstacle & FACT_NOT_DAY_FIRST)
        buf_puts(out, ", which has day and month in another order than earlier dates");
    else if (obstacle == FACT_TWO_NUMBERS)
        buf_printf(out, ", whose mark could be a decimal or a thousands mark; to load numbers, %s",
                   MARKS_ADVICE);
    else if (obstacle & FACT_NOT_POINT)
        buf_puts(out, ", which has another decimal mark than earlier numbers");
    else if (obstacle == FACT_DOUBTFUL)
        buf_puts(out, ", which may be no number; to load numbers, add --thousands-mark");
    else if (obstacle == FACT_NOT_DOUBLE)
        buf_puts(out, ", which no numeric type holds unchanged beside the other values");
    else if (obstacle == FACT_UNSTORABLE)
        buf_puts(out, "; ORC cannot hold a fraction of the last second of 1969");
    else
        buf_printf(out, ", as only some values have a %s; to load them all the same, add --type %s",
                   obstacle & FACT_DATE_ONLY ? "time" : "zone",
                   excerpt_for_shell(name, "=timestamp").text);
}

static void explain_misfit(const col_text *text, const col_text_column *column,
                           const col_example *example, col_buf *out) {
    col_str cell = str_from(example->text);
    if (example->is_cut) return; /* --null would need all of it. */
    static const char *const families[] = {"booleans", "numbers", "dates"};
    const char *family = families[column->evidence.family];
    col_numeral n;
    if (column->evidence.family != FAMILY_NUMBER ||
        !numeral_scan(cell, text->rules.marks[POINT_MARKS], &n)) {
        buf_printf(out, "; to load it as %s, add --null %s", family,
                   excerpt_for_shell(cell, "").text);
        return;
    }
    char type[32] = "=bigint";
    unsigned scale = COL_MAX(n.scale, column->evidence.numbers[POINT_MARKS].most_scale);
    if (scale || !numeral_to_i64(&n, &(int64_t){0}))
        snprintf(type, sizeof type, "=decimal(38,%u)", scale);
    buf_printf(out, ", which looks like an identifier; to load it as numbers, add --type %s",
               excerpt_for_shell(str_from(column->name), type).text);
}

typedef struct {
    col_text *text;
    size_t count;
    col_buf message;
} teller;

static void tell(teller *t, const citation *c) {
    if (t->count++ < MOST_NOTICES)
        listener_notice(t->text->request.listener, "%s: line %" PRId64 ": %s", c->input, c->line,
                        buf_cstr(&t->message));
    t->message.size = 0;
}

static col_status tell_why_text(teller *t, const col_text_column *column, col_error *err) {
    const col_evidence *e = &column->evidence;
    uint32_t obstacle = column->reading.obstacle;
    uint32_t misfit = e->facts & 1U << e->family;
    bool is_mostly_typed = (e->facts & FACT_TYPED) && 2 * e->fits[e->family] >= e->values;
    if (misfit && (!is_mostly_typed || (e->facts & FACT_PLAIN_TEXT))) return COL_OK;
    citation c;
    COL_TRY(cite_latest(t->text, column, misfit ? misfit : obstacle, &c, err));
    if (!c.example) return COL_OK;
    buf_printf(&t->message, "column \"%s\" stays text because of \"%s\"", SHOWN(column->name),
               SHOWN(c.example->text));
    if (misfit)
        explain_misfit(t->text, column, c.example, &t->message);
    else
        explain_obstacle(column, obstacle, &t->message);
    const col_text_input *input = &t->text->inputs[c.example->place.input];
    if (misfit && input->names && c.line == input->data_line &&
        !is_typed_cell(&t->text->rules, str_from(c.example->text)))
        buf_printf(&t->message, ", or if this line is the header, --skip %" PRId64, c.line - 1);
    tell(t, &c);
    return COL_OK;
}

static col_status tell_column(teller *t, const col_text_column *column, col_error *err) {
    if (column->dropped) return COL_OK;
    if (column->reading.type.form == FORM_STR)
        return column->declared ? COL_OK : tell_why_text(t, column, err);
    citation c;
    COL_TRY(cite_latest(t->text, column, FACT_NULL_WORD, &c, err));
    if (c.example) {
        buf_printf(&t->message, "column \"%s\" reads \"%s\" as null; to keep it, add --type %s",
                   SHOWN(column->name), c.example->text,
                   excerpt_for_shell(str_from(column->name), "=string").text);
        tell(t, &c);
    }
    COL_TRY(cite_latest(t->text, column, FACT_ZONED, &c, err));
    if (c.example && column->reading.type.kind == KIND_TIMESTAMP) {
        buf_printf(
            &t->message,
            "column \"%s\" has times with a zone, such as \"%s\", which are stored as UTC; to "
            "keep them as written, add --type %s",
            SHOWN(column->name), c.example->text,
            excerpt_for_shell(str_from(column->name), "=string").text);
        tell(t, &c);
    }
    return COL_OK;
}

/* A stray quote can swallow good rows, which the count of rejected rows would hide. */
static void tell_rejects(const col_text *text) {
    uint64_t rows = 0, lines = 0;
    for (const col_piece *piece = text->cutter.first; piece; piece = piece->next) {
        rows += piece->rows_rejected;
        lines += piece->lines_rejected;
    }
    if (lines > rows)
        listener_notice(text->request.listener,
                        "%s: holds %" PRIu64 " lines for %" PRIu64
                        " rejected row%s, as a quote runs over "
                        "several lines; if quotes are plain text in the input, add --no-quote",
                        text->options->rejects, lines, rows, rows == 1 ? "" : "s");
}

col_status notices_give(col_text *text, col_error *err) {
    for (size_t i = 0; i < text->input_count; i++) tell_input(text, &text->inputs[i]);
    tell_rejects(text);
    teller t = {.text = text};
    /* The types stand, but there may be more to say about them. */
    COL_TRY(columns_guess(text, err));
    col_status status = COL_OK;
    for (size_t c = 0; c < text->column_count && status == COL_OK; c++)
        status = tell_column(&t, &text->columns[c], err);
    if (status == COL_OK) status = buf_status(&t.message, err);
    if (t.count > MOST_NOTICES)
        listener_notice(text->request.listener, "and %zu more such notes on other columns",
                        t.count - MOST_NOTICES);
    buf_free(&t.message);
    return status;
}
