/* From a SELECT to its steps. The longest chain is
 *
 *   input, WHERE, keys and arguments, GROUP BY, HAVING, outputs, DISTINCT, ORDER BY, outputs again
 *
 * where the last drops the columns that only ORDER BY needed. */
#include "query/query.h"

typedef struct {
    col_query *query;
    col_arena *arena;
    col_scope scope;
    const col_computed *computed; /* After GROUP BY: what its columns hold. */
    size_t computed_count;
    size_t aggregate_count;
    const col_type **arguments; /* See statistics_answer. */
    col_error *err;
} planner;

static col_status list_append(planner *p, col_syntax_list *list, const col_syntax *syntax) {
    LIST_APPEND(p->arena, list->items, list->count, syntax, p->err);
    return COL_OK;
}

static col_status list_include(planner *p, col_syntax_list *list, const col_syntax *syntax,
                               uint32_t *position) {
    for (*position = 0; *position < list->count; ++*position)
        if (syntax_equal(p->query->schema, list->items[*position], syntax)) return COL_OK;
    return list_append(p, list, syntax);
}

static col_step *add_step(planner *p, col_step_kind kind) {
    col_query *query = p->query;
    assert(query->step_count < MOST_STEPS);
    col_step *step = &query->steps[query->step_count++];
    *step = (col_step){kind, .schema = query->schema};
    if (query->step_count > 1) {
        step->schema = step[-1].schema;
        step->means = step[-1].means;
    }
    return step;
}

static col_status new_schema(planner *p, size_t count, col_type **out) {
    ARENA_NEW(*out, p->arena, 1, p->err);
    **out = type_make(KIND_STRUCT);
    (*out)->child_count = (uint32_t)count;
    ARENA_NEW((*out)->children, p->arena, count, p->err);
    return COL_OK;
}

static col_status set_field(planner *p, col_type *schema, size_t position, const col_type *type,
                            const char *name) {
    COL_TRY(type_copy(p->arena, type, &schema->children[position], p->err));
    schema->children[position].name = name;
    return COL_OK;
}

static col_status name_of(planner *p, const col_syntax *syntax, const char **out) {
    col_buf text = {0};
    syntax_print(syntax, &text);
    COL_TRY_ALLOC(*out = arena_take(p->arena, &text), p->err);
    return COL_OK;
}

static col_status bind(planner *p, const col_syntax *syntax, const col_expr **out) {
    if (!p->computed) return expr_bind(p->arena, syntax, &p->scope, out, p->err);
    return expr_bind_computed(p->arena, syntax, p->query->schema, p->computed, p->computed_count,
                              out, p->err);
}

static col_status add_filter(planner *p, const col_syntax *condition, const char *clause) {
    if (!condition) return COL_OK;
    col_step *step = add_step(p, STEP_FILTER);
    COL_TRY(bind(p, condition, &step->condition));
    return expr_check_condition(step->condition, clause, p->err);
}

/* The first `named` columns take the aliases of the SELECT list. */
static col_status add_select(planner *p, const col_syntax_list *list, size_t named) {
    const col_expr **columns;
    col_type *schema;
    ARENA_ARRAY(columns, p->arena, list->count, p->err);
    COL_TRY(new_schema(p, list->count, &schema));
    for (size_t i = 0; i < list->count; i++) {
        const char *name = i < named ? p->query->select.items[i].alias : NULL;
        if (!name) COL_TRY(name_of(p, list->items[i], &name));
        COL_TRY(bind(p, list->items[i], &columns[i]));
        COL_TRY(set_field(p, schema, i, expr_type(columns[i]), name));
    }
    col_step *step = add_step(p, STEP_SELECT);
    step->schema = schema;
    step->means = list->items;
    step->columns = columns;
    return type_link(schema, p->err);
}

static col_status require_flat(planner *p, const col_type *column, const char *clause) {
    if (type_is_flat(column)) return COL_OK;
    return col_fail(p->err, COL_EUNSUPPORTED, "%s cannot compare \"%s\", a value of type %s",
                    clause, column->name, kind_table[column->kind].name);
}

