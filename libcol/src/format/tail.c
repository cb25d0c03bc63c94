/* Reading the postscript and the footer, and checking all that they claim about the file. */
#include "base/hash.h"
#include "base/limits.h"
#include "format/internal.h"

enum {
    FIRST_READ = 16384,
    DEFAULT_BLOCK_SIZE = 256 << 10,
    BLOCK_SIZE_LIMIT = 1 << 23,
    ROWS_PER_BYTE = 1040, /* At most: a run of 130 bytes of bits takes two. */
};

uint64_t postscript_checksum(col_str postscript) {
    return hash_bytes(postscript.ptr, postscript.len - TAIL_CHECKSUM_FROM_END);
}

static col_status not_orc(col_file_reader *reader, col_error *err) {
    char start[MAGIC_SIZE] = {0};
    COL_TRY(file_read(reader, 0, start, COL_MIN(reader->file->size, MAGIC_SIZE), err));
    if (memcmp(start, "ORC", MAGIC_SIZE) != 0) return col_fail_corrupt(err, "not an ORC file");
    return col_fail_corrupt(err, "the tail is missing or damaged; was the file cut short?");
}

static col_status read_postscript(col_file *file, col_file_reader *reader, col_str *bytes,
                                  Pb__Postscript **out, col_error *err) {
    size_t size = COL_MIN(file->size, FIRST_READ);
    char *tail = buf_reset(&reader->io.joined.bytes, size), start[MAGIC_SIZE];
    COL_TRY_ALLOC(tail, err);
    reader->io.joined.offset = file->size - size;
    COL_TRY(file_read(reader, file->size - size, tail, size, err));
    size_t length = (uint8_t)tail[size - 1];
    if (length + 1 + MAGIC_SIZE > size) return not_orc(reader, err);

    *bytes = (col_str){tail + size - 1 - length, length};
    col_status status = proto_unpack(&file->state->arena, &pb__postscript__descriptor, *bytes,
                                     file->memory_limit, "the postscript", out, err);
    if (status != COL_OK) return status == COL_ECORRUPT ? not_orc(reader, err) : status;
    if ((*out)->footer_length == 0) return not_orc(reader, err);
    col_str magic = str_from_proto((*out)->magic);
    if (!(*out)->has_magic) { /* Hive 0.11 has it only at the start. */
        COL_TRY(file_read(reader, 0, start, MAGIC_SIZE, err));
        magic = (col_str){start, MAGIC_SIZE};
    }
    return str_equal(magic, str_from("ORC")) ? COL_OK : not_orc(reader, err);
}

static col_status apply_postscript(col_file *file, const Pb__Postscript *ps, col_error *err) {
    file->version_major = ps->n_version > 0 ? ps->version[0] : 0;
    file->version_minor = ps->n_version > 1 ? ps->version[1] : 11;
    bool known =
        file->version_major == 0 && (file->version_minor == 11 || file->version_minor == 12);
    if (!known && !(file->version_major == 1 && file->version_minor == 9999))
        return col_fail(err, COL_EUNSUPPORTED,
                        "unknown ORC format version %u.%u; libcol reads 0.11 and 0.12",
                        file->version_major, file->version_minor);
    if (ps->compression >= CODEC_COUNT)
        return col_fail(err, COL_EUNSUPPORTED, "unknown compression %u", ps->compression);
    file->codec = ps->compression;
    if (file->codec != CODEC_NONE && ps->block_size >= BLOCK_SIZE_LIMIT)
        return col_fail_corrupt(err, "the compression block size is impossibly large");
    file->block_size = ps->block_size ? (uint32_t)ps->block_size : DEFAULT_BLOCK_SIZE;
    file->writer_version = ps->writer_version;
    return COL_OK;
}

