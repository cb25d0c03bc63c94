#include "table/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/threads.h"

/* Each fsync waits for the disk; past this many, one sync of the file system is quicker. */
enum { MOST_SINGLE_SYNCS = 32 };
enum { PATHS_PER_THREAD = 16, REMOVAL_THREADS = 16 };

char *path_join(col_arena *arena, const char *directory, const char *name) {
    size_t head = strlen(directory), tail = strlen(name);
    char *path = arena_alloc(arena, head + tail + 2, 1);
    if (!path) return NULL;
    char *end = mempcpy(path, directory, head);
    if (head && tail && directory[head - 1] != '/') *end++ = '/';
    memcpy(end, name, tail + 1);
    return path;
}

char *path_parent(col_arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash) return arena_strdup(arena, ".");
    return arena_copy(arena, path, slash == path ? 1 : (size_t)(slash - path));
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_below(const char *path, const char *directory) {
    size_t length = strlen(directory);
    if (strncmp(path, directory, length) != 0) return NULL;
    if (length == 0 || directory[length - 1] == '/' || !path[length]) return path + length;
    return path[length] == '/' ? path + length + 1 : NULL;
}

col_status path_resolve(col_arena *arena, const char *path, const char **out, col_error *err) {
    char real[PATH_MAX];
    const char *name = "";
    if (!realpath(path, real)) {
        if (errno != ENOENT || !*path) return col_fail_errno(err, errno, "cannot find %s", path);
        size_t length = strlen(path);
        while (path[length - 1] == '/') length--;
        const char *trimmed = arena_copy(arena, path, length);
        const char *parent = trimmed ? path_parent(arena, trimmed) : NULL;
        COL_TRY_ALLOC(parent, err);
        if (!realpath(parent, real))
            return col_fail_errno(err, errno, "cannot find the directory %s", parent);
        name = path_name(trimmed);
    }
    COL_TRY_ALLOC(*out = path_join(arena, real, name), err);
    return COL_OK;
}

