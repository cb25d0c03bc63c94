/* What the three tools share: options, messages, standard output, signals and exit statuses. */
#pragma once

#include <getopt.h>
#include <stdbool.h>

#include "col.h"

enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE };

/* Call first. Names the tool in messages, tunes the heap and takes over the signals. */
void cli_start(const char *tool);
void cli_tune_heap(void); /* A step of cli_start. */
/* Call last, as `return cli_finish(status, &err)`: reports a failure, and gives the exit
 * status. After Ctrl-C or SIGTERM it ends the process by that signal, as shells expect. */
int cli_finish(col_status status, const col_error *err);

/* Describes a failure that arose outside the library, and returns `status`. */
col_status cli_fail(col_error *err, col_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* ---- Options. Wrong usage ends the process with EXIT_USAGE. ---- */

/* getopt_long, which never returns '?': a bad option is wrong usage. `short_options` must start
 * with a colon. Returns -1 after the last option. */
int cli_next_option(int argc, char **argv, const char *short_options, const struct option *options);
_Noreturn void cli_usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void cli_show_help(const char *text);
_Noreturn void cli_show_version(void);

/* Sets *field to optarg. Taking the last of two would drop a condition or a key without a word. */
void cli_set_once(const char **field, int option, const struct option *options);

/* `option` is for the message, as in "--threads". */
uint64_t cli_parse_count(const char *option, const char *text, uint64_t min, uint64_t max);
uint64_t cli_parse_size(const char *option, const char *text); /* 4096, 64K, 1.5GB, 2GiB; not 0. */
double cli_parse_real(const char *option, const char *text);
uint32_t cli_parse_threads(const char *text);

/* ---- Output ---- */

/* Standard output, unbuffered. A failed write fails the job, but a closed pipe is no fault:
 * cli_finish then says nothing and gives EXIT_DONE. */
extern const col_output cli_stdout;
col_status cli_printf(col_error *err, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
uint64_t cli_terminal_width(int fd); /* 0 if it is not a terminal. */

/* A line on standard error, "tool: ...", that cannot drive the terminal. */
void cli_message(const char *format, ...) __attribute__((format(printf, 1, 2)));
void cli_notice(void *context, const char *message); /* For a col_listener. */
/* Redraws the one-line status on standard error, if that is a terminal. NULL erases it, as does
 * any message. */
void cli_status_line(const char *text);

double cli_seconds(void); /* On a monotonic clock. */

/* ---- Signals ---- */

/* Requested by Ctrl-C, SIGTERM and SIGHUP, which also break a blocked read or write. */
const col_cancel *cli_cancel(void);
int cli_pending_signal(void); /* 0 if none has come. */
void cli_forget_signal(void); /* For a prompt, which carries on after Ctrl-C. */
