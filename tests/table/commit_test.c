/* What each write mode does, and writers and readers at once. */
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "fixture.h"
#include "table/intent.h"

#define ROWS(rows) ((content){"n:int,k:string", "k", rows})
#define FLAT(rows) ((content){"n:int,k:string", NULL, rows})

static const char *table_of(content what) {
    const char *path = fresh_path();
    assert_ok(store(path, COL_APPEND, what, &err));
    return path;
}

static col_txn *staged(const char *path, col_write_mode mode, content what) {
    col_txn *txn;
    assert_ok(begin(path, mode, what.partition_by != NULL, &txn, &err));
    assert_ok(stage(txn, what, &err));
    return txn;
}

static void finish(col_txn *txn, col_reader *source) {
    assert_ok(txn_commit(txn, source, &err));
    txn_close(txn);
    col_reader_close(source);
}

static void refuses_what_the_mode_does_not_allow(void **state) {
    (void)state;
    const char *file = fresh_path(), *table = table_of(ROWS("1,a"));
    put_text(file, "precious");
    assert_fails(store(file, COL_CREATE, FLAT("1,a"), &err), COL_EEXIST, "--overwrite");
    assert_fails(store(file, COL_APPEND, FLAT("1,a"), &err), COL_EEXIST, "single file");
    assert_fails(store(table, COL_CREATE, ROWS("1,a"), &err), COL_EEXIST, "--append");
    assert_fails(store(text("%s/no/t", fresh_directory()), COL_CREATE, FLAT("1,a"), &err), COL_EIO,
                 "cannot find the directory");
    const char *pipe = fresh_path();
    assert_int_equal(mkfifo(pipe, 0600), 0);
    assert_fails(store(pipe, COL_OVERWRITE, FLAT("1,a"), &err), COL_EINVAL, "regular file");
}

static void loses_the_race_to_create(void **state) {
    (void)state;
    const content kinds[] = {FLAT("1,a"), ROWS("1,a")};
    for (size_t i = 0; i < COL_COUNT(kinds); i++) {
        const char *path = fresh_path();
        col_txn *slow = staged(path, COL_CREATE, kinds[i]);
        content winner = kinds[i];
        winner.rows = "2,b";
        assert_ok(store(path, COL_CREATE, winner, &err));
        assert_fails(txn_commit(slow, NULL, &err), COL_EEXIST, "already exists");
        assert_null(txn_outdated(slow));
        txn_close(slow);
        assert_string_equal(rows_of(path), "2,b");
    }
}

static void overwrites_only_tables(void **state) {
    (void)state;
    const char *path = table_of(ROWS("1,a")), *stray = text("%s/k=a/people.csv", path);
    col_txn *early = staged(path, COL_OVERWRITE, ROWS("2,b"));
    put_text(stray, "ORCID,name\n1,ORC\n");
    assert_fails(txn_commit(early, NULL, &err), COL_EEXIST, "people.csv");
    txn_close(early);
    assert_fails(store(path, COL_OVERWRITE, ROWS("2,b"), &err), COL_EEXIST, "people.csv");
    assert_string_equal(tree_of(path), "k=a/* k=a/people.csv");

    const char *late = fresh_path();
    early = staged(late, COL_OVERWRITE, ROWS("2,b"));
    put_orc(text("%s/k=a/f", late), "n:int", "1");
    put_orc(text("%s/k=b/f", late), "n:date", "2024-01-01");
    assert_fails(txn_commit(early, NULL, &err), COL_EEXIST, "not one table");
    txn_close(early);

    const char *warehouse = fresh_directory();
    assert_ok(store(text("%s/sales", warehouse), COL_CREATE, ROWS("1,a"), &err));
    assert_fails(store(warehouse, COL_OVERWRITE, ROWS("2,b"), &err), COL_EEXIST, "sales");
}

