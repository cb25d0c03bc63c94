/* Paths, directories and their locks. Messages name the path. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

/* These return NULL when out of memory. */
char *path_join(col_arena *arena, const char *directory, const char *name); /* Either may be "". */
char *path_parent(col_arena *arena, const char *path); /* "." for a bare name. */

const char *path_name(const char *path); /* What follows the last '/'. */
/* The rest of a path that is the directory or lies below it; otherwise NULL. */
const char *path_below(const char *path, const char *directory);
/* Absolute and free of links. The last name in the path need not exist. */
COL_NODISCARD col_status path_resolve(col_arena *arena, const char *path, const char **out,
                                      col_error *err);

/* A list of paths is a col_buf of pointers to strings that live elsewhere. */
#define PATHS(list) BUF_ITEMS(list, const char *)
#define PATH_COUNT(list) BUF_COUNT(list, const char *)
COL_NODISCARD col_status paths_add(col_buf *list, const char *path, col_error *err); /* Not NULL. */
void paths_sort(col_buf *list); /* And drops repeats. */
bool paths_contain(const col_buf *sorted, const char *path);

/* How many threads to start for a few system calls on each of `count` paths. `threads` is as in the
 * options. */
unsigned threads_worth(uint32_t threads, size_t count);
/* The same for removals, which wait for the disk or a server and need no core meanwhile. */
unsigned threads_to_remove(uint32_t threads, size_t count);

typedef struct col_child {
    const struct col_child *next;
    unsigned char type; /* DT_DIR, DT_REG and so on; a link is not followed. */
    char name[];
} col_child;

/* All but "." and "..", in no order. */
COL_NODISCARD col_status directory_read(col_arena *arena, const char *path, const col_child **out,
                                        col_error *err);
/* Removes all that it can, following no link. */
void directory_remove(const char *path, uint32_t threads);

/* Makes a file's bytes, or a directory's names, durable. */
COL_NODISCARD col_status path_sync(const char *path, col_error *err);
/* The same for a sorted list of paths on one file system. Those that are gone are passed over. */
COL_NODISCARD col_status paths_sync(const col_buf *list, col_error *err);

typedef struct { /* An flock on a directory. Starts zeroed. */
    int fd;
    bool held;
} col_lock;

/* `operation` is flock's. Succeeds without holding the lock if there is no such directory, or if
 * LOCK_NB was given and it is taken. A reader, with LOCK_SH, also goes without where it cannot lock
 * at all: no writer can then commit there, or it may only pass through the directory. */
COL_NODISCARD col_status lock_take(col_lock *lock, const char *path, int operation,
                                   const col_cancel *cancel, col_error *err);
void lock_release(col_lock *lock);
