/* Random conditions, with constants at and next to the data's own values. Each is written as SQL
 * and worked out for every row in the same step. */
#include <time.h>

#include "expr/lexer.h"
#include "pushdown/model.h"

typedef enum { AS_EXACT, AS_REAL, AS_BYTES, AS_UNPADDED, AS_NUMBER_IN_TEXT } order;

typedef struct { /* One side of a comparison. */
    const char *sql;
    col_type type;
    const cell *cells;
    size_t step; /* 0 for a constant. */
    bool odd_numbers;
} term;

static bool one_in(predicate *p, uint64_t odds) {
    return random_below(p->seed, odds) == 0;
}

static void *per_row(predicate *p, size_t size) {
    return arena_zalloc(&p->arena, p->model->rows, size);
}

static bool is_exact(const col_type *type) {
    return type_is_integer(type) || type->kind == KIND_DECIMAL;
}

static bool is_time(const col_type *type) {
    return type->kind == KIND_DATE || type_is_timestamp(type);
}

static bool starts_character(char byte) {
    return ((uint8_t)byte & 0xc0) != 0x80;
}

/* ---- Meaning ---- */

static col_str without_padding(col_str text) {
    while (text.len && text.ptr[text.len - 1] == ' ') text.len--;
    return text;
}

static int compare_cells(order how, const cell *a, const cell *b) {
    if (how == AS_BYTES) return str_compare(a->value.str, b->value.str);
    if (how == AS_UNPADDED)
        return str_compare(without_padding(a->value.str), without_padding(b->value.str));
    if (how == AS_REAL && (isnan(a->real) || isnan(b->real)))
        return !isnan(b->real) - !isnan(a->real);
    if (how == AS_REAL) return (a->real > b->real) - (a->real < b->real);
    if (a->whole != b->whole) return a->whole < b->whole ? -1 : 1;
    return (a->fraction > b->fraction) - (a->fraction < b->fraction);
}

/* False if SQL cannot compare the two, or the model cannot. */
static bool order_between(const term *a, const term *b, order *out) {
    const col_type *x = &a->type, *y = &b->type;
    if (type_is_text(x) && is_exact(y))
        *out = AS_NUMBER_IN_TEXT;
    else if (x->form == FORM_STR)
        *out = x->kind == KIND_CHAR || y->kind == KIND_CHAR ? AS_UNPADDED : AS_BYTES;
    else
        *out = x->form == FORM_F64 || y->form == FORM_F64 ? AS_REAL : AS_EXACT;
    if (type_is_text(x)) return type_is_text(y) || (is_exact(y) && !a->odd_numbers);
    if (is_exact(x) || x->form == FORM_F64) return is_exact(y) || y->form == FORM_F64;
    return is_time(x) ? is_time(y) : x->kind == y->kind && type_is_flat(x);
}

static truth *compare_terms(predicate *p, const term *a, col_comparison op, const term *b) {
    truth *truths = per_row(p, sizeof *truths);
    order how;
    assert_true(order_between(a, b, &how));
    for (size_t row = 0; row < p->model->rows; row++) {
        const cell *x = &a->cells[row], *y = &b->cells[row * b->step];
        truths[row] = IS_NULL;
        if (x->is_null || y->is_null || (how == AS_NUMBER_IN_TEXT && !x->is_number)) continue;
        int sign = compare_cells(how, x, y);
        bool holds[] = {sign == 0, sign != 0, sign<0, sign <= 0, sign> 0, sign >= 0};
        truths[row] = holds[op] ? IS_TRUE : IS_FALSE;
    }
    return truths;
}

static truth *combine(predicate *p, truth *into, bool is_and, const truth *other) {
    for (size_t row = 0; row < p->model->rows; row++)
        into[row] = is_and ? COL_MIN(into[row], other[row]) : COL_MAX(into[row], other[row]);
    return into;
}

static truth *negate_if(predicate *p, bool negated, truth *truths) {
    for (size_t row = 0; negated && row < p->model->rows; row++)
        truths[row] = IS_TRUE - truths[row];
    return truths;
}

static bool is_like(const char *text, const char *end, const char *pattern) {
    if (!*pattern) return text == end;
    if (*pattern == '%') {
        while (!is_like(text, end, pattern + 1))
            if (text++ == end) return false;
        return true;
    }
    if (text == end) return false;
    if (*pattern == '_') {
        do text++;
        while (text < end && !starts_character(*text));
        return is_like(text, end, pattern + 1);
    }
    pattern += *pattern == '\\';
    return *text == *pattern && is_like(text + 1, end, pattern + 1);
}

/* ---- Constants ---- */