static void overwrite_keeps_what_is_hidden_and_not_the_tables(void **state) {
    (void)state;
    const char *path = table_of(ROWS("1,a"));
    put_orc(text("%s/k=b/000000_0", path), "n:int", "2");
    put_text(text("%s/k=b/.000000_0.crc", path), "crc");
    put_text(text("%s/k=b/000001_0", path), "");
    put_text(text("%s/.git/HEAD", path), "main");
    assert_ok(store(path, COL_OVERWRITE, ROWS("3,c"), &err));
    assert_string_equal(tree_of(path), ".git/HEAD k=c/*");
}

static void overwrite_keeps_permissions_and_links(void **state) {
    (void)state;
    const char *file = fresh_path(), *link = fresh_path(), *table = table_of(ROWS("1,a"));
    put_text(file, "old");
    assert_int_equal(chmod(file, 0600) | chmod(table, 0710) | symlink(file, link), 0);
    assert_ok(store(link, COL_OVERWRITE, FLAT("2,b"), &err));
    assert_ok(store(table, COL_OVERWRITE, ROWS("2,b"), &err));
    assert_string_equal(rows_of(file), "2,b");
    struct stat info;
    assert_int_equal(stat(file, &info), 0);
    assert_int_equal(info.st_mode & 0777, 0600);
    assert_int_equal(stat(table, &info), 0);
    assert_int_equal(info.st_mode & 0777, 0710);
}

static void replacing_the_default_partition_takes_null_and_empty(void **state) {
    (void)state;
    const char *path = table_of(ROWS("1,a;2,;3,NULL"));
    assert_ok(store(path, COL_REPLACE_PARTITIONS, ROWS("4,"), &err));
    assert_string_equal(rows_of(path), "1,a;4,");
    assert_ok(store(path, COL_REPLACE_PARTITIONS, ROWS(""), &err));
    assert_string_equal(tree_of(path), "k=__HIVE_DEFAULT_PARTITION__/* k=a/*");
}

static void replaces_partitions_however_they_are_spelled(void **state) {
    (void)state;
    const char *path = fresh_directory();
    put_orc(text("%s/k=New%%20York/HIVE_UNION_SUBDIR_1/f", path), "n:int", "1");
    put_orc(text("%s/k=Oslo/f", path), "n:int", "2");
    assert_ok(store(path, COL_REPLACE_PARTITIONS, ROWS("3,New York"), &err));
    assert_string_equal(tree_of(path), "k=New York/* k=Oslo/f");
}

static void replaces_one_partition_from_another(void **state) {
    (void)state;
    const char *path = table_of(ROWS("1,a;2,b"));
    col_txn *txn = staged(path, COL_REPLACE_PARTITIONS, ROWS("1,b"));
    col_reader *source = open_reader(text("%s/k=a", path), NULL);
    assert_ok(store(path, COL_REPLACE_PARTITIONS, ROWS("3,a"), &err));
    finish(txn, source);
    assert_string_equal(rows_of(path), "3,a;1,b");
}

static void removes_nothing_through_a_link(void **state) {
    (void)state;
    const char *archive = table_of(ROWS("1,a")), *path = table_of(ROWS("2,b"));
    assert_int_equal(symlink(text("%s/k=a", archive), text("%s/k=a", path)), 0);
    assert_fails(store(path, COL_OVERWRITE, ROWS("3,c"), &err), COL_EEXIST, "the link k=a");
    assert_ok(store(path, COL_REPLACE_PARTITIONS, ROWS("3,b"), &err));
    assert_string_equal(rows_of(path), "1,a;3,b");
}

static void overwrite_keeps_an_access_list(void **state) {
    (void)state;
    static const char name[] = "system.posix_acl_access";
    /* Version 2; then tag, rights and id for the owner, user 7, the group, the mask and others. */
    static const uint32_t list[] = {2, 0x60001, ~0U, 0x40002, 7, 0x4, ~0U, 0x40010, ~0U, 0x20, ~0U};
    const char *file = fresh_path();
    put_text(file, "old");
    if (setxattr(file, name, list, sizeof list, 0) != 0) skip();
    assert_ok(store(file, COL_OVERWRITE, FLAT("1,a"), &err));
    uint32_t kept[COL_COUNT(list)];
    assert_int_equal(getxattr(file, name, kept, sizeof kept), sizeof list);
    assert_memory_equal(kept, list, sizeof list);
}

