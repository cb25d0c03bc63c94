/* What every file of the library needs: small macros, strings and error reporting. */
#pragma once

#include <assert.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "col.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "libcol supports little-endian machines only"
#endif

typedef __int128 col_i128;
typedef unsigned __int128 col_u128;

#define COL_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define COL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define COL_MAX(a, b) ((a) > (b) ? (a) : (b))
#define COL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COL_INLINE static inline __attribute__((always_inline))
#define COL_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Buffers, arena allocations and the strings in vectors are all followed by this many readable
 * bytes, so that kernels load whole words and need no tail loop. */
enum { COL_SLACK = 64 };

typedef struct { /* Borrowed bytes. ptr is never NULL in a vector, even when len is 0. */
    const char *ptr;
    size_t len;
} col_str;

static inline col_str str_from(const char *text) {
    return (col_str){text, strlen(text)};
}

static inline bool str_equal(col_str a, col_str b) {
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline int str_compare(col_str a, col_str b) {
    size_t shared = COL_MIN(a.len, b.len);
    int order = shared ? memcmp(a.ptr, b.ptr, shared) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

/* The arguments for a "%.*s" that quotes data in a message, cut so that the rest still fits. */
#define STR_QUOTE(s) (int)COL_MIN((s).len, 120), (s).ptr

static inline uint64_t div_ceil(uint64_t n, uint64_t by) {
    return n / by + (n % by != 0);
}

/* ---- Errors. Whoever finds a fault describes it; each layer above adds its own context. ---- */

void error_describe(col_error *err, const char *format, ...) COL_PRINTF(2);
void error_prefix(col_error *err, const char *format, ...) COL_PRINTF(2);
void error_describe_errno(col_error *err, int errnum, const char *format, ...) COL_PRINTF(3);

/* Macros, so that compilers and analysers see which status comes back. */
#define col_fail(err, status, ...) (error_describe(err, __VA_ARGS__), (status))
#define col_fail_within(err, status, ...) (error_prefix(err, __VA_ARGS__), (status))
#define col_fail_errno(err, errnum, ...) (error_describe_errno(err, errnum, __VA_ARGS__), COL_EIO)
#define col_fail_memory(err) col_fail(err, COL_ENOMEM, "out of memory")
#define col_fail_corrupt(err, ...) col_fail(err, COL_ECORRUPT, __VA_ARGS__)

#define COL_TRY(call)                                                                              \
    do {                                                                                           \
        col_status tried_ = (call);                                                                \
        if (COL_UNLIKELY(tried_ != COL_OK)) return tried_;                                         \
    } while (0)

/* As COL_TRY, and puts context in front of a failure's message. */
#define COL_TRY_WITHIN(call, err, ...)                                                             \
    do {                                                                                           \
        col_status tried_ = (call);                                                                \
        if (COL_UNLIKELY(tried_ != COL_OK)) return col_fail_within(err, tried_, __VA_ARGS__);      \
    } while (0)

/* Returns COL_ENOMEM unless an allocation (a pointer or a bool) succeeded. */
#define COL_TRY_ALLOC(allocation, err)                                                             \
    do {                                                                                           \
        if (COL_UNLIKELY(!(allocation))) return col_fail_memory(err);                              \
    } while (0)

/* ---- Arguments of public calls ---- */

/* Copies a caller's options, or NULL, into a zeroed struct of this version's size. */
COL_NODISCARD col_status options_copy(void *ours, size_t size, const void *theirs, col_error *err);
COL_NODISCARD col_status cancel_check(const col_cancel *cancel, col_error *err); /* NULL is fine. */
COL_NODISCARD col_status output_write(const col_output *output, const void *bytes, size_t size,
                                      col_error *err);
void listener_notice(const col_listener *listener, const char *format, ...) COL_PRINTF(2);
