#include "loaded.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "base/io.h"

typedef struct {
    col_sink sink;
    loaded *result;
} collector;

typedef struct {
    loaded *result;
    col_buf rows;
} collector_lane;

static col_status open_lane(col_sink *sink, void **out, col_error *err) {
    collector_lane *lane = *out = calloc(1, sizeof *lane);
    COL_TRY_ALLOC(lane, err);
    lane->result = ((collector *)sink)->result;
    return COL_OK;
}

void print_batch(const col_batch *batch, col_buf *out) {
    for (size_t r = 0; r < batch->rows; r++) {
        for (size_t c = 0; c < batch->column_count; c++) {
            col_datum datum = vector_get(&batch->columns[c], r);
            if (datum.is_null)
                buf_push(out, '~');
            else
                value_print(batch->columns[c].type, &datum.value, out);
            buf_push(out, c + 1 < batch->column_count ? '|' : '\n');
        }
    }
}

static col_status print_rows(void *opaque, size_t split, const col_batch *batch, col_error *err) {
    (void)split;
    col_buf *out = &((collector_lane *)opaque)->rows;
    print_batch(batch, out);
    return buf_status(out, err);
}

static col_status commit_rows(void *opaque, col_error *err) {
    collector_lane *lane = opaque;
    col_buf *rows = &lane->result->rows;
    buf_append(rows, lane->rows.data, lane->rows.size);
    buf_append(&lane->result->split_ends, &rows->size, sizeof rows->size);
    lane->rows.size = 0;
    return buf_status(rows, err);
}

static void close_lane(void *opaque) {
    buf_free(&((collector_lane *)opaque)->rows);
    free(opaque);
}

static col_status run_pass(col_text *text, unsigned threads, loaded *l) {
    l->passes++;
    l->schema.size = l->rows.size = l->split_ends.size = 0;
    col_source *source;
    COL_TRY(text_source(text, &source, &l->error));
    schema_print(source->schema, &l->schema);
    collector c = {{open_lane, print_rows, .commit = commit_rows, .close = close_lane}, l};
    col_status status = pipeline_run(source, &c.sink, threads, NULL, &l->error);
    source_destroy(source);
    return status;
}

static col_status run_passes(col_text *text, const load_settings *settings, loaded *l) {
    unsigned threads = COL_MAX(settings->threads, 1);
    if (settings->settles_first) COL_TRY(text_settle(text, &l->error));
    col_status status = run_pass(text, threads, l);
    if (status != COL_OK && text_guessed_wrong(text) && !settings->settles_first) {
        COL_TRY(text_settle(text, &l->error));
        status = run_pass(text, threads, l);
    }
    return status == COL_OK ? text_finish(text, &l->summary, &l->error) : status;
}

static void keep_notice(void *context, const char *message) {
    buf_printf(context, "%s\n", message);
}

loaded load_files(const char *const *paths, size_t count, const load_settings *settings) {
    loaded l = {0};
    col_arena arena = {0};
    col_type *table = NULL;
    if (settings->table) assert_ok(schema_parse(&arena, settings->table, &table, &err));
    col_listener listener = {.notice = keep_notice, .context = &l.notices};
    col_text_request request = {paths,
                                count,
                                &settings->options,
                                table,
                                settings->split_bytes ? settings->split_bytes : 8 << 20,
                                .threads = COL_MAX(settings->threads, 1),
                                .listener = &listener};
    col_text *text;
    l.status = text_open(&request, &text, &l.error);
    if (l.status == COL_OK) l.status = run_passes(text, settings, &l);
    text_close(text);
    arena_free(&arena);
    return l;
}

loaded load_bytes(const void *bytes, size_t size, const load_settings *settings) {
    const char *path = scratch_path("input");
    write_file(path, bytes, size);
    return load_files(&path, 1, settings);
}

typedef struct {
    int fd;
    const void *bytes;
    size_t size;
} feed;

static void *feed_pipe(void *context) {
    feed *f = context;
    col_status status = io_write(f->fd, f->bytes, f->size, NULL);
    (void)status; /* A load that fails stops reading. */
    close(f->fd);
    return NULL;
}

loaded load_pipe(const void *bytes, size_t size, const load_settings *settings) {
    signal(SIGPIPE, SIG_IGN);
    int ends[2], saved = dup(STDIN_FILENO);
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(dup2(ends[0], STDIN_FILENO), STDIN_FILENO);
    close(ends[0]);
    feed f = {ends[1], bytes, size};
    pthread_t feeder;
    assert_int_equal(pthread_create(&feeder, NULL, feed_pipe, &f), 0);
    loaded l = load_files(&(const char *){"-"}, 1, settings);
    assert_int_equal(dup2(saved, STDIN_FILENO), STDIN_FILENO);
    close(saved);
    pthread_join(feeder, NULL);
    return l;
}

void loaded_free(loaded *l) {
    buf_free(&l->schema);
    buf_free(&l->rows);
    buf_free(&l->split_ends);
    buf_free(&l->notices);
}

void assert_loaded(loaded *l, const char *schema, const char *rows) {
    if (l->status != COL_OK) fail_msg("status %d: %s", l->status, l->error.message);
    if (schema) assert_string_equal(buf_cstr(&l->schema), schema);
    const char *got = buf_cstr(&l->rows);
    if (!rows || strcmp(got, rows) == 0) return;
    size_t at = 0;
    while (got[at] == rows[at]) at++;
    at -= COL_MIN(at, 60);
    fail_msg("from byte %zu, got:\n%.200s\nbut wanted:\n%.200s", at, got + at, rows + at);
}

void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part)) fail_msg("no \"%s\" in \"%s\"", part, text);
}

col_buf gzip_bytes(const void *bytes, size_t size) {
    z_stream z = {.next_in = (Bytef *)bytes, .avail_in = (uInt)size};
    assert_int_equal(deflateInit2(&z, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY), Z_OK);
    col_buf out = {0};
    z.avail_out = (uInt)deflateBound(&z, size) + 32;
    z.next_out = buf_reserve(&out, z.avail_out);
    assert_int_equal(deflate(&z, Z_FINISH), Z_STREAM_END);
    out.size = z.total_out;
    deflateEnd(&z);
    return out;
}

col_buf zstd_bytes(const void *bytes, size_t size) {
    col_buf out = {0};
    size_t room = ZSTD_compressBound(size);
    void *to = buf_reserve(&out, room);
    out.size = ZSTD_compress(to, room, bytes, size, 1);
    assert_false(ZSTD_isError(out.size));
    return out;
}
