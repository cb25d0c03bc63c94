/* The rules of docs/text-input.md and the options, a case to a row. Each is loaded from a file in
 * one split, and from a pipe in splits of a single row, so that every guess is first made blind. */
#include "loaded.h"

typedef struct {
    const char *name, *text;
    const char *schema, *rows; /* With no schema, `rows` is part of the error. */
    const char *notice;        /* Part of one; "" if there must be none. */
    uint64_t skipped;
    const char *rejected;
    const char *type, *null, *table;
    col_text_options with;
} text_case;

#pragma GCC diagnostic ignored "-Wmissing-field-initializers" /* Rows stop where they may. */

#define FAILS(message) NULL, message
#define AB "a:bigint,b:bigint"
#define AB_TEXT "a:bigint,b:string"
#define TITLES_7 "t\nt\nt\nt\nt\nt\nt\n"

/* clang-format off */
static const text_case lines[] = {
    {"no final line end", "a,b\n1,2", AB, "1|2\n", ""},
    {"CRLF after a number", "a,b\r\n1,2\r\n3,4\r", AB, "1|2\n3|4\n"},
    {"only CR", "a,b\r1,\"x\ny\"\r3,z\r", AB_TEXT, "1|x\ny\n3|z\n"},
    {"empty lines", "\na,b\n\n1,2\n  \r\n3,4\n\n", AB, "1|2\n3|4\n", "", 4},
    {"bare separators", "a,b\n1,2\n,\n3,4\n,\n\n,,,\r\n,", AB, "1|2\n~|~\n3|4\n", "", 4},
    {"only bare separators", "a,b\n,\n,\n", "a:string,b:string", "", .skipped = 2},
    {"spaces beside a separator are a row", "a,b\nx,y\n , \n", "a:string,b:string", "x|y\n | \n"},
    {"an empty line in one column", "a\n1\n\n2\n\n", "a:bigint", "1\n~\n2\n~\n"},
    {"an empty first row of one column", "\n1\n2\n", "_col0:bigint", "~\n1\n2\n"},
    {"empty", "", FAILS("the input is empty")},
    {"nothing but line ends", "\xef\xbb\xbf\n \n", FAILS("the input is empty")},
    {"bad UTF-8 in a header", "t\n\na\xff,b\n1,2\n", FAILS("line 3: byte 0xFF is not UTF-8")},
    {"bad UTF-8 in a title", "t\xe9\na,b\n1,2\n", FAILS("line 1: byte 0xE9")},
    {"a surrogate", "a,b\n1,\"x\n\xed\xa0\x80\"\n", FAILS("line 3: byte 0xED")},
    {"a workbook", "PK\3\4\x14", FAILS("save it as CSV")},
    {"bzip2", "BZh91AY&SY\x80", FAILS("bzcat")},
    {"GBK", "a\tb\n1\t\xcc\xec\xc6\xf8\n", AB_TEXT, "1|天气\n", .with.encoding = "GBK"},
    {"not GBK", "a\tb\n1\tx\n2\t\xcc", FAILS("line 3: byte 0xCC is not valid GBK"), .with.encoding = "GBK"},
    {"unknown encoding", "a\n", FAILS("unknown --encoding"), .with.encoding = "nonesuch"},
    {"an encoding that drops text", "a\n", FAILS("unknown --encoding"), .with.encoding = "GBK//IGNORE"},
};

