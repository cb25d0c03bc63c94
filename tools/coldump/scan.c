/* --scan: pulls every value through the public stream API, as an engine would, and times it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "coldump/coldump.h"

typedef struct {
    uint64_t rows, bytes_read;
} scan_totals;

static col_status drain(col_scan *scan, scan_totals *totals, col_error *err) {
    struct ArrowArrayStream stream;
    col_status status = col_scan_stream(scan, &stream, err);
    if (status != COL_OK) return status;
    struct ArrowArray batch;
    int failure;
    while (!(failure = stream.get_next(&stream, &batch)) && batch.release) {
        totals->rows += (uint64_t)batch.length;
        batch.release(&batch);
    }
    if (failure) status = cli_fail(err, COL_EIO, "%s", stream.get_last_error(&stream));
    stream.release(&stream);
    col_counters counters;
    col_scan_counters(scan, &counters);
    totals->bytes_read += counters.bytes_read;
    return status;
}

static col_status scan_path(const char *path, const col_scan_options *options, scan_totals *totals,
                            col_error *err) {
    col_read_options read = COL_READ_OPTIONS_INIT;
    read.threads = options->threads;
    col_reader *reader;
    col_scan *scan = NULL;
    col_status status = col_reader_open(path, &read, &reader, err);
    if (status == COL_OK) status = col_scan_open(reader, options, &scan, err);
    if (status == COL_OK) status = drain(scan, totals, err);
    col_scan_close(scan);
    col_reader_close(reader);
    return status;
}

/* Cuts off the first name of a list, in place. Within quotes, a doubled one stands for itself. */
static const char *cut_name(char **list) {
    char *name = *list + strspn(*list, " "), *from = name, *to = name, *end = name;
    char quote = *from == '`' || *from == '"' ? *from++ : '\0';
    for (; *from && (quote || *from != ','); from++) {
        if (*from == quote && from[1] != quote) {
            quote = '\0';
            continue;
        }
        from += *from == quote;
        *to++ = *from;
        if (quote || *from != ' ') end = to;
    }
    *list = *from ? from + 1 : NULL;
    *end = '\0';
    return name;
}

/* The names, and the text that they point into, are one allocation. */
static const char **split_names(const char *list, uint64_t *count) {
    size_t size = strlen(list) + 1;
    const char **names = malloc(size * (sizeof *names + 1));
    if (!names) return NULL;
    char *rest = memcpy((void *)(names + size), list, size);
    while (rest) names[(*count)++] = cut_name(&rest);
    return names;
}

static col_status print_totals(const dump_request *request, scan_totals totals, double seconds,
                               col_error *err) {
    if (request->inspect.format == COL_REPORT_JSON)
        return cli_printf(
            err, "{\"rows\": %" PRIu64 ", \"bytes_read\": %" PRIu64 ", \"seconds\": %.6f}\n",
            totals.rows, totals.bytes_read, seconds);
    return cli_printf(err, "%s row%s in %.3f s, %s read\n", col_label_count(totals.rows).text,
                      totals.rows == 1 ? "" : "s", seconds,
                      col_label_bytes(totals.bytes_read).text);
}

col_status time_scan(const dump_request *request, col_error *err) {
    const col_inspect_options *inspect = &request->inspect;
    col_scan_options options = COL_SCAN_OPTIONS_INIT;
    options.threads = inspect->threads;
    options.cancel = inspect->cancel;
    /* Nanoseconds would refuse years such as 0001 and 9999. */
    options.layout = (col_arrow_layout){.time_unit = COL_MICROSECONDS, .string_views = 1};
    const char **names =
        inspect->columns ? split_names(inspect->columns, &options.column_count) : NULL;
    if (inspect->columns && !names) return cli_fail(err, COL_ENOMEM, "out of memory");
    options.columns = names;
    col_filter *filter = NULL;
    col_status status = inspect->where ? col_filter_parse(inspect->where, &filter, err) : COL_OK;
    options.filter = filter;

    scan_totals totals = {0};
    double start = cli_seconds();
    for (size_t i = 0; i < request->path_count && status == COL_OK; i++)
        status = scan_path(request->paths[i], &options, &totals, err);
    if (status == COL_OK) status = print_totals(request, totals, cli_seconds() - start, err);
    col_filter_free(filter);
    free((void *)names);
    return status;
}
