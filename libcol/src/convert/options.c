/* A load's options: their lists parsed, their defaults filled in, their memory shared out. */
#include "convert/load.h"

#include <strings.h>

#include "base/threads.h"
#include "write/writer.h"

enum {
    DEFAULT_MAX_PARTITIONS = 10000,
    DEFAULT_MAX_FILES = 100000,
    DEFAULT_FILE_SIZE = 512 << 20,
    DEFAULT_SORT_MEMORY = 256 << 20,
    FIXED_COSTS = 14 << 20,     /* Code, stacks, the sample of the text, and blocks being read. */
    SMALLEST_STRIPE = 64 << 10, /* That a memory limit can force. */
    STRIPES_PER_THREAD = 4,     /* A thread's input, builder and sealed stripes, in stripe sizes. */
    MEMORY_PER_COLUMN = 48 << 10, /* What else a thread holds: streams, dictionary and sketch. */
};

/* ---- Lists ---- */

static col_status parse_sort_by(col_load *load, const char *text, col_error *err) {
    col_name_item *items;
    COL_TRY(name_list_parse(&load->arena, text, ':', &items, &load->sort_term_count, err));
    ARENA_NEW(load->sort_terms, &load->arena, load->sort_term_count, err);
    for (size_t i = 0; i < load->sort_term_count; i++) {
        const char *order = items[i].value ? items[i].value : "asc";
        load->sort_terms[i] = (col_sort_term){items[i].name, strcasecmp(order, "desc") == 0};
        if (!load->sort_terms[i].descending && strcasecmp(order, "asc") != 0)
            return col_fail(err, COL_EINVAL, "write %s:asc or %s:desc, not \":%s\"", items[i].name,
                            items[i].name, order);
    }
    return COL_OK;
}

static col_status parse_partition_by(col_load *load, const char *text, col_error *err) {
    COL_TRY(name_list_parse(&load->arena, text, '=', &load->partition_specs,
                            &load->partition_spec_count, err));
    for (size_t i = 0; i < load->partition_spec_count; i++) {
        const col_name_item *spec = &load->partition_specs[i];
        if (spec->value && !*spec->value && !spec->quoted) /* Often a shell variable left unset. */
            return col_fail(err, COL_EINVAL, "%s= has no value; for empty text, write %s=''",
                            spec->name, spec->name);
    }
    return COL_OK;
}

static col_status parse_where(col_load *load, const char *text, col_error *err) {
    col_lexer lexer = lexer_start(str_from(text));
    COL_TRY(syntax_parse(&load->arena, &lexer, &load->where, err));
    return lexer_expect_end(&lexer, err);
}

static col_status parse_select(col_load *load, const char *text, col_error *err) {
    col_lexer lexer = lexer_start(str_from(text));
    COL_TRY(select_list_parse(&load->arena, &lexer, &load->items, &load->item_count, err));
    return lexer_expect_end(&lexer, err);
}

/* ---- Options ---- */

col_status load_read_options(col_load *load, const col_write_options *options, col_error *err) {
    col_write_options *o = &load->options;
    COL_TRY(options_copy(o, sizeof *o, options, err));
    if (o->mode > COL_REPLACE_PARTITIONS)
        return col_fail(err, COL_EINVAL, "%" PRIu32 " is not a write mode", o->mode);
    const char **texts[] = {&o->compression, &o->bloom,   &o->select,
                            &o->where,       &o->sort_by, &o->partition_by};
    for (size_t i = 0; i < COL_COUNT(texts); i++)
        if (*texts[i]) COL_TRY_ALLOC(*texts[i] = arena_strdup(&load->arena, *texts[i]), err);

    if (o->where) COL_TRY_WITHIN(parse_where(load, o->where, err), err, "--where");
    if (o->select) COL_TRY_WITHIN(parse_select(load, o->select, err), err, "--select");
    if (o->sort_by && *o->sort_by)
        COL_TRY_WITHIN(parse_sort_by(load, o->sort_by, err), err, "--sort-by");
    if (o->partition_by && *o->partition_by)
        COL_TRY_WITHIN(parse_partition_by(load, o->partition_by, err), err, "--partition-by");

    load->stripe_size_given = o->stripe_size != 0;
    o->threads = threads_resolve(o->threads);
    if (!o->max_partitions) o->max_partitions = DEFAULT_MAX_PARTITIONS;
    if (!o->max_files) o->max_files = COL_MAX(DEFAULT_MAX_FILES, o->max_partitions);
    if (!o->file_size) o->file_size = DEFAULT_FILE_SIZE;
    return COL_OK;
}

/* The stripe size must not depend on the threads, or the bytes written would. */
void load_budget(col_load *load, bool sorts, size_t columns) {
    col_write_options *o = &load->options;
    if (!o->memory_limit) {
        o->stripe_size = layout_stripe_size(o);
        load->sort_memory = DEFAULT_SORT_MEMORY;
        return;
    }
    uint64_t usable = o->memory_limit - COL_MIN(o->memory_limit / 2, FIXED_COSTS);
    load->sort_memory = div_ceil(usable, 2);
    if (sorts) usable -= load->sort_memory;
    if (!o->stripe_size)
        o->stripe_size = COL_MIN(layout_stripe_size(o),
                                 COL_MAX(usable / STRIPES_PER_THREAD / 2, SMALLEST_STRIPE));

    col_u128 each = (col_u128)STRIPES_PER_THREAD * o->stripe_size + MEMORY_PER_COLUMN * columns;
    uint64_t affordable = (uint64_t)(usable / each);
    o->threads = (uint32_t)COL_MIN(o->threads, COL_MAX(affordable, 1));
}
