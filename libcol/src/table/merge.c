#include "table/merge.h"

#include "scan/reader.h"
#include "table/names.h"

static col_status fail_conflict(const col_type *ours, const col_type *theirs, col_error *err) {
    col_buf text = {0};
    if (theirs->parent)
        type_print_path(theirs, &text);
    else
        buf_puts(&text, theirs->name);
    buf_puts(&text, " is ");
    type_print(theirs, &text);
    buf_puts(&text, " here, but ");
    type_print(ours, &text);
    error_describe(err, "column %s in the table's other files", buf_cstr(&text));
    buf_free(&text);
    return COL_EDATA;
}

static col_status widen_struct(col_arena *arena, col_type *into, const col_type *other,
                               col_error *err) {
    col_type *fields;
    uint32_t count = into->child_count;
    ARENA_ARRAY(fields, arena, (size_t)count + other->child_count, err);
    if (count) memcpy(fields, into->children, count * sizeof *fields);
    for (uint32_t i = 0; i < other->child_count; i++) {
        const col_type *field = &other->children[i];
        const col_type *match = type_field(into, str_from(field->name));
        if (match && type_field(other, str_from(match->name)) == field)
            COL_TRY(type_widen(arena, &fields[match - into->children], field, err));
        else
            COL_TRY(type_copy(arena, field, &fields[count++], err));
    }
    into->children = fields;
    into->child_count = count;
    return COL_OK;
}

/* The narrowest flat type that holds the values of both, if there is one. */
static bool common_type(const col_type *a, const col_type *b, col_type *out) {
    if (type_reads_as(b, a)) {
        *out = *a;
    } else if (type_reads_as(a, b)) {
        *out = *b;
    } else if (a->kind == KIND_DECIMAL && b->kind == KIND_DECIMAL) {
        int scale = COL_MAX(a->scale, b->scale);
        int precision = scale + COL_MAX(a->precision - a->scale, b->precision - b->scale);
        if (precision > DECIMAL_MAX_DIGITS) return false;
        *out = type_decimal((unsigned)precision, (unsigned)scale);
    } else if (type_is_text(a) && type_is_text(b)) {
        *out = type_make(KIND_STRING);
    } else {
        return false;
    }
    return true;
}

col_status type_widen(col_arena *arena, col_type *into, const col_type *other, col_error *err) {
    if (type_equal(into, other)) return COL_OK;
    if (type_is_flat(into) && type_is_flat(other)) {
        col_type common;
        if (!common_type(into, other, &common)) return fail_conflict(into, other, err);
        common.name = into->name;
        *into = common;
        return COL_OK;
    }
    if (into->kind != other->kind) return fail_conflict(into, other, err);
    if (into->kind == KIND_STRUCT) return widen_struct(arena, into, other, err);
    if (into->child_count != other->child_count) return fail_conflict(into, other, err);
    for (uint32_t i = 0; i < into->child_count; i++)
        COL_TRY(type_widen(arena, &into->children[i], &other->children[i], err));
    return COL_OK;
}

bool schema_is_positional(const col_type *schema) {
    for (uint32_t i = 0; i < schema->child_count; i++) {
        const char *name = schema->children[i].name;
        if (!has_prefix(name, "_col")) return false;
        const char *number = name + strlen("_col");
        if (!*number || number[strspn(number, "0123456789")]) return false;
    }
    return schema->child_count > 0;
}

bool schema_is_acid(const col_type *schema) {
    static const char *const names[] = {"operation", "originalTransaction", "bucket",
                                        "rowId",     "currentTransaction",  "row"};
    if (schema->child_count != COL_COUNT(names)) return false;
    for (size_t i = 0; i < COL_COUNT(names); i++)
        if (type_field(schema, str_from(names[i])) != &schema->children[i]) return false;
    return true;
}
