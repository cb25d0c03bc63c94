/* The passes of a load: a sample to guess from, the load itself, and settling what
 * it overturned. */
#include "text/load.h"

enum {
    SAMPLE_BYTES = 1 << 20,
    SAMPLE_BYTES_PER_COLUMN = 1 << 10,
    LARGEST_SAMPLE = 16 << 20,
    SMALLEST_SAMPLE = 64 << 10,
    SAMPLE_SHARE = 32, /* A small file costs little to read again, so little of it is sampled. */
};

static col_status read_top(col_text *text, col_text_input *input, col_window *window,
                           col_error *err) {
    COL_TRY(origin_open(&input->origin, err));
    COL_TRY(window_on_feed(window, &input->origin, text->options->encoding, err));
    input->is_seekable = input->origin.is_file && feed_is_plain(window->feed);
    COL_TRY(dialect_guess(text, input, window, err));
    return header_read(text, input, window, err);
}

static col_status open_inputs(col_text *text, col_error *err) {
    const col_text_request *request = &text->request;
    if (request->path_count == 0) return col_fail(err, COL_EINVAL, "there is no input");
    ARENA_NEW(text->inputs, &text->arena, request->path_count, err);
    bool has_stdin = false, has_pipe = false;
    for (size_t i = 0; i < request->path_count; i++) {
        bool is_stdin = strcmp(request->paths[i], "-") == 0;
        if (is_stdin && has_stdin)
            return col_fail(err, COL_EINVAL, "standard input is named twice");
        has_stdin |= is_stdin;
        col_text_input *input = &text->inputs[text->input_count++];
        input->origin =
            (col_origin){request->paths[i], is_stdin ? "standard input" : request->paths[i],
                         request->scratch_directory, .cancel = request->cancel};
        col_status status = read_top(text, input, &text->cutter.window, err);
        if (status != COL_OK) return col_fail_within(err, status, "%s", input->origin.name);
        has_pipe |= !input->origin.is_file;
        text->total_bytes += input->origin.size;
    }
    if (has_pipe) text->total_bytes = 0;
    return COL_OK;
}

static void forget_evidence(col_text *text, bool only_guessed) {
    for (size_t c = 0; c < text->column_count; c++) {
        if (only_guessed && text->columns[c].declared) continue;
        text->columns[c].evidence = (col_evidence){0};
        text->columns[c].examples = NULL;
    }
    pieces_restart(text);
}

/* Puts right whatever made the last attempt split the text wrongly. */
static col_status correct_splitting(col_text *text, col_error *err) {
    /* A lane that began at a wrong cut saw nonsense, so its other doubts mean nothing. */
    bool changed = text->cut_wrong;
    text->exact_cuts |= text->cut_wrong;
    for (size_t i = 0; i < text->input_count; i++) {
        col_text_input *input = &text->inputs[i];
        bool in_doubt = input->quoting_in_doubt;
        input->quoting_in_doubt = false;
        bool is_read = text->cutter.exhausted && !text->cutter.unfinished;
        if (text->cut_wrong || !(in_doubt || (is_read && quoting_is_doubtful(input)))) continue;
        bool was_quoting = input->dialect.quoting;
        COL_TRY_WITHIN(quoting_settle(text, input, err), err, "%s", input->origin.name);
        changed |= input->dialect.quoting != was_quoting;
        input->tally.bad_rows = 0;
    }
    if (changed || text->cutter.broken) forget_evidence(text, false);
    text->guessed_wrong = text->cut_wrong = false;
    return COL_OK;
}

/* Gathers evidence from the pieces not yet read, or from the first split alone. */
static col_status survey(col_text *text, col_pass pass, bool is_sample, col_error *err) {
    text->pass = pass;
    for (;;) {
        COL_TRY(correct_splitting(text, err));
        if (is_sample) pieces_restart(text);
        pieces_resume(text);
        col_status status = lanes_survey(text, is_sample ? 1 : SIZE_MAX, err);
        if (text->spelled_wrong) return status;
        if (status != COL_OK && (status != COL_EDATA || !text->guessed_wrong)) return status;
        for (size_t i = 0; status == COL_OK && text->cutter.exhausted && i < text->input_count; i++)
            text->guessed_wrong |= quoting_is_doubtful(&text->inputs[i]);
        if (!text->guessed_wrong) return COL_OK;
    }
}

static bool has_guessed_types(const col_text *text) {
    for (size_t c = 0; c < text->column_count; c++)
        if (!text->columns[c].declared && !text->columns[c].is_unwanted) return true;
    return false;
}

static col_status learn_spellings(col_text *text, bool is_sample, col_error *err) {
    text->spellings_are_open = text->spelled_wrong = false;
    COL_TRY(survey(text, PASS_LEARN, is_sample, err));
    columns_learn(text);
    text->spellings_are_open = !text->cutter.exhausted;
    return COL_OK;
}

/* The spellings of declared types decide which rows fit, and only those are evidence for the other
 * columns. So if a spelling is overturned, it is settled first and the types are surveyed anew. */
