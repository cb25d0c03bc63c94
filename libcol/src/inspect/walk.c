#include "base/threads.h"
#include "inspect/report.h"

enum { SHARES_PER_THREAD = 4 };

typedef struct { /* Each file is dealt out in `shares` runs of stripes. */
    col_report *report;
    size_t shares;
    col_status (*visit)(col_visit *, col_error *);
    void *context;
} col_walk;

col_status visit_stripe_stats(col_visit *visit, const col_type *column, col_stats *out,
                              col_error *err) {
    if (!visit->stripe_stats)
        COL_TRY(stripe_stats_load(&visit->reader, &visit->file_arena, &visit->stripe_stats, err));
    return stripe_stats_get(visit->stripe_stats, visit->stripe.index, column, &visit->arena, out,
                            err);
}

static col_status visit_stripes(const col_walk *walk, col_visit *visit, const col_file *file,
                                size_t first, size_t end, col_error *err) {
    if (first < end) COL_TRY(file_reader_attach(&visit->reader, file, err));
    for (size_t stripe = first; stripe < end; stripe++) {
        COL_TRY(cancel_check(walk->report->options->cancel, err));
        arena_reset(&visit->arena);
        col_status status = stripe_load(&visit->reader, stripe, &visit->arena, &visit->stripe, err);
        if (status == COL_OK) status = walk->visit(visit, err);
        COL_TRY(report_excuse(walk->report, status));
    }
    return COL_OK;
}

static col_status visit_share(void *context, size_t index, col_error *err) {
    const col_walk *walk = context;
    col_visit visit = {
        .report = walk->report, .context = walk->context, .file = index / walk->shares};
    const col_file *file = walk->report->reader->files[visit.file].file;
    size_t share = index % walk->shares;
    col_status status = visit_stripes(walk, &visit, file, file->stripe_count * share / walk->shares,
                                      file->stripe_count * (share + 1) / walk->shares, err);
    file_reader_free(&visit.reader);
    arena_free(&visit.arena);
    arena_free(&visit.file_arena);
    return status == COL_OK ? COL_OK : col_fail_within(err, status, "%s", file->path);
}

col_status report_walk(col_report *report, unsigned threads,
                       col_status (*visit)(col_visit *, col_error *), void *context,
                       col_error *err) {
    size_t files = report->reader->file_count;
    size_t shares = threads > 1 && files ? div_ceil(SHARES_PER_THREAD * threads, files) : 1;
    col_walk walk = {report, shares, visit, context};
    return threads_for(threads, files * shares, visit_share, &walk, err);
}
