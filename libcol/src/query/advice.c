/* Why a condition left the row groups that it did, and what would make it leave fewer.
 *
 * A copy is advised only if it is expected to spare at least half of the groups that are left. */
#include "query/explain.h"
#include "query/remedy.h"
#include "query/rewrite.h"
#include "text/display.h"
#include "write/writer.h"

enum { MOST_FIXES = 16 };           /* Each may repeat the whole WHERE clause. */
enum { FEWEST_GROUPS_SPARED = 10 }; /* To bother someone whose filter already prunes. */

typedef struct {
    col_query *query;
    col_arena *arena;
    col_explanation *out;
    col_survey survey;
    uint64_t left; /* Row groups. */
    size_t fix_count;
    col_error *err;

    /* About the condition at hand. */
    col_condition_report *report;
    const col_diagnosis *tests;
    size_t test_count;
    double share; /* Of the table's rows, that it keeps. */
} adviser;

#define ADD_REASON(a, ...)                                                                         \
    texts_add((a)->arena, &(a)->report->reasons, arena_printf((a)->arena, __VA_ARGS__), (a)->err)

static const col_type *column_of(const adviser *a, const col_diagnosis *test) {
    return a->query->scan->scope.columns[test->slot];
}

static col_status name_column(const adviser *a, const col_type *column, const char **out) {
    col_buf text = {0};
    print_column_name(column, &text);
    COL_TRY_ALLOC(*out = arena_take(a->arena, &text), a->err);
    return COL_OK;
}

/* ---- Reasons ---- */

static const char *distrusted_bounds(const adviser *a, const col_type *column) {
    const col_reader *reader = a->query->reader;
    for (size_t f = 0; f < reader->file_count; f++) {
        const col_file *file = reader->files[f].file;
        const col_type *stored = reader_stored_column(file, column);
        const char *reason = stored ? file_distrusts_bounds(file, stored) : NULL;
        if (reason) return reason;
    }
    return NULL;
}

static col_status explain_test(adviser *a, const col_diagnosis *test) {
    if (test->shape >= SHAPE_TEXT_AS_NUMBER) return ADD_REASON(a, "%s", test->reason);
    const col_type *column = column_of(a, test);
    const char *name, *distrust = distrusted_bounds(a, column);
    COL_TRY(name_column(a, column, &name));
    if (test->shape == SHAPE_NULLS)
        return ADD_REASON(a, "nulls and values of %s are mixed within row groups", name);
    if (distrust)
        COL_TRY(ADD_REASON(a, "the writer's min/max for %s are not trusted: %s", name, distrust));
    else
        COL_TRY(ADD_REASON(a, "the row groups' ranges of %s overlap", name));
    if (test->shape != SHAPE_POINTS) return COL_OK;
    if ((distrust = a->survey.distrust[column->id]))
        return ADD_REASON(a, "the writer's bloom filters for %s are not trusted: %s", name,
                          distrust);
    if (!a->survey.lacks_bloom[column->id])
        return ADD_REASON(a, "the bloom filters for %s admit the value in the groups left", name);
    return ADD_REASON(a, "%s has no bloom filter%s", name,
                      a->survey.has_bloom[column->id] ? " in some files" : "");
}

static col_status explain_tests(adviser *a) {
    if (a->survey.lacks_row_index)
        COL_TRY(ADD_REASON(a, "with no row index, only whole stripes can be skipped"));
    for (size_t i = 0; i < a->test_count; i++) {
        bool repeats = false;
        for (size_t j = 0; j < i && !repeats; j++)
            repeats =
                a->tests[j].shape == a->tests[i].shape && a->tests[j].slot == a->tests[i].slot;
        if (!repeats) COL_TRY(explain_test(a, &a->tests[i]));
    }
    return COL_OK;
}

/* ---- What a fix would gain ---- */

static double groups_in_copy(const adviser *a, uint64_t rows) {
    return (double)div_ceil(rows, remedy_stride(&a->survey));
}

static bool is_worthwhile(const adviser *a, double groups) {
    double now = groups_in_copy(a, a->out->funnel.counters.rows_planned);
    bool prunes_little = a->left * 2 > a->out->funnel.all_groups;
    return groups * 2 <= now && (prunes_little || now - groups >= FEWEST_GROUPS_SPARED);
}

/* The matching rows lie together in each partition, but may straddle a boundary. */
static double groups_when_sorted(const adviser *a) {
    double partitions = (double)pruning_left(&a->out->funnel.levels[LEVEL_PARTITIONS]);
    return floor(groups_in_copy(a, a->out->funnel.all_rows) * a->share) + fmax(partitions, 1);
}

