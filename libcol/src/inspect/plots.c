/* The figures of an HTML report. Each is a canvas that carries a few letters for each row group,
 * which the page's script draws; html_assets.h has the other half of each encoding. */
#include "inspect/report.h"
#include "text/display.h"
#include "type/utf8.h"

enum {
    LEVELS = 32 * 32,         /* A height is two digits of base 32, which start at 'A'. */
    LABELLED_RANGES = 100000, /* With more, the exact bounds stay out of the page. */
    LABEL_CHARACTERS = 40,
    SCALED_BYTES = 8,
};

/* Places values on a line. A string is read as a fraction, in a base that just covers the bytes
 * that occur, after the prefix that all of them share. */
typedef struct {
    col_form form;
    const col_value *min, *max;
    size_t prefix;
    uint8_t least_byte, most_byte;
    double low, high;
} col_scale;

static double scale_place(const col_scale *scale, const col_type *type, const col_value *value) {
    if (type_is_timestamp(type))
        return (double)timestamp_seconds(value->i128) + timestamp_nanos(value->i128) / 1e9;
    switch (scale->form) {
    case FORM_BOOL: return value->boolean;
    case FORM_I64: return (double)((col_i128)value->i64 - scale->min->i64);
    case FORM_I128: return (double)value->i128;
    case FORM_F64: return isnan(value->f64) ? (double)INFINITY : value->f64 / 2; /* Spans fit. */
    default: break;
    }
    double place = 0, base = scale->most_byte - scale->least_byte + 1;
    for (size_t i = COL_MIN(value->str.len, scale->prefix + SCALED_BYTES); i > scale->prefix; i--)
        place = (place + (uint8_t)value->str.ptr[i - 1] - scale->least_byte) / base;
    return place;
}

static const col_value *bound_at(const col_group_range *ranges, size_t i) {
    if (ranges[i / 2].state != RANGE_BOUNDED) return NULL;
    return i % 2 ? &ranges[i / 2].max : &ranges[i / 2].min;
}

static void scale_strings(col_scale *scale, const col_group_range *ranges, size_t count) {
    col_str min = scale->min->str, max = scale->max->str;
    while (scale->prefix < COL_MIN(min.len, max.len) &&
           min.ptr[scale->prefix] == max.ptr[scale->prefix])
        scale->prefix++;
    for (size_t i = 0; i < 2 * count; i++) {
        const col_value *bound = bound_at(ranges, i);
        for (size_t at = scale->prefix;
             bound && at < COL_MIN(bound->str.len, scale->prefix + SCALED_BYTES); at++) {
            scale->least_byte = COL_MIN(scale->least_byte, (uint8_t)bound->str.ptr[at]);
            scale->most_byte = COL_MAX(scale->most_byte, (uint8_t)bound->str.ptr[at]);
        }
    }
}

/* `min` is left NULL if no row group has bounds. */
static col_scale scale_fit(const col_type *type, const col_group_range *ranges, size_t count) {
    col_scale scale = {
        .form = type->form, .least_byte = UINT8_MAX, .low = INFINITY, .high = -INFINITY};
    for (size_t i = 0; i < 2 * count; i++) {
        const col_value *bound = bound_at(ranges, i);
        if (bound && (!scale.min || value_compare(type->form, bound, scale.min) < 0))
            scale.min = bound;
        if (bound && (!scale.max || value_compare(type->form, bound, scale.max) > 0))
            scale.max = bound;
    }
    if (!scale.min) return scale;
    if (type->form == FORM_STR) scale_strings(&scale, ranges, count);
    for (size_t i = 0; i < 2 * count; i++) {
        const col_value *bound = bound_at(ranges, i);
        double place = bound ? scale_place(&scale, type, bound) : NAN;
        if (!isfinite(place)) continue;
        scale.low = fmin(scale.low, place);
        scale.high = fmax(scale.high, place);
    }
    return scale;
}

static void put_height(double share, col_buf *out) {
    int level = (int)(fmin(fmax(isnan(share) ? 0.5 : share, 0), 1) * (LEVELS - 1));
    buf_append(out, (char[]){(char)('A' + level / 32), (char)('A' + level % 32)}, 2);
}

static void put_value(col_page *page, const col_type *type, const col_value *value) {
    col_cell cell = cell_value(type, value);
    col_str text = page_cell_text(page, &cell);
    size_t kept = utf8_offset(text, LABEL_CHARACTERS);
    html_escape((col_str){text.ptr, kept}, &page->out);
    if (kept < text.len) buf_puts(&page->out, "…");
}

static void begin_figure(col_page *page, const char *name, const char *detail) {
    buf_puts(&page->out, "<figure><figcaption>");
    html_element("b", str_from(name), &page->out);
    html_element("span", str_from(detail), &page->out);
}

static void begin_canvas(col_page *page, const char *kind) {
    buf_printf(&page->out, "</figcaption><canvas data-kind=%s data-groups=\"", kind);
}

static void end_figure(col_page *page) {
    buf_puts(&page->out, "\"></canvas><output></output></figure>\n");
}

