#include "query/remedy.h"

#include <sys/stat.h>

#include "format/stripe.h"
#include "table/open.h"
#include "text/display.h"
#include "type/letters.h"
#include "type/utf8.h"
#include "write/writer.h"

enum { MOST_FILES_SURVEYED = 256 };

/* The next node in pre-order, passing over what is inside lists, maps and unions. */
static const col_type *next_field(const col_type *node) {
    if (node->form == FORM_STRUCT && node->child_count) return node->children;
    for (; node->parent; node = node->parent)
        if (node + 1 < node->parent->children + node->parent->child_count) return node + 1;
    return NULL;
}

/* ---- What the files have ---- */

static col_status survey_file(const col_reader *reader, const col_file *file,
                              col_file_reader *file_reader, col_arena *scratch, col_survey *out,
                              col_error *err) {
    col_stripe stripe;
    COL_TRY(file_reader_attach(file_reader, file, err));
    COL_TRY(stripe_load(file_reader, 0, scratch, &stripe, err));
    out->model = file;
    out->lacks_row_index |= !file->stride;
    for (const col_type *node = reader->schema; (node = next_field(node));) {
        const col_type *stored = reader_stored_column(file, node);
        if (!stored) continue;
        const col_region *const *streams = stripe.columns[stored->id].streams;
        bool present = streams[STREAM_BLOOM] || streams[STREAM_OLD_BLOOM];
        const char *distrust = present ? stripe_distrusts_blooms(&stripe, stored) : NULL;
        out->has_bloom[node->id] |= present;
        out->lacks_bloom[node->id] |= !present || distrust;
        if (distrust) out->distrust[node->id] = distrust;
    }
    return COL_OK;
}

col_status survey_files(col_query *query, col_survey *out, col_error *err) {
    const col_reader *reader = query->reader;
    *out = (col_survey){0};
    ARENA_NEW(out->has_bloom, &query->arena, reader->schema->node_count, err);
    ARENA_NEW(out->lacks_bloom, &query->arena, reader->schema->node_count, err);
    ARENA_NEW(out->distrust, &query->arena, reader->schema->node_count, err);
    col_file_reader file_reader = {0};
    col_arena scratch = {0};
    col_status status = COL_OK;
    for (size_t f = 0, seen = 0;
         status == COL_OK && f < reader->file_count && seen < MOST_FILES_SURVEYED; f++) {
        const col_file *file = reader->files[f].file;
        if (!file->stripe_count || query->scan->plan.files[f].ruling.verdict == MATCH_NONE)
            continue;
        seen++;
        arena_reset(&scratch);
        status = survey_file(reader, file, &file_reader, &scratch, out, err);
        if (status != COL_OK) error_prefix(err, "%s", file->path);
    }
    arena_free(&scratch);
    file_reader_free(&file_reader);
    return status;
}

uint32_t remedy_stride(const col_survey *survey) {
    return survey->model && survey->model->stride ? survey->model->stride : DEFAULT_STRIDE;
}

/* ---- The command ---- */

static bool is_plain(char c, const char *also) {
    return is_ascii_letter(c) || is_ascii_digit(c) || (c && strchr(also, c));
}

void shell_print_word(col_str word, col_buf *out) {
    size_t plain = 0, start = out->size;
    while (plain < word.len && is_plain(word.ptr[plain], "_-+./,:@%")) plain++;
    display_escape(word, out);
    if (plain && plain == word.len) return;
    bool printable = out->size - start == word.len;
    out->size = start;
    buf_puts(out, printable ? "'" : "$'");
    for (const char *c = word.ptr; c < word.ptr + word.len; c++) {
        if (printable && *c == '\'')
            buf_puts(out, "'\\''");
        else if (!printable && !is_plain(*c, " _-+./,:@%*()="))
            buf_printf(out, "\\%03o", (uint8_t)*c);
        else
            buf_push(out, (uint8_t)*c);
    }
    buf_push(out, '\'');
}

/* Moves `value` into the command, unless it is empty. */
static void add_option(col_buf *command, const char *option, col_buf *value) {
    if (value->size) {
        buf_printf(command, " %s%s", option, *option ? " " : "");
        shell_print_word(buf_str(value), command);
    }
    command->failed |= value->failed;
    value->size = 0;
}

