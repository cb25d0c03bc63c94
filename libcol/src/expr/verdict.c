/* Testing conditions on indexes. The answer for each node is the set of outcomes that some row
 * might give. Leaving out one that can happen loses rows; adding one only costs a read. */
#include "expr/evaluate.h"

typedef unsigned col_outcomes;
enum { MAY_BE_TRUE = 1, MAY_BE_FALSE = 2, MAY_BE_NULL = 4, MAY_FAIL = 8 };
enum { MOST_SAMPLES = 32 };

static col_outcomes anything(const col_expr *expr) {
    return MAY_BE_TRUE | MAY_BE_FALSE | MAY_BE_NULL | (expr->can_fail ? MAY_FAIL : 0);
}

/* ---- Columns that hold one value: evaluate the condition on every row that there could be ---- */

typedef struct {
    const col_type *type;
    col_datum options[3];
    size_t count;
} col_domain;

static const col_type *slot_type(const col_expr *expr, uint32_t slot) {
    if (expr->kind == EXPR_COLUMN) return expr->slots[0] == slot ? expr->type : NULL;
    const col_type *type = NULL;
    for (size_t i = 0; i < expr->operand_count && !type; i++)
        type = slot_type(expr->operands[i], slot);
    return type;
}

/* False if the column may hold many values. */
static bool list_options(const col_type *type, const col_stats *stats, col_domain *out) {
    *out = (col_domain){.type = type};
    if (!stats->no_nulls) out->options[out->count++].is_null = true;
    if (stats->no_values) return out->count > 0;
    if (!stats->has_bounds || !type_is_flat(type) ||
        value_compare(type->form, &stats->min, &stats->max))
        return false;
    out->options[out->count++].value = stats->min;
    /* The zeros are equal, but a cast to text tells them apart. */
    if (type->form == FORM_F64 && stats->min.f64 == 0)
        out->options[out->count++].value.f64 = -stats->min.f64;
    return true;
}

/* Each option for `run` rows in turn, over and over. */
static col_status sample_column(col_arena *arena, const col_domain *domain, size_t run, size_t rows,
                                col_vector *out) {
    if (domain->count == 1)
        return vector_constant(arena, domain->type, domain->options, rows, out, NULL);
    col_vector options[COL_COUNT(domain->options)];
    uint32_t *picks;
    ARENA_ARRAY(picks, arena, rows, NULL);
    for (size_t i = 0; i < domain->count; i++)
        COL_TRY(vector_constant(arena, domain->type, &domain->options[i], 1, &options[i], NULL));
    for (size_t row = 0; row < rows; row++) picks[row] = (uint32_t)(row / run % domain->count);
    COL_TRY(vector_concat(arena, options, domain->count, out, NULL));
    return vector_take(arena, out, picks, rows, out, NULL);
}

static col_status try_samples(const col_expr *expr, const col_stats *stats, col_arena *arena,
                              col_outcomes *out) {
    if (expr->slot_count > TRACKED_SLOTS) return COL_EUNSUPPORTED;
    col_domain domains[TRACKED_SLOTS];
    col_batch batch = {.rows = 1};
    for (size_t i = 0; i < expr->slot_count; i++) {
        uint32_t slot = expr->slots[i];
        if (!list_options(slot_type(expr, slot), &stats[slot], &domains[i]))
            return COL_EUNSUPPORTED;
        batch.rows *= domains[i].count;
        batch.column_count = COL_MAX(batch.column_count, (size_t)slot + 1);
    }
    if (batch.rows > MOST_SAMPLES) return COL_EUNSUPPORTED;

    col_vector *columns, results;
    ARENA_ARRAY(columns, arena, batch.column_count, NULL);
    for (size_t i = 0, run = 1; i < expr->slot_count; run *= domains[i++].count)
        COL_TRY(sample_column(arena, &domains[i], run, batch.rows, &columns[expr->slots[i]]));
    batch.columns = columns;
    COL_TRY(expr_evaluate(NULL, arena, expr, &batch, &results, NULL));
    *out = 0;
    for (size_t row = 0; row < batch.rows; row++) {
        col_datum result = vector_get(&results, row);
        *out |= result.is_null ? MAY_BE_NULL : result.value.boolean ? MAY_BE_TRUE : MAY_BE_FALSE;
    }
    return COL_OK;
}

