/* Reports for a terminal. */
#include "inspect/page.h"
#include "text/display.h"

enum { INDENT = 2, ALIGNED_ROWS = 5000 };

static void blank_line(col_page *page) {
    if (page->has_text) buf_push(&page->out, '\n');
    page->has_text = true;
}

static void text_begin(col_page *page, const col_part *part) {
    if (part->kind == PART_TABLE)
        page->grid =
            (col_grid){.width = page->width, .indent = INDENT, .key_columns = part->key_columns};
    if (part->kind == PART_DOCUMENT || !part->title) return;
    blank_line(page);
    display_paragraph(str_from(part->title), 0, INDENT, page->width, &page->out);
}

static void text_note(col_page *page, const char *text) {
    display_paragraph(str_from(text), INDENT, INDENT, page->width, &page->out);
}

static void text_end(col_page *page, const col_part *part) {
    if (part->kind != PART_TABLE || !part->title) return;
    if (!page->rows) text_note(page, "none");
    grid_print(&page->grid, &page->out);
    grid_free(&page->grid);
}

static void text_facts(col_page *page, const col_field *fields, size_t count) {
    size_t widest = 0;
    for (size_t i = 0; i < count; i++)
        if (fields[i].title) widest = COL_MAX(widest, strlen(fields[i].title));
    for (size_t i = 0; i < count; i++) {
        if (!fields[i].title || !fields[i].cell.known) continue;
        page->scratch.size = 0;
        buf_printf(&page->scratch, "%-*s  ", (int)widest, fields[i].title);
        cell_print(&fields[i].cell, &page->scratch);
        display_paragraph(buf_str(&page->scratch), INDENT, INDENT + widest + 2, page->width,
                          &page->out);
    }
}

static void text_row(col_page *page, const col_field *fields, size_t count) {
    if (!page->parts[page->depth - 1].title) return;
    for (size_t i = 0; i < count && !page->rows; i++)
        if (fields[i].title)
            grid_column(&page->grid, fields[i].title,
                        fields[i].cell.kind >= CELL_COUNT ? ALIGN_RIGHT : ALIGN_LEFT);
    for (size_t i = 0; i < count; i++)
        if (fields[i].title) grid_cell(&page->grid, page_cell_text(page, &fields[i].cell));
    if ((page->rows + 1) % ALIGNED_ROWS == 0) grid_print(&page->grid, &page->out);
}

const col_renderer text_renderer = {text_begin, text_end, text_facts, text_row, text_note};
