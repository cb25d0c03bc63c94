#include "convert/target.h"

#include "table/directory.h"
#include "table/names.h"
#include "table/partition.h"

/* Whether the text is a value of the type, and prints back the same: "7" as a number, not "007". */
static col_status reads_exactly(const col_type *type, const char *text, col_value *value,
                                bool *exact, col_error *err) {
    *exact = value_parse(type, str_from(text), value);
    if (!*exact || !type_is_integer(type)) return COL_OK;
    col_buf printed = {0};
    value_print(type, value, &printed);
    *exact = str_equal(buf_str(&printed), str_from(text));
    col_status status = buf_status(&printed, err);
    buf_free(&printed);
    return status;
}

static col_status guess_static_type(const col_name_item *spec, col_type *out, col_error *err) {
    static const col_kind kinds[] = {KIND_BIGINT, KIND_DATE};
    col_value value;
    bool exact = false;
    for (size_t i = 0; i < COL_COUNT(kinds) && !exact && !spec->quoted; i++) {
        *out = type_make(kinds[i]);
        COL_TRY(reads_exactly(out, spec->value, &value, &exact, err));
    }
    if (!exact) *out = type_make(KIND_STRING);
    out->name = spec->name;
    return COL_OK;
}

/* A new table has the source's columns, and then its static partitions. */
static col_status plan_new_schema(col_load *load, const col_type *input, const col_type **out,
                                  col_error *err) {
    col_arena *arena = &load->arena;
    col_type *schema;
    ARENA_NEW(schema, arena, 1, err);
    *schema = type_make(KIND_STRUCT);
    ARENA_NEW(schema->children, arena, input->child_count + load->partition_spec_count, err);
    for (uint32_t i = 0; i < input->child_count; i++)
        COL_TRY(
            type_copy(arena, &input->children[i], &schema->children[schema->child_count++], err));
    for (size_t i = 0; i < load->partition_spec_count; i++) {
        const col_name_item *spec = &load->partition_specs[i];
        if (spec->value && !type_field(schema, str_from(spec->name)))
            COL_TRY(guess_static_type(spec, &schema->children[schema->child_count++], err));
    }
    *out = schema;
    return type_link(schema, err);
}

/* Takes the existing table's partitioning, with which --partition-by must agree. */
static col_status match_partitioning(col_load *load, const col_reader *table, col_error *err) {
    size_t count = table->constant_count;
    if (!load->partition_spec_count) {
        ARENA_NEW(load->partition_specs, &load->arena, count, err);
        load->partition_spec_count = count;
    }
    bool agrees = load->partition_spec_count == count;
    col_buf names = {0};
    for (size_t i = 0; i < count; i++) {
        const col_type *column = &table->schema->children[table->constant_columns[i]];
        buf_printf(&names, "%s%s", i ? "," : "partitioned by ", column->name);
        if (!agrees) continue;
        col_name_item *spec = &load->partition_specs[i];
        if (!spec->name) spec->name = column->name;
        agrees = type_field(table->schema, str_from(spec->name)) == column;
    }
    if (!agrees)
        error_describe(err, "the table is %s", count ? buf_cstr(&names) : "not partitioned");
    buf_free(&names);
    return agrees ? COL_OK : COL_EINVAL;
}

static col_status fail_lacks_partition(const col_load *load, const col_type *input,
                                       const char *column, col_error *err) {
    col_buf specs = {0};
    for (size_t i = 0; i < load->partition_spec_count; i++) {
        const char *name = load->partition_specs[i].name;
        buf_printf(&specs, "%s%s%s", i ? "," : "", name,
                   type_field(input, str_from(name)) ? "" : "=VALUE");
    }
    error_describe(err, "the input lacks the column \"%s\"; give its value with --partition-by %s",
                   column, buf_cstr(&specs));
    buf_free(&specs);
    return COL_EINVAL;
}

static col_status fail_static_misfit(const col_type *column, const char *text, col_error *err) {
    col_buf advice = {0};
    col_value value;
    if (value_parse(column, str_from(text), &value)) {
        buf_printf(&advice, "write %s=", column->name);
        value_print(column, &value, &advice);
    } else {
        buf_puts(&advice, "give a value of that type");
    }
    error_describe(err,
                   "\"%s\" does not fit the table's %s column \"%s\"; %s, or to have text there, "
                   "create the table with the value in quotes: --partition-by \"%s='...'\"",
                   text, kind_table[column->kind].name, column->name, buf_cstr(&advice),
                   column->name);
    buf_free(&advice);
    return COL_EDATA;
}

static col_status plan_partition(const col_load *load, const col_name_item *spec,
                                 const col_type *table, const col_type *input,
                                 col_partition_value *out, col_error *err) {
    const col_type *column;
    COL_TRY(type_find(table, spec->name, &column, err));
    if (column->parent != table || !type_is_flat(column))
        return col_fail(err, COL_EINVAL, "\"%s\" is nested; derive a plain column with --select",
                        spec->name);
    *out = (col_partition_value){*column, (uint32_t)(column - table->children), {.is_null = true}};
    bool is_given = type_field(input, str_from(column->name)) != NULL;
    if (!spec->value)
        return is_given ? COL_OK : fail_lacks_partition(load, input, column->name, err);
    if (is_given)
        return col_fail(err, COL_EINVAL,
                        "the input has a column \"%s\" of its own; leave out =%s to use its "
                        "values, or drop it with --select",
                        column->name, spec->value);
    bool exact;
    COL_TRY(reads_exactly(column, spec->value, &out->datum.value, &exact, err));
    if (!exact) return fail_static_misfit(column, spec->value, err);
    out->datum.is_null = false;
    return COL_OK;
}

