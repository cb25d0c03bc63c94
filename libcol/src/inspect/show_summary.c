/* What every report has: the whole, its columns, its files and where the bytes go. */
#include <stdio.h>

#include "inspect/report.h"
#include "table/open.h"
#include "text/display.h"

enum { FILES_LISTED_UNASKED = 20, VARIANTS_NAMED = 8 };

size_t file_field_columns(const col_report *report) {
    return reader_is_table(report->reader);
}

col_field file_field(const col_report *report, size_t file) {
    return (col_field){"file", file_field_columns(report) ? "file" : NULL, cell_count(file)};
}

/* ---- Traits of a file, which may differ within a table ---- */

typedef struct {
    char text[128];
} col_trait;

static col_trait codec_of(const col_file *file) {
    col_trait trait;
    snprintf(trait.text, sizeof trait.text, "%s", codec_name(file->codec));
    return trait;
}

static col_trait format_of(const col_file *file) {
    col_trait trait;
    snprintf(trait.text, sizeof trait.text, "%" PRIu32 ".%" PRIu32, file->version_major,
             file->version_minor);
    return trait;
}

static col_trait writer_of(const col_file *file) {
    col_trait trait;
    snprintf(trait.text, sizeof trait.text, "%s%s%s", file_writer_name(file),
             *file->software_version ? " " : "", file->software_version);
    return trait;
}

/* The first few variants among the files, joined by commas. */
static col_status join_traits(col_report *report, col_trait (*trait_of)(const col_file *),
                              const char **out, col_error *err) {
    col_trait seen[VARIANTS_NAMED];
    size_t count = 0;
    *out = NULL;
    for (size_t f = 0; f < report->reader->file_count && count < VARIANTS_NAMED; f++) {
        if (!report->reader->files[f].file->size) continue; /* Hive leaves empty files. */
        size_t match = 0;
        seen[count] = trait_of(report->reader->files[f].file);
        while (strcmp(seen[match].text, seen[count].text) != 0) match++;
        if (match < count) continue;
        *out = arena_printf(&report->arena, "%s%s%s", count ? *out : "", count ? ", " : "",
                            seen[count].text);
        COL_TRY_ALLOC(*out, err);
        count++;
    }
    return COL_OK;
}

static col_status show_facts(col_report *report, col_page *page, col_buf *schema, col_error *err) {
    const col_reader *reader = report->reader;
    col_table_stats stats;
    col_status status = table_stats(reader, NULL, &stats, err);
    COL_TRY(report_excuse(report, status));
    if (status != COL_OK) stats.partitions = stats.raw_bytes = -1;
    const char *codecs, *formats, *writers;
    COL_TRY(join_traits(report, codec_of, &codecs, err));
    COL_TRY(join_traits(report, format_of, &formats, err));
    COL_TRY(join_traits(report, writer_of, &writers, err));

    uint64_t rows = 0, bytes = 0, stride = 0;
    bool checksums = true;
    for (size_t f = 0; f < reader->file_count; f++) {
        const col_file *file = reader->files[f].file;
        rows += file->rows;
        bytes += file->size;
        stride = !f || stride == file->stride ? file->stride : 0;
        checksums &= file->has_additions;
    }
    schema_print(reader->schema, schema);
    bool table = reader_is_table(reader);
    col_field facts[] = {
        {"path", NULL, cell_text(report->path)},
        {"rows", "rows", cell_count(rows)},
        {"bytes", "size", cell_bytes(bytes)},
        {"raw_bytes", "raw size",
         cell_if(stats.raw_bytes >= 0, cell_bytes((uint64_t)stats.raw_bytes))},
        {"partition_count", "partitions",
         cell_if(stats.partitions > 0, cell_count((uint64_t)stats.partitions))},
        {"file_count", table ? "files" : NULL, cell_count(reader->file_count)},
        {"stripe_count", "stripes", cell_count(report->stripe_count)},
        {"row_group_count", "row groups", cell_count(report->group_count)},
        {"stride", "stride", cell_if(stride, cell_count(stride))},
        {"compression", "compression", cell_text(codecs)},
        {"format", "ORC format", cell_text(formats)},
        {"writer", "writer", cell_text(writers)},
        {"checksums", "checksums", cell_flag(checksums)},
        {"schema", "schema", cell_text(buf_cstr(schema))},
    };
    page_facts(page, facts, COL_COUNT(facts));
    return buf_status(schema, err);
}

col_status show_summary(col_report *report, col_page *page, col_error *err) {
    col_buf schema = {0};
    col_status status = show_facts(report, page, &schema, err);
    buf_free(&schema);
    return status;
}

/* Leaves out the folders that the path shares with the table's or the glob's. */
static const char *name_within(const char *table, const char *path) {
    const char *name = path;
    for (; *path && (*path == *table || (*path == '/' && !*table)); path++) {
        if (*path == '/') name = path + 1;
        if (!*table++) break;
    }
    return name;
}

