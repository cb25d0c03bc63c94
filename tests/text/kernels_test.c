/* The text kernels of each CPU target, against plain loops and the general parsers. */
#include <stdio.h>

#include "base/bytes.h"
#include "kernel/delimit.h"
#include "kernel/digits.h"
#include "support/test.h"
#include "text/spelling.h"
#include "type/number.h"
#include "type/utf8.h"

enum { MOST_BYTES = 400, CELLS = 61, LONGEST_CELL = 48 };

static size_t random_text(uint64_t *seed, const char *const *parts, size_t count, char *out) {
    size_t size = 0, rare = 1 + random_below(seed, 40);
    for (size_t wanted = random_below(seed, MOST_BYTES - 8); size < wanted;)
        size = (size_t)(stpcpy(out + size,
                               parts[random_below(seed, random_below(seed, rare) ? 3 : count)]) -
                        out);
    memset(out + size, '"', COL_SLACK); /* Not part of the text. */
    return size;
}

static void check_index(const col_delimit_kernels *kernels, const char *text, size_t size,
                        bool quoting) {
    uint32_t marks[MOST_BYTES + 64];
    uint64_t quotes[MOST_BYTES / 64 + 2] = {0};
    col_cell_index index = {.marks = marks, .quotes = quotes};
    kernels->index(text, size, (col_dialect){',', '\n', quoting}, &index);

    enum { START, PLAIN, INSIDE, CLOSED } state = START;
    size_t count = 0, records = 0, lines = 0;
    bool malformed = false;
    for (size_t i = 0; i < size; i++) {
        char c = text[i];
        lines += c == '\n';
        bool has_bit = c == '"' && state == (quoting ? CLOSED : START);
        assert_int_equal(quotes[i / 64] >> i % 64 & 1, has_bit);
        if (state == INSIDE) {
            if (c == '"') state = CLOSED;
        } else if (c == ',' || c == '\n') {
            assert_int_equal(marks[count++], i);
            records += c == '\n';
            state = START;
        } else {
            bool ends_line = c == '\r' && (i + 1 == size || text[i + 1] == '\n');
            malformed |= state == CLOSED && c != '"' && !ends_line;
            state = c == '"' && quoting && state != PLAIN ? INSIDE : PLAIN;
        }
    }
    assert_int_equal(index.mark_count, count);
    assert_int_equal(index.records, records);
    assert_int_equal(index.lines, lines);
    assert_int_equal(kernels->count(text, size, '\n'), lines);
    assert_int_equal(index.malformed, malformed);
}

static void finds_cells(void **state) {
    (void)state;
    static const char *const parts[] = {"abcdefg", "x",   ",",    "\n", "\r\n", "\"",
                                        ",\"",     "\",", "\"\"", "\r", "é"};
    char text[MOST_BYTES + COL_SLACK];
    for (uint64_t seed = 1, round = 0; round < 4000; round++) {
        size_t size = random_text(&seed, parts, COL_COUNT(parts), text);
        for (col_cpu cpu = CPU_BASELINE; cpu <= cpu_best(); cpu++)
            check_index(delimit_kernels(cpu), text, size, round % 4);
    }
}

static void validates_utf8(void **state) {
    (void)state;
    static const char *const parts[] = {
        "abc", "é", "天", "😀", "\xf4\x8f\xbf\xbf", "\xed\x9f\xbf", "\xe0\xa0\x80"};
    static const uint8_t edges[] = {'a',  0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0,
                                    0xc1, 0xc2, 0xe0, 0xed, 0xf0, 0xf4, 0xf5, 0xff};
    char text[MOST_BYTES + COL_SLACK];
    for (uint64_t seed = 2, round = 0; round < 40000; round++) {
        size_t size = random_text(&seed, parts, COL_COUNT(parts), text);
        if (size && round % 3 == 1)
            text[random_below(&seed, size)] = (char)edges[random_below(&seed, COL_COUNT(edges))];
        size -= size && round % 3 == 2;
        bool valid = utf8_is_valid((col_str){text, size});
        assert_true(valid || !delimit_kernels(CPU_BASELINE)->surely_utf8(text, size));
        for (col_cpu cpu = CPU_AVX2; cpu <= cpu_best(); cpu++)
            assert_int_equal(delimit_kernels(cpu)->surely_utf8(text, size), valid);
    }
}

