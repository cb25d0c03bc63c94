#include "expr/ranges.h"

#include "base/bytes.h"

static int compare_edges(col_form form, const col_edge *a, const col_edge *b) {
    int order = value_compare(form, &a->value, &b->value);
    return order ? order : a->after - b->after;
}

/* Takes edges in order. Two in one place enclose nothing, and cancel. */
static void add_edge(col_ranges *set, col_edge *edges, col_edge edge) {
    if (set->edge_count && compare_edges(set->form, &edges[set->edge_count - 1], &edge) == 0)
        set->edge_count--;
    else
        edges[set->edge_count++] = edge;
    set->edges = edges;
}

static col_status index_points(col_arena *arena, col_ranges *set, col_error *err) {
    size_t count = set->edge_count / 2;
    if (!count || set->edge_count % 2) return COL_OK;
    for (size_t i = 0; i < set->edge_count; i += 2)
        if (value_compare(set->form, &set->edges[i].value, &set->edges[i + 1].value)) return COL_OK;
    col_value *points;
    ARENA_ARRAY(points, arena, count, err);
    for (size_t i = 0; i < count; i++) points[i] = set->edges[2 * i].value;
    set->points = points;
    if (set->edge_count <= FEW_EDGES) return COL_OK;

    uint32_t *table; /* Mostly empty, so that a row that misses seldom compares anything. */
    set->table_mask = low_bits(bit_width(COL_MAX(4 * count, 1023)));
    ARENA_NEW(table, arena, set->table_mask + 1, err);
    for (size_t i = 0; i < count; i++) {
        uint64_t place = point_hash(set->form, &points[i]);
        while (table[place & set->table_mask]) place++;
        table[place & set->table_mask] = (uint32_t)i + 1;
    }
    set->table = table;
    return COL_OK;
}

col_status ranges_compare(col_arena *arena, col_form form, col_comparison comparison,
                          col_value value, col_ranges *out, col_error *err) {
    col_edge *edges;
    ARENA_ARRAY(edges, arena, 2, err);
    *out = (col_ranges){.form = form,
                        .starts_inside =
                            comparison == COL_NE || comparison == COL_LT || comparison == COL_LE};
    if (comparison != COL_LE && comparison != COL_GT)
        add_edge(out, edges, (col_edge){value, false});
    if (comparison != COL_LT && comparison != COL_GE) add_edge(out, edges, (col_edge){value, true});
    return index_points(arena, out, err);
}

col_status ranges_prefix(col_arena *arena, col_str prefix, col_ranges *out, col_error *err) {
    col_edge *edges;
    ARENA_ARRAY(edges, arena, 2, err);
    *out = (col_ranges){.form = FORM_STR, .starts_inside = !prefix.len};
    if (prefix.len) add_edge(out, edges, (col_edge){.value.str = prefix});
    /* The first string past them all: the prefix with its last byte that can grow made larger. */
    while (prefix.len && (uint8_t)prefix.ptr[prefix.len - 1] == 0xff) prefix.len--;
    if (!prefix.len) return COL_OK;
    char *past = arena_copy(arena, prefix.ptr, prefix.len);
    COL_TRY_ALLOC(past, err);
    past[prefix.len - 1] = (char)((uint8_t)past[prefix.len - 1] + 1);
    add_edge(out, edges, (col_edge){.value.str = {past, prefix.len}});
    return COL_OK;
}

typedef struct {
    const col_edge *edge;
    col_form form;
    bool enters;
} col_crossing;

static int compare_crossings(const void *a, const void *b) {
    const col_crossing *first = a, *second = b;
    return compare_edges(first->form, first->edge, second->edge);
}

/* Sweeps over all the edges in order, counting the sets that it is inside. */
col_status ranges_combine(col_arena *arena, const col_ranges *const *sets, size_t count,
                          size_t quorum, col_ranges *out, col_error *err) {
    size_t total = 0, inside = 0;
    for (size_t i = 0; i < count; i++) total += sets[i]->edge_count;
    col_crossing *crossings;
    col_edge *edges;
    ARENA_ARRAY(crossings, arena, total, err);
    ARENA_ARRAY(edges, arena, total, err);
    for (size_t i = 0, next = 0; i < count; i++) {
        inside += sets[i]->starts_inside;
        for (size_t e = 0; e < sets[i]->edge_count; e++)
            crossings[next++] =
                (col_crossing){&sets[i]->edges[e], sets[i]->form, ranges_inside(sets[i], e + 1)};
    }
    qsort(crossings, total, sizeof *crossings, compare_crossings);

    *out = (col_ranges){.form = sets[0]->form, .starts_inside = inside >= quorum};
    for (size_t i = 0; i < total; i++) {
        inside = crossings[i].enters ? inside + 1 : inside - 1;
        if ((inside >= quorum) != ranges_inside(out, out->edge_count))
            add_edge(out, edges, *crossings[i].edge);
    }
    return index_points(arena, out, err);
}

col_status ranges_map(col_arena *arena, col_ranges *set, col_edge_map map, const col_type *from,
                      const col_type *to, col_error *err) {
    col_ranges moved = {.form = to->form, .starts_inside = set->starts_inside};
    col_edge *edges;
    ARENA_ARRAY(edges, arena, set->edge_count, err);
    for (size_t i = 0; i < set->edge_count; i++) {
        col_edge edge = set->edges[i];
        col_edge_place place = map(from, to, &edge);
        if (place == EDGE_BELOW_ALL) moved.starts_inside = !moved.starts_inside;
        if (place == EDGE_MOVED) add_edge(&moved, edges, edge);
    }
    *set = moved;
    return index_points(arena, set, err);
}

size_t ranges_rank(const col_ranges *set, const col_value *value) {
    size_t low = 0, high = set->edge_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = value_compare(set->form, &set->edges[middle].value, value);
        if (order < 0 || (order == 0 && !set->edges[middle].after))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