static void replaces_many_partitions(void **state) {
    (void)state;
    col_buf old = {0}, new = {0};
    for (int i = 0; i < 80; i++) {
        buf_printf(&old, "%s1,%02d", i ? ";" : "", i);
        if (i % 2) buf_printf(&new, "%s2,%02d", i > 1 ? ";" : "", i);
    }
    const char *path = table_of(ROWS(buf_cstr(&old)));
    put_text(text("%s/.notes", path), "rules out an exchange");
    assert_ok(store(path, COL_OVERWRITE, ROWS(buf_cstr(&new)), &err));
    assert_string_equal(rows_of(path), buf_cstr(&new));
    assert_null(strstr(tree_of(path), "k=00"));
    buf_free(&old);
    buf_free(&new);
}

static void an_empty_table_keeps_its_schema(void **state) {
    (void)state;
    const char *path = table_of((content){"k:date,n:int", "k", ""});
    col_txn *txn = staged(path, COL_APPEND, (content){"k:date,n:int", "k", "2024-01-01,1"});
    assert_string_equal(schema_of(txn_existing(txn)), "k:date,n:int");
    assert_int_equal(txn_existing(txn)->constant_count, 1);
    assert_string_equal(rows_of(path), "");
    finish(txn, NULL);
    assert_string_equal(rows_of(path), "2024-01-01,1");
}

static void starts_again_and_gives_up(void **state) {
    (void)state;
    const char *directory = fresh_directory(), *path = text("%s/t", directory);
    txn_close(staged(path, COL_CREATE, ROWS("1,a")));
    assert_string_equal(tree_of(directory), "");
    col_txn *txn = staged(path, COL_CREATE, ROWS("1,a"));
    assert_ok(txn_reset(txn, &err));
    assert_ok(stage(txn, ROWS("2,b"), &err));
    finish(txn, NULL);
    assert_string_equal(tree_of(directory), "t/k=b/*");
}

static void an_appender_learns_the_winners_schema(void **state) {
    (void)state;
    const char *path = fresh_path();
    col_txn *alike = staged(path, COL_APPEND, ROWS("1,a"));
    col_txn *wider = staged(path, COL_APPEND, (content){"n:bigint,k:string", "k", "2,a"});
    col_txn *flat = staged(path, COL_APPEND, FLAT("3,a"));
    assert_null(txn_existing(wider));
    assert_ok(store(path, COL_APPEND, ROWS("4,b"), &err));
    finish(alike, NULL);
    assert_fails(txn_commit(wider, NULL, &err), COL_EEXIST, "different schema");
    assert_fails(txn_commit(flat, NULL, &err), COL_EEXIST, "different schema");
    assert_string_equal(rows_of(txn_outdated(wider)), "2,a");

    col_txn *again = staged(path, COL_APPEND, ROWS("2,a"));
    assert_string_equal(schema_of(txn_existing(again)), "n:int,k:string");
    finish(again, NULL);
    txn_close(wider);
    txn_close(flat);
    assert_string_equal(rows_of(path), "1,a;2,a;4,b");
}

static void an_appender_outlives_an_overwrite(void **state) {
    (void)state;
    const char *path = table_of(ROWS("1,a"));
    col_txn *fits = staged(path, COL_APPEND, ROWS("2,a"));
    col_txn *late = staged(path, COL_APPEND, ROWS("3,a"));
    assert_ok(store(path, COL_OVERWRITE, ROWS("4,b"), &err));
    finish(fits, NULL);
    assert_string_equal(rows_of(path), "2,a;4,b");
    assert_ok(store(path, COL_OVERWRITE, FLAT("5,c"), &err));
    assert_fails(txn_commit(late, NULL, &err), COL_EEXIST, "different schema");
    txn_close(late);
    assert_string_equal(tree_of(path), "*");
}

