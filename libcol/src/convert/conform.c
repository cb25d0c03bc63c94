/* Fitting rows to the schema of the table that they are added to. */
#include "convert/target.h"

#include "convert/mapped.h"
#include "expr/cast.h"

typedef struct fit { /* How a node of the table's schema is made. */
    const col_type *wanted;
    const col_type *given; /* The input's node, or NULL if it has none. */
    uint32_t place;        /* Of that among its siblings. */
    bool is_same;
    struct fit *children;
} fit;

/* ---- Planning ---- */

/* Whether a cast either keeps a value as it is, or fails. */
static bool casts_exactly(const col_type *from, const col_type *to) {
    if (type_is_text(from)) return type_is_text(to);
    if (from->kind == KIND_FLOAT) return to->kind == KIND_DOUBLE;
    if (from->kind == KIND_DECIMAL) return to->kind == KIND_DECIMAL && to->scale >= from->scale;
    if (!type_is_integer(from)) return false;
    return type_is_integer(to) || to->kind == KIND_DECIMAL ||
           (to->kind == KIND_DOUBLE && from->kind != KIND_BIGINT);
}

static col_status fail_misfit(const col_load *load, const fit *f, col_error *err) {
    col_buf path = {0}, from = {0}, to = {0}, advice = {0};
    type_print_path(f->wanted, &path);
    type_print(f->given, &from);
    type_print(f->wanted, &to);
    if (load->input_is_text) /* A cast comes after the guess, which may have respelled 1.10. */
        buf_printf(&advice, "read it with --type '%s=%s', or if it is computed, change --select",
                   buf_cstr(&path), buf_cstr(&to));
    else
        buf_puts(&advice, "convert it with CAST in --select");
    error_describe(err, "column \"%s\" is %s in the input, but %s in the table; %s",
                   buf_cstr(&path), buf_cstr(&from), buf_cstr(&to), buf_cstr(&advice));
    buf_free(&advice);
    buf_free(&path);
    buf_free(&from);
    buf_free(&to);
    return COL_EDATA;
}

/* A struct's fields are matched by name, and other children by position. */
static col_status match_children(fit *f, col_error *err) {
    for (uint32_t i = 0; i < f->given->child_count; i++) {
        const col_type *given = &f->given->children[i];
        const col_type *wanted = f->wanted->kind == KIND_STRUCT
                                     ? type_field(f->wanted, str_from(given->name))
                                     : &f->wanted->children[i];
        fit *child = wanted ? &f->children[wanted - f->wanted->children] : NULL;
        if (!child || child->given)
            return col_fail(err, COL_EDATA,
                            "the table has no %s%s \"%s\"; rename it or leave it out with --select",
                            child ? "second " : "", f->wanted->parent ? "field" : "column",
                            given->name);
        *child = (fit){.given = given, .place = i};
    }
    return COL_OK;
}

static col_status plan_fit(col_load *load, fit *f, col_error *err) {
    const col_type *given = f->given, *wanted = f->wanted;
    if (!given) {
        if (!load->absent_count++) load->absent_column = wanted->name;
        return COL_OK;
    }
    f->is_same = type_equal(given, wanted);
    if (f->is_same || casts_exactly(given, wanted)) return COL_OK;
    if (type_is_flat(wanted) || given->kind != wanted->kind ||
        (wanted->kind != KIND_STRUCT && given->child_count != wanted->child_count))
        return fail_misfit(load, f, err);
    ARENA_NEW(f->children, &load->arena, wanted->child_count, err);
    COL_TRY(match_children(f, err));
    for (uint32_t i = 0; i < wanted->child_count; i++) {
        f->children[i].wanted = &wanted->children[i];
        COL_TRY(plan_fit(load, &f->children[i], err));
    }
    return COL_OK;
}

/* ---- Converting ---- */

static col_status cast_slots(col_arena *arena, const fit *f, col_vector *vector, col_error *err) {
    if (cast_keeps_slots(f->given, f->wanted) && !cast_can_fail(f->given, f->wanted)) {
        vector->type = f->wanted;
        return vector_flatten(arena, vector, vector, err);
    }
    size_t width = form_width(f->wanted->form);
    char *slots = arena_alloc(arena, vector->length, width);
    COL_TRY_ALLOC(slots, err);
    for (size_t row = 0; row < vector->length; row++) {
        col_datum from = vector_get(vector, row);
        col_value to = {.str = {empty_string, 0}}; /* For a null, which may hold any number. */
        if (!from.is_null) COL_TRY(cast_value(arena, f->given, &from.value, f->wanted, &to, err));
        memcpy(slots + row * width, &to, width);
    }
    *vector = (col_vector){f->wanted, vector->length, vector->validity, .values = slots};
    return COL_OK;
}

static col_status convert_vector(col_arena *arena, const fit *f, col_vector *vector,
                                 col_error *err) {
    if (f->is_same) return COL_OK;
    if (type_is_flat(f->wanted)) return cast_slots(arena, f, vector, err);
    col_vector *children;
    ARENA_ARRAY(children, arena, f->wanted->child_count, err);
    for (uint32_t i = 0; i < f->wanted->child_count; i++) {
        const fit *child = &f->children[i];
        if (!child->given) {
            COL_TRY(vector_constant(arena, child->wanted, &(col_datum){.is_null = true},
                                    vector->length, &children[i], err));
            continue;
        }
        children[i] = vector->children[child->place];
        col_status status = convert_vector(arena, child, &children[i], err);
        if (status != COL_OK && child->wanted->name)
            error_prefix(err, "\"%s\" does not fit the table", child->wanted->name);
        COL_TRY(status);
    }
    vector->type = f->wanted;
    vector->children = children;
    return COL_OK;
}

static col_status convert_batch(void *root, col_arena *arena, col_batch *batch, col_error *err) {
    const col_type *wanted = ((const fit *)root)->wanted;
    col_vector all = {wanted, batch->rows, .children = batch->columns};
    COL_TRY(convert_vector(arena, root, &all, err));
    *batch = (col_batch){batch->rows, wanted->child_count, all.children};
    return COL_OK;
}

col_status conform_source(col_load *load, const col_type *wanted, col_source **source,
                          col_error *err) {
    fit *root;
    ARENA_NEW(root, &load->arena, 1, err);
    *root = (fit){wanted, (*source)->schema, .is_same = false};
    load->absent_count = 0;
    COL_TRY(plan_fit(load, root, err));
    if (root->is_same) return COL_OK;
    return mapped_source(&load->arena, wanted, convert_batch, root, source, err);
}
