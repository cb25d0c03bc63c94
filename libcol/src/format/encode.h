/* Serialising metadata. Each function appends plain bytes to `out`; the arena is scratch. */
#pragma once

#include "format/stripe.h"

/* The bytes live in the arena. Bounds are widened wherever another reader would misjudge them. */
COL_NODISCARD col_status stats_encode(const col_type *type, const col_stats *stats,
                                      col_arena *arena, col_str *out, col_error *err);

COL_NODISCARD col_status row_index_encode(const col_index_entry *entries, size_t count,
                                          col_arena *arena, col_buf *out, col_error *err);
COL_NODISCARD col_status blooms_encode(const col_bloom *blooms, size_t count, col_arena *arena,
                                       col_buf *out, col_error *err);

typedef struct {
    col_stream_kind kind;
    uint32_t column;
    uint64_t size;
} col_stream_entry;

typedef struct { /* The streams of one area of a stripe, in order. */
    col_buf bytes;
    col_buf streams; /* col_stream_entry */
    col_buf chunks;  /* col_chunk */
} col_stripe_area;

/* Of the columns, only the encodings are used. */
COL_NODISCARD col_status stripe_footer_encode(const col_stripe_area *index,
                                              const col_stripe_area *data,
                                              const col_stripe_column *columns, size_t column_count,
                                              col_arena *arena, col_buf *out, col_error *err);
/* One stripe's entry in the table of stripe statistics, which is just these end to end. */
COL_NODISCARD col_status stripe_stats_encode(const col_str *columns, size_t column_count,
                                             col_arena *arena, col_buf *out, col_error *err);

typedef struct {
    const col_stats *stats;
    const col_sketch *sketch; /* NULL for a nested type. */
    /* The stripe filter's place in each stripe, or NULL for a column without. */
    uint64_t *filter_offsets;
    uint32_t *filter_pages;
} col_column_summary;

typedef struct {
    const col_type *schema;
    uint32_t stride;
    uint64_t offset; /* Where the tail starts. */
    const col_stripe_info *stripes;
    uint64_t *stripe_footer_checksums;
    size_t stripe_count;
    col_str stripe_stats;
    const col_column_summary *columns; /* By node id. */
    const col_partition_value *partition;
    size_t partition_count;
} col_tail;

/* All that follows the last stripe, as it is stored. */
COL_NODISCARD col_status tail_encode(const col_tail *tail, col_chunker *chunker, col_arena *arena,
                                     col_buf *out, col_error *err);
