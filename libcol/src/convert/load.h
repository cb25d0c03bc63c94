/* One load, from its options to its commit. What every way of writing shares:
 *
 *   source -> where, select -> sort -> partition -> stripes -> commit */
#pragma once

#include "batch/pipeline.h"
#include "expr/name_list.h"
#include "expr/syntax.h"
#include "table/transaction.h"

typedef struct { /* An item of --sort-by. */
    const char *name;
    bool descending;
} col_sort_term;

typedef struct { /* Starts zeroed. */
    col_arena arena;
    const char *path;
    col_write_options options; /* With copies of its strings, and every default filled in. */
    uint64_t sort_memory;
    bool stripe_size_given;

    const col_syntax *where; /* Or NULL; so too the list of items. */
    col_select_item *items;
    col_sort_term *sort_terms;
    col_name_item *partition_specs; /* Those with a value are static. */
    size_t item_count, sort_term_count, partition_spec_count;

    col_txn *txn;
    bool input_is_text;        /* Whose reader reports the progress. */
    const char *absent_column; /* The first of the table's columns that the input lacks, */
    size_t absent_count;       /* and how many there are. */
    col_write_summary summary;
} col_load;

/* Checks the options, which are as a public function's caller gave them, and the output. */
COL_NODISCARD col_status load_begin(col_load *load, const char *path,
                                    const col_write_options *options, col_error *err);
/* Whether the input's splits become stripes as they are, given that they are of full size. */
bool load_keeps_splits(const col_load *load);
/* Stages the source's rows, in place of any staged before. It takes the source, even on failure. */
COL_NODISCARD col_status load_stage(col_load *load, col_source *source, bool stripe_sized,
                                    col_error *err);
/* The same for rows that come from a reader, which was opened after load_begin. */
COL_NODISCARD col_status load_stage_from(col_load *load, const col_reader *reader,
                                         col_source *source, col_error *err);
/* Stages and commits the rows of ORC files, tables or globs. */
COL_NODISCARD col_status load_orc(col_load *load, const char *const *paths, size_t path_count,
                                  col_error *err);
/* Commits rows whose input cannot be read again. If another writer has meanwhile given the table
 * its schema, they are made to fit that. `origin` is as txn_commit's source. */
COL_NODISCARD col_status load_commit_once_read(col_load *load, const col_reader *origin,
                                               col_error *err);
/* Discards what was not committed, hands over the summary on success, and returns `status`. */
col_status load_end(col_load *load, col_status status, col_write_summary *summary);

/* ---- The steps of the above ---- */

COL_NODISCARD col_status load_read_options(col_load *load, const col_write_options *options,
                                           col_error *err);
/* Sets the threads, the stripe size and the sort's memory so that they fit the memory limit. Call
 * it again as more is known: that can only lower the threads. */
void load_budget(col_load *load, bool sorts, size_t columns);
