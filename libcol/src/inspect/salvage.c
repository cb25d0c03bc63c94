/* Copying what is left of a damaged file. Every stripe is decoded once to see whether it is intact,
 * so that none is copied in part, and the intact ones then go through the load pipeline. */
#include "base/threads.h"
#include "convert/load.h"
#include "format/stripe.h"
#include "inspect/verify.h"
#include "table/open.h"

typedef struct {
    col_load load;
    col_reader *reader;
    col_split *splits; /* A whole stripe each. */
    size_t split_count;
    char **damage; /* By split: what is wrong with it, or NULL. */
    col_scan *scan;
} col_salvager;

static col_status open_stripes(col_salvager *s, col_error *err) {
    const col_reader *reader = s->reader;
    size_t stripes = 0;
    for (size_t f = 0; f < reader->file_count; f++) stripes += reader->files[f].file->stripe_count;
    ARENA_ARRAY(s->splits, &s->load.arena, stripes, err);
    ARENA_NEW(s->damage, &s->load.arena, stripes, err);
    for (uint32_t f = 0; f < reader->file_count; f++) {
        const col_file *file = reader->files[f].file;
        if (!file->has_additions)
            listener_notice(s->load.options.listener,
                            "%s has no checksums: damage that still decodes goes unnoticed",
                            file->path);
        for (uint32_t i = 0; i < file->stripe_count; i++)
            if (file->stripes[i].rows)
                s->splits[s->split_count++] =
                    split_of_groups(reader, f, i, 0, file_group_count(file, i));
    }
    const col_type **columns;
    ARENA_ARRAY(columns, &s->load.arena, reader->schema->child_count, err);
    for (uint32_t i = 0; i < reader->schema->child_count; i++)
        columns[i] = &reader->schema->children[i];
    col_scan_request request = {.columns = columns,
                                .column_count = reader->schema->child_count,
                                .cancel = s->load.options.cancel};
    return scan_open_splits(s->reader, request, s->splits, s->split_count, &s->scan, err);
}

static col_status try_stripe(void *context, size_t split, col_error *err) {
    col_salvager *s = context;
    col_status status = decode_splits(s->scan, split, 1, (col_decode_listener){0}, err);
    if (status != COL_ECORRUPT) return status;
    COL_TRY_ALLOC(s->damage[split] = strdup(err->message), err);
    return COL_OK;
}

/* Tells of the damaged stripes, and moves the others to the front. Returns how many those are. */
static size_t drop_damaged(col_salvager *s) {
    size_t kept = 0;
    for (size_t i = 0; i < s->split_count; i++) {
        col_split split = s->splits[i];
        const col_stripe_info *stripe = &s->reader->files[split.file].file->stripes[split.stripe];
        if (!s->damage[i]) {
            s->splits[kept++] = split;
            continue;
        }
        s->load.summary.rows_rejected += stripe->rows;
        listener_notice(s->load.options.listener,
                        "lost rows %" PRIu64 " to %" PRIu64 " (counted from 1) of %s",
                        stripe->first_row + 1, stripe->first_row + stripe->rows, s->damage[i]);
    }
    return kept;
}

static col_status salvage(col_salvager *s, const char *input, col_error *err) {
    col_read_options read = COL_READ_OPTIONS_INIT;
    read.threads = s->load.options.threads;
    col_status status = table_open(&input, 1, &read, &s->reader, err);
    if (status == COL_ECORRUPT)
        error_prefix(err, "nothing can be salvaged without the tail, which holds the schema and "
                          "the stripes' places");
    COL_TRY(status);
    COL_TRY(open_stripes(s, err));
    COL_TRY(threads_for(read.threads, s->split_count, try_stripe, s, err));
    size_t kept = drop_damaged(s);
    if (!kept && s->split_count) return col_fail_corrupt(err, "%s: no stripe is intact", input);

    col_source *source;
    COL_TRY(scan_source(s->scan, 0, kept, &source, err));
    COL_TRY(load_stage_from(&s->load, s->reader, source, err));
    return load_commit_once_read(&s->load, s->reader, err);
}

col_status col_salvage(const char *input, const char *output, const col_write_options *options,
                       col_write_summary *summary, col_error *err) {
    col_salvager s = {0};
    col_status status = load_begin(&s.load, output, options, err);
    if (status == COL_OK) status = salvage(&s, input, err);
    for (size_t i = 0; i < s.split_count; i++) free(s.damage[i]);
    col_scan_close(s.scan);
    col_reader_close(s.reader);
    return load_end(&s.load, status, summary);
}
