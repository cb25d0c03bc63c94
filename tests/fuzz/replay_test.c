/* Runs each fuzzing target on its seeds, on a few mutations of them, and on every input in
 * testdata/fuzz/TARGET, which once made it fail. A target aborts when it finds a fault. */
#include <glob.h>
#include <sys/stat.h>

#include "support/test.h"
#include "targets.h"

enum { MUTATIONS = 8 };

static void replay(void **state) {
    const fuzz_target *target = *state;
    const char *folder = scratch_path(target->name);
    assert_int_equal(mkdir(folder, 0700), 0);
    write_seeds(target->name, folder);

    glob_t found;
    col_buf pattern = {0};
    buf_printf(&pattern, "{%s,testdata/fuzz/%s}/*", folder, target->name);
    assert_int_equal(glob(buf_cstr(&pattern), GLOB_BRACE, NULL, &found), 0);
    for (uint64_t i = 0, seed = 1; i < found.gl_pathc; i++) {
        col_buf input = read_file(found.gl_pathv[i]);
        target->run(buf_str(&input));
        for (int n = 0; input.size && n < MUTATIONS; n++) {
            size_t at = random_below(&seed, input.size);
            uint8_t original = input.data[at];
            input.data[at] = (uint8_t)random_next(&seed);
            target->run(buf_str(&input));
            input.data[at] = original;
        }
        buf_free(&input);
    }
    globfree(&found);
    buf_free(&pattern);
}

int main(void) {
    struct CMUnitTest tests[FUZZ_TARGETS];
    size_t count = 0;
    ADD_CASES(tests, &count, fuzz_targets, replay);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
