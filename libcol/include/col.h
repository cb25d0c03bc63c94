/* libcol: indexed columnar files in Apache ORC format.
 *
 * Conventions for the whole header:
 * - A call that can fail returns a col_status and describes the failure in *err, which may be NULL.
 * - No argument is kept after a call returns, unless its declaration says so.
 * - Start an options struct from its COL_*_INIT macro. Zero selects a field's default, and a NULL
 *   pointer selects them all. Options only ever grow at the end.
 * - Functions that close or free something do nothing when given NULL.
 * - The library has no global state, never prints and never exits.
 */
#ifndef COL_H
#define COL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define COL_VERSION "0.1.0"
#define COL_API __attribute__((visibility("default")))
#define COL_NODISCARD __attribute__((warn_unused_result))

/* clang-format off */
#ifdef __cplusplus
#define COL_OPTIONS_INIT(type) [] { type o{}; o.struct_size = sizeof o; return o; }()
#else
#define COL_OPTIONS_INIT(type) {.struct_size = sizeof(type)}
#endif
/* clang-format on */

/* The version of the library that is linked, which may be newer than COL_VERSION. */
COL_API const char *col_version(void);

/* ---- Arrow: the C data and stream interfaces, whose layout and guards Arrow fixes ---- */

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE
#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4
struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};
struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE
struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};
#endif

typedef enum { COL_NANOSECONDS, COL_MICROSECONDS, COL_MILLISECONDS, COL_SECONDS } col_time_unit;

/* How values appear in Arrow batches. Embedded in options, so it never grows. */
typedef struct {
    /* A col_time_unit. A timestamp outside the unit's range is an error, never a wrapped value;
     * digits finer than the unit are floored. */
    uint32_t time_unit;
    uint32_t string_views; /* Nonzero: utf8_view and binary_view, which spare a copy. */
} col_arrow_layout;

/* ---- Errors, cancellation and output ---- */

typedef enum {
    COL_OK,
    COL_EINVAL,       /* A wrong argument, option or statement. */
    COL_ENOMEM,       /* The system refused memory or a thread. */
    COL_EIO,          /* The system or a callback failed to read or write. */
    COL_ECORRUPT,     /* A file is damaged, or is not ORC. */
    COL_ELIMIT,       /* A documented limit, or one that the caller set, was reached. */
    COL_EUNSUPPORTED, /* Valid input that libcol cannot use, such as an encrypted column. */
    COL_EDATA,        /* A row or value does not fit: bad text, an overflow, a failed cast. */
    COL_EEXIST,       /* The output exists, and the write mode does not allow for that. */
    COL_ECANCELED
} col_status;

typedef struct { /* The caller's storage, so reporting never allocates. Written only on failure. */
    int64_t offset;     /* Byte in the file, or -1. */
    int64_t line;       /* Line of text input, counted from 1, or -1. */
    char message[1024]; /* May quote the data: see col_write_printable. */
} col_error;

/* Stops the jobs that were given it, with COL_ECANCELED. It must outlive them. */
typedef struct col_cancel col_cancel;
COL_API col_cancel *col_cancel_new(void);            /* NULL when out of memory. */
COL_API void col_cancel_request(col_cancel *cancel); /* Safe in any thread or signal handler. */
COL_API void col_cancel_reset(col_cancel *cancel);
COL_API void col_cancel_free(col_cancel *cancel);

/* Where text goes. Calls come in order and never overlap, but from any thread. */
typedef struct {
    int (*write)(void *context, const void *bytes, size_t size); /* All of it; 0 or an errno. */
    void *context;
} col_output;

/* Writes text with control characters (other than line feeds) and invalid UTF-8 escaped, so that
 * it cannot drive a terminal. */
COL_API col_status col_write_printable(const char *text, const col_output *output, col_error *err);

typedef struct { /* A figure for people to read, whatever the locale. */
    char text[32];
} col_label;
COL_API col_label col_label_count(uint64_t count); /* "1,724,264" */
COL_API col_label col_label_bytes(uint64_t bytes); /* "812 B", "23.4 MB": powers of 1000. */

