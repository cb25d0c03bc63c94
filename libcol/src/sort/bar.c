/* With a limit, nearly every row is turned away on its first key, before it is encoded. */
#include "sort/sorter.h"

#define THREE_WAY(a, b) (((a) > (b)) - ((a) < (b)))

COL_INLINE int compare_at(const col_vector *vector, col_form form, size_t row, col_value bar) {
    switch (form) {
    case FORM_BOOL: return ((const uint8_t *)vector->values)[row] - bar.boolean;
    case FORM_I64: return THREE_WAY(((const int64_t *)vector->values)[row], bar.i64);
    case FORM_I128: return THREE_WAY(((const col_i128 *)vector->values)[row], bar.i128);
    case FORM_F64: return double_compare(((const double *)vector->values)[row], bar.f64);
    default: return str_compare(vector_string(vector, row), bar.str);
    }
}

COL_INLINE size_t select_form(col_vector vector, col_form form, col_sort_key key, col_datum bar,
                              bool or_equal, uint32_t *rows) {
    int null_order = key.nulls_first ? -1 : 1, direction = key.descending ? -1 : 1;
    size_t count = 0;
    for (size_t row = 0; row < vector.length; row++) {
        bool is_null = !vector_is_valid(&vector, row);
        int order = is_null || bar.is_null ? (is_null - bar.is_null) * null_order
                                           : compare_at(&vector, form, row, bar.value) * direction;
        if (COL_UNLIKELY(order < or_equal)) rows[count++] = (uint32_t)row;
    }
    return count;
}

size_t rows_under_bar(const col_vector *vector, const col_sort_key *key, const col_datum *bar,
                      bool or_equal, uint32_t *rows) {
    switch (vector->type->form) {
    case FORM_BOOL: return select_form(*vector, FORM_BOOL, *key, *bar, or_equal, rows);
    case FORM_I64: return select_form(*vector, FORM_I64, *key, *bar, or_equal, rows);
    case FORM_I128: return select_form(*vector, FORM_I128, *key, *bar, or_equal, rows);
    case FORM_F64: return select_form(*vector, FORM_F64, *key, *bar, or_equal, rows);
    default: return select_form(*vector, FORM_STR, *key, *bar, or_equal, rows);
    }
}
