#include "text/origin.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"

enum { KEPT_IN_MEMORY = 2 << 20, PIPE_CAPACITY = 1 << 20 };

static bool is_stdin(const col_origin *origin) {
    return strcmp(origin->path, "-") == 0;
}

static col_status open_path(const col_origin *origin, int *fd, struct stat *info, col_error *err) {
    *fd = is_stdin(origin) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                           : open(origin->path, O_RDONLY | O_CLOEXEC);
    if (*fd >= 0 && fstat(*fd, info) == 0) return COL_OK;
    int cause = errno;
    if (*fd >= 0) close(*fd);
    COL_TRY(cancel_check(origin->cancel, err));
    return col_fail_errno(err, cause, "cannot open");
}

col_status origin_open(col_origin *origin, col_error *err) {
    int fd;
    struct stat info;
    COL_TRY(open_path(origin, &fd, &info, err));
    origin->device = info.st_dev;
    origin->inode = info.st_ino;
    off_t base = lseek(fd, 0, SEEK_CUR); /* A shell may have read part of standard input. */
    origin->is_file = S_ISREG(info.st_mode) && base >= 0 && info.st_size > base;
    if (origin->is_file) {
        origin->base = (uint64_t)base;
        origin->size = (uint64_t)(info.st_size - base);
        close(fd);
        return COL_OK;
    }
    origin->pipe = fd;
    origin->has_pipe = true;
    if (S_ISFIFO(info.st_mode)) fcntl(fd, F_SETPIPE_SZ, PIPE_CAPACITY); /* Fewer wake-ups. */
    return COL_OK;
}

void origin_close(col_origin *origin) {
    if (origin->has_pipe) close(origin->pipe);
    if (origin->has_spool) close(origin->spool);
    buf_free(&origin->memory);
}

void origin_release(col_origin_handle *handle) {
    if (handle->origin) close(handle->fd);
    handle->origin = NULL;
}

static col_status attach(col_origin_handle *handle, col_origin *origin, col_error *err) {
    if (handle->origin == origin) return COL_OK;
    origin_release(handle);
    struct stat info;
    COL_TRY(open_path(origin, &handle->fd, &info, err));
    if (info.st_dev != origin->device || info.st_ino != origin->inode) {
        close(handle->fd);
        return col_fail(err, COL_EIO, "the file was replaced while it was being read");
    }
    handle->origin = origin;
    return COL_OK;
}

static col_status keep(col_origin *origin, const char *bytes, size_t size, col_error *err) {
    size_t in_memory = COL_MIN(size, KEPT_IN_MEMORY - origin->memory.size);
    buf_append(&origin->memory, bytes, in_memory);
    COL_TRY(buf_status(&origin->memory, err));
    if (in_memory < size) {
        if (!origin->has_spool)
            COL_TRY(io_open_scratch(origin->scratch_directory, &origin->spool, err));
        origin->has_spool = true;
        COL_TRY_WITHIN(io_write(origin->spool, bytes + in_memory, size - in_memory, err), err,
                       "keeping a copy in case a guess proves wrong");
    }
    origin->kept += size;
    return COL_OK;
}

static col_status read_pipe(col_origin *origin, uint64_t offset, char *buffer, size_t size,
                            size_t *got, col_error *err) {
    size_t old = offset < origin->kept ? COL_MIN(size, origin->kept - offset) : 0;
    size_t in_memory =
        offset < origin->memory.size ? COL_MIN(old, origin->memory.size - offset) : 0;
    if (in_memory) memcpy(buffer, origin->memory.data + offset, in_memory);
    if (old > in_memory)
        COL_TRY(io_read_at(origin->spool, offset + in_memory - origin->memory.size,
                           buffer + in_memory, old - in_memory, err));
    *got = old;
    if (old == size) return COL_OK;
    if (offset + old != origin->received)
        return col_fail(err, COL_EUNSUPPORTED, "a pipe cannot be read twice");
    if (origin->ended) return COL_OK;

    size_t fresh;
    COL_TRY(io_read(origin->pipe, buffer + old, size - old, &fresh, origin->cancel, err));
    origin->received += fresh;
    *got += fresh;
    origin->ended = *got < size;
    return origin->once ? COL_OK : keep(origin, buffer + old, fresh, err);
}

col_status origin_read(col_origin_handle *handle, col_origin *origin, uint64_t offset, void *buffer,
                       size_t size, size_t *got, col_error *err) {
    if (!origin->is_file) return read_pipe(origin, offset, buffer, size, got, err);
    COL_TRY(attach(handle, origin, err));
    *got = offset < origin->size ? COL_MIN(size, origin->size - offset) : 0;
    return io_read_at(handle->fd, origin->base + offset, buffer, *got, err);
}
