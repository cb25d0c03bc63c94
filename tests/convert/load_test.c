/* col_convert: what each option does to the rows, the schema and the files. */
#include "convert/outputs.h"

#include "support/load.h"
#include "support/rows.h"

#define NULL_FOLDER "__HIVE_DEFAULT_PARTITION__"
static const char people[] = "id,city,age\n1,Oslo,30\n2,Lima,\n3,Oslo,20\n4,Lima,30\n";

/* Each loads `input` into a new output, or into one that `before` was loaded into. */
static const struct load_case {
    const char *name, *input;
    col_write_options options;
    const char *rows, *schema, *files; /* What the output then has; the last two may be NULL. */
    const char *before, *before_partitions;
    col_status status;
    const char *message;
} cases[] = {
    {"plain", people, .rows = "id,city,age\n1,Oslo,30\n2,Lima,\\N\n3,Oslo,20\n4,Lima,30\n",
     .schema = "id:bigint,city:string,age:bigint", .files = "out "},
    {"a header alone", "a,b\n", .rows = "a,b\n", .files = "out "},
    {"where and select",
     people,
     {.where = "age = 30", .select = "city, id * 2 AS twice"},
     .rows = "city,twice\nOslo,2\nLima,8\n"},
    {"where on an alias",
     people,
     {.where = "twice > 6", .select = "id * 2 AS twice"},
     .rows = "twice\n8\n"},
    {"where that keeps nothing", people, {.where = "id > 9"}, .rows = "id,city,age\n"},
    {"a stable sort, nulls first",
     people,
     {.sort_by = "age", .select = "id, age"},
     .rows = "id,age\n2,\\N\n3,20\n1,30\n4,30\n"},
    {"a sort on two keys",
     people,
     {.sort_by = " AGE:desc , `city`:ASC"},
     .rows = "id,city,age\n4,Lima,30\n1,Oslo,30\n3,Oslo,20\n2,Lima,\\N\n"},
    {"a wrong direction",
     people,
     {.sort_by = "age:down"},
     .status = COL_EINVAL,
     .message = "age:desc"},
    {"an unknown key", people, {.sort_by = "agee"}, .status = COL_EINVAL, .message = "--sort-by"},
    {"a missing key", people, {.sort_by = "age,"}, .status = COL_EINVAL, .message = "missing"},
    {"a broken condition",
     people,
     {.where = "age = = 3"},
     .status = COL_EINVAL,
     .message = "--where"},

    {"a name selected twice",
     people,
     {.select = "*, id + 1 AS ID"},
     .status = COL_EINVAL,
     .message = "two columns are named"},

    {"a bloom filter on a partition",
     people,
     {.partition_by = "city", .bloom = "id,city:0.1"},
     .status = COL_EINVAL,
     .message = "\"city\" is a partition column"},
    {"dynamic partitions",
     people,
     {.partition_by = "city"},
     .rows = "id,city,age\n2,Lima,\\N\n4,Lima,30\n1,Oslo,30\n3,Oslo,20\n",
     .files = "out/city=Lima/* out/city=Oslo/* "},
    {"two levels, with a null",
     people,
     {.partition_by = "city,age", .where = "city = 'Lima'"},
     .rows = "id,city,age\n4,Lima,30\n2,Lima,\\N\n",
     .files = "out/city=Lima/age=30/* out/city=Lima/age=" NULL_FOLDER "/* "},
    {"sorted partitions",
     people,
     {.partition_by = "city", .sort_by = "city,id:desc"},
     .rows = "id,city,age\n4,Lima,30\n2,Lima,\\N\n3,Oslo,20\n1,Oslo,30\n"},
    {"empty text apart from null",
     "id,k\n1,\n2,\\N\n3,\n4,007\n",
     {.partition_by = "k"},
     .rows = "id,k\n4,007\n1,\"\"\n3,\"\"\n2,\\N\n",
     .schema = "id:bigint,k:string",
     .files = "out/k=007/* out/k=" NULL_FOLDER "/* out/k=" NULL_FOLDER "/* "},
    {"a value stays inside the table",
     "id,k\n1,../x\n",
     {.partition_by = "k"},
     .rows = "id,k\n1,../x\n",
     .files = "out/k=..%2Fx/* "},
    {"static partitions take a type",
     "id,k\n1,5\n",
     {.partition_by = "dt=2024-01-31,n=7,z=007,q='1,2',k", .strict_partitions = true},
     .rows = "id,k,dt,n,z,q\n1,5,2024-01-31,7,007,\"1,2\"\n",
     .schema = "id:bigint,k:bigint,dt:date,n:bigint,z:string,q:string"},
    {"no rows to partition",
     people,
     {.partition_by = "city", .where = "id > 9"},
     .rows = "id,city,age\n",
     .schema = "id:bigint,city:string,age:bigint"},
    {"strict partitions",
     people,
     {.partition_by = "city", .strict_partitions = true},
     .status = COL_EINVAL,
     .message = "needs a static one"},
    {"a static value for an input column",
     people,
     {.partition_by = "city=Rome"},
     .status = COL_EINVAL,
     .message = "of its own"},
    {"a static value left empty",
     people,
     {.partition_by = "dt="},
     .status = COL_EINVAL,
     .message = "has no value"},
    {"a partition column twice",
     people,
     {.partition_by = "city,CITY"},
     .status = COL_EINVAL,
     .message = "twice"},
    {"nothing left to store",
     people,
     {.partition_by = "id,city,age"},
     .status = COL_EINVAL,
     .message = "at least one column"},
    {"too many partitions",
     people,
     {.partition_by = "city,id", .max_partitions = 3},
     .status = COL_ELIMIT,
     .message = "more than 3 partitions: column \"id\""},
    {"just enough partitions",
     "a,k\n1,1\n2,2\n",
     {.partition_by = "k", .max_partitions = 2, .max_files = 2},
     .rows = "a,k\n1,1\n2,2\n"},
    {"too many files",
     people,
     {.partition_by = "id", .max_files = 2},
     .status = COL_ELIMIT,
     .message = "--max-files"},

    {"an existing output", people, .before = "a\n1\n", .rows = "a\n1\n", .status = COL_EEXIST,
     .message = "--overwrite"},
    {"overwrite", "b\n2\n", {.mode = COL_OVERWRITE}, .before = "a\n1\n", .rows = "b\n2\n"},
    {"a bad row leaves the old output",
     "a,b\n1,2\n3\n4,5\n",
     {.mode = COL_OVERWRITE},
     .before = "a\n1\n",
     .rows = "a\n1\n",
     .status = COL_EDATA,
     .message = "line 3"},
    {"append takes the table's types and order",
     "b,a\n5,6\n",
     {.mode = COL_APPEND},
     .before = "a,b\n007,1.50\n",
     .rows = "a,b\n007,1.50\n6,5.00\n",
     .schema = "a:string,b:decimal(18,2)"},
    {"append takes the table's partitions",
     "k,a\nx,2\n",
     {.mode = COL_APPEND},
     .before = "a,k\n1,x\n",
     .before_partitions = "k",
     .rows = "a,k\n1,x\n2,x\n"},
    {"append to a static partition",
     "a\n2\n",
     {.mode = COL_APPEND, .partition_by = "k=5"},
     .before = "a,k\n1,05\n",
     .before_partitions = "k",
     .rows = "a,k\n1,05\n2,5\n",
     .schema = "a:bigint,k:string"},
    {"append without a column",
     "a\n2\n",
     {.mode = COL_APPEND},
     .before = "a,b\n1,x\n",
     .rows = "a,b\n1,x\n2,\\N\n"},
    {"append widens a computed column",
     "a\n2\n",
     {.mode = COL_APPEND, .select = "a + 1 AS A"},
     .before = "a\n1.5\n",
     .rows = "a\n1.5\n3.0\n"},
    {"append a value that misfits",
     "a\nx\n",
     {.mode = COL_APPEND},
     .before = "a\n1\n",
     .rows = "a\n1\n",
     .status = COL_EDATA,
     .message = "line 2"},
    {"append a type that would round",
     "a\n1.25\n",
     {.mode = COL_APPEND, .select = "a"},
     .before = "a\n1.5\n",
     .rows = "a\n1.5\n",
     .status = COL_EDATA,
     .message = "is decimal(18,2) in the input, but decimal(18,1) in the table"},
    {"append an extra column",
     "a\n2\n",
     {.mode = COL_APPEND, .select = "a, a AS b"},
     .before = "a\n1\n",
     .rows = "a\n1\n",
     .status = COL_EDATA,
     .message = "no column \"b\""},
    {"append with other partitions",
     "a,k\n2,x\n",
     {.mode = COL_APPEND, .partition_by = "a"},
     .before = "a,k\n1,x\n",
     .before_partitions = "k",
     .rows = "a,k\n1,x\n",
     .status = COL_EINVAL,
     .message = "partitioned by k"},
    {"append without the partition column",
     "a\n2\n",
     {.mode = COL_APPEND},
     .before = "a,k\n1,x\n",
     .before_partitions = "k",
     .rows = "a,k\n1,x\n",
     .status = COL_EINVAL,
     .message = "\"k\""},
    {"append a static value that misfits",
     "a\n2\n",
     {.mode = COL_APPEND, .partition_by = "k=07"},
     .before = "a,k\n1,7\n",
     .before_partitions = "k",
     .rows = "a,k\n1,7\n",
     .status = COL_EDATA,
     .message = "does not fit"},
    {"replace partitions",
     "a,k\n3,y\n4,z\n",
     {.mode = COL_REPLACE_PARTITIONS},
     .before = "a,k\n1,x\n2,y\n",
     .before_partitions = "k",
     .rows = "a,k\n1,x\n3,y\n4,z\n"},
    {"replace a static partition by no rows",
     "a\n",
     {.mode = COL_REPLACE_PARTITIONS, .partition_by = "k=y"},
     .before = "a,k\n1,x\n2,y\n",
     .before_partitions = "k",
     .rows = "a,k\n1,x\n"},
};

