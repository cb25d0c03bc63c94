#include "table/keys.h"

#include "table/merge.h"
#include "table/table.h"
#include "text/input.h"

static const col_datum empty_text = {.value.str = {empty_string, 0}};

static bool same_columns(const col_partitioning *p, const col_partition_key *keys, size_t count) {
    if (count != p->key_count) return false;
    for (size_t k = 0; k < count; k++)
        if (strcmp(keys[k].column, p->keys[k].type.name) != 0) return false;
    return true;
}

static col_status name_keys(col_partitioning *p, const col_partition_key *keys, size_t count,
                            col_error *err) {
    ARENA_NEW(p->keys, p->arena, count, err);
    p->key_count = count;
    for (size_t k = 0; k < count; k++) {
        p->keys[k] = (col_key){.type = type_make(KIND_STRING), .position = UINT32_MAX};
        p->keys[k].type.name = keys[k].column;
        for (size_t earlier = 0; earlier < k; earlier++)
            if (strcmp(keys[earlier].column, keys[k].column) == 0)
                return col_fail(err, COL_EDATA, "two of its folders name the column %s",
                                keys[k].column);
    }
    return COL_OK;
}

static col_status add_folder(col_partitioning *p, const col_entry *entry, col_error *err) {
    col_folder *folder = &p->folders[p->folder_count];
    size_t count;
    *folder = (col_folder){.entry = entry, .wanted = true};
    COL_TRY_WITHIN(partition_parse(p->arena, entry_folder(entry), &folder->keys, &count, err), err,
                   "%s", entry->path);
    if (p->folder_count++ == 0) {
        COL_TRY_WITHIN(name_keys(p, folder->keys, count, err), err, "%s", entry->path);
    } else if (same_columns(p, folder->keys, count)) {
        folder->base = folder[-1].base + (entry->base != folder[-1].entry->base);
    } else {
        const char *first = p->folders[0].entry->path;
        COL_TRY(file_must_be_orc(first, err));
        COL_TRY(file_must_be_orc(entry->path, err));
        return col_fail(err, COL_EDATA, "%s and %s are not partitioned by the same columns", first,
                        entry->path);
    }
    ARENA_NEW(folder->values, p->arena, count, err);
    return COL_OK;
}

/* Returns the first folder whose name is not a value of the column's type. */
static const col_folder *parse_column(col_partitioning *p, size_t k) {
    for (col_folder *folder = p->folders; folder < p->folders + p->folder_count; folder++) {
        col_str text = folder->keys[k].text;
        folder->values[k].is_null = text.len == 0;
        if (text.len && !value_parse(&p->keys[k].type, text, &folder->values[k].value))
            return folder;
    }
    p->keys[k].parsed = true;
    return NULL;
}

static void set_type(col_key *key, col_type type) {
    type.name = key->type.name;
    key->parsed &= type_equal(&key->type, &type);
    key->type = type;
}

typedef struct {
    col_value value;
    col_str text;
} spelling;

static int compare_spellings(const void *a, const void *b, void *type) {
    return value_compare(((const col_type *)type)->form, &((const spelling *)a)->value,
                         &((const spelling *)b)->value);
}

/* Whether the column's type makes one value of two names, as a number does of 1.1 and 1.10. */
static bool merges_names(col_partitioning *p, size_t k, spelling *scratch) {
    col_type *type = &p->keys[k].type;
    if (type_is_text(type)) return false;
    size_t count = 0;
    for (const col_folder *f = p->folders; f < p->folders + p->folder_count; f++)
        if (f->keys[k].text.len) scratch[count++] = (spelling){f->values[k].value, f->keys[k].text};
    qsort_r(scratch, count, sizeof *scratch, compare_spellings, type);
    for (size_t i = 1; i < count; i++)
        if (!str_equal(scratch[i - 1].text, scratch[i].text) &&
            compare_spellings(&scratch[i - 1], &scratch[i], type) == 0)
            return true;
    return false;
}