static term constant(predicate *p, col_type type, col_value value) {
    cell *c = arena_alloc(&p->arena, 1, sizeof *c);
    *c = cell_of(&type, value);
    col_buf sql = {0};
    if (type_is_text(&type))
        sql_print_string(value.str, &sql);
    else
        value_print(&type, &value, &sql);
    const char *text = arena_strdup(&p->arena, buf_cstr(&sql));
    buf_free(&sql);
    if (type.kind == KIND_BINARY) text = arena_printf(&p->arena, "X'%s'", text);
    if (type.form == FORM_F64) text = arena_printf(&p->arena, "CAST('%s' AS double)", text);
    if (is_time(&type)) text = arena_printf(&p->arena, "%s '%s'", kind_table[type.kind].name, text);
    return (term){.sql = text, .type = type, .cells = c};
}

static cell some_cell(predicate *p, const term *t) {
    for (int tries = 0; tries < 20; tries++) {
        const cell *c = &t->cells[random_below(p->seed, p->model->rows)];
        if (!c->is_null) return *c;
    }
    return cell_of(&t->type,
                   t->type.form == FORM_STR ? (col_value){.str = {"", 0}} : (col_value){.i128 = 0});
}

static int nudge(predicate *p) {
    return one_in(p, 2) ? 0 : (int)random_below(p->seed, 3) - 1;
}

static term exact_near(predicate *p, col_i128 unscaled, unsigned scale) {
    col_i128 limit = powers_of_ten[DECIMAL_MAX_DIGITS] - 1;
    if (one_in(p, 4) && scale < DECIMAL_MAX_DIGITS && unscaled < limit / 10 &&
        unscaled > -limit / 10) {
        unscaled *= 10;
        scale++;
    } else if (one_in(p, 6) && scale) {
        unscaled /= 10;
        scale--;
    }
    unscaled += nudge(p);
    return constant(p, type_decimal(DECIMAL_MAX_DIGITS, scale),
                    (col_value){.i128 = COL_MAX(COL_MIN(unscaled, limit), -limit)});
}

static term real_near(predicate *p, double real) {
    static const double edges[] = {0.0, -0.0, NAN, INFINITY, -INFINITY, 1e300, 0.1};
    int direction = nudge(p);
    if (direction) real = nextafter(real, direction * (double)INFINITY);
    if (one_in(p, 8)) real = edges[random_below(p->seed, COL_COUNT(edges))];
    return constant(p, type_make(KIND_DOUBLE), (col_value){.f64 = real});
}

static term time_near(predicate *p, const cell *c, bool as_date) {
    const int64_t farthest = (int64_t)1 << 40;
    int64_t seconds = (int64_t)COL_MAX(COL_MIN(c->whole, farthest), -farthest);
    if (as_date)
        return constant(p, type_make(KIND_DATE), (col_value){.i64 = seconds / 86400 + nudge(p)});
    int64_t nanos = (int64_t)c->fraction + nudge(p) * (one_in(p, 2) ? 1 : 1000000);
    int carry = (nanos >= 1000000000) - (nanos < 0);
    return constant(p, type_make(KIND_TIMESTAMP),
                    (col_value){.i128 = timestamp_make(seconds + carry,
                                                       (uint32_t)(nanos - carry * 1000000000))});
}

static term string_near(predicate *p, col_kind kind, col_str text) {
    static const char *const endings[] = {" ", "\t", "a", "～", "😀"};
    if (one_in(p, 4)) text.len = random_below(p->seed, text.len + 1);
    const char *ending = one_in(p, 5) ? endings[random_below(p->seed, COL_COUNT(endings))] : "";
    return constant(p, type_make(kind),
                    (col_value){.str = str_from(arena_printf(&p->arena, "%.*s%s", (int)text.len,
                                                             text.ptr, ending))});
}

static term constant_near(predicate *p, const term *t) {
    cell c = some_cell(p, t);
    const col_type *type = &t->type;
    term near;
    if (type_is_text(type) && c.is_number && !t->odd_numbers && one_in(p, 2))
        near = exact_near(p, c.whole, 0);
    else if (type->form == FORM_STR)
        near = string_near(p, type_is_text(type) ? KIND_STRING : KIND_BINARY, c.value.str);
    else if (type->form == FORM_BOOL)
        near = constant(p, *type, (col_value){.boolean = one_in(p, 2)});
    else if (is_time(type))
        near = time_near(p, &c, (type->kind == KIND_DATE) != one_in(p, 5));
    else if (type->form == FORM_F64 && one_in(p, 6) && fabs(c.real) < 1e15)
        near = exact_near(p, (int64_t)(c.real * 10), 1);
    else if (type->form == FORM_F64 || one_in(p, 8))
        near = real_near(p, c.real);
    else
        near = exact_near(p, type->form == FORM_I64 ? c.value.i64 : c.value.i128, type->scale);

    if (one_in(p, 40)) {
        static const cell null = {.is_null = true};
        near.sql = "NULL";
        near.cells = &null;
    } else if (is_exact(type) && is_exact(&near.type) && one_in(p, 10)) {
        near.sql = arena_printf(&p->arena, "'%s'", near.sql);
    }
    return near;
}

