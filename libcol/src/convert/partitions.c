#include "convert/partitions.h"

#include "convert/mapped.h"

enum { FIRST_SLOTS = 64 };

typedef struct col_partition_slot { /* Of a hash table with linear probing. */
    uint64_t hash;
    const col_partition_value *values; /* NULL in an empty slot. */
    int64_t number;
} slot;

void partitions_init(col_partitions *partitions, const col_target *target,
                     const col_write_options *options) {
    *partitions = (col_partitions){target, options, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void partitions_free(col_partitions *partitions) {
    arena_free(&partitions->arena);
    buf_free(&partitions->found);
}

static size_t count_found(const col_partitions *p) {
    return BUF_COUNT(&p->found, col_found_partition);
}

/* ---- Too many partitions ---- */

static int compare_hashes(const void *a, const void *b) {
    return (load_u64(a) > load_u64(b)) - (load_u64(a) < load_u64(b));
}

static size_t count_distinct(const col_partitions *p, size_t level, uint64_t *hashes) {
    size_t count = count_found(p), distinct = 1;
    for (size_t i = 0; i < count; i++) {
        const col_partition_value *v = &BUF_ITEMS(&p->found, col_found_partition)[i].values[level];
        hashes[i] = v->datum.is_null ? 0 : value_hash(v->type.form, &v->datum.value);
    }
    qsort(hashes, count, sizeof *hashes, compare_hashes);
    for (size_t i = 1; i < count; i++) distinct += hashes[i] != hashes[i - 1];
    return distinct;
}

/* A failure blames the column with the most values. */
static col_status check_count(col_partitions *p, col_error *err) {
    if (count_found(p) <= COL_MIN(p->options->max_partitions, p->options->max_files)) return COL_OK;
    uint64_t *hashes;
    ARENA_ARRAY(hashes, &p->arena, count_found(p), err);
    size_t worst = 0, most = 0;
    for (size_t level = 0; level < p->target->partition_count; level++) {
        size_t distinct = count_distinct(p, level, hashes);
        if (distinct <= most) continue;
        most = distinct;
        worst = level;
    }
    const char *name = p->target->partition[worst].type.name;
    bool by_files = p->options->max_files < p->options->max_partitions;
    return col_fail(err, COL_ELIMIT,
                    "more than %" PRIu64 " %s: column \"%s\" already has %zu different values; "
                    "partition by a coarser column and use --sort-by or --bloom for this one, or "
                    "raise --max-%s",
                    by_files ? p->options->max_files : p->options->max_partitions,
                    by_files ? "files" : "partitions", name, most,
                    by_files ? "files" : "partitions");
}

/* ---- Numbering ---- */

/* Unlike in SQL, 0.0 and -0.0 differ: each must read back as it was written. */
COL_INLINE bool holds(const col_vector *vector, size_t row, const col_partition_value *known) {
    bool is_null = !vector_is_valid(vector, row);
    if (is_null || known->datum.is_null) return is_null == known->datum.is_null;
    const col_value *value = &known->datum.value;
    switch (known->type.form) {
    case FORM_BOOL: return ((const uint8_t *)vector->values)[row] == value->boolean;
    case FORM_I128: return ((const col_i128 *)vector->values)[row] == value->i128;
    case FORM_STR: return str_equal(vector_string(vector, row), value->str);
    default: return load_u64((const uint64_t *)vector->values + row) == load_u64(value);
    }
}

COL_INLINE bool belongs(const col_target *target, const col_batch *batch, size_t row,
                        const col_partition_value *values) {
    for (size_t i = 0; i < target->partition_count; i++) {
        uint32_t input = target->partition_inputs[i];
        if (input != STATIC_PARTITION && !holds(&batch->columns[input], row, &values[i]))
            return false;
    }
    return true;
}

static col_status grow_slots(col_partitions *p, col_error *err) {
    size_t count = COL_MAX(2 * p->slot_count, FIRST_SLOTS);
    slot *slots;
    ARENA_NEW(slots, &p->arena, count, err);
    for (size_t i = 0; i < p->slot_count; i++) {
        if (!p->slots[i].values) continue;
        size_t at = p->slots[i].hash & (count - 1);
        while (slots[at].values) at = (at + 1) & (count - 1);
        slots[at] = p->slots[i];
    }
    p->slots = slots;
    p->slot_count = count;
    return COL_OK;
}

static col_status add_partition(col_partitions *p, const col_batch *batch, size_t row, slot *empty,
                                col_error *err) {
    const col_target *target = p->target;
    col_partition_value *values;
    ARENA_ARRAY(values, &p->arena, target->partition_count, err);
    for (size_t i = 0; i < target->partition_count; i++) {
        values[i] = target->partition[i];
        if (target->partition_inputs[i] == STATIC_PARTITION) continue;
        values[i].datum = vector_get(&batch->columns[target->partition_inputs[i]], row);
        col_str *text = &values[i].datum.value.str;
        if (values[i].type.form == FORM_STR && !values[i].datum.is_null)
            COL_TRY_ALLOC(text->ptr = arena_copy(&p->arena, text->ptr, text->len), err);
    }
    col_found_partition *found = buf_extend(&p->found, sizeof *found);
    COL_TRY_ALLOC(found, err);
    *found = (col_found_partition){values, 0};
    empty->values = values;
    empty->number = (int64_t)count_found(p) - 1;
    return check_count(p, err);
}

/* With the lock held. */
static col_status number_rows(col_partitions *p, const col_batch *batch, const uint64_t *hashes,
                              int64_t *numbers, col_error *err) {
    COL_TRY(check_count(p, err)); /* Another thread may have passed the limit. */
    for (size_t row = 0; row < batch->rows; row++) {
        if (3 * count_found(p) >= p->slot_count) COL_TRY(grow_slots(p, err));
        size_t mask = p->slot_count - 1;
        slot *s = &p->slots[hashes[row] & mask];
        while (s->values && !(s->hash == hashes[row] && belongs(p->target, batch, row, s->values)))
            s = &p->slots[(size_t)(s - p->slots + 1) & mask];
        if (!s->values) {
            s->hash = hashes[row];
            COL_TRY(add_partition(p, batch, row, s, err));
        }
        numbers[row] = s->number;
        BUF_ITEMS(&p->found, col_found_partition)[s->number].rows++;
    }
    return COL_OK;
}

static col_status hash_rows(col_arena *arena, const col_target *target, const col_batch *batch,
                            uint64_t *hashes, col_error *err) {
    uint64_t *own;
    ARENA_ARRAY(own, arena, batch->rows, err);
    for (size_t i = 0; i < target->partition_count; i++) {
        if (target->partition_inputs[i] == STATIC_PARTITION) continue;
        col_vector flat;
        COL_TRY(vector_flatten(arena, &batch->columns[target->partition_inputs[i]], &flat, err));
        values_hash(flat.type->form, flat.values, batch->rows, own);
        for (size_t row = 0; row < batch->rows; row++)
            hashes[row] =
                hashes[row] * 0x9e3779b97f4a7c15 + (vector_is_valid(&flat, row) ? own[row] : 1);
    }
    return COL_OK;
}

/* ---- The source ---- */

static col_status number_batch(void *context, col_arena *arena, col_batch *batch, col_error *err) {
    col_partitions *p = context;
    uint32_t last = p->schema->child_count - 1;
    uint64_t *hashes;
    int64_t *numbers;
    col_vector *columns;
    ARENA_NEW(hashes, arena, batch->rows, err);
    ARENA_ARRAY(numbers, arena, batch->rows, err);
    ARENA_ARRAY(columns, arena, p->schema->child_count, err);
    COL_TRY(hash_rows(arena, p->target, batch, hashes, err));
    pthread_mutex_lock(&p->lock);
    col_status status = number_rows(p, batch, hashes, numbers, err);
    pthread_mutex_unlock(&p->lock);

    for (uint32_t i = 0; i < last; i++) columns[i] = batch->columns[p->target->file_inputs[i]];
    columns[last] = (col_vector){&p->schema->children[last], batch->rows, .values = numbers};
    *batch = (col_batch){batch->rows, p->schema->child_count, columns};
    return status;
}

col_status partitions_source(col_partitions *partitions, col_source **source, col_error *err) {
    col_arena *arena = &partitions->arena;
    const col_type *stored = partitions->target->file_schema;
    col_type *schema;
    ARENA_NEW(schema, arena, 1, err);
    *schema = type_make(KIND_STRUCT);
    schema->child_count = stored->child_count + 1;
    ARENA_NEW(schema->children, arena, schema->child_count, err);
    for (uint32_t i = 0; i < stored->child_count; i++)
        COL_TRY(type_copy(arena, &stored->children[i], &schema->children[i], err));
    schema->children[stored->child_count] = type_make(KIND_BIGINT);
    schema->children[stored->child_count].name = "";
    COL_TRY(type_link(schema, err));
    partitions->schema = schema;
    return mapped_source(arena, schema, number_batch, partitions, source, err);
}
