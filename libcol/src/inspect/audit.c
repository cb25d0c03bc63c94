#include "inspect/audit.h"

#include "index/stripe_filter.h"
#include "inspect/verify.h"
#include "type/number.h"

enum { QUOTED_BYTES = 100 };

static void quote_value(const col_type *type, col_value value, col_buf *out) {
    bool string = type->form == FORM_STR, cut = string && value.str.len > QUOTED_BYTES;
    if (cut) value.str.len = QUOTED_BYTES;
    if (string) buf_push(out, '"');
    size_t start = out->size;
    value_print(type, &value, out);
    for (size_t i = start; i < out->size; i++)
        if (!out->data[i]) out->data[i] = '?'; /* Messages end at a NUL. */
    if (string) buf_puts(out, cut ? "...\"" : "\"");
}

/* ---- Statistics ---- */

static bool differ(const char *what, const col_type *type, col_value claimed, col_value actual,
                   col_buf *why) {
    if (!why) return true;
    buf_printf(why, "the statistics give %s as ", what);
    quote_value(type, claimed, why);
    buf_puts(why, ", but it is ");
    quote_value(type, actual, why);
    return true;
}

static bool counts_differ(const char *what, uint64_t claimed, uint64_t actual, col_buf *why) {
    col_type count = type_decimal(DECIMAL_MAX_DIGITS, 0);
    return claimed != actual &&
           differ(what, &count, (col_value){.i128 = claimed}, (col_value){.i128 = actual}, why);
}

static bool bounds_are_untrue(const col_type *type, const col_stats *claimed,
                              const col_stats *actual, col_buf *why) {
    if (!claimed->has_bounds || !actual->has_bounds) return false;
    int low = value_compare(type->form, &claimed->min, &actual->min);
    if (low > 0 || (low && claimed->exact))
        return differ("the minimum", type, claimed->min, actual->min, why);
    int high = value_compare(type->form, &claimed->max, &actual->max);
    return (high < 0 || (high && claimed->exact)) &&
           differ("the maximum", type, claimed->max, actual->max, why);
}

static bool sum_is_untrue(const col_type *type, const col_stats *claimed, const col_stats *actual,
                          col_buf *why) {
    if (!claimed->has_sum || !actual->has_sum || actual->no_values) return false;
    /* Writers disagree on whether a char's length includes its padding, and ORC Java never counts
     * the elements of lists right. No reader relies on either. */
    if (type->kind == KIND_CHAR || type->form == FORM_LIST) return false;
    col_type sum_type = type_decimal(DECIMAL_MAX_DIGITS, type->scale);
    bool untrue = claimed->sum.i128 != actual->sum.i128;
    if (type->form == FORM_F64) { /* It depends on the order and the precision of the additions. */
        double largest = fmax(fabs(actual->min.f64), fabs(actual->max.f64));
        sum_type = type_make(KIND_DOUBLE);
        untrue = isfinite(claimed->sum.f64) && isfinite(actual->sum.f64) &&
                 fabs(claimed->sum.f64 - actual->sum.f64) > 1e-5 * largest * (double)actual->count;
    }
    const char *what = type->form == FORM_STR ? "the total length" : "the sum";
    return untrue && differ(what, &sum_type, claimed->sum, actual->sum, why);
}

/* Within a list or a union, vectors also have nulls where the file stores nothing at all. */
static bool has_only_stored_nulls(const col_type *column) {
    return column->parent->form == FORM_LIST || has_slot_per_row(column);
}

bool stats_are_untrue(const col_type *column, const col_stats *claimed, const col_stats *actual,
                      col_buf *why) {
    if (claimed->has_count &&
        counts_differ("the number of values", claimed->count, actual->count, why))
        return true;
    if (claimed->no_nulls && !actual->no_nulls && has_only_stored_nulls(column)) {
        if (why) buf_puts(why, "the statistics say that there are no nulls, but there are");
        return true;
    }
    bool has_longest = claimed->has_max_length && column->form == FORM_STR;
    return bounds_are_untrue(column, claimed, actual, why) ||
           sum_is_untrue(column, claimed, actual, why) ||
           (has_longest &&
            counts_differ("the longest length", claimed->max_length, actual->max_length, why));
}

/* Counts the present row group in. Returns where to describe the lie if it is the first,
 * or NULL. */
