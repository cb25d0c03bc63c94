/* What is known about one column within a row group, a stripe, a file or a table.
 *
 * Every field can be trusted: whatever a writer is known to get wrong was dropped or widened when
 * the file was read. Zeroed statistics know nothing. */
#pragma once

#include "type/value.h"

typedef struct {
    bool no_nulls;  /* No row is null, here or in a struct above. */
    bool no_values; /* Every row is null. */
    bool has_count;
    bool has_bounds; /* min <= value <= max in SQL's order, so max is NaN if a value may be. */
    bool exact;      /* The bounds are themselves values of the column. */
    bool has_sum;
    bool has_max_length;
    uint64_t count; /* Values that are not null. */
    uint64_t max_length;
    col_value min, max;
    /* f64 for floats; otherwise i128: the sum of numbers (unscaled), the count of trues, the bytes
     * of strings, or the elements of lists. */
    col_value sum;
} col_stats;

/* Of no rows at all: what merging starts from. */
col_stats stats_empty(void);
/* Of `rows` copies of one value or null. Borrows a string. */
col_stats stats_constant(const col_type *type, const col_datum *datum, uint64_t rows);
/* Makes *into describe the rows of both. It may borrow the strings of `other`. */
void stats_merge(const col_type *type, col_stats *into, const col_stats *other);
