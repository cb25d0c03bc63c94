/* Exporting strings, as copies or as views, and checking that they are UTF-8. */
#include "batch/arrow_packing.h"

#include "type/utf8.h"

enum { ROOMY_ROW = 256 }; /* Bytes that a row may keep alive, however short it is. */
enum { LONG_RUN = 64 };   /* Bytes of text that repay starting the vector loop. */
/* A dictionary is walked, to make views or to check its text, once it has served a row for every so
 * many entries. Until then rows are taken singly, so a lookup does not keep it alive. */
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

static col_status share_blob(col_packing *p, col_blob *blob, const char *start,
                             struct ArrowArray *out, col_error *err) {
    COL_TRY_ALLOC(parcel_keep_blob(&p->exporter->carver, p->parcel, blob), err);
    add_buffer(out, start);
    return COL_OK;
}

/* Adds a buffer with the strings end to end, and fills in where each one starts. */
static col_status export_bytes(col_packing *p, const col_vector *vector, uint32_t *offsets,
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

/* The few rows that passed a filter must not keep all the others alive. */
static bool fills_its_blob(const col_vector *vector) {
    size_t capacity = vector->blob->capacity;
    return capacity <= vector->length * ROOMY_ROW || capacity <= vector_bytes(vector) * 8;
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
static col_status learn_dictionary(col_packing *p, const col_vector *vector, known_dictionary **out,
                                   col_error *err) {
    col_arrow_exporter *exporter = p->exporter;
    col_buf *all = &exporter->dictionaries;
    size_t column = p->string_columns++;
    if (column == BUF_COUNT(all, known_dictionary))
        buf_append(all, &(known_dictionary){0}, sizeof(known_dictionary));
    COL_TRY_ALLOC(all->data && !all->failed, err);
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

static col_status export_views(col_packing *p, const col_vector *vector,
                               const known_dictionary *kept, struct ArrowArray *out,
                               col_error *err) {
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
    } else if (!rows.codes && can_view(p->exporter, vector->blob) && fills_its_blob(vector)) {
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

col_status export_strings(col_packing *p, const col_vector *vector, struct ArrowArray *out,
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

void export_strings_free(col_arrow_exporter *exporter) {
    known_dictionary *kept = BUF_ITEMS(&exporter->dictionaries, known_dictionary);
    for (size_t i = 0; i < BUF_COUNT(&exporter->dictionaries, known_dictionary); i++) {
        buf_free(&kept[i].views);
        blob_release(kept[i].copy);
    }
    buf_free(&exporter->dictionaries);
}
