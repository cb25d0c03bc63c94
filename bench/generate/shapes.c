/* Tables that each stress one thing. All begin with `id`, the row's number. */
#include "generate.h"

static const char *const colours[] = {"red", "green", "blue", "amber", "violet", "grey", "white"};

static void put_numbered_header(uint64_t columns) {
    put_text("id");
    for (uint64_t column = 1; column < columns; column++) printf("\tc%u", (unsigned)column);
    put_char('\n');
}

/* Columns take turns at being a count, a price, a label and a date. */
static void print_mixed(uint64_t rows, uint64_t random, uint64_t columns, uint64_t null_percent) {
    put_numbered_header(columns);
    for (uint64_t row = 0; row < rows; row++) {
        put_number(row, 1);
        for (uint64_t column = 1; column < columns; column++) {
            put_char('\t');
            if (below(&random, 100) < null_percent) continue;
            switch (column % 4) {
            case 1: put_number(zipf(&random, 100000), 1); break;
            case 2: put_cents(below(&random, 100000)); break;
            case 3: put_text(PICK(&random, colours)); break;
            default: put_date(between(&random, 18000, 20000));
            }
        }
        put_char('\n');
    }
}

void print_wide(uint64_t rows, uint64_t seed) {
    print_mixed(rows, seed, 2000, 0);
}

void print_sparse(uint64_t rows, uint64_t seed) {
    print_mixed(rows, seed, 40, 95);
}

void print_doubles(uint64_t rows, uint64_t seed) {
    put_numbered_header(9);
    for (uint64_t row = 0; row < rows; row++) {
        put_number(row, 1);
        for (int column = 0; column < 8; column++)
            printf("\t%.17g", (fraction(&seed) - 0.25) * pow(10, column - 3));
        put_char('\n');
    }
}

void print_strings(uint64_t rows, uint64_t seed) {
    put_text("id\ttoken\tbody\n");
    for (uint64_t row = 0; row < rows; row++) {
        put_number(row, 1);
        put_text("\tt");
        put_drawn(&seed, "0123456789abcdef", 63);
        put_char('\t');
        put_prose(&seed, between(&seed, 200, 1600));
        put_char('\n');
    }
}

/* CSV with every cell in quotes, and commas, quotes and line feeds inside them. */
void print_quoted(uint64_t rows, uint64_t seed) {
    put_text("\"id\",\"colour\",\"price\",\"review\"\n");
    for (uint64_t row = 0; row < rows; row++) {
        put_char('"');
        put_number(row, 1);
        printf("\",\"%s, ", PICK(&seed, colours));
        printf("%s\",\"", PICK(&seed, colours));
        put_cents(below(&seed, 100000));
        put_text("\",\"");
        put_prose(&seed, between(&seed, 10, 50));
        printf(" \"\"%s\"\",", PICK(&seed, colours));
        put_char(below(&seed, 4) == 0 ? '\n' : ' ');
        put_prose(&seed, between(&seed, 10, 50));
        put_text("\"\n");
    }
}

/* Sales of 5,000 stores in no order, to be partitioned by store. */
void print_stores(uint64_t rows, uint64_t seed) {
    put_text("id\tstore\tday\tcolour\tprice\n");
    for (uint64_t row = 0; row < rows; row++) {
        put_number(row, 1);
        put_char('\t');
        put_number(below(&seed, 5000), 1);
        put_char('\t');
        put_date(between(&seed, 19000, 19365));
        printf("\t%s\t", PICK(&seed, colours));
        put_cents(below(&seed, 100000));
        put_char('\n');
    }
}
