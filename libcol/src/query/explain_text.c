/* An explanation for people. */
#include "query/explain.h"
#include "text/display.h"
#include "text/grid.h"

typedef struct {
    const col_explanation *explanation;
    size_t width;
    col_buf line, *out;
} printer;

static void end_line(printer *p, size_t indent) {
    display_paragraph(buf_str(&p->line), indent, indent + 4, p->width, p->out);
    p->line.size = 0;
}

/* Never wrapped, so that it can be copied. */
static void print_verbatim(printer *p, const char *prefix, const char *text) {
    buf_printf(p->out, "      %s", prefix);
    display_escape(str_from(text), p->out);
    buf_push(p->out, '\n');
}

static void add_count(printer *p, uint64_t count, const char *noun) {
    buf_printf(&p->line, "%s %s%s", col_label_count(count).text, noun, count == 1 ? "" : "s");
}

static void add_amount(printer *p, col_amount amount) {
    if (isnan(amount.rows)) {
        buf_puts(&p->line, "unknown rows");
        return;
    }
    add_count(p, (uint64_t)fmin(amount.rows, 1e19), "row");
    buf_printf(&p->line, ", %s", col_label_bytes((uint64_t)fmin(amount.bytes, 1e19)).text);
}

static void add_time(printer *p, const char *before, double milliseconds) {
    buf_printf(&p->line, "%s%s ms", before, display_fixed(milliseconds, 2).text);
}

static void print_stages(printer *p) {
    const col_explanation *e = p->explanation;
    buf_puts(p->out, "STAGE DEPENDENCIES\n");
    for (size_t i = 0; i < e->stage_count; i++) {
        buf_printf(&p->line, "Stage %zu (%s) ", i + 1, e->stages[i].name);
        buf_printf(&p->line, i ? "depends on stage %zu" : "is a root stage", i);
        if (e->stages[i].threads > 1) buf_printf(&p->line, "; %u threads", e->stages[i].threads);
        if (e->analyzed) add_time(p, "; ", e->stages[i].milliseconds);
        end_line(p, 2);
    }
}

static void print_output(printer *p, const col_type *schema, size_t indent) {
    buf_puts(&p->line, schema->child_count ? "output: " : "output: no columns");
    for (size_t i = 0; i < schema->child_count; i++) {
        buf_printf(&p->line, "%s%s ", i ? ", " : "", schema->children[i].name);
        type_print(&schema->children[i], &p->line);
    }
    end_line(p, indent);
}

static void print_operator(printer *p, const col_plan_operator *op, size_t indent) {
    buf_puts(&p->line, op->name);
    end_line(p, indent);
    indent += 2;
    for (const col_property *at = op->properties; at < op->properties + op->property_count; at++) {
        const char *between = strcmp(at->name, "filter") ? ", " : " AND ";
        buf_printf(&p->line, "%s: ", at->name);
        for (size_t i = 0; i < at->values.count; i++) {
            bool bracket = between[0] == ' ' && at->values.count > 1;
            buf_printf(&p->line, bracket ? "%s(%s)" : "%s%s", i ? between : "",
                       at->values.items[i]);
        }
        end_line(p, indent);
    }
    if (op == p->explanation->operators || op->output != op[-1].output)
        print_output(p, op->output, indent);
    buf_puts(&p->line, "estimated: ");
    add_amount(p, op->estimated);
    if (p->explanation->analyzed) {
        buf_puts(&p->line, "; actual: ");
        if (!isnan(op->actual.rows)) add_amount(p, op->actual);
        add_time(p, isnan(op->actual.rows) ? "" : ", ", op->milliseconds);
    }
    end_line(p, indent);
}

static void print_operators(printer *p) {
    const col_explanation *e = p->explanation;
    buf_puts(p->out, "\nSTAGE PLANS\n");
    size_t indent = 0;
    for (const col_plan_operator *op = e->operators; op < e->operators + e->operator_count; op++) {
        if (op == e->operators || op->stage != op[-1].stage) {
            buf_printf(p->out, "  Stage %zu (%s)\n", op->stage, e->stages[op->stage - 1].name);
            indent = 2;
        }
        print_operator(p, op, indent += 2);
    }
}

