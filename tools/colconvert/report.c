/* What the user sees on standard error, during a load and after it. */
#include "colconvert/colconvert.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_SCHEMA = 1000 };
static const double redraw_seconds = 0.1;

void show_progress(void *context, uint64_t rows, uint64_t bytes_done, uint64_t bytes_total) {
    progress *p = context;
    double now = cli_seconds();
    if (now - p->last_drawn < redraw_seconds) return;
    p->last_drawn = now;
    char line[160], percent[32] = "";
    if (bytes_total && bytes_done <= bytes_total)
        (void)snprintf(percent, sizeof percent, "%3.0f%%  ",
                       100 * (double)bytes_done / (double)bytes_total);
    (void)snprintf(line, sizeof line, "%s%s rows%s%s %s, %.1f s", percent,
                   col_label_count(rows).text, bytes_done ? ", " : "",
                   bytes_done ? col_label_bytes(bytes_done).text : "",
                   bytes_done ? "read" : "written", now - p->started);
    cli_status_line(line);
}

typedef struct {
    char text[64];
} phrase;

/* "1 row", "2,000 rows" */
static phrase counted(uint64_t count, const char *noun) {
    phrase out;
    (void)snprintf(out.text, sizeof out.text, "%s %s%s", col_label_count(count).text, noun,
                   count == 1 ? "" : "s");
    return out;
}

static void show_schema(const char *schema) {
    const char *cut = strlen(schema) > LONGEST_SCHEMA ? memrchr(schema, ',', LONGEST_SCHEMA) : NULL;
    if (cut)
        cli_message("  schema: %.*s,... (coldump shows it all)", (int)(cut - schema), schema);
    else
        cli_message("  schema: %s", schema);
}

void show_summary(const command *c, const col_write_summary *s, double seconds) {
    cli_message("wrote %s to %s", counted(s->rows, "row").text, c->output);
    show_schema(s->schema);
    cli_message("  size:   %s in, %s out (%s%s%s, %s)", col_label_bytes(s->input_bytes).text,
                col_label_bytes(s->output_bytes).text,
                s->partitions ? counted(s->partitions, "partition").text : "",
                s->partitions ? ", " : "", counted(s->files, "file").text,
                counted(s->stripes, "stripe").text);
    cli_message("  speed:  %.2f s, %s/s, %s rows/s", seconds,
                col_label_bytes((uint64_t)((double)s->input_bytes / seconds)).text,
                col_label_count((uint64_t)((double)s->rows / seconds)).text);
    if (s->rows_rejected && c->salvage)
        cli_message("  lost:   %s", counted(s->rows_rejected, "row").text);
    if (s->lines_skipped) cli_message("  skipped: %s", counted(s->lines_skipped, "line").text);
}

void show_rejected(const command *c, const col_write_summary *s) {
    if (s->rows_rejected && c->text.rejects)
        cli_message("%srejected: %s, now in %s", c->quiet ? "" : "  ",
                    counted(s->rows_rejected, "row").text, c->text.rejects);
}