static double groups_with_blooms(const adviser *a) {
    const col_counters *counters = &a->out->funnel.counters;
    double groups = groups_in_copy(a, counters->rows_planned);
    double holding = groups * (1 - pow(1 - a->share, remedy_stride(&a->survey)));
    if (a->out->analyzed && a->out->condition_count == 1 && !a->survey.lacks_row_index &&
        a->query->select.limit == NO_LIMIT)
        holding = (double)(a->left - counters->row_groups_wasted);
    return ceil(holding + (groups - holding) * DEFAULT_FPP * (double)a->test_count);
}

static col_status offer(adviser *a, const col_remedy *remedy, const char *effect, double groups) {
    if (!a->report->fix) ARENA_NEW(a->report->fix, a->arena, 1, a->err);
    col_fix *fix = a->report->fix;
    fix->effect = effect;
    fix->groups = (uint64_t)groups;
    if (!remedy) return COL_OK;
    return remedy_command(a->query, &a->survey, remedy, &fix->command, &fix->output, a->err);
}

/* For tests of bare columns. Bloom filters come first, since they leave the rows in their order. */
static col_status offer_index(adviser *a, const col_diagnosis *tests, size_t count,
                              const col_type *const *columns) {
    bool points = true, lacking = false, one_column = true;
    for (size_t i = 0; i < count; i++) {
        points &= tests[i].shape == SHAPE_POINTS && columns[i]->form != FORM_BOOL;
        lacking |= a->survey.lacks_bloom[columns[i]->id];
        one_column &= columns[i] == columns[0] && type_is_flat(columns[i]);
    }
    if (points && lacking && is_worthwhile(a, groups_with_blooms(a)))
        return offer(a, &(col_remedy){.blooms = columns, count}, "Add bloom filters",
                     groups_with_blooms(a));
    if (!one_column || !is_worthwhile(a, groups_when_sorted(a))) return COL_OK;
    return offer(a, &(col_remedy){.sort_column = columns[0]}, "Sort by the column",
                 groups_when_sorted(a));
}

/* ---- Fixes that change the WHERE clause ---- */

static col_status bind_conditions(const adviser *a, const col_syntax *syntax,
                                  const col_condition **conditions, size_t *count) {
    col_scope scope = {.schema = a->query->schema};
    col_filter filter = filter_wrap(syntax);
    return filter_bind(a->arena, &filter, &scope, conditions, count, a->err);
}

/* The operand of the WHERE clause's ANDs that became the condition; NULL if no one did. */
static col_status find_origin(const adviser *a, const col_syntax *syntax, const col_syntax **out) {
    for (size_t i = 0; syntax->kind == SYNTAX_AND && i < syntax->operand_count && !*out; i++)
        COL_TRY(find_origin(a, syntax->operands[i], out));
    if (syntax->kind == SYNTAX_AND) return COL_OK;
    const col_condition *conditions;
    size_t count;
    COL_TRY(bind_conditions(a, syntax, &conditions, &count));
    for (size_t i = 0; i < count; i++) {
        const char *text = expr_text(a->arena, conditions[i].expr);
        COL_TRY_ALLOC(text, a->err);
        if (strcmp(text, a->report->text) == 0) *out = syntax;
    }
    return COL_OK;
}

static col_status set_where(adviser *a, const col_syntax *where) {
    col_buf text = {0};
    syntax_print(where, &text);
    COL_TRY_ALLOC(a->report->fix->where = arena_take(a->arena, &text), a->err);
    return COL_OK;
}

static const col_syntax *first_column(const col_syntax *syntax) {
    const col_syntax *found = syntax->kind == SYNTAX_COLUMN ? syntax : NULL;
    for (size_t i = 0; !found && i < syntax->operand_count; i++)
        found = first_column(syntax->operands[i]);
    return found;
}

/* Of `lower(url) = 'x'` it is lower(url), which then serves any constant. Failing that,
 * the test. */
static const col_syntax *part_to_store(const adviser *a, const col_syntax *test) {
    bool compares = test->kind >= SYNTAX_COMPARE && test->kind <= SYNTAX_IN;
    if (!compares || a->tests->shape == SHAPE_TEXT_AS_NUMBER) return test;
    const col_syntax *part = NULL;
    for (size_t i = 0; i < test->operand_count; i++) {
        if (!first_column(test->operands[i])) continue;
        if (part) return test;
        part = test->operands[i];
    }
    return part && part->kind != SYNTAX_COLUMN ? part : test;
}