/* Hears how a job is going. Either callback may be NULL; they are called as col_output's is. */
typedef struct {
    void (*notice)(void *context, const char *message); /* A decision the user should know of. */
    void (*progress)(void *context, uint64_t rows, uint64_t bytes_done, uint64_t bytes_total);
    void *context;
} col_listener;

/* ---- Values and filters ---- */

typedef enum {
    COL_NULL,
    COL_BOOLEAN,   /* integer: 0 or 1 */
    COL_INTEGER,   /* integer */
    COL_REAL,      /* real */
    COL_DECIMAL,   /* bytes and size: plain digits, such as "-12.50" */
    COL_STRING,    /* bytes and size */
    COL_BINARY,    /* bytes and size */
    COL_DATE,      /* integer: days since 1970-01-01 */
    COL_TIMESTAMP, /* integer: seconds since 1970-01-01, floored; nanos */
} col_scalar_kind;

typedef struct {
    col_scalar_kind kind;
    uint32_t nanos;
    int64_t integer;
    double real;
    const char *bytes;
    size_t size;
} col_scalar;

typedef enum { COL_EQ, COL_NE, COL_LT, COL_LE, COL_GT, COL_GE } col_comparison;

/* A condition with Spark SQL's meaning. Immutable once built, so threads may share it.
 *
 * A column is named in any letter case, and a struct's field as "st.x". The builders return NULL
 * when out of memory. Those that take filters own them from then on, and return NULL if given
 * NULL, so one check of the finished tree is enough. */
typedef struct col_filter col_filter;
COL_API COL_NODISCARD col_status col_filter_parse(const char *sql, col_filter **out,
                                                  col_error *err);
COL_API col_filter *col_filter_compare(const char *column, col_comparison op,
                                       const col_scalar *value);
COL_API col_filter *col_filter_in(const char *column, const col_scalar *values, size_t count);
COL_API col_filter *col_filter_like(const char *column, const char *pattern);
COL_API col_filter *col_filter_is_null(const char *column);
COL_API col_filter *col_filter_and(col_filter *left, col_filter *right);
COL_API col_filter *col_filter_or(col_filter *left, col_filter *right);
COL_API col_filter *col_filter_not(col_filter *operand);
COL_API void col_filter_free(col_filter *filter);

/* ---- Readers ---- */

/* A file, a table directory or a glob. Immutable once open, so threads may share it. */
typedef struct col_reader col_reader;

typedef struct {
    uint32_t struct_size;
    uint32_t threads; /* For opening a table's files. Default: one per core. */
    /* Bytes that a file's metadata, or one thread of a scan, may take. Needing more fails with
     * COL_ELIMIT. Default: 4 GiB. */
    uint64_t memory_limit;
    /* Partitions that this rules out are left out of the reader, and at most two of their files
     * are opened, for the columns' types. It filters no rows: give it to the scan as well. */
    const col_filter *partition_filter;
    /* Asked, in the calling thread, about each file of a directory or a glob before any is opened.
     * An errno instead of 0 fails the call. May be NULL. */
    int (*may_read)(void *context, const char *path);
    void *context;
} col_read_options;
#define COL_READ_OPTIONS_INIT COL_OPTIONS_INIT(col_read_options)

/* An ORC file that is not in the file system. */
typedef struct {
    /* Fills all of buffer; returns 0 or an errno. Several threads may call it at once. */
    int (*read)(void *context, uint64_t offset, void *buffer, size_t size);
    void (*close)(void *context); /* May be NULL. Called once, even if opening fails. */
    void *context;
    uint64_t size;
    const char *name; /* For messages; may be NULL. */
} col_input;

/* The caller owns *out, which is NULL on failure. */
COL_API COL_NODISCARD col_status col_reader_open(const char *path, const col_read_options *options,
                                                 col_reader **out, col_error *err);
COL_API COL_NODISCARD col_status col_reader_open_input(const col_input *input,
                                                       const col_read_options *options,
                                                       col_reader **out, col_error *err);
