/* What the parts of the text reader share. input.h is its interface.
 *
 *   origin, feed, window       bytes in: files and pipes, decompression, encodings
 *   block                      records and cells
 *   dialect, quoting, header   the top of each input
 *   options, columns           the inputs' columns, matched by name with each other and the options
 *   pieces                     cutting inputs at record ends, to be read in parallel
 *   lane, rows, cells          the hot loop: one thread's pieces to rows, and cells to vectors
 *   evidence, guess, readings  what a cell can mean, and what a column does
 *   errors, notices, rejects   what the user is told, and given back
 */
#pragma once

#include <pthread.h>

#include "text/block.h"
#include "text/guess.h"
#include "text/input.h"

typedef struct {                  /* How well some text reads with, or without, quoting. */
    uint64_t bad_rows, first_bad; /* Of the wrong width or badly quoted; where the first starts. */
    bool has_quoted_cell, malformed, doubles;
} col_quote_tally;

typedef enum {
    HEADER_PLAIN,         /* Nothing to announce. */
    HEADER_ASSUMED,       /* It is all text, or holds a number or date: it might be data. */
    HEADER_NONE,          /* As the options say. */
    HEADER_NOT_IN_SCHEMA, /* Loaded as a row, though it looks like names. */
    HEADER_LOOKS_LIKE_DATA,
} col_header_kind;

typedef struct {
    col_origin origin;
    bool is_seekable; /* A regular file, neither compressed nor converted. */
    col_dialect dialect;
    bool quoting_is_open;  /* Guessed, and not yet checked against the whole input. */
    bool quoting_in_doubt; /* A row was bad under that guess. */
    col_quote_tally tally;

    size_t width;
    uint64_t table_start, data_start; /* Offsets of the first line, and of the first row. */
    int64_t table_line, data_line;
    const char *title;    /* The title lines, or NULL. */
    uint64_t lines_above; /* Those skipped as titles, or as empty. */
    col_header_kind header;
    bool ends_in_totals;
    const char **names; /* One per cell of the first line, trimmed. NULL without a header. */
    uint32_t *fields;   /* For each column, which of its cells; or NO_FIELD. */
} col_text_input;
#define NO_FIELD UINT32_MAX

static inline bool input_has_header(const col_text_input *input) {
    return input->header == HEADER_PLAIN || input->header == HEADER_ASSUMED;
}

typedef struct { /* A line, before it is known how many there are in the pieces above. */
    size_t input;
    uint64_t piece_start, lines_before;
} col_place;

enum { EXAMPLE_BYTES = 60 };
typedef struct col_example { /* The first cell that showed a fact. */
    struct col_example *next;
    uint32_t fact;
    col_place place;
    bool is_cut;
    char text[EXAMPLE_BYTES + sizeof "..."];
} col_example;

typedef struct {
    const char *name;
    const col_type *declared; /* Or NULL. */
    bool is_appended;         /* That type is the table's, and no option's. */
    bool is_trailing; /* Unnamed and last: it may be only what a trailing separator leaves. */
    bool is_unwanted; /* Trailing, and with no place in the schema that was given. */
    bool dropped;     /* Trailing and empty. */
    col_reading reading;
    col_evidence evidence;
    col_example *examples;
} col_text_column;

/* Whole records of one input. A split is one piece, or some small ones. */
typedef struct col_piece {
    struct col_piece *next, *next_in_split;
    size_t input;
    uint64_t start, end;
    uint64_t stored_bytes;
    bool is_last;        /* Of its input. */
    bool end_is_guessed; /* It may lie within quotes. */
    bool has_lines, claimed, done;
    uint64_t lines, lines_skipped, rows_rejected, lines_rejected;
    col_window held; /* Its text, unless the input is seekable. */
    col_buf rejects;
} col_piece;

typedef struct { /* Cuts the inputs into pieces, once from the top. */
    col_piece *first, *last;
    col_piece *unclaimed; /* No piece before it is waiting for a lane. NULL: none is. */
    col_piece *flushed;   /* The last whose rejects were written. */
    size_t unfinished;
    size_t input;
    bool input_is_open, exhausted;
    bool broken; /* A cut failed half-way. */
    uint64_t offset, stored_offset;
    col_window window;
    col_block block;
    col_buf spares; /* The col_bufs of pieces that are done. */
} col_cutter;

typedef enum {
    PASS_LOAD,   /* Yields batches, and fails if a guess is wrong. */
    PASS_SURVEY, /* Only gathers evidence. */
    PASS_LEARN,  /* The same, on the spelling of declared types and not on guessed ones. */
} col_pass;

struct col_text {
    col_text_request request;
    const col_text_options *options;
    col_arena arena;
    const col_delimit_kernels *delimit;
    const col_digits_kernels *digits;
    col_value_rules rules;
    char separator;           /* From the options, or 0. */
    const col_type *declared; /* The schema from the options, or NULL. */

    col_text_input *inputs;
    size_t input_count;
    uint64_t total_bytes; /* 0 if there is a pipe. */
    col_text_column *columns;
    size_t column_count;
    col_type *schema;                         /* Under the current guesses. */
    bool commas_nearby, commas_near_declared; /* As guess_reading takes it. */
    bool spellings_are_open; /* The marks and date order of declared types are still guesses. */
    bool has_guesses;
    bool settled;    /* No guess can change. */
    bool exact_cuts; /* No piece's end may be guessed. */

