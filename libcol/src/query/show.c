/* SHOW PARTITIONS, SHOW TABLE STATS, SHOW COLUMN STATS, DESCRIBE and ANALYZE, as rows. */
#include "query/query.h"
#include "query/rows.h"
#include "type/number.h"

typedef struct {
    col_query *query;
    const col_file_set *set; /* NULL for the whole table. */
    col_rows rows;
    col_buf text;    /* For the cell in the making. */
    bool incomplete; /* Some statistic was unknown. */
    col_error *err;
} listing;

static col_status start_rows(listing *l, const char *columns) {
    col_type *schema;
    COL_TRY(schema_parse(l->rows.arena, columns, &schema, l->err));
    l->rows.schema = schema;
    return COL_OK;
}

static void add_text_cell(listing *l) {
    rows_add(&l->rows, (col_datum){.value.str = buf_str(&l->text)});
    l->text.size = 0;
}

static void add_name_and_type(listing *l, const col_type *column) {
    type_print_path(column, &l->text);
    add_text_cell(l);
    type_print(column, &l->text);
    add_text_cell(l);
}

/* ---- Partitions and tables ---- */

static col_status list_partitions(listing *l, col_partition **out, size_t *count) {
    *count = 0;
    if (!l->query->reader->constant_count) return COL_OK;
    return table_partitions(l->query->reader, l->set, l->rows.arena, out, count, l->err);
}

static col_status show_partitions(listing *l) {
    if (!l->query->reader->constant_count)
        return col_fail(l->err, COL_EINVAL, "%s is not partitioned", l->query->statement.path);
    col_partition *partitions;
    size_t count;
    COL_TRY(start_rows(l, "partition:string"));
    COL_TRY(list_partitions(l, &partitions, &count));
    for (size_t i = 0; i < count; i++) rows_add_text(&l->rows, partitions[i].name);
    return COL_OK;
}

enum { TABLE_FIGURES = 5 };
static const char *const table_figure_names[TABLE_FIGURES] = {
    "numPartitions", "numFiles", "numRows", "totalSize", "rawDataSize"};

static col_status table_figures(listing *l, const col_file_set *set, int64_t *figures) {
    col_table_stats s;
    COL_TRY(table_stats(l->query->reader, set, &s, l->err));
    const int64_t all[TABLE_FIGURES] = {s.partitions, s.files, s.rows, s.stored_bytes, s.raw_bytes};
    memcpy(figures, all, sizeof all);
    l->incomplete |= s.raw_bytes < 0;
    return COL_OK;
}

static col_status add_table_stats(listing *l, const char *name, const col_file_set *set) {
    int64_t figures[TABLE_FIGURES];
    COL_TRY(table_figures(l, set, figures));
    rows_add_text(&l->rows, name);
    for (size_t i = 0; i < TABLE_FIGURES; i++) rows_add_count(&l->rows, figures[i]);
    return COL_OK;
}

static col_status show_table_stats(listing *l) {
    col_partition *partitions;
    size_t count;
    COL_TRY(start_rows(l, "partition:string,numPartitions:bigint,numFiles:bigint,numRows:bigint,"
                          "totalSize:bigint,rawDataSize:bigint"));
    COL_TRY(list_partitions(l, &partitions, &count));
    for (size_t i = 0; i < count; i++)
        COL_TRY(add_table_stats(l, partitions[i].name, &partitions[i].files));
    return add_table_stats(l, "Total", l->set);
}

/* ---- Columns ---- */

enum { COLUMN_FIGURES = 8 };
typedef struct {
    const char *name;
    bool applies, known;
    const col_type *type;
    col_datum datum;
} figure;

