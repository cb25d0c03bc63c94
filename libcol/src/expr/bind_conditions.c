/* Binding comparisons, LIKE and logic into the normal form that tree.h describes. */
#include "expr/bind.h"
#include "type/calendar.h"

/* Of the operands of one AND or OR, this many can gather their tests into one set each. */
enum { MERGED_OPERANDS = 64 };

static col_expr condition_model(const col_binder *b, col_expr_kind kind) {
    return (col_expr){.kind = kind, .type = plain_type(b, KIND_BOOLEAN)};
}

static col_status bind_truth(col_binder *b, col_datum datum, const col_expr **out) {
    return bind_constant(b, plain_type(b, KIND_BOOLEAN), datum, out);
}

static col_status keep_ranges(col_binder *b, const col_ranges *set, col_expr *model) {
    COL_TRY_ALLOC(model->ranges = (void *)arena_copy(b->arena, set, sizeof *set), b->err);
    return COL_OK;
}

col_status bind_within(col_binder *b, const col_expr *operand, col_ranges set,
                       const col_expr **out) {
    col_expr model = condition_model(b, EXPR_WITHIN);
    COL_TRY(ranges_pull_back(b->arena, &operand, &set, b->err));
    COL_TRY(keep_ranges(b, &set, &model));
    return bind_node(b, model, &operand, 1, out);
}

/* ---- Comparisons ---- */

static col_status wrap_both(col_binder *b, col_expr_kind kind, const col_expr **sides) {
    for (size_t i = 0; i < 2; i++) {
        if (kind == EXPR_UNPAD && sides[i]->type->kind == KIND_CHAR) continue;
        col_expr model = {.kind = kind,
                          .type = plain_type(b, kind == EXPR_UNPAD ? KIND_STRING : KIND_BINARY)};
        COL_TRY(bind_node(b, model, &sides[i], 1, &sides[i]));
    }
    return COL_OK;
}

/* Beside a number, a quoted number is that number, with all its digits. */
static col_status unquote_number(col_binder *b, const col_expr **expr) {
    col_str text = text_trim((*expr)->datum.value.str);
    col_binder quiet = *b;
    quiet.err = NULL;
    col_status status = bind_literal(
        &quiet, &(col_scalar){.kind = COL_DECIMAL, .bytes = text.ptr, .size = text.len}, expr);
    if (status == COL_ENOMEM) return col_fail_memory(b->err);
    return status == COL_OK ? status : bind_coerce(b, plain_type(b, KIND_DOUBLE), expr);
}

/* Whether it is text that a cast to date could rob of a time of day. */
static bool may_hold_time(const col_expr *expr) {
    if (!type_is_text(expr->type)) return false;
    if (expr->kind != EXPR_CONSTANT) return true;
    col_str text = text_trim(expr->datum.value.str);
    col_value value;
    return !parse_date(text, &value.i64) && parse_timestamp(text, &value.i128);
}

/* Brings both sides to one form. Exact numbers keep their types, and are compared exactly. */
static col_status make_comparable(col_binder *b, const col_expr **sides) {
    for (size_t i = 0; i < 2; i++) {
        if (!type_is_text(sides[i]->type) || !type_is_number(sides[1 - i]->type)) continue;
        if (sides[i]->kind != EXPR_CONSTANT || sides[1 - i]->kind == EXPR_CONSTANT)
            return wrap_both(b, EXPR_NUMBER_KEY, sides);
        COL_TRY(unquote_number(b, &sides[i]));
    }
    const col_type *left = sides[0]->type, *right = sides[1]->type, *common;
    if (type_is_exact(left) && type_is_exact(right)) return COL_OK;
    if (type_is_text(left) && type_is_text(right))
        return left->kind == KIND_CHAR || right->kind == KIND_CHAR ? wrap_both(b, EXPR_UNPAD, sides)
                                                                   : COL_OK;
    COL_TRY(bind_common_type(b, left, right, &common));
    if (!common)
        return col_fail(
            b->err, COL_EINVAL, "cannot compare %s with %s%s", TYPE_NAME(left), TYPE_NAME(right),
            type_is_time(left) || type_is_time(right) ? "; a date goes in quotes, as '2024-01-31'"
                                                      : "");
    if (common->kind == KIND_DATE && (may_hold_time(sides[0]) || may_hold_time(sides[1])))
        common = plain_type(b, KIND_TIMESTAMP);
    COL_TRY(bind_coerce(b, common, &sides[0]));
    return bind_coerce(b, common, &sides[1]);
}