/* Scans, streams and batches made from the reader stay valid. */
COL_API void col_reader_close(col_reader *reader);

/* A struct with a field per column. The caller releases *out; layout may be NULL. */
COL_API COL_NODISCARD col_status col_reader_schema(const col_reader *reader,
                                                   const col_arrow_layout *layout,
                                                   struct ArrowSchema *out, col_error *err);

/* Statistics for planners. A count that the files do not give is -1. */
typedef struct {
    int64_t partitions, files, rows;
    int64_t stored_bytes, raw_bytes;
} col_table_stats;

typedef struct {
    int64_t nulls;
    int64_t distinct;                 /* Exact when small; otherwise within 2% at 95% confidence. */
    int64_t total_length, max_length; /* Of strings and binary values, in bytes. */
    int64_t trues;
    /* Bounds that hold every value, or COL_NULL if unknown. Their bytes live as long as the
     * reader. */
    col_scalar min, max;
    int32_t bounds_exact; /* Nonzero: min and max are values of the column. */
} col_column_stats;

COL_API COL_NODISCARD col_status col_reader_stats(col_reader *reader, col_table_stats *out,
                                                  col_error *err);
COL_API COL_NODISCARD col_status col_reader_column_stats(col_reader *reader, const char *column,
                                                         col_column_stats *out, col_error *err);

/* ---- Scans ---- */

/* A projection and a filter, planned against the indexes. Threads may share it. */
typedef struct col_scan col_scan;

typedef struct {
    uint32_t struct_size;
    uint32_t batch_rows;        /* At most this many rows in a batch. */
    const char *const *columns; /* Named as in filters. NULL: all of them. */
    uint64_t column_count;      /* May be 0, for batches that only count rows. */
    const col_filter *filter;   /* Applied exactly: every row returned satisfies it. */
    uint64_t limit;             /* Rows in each stream. Default: all. */
    uint32_t threads;           /* Default: one per core. With 1, the library starts none. */
    uint32_t no_pushdown;       /* Nonzero: use no index and no statistics. */
    col_arrow_layout layout;
    const col_cancel *cancel; /* Kept. */
    uint32_t decimal64;       /* Nonzero: decimals of up to 18 digits as Arrow's decimal64. */
    uint32_t check_utf8;      /* Nonzero: a string that is not valid UTF-8 is COL_EDATA. */
} col_scan_options;
#define COL_SCAN_OPTIONS_INIT COL_OPTIONS_INIT(col_scan_options)

/* How many units a scan met at one level, and what let it skip them. */
typedef struct {
    uint64_t total;
    uint64_t by_partition, by_min_max, by_nulls, by_bloom;
} col_pruning;

typedef struct {
    /* Each level counts only within the units that survived the level above. */
    col_pruning files, stripes, row_groups;
    uint64_t rows_planned;   /* In the surviving row groups: a bound on the result. */
    uint64_t rows_estimated; /* Expected in the result. */
    /* These grow as the scan's streams are read. */
    uint64_t bytes_read, rows_returned;
    uint64_t row_groups_wasted; /* Read, and no row matched. */
} col_counters;

/* Reads indexes but no data. The caller owns *out, which is NULL on failure. */
COL_API COL_NODISCARD col_status col_scan_open(col_reader *reader, const col_scan_options *options,
                                               col_scan **out, col_error *err);
COL_API void col_scan_close(col_scan *scan); /* Its streams and batches stay valid. */
COL_API COL_NODISCARD col_status col_scan_schema(const col_scan *scan, struct ArrowSchema *out,
                                                 col_error *err);
/* All the rows, in stored order. The caller releases *out and each batch, in any order. */
COL_API COL_NODISCARD col_status col_scan_stream(col_scan *scan, struct ArrowArrayStream *out,
                                                 col_error *err);
/* Splits divide the rows, in order, among the caller's threads or machines: the same files and
 * options give the same splits anywhere. A stream of splits runs in the thread that reads it. */
