/* Batches to ORC. Threads each build whole stripes; a file writer strings them together. */
#pragma once

#include "batch/pipeline.h"
#include "format/file.h"

enum { DEFAULT_STRIDE = 10000 };
#define DEFAULT_FPP 0.01

/* The options that shape a file, checked against its schema and with defaults filled in. */
typedef struct {
    const col_type *schema; /* Linked. */
    col_codec codec;
    int level;
    uint32_t block_size;
    uint32_t stride; /* 0: no row index. */
    uint64_t stripe_size;
    const double *fpp; /* By node id; 0 for a column without bloom filters. */
} col_layout;

uint64_t layout_stripe_size(const col_write_options *options); /* Before the schema is known. */
/* Borrows the schema. */
COL_NODISCARD col_status layout_init(col_layout *layout, col_arena *arena, const col_type *schema,
                                     const col_write_options *options, col_error *err);

/* One thread's stripe in the making. It borrows the layout, keeps nothing of the batches, and is
 * reused for stripe after stripe, of any file with that layout. The bytes depend on the rows
 * alone, not on how they were batched. A value that its type or ORC cannot hold is COL_EDATA. */
typedef struct col_stripe_builder col_stripe_builder;
COL_NODISCARD col_status stripe_builder_new(const col_layout *layout, col_stripe_builder **out,
                                            col_error *err);
COL_NODISCARD col_status stripe_builder_add(col_stripe_builder *builder, const col_batch *batch,
                                            col_error *err);
uint64_t stripe_builder_rows(const col_stripe_builder *builder);
/* Compresses and checksums what was added: the costly step, to be done before taking any lock. */
COL_NODISCARD col_status stripe_builder_seal(col_stripe_builder *builder, col_error *err);
void stripe_builder_free(col_stripe_builder *builder);

typedef struct {
    uint64_t rows, stripes, bytes;
} col_file_totals;

/* Writes to an empty file. Creating, syncing, closing and naming it are the caller's job. It
 * borrows the layout, the partition values and the descriptor until it is freed. Calls must not
 * overlap. */
typedef struct col_file_writer col_file_writer;
COL_NODISCARD col_status file_writer_new(const col_layout *layout, int fd,
                                         const col_partition_value *partition,
                                         size_t partition_count, col_file_writer **out,
                                         col_error *err);
/* Writes a sealed stripe, unless it has no rows, and empties the builder. */
COL_NODISCARD col_status file_writer_append(col_file_writer *writer, col_stripe_builder *builder,
                                            col_error *err);
COL_NODISCARD col_status file_writer_finish(col_file_writer *writer, col_error *err);
col_file_totals file_writer_totals(const col_file_writer *writer);
void file_writer_free(col_file_writer *writer);

/* A sink that makes one stripe of each split, so the source should cut its splits at about
 * layout->stripe_size. Set `append`; it receives the sealed stripes in order. */
typedef struct col_stripe_sink col_stripe_sink;
struct col_stripe_sink {
    col_sink sink;
    const col_layout *layout;
    col_status (*append)(void *context, col_stripe_builder *builder, col_error *err);
    void *context;
};
void stripe_sink_init(col_stripe_sink *sink, const col_layout *layout,
                      col_status (*append)(void *, col_stripe_builder *, col_error *),
                      void *context);
