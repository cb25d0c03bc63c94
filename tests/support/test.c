#include "support/test.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "base/arena.h"

static col_arena paths;
static char *folder;
static pid_t folder_owner;

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void) {
    if (getpid() == folder_owner) nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    arena_free(&paths);
}

const char *scratch_path(const char *name) {
    if (!folder) {
        const char *parent = getenv("TMPDIR");
        folder = arena_printf(&paths, "%s/libcol-test-XXXXXX", parent ? parent : "/tmp");
        folder_owner = getpid();
        if (!folder || !mkdtemp(folder) || atexit(remove_folder) != 0) abort();
    }
    return arena_printf(&paths, "%s/%s", folder, name);
}

void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    if (size) assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

col_buf read_file(const char *path) {
    enum { STEP = 1 << 16 };
    col_buf buf = {0};
    FILE *file = fopen(path, "rb");
    if (!file) fail_msg("cannot open %s", path);
    for (size_t got = STEP; got == STEP; buf.size += got)
        got = fread(buf_reserve(&buf, STEP), 1, STEP, file);
    assert_int_equal(fclose(file), 0);
    return buf;
}

static int append_to_buffer(void *context, const void *bytes, size_t size) {
    col_buf *buf = context;
    buf_append(buf, bytes, size);
    return buf->failed ? ENOMEM : 0;
}

col_output output_to_buffer(col_buf *buf) {
    return (col_output){append_to_buffer, buf};
}
