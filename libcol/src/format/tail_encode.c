/* Serialising the tail: sketches, stripe statistics, footer and postscript. */
#include "format/encode.h"
#include "format/internal.h"

enum { FIRST_STABLE_WRITER_VERSION = 6, LONGEST_EXACT_BOUND = 4096 };

typedef struct {
    const col_tail *tail;
    col_chunker *chunker;
    col_arena *arena;
    col_buf *out;
    size_t start; /* Of the tail within `out`. */
    col_buf plain, addition_bytes;
    col_compressor zstd;
    Pb__Footer footer;
    Pb__FooterAddition addition;
} encoder;

static uint64_t checksum_from(const encoder *e, size_t start) {
    return e->chunker->checksums->of(e->out->data + start, e->out->size - start);
}

static col_status put_sketch(encoder *e, const col_sketch *sketch, Pb__ColumnAddition *column,
                             col_error *err) {
    size_t start = e->out->size;
    e->plain.size = 0;
    sketch_encode(sketch, sketch->dense ? &e->plain : e->out);
    COL_TRY(buf_status(&e->plain, err));
    if (sketch->dense) { /* Registers shrink to a third; hashes would not shrink at all. */
        size_t size;
        uint8_t *room = buf_reserve(e->out, compress_bound(e->plain.size));
        COL_TRY_ALLOC(room, err);
        COL_TRY(compress_frequencies(&e->zstd, e->plain.data, e->plain.size, room, &size, err));
        e->out->size += size;
    }
    COL_TRY(buf_status(e->out, err));
    PROTO_SET(*column, distinct, sketch_estimate(sketch));
    PROTO_SET(*column, sketch_offset, e->tail->offset + start - e->start);
    PROTO_SET(*column, sketch_length, (uint32_t)(e->out->size - start));
    PROTO_SET(*column, sketch_checksum, checksum_from(e, start));
    return COL_OK;
}

static col_status add_summary(encoder *e, const col_type *type, col_error *err) {
    const col_column_summary *summary = &e->tail->columns[type->id];
    const col_stats *stats = summary->stats;
    Pb__ColumnAddition *column = e->addition.columns[type->id];
    col_str encoded;
    COL_TRY(stats_encode(type, stats, e->arena, &encoded, err));
    e->footer.statistics[type->id] = str_to_proto(encoded);

    if (type->form == FORM_STR) PROTO_SET(*column, longest, stats->max_length);
    if (type_is_text(type)) PROTO_SET(*column, total_length, (uint64_t)stats->sum.i128);
    if (stats->has_bounds) {
        col_str min = value_to_bytes(type, &stats->min), max = value_to_bytes(type, &stats->max);
        if (COL_MAX(min.len, max.len) <= LONGEST_EXACT_BOUND) {
            PROTO_SET(*column, minimum, str_to_proto(min));
            PROTO_SET(*column, maximum, str_to_proto(max));
        }
    }
    if (summary->filter_pages) {
        column->n_filter_offsets = column->n_filter_pages = e->tail->stripe_count;
        column->filter_offsets = summary->filter_offsets;
        column->filter_pages = summary->filter_pages;
    }
    return summary->sketch ? put_sketch(e, summary->sketch, column, err) : COL_OK;
}

static void describe_type(const col_type *type, Pb__Type *out) {
    PROTO_SET(*out, kind, type->kind);
    if (type->max_length) PROTO_SET(*out, maximum_length, type->max_length);
    if (type->kind != KIND_DECIMAL) return;
    PROTO_SET(*out, precision, type->precision);
    PROTO_SET(*out, scale, type->scale);
}

static col_status add_columns(encoder *e, const col_type *type, col_error *err) {
    Pb__Type *proto = e->footer.types[type->id];
    describe_type(type, proto);
    COL_TRY(add_summary(e, type, err));
    proto->n_subtypes = type->child_count;
    proto->n_field_names = type->kind == KIND_STRUCT ? type->child_count : 0;
    ARENA_ARRAY(proto->subtypes, e->arena, proto->n_subtypes, err);
    ARENA_ARRAY(proto->field_names, e->arena, proto->n_field_names, err);
    for (uint32_t i = 0; i < type->child_count; i++) {
        const col_type *child = &type->children[i];
        proto->subtypes[i] = child->id;
        if (proto->n_field_names) proto->field_names[i] = str_to_proto(str_from(child->name));
        COL_TRY(add_columns(e, child, err));
    }
    return COL_OK;
}

static col_status add_stripes(encoder *e, col_error *err) {
    const col_tail *tail = e->tail;
    PROTO_NEW_ITEMS(e->footer, stripes, tail->stripe_count, &pb__stripe__descriptor, e->arena, err);
    PROTO_SET(e->footer, rows, 0);
    for (size_t i = 0; i < tail->stripe_count; i++) {
        const col_stripe_info *info = &tail->stripes[i];
        Pb__Stripe *stripe = e->footer.stripes[i];
        PROTO_SET(*stripe, offset, info->offset);
        PROTO_SET(*stripe, index_length, info->index_size);
        PROTO_SET(*stripe, data_length, info->data_size);
        PROTO_SET(*stripe, footer_length, info->footer_size);
        PROTO_SET(*stripe, rows, info->rows);
        e->footer.rows += info->rows;
    }
    e->addition.n_stripe_footer_checksums = tail->stripe_count;
    e->addition.stripe_footer_checksums = tail->stripe_footer_checksums;
    return COL_OK;
}

