/* What the files of this folder share, and nobody else needs. */
#pragma once

#include "format/stripe.h"
#include "orc.pb-c.h"

enum { CALENDAR_HYBRID = 1, CALENDAR_PROLEPTIC = 2 };
enum { ADDITIONS_VERSION = 1, MAGIC_SIZE = 3 };
/* A postscript of ours ends with its checksum, the magic's tag and length, and the magic. */
enum { TAIL_CHECKSUM_FROM_END = 8 + 4 + MAGIC_SIZE };
/* A sketch is stored as it is or as a zstd frame, which no plain sketch starts like. */
enum { LARGEST_SKETCH = 1 << 15, ZSTD_FIRST_BYTE = 0x28 };

struct col_file_state {
    col_arena arena;
    int fd; /* -1 when it is not kept open. */
    col_input input;
    const Pb__Footer *footer;
    const Pb__FooterAddition *addition; /* NULL without has_additions. */
    col_region metadata;
};

static inline col_str str_from_proto(ProtobufCBinaryData bytes) {
    return (col_str){bytes.len ? (const char *)bytes.data : "", bytes.len};
}

static inline ProtobufCBinaryData str_to_proto(col_str bytes) {
    return (ProtobufCBinaryData){bytes.len, (uint8_t *)bytes.ptr};
}

/* Sets an optional field of a message. */
#define PROTO_SET(message, field, value) ((message).has_##field = true, (message).field = (value))

/* The message borrows nothing from the bytes. `what` names it in an error. */
COL_NODISCARD col_status proto_unpack(col_arena *arena, const ProtobufCMessageDescriptor *type,
                                      col_str bytes, uint64_t memory_limit, const char *what,
                                      void *message_pointer, col_error *err);
COL_NODISCARD col_status proto_append(const void *message, col_buf *out, col_error *err);

/* Reads, verifies against *checksum unless that is NULL, decompresses and unpacks. */
COL_NODISCARD col_status read_message(col_file_reader *reader, const col_region *region,
                                      const uint64_t *checksum,
                                      const ProtobufCMessageDescriptor *type, const char *what,
                                      col_arena *arena, void *message_pointer, col_error *err);

/* What follows the version byte of an addition; ptr is NULL if it is absent or not ours to read. */
static inline col_str addition_body(ProtobufCBinaryData field) {
    if (field.len == 0 || field.data[0] != ADDITIONS_VERSION) return (col_str){0};
    return (col_str){(const char *)field.data + 1, field.len - 1};
}

/* Of the bytes before the tail's checksum, which is this xor the checksum of the stored footer. */
uint64_t postscript_checksum(col_str postscript);
COL_NODISCARD col_status tail_load(col_file *file, col_file_reader *reader, col_error *err);

COL_NODISCARD col_status schema_from_proto(col_file *file, col_error *err);
COL_NODISCARD col_status flat_type_from_proto(const Pb__Type *proto, col_type *out, col_error *err);

/* A value within an addition: its slot, or the bytes of a string. */
col_str value_to_bytes(const col_type *type, const col_value *value);
COL_NODISCARD col_status value_from_bytes(const col_type *type, col_str bytes, col_value *out,
                                          col_error *err);

static inline uint32_t stored_id(const col_file *file, const col_type *column) {
    return column->id - file->root_wrapped;
}

static inline const Pb__ColumnAddition *column_addition(const col_file *file,
                                                        const col_type *column) {
    return file->has_additions ? file->state->addition->columns[column->id] : NULL;
}

typedef enum { LEVEL_ROW_GROUP, LEVEL_STRIPE_OR_FILE } col_stats_level;
COL_NODISCARD col_status stats_decode(const col_file *file, const col_type *column, col_str encoded,
                                      col_stats_level level, uint64_t rows, col_arena *arena,
                                      col_stats *out, col_error *err);

/* A char value up to its first space or control character. Padding changes the order of values
 * only from there on, so this is a lower bound with the padding and without. */
static inline col_str char_stem(col_str value) {
    size_t length = 0;
    while (length < value.len && (uint8_t)value.ptr[length] > ' ') length++;
    return (col_str){value.ptr, length};
}

/* Gives a repeated field `count` fresh messages in the arena. */
#define PROTO_NEW_ITEMS(message, field, count, descriptor, arena, err)                             \
    COL_TRY_ALLOC(                                                                                 \
        (message).field = proto_new_items(descriptor, (message).n_##field = (count), arena), err)
void *proto_new_items(const ProtobufCMessageDescriptor *type, size_t count, col_arena *arena);