static const text_case separators[] = {
    {"bars", "a|b\n1|2\n", AB, "1|2\n"},
    {"the most columns", "a;x,b,c\n1;2,3,4\n", "`a;x`:string,b:bigint,c:bigint", "1;2|3|4\n"},
    {"tabs first", "a\tb,c,d\n1\tx,y,z\n", "a:bigint,`b,c,d`:string", "1|x,y,z\n"},
    {"a tab in a CSV cell", "a,b\n1,x\ty\n2,z\n", AB_TEXT, "1|x\ty\n2|z\n"},
    {"decimal commas with no header", "1,5;2,5\n3,5;4,5\n", "_col0:decimal(18,1),_col1:decimal(18,1)", "1.5|2.5\n3.5|4.5\n"},
    {"sep=", "sep=;\r\na;b\r\n1;x,y,z\r\n", AB_TEXT, "1|x,y,z\n", ""},
    {"--delimiter", "a:b\n1:x,y\n", AB_TEXT, "1|x,y\n", .with.delimiter = ":"},
    {"--delimiter tab", "a\nx,y\nz,w\n", "a:string", "x,y\nz,w\n", .with.delimiter = "\\t"},
    {"a long --delimiter", "a\n", FAILS("--delimiter takes one"), .with.delimiter = "::"},
    {"one column with some commas", "q\nfoo\nbar, baz\nx\ny;z\n", "q:string", "foo\nbar, baz\nx\ny;z\n"},
    {"--decimal-mark is no separator", "price\n1,5\n2,25\n3,75\n", "price:double", "1.5\n2.25\n3.75\n", "", .with = {.header = COL_YES, .decimal_mark = ","}},
    {"--thousands-mark is no separator", "n\n950\n1,200\n3,400\n5,000\n", "n:bigint", "950\n1200\n3400\n5000\n", "", .with.thousands_mark = ","},
    {"nor where it groups wrongly", "price\n1,5\n2,25\n3,75\n", "price:string", "1,5\n2,25\n3,75\n", .with = {.header = COL_YES, .thousands_mark = ","}},
    {"a mark that splits the header", "a,b\n1,5\n", AB, "1|5\n", .with.decimal_mark = ","},
    {"one quoted column", "q\n\"Doe, Jane\"\nRoe\n", "q:string", "Doe, Jane\nRoe\n"},
};

static const text_case quotes[] = {
    {"a quote within a CSV cell", "a,b\n1,3/4\" pipe\n2,\"x\"\n", AB_TEXT, "1|3/4\" pipe\n2|x\n"},
    {"text after a quote", "a,b\n1,\"x\ny\"\n2,\"x\" y\n", FAILS("line 4: text follows the closing quote")},
    {"an unclosed quote", "a,b,c\n1,\"x\ny\",\"z\n2,3,4\n", FAILS("line 3: a quote opens here")},
    {"an unclosed header", "a,\"b\n1,2\n", FAILS("line 1: a quote opens here")},
    {"quoted numbers", "\"a\",\"b\"\r\n\"1\",\"\"\r\n\"2\",\"3\"\r\n", AB, "1|~\n2|3\n"},
    {"a quoted \\N is text", "a,b\n1,\"\\N\"\n2,\\N\n", AB_TEXT, "1|\\N\n2|~\n"},
    {"--no-quote", "a,b\n1,\"x\n", AB_TEXT, "1|\"x\n", .with.quote = COL_NO},
    {"--quote", "a\tb\n1\t\"x\"\n", AB_TEXT, "1|x\n", "", .with.quote = COL_YES},
    {"a quoted TSV header", "\"a\"\t\"b\"\n1\t\"x\"\n", AB_TEXT, "1|x\n"},
    {"a doubled quote in TSV", "a\tb\n1\t\"x\"\n2\t\"y\"\"z\"\n", AB_TEXT, "1|x\n2|y\"z\n"},
    {"a doubled and a broken quote", "a\tb\n1\t\"y\"\"z\"\n2\t\"x\" y\n", AB_TEXT, "1|\"y\"\"z\"\n2|\"x\" y\n"},
    {"nothing shows quoting", "a\tb\n1\t\"x\"\n", AB_TEXT, "1|\"x\"\n", "add --quote"},
    {"a line break in the last TSV cell", "a\tb\n1\t\"x\ny\"\n2\tz\n", AB_TEXT, "1|x\ny\n2|z\n"},
    {"a ragged quoted TSV", "a\tb\n1\t\"x\ny\"\n2\tz\n3\n4\tw\n", FAILS("line 5: \"3\" has 1 cell")},
};

