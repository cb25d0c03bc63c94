#include "table/publish.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static bool is_directory(const char *path) {
    struct stat info;
    return lstat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

/* These return 0 or an errno. EINVAL is how NFS and others decline renameat2's flags. */

static int rename_new(const char *from, const char *to) {
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) return 0;
    if (errno != EINVAL) return errno;
    /* A directory can replace only an empty one, and a link can replace nothing. */
    if (is_directory(from)) return rename(from, to) == 0 ? 0 : errno;
    if (link(from, to) != 0) return errno;
    unlink(from);
    return 0;
}

static int exchange(const char *from, const char *to) {
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_EXCHANGE) == 0) return 0;
    if (errno != EINVAL || is_directory(from)) return errno;
    return rename(from, to) == 0 ? 0 : errno;
}

col_status publish(col_arena *arena, const char *from, const char *to, col_publish_mode mode,
                   col_error *err) {
    const char *directory = path_parent(arena, to);
    COL_TRY_ALLOC(directory, err);
    int (*move)(const char *, const char *) = mode == PUBLISH_NEW ? rename_new : exchange;
    int cause = move(from, to);
    if (cause) {
        error_describe_errno(err, cause, "cannot put the output in place");
        if (mode == PUBLISH_NEW)
            return cause == EEXIST || cause == ENOTEMPTY ? COL_EEXIST : COL_EIO;
        bool refused = cause == EINVAL || cause == EXDEV || cause == EBUSY || cause == EPERM ||
                       cause == EACCES;
        return refused ? COL_EUNSUPPORTED : COL_EIO;
    }
    col_status status = path_sync(directory, err);
    if (status == COL_OK) return COL_OK;
    bool can_undo = mode == PUBLISH_NEW || access(from, F_OK) == 0;
    if (can_undo && move(to, from) == 0) return status;
    return col_fail_within(err, status, "the output is in place, but may not survive a power cut");
}

/* Where there is a list, the mode's group bits are its mask, and alone would admit the group. */
static bool copy_access_list(const char *heir, const char *old) {
    static const char name[] = "system.posix_acl_access";
    char list[4096];
    ssize_t size = getxattr(old, name, list, sizeof list);
    if (size >= 0) return setxattr(heir, name, list, (size_t)size, 0) == 0;
    bool has_none = errno != ERANGE;
    removexattr(heir, name); /* One that came from its directory's default. */
    return has_none;
}

bool inherit_access(const char *heir, const char *old) {
    struct stat info;
    if (stat(old, &info) != 0) return false;
    bool same_group = chown(heir, (uid_t)-1, info.st_gid) == 0 && copy_access_list(heir, old);
    mode_t mode = info.st_mode & (S_ISDIR(info.st_mode) ? 07777 : 0777);
    if (!same_group) mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3; /* No more than others. */
    if (S_ISDIR(info.st_mode) != is_directory(heir)) mode |= (mode & 0444) >> 2;
    return chmod(heir, mode) == 0 && chown(heir, info.st_uid, (gid_t)-1) == 0 && same_group;
}
