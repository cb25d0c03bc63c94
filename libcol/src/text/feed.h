/* An input from its first byte to its last, decompressed and in UTF-8. */
#pragma once

#include <iconv.h>

#include "text/origin.h"

typedef struct col_feed col_feed;

/* Gzip and zstd are known by their first bytes. encoding is an iconv name, or NULL. */
COL_NODISCARD col_status feed_open(col_origin *origin, const char *encoding, col_feed **out,
                                   col_error *err);
/* Reads `size` bytes, or fewer at the end. */
COL_NODISCARD col_status feed_read(col_feed *feed, char *buffer, size_t size, size_t *got,
                                   col_error *err);
bool feed_is_plain(const col_feed *feed);     /* Its bytes are the origin's own. */
uint64_t feed_position(const col_feed *feed); /* In the origin. */
void feed_close(col_feed *feed);

typedef struct { /* From UTF-8 back to an input's encoding. Set the first field; zero the rest. */
    const char *encoding;
    bool is_open;
    iconv_t converter;
    col_buf out;
} col_encoder;

/* Replaces *text, which holds whole characters, by bytes that last until the next call. */
COL_NODISCARD col_status encoder_convert(col_encoder *encoder, col_str *text, bool is_last,
                                         col_error *err);
void encoder_free(col_encoder *encoder);
