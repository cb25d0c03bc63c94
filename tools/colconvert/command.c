/* The command line. */
#include "colconvert/colconvert.h"

#include <string.h>
#include <strings.h>

static const char help[] =
    "Usage: colconvert INPUT... -o OUTPUT [OPTION]...\n"
    "Load TSV or CSV (plain, .gz or .zst; - is standard input), or ORC files and tables,\n"
    "into an indexed ORC file or table. The output appears only when it is complete.\n"
    "\n"
    "Output (without a mode, an existing OUTPUT is an error):\n"
    "  -o, --output PATH        a file; a table if it is partitioned or ends in /\n"
    "  --overwrite              replace the file or the whole table\n"
    "  --append                 add to the table, creating it if need be\n"
    "  --replace-partitions     replace only the partitions that the input has rows for\n"
    "\n"
    "Reading text (whatever is not given is worked out from the whole input):\n"
    "  --schema 'a:string,...'  the names and types of all columns\n"
    "  --type COL=TYPE          the type of one column; may be repeated\n"
    "  --header, --no-header    whether the first line holds the names\n"
    "  --delimiter C            the separator\n"
    "  --quote, --no-quote      whether double quotes enclose cells\n"
    "  --null TEXT              another spelling of null; may be repeated\n"
    "  --encoding NAME          as iconv names it (default UTF-8)\n"
    "  --skip N                 lines to pass over at the top of each input\n"
    "  --date-format FMT        as in %d/%m/%Y\n"
    "  --decimal-mark C, --thousands-mark C\n"
    "  --rejects FILE           put rows that do not fit there, and carry on\n"
    "\n"
    "Rows and columns:\n"
    "  --where EXPR                     keep the rows that satisfy an SQL condition\n"
    "  --select 'EXPR [AS NAME],...'    choose, rename and compute columns\n"
    "  --sort-by COL[:desc],...         order the rows, so that min/max indexes prune\n"
    "  --partition-by COL[=VALUE],...   a folder for each value; =VALUE fixes one\n"
    "  --strict-partitions              demand at least one fixed value\n"
    "  --max-partitions N               stop past N partitions (default 10000)\n"
    "  --max-files N                    stop past N files (default 100000)\n"
    "\n"
    "Files and indexes:\n"
    "  --compression NAME       none, snappy (default), zlib, zstd or lz4\n"
    "  --level N                the codec's level\n"
    "  --stripe-size BYTES      input in a stripe\n"
    "  --file-size BYTES        start a table's next file at this size (default 512M)\n"
    "  --stride ROWS            rows in a row group (default 10000)\n"
    "  --no-index               write no row index\n"
    "  --bloom COL[:FPP],...    bloom filters, for lookups by equality\n"
    "  --fpp P                  their false positive probability (default 0.01)\n"
    "\n"
    "Running:\n"
    "  --threads N              default: one per core\n"
    "  --memory BYTES           a cap on what is in flight; a sort goes to disk past it\n"
    "  --salvage                copy the intact stripes of one damaged ORC file\n"
    "  -q, --quiet              print only errors and the count of rejected rows\n"
    "  -h, --help, --version\n"
    "\n"
    "Examples:\n"
    "  colconvert log.tsv -o log.orc --bloom uuid\n"
    "  cut -f1,3 log.tsv | colconvert - -o log.orc --overwrite\n"
    "  colconvert day.csv.gz -o sales --append --partition-by dt=2024-01-31,store\n"
    "  colconvert log.orc -o by_day --select '*, CAST(s_time AS date) AS dt' \\\n"
    "      --partition-by dt --sort-by uuid\n"
    "  colconvert sales -o sales --overwrite --bloom order_id    # compact, and add an index\n"
    "\n"
    "Exit status: 0 done, 1 failed, 2 wrong usage.\n";

enum {
    OPT_SCHEMA = 256,
    OPT_TYPE,
    OPT_HEADER,
    OPT_NO_HEADER,
    OPT_DELIMITER,
    OPT_QUOTE,
    OPT_NO_QUOTE,
    OPT_NULL,
    OPT_ENCODING,
    OPT_SKIP,
    OPT_DATE_FORMAT,
    OPT_DECIMAL_MARK,
    OPT_THOUSANDS_MARK,
    OPT_REJECTS, /* The last that is about text. */
    OPT_SELECT,
    OPT_WHERE,
    OPT_SORT_BY,
    OPT_PARTITION_BY,
    OPT_STRICT_PARTITIONS,
    OPT_MAX_PARTITIONS,
    OPT_MAX_FILES,
    OPT_COMPRESSION,
    OPT_LEVEL,
    OPT_STRIPE_SIZE,
    OPT_FILE_SIZE,
    OPT_STRIDE,
    OPT_NO_INDEX,
    OPT_BLOOM,
    OPT_FPP,
    OPT_THREADS,
    OPT_MEMORY,
    OPT_SALVAGE,
    OPT_OVERWRITE,
    OPT_APPEND,
    OPT_REPLACE_PARTITIONS,
    OPT_VERSION,
};

