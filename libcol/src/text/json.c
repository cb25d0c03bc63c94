#include "text/json.h"

#include "base/bytes.h"
#include "text/swar.h"
#include "type/number.h"
#include "type/utf8.h"

/* The length of the start of the text that needs no escaping. */
static size_t plain_prefix(col_str text) {
    size_t at = 0;
    while (at < text.len) {
        if (text.len - at >= 8) {
            uint64_t word = load_u64(text.ptr + at);
            uint64_t marks = bytes_below(word, ' ') | bytes_equal(word, '"') |
                             bytes_equal(word, '\\') | (word & BYTE_TOPS);
            at += marks ? (size_t)__builtin_ctzll(marks) / 8 : 8;
            if (!marks) continue;
        }
        uint32_t code;
        size_t length = utf8_decode(text.ptr + at, text.len - at, &code);
        if (!length || code < ' ' || code == '"' || code == '\\') break;
        at += length;
    }
    return at;
}

void json_quote(col_str text, col_buf *out) {
    static const char named[] = "\"\\\n\r\t", names[] = "\"\\nrt";
    buf_push(out, '"');
    for (;;) {
        size_t plain = plain_prefix(text);
        buf_append(out, text.ptr, plain);
        if (plain == text.len) break;
        uint8_t byte = (uint8_t)text.ptr[plain];
        const char *name = byte ? strchr(named, byte) : NULL;
        if (name)
            buf_append(out, (char[]){'\\', names[name - named]}, 2);
        else
            buf_printf(out, "\\u%s%02x", byte < 0x80 ? "00" : "dc", byte);
        text = (col_str){text.ptr + plain + 1, text.len - plain - 1};
    }
    buf_push(out, '"');
}

void json_print_value(const col_type *type, const col_value *value, col_buf *out) {
    if (type_is_text(type)) {
        json_quote(value->str, out);
        return;
    }
    bool bare = type->form == FORM_F64 ? isfinite(value->f64)
                                       : type->form == FORM_BOOL || type_is_integer(type) ||
                                             type->kind == KIND_DECIMAL;
    if (!bare) buf_push(out, '"');
    value_print(type, value, out);
    if (!bare) buf_push(out, '"');
}

static void new_line(col_json *json) {
    buf_printf(json->out, "\n%*s", (int)(2 * json->depth), "");
}

static void begin_member(col_json *json, const char *key) {
    bool own_line = json->depth && json->depth <= json->indent_depth;
    if (json->has_members) buf_push(json->out, ',');
    if (own_line) new_line(json);
    json->has_members = true;
    if (!key) return;
    json_quote(str_from(key), json->out);
    buf_puts(json->out, own_line ? ": " : ":");
}

static void begin_container(col_json *json, const char *key, uint8_t bracket) {
    begin_member(json, key);
    buf_push(json->out, bracket);
    json->depth++;
    json->has_members = false;
}

static void end_container(col_json *json, uint8_t bracket) {
    if (json->depth-- <= json->indent_depth && json->has_members) new_line(json);
    buf_push(json->out, bracket);
    json->has_members = json->depth > 0;
}

void json_object(col_json *json, const char *key) {
    begin_container(json, key, '{');
}

void json_array(col_json *json, const char *key) {
    begin_container(json, key, '[');
}

void json_object_end(col_json *json) {
    end_container(json, '}');
}

void json_array_end(col_json *json) {
    end_container(json, ']');
}

static void put_bare(col_json *json, const char *key, const char *start, const char *end) {
    begin_member(json, key);
    buf_append(json->out, start, (size_t)(end - start));
}

void json_null(col_json *json, const char *key) {
    begin_member(json, key);
    buf_puts(json->out, "null");
}

void json_bool(col_json *json, const char *key, bool value) {
    begin_member(json, key);
    buf_puts(json->out, value ? "true" : "false");
}

void json_u64(col_json *json, const char *key, uint64_t value) {
    char text[NUMBER_TEXT_MAX];
    put_bare(json, key, text, print_u64(text, value));
}

void json_i64(col_json *json, const char *key, int64_t value) {
    char text[NUMBER_TEXT_MAX];
    put_bare(json, key, text, print_i64(text, value));
}

void json_double(col_json *json, const char *key, double value) {
    char text[NUMBER_TEXT_MAX];
    put_bare(json, key, text, isfinite(value) ? print_double(text, value) : stpcpy(text, "null"));
}

void json_str(col_json *json, const char *key, col_str value) {
    begin_member(json, key);
    json_quote(value, json->out);
}

void json_text(col_json *json, const char *key, const char *value) {
    if (value)
        json_str(json, key, str_from(value));
    else
        json_null(json, key);
}

void json_value(col_json *json, const char *key, const col_type *type, const col_value *value) {
    begin_member(json, key);
    json_print_value(type, value, json->out);
}
