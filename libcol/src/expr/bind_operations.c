/* Spark's rules for the types of casts, arithmetic, functions and CASE. */
#include "expr/bind.h"
#include "type/number.h"

enum { LEAST_KEPT_SCALE = 6, FEWEST_PLACES = -20 };

/* ---- Casts ---- */

col_status bind_cast(col_binder *b, const col_type *to, const col_expr **expr) {
    const col_type *from = (*expr)->type;
    if (from != &null_type && !(*expr)->is_literal && type_equal(from, to)) return COL_OK;
    if (!cast_exists(from, to))
        return col_fail(b->err, COL_EINVAL, "cannot cast %s to %s", TYPE_NAME(from), TYPE_NAME(to));
    col_expr model = {.kind = EXPR_CAST,
                      .type = to,
                      .can_fail = cast_can_fail(from, to),
                      .prints = from->form != FORM_STR && to->form == FORM_STR};
    return bind_node(b, model, expr, 1, expr);
}

col_status bind_coerce(col_binder *b, const col_type *to, const col_expr **expr) {
    const col_expr *given = *expr;
    col_value value;
    if (given->kind == EXPR_CONSTANT && !given->datum.is_null && type_is_text(given->type) &&
        to->form < FORM_STR && !cast_to_fixed(given->type, &given->datum.value, to, &value))
        return col_fail(b->err, COL_EINVAL, "'%.*s' is not a valid %s",
                        STR_QUOTE(given->datum.value.str),
                        type_is_number(to) ? "number" : TYPE_NAME(to));
    return bind_cast(b, to, expr);
}

/* What text becomes when it meets a type. */
static const col_type *type_for_text(const col_binder *b, const col_type *other) {
    if (type_is_text(other)) return plain_type(b, KIND_STRING);
    if (type_is_number(other))
        return plain_type(b, type_is_integer(other) ? KIND_BIGINT : KIND_DOUBLE);
    return other;
}

col_status bind_common_type(col_binder *b, const col_type *first, const col_type *second,
                            const col_type **out) {
    *out = NULL;
    if (!type_is_flat(first) || !type_is_flat(second)) return COL_OK;
    if (first == &null_type || second == &null_type || type_equal(first, second)) {
        *out = first == &null_type ? second : first;
    } else if (type_is_text(first) || type_is_text(second)) {
        *out = type_for_text(b, type_is_text(first) ? second : first);
    } else if (type_is_integer(first) && type_is_integer(second)) {
        *out = first->kind > second->kind ? first : second;
    } else if (type_is_exact(first) && type_is_exact(second)) {
        unsigned whole = COL_MAX(type_whole_digits(first), type_whole_digits(second));
        unsigned scale =
            COL_MIN((unsigned)COL_MAX(first->scale, second->scale), DECIMAL_MAX_DIGITS - whole);
        return bind_decimal_type(b, whole + scale, scale, out);
    } else if (type_is_number(first) && type_is_number(second)) {
        *out = plain_type(b, KIND_DOUBLE);
    } else if (type_is_time(first) && type_is_time(second)) {
        *out = plain_type(b, first->kind == KIND_INSTANT || second->kind == KIND_INSTANT
                                 ? KIND_INSTANT
                                 : KIND_TIMESTAMP);
    }
    return COL_OK;
}

/* ---- Arithmetic ---- */

/* Beside a decimal, an integer literal counts only the digits that it has. */
static col_status narrow_constant(col_binder *b, const col_expr **expr) {
    if (!(*expr)->is_literal) return COL_OK;
    unsigned digits = 1;
    while (!decimal_fits((*expr)->datum.value.i64, digits)) digits++;
    const col_type *type;
    COL_TRY(bind_decimal_type(b, digits, 0, &type));
    return bind_cast(b, type, expr);
}

