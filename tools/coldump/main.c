/* coldump: what is in ORC files and tables, and whether their indexes work. */
#include <unistd.h>

#include "coldump/coldump.h"

static const char help[] =
    "Usage: coldump [OPTION]... PATH...\n"
    "Show what is in ORC files, tables or globs, and whether their indexes work.\n"
    "The summary has the schema, sizes, codec, writer and each column's statistics.\n"
    "\n"
    "  --stripes          add each stripe, with its encodings, statistics and streams\n"
    "  --index            add each row group's bounds and positions\n"
    "  --bloom            add each bloom filter's size, hash count, fill and fpp\n"
    "  --columns A,B      only these columns; a struct's field is st.x\n"
    "  --where EXPR       add the verdict of a filter on each row group\n"
    "  --probe COL=VALUE  the same for one value, which needs no SQL quoting\n"
    "  --verify           check checksums, decode everything, and hold statistics\n"
    "                     and bloom filters against the data; exit 1 on any fault\n"
    "  --scan             only read the rows as Arrow batches, and print the time\n"
    "  --json             print JSON\n"
    "  --html FILE        write one self-contained page with plots (- for stdout)\n"
    "  --threads N        default: one per core\n"
    "  -h, --help         show this text\n"
    "  --version          show the version\n"
    "\n"
    "Examples:\n"
    "  coldump logs.orc\n"
    "  coldump logs.orc --index --columns hour\n"
    "  coldump logs.orc --bloom --probe uuid=4945535469948956\n"
    "  coldump logs.orc --where 'hour BETWEEN 12 AND 14' --html logs.html\n"
    "  coldump warehouse/sales --verify\n"
    "  coldump logs.orc --json | jq '.reports[0].columns[].lookup_share'\n"
    "\n"
    "Exit status: 0 done, 1 failed or found a fault, 2 wrong usage.\n";

/* Those that show a section have its col_inspect_section as their value. */
enum { COLUMNS = 256, WHERE, PROBE, SCAN, JSON, HTML, THREADS, VERSION };

static const struct option options[] = {
    {"stripes", no_argument, NULL, COL_SHOW_STRIPES},
    {"index", no_argument, NULL, COL_SHOW_INDEX},
    {"bloom", no_argument, NULL, COL_SHOW_BLOOM},
    {"verify", no_argument, NULL, COL_VERIFY},
    {"columns", required_argument, NULL, COLUMNS},
    {"where", required_argument, NULL, WHERE},
    {"probe", required_argument, NULL, PROBE},
    {"scan", no_argument, NULL, SCAN},
    {"json", no_argument, NULL, JSON},
    {"html", required_argument, NULL, HTML},
    {"threads", required_argument, NULL, THREADS},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, VERSION},
    {0},
};

static dump_request parse_arguments(int argc, char **argv) {
    dump_request request = {.inspect = COL_INSPECT_OPTIONS_INIT};
    col_inspect_options *inspect = &request.inspect;
    for (int option; (option = cli_next_option(argc, argv, ":h", options)) != -1;) {
        switch (option) {
        case COLUMNS: cli_set_once(&inspect->columns, option, options); break;
        case WHERE: cli_set_once(&inspect->where, option, options); break;
        case PROBE: cli_set_once(&inspect->probe, option, options); break;
        case HTML: cli_set_once(&request.html, option, options); break;
        case SCAN: request.scan = true; break;
        case JSON: inspect->format = COL_REPORT_JSON; break;
        case THREADS: inspect->threads = cli_parse_threads(optarg); break;
        case 'h': cli_show_help(help);
        case VERSION: cli_show_version();
        default: inspect->sections |= (uint32_t)option;
        }
    }
    request.paths = (const char *const *)argv + optind;
    request.path_count = (size_t)(argc - optind);
    if (!request.path_count) cli_usage_error("name a file or a table");
    if (request.html && inspect->format == COL_REPORT_JSON)
        cli_usage_error("choose either --json or --html");
    if (request.scan && (inspect->sections || inspect->probe || request.html))
        cli_usage_error("--scan goes only with --columns, --where, --threads and --json");
    if (request.html) inspect->format = COL_REPORT_HTML;
    inspect->width = cli_terminal_width(STDOUT_FILENO);
    inspect->cancel = cli_cancel();
    return request;
}

int main(int argc, char **argv) {
    cli_start("coldump");
    dump_request request = parse_arguments(argc, argv);
    col_error err;
    if (request.scan) return cli_finish(time_scan(&request, &err), &err);
    if (request.html) return cli_finish(write_page(&request, &err), &err);
    return cli_finish(
        col_inspect(request.paths, request.path_count, &request.inspect, &cli_stdout, &err), &err);
}
