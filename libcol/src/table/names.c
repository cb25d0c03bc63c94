#include "table/names.h"

#include "base/hash.h"
#include "table/directory.h"
#include "table/partition.h"

const char *table_lock_path(col_arena *arena, const char *directory) {
    while (directory && is_partition_name(str_from(path_name(directory))))
        directory = path_parent(arena, directory);
    return directory;
}

const char *side_file_path(col_arena *arena, const char *data_file) {
    /* Named by a hash, because the data file's own name may be as long as a name can be. */
    const char *name = path_name(data_file);
    return arena_printf(arena, "%.*s" SIDE_PREFIX "%016" PRIx64, (int)(name - data_file), data_file,
                        hash_bytes(name, strlen(name)));
}
