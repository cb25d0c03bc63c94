/* Why a load stops. Each message says where, what, and what to type. */
#include "text/load.h"

#include <stdio.h>

#include "text/excerpt.h"

col_status fail_at_line(col_status status, int64_t line, col_error *err) {
    error_prefix(err, "line %" PRId64, line);
    if (err) err->line = line;
    return status;
}

col_status fail_utf8(const col_text *text, const char *at, col_error *err) {
    if (text->options->encoding)
        return col_fail(err, COL_EDATA, "byte 0x%02X cannot be part of a name; check --encoding",
                        (uint8_t)*at);
    return col_fail(err, COL_EDATA,
                    "byte 0x%02X is not UTF-8 text; name the encoding with --encoding, such as "
                    "--encoding GBK, WINDOWS-1252 or UTF-16",
                    (uint8_t)*at);
}

col_status fail_stuck(const col_block *block, col_error *err) {
    bool in_quote = block->dialect.quoting && block->text[block->open_cell] == '"';
    if (block->stuck == STUCK_TOO_LONG)
        return col_fail(err, COL_ELIMIT, "the row is longer than the limit of %d MiB%s",
                        LIMIT_ROW_BYTES >> 20,
                        in_quote ? ", as a quote that opens here does not close; if quotes are "
                                   "plain text in this file, add --no-quote"
                                 : "");
    return col_fail(err, COL_EDATA,
                    "a quote opens here and is never closed; if quotes are plain text in this "
                    "file, add --no-quote");
}

col_status fail_malformed(const col_block *block, const uint32_t *marks, col_error *err) {
    col_str raw = block_raw_cell(block, marks);
    return col_fail(err, COL_EDATA,
                    "text follows the closing quote in the cell %.*s; double the quotes inside it, "
                    "or if quotes are plain text in this file, add --no-quote",
                    EXCERPT(raw));
}

col_status fail_width(const col_text_input *input, const col_block *block, col_record record,
                      bool is_first_row, col_error *err) {
    char advice[128] = "";
    if (input->width == 1)
        snprintf(advice, sizeof advice, "if titles lie above the table, add --skip N; %s",
                 input->dialect.separator == '\t' ? ""
                                                  : "if it has one column, add --delimiter tab; ");
    else if (is_first_row)
        snprintf(advice, sizeof advice, "if that line is a title, add --skip %" PRId64 "; ",
                 input->table_line);
    col_str line = record_text(block, record);
    return col_fail(err, COL_EDATA,
                    "\"%.*s\" has %zu cell%s, but line %" PRId64
                    " has %zu; %sto set such rows aside, add --rejects FILE",
                    EXCERPT(line), record.width, record.width == 1 ? "" : "s", input->table_line,
                    input->width, advice);
}

/* Why a cell does not fit, if there is more to say than that. */
static const char *misfit_cause(const col_text *text, const col_reading *reading, col_str cell,
                                const char **advice) {
    const col_type *type = &reading->type;
    col_evidence evidence = {0};
    col_spelling s;
    if (type->kind == KIND_BINARY) return ", which is written in hex";
    if (type->form == FORM_STR) return ", as it is too long";
    evidence_add(&evidence, &text->rules, trim_spaces(cell), &s);
    if (type->kind == KIND_BOOLEAN) return "";
    if (type->kind == KIND_DATE || type_is_timestamp(type)) {
        if (s.facts & FACT_UNSTORABLE)
            return ": ORC cannot hold a fraction of the last second of 1969";
        if (!s.is_moment) *advice = "for another spelling of dates, add --date-format";
        if (!(s.facts & FACT_NEEDS_ORDER)) return s.is_moment ? " without rounding" : "";
        *advice = ORDER_ADVICE;
        return ", as the column does not prove the order of day and month";
    }
    if (!s.is_number[POINT_MARKS] && !s.is_number[COMMA_MARKS]) return NULL;
    if (!s.is_number[reading->marks] ||
        ((s.facts & FACT_TWO_NUMBERS) && reading->refuses_grouped)) {
        *advice = MARKS_ADVICE;
        return ", as the column does not prove its decimal mark";
    }
    if (s.numerals[reading->marks].padded && reading->refuses_padded)
        return " without losing its leading zero or plus sign";
    return " unchanged";
}

col_status fail_misfit(const col_text *text, const col_text_input *input,
                       const col_text_column *column, col_str cell, bool is_first_row,
                       col_error *err) {
    if (column->is_unwanted)
        return col_fail(err, COL_EDATA,
                        "\"%.*s\" lies beyond the last column; to set such rows aside, add "
                        "--rejects FILE",
                        EXCERPT(cell));
    const char *advice = NULL, *cause = misfit_cause(text, &column->reading, cell, &advice);
    char as_null[sizeof(col_excerpt) + 40];
    snprintf(as_null, sizeof as_null, "to load it as null, add --null %s",
             excerpt_for_shell(cell, "").text);
    if (!cause && cell.len <= QUOTED_BYTES) advice = as_null;
    if (is_first_row && !input->names) advice = "if this line is a header, add --header";
    col_buf type = {0};
    type_print(column->declared, &type);
    error_describe(
        err,
        "column \"%s\": \"%s\" does not fit %s%s; %s%sto set such rows aside, add --rejects FILE",
        SHOWN(column->name), excerpt_shown(cell).text, buf_cstr(&type), cause ? cause : "",
        advice ? advice : "", advice ? "; " : "");
    buf_free(&type);
    return COL_EDATA;
}
