/* colquery: SQL over ORC files, tables and text. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/cli.h"

enum { READ_BYTES = 64 << 10, LIMIT_STATEMENT_BYTES = 64 << 20 };

static const char help[] =
    "Usage: colquery [OPTION]... [STATEMENT]\n"
    "Runs SQL on an ORC file, a table directory, a glob or a text file. With no STATEMENT, reads\n"
    "statements that end in ';' from standard input, with a prompt on a terminal.\n"
    "\n"
    "  --format table|tsv|csv|jsonl  default: table on a terminal, otherwise tsv\n"
    "  --no-pushdown                 use no index and no statistics\n"
    "  --threads N                   default: one per core\n"
    "  --memory BYTES                for groups, sorting and reading, such as 512M; default: 4GiB\n"
    "  --help, --version\n"
    "\n"
    "Statements:\n"
    "  SELECT [DISTINCT] ... FROM 'path' [WHERE ...] [GROUP BY ...] [HAVING ...]\n"
    "      [ORDER BY ...] [LIMIT n]\n"
    "  EXPLAIN [ANALYZE] [FORMAT JSON] SELECT ...\n"
    "  SHOW PARTITIONS | TABLE STATS | COLUMN STATS 'path' [PARTITION (...)]\n"
    "  SHOW CREATE TABLE 'path'\n"
    "  DESCRIBE [FORMATTED] 'path' [PARTITION (...)] [column]\n"
    "  ANALYZE TABLE 'path' [PARTITION (...)] COMPUTE STATISTICS [FOR COLUMNS [a, b]]\n"
    "\n"
    "Examples:\n"
    "  colquery \"SELECT count(*) FROM 'logs.orc' WHERE uuid = '4945535469948956'\"\n"
    "  colquery \"SELECT deptno, sum(sal) FROM 'emp.orc' GROUP BY deptno ORDER BY 2 DESC\"\n"
    "  colquery \"EXPLAIN ANALYZE SELECT url FROM 'logs/' WHERE hour BETWEEN 12 AND 14\"\n"
    "  colquery --format csv \"SELECT * FROM 'logs/*.orc'\" > logs.csv\n"
    "  colquery < report.sql\n"
    "\n"
    "Exit status: 0 done, 1 failed, 2 wrong usage. See colquery(1).\n";

static col_format parse_format(const char *text) {
    static const char *const names[] = {[COL_FORMAT_TSV] = "tsv",
                                        [COL_FORMAT_CSV] = "csv",
                                        [COL_FORMAT_JSONL] = "jsonl",
                                        [COL_FORMAT_TABLE] = "table"};
    for (col_format format = 0; format <= COL_FORMAT_TABLE; format++)
        if (strcmp(text, names[format]) == 0) return format;
    cli_usage_error("--format takes table, tsv, csv or jsonl, not '%s'", text);
}

static void parse_options(int argc, char **argv, col_query_options *options) {
    static const struct option known[] = {{"format", required_argument, NULL, 'f'},
                                          {"no-pushdown", no_argument, NULL, 'n'},
                                          {"threads", required_argument, NULL, 't'},
                                          {"memory", required_argument, NULL, 'm'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, 'V'},
                                          {0}};
    for (int option; (option = cli_next_option(argc, argv, ":h", known)) != -1;) {
        switch (option) {
        case 'f': options->format = parse_format(optarg); break;
        case 'n': options->no_pushdown = 1; break;
        case 't': options->threads = cli_parse_threads(optarg); break;
        case 'm': options->memory_limit = cli_parse_size("--memory", optarg); break;
        case 'V': cli_show_version();
        default: cli_show_help(help);
        }
    }
    if (argc - optind > 1) cli_usage_error("put the statement in quotes, as one argument");
}

/* ---- Scripts ---- */

typedef struct {
    const col_query_options *options;
    bool interactive;
    char *text; /* Read but not yet run. There is room for a NUL after it. */
    size_t size, capacity;
    size_t statements;
    size_t lines, characters; /* What has been run: whole lines, and then characters. */
    col_error err;
} script;

static void pass_over(script *s, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        s->lines += text[i] == '\n';
        s->characters = text[i] == '\n' ? 0 : s->characters + ((text[i] & 0xc0) != 0x80);
    }
}

/* The library counts from the start of the statement, but a reader from that of the script. */
static void place_syntax_error(script *s) {
    static const char before_line[] = "syntax error at line ", before_column[] = ", column ";
    col_error given = s->err;
    char *rest = given.message;
    if (strncmp(rest, before_line, strlen(before_line)) != 0) return;
    size_t line = strtoul(rest + strlen(before_line), &rest, 10);
    size_t column = strtoul(rest + strlen(before_column), &rest, 10);
    (void)snprintf(s->err.message, sizeof s->err.message, "%s%zu%s%zu%s", before_line,
                   s->lines + line, before_column, (line == 1 ? s->characters : 0) + column, rest);
}

