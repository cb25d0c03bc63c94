/* Conversions between flat types, with the meaning of Spark's CAST in ANSI mode. */
#pragma once

#include "type/value.h"

bool cast_exists(const col_type *from, const col_type *to);
bool cast_can_fail(const col_type *from, const col_type *to);
bool cast_keeps_slots(const col_type *from, const col_type *to); /* Only the type changes. */

/* A string that comes out borrows from the input or the arena. Fails with COL_EDATA. */
COL_NODISCARD col_status cast_value(col_arena *arena, const col_type *from, const col_value *value,
                                    const col_type *to, col_value *out, col_error *err);
/* As cast_value, to a type that is not held as a string. */
COL_NODISCARD bool cast_to_fixed(const col_type *from, const col_value *value, const col_type *to,
                                 col_value *out);

unsigned type_whole_digits(const col_type *type); /* Of an exact number, before its point. */
bool integer_fits(const col_type *type, col_i128 integer); /* An exact number, or a date. */
col_str text_trim(col_str text);
col_str text_unpad(col_str text);

enum { TYPE_NAME_SIZE = 64 };
/* For messages. The macro's text lasts until the end of the block. */
const char *type_name(const col_type *type, char out[TYPE_NAME_SIZE]);
#define TYPE_NAME(type) type_name(type, (char[TYPE_NAME_SIZE]){0})
