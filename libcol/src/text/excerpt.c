#include "text/excerpt.h"

#include <stdio.h>

#include "type/utf8.h"

size_t excerpt_length(col_str text) {
    size_t length = 0;
    while (length < COL_MIN(text.len, QUOTED_BYTES) && text.ptr[length] != '\n' &&
           text.ptr[length] != '\r')
        length++;
    return utf8_valid_prefix((col_str){text.ptr, length});
}

static bool is_control(char c) {
    return (uint8_t)c < ' ' || c == 0x7f;
}

static col_str cut_short(col_str text) {
    text.len = utf8_valid_prefix((col_str){text.ptr, COL_MIN(text.len, QUOTED_BYTES)});
    return text;
}

static char *put_visibly(char *out, char c) {
    if (!is_control(c)) return mempcpy(out, &c, 1);
    if (c == '\n' || c == '\r' || c == '\t')
        return stpcpy(out, c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t");
    return out + snprintf(out, sizeof "\\x00", "\\x%02x", (uint8_t)c);
}

col_excerpt excerpt_shown(col_str text) {
    col_excerpt word;
    char *out = word.text;
    col_str start = cut_short(text);
    for (size_t i = 0; i < start.len; i++) out = put_visibly(out, start.ptr[i]);
    stpcpy(out, start.len < text.len ? "..." : "");
    return word;
}

col_excerpt excerpt_for_shell(col_str text, const char *suffix) {
    text = cut_short(text);
    bool escapes = false;
    for (size_t i = 0; i < text.len; i++) escapes |= is_control(text.ptr[i]);
    col_excerpt word;
    char *out = stpcpy(word.text, escapes ? "$'" : "'");
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (escapes && (c == '\'' || c == '\\')) *out++ = '\\';
        out = c == '\'' && !escapes ? stpcpy(out, "'\\''") : put_visibly(out, c);
    }
    stpcpy(stpcpy(out, suffix), "'");
    return word;
}
