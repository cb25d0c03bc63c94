/* Which indexes each writer is known to get wrong. docs/pruning.md gives the table. */
#include "format/internal.h"
#include "type/calendar.h"

enum { LONGEST_PROBED_CHAR = 65535 };

const char *file_writer_name(const col_file *file) {
    static const char *const names[] = {"ORC Java",      "ORC C++", "Presto",
                                        "Scritchley Go", "Trino",   "cuDF"};
    if (file->writer == WRITER_LIBCOL) return "libcol";
    return file->writer < COL_COUNT(names) ? names[file->writer] : "an unknown writer";
}

/* 1.6.11-SNAPSHOT is 10611. An absent version is 0, and so older than any. */
static unsigned software_version(const col_file *file) {
    unsigned version = 0;
    const char *c = file->software_version;
    for (int part = 0; part < 3; part++) {
        unsigned number = 0;
        for (; *c >= '0' && *c <= '9'; c++)
            number = COL_MIN(number * 10 + (unsigned)(*c - '0'), 99);
        version = version * 100 + number;
        if (*c == '.') c++;
    }
    return version;
}

/* The version counts Java's fixes; other writers started out with them all. */
static bool is_java_before(const col_file *file, uint32_t version) {
    return file->writer == WRITER_JAVA && file->writer_version < version;
}

const char *file_distrusts_bounds(const col_file *file, const col_type *column) {
    if (file->encrypted && file->encrypted[column->id]) return "the column is encrypted";
    if (column->form == FORM_STR && is_java_before(file, 1))
        return "Hive before 0.14 did not order strings as UTF-8";
    if (type_is_timestamp(column) && is_java_before(file, 6))
        return "this version of ORC Java kept timestamp bounds in an unrecorded time zone";
    if (column->kind == KIND_DECIMAL && column->form == FORM_I64 && is_java_before(file, 7) &&
        file->writer_version == 6)
        return "this version of ORC Java got the bounds of short decimals wrong";
    if (column->kind == KIND_TINYINT && file->writer == WRITER_CPP &&
        software_version(file) < 20100)
        return "ORC C++ before 2.1 got tinyint bounds wrong on ARM";
    return NULL;
}

const char *file_distrusts_blooms(const col_file *file, const col_type *column) {
    if (file->encrypted && file->encrypted[column->id]) return "the column is encrypted";
    if (column->kind == KIND_CHAR && column->max_length > LONGEST_PROBED_CHAR)
        return "the column's padding is too long to hash";
    if (column->kind == KIND_DECIMAL && file->version_major != 0)
        return "the unstable format hashes decimals in its own way";
    if (type_is_timestamp(column) && is_java_before(file, 6))
        return "this version of ORC Java hashed timestamps in an unrecorded time zone";
    if (file->writer != WRITER_CPP) return NULL;
    unsigned version = software_version(file);
    if (version < 10612 || version == 10700) return "this version of ORC C++ had a faulty hash";
    if (column->kind == KIND_TINYINT || column->kind == KIND_BOOLEAN)
        return "ORC C++ hashes the wrong values for tinyint and boolean";
    if (column->kind == KIND_CHAR) return "ORC C++ hashes the wrong bytes for char";
    if (column->kind == KIND_FLOAT) return "ORC C++ hashes a float before rounding it";
    if (column->kind == KIND_DECIMAL && version < 10700)
        return "ORC C++ before 1.7 hashed decimals with their trailing zeros";
    if (column->kind == KIND_BINARY && version < 10700)
        return "ORC C++ before 1.7 left the filters of binary columns empty";
    return NULL;
}

const char *stripe_distrusts_blooms(const col_stripe *stripe, const col_type *column) {
    const col_stripe_column *stored = &stripe->columns[column->id];
    if (stored->streams[STREAM_OLD_BLOOM] && !stored->streams[STREAM_BLOOM])
        return "the filters are of the old kind, which depends on the writer's platform";
    if (stored->bloom_encoding > 1) return "the filters have an unknown encoding";
    if (stored->streams[STREAM_BLOOM] && stored->bloom_encoding == 0 && type_is_timestamp(column))
        return "the filters hash timestamps in an unrecorded time zone";
    return file_distrusts_blooms(stripe->file, column);
}

/* Whether the writer is sure to have hashed the very number that we would. */
static bool hashes_as_we_do(const col_file *file, const col_type *column, const col_value *value) {
    if (file->has_additions) return true;
    if (column->form == FORM_F64) return !isnan(value->f64); /* C++ keeps a NaN's payload. */
    /* Near and before 1970, writers differ in rounding, and readers are a second off. */
    if (type_is_timestamp(column)) return timestamp_seconds(value->i128) > SECONDS_PER_DAY;
    /* Several hybrid days can read as one of ours. */
    return column->kind != KIND_DATE || !file->hybrid_calendar || value->i64 > GREGORIAN_START_DAY;
}

bool bloom_may_contain(const col_file *file, const col_type *column, const col_bloom *bloom,
                       const col_value *value) {
    if (!hashes_as_we_do(file, column, value)) return true;
    uint64_t hashes[BLOOM_VALUE_HASHES];
    for (size_t i = bloom_hash_value(column, value, hashes); i-- > 0;)
        if (bloom_test(bloom, hashes[i])) return true;
    return false;
}
