/* libFuzzer's entry points. COL_FUZZ_TARGET names the target; COL_FUZZ_SEEDS, a folder to seed. */
#include <stdio.h>

#include "fuzz/targets.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const fuzz_target *target;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    const char *name = getenv("COL_FUZZ_TARGET"), *seeds = getenv("COL_FUZZ_SEEDS");
    for (size_t i = 0; name && i < FUZZ_TARGETS; i++)
        if (strcmp(name, fuzz_targets[i].name) == 0) target = &fuzz_targets[i];
    if (!target) {
        fputs("set COL_FUZZ_TARGET to a name in tests/fuzz/targets.c\n", stderr);
        exit(2);
    }
    if (seeds) write_seeds(target->name, seeds);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    target->run((col_str){(const char *)data, size});
    return 0;
}
