/* Reading and writing files, through short transfers and signals. Messages do not name the path:
 * the caller adds it. */
#pragma once

#include "base/base.h"

/* A file that ends first is COL_ECORRUPT. */
COL_NODISCARD col_status io_read_at(int fd, uint64_t offset, void *buffer, size_t size,
                                    col_error *err);
/* Reads until `size` bytes or the end. cancel, which may be NULL, ends the wait on a pipe.
 */
COL_NODISCARD col_status io_read(int fd, void *buffer, size_t size, size_t *got,
                                 const col_cancel *cancel, col_error *err);
COL_NODISCARD col_status io_write(int fd, const void *bytes, size_t size, col_error *err);
COL_NODISCARD col_status io_sync(int fd, col_error *err);
/* Starts the disk on bytes just written, so that the final sync has little left to wait for. */
void io_start_sync(int fd, uint64_t offset, uint64_t size);
/* A file with no name, which vanishes when closed. With a NULL directory: in $TMPDIR or /tmp. */
COL_NODISCARD col_status io_open_scratch(const char *directory, int *fd, col_error *err);
