#include "table/ddl.h"

#include <unistd.h>

#include "table/names.h"
#include "table/table.h"
#include "type/letters.h"

enum { HIVE_MAX_CHAR = 255, HIVE_MAX_VARCHAR = 65535, HIVE_MAX_TABLE_NAME = 128 };

static bool is_control(char c) {
    return (unsigned char)c < 0x20 || c == 0x7f;
}

static col_status print_name(const char *name, col_buf *out, col_error *err) {
    /* Both engines substitute ${variables} before they parse, even between backticks. */
    bool quotable = *name && !strstr(name, "${");
    buf_push(out, '`');
    for (const char *c = name; *c; c++) {
        quotable &= !is_control(*c);
        if (*c == '`') buf_push(out, '`');
        buf_push(out, (uint8_t)*c);
    }
    buf_push(out, '`');
    if (quotable) return COL_OK;
    return col_fail(err, COL_EUNSUPPORTED,
                    "the name '%s' cannot be written in Hive's SQL; rename the column with "
                    "colconvert --select",
                    name);
}

static col_status print_type(const col_type *type, col_buf *out, col_error *err) {
    if (type_is_flat(type)) {
        /* Where the two engines have no such type in common, the nearest that reads it. */
        if (type->kind == KIND_INSTANT)
            buf_puts(out, "timestamp");
        else if ((type->kind == KIND_CHAR && type->max_length > HIVE_MAX_CHAR) ||
                 (type->kind == KIND_VARCHAR && type->max_length > HIVE_MAX_VARCHAR))
            buf_puts(out, "string");
        else
            type_print(type, out);
        return COL_OK;
    }
    buf_printf(out, "%s<", kind_table[type->kind].name);
    for (uint32_t i = 0; i < type->child_count; i++) {
        if (i) buf_push(out, ',');
        if (type->kind == KIND_STRUCT) {
            COL_TRY(print_name(type->children[i].name, out, err));
            buf_push(out, ':');
        }
        COL_TRY(print_type(&type->children[i], out, err));
    }
    buf_push(out, '>');
    return COL_OK;
}

static col_status print_column(const col_type *column, bool first, col_buf *out, col_error *err) {
    buf_puts(out, first ? "(\n  " : ",\n  ");
    COL_TRY(print_name(column->name, out, err));
    buf_push(out, ' ');
    return print_type(column, out, err);
}

static col_status print_columns(const col_reader *reader, col_buf *out, col_error *err) {
    const col_type *schema = reader->schema;
    size_t stored = 0;
    for (uint32_t i = 0; i < schema->child_count; i++)
        if (!is_partition_column(reader, &schema->children[i]))
            COL_TRY(print_column(&schema->children[i], stored++ == 0, out, err));
    if (stored == 0)
        return col_fail(err, COL_EUNSUPPORTED, "Hive needs a column that is stored in the files");
    if (reader->constant_count) buf_puts(out, ")\nPARTITIONED BY ");
    for (size_t k = 0; k < reader->constant_count; k++)
        COL_TRY(print_column(&schema->children[reader->constant_columns[k]], k == 0, out, err));
    buf_puts(out, ")\nSTORED AS ORC");
    return COL_OK;
}

/* Metastores take only letters, digits and underscores. */
static void print_table_name(const char *path, col_buf *out) {
    const char *name = path_name(path);
    size_t length = strlen(name) - (has_suffix(name, ".orc") ? strlen(".orc") : 0);
    buf_puts(out, length ? "`" : "`t");
    for (size_t i = 0; i < COL_MIN(length, HIVE_MAX_TABLE_NAME); i++)
        buf_push(out, is_ascii_letter(name[i]) || is_ascii_digit(name[i]) ? (uint8_t)name[i] : '_');
    buf_push(out, '`');
}

static void print_location(const char *path, col_buf *out) {
    buf_puts(out, "'file://");
    for (; *path; path++) {
        /* Octal, because clients split scripts at ';' and substitute after '$' inside
         * quotes too. */
        if (is_control(*path) || strchr("'\\;$", *path))
            buf_printf(out, "\\%03o", (unsigned char)*path);
        else
            buf_push(out, (uint8_t)*path);
    }
    buf_push(out, '\'');
}

static col_status print_ddl(const col_reader *reader, col_arena *arena, col_buf *out,
                            col_error *err) {
    if (path_is_glob(reader->path) && access(reader->path, F_OK) != 0)
        return col_fail(err, COL_EINVAL, "Hive cannot locate a table by a glob; name a directory");
    const char *path;
    COL_TRY(path_resolve(arena, reader->path, &path, err));
    buf_puts(out, reader->table ? "CREATE EXTERNAL TABLE " : "CREATE TABLE ");
    print_table_name(path, out);
    buf_push(out, ' ');
    COL_TRY(print_columns(reader, out, err));
    buf_puts(out, reader->table ? "\nLOCATION " : ";\nLOAD DATA LOCAL INPATH ");
    print_location(path, out);
    if (!reader->table || reader->constant_count) {
        buf_puts(out, reader->table ? ";\nMSCK REPAIR TABLE " : " INTO TABLE ");
        print_table_name(path, out);
    }
    buf_puts(out, ";\n");
    return buf_status(out, err);
}

col_status table_print_ddl(const col_reader *reader, col_buf *out, col_error *err) {
    col_arena arena = {0};
    col_status status = print_ddl(reader, &arena, out, err);
    arena_free(&arena);
    return status == COL_OK ? COL_OK : col_fail_within(err, status, "%s", reader->path);
}
