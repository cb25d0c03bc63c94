/* What a reader of a directory, a glob or several paths keeps, for the rest of this folder. */
#pragma once

#include "scan/reader.h"
#include "table/listing.h"

typedef struct {
    const col_entry *entry;
    size_t partition; /* Counts up from 0 through the reader's files. */
} col_member;

typedef struct {
    col_listing listing; /* With the files that the reader left out. */
    col_member *members; /* One for each of the reader's files. */
    size_t partitions_left_out;
} col_table;

static inline size_t partition_of(const col_reader *reader, size_t file) {
    const col_table *table = reader->table;
    return table ? table->members[file].partition : 0;
}

/* Opens what was listed. Takes the listing's contents, even on failure. */
COL_NODISCARD col_status table_open_listing(col_listing *listing, const char *path,
                                            const col_read_options *options, col_reader **out,
                                            col_error *err);

/* Whether any of its files has a schema to give. */
bool listing_has_schema(const col_listing *listing);
