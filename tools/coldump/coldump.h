/* coldump's command line, and its jobs other than printing a report. */
#pragma once

#include "common/cli.h"

typedef struct {
    col_inspect_options inspect;
    const char *const *paths;
    size_t path_count;
    const char *html; /* The page's path, or NULL. */
    bool scan;
} dump_request;

col_status write_page(const dump_request *request, col_error *err);
col_status time_scan(const dump_request *request, col_error *err);
