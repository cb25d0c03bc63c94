/* col_convert: telling text from ORC, and loading text on a guess at its types. */
#include "convert/load.h"

#include <errno.h>
#include <sys/stat.h>

#include "convert/target.h"
#include "table/directory.h"
#include "table/names.h"
#include "table/open.h"
#include "text/input.h"

enum {
    SMALL_SPLIT = 2 << 20, /* Of text whose rows are regrouped or sorted anyway. */
    LARGE_INPUT = 4,       /* In stripes: one short stripe after that many does no harm. */
};

typedef struct {
    const char *const *paths;
    size_t count;
    bool are_orc;
    bool are_files; /* And so can be read again. */
    uint64_t bytes; /* Of those that are. */
    col_text_options text;
} input_list;

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Rewriting ORC in place is routine, but text would be gone for good. */
static col_status check_output(const input_list *in, const char *output, col_error *err) {
    for (size_t i = 0; i < in->count && !in->are_orc; i++)
        if (is_same_file(strcmp(in->paths[i], "-") == 0 ? "/dev/stdin" : in->paths[i], output))
            return col_fail(err, COL_EINVAL, "%s: the output would replace its own input", output);
    return COL_OK;
}

static col_status check_rejects(col_load *load, const char *rejects, col_error *err) {
    const char *resolved, *output = txn_target(load->txn);
    if (txn_is_table(load->txn)) COL_TRY_ALLOC(output = table_lock_path(&load->arena, output), err);
    COL_TRY(path_resolve(&load->arena, rejects, &resolved, err));
    if (path_below(resolved, output) || is_same_file(resolved, output))
        return col_fail(err, COL_EINVAL,
                        "needs a file other than the output, and outside its table");
    struct stat info;
    if (stat(resolved, &info) != 0) /* Such a link might lead to the output, once that exists. */
        return lstat(resolved, &info) == 0
                   ? col_fail(err, COL_EEXIST, "is a link that leads nowhere")
                   : COL_OK;
    if (S_ISREG(info.st_mode) && info.st_size > 0 && load->options.mode != COL_OVERWRITE)
        return col_fail(err, COL_EEXIST,
                        "already exists and is not empty; remove it, or name another");
    return COL_OK;
}

static col_status survey(input_list *in, const col_text_options *text, col_error *err) {
    if (!in->count) return col_fail(err, COL_EINVAL, "there is no input");
    COL_TRY(options_copy(&in->text, sizeof in->text, text, err));
    const char *orc = NULL, *other = NULL;
    in->are_files = true;
    for (size_t i = 0; i < in->count; i++) {
        const char *path = in->paths[i];
        bool is_stdin = strcmp(path, "-") == 0;
        struct stat info;
        bool holds_orc;
        COL_TRY(path_holds_orc(path, &holds_orc, err));
        if (holds_orc) {
            orc = path;
            continue;
        }
        other = path;
        if (!is_stdin && stat(path, &info) != 0)
            return col_fail_errno(err, errno, "%s: cannot open", path);
        if (!is_stdin && S_ISREG(info.st_mode))
            in->bytes += (uint64_t)info.st_size;
        else
            in->are_files = false;
    }
    in->are_orc = orc != NULL;
    if (orc && other)
        return col_fail(err, COL_EINVAL,
                        "%s is ORC and %s is not; load them in turn, with --append", orc, other);
    const col_text_options none = COL_TEXT_OPTIONS_INIT;
    if (orc && memcmp(&in->text, &none, sizeof none) != 0)
        return col_fail(
            err, COL_EINVAL,
            "%s is ORC, so the options for reading text do not apply; to change a type, "
            "use CAST in --select",
            orc);
    return COL_OK;
}

static col_status stage_text(col_load *load, col_text *text, bool stripe_sized, col_error *err) {
    col_source *source;
    COL_TRY(text_source(text, &source, err));
    return load_stage(load, source, stripe_sized, err);
}

/* An expression can fail on a guessed type, and be right for the type that the column turns out to
 * have. */
