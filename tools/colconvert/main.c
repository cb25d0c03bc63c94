#include "colconvert/colconvert.h"

#include <stdlib.h>

static col_status run(command c, col_error *err) {
    double started = cli_seconds();
    progress state = {started, started};
    /* Which rows a salvage lost is its result, so --quiet does not hide that. */
    col_listener listener = {c.quiet && !c.salvage ? NULL : cli_notice,
                             c.quiet ? NULL : show_progress, &state};
    c.write.listener = &listener;
    c.write.cancel = cli_cancel();
    col_write_summary summary;
    col_status status = c.salvage ? col_salvage(c.inputs[0], c.output, &c.write, &summary, err)
                                  : col_convert(c.inputs, c.input_count, c.output, &c.text,
                                                &c.write, &summary, err);
    if (status != COL_OK) return status;
    if (!c.quiet) show_summary(&c, &summary, cli_seconds() - started);
    show_rejected(&c, &summary);
    free(summary.schema);
    return COL_OK;
}

int main(int argc, char **argv) {
    cli_start("colconvert");
    static const char **lists; /* Static, since wrong usage exits without freeing it. */
    lists = (const char **)calloc(2 * (size_t)argc, sizeof *lists);
    col_error err = {.message = "out of memory"};
    col_status status = lists ? run(read_command(argc, argv, lists), &err) : COL_ENOMEM;
    free((void *)lists);
    int code = cli_finish(status, &err);
    return status == COL_EINVAL ? EXIT_USAGE : code;
}
