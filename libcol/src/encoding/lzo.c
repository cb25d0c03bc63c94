/* An instruction copies earlier output, then up to three literals. Its first byte picks the form;
 * L is length, D and H are distance, S counts the literals:
 *
 *   0000LLLL                      after no literals: a run of 4 or more literals
 *   0000DDSS HHHHHHHH             after 1 to 3: two bytes from within 1 KB
 *                                 after a run: three bytes from 2 to 3 KB back
 *   0001HLLL DDDDDDSS DDDDDDDD    from 16 to 48 KB back; exactly 16 KB ends the block
 *   001LLLLL DDDDDDSS DDDDDDDD    from within 16 KB
 *   LLLDDDSS HHHHHHHH             3 to 8 bytes from within 2 KB
 */
#include "encoding/lzo.h"

#include "base/bytes.h"

enum { AFTER_RUN = 4, FAR = 16384 };

typedef struct {
    size_t length, distance, literals;
} instruction;

/* A zero field means that the length goes on: 255 for each zero byte, and then one more byte. */
static bool read_length(col_cursor *in, unsigned opcode, unsigned mask, size_t *length) {
    *length = opcode & mask;
    if (*length) return true;
    const uint8_t *byte;
    for (*length = mask; cursor_take(in, 1, &byte); *length += 255) {
        *length += *byte;
        if (*byte) return true;
    }
    return false;
}

static bool read_instruction(col_cursor *in, size_t last_literals, instruction *out) {
    const uint8_t *bytes;
    if (!cursor_take(in, 1, &bytes)) return false;
    unsigned opcode = *bytes;
    size_t length;
    if (opcode < 16 && last_literals == 0) {
        if (!read_length(in, opcode, 15, &length)) return false;
        *out = (instruction){0, 0, length + 3};
    } else if (opcode < 16) {
        if (!cursor_take(in, 1, &bytes)) return false;
        bool after_run = last_literals >= AFTER_RUN;
        size_t distance = (size_t)*bytes * 4 + (opcode >> 2) + (after_run ? 2049 : 1);
        *out = (instruction){after_run ? 3 : 2, distance, opcode & 3};
    } else if (opcode < 64) {
        if (!read_length(in, opcode, opcode < 32 ? 7 : 31, &length) || !cursor_take(in, 2, &bytes))
            return false;
        size_t distance = (size_t)bytes[1] << 6 | bytes[0] >> 2;
        distance += opcode >= 32 ? 1 : opcode & 8 ? 2 * FAR : FAR;
        *out = (instruction){length + 2, distance, bytes[0] & 3};
        if (opcode < 32 && distance == FAR) *out = (instruction){0};
    } else {
        if (!cursor_take(in, 1, &bytes)) return false;
        *out = (instruction){(opcode >> 5) + 1, (size_t)*bytes * 8 + (opcode >> 2 & 7) + 1,
                             opcode & 3};
    }
    return true;
}

bool lzo_decompress(const uint8_t *bytes, size_t size, uint8_t *out, size_t capacity,
                    size_t *out_size) {
    col_cursor in = {bytes, bytes + size};
    size_t at = 0;
    instruction step = {0};
    for (bool at_start = true; !at_start || cursor_left(&in);) {
        if (at_start && *in.pos > 17)
            step = (instruction){0, 0, *in.pos++ - 17U};
        else if (!read_instruction(&in, step.literals, &step))
            return false;
        at_start = step.length + step.literals == 0; /* Another block may follow an end. */

        const uint8_t *literals;
        if (step.distance > at || step.length + step.literals > capacity - at ||
            !cursor_take(&in, step.literals, &literals))
            return false;
        for (size_t end = at + step.length; at < end; at++) out[at] = out[at - step.distance];
        memcpy(out + at, literals, step.literals);
        at += step.literals;
    }
    *out_size = at;
    return true;
}