static void check_load(void **state) {
    const struct load_case *t = *state;
    const char *output = fresh_path("out"), *input = text_file(t->input);
    col_write_options first = {.mode = t->options.mode == COL_APPEND ? COL_APPEND : COL_CREATE,
                               .partition_by = t->before_partitions};
    if (t->before) assert_ok(load_file(text_file(t->before), output, first, &err));
    if (t->status == COL_OK)
        assert_ok(load_file(input, output, t->options, &err));
    else
        assert_fails(load_file(input, output, t->options, &err), t->status, t->message);
    if (t->rows)
        assert_string_equal(rows_of(output), t->rows);
    else
        assert_string_equal(files_beside(output), "");
    if (t->schema) assert_string_equal(schema_of(output), t->schema);
    if (t->files) assert_string_equal(files_beside(output), t->files);
}

static const struct path_case {
    const char *name;
    col_write_options options;
    bool from_orc;
    size_t fewest_stripes, most_stripes;
} paths[] = {
    {"straight", .fewest_stripes = 5, .most_stripes = 7},
    {"filtered", {.where = "key < 2"}, .fewest_stripes = 2, .most_stripes = 4},
    {"sorted", {.sort_by = "name:desc", .bloom = "id"}, .fewest_stripes = 4, .most_stripes = 7},
    {"sorted on disk",
     {.sort_by = "key", .memory_limit = 2 << 20},
     .fewest_stripes = 4,
     .most_stripes = 7},
    {"partitioned", {.partition_by = "key"}, .fewest_stripes = 10, .most_stripes = 10},
    {"in many partitions",
     {.partition_by = "name", .where = "name < 'name 2'"},
     .fewest_stripes = 112,
     .most_stripes = 112},
    {"from ORC", .from_orc = true, .fewest_stripes = 7, .most_stripes = 11},
};

