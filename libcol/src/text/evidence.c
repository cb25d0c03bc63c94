/* Gathering what a column's cells show. */
#include "text/guess.h"

#include "type/utf8.h"

/* More misfits than these make a column plain text: it gets no message and no further look. */
enum { FEW_MISFITS = 1000, FEW_WITHOUT_ANY_FIT = 64 };

bool is_null_word(col_str text) {
    return text.len <= 4 && text.len && ascii_lower(text.ptr[0]) == 'n' &&
           (ascii_equal_fold(text, "na") || ascii_equal_fold(text, "n/a") ||
            ascii_equal_fold(text, "null"));
}

bool rules_spell_null(const col_value_rules *rules, col_str text) {
    for (size_t i = 0; i < rules->null_count; i++)
        if (str_equal(rules->nulls[i], text)) return true;
    return false;
}

static void merge_numbers(col_number_evidence *into, const col_number_evidence *from) {
    if (!from->any) return;
    if (!into->any) *into = *from;
    into->has_point |= from->has_point;
    into->has_exponent |= from->has_exponent;
    into->is_real |= from->is_real;
    into->not_finite |= from->not_finite;
    into->not_double |= from->not_double;
    into->grouped |= from->grouped;
    into->whole_digits = COL_MAX(into->whole_digits, from->whole_digits);
    into->least_scale = COL_MIN(into->least_scale, from->least_scale);
    into->most_scale = COL_MAX(into->most_scale, from->most_scale);
}

static uint32_t add_numeral(col_number_evidence *e, const col_numeral *n) {
    double real;
    bool is_plainly_double = n->significant <= 15 && !n->has_exponent;
    col_number_evidence one = {.any = true,
                               .has_point = n->has_point,
                               .has_exponent = n->has_exponent,
                               .is_real = n->has_point || n->has_signed_exponent,
                               .not_finite = n->not_finite,
                               .not_double = !e->not_double && !is_plainly_double &&
                                             !numeral_to_real(n, KIND_DOUBLE, &real),
                               .grouped = n->grouped,
                               .whole_digits = (uint16_t)n->whole_digits,
                               .least_scale = (uint16_t)n->scale,
                               .most_scale = (uint16_t)n->scale};
    merge_numbers(e, &one);
    return (one.not_double ? FACT_NOT_DOUBLE : 0) | (n->doubtful ? FACT_DOUBTFUL : 0);
}

static bool is_identifier(const col_numeral *n) {
    int64_t integer;
    return n->padded ||
           !(n->has_point || n->has_exponent || n->not_finite || numeral_to_i64(n, &integer));
}

static uint32_t add_number(col_evidence *e, const col_value_rules *rules, col_str text,
                           col_spelling *s) {
    const col_numeral *point = &s->numerals[POINT_MARKS], *comma = &s->numerals[COMMA_MARKS];
    bool by_point = numeral_scan(text, rules->marks[POINT_MARKS], &s->numerals[POINT_MARKS]);
    bool may_have_marks = by_point || is_ascii_digit(text.ptr[text.len - 1]);
    bool wants_comma = !rules->marks_given && !(by_point && (e->facts & FACT_NOT_COMMA));
    bool by_comma = wants_comma && may_have_marks &&
                    numeral_scan(text, rules->marks[COMMA_MARKS], &s->numerals[COMMA_MARKS]);
    s->is_number[POINT_MARKS] = by_point;
    s->is_number[COMMA_MARKS] = by_comma;
    by_point = by_point && !is_identifier(point);
    by_comma = by_comma && !is_identifier(comma);
    if (!by_point && !by_comma) return FACT_NOT_NUMBER;

    uint32_t facts = by_point ? add_numeral(&e->numbers[POINT_MARKS], point) : FACT_NOT_POINT;
    if (by_comma)
        facts |= add_numeral(&e->numbers[COMMA_MARKS], comma);
    else if (wants_comma)
        facts |= FACT_NOT_COMMA;
    if (by_point && by_comma && point->has_point != comma->has_point) facts |= FACT_TWO_NUMBERS;
    return facts;
}

