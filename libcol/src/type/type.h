/* Types and schemas. A schema is a struct type whose children are the columns.
 *
 * ORC's nineteen kinds share five flat physical forms, so that the rest of the library is written
 * once per form and not once per kind. Narrower widths exist only in files and in Arrow batches. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

/* Numbered as in the file. */
typedef enum {
    KIND_BOOLEAN,
    KIND_TINYINT,
    KIND_SMALLINT,
    KIND_INT,
    KIND_BIGINT,
    KIND_FLOAT,
    KIND_DOUBLE,
    KIND_STRING,
    KIND_BINARY,
    KIND_TIMESTAMP, /* A wall-clock time. */
    KIND_LIST,
    KIND_MAP,
    KIND_STRUCT,
    KIND_UNION,
    KIND_DECIMAL,
    KIND_DATE,
    KIND_VARCHAR,
    KIND_CHAR,
    KIND_INSTANT, /* timestamp with local time zone, held as UTC. */
    KIND_COUNT
} col_kind;

typedef enum {
    FORM_BOOL,   /* uint8_t, 0 or 1 */
    FORM_I64,    /* Integers, dates in days since 1970, unscaled decimals of up to 18 digits. */
    FORM_I128,   /* Longer decimals, and timestamps as timestamp_make packs them. */
    FORM_F64,    /* Doubles, and floats widened. */
    FORM_STR,    /* col_str: strings, binary, and char without its padding. */
    FORM_LIST,   /* Lists, and maps, whose two children are the keys and the values. */
    FORM_STRUCT, /* No values of its own. */
    FORM_UNION,  /* uint8_t tags. */
} col_form;

typedef struct col_type {
    col_kind kind;
    col_form form;
    uint8_t precision, scale; /* Of a decimal. */
    uint32_t max_length;      /* Of char and varchar, in code points. */
    const char *name;         /* As a struct's field; otherwise NULL. */
    struct col_type *children;
    uint32_t child_count;
    /* Set by type_link. */
    uint32_t id;         /* In pre-order from the root, as ORC numbers columns. */
    uint32_t node_count; /* This node and all below it. */
    const struct col_type *parent;
} col_type;

typedef struct { /* What a kind is. */
    const char *name;
    col_form form;
    int64_t min, max; /* The range of an integer or a date. */
} col_kind_info;
extern const col_kind_info kind_table[KIND_COUNT];

enum { DECIMAL_I64_DIGITS = 18, DECIMAL_MAX_DIGITS = 38 };

col_type type_make(col_kind kind); /* With no name, parameters or children yet. */
col_type type_decimal(unsigned precision, unsigned scale);

static inline bool type_is_flat(const col_type *type) {
    return type->form <= FORM_STR;
}
static inline bool type_is_integer(const col_type *type) {
    return type->kind >= KIND_TINYINT && type->kind <= KIND_BIGINT;
}
static inline bool type_is_text(const col_type *type) {
    return type->form == FORM_STR && type->kind != KIND_BINARY;
}
static inline bool type_is_timestamp(const col_type *type) {
    return type->kind == KIND_TIMESTAMP || type->kind == KIND_INSTANT;
}

static inline size_t form_width(col_form form) { /* Bytes in one slot of a vector. */
    static const uint8_t widths[] = {1, 8, 16, 8, sizeof(col_str), 4, 0, 1};
    return widths[form];
}

/* Sets id, node_count and parent throughout a finished tree, and checks the limits on its size. */
COL_NODISCARD col_status type_link(col_type *root, col_error *err);
/* A deep copy, names included. Link the tree that it goes into afterwards. */
COL_NODISCARD col_status type_copy(col_arena *arena, const col_type *type, col_type *out,
                                   col_error *err);
/* Compares kinds, parameters and the names of fields, but not the names of a and b themselves. */
bool type_equal(const col_type *a, const col_type *b);
/* A struct's field: the only one spelled exactly so, or else the only one that matches ignoring
 * case. */
const col_type *type_field(const col_type *parent, col_str name);
bool names_match(col_str a, col_str b); /* Ignoring the case of ASCII letters. */
/* Describes why type_field found nothing, and returns COL_EINVAL. */
col_status type_no_such_field(const col_type *parent, col_str name, col_error *err);
/* A column by name, or a field within structs as "st.x". The error suggests the nearest name. */
COL_NODISCARD col_status type_find(const col_type *schema, const char *path, const col_type **out,
                                   col_error *err);
/* Appends the dotted path of a node of a linked tree, for people to read. */
void type_print_path(const col_type *node, col_buf *out);
/* Puts `column "st.x"` in front of a failure's message, and returns the status. */
col_status column_fail_within(const col_type *node, col_status status, col_error *err);

/* Hive's notation: "decimal(18,2)", "array<struct<a:int,`b c`:string>>". A schema is written as
 * its fields alone: "a:string,b:bigint". What is parsed comes back linked. */
COL_NODISCARD col_status type_parse(col_arena *arena, const char *text, col_type **out,
                                    col_error *err);
COL_NODISCARD col_status schema_parse(col_arena *arena, const char *text, col_type **out,
                                      col_error *err);
void type_print(const col_type *type, col_buf *out);
void schema_print(const col_type *schema, col_buf *out);
