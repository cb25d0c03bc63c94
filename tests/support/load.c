#include "support/load.h"

#include "convert/load.h"

col_status convert_source(col_source *source, const char *path, const col_write_options *options,
                          col_write_summary *summary, col_error *err) {
    col_load load = {0};
    col_status status = load_begin(&load, path, options, err);
    if (status == COL_OK)
        status = load_stage(&load, source, false, err);
    else
        source_destroy(source);
    if (status == COL_OK) status = load_commit_once_read(&load, NULL, err);
    return load_end(&load, status, summary);
}