static void a_rewrite_removes_only_what_it_read(void **state) {
    (void)state;
    const char *path = table_of(ROWS("1,a;2,b"));
    col_txn *txn = staged(path, COL_OVERWRITE, ROWS("1,a"));
    col_reader *source = open_reader(path, "k = 'a'"); /* What the filter drops counts as read. */
    assert_ok(store(path, COL_APPEND, ROWS("3,a;4,c"), &err));
    finish(txn, source);
    assert_string_equal(rows_of(path), "1,a;3,a;4,c");

    txn = staged(path, COL_OVERWRITE, ROWS("5,c"));
    finish(txn, open_reader(only_match(text("%s/k=c/*", path)), NULL));
    assert_string_equal(rows_of(path), "1,a;3,a;5,c");

    txn = staged(path, COL_OVERWRITE, ROWS("6,d"));
    finish(txn, open_reader(table_of(ROWS("6,d")), NULL));
    assert_string_equal(rows_of(path), "6,d");
}

static void a_rewrite_yields_to_a_conflict(void **state) {
    (void)state;
    const char *path = table_of(ROWS("1,a"));
    col_txn *first = staged(path, COL_OVERWRITE, ROWS("1,a"));
    col_txn *second = staged(path, COL_OVERWRITE, ROWS("1,a"));
    col_reader *source = open_reader(path, NULL);
    finish(first, open_reader(path, NULL));
    assert_fails(txn_commit(second, source, &err), COL_EEXIST, "run this again");
    txn_close(second);
    col_reader_close(source);

    col_txn *flatten = staged(path, COL_OVERWRITE, FLAT("1,a"));
    source = open_reader(path, NULL);
    assert_ok(store(path, COL_APPEND, ROWS("2,b"), &err));
    assert_fails(txn_commit(flatten, source, &err), COL_EDATA, "do not fit");
    txn_close(flatten);
    col_reader_close(source);
    assert_string_equal(rows_of(path), "1,a;2,b");
}

static void a_damaged_intent_stops_readers_and_writers(void **state) {
    (void)state;
    static const char *const removals[] = {"../outside", "/etc/passwd", ".git/HEAD", "k=a/",
                                           "k=a/x"};
    const char *path = table_of(ROWS("1,a")), *record = text("%s/.col-commit/intent", path);
    put_text(record, "");
    for (size_t i = 0; i < COL_COUNT(removals); i++) {
        col_buf list = {0}, bytes = {0};
        assert_ok(paths_add(&list, removals[i], &err));
        intent_encode(&list, &bytes);
        if (i == COL_COUNT(removals) - 1) bytes.data[17] ^= 1;
        write_file(record, bytes.data, bytes.size);
        assert_fails(load_rows(path, &bytes, &err), COL_ECORRUPT, "intent: damaged");
        assert_fails(store(path, COL_APPEND, ROWS("2,b"), &err), COL_ECORRUPT, "intent: damaged");
        buf_free(&list);
        buf_free(&bytes);
    }
}

/* The example in spec/tables.md, which every later release must follow. */
static void follows_the_specified_intent(void **state) {
    (void)state;
    static const char record[] = "COLI\1\0\0\0\7\0\0\0\0\0\0\0k=a/old"
                                 "\x4a\x13\xd1\xbf\x99\x49\x1b\xfb";
    const char *path = fresh_directory();
    put_orc(text("%s/k=a/old", path), "n:int", "1");
    put_orc(text("%s/.col-commit/data/k=b/new", path), "n:int", "2");
    write_file(text("%s/.col-commit/intent", path), record, sizeof record - 1);
    assert_string_equal(rows_of(path), "2,b");
    assert_ok(store(path, COL_APPEND, ROWS("3,c"), &err));
    assert_string_equal(tree_of(path), "k=b/new k=c/*");
}

