#include "table/partition.h"

#include "type/letters.h"

#include <limits.h>

static bool needs_escape(unsigned char c) {
    return c < 0x20 || c == 0x7f || strchr("\"#%'*/:=?[\\]^{", c);
}

/* Escaping the first byte as well keeps a name from meaning something else. */
static void append_escaped(col_buf *out, col_str text, bool escape_first) {
    for (size_t i = 0; i < text.len; i++) {
        unsigned char c = (unsigned char)text.ptr[i];
        if (needs_escape(c) || (i == 0 && escape_first))
            buf_printf(out, "%%%02X", c);
        else
            buf_push(out, c);
    }
}

static col_status append_name(const col_partition_value *value, col_buf *scratch, col_buf *out,
                              col_error *err) {
    const col_type *type = &value->type;
    if (!type_is_flat(type) || type->kind == KIND_BINARY)
        return col_fail(err, COL_EINVAL, "cannot partition by %s, which is of type %s", type->name,
                        kind_table[type->kind].name);
    if (!*type->name)
        return col_fail(err, COL_EINVAL, "cannot partition by a column that has no name");
    scratch->size = 0;
    if (!value->datum.is_null) value_print(type, &value->datum.value, scratch);
    COL_TRY(buf_status(scratch, err));
    col_str text = buf_str(scratch);

    size_t start = out->size;
    append_escaped(out, str_from(type->name), type->name[0] == '.');
    buf_push(out, '=');
    if (text.len == 0) buf_puts(out, DEFAULT_PARTITION);
    append_escaped(out, text, str_equal(text, str_from(DEFAULT_PARTITION)));
    if (out->size - start > NAME_MAX)
        return col_fail(err, COL_ELIMIT,
                        "column %s: the value '%.*s' is too long to partition by: its folder's "
                        "name would take %zu bytes, and the limit is %d",
                        type->name, STR_QUOTE(text), out->size - start, NAME_MAX);
    return buf_status(out, err);
}

col_status partition_path(const col_partition_value *values, size_t count, col_buf *out,
                          col_error *err) {
    col_buf scratch = {0};
    col_status status = COL_OK;
    for (size_t i = 0; i < count && status == COL_OK; i++) {
        if (i > 0) buf_push(out, '/');
        status = append_name(&values[i], &scratch, out, err);
    }
    buf_free(&scratch);
    return status;
}

/* As in Hive, '+' is itself, and so is a '%' without two hex digits. The result ends in a NUL. */
static col_status unescape(col_arena *arena, col_str text, col_str *out, col_error *err) {
    char *bytes;
    ARENA_NEW(bytes, arena, text.len + 1, err);
    *out = (col_str){bytes, 0};
    for (size_t i = 0; i < text.len; i++) {
        int high = text.ptr[i] == '%' && i + 2 < text.len ? hex_digit(text.ptr[i + 1]) : -1;
        int low = high >= 0 ? hex_digit(text.ptr[i + 2]) : -1;
        bytes[out->len++] = (char)(low >= 0 ? high * 16 + low : text.ptr[i]);
        if (low >= 0) i += 2;
    }
    return COL_OK;
}

bool is_partition_name(col_str name) {
    return name.len > 0 && name.ptr[0] != '=' && memchr(name.ptr, '=', name.len);
}

static col_status parse_key(col_arena *arena, col_str name, col_partition_key *out,
                            col_error *err) {
    size_t split = (size_t)((const char *)memchr(name.ptr, '=', name.len) - name.ptr);
    col_str column, text = {name.ptr + split + 1, name.len - split - 1};
    COL_TRY(unescape(arena, (col_str){name.ptr, split}, &column, err));
    if (strlen(column.ptr) != column.len)
        return col_fail(err, COL_EUNSUPPORTED, "the folder %.*s has a NUL in its column's name",
                        STR_QUOTE(name));
    out->column = column.ptr;
    if (str_equal(text, str_from(DEFAULT_PARTITION))) text.len = 0;
    return unescape(arena, text, &out->text, err);
}

col_status partition_parse(col_arena *arena, col_str folders, col_partition_key **out,
                           size_t *count, col_error *err) {
    size_t most = 1;
    for (size_t i = 0; i < folders.len; i++) most += folders.ptr[i] == '/';
    ARENA_NEW(*out, arena, most, err);
    *count = 0;
    for (size_t start = 0, end = 0; start < folders.len; start = ++end) {
        while (end < folders.len && folders.ptr[end] != '/') end++;
        col_str name = {folders.ptr + start, end - start};
        if (is_partition_name(name)) COL_TRY(parse_key(arena, name, &(*out)[(*count)++], err));
    }
    return COL_OK;
}
