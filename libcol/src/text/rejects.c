/* Rows that do not fit. They wait in a scratch file, so that a load that fails or starts again
 * leaves the user's file as it was. */
#include "text/load.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "type/utf8.h"

enum { COPY_BYTES = 1 << 20 };

col_status rejects_check_path(const col_text *text, col_error *err) {
    const char *path = text->options->rejects;
    struct stat info;
    if (!path || stat(path, &info) != 0 || !S_ISREG(info.st_mode)) return COL_OK;
    for (size_t i = 0; i < text->input_count; i++) {
        const col_origin *origin = &text->inputs[i].origin;
        if (origin->device == info.st_dev && origin->inode == info.st_ino)
            return col_fail(err, COL_EINVAL, "--rejects %s would overwrite an input", path);
    }
    return COL_OK;
}

col_status rejects_flush(col_text *text, col_error *err) {
    col_cutter *cutter = &text->cutter;
    col_piece *piece = cutter->flushed ? cutter->flushed->next : cutter->first;
    for (; piece && piece->done; piece = piece->next) {
        cutter->flushed = piece;
        if (piece->rejects.size == 0) continue;
        if (text->rejects_fd < 0)
            COL_TRY(io_open_scratch(text->request.scratch_directory, &text->rejects_fd, err));
        COL_TRY_WITHIN(io_write(text->rejects_fd, piece->rejects.data, piece->rejects.size, err),
                       err, "keeping rejected rows");
        text->rejects_size += piece->rejects.size;
        buf_free(&piece->rejects);
    }
    return COL_OK;
}

void rejects_discard(col_text *text) {
    if (text->rejects_fd >= 0) close(text->rejects_fd);
    text->rejects_fd = -1;
    text->rejects_size = 0;
}

static col_status copy_rejects(const col_text *text, int fd, col_buf *part, col_encoder *encoder,
                               col_error *err) {
    for (uint64_t offset = 0; offset < text->rejects_size;) {
        size_t size = COL_MIN(text->rejects_size - offset, COPY_BYTES);
        char *bytes = buf_reset(part, size);
        COL_TRY_ALLOC(bytes, err);
        COL_TRY(io_read_at(text->rejects_fd, offset, bytes, size, err));
        col_str out = {bytes, utf8_valid_prefix((col_str){bytes, size})}; /* Whole characters. */
        if (out.len == 0) return col_fail(err, COL_EIO, "the scratch file is damaged");
        offset += out.len;
        if (encoder->encoding)
            COL_TRY(encoder_convert(encoder, &out, offset == text->rejects_size, err));
        COL_TRY(io_write(fd, out.ptr, out.len, err));
    }
    struct stat info;
    return fstat(fd, &info) == 0 && !S_ISREG(info.st_mode) ? COL_OK : io_sync(fd, err);
}

col_status rejects_deliver(col_text *text, col_error *err) {
    const char *path = text->options->rejects;
    if (!path) return COL_OK;
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0) return col_fail_errno(err, errno, "--rejects %s: cannot create", path);
    col_buf part = {0};
    col_encoder encoder = {.encoding = text->options->encoding};
    col_status status = copy_rejects(text, fd, &part, &encoder, err);
    encoder_free(&encoder);
    buf_free(&part);
    if (close(fd) != 0 && status == COL_OK) status = col_fail_errno(err, errno, "cannot write");
    return status == COL_OK ? COL_OK : col_fail_within(err, status, "--rejects %s", path);
}