static const text_case headers[] = {
    {"titles", "Sales\nby day\na,b\n1,2\n", AB, "1|2\n", "titles: \"Sales\", \"by day\"", 2},
    {"a narrower title", "Sales, 2024\n\na,b,c\n1,2,3\n", AB ",c:bigint", "1|2|3\n", "\"Sales, 2024\"", 2},
    {"a title with another separator", "Sales, 2024\na;b\n1;2\n", AB, "1|2\n", "\"Sales, 2024\"", 1},
    {"a padded title", "Sales,\r\n,\r\na,b\r\n1,2\r\n", AB, "1|2\n", "titles: \"Sales\"", 2},
    {"a sparse first row is no title", "7,,\n8,1,2\n", "_col0:bigint,_col1:bigint,_col2:bigint", "7|~|~\n8|1|2\n"},
    {"a narrow line that is not set off", "x,y\na,b,c\n1,2,3\n", FAILS("add --skip 1")},
    {"rows are no titles", "a,b\n1,2\n3,4\n\n5,6,7\n", FAILS("line 5: \"5,6,7\" has 3 cells")},
    {"a number is no title", "amount\n950\n1,200\n3,400\n5,000\n", FAILS("--skip N; if it has one column, add --delimiter tab")},
    {"a short first row is no title", "7\n1\t2\t3\n4\t5\t6\n", FAILS("line 2:"), .with.header = COL_NO},
    {"a number that is set off", "2024\n\na,b\n1,2\n", AB, "1|2\n", "\"2024\"; if it starts elsewhere, add --skip N", 2},
    {"a header with a number", "x,-,3\ny,2,4\nz,3,5\n", "x:string,`-`:bigint,3:bigint", "y|2|4\nz|3|5\n", "line 1 is taken for the header"},
    {"21 titles", TITLES_7 TITLES_7 TITLES_7 "a,b\n1,2\n1,2\n1,2\n1,2\n", FAILS("add --skip N")},
    {"--skip", "x,y\n\"\xff\na,b\n1,2\n", AB, "1|2\n", "", .with.skip = 2},
    {"--skip counts in line numbers", "x\na,b\n1,2\n3\n4,5\n", FAILS("line 4:"), .with.skip = 1},
    {"--skip past the end", "a,b\n", FAILS("--skip leaves no lines"), .with.skip = 2},
    {"one line of data", "x,7\n", "_col0:string,_col1:bigint", "x|7\n", "looks like data"},
    {"a cell that recurs", "x,y\nz,y\n", "_col0:string,_col1:string", "x|y\nz|y\n", "looks like data"},
    {"a null in the first row", "1,\n2,3\n", "_col0:bigint,_col1:bigint", "1|~\n2|3\n"},
    {"an all-text header", "a,b\nx,y\n", "a:string,b:string", "x|y\n", "add --no-header"},
    {"years", "country,2023,2024\nx,1,2\n", FAILS("add --header or --no-header")},
    {"--header", "c,2023\nx,1\n", "c:string,2023:bigint", "x|1\n", "", .with.header = COL_YES},
    {"--no-header", "a,b\n1,2\n", "_col0:string,_col1:string", "a|b\n1|2\n", .with.header = COL_NO},
    {"names", " a ,\"b\"\"\",A,a_2,,x\n1,2,3,4,5,6\n", "a:bigint,`b\"`:bigint,A_3:bigint,a_2:bigint,_col4:bigint,x:bigint", "1|2|3|4|5|6\n"},
    {"a trailing separator", "a,b,\n1,2,\n", AB, "1|2\n", ""},
    {"a trailing separator and no header", "1|x|\n2|y|\n", "_col0:bigint,_col1:string", "1|x\n2|y\n"},
    {"an unnamed last column", "a,b,\n1,2,\n3,4,x\n", AB ",_col2:string", "1|2|\n3|4|x\n"},
    {"a row of totals", "a,b\nx,1\nTotal,1\n", "a:string,b:bigint", "x|1\nTotal|1\n", "looks like totals"},
    {"a short row", "a,b\n1,2\n3\n4,5\n", FAILS("line 3: \"3\" has 1 cell, but line 1 has 2")},
};