COL_API size_t col_scan_split_count(const col_scan *scan);
COL_API COL_NODISCARD col_status col_scan_splits(col_scan *scan, size_t first, size_t count,
                                                 struct ArrowArrayStream *out, col_error *err);
COL_API void col_scan_counters(const col_scan *scan, col_counters *out);

/* col_scan_open, col_scan_stream and col_scan_close in one call. */
COL_API COL_NODISCARD col_status col_reader_scan(col_reader *reader,
                                                 const col_scan_options *options,
                                                 struct ArrowArrayStream *out, col_error *err);

/* ---- Writing files and tables ---- */

typedef enum { COL_CREATE, COL_OVERWRITE, COL_APPEND, COL_REPLACE_PARTITIONS } col_write_mode;

/* Text fields take what the colconvert option of the same name takes. */
typedef struct {
    uint32_t struct_size;
    uint32_t mode;           /* A col_write_mode. With COL_CREATE the output must not exist. */
    const char *compression; /* none, snappy (default), zlib, zstd or lz4. */
    int32_t level;
    uint32_t stride;      /* Rows in a row group. Default: 10,000. */
    uint64_t stripe_size; /* Bytes of input in a stripe. */
    const char *bloom;    /* "COL[:FPP],..." */
    double fpp;           /* Default: 0.01. */
    uint32_t no_index;
    uint32_t threads;      /* Default: one per core. */
    uint64_t memory_limit; /* Bytes; met by running fewer threads. Default: no limit. */
    const char *select, *where;
    const char *sort_by;      /* "COL[:desc],..." */
    const char *partition_by; /* "COL[=VALUE],..." */
    uint32_t strict_partitions;
    uint32_t max_partitions;
    uint64_t max_files;
    uint64_t file_size;           /* A table's file is closed once it reaches this size. */
    const col_cancel *cancel;     /* Kept until the job ends. */
    const col_listener *listener; /* Kept until the job ends. */
} col_write_options;
#define COL_WRITE_OPTIONS_INIT COL_OPTIONS_INIT(col_write_options)

typedef struct {
    uint64_t rows, rows_rejected, lines_skipped;
    uint64_t input_bytes, output_bytes;
    uint64_t stripes, files, partitions;
    char *schema; /* "a:string,b:bigint". The caller frees it with free(). */
} col_write_summary;

/* Takes Arrow batches one by one. Nothing shows at the path until col_writer_finish succeeds. */
typedef struct col_writer col_writer;
COL_API COL_NODISCARD col_status col_writer_open(const char *path, const struct ArrowSchema *schema,
                                                 const col_write_options *options, col_writer **out,
                                                 col_error *err);
/* Moves the batch into the writer, even on failure. Batches are encoded in the background, so a
 * fault in one may be reported by a later call. */
COL_API COL_NODISCARD col_status col_writer_write(col_writer *writer, struct ArrowArray *batch,
                                                  col_error *err);
/* Syncs and commits. Here and below, summary may be NULL. */
COL_API COL_NODISCARD col_status col_writer_finish(col_writer *writer, col_write_summary *summary,
                                                   col_error *err);
COL_API void col_writer_close(col_writer *writer); /* Discards what was not finished. */

/* Writes a whole stream, and releases it even on failure. */
COL_API COL_NODISCARD col_status col_write_stream(struct ArrowArrayStream *stream, const char *path,
                                                  const col_write_options *options,
                                                  col_write_summary *summary, col_error *err);

/* ---- Converting ---- */

typedef enum { COL_GUESS, COL_YES, COL_NO } col_choice;

/* How TSV and CSV are read. Whatever is left at zero is worked out from the text. */
typedef struct {
    uint32_t struct_size;
    uint32_t skip;            /* Lines to pass over at the top of each input. */
    const char *schema;       /* "a:string,b:bigint" */
    const char *const *types; /* Each "COL=TYPE". */
    uint64_t type_count;
    const char *const *nulls; /* More spellings of null. */
    uint64_t null_count;
    uint32_t header, quote; /* Each a col_choice. */
    const char *delimiter;
    const char *encoding; /* An iconv name. Default: UTF-8. */
    const char *date_format;
    const char *decimal_mark, *thousands_mark;
    const char *rejects; /* A file for rows that do not fit. Default: such a row is an error. */
} col_text_options;
#define COL_TEXT_OPTIONS_INIT COL_OPTIONS_INIT(col_text_options)