col_status paths_add(col_buf *list, const char *path, col_error *err) {
    COL_TRY_ALLOC(path, err);
    buf_append(list, (const void *)&path, sizeof path);
    return buf_status(list, err);
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void paths_sort(col_buf *list) {
    const char **paths = PATHS(list);
    size_t count = PATH_COUNT(list), kept = 1;
    if (count == 0) return;
    qsort((void *)paths, count, sizeof *paths, compare_paths);
    for (size_t i = 1; i < count; i++)
        if (strcmp(paths[i], paths[kept - 1]) != 0) paths[kept++] = paths[i];
    list->size = kept * sizeof *paths;
}

bool paths_contain(const col_buf *sorted, const char *path) {
    return sorted->size && bsearch((const void *)&path, sorted->data, PATH_COUNT(sorted),
                                   sizeof path, compare_paths);
}

unsigned threads_worth(uint32_t threads, size_t count) {
    if (count < 2 * PATHS_PER_THREAD) return 1;
    unsigned most = threads_resolve(threads);
    return (unsigned)COL_MIN(most, count / PATHS_PER_THREAD);
}

unsigned threads_to_remove(uint32_t threads, size_t count) {
    return threads_worth(threads == 1 ? 1 : REMOVAL_THREADS, count);
}

static col_status read_children(col_arena *arena, DIR *stream, const char *path,
                                const col_child **out, col_error *err) {
    for (;;) {
        errno = 0;
        const struct dirent *found = readdir(stream);
        if (!found) return errno ? col_fail_errno(err, errno, "cannot list %s", path) : COL_OK;
        if (strcmp(found->d_name, ".") == 0 || strcmp(found->d_name, "..") == 0) continue;
        size_t size = strlen(found->d_name) + 1;
        col_child *child = arena_alloc(arena, sizeof *child + size, 1);
        COL_TRY_ALLOC(child, err);
        child->next = *out;
        child->type = found->d_type;
        memcpy(child->name, found->d_name, size);
        struct stat info;
        if (child->type == DT_UNKNOWN &&
            fstatat(dirfd(stream), child->name, &info, AT_SYMLINK_NOFOLLOW) == 0)
            child->type = (unsigned char)IFTODT(info.st_mode);
        *out = child;
    }
}

col_status directory_read(col_arena *arena, const char *path, const col_child **out,
                          col_error *err) {
    *out = NULL;
    DIR *stream = opendir(path);
    if (!stream) return col_fail_errno(err, errno, "cannot list %s", path);
    col_status status = read_children(arena, stream, path, out, err);
    closedir(stream);
    return status;
}

static int remove_one(const char *path, const struct stat *info, int type, struct FTW *place) {
    (void)info, (void)place;
    (void)(type == FTW_DP ? rmdir(path) : unlink(path));
    return 0;
}

static void remove_tree(const char *path) {
    nftw(path, remove_one, 2, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static col_status remove_listed_tree(void *list, size_t index, col_error *err) {
    (void)err;
    remove_tree(PATHS((col_buf *)list)[index]);
    return COL_OK;
}

/* Descends, breadth first, until there are enough separate trees to share among threads. */
static col_status remove_most(col_arena *arena, const char *path, uint32_t threads,
                              col_buf *folders, col_buf *trees) {
    COL_TRY(paths_add(folders, path, NULL));
    size_t next = 0;
    for (; next < PATH_COUNT(folders); next++) {
        if (PATH_COUNT(folders) - next >= PATHS_PER_THREAD * REMOVAL_THREADS) break;
        const char *folder = PATHS(folders)[next];
        const col_child *child;
        COL_TRY(directory_read(arena, folder, &child, NULL));
        for (; child; child = child->next)
            COL_TRY(paths_add(child->type == DT_DIR ? folders : trees,
                              path_join(arena, folder, child->name), NULL));
    }
    for (; next < PATH_COUNT(folders); next++)
        COL_TRY(paths_add(trees, PATHS(folders)[next], NULL));
    size_t count = PATH_COUNT(trees);
    return threads_for(threads_to_remove(threads, count), count, remove_listed_tree, trees, NULL);
}

void directory_remove(const char *path, uint32_t threads) {
    if (rmdir(path) == 0) return; /* As a stage is, once its file is published. */
    col_arena arena = {0};
    col_buf folders = {0}, trees = {0};
    if (threads != 1) (void)remove_most(&arena, path, threads, &folders, &trees);
    remove_tree(path); /* Whatever is left; this needs no memory of ours. */
    buf_free(&folders);
    buf_free(&trees);
    arena_free(&arena);
}

static col_status sync_through(const char *path, bool whole_file_system, col_error *err) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return col_fail_errno(err, errno, "cannot open %s to sync it", path);
    col_status status = COL_OK;
    if (!whole_file_system)
        status = io_sync(fd, err);
    else if (syncfs(fd) != 0)
        status = col_fail_errno(err, errno, "cannot sync to disk");
    close(fd);
    return status;
}

col_status path_sync(const char *path, col_error *err) {
    return sync_through(path, false, err);
}

col_status paths_sync(const col_buf *list, col_error *err) {
    bool at_once = PATH_COUNT(list) > MOST_SINGLE_SYNCS;
    /* Files before their folders: on a journal, the folders then have nothing left to wait for. */
    for (size_t i = PATH_COUNT(list); i-- > 0;) {
        const char *path = PATHS(list)[i];
        if (access(path, F_OK) != 0 && errno == ENOENT) continue;
        COL_TRY(sync_through(path, at_once, err));
        if (at_once) break;
    }
    return COL_OK;
}

static bool leads_to(const char *path, int fd) {
    struct stat named, opened;
    return stat(path, &named) == 0 && fstat(fd, &opened) == 0 && named.st_dev == opened.st_dev &&
           named.st_ino == opened.st_ino;
}

col_status lock_take(col_lock *lock, const char *path, int operation, const col_cancel *cancel,
                     col_error *err) {
    for (;;) {
        COL_TRY(cancel_check(cancel, err));
        lock->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        lock->held = lock->fd >= 0 && flock(lock->fd, operation) == 0;
        if (lock->held) {
            if (leads_to(path, lock->fd)) return COL_OK;
            lock_release(lock); /* The directory was exchanged or removed while we waited. */
            continue;
        }
        int cause = errno;
        if (lock->fd >= 0) close(lock->fd);
        if (cause == EINTR) continue;
        if (cause == ENOENT || cause == EWOULDBLOCK) return COL_OK;
        if (operation == LOCK_SH &&
            (cause == EACCES || cause == ENOLCK || cause == ENOSYS || cause == ENOTSUP))
            return COL_OK;
        return col_fail_errno(err, cause, "cannot lock %s", path);
    }
}

void lock_release(col_lock *lock) {
    if (!lock->held) return;
    flock(lock->fd, LOCK_UN); /* Closing is not enough if the host has forked meanwhile. */
    close(lock->fd);
    lock->held = false;
}
