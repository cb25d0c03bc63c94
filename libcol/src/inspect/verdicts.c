/* What a filter or a probe makes of each row group. This plans a real scan and prints its plan. */
#include "expr/expr.h"
#include "inspect/report.h"

static col_status plan_question(col_report *report, const col_filter *filter,
                                col_question *question, col_error *err) {
    COL_TRY_ALLOC(question->title, err);
    col_scan_request request = {
        .filter = filter, .threads = report->options->threads, .cancel = report->options->cancel};
    col_scan *scan;
    col_status status = scan_open(report->reader, &request, &scan, err);
    if (status == COL_OK) question->scan = scan;
    return report_excuse(report, status);
}

/* The column of "COL=VALUE". Either side may hold an equals sign. */
static col_status probe_column(col_report *report, const char **name, const col_type **column,
                               col_error *err) {
    const char *probe = report->options->probe, *sign = strchr(probe, '=');
    if (!sign) return col_fail(err, COL_EINVAL, "a probe is COLUMN=VALUE, not \"%s\"", probe);
    col_status status = COL_EINVAL;
    for (col_error *first_err = err; sign && status != COL_OK; sign = strchr(sign + 1, '=')) {
        COL_TRY_ALLOC(*name = arena_copy(&report->arena, probe, (size_t)(sign - probe)), err);
        status = type_find(report->reader->schema, *name, column, first_err);
        first_err = NULL;
    }
    return status;
}

static col_status probe_filter(col_report *report, col_filter **out, col_error *err) {
    const char *name = NULL;
    const col_type *column = NULL;
    COL_TRY(probe_column(report, &name, &column, err));
    const char *text = report->options->probe + strlen(name) + 1;
    col_value value;
    col_scalar scalar;
    if (!value_parse(column, str_from(text), &value))
        return col_fail(err, COL_EINVAL, "the %s column \"%s\" cannot hold \"%s\"",
                        kind_table[column->kind].name, name, text);
    COL_TRY(value_to_scalar(&report->arena, column, &value, &scalar, err));
    COL_TRY_ALLOC(*out = col_filter_compare(name, COL_EQ, &scalar), err);
    return COL_OK;
}

col_status report_ask(col_report *report, col_error *err) {
    for (size_t i = 0; i < COL_COUNT(report->questions); i++) {
        bool probing = i > 0;
        const char *text = probing ? report->options->probe : report->options->where;
        col_question *question = &report->questions[i];
        if (!text || question->scan) continue;
        question->key = probing ? "probe" : "where";
        question->title = arena_printf(&report->arena, "%s %s", probing ? "Probe" : "Where", text);
        col_filter *filter = NULL;
        col_status status =
            probing ? probe_filter(report, &filter, err) : col_filter_parse(text, &filter, err);
        if (status == COL_OK) status = plan_question(report, filter, question, err);
        col_filter_free(filter);
        COL_TRY(status);
    }
    return COL_OK;
}

const col_ruling *question_ruling(const col_question *question, size_t file, size_t stripe,
                                  uint64_t group) {
    const col_file_plan *plan = &question->scan->plan.files[file];
    if (!plan->stripes) return &plan->ruling;
    const col_stripe_plan *groups = &plan->stripes[stripe];
    return group < groups->group_count ? stripe_plan_group(groups, group) : &groups->ruling;
}

static col_status print_conditions(col_report *report, const col_scan *scan, const char ***out,
                                   col_error *err) {
    ARENA_ARRAY(*out, &report->arena, scan->condition_count, err);
    for (size_t i = 0; i < scan->condition_count; i++) {
        col_buf text = {0};
        expr_print(scan->conditions[i].expr, &text);
        COL_TRY_ALLOC((*out)[i] = arena_take(&report->arena, &text), err);
    }
    return COL_OK;
}