typedef struct {
    char memory[COL_SLACK + CELLS * LONGEST_CELL + COL_SLACK];
    uint32_t marks[1 + CELLS + CELLS_OVERRUN];
    bool is_intact[CELLS];
    col_cells cells;
} column;

typedef char *(*cell_writer)(char *out, uint64_t *seed, col_fixed_shape shape);

/* Half of the cells are then damaged in one byte. */
static void fill_column(column *c, cell_writer write, uint64_t *seed, col_fixed_shape shape) {
    *c = (column){.marks = {UINT32_MAX}};
    char *text = c->memory + COL_SLACK, *out = text;
    for (size_t r = 0; r < CELLS; r++) {
        char *start = out;
        out = write(out, seed, shape);
        c->is_intact[r] = random_below(seed, 2);
        if (!c->is_intact[r] && random_below(seed, 4) == 0)
            out -= 1 + random_below(seed, (uint64_t)(out - start));
        else if (!c->is_intact[r])
            start[random_below(seed, (uint64_t)(out - start))] =
                "0239-./: x\xff"[random_below(seed, 11)];
        c->marks[r + 1] = (uint32_t)(out - text);
        *out++ = "\t.0"[random_below(seed, 3)];
    }
    c->cells = (col_cells){text, c->marks, 1, CELLS};
}

static col_str cell_of(const column *c, size_t r) {
    uint32_t start = c->marks[r] + 1;
    return (col_str){c->cells.text + start, c->marks[r + 1] - start};
}

/* Each cell that was taken must have the value that value_parse gives, and no leading zero. */
static void check_column(const column *c, col_type type, const void *values, uint64_t read) {
    size_t width = form_width(type.form);
    assert_int_equal(read >> CELLS, 0);
    for (size_t r = 0; r < CELLS; r++) {
        col_str cell = cell_of(c, r);
        col_value wanted;
        bool taken = read >> r & 1;
        if (!taken && !c->is_intact[r]) continue;
        if (!taken || !value_parse(&type, cell, &wanted) ||
            memcmp(&wanted, (const char *)values + r * width, width) != 0)
            fail_msg("\"%.*s\" was %s", STR_QUOTE(cell), taken ? "misread" : "not taken");
        size_t sign = cell.ptr[0] == '-';
        if (type.kind == KIND_DECIMAL)
            assert_true(cell.ptr[sign] != '0' || cell.len == sign + 1 || cell.ptr[sign + 1] == '.');
    }
}

static char *write_fixed(char *out, uint64_t *seed, col_fixed_shape shape) {
    uint64_t digits = 1 + random_below(seed, shape.whole_digits + shape.scale);
    col_i128 magnitude = random_below(seed, (uint64_t)powers_of_ten[digits]);
    return print_decimal(out, random_below(seed, 2) ? magnitude : -magnitude, shape.scale);
}

static char *write_date(char *out, uint64_t *seed, col_fixed_shape shape) {
    (void)shape;
    col_type type = type_make(KIND_DATE);
    char *end =
        print_value(out, &type, &(col_value){.i64 = (int64_t)random_below(seed, 3652059) - 719162});
    if (memcmp(end - 5, "02-29", 5) == 0) end[-1] = '8';
    return end;
}

static const unsigned char zone_lengths[] = {0, 1, 3, 6}; /* Chosen by the scale. */

