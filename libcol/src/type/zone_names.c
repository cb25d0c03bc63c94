/* From the name of a zone, as writers record it, to its rules. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/io.h"
#include "type/calendar.h"
#include "type/letters.h"
#include "type/zone.h"

enum { ZONE_NAME_MAX = 100, ZONE_FILE_MAX = 1 << 16 }; /* Real files are below 5 KB. */

static const char *const utc_names[] = {"",   "UTC", "GMT",  "GMT0",      "UCT",
                                        "UT", "Z",   "Zulu", "Universal", "Greenwich"};

static const struct {
    const char *alias, *name;
} zone_aliases[] = {
    /* Java's short ids. */
    {"ACT", "Australia/Darwin"},
    {"AET", "Australia/Sydney"},
    {"AGT", "America/Argentina/Buenos_Aires"},
    {"ART", "Africa/Cairo"},
    {"AST", "America/Anchorage"},
    {"BET", "America/Sao_Paulo"},
    {"BST", "Asia/Dhaka"},
    {"CAT", "Africa/Harare"},
    {"CNT", "America/St_Johns"},
    {"CST", "America/Chicago"},
    {"CTT", "Asia/Shanghai"},
    {"EAT", "Africa/Addis_Ababa"},
    {"ECT", "Europe/Paris"},
    {"EST", "-05:00"},
    {"HST", "-10:00"},
    {"IET", "America/Indiana/Indianapolis"},
    {"IST", "Asia/Kolkata"},
    {"JST", "Asia/Tokyo"},
    {"MIT", "Pacific/Apia"},
    {"MST", "-07:00"},
    {"NET", "Asia/Yerevan"},
    {"NST", "Pacific/Auckland"},
    {"PLT", "Asia/Karachi"},
    {"PNT", "America/Phoenix"},
    {"PRT", "America/Puerto_Rico"},
    {"PST", "America/Los_Angeles"},
    {"SST", "Pacific/Guadalcanal"},
    {"VST", "Asia/Ho_Chi_Minh"},
    /* Old names that are common in files, but that newer systems install only on request. */
    {"US/Eastern", "America/New_York"},
    {"US/Central", "America/Chicago"},
    {"US/Mountain", "America/Denver"},
    {"US/Pacific", "America/Los_Angeles"},
    {"PRC", "Asia/Shanghai"},
    {"Asia/Calcutta", "Asia/Kolkata"},
};

static bool take_prefix(col_str *text, const char *prefix) {
    size_t length = strlen(prefix);
    if (text->len < length || memcmp(text->ptr, prefix, length) != 0) return false;
    take_bytes(text, length);
    return true;
}

static bool names_fixed_offset(col_str name, int32_t *offset) {
    col_str bare = name;
    take_prefix(&bare, "Etc/");
    *offset = 0;
    for (size_t i = 0; i < COL_COUNT(utc_names); i++)
        if (str_equal(bare, str_from(utc_names[i]))) return true;
    /* Not "Etc/GMT+8", whose sign is the other way round. */
    if (!take_prefix(&name, "GMT")) take_prefix(&name, "UTC");
    return parse_utc_offset(name, offset);
}

static bool is_zone_name_char(char c) {
    return is_ascii_letter(c) || is_ascii_digit(c) || c == '_' || c == '+' || c == '-' || c == '/';
}

/* With no dots and no leading slash, a name cannot leave the folder. The capital rules out what
 * else the folder holds, such as "localtime", which would make values depend on the
 * reader's zone. */
static bool is_zone_name(col_str name) {
    if (!name.len || name.len > ZONE_NAME_MAX || *name.ptr < 'A' || *name.ptr > 'Z') return false;
    take_while(&name, is_zone_name_char);
    return !name.len;
}

static col_status read_zone_file(col_arena *arena, int fd, const col_zone **out, col_error *err) {
    char *bytes = malloc(ZONE_FILE_MAX);
    COL_TRY_ALLOC(bytes, err);
    size_t size = 0;
    col_status status = io_read(fd, bytes, ZONE_FILE_MAX, &size, NULL, err);
    if (status == COL_OK) status = zone_parse(arena, (col_str){bytes, size}, out, err);
    free(bytes);
    return status;
}

col_status zone_load(col_arena *arena, col_str name, const col_zone **out, col_error *err) {
    for (size_t i = 0; i < COL_COUNT(zone_aliases); i++)
        if (str_equal(name, str_from(zone_aliases[i].alias))) name = str_from(zone_aliases[i].name);
    int32_t offset;
    if (names_fixed_offset(name, &offset)) return zone_fixed(arena, offset, out, err);
    if (!is_zone_name(name))
        return col_fail(err, COL_EUNSUPPORTED, "unknown time zone \"%.*s\"", STR_QUOTE(name));

    const char *folder = secure_getenv("TZDIR");
    if (!folder || !*folder) folder = "/usr/share/zoneinfo";
    const char *path = arena_printf(arena, "%s/%.*s", folder, (int)name.len, name.ptr);
    COL_TRY_ALLOC(path, err);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 && errno != ENOENT && errno != ENOTDIR)
        return col_fail_errno(err, errno, "%s", path);
    if (fd < 0)
        return col_fail(err, COL_EUNSUPPORTED,
                        "unknown time zone \"%.*s\": there is no %s; install tzdata (and "
                        "tzdata-legacy for old names), or set TZDIR",
                        STR_QUOTE(name), path);
    col_status status = read_zone_file(arena, fd, out, err);
    close(fd);
    return status == COL_OK ? COL_OK : col_fail_within(err, status, "time zone %s", path);
}
