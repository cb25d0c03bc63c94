/* Tables for the statements under test. Tests run in a scratch folder, so that paths are short. */
#pragma once

#include "support/test.h"

/* Enters the scratch folder and writes:
 *   emp.csv, emp.orc  testdata/emp.csv
 *   staff/            the same, partitioned by deptno
 *   log.orc           LOG_ROWS rows in groups of 100: id ascends; user is unique and scattered;
 *                     bucket is id % 50; code is bucket as text; note is null in the first half
 *   ev/               p=1 has a int and f float; p=2 has a bigint and f double
 *   codes.orc         code, from '000' to '999', in groups of 100 */
int fixture_setup(void **state);
enum { LOG_ROWS = 20000 };

/* Loads CSV that has a header. `options` may be NULL. */
void load_text(const char *csv, const char *schema, const char *output,
               const col_write_options *options);

/* What the statement prints, as TSV unless the options say otherwise. Valid until the next call. */
col_status try_query(const char *sql, const col_query_options *options, const char **out,
                     col_error *err);
const char *query_text(const char *sql);
void assert_contains(const char *text, const char *part);

/* Runs a shell command with the tools on its path, and gives its exit status and both outputs. */
int run_shell(const char *command, const char **out);
