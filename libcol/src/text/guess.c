/* Choosing a column's reading from the evidence, and reading a cell by it. */
#include "text/guess.h"

#include "text/input.h"
#include "type/number.h"

enum {
    BOTH_MARKS = FACT_NOT_POINT | FACT_NOT_COMMA,
    BOTH_ORDERS = FACT_NOT_DAY_FIRST | FACT_NOT_MONTH_FIRST,
    TIME_KINDS = FACT_DATE_ONLY | FACT_LOCAL_TIME | FACT_ZONED,
};

static col_reading as_kind(col_kind kind) {
    return (col_reading){.type = type_make(kind), .order = ORDER_UNPROVEN};
}

static col_reading as_text(uint32_t obstacle) {
    col_reading reading = as_kind(KIND_STRING);
    reading.obstacle = obstacle;
    return reading;
}

static int proven_marks(uint32_t facts) {
    return (facts & BOTH_MARKS) == FACT_NOT_POINT ? COMMA_MARKS : POINT_MARKS;
}

static int proven_order(uint32_t facts) {
    if ((facts & BOTH_ORDERS) == FACT_NOT_MONTH_FIRST) return DAY_FIRST;
    return (facts & BOTH_ORDERS) == FACT_NOT_DAY_FIRST ? MONTH_FIRST : ORDER_UNPROVEN;
}

static col_reading guess_number(const col_evidence *e, bool commas_nearby) {
    uint32_t ruled_out = e->facts & BOTH_MARKS;
    if (ruled_out == BOTH_MARKS) return as_text(BOTH_MARKS);
    col_reading reading = as_kind(KIND_BIGINT);
    reading.marks = proven_marks(e->facts);
    const col_number_evidence *n = &e->numbers[reading.marks];
    if (!ruled_out && (e->facts & FACT_TWO_NUMBERS) && (n->grouped || commas_nearby))
        return as_text(FACT_TWO_NUMBERS);
    if ((e->facts & FACT_DOUBTFUL) && !n->has_point) return as_text(FACT_DOUBTFUL);
    if (n->has_exponent && !n->is_real) return as_text(0);

    bool is_fixed = !n->has_exponent && !n->not_finite && n->least_scale == n->most_scale;
    unsigned digits = (unsigned)n->whole_digits + n->most_scale;
    if (is_fixed && n->most_scale == 0) return reading;
    if (is_fixed && digits <= DECIMAL_I64_DIGITS)
        reading.type = type_decimal(DECIMAL_I64_DIGITS, n->most_scale);
    else if ((is_fixed || n->not_double) && !n->not_finite && digits <= DECIMAL_MAX_DIGITS)
        reading.type = type_decimal(DECIMAL_MAX_DIGITS, n->most_scale);
    else if (!n->not_double)
        reading.type = type_make(KIND_DOUBLE);
    else
        return as_text(FACT_NOT_DOUBLE);
    return reading;
}

static col_reading guess_moment(uint32_t facts) {
    uint32_t kinds = facts & TIME_KINDS;
    if (kinds & (kinds - 1)) return as_text(kinds);
    if ((facts & BOTH_ORDERS) == BOTH_ORDERS) return as_text(BOTH_ORDERS);
    if (facts & FACT_UNSTORABLE) return as_text(FACT_UNSTORABLE);
    col_reading reading = as_kind(kinds == FACT_DATE_ONLY ? KIND_DATE : KIND_TIMESTAMP);
    reading.order = proven_order(facts);

    bool lacks_order = (facts & FACT_NEEDS_ORDER) && reading.order == ORDER_UNPROVEN;
    return lacks_order ? as_text(FACT_NEEDS_ORDER) : reading;
}

col_reading guess_within_family(const col_evidence *e, bool commas_nearby) {
    if (!(e->facts & FACT_TYPED)) return as_text(0);
    if (e->family == FAMILY_BOOLEAN) return as_kind(KIND_BOOLEAN);
    return e->family == FAMILY_NUMBER ? guess_number(e, commas_nearby) : guess_moment(e->facts);
}

