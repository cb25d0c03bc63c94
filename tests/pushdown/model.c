#include "pushdown/model.h"

#include <stdio.h>

#include "expr/lexer.h"

enum { MOST_COLUMNS = 48 };

/* ---- Cells ---- */

static col_i128 ten_to(unsigned exponent) {
    return exponent ? 10 * ten_to(exponent - 1) : 1;
}

static void split_number(cell *c, col_i128 unscaled, unsigned scale) {
    c->whole = unscaled / ten_to(scale);
    c->fraction = unscaled % ten_to(scale) * ten_to(38 - scale);
}

/* Reads a sign and up to 37 digits around a point, between spaces. */
static bool read_number(col_str text, cell *c) {
    while (text.len && text.ptr[text.len - 1] == ' ') text.len--;
    size_t i = 0;
    while (i < text.len && text.ptr[i] == ' ') i++;
    bool negative = i < text.len && text.ptr[i] == '-', after_point = false;
    if (negative || (i < text.len && text.ptr[i] == '+')) i++;
    col_i128 unscaled = 0;
    unsigned digits = 0, scale = 0;
    for (; i < text.len; i++) {
        if (text.ptr[i] == '.' && !after_point) {
            after_point = true;
            continue;
        }
        if (text.ptr[i] < '0' || text.ptr[i] > '9' || ++digits > 37) return false;
        unscaled = unscaled * 10 + (text.ptr[i] - '0');
        scale += after_point;
    }
    split_number(c, negative ? -unscaled : unscaled, scale);
    return digits > 0;
}

static bool looks_like_number(col_str text) {
    bool any_digit = false;
    for (size_t i = 0; i < text.len; i++) {
        if (!strchr("0123456789+-.eE \t\n\v\f\r", text.ptr[i])) return false;
        any_digit |= text.ptr[i] >= '0' && text.ptr[i] <= '9';
    }
    return any_digit;
}

cell cell_of(const col_type *type, col_value value) {
    cell c = {.value = value};
    if (type->form == FORM_STR) {
        c.is_number = read_number(value.str, &c);
    } else if (type->form == FORM_F64) {
        c.real = value.f64;
    } else if (type->form == FORM_BOOL) {
        c.whole = value.boolean;
    } else if (type->kind == KIND_DATE) {
        c.whole = (col_i128)value.i64 * 86400;
    } else if (type_is_timestamp(type)) {
        c.whole = timestamp_seconds(value.i128);
        c.fraction = timestamp_nanos(value.i128);
    } else {
        split_number(&c, type->form == FORM_I64 ? value.i64 : value.i128, type->scale);
        col_buf text = {0};
        value_print(type, &value, &text);
        c.real = strtod(buf_cstr(&text), NULL);
        buf_free(&text);
    }
    return c;
}

/* ---- Filling the model ---- */

static void add_columns(model *m, const col_type *parent, const char *prefix) {
    for (uint32_t i = 0; i < parent->child_count && m->column_count < MOST_COLUMNS; i++) {
        const col_type *type = &parent->children[i];
        if (type_field(parent, str_from(type->name)) != type) continue; /* A repeated name. */
        col_buf sql = {0};
        buf_puts(&sql, prefix);
        sql_print_name(type->name, &sql);
        model_column *column = &m->columns[m->column_count++];
        *column = (model_column){.type = type,
                                 .sql = arena_strdup(&m->arena, buf_cstr(&sql)),
                                 .cells = arena_alloc(&m->arena, m->capacity, sizeof(cell))};
        buf_free(&sql);
        if (type->kind == KIND_STRUCT)
            add_columns(m, type, arena_printf(&m->arena, "%s.", column->sql));
    }
}

void model_start(model *m, const col_type *schema, size_t capacity) {
    *m = (model){.capacity = capacity};
    m->columns = arena_alloc(&m->arena, MOST_COLUMNS, sizeof *m->columns);
    add_columns(m, schema, "");
}

void model_add(model *m, const col_vector *vectors, size_t rows) {
    assert_true(m->rows + rows <= m->capacity);
    for (size_t i = 0; i < m->column_count; i++) {
        model_column *column = &m->columns[i];
        for (size_t row = 0; row < rows; row++) {
            cell *c = &column->cells[m->rows + row];
            *c = (cell){.is_null = !vector_is_valid(&vectors[i], row)};
            if (c->is_null || !type_is_flat(column->type)) continue;
            col_value value = vector_get(&vectors[i], row).value;
            bool is_string = column->type->form == FORM_STR;
            if (is_string) value.str.ptr = arena_copy(&m->arena, value.str.ptr, value.str.len);
            *c = cell_of(column->type, value);
            column->odd_numbers |= is_string && !c->is_number && looks_like_number(value.str);
        }
    }
    m->rows += rows;
}

typedef void (*batch_visitor)(void *context, const col_batch *batch);

static col_status visit_batches(col_source *source, batch_visitor visit, void *context,
                                col_error *error) {
    void *lane = NULL;
    bool claimed = true;
    col_batch batch = {0};
    col_status status = source->open(source, &lane, error);
    while (status == COL_OK && claimed) {
        if (!batch.rows) status = source->claim(lane, &claimed, error);
        if (status == COL_OK && claimed) status = source->next(lane, &batch, error);
        if (status == COL_OK && batch.rows) visit(context, &batch);
    }
    if (lane) source->close(lane);
    source_destroy(source);
    return status;
}

