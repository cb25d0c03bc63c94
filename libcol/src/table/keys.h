/* A table's partition columns. Their names and values are those in the folders' names, wherever a
 * file was written; from footers come only the types, the positions, and '' as against null. */
#pragma once

#include "expr/filter.h"
#include "table/listing.h"
#include "table/partition.h"

typedef struct {
    const col_entry *entry; /* Its first. */
    size_t base;            /* Counts the paths that were listed. */
    col_partition_key *keys;
    col_datum *values; /* In the default partition, null. */
    bool wanted;
} col_folder;

typedef struct {
    col_type type;     /* With its name. */
    bool declared;     /* By a file, and not guessed from the names. */
    bool parsed;       /* The folders' values are of this type. */
    uint32_t position; /* Among all columns; UINT32_MAX for after the others. */
} col_key;

typedef struct {
    col_arena *arena;
    col_key *keys; /* Outermost first. */
    size_t key_count;
    col_folder *folders; /* Those with data files. */
    size_t folder_count;
    col_folder **folder_of; /* By entry; NULL if it is not a data file. */
} col_partitioning;

/* Checks that all folders name the same columns, and guesses their types. */
COL_NODISCARD col_status partitioning_init(col_partitioning *p, col_arena *arena,
                                           const col_listing *listing, col_error *err);
/* Takes in what a file says of the columns. With no folders, it also says which they are. */
COL_NODISCARD col_status partitioning_declare(col_partitioning *p, const col_file *file,
                                              col_error *err);
/* Brings the folders' values up to date with the types. */
COL_NODISCARD col_status partitioning_parse(col_partitioning *p, col_error *err);

/* The linked schema of the stored and partition columns together, and the latter's positions. */
COL_NODISCARD col_status partitioning_schema(const col_partitioning *p, const col_type *stored,
                                             const col_type **schema, const uint32_t **positions,
                                             col_error *err);
/* Sets each folder's `wanted`. *complete says whether the schema has all that the filter names. */
COL_NODISCARD col_status partitioning_prune(col_partitioning *p, const col_type *schema,
                                            const uint32_t *positions, const col_filter *filter,
                                            bool *complete, col_error *err);
/* The values for one file of a folder. */
COL_NODISCARD col_status partitioning_constants(const col_partitioning *p, const col_folder *folder,
                                                const col_file *file, const col_datum **out,
                                                col_error *err);
/* By path listed, then by values, with the default partition last. */
int folder_compare(const col_partitioning *p, const col_folder *a, const col_folder *b);
