/* cmocka, and what most tests share. Tests run from the root of the source tree. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buffer.h"

/* Asserts that a call succeeds, showing its message if not. The call passes `&err`. */
#define assert_ok(call)                                                                            \
    do {                                                                                           \
        col_error err = {0};                                                                       \
        col_status status_ = (call);                                                               \
        if (status_ != COL_OK) {                                                                   \
            fail_msg("%s: status %d: %s", #call, status_, err.message);                            \
            abort(); /* Not reached; tells the analyser so. */                                     \
        }                                                                                          \
    } while (0)

/* Asserts that a call fails with a status, and a message that contains some text. */
#define assert_fails(call, status, text)                                                           \
    do {                                                                                           \
        col_error err = {0};                                                                       \
        col_status status_ = (call);                                                               \
        if (status_ != (status) || !strstr(err.message, text))                                     \
            fail_msg("%s: status %d: \"%s\"; wanted %s with \"%s\"", #call, status_, err.message,  \
                     #status, text);                                                               \
    } while (0)

/* Fills tests[*count...] with one test for each row of a table whose rows have a `name`. */
#define ADD_CASES(tests, count, cases, check)                                                      \
    for (size_t i_ = 0; i_ < COL_COUNT(cases); i_++) (tests)[(*(count))++] = (struct CMUnitTest) { \
            (cases)[i_].name, check, .initial_state = (void *)&(cases)[i_]                         \
        }

/* Defines the linker's wrapper for a function, which returns `failure` when `fails` holds. */
#define WRAP(result, failure, name, fails, parameters, arguments)                                  \
    result __real_##name parameters;                                                               \
    result __wrap_##name parameters;                                                               \
    result __wrap_##name parameters {                                                              \
        return (fails) ? (failure) : __real_##name arguments;                                      \
    }

/* SplitMix64, so that a seed means the same everywhere. */
static inline uint64_t random_next(uint64_t *state) {
    uint64_t z = *state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

static inline uint64_t random_below(uint64_t *state, uint64_t bound) {
    assert(bound > 0);
    return random_next(state) % bound;
}

/* A path in a folder that is removed when the program exits. Valid until then. */
const char *scratch_path(const char *name);
void write_file(const char *path, const void *bytes, size_t size);
col_buf read_file(const char *path); /* The caller frees it. */
col_output output_to_buffer(col_buf *buf);