col_status show_files(col_report *report, col_page *page, col_error *err) {
    const col_reader *reader = report->reader;
    bool numbered_below = report->options->sections & ~(unsigned)COL_VERIFY ||
                          report->options->where || report->options->probe;
    bool listed =
        reader_is_table(reader) && (numbered_below || reader->file_count <= FILES_LISTED_UNASKED);
    page_table(page, "files", listed ? "Files" : NULL, 1);
    for (size_t f = 0; f < reader->file_count; f++) {
        const col_file *file = reader->files[f].file;
        col_trait format = format_of(file), writer = writer_of(file);
        col_field row[] = {
            file_field(report, f),
            {"path", NULL, cell_text(file->path)},
            {"name", "name", cell_text(name_within(report->path, file->path))},
            {"rows", "rows", cell_count(file->rows)},
            {"bytes", "size", cell_bytes(file->size)},
            {"stripe_count", "stripes", cell_count(file->stripe_count)},
            {"stride", NULL, cell_if(file->stride, cell_count(file->stride))},
            {"compression", NULL, cell_text(codec_name(file->codec))},
            {"block_size", NULL, cell_bytes(file->block_size)},
            {"format", NULL, cell_text(format.text)},
            {"writer", NULL, cell_text(writer.text)},
            {"writer_version", NULL, cell_count(file->writer_version)},
            {"calendar", NULL, cell_text(file->hybrid_calendar ? "hybrid" : "proleptic")},
            {"checksums", NULL, cell_flag(file->has_additions)},
        };
        COL_TRY(page_row(page, row, COL_COUNT(row), err));
    }
    return page_end(page, err);
}

/* ---- Columns ---- */

static col_status show_column_stats(const col_column_report *column, col_page *page,
                                    col_error *err) {
    const col_type *type = column->type;
    const col_stats *stats = &column->summary.stats;
    bool counts_nulls =
        stats->has_count && has_slot_per_row(type) && stats->count <= column->summary.rows;
    bool summed = stats->has_sum && !stats->no_values;
    bool numeric = type_is_integer(type) || type->kind == KIND_DECIMAL || type->form == FORM_F64;
    col_type sum_type = type->form == FORM_F64 ? type_make(KIND_DOUBLE)
                                               : type_decimal(DECIMAL_MAX_DIGITS, type->scale);
    col_field row[] = {
        {"column", "column", cell_text(column->name)},
        {"type", "type", cell_text(column->type_name)},
        {"values", NULL, cell_if(stats->has_count, cell_count(stats->count))},
        {"nulls", "nulls", cell_if(counts_nulls, cell_count(column->summary.rows - stats->count))},
        {"distinct", "distinct",
         cell_if(column->summary.distinct >= 0, cell_count((uint64_t)column->summary.distinct))},
        {"min", "min", cell_if(stats->has_bounds, cell_value(type, &stats->min))},
        {"max", "max", cell_if(stats->has_bounds, cell_value(type, &stats->max))},
        {"exact", NULL, cell_if(stats->has_bounds, cell_flag(stats->exact))},
        {"sum", NULL, cell_if(summed && numeric, cell_value(&sum_type, &stats->sum))},
        {"trues", NULL,
         cell_if(summed && type->form == FORM_BOOL, cell_count((uint64_t)stats->sum.i128))},
        {"total_length", NULL,
         cell_if(summed && type->form == FORM_STR, cell_bytes((uint64_t)stats->sum.i128))},
        {"max_length", NULL,
         cell_if(stats->has_max_length && type->form == FORM_STR, cell_bytes(stats->max_length))},
        {"lookup_share", "lookup reads", cell_share(column->lookup_share, 1)},
        {"bounds_ignored", NULL, cell_text(column->bounds_ignored)},
        {"encrypted", NULL, cell_flag(column->encrypted)},
    };
    return page_row(page, row, COL_COUNT(row), err);
}

static void note_columns(const col_report *report, col_page *page) {
    page_note(page,
              "Lookup reads: the share of row groups that min/max leave for a typical value.");
    if (report->sampled_groups && report->sampled_groups < report->group_count)
        page_note(page, "It is estimated from %s of them.",
                  col_label_count(report->sampled_groups).text);
    for (size_t i = 0; i < report->column_count; i++) {
        const col_column_report *column = &report->columns[i];
        if (column->encrypted)
            page_note(page, "%.100s is encrypted.", column->name);
        else if (column->bounds_ignored)
            page_note(page, "The min/max of %.100s are ignored: %s.", column->name,
                      column->bounds_ignored);
    }
}

static uint64_t data_bytes(const uint64_t *stream_bytes) {
    uint64_t total = 0;
    for (size_t kind = 0; kind < STREAM_ROW_INDEX; kind++) total += stream_bytes[kind];
    return total;
}

