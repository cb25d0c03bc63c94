#include "text/display.h"

#include <math.h>
#include <stdio.h>

#include "text/display_widths.h"
#include "type/number.h"
#include "type/utf8.h"

/* ---- Escaping ---- */

static bool is_unprintable(uint32_t code) {
    return code < ' ' || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static void escape_code(uint32_t code, col_buf *out) {
    if (code == '\n' || code == '\r' || code == '\t')
        buf_puts(out, code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t");
    else
        buf_printf(out, code < 0x80 ? "\\x%02" PRIx32 : "\\u%04" PRIx32, code);
}

void display_escape(col_str text, col_buf *out) {
    size_t copied = 0;
    for (size_t at = 0; at < text.len;) {
        uint32_t code;
        size_t length = utf8_decode(text.ptr + at, text.len - at, &code);
        if (length && !is_unprintable(code)) {
            at += length;
            continue;
        }
        buf_append(out, text.ptr + copied, at - copied);
        if (length)
            escape_code(code, out);
        else
            buf_printf(out, "\\x%02x", (uint8_t)text.ptr[at]);
        copied = at += COL_MAX(length, 1);
    }
    if (copied < text.len) buf_append(out, text.ptr + copied, text.len - copied);
}

col_status col_write_printable(const char *text, const col_output *output, col_error *err) {
    col_buf escaped = {0};
    while (*text) {
        size_t length = strcspn(text, "\n");
        display_escape((col_str){text, length}, &escaped);
        text += length;
        if (*text) buf_push(&escaped, (uint8_t)*text++);
    }
    col_status status = output_flush(output, &escaped, err);
    buf_free(&escaped);
    return status;
}

col_status output_flush(const col_output *output, col_buf *text, col_error *err) {
    COL_TRY(buf_status(text, err));
    size_t size = text->size;
    text->size = 0;
    return size ? output_write(output, text->data, size, err) : COL_OK;
}

/* ---- Widths ---- */

static size_t code_width(uint32_t code) {
    if (code < width_runs[1] >> 4) return 1;
    size_t run = 0;
    for (size_t step = 1024; step; step /= 2)
        if (run + step < COL_COUNT(width_runs) && width_runs[run + step] >> 4 <= code) run += step;
    return width_runs[run] & 15;
}

/* Walks on while the text fits `room`. Returns the bytes passed, and sets their width. */
static size_t measure(col_str text, size_t room, size_t *width) {
    size_t at = 0;
    for (*width = 0; at < text.len;) {
        uint32_t code;
        size_t length = utf8_decode(text.ptr + at, text.len - at, &code);
        size_t columns = code_width(code);
        if (columns > room - *width) break;
        *width += columns;
        at += COL_MAX(length, 1);
    }
    return at;
}

size_t display_width(col_str text) {
    size_t width;
    measure(text, SIZE_MAX, &width);
    return width;
}

size_t display_prefix(col_str text, size_t width) {
    size_t used;
    return measure(text, width, &used);
}

void display_spaces(size_t count, col_buf *out) {
    void *room = buf_extend(out, count);
    if (room) memset(room, ' ', count);
}

static size_t room_after(size_t indent, size_t width) {
    enum { NARROWEST = 8 };
    return width ? COL_MAX(width, indent + NARROWEST) - indent : SIZE_MAX;
}

static bool word_fits(const char *start, const char *end, size_t room) {
    col_str rest = {start, (size_t)(end - start)};
    size_t fitting = display_prefix(rest, room);
    return fitting == rest.len || memchr(start, ' ', fitting + 1);
}

void display_paragraph(col_str text, size_t indent, size_t hanging, size_t width, col_buf *out) {
    col_buf escaped = {0};
    display_escape(text, &escaped);
    col_str rest = buf_str(&escaped);
    do {
        size_t end = display_prefix(rest, room_after(indent, width));
        const char *space = end < rest.len ? memrchr(rest.ptr, ' ', end + 1) : NULL;
        if (space && !word_fits(space + 1, rest.ptr + rest.len, room_after(hanging, width)))
            space = NULL; /* It has to be broken anyway, so it may as well start here. */
        if (space) end = (size_t)(space - rest.ptr);
        display_spaces(indent, out);
        buf_append(out, rest.ptr, end);
        buf_push(out, '\n');
        end += space != NULL;
        rest = (col_str){rest.ptr + end, rest.len - end};
        indent = hanging;
    } while (rest.len);
    out->failed |= escaped.failed;
    buf_free(&escaped);
}

/* ---- Figures ---- */

col_label col_label_count(uint64_t count) {
    char digits[NUMBER_TEXT_MAX];
    size_t length = (size_t)(print_u64(digits, count) - digits), at = 0;
    col_label label = {0};
    for (size_t i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0) label.text[at++] = ',';
        label.text[at++] = digits[i];
    }
    return label;
}

static col_label label_fixed(double value, unsigned decimals, const char *suffix) {
    char digits[NUMBER_TEXT_MAX];
    double scaled = round(value * exact_powers_of_ten[decimals]);
    *(fabs(scaled) < 1e18 ? print_decimal(digits, (int64_t)scaled, decimals)
                          : print_double(digits, value)) = '\0';
    col_label label;
    snprintf(label.text, sizeof label.text, "%.24s%.4s", digits, suffix);
    return label;
}

col_label display_fixed(double value, unsigned decimals) {
    return label_fixed(value, decimals, "");
}

col_label col_label_bytes(uint64_t bytes) {
    static const char *const units[] = {" B", " kB", " MB", " GB", " TB", " PB", " EB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 999.95; unit++) size /= 1000;
    return label_fixed(size, unit > 0, units[unit]);
}

col_label display_percent(double share) {
    double percent = share * 100;
    if (percent > 0 && percent < 1e-4) return (col_label){"<0.0001%"};
    unsigned decimals = percent <= 0 || percent >= 100 ? 0 : 1;
    /* Two digits that say something. */
    while (decimals && percent * exact_powers_of_ten[decimals] < 9.5) decimals++;
    return label_fixed(percent, decimals, "%");
}
