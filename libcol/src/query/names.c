/* Small pieces of text that plans, hints and listings share. */
#include "query/query.h"

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void sort_names(const char **names, size_t count) {
    qsort((void *)names, count, sizeof *names, compare_names);
}

void print_column_name(const col_type *column, col_buf *out) {
    if (column->parent->parent) {
        print_column_name(column->parent, out);
        buf_push(out, '.');
    }
    sql_print_name(column->name, out);
}

void print_analyze_statement(const char *path, const col_type *const *columns, size_t count,
                             col_buf *out) {
    buf_puts(out, "ANALYZE TABLE ");
    sql_print_string(str_from(path), out);
    buf_puts(out, " COMPUTE STATISTICS FOR COLUMNS");
    for (size_t i = 0; i < count; i++) {
        buf_puts(out, i ? ", " : " ");
        print_column_name(columns[i], out);
    }
}
