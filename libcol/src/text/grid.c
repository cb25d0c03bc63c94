#include "text/grid.h"

#include <stdarg.h>
#include <stdio.h>

#include "text/display.h"

enum {
    GAP = 2,
    CUT_NARROWEST = 20, /* Rather than cut cells shorter than this, use panels. */
    CUT_IN_PANELS = 40,
};

typedef struct {
    col_align align;
    size_t widest, width; /* Of all its cells so far, and as printed. */
} col_grid_column;

typedef struct { /* The titles are the first row. */
    size_t start, size, width;
} col_grid_cell;

void grid_cell(col_grid *grid, col_str text) {
    col_grid_cell cell = {.start = grid->text.size};
    display_escape(text, &grid->text);
    cell.size = grid->text.size - cell.start;
    cell.width = display_width((col_str){buf_str(&grid->text).ptr + cell.start, cell.size});
    buf_append(&grid->cells, &cell, sizeof cell);
}

void grid_column(col_grid *grid, const char *title, col_align align) {
    buf_append(&grid->columns, &(col_grid_column){.align = align}, sizeof(col_grid_column));
    grid_cell(grid, str_from(title));
}

void grid_cellf(col_grid *grid, const char *format, ...) {
    va_list args, again;
    va_start(args, format);
    va_copy(again, args);
    int length = vsnprintf(NULL, 0, format, args);
    char *text = buf_reset(&grid->scratch, (size_t)length);
    if (text) {
        vsnprintf(text, (size_t)length + 1, format, again);
        grid_cell(grid, buf_str(&grid->scratch));
    }
    va_end(again);
    va_end(args);
}

static size_t column_count(const col_grid *grid) {
    return BUF_COUNT(&grid->columns, col_grid_column);
}

static col_grid_column *column_at(const col_grid *grid, size_t index) {
    return BUF_ITEMS(&grid->columns, col_grid_column) + index;
}

static size_t cut_width(const col_grid_column *column, size_t cut) {
    return column->align == ALIGN_LEFT ? COL_MIN(column->widest, cut) : column->widest;
}

static bool fits_when_cut(const col_grid *grid, size_t cut) {
    size_t total = grid->indent;
    for (size_t i = 0; i < column_count(grid); i++)
        total += cut_width(column_at(grid, i), cut) + GAP;
    return total <= grid->width + GAP;
}

static size_t choose_cut(const col_grid *grid) {
    if (!grid->width) return SIZE_MAX;
    size_t fits = CUT_NARROWEST, too_wide = grid->width + 1;
    if (!fits_when_cut(grid, fits)) return COL_MAX(COL_MIN(CUT_IN_PANELS, grid->width / 3), 2);
    while (fits + 1 < too_wide) {
        size_t middle = fits + (too_wide - fits) / 2;
        *(fits_when_cut(grid, middle) ? &fits : &too_wide) = middle;
    }
    return fits;
}

/* True if any width changed. */
static bool choose_widths(col_grid *grid) {
    const col_grid_cell *cells = BUF_ITEMS(&grid->cells, col_grid_cell);
    for (size_t i = 0; i < BUF_COUNT(&grid->cells, col_grid_cell); i++) {
        col_grid_column *column = column_at(grid, i % column_count(grid));
        column->widest = COL_MAX(column->widest, cells[i].width);
    }
    size_t cut = choose_cut(grid);
    bool changed = false;
    for (size_t i = 0; i < column_count(grid); i++) {
        col_grid_column *column = column_at(grid, i);
        changed |= column->width != cut_width(column, cut);
        column->width = cut_width(column, cut);
    }
    return changed;
}

/* The key columns, and the others from `first` up to `end`. */
typedef struct {
    size_t first, end;
} col_panel;

static col_panel panel_from(const col_grid *grid, size_t first) {
    size_t used = grid->indent, end = first;
    for (size_t i = 0; i < grid->key_columns; i++) used += column_at(grid, i)->width + GAP;
    for (; end < column_count(grid); end++) {
        used += column_at(grid, end)->width + GAP;
        if (grid->width && used > grid->width + GAP && end > first) break;
    }
    return (col_panel){first, end};
}

/* Spaces are owed until text follows them, so that no line ends in padding. */
static void print_cell(const col_grid *grid, const col_grid_column *column, col_grid_cell cell,
                       size_t *owed, col_buf *out) {
    col_str text = {buf_str(&grid->text).ptr + cell.start, cell.size};
    bool cut = cell.width > column->width;
    if (cut) text.len = display_prefix(text, column->width - 1);
    size_t padding = column->width - (cut ? display_width(text) + 1 : cell.width);
    if (column->align == ALIGN_RIGHT) *owed += padding;
    if (cell.size) {
        display_spaces(*owed, out);
        buf_append(out, text.ptr, text.len);
        if (cut) buf_puts(out, "…");
        *owed = 0;
    }
    *owed += GAP + (column->align == ALIGN_LEFT ? padding : 0);
}

static void print_dashes(size_t count, size_t *owed, col_buf *out) {
    display_spaces(*owed, out);
    while (count--) buf_push(out, '-');
    *owed = GAP;
}

/* With no cells, prints the rule under the titles. */
static void print_line(const col_grid *grid, col_panel panel, const col_grid_cell *cells,
                       col_buf *out) {
    size_t owed = grid->indent;
    for (size_t i = 0; i < panel.end; i++) {
        if (i == grid->key_columns) i = panel.first;
        if (cells)
            print_cell(grid, column_at(grid, i), cells[i], &owed, out);
        else
            print_dashes(column_at(grid, i)->width, &owed, out);
    }
    buf_push(out, '\n');
}

void grid_print(col_grid *grid, col_buf *out) {
    out->failed |=
        grid->columns.failed || grid->cells.failed || grid->text.failed || grid->scratch.failed;
    size_t columns = column_count(grid);
    if (out->failed || !columns) return;
    size_t rows = BUF_COUNT(&grid->cells, col_grid_cell) / columns;
    if (grid->started && rows == 1) return;
    const col_grid_cell *cells = BUF_ITEMS(&grid->cells, col_grid_cell);
    bool changed = choose_widths(grid);
    col_panel panel = {.end = grid->key_columns};
    do {
        panel = panel_from(grid, panel.end);
        bool whole = panel.first == grid->key_columns && panel.end == columns;
        if (!grid->started || changed || !whole) {
            if (grid->started) buf_push(out, '\n');
            print_line(grid, panel, cells, out);
            print_line(grid, panel, NULL, out);
        }
        grid->started = true;
        for (size_t row = 1; row < rows; row++) print_line(grid, panel, cells + row * columns, out);
    } while (panel.end < columns);
    grid->text.size = cells[columns - 1].start + cells[columns - 1].size;
    grid->cells.size = columns * sizeof *cells;
}

void grid_free(col_grid *grid) {
    buf_free(&grid->columns);
    buf_free(&grid->cells);
    buf_free(&grid->text);
    buf_free(&grid->scratch);
    grid->started = false;
}
