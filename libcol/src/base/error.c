/* Filling in a col_error. */
#include "base/base.h"

#include <stdarg.h>
#include <stdio.h>

static void describe(col_error *err, const char *cause, const char *format, va_list args) {
    char text[sizeof err->message]; /* The arguments may point into err->message. */
    int wanted = vsnprintf(text, sizeof text, format, args);
    size_t used = COL_MIN((size_t)COL_MAX(wanted, 0), sizeof text - 1);
    text[used] = '\0';
    if (cause && snprintf(text + used, sizeof text - used, ": %s", cause) < 0) text[used] = '\0';
    memcpy(err->message, text, strlen(text) + 1);
}

void error_describe(col_error *err, const char *format, ...) {
    if (!err) return;
    va_list args;
    va_start(args, format);
    describe(err, NULL, format, args);
    va_end(args);
    err->offset = err->line = -1;
}

void error_prefix(col_error *err, const char *format, ...) {
    if (!err) return;
    va_list args;
    va_start(args, format);
    describe(err, err->message, format, args);
    va_end(args);
}

void error_describe_errno(col_error *err, int errnum, const char *format, ...) {
    if (!err) return;
    char scratch[128];
    va_list args;
    va_start(args, format);
    describe(err, strerror_r(errnum, scratch, sizeof scratch), format, args);
    va_end(args);
    err->offset = err->line = -1;
}
