#include "base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum { CANCEL_CHECK_MS = 100 };

col_status io_read_at(int fd, uint64_t offset, void *buffer, size_t size, col_error *err) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(fd, (char *)buffer + done, size - done, (off_t)(offset + done));
        if (got < 0 && errno != EINTR)
            return col_fail_errno(err, errno, "cannot read byte %" PRIu64, offset + done);
        if (got == 0)
            return col_fail_corrupt(err, "the file ends early, at byte %" PRIu64, offset + done);
        if (got > 0) done += (size_t)got;
    }
    return COL_OK;
}

col_status io_read(int fd, void *buffer, size_t size, size_t *got, const col_cancel *cancel,
                   col_error *err) {
    for (*got = 0; *got < size;) {
        COL_TRY(cancel_check(cancel, err));
        /* A signal wakes only one thread, so a wait on a pipe has to look up now and then. */
        if (cancel && poll(&(struct pollfd){fd, POLLIN, 0}, 1, CANCEL_CHECK_MS) == 0) continue;
        ssize_t count = read(fd, (char *)buffer + *got, size - *got);
        if (count < 0 && errno != EINTR) return col_fail_errno(err, errno, "cannot read");
        if (count == 0) break;
        if (count > 0) *got += (size_t)count;
    }
    return COL_OK;
}

col_status io_write(int fd, const void *bytes, size_t size, col_error *err) {
    for (size_t done = 0; done < size;) {
        ssize_t count = write(fd, (const char *)bytes + done, size - done);
        if (count < 0 && errno != EINTR) return col_fail_errno(err, errno, "cannot write");
        if (count > 0) done += (size_t)count;
    }
    return COL_OK;
}

col_status io_sync(int fd, col_error *err) {
    while (fsync(fd) != 0)
        if (errno != EINTR) return col_fail_errno(err, errno, "cannot sync to disk");
    return COL_OK;
}

void io_start_sync(int fd, uint64_t offset, uint64_t size) {
    /* Only a hint: a write that fails is reported by the sync. */
    sync_file_range(fd, (off_t)offset, (off_t)size, SYNC_FILE_RANGE_WRITE);
}

col_status io_open_scratch(const char *directory, int *fd, col_error *err) {
    if (!directory) directory = getenv("TMPDIR");
    if (!directory || !*directory) directory = "/tmp";
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/.col-scratch-XXXXXX", directory);
    errno = ENAMETOOLONG;
    *fd = length > 0 && (size_t)length < sizeof path ? mkostemp(path, O_CLOEXEC) : -1;
    if (*fd < 0) return col_fail_errno(err, errno, "cannot create a scratch file in %s", directory);
    unlink(path);
    return COL_OK;
}
