/* Expressions put together with no regard for types. Those that bind must give the same on a whole
 * batch as on each row alone, and keep every promise that binding made about them. */
#include "expr/cast.h"
#include "expr/sql.h"
#include "expr/tree.h"
#include "support/rows.h"
#include "type/calendar.h"

enum { ROWS = 67, EXPRESSIONS = 12000 };

static const char SCHEMA[] =
    "a:tinyint,b:int,c:bigint,d:decimal(9,2),e:decimal(18,17),f:decimal(38,10),g:float,h:double,i:"
    "string,j:char(3),k:binary,l:boolean,m:date,n:timestamp,o:array<int>";
static const char *const LITERALS[] = {"0",
                                       "1",
                                       "-1",
                                       "3",
                                       "-128",
                                       "2147483647",
                                       "-9223372036854775808",
                                       "0.5",
                                       "-12.345",
                                       "99999999999999999999999999999999999999",
                                       "1e0",
                                       "-1e300",
                                       "''",
                                       "'12'",
                                       "'%a_'",
                                       "'2024-02-29'",
                                       "NULL",
                                       "TRUE",
                                       "X'ff'",
                                       "DATE '1969-12-31'",
                                       "TIMESTAMP '9999-12-31 23:59:59.5'"};
static const char *const TYPES[] = {"boolean", "smallint",     "bigint",         "float",
                                    "double",  "decimal(5,1)", "decimal(38,20)", "string",
                                    "char(2)", "binary",       "date",           "timestamp"};
/* $ is an operand and # a type. */
static const char *const SHAPES[] = {"$ + $",
                                     "$ - $",
                                     "$ * $",
                                     "$ / $",
                                     "$ % $",
                                     "- $",
                                     "CAST($ AS #)",
                                     "CAST($ AS #)",
                                     "CAST($ AS #) <= $",
                                     "abs($)",
                                     "round($)",
                                     "round($, 1)",
                                     "round($, -2)",
                                     "year($)",
                                     "day($)",
                                     "hour($)",
                                     "length($)",
                                     "upper($)",
                                     "substr($, $, $)",
                                     "coalesce($, $)",
                                     "CASE WHEN $ < $ THEN $ ELSE $ END",
                                     "$ = $",
                                     "$ > $",
                                     "$ IN ($, $)",
                                     "$ NOT BETWEEN $ AND $",
                                     "$ LIKE $",
                                     "$ IS NULL",
                                     "$ <> $ AND $ >= $",
                                     "NOT ($ < $ OR $ IS NULL)"};

#define ANY_OF(seed, array) (array)[random_below(seed, COL_COUNT(array))]

static void add_expression(uint64_t *seed, unsigned depth, col_buf *sql) {
    if (!depth) {
        if (random_below(seed, 3))
            buf_push(sql, (uint8_t)('a' + random_below(seed, 15)));
        else
            buf_puts(sql, ANY_OF(seed, LITERALS));
        return;
    }
    buf_push(sql, '(');
    for (const char *at = ANY_OF(seed, SHAPES); *at; at++) {
        if (*at == '$')
            add_expression(seed, (unsigned)random_below(seed, depth), sql);
        else if (*at == '#')
            buf_puts(sql, ANY_OF(seed, TYPES));
        else
            buf_push(sql, (uint8_t)*at);
    }
    buf_push(sql, ')');
}