/* Fills in the target's partition values, and marks their columns. */
static col_status plan_partitions(col_load *load, const col_type *input, col_target *target,
                                  bool *is_partition, bool *is_static, col_error *err) {
    col_partition_value *values;
    size_t count = target->partition_count = load->partition_spec_count;
    ARENA_NEW(values, &load->arena, count, err);
    target->partition = values;
    for (size_t i = 0; i < count; i++) {
        const col_name_item *spec = &load->partition_specs[i];
        COL_TRY(plan_partition(load, spec, target->schema, input, &values[i], err));
        if (is_partition[values[i].position])
            return col_fail(err, COL_EINVAL, "\"%s\" is named twice", spec->name);
        is_partition[values[i].position] = true;
        is_static[values[i].position] = spec->value != NULL;
        target->dynamic_count += !spec->value;
    }
    if (count && count == target->schema->child_count)
        return col_fail(err, COL_EINVAL, "at least one column must be left for the files to hold");
    if (count && count == target->dynamic_count && load->options.strict_partitions)
        return col_fail(err, COL_EINVAL, "--strict-partitions needs a static one, as in %s=VALUE",
                        values[0].type.name);
    return COL_OK;
}

static col_status schema_without(col_arena *arena, const col_type *schema, const bool *left_out,
                                 const col_type **out, col_error *err) {
    col_type *rest;
    ARENA_NEW(rest, arena, 1, err);
    *rest = type_make(KIND_STRUCT);
    ARENA_NEW(rest->children, arena, schema->child_count, err);
    for (uint32_t i = 0; i < schema->child_count; i++)
        if (!left_out[i])
            COL_TRY(
                type_copy(arena, &schema->children[i], &rest->children[rest->child_count++], err));
    *out = rest;
    return type_link(rest, err);
}

col_status target_expected_columns(col_load *load, const col_reader *table, const col_type **out,
                                   col_error *err) {
    COL_TRY_WITHIN(match_partitioning(load, table, err), err, "%s: --partition-by", load->path);
    bool *is_static;
    ARENA_NEW(is_static, &load->arena, table->schema->child_count, err);
    for (size_t i = 0; i < table->constant_count; i++)
        is_static[table->constant_columns[i]] = load->partition_specs[i].value != NULL;
    return schema_without(&load->arena, table->schema, is_static, out, err);
}

/* Read through the table above, a column has its folder's value, whatever the files hold. */
static col_status check_folders_above(col_load *load, const col_type *columns, col_error *err) {
    col_arena *arena = &load->arena;
    const char *folder = txn_target(load->txn);
    if (!txn_is_table(load->txn)) COL_TRY_ALLOC(folder = path_parent(arena, folder), err);
    const char *table = table_lock_path(arena, folder);
    COL_TRY_ALLOC(table, err);
    col_partition_key *keys;
    size_t count;
    COL_TRY(partition_parse(arena, str_from(path_below(folder, table)), &keys, &count, err));
    for (size_t k = 0; k < count; k++)
        if (type_field(columns, str_from(keys[k].column)))
            return col_fail(err, COL_EINVAL,
                            "%s: its folder sets the column \"%s\", and would hide the values in "
                            "the rows; write to the table %s, or drop the column with --select",
                            load->path, keys[k].column, table);
    return COL_OK;
}

/* The source has the table's columns in the table's order, without the static partitions. */
static col_status plan_inputs(col_arena *arena, col_target *target, const bool *is_partition,
                              const bool *is_static, col_error *err) {
    uint32_t count = target->schema->child_count, *inputs, *file_inputs, *partition_inputs;
    ARENA_ARRAY(inputs, arena, count, err);
    ARENA_ARRAY(file_inputs, arena, count, err);
    ARENA_ARRAY(partition_inputs, arena, target->partition_count, err);
    for (uint32_t i = 0, next = 0, stored = 0; i < count; i++) {
        inputs[i] = is_static[i] ? STATIC_PARTITION : next++;
        if (!is_partition[i]) file_inputs[stored++] = inputs[i];
    }
    for (size_t i = 0; i < target->partition_count; i++)
        partition_inputs[i] = inputs[target->partition[i].position];
    target->file_inputs = file_inputs;
    target->partition_inputs = partition_inputs;
    return schema_without(arena, target->schema, is_partition, &target->file_schema, err);
}

col_status target_plan(col_load *load, col_source **source, col_target *out, col_error *err) {
    const col_reader *existing = txn_existing(load->txn);
    const col_type *input = (*source)->schema;
    *out = (col_target){.schema = existing ? existing->schema : NULL};
    if (existing)
        COL_TRY_WITHIN(match_partitioning(load, existing, err), err, "%s: --partition-by",
                       load->path);
    else
        COL_TRY(plan_new_schema(load, input, &out->schema, err));
    COL_TRY(check_folders_above(load, existing ? input : out->schema, err));

    bool *is_partition, *is_static;
    ARENA_NEW(is_partition, &load->arena, out->schema->child_count, err);
    ARENA_NEW(is_static, &load->arena, out->schema->child_count, err);
    COL_TRY_WITHIN(plan_partitions(load, input, out, is_partition, is_static, err), err,
                   "%s: partitioning", load->path);
    if (existing) {
        const col_type *wanted;
        COL_TRY(schema_without(&load->arena, out->schema, is_static, &wanted, err));
        COL_TRY_WITHIN(conform_source(load, wanted, source, err), err, "%s", load->path);
    }
    return plan_inputs(&load->arena, out, is_partition, is_static, err);
}
