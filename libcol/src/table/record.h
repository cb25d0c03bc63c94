/* The frame around an intent record or a side file, and the fields within it.
 *
 *   magic (4 bytes) | version (4) | fields ... | XXH3 of all before (8)
 *
 * A field is a number of 8 bytes, or a string: its length as a number, then its bytes. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"

enum { LIMIT_RECORD_BYTES = 1 << 30 };

void record_begin(col_buf *out, const char *magic);
void record_put_number(col_buf *out, uint64_t number);
void record_put_string(col_buf *out, col_str text);
void record_end(col_buf *out);

/* Checks the frame. A later version is COL_EUNSUPPORTED. */
COL_NODISCARD col_status record_fields(col_str record, const char *magic, col_cursor *fields,
                                       col_error *err);
COL_NODISCARD bool record_take_number(col_cursor *fields, uint64_t *out);
COL_NODISCARD bool record_take_string(col_cursor *fields, col_str *out);

/* Reads a whole file into the arena. out->ptr is NULL if there is no such file. */
COL_NODISCARD col_status record_load(col_arena *arena, const char *path, col_str *out,
                                     col_error *err);
/* Creates the file, which must not exist, and does not sync it. */
COL_NODISCARD col_status record_store(const char *path, const col_buf *record, col_error *err);