/* Whether min/max serve the test once that part of it is a column. Not so for text that is compared
 * with a number. */
static col_status is_served_by(const adviser *a, const col_syntax *test, const col_syntax *part,
                               bool *out) {
    col_scope scope = {.schema = a->query->schema};
    const col_expr *bound;
    COL_TRY(expr_bind(a->arena, part, &scope, &bound, a->err));
    *out = true;
    for (size_t i = 0; type_is_text(expr_type(bound)) && i < test->operand_count; i++) {
        const col_syntax *operand = test->operands[i];
        *out &= operand == part ||
                (operand->kind == SYNTAX_LITERAL && operand->literal.kind == COL_STRING);
    }
    return COL_OK;
}

/* A copy computes the test for every row, also for those that the query keeps away from it. */
static col_status may_need_guard(const adviser *a, const col_syntax *test, bool *out) {
    const col_condition *conditions;
    size_t count;
    COL_TRY(bind_conditions(a, test, &conditions, &count));
    bool sees_all_rows = a->out->condition_count == 1 && a->left == a->out->funnel.all_groups &&
                         !a->query->reader->files_left_out;
    *out = !sees_all_rows && count && conditions[count - 1].can_fail;
    return COL_OK;
}

static col_status offer_derived_column(adviser *a, const col_syntax *test) {
    if (!is_worthwhile(a, groups_when_sorted(a)) || !first_column(test)) return COL_OK;
    bool guarded;
    COL_TRY(may_need_guard(a, test, &guarded));
    if (guarded) return COL_OK;
    col_remedy remedy = {.derived = part_to_store(a, test)};
    bool served = true;
    if (remedy.derived != test) COL_TRY(is_served_by(a, test, remedy.derived, &served));
    if (!served) remedy.derived = test;
    const char *verb = remedy.derived == test                ? "matches"
                       : remedy.derived->kind == SYNTAX_CALL ? remedy.derived->name
                                                             : "from";
    const char *stem = arena_printf(a->arena, "%s_%s", verb, first_column(test)->name);
    COL_TRY_ALLOC(stem, a->err);
    COL_TRY(remedy_name(a->query, stem, &remedy.derived_name, a->err));
    COL_TRY(
        offer(a, &remedy, "Store the result as a column and sort by it", groups_when_sorted(a)));
    const col_syntax *column, *where = a->query->select.where;
    COL_TRY(syntax_column(a->arena, remedy.derived_name, &column, a->err));
    COL_TRY(substitute_syntax(a->arena, a->query->schema, remedy.derived, column, &where, a->err));
    return set_where(a, where);
}

/* The length that every value of the column has; 0 if they differ. */
static size_t common_length(const col_stats *stats) {
    bool same = stats->has_max_length && stats->has_sum && stats->has_count &&
                stats->sum.i128 == (col_i128)stats->max_length * stats->count;
    return same ? stats->max_length : 0;
}

static col_status count_groups_left(const adviser *a, const col_syntax *where, uint64_t *out) {
    col_scan *scan;
    COL_TRY(query_open_scan(a->query, NULL, 0, where, &scan, a->err));
    *out = pruning_left(&scan->plan.counters.row_groups);
    col_scan_close(scan);
    return COL_OK;
}

/* Plans the query with its numbers in quotes, to see what that would leave. */
static col_status offer_quotes(adviser *a, const col_diagnosis *test) {
    const col_type *column = column_of(a, test);
    col_quoting quoting = {a->arena, a->query->schema, column,
                           .width = common_length(&a->out->columns[test->slot].stats)};
    const col_syntax *where = a->query->select.where;
    COL_TRY(quote_numbers(&quoting, &where, a->err));
    if (!quoting.quoted) return COL_OK;
    if (quoting.changes_order)
        return ADD_REASON(a, "in quotes it could prune more, but as text '10' comes before '9'");

    uint64_t groups;
    COL_TRY(count_groups_left(a, where, &groups));
    if (!quoting.has_range && !is_worthwhile(a, (double)groups))
        COL_TRY(offer_index(a, &(col_diagnosis){.shape = SHAPE_POINTS}, 1, &column));
    if (!a->report->fix && groups < a->left)
        COL_TRY(offer(a, NULL, "Quote the numbers", (double)groups));
    if (!a->report->fix) return COL_OK;
    COL_TRY(set_where(a, where));
    return ADD_REASON(a, "in quotes it prunes more, but matches only numbers spelt that way");
}