/* The keys are the first columns of the step before. */
static col_status add_group(planner *p, size_t key_count, const col_aggregate *aggregates,
                            size_t aggregate_count, const char *clause, col_step **out) {
    const col_query_options *options = &p->query->options;
    col_step *step = *out = add_step(p, STEP_GROUP);
    col_type *schema;
    COL_TRY(new_schema(p, key_count + aggregate_count, &schema));
    for (size_t i = 0; i < schema->child_count; i++) {
        const col_type *type =
            i < key_count ? &step->schema->children[i] : &aggregates[i - key_count].type;
        COL_TRY(require_flat(p, type, clause));
        schema->children[i] = *type;
    }
    step->schema = schema;
    step->aggregation = (col_aggregation){key_count,
                                          aggregates,
                                          aggregate_count,
                                          schema,
                                          options->memory_limit,
                                          options->threads,
                                          .cancel = options->cancel};
    return type_link(schema, p->err);
}

/* ---- GROUP BY and aggregates ---- */

static col_status collect_aggregates(planner *p, const col_syntax *syntax, col_syntax_list *calls) {
    uint32_t position;
    if (syntax_is_aggregate(syntax)) {
        if (p->aggregate_count++ < LIMIT_CLAUSE_ITEMS)
            return list_include(p, calls, syntax, &position);
        return col_fail(p->err, COL_ELIMIT, "a query has more than %d aggregates",
                        LIMIT_CLAUSE_ITEMS);
    }
    for (size_t i = 0; i < syntax->operand_count; i++)
        COL_TRY(collect_aggregates(p, syntax->operands[i], calls));
    return COL_OK;
}

static col_aggregate_function function_named(const char *name) {
    static const char *const names[] = {"count", "sum", "avg", "min", "max"};
    col_aggregate_function function = AGGREGATE_COUNT;
    while (function < COL_COUNT(names) && strcmp(names[function], name) != 0) function++;
    return function;
}

/* Sets the aggregate's input, unless it is a count of rows. */
static col_status plan_argument(planner *p, const col_syntax *argument, col_syntax_list *inputs,
                                col_aggregate *aggregate, const col_type **column) {
    static const col_type double_type = {KIND_DOUBLE, FORM_F64, .node_count = 1};
    const col_expr *bound;
    col_datum constant;
    uint32_t slot;
    COL_TRY(bind(p, argument, &bound));
    if (aggregate->function == AGGREGATE_COUNT && !aggregate->distinct &&
        expr_is_constant(bound, &constant) && !constant.is_null)
        return COL_OK;
    bool adds = aggregate->function == AGGREGATE_SUM || aggregate->function == AGGREGATE_AVG;
    if (adds && type_is_text(expr_type(bound))) { /* As Hive and Spark do. */
        col_syntax cast = {.kind = SYNTAX_CAST, .type = &double_type};
        COL_TRY(syntax_make(p->arena, &cast, &argument, 1, &argument, p->err));
        COL_TRY(bind(p, argument, &bound));
    }
    if (expr_is_slot(bound, &slot)) *column = p->scope.columns[slot];
    aggregate->input_type = expr_type(bound);
    return list_include(p, inputs, argument, &aggregate->input);
}

static col_status plan_aggregate(planner *p, const col_syntax *call, col_syntax_list *inputs,
                                 col_aggregate *out, const col_type **column) {
    const char *name;
    COL_TRY(name_of(p, call, &name));
    out->function = function_named(call->name);
    out->distinct = call->distinct && out->function <= AGGREGATE_AVG; /* No other can tell. */
    if (call->operand_count == 1) {
        if (syntax_has_aggregate(call->operands[0]))
            return col_fail(p->err, COL_EINVAL, "%s: one aggregate cannot hold another", name);
        COL_TRY(plan_argument(p, call->operands[0], inputs, out, column));
    } else if (call->operand_count || out->function != AGGREGATE_COUNT || call->distinct) {
        return col_fail(p->err, COL_EINVAL, "%s: %s takes one argument", name, call->name);
    }
    return aggregate_resolve(out, name, p->err);
}

