/* From syntax to bound expressions: names, literals, and folding constants. */
#include "expr/bind.h"

#include "expr/evaluate.h"
#include "type/letters.h"
#include "type/number.h"

col_status scope_slot(col_arena *arena, col_scope *scope, const col_type *column, uint32_t *slot,
                      col_error *err) {
    for (*slot = 0; *slot < scope->count; ++*slot)
        if (scope->columns[*slot] == column) return COL_OK;
    LIST_APPEND(arena, scope->columns, scope->count, column, err);
    return COL_OK;
}

col_status binder_start(col_binder *b) {
    ARENA_ARRAY(b->plain_types, b->arena, KIND_COUNT, b->err);
    for (col_kind kind = 0; kind < KIND_COUNT; kind++) b->plain_types[kind] = type_make(kind);
    return COL_OK;
}

col_status bind_decimal_type(col_binder *b, unsigned precision, unsigned scale,
                             const col_type **out) {
    col_type *type;
    ARENA_ARRAY(type, b->arena, 1, b->err);
    *type = type_decimal(COL_MAX(precision, 1), scale);
    *out = type;
    return COL_OK;
}

/* ---- Nodes ---- */

/* A constant's value is read as a vector, so it relies on the slack that follows a node. */
static col_status keep_node(col_binder *b, const col_expr *model, const col_expr **out) {
    col_expr *node;
    ARENA_ARRAY(node, b->arena, 1, b->err);
    *node = *model;
    *out = node;
    return COL_OK;
}

col_status bind_constant(col_binder *b, const col_type *type, col_datum datum,
                         const col_expr **out) {
    if (datum.is_null) datum.value = (col_value){.i128 = 0};
    if (type->form == FORM_STR) {
        col_str *text = &datum.value.str;
        COL_TRY_ALLOC(text->ptr = arena_copy(b->arena, text->ptr, text->len), b->err);
    }
    return keep_node(b, &(col_expr){.kind = EXPR_CONSTANT, .type = type, .datum = datum}, out);
}

static void add_slots(col_expr *node, const col_expr *operand) {
    if (operand->slot_count > TRACKED_SLOTS) node->slot_count = operand->slot_count;
    for (size_t i = 0; i < operand->slot_count && node->slot_count <= TRACKED_SLOTS; i++) {
        size_t place = 0;
        while (place < node->slot_count && node->slots[place] != operand->slots[i]) place++;
        if (place < TRACKED_SLOTS) node->slots[place] = operand->slots[i];
        if (place == node->slot_count) node->slot_count++;
    }
}

/* A constant that fails is left to fail when a row reaches it, which in a CASE may be never. */
static col_status fold(col_binder *b, const col_expr **expr) {
    col_arena scratch = {0};
    col_vector result;
    col_status status =
        expr_evaluate(NULL, &scratch, *expr, &(col_batch){.rows = 1}, &result, NULL);
    if (status == COL_OK) status = bind_constant(b, (*expr)->type, vector_get(&result, 0), expr);
    arena_free(&scratch);
    return status == COL_ENOMEM ? col_fail_memory(b->err) : COL_OK;
}

col_status bind_node(col_binder *b, col_expr model, const col_expr *const *operands, size_t count,
                     const col_expr **out) {
    bool needs_values = model.kind >= EXPR_ADD && model.kind <= EXPR_LIKE;
    model.operand_count = count;
    model.slot_count = 0;
    ARENA_ARRAY(model.operands, b->arena, count, b->err);
    for (size_t i = 0; i < count; i++) {
        if (needs_values && expr_is_null(operands[i]))
            return bind_constant(b, model.type, operands[i]->datum, out);
        model.operands[i] = operands[i];
        model.can_fail |= operands[i]->can_fail;
        model.prints |= operands[i]->prints;
        add_slots(&model, operands[i]);
    }
    COL_TRY(keep_node(b, &model, out));
    return model.slot_count ? COL_OK : fold(b, out);
}

/* ---- Leaves ---- */