static col_status add_partition(encoder *e, col_error *err) {
    size_t count = e->tail->partition_count;
    Pb__Type **types = proto_new_items(&pb__type__descriptor, count, e->arena);
    COL_TRY_ALLOC(types, err);
    PROTO_NEW_ITEMS(e->addition, partition, count, &pb__partition_column__descriptor, e->arena,
                    err);
    for (size_t i = 0; i < count; i++) {
        const col_partition_value *value = &e->tail->partition[i];
        Pb__PartitionColumn *column = e->addition.partition[i];
        describe_type(&value->type, column->type = types[i]);
        PROTO_SET(*column, name, str_to_proto(str_from(value->type.name)));
        PROTO_SET(*column, position, value->position);
        if (!value->datum.is_null)
            PROTO_SET(*column, value,
                      str_to_proto(value_to_bytes(&value->type, &value->datum.value)));
    }
    return COL_OK;
}

static col_status put_footer(encoder *e, col_error *err) {
    buf_push(&e->addition_bytes, ADDITIONS_VERSION);
    COL_TRY(buf_status(&e->addition_bytes, err));
    COL_TRY(proto_append(&e->addition, &e->addition_bytes, err));
    PROTO_SET(e->footer, addition, str_to_proto(buf_str(&e->addition_bytes)));
    PROTO_SET(e->footer, header_length, MAGIC_SIZE);
    PROTO_SET(e->footer, stride, e->tail->stride);
    PROTO_SET(e->footer, writer, WRITER_LIBCOL);
    PROTO_SET(e->footer, calendar, CALENDAR_PROLEPTIC);
    PROTO_SET(e->footer, software_version, str_to_proto(str_from(COL_VERSION)));
    e->plain.size = 0;
    COL_TRY(proto_append(&e->footer, &e->plain, err));
    return chunker_write(e->chunker, buf_str(&e->plain), e->out, err);
}

static col_status put_postscript(encoder *e, size_t metadata_start, size_t footer_start,
                                 col_error *err) {
    uint32_t version[] = {0, 12};
    uint8_t addition[1 + sizeof(uint64_t)] = {ADDITIONS_VERSION};
    uint64_t footer_checksum = checksum_from(e, footer_start);
    size_t start = e->out->size;
    Pb__Postscript postscript = PB__POSTSCRIPT__INIT;
    postscript.n_version = COL_COUNT(version);
    postscript.version = version;
    PROTO_SET(postscript, footer_length, start - footer_start);
    PROTO_SET(postscript, metadata_length, footer_start - metadata_start);
    PROTO_SET(postscript, compression, e->chunker->compressor.codec);
    PROTO_SET(postscript, block_size, e->chunker->block_size);
    PROTO_SET(postscript, writer_version, FIRST_STABLE_WRITER_VERSION);
    PROTO_SET(postscript, addition, ((ProtobufCBinaryData){sizeof addition, addition}));
    PROTO_SET(postscript, magic, str_to_proto(str_from("ORC")));
    COL_TRY(proto_append(&postscript, e->out, err));

    col_str bytes = {(const char *)e->out->data + start, e->out->size - start};
    store_u64(e->out->data + e->out->size - TAIL_CHECKSUM_FROM_END,
              footer_checksum ^ postscript_checksum(bytes));
    buf_push(e->out, (uint8_t)bytes.len);
    return buf_status(e->out, err);
}

static col_status put_tail(encoder *e, col_error *err) {
    size_t count = e->tail->schema->node_count;
    COL_TRY_ALLOC(buf_reserve(e->out, 0), err);
    PROTO_NEW_ITEMS(e->footer, types, count, &pb__type__descriptor, e->arena, err);
    PROTO_NEW_ITEMS(e->addition, columns, count, &pb__column_addition__descriptor, e->arena, err);
    ARENA_ARRAY(e->footer.statistics, e->arena, e->footer.n_statistics = count, err);
    COL_TRY(add_columns(e, e->tail->schema, err));
    COL_TRY(add_stripes(e, err));
    COL_TRY(add_partition(e, err));

    size_t metadata_start = e->out->size;
    PROTO_SET(e->footer, content_length, e->tail->offset + metadata_start - e->start);
    COL_TRY(chunker_write(e->chunker, e->tail->stripe_stats, e->out, err));
    PROTO_SET(e->addition, metadata_checksum, checksum_from(e, metadata_start));
    size_t footer_start = e->out->size;
    COL_TRY(put_footer(e, err));
    return put_postscript(e, metadata_start, footer_start, err);
}

col_status tail_encode(const col_tail *tail, col_chunker *chunker, col_arena *arena, col_buf *out,
                       col_error *err) {
    encoder e = {tail,
                 chunker,
                 arena,
                 out,
                 out->size,
                 .zstd = {CODEC_ZSTD, 1, NULL},
                 .footer = PB__FOOTER__INIT,
                 .addition = PB__FOOTER_ADDITION__INIT};
    col_status status = put_tail(&e, err);
    buf_free(&e.plain);
    buf_free(&e.addition_bytes);
    compressor_free(&e.zstd);
    return status;
}
