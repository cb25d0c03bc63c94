/* Opening files, and reading their bytes. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/limits.h"
#include "format/internal.h"

/* A local read costs little, and should stay in the cache; a callback's may be a
 * network request. */
enum { LOCAL_READ_AHEAD = 1 << 17, CALLBACK_READ_AHEAD = 1 << 23 };

static col_status open_regular(const char *path, int *fd, col_file_identity *identity,
                               col_error *err) {
    struct stat info;
    *fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* Never wait for a pipe's writer. */
    if (*fd < 0 || fstat(*fd, &info) != 0) return col_fail_errno(err, errno, "cannot open");
    if (!S_ISREG(info.st_mode))
        return col_fail(err, COL_EINVAL,
                        "not a regular file; ORC is read from its end, so save it first");
    *identity = (col_file_identity){
        info.st_dev, info.st_ino, (uint64_t)info.st_size,
        (int64_t)((uint64_t)info.st_mtim.tv_sec * 1000000000 + (uint64_t)info.st_mtim.tv_nsec)};
    return COL_OK;
}

static col_status file_new(const char *path, uint64_t memory_limit, col_file **out,
                           col_error *err) {
    struct {
        col_file file;
        struct col_file_state state;
    } *both = calloc(1, sizeof *both);
    COL_TRY_ALLOC(both, err);
    *out = &both->file;
    both->file.state = &both->state;
    both->file.memory_limit = memory_limit ? memory_limit : DEFAULT_READ_MEMORY;
    both->state.fd = -1;
    COL_TRY_ALLOC(both->file.path = arena_strdup(&both->state.arena, path), err);
    return COL_OK;
}

/* Loads the tail if all has gone well so far, and otherwise closes the file. */
static col_status finish_opening(col_status status, col_file **file, col_error *err) {
    col_file_reader reader = {0};
    if (status == COL_OK) status = file_reader_attach(&reader, *file, err);
    if (status == COL_OK) status = tail_load(*file, &reader, err);
    file_reader_free(&reader);
    if (status != COL_OK) {
        file_close(*file);
        *file = NULL;
    }
    return status;
}

col_status file_open(const char *path, uint64_t memory_limit, bool keep_open, col_file **out,
                     col_error *err) {
    *out = NULL;
    col_status status = file_new(path, memory_limit, out, err);
    if (status == COL_OK) status = open_regular(path, &(*out)->state->fd, &(*out)->identity, err);
    if (status == COL_OK) (*out)->size = (*out)->identity.size;
    COL_TRY(finish_opening(status, out, err));
    if (!keep_open) {
        close((*out)->state->fd);
        (*out)->state->fd = -1;
    }
    return COL_OK;
}

col_status file_open_input(const col_input *input, uint64_t memory_limit, col_file **out,
                           col_error *err) {
    *out = NULL;
    col_status status = file_new(input->name ? input->name : "input", memory_limit, out, err);
    if (*out) {
        (*out)->state->input = *input;
        (*out)->size = input->size;
    } else if (input->close) {
        input->close(input->context);
    }
    if (status == COL_OK && !input->read)
        status = col_fail(err, COL_EINVAL, "the input has no read callback");
    return finish_opening(status, out, err);
}

void file_close(col_file *file) {
    if (!file) return;
    struct col_file_state *state = file->state;
    if (state->fd >= 0) close(state->fd);
    if (state->input.close) state->input.close(state->input.context);
    arena_free(&state->arena);
    free(file);
}

col_status file_read(col_file_reader *reader, uint64_t offset, void *buffer, size_t size,
                     col_error *err) {
    const col_input *input = &reader->file->state->input;
    if (offset > reader->file->size || size > reader->file->size - offset)
        return col_fail_corrupt(err, "byte %" PRIu64 " lies past the end of the file", offset);
    reader->bytes_read += size;
    if (!input->read) return io_read_at(reader->fd, offset, buffer, size, err);
    int errnum = size ? input->read(input->context, offset, buffer, size) : 0;
    return errnum ? col_fail_errno(err, errnum, "cannot read byte %" PRIu64, offset) : COL_OK;
}

static col_status read_for_stream(void *reader, uint64_t offset, void *buffer, size_t size,
                                  col_error *err) {
    return file_read(reader, offset, buffer, size, err);
}

static void detach(col_file_reader *reader) {
    if (reader->owns_fd && reader->fd >= 0) close(reader->fd);
    reader->owns_fd = false;
    reader->file = NULL;
    reader->io.joined.bytes.size = 0;
}

col_status file_reader_attach(col_file_reader *reader, const col_file *file, col_error *err) {
    detach(reader);
    reader->fd = file->state->fd;
    if (reader->fd < 0 && !file->state->input.read) {
        col_file_identity now;
        reader->owns_fd = true;
        COL_TRY(open_regular(file->path, &reader->fd, &now, err));
        if (memcmp(&now, &file->identity, sizeof now) != 0)
            return col_fail(err, COL_EIO, "the file changed after it was opened; try again");
    }
    reader->file = file;
    col_stream_io *io = &reader->io;
    io->read = read_for_stream;
    io->context = reader;
    io->codec = file->codec;
    io->block_size = file->block_size;
    io->read_ahead = file->state->input.read ? CALLBACK_READ_AHEAD : LOCAL_READ_AHEAD;
    if (!io->checksums) io->checksums = checksum_kernels(cpu_best());
    return COL_OK;
}

void file_reader_free(col_file_reader *reader) {
    detach(reader);
    decompressor_free(&reader->io.decompressor);
    buf_free(&reader->io.joined.bytes);
    stream_free(&reader->metadata);
    buf_free(&reader->scratch);
}
