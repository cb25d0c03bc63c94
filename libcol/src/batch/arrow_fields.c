/* Reads Arrow's format strings, and chooses the ORC type that holds each field without loss. */
#include "base/limits.h"
#include "batch/arrow_import.h"

static const struct plain_format {
    const char *format;
    col_arrow_shape shape;
    unsigned width;
    col_kind kind;
    int children; /* -1 for any number. */
} plain_formats[] = {
    {"n", SHAPE_NULL, 0, KIND_STRING, 0},
    {"b", SHAPE_BITS, 0, KIND_BOOLEAN, 0},
    {"c", SHAPE_SIGNED, 1, KIND_TINYINT, 0},
    {"s", SHAPE_SIGNED, 2, KIND_SMALLINT, 0},
    {"i", SHAPE_SIGNED, 4, KIND_INT, 0},
    {"l", SHAPE_SIGNED, 8, KIND_BIGINT, 0},
    {"C", SHAPE_UNSIGNED, 1, KIND_SMALLINT, 0},
    {"S", SHAPE_UNSIGNED, 2, KIND_INT, 0},
    {"I", SHAPE_UNSIGNED, 4, KIND_BIGINT, 0},
    {"L", SHAPE_UNSIGNED, 8, KIND_DECIMAL, 0},
    {"e", SHAPE_REAL, 2, KIND_FLOAT, 0},
    {"f", SHAPE_REAL, 4, KIND_FLOAT, 0},
    {"g", SHAPE_REAL, 8, KIND_DOUBLE, 0},
    {"tdD", SHAPE_SIGNED, 4, KIND_DATE, 0},
    {"tdm", SHAPE_DATE64, 8, KIND_DATE, 0},
    {"u", SHAPE_STRING, 4, KIND_STRING, 0},
    {"U", SHAPE_STRING, 8, KIND_STRING, 0},
    {"vu", SHAPE_STRING_VIEW, 16, KIND_STRING, 0},
    {"z", SHAPE_STRING, 4, KIND_BINARY, 0},
    {"Z", SHAPE_STRING, 8, KIND_BINARY, 0},
    {"vz", SHAPE_STRING_VIEW, 16, KIND_BINARY, 0},
    {"+l", SHAPE_LIST, 4, KIND_LIST, 1},
    {"+L", SHAPE_LIST, 8, KIND_LIST, 1},
    {"+vl", SHAPE_LIST_VIEW, 4, KIND_LIST, 1},
    {"+vL", SHAPE_LIST_VIEW, 8, KIND_LIST, 1},
    {"+m", SHAPE_LIST, 4, KIND_MAP, 1},
    {"+s", SHAPE_STRUCT, 0, KIND_STRUCT, -1},
    {"+r", SHAPE_RUNS, 0, KIND_STRUCT, 2}, /* The values decide the kind. */
};
enum { UINT64_DIGITS = 20 };

typedef struct {
    col_arena *arena;
    size_t nodes; /* So far. */
} parser;

static col_status fail_format(const char *format, col_error *err) {
    return col_fail(err, COL_EINVAL, "malformed Arrow field of format \"%.60s\"", format);
}

static bool take_prefix(const char **text, const char *prefix) {
    size_t length = strlen(prefix);
    if (strncmp(*text, prefix, length) != 0) return false;
    *text += length;
    return true;
}

/* Reads all of text as up to `most` int32 values with commas between; returns how many, or 0. */
static size_t read_numbers(const char *text, int64_t *numbers, size_t most) {
    for (size_t count = 0; count < most;) {
        char *end;
        long long number = strtoll(text, &end, 10);
        if (end == text || number < INT32_MIN || number > INT32_MAX) break;
        numbers[count++] = number;
        if (*end != ',') return *end ? 0 : count;
        text = end + 1;
    }
    return 0;
}

static col_status parse_decimal(const char *format, col_arrow_field *field, col_type *type,
                                col_error *err) {
    int64_t numbers[] = {0, 0, 128};
    size_t count = read_numbers(format + strlen("d:"), numbers, COL_COUNT(numbers));
    int64_t precision = numbers[0], scale = numbers[1], bits = numbers[2];
    if (count < 2 || precision < 1 || (bits != 32 && bits != 64 && bits != 128 && bits != 256))
        return fail_format(format, err);
    if (llabs(scale) > DECIMAL_MAX_DIGITS)
        return col_fail(err, COL_EUNSUPPORTED, "ORC has no decimal of scale %" PRId64, scale);
    *field = (col_arrow_field){
        .shape = SHAPE_DECIMAL, .width = (unsigned)bits / 8, .number = COL_MAX(-scale, 0)};
    precision = COL_MAX(precision + field->number, scale);
    *type = type_decimal((unsigned)COL_MIN(precision, DECIMAL_MAX_DIGITS),
                         (unsigned)(scale + field->number));
    return COL_OK;
}

