/* TSV and CSV as a source of batches. docs/text-input.md has the rules. */
#pragma once

#include "batch/pipeline.h"

typedef struct col_text col_text; /* Some inputs, and what is known or guessed about them. */

typedef struct {              /* Everything it points to must outlive the col_text. */
    const char *const *paths; /* "-" is standard input. */
    size_t path_count;
    const col_text_options *options; /* After options_copy. */
    /* When appending: the table's columns, which the text's are matched to by name and must fit.
     * The source then yields those that the text has, in the text's order. */
    const col_type *table_schema;
    uint64_t split_bytes; /* Text in a split. Boundaries depend on the input alone. */
    bool tapers; /* A plain file ends in smaller splits, so that the threads finish together. */
    bool samples_briefly; /* For a caller that reads on, and so finds any wrong guess out. */
    const char *scratch_directory; /* For spooling a pipe; may be NULL. */
    unsigned threads;              /* Resolved; for settling guesses. */
    const col_cancel *cancel;
    const col_listener *listener; /* Hears notices, and progress as splits are read. */
} col_text_request;

/* Reads a sample and guesses the dialect and the types. */
COL_NODISCARD col_status text_open(const col_text_request *request, col_text **out, col_error *err);

/* A source under the current guesses; destroy it before any other call here. Unless they are
 * settled, a guess may prove wrong, at any time up to the source's last claim. The source then
 * fails, and text_guessed_wrong says so: call text_settle, and start again with a new source. */
COL_NODISCARD col_status text_source(col_text *text, col_source **out, col_error *err);
bool text_guessed_wrong(const col_text *text);
/* Reads whatever has not been read, so that the next source is final. */
COL_NODISCARD col_status text_settle(col_text *text, col_error *err);

/* After a source was drained: gives the notices, completes the rejects file, and fills in the
 * summary's input_bytes, rows_rejected and lines_skipped. */
COL_NODISCARD col_status text_finish(col_text *text, col_write_summary *summary, col_error *err);
void text_close(col_text *text);

/* The type that a column of these cells would be given. They need no slack. */
col_type text_guess_type(const col_str *cells, size_t count);
