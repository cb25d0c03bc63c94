/* Reports as one page that needs nothing else. Data enters it only through html_escape, and only as
 * the text of elements and quoted attributes: never as script. */
#include "inspect/html_assets.h"
#include "inspect/page.h"
#include "text/display.h"

enum { TABLE_ROWS = 1000 }; /* A browser crawls on much more; the plots show every row group. */

void html_escape(col_str text, col_buf *out) {
    col_buf printable = {0};
    display_escape(text, &printable);
    for (size_t i = 0; i < printable.size; i++) {
        uint8_t byte = printable.data[i];
        if (strchr("<>&\"'", byte))
            buf_printf(out, "&#%d;", byte);
        else
            buf_push(out, byte);
    }
    out->failed |= printable.failed;
    buf_free(&printable);
}

void html_element(const char *tag, col_str text, col_buf *out) {
    buf_printf(out, "<%s>", tag);
    html_escape(text, out);
    buf_printf(out, "</%.*s>", (int)strcspn(tag, " "), tag);
}

static void put_lines(const char *const *lines, size_t count, col_buf *out) {
    for (size_t i = 0; i < count; i++) buf_printf(out, "%s\n", lines[i]);
}

static void html_begin(col_page *page, const col_part *part) {
    if (!part->title) return;
    if (part->kind == PART_DOCUMENT) {
        put_lines(html_head, COL_COUNT(html_head), &page->out);
        html_element("title", str_from(part->title), &page->out);
        buf_puts(&page->out, "</head><body>\n");
        return;
    }
    const char *heading = part->kind == PART_REPORT ? "h1" : page->depth == 3 ? "h2" : "h3";
    html_element(heading, str_from(part->title), &page->out);
    if (part->kind == PART_TABLE) buf_puts(&page->out, "<div class=table><table>\n");
}

static void html_note(col_page *page, const char *text) {
    html_element("p", str_from(text), &page->out);
}

static void html_end(col_page *page, const col_part *part) {
    if (part->kind == PART_DOCUMENT) put_lines(html_tail, COL_COUNT(html_tail), &page->out);
    if (part->kind != PART_TABLE || !part->title) return;
    buf_puts(&page->out, "</table></div>\n");
    if (!page->rows) html_note(page, "None.");
    if (page->rows > TABLE_ROWS)
        buf_printf(&page->out,
                   "<p>The first %s of %s rows. Text and JSON output have them all.</p>",
                   col_label_count(TABLE_ROWS).text, col_label_count(page->rows).text);
}

static void html_facts(col_page *page, const col_field *fields, size_t count) {
    buf_puts(&page->out, "<dl>");
    for (size_t i = 0; i < count; i++) {
        if (!fields[i].title || !fields[i].cell.known) continue;
        buf_puts(&page->out, "<div>");
        html_element("dt", str_from(fields[i].title), &page->out);
        html_element("dd", page_cell_text(page, &fields[i].cell), &page->out);
        buf_puts(&page->out, "</div>");
    }
    buf_puts(&page->out, "</dl>\n");
}

static void html_cell(col_page *page, const col_cell *cell) {
    if (cell->kind == CELL_SHARE && cell->known)
        buf_printf(&page->out, "<td class='number share' style='--share:%s%%'>",
                   display_fixed(100 * cell->real, 1).text);
    else
        buf_puts(&page->out, cell->kind >= CELL_COUNT ? "<td class=number>" : "<td>");
    html_escape(page_cell_text(page, cell), &page->out);
}

static void html_row(col_page *page, const col_field *fields, size_t count) {
    if (!page->parts[page->depth - 1].title || page->rows >= TABLE_ROWS) return;
    for (size_t i = 0; i < count && !page->rows; i++)
        if (fields[i].title)
            html_element(fields[i].cell.kind >= CELL_COUNT ? "th class=number" : "th",
                         str_from(fields[i].title), &page->out);
    buf_puts(&page->out, "\n<tr>");
    for (size_t i = 0; i < count; i++)
        if (fields[i].title) html_cell(page, &fields[i].cell);
}

const col_renderer html_renderer = {html_begin, html_end, html_facts, html_row, html_note};
