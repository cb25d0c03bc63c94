#include "table/side_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/io.h"
#include "table/names.h"
#include "table/publish.h"
#include "table/record.h"
#include "table/stage.h"

#define SIDE_MAGIC "COLS"
enum { LENGTH_BYTES = 8, LEAST_ENTRY_BYTES = 32 };

static uint64_t nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

bool file_fingerprint(const col_file *file, col_fingerprint *out) {
    struct stat info;
    if (!file->identity.inode || stat(file->path, &info) != 0) return false;
    /* The change time catches a replacement that kept the size and restored the other time. */
    *out = (col_fingerprint){info.st_ino, (uint64_t)info.st_size, nanoseconds(info.st_mtim),
                             nanoseconds(info.st_ctim)};
    return out->inode == file->identity.inode && out->size == file->identity.size &&
           out->modified_ns == (uint64_t)file->identity.modified_ns;
}

/* Moves a buffer's contents into the arena. */
static col_status settle(col_arena *arena, col_buf *buf, col_str *out, col_error *err) {
    out->len = buf->size;
    COL_TRY_ALLOC(out->ptr = arena_take(arena, buf), err);
    return COL_OK;
}

static void put_path(col_buf *out, const col_type *column) {
    if (!column->parent) return;
    put_path(out, column->parent);
    if (column->name) buf_puts(out, column->name);
    buf_push(out, '\0');
}

col_status side_key(col_arena *arena, const col_type *column, col_str *out, col_error *err) {
    col_buf key = {0};
    put_path(&key, column);
    type_print(column, &key);
    return settle(arena, &key, out, err);
}

/* A side file that is damaged, or that we may not read, is no error. */
static col_status read_part(col_arena *arena, const char *path, uint64_t offset, uint64_t size,
                            col_str *out, col_error *err) {
    *out = (col_str){0};
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 && (errno == ENOENT || errno == EACCES)) return COL_OK;
    if (fd < 0) return col_fail_errno(err, errno, "%s: cannot open", path);
    struct stat info;
    col_status status = COL_OK;
    if (fstat(fd, &info) == 0 && S_ISREG(info.st_mode) && size <= LIMIT_RECORD_BYTES &&
        offset <= (uint64_t)info.st_size && size <= (uint64_t)info.st_size - offset) {
        char *bytes = arena_alloc(arena, size, 1);
        if (bytes)
            status = io_read_at(fd, offset, bytes, size, err);
        else
            status = col_fail_memory(err);
        *out = (col_str){bytes, size};
    }
    close(fd);
    return status == COL_OK ? COL_OK : col_fail_within(err, status, "%s", path);
}

col_status side_index_decode(col_arena *arena, col_str index, const col_fingerprint *fingerprint,
                             col_side_file *out, col_error *err) {
    col_cursor fields;
    const uint8_t *theirs;
    if (record_fields(index, SIDE_MAGIC, &fields, NULL) != COL_OK ||
        !cursor_take(&fields, sizeof *fingerprint, &theirs) ||
        memcmp(theirs, fingerprint, sizeof *fingerprint) != 0)
        return COL_OK;
    col_side_entry *entries;
    ARENA_NEW(entries, arena, cursor_left(&fields) / LEAST_ENTRY_BYTES + 1, err);
    size_t count = 0;
    for (uint64_t offset = 0; cursor_left(&fields); count++) {
        col_side_entry *entry = &entries[count];
        if (!record_take_string(&fields, &entry->key) ||
            !record_take_string(&fields, &entry->summary) ||
            !record_take_number(&fields, &entry->sketch_size) ||
            !record_take_number(&fields, &entry->sketch_checksum))
            return COL_OK;
        entry->sketch_offset = offset;
        offset += entry->sketch_size;
    }
    out->entries = entries;
    out->count = count;
    return COL_OK;
}

col_status side_file_load(col_arena *arena, const col_file *file, col_side_file *out,
                          col_error *err) {
    *out = (col_side_file){0};
    if (!file->identity.inode) return COL_OK;
    COL_TRY_ALLOC(out->path = side_file_path(arena, file->path), err);
    col_str length, index;
    col_fingerprint fingerprint;
    COL_TRY(read_part(arena, out->path, 0, LENGTH_BYTES, &length, err));
    if (!length.ptr || !file_fingerprint(file, &fingerprint)) return COL_OK;
    COL_TRY(read_part(arena, out->path, LENGTH_BYTES, load_u64(length.ptr), &index, err));
    out->sketches_start = LENGTH_BYTES + index.len;
    return index.ptr ? side_index_decode(arena, index, &fingerprint, out, err) : COL_OK;
}

col_side_entry *side_file_find(const col_side_file *side, col_str key) {
    for (size_t i = 0; i < side->count; i++)
        if (str_equal(side->entries[i].key, key)) return &side->entries[i];
    return NULL;
}