/* Loads text files ("-" is standard input), or ORC files, tables and globs, into output. */
COL_API COL_NODISCARD col_status col_convert(const char *const *inputs, size_t input_count,
                                             const char *output, const col_text_options *text,
                                             const col_write_options *options,
                                             col_write_summary *summary, col_error *err);

/* Copies the intact stripes of a damaged ORC file. The listener is told which rows are gone, and
 * the summary counts them as rejected. */
COL_API COL_NODISCARD col_status col_salvage(const char *input, const char *output,
                                             const col_write_options *options,
                                             col_write_summary *summary, col_error *err);

/* ---- Queries, plans and table statements ---- */

typedef enum { COL_FORMAT_TSV, COL_FORMAT_CSV, COL_FORMAT_JSONL, COL_FORMAT_TABLE } col_format;

typedef struct {
    uint32_t struct_size;
    uint32_t threads; /* Default: one per core. */
    uint64_t memory_limit;
    uint32_t no_pushdown;     /* Nonzero: use no index and no statistics. */
    uint32_t format;          /* A col_format, for col_query_print. */
    uint64_t width;           /* Terminal columns that a table should fit. Default: any number. */
    col_arrow_layout layout;  /* For col_query_stream. */
    const col_cancel *cancel; /* Kept until the statement ends. */
    const col_listener *listener; /* Kept until the statement ends. */
    uint64_t check_utf8;          /* For col_query_stream, as in col_scan_options. */
} col_query_options;
#define COL_QUERY_OPTIONS_INIT COL_OPTIONS_INIT(col_query_options)

/* Each runs one statement: SELECT, EXPLAIN, SHOW, DESCRIBE or ANALYZE. */
COL_API COL_NODISCARD col_status col_query_stream(const char *sql, const col_query_options *options,
                                                  struct ArrowArrayStream *out, col_error *err);
COL_API COL_NODISCARD col_status col_query_print(const char *sql, const col_query_options *options,
                                                 const col_output *output, col_error *err);
/* The length of the first statement in text, with its semicolon, or 0 if it has none yet. */
COL_API size_t col_statement_length(const char *text, size_t size);
/* Nonzero if the text has nothing but space, comments and semicolons. */
COL_API int col_statement_is_empty(const char *sql);

/* ---- Inspection ---- */

typedef enum { COL_REPORT_TEXT, COL_REPORT_JSON, COL_REPORT_HTML } col_report_format;
typedef enum {
    COL_SHOW_STRIPES = 1,
    COL_SHOW_INDEX = 2,
    COL_SHOW_BLOOM = 4,
    COL_VERIFY = 8 /* Check checksums, statistics and bloom filters against a full decode. */
} col_inspect_section;

typedef struct {
    uint32_t struct_size;
    uint32_t sections;   /* col_inspect_section bits, shown besides the summary. */
    const char *columns; /* "a,b". Default: all. */
    const char *where;   /* A filter to give verdicts on. */
    const char *probe;   /* "COL=VALUE" */
    uint32_t format;     /* A col_report_format. */
    uint32_t threads;    /* Default: one per core. */
    uint64_t width;      /* Terminal columns that text should fit. Default: any number. */
    const col_cancel *cancel;
} col_inspect_options;
#define COL_INSPECT_OPTIONS_INIT COL_OPTIONS_INIT(col_inspect_options)

/* Reports on files, tables or globs. If COL_VERIFY finds a fault, the report is still written in
 * full, and the result is COL_ECORRUPT. */
COL_API COL_NODISCARD col_status col_inspect(const char *const *paths, size_t path_count,
                                             const col_inspect_options *options,
                                             const col_output *output, col_error *err);

#ifdef __cplusplus
}
#endif
#endif
