/* Times the C API inside a warm process. Each line of input runs the job once, from opening the
 * file on, and is answered as the other workers answer: see contenders.py.
 *
 *   c_worker scan FILE THREADS [CONDITION]   pulls every batch, and counts the rows
 *   c_worker copy FILE THREADS OUTPUT        pulls every batch into a writer */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "clock.h"
#include "col.h"

static _Noreturn void fail(const char *message) {
    fprintf(stderr, "c_worker: %s\n", message);
    exit(1);
}

static struct ArrowArrayStream open_stream(const char *path, uint32_t threads, const char *where) {
    col_error err;
    col_filter *filter = NULL;
    col_reader *reader;
    struct ArrowArrayStream stream;
    if (where && col_filter_parse(where, &filter, &err) != COL_OK) fail(err.message);
    if (col_reader_open(path, NULL, &reader, &err) != COL_OK) fail(err.message);
    col_scan_options options = COL_SCAN_OPTIONS_INIT;
    options.threads = threads;
    options.filter = filter;
    if (col_reader_scan(reader, &options, &stream, &err) != COL_OK) fail(err.message);
    col_reader_close(reader);
    col_filter_free(filter);
    return stream;
}

static uint64_t scan(const char *path, uint32_t threads, const char *where) {
    struct ArrowArrayStream stream = open_stream(path, threads, where);
    uint64_t rows = 0;
    for (struct ArrowArray batch;; batch.release(&batch)) {
        if (stream.get_next(&stream, &batch) != 0) fail(stream.get_last_error(&stream));
        if (!batch.release) break;
        rows += (uint64_t)batch.length;
    }
    stream.release(&stream);
    return rows;
}

static uint64_t copy(const char *path, uint32_t threads, const char *output) {
    struct ArrowArrayStream stream = open_stream(path, threads, NULL);
    col_error err;
    col_write_summary summary;
    col_write_options options = COL_WRITE_OPTIONS_INIT;
    options.threads = threads;
    if (col_write_stream(&stream, output, &options, &summary, &err) != COL_OK) fail(err.message);
    free(summary.schema);
    return summary.rows;
}

int main(int argc, char **argv) {
    bool copying = argc == 5 && strcmp(argv[1], "copy") == 0;
    bool scanning = (argc == 4 || argc == 5) && strcmp(argv[1], "scan") == 0;
    if (!copying && !scanning)
        fail("give scan FILE THREADS [CONDITION], or copy FILE THREADS OUTPUT");
    uint32_t threads = (uint32_t)strtoul(argv[3], NULL, 10);
    for (int c; (c = getchar()) != EOF;) {
        if (c != '\n') continue;
        double start = seconds_now();
        uint64_t rows = (copying ? copy : scan)(argv[2], threads, argv[4]);
        printf("{\"seconds\": %.9f, \"rows\": [[%" PRIu64 "]]}\n", seconds_now() - start, rows);
        fflush(stdout);
    }
    return 0;
}
