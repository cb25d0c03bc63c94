/* What one file of a reader says of one column, by itself or through its side file. */
#pragma once

#include "table/side_file.h"
#include "table/statistics.h"

typedef enum {
    SKETCH_UNKNOWN,
    SKETCH_NEEDLESS, /* The column is nested, or holds one value at most: its minimum. */
    SKETCH_IN_FILE,
    SKETCH_IN_SIDE_FILE
} col_sketch_source;

typedef struct {
    col_stats stats;
    col_sketch_source source;
    uint64_t distinct; /* Unless the source is unknown. */
    col_side_file side;
    col_side_entry *entry; /* With SKETCH_IN_SIDE_FILE. */
} col_facts;

COL_NODISCARD col_status facts_in_file(const col_reader *reader, size_t file,
                                       const col_type *column, col_arena *arena, col_facts *out,
                                       col_error *err);
/* Replaces the facts by those in a side file, if it has the column. */
COL_NODISCARD col_status facts_in_side_file(const col_side_file *side, const col_file *file,
                                            const col_type *column, col_arena *arena,
                                            col_facts *facts, col_error *err);
/* Whether they leave nothing for ANALYZE to find. */
bool facts_are_complete(const col_facts *facts, const col_type *column);

static inline size_t file_set_count(const col_reader *reader, const col_file_set *set) {
    return set ? set->count : reader->file_count;
}

static inline size_t file_set_at(const col_file_set *set, size_t i) {
    return set ? set->files[i] : i;
}