col_status side_sketch_load(col_arena *arena, const col_side_file *side, col_side_entry *entry,
                            col_error *err) {
    col_str bytes;
    COL_TRY(read_part(arena, side->path, side->sketches_start + entry->sketch_offset,
                      entry->sketch_size, &bytes, err));
    if (bytes.ptr && hash_bytes(bytes.ptr, bytes.len) == entry->sketch_checksum)
        entry->sketch = bytes;
    return COL_OK;
}

static void put_value(col_buf *out, col_form form, const col_value *value) {
    record_put_string(out, form == FORM_STR ? value->str
                                            : (col_str){(const char *)value, form_width(form)});
}

static bool take_value(col_cursor *fields, col_form form, col_value *out) {
    col_str bytes;
    if (!record_take_string(fields, &bytes)) return false;
    if (form == FORM_STR) {
        out->str = bytes;
        return true;
    }
    if (bytes.len != form_width(form)) return false;
    memcpy(out, bytes.ptr, bytes.len);
    return true;
}

static bool sums_lengths_or_trues(const col_type *column) {
    return column->form == FORM_STR || column->form == FORM_BOOL;
}

bool side_summary_decode(col_str summary, const col_type *column, uint64_t rows, col_stats *stats,
                         uint64_t *distinct) {
    const uint8_t *bytes = (const uint8_t *)summary.ptr;
    col_cursor fields = {bytes, bytes + summary.len};
    uint64_t count, sum, max_length;
    if (!record_take_number(&fields, &count) || !record_take_number(&fields, distinct) ||
        !record_take_number(&fields, &sum) || !record_take_number(&fields, &max_length) ||
        count > rows)
        return false;
    bool bounded = count > 0 && type_is_flat(column);
    *stats = (col_stats){.no_nulls = count == rows,
                         .no_values = count == 0,
                         .has_count = true,
                         .has_bounds = bounded,
                         .exact = bounded,
                         .has_sum = count == 0 || sums_lengths_or_trues(column),
                         .has_max_length = count == 0 || column->form == FORM_STR,
                         .count = count,
                         .max_length = max_length,
                         .sum.i128 = sum};
    return !bounded || (take_value(&fields, column->form, &stats->min) &&
                        take_value(&fields, column->form, &stats->max));
}

col_status side_entry_make(col_arena *arena, const col_type *column, const col_stats *stats,
                           const col_sketch *sketch, col_side_entry *out, col_error *err) {
    *out = (col_side_entry){0};
    COL_TRY(side_key(arena, column, &out->key, err));
    col_buf summary = {0}, encoded = {0};
    record_put_number(&summary, stats->count);
    record_put_number(&summary, sketch_estimate(sketch));
    record_put_number(&summary, sums_lengths_or_trues(column) ? (uint64_t)stats->sum.i128 : 0);
    record_put_number(&summary, column->form == FORM_STR ? stats->max_length : 0);
    if (stats->count > 0 && type_is_flat(column)) {
        put_value(&summary, column->form, &stats->min);
        put_value(&summary, column->form, &stats->max);
    }
    COL_TRY(settle(arena, &summary, &out->summary, err));
    sketch_encode(sketch, &encoded);
    return settle(arena, &encoded, &out->sketch, err);
}

static void encode(const col_fingerprint *fingerprint, const col_side_entry *entries, size_t count,
                   col_buf *out) {
    col_buf index = {0};
    record_begin(&index, SIDE_MAGIC);
    buf_append(&index, fingerprint, sizeof *fingerprint);
    for (const col_side_entry *entry = entries; entry < entries + count; entry++) {
        record_put_string(&index, entry->key);
        record_put_string(&index, entry->summary);
        record_put_number(&index, entry->sketch.len);
        record_put_number(&index, hash_bytes(entry->sketch.ptr, entry->sketch.len));
    }
    record_end(&index);
    record_put_string(out, buf_str(&index));
    out->failed |= index.failed;
    buf_free(&index);
    for (size_t i = 0; i < count; i++)
        buf_append(out, entries[i].sketch.ptr, entries[i].sketch.len);
}

static col_status store_through(col_stage *stage, col_arena *arena, const col_file *file,
                                const col_buf *bytes, col_error *err) {
    const char *folder = path_parent(arena, file->path), *path = side_file_path(arena, file->path);
    COL_TRY_ALLOC(folder && path, err);
    COL_TRY(stage_create(stage, arena, folder, 0700, err));
    const char *staged = path_join(arena, stage->path, STAGE_DATA);
    COL_TRY_ALLOC(staged, err);
    COL_TRY(record_store(staged, bytes, err));
    (void)inherit_access(staged, file->path); /* Minimums and maximums give away data. */
    if (rename(staged, path) != 0) return col_fail_errno(err, errno, "cannot write %s", path);
    return COL_OK;
}

col_status side_file_store(col_arena *arena, const col_file *file,
                           const col_fingerprint *fingerprint, const col_side_entry *entries,
                           size_t count, col_error *err) {
    col_buf bytes = {0};
    col_stage stage = {0};
    encode(fingerprint, entries, count, &bytes);
    col_status status = store_through(&stage, arena, file, &bytes, err);
    stage_discard(&stage, 1);
    buf_free(&bytes);
    return status;
}
