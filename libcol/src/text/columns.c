/* The columns of a load: named by the headers, and matched across inputs and with the options. */
#include "text/load.h"

#include "base/hash.h"
#include "base/limits.h"
#include "type/utf8.h"

/* ---- Finding names among many, ignoring case ---- */

typedef struct {
    const char *name;
    uint32_t index;
    uint32_t repeats;
} name_slot;

typedef struct {
    name_slot *slots;
    size_t mask;
} name_table;

static col_status table_init(name_table *table, col_arena *arena, size_t count, col_error *err) {
    table->mask = ((size_t)2 << bit_width(count)) - 1;
    ARENA_NEW(table->slots, arena, table->mask + 1, err);
    return COL_OK;
}

/* The slot spelled exactly so; else, unless `exact`, one that differs in case; else a free one. */
static name_slot *table_find(const name_table *table, const char *name, bool exact) {
    uint64_t hash = 0;
    for (const char *c = name; *c; c++) hash = (hash + (uint8_t)ascii_lower(*c)) * 0x100000001b3;
    name_slot *loose = NULL;
    for (size_t i = hash_bytes(&hash, sizeof hash);; i++) {
        name_slot *slot = &table->slots[i & table->mask];
        if (!slot->name) return loose ? loose : slot;
        if (strcmp(slot->name, name) == 0) return slot;
        if (!exact && !loose && names_match(str_from(slot->name), str_from(name))) loose = slot;
    }
}

static col_status table_of_fields(name_table *table, col_arena *arena, const col_type *schema,
                                  col_error *err) {
    COL_TRY(table_init(table, arena, schema->child_count, err));
    for (uint32_t i = 0; i < schema->child_count; i++) {
        col_str name = trim_spaces(str_from(schema->children[i].name));
        const char *trimmed = arena_copy(arena, name.ptr, name.len);
        COL_TRY_ALLOC(trimmed, err);
        *table_find(table, trimmed, true) = (name_slot){trimmed, i, 0};
    }
    return COL_OK;
}

col_status columns_count_known(const col_type *schema, const char *const *names, size_t count,
                               size_t *known, size_t *moved, col_error *err) {
    col_arena arena = {0};
    name_table table;
    col_status status = table_of_fields(&table, &arena, schema, err);
    *known = *moved = 0;
    for (size_t i = 0; status == COL_OK && i < count; i++) {
        name_slot *slot = table_find(&table, names[i], false);
        if (!slot->name || slot->repeats++) continue;
        ++*known;
        *moved += slot->index != i;
    }
    arena_free(&arena);
    return status;
}

/* ---- Matching ---- */

/* The header's names, with replacements for those that are missing or repeated. */
static col_status unique_names(col_arena *arena, const col_text_input *input, const char ***out,
                               col_error *err) {
    name_table table;
    const char **names;
    COL_TRY(table_init(&table, arena, input->width, err));
    ARENA_NEW(names, arena, input->width, err);
    for (size_t i = 0; input->names && i < input->width; i++) {
        name_slot *slot = table_find(&table, input->names[i], false);
        if (*input->names[i] && !slot->name) slot->name = names[i] = input->names[i];
    }
    for (size_t i = 0; i < input->width; i++) {
        if (names[i]) continue;
        bool is_named = input->names && *input->names[i];
        const char *stem = is_named ? input->names[i] : arena_printf(arena, "_col%zu", i);
        COL_TRY_ALLOC(names[i] = stem, err);
        name_slot *first = table_find(&table, stem, false), *slot = first;
        while (slot->name) {
            COL_TRY_ALLOC(names[i] = arena_printf(arena, "%s_%u", stem, ++first->repeats + 1), err);
            slot = table_find(&table, names[i], false);
        }
        slot->name = names[i];
    }
    *out = names;
    return COL_OK;
}

static bool ends_unnamed(const col_text_input *input) {
    return input->width > 1 && (!input->names || !*input->names[input->width - 1]);
}

typedef struct {
    col_text *text;
    name_table by_name; /* The columns so far. */
    name_table in_table;
    uint32_t **columns_of; /* For each input, each cell's column. */
} matcher;

