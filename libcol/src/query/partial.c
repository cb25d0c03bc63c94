#include "query/partial.h"

#include "base/threads.h"

enum { GROUPS_PER_THREAD = 16384, MOST_SHARES = 32, ROUND_GROUPS = 128 };

col_status partial_find(col_partial *partial, col_arena *scratch, size_t split,
                        const col_batch *keys, uint32_t *groups, col_error *err) {
    uint32_t before = partial_count(partial);
    COL_TRY(grouper_find(&partial->grouper, scratch, keys, groups, err));
    uint32_t after = partial_count(partial);
    if (after == before) return COL_OK;
    for (size_t i = 0; i < partial->accumulator_count; i++)
        COL_TRY(accumulator_extend(&partial->accumulators[i], after, err));

    size_t run_count = BUF_COUNT(&partial->runs, col_group_run);
    col_group_run *runs = BUF_ITEMS(&partial->runs, col_group_run);
    if (run_count && runs[run_count - 1].split == split)
        runs[run_count - 1].end = after;
    else
        buf_append(&partial->runs, &(col_group_run){split, 0, before, after}, sizeof *runs);
    return buf_status(&partial->runs, err);
}

uint64_t partial_bytes(const col_partial *partial) {
    uint64_t bytes = grouper_bytes(&partial->grouper);
    for (size_t i = 0; i < partial->accumulator_count; i++)
        bytes += accumulator_bytes(&partial->accumulators[i]);
    return bytes;
}

void partial_free(col_partial *partial) {
    for (size_t i = 0; i < partial->accumulator_count; i++)
        accumulator_free(&partial->accumulators[i]);
    grouper_free(&partial->grouper);
    buf_free(&partial->runs);
    free(partial->absorbed);
}

size_t partial_survivors(const col_partial *partial, uint32_t first, uint32_t end,
                         uint32_t *groups) {
    size_t count = 0;
    for (uint32_t group = first; group < end; group++) {
        groups[count] = group;
        count += !partial->absorbed || !partial->absorbed[group];
    }
    return count;
}

/* ---- Merging. The hashes are divided into shares, and each thread merges one. ---- */

typedef struct {
    col_partial *const *partials;
    const col_group_run *runs;
    size_t run_count;
    uint32_t share_mask;
    const col_cancel *cancel;
} merger;

typedef struct { /* A slot of a share's table: the first group met with some key. */
    uint32_t group;
    uint16_t partial;
    uint16_t tag; /* Some of the hash; 0 in an empty slot. */
} owner;

typedef struct {
    const merger *merger;
    owner *owners;
    size_t size;
} share;

static const col_key_table *table_of(const merger *m, uint32_t partial) {
    return &m->partials[partial]->grouper.table;
}

static col_str key_of(const merger *m, uint32_t partial, uint32_t group) {
    return dictionary_entry(&table_of(m, partial)->keys, group);
}

static uint32_t hash_of(const col_key_table *table, uint32_t group) {
    return (uint32_t)BUF_ITEMS(&table->hashes, uint64_t)[group];
}

static size_t owner_home(const share *s, uint32_t hash) {
    return (size_t)((col_u128)hash * s->size >> 32);
}

static uint16_t owner_tag(uint32_t hash) {
    return (uint16_t)(hash | 1);
}

/* Starts loading the slots of some groups, and then the keys that those lead to. Inlined, because
 * gcc drops a call that does nothing but prefetch. */
COL_INLINE void prefetch_owners(const share *s, const col_key_table *table, const uint32_t *groups,
                                size_t count) {
    owner likely[ROUND_GROUPS];
    size_t likely_count = 0;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&s->owners[owner_home(s, hash_of(table, groups[i]))]);
    for (size_t i = 0; i < count; i++) {
        uint32_t hash = hash_of(table, groups[i]);
        const owner *slot = &s->owners[owner_home(s, hash)];
        slot += slot->tag != owner_tag(hash);
        likely[likely_count] = *slot;
        likely_count += slot->tag == owner_tag(hash);
    }
    for (size_t i = 0; i < likely_count; i++) {
        col_str key = key_of(s->merger, likely[i].partial, likely[i].group);
        __builtin_prefetch(key.ptr);
        __builtin_prefetch(key.ptr + 31); /* memcmp loads a whole vector. */
    }
}

static owner *find_owner(const share *s, uint32_t partial, uint32_t group) {
    const col_key_table *table = table_of(s->merger, partial);
    uint32_t hash = hash_of(table, group);
    for (size_t at = owner_home(s, hash);; at = at + 1 == s->size ? 0 : at + 1) {
        owner *slot = &s->owners[at];
        if (!slot->tag) {
            *slot = (owner){group, (uint16_t)partial, owner_tag(hash)};
            return NULL;
        }
        if (slot->tag == owner_tag(hash) && slot->partial != partial &&
            str_equal(key_of(s->merger, partial, group),
                      key_of(s->merger, slot->partial, slot->group)))
            return slot;
    }
}

