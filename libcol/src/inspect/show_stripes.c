/* The tables with a row for each stripe, stream or row group, printed as the stripes are read. */
#include "inspect/report.h"

typedef col_status col_show_column(col_visit *visit, const char *name, const col_type *stored,
                                   col_page *page, col_error *err);

typedef struct {
    col_page *page;
    col_show_column *show;
} col_column_table;

static col_status visit_columns(col_visit *visit, col_error *err) {
    const col_column_table *table = visit->context;
    for (size_t i = 0; i < visit->report->column_count; i++) {
        const col_column_report *column = &visit->report->columns[i];
        const col_type *stored = reader_stored_column(visit->stripe.file, column->type);
        if (!stored || column->encrypted) continue;
        COL_TRY(report_excuse(visit->report,
                              table->show(visit, column->name, stored, table->page, err)));
    }
    return COL_OK;
}

static col_status show_per_column(col_report *report, col_page *page, col_part table,
                                  col_show_column *show, col_error *err) {
    page_table(page, table.key, table.title, table.key_columns + file_field_columns(report));
    COL_TRY(report_walk(report, 1, visit_columns, &(col_column_table){page, show}, err));
    return page_end(page, err);
}

#define COLUMN_KEYS(visit, name)                                                                   \
    file_field((visit)->report, (visit)->file),                                                    \
        (col_field){"stripe", "stripe", cell_count((visit)->stripe.index)}, (col_field) {          \
        "column", "column", cell_text(name)                                                        \
    }

#define STATS_FIELDS(type, stats)                                                                  \
    (col_field){"values", "values", cell_if((stats).has_count, cell_count((stats).count))},        \
        (col_field){"may_have_nulls", "may be null", cell_flag(!(stats).no_nulls)},                \
        (col_field){"min", "min", cell_if((stats).has_bounds, cell_value(type, &(stats).min))},    \
        (col_field) {                                                                              \
        "max", "max", cell_if((stats).has_bounds, cell_value(type, &(stats).max))                  \
    }

/* ---- Stripes ---- */

static col_status show_stripe(col_visit *visit, col_error *err) {
    const col_stripe *stripe = &visit->stripe;
    const char *zone = arena_copy(&visit->arena, stripe->zone.ptr, stripe->zone.len);
    COL_TRY_ALLOC(zone, err);
    col_field row[] = {
        file_field(visit->report, visit->file),
        {"stripe", "stripe", cell_count(stripe->index)},
        {"first_row", "first row", cell_count(stripe->info->first_row)},
        {"rows", "rows", cell_count(stripe->info->rows)},
        {"row_groups", "groups", cell_count(stripe->group_count)},
        {"offset", "offset", cell_count(stripe->info->offset)},
        {"index_bytes", "index", cell_bytes(stripe->info->index_size)},
        {"data_bytes", "data", cell_bytes(stripe->info->data_size)},
        {"footer_bytes", "footer", cell_bytes(stripe->info->footer_size)},
        {"zone", "zone", cell_if(*zone, cell_text(zone))},
        {"checksums", NULL, cell_flag(stripe->has_checksums)},
    };
    return page_row(visit->context, row, COL_COUNT(row), err);
}

static col_status show_stripe_column(col_visit *visit, const char *name, const col_type *stored,
                                     col_page *page, col_error *err) {
    const col_stripe_column *column = &visit->stripe.columns[stored->id];
    bool has_dictionary =
        column->encoding == ENCODING_DICTIONARY || column->encoding == ENCODING_DICTIONARY_V2;
    col_stats stats;
    COL_TRY(visit_stripe_stats(visit, stored, &stats, err));
    col_field row[] = {
        COLUMN_KEYS(visit, name),
        {"encoding", "encoding", cell_text(encoding_name(column->encoding))},
        {"dictionary_size", "entries",
         cell_if(has_dictionary, cell_count(column->dictionary_size))},
        STATS_FIELDS(stored, stats),
    };
    return page_row(page, row, COL_COUNT(row), err);
}

static col_status show_streams(col_visit *visit, const char *name, const col_type *stored,
                               col_page *page, col_error *err) {
    for (col_stream_kind kind = 0; kind < STREAM_KIND_COUNT; kind++) {
        const col_region *stream = visit->stripe.columns[stored->id].streams[kind];
        if (!stream) continue;
        col_field row[] = {
            COLUMN_KEYS(visit, name),
            {"stream", "stream", cell_text(stream_kind_name(kind))},
            {"offset", "offset", cell_count(stream->offset)},
            {"bytes", "bytes", cell_count(stream->size)},
        };
        COL_TRY(page_row(page, row, COL_COUNT(row), err));
    }
    return COL_OK;
}

