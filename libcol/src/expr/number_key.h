/* Comparing text with numbers exactly, however many digits either has.
 *
 * Both sides become keys: strings whose byte order is the order of the numbers, and which are
 * equal when the numbers are. Then everything that works on strings, such as IN, works on them.
 *
 *     class    exponent             digits                        0xff
 *     1 byte   4 bytes, big-endian  no zero first or last, ASCII  negative numbers only
 *
 * The value is 0.digits * 10^exponent. A negative number has its exponent and digits inverted;
 * zero, the infinities and NaN have only a class. */
#pragma once

#include "base/buffer.h"

enum { NUMBER_KEY_EXTRA = 6 }; /* A key is at most this much longer than its text. */

/* From [+-]digits[.digits][e[+-]digits]. Returns the key's length; 0 if the text is no number. */
size_t number_key(col_str text, char *key);
size_t number_key_of_special(double value, char *key); /* NaN or an infinity. */
void number_key_print(col_str key, col_buf *out);