static col_status plan_grouping(planner *p) {
    const col_select *select = &p->query->select;
    col_syntax_list calls = {0}, inputs = {0}, results = {0};
    for (size_t i = 0; i < select->item_count; i++)
        COL_TRY(collect_aggregates(p, select->items[i].syntax, &calls));
    if (select->having) COL_TRY(collect_aggregates(p, select->having, &calls));
    for (size_t i = 0; i < select->order_count; i++)
        COL_TRY(collect_aggregates(p, select->order[i].syntax, &calls));

    uint32_t position;
    for (size_t i = 0; i < select->key_count; i++)
        COL_TRY(list_include(p, &inputs, select->keys[i], &position));
    size_t key_count = inputs.count;
    for (size_t i = 0; i < key_count; i++) COL_TRY(list_append(p, &results, inputs.items[i]));
    col_aggregate *aggregates;
    ARENA_NEW(aggregates, p->arena, calls.count, p->err);
    ARENA_NEW(p->arguments, p->arena, calls.count, p->err);
    for (size_t i = 0; i < calls.count; i++) {
        COL_TRY(plan_aggregate(p, calls.items[i], &inputs, &aggregates[i], &p->arguments[i]));
        COL_TRY(list_append(p, &results, calls.items[i]));
    }

    col_step *step;
    col_computed *computed;
    if (inputs.count) COL_TRY(add_select(p, &inputs, 0));
    COL_TRY(add_group(p, key_count, aggregates, calls.count, "GROUP BY", &step));
    step->means = results.items;
    ARENA_ARRAY(computed, p->arena, results.count, p->err);
    for (size_t i = 0; i < results.count; i++)
        computed[i] = (col_computed){results.items[i], &step->schema->children[i]};
    p->computed = computed;
    p->computed_count = results.count;
    return add_filter(p, select->having, "HAVING");
}

/* ---- Outputs and their order ---- */

static col_status drop_sort_columns(planner *p) {
    const col_select *select = &p->query->select;
    const col_step *sorted = &p->query->steps[p->query->step_count - 1];
    col_computed *computed;
    ARENA_ARRAY(computed, p->arena, select->item_count, p->err);
    for (size_t i = 0; i < select->item_count; i++)
        computed[i] = (col_computed){sorted->means[i], &sorted->schema->children[i]};
    p->computed = computed;
    p->computed_count = select->item_count;
    col_syntax_list outputs = {(const col_syntax **)sorted->means, select->item_count};
    return add_select(p, &outputs, select->item_count);
}

static col_status plan_outputs(planner *p) {
    const col_select *select = &p->query->select;
    const col_query_options *options = &p->query->options;
    col_syntax_list outputs = {0};
    col_sort_key *keys;
    for (size_t i = 0; i < select->item_count; i++)
        COL_TRY(list_append(p, &outputs, select->items[i].syntax));
    ARENA_ARRAY(keys, p->arena, select->order_count, p->err);
    for (size_t i = 0; i < select->order_count; i++) {
        const col_order_item *item = &select->order[i];
        keys[i] = (col_sort_key){0, item->descending, item->nulls_first};
        COL_TRY(list_include(p, &outputs, item->syntax, &keys[i].column));
    }
    COL_TRY(add_select(p, &outputs, select->item_count));

    col_step *step;
    bool sorts_by_more = outputs.count > select->item_count;
    if (select->distinct && sorts_by_more)
        return col_fail(p->err, COL_EINVAL,
                        "with SELECT DISTINCT, ORDER BY can only use what is selected");
    if (select->distinct) COL_TRY(add_group(p, outputs.count, NULL, 0, "DISTINCT", &step));
    if (!select->order_count) return COL_OK;

    step = add_step(p, STEP_SORT);
    for (size_t i = 0; i < select->order_count; i++)
        COL_TRY(require_flat(p, &step->schema->children[keys[i].column], "ORDER BY"));
    step->sort = (col_sort_request){keys,
                                    select->order_count,
                                    select->limit,
                                    options->memory_limit,
                                    .threads = options->threads,
                                    .cancel = options->cancel};
    return sorts_by_more ? drop_sort_columns(p) : COL_OK;
}

