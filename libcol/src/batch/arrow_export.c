#include "batch/arrow_export.h"

#include "kernel/delimit.h"
#include "type/calendar.h"
#include "type/utf8.h"

enum { MOST_BUFFERS = 4 };
enum { LONG_RUN = 64 }; /* Bytes of text that repay starting the vector loop. */
/* A dictionary is walked, to make views or to check its text, once it has served a row for every so
 * many entries. Until then rows are taken singly, so a lookup neither walks it nor keeps it alive.
 */
enum { ENTRIES_PER_ROW = 64 };

typedef struct { /* What is kept about a string column's latest dictionary. */
    uint64_t id, rows_served;
    const col_blob *original; /* Only ever compared. */
    bool walked;
    bool is_utf8;   /* It was checked, and every entry passed. */
    col_buf views;  /* Empty unless they were built. */
    col_blob *copy; /* Of the entries, if the dictionary has no blob for the views to point into. */
    size_t reach;
} known_dictionary;

typedef struct { /* The making of one parcel. */
    col_arrow_exporter *exporter;
    col_parcel *parcel;
    size_t arrays, string_columns; /* So far. */
} packing;

/* ---- Arrays and their lifetime ---- */

static void release_array(struct ArrowArray *array) {
    col_parcel *parcel = array->private_data;
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->release) array->children[i]->release(array->children[i]);
    array->release = NULL;
    if (atomic_fetch_sub(&parcel->references, 1) == 1) parcel_free(parcel);
}

static void *allocate(packing *p, size_t size) {
    return parcel_alloc(&p->exporter->carver, p->parcel, size);
}

static col_status start_array(packing *p, size_t length, size_t child_count, struct ArrowArray *out,
                              col_error *err) {
    struct ArrowArray *children =
        allocate(p, child_count * sizeof *children + (child_count + MOST_BUFFERS) * sizeof(void *));
    COL_TRY_ALLOC(children, err);
    *out = (struct ArrowArray){.length = (int64_t)length,
                               .n_children = (int64_t)child_count,
                               .children = (struct ArrowArray **)(children + child_count),
                               .release = release_array,
                               .private_data = p->parcel};
    out->buffers = (const void **)(out->children + child_count);
    for (size_t i = 0; i < child_count; i++) out->children[i] = &children[i];
    p->arrays++;
    return COL_OK;
}

static void add_buffer(struct ArrowArray *array, const void *buffer) {
    array->buffers[array->n_buffers++] = buffer;
}

static void *new_buffer(packing *p, struct ArrowArray *array, size_t size) {
    void *buffer = allocate(p, size);
    add_buffer(array, buffer);
    return buffer;
}

static col_status copy_buffer(packing *p, struct ArrowArray *array, const void *bytes, size_t size,
                              col_error *err) {
    void *buffer = new_buffer(p, array, size);
    COL_TRY_ALLOC(buffer, err);
    if (size) memcpy(buffer, bytes, size);
    return COL_OK;
}

static size_t count_nulls(const packing *p, const col_vector *vector) {
    if (!vector->validity) return 0;
    return vector->length - p->exporter->kernels->count_ones(vector->validity, vector->length);
}

static col_status export_validity(packing *p, const col_vector *vector, struct ArrowArray *out,
                                  col_error *err) {
    out->null_count = (int64_t)count_nulls(p, vector);
    if (out->null_count)
        return copy_buffer(p, out, vector->validity, div_ceil(vector->length, 8), err);
    add_buffer(out, NULL);
    return COL_OK;
}

/* exporter_add answers this by halving the batch, so the message is seen only for a single row. */
static col_status fail_too_large(col_error *err) {
    return col_fail(err, COL_ELIMIT, "one row holds more than an Arrow array's 2 GiB");
}

/* ---- Values of a fixed width ---- */

