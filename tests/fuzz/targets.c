#include "targets.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "encoding/byte_runs.h"
#include "encoding/int_runs.h"
#include "encoding/lzo.h"
#include "format/stripe.h"
#include "query/statement.h"
#include "scan/scan.h"
#include "table/intent.h"
#include "table/partition.h"
#include "table/record.h"
#include "table/side_file.h"
#include "text/export.h"
#include "text/input.h"
#include "type/zone.h"

enum { MEMORY = 32 << 20, MOST_ROWS = 3000 };

static uint64_t no_checksum(const void *bytes, size_t size) {
    (void)bytes, (void)size;
    return 0;
}
const col_checksum_kernels checksum_kernels_baseline = {no_checksum};
const col_checksum_kernels checksum_kernels_avx2 = {no_checksum};
const col_checksum_kernels checksum_kernels_avx512 = {no_checksum};

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (fputs("failed: " #condition "\n", stderr), abort()))

/* Bad input may be refused, but never by running out of memory. */
static bool accepted(col_status status) {
    REQUIRE(status != COL_ENOMEM);
    return status == COL_OK;
}

static int discard(void *context, const void *bytes, size_t size) {
    (void)context, (void)bytes, (void)size;
    return 0;
}
static const col_output nowhere = {discard, NULL};

static const char *as_file(col_str bytes) {
    static char path[32];
    static int fd = -1;
    if (fd < 0) snprintf(path, sizeof path, "/proc/self/fd/%d", fd = memfd_create("input", 0));
    REQUIRE(ftruncate(fd, 0) == 0 && pwrite(fd, bytes.ptr, bytes.len, 0) == (ssize_t)bytes.len);
    return path;
}

static col_status print_source(col_source *source, col_error *err) {
    col_export_options options = {COL_FORMAT_JSONL, 0, MOST_ROWS, 1, NULL};
    col_status status = export_text(source, &options, &nowhere, err);
    source_destroy(source);
    return status;
}

/* ---- ORC files ---- */

static col_reader *open_bytes(col_str input) {
    col_file *file;
    col_reader *reader = NULL;
    if (accepted(file_open(as_file(input), MEMORY, true, &file, NULL)))
        accepted(reader_from_file(file, &reader, NULL));
    return reader;
}

static void fuzz_tail(col_str input) {
    col_reader *reader = open_bytes(input);
    if (!reader) return;
    col_arena arena = {0};
    col_file_reader bytes = {0};
    const col_stripe_stats *stripes;
    accepted(file_reader_attach(&bytes, reader->files->file, NULL));
    bool listed = accepted(stripe_stats_load(&bytes, &arena, &stripes, NULL));
    for (uint32_t i = 0; i < reader->schema->child_count; i++) {
        const col_type *column = &reader->schema->children[i];
        col_column_stats summary;
        col_stats stats;
        accepted(col_reader_column_stats(reader, column->name, &summary, NULL));
        for (size_t s = 0; listed && s < bytes.file->stripe_count; s++)
            accepted(stripe_stats_get(stripes, s, column, &arena, &stats, NULL));
    }
    struct ArrowSchema schema;
    if (accepted(col_reader_schema(reader, NULL, &schema, NULL))) schema.release(&schema);
    file_reader_free(&bytes);
    arena_free(&arena);
    col_reader_close(reader);
}

static void scan_file(col_reader *reader, const col_filter *filter) {
    col_scan_options options = {sizeof options, .filter = filter, .limit = MOST_ROWS, .threads = 1,
                                .layout = {COL_SECONDS, filter != NULL}};
    col_scan *scan;
    if (!accepted(col_scan_open(reader, &options, &scan, NULL))) return;
    col_source *source;
    struct ArrowArrayStream stream;
    if (filter && accepted(scan_source(scan, 0, scan->plan.split_count, &source, NULL)))
        accepted(print_source(source, NULL));
    if (accepted(col_scan_stream(scan, &stream, NULL))) {
        for (struct ArrowArray batch; !stream.get_next(&stream, &batch) && batch.release;)
            batch.release(&batch);
        stream.release(&stream);
    }
    col_scan_close(scan);
}

static void fuzz_stripes(col_str input) {
    static col_filter *filter;
    if (!filter) REQUIRE(col_filter_parse("id IN (3, 12, 49, 97, 1500)", &filter, NULL) == COL_OK);
    col_reader *reader = open_bytes(input);
    if (!reader) return;
    scan_file(reader, NULL);
    scan_file(reader, filter);
    col_reader_close(reader);
}

/* ---- Encodings ---- */

static col_status read_input(void *input, uint64_t offset, void *buffer, size_t size,
                             col_error *err) {
    (void)err;
    memcpy(buffer, ((col_str *)input)->ptr + offset, size);
    return COL_OK;
}

/* The first byte chooses the encoding. Returns how many values came out. */
static size_t decode_runs(col_str input, col_cpu cpu, int64_t *out) {
    enum { STEP = 100 };
    unsigned choice = (uint8_t)input.ptr[0];
    col_stream_io io = {read_input, &input, choice & 16 ? CODEC_LZ4 : CODEC_NONE, 1 << 12, 64};
    col_stream stream = {0};
    col_int_decoder ints;
    col_byte_decoder bytes = {.stream = &stream};
    stream_open(&stream, &io, &(col_region){1, input.len - 1, NULL, 0});
    ints_open(&ints, &stream, integer_kernels(cpu), choice & 1, choice & 2);
    size_t count = 0;
    for (col_status status = COL_OK; count < MOST_ROWS; count += STEP) {
        if (!(choice & 4))
            status = ints_read(&ints, out + count, STEP, NULL);
        else if (choice & 1)
            status = bytes_read(&bytes, (uint8_t *)(out + count), STEP * 8, NULL);
        else
            status = bits_read(&bytes, (uint64_t *)out + count, STEP * 64 - 3, NULL);
        if (!accepted(status)) break;
        if (choice & 8) ints_skip(&ints, choice);
    }
    stream_free(&stream);
    return count;
}

static void fuzz_runs(col_str input) {
    static int64_t plain[MOST_ROWS + RUN_SLACK], vectorised[MOST_ROWS + RUN_SLACK];
    if (input.len == 0) return;
    size_t count = decode_runs(input, CPU_BASELINE, plain);
    REQUIRE(decode_runs(input, cpu_best(), vectorised) == count);
    REQUIRE(memcmp(plain, vectorised, count * sizeof *plain) == 0);
}

static void fuzz_lzo(col_str input) {
    static uint8_t out[70000];
    size_t size;
    if (lzo_decompress((const uint8_t *)input.ptr, input.len, out, sizeof out, &size))
        REQUIRE(size <= decompress_bound(CODEC_LZO, input.len));
}

static void fuzz_zone(col_str input) {
    static const int64_t instants[] = {INT64_MIN,  -4000000000, -1,       0,
                                       1720000000, 4102444800,  INT64_MAX};
    col_arena arena = {0};
    const col_zone *zone;
    bool parsed = accepted(zone_parse(&arena, input, &zone, NULL));
    for (size_t i = 0; parsed && i < COL_COUNT(instants); i++) {
        col_zone_span span = zone_span(zone, instants[i]);
        REQUIRE(span.from <= instants[i] && instants[i] <= span.last);
    }
    arena_free(&arena);
}

/* ---- Text and SQL ---- */

static void fuzz_text(col_str input) {
    const char *path = as_file(input);
    col_text_options options = COL_TEXT_OPTIONS_INIT;
    col_text_request request = {&path, 1, &options, .split_bytes = 256, .threads = 1};
    col_text *text;
    col_source *source;
    if (!accepted(text_open(&request, &text, NULL))) return;
    if (accepted(text_source(text, &source, NULL)) && !accepted(print_source(source, NULL)) &&
        text_guessed_wrong(text) && accepted(text_settle(text, NULL)) &&
        accepted(text_source(text, &source, NULL)))
        REQUIRE(accepted(print_source(source, NULL)) || !text_guessed_wrong(text));
    text_close(text);
}

/* The input is parsed as a statement and as a schema, and run as "SELECT first line FROM the sample
 * table, the rest". It never gets to name a file of its own. */
static void fuzz_sql(col_str input) {
    col_arena arena = {0};
    col_statement statement;
    col_type *schema;
    char *text = arena_copy(&arena, input.ptr, input.len), *rest = strchrnul(text, '\n');
    REQUIRE(col_statement_length(input.ptr, input.len) <= input.len);
    accepted(statement_parse(&arena, input, &statement, NULL));
    accepted(schema_parse(&arena, text, &schema, NULL));
    if (!strcasestr(text, "from")) {
        col_query_options options = {sizeof options, 1, MEMORY, .format = input.len % 4,
                                     .width = 60};
        char *sql = arena_printf(&arena, "%sSELECT %.*s FROM '%s' %s",
                                 input.len % 5 ? "" : "EXPLAIN ANALYZE ", (int)(rest - text), text,
                                 sample_table(), rest);
        accepted(col_query_print(sql, &options, &nowhere, NULL));
    }
    arena_free(&arena);
}

/* ---- Tables ---- */

static void fuzz_partitions(col_str input) {
    col_arena arena = {0};
    col_partition_key *keys;
    size_t count;
    if (accepted(partition_parse(&arena, input, &keys, &count, NULL)))
        for (size_t i = 0; i < count; i++) {
            /* A name that we write for the value must read back as it, and stay one folder. */
            col_partition_value value = {type_make(KIND_STRING), 0, {{.str = keys[i].text}, false}};
            col_partition_key *again;
            size_t again_count;
            col_buf name = {0};
            value.type.name = "key";
            if (accepted(partition_path(&value, 1, &name, NULL))) {
                REQUIRE(!memchr(name.data, '/', name.size) && !memchr(name.data, '\0', name.size));
                REQUIRE(
                    accepted(partition_parse(&arena, buf_str(&name), &again, &again_count, NULL)));
                REQUIRE(again_count == 1 && str_equal(again->text, keys[i].text));
            }
            buf_free(&name);
        }
    arena_free(&arena);
}

/* The input is the magic and the fields of a record, which is given a valid frame. */
static void fuzz_records(col_str input) {
    if (input.len < 4) return;
    col_arena arena = {0};
    col_buf record = {0}, removals = {0};
    col_side_file side = {0};
    col_sketch sketch = {0};
    record_begin(&record, input.ptr);
    buf_append(&record, input.ptr + 4, input.len - 4);
    record_end(&record);
    accepted(intent_decode(&arena, buf_str(&record), &removals, NULL));
    accepted(side_index_decode(&arena, buf_str(&record), &(col_fingerprint){0}, &side, NULL));
    for (size_t i = 0; i < side.count; i++)
        for (col_kind kind = 0; kind < KIND_COUNT; kind++) {
            col_type type = kind == KIND_DECIMAL ? type_decimal(20, 2) : type_make(kind);
            col_stats stats;
            uint64_t distinct;
            if (!side_summary_decode(side.entries[i].summary, &type, 100, &stats, &distinct))
                continue;
            if (stats.has_bounds) value_print(&type, &stats.max, &removals);
        }
    if (accepted(sketch_merge_encoded(&sketch, input, NULL))) sketch_estimate(&sketch);
    sketch_free(&sketch);
    buf_free(&record);
    buf_free(&removals);
    arena_free(&arena);
}

const fuzz_target fuzz_targets[FUZZ_TARGETS] = {
    {"tail", fuzz_tail},       {"stripes", fuzz_stripes},
    {"runs", fuzz_runs},       {"lzo", fuzz_lzo},
    {"zone", fuzz_zone},       {"text", fuzz_text},
    {"sql", fuzz_sql},         {"partitions", fuzz_partitions},
    {"records", fuzz_records},
};
