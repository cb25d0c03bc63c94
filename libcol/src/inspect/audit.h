/* One column of one stripe, held against what its indexes claim as its values go by. */
#pragma once

#include "format/stripe.h"
#include "index/tally.h"

typedef struct { /* A kind of lie: how many row groups tell it, and the first of them. */
    uint64_t groups;
    size_t last_group;
    col_buf first;
} col_lie;

typedef struct { /* Starts zeroed. */
    const col_stripe *stripe;
    const col_type *type;
    const col_index_entry *entries;
    const col_bloom *blooms;
    const uint8_t *filter;
    uint32_t filter_pages;

    size_t group;
    col_tally in_group, in_stripe;
    col_sketch sketch; /* Only if the file has one to compare with. */
    col_lie stats_lie, bloom_lie, filter_lie;
} col_audit;

/* Loads the indexes into the arena, and verifies the checksums of all the column's streams. */
COL_NODISCARD col_status audit_open(col_audit *audit, col_file_reader *reader,
                                    const col_stripe *stripe, const col_type *column,
                                    col_arena *arena, col_error *err);
void audit_restart(col_audit *audit); /* Forgets all the values seen. */
COL_NODISCARD col_status audit_values(col_audit *audit, const col_vector *vector,
                                      col_arena *scratch, col_error *err);
COL_NODISCARD col_status audit_end_group(col_audit *audit, col_arena *scratch, col_error *err);
void audit_free(col_audit *audit);

/* Whether statistics claim something that is not so. If `why` is not NULL, says what there. */
bool stats_are_untrue(const col_type *column, const col_stats *claimed, const col_stats *actual,
                      col_buf *why);
