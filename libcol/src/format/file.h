/* An open ORC file: its tail, decoded and checked.
 *
 *   "ORC" | stripe ... | sketches* | stripe statistics | footer | postscript | its length (1 byte)
 *   stripe: index streams | data streams | stripe filters* | stripe footer         (* ours)
 *
 * Messages from this folder name the stripe, column and byte, but not the path. */
#pragma once

#include "base/arena.h"
#include "encoding/stream.h"
#include "index/sketch.h"
#include "index/stats.h"

typedef struct {
    uint64_t offset, index_size, data_size, footer_size;
    uint64_t rows, first_row;
} col_stripe_info;

typedef struct {   /* A column of our table that the directory names, and the file leaves out. */
    col_type type; /* Flat, with its name. */
    uint32_t position; /* Among all the table's columns. */
    col_datum datum;
} col_partition_value;

typedef struct { /* Tells a file from any that replaces it. Zeroed for a col_input. */
    uint64_t device, inode, size;
    int64_t modified_ns;
} col_file_identity;

enum { WRITER_JAVA = 0, WRITER_CPP = 1, WRITER_LIBCOL = 0x636f6c /* "col"; not registered. */ };

typedef struct col_file { /* Immutable once open, so threads may share it. */
    const char *path;
    col_file_identity identity;
    uint64_t size, tail_size; /* The tail is all that follows the last stripe. */
    uint64_t memory_limit;

    /* Always a struct. Any other root is wrapped in one, as the column "_col0"; stream_column
     * numbers then lie one below the ids of the nodes. */
    const col_type *schema;
    bool root_wrapped;
    uint64_t rows;
    uint32_t stride; /* Rows in a row group; 0 when there is no row index. */
    const col_stripe_info *stripes;
    size_t stripe_count;

    col_codec codec;
    uint32_t block_size;
    uint32_t version_major, version_minor;
    uint32_t writer, writer_version;
    const char *software_version; /* "" if not recorded. */
    bool hybrid_calendar;
    bool has_additions;    /* Ours, of a version we know: checksums, sketches, exact bounds. */
    const bool *encrypted; /* By node id; NULL if no column is. */
    const col_partition_value *partition;
    size_t partition_count;

    struct col_file_state *state; /* Private to this folder. */
} col_file;

/* An empty file opens as Hive means it: no columns and no rows. A file of a table should not
 * `keep_open`: it then holds no descriptor, and each col_file_reader reopens it. */
COL_NODISCARD col_status file_open(const char *path, uint64_t memory_limit, bool keep_open,
                                   col_file **out, col_error *err);
COL_NODISCARD col_status file_open_input(const col_input *input, uint64_t memory_limit,
                                         col_file **out, col_error *err);
void file_close(col_file *file);
const char *file_writer_name(const col_file *file); /* "libcol", "ORC Java", ... */

/* A stripe with no row index is one group. */
static inline size_t file_group_count(const col_file *file, size_t stripe) {
    const col_stripe_info *info = &file->stripes[stripe];
    if (!file->stride || !info->index_size) return info->rows > 0;
    return div_ceil(info->rows, file->stride);
}

/* The first row of a row group within its stripe; `group` may be one past the last. */
static inline uint64_t file_group_start(const col_file *file, size_t stripe, size_t group) {
    return group < file_group_count(file, stripe) ? group * file->stride
                                                  : file->stripes[stripe].rows;
}

/* One thread's means of reading a file, reusable from file to file. Starts zeroed, and must not
 * move once attached. */
typedef struct {
    const col_file *file;
    int fd;
    bool owns_fd;
    col_stream_io io;
    col_stream metadata;
    col_buf scratch;
    uint64_t bytes_read;
} col_file_reader;

/* Fails if the path no longer leads to the file that was opened. */
COL_NODISCARD col_status file_reader_attach(col_file_reader *reader, const col_file *file,
                                            col_error *err);
void file_reader_free(col_file_reader *reader);
COL_NODISCARD col_status file_read(col_file_reader *reader, uint64_t offset, void *buffer,
                                   size_t size, col_error *err);

/* In what follows, `column` is a node of file->schema. Statistics come in that node's type, with
 * strings that live in the arena or the file; those missing or untrusted come back as unknown. */

/* Why the bounds, or the bloom filters, that this writer records for the column are ignored; NULL
 * if they are used. */
const char *file_distrusts_bounds(const col_file *file, const col_type *column);
const char *file_distrusts_blooms(const col_file *file, const col_type *column);

COL_NODISCARD col_status file_stats(const col_file *file, const col_type *column, col_arena *arena,
                                    col_stats *out, col_error *err);
/* Merges the column's sketch into *into, if the file has one. */
COL_NODISCARD col_status file_sketch(col_file_reader *reader, const col_type *column,
                                     col_sketch *into, bool *found, col_error *err);
/* The estimate that the sketch gives, without reading it; 0 if there is none. */
uint64_t file_distinct(const col_file *file, const col_type *column);

/* The statistics of all stripes, read once and decoded one by one. Lives in the arena. */
typedef struct col_stripe_stats col_stripe_stats;
COL_NODISCARD col_status stripe_stats_load(col_file_reader *reader, col_arena *arena,
                                           const col_stripe_stats **out, col_error *err);
COL_NODISCARD col_status stripe_stats_get(const col_stripe_stats *all, size_t stripe,
                                          const col_type *column, col_arena *arena, col_stats *out,
                                          col_error *err);
