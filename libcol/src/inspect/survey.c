/* One pass over every stripe's footer and indexes, on all threads. It reads no data. */
#include <pthread.h>

#include "base/threads.h"
#include "inspect/report.h"

enum {
    RANGES_SAMPLED = 1 << 20, /* Row groups times columns. A larger table has stripes left out. */
    RANGES_PLOTTED = 1 << 23, /* Plots need them all. */
};

typedef struct {
    pthread_mutex_t lock; /* Over the report's totals and its arena. */
    size_t sample_every;
    uint64_t *first_ranges; /* By the number of a sampled stripe among all the reader's. */
} col_survey;

static col_group_range range_from(const col_stats *stats, uint64_t rows) {
    return (col_group_range){
        .min = stats->min,
        .max = stats->max,
        .state = stats->no_values    ? RANGE_EMPTY
                 : stats->has_bounds ? RANGE_BOUNDED
                                     : RANGE_UNKNOWN,
        .weight = (uint32_t)COL_MIN(stats->has_count ? stats->count : rows, UINT32_MAX)};
}

static col_status read_ranges(col_visit *visit, const col_type *column, const col_type *stored,
                              col_group_range *ranges, col_error *err) {
    const col_stripe *stripe = &visit->stripe;
    const col_index_entry *entries = NULL;
    col_stats stats;
    if (stored) {
        COL_TRY(row_index_load(&visit->reader, stripe, stored, &visit->arena, &entries, err));
        if (!entries) COL_TRY(visit_stripe_stats(visit, stored, &stats, err));
    } else { /* A partition column, or one that this file lacks. */
        COL_TRY(reader_file_stats(visit->report->reader, visit->file, column, &visit->arena, &stats,
                                  err));
    }
    for (size_t group = 0; group < stripe->group_count; group++) {
        if (entries)
            COL_TRY(row_group_stats(stripe, stored, entries, group, &visit->arena, &stats, err));
        col_stats own = stats;
        if (stored) stats_widen(&own, stored, column);
        own.has_count &= entries != NULL;
        ranges[group] = range_from(&own, stripe_group_start(stripe, group + 1) -
                                             stripe_group_start(stripe, group));
    }
    return COL_OK;
}

static col_status read_blooms(col_visit *visit, const col_type *stored, col_group_range *ranges,
                              col_bloom_totals *totals, col_error *err) {
    const col_bloom *blooms;
    COL_TRY(blooms_load(&visit->reader, &visit->stripe, stored, &visit->arena, &blooms, err));
    for (size_t group = 0; blooms && group < visit->stripe.group_count; group++) {
        double fill = bloom_fill(&blooms[group]), fpp = bloom_fpp(&blooms[group], fill);
        totals->count++;
        totals->most_hashes = COL_MAX(totals->most_hashes, blooms[group].hash_count);
        totals->fill_sum += fill;
        totals->fpp_sum += fpp;
        totals->worst_fpp = fmax(totals->worst_fpp, fpp);
        if (!ranges) continue;
        ranges[group].has_bloom = true;
        ranges[group].bloom_fill = (float)fill;
    }
    return COL_OK;
}

static void add_sizes(const col_stripe *stripe, const col_type *stored, uint64_t *stream_bytes,
                      uint64_t *filter_bytes) {
    const col_region *const *streams = stripe->columns[stored->id].streams;
    for (size_t kind = 0; kind < STREAM_KIND_COUNT; kind++)
        if (streams[kind]) stream_bytes[kind] += streams[kind]->size;
    *filter_bytes += stripe_filter_size(stripe->file, stripe->index, stored);
}

static void add_all_sizes(col_report *report, const col_stripe *stripe, const col_type *node) {
    add_sizes(stripe, node, report->stream_bytes, &report->filter_bytes);
    for (uint32_t i = 0; i < node->child_count; i++)
        add_all_sizes(report, stripe, &node->children[i]);
}

static void add_stripe_column(col_column_report *column, const col_stripe *stripe,
                              const col_type *stored, const col_bloom_totals *blooms) {
    add_sizes(stripe, stored, column->stream_bytes, &column->filter_bytes);
    column->encodings |= 1U << stripe->columns[stored->id].encoding;
    if (blooms->count && !column->blooms_ignored)
        column->blooms_ignored = stripe_distrusts_blooms(stripe, stored);
    column->blooms.count += blooms->count;
    column->blooms.most_hashes = COL_MAX(column->blooms.most_hashes, blooms->most_hashes);
    column->blooms.fill_sum += blooms->fill_sum;
    column->blooms.fpp_sum += blooms->fpp_sum;
    column->blooms.worst_fpp = fmax(column->blooms.worst_fpp, blooms->worst_fpp);
}

static bool keep_ranges(col_arena *arena, col_form form, const col_group_range *from, size_t count,
                        col_group_range *to) {
    memcpy(to, from, count * sizeof *to);
    for (size_t i = 0; form == FORM_STR && i < count; i++) {
        if (to[i].state != RANGE_BOUNDED) continue;
        to[i].min.str.ptr = arena_copy(arena, from[i].min.str.ptr, from[i].min.str.len);
        to[i].max.str.ptr = arena_copy(arena, from[i].max.str.ptr, from[i].max.str.len);
        if (!to[i].min.str.ptr || !to[i].max.str.ptr) return false;
    }
    return true;
}