static const text_case types[] = {
    {"booleans", "a\nTRUE\nfalse\n\nTrue \n", "a:boolean", "true\nfalse\n~\ntrue\n"},
    {"the ends of bigint", "a\n-9223372036854775808\n 9223372036854775807\n", "a:bigint", "-9223372036854775808\n9223372036854775807\n"},
    {"beyond bigint", "a\n1.5\n9223372036854775808\n", "a:string", "1.5\n9223372036854775808\n"},
    {"a plus sign", "a\n1\n2\n+3\n", "a:string", "1\n2\n+3\n", "line 4: column \"a\" stays text because of \"+3\", which looks like an identifier; to load it as numbers, add --type 'a=bigint'"},
    {"a typeset minus", "a\n−1.5\n", "a:decimal(18,1)", "-1.5\n"},
    {"a second header", "x,\na,b\n1,2\n3,4\n5,6\n", AB, "1|2\n3|4\n5|6\n", .skipped = 1},
    {"a row of units", "a,b\nkg,m\n1,2\n3,4\n", "a:string,b:string", "kg|m\n1|2\n3|4\n", "--null 'kg', or if this line is the header, --skip 1"},
    {"a padded decimal", "a\n1.5\n-01.5\n", "a:string", "1.5\n-01.5\n"},
    {"18 digits", "a\n1.5\n-99999999999999999.9\n", "a:decimal(18,1)", "1.5\n-99999999999999999.9\n"},
    {"19 digits", "a\n1.5\n199999999999999999.9\n", "a:decimal(38,1)", "1.5\n199999999999999999.9\n"},
    {"17 digits that print back", "a\n0.30000000000000004\n0.10000000000000001\n5.684341886080802e-14\n", "a:double", "0.30000000000000004\n0.1\n5.684341886080802e-14\n"},
    {"17 digits that do not", "a\n1\n2.5\n0.30000000000000005\n", "a:decimal(38,17)", "1.00000000000000000\n2.50000000000000000\n0.30000000000000005\n"},
    {"an integer that no double holds", "a\n9007199254740990\n9007199254740993\n0.5\n", "a:decimal(38,1)", "9007199254740990.0\n9007199254740993.0\n0.5\n"},
    {"NaN and Inf", "a\n1\nNaN\n-inf\n", "a:double", "1.0\nNaN\n-Infinity\n"},
    {"overflow", "a\n1.5\n1e+999\n", "a:string", "1.5\n1e+999\n", "no numeric type holds"},
    {"underflow", "a\n1.5\n1e-999\n", "a:string", "1.5\n1e-999\n"},
    {"a late point makes exponents count", "a\n1e5\n2.5\n", "a:double", "100000.0\n2.5\n"},
    {"null words", "a\nn/a\nNull\n1\n", "a:bigint", "~\n~\n1\n", "line 2: column \"a\" reads \"n/a\" as null"},
    {"a few cells", "a,amount\n1,2\n2,#DIV/0!\n3,4\n", "a:bigint,amount:string", "1|2\n2|#DIV/0!\n3|4\n",
     "line 3: column \"amount\" stays text because of \"#DIV/0!\"; to load it as numbers, add --null '#DIV/0!'"},
    {"advice that is safe to paste", "a\n1\n2\nit's\n", "a:string", "1\n2\nit's\n", "--null 'it'\\''s'"},
    {"--null", "a,b\n1,-999\n-999,x\n\"-999\",\"-999\"\n", AB_TEXT, "1|~\n~|x\n~|-999\n", "", .null = "-999"},
    {"--null ''", "a,b\n1,\n2,\"\"\n", AB_TEXT, "1|~\n2|\n", .null = ""},
    {"a late decimal comma", "a;b\n1;1.250\n2;12,5\n", "a:bigint,b:double", "1|1250.0\n2|12.5\n"},
    {"a late point", "a\tb\n1\t1,250\n2\t1,234.5\n", "a:bigint,b:double", "1|1250.0\n2|1234.5\n"},
    {"two groups", "a\tb\n1,250\t1.250\n1,234,567\t1.234.567\n", AB, "1250|1250\n1234567|1234567\n"},
    {"1.250 alone", "a\n1.250\n", "a:decimal(18,3)", "1.250\n", ""},
    {"1.250 beside decimal commas", "a;b\n1.250;1\n2.500;2,5\n", "a:string,b:double", "1.250|1.0\n2.500|2.5\n", "--decimal-mark"},
    {"1.250 between semicolons", "a;b\n1;1.250\n2;2.500\n3;900\n", AB_TEXT, "1|1.250\n2|2.500\n3|900\n", "--decimal-mark"},
    {"a line break in a cited cell", "a,b\r1,2\r3,\"x\n'y\"\r", AB_TEXT, "1|2\n3|x\n'y\n", "of \"x\\n'y\"; to load it as numbers, add --null $'x\\n\\'y'"},
    {"0.250 settles it", "a;b\n1.250;1\n0.250;2,5\n", "a:decimal(18,3),b:double", "1.250|1.0\n0.250|2.5\n"},
    {"mixed marks", "a;b\n1;1.5\n2;2,5\n", AB_TEXT, "1|1.5\n2|2,5\n", "line 3: column \"b\" stays text"},
    {"spaces as groups", "a;b\n1 234,5;555 123\n7,5;555 124\n", "a:decimal(18,1),b:string", "1234.5|555 123\n7.5|555 124\n"},
    {"addresses", "a\n192.168.100.200\n", "a:string", "192.168.100.200\n"},
    {"--decimal-mark", "a;b\n1,250;1.250\n", "a:decimal(18,3),b:bigint", "1.250|1250\n", .with.decimal_mark = ","},
    {"--thousands-mark", "a;b\n1'250;2\n", AB, "1250|2\n", .with.thousands_mark = "'"},
    {"one mark twice", "a\n", FAILS("--thousands-mark takes"), .with = {.decimal_mark = ",", .thousands_mark = ","}},
    {"dates", "a\tb\n2024/01/31\t1\n29.02.2024\t2\n1 Mar 2024\t3\nApril 2, 2024\t4\n", "a:date,b:bigint", "2024-01-31|1\n2024-02-29|2\n2024-03-01|3\n2024-04-02|4\n"},
    {"a late proof of order", "a,b\n01/02/2024,1/2/2024\n13/02/2024,2/13/2024\n", "a:date,b:date", "2024-02-01|2024-01-02\n2024-02-13|2024-02-13\n"},
    {"long runs of one spelling", "a,b,c,d\n" "31.01.2024,13/01/2024,01/13/2024,2024/01/31 00:00:00-01:30\n" "01.02.1969,01/02/1969,01/02/1969,1969/02/01 00:00:00+01:30\n",
     "a:date,b:date,c:date,d:timestamp", "2024-01-31|2024-01-13|2024-01-13|2024-01-31 01:30:00\n1969-02-01|1969-02-01|1969-01-02|1969-01-31 22:30:00\n"},
    {"--date-format beats the usual order", "a,b\n01.02.2024,2024-01-02\n03.04.2024,\n", "a:date,b:date", "2024-01-02|2024-01-02\n2024-03-04|~\n", .with.date_format = "%m.%d.%Y"},
    {"--date-format allows no other order", "a\n01/02/2024\n01/13/2024\n", "a:string", "01/02/2024\n01/13/2024\n", "line 3:", .with.date_format = "%d/%m/%Y"},
    {"both orders", "a\n13/02/2024\n02/13/2024\n", "a:string", "13/02/2024\n02/13/2024\n", "line 3:"},
    {"--date-format", "a\n01/02/24\n03/04/24\n", "a:date", "2024-01-02\n2024-03-04\n", .with.date_format = "%m/%d/%y"},
    {"--date-format beats numbers", "a,b\n20240131,20240131\n20240201,7\n", "a:date,b:bigint", "2024-01-31|20240131\n2024-02-01|7\n", .with.date_format = "%Y%m%d"},
    {"a bad --date-format", "a\n", FAILS("unknown field \"%q\""), .with.date_format = "%Y%q"},
    {"times", "a\n1/31/2024 12:05 AM\n2024-01-31T13:00:01.5\n", "a:timestamp", "2024-01-31 00:05:00\n2024-01-31 13:00:01.5\n"},
    {"offsets", "a\n2024-01-01 00:00:00-0330\n2024-01-01 00:00:00+01\n", "a:timestamp", "2024-01-01 03:30:00\n2023-12-31 23:00:00\n", "stored as UTC"},
    {"ten fraction digits", "a\n2024-01-01 00:00:00.1234567891\n", "a:string", "2024-01-01 00:00:00.1234567891\n"},
    {"a date among times", "a\n2024-01-01 01:00:00\n2024-01-02\n", "a:string", "2024-01-01 01:00:00\n2024-01-02\n", "--type 'a=timestamp'"},
};

