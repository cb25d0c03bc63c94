/* A fuzzing target for each parser. Any input is allowed; a target aborts if it finds a fault.
 *
 * A program that links these has its chunk and footer checksums turned off, so that damaged bytes
 * reach the decoders. */
#pragma once

#include "base/base.h"

typedef struct {
    const char *name;
    void (*run)(col_str input);
} fuzz_target;

enum { FUZZ_TARGETS = 9 };
extern const fuzz_target fuzz_targets[FUZZ_TARGETS];

/* Fills an existing folder with starting inputs, all made here or taken from testdata/. */
void write_seeds(const char *target, const char *folder);

/* A small file with the columns id, s, d, f, t, a and st, for statements to run on. */
const char *sample_table(void);