static col_status export_timestamps(packing *p, const col_vector *vector, struct ArrowArray *out,
                                    col_error *err) {
    static const char *const units[] = {"nanoseconds", "microseconds", "milliseconds", "seconds"};
    col_time_unit unit = (col_time_unit)p->exporter->style.layout.time_unit;
    int64_t per_second = ticks_per_second(unit);
    const col_i128 *timestamps = vector->values;
    int64_t *ticks = new_buffer(p, out, vector->length * sizeof *ticks);
    COL_TRY_ALLOC(ticks, err);
    if (!vector->length ||
        p->exporter->kernels->to_ticks(timestamps, vector->length, per_second, ticks))
        return COL_OK;
    for (size_t i = 0; i < vector->length; i++) {
        int64_t seconds = timestamp_seconds(timestamps[i]);
        col_i128 exact = (col_i128)seconds * per_second +
                         timestamp_nanos(timestamps[i]) / (NANOS_PER_SECOND / per_second);
        if (exact != ticks[i] && vector_is_valid(vector, i))
            return col_fail(err, COL_EDATA,
                            "a timestamp in the year %" PRId64 " is out of range for Arrow's %s; "
                            "ask for a coarser time unit",
                            date_from_days(floor_div(seconds, SECONDS_PER_DAY)).year, units[unit]);
    }
    return COL_OK;
}

static col_status convert_buffer(packing *p, const col_vector *vector, col_slot_converter convert,
                                 size_t bits, struct ArrowArray *out, col_error *err) {
    void *buffer = new_buffer(p, out, div_ceil(vector->length * bits, 8));
    COL_TRY_ALLOC(buffer, err);
    convert(vector->values, vector->length, buffer);
    return COL_OK;
}

static col_status export_fixed(packing *p, const col_vector *vector, struct ArrowArray *out,
                               col_error *err) {
    const col_arrow_kernels *k = p->exporter->kernels;
    const col_type *type = vector->type;
    switch (type->kind) {
    case KIND_BOOLEAN: return convert_buffer(p, vector, k->to_bits, 1, out, err);
    case KIND_TINYINT: return convert_buffer(p, vector, k->to_int8, 8, out, err);
    case KIND_SMALLINT: return convert_buffer(p, vector, k->to_int16, 16, out, err);
    case KIND_INT:
    case KIND_DATE: return convert_buffer(p, vector, k->to_int32, 32, out, err);
    case KIND_FLOAT: return convert_buffer(p, vector, k->to_float, 32, out, err);
    case KIND_TIMESTAMP:
    case KIND_INSTANT: return export_timestamps(p, vector, out, err);
    default:
        if (type->kind == KIND_DECIMAL && type->form == FORM_I64 && !p->exporter->style.decimal64)
            return convert_buffer(p, vector, k->to_int128, 128, out, err);
        return copy_buffer(p, out, vector->values, vector->length * form_width(type->form), err);
    }
}

/* ---- Strings ---- */

static col_string_rows string_rows(const col_vector *vector) {
    const col_vector *dictionary = vector->dictionary;
    return (col_string_rows){dictionary ? dictionary->values : vector->values,
                             dictionary ? vector->values : NULL, vector->validity, vector->length};
}

static bool run_is_utf8(const col_arrow_exporter *exporter, col_str run) {
    return (run.len >= LONG_RUN && exporter->surely_utf8(run.ptr, run.len)) || utf8_is_valid(run);
}

/* Strings that lie end to end are checked as one, which holds if each starts a character. */
static bool all_utf8(const col_arrow_exporter *exporter, const col_vector *vector) {
    col_str run = {empty_string, 0};
    for (size_t i = 0; i < vector->length; i++) {
        col_str string = vector_string(vector, i);
        if (!string.len || !vector_is_valid(vector, i)) continue;
        if (utf8_is_continuation(*string.ptr)) return false;
        if (string.ptr != run.ptr + run.len) {
            if (!run_is_utf8(exporter, run)) return false;
            run = (col_str){string.ptr, 0};
        }
        run.len += string.len;
    }
    return run_is_utf8(exporter, run);
}

static bool must_be_utf8(const col_arrow_exporter *exporter, const col_vector *vector) {
    return exporter->style.check_utf8 && type_is_text(vector->type);
}

static col_status share_blob(packing *p, col_blob *blob, const char *start, struct ArrowArray *out,
                             col_error *err) {
    COL_TRY_ALLOC(parcel_keep_blob(&p->exporter->carver, p->parcel, blob), err);
    add_buffer(out, start);
    return COL_OK;
}