static const struct option options[] = {
    {"output", required_argument, NULL, 'o'},
    {"schema", required_argument, NULL, OPT_SCHEMA},
    {"type", required_argument, NULL, OPT_TYPE},
    {"header", no_argument, NULL, OPT_HEADER},
    {"no-header", no_argument, NULL, OPT_NO_HEADER},
    {"delimiter", required_argument, NULL, OPT_DELIMITER},
    {"quote", no_argument, NULL, OPT_QUOTE},
    {"no-quote", no_argument, NULL, OPT_NO_QUOTE},
    {"null", required_argument, NULL, OPT_NULL},
    {"encoding", required_argument, NULL, OPT_ENCODING},
    {"skip", required_argument, NULL, OPT_SKIP},
    {"date-format", required_argument, NULL, OPT_DATE_FORMAT},
    {"decimal-mark", required_argument, NULL, OPT_DECIMAL_MARK},
    {"thousands-mark", required_argument, NULL, OPT_THOUSANDS_MARK},
    {"rejects", required_argument, NULL, OPT_REJECTS},
    {"select", required_argument, NULL, OPT_SELECT},
    {"where", required_argument, NULL, OPT_WHERE},
    {"sort-by", required_argument, NULL, OPT_SORT_BY},
    {"partition-by", required_argument, NULL, OPT_PARTITION_BY},
    {"strict-partitions", no_argument, NULL, OPT_STRICT_PARTITIONS},
    {"max-partitions", required_argument, NULL, OPT_MAX_PARTITIONS},
    {"max-files", required_argument, NULL, OPT_MAX_FILES},
    {"compression", required_argument, NULL, OPT_COMPRESSION},
    {"level", required_argument, NULL, OPT_LEVEL},
    {"stripe-size", required_argument, NULL, OPT_STRIPE_SIZE},
    {"file-size", required_argument, NULL, OPT_FILE_SIZE},
    {"stride", required_argument, NULL, OPT_STRIDE},
    {"no-index", no_argument, NULL, OPT_NO_INDEX},
    {"bloom", required_argument, NULL, OPT_BLOOM},
    {"fpp", required_argument, NULL, OPT_FPP},
    {"threads", required_argument, NULL, OPT_THREADS},
    {"memory", required_argument, NULL, OPT_MEMORY},
    {"salvage", no_argument, NULL, OPT_SALVAGE},
    {"overwrite", no_argument, NULL, OPT_OVERWRITE},
    {"append", no_argument, NULL, OPT_APPEND},
    {"replace-partitions", no_argument, NULL, OPT_REPLACE_PARTITIONS},
    {"quiet", no_argument, NULL, 'q'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, OPT_VERSION},
    {0},
};

static void choose(uint32_t *field, uint32_t value, const char *rivals) {
    if (*field && *field != value) cli_usage_error("give only one of %s", rivals);
    *field = value;
}

static uint32_t parse_u32(const char *option, uint32_t min) {
    return (uint32_t)cli_parse_count(option, optarg, min, UINT32_MAX);
}

static void read_text_option(col_text_options *text, int option, const char **types,
                             const char **nulls) {
    static const char headers[] = "--header and --no-header", quotes[] = "--quote and --no-quote";
    switch (option) {
    case OPT_SCHEMA: cli_set_once(&text->schema, option, options); break;
    case OPT_HEADER: choose(&text->header, COL_YES, headers); break;
    case OPT_NO_HEADER: choose(&text->header, COL_NO, headers); break;
    case OPT_DELIMITER: cli_set_once(&text->delimiter, option, options); break;
    case OPT_QUOTE: choose(&text->quote, COL_YES, quotes); break;
    case OPT_NO_QUOTE: choose(&text->quote, COL_NO, quotes); break;
    case OPT_ENCODING: cli_set_once(&text->encoding, option, options); break;
    case OPT_SKIP: text->skip = parse_u32("--skip", 0); break;
    case OPT_DATE_FORMAT: cli_set_once(&text->date_format, option, options); break;
    case OPT_DECIMAL_MARK: cli_set_once(&text->decimal_mark, option, options); break;
    case OPT_THOUSANDS_MARK: cli_set_once(&text->thousands_mark, option, options); break;
    case OPT_REJECTS: cli_set_once(&text->rejects, option, options); break;
    case OPT_TYPE:
        text->types = types;
        types[text->type_count++] = optarg;
        break;
    default: text->nulls = nulls; nulls[text->null_count++] = optarg;
    }
}