static void add_path(col_buf *command, const char *option, const char *path, col_buf *value) {
    buf_printf(value, "%s%s", *path == '-' ? "./" : "", path);
    add_option(command, option, value);
}

static void list_column(const col_type *column, col_buf *list) {
    if (list->size) buf_push(list, ',');
    col_buf path = {0};
    type_print_path(column, &path);
    sql_print_name(buf_cstr(&path), list);
    list->failed |= path.failed;
    buf_free(&path);
}

/* Beside the input: logs.orc gives logs-indexed.orc. A glob's copy goes beside its first folder
 * without a wildcard, where the glob cannot match it. */
static const char *choose_output(col_query *query) {
    const char *path = query->statement.path;
    struct stat info;
    size_t length = strlen(path);
    if (lstat(path, &info) != 0)
        for (length = strcspn(path, "*?["); length && path[length - 1] != '/';) length--;
    while (length && (path[length - 1] == '/' || path[length - 1] == '.')) length--;
    bool is_table = reader_is_table(query->reader);
    if (!is_table && length > 4 && strncmp(path + length - 4, ".orc", 4) == 0) length -= 4;
    for (unsigned attempt = 1;; attempt++) {
        const char *output =
            arena_printf(&query->arena, "%.*s%sindexed%.0u%s", (int)length, path, length ? "-" : "",
                         attempt > 1 ? attempt : 0, is_table ? "/" : ".orc");
        if (!output || lstat(output, &info) != 0) return output;
    }
}

static void add_layout(const col_reader *reader, const col_survey *survey, const col_remedy *remedy,
                       col_buf *command, col_buf *value) {
    for (const col_type *node = reader->schema; (node = next_field(node));) {
        bool wanted = survey->has_bloom[node->id];
        for (size_t i = 0; i < remedy->bloom_count; i++) wanted |= remedy->blooms[i] == node;
        if (wanted) list_column(node, value);
    }
    add_option(command, "--bloom", value);
    for (size_t i = 0; i < reader->constant_count; i++)
        list_column(&reader->schema->children[reader->constant_columns[i]], value);
    add_option(command, "--partition-by", value);
    col_codec codec = survey->model ? survey->model->codec : CODEC_SNAPPY;
    if (codec == CODEC_ZLIB || codec == CODEC_ZSTD || codec == CODEC_LZ4)
        buf_printf(command, " --compression %s", codec_name(codec));
    if (remedy_stride(survey) != DEFAULT_STRIDE)
        buf_printf(command, " --stride %" PRIu32, remedy_stride(survey));
}

col_status remedy_command(col_query *query, const col_survey *survey, const col_remedy *remedy,
                          const char **command, const char **output, col_error *err) {
    COL_TRY_ALLOC(*output = choose_output(query), err);
    col_buf text = {0}, value = {0};
    buf_puts(&text, "colconvert");
    add_path(&text, "", query->statement.path, &value);
    add_path(&text, "-o", *output, &value);
    if (remedy->derived) {
        buf_puts(&value, "*, ");
        syntax_print(remedy->derived, &value);
        buf_printf(&value, " AS %s", remedy->derived_name);
        add_option(&text, "--select", &value);
        buf_puts(&value, remedy->derived_name);
    }
    if (remedy->sort_column) list_column(remedy->sort_column, &value);
    add_option(&text, "--sort-by", &value);
    add_layout(query->reader, survey, remedy, &text, &value);
    buf_free(&value);
    COL_TRY_ALLOC(*command = arena_take(&query->arena, &text), err);
    return COL_OK;
}

col_status remedy_name(col_query *query, const char *stem, const char **out, col_error *err) {
    for (unsigned attempt = 1;; attempt++) {
        char *name = arena_printf(&query->arena, "%s%.0u", stem, attempt > 1 ? attempt : 0);
        COL_TRY_ALLOC(name, err);
        for (char *c = name; *c; c++)
            if (!is_plain(*c, "")) *c = '_';
        *out = name;
        bool taken = false;
        for (size_t i = 0; i < query->schema->child_count; i++)
            taken |= names_match(str_from(query->schema->children[i].name), str_from(name));
        if (!taken) return COL_OK;
    }
}
