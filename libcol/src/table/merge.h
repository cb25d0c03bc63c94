/* One schema for files that were written at different times. */
#pragma once

#include "type/type.h"

/* Widens *into, and adds fields to it, until `other` reads as it too (see type_reads_as). `other`
 * is linked and is not kept; *into lives in the arena and needs linking afterwards. A conflict is
 * COL_EDATA, described from the side of `other`. */
COL_NODISCARD col_status type_widen(col_arena *arena, col_type *into, const col_type *other,
                                    col_error *err);

/* Whether the columns are all named _col0, _col1 and so on, as old Hive left them. */
bool schema_is_positional(const col_type *schema);
/* Whether the columns are those in which Hive wraps the rows of an ACID table. */
bool schema_is_acid(const col_type *schema);