static col_status survey_types(col_text *text, bool is_sample, col_error *err) {
    if (!text->spelled_wrong) {
        col_status status = survey(text, PASS_SURVEY, is_sample, err);
        if (status != COL_EDATA || !text->spelled_wrong) return status;
    }
    COL_TRY(learn_spellings(text, false, err));
    if (!has_guessed_types(text)) return COL_OK;
    forget_evidence(text, true);
    return survey(text, PASS_SURVEY, is_sample, err);
}

static uint64_t sample_size(const col_text *text) {
    uint64_t size = SAMPLE_BYTES;
    if (text->request.samples_briefly && text->input_count == 1 && text->inputs->is_seekable)
        size = COL_MIN(size, COL_MAX(text->total_bytes / SAMPLE_SHARE, SMALLEST_SAMPLE));
    return COL_MIN(size + text->column_count * SAMPLE_BYTES_PER_COLUMN, LARGEST_SAMPLE);
}

static col_status take_sample(col_text *text, col_error *err) {
    bool has_spellings = false, has_guessed = has_guessed_types(text);
    for (size_t c = 0; c < text->column_count; c++)
        has_spellings |= column_spelling_is_guessed(text, &text->columns[c]);
    text->split_bytes = sample_size(text);
    if (has_spellings || !has_guessed) COL_TRY(learn_spellings(text, true, err));
    text->split_bytes = COL_MIN(text->split_bytes, COL_MAX(text->request.split_bytes, 1));
    if (has_guessed) COL_TRY(survey_types(text, true, err));
    text->settled = text->cutter.exhausted;
    text->split_bytes = COL_MAX(text->request.split_bytes, 1);
    text->exact_cuts |= text->settled;

    text->spellings_are_open &= has_spellings && !text->settled;
    text->has_guesses = has_guessed || text->spellings_are_open;
    for (size_t i = 0; i < text->input_count; i++)
        text->has_guesses |= text->inputs[i].quoting_is_open;
    for (size_t c = 0; !text->settled && c < text->column_count; c++)
        evidence_forget_counts(&text->columns[c].evidence); /* These rows will be read again. */
    pieces_restart(text);
    return columns_guess(text, err);
}

static col_status open_text(col_text *text, col_error *err) {
    COL_TRY(options_read(text, err));
    COL_TRY(open_inputs(text, err));
    COL_TRY(rejects_check_path(text, err));
    COL_TRY(columns_match(text, err));
    return take_sample(text, err);
}

col_status text_open(const col_text_request *request, col_text **out, col_error *err) {
    col_text *text = *out = malloc(sizeof *text);
    COL_TRY_ALLOC(text, err);
    col_cpu cpu = cpu_best();
    *text = (col_text){.request = *request,
                       .options = request->options,
                       .delimit = delimit_kernels(cpu),
                       .digits = digits_kernels(cpu),
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .rejects_fd = -1};
    col_status status = open_text(text, err);
    if (status != COL_OK) {
        text_close(text);
        *out = NULL;
    }
    return status;
}

col_status text_source(col_text *text, col_source **out, col_error *err) {
    *out = NULL;
    text->pass = PASS_LOAD;
    text->guessed_wrong = text->spelled_wrong = false;
    pieces_restart(text);
    rejects_discard(text);
    /* A wrong cut in a file means a second pass over all inputs, pipes too. */
    bool is_last_pass = text->settled || !text->has_guesses;
    for (size_t i = 0; is_last_pass && i < text->input_count; i++) {
        text->inputs[i].origin.once = true;
        text->exact_cuts |= !text->inputs[i].origin.is_file;
    }
    return lanes_source(text, out, err);
}

bool text_guessed_wrong(const col_text *text) {
    return text->guessed_wrong;
}

col_status text_settle(col_text *text, col_error *err) {
    for (size_t i = 0; i < text->input_count; i++)
        if (text->inputs[i].origin.kept < text->inputs[i].origin.received)
            return col_fail(err, COL_EUNSUPPORTED,
                            "nothing was guessed, so no copy of a pipe was kept");
    if (!text->has_guesses) {
        COL_TRY(correct_splitting(text, err));
        text->exact_cuts = true; /* So that nothing is left to prove wrong. */
    }
    if (text->has_guesses && !text->settled) COL_TRY(survey_types(text, false, err));
    text->settled = true;
    text->guessed_wrong = text->spellings_are_open = false;
    return columns_guess(text, err);
}

col_status text_finish(col_text *text, col_write_summary *summary, col_error *err) {
    COL_TRY(rejects_deliver(text, err));
    COL_TRY(notices_give(text, err));
    if (!summary) return COL_OK;
    summary->input_bytes = summary->rows_rejected = summary->lines_skipped = 0;
    for (const col_piece *piece = text->cutter.first; piece; piece = piece->next) {
        summary->input_bytes += piece->stored_bytes;
        summary->rows_rejected += piece->rows_rejected;
        summary->lines_skipped += piece->lines_skipped;
    }
    for (size_t i = 0; i < text->input_count; i++)
        summary->lines_skipped += text->inputs[i].lines_above;
    return COL_OK;
}

void text_close(col_text *text) {
    if (!text) return;
    pieces_free(text);
    rejects_discard(text);
    for (size_t i = 0; i < text->input_count; i++) origin_close(&text->inputs[i].origin);
    arena_free(&text->arena);
    pthread_mutex_destroy(&text->lock);
    free(text);
}