/* ---- Columns, and functions of them ---- */

static term some_column(predicate *p) {
    size_t index = random_below(p->seed, p->model->column_count);
    const model_column *column = &p->model->columns[index];
    p->columns_used |= (uint64_t)1 << index;
    return (term){column->sql, *column->type, column->cells, 1, column->odd_numbers};
}

static cell whole_number(int64_t number) {
    return (cell){.value.i64 = number, .whole = number, .real = (double)number};
}

typedef enum { YEAR, MONTH, TO_DATE, LENGTH, TO_DOUBLE } function;

static cell apply(function f, const cell *c) {
    if (f == TO_DOUBLE) return (cell){.value.f64 = c->real, .real = c->real};
    if (f == LENGTH) {
        int64_t length = 0;
        for (size_t i = 0; i < c->value.str.len; i++)
            length += starts_character(c->value.str.ptr[i]);
        return whole_number(length);
    }
    time_t seconds = (time_t)c->whole;
    struct tm parts = {0};
    gmtime_r(&seconds, &parts);
    if (f != TO_DATE)
        return whole_number(f == YEAR ? parts.tm_year + (int64_t)1900 : parts.tm_mon + 1);
    return (cell){.whole = seconds - parts.tm_hour * 3600 - parts.tm_min * 60 - parts.tm_sec};
}

static term with_function(predicate *p, term t) {
    static const struct {
        const char *before, *after;
        col_kind kind;
    } functions[] = {{"year(", ")", KIND_INT},
                     {"month(", ")", KIND_INT},
                     {"CAST(", " AS date)", KIND_DATE},
                     {"length(", ")", KIND_INT},
                     {"CAST(", " AS double)", KIND_DOUBLE}};
    if (!is_time(&t.type) && !type_is_text(&t.type) && !is_exact(&t.type)) return t;
    function f = is_time(&t.type)    ? (function)random_below(p->seed, 3)
                 : is_exact(&t.type) ? TO_DOUBLE
                                     : LENGTH;
    cell *cells = per_row(p, sizeof *cells);
    for (size_t row = 0; row < p->model->rows; row++) {
        if (is_time(&t.type) && llabs((int64_t)t.cells[row].whole / 86400) > INT32_MAX) return t;
        cells[row] = t.cells[row].is_null ? t.cells[row] : apply(f, &t.cells[row]);
    }
    return (term){arena_printf(&p->arena, "%s%s%s", functions[f].before, t.sql, functions[f].after),
                  type_make(functions[f].kind), cells, 1, false};
}

static term with_default(predicate *p, term t) {
    if (!type_is_integer(&t.type) && t.type.kind != KIND_DOUBLE) return t;
    term fallback = constant(p, t.type, some_cell(p, &t).value);
    cell *cells = per_row(p, sizeof *cells);
    for (size_t row = 0; row < p->model->rows; row++)
        cells[row] = t.cells[row].is_null ? *fallback.cells : t.cells[row];
    return (term){arena_printf(&p->arena, "coalesce(%s, %s)", t.sql, fallback.sql), t.type, cells,
                  1, false};
}

/* ---- Tests ---- */

static truth *random_comparison(predicate *p, const term *t) {
    static const char *const symbols[] = {"=", "<>", "<", "<=", ">", ">="};
    static const char *const mirrored[] = {"=", "!=", ">", ">=", "<", "<="};
    col_comparison op = one_in(p, 3) ? COL_EQ : (col_comparison)random_below(p->seed, 6);
    term other = some_column(p);
    order how;
    if (!one_in(p, 3) || !order_between(t, &other, &how)) other = constant_near(p, t);
    if (one_in(p, 4))
        buf_printf(&p->sql, "%s %s %s", other.sql, mirrored[op], t->sql);
    else
        buf_printf(&p->sql, "%s %s %s", t->sql, symbols[op], other.sql);
    return compare_terms(p, t, op, &other);
}

static truth *random_between(predicate *p, const term *t) {
    term low = constant_near(p, t), high = constant_near(p, t);
    buf_printf(&p->sql, "BETWEEN %s AND %s", low.sql, high.sql);
    return combine(p, compare_terms(p, t, COL_GE, &low), true, compare_terms(p, t, COL_LE, &high));
}