/* Scans the model's columns that are in `chosen`. */
static col_status run_scan(const model *m, col_reader *reader, col_scan_request request,
                           uint64_t chosen, batch_visitor visit, void *context,
                           col_counters *counters, col_error *error) {
    const col_type *columns[MOST_COLUMNS];
    for (size_t i = 0; i < m->column_count; i++)
        if (chosen >> i & 1) columns[request.column_count++] = m->columns[i].type;
    request.columns = columns;
    request.threads = 1;
    col_scan *scan;
    col_source *source;
    COL_TRY(scan_open(reader, &request, &scan, error));
    col_status status = scan_source(scan, 0, col_scan_split_count(scan), &source, error);
    if (status == COL_OK) status = visit_batches(source, visit, context, error);
    col_scan_counters(scan, counters);
    col_scan_close(scan);
    return status;
}

static void add_batch(void *context, const col_batch *batch) {
    model_add(context, batch->columns, batch->rows);
}

col_status model_load(model *m, col_reader *reader, col_error *error) {
    return run_scan(m, reader, (col_scan_request){.no_pushdown = true}, UINT64_MAX, add_batch, m,
                    &(col_counters){0}, error);
}

/* ---- Checking ---- */

typedef struct {
    uint64_t rows, hash; /* The hash is of the rows' values, in order. */
} answer;

static void add_cell(answer *a, const col_type *type, bool is_null, const col_value *value) {
    a->hash = a->hash * 1000003 + (is_null              ? 1
                                   : type_is_flat(type) ? value_hash(type->form, value)
                                                        : 2);
}

static void add_rows(void *context, const col_batch *batch) {
    answer *a = context;
    a->rows += batch->rows;
    for (size_t row = 0; row < batch->rows; row++) {
        for (const col_vector *v = batch->columns; v < batch->columns + batch->column_count; v++) {
            col_datum datum = type_is_flat(v->type) ? vector_get(v, row) : (col_datum){0};
            add_cell(a, v->type, !vector_is_valid(v, row), &datum.value);
        }
    }
}

static answer model_answer(const model *m, const truth *truths, uint64_t chosen) {
    answer a = {0};
    for (size_t row = 0; row < m->rows; row++) {
        if (truths[row] != IS_TRUE) continue;
        a.rows++;
        for (uint64_t rest = chosen; rest; rest &= rest - 1) {
            const model_column *column = &m->columns[__builtin_ctzll(rest)];
            add_cell(&a, column->type, column->cells[row].is_null, &column->cells[row].value);
        }
    }
    return a;
}

static void check_predicate(predicate *p, col_reader *reader, tally *sums) {
    const model *m = p->model;
    const truth *truths = random_condition(p, (unsigned)random_below(p->seed, 4));
    /* The first column tells rows apart. The others are there for the scan to keep in step. */
    uint64_t chosen = 1 | (p->columns_used & random_next(p->seed)) |
                      (uint64_t)1 << random_below(p->seed, m->column_count);
    answer want = model_answer(m, truths, chosen);
    col_filter *filter;
    assert_ok(col_filter_parse(buf_cstr(&p->sql), &filter, &err));
    for (int pushdown = 0; pushdown < 2; pushdown++) {
        col_scan_request request = {.filter = filter, .no_pushdown = !pushdown};
        if (!random_below(p->seed, 4))
            request.batch_rows = (uint32_t)(m->rows / 8 + 1 + random_below(p->seed, 70));
        answer got = {0};
        col_counters counters = {0};
        col_error error = {0};
        if (run_scan(m, reader, request, chosen, add_rows, &got, &counters, &error) != COL_OK ||
            got.rows != want.rows || got.hash != want.hash)
            fail_msg("%s, pushdown %d: %" PRIu64 " rows, and the model has %" PRIu64
                     ". %s\nWHERE %s",
                     reader->path, pushdown, got.rows, want.rows, error.message, buf_cstr(&p->sql));
        const col_pruning *levels[] = {&counters.files, &counters.stripes, &counters.row_groups};
        for (size_t i = 0; i < COL_COUNT(levels); i++) {
            sums->by_min_max += levels[i]->by_min_max;
            sums->by_nulls += levels[i]->by_nulls;
            sums->by_bloom += levels[i]->by_bloom;
        }
    }
    col_filter_free(filter);
    sums->predicates++;
    sums->with_rows += want.rows > 0;
}

void check_predicates(const model *m, col_reader *reader, size_t count, uint64_t *seed,
                      tally *sums) {
    predicate p = {.model = m};
    p.seed = seed;
    for (size_t i = 0; i < count; i++) {
        arena_reset(&p.arena);
        p.sql.size = p.columns_used = 0;
        check_predicate(&p, reader, sums);
    }
    arena_free(&p.arena);
    buf_free(&p.sql);
}

size_t predicate_count(size_t usual) {
    const char *asked = getenv("COL_TEST_PREDICATES");
    return asked ? strtoull(asked, NULL, 10) : usual;
}

void tally_print(const tally *sums) {
    print_message("%" PRIu64 " predicates, %" PRIu64 " with rows; units skipped: %" PRIu64
                  " by min/max, %" PRIu64 " by nulls, %" PRIu64 " by bloom\n",
                  sums->predicates, sums->with_rows, sums->by_min_max, sums->by_nulls,
                  sums->by_bloom);
}