static col_status column_figures(listing *l, const col_type *column, figure *out) {
    static const col_type count = {KIND_BIGINT, .form = FORM_I64};
    static const col_type real = {KIND_DOUBLE, .form = FORM_F64};
    col_column_summary summary;
    COL_TRY(table_column_stats(l->query->reader, l->set, column, DISTINCT_MERGED, l->rows.arena,
                               &summary, l->err));
    const col_stats *s = &summary.stats;
    bool flat = type_is_flat(column), bounded = s->no_values || (s->has_bounds && s->exact);
    bool sized = column->form == FORM_STR, boolean = column->form == FORM_BOOL;
    bool summed = s->has_sum && s->has_count;
    int64_t values = (int64_t)s->count, sum = (int64_t)s->sum.i128;
    double mean = values ? round((double)sum / (double)values * 100) / 100 : 0;
    const figure all[COLUMN_FIGURES] = {
        {"min", flat, bounded, column, {s->min, s->no_values}},
        {"max", flat, bounded, column, {s->max, s->no_values}},
        {"num_nulls", true, s->has_count, &count, {.value.i64 = (int64_t)summary.rows - values}},
        {"distinct_count", flat, summary.distinct >= 0, &count, {.value.i64 = summary.distinct}},
        {"avg_col_len", sized, summed, &real, {{.f64 = mean}, !values}},
        {"max_col_len", sized, s->has_max_length, &count, {.value.i64 = (int64_t)s->max_length}},
        {"num_trues", boolean, summed, &count, {.value.i64 = sum}},
        {"num_falses", boolean, summed, &count, {.value.i64 = values - sum}},
    };
    for (size_t i = 0; i < COLUMN_FIGURES; i++) {
        out[i] = all[i];
        out[i].datum.is_null |= !all[i].applies || !all[i].known;
        l->incomplete |= all[i].applies && !all[i].known;
    }
    return COL_OK;
}

static void add_figure_as_text(listing *l, const figure *f) {
    if (f->datum.is_null) {
        rows_add_text(&l->rows, NULL);
        return;
    }
    value_print(f->type, &f->datum.value, &l->text);
    add_text_cell(l);
}

static col_status show_column_stats(listing *l) {
    const col_type *schema = l->query->schema;
    COL_TRY(start_rows(l, "col_name:string,data_type:string,min:string,max:string,num_nulls:bigint,"
                          "distinct_count:bigint,avg_col_len:double,max_col_len:bigint,"
                          "num_trues:bigint,num_falses:bigint,unknown:string"));
    for (const col_type *column = schema->children; column < schema->children + schema->child_count;
         column++) {
        figure figures[COLUMN_FIGURES];
        COL_TRY(cancel_check(l->query->options.cancel, l->err));
        COL_TRY(column_figures(l, column, figures));
        add_name_and_type(l, column);
        for (size_t i = 0; i < COLUMN_FIGURES; i++) {
            if (figures[i].type == column)
                add_figure_as_text(l, &figures[i]);
            else
                rows_add(&l->rows, figures[i].datum);
        }
        for (const figure *f = figures; f < figures + COLUMN_FIGURES; f++)
            if (f->applies && !f->known) buf_printf(&l->text, l->text.size ? ",%s" : "%s", f->name);
        if (l->text.size)
            add_text_cell(l);
        else
            rows_add_text(&l->rows, NULL);
    }
    return COL_OK;
}

/* ---- DESCRIBE ---- */

static col_status describe_column(listing *l, const col_type *column) {
    figure figures[COLUMN_FIGURES];
    COL_TRY(column_figures(l, column, figures));
    COL_TRY(start_rows(l, "info_name:string,info_value:string"));
    rows_add_text(&l->rows, "col_name");
    type_print_path(column, &l->text);
    add_text_cell(l);
    rows_add_text(&l->rows, "data_type");
    type_print(column, &l->text);
    add_text_cell(l);
    for (const figure *f = figures; f < figures + COLUMN_FIGURES; f++) {
        if (!f->applies) continue;
        rows_add_text(&l->rows, f->name);
        if (f->known)
            add_figure_as_text(l, f);
        else
            rows_add_text(&l->rows, "unknown");
    }
    return COL_OK;
}

static void add_description(listing *l, const col_type *column) {
    const col_reader *reader = l->query->reader;
    bool partitions = false;
    for (size_t i = 0; reader && i < reader->constant_count; i++)
        partitions |= &reader->schema->children[reader->constant_columns[i]] == column;
    add_name_and_type(l, column);
    rows_add_text(&l->rows, partitions ? "partition column" : "");
}

static void add_detail(listing *l, const char *name, const char *value) {
    rows_add_text(&l->rows, name);
    rows_add_text(&l->rows, value);
    rows_add_text(&l->rows, "");
}

