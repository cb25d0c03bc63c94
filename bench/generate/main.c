/* generate TABLE ROWS [SEED]: the same arguments print the same bytes. */
#include "generate.h"

#include <stdlib.h>

static const struct {
    const char *name;
    table_printer *print;
} tables[] = {
    {"searchlog", print_searchlog}, {"lineitem", print_lineitem}, {"wide", print_wide},
    {"sparse", print_sparse},       {"doubles", print_doubles},   {"strings", print_strings},
    {"quoted", print_quoted},       {"stores", print_stores},
};

static bool parse_number(const char *text, uint64_t *out) {
    size_t digits = strspn(text, "0123456789");
    *out = strtoull(text, NULL, 10);
    return digits > 0 && digits < 20 && text[digits] == '\0';
}

static int usage(void) {
    fputs("usage: generate TABLE ROWS [SEED]\ntables:", stderr);
    for (size_t i = 0; i < COUNT(tables); i++) fprintf(stderr, " %s", tables[i].name);
    fputc('\n', stderr);
    return 2;
}

int main(int argc, char **argv) {
    static char buffer[1 << 20];
    uint64_t rows, seed = 1;
    if (argc < 3 || argc > 4 || !parse_number(argv[2], &rows)) return usage();
    if (argc == 4 && !parse_number(argv[3], &seed)) return usage();
    for (size_t i = 0; i < COUNT(tables); i++) {
        if (strcmp(argv[1], tables[i].name) != 0) continue;
        setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
        tables[i].print(rows, seed);
        if (fflush(stdout) == 0 && !ferror(stdout)) return 0;
        perror("generate");
        return 1;
    }
    return usage();
}