static col_status guess_types(col_partitioning *p, col_error *err) {
    col_str *cells;
    spelling *spellings;
    ARENA_ARRAY(cells, p->arena, p->folder_count, err);
    ARENA_ARRAY(spellings, p->arena, p->folder_count, err);
    for (size_t k = 0; k < p->key_count; k++) {
        size_t count = 0;
        for (size_t f = 0; f < p->folder_count; f++)
            if (p->folders[f].keys[k].text.len) cells[count++] = p->folders[f].keys[k].text;
        if (count) set_type(&p->keys[k], text_guess_type(cells, count));
        if (parse_column(p, k) || merges_names(p, k, spellings))
            set_type(&p->keys[k], type_make(KIND_STRING));
    }
    return partitioning_parse(p, err);
}

col_status partitioning_init(col_partitioning *p, col_arena *arena, const col_listing *listing,
                             col_error *err) {
    *p = (col_partitioning){.arena = arena};
    ARENA_ARRAY(p->folders, arena, listing_count(listing), err);
    ARENA_NEW(p->folder_of, arena, listing_count(listing), err);
    const col_entry *last = NULL;
    for (size_t i = 0; i < listing_count(listing); i++) {
        const col_entry *entry = &listing_entries(listing)[i];
        if (entry->kind != ENTRY_DATA) continue;
        if (!last || last->base != entry->base ||
            !str_equal(entry_folder(last), entry_folder(entry)))
            COL_TRY(add_folder(p, entry, err));
        p->folder_of[i] = &p->folders[p->folder_count - 1];
        last = entry;
    }
    return guess_types(p, err);
}

static const col_partition_value *footer_value(const col_file *file, const col_key *key) {
    for (size_t i = 0; i < file->partition_count; i++)
        if (strcmp(file->partition[i].type.name, key->type.name) == 0) return &file->partition[i];
    return NULL;
}

/* When only part of a table is read, the columns of the folders above it leave gaps. */
static uint32_t position_without_gaps(const col_partitioning *p, const col_file *file,
                                      uint32_t position) {
    uint32_t gaps = 0;
    for (size_t i = 0; i < file->partition_count; i++)
        gaps += file->partition[i].position < position;
    for (size_t k = 0; k < p->key_count; k++) {
        const col_partition_value *present = footer_value(file, &p->keys[k]);
        gaps -= present && present->position < position;
    }
    return position - gaps;
}

static col_status adopt_keys(col_partitioning *p, const col_file *file, col_error *err) {
    col_partition_key *keys;
    ARENA_NEW(keys, p->arena, file->partition_count, err);
    for (size_t k = 0; k < file->partition_count; k++)
        COL_TRY_ALLOC(keys[k].column = arena_strdup(p->arena, file->partition[k].type.name), err);
    return name_keys(p, keys, file->partition_count, err);
}

col_status partitioning_declare(col_partitioning *p, const col_file *file, col_error *err) {
    if (p->folder_count == 0) COL_TRY(adopt_keys(p, file, err));
    for (size_t k = 0; k < p->key_count; k++) {
        col_key *key = &p->keys[k];
        const col_partition_value *value = footer_value(file, key);
        /* Some writers keep the column in the file as well. */
        const col_type *type =
            value ? &value->type : type_field(file->schema, str_from(key->type.name));
        if (!type) continue;
        if (!type_is_flat(type))
            return col_fail(err, COL_EDATA, "column %s is nested, but also names a folder",
                            type->name);
        col_type widened = key->declared ? key->type : *type;
        COL_TRY(type_widen(p->arena, &widened, type, err));
        set_type(key, widened);
        if (!key->declared)
            key->position = value ? position_without_gaps(p, file, value->position)
                                  : (uint32_t)(type - file->schema->children);
        key->declared = true;
    }
    return COL_OK;
}

col_status partitioning_parse(col_partitioning *p, col_error *err) {
    for (size_t k = 0; k < p->key_count; k++) {
        const col_type *type = &p->keys[k].type;
        const col_folder *misfit = p->keys[k].parsed ? NULL : parse_column(p, k);
        if (misfit)
            return col_fail(err, COL_EDATA,
                            "%s: its folder gives '%.*s' for column %s, whose type is %s",
                            misfit->entry->path, STR_QUOTE(misfit->keys[k].text), type->name,
                            kind_table[type->kind].name);
    }
    return COL_OK;
}

static bool is_key(const col_partitioning *p, const col_type *stored, const col_type *column) {
    for (size_t k = 0; k < p->key_count; k++)
        if (type_field(stored, str_from(p->keys[k].type.name)) == column) return true;
    return false;
}

