/* From listings to files and readers, for the rest of this folder. Messages name the file. */
#pragma once

#include "scan/reader.h"
#include "table/listing.h"

typedef struct {
    const col_entry *entry;
    size_t partition; /* Counts up from 0 through the reader's files. */
} col_member;

typedef struct {         /* What a reader of a directory, a glob or several paths keeps. */
    col_listing listing; /* With the files that the reader left out. */
    col_member *members; /* One for each of the reader's files. */
    size_t partitions_left_out;
} col_table;

static inline size_t partition_of(const col_reader *reader, size_t file) {
    const col_table *table = reader->table;
    return table ? table->members[file].partition : 0;
}

static inline bool is_partition_column(const col_reader *reader, const col_type *column) {
    for (size_t k = 0; k < reader->constant_count; k++)
        if (&reader->schema->children[reader->constant_columns[k]] == column) return true;
    return false;
}

/* Opens what was listed. Takes the listing's contents, even on failure. */
COL_NODISCARD col_status table_open_listing(col_listing *listing, const char *path,
                                            const col_read_options *options, col_reader **out,
                                            col_error *err);

/* Opens some entries of other listings, which must outlive the reader. Frees the buffer. */
COL_NODISCARD col_status table_open_entries(col_buf *entries, const char *path, unsigned threads,
                                            col_reader **out, col_error *err);

/* Whether any of its files has a schema to give. */
bool listing_has_schema(const col_listing *listing);

/* Succeeds for a regular file that starts or ends as ORC does, however damaged the rest may be. */
COL_NODISCARD col_status file_must_be_orc(const char *path, col_error *err);

/* file_open, except that a file that Hive is still appending to ends where it was last flushed. */
COL_NODISCARD col_status entry_open(const col_entry *entry, uint64_t memory_limit, bool keep_open,
                                    col_file **out, col_error *err);
