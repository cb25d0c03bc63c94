/* Types in Hive's notation, with the other names that Spark, Trino and SQL give them. */
#include "base/limits.h"
#include "type/letters.h"
#include "type/type.h"
#include "type/utf8.h"

static const struct {
    const char *words;
    col_kind kind;
} aliases[] = {
    /* Tried in order, and before the kinds' own names, so longer phrases come first. */
    {"timestamp with local time zone", KIND_INSTANT},
    {"timestamp with time zone", KIND_INSTANT},
    {"timestamp without time zone", KIND_TIMESTAMP},
    {"double precision", KIND_DOUBLE},
    {"character varying", KIND_VARCHAR},
    {"timestamp_ltz", KIND_INSTANT},
    {"timestamptz", KIND_INSTANT},
    {"timestamp_ntz", KIND_TIMESTAMP},
    {"datetime", KIND_TIMESTAMP},
    {"bool", KIND_BOOLEAN},
    {"byte", KIND_TINYINT},
    {"short", KIND_SMALLINT},
    {"integer", KIND_INT},
    {"long", KIND_BIGINT},
    {"real", KIND_FLOAT},
    {"numeric", KIND_DECIMAL},
    {"dec", KIND_DECIMAL},
    {"text", KIND_STRING},
    {"character", KIND_CHAR},
    {"varbinary", KIND_BINARY},
    {"list", KIND_LIST},
    {"union", KIND_UNION},
};

typedef struct {
    col_arena *arena;
    col_str rest;
    col_error *err;
} col_notation;