/* Escaped text has no line feeds, so they can part the labels. */
static void put_labels(col_page *page, const col_column_report *column, size_t count) {
    buf_puts(&page->out, "\" data-labels=\"");
    for (size_t i = 0; i < count; i++) {
        const col_group_range *range = &column->ranges[i];
        if (range->state == RANGE_BOUNDED) {
            put_value(page, column->type, &range->min);
            buf_puts(&page->out, " to ");
            put_value(page, column->type, &range->max);
        }
        buf_push(&page->out, '\n');
    }
}

static void plot_ranges(const col_report *report, const col_column_report *column, col_page *page) {
    const col_type *type = column->type;
    col_scale scale = scale_fit(type, column->ranges, report->group_count);
    if (!scale.min) return;
    begin_figure(page, column->name, column->type_name);
    buf_printf(&page->out, "<em>a lookup reads %s</em><small>",
               display_percent(fmax(column->lookup_share, 0)).text);
    put_value(page, type, scale.min);
    buf_puts(&page->out, " to ");
    put_value(page, type, scale.max);
    buf_puts(&page->out, "</small>");
    begin_canvas(page, "ranges");
    for (size_t i = 0; i < 2 * report->group_count; i++) {
        const col_value *bound = bound_at(column->ranges, i);
        if (bound)
            put_height((scale_place(&scale, type, bound) - scale.low) / (scale.high - scale.low),
                       &page->out);
        else
            buf_puts(&page->out, column->ranges[i / 2].state == RANGE_EMPTY ? ".." : "??");
    }
    if (report->group_count * report->column_count <= LABELLED_RANGES)
        put_labels(page, column, report->group_count);
    end_figure(page);
}

static void plot_fill(const col_report *report, const col_column_report *column, col_page *page) {
    const col_bloom_totals *blooms = &column->blooms;
    begin_figure(page, column->name, "bloom filters");
    buf_printf(
        &page->out,
        "<em>false positives %s</em><small>bits set, from none to all; about half is best</small>",
        display_percent(blooms->fpp_sum / (double)blooms->count).text);
    begin_canvas(page, "fill");
    for (size_t i = 0; i < report->group_count; i++) {
        if (column->ranges[i].has_bloom)
            put_height(column->ranges[i].bloom_fill, &page->out);
        else
            buf_puts(&page->out, "..");
    }
    end_figure(page);
}

/* A digit for each row group: 0 if some rows may match, 5 if all do, or else its col_cause. */
static void plot_verdicts(const col_report *report, const col_question *question, col_page *page) {
    uint64_t left = 0;
    page->scratch.size = 0;
    for (size_t f = 0; f < report->reader->file_count; f++) {
        const col_file *file = report->reader->files[f].file;
        for (size_t s = 0; s < file->stripe_count; s++) {
            for (size_t group = 0; group < file_group_count(file, s); group++) {
                const col_ruling *ruling = question_ruling(question, f, s, group);
                left += ruling->verdict != MATCH_NONE;
                unsigned digit = ruling->verdict == MATCH_NONE  ? ruling->cause
                                 : ruling->verdict == MATCH_ALL ? 5
                                                                : 0;
                buf_push(&page->scratch, (uint8_t)('0' + digit));
            }
        }
    }
    begin_figure(page, question->title, "");
    buf_printf(&page->out, "<em>%s of %s row groups survive</em>", col_label_count(left).text,
               col_label_count(report->group_count).text);
    begin_canvas(page, "verdicts");
    buf_append(&page->out, page->scratch.data, page->scratch.size);
    end_figure(page);
}

col_status show_plots(col_report *report, col_page *page, col_error *err) {
    if (!report_has_plots(report) || !report->group_count) return COL_OK;
    page_begin(page, (col_part){.kind = PART_SECTION, .title = "Row groups"});
    page_note(page, "Each plot runs over the row groups from left to right, and a bar reaches from "
                    "a group's minimum to its maximum: the less they overlap, the better a column "
                    "prunes. Drag to zoom in; double-click to zoom out.");
    buf_puts(&page->out, "<div class=plots data-stripes=\""); /* Their numbers of row groups. */
    for (size_t f = 0; f < report->reader->file_count; f++) {
        const col_file *file = report->reader->files[f].file;
        if (f) buf_push(&page->out, ';');
        for (size_t s = 0; s < file->stripe_count; s++)
            buf_printf(&page->out, "%s%zu", s ? "," : "", (size_t)file_group_count(file, s));
    }
    buf_puts(&page->out, "\">\n");
    for (size_t i = 0; i < COL_COUNT(report->questions); i++)
        if (report->questions[i].scan) plot_verdicts(report, &report->questions[i], page);
    for (size_t i = 0; i < report->column_count; i++) {
        const col_column_report *column = &report->columns[i];
        if (column->ranges) plot_ranges(report, column, page);
        if (column->ranges && column->blooms.count) plot_fill(report, column, page);
        COL_TRY(output_flush(page->output, &page->out, err));
    }
    buf_puts(&page->out, "</div>\n");
    return page_end(page, err);
}