static void check_same_bytes(void **state) {
    const struct path_case *t = *state;
    const char *input = numbered_file(40000, 10);
    if (t->from_orc) {
        const char *orc = fresh_path("small-stripes.orc");
        assert_ok(load_file(input, orc, (col_write_options){.stripe_size = 16 << 10}, &err));
        input = orc;
    }
    col_write_options options = t->options;
    options.stripe_size = 128 << 10;
    col_buf first = {0};
    for (options.threads = 1; options.threads <= 5; options.threads += 2) {
        const char *output = fresh_path("out");
        assert_ok(load_file(input, output, options, &err));
        assert_in_range(stripes_of(output), t->fewest_stripes, t->most_stripes);
        col_buf bytes = bytes_of(output);
        if (!first.size) buf_append(&first, bytes.data, bytes.size);
        assert_true(str_equal(buf_str(&bytes), buf_str(&first)));
        buf_free(&bytes);
    }
    buf_free(&first);
}

static void a_file_is_shared_between_cores_unless_the_stripe_size_is_given(void **state) {
    (void)state;
    const char *input = numbered_file(40000, 10), *outputs[3];
    const col_write_options options[] = {{.threads = 1}, {.threads = 3}, {.stripe_size = 16 << 20}};
    for (size_t i = 0; i < 3; i++) {
        assert_ok(load_file(input, outputs[i] = fresh_path("out"), options[i], &err));
        assert_int_equal(stripes_of(outputs[i]), i < 2 ? 2 : 1);
    }
    col_buf one = bytes_of(outputs[0]), three = bytes_of(outputs[1]), text = read_file(input);
    assert_true(str_equal(buf_str(&one), buf_str(&three)));
    assert_string_equal(rows_of(outputs[1]), buf_cstr(&text));
    buf_free(&one);
    buf_free(&three);
    buf_free(&text);
}

