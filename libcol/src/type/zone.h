/* Time zones, from the system's TZif files (RFC 8536), in $TZDIR or /usr/share/zoneinfo. */
#pragma once

#include "base/arena.h"

typedef struct col_zone col_zone; /* Immutable. NULL stands for UTC. */

/* Takes a name as ORC writers record it: an IANA name, a Java short id such as "PST", or
 * "GMT+08:00". The name is untrusted. UTC and its aliases need no file. An unknown zone is
 * COL_EUNSUPPORTED. */
COL_NODISCARD col_status zone_load(col_arena *arena, col_str name, const col_zone **out,
                                   col_error *err);
COL_NODISCARD col_status zone_parse(col_arena *arena, col_str tzif, const col_zone **out,
                                    col_error *err);
COL_NODISCARD col_status zone_fixed(col_arena *arena, int32_t offset, const col_zone **out,
                                    col_error *err);

typedef struct { /* The instants from <= t <= last, in Unix seconds, share one offset. */
    int64_t from, last;
    int32_t offset; /* Seconds to add to an instant to get the wall clock. */
} col_zone_span;

col_zone_span zone_span(const col_zone *zone, int64_t instant); /* For any instant at all. */
