#include "batch/arrow_packing.h"

#include "kernel/delimit.h"
#include "type/calendar.h"

enum { MOST_BUFFERS = 4 };
/* ---- Arrays and their lifetime ---- */

static void release_array(struct ArrowArray *array) {
    col_parcel *parcel = array->private_data;
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->release) array->children[i]->release(array->children[i]);
    array->release = NULL;
    if (atomic_fetch_sub(&parcel->references, 1) == 1) parcel_free(parcel);
}

static col_status start_array(col_packing *p, size_t length, size_t child_count,
                              struct ArrowArray *out, col_error *err) {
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

static col_status export_validity(col_packing *p, const col_vector *vector, struct ArrowArray *out,
                                  col_error *err) {
    out->null_count = (int64_t)count_nulls(p, vector);
    if (out->null_count)
        return copy_buffer(p, out, vector->validity, div_ceil(vector->length, 8), err);
    add_buffer(out, NULL);
    return COL_OK;
}

/* ---- Values of a fixed width ---- */

static col_status export_timestamps(col_packing *p, const col_vector *vector,
                                    struct ArrowArray *out, col_error *err) {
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

static col_status convert_buffer(col_packing *p, const col_vector *vector,
                                 col_slot_converter convert, size_t bits, struct ArrowArray *out,
                                 col_error *err) {
    void *buffer = new_buffer(p, out, div_ceil(vector->length * bits, 8));
    COL_TRY_ALLOC(buffer, err);
    convert(vector->values, vector->length, buffer);
    return COL_OK;
}

static col_status export_fixed(col_packing *p, const col_vector *vector, struct ArrowArray *out,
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

/* ---- Nested values ---- */

static col_status export_vector(col_packing *p, const col_vector *vector, struct ArrowArray *out,
                                col_error *err);

static col_status export_children(col_packing *p, const col_vector *vector, struct ArrowArray *out,
                                  col_error *err) {
    for (int64_t i = 0; i < out->n_children; i++)
        COL_TRY(export_vector(p, &vector->children[i], out->children[i], err));
    return COL_OK;
}

static col_status export_list(col_packing *p, const col_vector *vector, struct ArrowArray *out,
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
static col_status export_union(col_packing *p, const col_vector *vector, struct ArrowArray *out,
                               col_error *err) {
    const uint8_t *tags = vector->values;
    uint8_t *ids = new_buffer(p, out, vector->length);
    COL_TRY_ALLOC(ids, err);
    for (size_t i = 0; i < vector->length; i++) ids[i] = vector_is_valid(vector, i) ? tags[i] : 0;
    return export_children(p, vector, out, err);
}

static col_status export_vector(col_packing *p, const col_vector *vector, struct ArrowArray *out,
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

static col_status export_batch(col_packing *p, const col_batch *batch, col_error *err) {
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
    col_packing p = {.exporter = exporter, .parcel = parcel_new(&exporter->carver)};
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
                                .slots = slot_kernels(cpu_best()),
                                .surely_utf8 = delimit_kernels(cpu_best())->surely_utf8,
                                .max_offset = INT32_MAX,
                                .carver.pool = pool};
}

void exporter_free(col_arrow_exporter *exporter) {
    export_strings_free(exporter);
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