static const text_case declared[] = {
    {"--schema by name", "B,A\n1,2\n", "a:int,b:string", "2|1\n", "", .with.schema = "a:int,b:string"},
    {"--schema by position", "1,2\n", "a:int,b:string", "1|2\n", "", .with.schema = "a:int,b:string"},
    {"--schema and other names", "ID,Name\n1,x\n", "a:string,b:string", "ID|Name\n1|x\n", "line 1 holds none of the names", .with.schema = "a:string,b:string"},
    {"--schema renames", "x,y\n1,2\n", AB, "1|2\n", .with = {.schema = AB, .header = COL_YES}},
    {"--schema and a quoted header", "\"b\"\t\"a\"\n1\t\"2\"\n", AB, "2|1\n", .with.schema = AB},
    {"--schema meets a header", "x,y\n1,2\n", FAILS("add --header"), .with.schema = AB},
    {"--schema meets moved names", "b,y\n1,2\n", FAILS("only some of the names"), .with = {.schema = AB, .header = COL_YES}},
    {"--schema of another width", "1,2,3,4\n", FAILS("--schema has 2"), .with.schema = AB},
    {"--schema and a trailing separator", "1|2|\n3|4|\n", AB, "1|2\n3|4\n", .with.schema = AB},
    {"a cell beyond --schema", "1|2|\n3|4|5\n", FAILS("line 2: \"5\" lies beyond"), .with.schema = AB},
    {"a nested type", "1\n", FAILS("nested"), .with.schema = "a:array<int>"},
    {"every flat type", "true,-128,0.1,00fF,\"\",é ,10000-01-01,2024-01-01T01:00:00+01:00,1.5\n",
     "a:boolean,b:tinyint,c:float,d:binary,e:binary,f:char(2),g:date,h:timestamp with local time zone,i:decimal(30,2)",
     "true|-128|0.1|00ff||é|10000-01-01|2024-01-01 00:00:00|1.50\n",
     .with.schema = "a:boolean,b:tinyint,c:float,d:binary,e:binary,f:char(2),g:date,h:timestamp with local time zone,i:decimal(30,2)"},
    {"--type", "a,b\n007,1\n", "a:int,b:bigint", "7|1\n", .type = "A=int"},
    {"--type of no column", "amount\n1\n", FAILS("did you mean \"amount\""), .type = "amont=int"},
    {"out of range", "a\n127\n128\n", FAILS("line 3: column \"a\": \"128\" does not fit tinyint"), .type = "a=tinyint"},
    {"a decimal is not rounded", "a\n1.50\n1.005\n", FAILS("\"1.005\" does not fit decimal(5,2)"), .type = "a=decimal(5,2)"},
    {"too many digits", "a\n999.99\n1000.00\n", FAILS("line 3:"), .type = "a=decimal(5,2)"},
    {"a double is not rounded", "a\n9007199254740993\n", FAILS("does not fit double"), .type = "a=double"},
    {"a float is not rounded", "a\n16777217\n", FAILS("does not fit float"), .type = "a=float"},
    {"a time is not cut", "a\n2024-01-01 00:00:01\n", FAILS("does not fit date"), .type = "a=date"},
    {"a long varchar", "a\nxyz\n", FAILS("too long"), .type = "a=varchar(2)"},
    {"odd hex", "a\nabc\n", FAILS("hex"), .type = "a=binary"},
    {"the last second of 1969", "a\n1969-12-31 23:59:59.5\n", FAILS("ORC cannot hold"), .type = "a=timestamp"},
    {"a misfit above a ragged row", "a,b\n1,2\n3,x\n4\n5,\xff\n", FAILS("line 3:"), .with.schema = AB},
    {"the earliest misfit", "a,b\n1,2\n3,x\ny,4\n", FAILS("line 3: column \"b\": \"x\" does not fit bigint; to load it as null, add --null 'x'"), .with.schema = AB},
    {"unproven marks", "a\tb\n1,250\t1\n", FAILS("--decimal-mark"), .type = "a=int"},
    {"1.000 as an integer", "a\n1.000\n", FAILS("--decimal-mark"), .type = "a=int"},
    {"appending", "B;a\n1.250;13/01/2024\n2,5;01/02/2024\n", "b:decimal(9,2),a:date", "1250.00|2024-01-13\n2.50|2024-02-01\n", .table = "a:date,b:decimal(9,2),c:int"},
    {"appending by position", "1,2\n", AB_TEXT, "1|2\n", .table = AB_TEXT},
    {"appending a leading zero", "a,b\n007,007\n", FAILS("leading zero"), .table = AB_TEXT},
    {"--type allows a leading zero", "a,b\n007,007\n", AB_TEXT, "7|007\n", .table = AB_TEXT, .type = "a=bigint"},
    {"a declared 1.250 between semicolons", "a;b\n1.250;1\n", FAILS("--decimal-mark"), .type = "a=double"},
    {"a line break in a misfit", "a,b\n1,\"x\ny\"\n", FAILS("add --null $'x\\ny'"), .with.schema = AB},
    {"appending an unproven date", "a\n01/02/2024\n", FAILS("--date-format"), .table = "a:date"},
    {"appending an unknown column", "a,c\n1,2\n", FAILS("unknown column \"c\""), .table = AB},
    {"--rejects", "a,b\r\n1,2\r\nTotal,x\r\n3\n\"4\"x,1\n5,6\n7,8,9", "a:int,b:bigint", "1|2\n5|6\n",
     .rejected = "Total,x\r\n3\n\"4\"x,1\n7,8,9", .type = "a=int"},
    {"--rejects with none", "a,b\n1,2\n", AB, "1|2\n", .rejected = ""},
    {"--rejects in a quoted TSV", "a\tb\n1\t\"x\ny\"\n2\n3\tz\n", AB_TEXT, "1|x\ny\n3|z\n", .rejected = "2\n"},
    {"--rejects keep their encoding", "a\tb\n1\t2\n\xcc\xec\n3\t4\n", AB, "1|2\n3|4\n", .rejected = "\xcc\xec\n", .with.encoding = "GBK"},
};
/* clang-format on */

