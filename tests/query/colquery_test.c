/* The tool, as a shell sees it. */
#include "fixture.h"

static const struct tool_case {
    const char *name, *command;
    int status;
    const char *printed; /* All of it on success; otherwise a part. */
} tool_cases[] = {
    {"TSV into a pipe", "colquery \"SELECT job, comm FROM 'emp.orc' LIMIT 1\"", 0,
     "job\tcomm\nclerk\t\\N\n"},
    {"CSV", "colquery --format csv \"SELECT 'a,b' x, 1 y\"", 0, "x,y\n\"a,b\",1\n"},
    {"JSON Lines", "colquery --format=jsonl 'SELECT 1 x'", 0, "{\"x\":1}\n"},
    {"every option", "colquery --no-pushdown --threads 2 --memory 64M 'SELECT 1 x'", 0, "x\n1\n"},
    {"a script", "printf \"SELECT ';' a;; -- ;\\nSELECT\\n2 b; /* end */\\n\" | colquery", 0,
     "a\n;\nb\n2\n"},
    {"a last statement without its semicolon", "printf 'SELECT 1 a; SELECT 2 b' | colquery", 0,
     "a\n1\nb\n2\n"},
    {"several statements in the argument", "colquery 'SELECT 1 a; SELECT 2 b'", 0, "a\n1\nb\n2\n"},
    {"a statement longer than one read",
     "(printf 'SELECT count(*) n FROM \"log.orc\" WHERE id IN (0'; seq -f ',%g' 2 2 60000; echo "
     "');')"
     " | colquery",
     0, "n\n10000\n"},
    {"an empty script", "colquery", 0, ""},
    {"a closed pipe", "colquery \"SELECT * FROM 'log.orc'\" | head -c 2", 0, "id"},
    {"a script stops at a failure", "echo 'SELECT x; SELECT 1;' | colquery >/dev/null", 1, "\"x\""},
    {"a syntax error's place in a script", "printf 'SELECT 1;\\n\\nSELECT 2; SELECT ,;' | colquery",
     1, "line 3, column 18:"},
    {"a syntax error in a later line of a statement", "printf 'SELECT 1;\\n SELECT\\n,' | colquery",
     1, "line 3, column 1:"},
    {"a key twice in JSON", "colquery --format jsonl 'SELECT 1 x, 2 y, 3 x'", 1, "named \"x\""},
    {"a notice despite LIMIT",
     "seq 3 >n.csv; colquery \"SELECT * FROM 'n.csv' LIMIT 1\" 2>&1 | grep -c 'looks like data'", 0,
     "1\n"},
    {"advice about bad text",
     "printf 'a,b\\n1,2\\n3,4\\n5,6,7\\n' >bad.csv; colquery \"SELECT * FROM 'bad.csv'\"", 1,
     "(options of colconvert)"},
    {"an unfinished string", "echo \"SELECT 'a;\" | colquery", 1, "^"},
    {"a NUL in a script", "printf 'SELECT 1\\000 x;' | colquery", 1, "NUL"},
    {"a full disk", "colquery \"SELECT * FROM 'log.orc'\" >/dev/full", 1, "cannot write"},
    {"a full disk for a plan", "colquery 'EXPLAIN SELECT 1' >/dev/full", 1, "cannot write"},
    {"an unknown format", "colquery --format xml 'SELECT 1'", 2, "xml"},
    {"an unknown option", "colquery --fast 'SELECT 1'", 2, "--help"},
    {"a bad size", "colquery --memory lots 'SELECT 1'", 2, "--memory"},
    {"an unquoted statement", "colquery SELECT 1", 2, "quotes"},
    {"an empty statement", "colquery ''", 2, "empty"},
};

static void check_tool(void **state) {
    const struct tool_case *c = *state;
    const char *printed;
    if (run_shell(c->command, &printed) != c->status) fail_msg("wrong exit status: %s", printed);
    if (c->status)
        assert_contains(printed, c->printed);
    else
        assert_string_equal(printed, c->printed);
}

int main(void) {
    struct CMUnitTest tests[COL_COUNT(tool_cases)];
    size_t count = 0;
    ADD_CASES(tests, &count, tool_cases, check_tool);
    return cmocka_run_group_tests(tests, fixture_setup, NULL);
}