/* ---- The input ---- */

static col_status plan_input(planner *p) {
    col_query *query = p->query;
    col_step_kind kind = query->reader ? STEP_SCAN : query->text ? STEP_TEXT : STEP_ONE_ROW;
    add_step(p, kind);
    if (kind == STEP_SCAN) return COL_OK;
    uint32_t slot; /* Text comes with all its columns. */
    for (size_t i = 0; i < query->schema->child_count; i++)
        COL_TRY(scope_slot(p->arena, &p->scope, &query->schema->children[i], &slot, p->err));
    return add_filter(p, query->select.where, "WHERE");
}

/* Replaces the scan and the aggregation by their result, if statistics give it. */
static col_status try_statistics(planner *p) {
    col_query *query = p->query;
    size_t group = 0;
    while (query->steps[group].kind != STEP_GROUP) group++;
    col_step *step = &query->steps[group];
    if (step->aggregation.key_count) return COL_OK;
    COL_TRY(statistics_answer(query, &step->aggregation, p->arguments, &step->values, p->err));
    if (!step->values) return COL_OK;
    step->kind = STEP_STATISTICS;
    query->step_count -= group;
    memmove(query->steps, step, query->step_count * sizeof *step);
    return COL_OK;
}

col_status query_open_scan(const col_query *query, const col_type *const *columns, size_t count,
                           const col_syntax *where, col_scan **out, col_error *err) {
    col_filter filter = filter_wrap(where);
    col_scan_request request = {columns,
                                count,
                                where ? &filter : NULL,
                                query->options.no_pushdown,
                                .threads = query->options.threads,
                                .cancel = query->options.cancel};
    return scan_open(query->reader, &request, out, err);
}

/* Comes last, when the columns to read are known. */
static col_status plan_scan(planner *p) {
    col_query *query = p->query;
    COL_TRY(query_open_scan(query, p->scope.columns, p->scope.count, query->select.where,
                            &query->scan, p->err));
    query->steps[0].schema = query->scan->schema;
    return p->arguments && !query->options.no_pushdown ? try_statistics(p) : COL_OK;
}

/* Only the schema tells whether "t.x" is a column of the table t, or a field of the struct t. */
static col_status open_partitions(col_query *query, const col_syntax *where, col_error *err) {
    const char *alias = query->statement.select.table_alias;
    const col_syntax *bare = where;
    COL_TRY(drop_table_alias(&query->arena, alias, &bare, err));
    COL_TRY(query_open_input(query, bare, err));
    const col_type *namesake = bare == where ? NULL : type_field(query->schema, str_from(alias));
    if (!namesake || namesake->kind != KIND_STRUCT) return COL_OK;
    query_close_input(query);
    return query_open_input(query, where, err);
}

static col_status plan_with(col_query *query, const col_syntax *partition_filter, col_error *err) {
    COL_TRY(open_partitions(query, partition_filter, err));
    planner p = {query, &query->arena, {.schema = query->schema}, .err = err};
    query->step_count = 0;
    COL_TRY(select_resolve(p.arena, &query->statement.select, query->schema, &query->select, err));
    if (!query->select.item_count && !query->statement.path)
        return col_fail(err, COL_EINVAL, "SELECT * needs FROM");
    COL_TRY(plan_input(&p));
    if (select_is_grouped(&query->select)) COL_TRY(plan_grouping(&p));
    COL_TRY(plan_outputs(&p));
    return query->reader ? plan_scan(&p) : COL_OK;
}

col_status query_plan(col_query *query, col_error *err) {
    /* Even without pushdown, since the files that are opened decide the columns' types. */
    const col_syntax *filter = query->statement.select.where;
    col_error first;
    col_status status = plan_with(query, filter, &first);
    /* The filter may use an alias, or the rest a column that only the files left out have. */
    if (status == COL_EINVAL && filter && !query->text &&
        (!query->reader || query->reader->files_left_out)) {
        query_close_input(query);
        return plan_with(query, NULL, err);
    }
    if (status != COL_OK && err) *err = first;
    return status;
}
