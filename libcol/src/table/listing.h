/* Which files make up a table or match a glob, counting a pending commit as done. No file is
 * opened. Messages name the path. */
#pragma once

#include "table/directory.h"

typedef enum {
    ENTRY_DATA,
    ENTRY_EMPTY, /* Of no bytes, as Hive leaves them. */
    ENTRY_SCHEMA /* See SCHEMA_PREFIX. */
} col_entry_kind;

typedef struct {
    col_entry_kind kind;
    bool unfinished;  /* It has a FLUSH_SUFFIX sibling. */
    const char *path; /* Where its bytes are now. */
    const char *base; /* The resolved directory that was listed, shared by all its entries. */
    const char *name; /* Below the base, as it is once no commit is pending. */
    double modified;  /* In seconds. */
} col_entry;

typedef struct {      /* Starts zeroed. */
    uint32_t threads; /* As in the options. */
    col_arena arena;
    col_buf arenas;  /* That other threads filled. */
    col_buf entries; /* Those of each base together, by folder and then by name. */
    col_buf pending; /* Paths of the folders that hold a pending commit. */
    col_buf extras;  /* Names of the links, and of hidden things that are not a table's own. */
    const char *plain_folder; /* The path of a folder that is not a partition, if there is one. */
    col_buf locks;
} col_listing;

static inline col_entry *listing_entries(const col_listing *listing) {
    return BUF_ITEMS(&listing->entries, col_entry);
}
static inline size_t listing_count(const col_listing *listing) {
    return BUF_COUNT(&listing->entries, col_entry);
}

/* The folders in an entry's name. */
static inline col_str entry_folder(const col_entry *entry) {
    const char *slash = strrchr(entry->name, '/');
    return (col_str){entry->name, slash ? (size_t)(slash - entry->name) : 0};
}

bool path_is_glob(const char *path);

/* Adds a file, a directory or a glob, and holds off writers until listing_unlock. */
COL_NODISCARD col_status listing_add(col_listing *listing, const char *path, col_error *err);
/* Adds a resolved directory whose lock the caller holds. */
COL_NODISCARD col_status listing_add_locked(col_listing *listing, const char *directory,
                                            col_error *err);
/* If all that was added lies in one table, names the entries from the folder that holds them all.
 * A glob that the shell expanded then keeps the partition columns in which its matches differ. */
COL_NODISCARD col_status listing_share_base(col_listing *listing, col_error *err);
void listing_unlock(col_listing *listing);
void listing_free(col_listing *listing);

#define ACID_REASON                                                                                \
    "a Hive ACID table cannot be read from its files alone, because only the metastore knows "     \
    "which writes committed; copy it to a plain table in Hive first"
