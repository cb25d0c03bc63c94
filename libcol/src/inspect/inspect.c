#include "base/threads.h"
#include "expr/name_list.h"
#include "inspect/report.h"
#include "table/open.h"
#include "text/display.h"

/* ---- Choosing the columns ---- */

static void choose_tree(const col_type *node, bool *chosen) {
    memset(chosen + node->id, true, node->node_count);
}

static col_status choose_named(col_report *report, const char *list, bool *chosen, col_error *err) {
    col_name_item *names;
    size_t count;
    COL_TRY(name_list_parse(&report->arena, list, '\n', &names, &count, err)); /* No values. */
    for (size_t i = 0; i < count; i++) {
        const col_type *column;
        COL_TRY_WITHIN(type_find(report->reader->schema, names[i].name, &column, err), err, "%s",
                       report->path);
        choose_tree(column, chosen);
    }
    return COL_OK;
}

static col_status list_columns(col_report *report, const col_type *node, const bool *chosen,
                               col_error *err) {
    if (node->parent && chosen[node->id]) {
        col_column_report *column = &report->columns[report->column_count++];
        col_buf text = {0};
        column->type = node;
        type_print_path(node, &text);
        COL_TRY_ALLOC(column->name = arena_take(&report->arena, &text), err);
        if (type_is_flat(node))
            type_print(node, &text);
        else
            buf_puts(&text, kind_table[node->kind].name); /* Its children follow. */
        COL_TRY_ALLOC(column->type_name = arena_take(&report->arena, &text), err);
    }
    for (uint32_t i = 0; i < node->child_count; i++)
        COL_TRY(list_columns(report, &node->children[i], chosen, err));
    return COL_OK;
}

/* ---- One path ---- */

static col_status gather(col_report *report, col_error *err) {
    const col_inspect_options *options = report->options;
    col_read_options read = COL_READ_OPTIONS_INIT;
    read.threads = options->threads;
    col_status status = table_open(&report->path, 1, &read, &report->reader, err);
    if (status == COL_ECORRUPT && report_shows(report, COL_VERIFY))
        return verification_add_unopened(&report->verification, report->path, err);
    COL_TRY(status);

    const col_type *schema = report->reader->schema;
    bool *chosen;
    ARENA_NEW(chosen, &report->arena, schema->node_count, err);
    ARENA_NEW(report->columns, &report->arena, schema->node_count, err);
    if (options->columns)
        COL_TRY(choose_named(report, options->columns, chosen, err));
    else
        choose_tree(schema, chosen);
    COL_TRY(list_columns(report, schema, chosen, err));
    if (report_shows(report, COL_VERIFY)) {
        /* So that a mistyped filter fails before the long part. */
        status = report_ask(report, err);
        if (status != COL_ECORRUPT) COL_TRY(status);
        COL_TRY(verify_reader(report->reader, chosen, options->threads, options->cancel,
                              &report->verification, err));
    }
    COL_TRY(report_ask(report, err));
    return report_survey(report, err);
}

/* The table is for programs. People get each message whole, however narrow their terminal. */
static col_status show_verification(const col_verification *v, col_page *page, col_error *err) {
    const col_fault *faults = BUF_ITEMS(&v->faults, col_fault);
    size_t count = BUF_COUNT(&v->faults, col_fault);
    page_begin(page, (col_part){.kind = PART_SECTION, .key = "verify", .title = "Verification"});
    page_table(page, "faults", NULL, 0);
    for (size_t i = 0; i < count; i++) {
        col_field row[] = {
            {"path", NULL, cell_text(faults[i].path)},
            {"stripe", NULL, cell_if(faults[i].stripe != NO_STRIPE, cell_count(faults[i].stripe))},
            {"column", NULL, cell_text(faults[i].column)},
            {"kind", NULL, cell_text(fault_kind_name(faults[i].kind))},
            {"message", NULL, cell_text(faults[i].message)},
        };
        COL_TRY(page_row(page, row, COL_COUNT(row), err));
    }
    COL_TRY(page_end(page, err));
    for (size_t i = 0; i < count; i++) page_note(page, "%s", faults[i].message);
    col_field facts[] = {
        {"rows", "rows decoded", cell_count(v->rows)},
        {"stripes_without_checksums", v->bare_stripes ? "stripes without checksums" : NULL,
         cell_count(v->bare_stripes)},
        {"encrypted_columns", v->encrypted_columns ? "encrypted, so not checked" : NULL,
         cell_count(v->encrypted_columns)},
        {"fault_count", "faults", cell_count(count)},
    };
    page_facts(page, facts, COL_COUNT(facts));
    return page_end(page, err);
}

