/* Telling ORC from anything else, without opening it as ORC. Messages name the file. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "table/names.h"
#include "table/open.h"
#include "table/table.h"

enum { PROBE_BYTES = 512 };

/* Either end will do, since the other may be damaged. Text may start with "ORC" too ("ORCID,name"),
 * but has no control characters soon after, as the headers of ORC's chunks and runs do. */
static col_status looks_like_orc(int fd, bool *is_orc, col_error *err) {
    static const char magic_field[] = "\x82\xf4\x03\x03ORC"; /* Then the postscript's length. */
    uint8_t head[PROBE_BYTES], tail[sizeof magic_field];
    struct stat info;
    if (fstat(fd, &info) != 0) return col_fail_errno(err, errno, "cannot read");
    uint64_t size = (uint64_t)info.st_size;
    size_t count = COL_MIN(size, sizeof head);
    *is_orc = false;
    if (count < 3) return COL_OK;
    COL_TRY(io_read_at(fd, 0, head, count, err));
    if (memcmp(head, "ORC", 3) == 0)
        for (size_t i = 0; i < count; i++)
            *is_orc |= head[i] < '\t' && head[i] != 1; /* Hive's ^A. */
    if (*is_orc || size < sizeof tail) return COL_OK;
    COL_TRY(io_read_at(fd, size - sizeof tail, tail, sizeof tail, err));
    *is_orc = memcmp(tail, magic_field, sizeof tail - 1) == 0;
    return COL_OK;
}

/* Of a regular file. */
static col_status probe_file(const char *path, bool *is_orc, col_error *err) {
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) return col_fail_errno(err, errno, "%s: cannot open", path);
    col_status status = looks_like_orc(fd, is_orc, err);
    close(fd);
    return status == COL_OK ? COL_OK : col_fail_within(err, status, "%s", path);
}

col_status file_must_be_orc(const char *path, col_error *err) {
    bool is_orc;
    COL_TRY(probe_file(path, &is_orc, err));
    return is_orc ? COL_OK : col_fail_corrupt(err, "%s: not an ORC file", path);
}

static col_status glob_holds_orc(const char *glob, bool *holds_orc, col_error *err) {
    col_listing listing = {0};
    col_status status = listing_add(&listing, glob, err);
    *holds_orc = true;
    for (size_t i = 0; status == COL_OK && i < listing_count(&listing); i++) {
        if (listing_entries(&listing)[i].kind == ENTRY_EMPTY) continue;
        status = probe_file(listing_entries(&listing)[i].path, holds_orc, err);
        break;
    }
    listing_free(&listing);
    return status;
}

col_status path_holds_orc(const char *path, bool *holds_orc, col_error *err) {
    struct stat info;
    *holds_orc = has_suffix(path, ".orc");
    if (*holds_orc || strcmp(path, "-") == 0) return COL_OK;
    if (stat(path, &info) != 0) {
        if (errno == ENOENT && path_is_glob(path)) return glob_holds_orc(path, holds_orc, err);
        return col_fail_errno(err, errno, "%s: cannot open", path);
    }
    *holds_orc = S_ISDIR(info.st_mode);
    return S_ISREG(info.st_mode) ? probe_file(path, holds_orc, err) : COL_OK;
}
