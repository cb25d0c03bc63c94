/* The colconvert command that copies a table into a layout that suits a condition. */
#pragma once

#include "query/query.h"

typedef struct {           /* What a table's files have, as far as advice needs to know. */
    bool *has_bloom;       /* By node of the reader's schema: in some file, */
    bool *lacks_bloom;     /* and whether some file has none that can be used. */
    const char **distrust; /* Why some file's bloom filters are ignored; or NULL. */
    const col_file *model; /* The file whose codec and stride a copy takes. */
    bool lacks_row_index;
} col_survey;

/* Looks at the first stripe of each file that the scan has not ruled out. */
COL_NODISCARD col_status survey_files(col_query *query, col_survey *out, col_error *err);

typedef struct {
    const col_type *const *blooms; /* Columns that get bloom filters. */
    size_t bloom_count;
    const col_type *sort_column;
    const col_syntax *derived; /* Or this is stored as a new column, which is sorted by. */
    const char *derived_name;
} col_remedy;

/* The copy keeps the table's partitions, codec, stride and bloom filters. It goes to a path where
 * nothing is yet, so that following advice never destroys anything. */
COL_NODISCARD col_status remedy_command(col_query *query, const col_survey *survey,
                                        const col_remedy *remedy, const char **command,
                                        const char **output, col_error *err);
/* A name for the derived column that no column has yet. */
COL_NODISCARD col_status remedy_name(col_query *query, const char *stem, const char **out,
                                     col_error *err);
uint32_t remedy_stride(const col_survey *survey);

/* Appends one word of a shell command, quoted if it has to be. Text that a terminal would not show
 * as it is takes the form $'...', which bash, zsh and POSIX.1-2024 shells read. */
void shell_print_word(col_str word, col_buf *out);