static void partitions_that_share_a_folder_keep_their_order(void **state) {
    (void)state;
    col_buf text = {0};
    buf_puts(&text, "id,k\n");
    for (int row = 0; row < 5000; row++) buf_printf(&text, "%d,\"\"\n", row);
    buf_puts(&text, "5000,\\N\n"); /* Its stripe is sealed long before the first. */
    const char *output = fresh_path("out");
    assert_ok(load_file(text_file(buf_cstr(&text)), output,
                        (col_write_options){.partition_by = "k", .threads = 4}, &err));
    assert_string_equal(rows_of(output), buf_cstr(&text));
    buf_free(&text);
}

static void small_inputs_share_a_stripe(void **state) {
    (void)state;
    const char *inputs[] = {text_file("a,b\n1,x\n"), text_file("b,a\ny,2\n"),
                            text_file("a,b\n3,z\n")};
    const char *output = fresh_path("out");
    col_write_summary summary;
    assert_ok(col_convert(inputs, 3, output, NULL, NULL, &summary, &err));
    assert_string_equal(rows_of(output), "a,b\n1,x\n2,y\n3,z\n");
    assert_string_equal(summary.schema, "a:bigint,b:string");
    assert_int_equal(summary.rows, 3);
    assert_int_equal(summary.stripes, 1);
    assert_int_equal(summary.files, 1);
    assert_int_equal(summary.input_bytes, 24);
    col_buf bytes = bytes_of(output);
    assert_int_equal(summary.output_bytes, bytes.size);
    buf_free(&bytes);
    free(summary.schema);
}