static col_status type_decimal_arithmetic(col_binder *b, col_expr *model,
                                          const col_expr **operands) {
    COL_TRY(narrow_constant(b, &operands[0]));
    COL_TRY(narrow_constant(b, &operands[1]));
    unsigned w1 = type_whole_digits(operands[0]->type), s1 = operands[0]->type->scale;
    unsigned w2 = type_whole_digits(operands[1]->type), s2 = operands[1]->type->scale;
    unsigned whole = COL_MAX(w1, w2) + 1, scale = COL_MAX(s1, s2);
    if (model->kind == EXPR_MULTIPLY) whole = w1 + w2 + 1, scale = s1 + s2;
    if (model->kind == EXPR_DIVIDE)
        whole = w1 + s2, scale = COL_MAX(LEAST_KEPT_SCALE, s1 + w2 + s2 + 1);
    if (model->kind == EXPR_REMAINDER) whole = COL_MIN(w1, w2);

    bool cut = whole + scale > DECIMAL_MAX_DIGITS; /* The fraction gives way first. */
    model->can_fail = cut || model->kind >= EXPR_DIVIDE;
    if (cut)
        scale = COL_MAX(DECIMAL_MAX_DIGITS - COL_MIN(whole, DECIMAL_MAX_DIGITS),
                        COL_MIN(scale, LEAST_KEPT_SCALE));
    COL_TRY(bind_decimal_type(b, COL_MIN(whole + scale, DECIMAL_MAX_DIGITS), scale, &model->type));

    /* Sums run fastest on operands that have the result's scale already. */
    for (size_t i = 0; i < 2 && !cut && model->kind <= EXPR_SUBTRACT; i++)
        if (operands[i]->type->scale != scale) COL_TRY(bind_cast(b, model->type, &operands[i]));
    return COL_OK;
}

/* A date plus or minus days, or the days between two dates. */
static const col_type *date_arithmetic_type(const col_binder *b, col_expr_kind kind,
                                            const col_type *left, const col_type *right) {
    if (kind > EXPR_SUBTRACT) return NULL;
    if (left->kind == KIND_DATE && type_is_integer(right)) return plain_type(b, KIND_DATE);
    if (right->kind != KIND_DATE) return NULL;
    if (kind == EXPR_ADD) return type_is_integer(left) ? plain_type(b, KIND_DATE) : NULL;
    return left->kind == KIND_DATE ? plain_type(b, KIND_INT) : NULL;
}

col_status bind_arithmetic(col_binder *b, col_expr_kind kind, const col_expr **operands,
                           const col_expr **out) {
    for (size_t i = 0; i < 2; i++) {
        const col_type *other = operands[1 - i]->type;
        if (operands[i]->type == &null_type)
            COL_TRY(bind_cast(b, type_is_number(other) ? other : plain_type(b, KIND_INT),
                              &operands[i]));
        if (type_is_text(operands[i]->type))
            COL_TRY(bind_coerce(b, plain_type(b, KIND_DOUBLE), &operands[i]));
    }
    const col_type *left = operands[0]->type, *right = operands[1]->type;
    col_expr model = {
        .kind = kind, .can_fail = true, .type = date_arithmetic_type(b, kind, left, right)};
    if (model.type) return bind_node(b, model, operands, 2, out);
    if (!type_is_number(left) || !type_is_number(right))
        return col_fail(b->err, COL_EINVAL, "cannot compute %s %s %s", TYPE_NAME(left),
                        operator_table[SYNTAX_ADD + (kind - EXPR_ADD)].symbol, TYPE_NAME(right));

    bool integers = type_is_integer(left) && type_is_integer(right);
    if (integers && kind != EXPR_DIVIDE) {
        model.type = plain_type(b, COL_MAX(left->kind, right->kind));
    } else if (!integers && type_is_exact(left) && type_is_exact(right)) {
        COL_TRY(type_decimal_arithmetic(b, &model, operands));
    } else {
        bool floats = left->kind == KIND_FLOAT && right->kind == KIND_FLOAT && kind != EXPR_DIVIDE;
        model.type = plain_type(b, floats ? KIND_FLOAT : KIND_DOUBLE);
        model.can_fail = kind >= EXPR_DIVIDE;
        COL_TRY(bind_cast(b, model.type, &operands[0]));
        COL_TRY(bind_cast(b, model.type, &operands[1]));
    }
    return bind_node(b, model, operands, 2, out);
}

