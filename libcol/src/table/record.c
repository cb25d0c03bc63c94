#include "table/record.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/io.h"

enum { RECORD_VERSION = 1, MAGIC_BYTES = 4, HEAD_BYTES = 8, CHECKSUM_BYTES = 8 };

void record_begin(col_buf *out, const char *magic) {
    uint32_t version = RECORD_VERSION;
    buf_append(out, magic, MAGIC_BYTES);
    buf_append(out, &version, sizeof version);
}

void record_put_number(col_buf *out, uint64_t number) {
    buf_append(out, &number, sizeof number);
}

void record_put_string(col_buf *out, col_str text) {
    record_put_number(out, text.len);
    buf_append(out, text.ptr, text.len);
}

void record_end(col_buf *out) {
    col_str bytes = buf_str(out);
    record_put_number(out, hash_bytes(bytes.ptr, bytes.len));
}

col_status record_fields(col_str record, const char *magic, col_cursor *fields, col_error *err) {
    const uint8_t *bytes = (const uint8_t *)record.ptr;
    if (record.len < HEAD_BYTES + CHECKSUM_BYTES || memcmp(bytes, magic, MAGIC_BYTES) != 0)
        return col_fail_corrupt(err, "damaged: it does not start with %s", magic);
    size_t covered = record.len - CHECKSUM_BYTES;
    if (load_u64(bytes + covered) != hash_bytes(bytes, covered))
        return col_fail_corrupt(err, "damaged: its checksum does not match");
    if (load_u32(bytes + MAGIC_BYTES) != RECORD_VERSION)
        return col_fail(err, COL_EUNSUPPORTED, "written by a libcol newer than " COL_VERSION);
    *fields = (col_cursor){bytes + HEAD_BYTES, bytes + covered};
    return COL_OK;
}

bool record_take_number(col_cursor *fields, uint64_t *out) {
    const uint8_t *bytes;
    if (!cursor_take(fields, sizeof *out, &bytes)) return false;
    *out = load_u64(bytes);
    return true;
}

bool record_take_string(col_cursor *fields, col_str *out) {
    uint64_t length;
    const uint8_t *bytes;
    if (!record_take_number(fields, &length) || !cursor_take(fields, length, &bytes)) return false;
    *out = (col_str){(const char *)bytes, length};
    return true;
}

static col_status read_whole(col_arena *arena, int fd, col_str *out, col_error *err) {
    struct stat info;
    if (fstat(fd, &info) != 0) return col_fail_errno(err, errno, "cannot read");
    if (!S_ISREG(info.st_mode) || info.st_size > LIMIT_RECORD_BYTES)
        return col_fail_corrupt(err, "not a regular file of at most %d bytes", LIMIT_RECORD_BYTES);
    char *bytes;
    ARENA_ARRAY(bytes, arena, (size_t)info.st_size, err);
    *out = (col_str){bytes, (size_t)info.st_size};
    return io_read_at(fd, 0, bytes, out->len, err);
}

col_status record_load(col_arena *arena, const char *path, col_str *out, col_error *err) {
    *out = (col_str){0};
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? COL_OK : col_fail_errno(err, errno, "cannot open %s", path);
    col_status status = read_whole(arena, fd, out, err);
    close(fd);
    return status == COL_OK ? COL_OK : col_fail_within(err, status, "%s", path);
}

col_status record_store(const char *path, const col_buf *record, col_error *err) {
    COL_TRY(buf_status(record, err));
    if (record->size > LIMIT_RECORD_BYTES)
        return col_fail(err, COL_ELIMIT, "%s would be over %d bytes", path, LIMIT_RECORD_BYTES);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0) return col_fail_errno(err, errno, "cannot create %s", path);
    col_status status = io_write(fd, record->data, record->size, err);
    if (close(fd) != 0 && status == COL_OK) status = col_fail_errno(err, errno, "cannot write");
    return status == COL_OK ? COL_OK : col_fail_within(err, status, "%s", path);
}
