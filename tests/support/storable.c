#include "support/storable.h"

#include "support/load.h"
#include "support/rows.h"
#include "type/calendar.h"

void random_type(uint64_t *seed, unsigned depth, col_buf *out) {
    static const char *const flat[] = {
        "boolean",       "tinyint",        "smallint",      "int",
        "bigint",        "float",          "double",        "string",
        "string",        "binary",         "timestamp",     "timestamp with local time zone",
        "date",          "varchar(7)",     "char(7)",       "decimal(4,2)",
        "decimal(18,0)", "decimal(19,19)", "decimal(38,10)"};
    static const char *const nested[] = {"array<", "map<", "struct<", "uniontype<"};
    if (depth == 0 || random_below(seed, 3)) {
        buf_puts(out, flat[random_below(seed, COL_COUNT(flat))]);
        return;
    }
    size_t kind = random_below(seed, COL_COUNT(nested));
    size_t children = kind < 2 ? kind + 1 : 1 + random_below(seed, 3);
    buf_puts(out, nested[kind]);
    for (size_t i = 0; i < children; i++) {
        if (kind == 2) buf_printf(out, "f%zu:", i);
        random_type(seed, depth - 1, out);
        buf_push(out, i + 1 < children ? ',' : '>');
    }
}

static col_i128 random_within(uint64_t *seed, col_i128 min, col_i128 max) {
    uint64_t pick = random_below(seed, 16);
    if (pick < 2) return pick ? min : max;
    col_u128 bits = (col_u128)random_next(seed) << 64 | random_next(seed);
    col_i128 value = (col_i128)(bits >> (1 + random_below(seed, 127)));
    return pick % 2 ? value % (max + 1) : -(value % -min);
}

static col_str random_string(uint64_t *seed, col_arena *arena, const col_type *type) {
    static const char *const pieces[] = {"a", "b", " ", "\t", "é", "天", "Ａ", "😀", "0", "z"};
    size_t most = random_below(seed, 200) ? 40 : 1500;
    size_t count = random_below(seed, (type->max_length ? type->max_length : most) + 1);
    char *text = arena_alloc(arena, count, 4), *end = text;
    while (count--) {
        const char *piece = pieces[random_below(seed, COL_COUNT(pieces))];
        end = mempcpy(end, piece, strlen(piece));
        if (type->kind == KIND_BINARY) end[-1] = (char)random_next(seed);
    }
    while (type->kind == KIND_CHAR && end > text && end[-1] == ' ') end--;
    return (col_str){text, (size_t)(end - text)};
}

static col_i128 random_timestamp(uint64_t *seed) {
    int64_t seconds = (int64_t)random_within(seed, -62135596800, 253402300799);
    uint32_t unit = (uint32_t)powers_of_ten[random_below(seed, 10)];
    col_i128 timestamp =
        timestamp_make(seconds, (uint32_t)random_below(seed, NANOS_PER_SECOND) / unit * unit);
    return timestamp_is_storable(timestamp) ? timestamp : timestamp_make(seconds, 999);
}

static col_value random_value(uint64_t *seed, col_arena *arena, const col_type *type) {
    static const double edges[] = {0.0, -0.0, NAN, INFINITY, -INFINITY, 0x1p-149};
    const col_kind_info *kind = &kind_table[type->kind];
    col_value value = {.i128 = 0};
    if (type->kind == KIND_DECIMAL) /* Its low half serves the narrow form. */
        value.i128 = random_within(seed, 1 - powers_of_ten[type->precision],
                                   powers_of_ten[type->precision] - 1);
    else if (type->form == FORM_BOOL)
        value.boolean = random_next(seed) & 1;
    else if (type->form == FORM_I64)
        value.i64 = (int64_t)random_within(seed, kind->min, kind->max);
    else if (type->form == FORM_I128)
        value.i128 = random_timestamp(seed);
    else if (type->form == FORM_STR)
        value.str = random_string(seed, arena, type);
    else if (random_below(seed, 50) == 0)
        value.f64 = edges[random_below(seed, COL_COUNT(edges))];
    else
        value.f64 = (double)(int64_t)random_next(seed) / 1e9;
    if (type->kind == KIND_FLOAT) value.f64 = (float)value.f64;
    return value;
}