static col_status show(col_report *report, col_page *page, col_error *err) {
    static col_show *const parts[] = {show_summary, show_plots, show_columns, show_files,
                                      show_stripes, show_index, show_blooms,  show_verdicts};
    page_begin(page, (col_part){.kind = PART_REPORT, .title = report->path});
    if (!report->reader) page_facts(page, &(col_field){"path", NULL, cell_text(report->path)}, 1);
    for (size_t i = 0; report->reader && i < COL_COUNT(parts); i++)
        COL_TRY(parts[i](report, page, err));
    if (report_shows(report, COL_VERIFY))
        COL_TRY(show_verification(&report->verification, page, err));
    return page_end(page, err);
}

typedef struct { /* What verification found in all the paths. */
    size_t count;
    col_error first;
} col_findings;

static col_status inspect_path(const char *path, const col_inspect_options *options, col_page *page,
                               col_findings *findings, col_error *err) {
    col_report report = {.options = options, .path = path};
    col_status status = gather(&report, err);
    if (status == COL_OK) status = show(&report, page, err);
    const col_buf *faults = &report.verification.faults;
    if (faults->size && !findings->count)
        error_describe(&findings->first, "%s", BUF_ITEMS(faults, col_fault)->message);
    findings->count += BUF_COUNT(faults, col_fault);

    verification_free(&report.verification);
    for (size_t i = 0; i < COL_COUNT(report.questions); i++)
        col_scan_close(report.questions[i].scan);
    col_reader_close(report.reader);
    arena_free(&report.arena);
    return status;
}

static col_status inspect_paths(const char *const *paths, size_t path_count,
                                const col_inspect_options *options, col_page *page,
                                col_error *err) {
    col_findings findings = {0};
    page_begin(page, (col_part){.kind = PART_DOCUMENT, .key = "reports", .title = paths[0]});
    for (size_t i = 0; i < path_count; i++)
        COL_TRY(inspect_path(paths[i], options, page, &findings, err));
    COL_TRY(page_end(page, err));
    if (findings.count <= 1)
        return findings.count ? col_fail_corrupt(err, "%s", findings.first.message) : COL_OK;
    return col_fail_corrupt(err, "%s faults; the first: %s", col_label_count(findings.count).text,
                            findings.first.message);
}

col_status col_inspect(const char *const *paths, size_t path_count,
                       const col_inspect_options *options, const col_output *output,
                       col_error *err) {
    static const col_renderer *const renderers[] = {[COL_REPORT_TEXT] = &text_renderer,
                                                    [COL_REPORT_JSON] = &json_renderer,
                                                    [COL_REPORT_HTML] = &html_renderer};
    col_inspect_options ours;
    COL_TRY(options_copy(&ours, sizeof ours, options, err));
    if (!path_count) return col_fail(err, COL_EINVAL, "there is no path to inspect");
    if (ours.format >= COL_COUNT(renderers))
        return col_fail(err, COL_EINVAL, "unknown report format %" PRIu32, ours.format);
    ours.threads = threads_resolve(ours.threads);

    col_page page = {.renderer = renderers[ours.format], .output = output, .width = ours.width};
    col_error failure; /* Damage that is reported needs a message, and may end in success. */
    col_status status = inspect_paths(paths, path_count, &ours, &page, &failure);
    page_free(&page);
    if (status != COL_OK && err) *err = failure;
    return status;
}