static col_buf *record_lie(col_lie *lie, size_t group) {
    if (lie->groups && lie->last_group == group) return NULL;
    lie->last_group = group;
    if (lie->groups++) return NULL;
    buf_printf(&lie->first, "row group %zu: ", group);
    return &lie->first;
}

col_status audit_end_group(col_audit *audit, col_arena *scratch, col_error *err) {
    const col_stats *actual = &audit->in_group.stats;
    col_stats claimed = {0};
    if (audit->entries)
        COL_TRY(row_group_stats(audit->stripe, audit->type, audit->entries, audit->group, scratch,
                                &claimed, err));
    if (stats_are_untrue(audit->type, &claimed, actual, NULL))
        stats_are_untrue(audit->type, &claimed, actual,
                         record_lie(&audit->stats_lie, audit->group));
    COL_TRY_ALLOC(tally_merge(&audit->in_stripe, actual), err);
    tally_reset(&audit->in_group);
    audit->group++;
    return COL_OK;
}

/* ---- Bloom filters ---- */

static void record_omission(col_audit *audit, col_lie *lie, const char *filter, col_value value) {
    col_buf *why = record_lie(lie, audit->group);
    if (!why) return;
    buf_printf(why, "the %s leaves out the value ", filter);
    quote_value(audit->type, value, why);
}

static bool filter_holds(const col_audit *audit, const col_value *value) {
    uint64_t hash = value_hash(audit->type->form, value);
    size_t page = stripe_filter_page(hash, audit->filter_pages);
    return stripe_filter_test(audit->filter + page * FILTER_PAGE_SIZE, hash, audit->filter_pages);
}

col_status audit_values(col_audit *audit, const col_vector *vector, col_arena *scratch,
                        col_error *err) {
    const col_file *file = audit->stripe->file;
    bool flat = type_is_flat(audit->type);
    COL_TRY(tally_vector(&audit->in_group, file->has_additions && flat ? &audit->sketch : NULL,
                         vector, scratch, err));
    if (!flat || (!audit->blooms && !audit->filter_pages)) return COL_OK;
    for (size_t row = 0; row < vector->length; row++) {
        col_datum datum = vector_get(vector, row);
        if (datum.is_null) continue;
        if (audit->blooms &&
            !bloom_may_contain(file, audit->type, &audit->blooms[audit->group], &datum.value))
            record_omission(audit, &audit->bloom_lie, "bloom filter", datum.value);
        if (audit->filter_pages && !filter_holds(audit, &datum.value))
            record_omission(audit, &audit->filter_lie, "stripe filter", datum.value);
    }
    return COL_OK;
}

/* ---- Life cycle ---- */

col_status audit_open(col_audit *audit, col_file_reader *reader, const col_stripe *stripe,
                      const col_type *column, col_arena *arena, col_error *err) {
    audit->stripe = stripe;
    audit->type = column;
    tally_init(&audit->in_group, column, cpu_best());
    tally_init(&audit->in_stripe, column, cpu_best());
    for (col_stream_kind kind = 0; kind < STREAM_KIND_COUNT; kind++) {
        const col_region *region = stripe->columns[column->id].streams[kind];
        col_status status = region ? region_verify(reader, region, err) : COL_OK;
        if (status == COL_OK) continue;
        error_prefix(err, "%s stream", stream_kind_name(kind));
        return stripe_fail_within(stripe->index, column, status, err);
    }
    COL_TRY(row_index_load(reader, stripe, column, arena, &audit->entries, err));
    COL_TRY(blooms_load(reader, stripe, column, arena, &audit->blooms, err));
    return stripe_filter_read(reader, stripe->index, column, arena, &audit->filter,
                              &audit->filter_pages, err);
}

void audit_restart(col_audit *audit) {
    col_lie *lies[] = {&audit->stats_lie, &audit->bloom_lie, &audit->filter_lie};
    for (size_t i = 0; i < COL_COUNT(lies); i++) lies[i]->groups = lies[i]->first.size = 0;
    audit->group = 0;
    tally_reset(&audit->in_group);
    tally_reset(&audit->in_stripe);
    sketch_clear(&audit->sketch);
}

void audit_free(col_audit *audit) {
    tally_free(&audit->in_group);
    tally_free(&audit->in_stripe);
    sketch_free(&audit->sketch);
    buf_free(&audit->stats_lie.first);
    buf_free(&audit->bloom_lie.first);
    buf_free(&audit->filter_lie.first);
}