/* Adds a buffer with the strings end to end, and fills in where each one starts. */
static col_status export_bytes(packing *p, const col_vector *vector, uint32_t *offsets,
                               struct ArrowArray *out, col_error *err) {
    const col_arrow_kernels *k = p->exporter->kernels;
    col_string_rows rows = string_rows(vector);
    const char *run;
    uint64_t size = k->string_offsets(&rows, offsets, &run);
    if (size > p->exporter->max_offset) return fail_too_large(err);
    /* A blob that the consumer kept would cost its producer fresh pages, and more than a copy. */
    if (run && vector->blob && p->exporter->carver.recycling &&
        size >= vector->blob->capacity / 2) {
        p->parcel->bytes += size;
        return share_blob(p, vector->blob, run, out, err);
    }
    if (run) return copy_buffer(p, out, run, size, err);
    char *bytes = new_buffer(p, out, size);
    COL_TRY_ALLOC(bytes, err);
    k->copy_strings(&rows, offsets, bytes);
    return COL_OK;
}

static bool can_view(const col_arrow_exporter *exporter, const col_blob *blob) {
    return blob && blob->capacity <= exporter->max_offset;
}

/* The dictionary's own is not retained between batches, or the next could not reuse its memory. */
static col_blob *viewed_blob(const col_vector *dictionary, const known_dictionary *kept) {
    return kept->copy ? kept->copy : dictionary->blob;
}

/* Leaves the views empty if the entries are too large for one buffer. */
static col_status build_views(col_arrow_exporter *exporter, const col_vector *dictionary,
                              known_dictionary *kept, col_error *err) {
    const col_arrow_kernels *k = exporter->kernels;
    col_string_rows entries = string_rows(dictionary);
    uint32_t *offsets = NULL;
    if (!can_view(exporter, dictionary->blob)) {
        const char *run;
        ARENA_ARRAY(offsets, &exporter->scratch, entries.count + 1, err);
        uint64_t size = k->string_offsets(&entries, offsets, &run);
        if (size > exporter->max_offset) return COL_OK;
        COL_TRY_ALLOC(blob_renew(&kept->copy, size), err);
        k->copy_strings(&entries, offsets, kept->copy->bytes);
    }
    col_view *views = buf_reset(&kept->views, entries.count * sizeof *views);
    COL_TRY_ALLOC(views, err);
    kept->reach = k->make_views(&entries, viewed_blob(dictionary, kept)->bytes, offsets, views);
    return COL_OK;
}

/* Brings what is known about the next string column's dictionary up to date. It may have none. */
static col_status learn_dictionary(packing *p, const col_vector *vector, known_dictionary **out,
                                   col_error *err) {
    col_arrow_exporter *exporter = p->exporter;
    col_buf *all = &exporter->dictionaries;
    size_t column = p->string_columns++;
    if (column == BUF_COUNT(all, known_dictionary)) {
        buf_append(all, &(known_dictionary){0}, sizeof(known_dictionary));
        COL_TRY(buf_status(all, err));
    }
    known_dictionary *kept = *out = &BUF_ITEMS(all, known_dictionary)[column];
    const col_vector *dictionary = vector->dictionary;
    if (!dictionary || !kept->id || dictionary->dictionary_id != kept->id ||
        dictionary->blob != kept->original) {
        blob_release(kept->copy);
        *kept = (known_dictionary){.views = kept->views};
        kept->views.size = 0;
        if (!dictionary) return COL_OK;
        kept->id = dictionary->dictionary_id;
        kept->original = dictionary->blob;
    }
    kept->rows_served += vector->length;
    if (kept->walked || kept->rows_served * (kept->id ? ENTRIES_PER_ROW : 1) < dictionary->length)
        return COL_OK;
    if (exporter->style.layout.string_views) COL_TRY(build_views(exporter, dictionary, kept, err));
    kept->is_utf8 = must_be_utf8(exporter, vector) && all_utf8(exporter, dictionary);
    kept->walked = true;
    return COL_OK;
}