static bool may_be_wrong_guess(const col_load *load, const col_text *text, col_status status) {
    if (status == COL_OK || status == COL_ECANCELED) return false;
    return text_guessed_wrong(text) ||
           ((load->where || load->items) && (status == COL_EINVAL || status == COL_EDATA));
}

static col_status load_opened_text(col_load *load, col_text *text, bool stripe_sized,
                                   col_error *err) {
    col_status status = stage_text(load, text, stripe_sized, err);
    if (may_be_wrong_guess(load, text, status)) {
        col_error settling;
        col_status settled = text_settle(text, &settling);
        if (settled == COL_EUNSUPPORTED && !text_guessed_wrong(text)) return status;
        if (settled != COL_OK) {
            if (err) *err = settling;
            return settled;
        }
        status = stage_text(load, text, stripe_sized, err);
    }
    COL_TRY(status);
    return text_finish(text, &load->summary, err);
}

/* Text that is added to a table has its columns, but for the static partitions. */
static col_status open_text(col_load *load, const input_list *in, col_text_request *request,
                            col_text **out, col_error *err) {
    const col_reader *table = load->items ? NULL : txn_existing(load->txn);
    if (table) COL_TRY(target_expected_columns(load, table, &request->table_schema, err));
    col_status status = text_open(request, out, err);
    if (status != COL_EDATA || !table ||
        request->table_schema->child_count == table->schema->child_count)
        return status;
    /* If the text has one of those after all, target_plan can say what to do about it. */
    request->table_schema = table->schema;
    if (in->are_files) return text_open(request, out, NULL) == COL_OK ? COL_OK : status;
    return col_fail_within(err, status, "%s, less the columns that --partition-by sets",
                           load->path);
}

static col_status load_text(col_load *load, const input_list *in, col_error *err) {
    const col_write_options *o = &load->options;
    bool stripe_sized = load_keeps_splits(load) &&
                        (in->count == 1 || in->bytes / in->count / LARGE_INPUT >= o->stripe_size);
    col_text_request request = {.paths = in->paths,
                                .path_count = in->count,
                                .options = &in->text,
                                .split_bytes = stripe_sized ? o->stripe_size
                                                            : COL_MIN(o->stripe_size, SMALL_SPLIT),
                                .samples_briefly = true,
                                .tapers = stripe_sized && !load->stripe_size_given,
                                .scratch_directory = txn_scratch_directory(load->txn),
                                .threads = o->threads,
                                .cancel = o->cancel,
                                .listener = o->listener};
    col_text *text;
    COL_TRY(open_text(load, in, &request, &text, err));
    load->input_is_text = true;
    col_status status = load_opened_text(load, text, stripe_sized, err);
    text_close(text);
    COL_TRY(status);
    return in->are_files ? txn_commit(load->txn, NULL, err)
                         : load_commit_once_read(load, NULL, err);
}

col_status col_convert(const char *const *inputs, size_t input_count, const char *output,
                       const col_text_options *text, const col_write_options *options,
                       col_write_summary *summary, col_error *err) {
    input_list in = {.paths = inputs, .count = input_count};
    col_load load = {0};
    col_status status = survey(&in, text, err);
    if (status == COL_OK && output) status = check_output(&in, output, err);
    if (status != COL_OK) return load_end(&load, status, summary);
    for (bool first = true, again = true; again; first = false) {
        status = load_begin(&load, output, options, err);
        if (status == COL_OK && first && in.text.rejects) { /* Later, the file is our own. */
            status = check_rejects(&load, in.text.rejects, err);
            if (status != COL_OK) error_prefix(err, "--rejects %s", in.text.rejects);
        }
        if (status == COL_OK)
            status =
                in.are_orc ? load_orc(&load, in.paths, in.count, err) : load_text(&load, &in, err);
        /* Another writer gave the table its schema first, and the input must now fit that. */
        again = status != COL_OK && in.are_files && load.txn && txn_outdated(load.txn);
        load_end(&load, status, summary);
    }
    return status;
}
