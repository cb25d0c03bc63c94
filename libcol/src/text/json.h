/* Writing JSON into a buffer. As with any col_buf, check buf_status once at the end. */
#pragma once

#include "type/value.h"

/* Appends a JSON string. A byte that is not UTF-8 becomes "\udc80" to "\udcff", so that nothing is
 * lost: Python's "surrogateescape" turns these back into the bytes. */
void json_quote(col_str text, col_buf *out);
/* Appends a flat value: booleans and numbers bare and with every digit; NaN, the infinities and all
 * else as strings of value_print's text. */
void json_print_value(const col_type *type, const col_value *value, col_buf *out);

typedef struct { /* Start with only `out` and perhaps `indent_depth` set. */
    col_buf *out;
    unsigned indent_depth; /* Members nested this deep or less each get a line. 0: all on one. */
    unsigned depth;
    bool has_members;
} col_json;

/* Each adds one member. `key` is its name inside an object, and NULL anywhere else. */
void json_object(col_json *json, const char *key);
void json_array(col_json *json, const char *key);
void json_object_end(col_json *json);
void json_array_end(col_json *json);

void json_null(col_json *json, const char *key);
void json_bool(col_json *json, const char *key, bool value);
void json_u64(col_json *json, const char *key, uint64_t value);
void json_i64(col_json *json, const char *key, int64_t value);
void json_double(col_json *json, const char *key, double value); /* null unless finite. */
void json_str(col_json *json, const char *key, col_str value);
void json_text(col_json *json, const char *key, const char *value); /* null if NULL. */
void json_value(col_json *json, const char *key, const col_type *type, const col_value *value);
