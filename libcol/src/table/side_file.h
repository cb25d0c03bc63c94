/* What ANALYZE found in one data file, kept in a hidden file beside it (spec/tables.md).
 *
 *   length of the index (8 bytes) | index, a record | sketches
 *
 * A side file is only a cache: one that is missing, damaged or made for another file
 * holds nothing. */
#pragma once

#include "format/file.h"

typedef struct { /* Changes whenever a file's bytes may have. */
    uint64_t inode, size, modified_ns, changed_ns;
} col_fingerprint;

typedef struct {
    col_str key;     /* The column's path and type: see side_key. */
    col_str summary; /* Its statistics, encoded. */
    uint64_t sketch_offset, sketch_size, sketch_checksum;
    col_str sketch; /* Once loaded. */
} col_side_entry;

typedef struct {
    const char *path;
    uint64_t sketches_start;
    col_side_entry *entries;
    size_t count;
} col_side_file;

/* False if the file's path no longer leads to the file that was opened. */
bool file_fingerprint(const col_file *file, col_fingerprint *out);

COL_NODISCARD col_status side_key(col_arena *arena, const col_type *column, col_str *out,
                                  col_error *err);
/* Reads the index alone. */
COL_NODISCARD col_status side_file_load(col_arena *arena, const col_file *file, col_side_file *out,
                                        col_error *err);
/* Fills in out->entries and out->count, or leaves them alone if the index does not apply. */
COL_NODISCARD col_status side_index_decode(col_arena *arena, col_str index,
                                           const col_fingerprint *fingerprint, col_side_file *out,
                                           col_error *err);
col_side_entry *side_file_find(const col_side_file *side, col_str key);
/* Leaves entry->sketch.ptr NULL if the sketch is damaged. */
COL_NODISCARD col_status side_sketch_load(col_arena *arena, const col_side_file *side,
                                          col_side_entry *entry, col_error *err);
/* False if the summary is not one of `rows` rows of that type. Strings are borrowed. */
bool side_summary_decode(col_str summary, const col_type *column, uint64_t rows, col_stats *stats,
                         uint64_t *distinct);

COL_NODISCARD col_status side_entry_make(col_arena *arena, const col_type *column,
                                         const col_stats *stats, const col_sketch *sketch,
                                         col_side_entry *out, col_error *err);
/* Replaces the file's side file by these entries, whose sketches are loaded. */
COL_NODISCARD col_status side_file_store(col_arena *arena, const col_file *file,
                                         const col_fingerprint *fingerprint,
                                         const col_side_entry *entries, size_t count,
                                         col_error *err);
