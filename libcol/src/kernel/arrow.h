/* Loops that put the slots of vectors into Arrow's layouts. Inputs and outputs are both followed by
 * COL_SLACK bytes, which may be read and written respectively. */
#pragma once

#include "kernel/cpu.h"

typedef void (*col_slot_converter)(const void *slots, size_t count, void *out);

/* A column of strings: one for each row, or codes into a dictionary of them. */
typedef struct {
    const col_str *strings;
    const uint32_t *codes;    /* May be NULL. */
    const uint64_t *validity; /* May be NULL. A null is treated as an empty string. */
    size_t count;
} col_string_rows;

typedef struct { /* Arrow's view. A string of up to VIEW_INLINE bytes starts at `prefix`. */
    uint32_t length, prefix, buffer, offset;
} col_view;
enum { VIEW_INLINE = 12 };

typedef struct {
    col_slot_converter to_bits, to_int8, to_int16, to_int32, to_int128, to_float;
    /* Timestamps as ticks since 1970. False if one may be out of range; its result is garbage. */
    bool (*to_ticks)(const col_i128 *timestamps, size_t count, int64_t per_second, int64_t *out);
    /* Writes count + 1 offsets, which wrap, and returns their true end. *run is where the strings
     * start if they lie end to end, and otherwise NULL. */
    uint64_t (*string_offsets)(const col_string_rows *rows, uint32_t *offsets, const char **run);
    void (*copy_strings)(const col_string_rows *rows, const uint32_t *offsets, char *out);
    /* Views into the buffer at `base`: each string is at its place in `offsets`, or if that is
     * NULL, wherever it points. Returns how much of the buffer they reach. */
    size_t (*make_views)(const col_string_rows *rows, const char *base, const uint32_t *offsets,
                         col_view *out);
    void (*gather_views)(const col_view *views, const uint32_t *codes, size_t count, col_view *out);
} col_arrow_kernels;

KERNEL_FAMILY(arrow_kernels)
