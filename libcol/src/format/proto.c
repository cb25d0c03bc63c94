/* Protocol buffers in arenas, and values as our additions store them. */
#include "base/limits.h"
#include "format/internal.h"
#include "type/calendar.h"
#include "type/number.h"

typedef struct {
    col_arena *arena;
    uint64_t allowance;
    col_status failure;
} unpacking;

static void *allocate(void *context, size_t size) {
    unpacking *u = context;
    void *memory = size <= u->allowance ? arena_alloc(u->arena, size, 1) : NULL;
    if (memory)
        u->allowance -= size;
    else
        u->failure = size <= u->allowance ? COL_ENOMEM : COL_ELIMIT;
    return memory;
}

static void keep(void *context, void *memory) {
    (void)context, (void)memory;
}

col_status proto_unpack(col_arena *arena, const ProtobufCMessageDescriptor *type, col_str bytes,
                        uint64_t memory_limit, const char *what, void *message_pointer,
                        col_error *err) {
    unpacking u = {arena, memory_limit, COL_OK};
    ProtobufCAllocator allocator = {allocate, keep, &u};
    void *message =
        protobuf_c_message_unpack(type, &allocator, bytes.len, (const uint8_t *)bytes.ptr);
    memcpy(message_pointer, &message, sizeof message);
    if (u.failure == COL_ENOMEM) return col_fail_memory(err);
    if (u.failure == COL_ELIMIT)
        return col_fail(err, COL_ELIMIT, "%s needs more than the memory limit of %" PRIu64 " bytes",
                        what, memory_limit);
    return message ? COL_OK : col_fail_corrupt(err, "%s is damaged", what);
}

void *proto_new_items(const ProtobufCMessageDescriptor *type, size_t count, col_arena *arena) {
    void **items = arena_alloc(arena, count, sizeof(void *));
    char *messages = arena_alloc(arena, count, type->sizeof_message);
    if (!items || !messages) return NULL;
    for (size_t i = 0; i < count; i++)
        protobuf_c_message_init(type, items[i] = messages + i * type->sizeof_message);
    return items;
}

col_status proto_append(const void *message, col_buf *out, col_error *err) {
    uint8_t *room = buf_extend(out, protobuf_c_message_get_packed_size(message));
    COL_TRY_ALLOC(room, err);
    protobuf_c_message_pack(message, room);
    return COL_OK;
}

static col_status read_plain(col_file_reader *reader, const col_region *region,
                             const uint64_t *checksum, col_str *out, col_error *err) {
    uint64_t limit = COL_MIN(reader->file->memory_limit, LIMIT_METADATA_BYTES);
    if (region->size > limit)
        return col_fail(err, COL_ELIMIT, "it is larger than the limit of %" PRIu64 " bytes", limit);
    const uint8_t *stored;
    stream_open(&reader->metadata, &reader->io, region);
    COL_TRY(stream_preload(&reader->metadata, &stored, err));
    if (checksum && reader->io.checksums->of(stored, region->size) != *checksum)
        return stream_fail(&reader->metadata, "it does not match its checksum", err);
    return stream_read_all(&reader->metadata, limit, out, err);
}

col_status read_message(col_file_reader *reader, const col_region *region, const uint64_t *checksum,
                        const ProtobufCMessageDescriptor *type, const char *what, col_arena *arena,
                        void *message_pointer, col_error *err) {
    col_str plain = {0};
    COL_TRY_WITHIN(read_plain(reader, region, checksum, &plain, err), err, "%s", what);
    return proto_unpack(arena, type, plain, reader->file->memory_limit, what, message_pointer, err);
}

col_str value_to_bytes(const col_type *type, const col_value *value) {
    if (type->form != FORM_STR) return (col_str){(const char *)value, form_width(type->form)};
    return value->str;
}

bool value_fits(const col_type *type, const col_value *value) {
    const col_kind_info *kind = &kind_table[type->kind];
    if (type->kind == KIND_DECIMAL)
        return decimal_fits(type->form == FORM_I64 ? value->i64 : value->i128, type->precision);
    if (type->form == FORM_I64) return value->i64 >= kind->min && value->i64 <= kind->max;
    if (type->form == FORM_I128)
        return (uint64_t)value->i128 < NANOS_PER_SECOND &&
               timestamp_seconds(value->i128) >= -TIMESTAMP_LIMIT &&
               timestamp_seconds(value->i128) <= TIMESTAMP_LIMIT;
    return type->form != FORM_BOOL || value->boolean <= 1;
}

col_status value_from_bytes(const col_type *type, col_str bytes, col_value *out, col_error *err) {
    out->str = bytes;
    if (type->form == FORM_STR) return COL_OK;
    if (bytes.len == form_width(type->form)) {
        memcpy(out, bytes.ptr, bytes.len);
        if (value_fits(type, out)) return COL_OK;
    }
    return col_fail_corrupt(err, "the footer holds a value that does not fit its type");
}
