/* Reading options and their numbers. */
#include "common/cli.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_THREADS = 256 };

int cli_next_option(int argc, char **argv, const char *short_options,
                    const struct option *options) {
    int before = optind;
    int option = getopt_long(argc, argv, short_options, options, NULL);
    if (option != ':' && option != '?') return option;
    const char *word = argv[optind - 1];
    if (option == ':') cli_usage_error("%s needs a value", word);
    /* Within a group of short options, optind has not passed the word yet. */
    if (optind == before || strncmp(word, "--", 2) != 0)
        cli_usage_error("unknown option -%c", optopt);
    if (optopt) cli_usage_error("%.*s takes no value", (int)strcspn(word, "="), word);
    cli_usage_error("unknown or ambiguous option %s", word);
}

void cli_set_once(const char **field, int option, const struct option *options) {
    while (options->val != option) options++;
    if (*field) cli_usage_error("--%s may be given only once", options->name);
    *field = optarg;
}

uint64_t cli_parse_count(const char *option, const char *text, uint64_t min, uint64_t max) {
    char *end;
    errno = 0;
    uint64_t count = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || errno || count < min || count > max)
        cli_usage_error("%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not \"%s\"",
                        option, min, max, text);
    return count;
}

/* The factor for "", "B", "K", "KB", "KiB", "M" and so on, all powers of 1024; otherwise 0. */
static double unit_factor(const char *unit) {
    static const char prefixes[] = "KMGT";
    if (!*unit || strcasecmp(unit, "B") == 0) return 1;
    const char *prefix = strchr(prefixes, toupper((unsigned char)*unit++));
    if (!prefix || (*unit && strcasecmp(unit, "B") != 0 && strcasecmp(unit, "iB") != 0)) return 0;
    return (double)((uint64_t)1024 << 10 * (prefix - prefixes));
}

uint64_t cli_parse_size(const char *option, const char *text) {
    const char *unit = text + strspn(text, "0123456789.");
    char *end;
    double bytes = strtod(text, &end) * unit_factor(unit + (*unit == ' '));
    if (end != unit || !(bytes >= 1 && bytes < 0x1p62))
        cli_usage_error("%s takes a size such as 65536, 64K, 512M or 2G, not \"%s\"", option, text);
    return (uint64_t)bytes;
}

double cli_parse_real(const char *option, const char *text) {
    char *end;
    double real = strtod(text, &end);
    if (end == text || *end) cli_usage_error("%s takes a number, not \"%s\"", option, text);
    return real;
}

uint32_t cli_parse_threads(const char *text) {
    return (uint32_t)cli_parse_count("--threads", text, 1, MAX_THREADS);
}