static col_status add_column(matcher *m, const char *name, const col_type *declared,
                             uint32_t *index, col_error *err) {
    col_text *text = m->text;
    if (text->column_count == LIMIT_COLUMNS - 1)
        return col_fail(err, COL_ELIMIT, "the inputs have over %d columns", LIMIT_COLUMNS - 1);
    *index = (uint32_t)text->column_count++;
    text->columns[*index] = (col_text_column){.name = name, .declared = declared};
    return COL_OK;
}

/* What a trailing separator leaves, where a schema has no place for it. It must stay empty. */
static col_status add_unwanted(matcher *m, uint32_t *index, col_error *err) {
    name_slot *slot = table_find(&m->by_name, "\n", true);
    if (!slot->name) {
        COL_TRY(add_column(m, "\n", NULL, &slot->index, err));
        slot->name = "\n";
        m->text->columns[slot->index].is_unwanted = m->text->columns[slot->index].dropped = true;
    }
    *index = slot->index;
    return COL_OK;
}

static col_status match_declared(matcher *m, const col_text_input *input, uint32_t *columns,
                                 col_error *err) {
    const col_type *schema = m->text->declared;
    size_t count = schema->child_count, known = 0, moved = 0;
    if (input->width != count && !(input->width == count + 1 && ends_unnamed(input)))
        return fail_at_line(col_fail(err, COL_EDATA, "found %zu columns, but --schema has %zu",
                                     input->width, count),
                            input->table_line, err);
    if (input->names)
        COL_TRY(columns_count_known(schema, input->names, count, &known, &moved, err));
    if (known < count && moved)
        return fail_at_line(col_fail(err, COL_EDATA,
                                     "the header has only some of the names in --schema, and in "
                                     "other places; to go by position, use --skip 1 --no-header"),
                            input->table_line, err);
    for (uint32_t i = 0; i < count; i++)
        columns[i] = known == count ? table_find(&m->by_name, input->names[i], false)->index : i;
    return input->width > count ? add_unwanted(m, &columns[count], err) : COL_OK;
}

static col_status match_name(matcher *m, const char *name, bool is_trailing, uint32_t *index,
                             col_error *err) {
    const col_type *table = m->text->request.table_schema, *declared = NULL;
    if (table) {
        const name_slot *field = table_find(&m->in_table, name, false);
        if (!field->name && is_trailing) return add_unwanted(m, index, err);
        if (!field->name) {
            type_no_such_field(table, str_from(name), err);
            return col_fail_within(err, COL_EDATA, "cannot append");
        }
        declared = &table->children[field->index];
        name = declared->name;
    }
    name_slot *slot = table_find(&m->by_name, name, false);
    if (!slot->name) {
        COL_TRY(add_column(m, name, declared, &slot->index, err));
        slot->name = name;
        m->text->columns[slot->index].is_trailing = is_trailing && !declared;
        m->text->columns[slot->index].is_appended = declared != NULL;
    }
    *index = slot->index;
    return COL_OK;
}

/* With no header, the columns are those of the first input, or of the table, in order. */
static col_status names_by_position(matcher *m, const col_text_input *input, const char **names,
                                    col_error *err) {
    col_text *text = m->text;
    const col_type *table = text->request.table_schema;
    if (input == text->inputs && !table) return COL_OK;
    size_t count = input != text->inputs ? text->inputs->width : table->child_count;
    if (input->width != count && !(table && input->width == count + 1))
        return col_fail(err, COL_EDATA,
                        "it has no header and %zu columns, but %s has %zu; name them with --schema",
                        input->width,
                        input != text->inputs ? text->inputs->origin.name : "the table", count);
    for (size_t i = 0; i < count; i++)
        names[i] = input != text->inputs ? text->columns[m->columns_of[0][i]].name
                                         : table->children[i].name;
    return COL_OK;
}

