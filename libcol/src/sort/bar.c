/* With a limit, nearly every row is turned away on its first key, before it is encoded. */
#include "expr/forms.h"
#include "sort/sorter.h"

COL_INLINE int compare_keys(col_form form, col_sort_key key, col_datum a, col_datum b) {
    if (a.is_null || b.is_null) return (a.is_null - b.is_null) * (key.nulls_first ? -1 : 1);
    return compare_as(form, a.value, b.value) * (key.descending ? -1 : 1);
}

int sort_key_compare(col_form form, const col_sort_key *key, const col_datum *a,
                     const col_datum *b) {
    return compare_keys(form, *key, *a, *b);
}

COL_INLINE size_t select_form(col_vector vector, col_form form, col_sort_key key, col_datum bar,
                              bool or_equal, uint32_t *rows) {
    size_t count = 0;
    for (size_t row = 0; row < vector.length; row++) {
        col_datum datum = {value_at(&vector, form, row), !vector_is_valid(&vector, row)};
        if (COL_UNLIKELY(compare_keys(form, key, datum, bar) < or_equal))
            rows[count++] = (uint32_t)row;
    }
    return count;
}

size_t rows_under_bar(const col_sorter *sorter, const col_vector *keys, uint32_t *rows) {
    const col_sort_key *key = sorter->request->keys;
    col_form form = keys->type->form;
    col_datum bar = sorter->bar;
    /* A row that ties on every key came later than the bar's, and so follows it. */
    bool or_equal = sorter->request->key_count > 1;

    /* Input in reverse order, as a log is for its latest rows, would all pass that bar. But the
     * worst of any `limit` rows is a bar too. */
    uint64_t limit = sorter->request->limit;
    if (limit <= keys->length / 8) {
        col_datum worst = vector_get(keys, keys->length - 1);
        for (size_t row = keys->length - limit; row < keys->length; row++) {
            col_datum datum = vector_get(keys, row);
            if (sort_key_compare(form, key, &datum, &worst) > 0) worst = datum;
        }
        if (sort_key_compare(form, key, &worst, &bar) < 0) {
            bar = worst;
            or_equal = true;
        }
    }
#define SELECT(form) return select_form(*keys, form, *key, bar, or_equal, rows)
    FOR_FLAT_FORM(form, SELECT)
}
