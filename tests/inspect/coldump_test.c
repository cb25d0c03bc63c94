/* The command line, as a user meets it. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "inspect/fixture.h"

static int enter_scratch_folder(void **state) {
    (void)state;
    char *tool = realpath(BIN_DIR "/coldump", NULL);
    col_buf bad = read_file("testdata/pushdown/tinyint_bloom.orc");
    write_file(scratch_path("bad.orc"), bad.data, bad.size);
    write_sample("a.orc", NULL);
    int failed = !tool || setenv("COLDUMP", tool, 1) || chdir(scratch_path(""));
    buf_free(&bad);
    free(tool);
    return failed;
}

static const struct command_case {
    const char *name; /* The arguments, and whatever else the shell should do. */
    int status;
    const char *prints;
} command_cases[] = {
    {"a.orc", 0, "\n  rows         400\n"},
    {"a.orc bad.orc --json --threads 1", 0, "\"path\": \"bad.orc\""},
    {"a.orc --stripes --index --bloom --verify", 0, "faults        0\n"},
    {"bad.orc a.orc --verify", 1, "coldump: bad.orc: stripe 0: column \"t\": row group 0"},
    {"a.orc --scan", 0, "400 rows in "},
    {"a.orc a.orc --scan --json --columns 'id, spread' --where 'id < 30'", 0, "{\"rows\": 60,"},
    {"a.orc --scan --columns '`id`,\"spread\"'", 0, "400 rows in "},
    {"a.orc --scan --columns nope", 1, "unknown column \"nope\""},
    {"a.orc --html a.html && \"$COLDUMP\" a.orc --html a.html && cat a.html", 0, "</html>\n"},
    {"a.orc --html -", 0, "<!DOCTYPE html>"},
    {"bad.orc --verify --html bad.html || cat bad.html", 0, "the bloom filter leaves out"},
    {"missing.orc --html never.html || ls -A | grep -c 'never\\|tmp'", 1, "\n0\n"},
    {"--html a.orc bad.orc || \"$COLDUMP\" a.orc --scan", 0, "400 rows in "},
    {"a.orc --html no/folder.html", 1, "cannot write no/folder.html"},
    {"a.orc >/dev/full", 1, "No space left"},
    {"--help", 0, "Examples:"},
    {"--json", 2, "name a file"},
    {"a.orc --scan --verify", 2, "--scan goes only with"},
    {"a.orc --json --html x.html", 2, "either --json or --html"},
    {"a.orc --where 'id = 1' --where 'id = 2'", 2, "only once"},
};

static void check_command(void **state) {
    const struct command_case *t = *state;
    char command[256];
    snprintf(command, sizeof command, "{ \"$COLDUMP\" %s; } >printed 2>&1", t->name);
    int status = system(command); // NOLINT(cert-env33-c): the cases are shell commands
    col_buf printed = read_file("printed");
    if (!WIFEXITED(status) || WEXITSTATUS(status) != t->status || !count_in(&printed, t->prints))
        fail_msg("wait status %d: %s", status, buf_cstr(&printed));
    buf_free(&printed);
}

int main(void) {
    struct CMUnitTest tests[COL_COUNT(command_cases)];
    size_t count = 0;
    ADD_CASES(tests, &count, command_cases, check_command);
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