static void a_partition_rolls_over_at_the_file_size(void **state) {
    (void)state;
    const char *input = numbered_file(20000, 2), *whole = fresh_path("t"),
               *rolled = fresh_path("t");
    col_write_options options = {.partition_by = "key", .stripe_size = 16 << 10};
    assert_ok(load_file(input, whole, options, &err));
    assert_int_equal(files_of(whole), 2);
    options.file_size = 1;
    assert_ok(load_file(input, rolled, options, &err));
    assert_int_equal(files_of(rolled), stripes_of(whole));
    char *wanted = strdup(rows_of(whole));
    assert_string_equal(rows_of(rolled), wanted);
    free(wanted);
    options.max_files = 5;
    assert_fails(load_file(input, fresh_path("t"), options, &err), COL_ELIMIT, "more than 5 files");
}

/* The last row proves that a column of digits is text. */
static void a_wrong_guess_restarts_the_load(void **state) {
    (void)state;
    col_buf text = {0};
    buf_puts(&text, "code,k\n");
    for (int i = 0; i < 400000; i++) buf_printf(&text, "%d,%d\n", 100000 + i, i % 3);
    buf_puts(&text, "A7,1\n");
    const char *input = text_file(buf_cstr(&text));
    buf_free(&text);
    static const col_write_options ways[] = {
        {.stripe_size = 1 << 18}, {.partition_by = "k"}, {.where = "upper(code) LIKE 'A%'"}};
    for (size_t i = 0; i < COL_COUNT(ways); i++) {
        const char *output = fresh_path("out");
        assert_ok(load_file(input, output, ways[i], &err));
        assert_string_equal(schema_of(output), "code:string,k:bigint");
        assert_int_equal(files_of(output), ways[i].partition_by ? 3 : 1);
        assert_non_null(strstr(rows_of(output), "\nA7,1\n"));
    }
}

static void orc_input_is_filtered_and_projected(void **state) {
    (void)state;
    const char *table = fresh_path("t"), *output = fresh_path("out");
    assert_ok(
        load_file(text_file(people), table, (col_write_options){.partition_by = "city"}, &err));
    col_write_options options = {.where = "city = 'Oslo' AND age < 25", .select = "id + 1 AS next"};
    assert_ok(load_file(table, output, options, &err));
    assert_string_equal(rows_of(output), "next\n4\n");
    options = (col_write_options){
        .mode = COL_OVERWRITE, .where = "next = 2", .select = "city, id + 1 AS next"};
    assert_ok(load_file(table, output, options, &err));
    assert_string_equal(rows_of(output), "city,next\nOslo,2\n");

    const char *mixed[] = {table, text_file(people)};
    col_text_options text = COL_TEXT_OPTIONS_INIT;
    text.schema = "a:int";
    assert_fails(col_convert(mixed, 2, output, NULL, NULL, NULL, &err), COL_EINVAL, "is ORC and");
    assert_fails(col_convert(mixed, 1, output, &text, NULL, NULL, &err), COL_EINVAL,
                 "do not apply");
}

static void a_table_is_compacted_onto_itself(void **state) {
    (void)state;
    const char *table = fresh_path("t");
    col_write_options options = {.mode = COL_APPEND, .partition_by = "k"};
    assert_ok(load_file(text_file("a,k\n1,x\n2,y\n"), table, options, &err));
    assert_ok(load_file(text_file("a,k\n3,x\n4,z\n"), table, options, &err));
    options = (col_write_options){.mode = COL_OVERWRITE, .bloom = "a", .where = "k <> 'y'"};
    assert_ok(load_file(table, table, options, &err));
    assert_string_equal(rows_of(table), "a,k\n1,x\n3,x\n4,z\n");
    assert_string_equal(files_beside(table), "t/k=x/* t/k=z/* ");
    options.partition_by = "";
    assert_ok(load_file(table, table, options, &err));
    assert_string_equal(files_beside(table), "t/* ");
}

