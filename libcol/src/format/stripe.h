/* A stripe's footer, and the indexes that it leads to. `column` is always a node of the file's
 * schema. What is loaded lives in the arena. */
#pragma once

#include "format/file.h"
#include "index/bloom.h"

/* Numbered as in the file. */
typedef enum {
    STREAM_PRESENT,
    STREAM_DATA,
    STREAM_LENGTH,
    STREAM_DICTIONARY_DATA,
    STREAM_DICTIONARY_COUNT,
    STREAM_SECONDARY,
    STREAM_ROW_INDEX,
    STREAM_OLD_BLOOM,
    STREAM_BLOOM,
    STREAM_KIND_COUNT
} col_stream_kind;

/* Numbered as in the file. */
typedef enum {
    ENCODING_DIRECT,
    ENCODING_DICTIONARY,
    ENCODING_DIRECT_V2,
    ENCODING_DICTIONARY_V2,
    ENCODING_COUNT
} col_encoding;

enum { TIMESTAMP_EPOCH = 1420070400 }; /* Stored seconds count from the start of 2015. */
/* Seconds from 1970, such that their milliseconds fit 64 bits. */
#define TIMESTAMP_LIMIT ((int64_t)1 << 53)
/* Whether a value lies within the range that a file can hold for its type. */
bool value_fits(const col_type *type, const col_value *value);

const char *stream_kind_name(col_stream_kind kind); /* As the specification spells them. */
const char *encoding_name(col_encoding encoding);

typedef struct {
    col_encoding encoding;
    uint32_t dictionary_size, bloom_encoding;
    const col_region *streams[STREAM_KIND_COUNT]; /* NULL where there is none. */
} col_stripe_column;

typedef struct {
    const col_file *file;
    size_t index;
    const col_stripe_info *info;
    const col_stripe_column *columns; /* By node id. */
    size_t group_count;               /* As file_group_count. */
    col_str zone;                     /* The writer's; empty if not recorded. */
    bool has_checksums;
} col_stripe;

COL_NODISCARD col_status stripe_load(col_file_reader *reader, size_t index, col_arena *arena,
                                     col_stripe *out, col_error *err);
static inline uint64_t stripe_group_start(const col_stripe *stripe, size_t group) {
    return file_group_start(stripe->file, stripe->index, group);
}
/* Puts the stripe, and the column unless it is NULL, in front of a failure's message. */
col_status stripe_fail_within(size_t stripe, const col_type *column, col_status status,
                              col_error *err);
/* Reads and decompresses every chunk of a stream, which verifies its checksums. */
COL_NODISCARD col_status region_verify(col_file_reader *reader, const col_region *region,
                                       col_error *err);

typedef struct {
    col_positions positions;
    col_str encoded_stats;
} col_index_entry;

/* An entry for each row group, or NULL if the column has no row index. */
COL_NODISCARD col_status row_index_load(col_file_reader *reader, const col_stripe *stripe,
                                        const col_type *column, col_arena *arena,
                                        const col_index_entry **out, col_error *err);
COL_NODISCARD col_status row_group_stats(const col_stripe *stripe, const col_type *column,
                                         const col_index_entry *entries, size_t group,
                                         col_arena *arena, col_stats *out, col_error *err);

/* A filter for each row group, or NULL if the column has none. They are loaded whether or not they
 * can be trusted: stripe_distrusts_blooms tells. */
COL_NODISCARD col_status blooms_load(col_file_reader *reader, const col_stripe *stripe,
                                     const col_type *column, col_arena *arena,
                                     const col_bloom **out, col_error *err);
/* file_distrusts_blooms, or a reason that shows only in the stripe; NULL if they are used. */
const char *stripe_distrusts_blooms(const col_stripe *stripe, const col_type *column);
/* False proves, if the filter is trusted, that the row group has no value equal to this one. */
bool bloom_may_contain(const col_file *file, const col_type *column, const col_bloom *bloom,
                       const col_value *value);

/* The bytes of our filter for the whole stripe; 0 if it has none. */
uint64_t stripe_filter_size(const col_file *file, size_t stripe, const col_type *column);
/* Sets *possible to false if that filter proves that the stripe has none of the values. Every page
 * that it reads is verified. */
COL_NODISCARD col_status stripe_filter_probe(col_file_reader *reader, size_t stripe,
                                             const col_type *column, const col_value *values,
                                             size_t count, bool *possible, col_error *err);
/* All its pages, verified; there may be none. */
COL_NODISCARD col_status stripe_filter_read(col_file_reader *reader, size_t stripe,
                                            const col_type *column, col_arena *arena,
                                            const uint8_t **pages, uint32_t *page_count,
                                            col_error *err);
