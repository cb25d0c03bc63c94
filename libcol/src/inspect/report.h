/* All that is worked out about one path before any of it is shown. What grows with the number of
 * stripes times columns is not kept: those tables are printed by walking the stripes again. */
#pragma once

#include "format/stripe.h"
#include "inspect/page.h"
#include "inspect/verify.h"
#include "scan/scan.h"
#include "table/statistics.h"

typedef struct { /* One column in one row group. */
    col_value min, max;
    enum { RANGE_UNKNOWN, RANGE_EMPTY, RANGE_BOUNDED } state;
    uint32_t weight; /* Its values, as far as known. */
    bool has_bloom;
    float bloom_fill;
} col_group_range;

typedef struct {
    uint64_t count;
    uint32_t most_hashes;
    double fill_sum, fpp_sum, worst_fpp;
} col_bloom_totals;

typedef struct {
    const col_type *type; /* A node of the reader's schema. */
    const char *name, *type_name;
    col_column_summary summary;
    bool encrypted;
    const char *bounds_ignored, *blooms_ignored; /* Why, in the first file where they are. */
    unsigned encodings;                          /* A bit for each col_encoding. */
    uint64_t stream_bytes[STREAM_KIND_COUNT], filter_bytes;
    col_bloom_totals blooms; /* Only if the report shows them. */
    col_group_range *ranges; /* By sampled row group; NULL if nested, or with no sample. */
    double lookup_share;
} col_column_report;

typedef struct { /* A condition, and the scan that was planned for it; NULL if there is none. */
    const char *key, *title;
    col_scan *scan;
} col_question;

typedef struct {
    const col_inspect_options *options; /* With the threads resolved. */
    const char *path;
    col_arena arena;
    col_reader *reader;
    col_column_report *columns; /* Those asked for, and all below them. */
    size_t column_count;

    size_t *first_stripes; /* By file: the number of stripes in those before it. */
    size_t stripe_count;
    uint64_t group_count, sampled_groups;
    uint64_t stream_bytes[STREAM_KIND_COUNT], filter_bytes; /* Of all columns. */

    col_question questions[2];
    col_verification verification;
} col_report;

static inline bool report_shows(const col_report *report, col_inspect_section section) {
    return report->options->sections & section;
}

static inline bool report_has_plots(const col_report *report) {
    return report->options->format == COL_REPORT_HTML;
}

/* Once verification has reported faults, the rest of the report passes over damaged parts. */
static inline col_status report_excuse(const col_report *report, col_status status) {
    return status == COL_ECORRUPT && report->verification.faults.size ? COL_OK : status;
}

/* ---- Gathering ---- */

typedef struct { /* One stripe, during a walk. The arena is reset after it. */
    col_report *report;
    void *context;
    size_t file;
    col_file_reader reader;
    col_stripe stripe;
    col_arena arena, file_arena;
    const col_stripe_stats *stripe_stats;
} col_visit;

/* With one thread, the stripes come in order. */
COL_NODISCARD col_status report_walk(col_report *report, unsigned threads,
                                     col_status (*visit)(col_visit *, col_error *), void *context,
                                     col_error *err);
/* `column` is a node of the file's schema. */
COL_NODISCARD col_status visit_stripe_stats(col_visit *visit, const col_type *column,
                                            col_stats *out, col_error *err);

/* Fills in the sizes, the ranges and what follows from them. */
COL_NODISCARD col_status report_survey(col_report *report, col_error *err);
/* The share of the row groups that a lookup of a typical value reads; negative if unknown. */
COL_NODISCARD col_status ranges_lookup_share(col_form form, const col_group_range *ranges,
                                             size_t count, double *out, col_error *err);
static inline double bloom_fpp(const col_bloom *bloom, double fill) {
    return pow(fill, bloom->hash_count);
}

/* ---- Showing ---- */

/* The column that says which file a row is about, which only a table needs. */
col_field file_field(const col_report *report, size_t file);
size_t file_field_columns(const col_report *report);

typedef col_status col_show(col_report *report, col_page *page, col_error *err);
COL_NODISCARD col_show show_summary, show_columns, show_files, show_stripes, show_index,
    show_blooms, show_verdicts, show_plots;

/* The plan's ruling on a row group, whatever level it was made at. */
const col_ruling *question_ruling(const col_question *question, size_t file, size_t stripe,
                                  uint64_t group);
/* Plans the filter and the probe of the options, unless that is done. */
COL_NODISCARD col_status report_ask(col_report *report, col_error *err);