static uint32_t moment_facts(const col_moment *m) {
    uint32_t facts = !m->has_time ? FACT_DATE_ONLY : m->has_zone ? FACT_ZONED : FACT_LOCAL_TIME;
    if (m->needs_order) facts |= FACT_NEEDS_ORDER;
    for (int order = DAY_FIRST; order <= MONTH_FIRST; order++) {
        if (!m->is_real[order])
            facts |= (uint32_t)FACT_NOT_DAY_FIRST << order;
        else if (!timestamp_is_storable(moment_timestamp(m, order)))
            facts |= FACT_UNSTORABLE;
    }
    return facts;
}

void evidence_add(col_evidence *e, const col_value_rules *rules, col_str text, col_spelling *s) {
    s->facts = FACT_FILLED;
    if (is_null_word(text)) {
        e->facts |= s->facts |= FACT_NULL_WORD;
        return;
    }
    s->boolean = text.len == 4 && ascii_equal_fold(text, "true");
    bool is_boolean = s->boolean || (text.len == 5 && ascii_equal_fold(text, "false"));
    s->facts |= is_boolean ? 0 : FACT_NOT_BOOLEAN;
    /* Only the user's format can make a date of a number, so the likelier is tried first. */
    bool tries_date_first = rules->date_format || e->family == FAMILY_MOMENT;
    s->is_moment = tries_date_first && moment_scan(text, rules->date_format, &s->moment);
    s->is_number[POINT_MARKS] = s->is_number[COMMA_MARKS] = false;
    s->facts |=
        s->is_moment && !rules->date_format ? FACT_NOT_NUMBER : add_number(e, rules, text, s);
    if (!tries_date_first && (s->facts & FACT_NOT_NUMBER))
        s->is_moment = moment_scan(text, NULL, &s->moment);
    if (s->is_moment && s->moment.shape.mark) {
        e->date_shape = s->moment.shape;
        e->shape_needs_order = s->moment.needs_order;
    }
    s->facts |= s->is_moment ? moment_facts(&s->moment) : FACT_NOT_MOMENT;

    e->values++;
    for (int family = 0; family < FAMILY_COUNT; family++) {
        if (s->facts >> family & 1) continue;
        e->fits[family]++;
        s->facts |= FACT_TYPED;
    }
    e->facts |= s->facts;
    if (!(e->facts & FACT_TYPED) && e->values > FEW_WITHOUT_ANY_FIT) e->facts |= FACT_PLAIN_TEXT;
}

void evidence_merge(col_evidence *into, const col_evidence *from) {
    into->facts |= from->facts;
    into->values += from->values;
    if (from->date_shape.mark) {
        into->date_shape = from->date_shape;
        into->shape_needs_order = from->shape_needs_order;
    }
    for (int family = 0; family < FAMILY_COUNT; family++) into->fits[family] += from->fits[family];
    merge_numbers(&into->numbers[POINT_MARKS], &from->numbers[POINT_MARKS]);
    merge_numbers(&into->numbers[COMMA_MARKS], &from->numbers[COMMA_MARKS]);
    evidence_review(into);
}

void evidence_forget_counts(col_evidence *e) {
    e->values = 0;
    memset(e->fits, 0, sizeof e->fits);
}

void evidence_review(col_evidence *e) {
    /* On a tie the later family wins, so that --date-format %Y%m%d beats numbers. */
    for (col_family family = 0; family < FAMILY_COUNT; family++)
        if (e->fits[family] && e->fits[family] >= e->fits[e->family]) e->family = family;
    for (col_family family = 0; family < FAMILY_COUNT; family++)
        if ((e->facts & FACT_TYPED) && !(e->facts >> family & 1)) e->family = family;
    if (e->values - e->fits[e->family] > FEW_MISFITS) e->facts |= FACT_PLAIN_TEXT;
}

bool evidence_proves_comma(const col_evidence *e) {
    return (e->facts & (FACT_NOT_NUMBER | FACT_NOT_POINT | FACT_NOT_COMMA)) == FACT_NOT_POINT &&
           e->numbers[COMMA_MARKS].has_point;
}
