/* The bytes of one input as they are stored, readable at any offset even if they came by pipe. */
#pragma once

#include "base/buffer.h"

typedef struct {      /* Starts zeroed. */
    const char *path; /* "-" is standard input. */
    const char *name; /* For messages. */
    const char *scratch_directory;
    const col_cancel *cancel;

    bool is_file; /* A regular file, which threads may read at once. */
    uint64_t base, size;
    uint64_t device, inode;

    /* A pipe: what has come is kept, the first part in memory and the rest in a scratch file. */
    int pipe, spool;
    bool has_pipe, has_spool, ended;
    bool once; /* Set when no byte from here on will be wanted twice. */
    col_buf memory;
    uint64_t received, kept;
} col_origin;

/* A file is not held open, so that there may be thousands. Each reader has a handle of its own. */
typedef struct { /* Starts zeroed. */
    col_origin *origin;
    int fd;
} col_origin_handle;

/* Set the first four fields before. Messages from this file do not name the input. */
COL_NODISCARD col_status origin_open(col_origin *origin, col_error *err);
void origin_close(col_origin *origin);

/* Reads `size` bytes, or fewer at the end. A pipe cannot skip ahead. */
COL_NODISCARD col_status origin_read(col_origin_handle *handle, col_origin *origin, uint64_t offset,
                                     void *buffer, size_t size, size_t *got, col_error *err);
void origin_release(col_origin_handle *handle);