/* Once sorted, a column with few values has one in most groups, and those decide any test. */
static col_status offer_sort_of_few_values(adviser *a) {
    int64_t distinct = a->out->columns[a->tests->slot].distinct;
    double groups = groups_when_sorted(a) + (double)distinct;
    if (distinct < 0 || !is_worthwhile(a, groups)) return COL_OK;
    return offer(a, &(col_remedy){.sort_column = column_of(a, a->tests)}, "Sort by the column",
                 groups);
}

static col_status offer_fix(adviser *a, const col_condition *condition) {
    const col_type **columns;
    bool bare = true;
    ARENA_ARRAY(columns, a->arena, a->test_count, a->err);
    for (size_t i = 0; i < a->test_count; i++) {
        bare &= a->tests[i].shape < SHAPE_TEXT_AS_NUMBER;
        columns[i] = column_of(a, &a->tests[i]);
    }
    if (bare) COL_TRY(offer_index(a, a->tests, a->test_count, columns));
    if (a->report->fix || (bare && condition->slot_count == 1)) return COL_OK;

    if (condition->slot_count == 1) {
        if (a->tests->shape == SHAPE_TEXT_AS_NUMBER) COL_TRY(offer_quotes(a, a->tests));
        if (!a->report->fix) COL_TRY(offer_sort_of_few_values(a));
    }
    if (a->report->fix) return COL_OK;
    const col_syntax *origin = NULL;
    COL_TRY(find_origin(a, a->query->select.where, &origin));
    return offer_derived_column(a, origin ? origin : a->query->select.where);
}

/* ---- Each condition ---- */

static bool reads_only_partitions(const adviser *a, const col_condition *condition) {
    const col_query *query = a->query;
    for (size_t i = 0; i < condition->slot_count; i++)
        if (!reader_constant(query->reader, 0, query->scan->scope.columns[condition->slots[i]]))
            return false;
    return true;
}

/* The user did not write such a condition, and so cannot mend it. */
static bool may_be_threshold(const col_query *query, const col_condition *condition) {
    for (size_t k = 0; k < THRESHOLD_KEYS && condition->slot_count; k++)
        if (query->scan->scope.columns[condition->slots[0]] == query->threshold_columns[k])
            return true;
    return false;
}

static col_status measure_share(adviser *a, const col_condition *condition) {
    const col_funnel *funnel = &a->out->funnel;
    COL_TRY(estimate_share(a->query, a->out, condition->expr, &a->share, a->err));
    if (!a->out->analyzed || a->query->select.limit != NO_LIMIT) return COL_OK;
    double matched = (double)funnel->counters.rows_returned / (double)funnel->all_rows;
    a->share = a->out->condition_count == 1 ? matched : fmax(a->share, matched);
    return COL_OK;
}

static col_status advise(adviser *a, const col_condition *condition) {
    if (a->query->options.no_pushdown) return ADD_REASON(a, "pushdown is turned off");
    if (may_be_threshold(a->query, condition)) return COL_OK;
    /* At most the two groups at the ends of a range were in doubt: no layout does better. */
    uint64_t doubtful = a->left - a->report->groups_proven;
    if (!doubtful || (doubtful <= 2 && a->report->groups_removed) ||
        reads_only_partitions(a, condition))
        return COL_OK;
    COL_TRY(expr_diagnose(a->arena, condition->expr, &a->tests, &a->test_count, a->err));
    COL_TRY(measure_share(a, condition));
    if (a->out->funnel.all_groups == 1 && !a->survey.lacks_row_index)
        return ADD_REASON(a, "all the rows are in one row group");
    COL_TRY(explain_tests(a));
    if (a->fix_count < MOST_FIXES) COL_TRY(offer_fix(a, condition));
    a->fix_count += a->report->fix != NULL;
    if (a->report->fix || a->share <= 0.5) return COL_OK;
    return ADD_REASON(a, "it keeps about %s of the rows, so no layout would skip most of them",
                      display_percent(a->share).text);
}

col_status explain_advice(col_query *query, col_explanation *out, col_error *err) {
    adviser a = {query, &query->arena, out, .err = err};
    a.left = pruning_left(&out->funnel.levels[LEVEL_ROW_GROUPS]);
    if (!out->condition_count || !a.left) return COL_OK;
    COL_TRY(survey_files(query, &a.survey, err));
    for (size_t i = 0; i < out->condition_count; i++) {
        a.report = &out->conditions[i];
        COL_TRY(advise(&a, &query->scan->conditions[i]));
    }
    return COL_OK;
}
