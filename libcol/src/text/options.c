/* Checking the options of a load, and turning them into rules for reading values. */
#include "text/load.h"

#include "type/utf8.h"

static col_status read_separator(col_text *text, col_error *err) {
    const char *given = text->options->delimiter;
    if (!given) return COL_OK;
    if (strcmp(given, "\\t") == 0 || strcmp(given, "tab") == 0) given = "\t";
    if (strlen(given) != 1 || (uint8_t)*given >= 0x80 || strchr("\"\r\n", *given))
        return col_fail(err, COL_EINVAL,
                        "--delimiter takes one ASCII character other than a quote or a line end, "
                        "or the word tab");
    text->separator = *given;
    return COL_OK;
}

static col_status read_marks(col_text *text, col_error *err) {
    const char *point = text->options->decimal_mark, *group = text->options->thousands_mark;
    if (!point && !group) return COL_OK;
    if (!point) point = strcmp(group, ".") == 0 ? "," : ".";
    if (strcmp(point, ".") != 0 && strcmp(point, ",") != 0)
        return col_fail(err, COL_EINVAL, "--decimal-mark takes . or ,");
    if (group &&
        (utf8_count(str_from(group)) > 1 || *group == *point || strpbrk(group, "0123456789eE+-")))
        return col_fail(err, COL_EINVAL,
                        "--thousands-mark takes one character that is no other part of a number");
    text->rules.marks[POINT_MARKS] = (col_marks){*point, group};
    text->rules.marks_given = true;
    return COL_OK;
}

col_status options_read(col_text *text, col_error *err) {
    const col_text_options *options = text->options;
    if (options->header > COL_NO || options->quote > COL_NO)
        return col_fail(err, COL_EINVAL, "header and quote each take a col_choice");
    text->rules = (col_value_rules)VALUE_RULES_INIT;
    COL_TRY(read_separator(text, err));
    COL_TRY(read_marks(text, err));
    if (options->date_format) COL_TRY(moment_check_format(options->date_format, err));
    text->rules.date_format = options->date_format;

    col_str *nulls;
    ARENA_ARRAY(nulls, &text->arena, options->null_count, err);
    for (size_t i = 0; i < options->null_count; i++) nulls[i] = str_from(options->nulls[i]);
    text->rules.nulls = nulls;
    text->rules.null_count = options->null_count;

    col_type *declared = NULL;
    if (options->schema)
        COL_TRY_WITHIN(schema_parse(&text->arena, options->schema, &declared, err), err,
                       "--schema");
    text->declared = declared;
    return COL_OK;
}