col_reading guess_reading(const col_evidence *e, bool commas_nearby) {
    return e->facts >> e->family & 1 ? as_text(0) : guess_within_family(e, commas_nearby);
}

col_reading guess_for_type(const col_type *type, const col_evidence *e,
                           const col_value_rules *rules, bool commas_nearby) {
    uint32_t ruled_out = e->facts & BOTH_MARKS;
    bool unproven = !rules->marks_given && (!ruled_out || ruled_out == BOTH_MARKS);
    return (col_reading){.type = *type,
                         .marks = proven_marks(e->facts),
                         .order = proven_order(e->facts),

                         .refuses_grouped = unproven,
                         .refuses_pointed = unproven && (commas_nearby || type_is_integer(type))};
}

bool reading_is_final(const col_reading *reading) {
    return reading->obstacle & (BOTH_MARKS | BOTH_ORDERS | TIME_KINDS | FACT_UNSTORABLE);
}

bool readings_agree(const col_reading *a, const col_reading *b) {
    return type_equal(&a->type, &b->type) && a->marks == b->marks && a->order == b->order &&
           a->refuses_grouped == b->refuses_grouped && a->refuses_pointed == b->refuses_pointed;
}

/* Whether the other marks would make another number of it, as with 1,250 and 1.250. */
static bool is_refused(const col_reading *reading, const col_spelling *s) {
    const col_numeral *n = &s->numerals[reading->marks];
    if (n->padded && reading->refuses_padded) return true;
    bool has_one_mark = n->grouped != n->has_point && !n->doubtful && !n->has_exponent;
    size_t digits = n->length - n->negative - n->has_point;
    if (!has_one_mark || digits < 4 || digits > 6 || n->plain[n->negative] == '0') return false;
    return n->grouped ? reading->refuses_grouped : reading->refuses_pointed && n->scale == 3;
}

static bool number_value(const col_reading *reading, const col_spelling *s, col_value *out) {
    const col_type *type = &reading->type;
    const col_numeral *n = &s->numerals[reading->marks];
    if (!s->is_number[reading->marks] || is_refused(reading, s)) return false;
    if (type->form == FORM_F64) return numeral_to_real(n, type->kind, &out->f64);
    if (type->kind == KIND_DECIMAL) return value_parse(type, (col_str){n->plain, n->length}, out);
    return !n->has_exponent && numeral_to_i64(n, &out->i64) &&
           out->i64 >= kind_table[type->kind].min && out->i64 <= kind_table[type->kind].max;
}

static bool moment_value(const col_reading *reading, const col_moment *m, col_value *out) {
    int order = m->needs_order ? reading->order : DAY_FIRST;
    if (order == ORDER_UNPROVEN || !m->is_real[order]) return false;
    if (reading->type.kind != KIND_DATE) {
        out->i128 = moment_timestamp(m, order);
        return true;
    }
    out->i64 = m->days[order];
    return !m->has_zone && m->seconds == 0 && m->nanos == 0;
}

bool reading_value(const col_reading *reading, col_str text, const col_spelling *s,
                   col_value *out) {
    const col_type *type = &reading->type;
    if (type->kind == KIND_BOOLEAN) {
        out->boolean = s->boolean;
        return !(s->facts & FACT_NOT_BOOLEAN);
    }
    if (type->kind != KIND_DATE && !type_is_timestamp(type)) return number_value(reading, s, out);
    /* Years before 1 and after 9999 are never guessed, but are exported. */
    bool fits =
        s->is_moment ? moment_value(reading, &s->moment, out) : value_parse(type, text, out);
    return fits && (type->kind == KIND_DATE || timestamp_is_storable(out->i128));
}

col_type text_guess_type(const col_str *cells, size_t count) {
    const col_value_rules rules = VALUE_RULES_INIT;
    col_evidence evidence = {0};
    col_spelling spelling;
    for (size_t i = 0; i < count; i++) {
        col_str text = trim_spaces(cells[i]);
        if (text.len) evidence_add(&evidence, &rules, text, &spelling);
    }
    evidence_review(&evidence);
    return guess_reading(&evidence, false).type;
}
