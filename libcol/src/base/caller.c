/* What callers hand to any job: options, a cancellation token, an output and a listener. */
#include "base/base.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

const char *col_version(void) {
    return COL_VERSION;
}

col_status options_copy(void *ours, size_t size, const void *theirs, col_error *err) {
    memset(ours, 0, size);
    if (theirs) {
        uint32_t their_size;
        memcpy(&their_size, theirs, sizeof their_size);
        if (their_size < sizeof their_size)
            return col_fail(err, COL_EINVAL, "start options from their COL_*_OPTIONS_INIT macro");
        for (size_t i = size; i < their_size; i++)
            if (((const char *)theirs)[i])
                return col_fail(err, COL_EINVAL,
                                "an option needs a libcol newer than " COL_VERSION);
        memcpy(ours, theirs, COL_MIN(size, their_size));
    }
    uint32_t our_size = (uint32_t)size;
    memcpy(ours, &our_size, sizeof our_size);
    return COL_OK;
}

struct col_cancel {
    atomic_bool requested;
};

col_cancel *col_cancel_new(void) {
    return calloc(1, sizeof(col_cancel));
}

void col_cancel_request(col_cancel *cancel) {
    atomic_store(&cancel->requested, true);
}

void col_cancel_reset(col_cancel *cancel) {
    atomic_store(&cancel->requested, false);
}

void col_cancel_free(col_cancel *cancel) {
    free(cancel);
}

col_status cancel_check(const col_cancel *cancel, col_error *err) {
    if (cancel && atomic_load(&((col_cancel *)cancel)->requested))
        return col_fail(err, COL_ECANCELED, "canceled");
    return COL_OK;
}

col_status output_write(const col_output *output, const void *bytes, size_t size, col_error *err) {
    int errnum = size ? output->write(output->context, bytes, size) : 0;
    return errnum ? col_fail_errno(err, errnum, "cannot write the output") : COL_OK;
}

void listener_notice(const col_listener *listener, const char *format, ...) {
    if (!listener || !listener->notice) return;
    char message[2048];
    va_list args;
    va_start(args, format);
    int length = vsnprintf(message, sizeof message, format, args);
    va_end(args);
    if (length > 0) listener->notice(listener->context, message);
}
