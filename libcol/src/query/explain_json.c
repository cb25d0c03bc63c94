/* An explanation for programs. docs/explain.md has the shape. */
#include "query/explain.h"
#include "text/json.h"

static void print_texts(col_json *json, const char *key, const col_texts *texts) {
    json_array(json, key);
    for (size_t i = 0; i < texts->count; i++) json_text(json, NULL, texts->items[i]);
    json_array_end(json);
}

static void print_whole(col_json *json, const char *key, double value) {
    if (isnan(value))
        json_null(json, key);
    else
        json_u64(json, key, (uint64_t)fmin(value, 1e19));
}

static void print_time(col_json *json, const char *key, double milliseconds) {
    json_double(json, key, round(milliseconds * 1000) / 1000);
}

static void print_output(col_json *json, const col_type *schema) {
    col_buf type = {0};
    json_array(json, "output");
    for (size_t i = 0; i < schema->child_count; i++) {
        type.size = 0;
        type_print(&schema->children[i], &type);
        json_object(json, NULL);
        json_text(json, "name", schema->children[i].name);
        json_str(json, "type", buf_str(&type));
        json_object_end(json);
    }
    json_array_end(json);
    json->out->failed |= type.failed;
    buf_free(&type);
}

static void print_operator(col_json *json, const col_plan_operator *op, bool analyzed) {
    json_object(json, NULL);
    json_text(json, "operator", op->name);
    for (size_t i = 0; i < op->property_count; i++)
        print_texts(json, op->properties[i].name, &op->properties[i].values);
    print_output(json, op->output);
    print_whole(json, "estimated_rows", op->estimated.rows);
    print_whole(json, "estimated_bytes", op->estimated.bytes);
    if (analyzed) {
        print_whole(json, "actual_rows", op->actual.rows);
        print_whole(json, "actual_bytes", op->actual.bytes);
        print_time(json, "time_ms", op->milliseconds);
    }
    json_object_end(json);
}

static void print_stage(col_json *json, const col_explanation *e, size_t number) {
    const col_stage *stage = &e->stages[number - 1];
    json_object(json, NULL);
    json_u64(json, "stage", number);
    json_text(json, "name", stage->name);
    json_array(json, "depends_on");
    if (number > 1) json_u64(json, NULL, number - 1);
    json_array_end(json);
    json_u64(json, "threads", stage->threads);
    if (e->analyzed) print_time(json, "time_ms", stage->milliseconds);
    json_array(json, "operators");
    for (size_t i = 0; i < e->operator_count; i++)
        if (e->operators[i].stage == number) print_operator(json, &e->operators[i], e->analyzed);
    json_array_end(json);
    json_object_end(json);
}

static void print_funnel(col_json *json, const col_funnel *funnel, bool analyzed) {
    static const char *const names[] = {"partitions", "files", "stripes", "row_groups", "bytes"};
    json_object(json, "funnel");
    for (size_t i = 0; i < LEVEL_COUNT; i++) {
        const col_pruning *level = &funnel->levels[i];
        json_object(json, names[i]);
        json_u64(json, "total", level->total);
        json_u64(json, "by_partition", level->by_partition);
        json_u64(json, "by_min_max", level->by_min_max);
        json_u64(json, "by_nulls", level->by_nulls);
        json_u64(json, "by_bloom", level->by_bloom);
        json_u64(json, "left", pruning_left(level));
        json_object_end(json);
    }
    json_u64(json, "all_row_groups", funnel->all_groups);
    if (analyzed) {
        json_u64(json, "bytes_read", funnel->counters.bytes_read);
        json_u64(json, "row_groups_read_for_nothing", funnel->counters.row_groups_wasted);
    }
    json_object_end(json);
}

static void print_condition(col_json *json, const col_condition_report *condition) {
    json_object(json, NULL);
    json_text(json, "condition", condition->text);
    json_u64(json, "row_groups_removed", condition->groups_removed);
    json_u64(json, "row_groups_proven", condition->groups_proven);
    print_texts(json, "reasons", &condition->reasons);
    if (condition->fix) {
        json_object(json, "fix");
        json_text(json, "effect", condition->fix->effect);
        json_text(json, "command", condition->fix->command);
        json_text(json, "output", condition->fix->output);
        json_text(json, "where", condition->fix->where);
        json_u64(json, "row_groups_left", condition->fix->groups);
        json_object_end(json);
    } else {
        json_null(json, "fix");
    }
    json_object_end(json);
}

void explanation_print_json(const col_explanation *explanation, col_buf *out) {
    const col_explanation *e = explanation;
    col_json json = {.out = out};
    json_object(&json, NULL);
    json_bool(&json, "analyzed", e->analyzed);
    json_array(&json, "stages");
    for (size_t number = 1; number <= e->stage_count; number++) print_stage(&json, e, number);
    json_array_end(&json);
    json_object(&json, "statistics");
    json_text(&json, "basic", stats_state_name(e->basic_statistics));
    json_text(&json, "columns", stats_state_name(e->column_statistics));
    json_object_end(&json);
    print_texts(&json, "warnings", &e->warnings);
    if (e->has_funnel)
        print_funnel(&json, &e->funnel, e->analyzed);
    else
        json_null(&json, "funnel");
    json_array(&json, "conditions");
    for (size_t i = 0; i < e->condition_count; i++) print_condition(&json, &e->conditions[i]);
    json_array_end(&json);
    if (e->analyzed) {
        print_time(&json, "planning_ms", e->planning_milliseconds);
        print_time(&json, "total_ms", e->total_milliseconds);
    }
    json_object_end(&json);
    buf_push(out, '\n');
}