static uint64_t bloom_bytes(const uint64_t *stream_bytes) {
    return stream_bytes[STREAM_BLOOM] + stream_bytes[STREAM_OLD_BLOOM];
}

/* A stream that no column has takes no room on the screen. */
static col_field stream_field(const char *key, const char *title, uint64_t bytes, uint64_t in_all) {
    return (col_field){key, in_all ? title : NULL, cell_bytes(bytes)};
}

static col_status show_storage(const col_report *report, const col_column_report *column,
                               uint64_t size, col_page *page, col_error *err) {
    char encodings[64] = "", *end = encodings;
    for (col_encoding encoding = 0; encoding < ENCODING_COUNT; encoding++)
        if (column->encodings >> encoding & 1)
            end = stpcpy(stpcpy(end, *encodings ? ", " : ""), encoding_name(encoding));
    const uint64_t *own = column->stream_bytes, *all = report->stream_bytes;
    uint64_t data = data_bytes(own), blooms = bloom_bytes(own) + column->filter_bytes;
    uint64_t bytes = data + own[STREAM_ROW_INDEX] + blooms;
    int64_t raw = column->summary.raw_bytes;
    col_field row[] = {
        {"column", "column", cell_text(column->name)},
        {"encodings", "encoding", cell_if(column->encodings, cell_text(encodings))},
        {"bytes", "size", cell_bytes(bytes)},
        {"share", "share", cell_share((double)bytes, (double)size)},
        {"raw_bytes", NULL, cell_if(raw >= 0, cell_bytes((uint64_t)raw))},
        {"ratio", "ratio", cell_if(raw > 0, cell_ratio((double)raw, (double)data))},
        stream_field("present", "present", own[STREAM_PRESENT], all[STREAM_PRESENT]),
        stream_field("data", "data", own[STREAM_DATA], all[STREAM_DATA]),
        stream_field("length", "length", own[STREAM_LENGTH], all[STREAM_LENGTH]),
        stream_field("dictionary", "dictionary",
                     own[STREAM_DICTIONARY_DATA] + own[STREAM_DICTIONARY_COUNT],
                     all[STREAM_DICTIONARY_DATA]),
        stream_field("secondary", "secondary", own[STREAM_SECONDARY], all[STREAM_SECONDARY]),
        stream_field("row_index", "index", own[STREAM_ROW_INDEX], all[STREAM_ROW_INDEX]),
        stream_field("blooms", "blooms", blooms, bloom_bytes(all)),
    };
    return page_row(page, row, COL_COUNT(row), err);
}

static col_status show_layout(const col_report *report, uint64_t size, col_page *page,
                              col_error *err) {
    uint64_t footers = 0, tails = 0, rest = size;
    for (size_t f = 0; f < report->reader->file_count; f++) {
        const col_file *file = report->reader->files[f].file;
        tails += file->tail_size;
        for (size_t s = 0; s < file->stripe_count; s++) footers += file->stripes[s].footer_size;
    }
    const struct {
        const char *name;
        uint64_t bytes;
    } parts[] = {
        {"data", data_bytes(report->stream_bytes)},
        {"row indexes", report->stream_bytes[STREAM_ROW_INDEX]},
        {"bloom filters", bloom_bytes(report->stream_bytes)},
        {"stripe filters", report->filter_bytes},
        {"stripe footers", footers},
        {"tail", tails},
        {"other", UINT64_MAX}, /* Whatever is left: the header, and padding. */
    };
    page_table(page, "layout", "Where the bytes go", 1);
    for (size_t i = 0; i < COL_COUNT(parts); i++) {
        uint64_t bytes = COL_MIN(parts[i].bytes, rest);
        rest -= bytes;
        col_field row[] = {{"part", "part", cell_text(parts[i].name)},
                           {"bytes", "size", cell_bytes(bytes)},
                           {"share", "share", cell_share((double)bytes, (double)size)}};
        if (bytes) COL_TRY(page_row(page, row, COL_COUNT(row), err));
    }
    return page_end(page, err);
}

col_status show_columns(col_report *report, col_page *page, col_error *err) {
    page_table(page, "columns", "Columns", 1);
    for (size_t i = 0; i < report->column_count; i++)
        COL_TRY(show_column_stats(&report->columns[i], page, err));
    COL_TRY(page_end(page, err));
    if (report->column_count) note_columns(report, page);

    uint64_t size = 0;
    for (size_t f = 0; f < report->reader->file_count; f++)
        size += report->reader->files[f].file->size;
    page_table(page, "storage", "Storage", 1);
    for (size_t i = 0; i < report->column_count; i++)
        COL_TRY(show_storage(report, &report->columns[i], size, page, err));
    COL_TRY(page_end(page, err));
    return show_layout(report, size, page, err);
}