static col_status load_stripes(col_file *file, col_error *err) {
    const Pb__Footer *footer = file->state->footer;
    bool has_data = false; /* Structs alone need no bytes, however many rows they have. */
    for (size_t i = 0; i < footer->n_types; i++) has_data |= footer->types[i]->kind != KIND_STRUCT;

    col_stripe_info *stripes;
    ARENA_ARRAY(stripes, &file->state->arena, footer->n_stripes, err);
    uint64_t end = MAGIC_SIZE;
    for (size_t i = 0; i < footer->n_stripes; i++) {
        const Pb__Stripe *s = footer->stripes[i];
        col_u128 stripe_end =
            (col_u128)s->offset + s->index_length + s->data_length + s->footer_length;
        if (s->offset < end || stripe_end > file->state->metadata.offset)
            return col_fail_corrupt(err, "stripe %zu overlaps its neighbour or the tail", i);
        if (s->rows > LIMIT_STRIPE_ROWS)
            return col_fail(err, COL_ELIMIT, "stripe %zu has more than %" PRIu64 " rows", i,
                            LIMIT_STRIPE_ROWS);
        if (has_data && s->rows / ROWS_PER_BYTE > decompress_bound(file->codec, s->data_length))
            return col_fail_corrupt(err, "stripe %zu has more rows than its data can hold", i);
        stripes[i] = (col_stripe_info){s->offset,        s->index_length, s->data_length,
                                       s->footer_length, s->rows,         file->rows};
        file->rows += s->rows;
        end = (uint64_t)stripe_end;
    }
    if (footer->has_rows && footer->rows != file->rows)
        return col_fail_corrupt(err, "the footer's count of rows is not that of its stripes");
    file->stripes = stripes;
    file->stripe_count = footer->n_stripes;
    file->tail_size = file->size - end;
    return COL_OK;
}

static col_status mark_encrypted(col_file *file, const col_type *node, bool *marks,
                                 col_error *err) {
    const Pb__Encryption *encryption = file->state->footer->encryption;
    for (size_t i = 0; node->id == 0 && i < encryption->n_variants; i++) {
        uint64_t id = (uint64_t)encryption->variants[i]->root + file->root_wrapped;
        if (id >= node->node_count) return col_fail_corrupt(err, "an unknown column is encrypted");
        marks[id] = true;
    }
    for (uint32_t i = 0; i < node->child_count; i++) {
        marks[node->children[i].id] |= marks[node->id];
        COL_TRY(mark_encrypted(file, &node->children[i], marks, err));
    }
    return COL_OK;
}

static col_status load_partition(col_file *file, col_error *err) {
    const Pb__FooterAddition *addition = file->state->addition;
    col_partition_value *values;
    ARENA_NEW(values, &file->state->arena, addition->n_partition, err);
    for (size_t i = 0; i < addition->n_partition; i++) {
        const Pb__PartitionColumn *column = addition->partition[i];
        col_partition_value *value = &values[i];
        if (!column->type) return col_fail_corrupt(err, "a partition column has no type");
        COL_TRY(flat_type_from_proto(column->type, &value->type, err));
        value->type.name = arena_copy(&file->state->arena, column->name.data, column->name.len);
        COL_TRY_ALLOC(value->type.name, err);
        value->position = column->position;
        value->datum.is_null = !column->has_value;
        if (column->has_value)
            COL_TRY(value_from_bytes(&value->type, str_from_proto(column->value),
                                     &value->datum.value, err));
    }
    file->partition = values;
    file->partition_count = addition->n_partition;
    return COL_OK;
}

