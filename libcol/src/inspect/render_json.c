/* Reports for programs. docs/coldump.md documents the shape. */
#include "inspect/page.h"

enum { SHAPE_VERSION = 1 }; /* Raised when a key changes its meaning or goes away. */

static void json_begin(col_page *page, const col_part *part) {
    col_json *json = &page->json;
    if (part->kind == PART_DOCUMENT) {
        *json = (col_json){.out = &page->out, .indent_depth = UINT32_MAX};
        json_object(json, NULL);
        json_u64(json, "version", SHAPE_VERSION);
    }
    if (part->kind == PART_DOCUMENT || part->kind == PART_TABLE)
        json_array(json, part->key);
    else
        json_object(json, part->key);
}

static void json_end(col_page *page, const col_part *part) {
    if (part->kind == PART_DOCUMENT || part->kind == PART_TABLE) json_array_end(&page->json);
    if (part->kind != PART_TABLE) json_object_end(&page->json);
    if (part->kind == PART_DOCUMENT) buf_push(&page->out, '\n');
}

static void json_cell(col_json *json, const char *key, const col_cell *cell) {
    if (!cell->known) {
        json_null(json, key);
        return;
    }
    switch (cell->kind) {
    case CELL_TEXT: json_text(json, key, cell->text); break;
    case CELL_FLAG: json_bool(json, key, cell->count); break;
    case CELL_VALUE: json_value(json, key, cell->type, cell->value); break;
    case CELL_COUNT:
    case CELL_BYTES: json_u64(json, key, cell->count); break;
    case CELL_SHARE:
    case CELL_RATIO: json_double(json, key, cell->real); break;
    case CELL_NUMBERS:
        json_array(json, key);
        for (size_t i = 0; i < cell->count; i++) json_u64(json, NULL, cell->numbers[i]);
        json_array_end(json);
    }
}

static void json_facts(col_page *page, const col_field *fields, size_t count) {
    for (size_t i = 0; i < count; i++) json_cell(&page->json, fields[i].key, &fields[i].cell);
}

static void json_row(col_page *page, const col_field *fields, size_t count) {
    page->json.indent_depth = page->json.depth; /* A row takes one line. */
    json_object(&page->json, NULL);
    json_facts(page, fields, count);
    json_object_end(&page->json);
    page->json.indent_depth = UINT32_MAX;
}

const col_renderer json_renderer = {json_begin, json_end, json_facts, json_row, NULL};
