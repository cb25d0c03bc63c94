#include "access.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

DUCKDB_EXTENSION_EXTERN

enum { OPEN_FOR_READING = 1 }; /* DUCKDB_FILE_FLAG_READ */

/* DuckDB has had these since 1.5.0, and keeps them stable from 1.5.6. A build against headers that
 * name them would not load before that, so they are taken from their places in its table. */
static struct {
    void (*destroy_error)(void **error);
    duckdb_error_type (*error_type)(void *error);
    void *(*get_files)(void *context);
    void (*destroy_files)(void **files);
    duckdb_state (*open)(void *files, const char *path, void *options, void **file);
    void *(*last_error)(void *files);
    void *(*create_options)(void);
    duckdb_state (*set_flag)(void *options, int flag, bool value);
    void (*destroy_options)(void **options);
    void (*destroy_file)(void **file);
    void (*destroy_context)(void **context);
    void (*get_context)(duckdb_bind_info info, void **context);
} host;

#define TAKE(name, place)                                                                          \
    memcpy(&host.name, (const char *)functions + (size_t)(place) * sizeof host.name,               \
           sizeof host.name)

bool access_start(const void *functions) {
    const char *version = duckdb_library_version();
    if (strverscmp(version, "v1.5") < 0) return false;
    int shift = strverscmp(version, "v1.5.2") >= 0; /* It put a function in at 493. */
    TAKE(destroy_error, 469);
    TAKE(error_type, 470);
    TAKE(get_files, 477);
    TAKE(destroy_files, 478);
    TAKE(open, 479);
    TAKE(last_error, 480);
    TAKE(create_options, 481);
    TAKE(set_flag, 482);
    TAKE(destroy_options, 483);
    TAKE(destroy_file, 484);
    TAKE(destroy_context, 500 + shift);
    TAKE(get_context, 530 + shift);
    return true;
}

typedef enum { OPENED, FORBIDDEN, FAILED } outcome;

static outcome try_open(duckdb_bind_info info, const char *path) {
    void *context = NULL, *file = NULL, *options = host.create_options();
    host.get_context(info, &context);
    void *files = host.get_files(context);
    host.set_flag(options, OPEN_FOR_READING, true);
    outcome result = OPENED;
    if (host.open(files, path, options, &file) != DuckDBSuccess) {
        void *error = host.last_error(files);
        result = host.error_type(error) == DUCKDB_ERROR_PERMISSION ? FORBIDDEN : FAILED;
        host.destroy_error(&error);
    }
    host.destroy_file(&file);
    host.destroy_files(&files);
    host.destroy_context(&context);
    host.destroy_options(&options);
    return result;
}

int access_check(void *info, const char *path) {
    struct stat status;
    /* An allowed directory is not within itself, so DuckDB is asked about a name inside it. The
     * "./" keeps it from seeing a home directory or a URL where libcol sees neither. */
    bool is_directory = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    char *asked;
    if (asprintf(&asked, "%s%s%s", *path == '/' ? "" : "./", path, is_directory ? "/_" : "") < 0)
        return ENOMEM;
    outcome result = try_open(info, asked);
    /* What cannot be opened at all is left for libcol to report, or to expand as a glob. */
    bool allowed = result == OPENED || (result == FAILED && access(asked, R_OK) != 0);
    free(asked);
    return allowed ? 0 : EPERM;
}