/* ---- Functions ---- */

static const struct {
    const char *name;
    col_expr_kind kind;
    size_t least, most;
} functions[] = {
    {"abs", EXPR_ABS, 1, 1},       {"coalesce", EXPR_COALESCE, 1, SIZE_MAX},
    {"day", EXPR_DAY, 1, 1},       {"hour", EXPR_HOUR, 1, 1},
    {"length", EXPR_LENGTH, 1, 1}, {"lower", EXPR_LOWER, 1, 1},
    {"month", EXPR_MONTH, 1, 1},   {"round", EXPR_ROUND, 1, 2},
    {"substr", EXPR_SUBSTR, 2, 3}, {"substring", EXPR_SUBSTR, 2, 3},
    {"upper", EXPR_UPPER, 1, 1},   {"year", EXPR_YEAR, 1, 1},
};

const char *function_name(col_expr_kind kind) {
    for (size_t i = 0; i < COL_COUNT(functions); i++)
        if (functions[i].kind == kind) return functions[i].name;
    return NULL;
}

static col_status fail_unknown_function(col_binder *b, const char *name) {
    const char *known = functions[0].name;
    for (size_t i = 1; i < COL_COUNT(functions); i++)
        COL_TRY_ALLOC(known = arena_printf(b->arena, "%s, %s", known, functions[i].name), b->err);
    for (size_t i = 0; i < AGGREGATE_NAME_COUNT; i++)
        COL_TRY_ALLOC(known = arena_printf(b->arena, "%s%s %s", known,
                                           i ? "," : ", and the aggregates", aggregate_names[i]),
                      b->err);
    return col_fail(b->err, COL_EINVAL, "there is no function %.120s(); there are %s", name, known);
}

col_status bind_function_name(col_binder *b, const col_syntax *call, col_expr_kind *out) {
    if (syntax_is_aggregate(call))
        return col_fail(b->err, COL_EINVAL, "the aggregate %s() is not allowed here", call->name);
    size_t i = 0;
    while (i < COL_COUNT(functions) && strcmp(functions[i].name, call->name) != 0) i++;
    if (i == COL_COUNT(functions)) return fail_unknown_function(b, call->name);
    size_t least = functions[i].least, most = functions[i].most;
    if (call->distinct)
        return col_fail(b->err, COL_EINVAL, "%s() does not take DISTINCT", call->name);
    *out = functions[i].kind;
    if (call->operand_count >= least && call->operand_count <= most) return COL_OK;
    if (least == most) return col_fail(b->err, COL_EINVAL, "%s() takes one argument", call->name);
    return col_fail(b->err, COL_EINVAL, "%s() takes %zu or %zu arguments", call->name, least, most);
}

/* Checks an argument that `fits`, or reads text as the given kind. */
static col_status expect(col_binder *b, col_expr_kind function, bool fits, col_kind from_text,
                         const char *wanted, const col_expr **argument) {
    if (fits) return COL_OK;
    if (type_is_text((*argument)->type)) return bind_coerce(b, plain_type(b, from_text), argument);
    const char *name = function_name(function);
    return col_fail(b->err, COL_EINVAL, "%s%s needs %s, not %s", name ? name : "-",
                    name ? "()" : "", wanted, TYPE_NAME((*argument)->type));
}

static col_status type_round(col_binder *b, col_expr *model, const col_expr **operands,
                             size_t count) {
    int64_t places = 0;
    if (count > 1) {
        COL_TRY(expect(b, EXPR_ROUND, type_is_integer(operands[1]->type), KIND_INT,
                       "a whole number of places", &operands[1]));
        places = operands[1]->datum.value.i64;
        if (operands[1]->kind != EXPR_CONSTANT || places < FEWEST_PLACES ||
            places > DECIMAL_MAX_DIGITS)
            return col_fail(b->err, COL_EINVAL,
                            "round() needs a constant number of places, from %d to %d",
                            FEWEST_PLACES, DECIMAL_MAX_DIGITS);
    }
    const col_type *type = model->type;
    model->can_fail = type_is_exact(type) && places < 0;
    if (type->kind != KIND_DECIMAL) return COL_OK;
    int64_t scale = COL_MAX(COL_MIN(places, type->scale), 0);
    int64_t whole = COL_MAX((int64_t)type_whole_digits(type), -places) + 1;
    return bind_decimal_type(b, (unsigned)COL_MIN(whole + scale, DECIMAL_MAX_DIGITS),
                             (unsigned)scale, &model->type);
}

