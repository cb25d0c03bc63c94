/* Expressions as they were written, before names and types are known. See docs/expressions.md.
 *
 * Trees live in an arena, borrow nothing from the text, and are never changed once built, so they
 * may share subtrees. None is deeper than LIMIT_EXPR_DEPTH, so code may recurse over them. */
#pragma once

#include "expr/lexer.h"
#include "expr/list.h"
#include "type/type.h"

enum {
    LIMIT_EXPR_DEPTH = 256, /* A chain of ANDs or of ORs is one level, however long. */
    LIMIT_EXPR_NODES = 1 << 21
};

#define syntax_fail_depth(err)                                                                     \
    col_fail(err, COL_ELIMIT, "the expression is nested more than %d deep", LIMIT_EXPR_DEPTH)
#define syntax_fail_size(err)                                                                      \
    col_fail(err, COL_ELIMIT, "the expression has more than %d terms", LIMIT_EXPR_NODES)

typedef enum {
    SYNTAX_COLUMN,  /* name, path */
    SYNTAX_LITERAL, /* literal */
    SYNTAX_CALL,    /* name(operands); count(*) has no operands */
    SYNTAX_CAST,    /* operand AS type */
    SYNTAX_CASE,    /* when, then, when, then, ..., else */
    SYNTAX_NEGATE,
    SYNTAX_ADD,
    SYNTAX_SUBTRACT,
    SYNTAX_MULTIPLY,
    SYNTAX_DIVIDE,
    SYNTAX_REMAINDER,
    SYNTAX_COMPARE, /* comparison */
    SYNTAX_BETWEEN, /* value, low, high */
    SYNTAX_IN,      /* value, candidates... */
    SYNTAX_LIKE,    /* value, pattern */
    SYNTAX_IS_NULL,
    SYNTAX_NOT, /* Also stands for NOT IN, IS NOT NULL and the like. */
    SYNTAX_AND, /* Two or more operands. */
    SYNTAX_OR,
} col_syntax_kind;

typedef struct col_syntax {
    col_syntax_kind kind;
    uint32_t depth, nodes; /* Both 1 for a leaf. A shared subtree counts each time it is used. */
    uint64_t hash;         /* Equal trees have equal hashes. 0 is unknown. */
    const struct col_syntax **operands;
    size_t operand_count;
    /* A column's dotted path, unquoted; or a function's name in lower case. */
    const char *name;
    const char **path; /* The parts of a column's name; none if only the dotted path is known. */
    size_t path_count;
    uint32_t position; /* From 1, of a column that `*` stands for, since names may repeat. */
    bool distinct;     /* As in count(DISTINCT x). */
    col_comparison comparison;
    col_scalar literal;
    const col_type *type;
} col_syntax;

typedef struct { /* Starts zeroed, and grows by LIST_APPEND. */
    const col_syntax **items;
    size_t count;
} col_syntax_list;

/* Parses one expression, and leaves the lexer at the first token that cannot continue it. */
COL_NODISCARD col_status syntax_parse(col_arena *arena, col_lexer *lexer, const col_syntax **out,
                                      col_error *err);

typedef struct {
    const col_syntax *syntax; /* NULL for `*`. */
    const char *alias; /* Or NULL. Of `t.*` it is t, which the caller must check and clear. */
} col_select_item;

/* "EXPR [[AS] NAME], *, ...". Leaves the lexer after the last item. */
COL_NODISCARD col_status select_list_parse(col_arena *arena, col_lexer *lexer,
                                           col_select_item **items, size_t *count, col_error *err);
/* Replaces each `*` by the schema's columns, and gives each item without an alias one: a column's
 * own name, or else the expression's text. */
COL_NODISCARD col_status select_list_expand(col_arena *arena, const col_type *schema,
                                            col_select_item **items, size_t *count, col_error *err);

/* A reference to one of the schema's own columns. */
COL_NODISCARD col_status syntax_column(col_arena *arena, const char *name, const col_syntax **out,
                                       col_error *err);
/* A node like `model` over other operands, for rewriting a tree. The array is copied. */
COL_NODISCARD col_status syntax_make(col_arena *arena, const col_syntax *model,
                                     const col_syntax *const *operands, size_t count,
                                     const col_syntax **out, col_error *err);

COL_NODISCARD col_status syntax_copy(col_arena *arena, const col_syntax *syntax,
                                     const col_syntax **out, col_error *err);

/* The node of the schema that a SYNTAX_COLUMN names. The error suggests the nearest name. */
COL_NODISCARD col_status syntax_find_column(const col_syntax *column, const col_type *schema,
                                            const col_type **out, col_error *err);
enum { AGGREGATE_NAME_COUNT = 6 };
extern const char *const aggregate_names[AGGREGATE_NAME_COUNT];
/* A call of one of those. Its operands are not checked. */
bool syntax_is_aggregate(const col_syntax *syntax);
bool syntax_has_aggregate(const col_syntax *syntax); /* Here or anywhere below. */
/* The same operations on the same columns of the schema, however those are spelled. Names that
 * the schema lacks are equal if they differ only in case. */
bool syntax_equal(const col_type *schema, const col_syntax *a, const col_syntax *b);
/* Appends SQL that parses back to an equal tree. */
void syntax_print(const col_syntax *syntax, col_buf *out);

/* How tightly operators hold their operands. */
typedef enum {
    PRECEDENCE_OR,
    PRECEDENCE_AND,
    PRECEDENCE_NOT,
    PRECEDENCE_TEST,
    PRECEDENCE_SUM,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_SIGN,
    PRECEDENCE_ATOM
} col_precedence;

typedef struct {
    const char *symbol; /* NULL for a kind that is no operator. */
    col_precedence precedence;
} col_operator;
extern const col_operator operator_table[SYNTAX_OR + 1];
extern const char *const comparison_symbols[COL_GE + 1];

/* The public col_filter is a tree that owns its arena. */
struct col_filter {
    const col_syntax *root;
    col_arena arena;
    const char *fault; /* What a builder refused. It cannot report that, so binding does. */
    col_status fault_status;
    col_syntax *chain; /* The latest AND or OR, which grows in place while it is the root, */
    const col_syntax **room, **room_end; /* within this array. */
};

/* A filter that borrows the tree, and needs no freeing. */
static inline col_filter filter_wrap(const col_syntax *root) {
    return (col_filter){.root = root};
}