col_status bind_compare(col_binder *b, const col_expr *left, col_comparison comparison,
                        const col_expr *right, const col_expr **out) {
    static const col_comparison mirrored[] = {COL_EQ, COL_NE, COL_GT, COL_GE, COL_LT, COL_LE};
    const col_datum unknown = {.is_null = true};
    const col_expr *sides[] = {left, right};
    if (expr_is_null(left) || expr_is_null(right)) return bind_truth(b, unknown, out);
    COL_TRY(make_comparable(b, sides));
    if (expr_is_null(sides[0]) || expr_is_null(sides[1])) return bind_truth(b, unknown, out);

    bool constant_first = sides[1]->kind != EXPR_CONSTANT;
    const col_expr *operand = sides[constant_first], *constant = sides[!constant_first];
    if (constant->kind != EXPR_CONSTANT) {
        col_expr model = condition_model(b, EXPR_COMPARE);
        model.comparison = comparison;
        return bind_node(b, model, sides, 2, out);
    }
    col_ranges set;
    const col_type *from = constant->type, *to = operand->type;
    COL_TRY(ranges_compare(b->arena, from->form, constant_first ? mirrored[comparison] : comparison,
                           constant->datum.value, &set, b->err));
    if (from->form != to->form || from->scale != to->scale)
        COL_TRY(ranges_map(b->arena, &set, edge_rescale, from, to, b->err));
    return bind_within(b, operand, set, out);
}

col_status bind_like(col_binder *b, const col_expr **operands, const col_expr **out) {
    for (size_t i = 0; i < 2; i++) {
        if (!type_is_flat(operands[i]->type))
            return col_fail(b->err, COL_EINVAL, "LIKE needs text, not %s",
                            TYPE_NAME(operands[i]->type));
        if (operands[i]->type->form != FORM_STR)
            COL_TRY(bind_cast(b, plain_type(b, KIND_STRING), &operands[i]));
    }
    col_expr model = condition_model(b, EXPR_LIKE);
    if (operands[1]->kind != EXPR_CONSTANT) return bind_node(b, model, operands, 2, out);
    if (expr_is_null(operands[1])) return bind_truth(b, operands[1]->datum, out);

    col_pattern *pattern;
    col_ranges set;
    ARENA_ARRAY(pattern, b->arena, 1, b->err);
    COL_TRY(pattern_compile(b->arena, operands[1]->datum.value.str, pattern, b->err));
    if (pattern->kind == PATTERN_EXACT)
        COL_TRY(ranges_compare(b->arena, FORM_STR, COL_EQ, (col_value){.str = pattern->prefix},
                               &set, b->err));
    else
        COL_TRY(ranges_prefix(b->arena, pattern->prefix, &set, b->err));
    if (pattern->kind == PATTERN_EXACT || pattern->kind == PATTERN_PREFIX)
        return bind_within(b, operands[0], set, out);
    model.pattern = pattern;
    COL_TRY(keep_ranges(b, &set, &model));
    return bind_node(b, model, operands, 2, out);
}

/* ---- Logic ---- */

col_status expr_check_condition(const col_expr *expr, const char *clause, col_error *err) {
    if (expr->type->kind == KIND_BOOLEAN || expr->type == &null_type) return COL_OK;
    return col_fail(err, COL_EINVAL, "%s needs a condition, not a value of type %s", clause,
                    TYPE_NAME(expr->type));
}

col_status bind_as_condition(col_binder *b, const char *clause, const col_expr **expr) {
    COL_TRY(expr_check_condition(*expr, clause, b->err));
    if (expr_is_condition(*expr)) return COL_OK;
    const col_expr *yes;
    COL_TRY(bind_truth(b, (col_datum){.value.boolean = true}, &yes));
    return bind_compare(b, *expr, COL_EQ, yes, expr);
}

