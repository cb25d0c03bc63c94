/* Fitting rows to the schema of the table that they are added to. */
#include "convert/target.h"

#include "expr/expr.h"

/* Whether a cast either keeps a value as it is, or fails. */
static bool casts_exactly(const col_type *from, const col_type *to) {
    if (type_is_text(from)) return type_is_text(to);
    if (from->kind == KIND_FLOAT) return to->kind == KIND_DOUBLE;
    if (from->kind == KIND_DECIMAL) return to->kind == KIND_DECIMAL && to->scale >= from->scale;
    if (!type_is_integer(from)) return false;
    return type_is_integer(to) || to->kind == KIND_DECIMAL ||
           (to->kind == KIND_DOUBLE && from->kind != KIND_BIGINT);
}

static col_status fail_misfit(const col_type *given, const col_type *wanted, col_error *err) {
    col_buf from = {0}, to = {0};
    type_print(given, &from);
    type_print(wanted, &to);
    error_describe(err,
                   "column \"%s\" is %s in the input, but %s in the table; convert it with "
                   "--select 'CAST(... AS %s) AS ...'",
                   wanted->name, buf_cstr(&from), buf_cstr(&to), buf_cstr(&to));
    buf_free(&from);
    buf_free(&to);
    return COL_EDATA;
}

/* The expression for a column of the table. `given` is the input's, or NULL. */
static col_status fit_column(col_arena *arena, const col_type *given, const col_type *wanted,
                             const col_syntax **out, col_error *err) {
    static const col_syntax null = {.kind = SYNTAX_LITERAL, .depth = 1};
    const col_syntax *value = &null;
    if (given) {
        COL_TRY(syntax_column(arena, given->name, &value, err));
        *out = value;
        if (type_equal(given, wanted)) return COL_OK;
        if (!casts_exactly(given, wanted)) return fail_misfit(given, wanted, err);
    }
    col_syntax cast = {.kind = SYNTAX_CAST, .type = wanted};
    return syntax_make(arena, &cast, &value, 1, out, err);
}

col_status conform_source(col_load *load, const col_type *table, const bool *left_out,
                          col_source **source, col_error *err) {
    const col_type *input = (*source)->schema, **given;
    ARENA_NEW(given, &load->arena, table->child_count, err);
    for (uint32_t i = 0; i < input->child_count; i++) {
        const col_type *column = &input->children[i];
        const col_type *wanted = type_field(table, str_from(column->name));
        if (!wanted || given[wanted - table->children])
            return col_fail(err, COL_EDATA,
                            "the table has no %scolumn \"%s\"; rename it or leave it out with "
                            "--select",
                            wanted ? "second " : "", column->name);
        given[wanted - table->children] = column;
    }

    col_select_item *items;
    ARENA_NEW(items, &load->arena, table->child_count, err);
    size_t count = load->absent_count = 0;
    for (uint32_t i = 0; i < table->child_count; i++) {
        if (left_out[i]) continue;
        if (!given[i] && !load->absent_column) load->absent_column = table->children[i].name;
        load->absent_count += !given[i];
        items[count].alias = table->children[i].name;
        COL_TRY(
            fit_column(&load->arena, given[i], &table->children[i], &items[count++].syntax, err));
    }
    if (type_equal(input, table)) return COL_OK;
    col_source *unfitted = *source;
    *source = NULL;
    return expr_source(unfitted, NULL, items, count, source, err);
}
