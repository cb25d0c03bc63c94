/* One column of a stripe in the making. Values are encoded as they arrive, while they are still in
 * the cache. Direct strings are compressed then too; the rest waits for the end of the stripe. */
#pragma once

#include "encoding/dictionary.h"
#include "encoding/int_runs.h"
#include "format/encode.h"
#include "write/column_index.h"
#include "write/writer.h"

typedef enum {
    CODING_NONE, /* The column has no such stream. */
    CODING_RAW,
    CODING_INTEGERS,
    /* These two are gathered plain, and encoded when the stripe ends. */
    CODING_BYTES,
    CODING_BITS,
} col_coding;

typedef struct {
    col_stream_kind kind;
    col_coding coding;
    col_buf bytes;
    col_buf marks; /* A col_mark for each row group. */
    uint64_t bit_count;
    col_int_encoder *integers;
    /* The start of the stream, if that is in chunks already and no longer in `bytes`. */
    col_chunking chunking;
    col_buf stored, chunks;
} col_out_stream;

typedef struct { /* While `active`, values become codes, and the streams wait for the verdict. */
    bool active;
    bool bounds_by_row; /* In this row group; otherwise by the entries that it uses. */
    col_dictionary entries;
    col_buf codes;      /* uint32_t */
    col_buf group_ends; /* size_t: the count of codes at the end of each row group. */
    col_buf used;       /* A byte for each entry: whether this row group has it. */
    col_buf new_hashes;
    uint64_t value_bytes;
} col_dictionary_state;

typedef struct {
    const col_type *type;
    const col_integer_kernels *kernels;
    col_out_stream present, data, extra; /* extra: LENGTH or SECONDARY. */
    bool has_nulls;                      /* Until it does, `present` only counts its bits. */
    col_dictionary_state dictionary;
    col_column_index index;
} col_column_writer;

typedef struct { /* What the columns of a stripe share. */
    const col_layout *layout;
    col_column_writer *columns; /* By node id. */
    col_arena scratch;          /* For one batch. */
    col_arena stripe;           /* For one stripe. */
    col_buf plain;
    col_chunker chunker;
    col_stripe_area index, data;
} col_stripe_context;

COL_NODISCARD col_status column_writer_init(col_column_writer *writer, const col_type *type,
                                            double fpp, col_cpu cpu, col_error *err);
void column_writer_free(col_column_writer *writer);
void column_writer_reset(col_column_writer *writer);

/* Adds a vector, and its children to their own writers. `mask` marks the rows whose parent is
 * there; NULL means all of them. */
COL_NODISCARD col_status column_add(col_stripe_context *context, col_column_writer *writer,
                                    const col_vector *vector, const uint64_t *mask, col_error *err);
/* These act on the one column, not on its children. */
void column_start_group(col_column_writer *writer);
COL_NODISCARD col_status column_end_group(col_stripe_context *context, col_column_writer *writer,
                                          col_error *err);
COL_NODISCARD col_status column_seal(col_stripe_context *context, col_column_writer *writer,
                                     col_stripe_column *encoding, col_error *err);

/* ---- Between the files that write columns ---- */

void out_stream_mark(col_out_stream *stream);
void out_stream_flush(col_out_stream *stream);
/* Compresses the direct strings that have piled up, so that a stripe's are never all held. */
COL_NODISCARD col_status column_drain(col_stripe_context *context, col_column_writer *writer,
                                      col_error *err);

COL_NODISCARD col_status strings_add(col_stripe_context *context, col_column_writer *writer,
                                     const col_str *strings, size_t count, col_error *err);
COL_NODISCARD col_status strings_end_group(col_column_writer *writer, col_error *err);
/* Fills the streams of a column that still has its dictionary, or gives the dictionary up. */
COL_NODISCARD col_status strings_seal(col_column_writer *writer, col_error *err);
void strings_reset(col_column_writer *writer);
void strings_free(col_dictionary_state *dictionary);