static void print_statistics(printer *p) {
    const col_explanation *e = p->explanation;
    buf_printf(p->out, "\nSTATISTICS\n  Basic stats: %s\n  Column stats: %s\n",
               stats_state_name(e->basic_statistics), stats_state_name(e->column_statistics));
    for (size_t i = 0; i < e->warnings.count; i++) {
        buf_printf(&p->line, "Warning: %s", e->warnings.items[i]);
        end_line(p, 2);
    }
}

static void print_levels(printer *p) {
    static const char *const levels[] = {"partitions", "files", "stripes", "row groups", "bytes"};
    static const char *const titles[] = {"total",    "by partition", "by min/max",
                                         "by nulls", "by bloom",     "left"};
    col_grid grid = {.width = p->width, .indent = 2, .key_columns = 1};
    grid_column(&grid, "level", ALIGN_LEFT);
    for (size_t i = 0; i < COL_COUNT(titles); i++) grid_column(&grid, titles[i], ALIGN_RIGHT);
    for (size_t level = 0; level < LEVEL_COUNT; level++) {
        const col_pruning *at = &p->explanation->funnel.levels[level];
        if (level == LEVEL_PARTITIONS && !at->total) continue;
        const uint64_t cells[] = {at->total,    at->by_partition, at->by_min_max,
                                  at->by_nulls, at->by_bloom,     pruning_left(at)};
        grid_cell(&grid, str_from(levels[level]));
        for (size_t i = 0; i < COL_COUNT(cells); i++)
            grid_cellf(&grid, "%s",
                       (level == LEVEL_BYTES ? col_label_bytes : col_label_count)(cells[i]).text);
    }
    grid_print(&grid, p->out);
    grid_free(&grid);
}

static void print_funnel(printer *p) {
    const col_explanation *e = p->explanation;
    const col_funnel *funnel = &e->funnel;
    buf_puts(p->out, "\nFUNNEL\n");
    print_levels(p);
    buf_printf(&p->line, "Row groups left: %s of %s.",
               col_label_count(pruning_left(&funnel->levels[LEVEL_ROW_GROUPS])).text,
               col_label_count(funnel->all_groups).text);
    if (e->analyzed)
        buf_printf(&p->line, " Read for nothing: %s. Bytes read: %s.",
                   col_label_count(funnel->counters.row_groups_wasted).text,
                   col_label_bytes(funnel->counters.bytes_read).text);
    end_line(p, 2);
}

static void print_fix(printer *p, const col_fix *fix) {
    buf_printf(&p->line, "fix: %s, to leave about ", fix->effect);
    add_count(p, fix->groups, "row group");
    buf_puts(&p->line, ":");
    end_line(p, 4);
    if (fix->command) print_verbatim(p, "", fix->command);
    if (fix->where)
        print_verbatim(p, fix->command ? "then query the copy with WHERE " : "WHERE ", fix->where);
}

static void print_condition(printer *p, const col_condition_report *condition) {
    buf_puts(&p->line, condition->text);
    end_line(p, 2);
    buf_puts(&p->line, "removed ");
    add_count(p, condition->groups_removed, "row group");
    if (condition->groups_proven)
        buf_printf(&p->line, "; holds for every row in %s of those left",
                   col_label_count(condition->groups_proven).text);
    end_line(p, 4);
    for (size_t i = 0; i < condition->reasons.count; i++) {
        buf_printf(&p->line, "why no more: %s", condition->reasons.items[i]);
        end_line(p, 4);
    }
    if (condition->fix) print_fix(p, condition->fix);
}

void explanation_print_text(const col_explanation *explanation, size_t width, col_buf *out) {
    printer p = {explanation, width, .out = out};
    print_stages(&p);
    print_operators(&p);
    print_statistics(&p);
    if (explanation->has_funnel) print_funnel(&p);
    if (explanation->condition_count) buf_puts(out, "\nCONDITIONS\n");
    for (size_t i = 0; i < explanation->condition_count; i++)
        print_condition(&p, &explanation->conditions[i]);
    if (explanation->analyzed) {
        buf_push(out, '\n');
        add_time(&p, "Total time ", explanation->total_milliseconds);
        add_time(&p, ", of which opening and planning ", explanation->planning_milliseconds);
        end_line(&p, 0);
    }
    out->failed |= p.line.failed;
    buf_free(&p.line);
}