col_status bind_not(col_binder *b, const col_expr *operand, const col_expr **out) {
    static const col_comparison opposite[] = {COL_NE, COL_EQ, COL_GE, COL_GT, COL_LE, COL_LT};
    col_expr model = *operand;
    if (operand->kind == EXPR_CONSTANT) {
        model.datum.value.boolean = !model.datum.value.boolean;
        return bind_truth(b, model.datum, out);
    }
    if (expr_is_junction(operand)) {
        const col_expr **parts;
        ARENA_ARRAY(parts, b->arena, operand->operand_count, b->err);
        for (size_t i = 0; i < operand->operand_count; i++)
            COL_TRY(bind_not(b, operand->operands[i], &parts[i]));
        model.kind = operand->kind == EXPR_AND ? EXPR_OR : EXPR_AND;
        return bind_node(b, model, parts, operand->operand_count, out);
    }
    if (operand->kind == EXPR_WITHIN) {
        col_ranges complement = *operand->ranges;
        complement.starts_inside = !complement.starts_inside;
        COL_TRY(keep_ranges(b, &complement, &model));
    } else if (operand->kind == EXPR_COMPARE) {
        model.comparison = opposite[model.comparison];
    } else {
        model.negated = !model.negated;
    }
    return bind_node(b, model, operand->operands, operand->operand_count, out);
}

/* True only if the two surely give the same values. */
static bool same_values(const col_expr *a, const col_expr *b) {
    if (a == b) return true;
    if (a->kind != b->kind || expr_is_condition(a) || a->operand_count != b->operand_count)
        return false;
    if (a->kind == EXPR_COLUMN) return a->slots[0] == b->slots[0];
    if (!type_equal(a->type, b->type)) return false;
    if (a->kind == EXPR_CONSTANT) {
        const col_datum *x = &a->datum, *y = &b->datum;
        if (a->type->form == FORM_F64 && !signbit(x->value.f64) != !signbit(y->value.f64))
            return false;
        return x->is_null == y->is_null && value_compare(a->type->form, &x->value, &y->value) == 0;
    }
    for (size_t i = 0; i < a->operand_count; i++)
        if (!same_values(a->operands[i], b->operands[i])) return false;
    return true;
}

/* Merges into parts[first] the later tests of its operand, and closes the gaps that they leave. */
static col_status merge_tests(col_binder *b, col_expr_kind kind, const col_expr **parts,
                              size_t first, size_t *count, const col_ranges **sets) {
    const col_expr *operand = parts[first]->operands[0];
    size_t set_count = 1, kept = first + 1;
    sets[0] = parts[first]->ranges;
    for (size_t i = first + 1; i < *count; i++) {
        if (parts[i]->kind == EXPR_WITHIN && same_values(operand, parts[i]->operands[0]))
            sets[set_count++] = parts[i]->ranges;
        else
            parts[kept++] = parts[i];
    }
    *count = kept;
    if (set_count == 1) return COL_OK;
    col_ranges merged;
    COL_TRY(ranges_combine(b->arena, sets, set_count, kind == EXPR_AND ? set_count : 1, &merged,
                           b->err));
    return bind_within(b, operand, merged, &parts[first]);
}

col_status bind_junction(col_binder *b, col_expr_kind kind, const col_expr *const *operands,
                         size_t count, const col_expr **out) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += operands[i]->kind == kind ? operands[i]->operand_count : 1;
    const col_expr **parts;
    const col_ranges **sets;
    ARENA_ARRAY(parts, b->arena, total, b->err);
    ARENA_ARRAY(sets, b->arena, total, b->err);

    total = 0;
    for (size_t i = 0; i < count; i++) {
        const col_expr *operand = operands[i];
        if (operand->kind == kind) {
            for (size_t j = 0; j < operand->operand_count; j++)
                parts[total++] = operand->operands[j];
        } else if (operand->kind != EXPR_CONSTANT || operand->datum.is_null) {
            parts[total++] = operand;
        } else if (operand->datum.value.boolean == (kind == EXPR_OR)) {
            *out = operand;
            return COL_OK;
        }
    }
    for (size_t i = 0, merged = 0; i < total && merged < MERGED_OPERANDS; i++) {
        if (parts[i]->kind != EXPR_WITHIN) continue;
        COL_TRY(merge_tests(b, kind, parts, i, &total, sets));
        merged++;
    }
    if (total == 0) return bind_truth(b, (col_datum){.value.boolean = kind == EXPR_AND}, out);
    if (total > 1) return bind_node(b, condition_model(b, kind), parts, total, out);
    *out = parts[0];
    return COL_OK;
}