static col_status survey_column(col_visit *visit, col_column_report *column, col_error *err) {
    col_report *report = visit->report;
    col_survey *survey = visit->context;
    const col_stripe *stripe = &visit->stripe;
    const col_type *stored = reader_stored_column(stripe->file, column->type);
    size_t number = report->first_stripes[visit->file] + stripe->index;

    col_group_range *ranges = NULL;
    col_bloom_totals blooms = {0};
    if (column->ranges && number % survey->sample_every == 0) {
        ARENA_NEW(ranges, &visit->arena, stripe->group_count, err);
        COL_TRY(report_excuse(report, read_ranges(visit, column->type, stored, ranges, err)));
    }
    if (stored && !column->encrypted &&
        (report_shows(report, COL_SHOW_BLOOM) || report_has_plots(report)))
        COL_TRY(report_excuse(report, read_blooms(visit, stored, ranges, &blooms, err)));

    pthread_mutex_lock(&survey->lock);
    if (stored) add_stripe_column(column, stripe, stored, &blooms);
    bool kept =
        !ranges || keep_ranges(&report->arena, column->type->form, ranges, stripe->group_count,
                               column->ranges + survey->first_ranges[number]);
    pthread_mutex_unlock(&survey->lock);
    return kept ? COL_OK : col_fail_memory(err);
}

static col_status survey_stripe(col_visit *visit, col_error *err) {
    col_report *report = visit->report;
    col_survey *survey = visit->context;
    for (size_t i = 0; i < report->column_count; i++)
        COL_TRY(survey_column(visit, &report->columns[i], err));
    pthread_mutex_lock(&survey->lock);
    add_all_sizes(report, &visit->stripe, visit->stripe.file->schema);
    pthread_mutex_unlock(&survey->lock);
    return COL_OK;
}

static col_status count_groups(col_report *report, col_error *err) {
    const col_reader *reader = report->reader;
    ARENA_ARRAY(report->first_stripes, &report->arena, reader->file_count, err);
    for (size_t f = 0; f < reader->file_count; f++) {
        const col_file *file = reader->files[f].file;
        report->first_stripes[f] = report->stripe_count;
        report->stripe_count += file->stripe_count;
        for (size_t s = 0; s < file->stripe_count; s++)
            report->group_count += file_group_count(file, s);
    }
    return COL_OK;
}

static col_status choose_sample(col_report *report, col_survey *survey, col_error *err) {
    const col_reader *reader = report->reader;
    size_t columns = COL_MAX(report->column_count, 1);
    survey->sample_every =
        report_has_plots(report) ? 1 : 1 + report->group_count / (RANGES_SAMPLED / columns + 1);
    ARENA_ARRAY(survey->first_ranges, &report->arena, report->stripe_count, err);
    for (size_t f = 0, number = 0; f < reader->file_count; f++) {
        for (size_t s = 0; s < reader->files[f].file->stripe_count; s++, number++) {
            survey->first_ranges[number] = report->sampled_groups;
            if (number % survey->sample_every == 0)
                report->sampled_groups += file_group_count(reader->files[f].file, s);
        }
    }
    if (report->sampled_groups <= RANGES_PLOTTED / columns) return COL_OK;
    if (!report_has_plots(report)) { /* Even one stripe is too much; do without. */
        report->sampled_groups = 0;
        return COL_OK;
    }
    return col_fail(err, COL_ELIMIT,
                    "%s: %" PRIu64 " row groups times %zu columns is more than the %d ranges "
                    "that a page can plot; choose fewer columns or files",
                    report->path, report->sampled_groups, columns, RANGES_PLOTTED);
}

static col_status summarise_column(col_report *report, col_column_report *column, col_error *err) {
    const col_reader *reader = report->reader;
    for (size_t f = 0; f < reader->file_count; f++) {
        const col_file *file = reader->files[f].file;
        const col_type *stored = reader_stored_column(file, column->type);
        if (!stored) continue;
        column->encrypted |= file->encrypted && file->encrypted[stored->id];
        if (!column->bounds_ignored) column->bounds_ignored = file_distrusts_bounds(file, stored);
    }
    column->summary = (col_column_summary){.distinct = -1, .raw_bytes = -1};
    if (column->encrypted) return COL_OK; /* What the file shows of it is a mask. */
    if (type_is_flat(column->type) && report->sampled_groups)
        ARENA_NEW(column->ranges, &report->arena, report->sampled_groups, err);
    col_column_summary summary;
    col_status status = table_column_stats(reader, NULL, column->type, DISTINCT_MERGED,
                                           &report->arena, &summary, err);
    if (status == COL_OK) column->summary = summary;
    return report_excuse(report, status);
}

static col_status rate_column(void *context, size_t index, col_error *err) {
    const col_report *report = context;
    col_column_report *column = &report->columns[index];
    return ranges_lookup_share(column->type->form, column->ranges,
                               column->ranges ? report->sampled_groups : 0, &column->lookup_share,
                               err);
}

col_status report_survey(col_report *report, col_error *err) {
    col_survey survey = {.lock = PTHREAD_MUTEX_INITIALIZER};
    COL_TRY(count_groups(report, err));
    COL_TRY(choose_sample(report, &survey, err));
    for (size_t i = 0; i < report->column_count; i++) {
        COL_TRY(cancel_check(report->options->cancel, err));
        COL_TRY(summarise_column(report, &report->columns[i], err));
    }
    COL_TRY(report_walk(report, report->options->threads, survey_stripe, &survey, err));
    return threads_for(report->options->threads, report->column_count, rate_column, report, err);
}