static void check_rejects(const text_case *t, const loaded *l, const char *path) {
    col_buf got = read_file(path);
    assert_string_equal(buf_cstr(&got), t->rejected);
    uint64_t count = 0;
    for (const char *c = t->rejected; *c; c++) count += *c == '\n' || !c[1];
    assert_int_equal(l->summary.rows_rejected, count);
    buf_free(&got);
}

static void check_result(const text_case *t, loaded l, const load_settings *settings) {
    if (!t->schema) {
        assert_int_not_equal(l.status, COL_OK);
        assert_contains(l.error.message, t->rows);
        if (strncmp(t->rows, "line ", 5) == 0)
            assert_int_equal(l.error.line, strtol(t->rows + 5, NULL, 10));
    } else {
        assert_loaded(&l, t->schema, t->rows);
        assert_int_equal(l.summary.lines_skipped, t->skipped);
        assert_int_equal(l.summary.input_bytes, strlen(t->text));
        if (t->notice) assert_contains(buf_cstr(&l.notices), t->notice);
        if (t->notice && !*t->notice) assert_string_equal(buf_cstr(&l.notices), "");
        if (t->rejected) check_rejects(t, &l, settings->options.rejects);
    }
    loaded_free(&l);
}

static void check_case(void **state) {
    const text_case *t = *state;
    load_settings settings = {t->with, .table = t->table};
    settings.options.types = &t->type;
    settings.options.type_count = t->type != NULL;
    settings.options.nulls = &t->null;
    settings.options.null_count = t->null != NULL;
    if (t->rejected) settings.options.rejects = scratch_path("rejects");
    check_result(t, load_bytes(t->text, strlen(t->text), &settings), &settings);
    settings.split_bytes = 1;
    settings.threads = 2;
    check_result(t, load_bytes(t->text, strlen(t->text), &settings), &settings);
    check_result(t, load_pipe(t->text, strlen(t->text), &settings), &settings);
}

int main(void) {
    struct CMUnitTest tests[COL_COUNT(lines) + COL_COUNT(separators) + COL_COUNT(quotes) +
                            COL_COUNT(headers) + COL_COUNT(types) + COL_COUNT(declared)];
    size_t count = 0;
    ADD_CASES(tests, &count, lines, check_case);
    ADD_CASES(tests, &count, separators, check_case);
    ADD_CASES(tests, &count, quotes, check_case);
    ADD_CASES(tests, &count, headers, check_case);
    ADD_CASES(tests, &count, types, check_case);
    ADD_CASES(tests, &count, declared, check_case);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
