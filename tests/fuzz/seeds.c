/* Starting inputs for the fuzzers. */
#include <glob.h>

#include "encoding/int_runs.h"
#include "support/storable.h"
#include "table/record.h"
#include "table/side_file.h"
#include "targets.h"

typedef struct {
    const char *folder;
    size_t count;
    col_arena arena;
} seeds;

static void add(seeds *s, col_str bytes) {
    write_file(arena_printf(&s->arena, "%s/seed-%zu", s->folder, s->count++), bytes.ptr, bytes.len);
}

static void add_files(seeds *s, const char *pattern, size_t largest) {
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        col_buf bytes = read_file(found.gl_pathv[i]);
        if (bytes.size <= largest) add(s, buf_str(&bytes));
        buf_free(&bytes);
    }
    globfree(&found);
}

const char *sample_table(void) {
    static const char *path;
    col_write_options options = {sizeof options, .stride = 8, .bloom = "id,s"};
    if (!path)
        write_random_file(path = scratch_path("sample.orc"),
                          "id:bigint,s:string,d:decimal(12,2),f:double,t:timestamp,a:array<int>,"
                          "st:struct<x:date,c:char(3),b:boolean>",
                          30, &options, 3);
    return path;
}

/* Each file goes in as it is, and with our fields renumbered, which makes it any writer's. */
static void add_orc_files(seeds *s) {
    static const char *const codecs[] = {"none", "none", "none", "snappy", "none", "zstd"};
    for (uint64_t round = 0; round < 48; round++) {
        uint64_t seed = round;
        col_buf schema = {0};
        buf_puts(&schema, "id:bigint,a:");
        random_type(&seed, 2, &schema);
        const char *path = scratch_path("seed.orc");
        col_write_options options = {sizeof options, COL_OVERWRITE,
                                     codecs[round % COL_COUNT(codecs)], .stride = 10,
                                     .bloom = round % 2 ? "id" : NULL};
        write_random_file(path, buf_cstr(&schema), round % 5 ? 16 : 100, &options, seed);
        col_buf bytes = read_file(path);
        add(s, buf_str(&bytes));
        for (uint8_t *tag; (tag = memmem(bytes.data, bytes.size, "\x8a\xe6\x03", 3));) *tag += 8;
        add(s, buf_str(&bytes));
        buf_free(&bytes);
        buf_free(&schema);
    }
    add_files(s, "testdata/pushdown/*.orc", 12000);
}

static void add_runs(seeds *s) {
    for (uint64_t seed = 0, choice = 0; choice < 16; choice++) {
        int64_t values[300];
        for (size_t i = 0; i < COL_COUNT(values); i++)
            values[i] = (int64_t)(i * (choice % 3) * 99 + (random_next(&seed) & low_bits(choice)));
        col_buf bytes = {0};
        col_int_encoder encoder = {.kernels = integer_kernels(CPU_BASELINE),
                                   .is_signed = choice & 1};
        buf_push(&bytes, (uint8_t)choice);
        ints_encode(&encoder, values, COL_COUNT(values), &bytes);
        ints_flush(&encoder, &bytes);
        add(s, buf_str(&bytes));
        buf_free(&bytes);
    }
}

static void add_statements(seeds *s) {
    static const char *const statements[] = {
        "*\nWHERE id IN (1, 2) OR NOT s LIKE 'a_%' AND d BETWEEN -1.5 AND 1e3 LIMIT 3",
        "st.c, year(t) y, count(DISTINCT s), sum(d), avg(f), min(s), approx_count_distinct(id)\n"
        "GROUP BY 1, y HAVING count(*) > 0 ORDER BY 3 DESC NULLS LAST",
        "DISTINCT CASE WHEN st.b THEN substr(upper(s), -2, 1) ELSE CAST(round(d / 3, 1) AS string) "
        "END\n",
        "coalesce(abs(id) % 7, -length(s)) * f\nWHERE st.x < DATE '2024-01-31' OR t >= TIMESTAMP "
        "'1969-12-31 12:00:00.5'",
        "a, `st`\nWHERE a IS NOT NULL AND s = 12 AND hour(t) <> 3 -- comment",
        "ANALYZE TABLE 't' PARTITION (a = 'x', b) COMPUTE STATISTICS FOR COLUMNS a, b;",
        "DESCRIBE FORMATTED 't' c",
        "EXPLAIN ANALYZE FORMAT JSON SELECT 1 FROM 't'",
        "a:map<string,uniontype<decimal(9,2),struct<`b c`:array<char(3)>>>>",
    };
    for (size_t i = 0; i < COL_COUNT(statements); i++) add(s, str_from(statements[i]));
}

static void add_records(seeds *s) {
    col_buf record = {0};
    buf_puts(&record, "COLI");
    record_put_string(&record, str_from("a=1/part-0.orc"));
    add(s, buf_str(&record));

    col_type column = type_make(KIND_STRING);
    col_stats stats = stats_constant(&column, &(col_datum){{.str = str_from("abc")}, false}, 100);
    col_side_entry entry;
    column.name = "a";
    assert_ok(side_entry_make(&s->arena, &column, &stats, &(col_sketch){0}, &entry, &err));
    record.size = 0;
    buf_puts(&record, "COLS");
    buf_append(&record, &(col_fingerprint){0}, sizeof(col_fingerprint));
    record_put_string(&record, entry.key);
    record_put_string(&record, entry.summary);
    record_put_number(&record, 1);
    record_put_number(&record, 0);
    add(s, buf_str(&record));
    add(s, (col_str){"\0abcdefghijkl", 13});
    buf_free(&record);
}

/* A version 2 file with no transitions and one type, whose rule is in its footer. */
static void add_zones(seeds *s) {
    static const char *const rules[] = {"PST8PDT,M3.2.0,M11.1.0",
                                        "<+0330>-3:30<+0430>,J79/24,263/-1"};
    for (size_t i = 0; i < COL_COUNT(rules); i++) {
        col_buf zone = {0};
        uint8_t block[44 + 6 + 4] = {
            'T', 'Z', 'i', 'f', '2', [39] = 1, [43] = 4, [50] = 'U', 'T', 'C'};
        buf_append(&zone, block, sizeof block);
        buf_append(&zone, block, sizeof block);
        buf_printf(&zone, "\n%s\n", rules[i]);
        add(s, buf_str(&zone));
        buf_free(&zone);
    }
}

void write_seeds(const char *target, const char *folder) {
    seeds s = {folder};
    if (!strcmp(target, "tail") || !strcmp(target, "stripes")) add_orc_files(&s);
    if (!strcmp(target, "runs")) add_runs(&s);
    if (!strcmp(target, "lzo")) add(&s, (col_str){"\x13xy\xe5\x00z\x25\x00\x00\x11\x00\x00", 12});
    if (!strcmp(target, "zone")) add_zones(&s);
    if (!strcmp(target, "text")) add_files(&s, "testdata/text/*.[ct]sv", 2000);
    if (!strcmp(target, "sql")) add_statements(&s);
    if (!strcmp(target, "partitions"))
        add(&s, str_from("a=x%2Fy/b%3D=__HIVE_DEFAULT_PARTITION__/c=100%25"));
    if (!strcmp(target, "records")) add_records(&s);
    arena_free(&s.arena);
}
