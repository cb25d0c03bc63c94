/* How each column is read, given the evidence so far, and whether new evidence overturns that. */
#include "text/load.h"

/* Semicolons separate cells where the comma is taken. Declared columns heed only each other, as
 * they decide which rows are evidence for the rest. */
static bool suggests_commas(const col_text *text, bool only_declared) {
    for (size_t i = 0; i < text->input_count; i++)
        if (text->inputs[i].dialect.separator == ';') return true;
    for (size_t c = 0; c < text->column_count; c++) {
        const col_text_column *column = &text->columns[c];
        if ((column->declared || !only_declared) && evidence_proves_comma(&column->evidence))
            return true;
    }
    return false;
}

void columns_learn(col_text *text) {
    text->commas_near_declared = suggests_commas(text, true);
    for (size_t c = 0; c < text->column_count; c++) {
        col_text_column *column = &text->columns[c];
        if (!column->declared) continue;
        column->reading = guess_for_type(column->declared, &column->evidence, &text->rules,
                                         text->commas_near_declared);
        column->reading.refuses_padded = column->is_appended;
    }
}

bool column_spelling_is_guessed(const col_text *text, const col_text_column *column) {
    const col_type *type = column->declared;
    if (!type || type->form == FORM_STR || type->kind == KIND_BOOLEAN) return false;
    if (type->kind == KIND_DATE || type_is_timestamp(type)) return !text->rules.date_format;
    return !text->rules.marks_given;
}

static bool spelling_holds(const col_text *text, const col_text_column *column,
                           const col_evidence *evidence, bool commas_nearby) {
    if (!text->spellings_are_open || !column_spelling_is_guessed(text, column)) return true;
    col_reading reading = guess_for_type(column->declared, evidence, &text->rules, commas_nearby);
    return readings_agree(&reading, &column->reading);
}

bool column_spelling_holds(const col_text *text, const col_text_column *column,
                           const col_evidence *evidence) {
    return spelling_holds(text, column, evidence, text->commas_near_declared);
}

bool columns_spellings_hold(const col_text *text) {
    bool commas_nearby = suggests_commas(text, true);
    for (size_t c = 0; c < text->column_count; c++)
        if (!spelling_holds(text, &text->columns[c], &text->columns[c].evidence, commas_nearby))
            return false;
    return true;
}

static bool is_guessed(const col_text_column *column) {
    return !column->declared && !column->is_unwanted;
}

static bool is_droppable(const col_text_column *column, const col_evidence *evidence) {
    return column->is_trailing && !(evidence->facts & FACT_FILLED);
}

col_status columns_guess(col_text *text, col_error *err) {
    col_type *schema;
    ARENA_ARRAY(schema, &text->arena, 1, err);
    *schema = type_make(KIND_STRUCT);
    ARENA_ARRAY(schema->children, &text->arena, text->column_count, err);
    text->commas_nearby = suggests_commas(text, false);
    for (size_t c = 0; c < text->column_count; c++) {
        col_text_column *column = &text->columns[c];
        if (is_guessed(column)) {
            column->reading = guess_reading(&column->evidence, text->commas_nearby);
            column->dropped = is_droppable(column, &column->evidence);
        }
        if (column->dropped) continue;
        col_type *field = &schema->children[schema->child_count++];
        *field = column->reading.type;
        field->name = column->name;
    }
    text->schema = schema;
    return type_link(schema, err);
}

static bool guess_holds(const col_text_column *column, const col_evidence *evidence,
                        bool commas_nearby) {
    if (!is_guessed(column)) return true;
    col_reading reading = guess_reading(evidence, commas_nearby);
    return readings_agree(&reading, &column->reading) &&
           column->dropped == is_droppable(column, evidence);
}

bool column_guess_holds(const col_text *text, const col_text_column *column,
                        const col_evidence *evidence) {
    return guess_holds(column, evidence, text->commas_nearby);
}

bool columns_guesses_hold(const col_text *text) {
    bool commas_nearby = suggests_commas(text, false);
    for (size_t c = 0; c < text->column_count; c++)
        if (!guess_holds(&text->columns[c], &text->columns[c].evidence, commas_nearby))
            return false;
    return true;
}
