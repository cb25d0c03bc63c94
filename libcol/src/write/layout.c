/* From the user's options to the shape of a file. */
#include "expr/name_list.h"
#include "type/number.h"
#include "write/writer.h"

enum {
    /* Small by ORC's habits: a stripe's dictionaries stay in the cache while they are built, and a
     * lookup has less of them to read. docs/architecture.md has the trade. */
    DEFAULT_STRIPE_SIZE = 16 << 20,
    LARGEST_STRIPE_SIZE = 1 << 30,
    /* Snappy and LZ4 never look back further than this, so larger blocks would gain nothing. */
    FAST_BLOCK_SIZE = 64 << 10,
    STRONG_BLOCK_SIZE = 256 << 10,
};
#define SMALLEST_FPP 1e-6

uint64_t layout_stripe_size(const col_write_options *options) {
    return options->stripe_size ? options->stripe_size : DEFAULT_STRIPE_SIZE;
}

static col_status check_fpp(double fpp, col_error *err) {
    if (fpp >= SMALLEST_FPP && fpp < 1) return COL_OK;
    return col_fail(err, COL_EINVAL,
                    "a false positive probability must be at least 0.000001 and less than 1");
}

static col_status parse_blooms(const col_type *schema, const char *list, double default_fpp,
                               col_arena *arena, double *by_id, col_error *err) {
    col_name_item *items;
    size_t count;
    COL_TRY(name_list_parse(arena, list, ':', &items, &count, err));
    for (size_t i = 0; i < count; i++) {
        const col_type *column;
        double fpp = default_fpp;
        if (items[i].value && !parse_double(str_from(items[i].value), &fpp))
            return col_fail(err, COL_EINVAL, "\"%s\" is no probability, as 0.01 is",
                            items[i].value);
        COL_TRY(check_fpp(fpp, err));
        COL_TRY(type_find(schema, items[i].name, &column, err));
        if (!type_is_flat(column))
            return col_fail(err, COL_EINVAL, "\"%s\" is nested; name a column of plain values",
                            items[i].name);
        by_id[column->id] = fpp;
    }
    return COL_OK;
}

col_status layout_init(col_layout *layout, col_arena *arena, const col_type *schema,
                       const col_write_options *options, col_error *err) {
    *layout = (col_layout){.schema = schema, .level = options->level};
    COL_TRY(codec_choose(options->compression ? options->compression : "snappy", options->level,
                         &layout->codec, err));
    bool strong = layout->codec == CODEC_ZSTD || layout->codec == CODEC_ZLIB;
    layout->block_size = strong ? STRONG_BLOCK_SIZE : FAST_BLOCK_SIZE;
    if (!options->no_index) layout->stride = options->stride ? options->stride : DEFAULT_STRIDE;
    if (layout->stride > INT32_MAX)
        return col_fail(err, COL_ELIMIT, "the stride may be at most %d rows", INT32_MAX);
    layout->stripe_size = layout_stripe_size(options);
    if (layout->stripe_size > LARGEST_STRIPE_SIZE)
        return col_fail(err, COL_ELIMIT, "the stripe size may be at most 1 GiB");

    double *by_id, fpp = options->fpp != 0 ? options->fpp : DEFAULT_FPP;
    COL_TRY_WITHIN(check_fpp(fpp, err), err, "--fpp");
    ARENA_NEW(by_id, arena, schema->node_count, err);
    layout->fpp = by_id;
    if (!options->bloom || !*options->bloom) return COL_OK;
    if (options->no_index)
        return col_fail(err, COL_EINVAL,
                        "bloom filters need the index; drop --bloom or --no-index");
    COL_TRY_WITHIN(parse_blooms(schema, options->bloom, fpp, arena, by_id, err), err, "--bloom");
    return COL_OK;
}