#define assert_about(sql, condition)                                                               \
    if (!(condition)) fail_msg("%s: not %s", sql, #condition)

static void check_verdict(const char *sql, const col_expr *expr, const col_batch *row,
                          col_datum result) {
    col_stats *stats = arena_zalloc(&test_arena, row->column_count, sizeof *stats);
    for (size_t i = 0; i < row->column_count; i++) {
        if (!type_is_flat(row->columns[i].type)) return;
        col_datum datum = vector_get(&row->columns[i], 0);
        stats[i] = stats_constant(row->columns[i].type, &datum, 1);
    }
    col_verdict verdict = expr_verdict(expr, &(col_evidence){.stats = stats}, &test_arena);
    assert_about(sql,
                 verdict != (!result.is_null && result.value.boolean ? MATCH_NONE : MATCH_ALL));
}

/* Leaves in `good` the rows that raise no error, with their results as text. */
static size_t evaluate_singly(const char *sql, const col_expr *expr, const col_batch *batch,
                              uint32_t *good, const char **texts) {
    size_t count = 0;
    for (uint32_t i = 0; i < batch->rows; i++) {
        col_batch row;
        col_vector result;
        assert_ok(batch_take(&test_arena, batch, &i, 1, &row, &err));
        col_status status = expr_evaluate(NULL, &test_arena, expr, &row, &result, NULL);
        assert_about(sql, status == COL_OK || (status == COL_EDATA && expr->can_fail));
        if (status != COL_OK) continue;
        col_datum datum = vector_get(&result, 0);
        assert_about(sql,
                     datum.is_null || !type_is_exact(expr->type) || strstr(sql, "year(") ||
                         integer_fits(expr->type, value_integer(expr->type->form, &datum.value)));
        if (expr->type->kind == KIND_BOOLEAN) check_verdict(sql, expr, &row, datum);
        texts[count] = datum_text(&result, 0);
        good[count++] = i;
    }
    return count;
}

/* Random vectors fill the whole of their form, as a damaged file's might. */
static void fit_to_type(const col_vector *vector) {
    const col_type *type = vector->type;
    col_i128 range =
        type->precision ? powers_of_ten[type->precision] : (col_i128)kind_table[type->kind].max + 1;
    void *slots = (void *)vector->values;
    for (size_t row = 0; row < vector->length; row++) {
        col_i128 *wide = (col_i128 *)slots + (type->form == FORM_I128 ? row : 0);
        if (type_is_timestamp(type))
            *wide =
                timestamp_make(timestamp_seconds(*wide), timestamp_nanos(*wide) % NANOS_PER_SECOND);
        else if (type->form == FORM_I128)
            *wide %= range;
        else if (type->kind == KIND_FLOAT)
            ((double *)slots)[row] = (float)((double *)slots)[row];
        else if (type->form == FORM_I64 && type->kind != KIND_BIGINT)
            ((int64_t *)slots)[row] %= (int64_t)range;
    }
}

static bool check_expression(const char *sql, uint64_t *seed) {
    col_scope scope = scope_of(SCHEMA);
    const col_expr *expr;
    col_status status = expr_bind(&test_arena, parse_sql(sql), &scope, &expr, NULL);
    assert_about(sql, status == COL_OK || status == COL_EINVAL);
    if (status != COL_OK) return false;
    assert_about(sql, *expr_text(expr));

    col_vector *columns = arena_alloc(&test_arena, scope.count, sizeof *columns), result;
    for (size_t i = 0; i < scope.count; i++)
        columns[i] = random_vector(&test_arena, scope.columns[i], ROWS, seed);
    col_batch batch = {ROWS, scope.count, columns};
    assert_about(sql, expr_evaluate(NULL, &test_arena, expr, &batch, &result, NULL) != COL_ENOMEM);
    for (size_t i = 0; i < scope.count; i++) fit_to_type(&columns[i]);
    uint32_t good[ROWS];
    const char *texts[ROWS];
    size_t count = evaluate_singly(sql, expr, &batch, good, texts);

    col_evaluator *evaluator = evaluator_new();
    status = expr_evaluate(evaluator, &test_arena, expr, &batch, &result, NULL);
    assert_about(sql, status == (count == ROWS ? COL_OK : COL_EDATA));
    assert_ok(batch_take(&test_arena, &batch, good, count, &batch, &err));
    assert_ok(expr_evaluate(evaluator, &test_arena, expr, &batch, &result, &err));
    for (size_t row = 0; row < count; row++)
        assert_about(sql, strcmp(datum_text(&result, row), texts[row]) == 0);
    evaluator_free(evaluator);
    return true;
}

static void batches_agree_with_single_rows(void **state) {
    (void)state;
    uint64_t seed = 1;
    size_t bound = 0;
    for (unsigned i = 0; i < EXPRESSIONS; i++) {
        arena_reset(&test_arena);
        col_buf sql = {0};
        add_expression(&seed, 1 + i % 3, &sql);
        bound += check_expression(keep_text(&sql), &seed);
    }
    assert_true(bound > EXPRESSIONS / 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(batches_agree_with_single_rows)};
    return cmocka_run_group_tests(tests, NULL, free_test_arena);
}