static void fill_flat(uint64_t *seed, col_arena *arena, col_vector *vector) {
    size_t width = form_width(vector->type->form), repeats = random_below(seed, 3) * 10;
    size_t variety = (size_t)1 << random_below(seed, 16);
    char *slots = arena_alloc(arena, vector->length, width);
    for (size_t i = 0; i < vector->length; i++) {
        col_value value;
        if (i && random_below(seed, repeats + 1))
            memcpy(&value, slots + (i - 1) * width, width);
        else if (i >= variety)
            memcpy(&value, slots + random_below(seed, variety) * width, width);
        else
            value = random_value(seed, arena, vector->type);
        memcpy(slots + i * width, &value, width);
    }
    vector->values = slots;
}

/* No nulls, scattered nulls, or long stretches of them. */
static const uint64_t *random_validity(uint64_t *seed, col_arena *arena, size_t length,
                                       const uint64_t *parent) {
    uint64_t style = random_below(seed, 4);
    if (style < 2) return parent;
    uint64_t *validity = arena_zalloc(arena, bitmap_words(length), sizeof *validity);
    bool valid = random_below(seed, 2);
    for (size_t i = 0; i < length; i++) {
        if (random_below(seed, style == 2 ? 3 : length / 2 + 1) == 0) valid = !valid;
        if (valid && (!parent || bitmap_get(parent, i))) bitmap_set(validity, i);
    }
    return validity;
}

col_vector storable_vector(uint64_t *seed, col_arena *arena, const col_type *type, size_t length,
                           const uint64_t *parent) {
    col_vector vector = {.type = type, .length = length};
    if (type->parent) vector.validity = random_validity(seed, arena, length, parent);
    if (type_is_flat(type)) {
        fill_flat(seed, arena, &vector);
        return vector;
    }
    uint32_t *offsets = arena_zalloc(arena, length + 1, sizeof *offsets);
    uint8_t *tags = arena_alloc(arena, length, 1);
    for (size_t i = 0; i < length; i++) {
        offsets[i + 1] =
            offsets[i] + (vector_is_valid(&vector, i) ? (uint32_t)random_below(seed, 4) : 0);
        tags[i] = (uint8_t)random_below(seed, type->child_count);
    }
    bool is_list = type->form == FORM_LIST;
    vector.values = is_list ? (const void *)offsets : tags;
    col_vector *children = arena_alloc(arena, type->child_count, sizeof *children);
    for (uint32_t c = 0; c < type->child_count; c++) {
        const uint64_t *mask = is_list ? NULL : vector.validity;
        if (type->form == FORM_UNION) assert_ok(vector_tagged(arena, &vector, c, &mask, &err));
        children[c] = storable_vector(seed, arena, &type->children[c],
                                      is_list ? offsets[length] : length, mask);
    }
    vector.children = children;
    return vector;
}

bool same_value(const col_vector *a, size_t a_row, const col_vector *b, size_t b_row) {
    const col_type *type = a->type;
    if (!vector_is_valid(a, a_row) || !vector_is_valid(b, b_row))
        return vector_is_valid(a, a_row) == vector_is_valid(b, b_row);
    if (type->form == FORM_STR) return str_equal(vector_string(a, a_row), vector_string(b, b_row));
    size_t count = 1, width = form_width(type->form);
    if (type->form == FORM_LIST) {
        const uint32_t *x = (const uint32_t *)a->values + a_row,
                       *y = (const uint32_t *)b->values + b_row;
        if ((count = x[1] - x[0]) != y[1] - y[0]) return false;
        a_row = x[0];
        b_row = y[0];
    } else if (width && memcmp((const char *)a->values + a_row * width,
                               (const char *)b->values + b_row * width, width) != 0) {
        return false;
    }
    for (uint32_t c = 0; c < type->child_count; c++)
        for (size_t i = 0; i < count; i++)
            if (!same_value(&a->children[c], a_row + i, &b->children[c], b_row + i)) return false;
    return true;
}

void write_random_file(const char *path, const char *schema_text, size_t rows,
                       const col_write_options *options, uint64_t seed) {
    col_arena arena = {0};
    col_type *schema;
    assert_ok(schema_parse(&arena, schema_text, &schema, &err));
    col_vector *columns = (col_vector *)storable_vector(&seed, &arena, schema, rows, NULL).children;
    int64_t *numbers = arena_alloc(&arena, rows, sizeof *numbers);
    for (size_t i = 0; i < rows; i++) numbers[i] = (int64_t)i;
    assert(columns);
    columns[0] = (col_vector){.type = schema->children, .length = rows, .values = numbers};
    col_batch batch = {rows, schema->child_count, columns};
    assert_ok(convert_source(source_of_batch(&arena, schema, &batch, rows, 10), path, options, NULL,
                             &err));
    arena_free(&arena);
}