static double parse_fpp(void) {
    double fpp = cli_parse_real("--fpp", optarg);
    if (!(fpp > 0 && fpp < 1))
        cli_usage_error("--fpp takes a probability between 0 and 1, not \"%s\"", optarg);
    return fpp;
}

static const char *parse_codec(void) {
    static const char *const names[] = {"none", "snappy", "zlib", "zstd", "lz4"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcasecmp(optarg, names[i]) == 0) return names[i];
    cli_usage_error("--compression takes none, snappy, zlib, zstd or lz4, not \"%s\"", optarg);
}

static void read_write_option(col_write_options *write, int option) {
    static const char modes[] = "--overwrite, --append and --replace-partitions";
    switch (option) {
    case OPT_SELECT: cli_set_once(&write->select, option, options); break;
    case OPT_WHERE: cli_set_once(&write->where, option, options); break;
    case OPT_SORT_BY: cli_set_once(&write->sort_by, option, options); break;
    case OPT_PARTITION_BY: cli_set_once(&write->partition_by, option, options); break;
    case OPT_STRICT_PARTITIONS: write->strict_partitions = true; break;
    case OPT_MAX_PARTITIONS: write->max_partitions = parse_u32("--max-partitions", 1); break;
    case OPT_MAX_FILES: write->max_files = parse_u32("--max-files", 1); break;
    case OPT_COMPRESSION: write->compression = parse_codec(); break;
    case OPT_LEVEL: write->level = (int32_t)cli_parse_count("--level", optarg, 1, 99); break;
    case OPT_STRIPE_SIZE: write->stripe_size = cli_parse_size("--stripe-size", optarg); break;
    case OPT_FILE_SIZE: write->file_size = cli_parse_size("--file-size", optarg); break;
    case OPT_STRIDE: write->stride = parse_u32("--stride", 1); break;
    case OPT_NO_INDEX: write->no_index = true; break;
    case OPT_BLOOM: cli_set_once(&write->bloom, option, options); break;
    case OPT_FPP: write->fpp = parse_fpp(); break;
    case OPT_THREADS: write->threads = cli_parse_threads(optarg); break;
    case OPT_MEMORY: write->memory_limit = cli_parse_size("--memory", optarg); break;
    case OPT_OVERWRITE: choose(&write->mode, COL_OVERWRITE, modes); break;
    case OPT_APPEND: choose(&write->mode, COL_APPEND, modes); break;
    default: choose(&write->mode, COL_REPLACE_PARTITIONS, modes);
    }
}

command read_command(int argc, char **argv, const char **lists) {
    command c = {.text = COL_TEXT_OPTIONS_INIT, .write = COL_WRITE_OPTIONS_INIT};
    bool about_text = false;
    for (int option; (option = cli_next_option(argc, argv, ":o:qh", options)) != -1;) {
        switch (option) {
        case 'h': cli_show_help(help);
        case OPT_VERSION: cli_show_version();
        case 'o': cli_set_once(&c.output, option, options); break;
        case 'q': c.quiet = true; break;
        case OPT_SALVAGE: c.salvage = true; break;
        default:
            about_text |= option <= OPT_REJECTS;
            if (option <= OPT_REJECTS)
                read_text_option(&c.text, option, lists, lists + argc);
            else
                read_write_option(&c.write, option);
        }
    }
    c.inputs = (const char *const *)argv + optind;
    c.input_count = (size_t)(argc - optind);
    if (!c.input_count) cli_usage_error("name an INPUT, or - for standard input");
    if (!c.output || !*c.output) cli_usage_error("name the output with -o OUTPUT");
    if (strcmp(c.output, "-") == 0)
        cli_usage_error("the output must be a path, not standard output");
    if (c.salvage && (c.input_count > 1 || about_text))
        cli_usage_error("--salvage takes one ORC file, and no options for reading text");
    return c;
}
