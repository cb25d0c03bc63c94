/* Opening a listed file, which Hive may still be appending to. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "table/names.h"
#include "table/table.h"

/* The last whole big-endian length in the sibling, or 0. */
static col_status read_flushed_size(int fd, uint64_t *size, col_error *err) {
    struct stat info;
    if (fstat(fd, &info) != 0) return col_fail_errno(err, errno, "cannot read");
    uint64_t lengths = (uint64_t)info.st_size / sizeof *size;
    *size = 0;
    if (lengths) COL_TRY(io_read_at(fd, (lengths - 1) * sizeof *size, size, sizeof *size, err));
    *size = __builtin_bswap64(*size);
    return COL_OK;
}

static col_status flushed_size(const char *path, uint64_t *size, col_error *err) {
    char sibling[PATH_MAX + sizeof FLUSH_SUFFIX];
    if (snprintf(sibling, sizeof sibling, "%s" FLUSH_SUFFIX, path) < 0) sibling[0] = '\0';
    int fd = open(sibling, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) return col_fail_errno(err, errno, "%s: cannot open", sibling);
    col_status status = read_flushed_size(fd, size, err);
    close(fd);
    return status == COL_OK ? COL_OK : col_fail_within(err, status, "%s", sibling);
}

/* Holds no descriptor, as a table may have any number of such files. */
static int read_by_path(void *path, uint64_t offset, void *buffer, size_t size) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return errno;
    col_status status = io_read_at(fd, offset, buffer, size, NULL);
    close(fd);
    return status == COL_OK ? 0 : EIO;
}

col_status entry_open(const col_entry *entry, uint64_t memory_limit, bool keep_open, col_file **out,
                      col_error *err) {
    col_status status;
    if (entry->unfinished) {
        col_input input = {.read = read_by_path, .close = free, .name = entry->path};
        COL_TRY(flushed_size(entry->path, &input.size, err));
        COL_TRY_ALLOC(input.context = strdup(entry->path), err);
        status = file_open_input(&input, memory_limit, out, err);
    } else {
        status = file_open(entry->path, memory_limit, keep_open, out, err);
    }
    return status == COL_OK ? COL_OK : col_fail_within(err, status, "%s", entry->path);
}