static col_status export_views(packing *p, const col_vector *vector, const known_dictionary *kept,
                               struct ArrowArray *out, col_error *err) {
    const col_arrow_kernels *k = p->exporter->kernels;
    col_string_rows rows = string_rows(vector);
    col_view *views = new_buffer(p, out, rows.count * sizeof *views);
    COL_TRY_ALLOC(views, err);
    size_t reach;
    if (kept->views.size) {
        k->gather_views(BUF_ITEMS(&kept->views, col_view), rows.codes, rows.count, views);
        reach = kept->reach;
        col_blob *blob = viewed_blob(vector->dictionary, kept);
        COL_TRY(share_blob(p, blob, blob->bytes, out, err));
    } else if (!rows.codes && can_view(p->exporter, vector->blob)) {
        reach = k->make_views(&rows, vector->blob->bytes, NULL, views);
        p->parcel->bytes += reach;
        if (reach)
            COL_TRY(share_blob(p, vector->blob, vector->blob->bytes, out, err));
        else
            add_buffer(out, empty_string);
    } else {
        uint32_t *offsets;
        ARENA_ARRAY(offsets, &p->exporter->scratch, rows.count + 1, err);
        COL_TRY(export_bytes(p, vector, offsets, out, err));
        reach = k->make_views(&rows, NULL, offsets, views);
    }
    int64_t buffer_size = (int64_t)reach;
    return copy_buffer(p, out, &buffer_size, sizeof buffer_size, err);
}

static col_status export_strings(packing *p, const col_vector *vector, struct ArrowArray *out,
                                 col_error *err) {
    known_dictionary *kept;
    COL_TRY(learn_dictionary(p, vector, &kept, err));
    if (must_be_utf8(p->exporter, vector) && !kept->is_utf8 && !all_utf8(p->exporter, vector))
        return col_fail(err, COL_EDATA, "a string is not valid UTF-8");
    if (p->exporter->style.layout.string_views) return export_views(p, vector, kept, out, err);
    uint32_t *offsets = new_buffer(p, out, (vector->length + 1) * sizeof *offsets);
    COL_TRY_ALLOC(offsets, err);
    return export_bytes(p, vector, offsets, out, err);
}

/* ---- Nested values ---- */

static col_status export_vector(packing *p, const col_vector *vector, struct ArrowArray *out,
                                col_error *err);

static col_status export_children(packing *p, const col_vector *vector, struct ArrowArray *out,
                                  col_error *err) {
    for (int64_t i = 0; i < out->n_children; i++)
        COL_TRY(export_vector(p, &vector->children[i], out->children[i], err));
    return COL_OK;
}

static col_status export_list(packing *p, const col_vector *vector, struct ArrowArray *out,
                              col_error *err) {
    static const uint32_t no_rows = 0;
    size_t items = vector->children[0].length;
    if (items > p->exporter->max_offset) return fail_too_large(err);
    COL_TRY(copy_buffer(p, out, vector->length ? vector->values : &no_rows,
                        (vector->length + 1) * sizeof no_rows, err));
    if (vector->type->kind == KIND_MAP) {
        /* Arrow forbids them, and its C++ library ends the process when it meets one. */
        if (count_nulls(p, &vector->children[0]))
            return col_fail(err, COL_EDATA,
                            "a map has a null key, which Arrow cannot hold; leave the column "
                            "out, or export it as text");
        out = out->children[0];
        COL_TRY(start_array(p, items, 2, out, err));
        add_buffer(out, NULL);
    }
    return export_children(p, vector, out, err);
}

/* Arrow's unions have no nulls of their own, so ours become nulls of the first child. */
static col_status export_union(packing *p, const col_vector *vector, struct ArrowArray *out,
                               col_error *err) {
    const uint8_t *tags = vector->values;
    uint8_t *ids = new_buffer(p, out, vector->length);
    COL_TRY_ALLOC(ids, err);
    for (size_t i = 0; i < vector->length; i++) ids[i] = vector_is_valid(vector, i) ? tags[i] : 0;
    return export_children(p, vector, out, err);
}

