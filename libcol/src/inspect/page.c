#include "inspect/page.h"

#include <stdarg.h>
#include <stdio.h>

#include "text/display.h"

enum { FLUSH_BYTES = 64 << 10 };

void cell_print(const col_cell *cell, col_buf *out) {
    if (!cell->known) {
        buf_push(out, '-');
        return;
    }
    switch (cell->kind) {
    case CELL_TEXT: buf_puts(out, cell->text); break;
    case CELL_FLAG: buf_puts(out, cell->count ? "yes" : "no"); break;
    case CELL_COUNT: buf_puts(out, col_label_count(cell->count).text); break;
    case CELL_BYTES: buf_puts(out, col_label_bytes(cell->count).text); break;
    case CELL_SHARE: buf_puts(out, display_percent(cell->real).text); break;
    case CELL_RATIO: buf_printf(out, "%sx", display_fixed(cell->real, 1).text); break;
    case CELL_VALUE:
        if (cell->type->form == FORM_STR && !cell->value->str.len) buf_puts(out, "\"\"");
        value_print(cell->type, cell->value, out);
        break;
    case CELL_NUMBERS:
        for (size_t i = 0; i < cell->count; i++)
            buf_printf(out, "%s%" PRIu64, i ? " " : "", cell->numbers[i]);
    }
}

col_str page_cell_text(col_page *page, const col_cell *cell) {
    page->scratch.size = 0;
    cell_print(cell, &page->scratch);
    return buf_str(&page->scratch);
}

static col_status flush_past(col_page *page, size_t bytes, col_error *err) {
    COL_TRY(buf_status(&page->scratch, err));
    return page->out.size < bytes ? COL_OK : output_flush(page->output, &page->out, err);
}

void page_begin(col_page *page, col_part part) {
    assert(page->depth < COL_COUNT(page->parts));
    page->parts[page->depth++] = part;
    page->rows = 0;
    page->renderer->begin(page, &part);
}

col_status page_end(col_page *page, col_error *err) {
    page->renderer->end(page, &page->parts[--page->depth]);
    return flush_past(page, 0, err);
}

void page_facts(col_page *page, const col_field *fields, size_t count) {
    page->renderer->facts(page, fields, count);
}

col_status page_row(col_page *page, const col_field *fields, size_t count, col_error *err) {
    page->renderer->row(page, fields, count);
    page->rows++;
    return flush_past(page, FLUSH_BYTES, err);
}

void page_note(col_page *page, const char *format, ...) {
    char text[2 * sizeof(col_error)];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    if (page->renderer->note) page->renderer->note(page, text);
}

void page_free(col_page *page) {
    buf_free(&page->out);
    buf_free(&page->scratch);
    grid_free(&page->grid);
}
