/* From what a column's cells have shown to its type. Evidence only grows, and merges in any order,
 * so a guess depends on which cells were seen and not on how they were shared among threads. */
#pragma once

#include "text/spelling.h"

typedef enum { FAMILY_BOOLEAN, FAMILY_NUMBER, FAMILY_MOMENT, FAMILY_COUNT } col_family;
enum { POINT_MARKS, COMMA_MARKS }; /* 1,234.5 and 1.234,5 */

/* Each says that some cell is... */
typedef enum {
    FACT_NOT_BOOLEAN = 1 << FAMILY_BOOLEAN,
    FACT_NOT_NUMBER = 1 << FAMILY_NUMBER, /* Identifiers such as 007 are not. */
    FACT_NOT_MOMENT = 1 << FAMILY_MOMENT,
    FACT_NULL_WORD = 1 << 3,
    FACT_NOT_POINT = 1 << 4, /* a number, but not by POINT_MARKS */
    FACT_NOT_COMMA = 1 << 5,
    FACT_TWO_NUMBERS = 1 << 6, /* a different number by each */
    FACT_DOUBTFUL = 1 << 7,    /* as in col_numeral */
    FACT_NOT_DOUBLE = 1 << 8,
    FACT_NOT_DAY_FIRST = 1 << 9,
    FACT_NOT_MONTH_FIRST = 1 << 10,
    FACT_NEEDS_ORDER = 1 << 11,
    FACT_DATE_ONLY = 1 << 12,
    FACT_LOCAL_TIME = 1 << 13,
    FACT_ZONED = 1 << 14,
    FACT_UNSTORABLE = 1 << 15,
    FACTS_QUOTABLE = (1 << 16) - 1, /* Those that a message may cite a cell for. */
    /* Those of a cell whose value depends on the column's marks or date order. */
    FACTS_OF_SPELLING = FACT_NOT_POINT | FACT_NOT_COMMA | FACT_TWO_NUMBERS | FACT_NEEDS_ORDER,
    FACT_FILLED = 1 << 16,     /* not empty */
    FACT_TYPED = 1 << 17,      /* of some family */
    FACT_PLAIN_TEXT = 1 << 18, /* Not of a cell: too many are text for more to matter. */
} col_fact;

typedef struct { /* What the options say about values. */
    col_marks marks[2];
    bool marks_given; /* Then there is only the first. */
    const char *date_format;
    const col_str *nulls;
    size_t null_count;
} col_value_rules;
#define VALUE_RULES_INIT                                                                           \
    {                                                                                              \
        .marks = { {.point = '.'}, {.point = ','} }                                                \
    }

typedef struct { /* Of a column's numbers, by one kind of marks. */
    bool any, has_point, has_exponent, is_real, not_finite, not_double, grouped;
    uint16_t whole_digits, least_scale, most_scale;
} col_number_evidence;

typedef struct { /* Starts zeroed. */
    uint32_t facts;
    col_family family; /* The one that most cells have lately been of. */
    col_number_evidence numbers[2];
    col_date_shape date_shape; /* Of some date that was seen, and whether it needs_order. */
    bool shape_needs_order;
    uint64_t values, fits[FAMILY_COUNT];
} col_evidence;

typedef struct { /* What one cell can be read as. */
    uint32_t facts;
    bool boolean;
    bool is_number[2], is_moment;
    col_numeral numerals[2];
    col_moment moment;
} col_spelling;

enum { ORDER_UNPROVEN = -1 };

typedef struct { /* How a column's cells become values. */
    col_type type;
    int marks, order;

    /* Why a column of one family is text all the same: the facts that conflict or lack proof. */
    uint32_t obstacle;
    /* For a declared type. Whether 1,250 and 1.250 are refused for want of proof, and 007 too. */
    bool refuses_grouped, refuses_pointed, refuses_padded;
} col_reading;

bool is_null_word(col_str text); /* NA and its kin. */
bool rules_spell_null(const col_value_rules *rules, col_str text);

/* `text` is trimmed, and not empty. */
void evidence_add(col_evidence *evidence, const col_value_rules *rules, col_str text,
                  col_spelling *out);
void evidence_merge(col_evidence *into, const col_evidence *from);
void evidence_forget_counts(col_evidence *evidence);
/* Updates `family` and FACT_PLAIN_TEXT from the counts. */
void evidence_review(col_evidence *evidence);
bool evidence_proves_comma(const col_evidence *evidence);

/* commas_nearby: semicolons or another column suggest decimal commas, so 1.250 is in doubt. */
col_reading guess_reading(const col_evidence *evidence, bool commas_nearby);
/* As if the cells outside the leading family were not there. */
col_reading guess_within_family(const col_evidence *evidence, bool commas_nearby);
/* Only the marks and the order of dates are guessed. */
col_reading guess_for_type(const col_type *type, const col_evidence *evidence,
                           const col_value_rules *rules, bool commas_nearby);
bool reading_is_final(const col_reading *reading); /* Text, whatever more cells may show. */
bool readings_agree(const col_reading *a, const col_reading *b);

/* False if the cell does not fit, unrounded. Not for strings. */
COL_NODISCARD bool reading_value(const col_reading *reading, col_str text,
                                 const col_spelling *spelling, col_value *out);