static col_status export_vector(packing *p, const col_vector *vector, struct ArrowArray *out,
                                col_error *err) {
    const col_type *type = vector->type;
    COL_TRY(
        start_array(p, vector->length, type->kind == KIND_MAP ? 1 : type->child_count, out, err));
    if (type->form == FORM_UNION) return export_union(p, vector, out, err);
    COL_TRY(export_validity(p, vector, out, err));
    switch (type->form) {
    case FORM_STRUCT: return export_children(p, vector, out, err);
    case FORM_LIST: return export_list(p, vector, out, err);
    case FORM_STR: return export_strings(p, vector, out, err);
    default: return export_fixed(p, vector, out, err);
    }
}

/* ---- Batches ---- */

static col_status export_batch(packing *p, const col_batch *batch, col_error *err) {
    struct ArrowArray *out = &p->parcel->array;
    COL_TRY(start_array(p, batch->rows, batch->column_count, out, err));
    add_buffer(out, NULL);
    for (size_t i = 0; i < batch->column_count; i++)
        COL_TRY_WITHIN(export_vector(p, &batch->columns[i], out->children[i], err), err,
                       "column %s", p->exporter->schema->children[i].name);
    atomic_init(&p->parcel->references, p->arrays);
    return COL_OK;
}

static col_status add_halving(col_arrow_exporter *exporter, const col_batch *batch,
                              col_parcel_queue *queue, col_error *err) {
    packing p = {.exporter = exporter, .parcel = parcel_new(&exporter->carver)};
    COL_TRY_ALLOC(p.parcel, err);
    col_status status = export_batch(&p, batch, err);
    if (status == COL_OK)
        parcels_push(queue, p.parcel);
    else
        parcel_free(p.parcel);
    if (status != COL_ELIMIT || batch->rows < 2) return status;

    size_t half = batch->rows / 2;
    col_batch part;
    COL_TRY(batch_slice(&exporter->scratch, batch, 0, half, &part, err));
    COL_TRY(add_halving(exporter, &part, queue, err));
    COL_TRY(batch_slice(&exporter->scratch, batch, half, batch->rows - half, &part, err));
    return add_halving(exporter, &part, queue, err);
}

col_status exporter_add(col_arrow_exporter *exporter, const col_batch *batch,
                        col_parcel_queue *queue, col_error *err) {
    arena_reset(&exporter->scratch);
    return add_halving(exporter, batch, queue, err);
}

col_arrow_exporter exporter_make(const col_type *schema, col_arrow_style style,
                                 col_slab_pool *pool) {
    return (col_arrow_exporter){.schema = schema,
                                .style = style,
                                .kernels = arrow_kernels(cpu_best()),
                                .surely_utf8 = delimit_kernels(cpu_best())->surely_utf8,
                                .max_offset = INT32_MAX,
                                .carver.pool = pool};
}

void exporter_free(col_arrow_exporter *exporter) {
    known_dictionary *kept = BUF_ITEMS(&exporter->dictionaries, known_dictionary);
    for (size_t i = 0; i < BUF_COUNT(&exporter->dictionaries, known_dictionary); i++) {
        buf_free(&kept[i].views);
        blob_release(kept[i].copy);
    }
    buf_free(&exporter->dictionaries);
    arena_free(&exporter->scratch);
    carver_free(&exporter->carver);
}

void arrow_truncate(struct ArrowArray *array, const col_type *type, int64_t rows) {
    array->length = rows;
    if (array->null_count)
        array->null_count = rows - (int64_t)bitmap_count(array->buffers[0], (size_t)rows);
    if (type->form == FORM_LIST) return; /* Spare items are allowed. */
    for (int64_t i = 0; i < array->n_children; i++)
        arrow_truncate(array->children[i], &type->children[i], rows);
}

void parcels_push(col_parcel_queue *queue, col_parcel *parcel) {
    parcel->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = parcel;
    queue->last = parcel;
    queue->bytes += parcel->bytes;
}

col_parcel *parcels_pop(col_parcel_queue *queue) {
    col_parcel *parcel = queue->first;
    if (!parcel) return NULL;
    queue->first = parcel->next;
    queue->bytes -= parcel->bytes;
    return parcel;
}

void parcels_free(col_parcel_queue *queue) {
    for (col_parcel *parcel; (parcel = parcels_pop(queue));) parcel_free(parcel);
}
