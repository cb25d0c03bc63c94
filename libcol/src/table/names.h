/* The hidden names in a table, which spec/tables.md fixes. */
#pragma once

#include "base/arena.h"

#define STAGE_PREFIX ".col-stage-" /* A folder that one writer fills. */
#define PENDING_NAME ".col-commit" /* A stage that is committed, but not yet moved into place. */
#define STAGE_DATA "data"          /* In either: the new file, or the new files in their folders. */
#define STAGE_INTENT "intent"      /* In either: which files go. */
#define SCHEMA_PREFIX ".col-schema-" /* An ORC file that keeps the schema of an empty table. */
#define SIDE_PREFIX ".col-stats-"    /* What ANALYZE found in one data file. */
#define DATA_PREFIX "part-col-"      /* The data files that we write. */
#define FLUSH_SUFFIX "_flush_length" /* Hive's: how much of its sibling is complete. */

enum { LIMIT_TABLE_DEPTH = 128 }; /* Folders within folders. */

static inline bool has_prefix(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static inline bool has_suffix(const char *name, const char *suffix) {
    size_t length = strlen(name), wanted = strlen(suffix);
    return length >= wanted && strcmp(name + length - wanted, suffix) == 0;
}

/* These return NULL when out of memory. */

/* The directory whose lock guards a resolved path: a partition's folder is guarded by its table. */
const char *table_lock_path(col_arena *arena, const char *directory);
const char *side_file_path(col_arena *arena, const char *data_file);