static col_status match_input(matcher *m, const col_text_input *input, uint32_t *columns,
                              col_error *err) {
    col_text *text = m->text;
    if (text->declared) return match_declared(m, input, columns, err);
    const char **names;
    COL_TRY(unique_names(&text->arena, input, &names, err));
    if (!input->names) COL_TRY(names_by_position(m, input, names, err));
    size_t before = text->column_count;
    for (size_t i = 0; i < input->width; i++)
        COL_TRY(match_name(m, names[i], i + 1 == input->width && ends_unnamed(input), &columns[i],
                           err));
    if (before && text->column_count == before + input->width)
        return col_fail(err, COL_EDATA,
                        "it shares no column name with %s; if the inputs have no header, add "
                        "--no-header",
                        text->inputs->origin.name);
    return COL_OK;
}

static col_status apply_type_option(matcher *m, const char *option, col_error *err) {
    col_text *text = m->text;
    const char *equals = strrchr(option, '=');
    if (!equals) return col_fail(err, COL_EINVAL, "write it as COLUMN=TYPE");
    col_str wanted = trim_spaces((col_str){option, (size_t)(equals - option)});
    const char *name = arena_copy(&text->arena, wanted.ptr, wanted.len);
    COL_TRY_ALLOC(name, err);
    const name_slot *slot = table_find(&m->by_name, name, false);
    if (!slot->name) {
        COL_TRY(columns_guess(text, err));
        return type_no_such_field(text->schema, wanted, err);
    }
    col_type *type;
    COL_TRY(type_parse(&text->arena, equals + 1, &type, err));
    text->columns[slot->index].declared = type;
    text->columns[slot->index].is_trailing = text->columns[slot->index].is_appended = false;
    return COL_OK;
}

static col_status match_all(matcher *m, col_error *err) {
    col_text *text = m->text;
    col_arena *arena = &text->arena;
    size_t most = 1 + (text->declared ? text->declared->child_count : 0);
    for (size_t i = 0; !text->declared && i < text->input_count; i++)
        most = COL_MIN(most + text->inputs[i].width, LIMIT_COLUMNS);
    ARENA_ARRAY(text->columns, arena, most, err);
    ARENA_ARRAY(m->columns_of, arena, text->input_count, err);
    if (text->declared) {
        COL_TRY(table_of_fields(&m->by_name, arena, text->declared, err));
        for (uint32_t i = 0, index; i < text->declared->child_count; i++) {
            const col_type *field = &text->declared->children[i];
            COL_TRY(add_column(m, field->name, field, &index, err));
        }
    } else {
        COL_TRY(table_init(&m->by_name, arena, most, err));
    }
    if (text->request.table_schema)
        COL_TRY(table_of_fields(&m->in_table, arena, text->request.table_schema, err));
    for (size_t i = 0; i < text->input_count; i++) {
        const col_text_input *input = &text->inputs[i];
        ARENA_ARRAY(m->columns_of[i], arena, input->width, err);
        COL_TRY_WITHIN(match_input(m, input, m->columns_of[i], err), err, "%s", input->origin.name);
    }
    return COL_OK;
}

col_status columns_match(col_text *text, col_error *err) {
    matcher m = {.text = text};
    COL_TRY(match_all(&m, err));
    for (size_t i = 0; i < text->input_count; i++) {
        col_text_input *input = &text->inputs[i];
        ARENA_ARRAY(input->fields, &text->arena, text->column_count, err);
        for (size_t c = 0; c < text->column_count; c++) input->fields[c] = NO_FIELD;
        for (uint32_t f = 0; f < input->width; f++) {
            uint32_t c = m.columns_of[i][f];
            if (input->fields[c] != NO_FIELD)
                return col_fail(err, COL_EDATA, "%s: two columns go by the name \"%s\"",
                                input->origin.name, text->columns[c].name);
            input->fields[c] = f;
        }
    }
    for (size_t i = 0; i < text->options->type_count; i++) {
        const char *option = text->options->types[i];
        COL_TRY_WITHIN(apply_type_option(&m, option, err), err, "--type %s", option);
    }
    for (size_t c = 0; c < text->column_count; c++) {
        const col_text_column *column = &text->columns[c];
        if (column->declared && !type_is_flat(column->declared))
            return col_fail(err, COL_EINVAL,
                            "column \"%s\" has a nested type, which text cannot be loaded as",
                            column->name);
    }
    columns_learn(text);
    return COL_OK;
}
