/* Fields that several tables print. printf would take most of the generator's time. */
#include "generate.h"

#include <time.h>

void put_number(uint64_t value, int min_digits) {
    char digits[20];
    int count = 0;
    for (; value > 0 || count < min_digits; value /= 10) digits[count++] = (char)('0' + value % 10);
    while (count > 0) put_char(digits[--count]);
}

void put_cents(uint64_t cents) {
    put_number(cents / 100, 1);
    put_char('.');
    put_number(cents % 100, 2);
}

void put_date(uint64_t days_since_1970) {
    time_t seconds = (time_t)days_since_1970 * 86400;
    struct tm date;
    gmtime_r(&seconds, &date);
    put_number((uint64_t)date.tm_year + 1900, 4);
    put_char('-');
    put_number((uint64_t)date.tm_mon + 1, 2);
    put_char('-');
    put_number((uint64_t)date.tm_mday, 2);
}

void put_timestamp(uint64_t seconds_since_1970) {
    put_date(seconds_since_1970 / 86400);
    put_char(' ');
    put_number(seconds_since_1970 / 3600 % 24, 2);
    put_char(':');
    put_number(seconds_since_1970 / 60 % 60, 2);
    put_char(':');
    put_number(seconds_since_1970 % 60, 2);
}

void put_drawn(uint64_t *random, const char *alphabet, uint64_t length) {
    size_t size = strlen(alphabet);
    while (length-- > 0) put_char(alphabet[below(random, size)]);
}

/* Words of the kind that TPC-H's comments use, by part of speech, the commoner first. */
static const char *const adverbs[] = {"slyly",    "carefully", "furiously", "quickly",   "blithely",
                                      "fluffily", "boldly",    "daringly",  "finally",   "quietly",
                                      "evenly",   "sometimes", "never",     "ruthlessly"};
static const char *const adjectives[] = {"regular", "final",   "ironic",  "even",     "bold",
                                         "special", "pending", "unusual", "express",  "silent",
                                         "furious", "careful", "idle",    "stealthy", "thin"};
static const char *const nouns[] = {
    "packages",    "requests",    "accounts",      "deposits",     "foxes",    "ideas",
    "theodolites", "pinto beans", "instructions",  "dependencies", "excuses",  "platelets",
    "asymptotes",  "courts",      "dolphins",      "multipliers",  "warthogs", "frets",
    "dinos",       "attainments", "hockey players"};
static const char *const verbs[] = {"sleep", "wake",   "are",     "cajole", "haggle",    "nag",
                                    "use",   "boost",  "affix",   "detect", "integrate", "maintain",
                                    "nod",   "unwind", "promise", "engage", "dazzle",    "snooze"};
static const char *const links[] = {
    ". ",           " about the ", ", ", " above the ",   " according to the ",
    " across the ", " after the ", "; ", " against the ", " along the ",
    " among the ",  "? ",          "! "};
#define COMMON(random, words) ((words)[zipf(random, COUNT(words))])

void put_prose(uint64_t *random, uint64_t length) {
    uint64_t skip = below(random, 24);
    while (length > 0) {
        const char *clause[9];
        size_t count = 0;
        if (below(random, 3) == 0) {
            clause[count++] = COMMON(random, adverbs);
            clause[count++] = " ";
        }
        clause[count++] = COMMON(random, adjectives);
        clause[count++] = " ";
        clause[count++] = COMMON(random, nouns);
        if (below(random, 2) == 0) {
            clause[count++] = " ";
            clause[count++] = COMMON(random, verbs);
        }
        clause[count++] = COMMON(random, links);
        for (size_t i = 0; i < count; i++) {
            for (const char *c = clause[i]; *c && length > 0; c++) {
                if (skip > 0) {
                    skip--;
                } else {
                    put_char(*c);
                    length--;
                }
            }
        }
    }
}