/* ---- Tests of a bare column ---- */

/* For the column's values, nulls aside: whether they may be in the set, and out of it. */
static col_outcomes test_ranges(const col_ranges *set, uint32_t slot,
                                const col_evidence *evidence) {
    const col_stats *stats = &evidence->stats[slot];
    size_t low = stats->has_bounds ? ranges_rank(set, &stats->min) : 0;
    size_t high = stats->has_bounds ? ranges_rank(set, &stats->max) : set->edge_count;
    if (low == high) return ranges_inside(set, low) ? MAY_BE_TRUE : MAY_BE_FALSE;
    if (low < high && set->points && !set->starts_inside && evidence->may_contain) {
        size_t first = low / 2, past = (high + 1) / 2;
        if (!evidence->may_contain(evidence->context, slot, set->points + first, past - first))
            return MAY_BE_FALSE;
    }
    return MAY_BE_TRUE | MAY_BE_FALSE;
}

static col_outcomes test_column(const col_expr *test, const col_evidence *evidence) {
    uint32_t slot = test->slots[0];
    const col_stats *stats = &evidence->stats[slot];
    col_outcomes passes = test->negated ? MAY_BE_FALSE : MAY_BE_TRUE;
    col_outcomes misses = test->negated ? MAY_BE_TRUE : MAY_BE_FALSE;
    if (test->kind == EXPR_IS_NULL)
        return (stats->no_nulls ? 0 : passes) | (stats->no_values ? 0 : misses);

    col_outcomes of_nulls = stats->no_nulls ? 0 : MAY_BE_NULL;
    if (stats->no_values) return of_nulls;
    col_outcomes of_values = test_ranges(test->ranges, slot, evidence);
    if (test->kind == EXPR_WITHIN) return of_nulls | of_values;
    return of_nulls | misses | (of_values & MAY_BE_TRUE ? passes : 0); /* LIKE needs its prefix. */
}

/* ---- The walk ---- */

static col_outcomes outcomes_of(const col_expr *expr, const col_evidence *evidence,
                                col_arena *arena);

static col_outcomes junction_outcomes(const col_expr *expr, const col_evidence *evidence,
                                      col_arena *arena) {
    col_outcomes agrees = expr->kind == EXPR_AND ? MAY_BE_TRUE : MAY_BE_FALSE;
    col_outcomes decides = expr->kind == EXPR_AND ? MAY_BE_FALSE : MAY_BE_TRUE;
    col_outcomes open = agrees, ended = 0; /* Of rows that go on to the next operand, and not. */
    for (size_t i = 0; i < expr->operand_count && open; i++) {
        col_outcomes part = outcomes_of(expr->operands[i], evidence, arena);
        ended |= part & (decides | MAY_FAIL);
        open = (part & agrees ? open : 0) | (part & MAY_BE_NULL);
    }
    return open | ended;
}

static col_outcomes outcomes_of(const col_expr *expr, const col_evidence *evidence,
                                col_arena *arena) {
    bool tests_column =
        (expr->ranges || expr->kind == EXPR_IS_NULL) && expr->operands[0]->kind == EXPR_COLUMN;
    if (tests_column && expr->kind != EXPR_LIKE) return test_column(expr, evidence);
    col_outcomes sampled;
    if (try_samples(expr, evidence->stats, arena, &sampled) == COL_OK) return sampled;
    if (tests_column) return test_column(expr, evidence);
    return expr_is_junction(expr) ? junction_outcomes(expr, evidence, arena) : anything(expr);
}

col_verdict expr_verdict(const col_expr *expr, const col_evidence *evidence, col_arena *scratch) {
    col_outcomes outcomes = outcomes_of(expr, evidence, scratch);
    if (!(outcomes & (MAY_BE_TRUE | MAY_FAIL))) return MATCH_NONE;
    return outcomes == MAY_BE_TRUE ? MATCH_ALL : MATCH_SOME;
}