enum { WRITERS = 4, ROUNDS = 6 };

typedef struct {
    const char *path;
    col_write_mode mode;
    int id;
    col_status status;
    col_error err;
} writer;

static void *write_rounds(void *context) {
    writer *w = context;
    for (int round = 0; round < ROUNDS && w->status == COL_OK; round++) {
        char rows[64];
        int n = 100 + w->id * ROUNDS + round;
        snprintf(rows, sizeof rows, "%d,a;%d,b;%d,c", n, n, n);
        w->status = store(w->path, w->mode, ROWS(rows), &w->err);
    }
    return NULL;
}

/* Each commit puts one number into all three partitions, so a mix shows as a difference. */
static size_t commits_in(const col_buf *rows) {
    enum { ROW = sizeof "100,a" };
    size_t count = (rows->size + 1) / ROW / 3;
    assert_int_equal(rows->size + 1, count * 3 * ROW);
    for (size_t i = 0; i < 3 * count; i++) {
        assert_memory_equal(rows->data + i * ROW, rows->data + i % count * ROW, 3);
        assert_int_equal(rows->data[i * ROW + 4], 'a' + i / count);
    }
    return count;
}

static size_t race(col_write_mode mode) {
    const char *path = fresh_path();
    writer writers[WRITERS];
    pthread_t threads[WRITERS];
    for (int i = 0; i < WRITERS; i++) {
        writers[i] = (writer){path, mode, .id = i};
        assert_int_equal(pthread_create(&threads[i], NULL, write_rounds, &writers[i]), 0);
    }
    col_buf rows = {0};
    for (int i = 0; i < WRITERS; i++) {
        while (pthread_tryjoin_np(threads[i], NULL) != 0) {
            if (access(path, F_OK) != 0) continue;
            assert_ok(load_rows(path, &rows, &err));
            commits_in(&rows);
        }
        if (writers[i].status != COL_OK) fail_msg("%s", writers[i].err.message);
    }
    assert_ok(load_rows(path, &rows, &err));
    size_t count = commits_in(&rows);
    buf_free(&rows);
    assert_string_equal(tree_of(text("%s/..", path)), "t/k=a/* t/k=b/* t/k=c/*");
    return count;
}

static void writers_at_once_act_in_turn(void **state) {
    (void)state;
    assert_int_equal(race(COL_APPEND), WRITERS * ROUNDS);
    assert_int_equal(race(COL_OVERWRITE), 1);
    assert_int_equal(race(COL_REPLACE_PARTITIONS), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refuses_what_the_mode_does_not_allow),
        cmocka_unit_test(loses_the_race_to_create),
        cmocka_unit_test(overwrites_only_tables),
        cmocka_unit_test(overwrite_keeps_what_is_hidden_and_not_the_tables),
        cmocka_unit_test(overwrite_keeps_permissions_and_links),
        cmocka_unit_test(replacing_the_default_partition_takes_null_and_empty),
        cmocka_unit_test(replaces_partitions_however_they_are_spelled),
        cmocka_unit_test(replaces_one_partition_from_another),
        cmocka_unit_test(removes_nothing_through_a_link),
        cmocka_unit_test(overwrite_keeps_an_access_list),
        cmocka_unit_test(replaces_many_partitions),
        cmocka_unit_test(an_empty_table_keeps_its_schema),
        cmocka_unit_test(starts_again_and_gives_up),
        cmocka_unit_test(an_appender_learns_the_winners_schema),
        cmocka_unit_test(an_appender_outlives_an_overwrite),
        cmocka_unit_test(a_rewrite_removes_only_what_it_read),
        cmocka_unit_test(a_rewrite_yields_to_a_conflict),
        cmocka_unit_test(a_damaged_intent_stops_readers_and_writers),
        cmocka_unit_test(follows_the_specified_intent),
        cmocka_unit_test(writers_at_once_act_in_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