col_status partitioning_schema(const col_partitioning *p, const col_type *stored,
                               const col_type **schema, const uint32_t **positions,
                               col_error *err) {
    col_type *root;
    uint32_t *places, count = (uint32_t)p->key_count;
    for (uint32_t i = 0; i < stored->child_count; i++)
        count += !is_key(p, stored, &stored->children[i]);
    ARENA_ARRAY(root, p->arena, 1, err);
    *root = type_make(KIND_STRUCT);
    root->child_count = count;
    ARENA_NEW(root->children, p->arena, count, err);
    ARENA_ARRAY(places, p->arena, p->key_count, err);

    /* Columns that know their places take them; the others fill the rest, stored ones first. */
    col_type *columns = root->children;
    for (size_t k = 0; k < p->key_count; k++) {
        uint32_t wanted = p->keys[k].position;
        places[k] = wanted < count && !columns[wanted].name ? wanted : UINT32_MAX;
        if (places[k] == wanted && wanted < count) columns[wanted] = p->keys[k].type;
    }
    uint32_t next = 0;
    for (uint32_t i = 0; i < stored->child_count; i++) {
        if (is_key(p, stored, &stored->children[i])) continue;
        while (columns[next].name) next++;
        COL_TRY(type_copy(p->arena, &stored->children[i], &columns[next], err));
    }
    for (size_t k = 0; k < p->key_count; k++) {
        if (places[k] != UINT32_MAX) continue;
        while (columns[next].name) next++;
        columns[next] = p->keys[k].type;
        places[k] = next;
    }
    *schema = root;
    *positions = places;
    return type_link(root, err);
}

static col_stats folder_stats(const col_type *type, const col_datum *value) {
    if (!value->is_null || !type_is_text(type)) return stats_constant(type, value, 1);
    /* Until a file is opened, the default partition may hold '' as well as null. */
    return (col_stats){.has_bounds = true, .min = empty_text.value, .max = empty_text.value};
}

col_status partitioning_prune(col_partitioning *p, const col_type *schema,
                              const uint32_t *positions, const col_filter *filter, bool *complete,
                              col_error *err) {
    *complete = true;
    if (!filter || p->key_count == 0) return COL_OK;
    col_scope scope = {.schema = schema};
    for (size_t k = 0; k < p->key_count; k++) { /* So that key k has slot k. */
        uint32_t slot;
        COL_TRY(scope_slot(p->arena, &scope, &schema->children[positions[k]], &slot, err));
    }
    const col_condition *conditions;
    size_t count;
    COL_TRY(filter_bind_partly(p->arena, filter, &scope, &conditions, &count, complete, err));
    col_stats *stats;
    ARENA_NEW(stats, p->arena, scope.count, err);

    col_evidence evidence = {.stats = stats};
    col_arena scratch = {0};
    for (col_folder *folder = p->folders; folder < p->folders + p->folder_count; folder++) {
        for (size_t k = 0; k < p->key_count; k++)
            stats[k] = folder_stats(&p->keys[k].type, &folder->values[k]);
        folder->wanted = true;
        for (size_t c = 0; c < count && folder->wanted; c++)
            folder->wanted = expr_verdict(conditions[c].expr, &evidence, &scratch) != MATCH_NONE;
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    return COL_OK;
}

col_status partitioning_constants(const col_partitioning *p, const col_folder *folder,
                                  const col_file *file, const col_datum **out, col_error *err) {
    col_datum *values;
    ARENA_ARRAY(values, p->arena, p->key_count, err);
    for (size_t k = 0; k < p->key_count; k++) {
        const col_partition_value *written =
            folder->values[k].is_null ? footer_value(file, &p->keys[k]) : NULL;
        bool is_empty = written && type_is_text(&written->type) && !written->datum.is_null &&
                        written->datum.value.str.len == 0;
        values[k] = is_empty ? empty_text : folder->values[k];
    }
    *out = values;
    return COL_OK;
}

int folder_compare(const col_partitioning *p, const col_folder *a, const col_folder *b) {
    int order = (a->base > b->base) - (a->base < b->base);
    for (size_t k = 0; k < p->key_count && order == 0; k++) {
        const col_datum *x = &a->values[k], *y = &b->values[k];
        order = x->is_null || y->is_null
                    ? x->is_null - y->is_null
                    : value_compare(p->keys[k].type.form, &x->value, &y->value);
    }
    return order;
}
