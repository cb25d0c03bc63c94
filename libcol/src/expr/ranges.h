/* Sets of values: the one normal form of =, <, BETWEEN, IN, LIKE 'prefix%' and whatever AND, OR and
 * NOT make of them. Rows and indexes are tested against the same set, so they cannot disagree.
 *
 * A set is a sorted list of edges, each just before or just after a value. Membership flips at
 * every edge:    x = 3 OR x > 7    is    outside, [3, 3], outside, (7, ... */
#pragma once

#include "type/value.h"

typedef struct {
    col_value value;
    bool after;
} col_edge;

typedef struct { /* Immutable. Borrows its strings. */
    col_form form;
    bool starts_inside;
    size_t edge_count;
    const col_edge *edges;
    /* When the edges only fence off single values: those edge_count / 2 values; otherwise NULL. */
    const col_value *points;
    /* For many points: their numbers from 1, under open addressing by point_hash. */
    const uint32_t *table;
    size_t table_mask;
} col_ranges;

enum { FEW_EDGES = 8 }; /* Up to here, a pass over the rows for each range beats a search. */

/* The values x for which "x comparison value" holds. */
COL_NODISCARD col_status ranges_compare(col_arena *arena, col_form form, col_comparison comparison,
                                        col_value value, col_ranges *out, col_error *err);
COL_NODISCARD col_status ranges_prefix(col_arena *arena, col_str prefix, col_ranges *out,
                                       col_error *err);
/* The values that are in at least `quorum` of the sets: 1 for a union, all for an intersection. */
COL_NODISCARD col_status ranges_combine(col_arena *arena, const col_ranges *const *sets,
                                        size_t count, size_t quorum, col_ranges *out,
                                        col_error *err);

typedef enum { EDGE_BELOW_ALL, EDGE_MOVED, EDGE_ABOVE_ALL } col_edge_place;

/* Moves an edge among values of type `from` to where it falls among those of type `to`. It must
 * keep edges in order, though it may make them meet. */
typedef col_edge_place (*col_edge_map)(const col_type *from, const col_type *to, col_edge *edge);
COL_NODISCARD col_status ranges_map(col_arena *arena, col_ranges *set, col_edge_map map,
                                    const col_type *from, const col_type *to, col_error *err);

/* Integers, the commonest points by far, take a hash that costs one multiplication. */
COL_INLINE uint64_t point_hash(col_form form, const col_value *value) {
    if (form != FORM_I64) return value_hash(form, value);
    uint64_t bits = (uint64_t)value->i64;
    return (bits ^ bits >> 32) * 0x9e3779b97f4a7c15 >> 32;
}

size_t ranges_rank(const col_ranges *set, const col_value *value); /* The edges below the value. */

static inline bool ranges_inside(const col_ranges *set, size_t rank) {
    return set->starts_inside != (rank & 1);
}