static col_status bind_decimal_literal(col_binder *b, col_str text, const col_expr **out) {
    col_str rest = text;
    take_minus(&rest);
    while (take_char(&rest, '0')) continue;
    size_t whole = take_while(&rest, is_ascii_digit).len;
    size_t scale = take_char(&rest, '.') ? take_while(&rest, is_ascii_digit).len : 0;
    col_i128 unscaled;
    if (whole > DECIMAL_MAX_DIGITS)
        scale = 0;
    else
        scale = COL_MIN(scale, DECIMAL_MAX_DIGITS - whole); /* Further digits may be zeros. */
    if (rest.len ||
        !parse_decimal(text, DECIMAL_MAX_DIGITS, (unsigned)scale, ROUND_NEVER, &unscaled))
        return col_fail(b->err, COL_EINVAL, "%.*s is not a decimal of at most %d plain digits",
                        STR_QUOTE(text), DECIMAL_MAX_DIGITS);
    const col_type *type;
    COL_TRY(bind_decimal_type(b, (unsigned)(whole + scale), (unsigned)scale, &type));
    return bind_constant(b, type, (col_datum){.value = integer_value(type->form, unscaled)}, out);
}

col_status bind_literal(col_binder *b, const col_scalar *literal, const col_expr **out) {
    static const col_kind kinds[] = {
        [COL_BOOLEAN] = KIND_BOOLEAN,    [COL_INTEGER] = KIND_INT,   [COL_REAL] = KIND_DOUBLE,
        [COL_STRING] = KIND_STRING,      [COL_BINARY] = KIND_BINARY, [COL_DATE] = KIND_DATE,
        [COL_TIMESTAMP] = KIND_TIMESTAMP};
    const col_type *type = plain_type(b, kinds[literal->kind]);
    col_value value = {.str = {literal->bytes, literal->size}};
    switch (literal->kind) {
    case COL_NULL: return bind_constant(b, &null_type, (col_datum){.is_null = true}, out);
    case COL_DECIMAL: return bind_decimal_literal(b, value.str, out);
    case COL_BOOLEAN: value.boolean = literal->integer != 0; break;
    case COL_REAL: value.f64 = literal->real; break;
    case COL_TIMESTAMP: value.i128 = timestamp_make(literal->integer, literal->nanos); break;
    case COL_INTEGER:
        if (!integer_fits(type, literal->integer)) type = plain_type(b, KIND_BIGINT);
        return keep_node(b,
                         &(col_expr){.kind = EXPR_CONSTANT,
                                     .is_literal = true,
                                     .type = type,
                                     .datum.value.i64 = literal->integer},
                         out);
    case COL_DATE: value.i64 = literal->integer; break;
    default: break;
    }
    return bind_constant(b, type, (col_datum){.value = value}, out);
}

static col_status bind_slot(col_binder *b, const col_syntax *syntax, const col_type *type,
                            uint32_t slot, const col_expr **out) {
    col_expr model = {.kind = EXPR_COLUMN, .type = type, .slot_count = 1, .slots = {slot}};
    COL_TRY(syntax_copy(b->arena, syntax, &model.source, b->err));
    return keep_node(b, &model, out);
}

static col_status bind_column(col_binder *b, const col_syntax *syntax, const col_expr **out) {
    const col_type *column;
    col_status status = syntax_find_column(syntax, b->schema, &column, b->err);
    for (size_t i = 0; status != COL_OK && i < b->alias_count; i++) {
        if (!names_match(str_from(b->aliases[i].alias), str_from(syntax->name))) continue;
        col_binder without_aliases = *b;
        without_aliases.alias_count = 0;
        return bind_syntax(&without_aliases, b->aliases[i].syntax, out);
    }
    COL_TRY(status);
    if (!b->scope)
        return col_fail(b->err, COL_EINVAL,
                        "column \"%s\" must be in GROUP BY or inside an aggregate such as min()",
                        syntax->name);
    uint32_t slot;
    COL_TRY(scope_slot(b->arena, b->scope, column, &slot, b->err));
    return bind_slot(b, syntax, column, slot, out);
}

/* ---- The walk ---- */

static col_status bind_written_cast(col_binder *b, const col_type *written, const col_expr **expr) {
    col_type *type;
    ARENA_ARRAY(type, b->arena, 1, b->err);
    COL_TRY(type_copy(b->arena, written, type, b->err));
    type->node_count = 1;
    return bind_cast(b, type, expr);
}