static col_status show_stripe_rulings(const col_report *report, const col_question *question,
                                      const char **conditions, size_t f, size_t s, col_page *page,
                                      col_error *err) {
    static const char *const verdicts[] = {
        [MATCH_SOME] = "some", [MATCH_NONE] = "none", [MATCH_ALL] = "all"};
    static const char *const causes[] = {[CAUSE_PARTITION] = "partition",
                                         [CAUSE_MIN_MAX] = "min/max",
                                         [CAUSE_NULLS] = "nulls",
                                         [CAUSE_BLOOM] = "bloom"};
    const col_file *file = report->reader->files[f].file;
    size_t condition_count = question->scan->condition_count;
    COL_TRY(cancel_check(report->options->cancel, err));
    for (uint64_t group = 0; group < file_group_count(file, s); group++) {
        const col_ruling *ruling = question_ruling(question, f, s, group);
        bool skipped = ruling->verdict == MATCH_NONE;
        uint64_t start = group * file->stride, rows = file->stripes[s].rows - start;
        col_field row[] = {
            file_field(report, f),
            {"stripe", "stripe", cell_count(s)},
            {"group", "group", cell_count(group)},
            {"first_row", "first row", cell_count(file->stripes[s].first_row + start)},
            {"rows", "rows", cell_count(file->stride ? COL_MIN(rows, file->stride) : rows)},
            {"verdict", "matches", cell_text(verdicts[ruling->verdict])},
            {"cause", "skipped by", cell_if(skipped, cell_text(causes[ruling->cause]))},
            {"condition", condition_count > 1 ? "condition" : NULL,
             cell_text(skipped && ruling->condition < condition_count
                           ? conditions[ruling->condition]
                           : NULL)},
        };
        COL_TRY(page_row(page, row, COL_COUNT(row), err));
    }
    return COL_OK;
}

static col_status show_level(const char *level, const col_pruning *units, col_page *page,
                             col_error *err) {
    uint64_t skipped = units->by_partition + units->by_min_max + units->by_nulls + units->by_bloom;
    col_field row[] = {
        {"level", "level", cell_text(level)},
        {"total", "reached", cell_count(units->total)},
        {"by_partition", "partition", cell_count(units->by_partition)},
        {"by_min_max", "min/max", cell_count(units->by_min_max)},
        {"by_nulls", "nulls", cell_count(units->by_nulls)},
        {"by_bloom", "bloom", cell_count(units->by_bloom)},
        {"left", "left", cell_count(units->total - skipped)},
    };
    return page_row(page, row, COL_COUNT(row), err);
}

static col_status show_question(col_report *report, const col_question *question, col_page *page,
                                col_error *err) {
    const col_counters *counters = &question->scan->plan.counters;
    const char **conditions;
    COL_TRY(print_conditions(report, question->scan, &conditions, err));
    page_begin(page,
               (col_part){.kind = PART_SECTION, .key = question->key, .title = question->title});
    col_field facts[] = {
        {"rows_planned", "rows left to read", cell_count(counters->rows_planned)},
        {"rows_estimated", "rows expected", cell_count(counters->rows_estimated)},
    };
    page_facts(page, facts, COL_COUNT(facts));

    page_table(page, "row_groups", "Verdicts", 2 + file_field_columns(report));
    for (size_t f = 0; f < report->reader->file_count; f++)
        for (size_t s = 0; s < report->reader->files[f].file->stripe_count; s++)
            COL_TRY(show_stripe_rulings(report, question, conditions, f, s, page, err));
    COL_TRY(page_end(page, err));

    page_table(page, "pruning", "Skipped", 1);
    COL_TRY(show_level("files", &counters->files, page, err));
    COL_TRY(show_level("stripes", &counters->stripes, page, err));
    COL_TRY(show_level("row groups", &counters->row_groups, page, err));
    COL_TRY(page_end(page, err));
    return page_end(page, err);
}

col_status show_verdicts(col_report *report, col_page *page, col_error *err) {
    for (size_t i = 0; i < COL_COUNT(report->questions); i++)
        if (report->questions[i].scan)
            COL_TRY(show_question(report, &report->questions[i], page, err));
    return COL_OK;
}