static col_status add_details(listing *l) {
    col_partition *partitions = NULL;
    size_t count = 0;
    int64_t figures[TABLE_FIGURES];
    if (l->set) COL_TRY(list_partitions(l, &partitions, &count));
    COL_TRY(table_figures(l, l->set, figures));
    add_detail(l, l->set ? "# Detailed Partition Information" : "# Detailed Table Information", "");
    if (count == 1) add_detail(l, "Partition", partitions->name);
    add_detail(l, "Location", count == 1 ? partitions->location : l->query->statement.path);
    for (size_t i = 0; i < TABLE_FIGURES; i++) {
        char digits[NUMBER_TEXT_MAX];
        *print_i64(digits, figures[i]) = '\0';
        add_detail(l, table_figure_names[i], figures[i] < 0 ? "unknown" : digits);
    }
    return COL_OK;
}

static col_status describe(listing *l) {
    const col_statement *statement = &l->query->statement;
    const col_type *schema = l->query->schema, *column = NULL;
    if (statement->column_count)
        COL_TRY(syntax_find_column(statement->columns[0], schema, &column, l->err));
    if (column && statement->detailed) return describe_column(l, column);
    COL_TRY(start_rows(l, "col_name:string,data_type:string,comment:string"));
    if (column) add_description(l, column);
    for (size_t i = 0; !column && i < schema->child_count; i++)
        add_description(l, &schema->children[i]);
    return statement->detailed ? add_details(l) : COL_OK;
}

/* ---- ANALYZE ---- */

static col_status analyze(listing *l) {
    col_query *query = l->query;
    size_t count = query->statement.column_count;
    const col_type **columns = NULL;
    if (count) ARENA_ARRAY(columns, l->rows.arena, count, l->err);
    for (size_t i = 0; i < count; i++)
        COL_TRY(
            syntax_find_column(query->statement.columns[i], query->schema, &columns[i], l->err));
    col_analyze_request request = {l->set, columns, count, query->options.threads,
                                   query->options.cancel};
    col_analyze_summary summary;
    COL_TRY(table_analyze(query->reader, &request, &summary, l->err));
    COL_TRY(start_rows(l, "files_read:bigint,files_current:bigint,rows_read:bigint"));
    rows_add_count(&l->rows, (int64_t)summary.files_read);
    rows_add_count(&l->rows, (int64_t)summary.files_current);
    rows_add_count(&l->rows, (int64_t)summary.rows_read);
    return COL_OK;
}

static col_status list(listing *l) {
    col_query *query = l->query;
    const col_statement *statement = &query->statement;
    bool text_will_do = statement->kind == STATEMENT_DESCRIBE && !statement->detailed &&
                        !statement->partition_count;
    COL_TRY(text_will_do ? query_open_input(query, NULL, l->err) : query_open_table(query, l->err));
    if (statement->partition_count) {
        col_file_set *set;
        ARENA_NEW(set, l->rows.arena, 1, l->err);
        COL_TRY(table_select(query->reader, statement->partition, statement->partition_count,
                             l->rows.arena, set, l->err));
        l->set = set;
    }
    switch (statement->kind) {
    case STATEMENT_SHOW_PARTITIONS: return show_partitions(l);
    case STATEMENT_SHOW_TABLE_STATS: return show_table_stats(l);
    case STATEMENT_SHOW_COLUMN_STATS: return show_column_stats(l);
    case STATEMENT_DESCRIBE: return describe(l);
    default: return analyze(l);
    }
}

col_status query_show(col_query *query, col_error *err) {
    listing l = {query, .rows.arena = &query->arena, .err = err};
    col_status status = list(&l);
    if (status == COL_OK && l.incomplete) {
        print_analyze_statement(query->statement.path, NULL, 0, &l.text);
        listener_notice(query->options.listener, "some statistics are unknown until you run: %s",
                        buf_cstr(&l.text));
    }
    if (status == COL_OK) status = buf_status(&l.text, err);
    query_close_input(query);
    if (status == COL_OK) status = rows_source(&l.rows, &query->source, err);
    buf_free(&l.rows.cells);
    buf_free(&l.text);
    return status;
}