static char *write_timestamp(char *out, uint64_t *seed, col_fixed_shape shape) {
    out = write_date(out, seed, shape);
    for (int part = 0; part < 3; part++) {
        *out++ = part ? ':' : " T"[random_below(seed, 2)];
        out = print_padded(out, random_below(seed, part ? 60 : 24), 2);
    }
    unsigned digits = (unsigned)random_below(seed, 10);
    if (digits) out = print_padded(stpcpy(out, "."), random_next(seed), digits);
    if (zone_lengths[shape.scale % 4] < 3) return shape.scale % 4 ? stpcpy(out, "Z") : out;
    out = print_padded(stpcpy(out, random_below(seed, 2) ? "+" : "-"), random_below(seed, 15), 2);
    return shape.scale % 4 == 3 ? print_padded(stpcpy(out, ":"), random_below(seed, 60), 2) : out;
}

/* Random doubles to 1 to 17 digits, and random digits that may be no double's. */
static char *write_real(char *out, uint64_t *seed, col_fixed_shape shape) {
    if (random_below(seed, 4) == 0) return write_fixed(out, seed, shape);
    double value = random_below(seed, 8) ? (double)(random_next(seed) >> 11)
                                         : 0x1p53 - (double)random_below(seed, 3);
    value = ldexp(random_below(seed, 2) ? value : -value, -3 - (int)random_below(seed, 80));
    return out + sprintf(out, "%.*g", (int)COL_MIN(1 + random_below(seed, 30), 17), value);
}

static void reads_reals(void **state) {
    (void)state;
    column c;
    double values[64];
    size_t intact = 0, taken = 0;
    for (uint64_t seed = 4, round = 0, read; round < 3000; round++) {
        col_fixed_shape shape = {.scale = (unsigned)random_below(&seed, 17)};
        shape.whole_digits = 17 - shape.scale;
        fill_column(&c, write_real, &seed, shape);
        digits_kernels((col_cpu)(round % (cpu_best() + 1)))
            ->real(c.cells, (col_real_shape){'.', true, 99, 1e22}, values, &read);
        for (size_t r = 0; r < CELLS; r++) {
            intact += c.is_intact[r];
            if (!(read >> r & 1)) continue;
            taken += c.is_intact[r];
            char text[LONGEST_CELL];
            snprintf(text, sizeof text, "%.*s", STR_QUOTE(cell_of(&c, r)));
            col_numeral numeral;
            double general, wanted = strtod(text, NULL);
            if (load_u64(&wanted) != load_u64(&values[r]) ||
                !numeral_scan(str_from(text), (col_marks){.point = '.'}, &numeral) ||
                numeral.padded || !numeral_to_real(&numeral, KIND_DOUBLE, &general) ||
                general != wanted)
                fail_msg("\"%s\" was read as %.17g", text, values[r]);
        }
    }
    assert_true(taken > intact / 2); /* The rest have a scale out of range, or do not print back. */
}

static void reads_digits(void **state) {
    (void)state;
    column c;
    _Alignas(16) uint64_t values[2 * 64];
    uint64_t read;
    for (uint64_t seed = 3, round = 0; round < 3000; round++) {
        const col_digits_kernels *kernels = digits_kernels((col_cpu)(round % (cpu_best() + 1)));
        col_fixed_shape shape = {'.', .most = INT64_MAX};
        shape.scale = random_below(&seed, 2) ? (unsigned)random_below(&seed, 18) : 0;
        shape.whole_digits = 1 + (unsigned)random_below(&seed, 18 - shape.scale);
        fill_column(&c, write_fixed, &seed, shape);
        kernels->fixed(c.cells, shape, (int64_t *)values, &read);
        check_column(&c, type_decimal(18, shape.scale), values, read);

        fill_column(&c, write_date, &seed, shape);
        col_date_shape iso = {'Y', '-', zone_lengths[shape.scale % 4]};
        kernels->date(c.cells, iso, (int64_t *)values, &read);
        check_column(&c, type_make(KIND_DATE), values, read);

        fill_column(&c, write_timestamp, &seed, shape);
        kernels->timestamp(c.cells, iso, values, &read);
        check_column(&c, type_make(KIND_TIMESTAMP), values, read);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_cells), cmocka_unit_test(validates_utf8),
        cmocka_unit_test(reads_digits), cmocka_unit_test(reads_reals)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