static col_status run_statement(script *s, char *text, size_t length) {
    if (memchr(text, '\0', length))
        return cli_fail(&s->err, COL_EINVAL, "standard input: a statement holds a NUL byte");
    char after = text[length];
    text[length] = '\0';
    size_t space = strspn(text, " \t\r\n");
    pass_over(s, text, space);
    double start = cli_seconds();
    col_status status = COL_OK;
    if (!col_statement_is_empty(text)) {
        if (s->statements++ && s->options->format == COL_FORMAT_TABLE && !s->interactive)
            status = cli_printf(&s->err, "\n");
        if (status == COL_OK)
            status = col_query_print(text + space, s->options, &cli_stdout, &s->err);
        if (s->interactive && status == COL_OK)
            dprintf(STDERR_FILENO, "(%.3f s)\n", cli_seconds() - start);
    }
    if (status != COL_OK && !s->interactive) place_syntax_error(s);
    pass_over(s, text + space, length - space);
    text[length] = after;
    return status;
}

/* Runs each whole statement, and at the end of the input also one that lacks its semicolon. */
static col_status run_statements(script *s, bool at_end) {
    size_t done = 0;
    col_status status = COL_OK;
    while (status == COL_OK && done < s->size) {
        size_t length = col_statement_length(s->text + done, s->size - done);
        if (!length && !at_end) break;
        if (!length) length = s->size - done;
        status = run_statement(s, s->text + done, length);
        done += length;
    }
    memmove(s->text, s->text + done, s->size -= done);
    s->text[s->size] = '\0';
    return status;
}

static col_status read_more(script *s, size_t *got) {
    if (s->size > LIMIT_STATEMENT_BYTES)
        return cli_fail(&s->err, COL_ELIMIT, "standard input: a statement is longer than 64 MiB");
    if (s->capacity - s->size <= READ_BYTES) {
        size_t capacity = s->size * 2 + READ_BYTES + 1;
        char *larger = realloc(s->text, capacity);
        if (!larger) return cli_fail(&s->err, COL_ENOMEM, "out of memory");
        s->text = larger;
        s->capacity = capacity;
    }
    ssize_t count = -1;
    for (errno = EINTR; count < 0 && errno == EINTR && !cli_pending_signal();)
        count = read(STDIN_FILENO, s->text + s->size, s->capacity - s->size - 1);
    if (count < 0)
        return cli_fail(&s->err, COL_EIO, "cannot read standard input: %s", strerror(errno));
    s->size += *got = (size_t)count;
    return COL_OK;
}

static void prompt(script *s) {
    bool fresh = !s->size || col_statement_is_empty(s->text);
    dprintf(STDERR_FILENO, fresh ? "colquery> " : "     ...> ");
}

/* At a prompt, a statement that fails or is interrupted does not end the session. */
static bool carry_on(script *s, col_status status) {
    int signal_number = cli_pending_signal();
    if (!s->interactive || (signal_number && signal_number != SIGINT)) return false;
    if (signal_number)
        dprintf(STDERR_FILENO, "\n");
    else if (status != COL_OK)
        cli_message("%s", s->err.message);
    cli_forget_signal();
    s->size = 0;
    return true;
}

static col_status run_input(script *s) {
    if (s->interactive) dprintf(STDERR_FILENO, "End each statement with ';'. Ctrl-D leaves.\n");
    for (size_t got = 1; got;) {
        if (s->interactive) prompt(s);
        col_status status = read_more(s, &got);
        if (status != COL_OK && !cli_pending_signal()) return status;
        if (status == COL_OK && s->interactive && !got) dprintf(STDERR_FILENO, "\n");
        if (status == COL_OK) s->text[s->size] = '\0';
        /* Only new text can end a statement, so a long one is not searched over and over. */
        if (status == COL_OK && (!got || memchr(s->text + s->size - got, ';', got)))
            status = run_statements(s, !got);
        if (status != COL_OK && !carry_on(s, status)) return status;
    }
    return COL_OK;
}

int main(int argc, char **argv) {
    cli_start("colquery");
    col_listener listener = {.notice = cli_notice};
    col_query_options options = COL_QUERY_OPTIONS_INIT;
    options.width = cli_terminal_width(STDOUT_FILENO);
    options.format = options.width ? COL_FORMAT_TABLE : COL_FORMAT_TSV;
    options.cancel = cli_cancel();
    options.listener = &listener;
    parse_options(argc, argv, &options);

    script s = {.options = &options};
    if (optind < argc) {
        s.text = argv[optind];
        s.size = strlen(s.text);
        if (col_statement_is_empty(s.text)) cli_usage_error("the statement is empty");
        return cli_finish(run_statements(&s, true), &s.err);
    }
    s.interactive = isatty(STDIN_FILENO);
    col_status status = run_input(&s);
    free(s.text);
    return cli_finish(status, &s.err);
}
