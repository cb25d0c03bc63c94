#include "expr/like.h"

#include "base/bytes.h"
#include "type/utf8.h"

col_status pattern_compile(col_arena *arena, col_str text, col_pattern *out, col_error *err) {
    char *plain = arena_copy(arena, text.ptr, text.len);
    COL_TRY_ALLOC(plain, err);
    *out = (col_pattern){.text = text, .prefix = {plain, 0}, .needle = {plain, 0}};
    col_str run = {plain, 0};
    size_t plain_size = 0, wildcards = 0;
    bool any_underscore = false, ends_open = false;
    for (size_t i = 0; i < text.len; i++) {
        ends_open = text.ptr[i] == '%';
        any_underscore |= text.ptr[i] == '_';
        if (ends_open || text.ptr[i] == '_') {
            wildcards++;
            run = (col_str){plain + plain_size, 0};
            continue;
        }
        if (text.ptr[i] == '\\' && (++i == text.len || !pattern_is_special(text.ptr[i])))
            return col_fail(err, COL_EINVAL,
                            "in the LIKE pattern '%.*s', a backslash must be followed by %%, _ or "
                            "another backslash",
                            STR_QUOTE(text));
        plain[plain_size++] = text.ptr[i];
        if (++run.len > out->needle.len) out->needle = run;
        if (!wildcards) out->prefix = run;
    }

    if (!wildcards)
        out->kind = PATTERN_EXACT;
    else if (any_underscore || !ends_open || out->needle.len != plain_size)
        out->kind = PATTERN_OTHER;
    else
        out->kind = out->prefix.len == plain_size ? PATTERN_PREFIX : PATTERN_CONTAINS;
    return COL_OK;
}

/* On a mismatch only the latest % need take more text: what came before it matched as early as it
 * could. So the time is at most the product of the lengths. */
bool like_matches(col_str text, col_str pattern) {
    size_t t = 0, p = 0, retry_t = 0, retry_p = 0;
    while (t < text.len) {
        size_t plain = p + (p + 1 < pattern.len && pattern.ptr[p] == '\\');
        if (p < pattern.len && pattern.ptr[p] == '%') {
            retry_p = ++p;
            retry_t = t;
            if (p == pattern.len) return true;
        } else if (p < pattern.len && pattern.ptr[p] == '_') {
            do t++;
            while (t < text.len && utf8_is_continuation(text.ptr[t]));
            p++;
        } else if (p < pattern.len && pattern.ptr[plain] == text.ptr[t]) {
            t++;
            p = plain + 1;
        } else if (retry_p) {
            p = retry_p;
            const char *next = text.ptr + retry_t + 1;
            if (!pattern_is_special(pattern.ptr[p]))
                next = memchr(next, pattern.ptr[p], text.len - retry_t - 1);
            if (!next) return false;
            t = retry_t = (size_t)(next - text.ptr);
        } else {
            return false;
        }
    }
    while (p < pattern.len && pattern.ptr[p] == '%') p++;
    return p == pattern.len;
}

static const char *end_of(col_str text) {
    return text.ptr + text.len;
}

/* Searches strings that lie back to back in memory as one text, and then asks whose each hit is. */
static void mark_containing(const col_compute_kernels *kernels, col_str needle,
                            const col_str *strings, size_t count, uint64_t *bits) {
    enum { RUN_ROWS = 1024 }; /* So that the rows are still in the cache when the hits come. */
    for (size_t row = 0, past; row < count; row = past) {
        size_t limit = COL_MIN(count, row + RUN_ROWS);
        for (past = row + 1; past < limit && strings[past].ptr == end_of(strings[past - 1]);)
            past++;
        const char *at = strings[row].ptr, *end = end_of(strings[past - 1]);
        while ((at = kernels->find((col_str){at, (size_t)(end - at)}, needle))) {
            while (end_of(strings[row]) <= at) row++;
            if (at + needle.len <= end_of(strings[row])) bitmap_set(bits, row);
            at = end_of(strings[row]); /* If this hit runs past its string, so would a later one. */
        }
    }
}

void pattern_mark(const col_compute_kernels *kernels, const col_pattern *pattern,
                  const col_str *strings, size_t count, const uint64_t *live, uint64_t *bits) {
    bool searched = pattern->needle.len && bitmap_count(live, count) > count / 16;
    if (searched) mark_containing(kernels, pattern->needle, strings, count, bits);
    if (searched && pattern->kind == PATTERN_CONTAINS) return;
    for (size_t w = 0; w < bitmap_words(count); w++) {
        uint64_t candidates = searched ? bits[w] & live[w] : live[w];
        for (bits[w] = 0; candidates; candidates &= candidates - 1) {
            size_t row = w * 64 + (size_t)__builtin_ctzll(candidates);
            if (like_matches(strings[row], pattern->text)) bitmap_set(bits, row);
        }
    }
}
