#include "fixture.h"

#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static col_buf printed;

void load_text(const char *csv, const char *schema, const char *output,
               const col_write_options *options) {
    const char *input = "input.csv";
    col_text_options text = COL_TEXT_OPTIONS_INIT;
    text.schema = schema;
    text.header = COL_YES;
    write_file(input, csv, strlen(csv));
    assert_ok(col_convert(&input, 1, output, &text, options, NULL, &err));
}

static void write_log(void) {
    col_buf csv = {0};
    buf_puts(&csv, "id,user,bucket,code,note\n");
    for (int id = 0; id < LOG_ROWS; id++)
        buf_printf(&csv, "%d,U%05d,%d,%d,%s\n", id, id * 7919 % LOG_ROWS, id % 50, id % 50,
                   id < LOG_ROWS / 2 ? "\\N" : "late");
    col_write_options options = COL_WRITE_OPTIONS_INIT;
    options.stride = 100;
    options.stripe_size = 100000;
    load_text(buf_cstr(&csv), "id:int,user:string,bucket:int,code:string,note:string", "log.orc",
              &options);
    csv.size = 0;
    buf_puts(&csv, "code\n");
    for (int code = 0; code < 1000; code++) buf_printf(&csv, "%03d\n", code);
    load_text(buf_cstr(&csv), "code:string", "codes.orc", &options);
    buf_free(&csv);
}

static void write_widened_table(void) {
    static const char *const folders[] = {"ev", "ev/p=1", "ev/p=2"};
    for (size_t i = 0; i < COL_COUNT(folders); i++) assert_int_equal(mkdir(folders[i], 0700), 0);
    load_text("a,f\n1,0.1\n", "a:int,f:float", "ev/p=1/a.orc", NULL);
    load_text("a,f\n2,0.2\n", "a:bigint,f:double", "ev/p=2/a.orc", NULL);
}

static void put_tools_on_path(void) {
    char *tools = realpath(BIN_DIR, NULL);
    const char *rest = getenv("PATH");
    col_buf path = {0};
    buf_printf(&path, "%s:%s", tools ? tools : "", rest ? rest : "");
    assert_int_equal(setenv("PATH", buf_cstr(&path), 1), 0);
    buf_free(&path);
    free(tools);
}

int fixture_setup(void **state) {
    (void)state;
    static const char schema[] =
        "empno:int,job:string,deptno:int,hiredate:date,sal:decimal(7,2),comm:int";
    col_buf emp = read_file("testdata/emp.csv");
    put_tools_on_path();
    assert_int_equal(chdir(scratch_path("")), 0);
    write_file("emp.csv", emp.data, emp.size);
    load_text(buf_cstr(&emp), schema, "emp.orc", NULL);
    col_write_options partitioned = COL_WRITE_OPTIONS_INIT;
    partitioned.partition_by = "deptno";
    load_text(buf_cstr(&emp), schema, "staff", &partitioned);
    buf_free(&emp);
    write_log();
    write_widened_table();
    return 0;
}

col_status try_query(const char *sql, const col_query_options *options, const char **out,
                     col_error *err) {
    printed.size = 0;
    col_output output = output_to_buffer(&printed);
    col_status status = col_query_print(sql, options, &output, err);
    *out = buf_cstr(&printed);
    return status;
}

const char *query_text(const char *sql) {
    const char *text;
    assert_ok(try_query(sql, NULL, &text, &err));
    return text;
}

void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part)) fail_msg("no \"%s\" in:\n%s", part, text);
}

int run_shell(const char *command, const char **out) {
    col_buf script = {0};
    buf_printf(&script, "{ %s\n} >shell.out 2>&1 </dev/null", command);
    int status = system(buf_cstr(&script)); // NOLINT(cert-env33-c): the shell is under test too
    buf_free(&script);
    buf_free(&printed);
    printed = read_file("shell.out");
    *out = buf_cstr(&printed);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}