static col_status parse_union(col_arena *arena, const struct ArrowSchema *schema,
                              col_arrow_field *field, col_error *err) {
    int64_t ids[ARROW_UNION_TAGS];
    size_t count = read_numbers(schema->format + strlen("+us:"), ids, COL_COUNT(ids));
    if (!count || (int64_t)count != schema->n_children) return fail_format(schema->format, err);
    uint8_t *tags;
    ARENA_ARRAY(tags, arena, UINT8_MAX + 1, err);
    memset(tags, UINT8_MAX, UINT8_MAX + 1);
    for (size_t i = 0; i < count; i++) {
        if (ids[i] < 0 || ids[i] >= ARROW_UNION_TAGS) return fail_format(schema->format, err);
        tags[ids[i]] = (uint8_t)i;
    }
    field->shape = schema->format[2] == 's' ? SHAPE_SPARSE_UNION : SHAPE_DENSE_UNION;
    field->tags = tags;
    return COL_OK;
}

static col_status fail_unsupported(const char *format, col_error *err) {
    const char *rest = format;
    const char *what = take_prefix(&rest, "tt")   ? "times of day"
                       : take_prefix(&rest, "tD") ? "durations"
                       : take_prefix(&rest, "ti") ? "intervals"
                                                  : "this Arrow type";
    return col_fail(err, COL_EUNSUPPORTED,
                    "ORC has no type for %s (format \"%.60s\"); cast it to an integer or a string",
                    what, format);
}

/* Sets the shape and the kind, and says how many children the format calls for. */
static col_status parse_format(col_arena *arena, const struct ArrowSchema *schema,
                               col_arrow_field *field, col_type *type, int *children,
                               col_error *err) {
    const char *format = schema->format, *rest = format;
    for (size_t i = 0; i < COL_COUNT(plain_formats); i++) {
        const struct plain_format *plain = &plain_formats[i];
        if (strcmp(format, plain->format) != 0) continue;
        *field = (col_arrow_field){.shape = plain->shape, .width = plain->width};
        *type =
            plain->kind == KIND_DECIMAL ? type_decimal(UINT64_DIGITS, 0) : type_make(plain->kind);
        *children = plain->children;
        return COL_OK;
    }
    if (take_prefix(&rest, "d:")) return parse_decimal(format, field, type, err);
    if (take_prefix(&rest, "+us:") || take_prefix(&rest, "+ud:")) {
        *type = type_make(KIND_UNION);
        *children = -1;
        return parse_union(arena, schema, field, err);
    }
    if (take_prefix(&rest, "ts")) {
        const char *letters = ARROW_UNIT_LETTERS;
        const char *unit = *rest ? strchr(letters, *rest) : NULL;
        if (!unit || rest[1] != ':') return fail_format(format, err);
        *field = (col_arrow_field){.shape = SHAPE_TIMESTAMP,
                                   .width = 8,
                                   .number = ticks_per_second((col_time_unit)(unit - letters))};
        *type = type_make(rest[2] ? KIND_INSTANT : KIND_TIMESTAMP);
        return COL_OK;
    }
    bool is_list = take_prefix(&rest, "+w:");
    if (!is_list && !take_prefix(&rest, "w:")) return fail_unsupported(format, err);
    field->shape = is_list ? SHAPE_FIXED_LIST : SHAPE_FIXED_STRING;
    *type = type_make(is_list ? KIND_LIST : KIND_BINARY);
    *children = is_list;
    return read_numbers(rest, &field->number, 1) && field->number >= 0 ? COL_OK
                                                                       : fail_format(format, err);
}

static col_str take_counted(const char **at) {
    col_str text = {*at + sizeof(int32_t), load_u32(*at)};
    *at = text.ptr + text.len;
    return text;
}

/* Narrows a string to the char or varchar that its field's metadata names, if any. */
static col_status apply_metadata(col_arena *arena, const char *metadata, col_type *type,
                                 col_error *err) {
    if (!metadata || type->kind != KIND_STRING) return COL_OK;
    const char *at = metadata + sizeof(int32_t);
    for (int32_t pairs = (int32_t)load_u32(metadata); pairs > 0; pairs--) {
        col_str key = take_counted(&at);
        col_str value = take_counted(&at);
        if (!str_equal(key, str_from(ARROW_TYPE_KEY))) continue;
        const char *text = arena_copy(arena, value.ptr, value.len);
        COL_TRY_ALLOC(text, err);
        col_type *named;
        COL_TRY_WITHIN(type_parse(arena, text, &named, err), err, "metadata " ARROW_TYPE_KEY);
        if (!type_is_text(named))
            return col_fail(err, COL_EINVAL,
                            "metadata " ARROW_TYPE_KEY ": %.60s is not a string type", text);
        *type = *named;
    }
    return COL_OK;
}