static bool is_blank(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_word_char(char c) {
    return is_ascii_letter(c) || is_ascii_digit(c) || c == '_' || (uint8_t)c >= 0x80;
}

static bool is_bare_name_char(char c) {
    return !is_blank(c) && !strchr(":,<>`", c);
}

static bool take_mark(col_notation *n, char mark) {
    take_while(&n->rest, is_blank);
    return take_char(&n->rest, mark);
}

static col_status fail_expected(const col_notation *n, const char *what) {
    if (!n->rest.len) return col_fail(n->err, COL_EINVAL, "expected %s at the end", what);
    return col_fail(n->err, COL_EINVAL, "expected %s at \"%.*s\"", what, STR_QUOTE(n->rest));
}

/* Takes all the words, in any case and however they are spaced, or nothing. */
static bool take_words(col_str *text, const char *words) {
    col_str rest = *text;
    for (; *words; words++) {
        if (*words == ' ') {
            if (!take_while(&rest, is_blank).len) return false;
        } else if (!rest.len || ascii_lower(*take_bytes(&rest, 1).ptr) != *words) {
            return false;
        }
    }
    if (rest.len && is_word_char(*rest.ptr)) return false;
    *text = rest;
    return true;
}

static col_status read_kind(col_notation *n, col_kind *kind) {
    take_while(&n->rest, is_blank);
    for (size_t i = 0; i < COL_COUNT(aliases) + KIND_COUNT; i++) {
        bool alias = i < COL_COUNT(aliases);
        *kind = alias ? aliases[i].kind : (col_kind)(i - COL_COUNT(aliases));
        if (take_words(&n->rest, alias ? aliases[i].words : kind_table[*kind].name)) return COL_OK;
    }
    col_str word = take_while(&n->rest, is_word_char);
    if (!word.len) return fail_expected(n, "a type");
    return col_fail(n->err, COL_EINVAL,
                    "unknown type \"%.*s\"; the types are boolean, tinyint, smallint, int, bigint, "
                    "float, double, decimal(p,s), string, varchar(n), char(n), binary, date, "
                    "timestamp, timestamp with local time zone, array, map, struct and uniontype",
                    STR_QUOTE(word));
}

static col_status read_parameter(col_notation *n, const char *what, int64_t least, int64_t most,
                                 int64_t *out) {
    take_while(&n->rest, is_blank);
    if (!take_number(&n->rest, 1, 18, out)) return fail_expected(n, what);
    if (*out >= least && *out <= most) return COL_OK;
    return col_fail(n->err, COL_EINVAL, "%s must be from %" PRId64 " to %" PRId64 ", not %" PRId64,
                    what, least, most, *out);
}

static col_status read_decimal(col_notation *n, col_type *out) {
    int64_t precision = 10, scale = 0; /* As in Hive and Spark. */
    if (take_mark(n, '(')) {
        COL_TRY(read_parameter(n, "a decimal's precision", 1, DECIMAL_MAX_DIGITS, &precision));
        if (take_mark(n, ','))
            COL_TRY(read_parameter(n, "a decimal's scale", 0, precision, &scale));
        if (!take_mark(n, ')')) return fail_expected(n, "\")\"");
    }
    *out = type_decimal((unsigned)precision, (unsigned)scale);
    return COL_OK;
}

static col_status read_length(col_notation *n, col_type *out) {
    if (!take_mark(n, '(')) {
        if (out->kind == KIND_CHAR) return fail_expected(n, "a length, as in char(8),");
        *out = type_make(KIND_STRING); /* Trino's unbounded varchar. */
        return COL_OK;
    }
    int64_t length;
    COL_TRY(read_parameter(n, "a length", 1, INT32_MAX, &length));
    out->max_length = (uint32_t)length;
    return take_mark(n, ')') ? COL_OK : fail_expected(n, "\")\"");
}

/* Follows the opening backtick. Two backticks stand for one. */
static col_status read_quoted_name(col_notation *n, const char **out) {
    size_t end = 0;
    for (const char *text = n->rest.ptr; text[end] != '`' || text[end + 1] == '`'; end++) {
        if (!text[end]) return fail_expected(n, "a name that ends with \"`\"");
        end += text[end] == '`';
    }
    col_str quoted = take_bytes(&n->rest, end + 1);
    char *name;
    ARENA_NEW(name, n->arena, end + 1, n->err);
    *out = name;
    for (size_t i = 0; i < end; i += quoted.ptr[i] == '`' ? 2 : 1) *name++ = quoted.ptr[i];
    return COL_OK;
}

/* A name and its colon, which Spark's "a INT, b STRING" leaves out. */
static col_status read_name(col_notation *n, const char **out) {
    if (take_mark(n, '`')) {
        COL_TRY(read_quoted_name(n, out));
        take_mark(n, ':');
        return COL_OK;
    }
    col_str name = take_while(&n->rest, is_bare_name_char);
    if (!name.len) return fail_expected(n, "a name");
    /* Before a colon, a name may have spaces in it. */
    size_t more = strcspn(n->rest.ptr, ":,<>`");
    if (n->rest.ptr[more] == ':') name.len += take_bytes(&n->rest, more).len;
    while (is_blank(name.ptr[name.len - 1])) name.len--;
    take_mark(n, ':');
    COL_TRY_ALLOC(*out = arena_copy(n->arena, name.ptr, name.len), n->err);
    return COL_OK;
}

static col_status read_type(col_notation *n, unsigned depth, col_type *out);

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static col_status check_names_differ(col_notation *n, const col_type *parent) {
    const char **names;
    ARENA_ARRAY(names, n->arena, parent->child_count, n->err);
    for (uint32_t i = 0; i < parent->child_count; i++) names[i] = parent->children[i].name;
    qsort((void *)names, parent->child_count, sizeof *names, compare_names);
    for (uint32_t i = 1; i < parent->child_count; i++)
        if (strcmp(names[i - 1], names[i]) == 0)
            return col_fail(n->err, COL_EINVAL, "the name \"%s\" is given twice", names[i]);
    return COL_OK;
}

static col_status read_children(col_notation *n, unsigned depth, col_type *parent) {
    size_t capacity = 0;
    do {
        if (parent->child_count == LIMIT_COLUMNS)
            return col_fail(n->err, COL_ELIMIT, "a schema may have at most %d columns",
                            LIMIT_COLUMNS);
        if (parent->child_count == capacity) {
            const col_type *old = parent->children;
            capacity = COL_MAX(2 * capacity, 2);
            ARENA_ARRAY(parent->children, n->arena, capacity, n->err);
            if (old) memcpy(parent->children, old, parent->child_count * sizeof *old);
        }
        col_type *child = &parent->children[parent->child_count++];
        const char *name = NULL;
        if (parent->kind == KIND_STRUCT) COL_TRY(read_name(n, &name));
        col_status status = read_type(n, depth + 1, child);
        if (status == COL_EINVAL && name) error_prefix(n->err, "\"%s\"", name);
        COL_TRY(status);
        child->name = name;
    } while (take_mark(n, ','));
    return parent->kind == KIND_STRUCT ? check_names_differ(n, parent) : COL_OK;
}

static col_status read_nested(col_notation *n, unsigned depth, col_type *out) {
    if (!take_mark(n, '<')) return fail_expected(n, "\"<\"");
    if (out->kind == KIND_STRUCT && take_mark(n, '>')) return COL_OK;
    COL_TRY(read_children(n, depth, out));
    if (!take_mark(n, '>')) return fail_expected(n, "\",\" or \">\"");
    if (out->kind == KIND_LIST && out->child_count != 1)
        return col_fail(n->err, COL_EINVAL, "an array takes one type, as in array<int>");
    if (out->kind == KIND_MAP && out->child_count != 2)
        return col_fail(n->err, COL_EINVAL, "a map takes two types, as in map<string,int>");
    return COL_OK;
}

static col_status read_type(col_notation *n, unsigned depth, col_type *out) {
    if (depth > LIMIT_TYPE_DEPTH)
        return col_fail(n->err, COL_ELIMIT, "types may nest at most %d deep", LIMIT_TYPE_DEPTH);
    col_kind kind;
    COL_TRY(read_kind(n, &kind));
    if (kind == KIND_DECIMAL) return read_decimal(n, out);
    *out = type_make(kind);
    if (kind == KIND_CHAR || kind == KIND_VARCHAR) return read_length(n, out);
    return type_is_flat(out) ? COL_OK : read_nested(n, depth, out);
}

static col_status read_all(col_notation *n, bool fields_only, col_type **out) {
    col_type *root;
    ARENA_NEW(root, n->arena, 1, n->err);
    *root = type_make(KIND_STRUCT);
    COL_TRY(fields_only ? read_children(n, 0, root) : read_type(n, 0, root));
    take_while(&n->rest, is_blank);
    if (n->rest.len) return fail_expected(n, fields_only ? "\",\"" : "nothing more");
    COL_TRY(type_link(root, n->err));
    *out = root;
    return COL_OK;
}

col_status type_parse(col_arena *arena, const char *text, col_type **out, col_error *err) {
    return read_all(&(col_notation){arena, str_from(text), err}, false, out);
}

col_status schema_parse(col_arena *arena, const char *text, col_type **out, col_error *err) {
    col_notation n = {arena, str_from(text), err}, ahead = n;
    take_while(&ahead.rest, is_blank);
    bool wrapped = take_words(&ahead.rest, "struct") && take_mark(&ahead, '<'); /* As ORC prints. */
    return read_all(&n, !wrapped, out);
}

/* ---- Printing ---- */

static void print_name(const char *name, col_buf *out) {
    col_str rest = str_from(name);
    if (take_while(&rest, is_word_char).len && !rest.len) {
        buf_puts(out, name);
        return;
    }
    buf_push(out, '`');
    for (; *name; name++) {
        if (*name == '`') buf_push(out, '`');
        buf_push(out, (uint8_t)*name);
    }
    buf_push(out, '`');
}

void schema_print(const col_type *schema, col_buf *out) {
    for (uint32_t i = 0; i < schema->child_count; i++) {
        if (i) buf_push(out, ',');
        if (schema->kind == KIND_STRUCT) {
            print_name(schema->children[i].name, out);
            buf_push(out, ':');
        }
        type_print(&schema->children[i], out);
    }
}

void type_print(const col_type *type, col_buf *out) {
    buf_puts(out, kind_table[type->kind].name);
    if (type->kind == KIND_DECIMAL) {
        buf_printf(out, "(%u,%u)", type->precision, type->scale);
    } else if (type->kind == KIND_CHAR || type->kind == KIND_VARCHAR) {
        buf_printf(out, "(%" PRIu32 ")", type->max_length);
    } else if (!type_is_flat(type)) {
        buf_push(out, '<');
        schema_print(type, out);
        buf_push(out, '>');
    }
}
