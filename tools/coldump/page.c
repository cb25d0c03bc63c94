/* --html: the page takes its name only once it is complete. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "coldump/coldump.h"

static const char PAGE_END[] = "</html>\n";

typedef struct {
    FILE *file;
    bool complete;
} page_file;

static int write_to_page(void *context, const void *bytes, size_t size) {
    page_file *page = context;
    size_t end = strlen(PAGE_END);
    if (fwrite(bytes, 1, size, page->file) != size) return errno;
    page->complete = size >= end && memcmp((const char *)bytes + size - end, PAGE_END, end) == 0;
    return 0;
}

/* `coldump --html a.orc b.orc` is an easy slip, and must not cost a.orc. */
static bool may_replace(const char *path) {
    struct stat old;
    if (stat(path, &old) != 0) return true;
    const char *dot = strrchr(path, '.');
    bool is_page = dot && (strcasecmp(dot, ".html") == 0 || strcasecmp(dot, ".htm") == 0);
    return S_ISREG(old.st_mode) && is_page;
}

/* A page that reports faults is complete, though the status is COL_ECORRUPT. */
static col_status write_through(const dump_request *request, const char *temporary,
                                col_error *err) {
    page_file page = {.file = fopen(temporary, "wxe")};
    if (!page.file)
        return cli_fail(err, COL_EIO, "cannot write %s: %s", request->html, strerror(errno));
    col_status status = col_inspect(request->paths, request->path_count, &request->inspect,
                                    &(col_output){write_to_page, &page}, err);
    bool closed = fclose(page.file) == 0;
    if (page.complete && closed && rename(temporary, request->html) == 0) return status;
    if (page.complete)
        status = cli_fail(err, COL_EIO, "cannot write %s: %s", request->html, strerror(errno));
    unlink(temporary);
    return status;
}

col_status write_page(const dump_request *request, col_error *err) {
    if (strcmp(request->html, "-") == 0)
        return col_inspect(request->paths, request->path_count, &request->inspect, &cli_stdout,
                           err);
    if (!may_replace(request->html))
        return cli_fail(err, COL_EEXIST,
                        "%s exists and is no .html file; give --html a name for the page, or - "
                        "for standard output",
                        request->html);
    /* Hidden, so that a table in the same folder does not take it for data. */
    const char *slash = strrchr(request->html, '/');
    char *temporary;
    if (asprintf(&temporary, "%.*s.coldump-%ld.tmp", slash ? (int)(slash + 1 - request->html) : 0,
                 request->html, (long)getpid()) < 0)
        return cli_fail(err, COL_ENOMEM, "out of memory");
    col_status status = write_through(request, temporary, err);
    free(temporary);
    return status;
}