static col_status absorb(col_partial *into, const uint32_t *to, col_partial *other,
                         const uint32_t *from, size_t count, col_error *err) {
    for (size_t i = 0; i < count; i++) other->absorbed[from[i]] = true;
    for (size_t a = 0; a < into->accumulator_count; a++)
        COL_TRY(accumulator_merge(&into->accumulators[a], to, &other->accumulators[a], from, count,
                                  err));
    return COL_OK;
}

static col_status merge_round(const share *s, uint32_t partial, const uint32_t *groups,
                              size_t count, col_error *err) {
    col_partial *const *partials = s->merger->partials;
    uint32_t to[ROUND_GROUPS], from[ROUND_GROUPS], into = 0;
    size_t pairs = 0;
    prefetch_owners(s, table_of(s->merger, partial), groups, count);
    for (size_t i = 0; i < count; i++) {
        const owner *earlier = find_owner(s, partial, groups[i]);
        if (!earlier) continue;
        if (pairs && earlier->partial != into) {
            COL_TRY(absorb(partials[into], to, partials[partial], from, pairs, err));
            pairs = 0;
        }
        into = earlier->partial;
        to[pairs] = earlier->group;
        from[pairs++] = groups[i];
    }
    return pairs ? absorb(partials[into], to, partials[partial], from, pairs, err) : COL_OK;
}

static col_status merge_runs(const share *s, size_t index, col_error *err) {
    const merger *m = s->merger;
    for (const col_group_run *run = m->runs; run < m->runs + m->run_count; run++) {
        const col_key_table *table = table_of(m, run->partial);
        COL_TRY(cancel_check(m->cancel, err));
        for (uint32_t group = run->first; group < run->end;) {
            uint32_t groups[ROUND_GROUPS] = {0};
            size_t count = 0;
            for (; group < run->end && count < ROUND_GROUPS; group++) {
                groups[count] = group;
                count += (hash_of(table, group) & m->share_mask) == index;
            }
            COL_TRY(merge_round(s, run->partial, groups, count, err));
        }
    }
    return COL_OK;
}

static col_status merge_share(void *context, size_t index, col_error *err) {
    const merger *m = context;
    size_t members = 0;
    for (const col_group_run *run = m->runs; run < m->runs + m->run_count; run++) {
        const col_key_table *table = table_of(m, run->partial);
        for (uint32_t group = run->first; group < run->end; group++)
            members += (hash_of(table, group) & m->share_mask) == index;
    }
    share s = {m, .size = members + members / 2 + 1};
    col_buf owners = {0};
    s.owners = buf_reset(&owners, s.size * sizeof *s.owners);
    COL_TRY_ALLOC(s.owners, err);
    memset(s.owners, 0, (s.size + 1) * sizeof *s.owners); /* Prefetching looks at one more. */
    col_status status = merge_runs(&s, index, err);
    buf_free(&owners);
    return status;
}

static int compare_runs(const void *a, const void *b) {
    const col_group_run *left = a, *right = b;
    return (left->split > right->split) - (left->split < right->split);
}

col_status partials_merge(col_partial *const *partials, size_t count, unsigned threads,
                          const col_cancel *cancel, col_buf *runs, col_error *err) {
    assert(count <= UINT16_MAX);
    size_t groups = 0, occupied = 0;
    for (uint32_t p = 0; p < count; p++) {
        col_partial *partial = partials[p];
        for (size_t i = 0; i < BUF_COUNT(&partial->runs, col_group_run); i++)
            BUF_ITEMS(&partial->runs, col_group_run)[i].partial = p;
        buf_append(runs, partial->runs.data, partial->runs.size);
        grouper_freeze(&partial->grouper);
        groups += partial_count(partial);
        occupied += partial_count(partial) != 0;
    }
    COL_TRY(buf_status(runs, err));
    if (occupied < 2) return COL_OK;

    for (size_t p = 0; p < count; p++)
        COL_TRY_ALLOC(partials[p]->absorbed = calloc(partial_count(partials[p]) + 1, 1), err);
    size_t run_count = BUF_COUNT(runs, col_group_run);
    qsort(runs->data, run_count, sizeof(col_group_run), compare_runs);
    size_t wanted = COL_MIN(COL_MIN(threads, MOST_SHARES), groups / GROUPS_PER_THREAD + 1);
    uint32_t shares = (uint32_t)1 << bit_width(wanted - 1);
    merger m = {partials, BUF_ITEMS(runs, col_group_run), run_count, shares - 1, cancel};
    return threads_for(threads, shares, merge_share, &m, err);
}
