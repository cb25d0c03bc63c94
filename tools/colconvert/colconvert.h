/* colconvert: loads TSV, CSV or ORC into an ORC file or table. */
#pragma once

#include "common/cli.h"

typedef struct {
    const char *const *inputs;
    size_t input_count;
    const char *output;
    col_text_options text;
    col_write_options write;
    bool quiet, salvage;
} command;

/* `lists` has room for 2 * argc pointers, and holds the values of repeated options. */
command read_command(int argc, char **argv, const char **lists);

typedef struct {
    double started, last_drawn;
} progress;
void show_progress(void *context, uint64_t rows, uint64_t bytes_done, uint64_t bytes_total);
void show_summary(const command *c, const col_write_summary *summary, double seconds);
void show_rejected(const command *c, const col_write_summary *s); /* Even under --quiet. */
