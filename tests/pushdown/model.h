/* A plain model of SQL's conditions that shares no logic with expr/: it holds every cell in a wide
 * form and goes row by row. It makes up predicates, and checks a reader's answers to them. */
#pragma once

#include "scan/scan.h"
#include "support/test.h"

typedef struct {
    bool is_null;
    col_value value;
    /* Numbers: the whole part, and the fraction times 10^38. Times: seconds and nanoseconds. */
    col_i128 whole, fraction;
    double real;
    bool is_number; /* Of text. */
} cell;

typedef struct {
    const col_type *type; /* A column, or a field within structs. */
    const char *sql;
    cell *cells;
    bool odd_numbers; /* Text with numbers that the model cannot read. */
} model_column;

typedef struct {
    col_arena arena;
    model_column *columns;
    size_t column_count, rows, capacity;
} model;

typedef struct {
    uint64_t predicates, with_rows;
    uint64_t by_min_max, by_nulls, by_bloom; /* Files, stripes and row groups skipped. */
} tally;

/* With room for `capacity` rows of the first few dozen columns and fields. Borrows the schema. */
void model_start(model *m, const col_type *schema, size_t capacity);
void model_add(model *m, const col_vector *vectors, size_t rows); /* One for each model column. */
col_status model_load(model *m, col_reader *reader, col_error *error);

/* Fails the test unless each gives the model's rows, in order, with pushdown and without. */
void check_predicates(const model *m, col_reader *reader, size_t count, uint64_t *seed,
                      tally *sums);
size_t predicate_count(size_t usual); /* COL_TEST_PREDICATES, if that is set. */
void tally_print(const tally *sums);

typedef enum { IS_FALSE, IS_NULL, IS_TRUE } truth; /* So that AND is min, and OR is max. */

typedef struct {
    const model *model;
    uint64_t *seed;
    col_arena arena;
    col_buf sql;
    uint64_t columns_used;
} predicate;

cell cell_of(const col_type *type, col_value value);
/* Appends a random condition to p->sql, and returns its truth for each row. */
truth *random_condition(predicate *p, unsigned depth);