    col_pass pass;
    uint64_t split_bytes;
    col_cutter cutter;
    /* While lanes run, this guards the pieces, the evidence, the arena and all below. */
    pthread_mutex_t lock;
    bool guessed_wrong, cut_wrong, spelled_wrong;
    uint64_t rows_read, bytes_read;
    int rejects_fd; /* A scratch file, or -1. */
    uint64_t rejects_size;
};

static inline col_block text_new_block(const col_text *text, col_dialect dialect) {
    return (col_block){.kernels = text->delimit, .dialect = dialect};
}

/* ---- The top of an input. The window is at its start. Messages do not name it. ---- */

/* Fills in the dialect, the width, the titles and where the table starts. */
COL_NODISCARD col_status dialect_guess(col_text *text, col_text_input *input, col_window *window,
                                       col_error *err);
/* Fills in the header and where the data starts. */
COL_NODISCARD col_status header_read(col_text *text, col_text_input *input, col_window *window,
                                     col_error *err);
bool is_typed_cell(const col_value_rules *rules, col_str text); /* A number, date or boolean. */

/* Decides whether a TSV is quoted, from the rows in about `size` bytes, or in all of it. */
COL_NODISCARD col_status quoting_sample(col_text *text, col_text_input *input, col_window *window,
                                        size_t size, col_error *err);
COL_NODISCARD col_status quoting_settle(col_text *text, col_text_input *input, col_error *err);
void quoting_tally_block(const col_block *block, col_quote_tally *tally);
bool quoting_is_doubtful(const col_text_input *input); /* By its tally of the whole input. */

/* ---- Columns ---- */

COL_NODISCARD col_status options_read(col_text *text, col_error *err);
/* Counts the names that are fields of a schema, and those of them in another position. */
COL_NODISCARD col_status columns_count_known(const col_type *schema, const char *const *names,
                                             size_t count, size_t *known, size_t *moved,
                                             col_error *err);
COL_NODISCARD col_status columns_match(col_text *text, col_error *err);
/* Sets the readings and the schema from the evidence. */
COL_NODISCARD col_status columns_guess(col_text *text, col_error *err);
void columns_learn(col_text *text); /* The readings of declared types. */
bool column_guess_holds(const col_text *text, const col_text_column *column,
                        const col_evidence *evidence);
bool columns_guesses_hold(const col_text *text);
/* The same for the spellings of declared types. */
bool column_spelling_is_guessed(const col_text *text, const col_text_column *column);
bool column_spelling_holds(const col_text *text, const col_text_column *column,
                           const col_evidence *evidence);
bool columns_spellings_hold(const col_text *text);

/* ---- Pieces ---- */

void pieces_restart(col_text *text);
void pieces_resume(col_text *text); /* Offers again those that were claimed and not finished. */
/* Of any piece of the input but its last. */
uint64_t pieces_least_size(const col_text *text, const col_text_input *input);
/* The next split, as a chain of pieces; NULL at the end. Calls must not overlap. */
COL_NODISCARD col_status pieces_claim(col_text *text, col_piece **out, col_error *err);
void pieces_recycle(col_text *text, col_piece *piece); /* With the lock held. */
void pieces_free(col_text *text);
/* Counted from 1. Takes the lock. */
COL_NODISCARD col_status pieces_line(col_text *text, col_place place, int64_t *line,
                                     col_error *err);

/* ---- Lanes ---- */

COL_NODISCARD col_status lanes_source(col_text *text, col_source **out, col_error *err);
/* Runs a pass that yields nothing, over at most `splits` splits. */
COL_NODISCARD col_status lanes_survey(col_text *text, size_t splits, col_error *err);

/* ---- Errors and notices. Each fail_ describes a failure; fail_at_line then places it. ---- */

#define ORDER_ADVICE "add --date-format '%d/%m/%Y' or '%m/%d/%Y'"
#define MARKS_ADVICE "add --decimal-mark , or --decimal-mark ."

col_status fail_at_line(col_status status, int64_t line, col_error *err);
col_status fail_utf8(const col_text *text, const char *at, col_error *err);
col_status fail_stuck(const col_block *block, col_error *err);
col_status fail_malformed(const col_block *block, const uint32_t *marks, col_error *err);
col_status fail_width(const col_text_input *input, const col_block *block, col_record record,
                      bool is_first_row, col_error *err);
col_status fail_misfit(const col_text *text, const col_text_input *input,
                       const col_text_column *column, col_str cell, bool is_first_row,
                       col_error *err);
COL_NODISCARD col_status notices_give(col_text *text, col_error *err);

/* ---- Rejects ---- */

COL_NODISCARD col_status rejects_check_path(const col_text *text, col_error *err);
/* Keeps those of the finished pieces that are next in order. With the lock held. */
COL_NODISCARD col_status rejects_flush(col_text *text, col_error *err);
void rejects_discard(col_text *text);
COL_NODISCARD col_status rejects_deliver(col_text *text, col_error *err);