/* Appends one row, (a: 300, l: [7, 300], s: {x: 300}), as the first few columns of `types`. */
static col_status append_nested(const char *table, const char *types, col_error *err) {
    static const int64_t numbers[] = {300, 7, 300};
    static const uint32_t offsets[] = {0, 2};
    col_arena arena = {0};
    col_type *schema;
    assert_int_equal(schema_parse(&arena, types, &schema, NULL), COL_OK);
    col_vector columns[3], inner[3];
    for (uint32_t i = 0; i < schema->child_count; i++) {
        const col_type *type = &schema->children[i];
        bool is_list = type->kind == KIND_LIST;
        inner[i] = (col_vector){type->children, 1U + is_list, .values = numbers + is_list};
        columns[i] = (col_vector){type, 1, .values = is_list ? (const void *)offsets : numbers,
                                  .children = &inner[i]};
    }
    col_write_options options = COL_WRITE_OPTIONS_INIT;
    options.mode = COL_APPEND;
    col_source *source =
        source_of_batch(&arena, schema, &(col_batch){1, schema->child_count, columns}, 1, 1);
    col_status status = convert_source(source, table, &options, NULL, err);
    arena_free(&arena);
    return status;
}

static void nested_columns_are_fitted_too(void **state) {
    (void)state;
    const char *table = fresh_path("t"), *narrow = fresh_path("t");
    assert_ok(append_nested(table, "a:int,l:array<bigint>,s:struct<x:int>", &err));
    assert_ok(append_nested(table, "s:struct<X:bigint>,l:array<int>", &err));
    assert_ok(append_nested(table, "a:smallint", &err));
    assert_fails(append_nested(table, "s:struct<y:int>", &err), COL_EDATA, "no field \"y\"");
    assert_fails(append_nested(table, "l:int", &err), COL_EDATA, "but array<bigint> in the table");
    assert_string_equal(rows_of(table), "a,l,s\n300,\"[7,300]\",\"{\"\"x\"\":300}\"\n"
                                        "\\N,\"[7,300]\",\"{\"\"x\"\":300}\"\n300,\\N,\\N\n");
    assert_ok(append_nested(narrow, "l:array<decimal(3,1)>", &err));
    assert_fails(append_nested(narrow, "l:array<int>", &err), COL_EDATA,
                 "\"l\" does not fit the table: cannot cast 300");
}

static void create_table_meanwhile(void *context, uint64_t rows, uint64_t done, uint64_t total) {
    (void)rows, (void)done, (void)total;
    const char **table = context;
    if (*table)
        assert_ok(load_file(text_file("a\n007\n"), *table, (col_write_options){.mode = COL_APPEND},
                            &err));
    *table = NULL;
}

static void losing_the_race_to_create_takes_the_winners_schema(void **state) {
    (void)state;
    const char *table = fresh_path("t"), *pending = table;
    col_listener listener = {NULL, create_table_meanwhile, (void *)&pending};
    col_write_options options = {.mode = COL_APPEND, .threads = 1, .listener = &listener};
    assert_ok(load_file(text_file("a\n5\n"), table, options, &err));
    assert_string_equal(rows_of(table), "a\n007\n5\n");
}

int main(void) {
    struct CMUnitTest tests[9 + COL_COUNT(cases) + COL_COUNT(paths)] = {
        cmocka_unit_test(a_file_is_shared_between_cores_unless_the_stripe_size_is_given),
        cmocka_unit_test(partitions_that_share_a_folder_keep_their_order),
        cmocka_unit_test(small_inputs_share_a_stripe),
        cmocka_unit_test(a_partition_rolls_over_at_the_file_size),
        cmocka_unit_test(a_wrong_guess_restarts_the_load),
        cmocka_unit_test(orc_input_is_filtered_and_projected),
        cmocka_unit_test(a_table_is_compacted_onto_itself),
        cmocka_unit_test(nested_columns_are_fitted_too),
        cmocka_unit_test(losing_the_race_to_create_takes_the_winners_schema),
    };
    size_t count = 9;
    ADD_CASES(tests, &count, cases, check_load);
    ADD_CASES(tests, &count, paths, check_same_bytes);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
