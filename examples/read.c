/* Averages the readings that match a filter, in the file that write.c makes. It is both C and C++.
 *
 *     cc read.c $(pkg-config --cflags --libs libcol) -o read && ./read readings.orc 'id >= 95000'
 */
#include <col.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static int fail(const char *message) {
    (void)fprintf(stderr, "%s\n", message);
    return 1;
}

static int print_mean(struct ArrowArrayStream *stream) {
    struct ArrowSchema schema;
    if (stream->get_schema(stream, &schema) != 0) return fail(stream->get_last_error(stream));
    int is_double = strcmp(schema.children[0]->format, "g") == 0;
    schema.release(&schema);
    if (!is_double) return fail("degrees is not a column of doubles");

    double sum = 0;
    int64_t count = 0;
    for (struct ArrowArray batch;; batch.release(&batch)) {
        if (stream->get_next(stream, &batch) != 0) return fail(stream->get_last_error(stream));
        if (!batch.release) break;
        const struct ArrowArray *column = batch.children[0];
        const uint8_t *valid = (const uint8_t *)column->buffers[0];
        for (int64_t i = column->offset; i < column->offset + column->length; i++) {
            if (valid && !(valid[i / 8] >> i % 8 & 1)) continue;
            sum += ((const double *)column->buffers[1])[i];
            count++;
        }
    }
    printf("%" PRId64 " readings, mean %g\n", count, count ? sum / (double)count : 0);
    return 0;
}

static int read_scan(col_scan *scan) {
    struct ArrowArrayStream stream;
    col_error err;
    if (col_scan_stream(scan, &stream, &err) != COL_OK) return fail(err.message);
    int result = print_mean(&stream);
    stream.release(&stream);

    col_counters counters;
    col_scan_counters(scan, &counters);
    printf("the indexes left %" PRIu64 " rows to read\n", counters.rows_planned);
    return result;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        (void)fputs("usage: read FILE FILTER\n", stderr);
        return 2;
    }
    col_filter *filter = NULL;
    col_reader *reader = NULL;
    col_scan *scan = NULL;
    col_error err;
    col_status status = col_filter_parse(argv[2], &filter, &err);
    if (status == COL_OK) status = col_reader_open(argv[1], NULL, &reader, &err);

    const char *columns[] = {"degrees"};
    col_scan_options options = COL_SCAN_OPTIONS_INIT;
    options.columns = columns;
    options.column_count = 1;
    options.filter = filter;
    if (status == COL_OK) status = col_scan_open(reader, &options, &scan, &err);

    int result = status == COL_OK ? read_scan(scan) : fail(err.message);
    col_scan_close(scan);
    col_reader_close(reader);
    col_filter_free(filter);
    return result;
}