static col_status parse_field(parser *p, const struct ArrowSchema *schema, unsigned depth,
                              col_arrow_field *field, col_type *type, col_error *err);

/* A dictionary or runs: integers that lead to values, whose type is the field's. */
static col_status parse_indirect(parser *p, const struct ArrowSchema *integers,
                                 const struct ArrowSchema *values, unsigned depth,
                                 col_arrow_field *field, col_type *type, col_error *err) {
    col_type *integer_type;
    ARENA_NEW(integer_type, p->arena, 1, err);
    ARENA_NEW(field->children, p->arena, 2, err);
    field->child_count = 2;
    COL_TRY(parse_field(p, integers, depth, &field->children[0], integer_type, err));
    col_arrow_shape shape = field->children[0].shape;
    if (shape != SHAPE_SIGNED && shape != SHAPE_UNSIGNED) return fail_format(integers->format, err);
    *integer_type = type_make(KIND_BIGINT);
    return parse_field(p, values, depth, &field->children[1], type, err);
}

static col_status parse_children(parser *p, const struct ArrowSchema *schema, unsigned depth,
                                 col_arrow_field *field, col_type *type, col_error *err) {
    type->child_count = field->child_count = (uint32_t)schema->n_children;
    ARENA_NEW(field->children, p->arena, field->child_count, err);
    ARENA_NEW(type->children, p->arena, type->child_count, err);
    for (uint32_t i = 0; i < type->child_count; i++) {
        const struct ArrowSchema *child = schema->children[i];
        const char *name = child && child->name ? child->name : "";
        col_status status =
            parse_field(p, child, depth, &field->children[i], &type->children[i], err);
        if (status == COL_ELIMIT && depth > 1) return status; /* Its path would bury the cause. */
        COL_TRY_WITHIN(status, err, "%s %.120s", depth > 1 ? "field" : "column", name);
        if (type->kind == KIND_STRUCT)
            COL_TRY_ALLOC(type->children[i].name = arena_strdup(p->arena, name), err);
    }
    if (type->kind != KIND_MAP) return COL_OK;
    col_type *entries = type->children;
    if (field->children[0].shape != SHAPE_STRUCT || entries->child_count != 2)
        return fail_format(schema->format, err);
    type->children = entries->children;
    type->child_count = 2;
    type->children[0].name = type->children[1].name = NULL;
    return COL_OK;
}

static col_status parse_field(parser *p, const struct ArrowSchema *schema, unsigned depth,
                              col_arrow_field *field, col_type *type, col_error *err) {
    if (!schema || !schema->format || schema->n_children < 0 ||
        (schema->n_children && !schema->children))
        return col_fail(err, COL_EINVAL, "malformed Arrow schema");
    /* Arrow may spend three nodes on one of ours; type_link applies the exact limits. */
    if (depth > 3 * LIMIT_TYPE_DEPTH || ++p->nodes > (size_t)3 * LIMIT_COLUMNS ||
        schema->n_children > LIMIT_COLUMNS)
        return col_fail(err, COL_ELIMIT, "a schema may have %d types, nested %d deep",
                        LIMIT_COLUMNS, LIMIT_TYPE_DEPTH);
    if (schema->dictionary) {
        struct ArrowSchema codes = {.format = schema->format};
        field->shape = SHAPE_DICTIONARY;
        COL_TRY(parse_indirect(p, &codes, schema->dictionary, depth + 1, field, type, err));
    } else {
        int children = 0;
        COL_TRY(parse_format(p->arena, schema, field, type, &children, err));
        if (children >= 0 && children != schema->n_children)
            return fail_format(schema->format, err);
        if (field->shape == SHAPE_RUNS)
            COL_TRY(parse_indirect(p, schema->children[0], schema->children[1], depth + 1, field,
                                   type, err));
        else if (children)
            COL_TRY(parse_children(p, schema, depth + 1, field, type, err));
    }
    field->type = type;
    return apply_metadata(p->arena, schema->metadata, type, err);
}

col_status arrow_parse_schema(col_arena *arena, const struct ArrowSchema *schema,
                              col_arrow_field *out, col_error *err) {
    if (!schema->format || strcmp(schema->format, "+s") != 0 || schema->dictionary)
        return col_fail(err, COL_EINVAL,
                        "the Arrow schema must be a struct with a field per column");
    parser p = {.arena = arena};
    col_type *type;
    ARENA_NEW(type, arena, 1, err);
    COL_TRY(parse_field(&p, schema, 0, out, type, err));
    return type_link(type, err);
}