static truth *random_in(predicate *p, const term *t) {
    truth *truths = per_row(p, sizeof *truths);
    for (size_t i = 0, count = 1 + random_below(p->seed, one_in(p, 3) ? 12 : 3); i < count; i++) {
        term candidate = constant_near(p, t);
        buf_printf(&p->sql, "%s%s", i ? ", " : "IN (", candidate.sql);
        combine(p, truths, false, compare_terms(p, t, COL_EQ, &candidate));
    }
    buf_push(&p->sql, ')');
    return truths;
}

/* A piece of a value, with a few of its characters turned into wildcards. */
static truth *random_like(predicate *p, const term *t) {
    col_str text = some_cell(p, t).value.str;
    size_t from = one_in(p, 3) ? random_below(p->seed, text.len + 1) : 0;
    size_t to = one_in(p, 3) ? text.len : from + random_below(p->seed, text.len - from + 1);
    if (from) to = COL_MIN(to, from + 12);
    size_t wildcard =
        one_in(p, 3) ? from + random_below(p->seed, COL_MIN(to - from, 12) + 1) : SIZE_MAX;
    char *pattern = arena_zalloc(&p->arena, 2 * (to - from) + 3, 1), *next = pattern;
    if (from || one_in(p, 10)) *next++ = '%';
    for (size_t i = from; i < to && text.ptr[i]; i++) {
        if (i == wildcard) {
            *next++ = text.len < 50 && one_in(p, 3) ? '%' : '_';
            while (i + 1 < to && !starts_character(text.ptr[i + 1])) i++;
            continue;
        }
        if (strchr("%_\\", text.ptr[i])) *next++ = '\\';
        *next++ = text.ptr[i];
    }
    if (!one_in(p, 4)) *next = '%';
    buf_puts(&p->sql, "LIKE ");
    sql_print_string(str_from(pattern), &p->sql);

    truth *truths = per_row(p, sizeof *truths);
    for (size_t row = 0; row < p->model->rows; row++) {
        col_str value = t->cells[row].value.str;
        truths[row] = t->cells[row].is_null                                ? IS_NULL
                      : is_like(value.ptr, value.ptr + value.len, pattern) ? IS_TRUE
                                                                           : IS_FALSE;
    }
    return truths;
}

static truth *random_test(predicate *p, term t) {
    if (one_in(p, 6)) t = with_function(p, t);
    if (one_in(p, 12)) t = with_default(p, t);
    if (type_is_flat(&t.type) && one_in(p, 2)) return random_comparison(p, &t);
    bool negated = one_in(p, 3);
    if (!type_is_flat(&t.type) || one_in(p, 6)) {
        buf_printf(&p->sql, "%s IS %sNULL", t.sql, negated ? "NOT " : "");
        truth *truths = per_row(p, sizeof *truths);
        for (size_t row = 0; row < p->model->rows; row++)
            truths[row] = t.cells[row].is_null ? IS_TRUE : IS_FALSE;
        return negate_if(p, negated, truths);
    }
    buf_printf(&p->sql, "%s %s", t.sql, negated ? "NOT " : "");
    if (type_is_text(&t.type) && one_in(p, 2)) return negate_if(p, negated, random_like(p, &t));
    return negate_if(p, negated, one_in(p, 2) ? random_in(p, &t) : random_between(p, &t));
}

/* Tests come back to one column often, since those are merged. */
static truth *random_tree(predicate *p, unsigned depth, const term *favourite) {
    if (!depth || one_in(p, 4)) return random_test(p, one_in(p, 2) ? *favourite : some_column(p));
    if (one_in(p, 12)) {
        const char *const words[] = {"CASE WHEN ", " THEN ", " ELSE "};
        truth *parts[COL_COUNT(words)];
        for (size_t i = 0; i < COL_COUNT(words); i++) {
            buf_puts(&p->sql, words[i]);
            parts[i] = random_tree(p, depth - 1, favourite);
        }
        buf_puts(&p->sql, " END");
        for (size_t row = 0; row < p->model->rows; row++)
            parts[0][row] = parts[parts[0][row] == IS_TRUE ? 1 : 2][row];
        return parts[0];
    }
    bool negated = one_in(p, 4), is_and = one_in(p, 2);
    buf_puts(&p->sql, negated ? "NOT (" : "(");
    truth *truths = random_tree(p, depth - 1, favourite);
    do {
        buf_puts(&p->sql, is_and ? " AND " : " OR ");
        combine(p, truths, is_and, random_tree(p, depth - 1, favourite));
    } while (one_in(p, 4));
    buf_push(&p->sql, ')');
    return negate_if(p, negated, truths);
}

truth *random_condition(predicate *p, unsigned depth) {
    term favourite = some_column(p);
    return random_tree(p, depth, &favourite);
}
