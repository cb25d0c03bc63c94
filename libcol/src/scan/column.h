/* Decoding one column. A tree of column readers follows the type that is wanted, and is pointed at
 * one stripe after another, keeping its buffers. */
#pragma once

#include "batch/vector.h"
#include "encoding/byte_runs.h"
#include "encoding/int_runs.h"
#include "format/stripe.h"
#include "kernel/slots.h"
#include "type/zone.h"

typedef struct { /* How a stripe's stored seconds become wall-clock times. */
    col_arena arena;
    col_str name;
    const col_zone *zone;
    int64_t epoch;           /* The instant at which 2015 began there. */
    int32_t standard_offset; /* Today's, without daylight saving. */
} col_writer_zone;

typedef struct { /* What the column readers of one thread share. */
    col_file_reader reader;
    col_stripe stripe;
    col_arena stripe_arena, batch_arena;
    const col_integer_kernels *kernels;
    const col_slot_kernels *slots;
    col_writer_zone zone;
    atomic_uint_fast64_t *dictionaries_loaded; /* Numbers them. */
    uint64_t stripe_memory, batch_memory;      /* Bytes of dictionaries, and of vectors. */
    bool reads_in_order;                       /* All the rest of the stripe will be wanted. */
    bool seek_every_group;
    uint64_t rows_expected; /* A guess at how many this split will still yield. */
} col_read_context;

typedef struct {
    enum { DICTIONARY_UNREAD, DICTIONARY_PARTLY_READ, DICTIONARY_READ } state;
    col_stream stream;
    col_blob *blob;
    col_buf offsets; /* uint64_t, for each entry and the end. */
    col_buf strings; /* col_str, once it is all read. */
    uint64_t *chunk_starts;
    bool *chunk_is_read;
    col_vector vector;
} col_stored_dictionary;

typedef struct col_column_reader {
    const col_type *type;
    const col_type *stored; /* NULL when the file lacks it. */
    struct col_column_reader *children;
    uint32_t child_count; /* 1 for a struct that only leads to a wanted field. */

    const col_stripe_column *info;
    const col_index_entry *index;
    bool has_present, has_dictionary;
    col_stream present_stream, data_stream, extra_stream; /* extra: LENGTH or SECONDARY. */
    col_byte_decoder present, bytes;
    col_int_decoder *data, *extra;
    col_blob *blob;
    col_stored_dictionary dictionary;
} col_column_reader;

typedef struct { /* A column of the scan: a path of structs, and the whole tree at the end of it. */
    col_column_reader root;
    col_column_reader *top; /* Where reading starts: below the root, unless whole rows are null. */
    const col_column_reader *target;
    bool opened, indexes_loaded, seekable;
    uint64_t next_row;
} col_slot_reader;

/* Readers live in the arena, apart from buffers that slot_reader_free releases. */
COL_NODISCARD col_status slot_reader_init(col_slot_reader *slot, const col_type *column,
                                          col_arena *arena, col_error *err);
void slot_reader_free(col_slot_reader *slot);
/* Decodes `count` rows of the context's stripe, at first + rows[i], ascending, or from `first` on
 * if rows is NULL. They must come after those of the last call, unless `opened` was cleared. */
COL_NODISCARD col_status slot_read(col_read_context *context, col_slot_reader *slot, uint64_t first,
                                   const uint32_t *rows, size_t count, col_vector *out,
                                   col_error *err);

/* ---- Between the files that read columns. Counts are of values, without nulls. ---- */

/* Fails if the batch may not take so many more bytes. */
COL_NODISCARD col_status context_afford(const col_read_context *context, uint64_t bytes,
                                        col_error *err);
/* Room in the batch for slots, and for what the decoders write past them. */
COL_NODISCARD col_status context_slots(col_read_context *context, size_t count, size_t width,
                                       void *pointer, col_error *err);
/* Puts the stripe and column in front of a failure's message. */
col_status column_reader_fail(const col_read_context *context, const col_column_reader *reader,
                              col_status status, col_error *err);

COL_NODISCARD col_status column_read(col_read_context *context, col_column_reader *reader,
                                     size_t rows, const uint64_t *parent, col_vector *out,
                                     col_error *err);
COL_NODISCARD col_status column_skip(col_read_context *context, col_column_reader *reader,
                                     uint64_t entries, col_error *err);
/* Reads lengths, and checks that each is one. */
COL_NODISCARD col_status lengths_read(col_column_reader *reader, int64_t *lengths, size_t count,
                                      uint64_t *total, col_error *err);

COL_NODISCARD col_status numbers_read(col_read_context *context, col_column_reader *reader,
                                      void *out, size_t count, col_error *err);
COL_NODISCARD col_status timestamps_read(col_read_context *context, col_column_reader *reader,
                                         col_i128 *out, size_t count, col_error *err);
COL_NODISCARD col_status decimals_read(col_read_context *context, col_column_reader *reader,
                                       void *out, size_t count, col_error *err);
COL_NODISCARD col_status decimals_skip(col_column_reader *reader, uint64_t count, col_error *err);
/* The values at rows[i] - rows[0] of a column without nulls, passing over the others undecoded. */
COL_NODISCARD col_status decimals_pick(col_read_context *context, col_column_reader *reader,
                                       const uint32_t *rows, size_t count, void *out,
                                       col_error *err);

COL_NODISCARD col_status strings_read(col_read_context *context, col_column_reader *reader,
                                      col_str *out, size_t count, col_error *err);
COL_NODISCARD col_status codes_read(col_read_context *context, col_column_reader *reader,
                                    uint32_t *out, size_t count, col_error *err);
/* Gives a vector of codes its dictionary or, if that would be mostly wasted, its strings. */
COL_NODISCARD col_status dictionary_attach(col_read_context *context, col_column_reader *reader,
                                           col_vector *vector, col_error *err);
void stored_dictionary_free(col_stored_dictionary *dictionary);

/* The unstable format 1.9999 stores short decimals as plain integers. */
static inline bool decimals_are_integers(const col_file *file, const col_type *stored) {
    return stored->kind == KIND_DECIMAL && stored->form == FORM_I64 && file->version_major == 1;
}