col_status show_stripes(col_report *report, col_page *page, col_error *err) {
    if (!report_shows(report, COL_SHOW_STRIPES)) return COL_OK;
    page_table(page, "stripes", "Stripes", 1 + file_field_columns(report));
    COL_TRY(report_walk(report, 1, show_stripe, page, err));
    COL_TRY(page_end(page, err));
    COL_TRY(show_per_column(report, page,
                            (col_part){PART_TABLE, "stripe_columns", "Columns of each stripe", 2},
                            show_stripe_column, err));
    return show_per_column(report, page, (col_part){PART_TABLE, "streams", "Streams", 3},
                           show_streams, err);
}

/* ---- Row indexes ---- */

static col_status show_row_index(col_visit *visit, const char *name, const col_type *stored,
                                 col_page *page, col_error *err) {
    const col_stripe *stripe = &visit->stripe;
    const col_index_entry *entries;
    COL_TRY(row_index_load(&visit->reader, stripe, stored, &visit->arena, &entries, err));
    for (size_t group = 0; entries && group < stripe->group_count; group++) {
        col_positions positions = entries[group].positions;
        col_stats stats;
        COL_TRY(row_group_stats(stripe, stored, entries, group, &visit->arena, &stats, err));
        col_field row[] = {
            COLUMN_KEYS(visit, name),
            {"group", "group", cell_count(group)},
            STATS_FIELDS(stored, stats),
            {"positions", "positions",
             cell_numbers(positions.next, (size_t)(positions.end - positions.next))},
        };
        COL_TRY(page_row(page, row, COL_COUNT(row), err));
    }
    return COL_OK;
}

col_status show_index(col_report *report, col_page *page, col_error *err) {
    if (!report_shows(report, COL_SHOW_INDEX)) return COL_OK;
    return show_per_column(report, page, (col_part){PART_TABLE, "index", "Row index", 3},
                           show_row_index, err);
}

/* ---- Bloom filters ---- */

static col_status show_group_blooms(col_visit *visit, const char *name, const col_type *stored,
                                    col_page *page, col_error *err) {
    const col_bloom *blooms;
    COL_TRY(blooms_load(&visit->reader, &visit->stripe, stored, &visit->arena, &blooms, err));
    for (size_t group = 0; blooms && group < visit->stripe.group_count; group++) {
        double fill = bloom_fill(&blooms[group]);
        col_field row[] = {
            COLUMN_KEYS(visit, name),
            {"group", "group", cell_count(group)},
            {"bits", "bits", cell_count(8 * blooms[group].size)},
            {"hashes", "hashes", cell_count(blooms[group].hash_count)},
            {"fill", "fill", cell_share(fill, 1)},
            {"fpp", "fpp", cell_share(bloom_fpp(&blooms[group], fill), 1)},
        };
        COL_TRY(page_row(page, row, COL_COUNT(row), err));
    }
    return COL_OK;
}

static col_status show_column_blooms(const col_column_report *column, col_page *page,
                                     col_error *err) {
    const col_bloom_totals *totals = &column->blooms;
    col_field row[] = {
        {"column", "column", cell_text(column->name)},
        {"filters", "filters", cell_count(totals->count)},
        {"bytes", "size",
         cell_bytes(column->stream_bytes[STREAM_BLOOM] + column->stream_bytes[STREAM_OLD_BLOOM])},
        {"hashes", "hashes", cell_count(totals->most_hashes)},
        {"fill", "fill", cell_share(totals->fill_sum, (double)totals->count)},
        {"fpp", "fpp", cell_share(totals->fpp_sum, (double)totals->count)},
        {"worst_fpp", "worst fpp", cell_share(totals->worst_fpp, 1)},
        {"stripe_filter_bytes", "stripe filters", cell_bytes(column->filter_bytes)},
        {"ignored", NULL, cell_text(column->blooms_ignored)},
    };
    return page_row(page, row, COL_COUNT(row), err);
}

col_status show_blooms(col_report *report, col_page *page, col_error *err) {
    if (report_shows(report, COL_SHOW_BLOOM))
        COL_TRY(show_per_column(
            report, page, (col_part){PART_TABLE, "blooms", "Bloom filter of each row group", 3},
            show_group_blooms, err));
    else if (!report_has_plots(report))
        return COL_OK;

    page_table(page, "bloom_columns", "Bloom filters", 1);
    for (size_t i = 0; i < report->column_count; i++)
        if (report->columns[i].blooms.count)
            COL_TRY(show_column_blooms(&report->columns[i], page, err));
    COL_TRY(page_end(page, err));
    for (size_t i = 0; i < report->column_count; i++) {
        const col_column_report *column = &report->columns[i];
        if (column->blooms_ignored)
            page_note(page, "Those of %.100s are ignored: %s.", column->name,
                      column->blooms_ignored);
    }
    return COL_OK;
}
