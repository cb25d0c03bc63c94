/* A report is described once, as facts and tables, and a renderer turns that into text, JSON or
 * HTML. Everything has a key, for programs, and a title, for people. What has no title appears in
 * JSON alone. */
#pragma once

#include "text/grid.h"
#include "text/json.h"

typedef enum {
    CELL_TEXT,
    CELL_FLAG,
    CELL_VALUE,
    CELL_NUMBERS,
    CELL_COUNT, /* From here on, aligned to the right. */
    CELL_BYTES,
    CELL_SHARE, /* From 0 to 1. */
    CELL_RATIO,
} col_cell_kind;

typedef struct { /* Borrows all that it points to. */
    col_cell_kind kind;
    bool known;
    uint64_t count;
    double real;
    const char *text;
    const uint64_t *numbers; /* `count` of them. */
    const col_type *type;
    const col_value *value;
} col_cell;

static inline col_cell cell_text(const char *text) { /* Unknown if NULL. */
    return (col_cell){CELL_TEXT, text != NULL, .text = text};
}
static inline col_cell cell_flag(bool flag) {
    return (col_cell){CELL_FLAG, true, .count = flag};
}
static inline col_cell cell_value(const col_type *type, const col_value *value) {
    return (col_cell){CELL_VALUE, true, .type = type, .value = value};
}
static inline col_cell cell_numbers(const uint64_t *numbers, size_t count) {
    return (col_cell){CELL_NUMBERS, true, .numbers = numbers, .count = count};
}
static inline col_cell cell_count(uint64_t count) {
    return (col_cell){CELL_COUNT, true, .count = count};
}
static inline col_cell cell_bytes(uint64_t bytes) {
    return (col_cell){CELL_BYTES, true, .count = bytes};
}
static inline col_cell cell_share(double part, double whole) {
    return (col_cell){CELL_SHARE, part >= 0 && whole > 0, .real = whole > 0 ? part / whole : 0};
}
static inline col_cell cell_ratio(double part, double whole) {
    col_cell cell = cell_share(part, whole);
    cell.kind = CELL_RATIO;
    return cell;
}
static inline col_cell cell_if(bool known, col_cell cell) {
    cell.known &= known;
    return cell;
}
void cell_print(const col_cell *cell, col_buf *out); /* For people; not yet escaped. */

typedef struct {
    const char *key, *title;
    col_cell cell;
} col_field;

typedef enum { PART_DOCUMENT, PART_REPORT, PART_SECTION, PART_TABLE } col_part_kind;

typedef struct {
    col_part_kind kind;
    const char *key, *title;
    size_t key_columns; /* Of a table: the titled columns that say which row this is. */
} col_part;

typedef struct col_page col_page;
typedef struct {
    void (*begin)(col_page *page, const col_part *part);
    void (*end)(col_page *page, const col_part *part);
    void (*facts)(col_page *page, const col_field *fields, size_t count);
    void (*row)(col_page *page, const col_field *fields, size_t count);
    void (*note)(col_page *page, const char *text); /* Advice for people. May be NULL. */
} col_renderer;
extern const col_renderer text_renderer, json_renderer, html_renderer;

struct col_page { /* Starts with the first three fields set. */
    const col_renderer *renderer;
    const col_output *output;
    size_t width;

    col_part parts[PART_TABLE + 1]; /* Those that are open. */
    size_t depth;
    uint64_t rows; /* In the open table so far. */
    bool has_text;
    col_buf out, scratch;
    col_grid grid;
    col_json json;
};

/* A document holds reports. A report holds facts, tables and sections, and a section facts and
 * tables. All the rows of a table have the same keys and titles. */
void page_begin(col_page *page, col_part part);
COL_NODISCARD col_status page_end(col_page *page, col_error *err);
void page_facts(col_page *page, const col_field *fields, size_t count);
COL_NODISCARD col_status page_row(col_page *page, const col_field *fields, size_t count,
                                  col_error *err);
void page_note(col_page *page, const char *format, ...) COL_PRINTF(2);
void page_free(col_page *page);

static inline void page_table(col_page *page, const char *key, const char *title,
                              size_t key_columns) {
    page_begin(page, (col_part){PART_TABLE, key, title, key_columns});
}
col_str page_cell_text(col_page *page, const col_cell *cell); /* Valid until the next call. */

/* For the plots, which write HTML of their own. The tag may have attributes. */
void html_escape(col_str text, col_buf *out);
void html_element(const char *tag, col_str text, col_buf *out);
