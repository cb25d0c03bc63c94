/* The life of a tool's process: its signals, its two outputs and its exit status. */
#include "common/cli.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

static const char *tool_name = "";
static col_cancel *cancel;
static atomic_int pending_signal;
static bool pipe_closed, status_line_shown;

static void on_signal(int number) {
    pending_signal = number;
    col_cancel_request(cancel); // NOLINT(bugprone-signal-handler,cert-sig30-c): documented as safe
}

static void catch_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = on_signal}, ignore = {.sa_handler = SIG_IGN}, old;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN) /* nohup */
            sigaction(numbers[i], &action, NULL);
    /* These two become errors of the write that caused them, so that temporaries are removed. */
    sigaction(SIGPIPE, &ignore, NULL);
    sigaction(SIGXFSZ, &ignore, NULL);
}

void cli_start(const char *tool) {
    tool_name = tool;
    cli_tune_heap();
    cancel = col_cancel_new();
    if (!cancel) {
        cli_message("out of memory");
        exit(EXIT_FAILED);
    }
    catch_signals();
}

col_status cli_fail(col_error *err, col_status status, const char *format, ...) {
    *err = (col_error){.offset = -1, .line = -1};
    va_list args;
    va_start(args, format);
    (void)vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    return status;
}

int cli_finish(col_status status, const col_error *err) {
    cli_status_line(NULL);
    if (status == COL_OK || pipe_closed) return EXIT_DONE;
    int number = pending_signal;
    if (number && signal(number, SIG_DFL) != SIG_ERR) (void)raise(number);
    cli_message("%s", err->message);
    return EXIT_FAILED;
}

double cli_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

const col_cancel *cli_cancel(void) {
    return cancel;
}

int cli_pending_signal(void) {
    return pending_signal;
}

void cli_forget_signal(void) {
    pending_signal = 0;
    col_cancel_reset(cancel);
}

static int write_all(int fd, const char *bytes, size_t size) {
    while (size) {
        ssize_t count = write(fd, bytes, size);
        if (count < 0 && errno != EINTR) return errno;
        if (count > 0) {
            bytes += count;
            size -= (size_t)count;
        }
        if (size && pending_signal) return EINTR;
    }
    return 0;
}

static int write_stdout(void *context, const void *bytes, size_t size) {
    (void)context;
    int errnum = write_all(STDOUT_FILENO, bytes, size);
    if (errnum == EPIPE) pipe_closed = true;
    return errnum;
}

static int write_stderr(void *context, const void *bytes, size_t size) {
    (void)context;
    return write_all(STDERR_FILENO, bytes, size);
}

const col_output cli_stdout = {write_stdout, NULL};
static const col_output standard_error = {write_stderr, NULL};

col_status cli_printf(col_error *err, const char *format, ...) {
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    int errnum = length < 0 ? ENOMEM : write_stdout(NULL, text, (size_t)length);
    if (length >= 0) free(text);
    return errnum ? cli_fail(err, COL_EIO, "cannot write the output: %s", strerror(errnum))
                  : COL_OK;
}

uint64_t cli_terminal_width(int fd) {
    struct winsize window;
    if (!isatty(fd)) return 0;
    return ioctl(fd, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
}

void cli_status_line(const char *text) {
    if (!text && !status_line_shown) return;
    uint64_t width = cli_terminal_width(STDERR_FILENO);
    if (!width) return;
    dprintf(STDERR_FILENO, "\r%.*s\033[K", (int)width - 1, text ? text : "");
    status_line_shown = text != NULL;
}

static void print_message(const char *format, va_list args) {
    char *text, *line;
    cli_status_line(NULL);
    int length = vasprintf(&text, format, args);
    if (length >= 0 && asprintf(&line, "%s: %s\n", tool_name, text) >= 0) {
        col_write_printable(line, &standard_error, NULL);
        free(line);
    } else {
        dprintf(STDERR_FILENO, "%s: out of memory\n", tool_name);
    }
    if (length >= 0) free(text);
}

void cli_message(const char *format, ...) {
    va_list args;
    va_start(args, format);
    print_message(format, args);
    va_end(args);
}

void cli_notice(void *context, const char *message) {
    (void)context;
    cli_message("%s", message);
}

void cli_usage_error(const char *format, ...) {
    va_list args;
    va_start(args, format);
    print_message(format, args);
    va_end(args);
    dprintf(STDERR_FILENO, "Try '%s --help'.\n", tool_name);
    exit(EXIT_USAGE);
}

void cli_show_help(const char *text) {
    col_error err;
    exit(cli_finish(cli_printf(&err, "%s", text), &err));
}

void cli_show_version(void) {
    col_error err;
    exit(cli_finish(cli_printf(&err, "%s (libcol) %s\n", tool_name, col_version()), &err));
}