static col_status type_text_function(col_binder *b, col_expr *model, const col_expr **operands,
                                     size_t count) {
    const col_type *type = operands[0]->type;
    bool bytewise =
        type->kind == KIND_BINARY && (model->kind == EXPR_LENGTH || model->kind == EXPR_SUBSTR);
    if (!type_is_flat(type))
        return expect(b, model->kind, false, KIND_STRING, "text", &operands[0]);
    if (!bytewise && !type_is_text(type))
        COL_TRY(bind_cast(b, plain_type(b, KIND_STRING), &operands[0]));
    for (size_t i = 1; i < count; i++)
        COL_TRY(expect(b, model->kind, type_is_integer(operands[i]->type), KIND_INT,
                       "a whole number", &operands[i]));
    if (model->kind != EXPR_LENGTH)
        model->type = plain_type(b, bytewise ? KIND_BINARY : KIND_STRING);
    return COL_OK;
}

col_status bind_function(col_binder *b, col_expr_kind kind, const col_expr **operands, size_t count,
                         const col_expr **out) {
    col_expr model = {.kind = kind, .type = plain_type(b, KIND_INT)};
    const col_type *type = operands[0]->type;
    switch (kind) {
    case EXPR_COALESCE: return bind_choice(b, kind, operands, count, out);
    case EXPR_NEGATE:
    case EXPR_ABS:
    case EXPR_ROUND:
        COL_TRY(expect(b, kind, type_is_number(type), KIND_DOUBLE, "a number", &operands[0]));
        model.type = operands[0]->type;
        model.can_fail = type_is_integer(model.type);
        if (kind == EXPR_ROUND) COL_TRY(type_round(b, &model, operands, count));
        break;
    case EXPR_YEAR:
    case EXPR_MONTH:
    case EXPR_DAY:
    case EXPR_HOUR:
        COL_TRY(expect(b, kind, type_is_time(type), KIND_TIMESTAMP, "a date or a timestamp",
                       &operands[0]));
        if (kind == EXPR_HOUR && type->kind == KIND_DATE)
            COL_TRY(bind_cast(b, plain_type(b, KIND_TIMESTAMP), &operands[0]));
        break;
    default: COL_TRY(type_text_function(b, &model, operands, count));
    }
    return bind_node(b, model, operands, count, out);
}

/* ---- CASE and COALESCE ---- */

static bool is_guard(col_expr_kind kind, size_t index, size_t count) {
    return kind == EXPR_CASE && index % 2 == 0 && index + 1 < count;
}

col_status bind_choice(col_binder *b, col_expr_kind kind, const col_expr **operands, size_t count,
                       const col_expr **out) {
    const char *name = kind == EXPR_CASE ? "CASE" : "coalesce()";
    const col_type *type = &null_type;
    for (size_t i = 0; i < count; i++) {
        if (is_guard(kind, i, count)) continue;
        const col_type *so_far = type, *next = operands[i]->type;
        if (!type_is_flat(next))
            return col_fail(b->err, COL_EINVAL, "%s cannot yield a nested type such as %s", name,
                            TYPE_NAME(next));
        COL_TRY(bind_common_type(b, so_far, next, &type));
        if (!type)
            return col_fail(b->err, COL_EINVAL, "%s cannot yield both %s and %s", name,
                            TYPE_NAME(so_far), TYPE_NAME(next));
    }
    for (size_t i = 0; i < count; i++)
        COL_TRY(is_guard(kind, i, count) ? bind_as_condition(b, "WHEN", &operands[i])
                                         : bind_coerce(b, type, &operands[i]));
    return bind_node(b, (col_expr){.kind = kind, .type = type}, operands, count, out);
}