/* BETWEEN and IN are comparisons joined by AND and by OR. */
static col_status bind_comparisons(col_binder *b, bool between, const col_expr **operands,
                                   size_t count, const col_expr **out) {
    for (size_t i = 1; i < count; i++) {
        col_comparison comparison = !between ? COL_EQ : i == 1 ? COL_GE : COL_LE;
        COL_TRY(bind_compare(b, operands[0], comparison, operands[i], &operands[i]));
    }
    return bind_junction(b, between ? EXPR_AND : EXPR_OR, operands + 1, count - 1, out);
}

static col_status bind_logic(col_binder *b, col_syntax_kind kind, const col_expr **operands,
                             size_t count, const col_expr **out) {
    for (size_t i = 0; i < count; i++)
        COL_TRY(bind_as_condition(b, operator_table[kind].symbol, &operands[i]));
    if (kind == SYNTAX_NOT) return bind_not(b, operands[0], out);
    return bind_junction(b, kind == SYNTAX_AND ? EXPR_AND : EXPR_OR, operands, count, out);
}

col_status bind_syntax(col_binder *b, const col_syntax *syntax, const col_expr **out) {
    if (syntax->kind == SYNTAX_LITERAL) return bind_literal(b, &syntax->literal, out);
    for (uint32_t i = 0; i < b->computed_count; i++)
        if (syntax_equal(b->schema, syntax, b->computed[i].syntax))
            return bind_slot(b, syntax, b->computed[i].type, i, out);
    if (syntax->kind == SYNTAX_COLUMN) return bind_column(b, syntax, out);
    col_expr_kind function = EXPR_NEGATE;
    if (syntax->kind == SYNTAX_CALL) COL_TRY(bind_function_name(b, syntax, &function));

    size_t count = syntax->operand_count;
    const col_expr **operands;
    ARENA_ARRAY(operands, b->arena, count, b->err);
    for (size_t i = 0; i < count; i++) COL_TRY(bind_syntax(b, syntax->operands[i], &operands[i]));

    switch (syntax->kind) {
    case SYNTAX_CALL:
    case SYNTAX_NEGATE: return bind_function(b, function, operands, count, out);
    case SYNTAX_CAST: *out = operands[0]; return bind_written_cast(b, syntax->type, out);
    case SYNTAX_CASE: return bind_choice(b, EXPR_CASE, operands, count, out);
    case SYNTAX_COMPARE: return bind_compare(b, operands[0], syntax->comparison, operands[1], out);
    case SYNTAX_BETWEEN:
    case SYNTAX_IN:
        return bind_comparisons(b, syntax->kind == SYNTAX_BETWEEN, operands, count, out);
    case SYNTAX_LIKE: return bind_like(b, operands, out);
    case SYNTAX_IS_NULL:
        return bind_node(b, (col_expr){.kind = EXPR_IS_NULL, .type = plain_type(b, KIND_BOOLEAN)},
                         operands, 1, out);
    case SYNTAX_NOT:
    case SYNTAX_AND:
    case SYNTAX_OR: return bind_logic(b, syntax->kind, operands, count, out);
    default:
        return bind_arithmetic(b, (col_expr_kind)(EXPR_ADD + (syntax->kind - SYNTAX_ADD)), operands,
                               out);
    }
}

col_status expr_bind(col_arena *arena, const col_syntax *syntax, col_scope *scope,
                     const col_expr **out, col_error *err) {
    col_binder b = {.arena = arena, .err = err, .schema = scope->schema, .scope = scope};
    COL_TRY(binder_start(&b));
    return bind_syntax(&b, syntax, out);
}

col_status expr_bind_computed(col_arena *arena, const col_syntax *syntax, const col_type *schema,
                              const col_computed *computed, size_t count, const col_expr **out,
                              col_error *err) {
    col_binder b = {.arena = arena,
                    .err = err,
                    .schema = schema,
                    .computed = computed,
                    .computed_count = count};
    COL_TRY(binder_start(&b));
    return bind_syntax(&b, syntax, out);
}

const col_type *expr_type(const col_expr *expr) {
    return expr->type;
}

bool expr_can_fail(const col_expr *expr) {
    return expr->can_fail;
}

bool expr_is_slot(const col_expr *expr, uint32_t *slot) {
    *slot = expr->slots[0];
    return expr->kind == EXPR_COLUMN;
}

bool expr_is_constant(const col_expr *expr, col_datum *datum) {
    *datum = expr->datum;
    return expr->kind == EXPR_CONSTANT;
}