static col_status load_addition(col_file *file, col_error *err) {
    struct col_file_state *state = file->state;
    col_str body = addition_body(state->footer->addition);
    if (!body.ptr != !file->has_additions)
        return col_fail_corrupt(err, "the footer and the postscript disagree about checksums");
    if (!body.ptr) return COL_OK;
    COL_TRY(proto_unpack(&state->arena, &pb__footer_addition__descriptor, body, file->memory_limit,
                         "the footer", &state->addition, err));
    bool complete = !file->root_wrapped && state->addition->n_columns == file->schema->node_count &&
                    state->addition->n_stripe_footer_checksums == file->stripe_count;
    for (size_t i = 0; complete && i < state->addition->n_columns; i++) {
        const Pb__ColumnAddition *column = state->addition->columns[i];
        complete = column->n_filter_offsets == column->n_filter_pages &&
                   (column->n_filter_pages == 0 || column->n_filter_pages == file->stripe_count);
    }
    if (!complete) return col_fail_corrupt(err, "the footer's additions do not fit the file");
    return load_partition(file, err);
}

static col_status apply_footer(col_file *file, col_error *err) {
    const Pb__Footer *footer = file->state->footer;
    col_arena *arena = &file->state->arena;
    file->stride = footer->stride;
    file->writer = footer->writer;
    file->software_version =
        arena_copy(arena, footer->software_version.data, footer->software_version.len);
    COL_TRY_ALLOC(file->software_version, err);
    /* Only Java ever wrote the hybrid calendar, and at first without saying so. */
    file->hybrid_calendar = footer->calendar == CALENDAR_HYBRID ||
                            (footer->calendar != CALENDAR_PROLEPTIC && file->writer == WRITER_JAVA);
    COL_TRY(schema_from_proto(file, err));
    COL_TRY(load_stripes(file, err));
    if (footer->encryption && footer->encryption->n_variants) {
        bool *marks;
        ARENA_NEW(marks, arena, file->schema->node_count, err);
        COL_TRY(mark_encrypted(file, file->schema, marks, err));
        file->encrypted = marks;
    }
    return load_addition(file, err);
}

/* The checksum that the footer must have, given the postscript. */
static col_status expected_checksum(col_str postscript, col_str addition, uint64_t *out,
                                    col_error *err) {
    if (addition.len != sizeof *out || postscript.len < TAIL_CHECKSUM_FROM_END)
        return col_fail_corrupt(err, "the postscript is damaged");
    *out = load_u64(addition.ptr) ^ postscript_checksum(postscript);
    return COL_OK;
}

static col_status load(col_file *file, col_file_reader *reader, col_str bytes,
                       const Pb__Postscript *postscript, col_error *err) {
    COL_TRY(apply_postscript(file, postscript, err));
    reader->io.codec = file->codec;
    reader->io.block_size = file->block_size;

    uint64_t before = file->size - 1 - bytes.len, checksum;
    if ((col_u128)postscript->footer_length + postscript->metadata_length + MAGIC_SIZE > before)
        return col_fail_corrupt(err, "the footer is longer than the file");
    col_region footer = {before - postscript->footer_length, postscript->footer_length, NULL, 0};
    file->state->metadata = (col_region){footer.offset - postscript->metadata_length,
                                         postscript->metadata_length, NULL, 0};
    col_str addition = addition_body(postscript->addition);
    file->has_additions = addition.ptr != NULL;
    if (addition.ptr) COL_TRY(expected_checksum(bytes, addition, &checksum, err));
    COL_TRY(read_message(reader, &footer, addition.ptr ? &checksum : NULL, &pb__footer__descriptor,
                         "the footer", &file->state->arena, &file->state->footer, err));
    return apply_footer(file, err);
}

col_status tail_load(col_file *file, col_file_reader *reader, col_error *err) {
    if (file->size == 0) {
        static const col_type no_columns = {KIND_STRUCT, FORM_STRUCT, .node_count = 1};
        static const Pb__Footer no_footer = PB__FOOTER__INIT;
        file->schema = &no_columns;
        file->state->footer = &no_footer;
        file->software_version = "";
        return COL_OK;
    }
    col_str bytes = {0};
    Pb__Postscript *postscript = NULL;
    COL_TRY(read_postscript(file, reader, &bytes, &postscript, err));
    COL_TRY_WITHIN(load(file, reader, bytes, postscript, err), err, "tail");
    return COL_OK;
}
